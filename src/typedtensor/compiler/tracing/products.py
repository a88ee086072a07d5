"""Products of traced arrays. Each is a sum of broadcast elementwise products."""

import operator
from collections import Counter
from functools import reduce
from math import prod
from string import ascii_letters
from typing import Any

import numpy as np

from typedtensor.compiler.limits import LEAST_LOOPED, LEAST_LOOPED_ROWS
from typedtensor.compiler.program import FLOAT64
from typedtensor.compiler.subroutines import systems
from typedtensor.compiler.tracing.elementwise import formula
from typedtensor.compiler.tracing.graph import Nodes, current_graph, require
from typedtensor.compiler.tracing.numpy_calls import call_numpy, lowers, tracks_memory
from typedtensor.compiler.tracing.reductions import from_zero, without_added_zero
from typedtensor.compiler.tracing.values import TracedArray, as_index, as_traced, cast, from_nodes


def _promoted(*values: Any) -> list[Nodes]:
    operands = [as_traced(value) for value in values]
    dtype = np.result_type(*(operand.dtype for operand in operands))
    return [cast(operand.nodes, dtype) for operand in operands]


def _contract(left: Nodes, right: Nodes) -> Nodes:
    """The sum of products over the first axis of both."""
    if len(left) != len(right):
        raise ValueError("the inner sizes of a product differ")
    dtype = left.flat[0].dtype
    products = map(formula(np.multiply, dtype), without_added_zero(left), without_added_zero(right))
    return from_zero(reduce(formula(np.add, dtype), products))


def _is_looped(operand: Nodes, *sizes: int) -> bool:
    is_large = max(sizes) >= LEAST_LOOPED_ROWS and prod(sizes) >= LEAST_LOOPED
    return is_large and operand.flat[0].dtype.kind == "f" and current_graph().uses_loops


def _looped_product(left: Nodes, right: Nodes) -> Nodes:
    """The product of two matrices, by a subroutine. That computes in float64, and works along the result's rows."""
    (rows, inner), columns, dtype = left.shape, right.shape[1], left.flat[0].dtype
    if inner != len(right):
        raise ValueError("the inner sizes of a product differ")
    if columns < 4 < rows:
        return _looped_product(right.T, left.T).T.copy()
    operands, results = [cast(left, FLOAT64), cast(right, FLOAT64)], [(FLOAT64, (rows, columns))]
    problem = "a large product is not finite"
    return cast(current_graph().call(systems.matmul, operands, results, [rows, inner, columns], problem)[0], dtype)


def _looped_matmul(left: Nodes, right: Nodes) -> Any:
    matrices = [left[None] if left.ndim == 1 else left, right[:, None] if right.ndim == 1 else right]
    batch = np.broadcast_shapes(*(nodes.shape[:-2] for nodes in matrices))
    lefts, rights = (np.broadcast_to(nodes, batch + nodes.shape[-2:]) for nodes in matrices)
    products = np.stack([_looped_product(lefts[index], rights[index]) for index in np.ndindex(batch)])
    return products.reshape(batch + left.shape[-2:-1] + (right.shape[-1:] if right.ndim > 1 else ()))[()]


@lowers(np.matmul, np.linalg.matmul)
def _matmul(a: Any, b: Any, /) -> Any:
    left, right = _promoted(a, b)
    if not (left.ndim and right.ndim):
        raise ValueError("a scalar has no matrix product")
    if _is_looped(left, *left.shape[-2:], right.shape[-1] if right.ndim > 1 else 1):
        return from_nodes(_looped_matmul(left, right))
    columns = np.moveaxis(left[None] if left.ndim == 1 else left, -1, 0)[..., None]
    rows = np.moveaxis(right[:, None] if right.ndim == 1 else right, -2, 0)[..., None, :]
    added_axes = tuple(axis for axis, operand in ((-2, left), (-1, right)) if operand.ndim == 1)
    return from_nodes(_contract(columns, rows).squeeze(added_axes)[()])


@lowers(np.tensordot, np.linalg.tensordot)
def _tensordot(a: Any, b: Any, axes: Any = 2) -> TracedArray:
    left, right = _promoted(a, b)
    axes = as_index(axes)
    pairs = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    count = np.size(pairs[0])
    left, right = (np.moveaxis(nodes, inner, range(count)) for nodes, inner in zip((left, right), pairs, strict=True))
    if left.shape[:count] != right.shape[:count]:
        raise ValueError("the inner sizes of a product differ")
    if count and _is_looped(left, prod(left.shape[:count]), prod(left.shape[count:]), prod(right.shape[count:])):
        inner = prod(left.shape[:count])
        product = _looped_product(left.reshape(inner, -1).T, right.reshape(inner, -1))
        return TracedArray(product.reshape(left.shape[count:] + right.shape[count:]))
    columns = left.reshape(-1, *left.shape[count:], *(1,) * (right.ndim - count))
    return TracedArray(_contract(columns, right.reshape(-1, *right.shape[count:])))


@lowers(np.dot)
def _dot(a: Any, b: Any) -> Any:
    rank = as_traced(b).ndim
    return _inner(a, b) if rank < 2 or not as_traced(a).ndim else _tensordot(a, b, (-1, -2))[()]


@lowers(np.inner)
def _inner(a: Any, b: Any, /) -> Any:
    operands = as_traced(a), as_traced(b)
    for operand in operands if min(x.size for x in operands) == 1 else ():  # BLAS skips a factor of zero, even by NaN.
        require(as_traced(call_numpy(np.isfinite, operand)).nodes, "a factor of np.dot is not finite")
    return _tensordot(a, b, (-1, -1) if as_traced(a).ndim and as_traced(b).ndim else 0)[()]


