"""Square brackets, and the functions that pick or write elements by position."""

from collections.abc import Sequence
from functools import partial
from typing import Final

from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.operands import as_items, is_opaque, is_scalar
from typedtensor.libraries.readers import read_data, read_index
from typedtensor.libraries.row import Result
from typedtensor.libraries.torch.row import TorchRow
from typedtensor.shapes import indexing
from typedtensor.shapes.axes import replace_axis, require_rank, resolve_axis
from typedtensor.shapes.broadcasting import assign, broadcast_to
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, product, show
from typedtensor.shapes.errors import ShapeError, ShapeIndexError
from typedtensor.shapes.indexing import IndexItem, Mask, Picks, axes_used, check_position
from typedtensor.shapes.linalg import diagonal
from typedtensor.shapes.sizes import exceeds, require_sizes, same_shape, same_size, sign
from typedtensor.shapes.slicing import Span
from typedtensor.values.kinds import Array, Family, Items, Repeated, Sizes, Value


def _read_index(value: Value, case: Case) -> list[IndexItem]:
    """`uint8` is a mask. A list of anything but numbers stands for a tuple in some versions, and not in others."""
    if isinstance(value, (Items, Repeated)) and value.is_list:
        for item in value.items if isinstance(value, Items) else (value.item,):
            if not is_scalar(item) or (isinstance(item, Array) and item.family is Family.TORCH):
                raise Unreadable
    if isinstance(value, Sizes) or (isinstance(value, Repeated) and not value.is_list):
        raise Unreadable
    parts = value.items if isinstance(value, Items) and not value.is_list else (value,)
    masks = (
        Array(part.shape, "bool") if isinstance(part, Array) and part.element == "uint8" else part for part in parts
    )
    return read_index(Items(tuple(masks)), case)


def _index(shape: Dims, items: Sequence[IndexItem]) -> Dims:
    """Unlike in NumPy, integers are applied first, so they have no say in where the axes of index tensors go."""
    if any(isinstance(item, Span) and item.step is not None and sign(item.step) == -1 for item in items):
        raise ShapeIndexError(f"Cannot slice {show(shape)} with a negative step", "flip reverses an axis")
    if sum(item is ... for item in items) > 1:
        raise Unreadable
    try:
        result = indexing.index(shape, items)
    except ShapeIndexError as error:
        raise ShapeIndexError(str(error)) from None  # The hint names a function of NumPy's.
    if not any(isinstance(item, (Picks, Mask)) for item in items):
        return result
    spare = [Span()] * (len(shape) - sum(map(axes_used, items)))
    spelled = [each for item in items for each in (spare if item is ... else [item])]
    selecting = [each for item in spelled for each in ([item] if isinstance(item, Dim) else [Span()] * axes_used(item))]
    return indexing.index(indexing.index(shape, selecting), [item for item in spelled if not isinstance(item, Dim)])


def _get(shape: Dims, index: Value, case: Case) -> Dims:
    return _index(shape, _read_index(index, case))


def _set(shape: Dims, index: Value, value: Value, case: Case) -> None:
    assign(_get(shape, index, case), () if is_opaque(value) else read_data(value, case))


def _put_at(shape: Dims, indices: Value, values: Dims, case: Case) -> Dims:
    items = as_items(indices)
    if items is None or None in items:
        raise Unreadable
    broadcast_to(values, _get(shape, Items(items), case), "assign {} to {}")
    return shape


def _require_within(index: Dims, shape: Dims, operation: str, skipped: int | None) -> None:
    """An index of `gather` or `scatter` has the rank of a tensor, and is no larger but on the `skipped` axis."""
    attempt = f"{operation} {{}} with an index of {{}}"
    same_size(len(shape or (1,)), len(index or (1,)), attempt, shape, index, what="ranks")
    for axis, (wanted, size) in enumerate(zip(index or (1,), shape or (1,), strict=True)):
        if axis != skipped and exceeds(wanted, size):
            reason = f"size {wanted} exceeds {size} on axis {axis}"
            raise ShapeError(f"Cannot {attempt.format(show(shape), show(index))}: {reason}")


def _gather(shape: Dims, axis: int, index: Dims) -> Dims:
    axis = resolve_axis(axis, shape or (1,))
    if 0 not in index:
        _require_within(index, shape, "gather from", axis)
    return index


def _scatter(shape: Dims, axis: int, index: Dims, source: Value, case: Case) -> Dims:
    axis = resolve_axis(axis, shape or (1,))
    if 0 not in index:
        _require_within(index, shape, "scatter into", axis)
        if isinstance(source, Array) and source.family is Family.TORCH:
            _require_within(index, read_data(source, case), "scatter from", None)
    return shape


def _index_select(shape: Dims, axis: int, index: Dims) -> Dims:
    count = product(require_rank(index, "The index of index_select", 0, 1))
    if not shape:
        same_size(count, 1, "select {} from a tensor with no axes", index)
    return replace_axis(shape or (1,), axis, count)[: len(shape)]


