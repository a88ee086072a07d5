"""Joining tensors, and splitting them again."""

import math
from collections.abc import Callable, Sequence
from typing import Final

from typedtensor.libraries.cases import Case
from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.operands import MOST_ITEMS, as_items, is_scalar
from typedtensor.libraries.readers import read_shape, read_size
from typedtensor.libraries.row import Result, Several
from typedtensor.libraries.torch.elements import promoted
from typedtensor.libraries.torch.row import TorchRow, overloaded
from typedtensor.shapes import joining
from typedtensor.shapes.axes import length, pad_rank, replace_axis, require_rank, resolve_axis
from typedtensor.shapes.blocks import one_block_diagonal
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.sizes import exceeds, require_sizes
from typedtensor.values.kinds import Value


def _cat(shapes: Sequence[Dims], axis: int) -> Dims:
    """An empty vector is left out, whatever the shapes of the others."""
    has_higher_rank = any(len(shape) > 1 for shape in shapes)
    kept = [shape for shape in shapes if shape != (0,)]
    if has_higher_rank:
        kept = [shape for shape in kept if len(shape) != 1 or differ(shape[0], 0)]
    return joining.concat(kept, axis) if kept or not shapes else (0,)


def _hstack(shapes: Sequence[Dims]) -> Dims:
    return _cat([pad_rank(shape, 1) for shape in shapes], 1 if shapes and len(shapes[0]) > 1 else 0)


def _pieces(shape: Dims, axis: int, each: Dim) -> Result:
    """Pieces of one size, of which the last may be shorter."""
    size = shape[resolve_axis(axis, shape)]
    if size == 0:
        return [shape]
    if exceeds(1, each):
        raise ShapeError(f"Cannot split axis {axis} of {show(shape)} into pieces of {each}")
    count = size // each
    if count * each == size and size is not UNKNOWN:
        piece = replace_axis(shape, axis, each)
        return [piece] * count if isinstance(count, int) and 0 <= count <= MOST_ITEMS else Several(piece, count)
    if isinstance(size, int) and isinstance(each, int) and size // each <= MOST_ITEMS:
        return [replace_axis(shape, axis, min(each, size - start)) for start in range(0, size, each)]
    return Several(replace_axis(shape, axis, 1 if each == 1 else UNKNOWN), (size + each - 1) // each)


def _split(shape: Dims, sections: Value, axis: int, case: Case) -> Result:
    if is_scalar(sections):
        return _pieces(shape, axis, read_size(sections, case))
    if as_items(sections) is None:
        return Several(replace_axis(shape, axis, UNKNOWN), UNKNOWN)
    sizes = require_sizes(read_shape(sections, case))
    if differ(total := sum(sizes, start=0), shape[resolve_axis(axis, shape)]):
        raise ShapeError(f"Cannot split axis {axis} of {show(shape)} into sizes {show(sizes)}: they add up to {total}")
    return [replace_axis(shape, axis, size) for size in sizes]


def _chunk(shape: Dims, count: Dim, axis: int) -> Result:
    """There may be fewer chunks than were asked for, unless their number divides the size."""
    size = shape[resolve_axis(axis, shape)]
    if exceeds(1, count):
        raise ShapeError(f"Cannot split {show(shape)} into {count} chunks")
    if size == 0 and isinstance(count, int) and count <= MOST_ITEMS:
        return [shape] * count
    each = size // count
    if size is not UNKNOWN and each * count == size:
        piece = replace_axis(shape, axis, each)
        return [piece] * count if isinstance(count, int) and count <= MOST_ITEMS else Several(piece, count)
    if isinstance(size, int) and isinstance(count, int):
        return _pieces(shape, axis, (size + count - 1) // count)
    return Several(replace_axis(shape, axis, UNKNOWN), UNKNOWN)


def _tensor_split(shape: Dims, sections: Value, axis: int, case: Case) -> Result:
    if isinstance(sections, int) and sections <= MOST_ITEMS:
        return joining.split_nearly_evenly(shape, sections, axis)
    if is_scalar(sections) or as_items(sections) is None:
        return Several(replace_axis(shape, axis, UNKNOWN), UNKNOWN)
    return joining.split_at(shape, read_shape(sections, case), axis)


def _split_along(name: str, axis: int, least_rank: int) -> TorchRow:
    def rule(shape: Dims, sections: Value, case: Case) -> Result:
        own = min(axis, len(require_rank(shape, name, least_rank)) - 1)
        if isinstance(sections, int):
            joining.split_evenly(shape, sections, own)
        return _tensor_split(shape, sections, own, case)

    return TorchRow("input: data, sections: value", rule, takes_case=True)


def _unbind(shape: Dims, axis: int) -> Result:
    return Several(replace_axis(shape, axis), shape[axis])


def _cartesian_product(shapes: Sequence[Dims]) -> Dims:
    count = product([length(shape, "cartesian_prod") for shape in shapes])
    return (count,) if len(shapes) == 1 else (count, len(shapes))


def _combinations(shape: Dims, chosen: int, has_replacement: bool) -> Dims:
    size = length(shape, "combinations")
    if chosen <= 0:
        return (0,)
    return math.comb(size + (chosen - 1) * has_replacement, chosen) if isinstance(size, int) else UNKNOWN, chosen


def _joiner(rule: Callable[[Sequence[Dims]], Dims]) -> TorchRow:
    return TorchRow("tensors: arrays", rule, promoted)


_SPLITS: Final = {
    name: TorchRow(f"input: data, {name}: value, dim: axis = 0", _split, takes_case=True)
    for name in ("split_size", "split_sizes", "split_size_or_sections")
}
"""By the name of the second parameter, on which the function and the methods disagree."""

SHARED: dict[str, AnyRow] = {
    "split unsafe_split split_with_sizes split_with_sizes_copy": overloaded(
        lambda _, kwargs: _SPLITS.get(next((name for name in kwargs if name in _SPLITS), "split_size"))
    ),
    "chunk unsafe_chunk": TorchRow("input: data, chunks: size, dim: axis = 0", _chunk),
    "tensor_split": TorchRow("input: data, sections: value, dim: axis = 0", _tensor_split, takes_case=True),
    "hsplit": _split_along("hsplit", 1, least_rank=1),
    "vsplit": _split_along("vsplit", 0, least_rank=2),
    "dsplit": _split_along("dsplit", 2, least_rank=3),
    "unbind unbind_copy": TorchRow("input: data, dim: axis = 0", _unbind),
}
FUNCTIONS: dict[str, AnyRow] = {
    "cat concat concatenate": TorchRow("tensors: arrays, dim: axis = 0", _cat, promoted),
    "stack": TorchRow("tensors: arrays, dim: axis = 0", joining.stack, promoted),
    "hstack": _joiner(_hstack),
    "vstack row_stack": _joiner(joining.vstack),
    "dstack": _joiner(joining.dstack),
    "column_stack": _joiner(joining.column_stack),
    "block_diag": TorchRow("*tensors: operands", one_block_diagonal, promoted),
    "cartesian_prod": TorchRow("*tensors: operands", _cartesian_product, promoted),
    "combinations": TorchRow("input: data, r: int = 2, with_replacement: flag = False", _combinations),
}