@lowers(np.vdot)
def _vdot(a: Any, b: Any, /) -> Any:
    return _inner(call_numpy(np.ravel, a), call_numpy(np.ravel, b))


@lowers(np.outer)
def _outer(a: Any, b: Any) -> Any:
    return call_numpy(np.ravel, a)[:, None] * call_numpy(np.ravel, b)


@lowers(np.linalg.outer)
def _outer_of_vectors(x1: Any, x2: Any, /) -> Any:
    if as_traced(x1).ndim != 1 or as_traced(x2).ndim != 1:
        raise ValueError("the operands are not vectors")
    return _outer(x1, x2)


@lowers(np.vecdot, np.linalg.vecdot)
def _vecdot(a: Any, b: Any, /, *, axis: int = -1) -> Any:
    return from_nodes(_contract(*(np.moveaxis(nodes, axis, 0) for nodes in _promoted(a, b)))[()])


@lowers(np.matvec)
def _matvec(a: Any, b: Any, /) -> Any:
    return _vecdot(a, as_traced(b)[..., None, :])


@lowers(np.vecmat)
def _vecmat(a: Any, b: Any, /) -> Any:
    return _matvec(as_traced(b).mT, a)


@lowers(np.cross, np.linalg.cross)
def _cross(a: Any, b: Any, *, axis: int = -1) -> Any:
    left, right = (TracedArray(np.moveaxis(nodes, axis, -1)) for nodes in _promoted(a, b))
    if left.shape[-1] != 3 or right.shape[-1] != 3:
        raise ValueError("only the cross product of 3-vectors is supported")
    following, preceding = (..., [1, 2, 0]), (..., [2, 0, 1])
    return call_numpy(np.moveaxis, left[following] * right[preceding] - left[preceding] * right[following], -1, axis)


@lowers(np.kron)
def _kron(a: Any, b: Any) -> Any:
    rank = max(as_traced(a).ndim, as_traced(b).ndim)
    left, right = (call_numpy(np.array, operand, ndmin=rank) for operand in (a, b))
    product = left[(slice(None), None) * rank] * right[(None, slice(None)) * rank]
    return product.reshape([m * n for m, n in zip(left.shape, right.shape, strict=True)])


@lowers(np.linalg.multi_dot)
def _multi_dot(arrays: Any) -> Any:
    first, second, *others = arrays
    return reduce(_dot, others, _dot(first, second))


@lowers(np.linalg.matrix_power)
@tracks_memory
def _matrix_power(a: Any, n: int) -> Any:
    n = as_index(n)
    base = as_traced(call_numpy(np.linalg.inv, a) if n < 0 else a)
    if base.ndim < 2 or base.shape[-1] != base.shape[-2]:
        raise ValueError("only a square matrix has powers")
    if n == 0:
        return as_traced(np.broadcast_to(np.eye(base.shape[-1], dtype=base.dtype), base.shape))
    power = base
    for bit in bin(abs(n))[3:]:
        power = _matmul(power, power)
        power = _matmul(power, base) if bit == "1" else power
    return power


@lowers(np.einsum)
@tracks_memory
def _einsum(pattern: str, /, *values: Any, optimize: Any = False) -> Any:
    operands = _promoted(*values)
    np.einsum(pattern, *(np.zeros(nodes.shape) for nodes in operands))  # NumPy checks the pattern
    inputs, output = _spelled_out(pattern.replace(" ", ""), [nodes.ndim for nodes in operands])
    if len(operands) == 1 and set(inputs[0]) == set(output):
        return from_nodes(np.einsum(pattern, operands[0]))  # a view
    summed = "".join(sorted(set("".join(inputs)) - set(output)))
    is_product = len(inputs) == 2 and Counter(inputs[0] + inputs[1]) == Counter(summed * 2 + output)
    if (
        is_product
        and summed
        and set(summed) == set(inputs[0]) & set(inputs[1])
        and _have_no_broadcast(inputs, operands)
    ):
        axes = [[own.index(label) for label in summed] for own in inputs]
        product = _tensordot(TracedArray(operands[0]), TracedArray(operands[1]), axes)
        kept = [label for label in inputs[0] + inputs[1] if label not in summed]
        return from_nodes(product.nodes.transpose([kept.index(label) for label in output])[()])
    labels = summed + output
    factors = []
    for own, nodes in zip(inputs, operands, strict=True):
        present = "".join(label for label in labels if label in own)
        arranged = np.asarray(np.einsum(f"{own}->{present}", nodes))
        factors.append(TracedArray(np.expand_dims(arranged, [i for i, label in enumerate(labels) if label not in own])))
    return call_numpy(np.sum, reduce(operator.mul, factors), tuple(range(len(summed))), operands[0].flat[0].dtype)


def _have_no_broadcast(inputs: list[str], operands: list[Nodes]) -> bool:
    sizes = {pair for own, nodes in zip(inputs, operands, strict=True) for pair in zip(own, nodes.shape, strict=True)}
    return len(sizes) == len(set("".join(inputs)))


def _spelled_out(pattern: str, ranks: list[int]) -> tuple[list[str], str]:
    """The labels of each operand and of the result, with letters for `...` and the implicit result made explicit."""
    written, arrow, output = pattern.partition("->")
    terms = written.split(",")
    covered = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    spare = "".join(letter for letter in ascii_letters if letter not in pattern)[: max(covered)]
    if not arrow:
        output = "..." + "".join(sorted(label for label, n in Counter(written).items() if n == 1 and label.isalpha()))
    inputs = [term.replace("...", spare[len(spare) - count :]) for term, count in zip(terms, covered, strict=True)]
    return inputs, output.replace("...", spare)