def _index_write(operation: str, shape: Dims, axis: int, index: Dims, source: Dims | None = None) -> Dims:
    count = product(require_rank(index, f"The index of {operation}", 0, 1))
    slots = replace_axis(shape or (1,), axis, count)
    if source is not None:
        same_shape(source or (1,), slots, f"apply {operation} with a source of {{}} to places of {{}}")
    return shape


def _select(shape: Dims, axis: int, position: Dim) -> Dims:
    check_position(position, shape, resolve_axis(axis, shape))
    return replace_axis(shape, axis)


def _narrow(shape: Dims, axis: int, start: Dim, length: Dim) -> Dims:
    size = shape[resolve_axis(axis, shape)]
    first = start + size if sign(start) == -1 else start if sign(start) is not None else UNKNOWN
    if exceeds(0, first) or exceeds(first + length, size) or exceeds(length, size):
        raise ShapeError(f"Cannot take {length} from position {start} on axis {axis} of {show(shape)}")
    return require_sizes(replace_axis(shape, axis, length))


def _embed(shape: Dims, source: Dims, place: Dims) -> Dims:
    same_shape(source, place, "write {} into a part of {}")
    return shape


def _slice_scatter(shape: Dims, source: Dims, axis: int, start: Dim | None, end: Dim | None, step: Dim) -> Dims:
    items = [Span()] * resolve_axis(axis, shape) + [Span(start, end, step)]
    return _embed(shape, source, _index(shape, items))


def _put(shape: Dims, index: Dims, source: Dims) -> Dims:
    same_size(product(index), product(source), "put {1} at positions of {0}", index, source, what="element counts")
    return shape


def _take_along(shape: Dims, positions: Dims, axis: int | None) -> Dims:
    return (product(positions),) if axis is None else indexing.take_along_axis(shape, positions, axis)


def _nonzero(shape: Dims, as_tuple: bool = False) -> Result:
    return [(UNKNOWN,)] * (len(shape) or 1) if as_tuple else (UNKNOWN, len(shape))


def _search_sorted(sequence: Dims, values: Dims, sorter: Dims | None) -> Dims:
    if len(require_rank(sequence, "searchsorted", 1)) > 1:
        same_shape(sequence[:-1], values[:-1], "search rows of {} for rows of {}")
    if sorter is not None:
        same_shape(sequence, sorter, "sort {} by {}")
    return values


_INDEXED: Final = "input: data, dim: axis, index: condition"

SHARED: dict[str, AnyRow] = {
    "gather": TorchRow(f"{_INDEXED}, *, sparse_grad", _gather),
    "scatter scatter_ scatter_add scatter_add_ scatter_reduce scatter_reduce_": TorchRow(
        f"{_INDEXED}, src: value = None, reduce, *, value, include_self", _scatter, takes_case=True
    ),
    "index_select": TorchRow(_INDEXED, _index_select),
    **{
        f"{name} {name}_": TorchRow(f"{_INDEXED}, source: data, reduce, **kwargs", partial(_index_write, name))
        for name in ("index_add", "index_copy", "index_reduce")
    },
    "index_fill index_fill_": TorchRow(f"{_INDEXED}, value", partial(_index_write, "index_fill")),
    "index_put index_put_": TorchRow("input: data, indices: value, values: data, accumulate", _put_at, takes_case=True),
    "select": TorchRow("input: data, dim: axis, index: size", _select),
    "narrow narrow_copy": TorchRow("input: data, dim: axis, start: size, length: size", _narrow),
    "select_scatter": TorchRow(
        "input: data, src: data, dim: axis, index: size",
        lambda shape, source, *where: _embed(shape, source, _select(shape, *where)),
    ),
    "diagonal_scatter": TorchRow(
        "input: data, src: data, offset: size = 0, dim1: axis = 0, dim2: axis = 1",
        lambda shape, source, *where: _embed(shape, source, diagonal(shape, *where)),
    ),
    "slice_scatter": TorchRow(
        "input: data, src: data, dim: axis = 0, start: size?, end: size?, step: size = 1", _slice_scatter
    ),
    "take": TorchRow("input: pattern, index: pattern", lambda _, index: index),
    "put put_": TorchRow("input: data, index: condition, source: data, accumulate", _put),
    "take_along_dim": TorchRow("input: data, indices: condition, dim: axis?", _take_along),
    "nonzero": TorchRow("input: data, *, as_tuple: flag = False", _nonzero, "int64"),
    "argwhere": TorchRow("input: data", _nonzero, "int64"),
    "nonzero_static": TorchRow("input: data, *, size: size, fill_value", lambda shape, n: (n, len(shape)), "int64"),
}
FUNCTIONS: dict[str, AnyRow] = {
    "searchsorted": TorchRow(
        "sorted_sequence: data, input: data, *, out_int32, right, side, sorter: data?", _search_sorted, "integer"
    ),
    "unravel_index": TorchRow("indices: data, shape: shape", lambda index, shape: [index] * len(shape), "int64"),
}
METHODS: dict[str, AnyRow] = {
    "__getitem__": TorchRow("input: data, index: value", _get, takes_case=True),
    "__setitem__": TorchRow("input: data, index: value, value: value", _set, takes_case=True),
}
