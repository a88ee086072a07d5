"""Products of vectors and matrices."""

import functools
from collections.abc import Callable, Sequence
from functools import partial
from typing import Final

from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.torch.elements import FLOAT, promoted
from typedtensor.libraries.torch.row import TorchRow
from typedtensor.shapes import products
from typedtensor.shapes.axes import require_rank, resolve_axes
from typedtensor.shapes.broadcasting import broadcast, broadcast_to
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import Dims
from typedtensor.shapes.einsum import einsum
from typedtensor.shapes.linalg import matrices
from typedtensor.shapes.reductions import reduce
from typedtensor.shapes.sizes import same_shape, same_size


def _of_ranks(name: str, left_rank: int, right_rank: int, left: Dims, right: Dims) -> Dims:
    """A matrix product that does not broadcast."""
    require_rank(left, name, left_rank, left_rank)
    require_rank(right, name, right_rank, right_rank)
    if left_rank < 3:
        return products.matmul(left, right)
    batch = same_size(left[0], right[0], "multiply {} @ {}", left, right, what="batch sizes")
    return (batch, *products.matmul(left, right)[1:])


_MM: Final = partial(_of_ranks, "mm", 2, 2)
_MV: Final = partial(_of_ranks, "mv", 2, 1)
_BMM: Final = partial(_of_ranks, "bmm", 3, 3)


def _added_to(name: str, operands: str, rule: Callable[[Dims, Dims], Dims]) -> dict[str, AnyRow]:
    def stretched(addend: Dims, left: Dims, right: Dims) -> Dims:
        return broadcast_to(addend, rule(left, right), "add {} to a product of {}")

    def in_place(addend: Dims, left: Dims, right: Dims) -> Dims:
        """Only `addbmm_` resizes the addend instead."""
        return same_shape(addend, rule(left, right), "add to {} a product of {} in place")

    signature = "input: data, {}: data, {}: data, *, beta, alpha".format(*operands.split())
    return {
        name: TorchRow(signature, stretched, promoted),
        f"{name}_": TorchRow(signature, stretched if name == "addbmm" else in_place),
    }


def _einsum(equation: str, shapes: Sequence[Dims]) -> Dims:
    """Unlike in NumPy, the axes of "..." are summed if the output leaves them out."""
    inputs, arrow, output = equation.partition("->")
    if not arrow or "..." in output or "..." not in inputs:
        return einsum(equation, shapes)
    return einsum(f"{equation}...", shapes)[: len(output.replace(" ", ""))]


def _tensordot(left: Dims, right: Dims, axes: int | tuple[Sequence[int], Sequence[int]]) -> Dims:
    """A contracted axis of size 1 stretches."""
    first, second = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    same_size(len(first), len(second), "contract {} with {}", left, right, what="the numbers of axes")
    for one, other in zip(resolve_axes(first, left), resolve_axes(second, right), strict=True):
        if differ(left[one], 1) and differ(right[other], 1):
            same_size(left[one], right[other], f"contract axis {one} of {{}} with axis {other} of {{}}", left, right)
    return reduce(left, first) + reduce(right, second)


def _cross(left: Dims, right: Dims, axis: int | None) -> Dims:
    """With no axis, it is the first of size 3."""
    same_size(len(left), len(right), "take the cross product of {} and {}", left, right, what="ranks")
    if axis is None:
        axis = next((place for place, size in enumerate(left) if not differ(size, 3)), -1)
        if left and left[axis] != 3 and not differ(left[axis], 3):
            return broadcast(left, right, operation="cross")
    return products.cross(left, right, axis)


def _vecdot(left: Dims, right: Dims, axis: int) -> Dims:
    if len(left) == len(right) == 1:
        return products.matmul(left, right)
    return reduce(broadcast(left, right, operation="vecdot") or (1,), (axis,))


def _distances(left: Dims, right: Dims) -> Dims:
    (left_batch, rows, size), (right_batch, columns, other) = matrices(left, "cdist"), matrices(right, "cdist")
    same_size(size, other, "measure distances between {} and {}", left, right, what="last sizes")
    return (*broadcast(left_batch, right_batch, operation="the leading axes of cdist"), rows, columns)


def _chain(shapes: Sequence[Dims]) -> Dims:
    return functools.reduce(_MM, shapes) if shapes else products.multi_dot(shapes)


def _multi_dot(shapes: Sequence[Dims]) -> Dims:
    return products.multi_dot([require_rank(shape, "multi_dot", 1, 2) for shape in shapes])


_MATMUL: Final = TorchRow("input: data, other: data", products.matmul, promoted)

SHARED: dict[str, AnyRow] = {
    "matmul": _MATMUL,
    "mm": TorchRow("input: data, mat2: data", _MM),
    "bmm": TorchRow("input: data, mat2: data", _BMM),
    "mv": TorchRow("input: data, vec: data", _MV),
    "dot": TorchRow("input: data, tensor: data", partial(_of_ranks, "dot", 1, 1)),
    "vdot": TorchRow("input: data, other: data", partial(_of_ranks, "vdot", 1, 1)),
    "inner": TorchRow("input: data, other: data", products.inner, promoted),
    "outer ger": TorchRow("input: data, vec2: data", products.outer, promoted),
    "kron": TorchRow("input: data, other: data", products.kron, promoted),
    "cross": TorchRow("input: data, other: data, dim: axis?", _cross),
    **_added_to("addmm", "mat1 mat2", _MM),
    **_added_to("addmv", "mat vec", _MV),
    **_added_to("addr", "vec1 vec2", products.outer),
    **_added_to("baddbmm", "batch1 batch2", _BMM),
    **_added_to("addbmm", "batch1 batch2", lambda left, right: _BMM(left, right)[1:]),
}
FUNCTIONS: dict[str, AnyRow] = {
    "einsum": TorchRow("equation: subscripts, *operands: tensors", _einsum, promoted),
    "tensordot": TorchRow("a: data, b: data, dims: axis_pairs = 2", _tensordot, promoted),
    "cdist": TorchRow("x1: data, x2: data, p, compute_mode", _distances, FLOAT),
    "chain_matmul": TorchRow("*matrices: operands", _chain),
    "linalg.matmul": _MATMUL,
    "linalg.multi_dot": TorchRow("tensors: operands", _multi_dot),
    "linalg.cross": TorchRow("input: data, other: data, *, dim: axis = -1", _cross),
    "linalg.vecdot": TorchRow("x: data, y: data, *, dim: axis = -1", _vecdot),
}
