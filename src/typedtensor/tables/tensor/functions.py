"""Functions that join, rearrange, scan and search tensors."""

from collections.abc import Sequence

from typedtensor.shapes import axes, editing, indexing, joining, reductions
from typedtensor.shapes.broadcasting import broadcast, broadcast_to
from typedtensor.shapes.dims import UNKNOWN, Dims
from typedtensor.shapes.sizes import require_sizes
from typedtensor.tables import AnyRow
from typedtensor.tables.elements import EACH, same
from typedtensor.tables.row import Result, Several
from typedtensor.tables.tensor.promotion import joined, summed
from typedtensor.tables.tensor.row import ElementRow, TensorRow


def _unstack(shape: Dims, axis: int) -> Result:
    axis = axes.resolve_axis(axis, shape)
    return Several(axes.replace_axis(shape, axis), shape[axis])


def _roll(shape: Dims, shifts: Dims, named: Sequence[int] | None) -> Dims:
    broadcast(shifts, (len(named or [0]),), operation="roll")
    for axis in named or ():
        axes.resolve_axis(axis, shape)
    return shape


def _search(ordered: Dims, sought: Dims) -> Dims:
    axes.length(ordered, "searchsorted")
    return sought


_SOME: Dims = (UNKNOWN,)

ROWS: dict[str, AnyRow] = {
    "concat": TensorRow("arrays: arrays, axis: axis? = 0", joining.concat, joined),
    "stack": TensorRow("arrays: arrays, axis: axis = 0", joining.stack, joined),
    "unstack": ElementRow("x: array, axis: axis = 0", _unstack),
    "block": TensorRow("blocks: blocks", joining.block, joined),
    "broadcast_to": TensorRow("x: array, shape: shape", lambda shape, to: broadcast_to(shape, require_sizes(to))),
    "broadcast_arrays": TensorRow(
        "*arrays: operands", lambda shapes: [broadcast(*shapes, operation="broadcast_arrays")] * len(shapes), EACH
    ),
    "expand_dims": TensorRow("x: array, axis: axes = 0", axes.expand_dims),
    "permute_dims": TensorRow("x: array, axes: axes", axes.permute),
    "moveaxis": TensorRow("x: array, source: axes, destination: axes", axes.move_axes),
    "flip": TensorRow("x: array, axis: axes?", axes.unchanged),
    "roll": TensorRow("x: array, shift: condition, axis: axes?", _roll),
    "tile": TensorRow("x: array, repetitions: shape", editing.tile),
    "take_along_axis": TensorRow("x: array, indices: condition, axis: axis = -1", indexing.take_along_axis),
    "cumulative_sum cumulative_prod": TensorRow(
        "x: array, axis: axis?, *, dtype, include_initial: flag = False", reductions.cumulate, summed
    ),
    "diff": TensorRow(
        "x: array, n: size = 1, axis: axis = -1, *, prepend: data?, append: data?", editing.difference, joined
    ),
    "sort": TensorRow("x: array, axis: axis = -1, *, descending, stable", axes.unchanged),
    "argsort": TensorRow("x: array, axis: axis = -1, *, descending, stable", axes.unchanged, "int64"),
    "nonzero": TensorRow("x: array", lambda shape: [_SOME] * len(axes.require_rank(shape, "nonzero", 1)), "int64"),
    "searchsorted": ElementRow("x1: array, x2: data, side, sorter", _search, "int64"),
    "isin": TensorRow("x1: pattern, x2, *, invert", axes.unchanged, "bool"),
    "unique_values": TensorRow("x: pattern", lambda _: _SOME),
    "unique_counts": TensorRow("x: pattern", lambda _: [_SOME, _SOME], [same, "int64"], names=("values", "counts")),
    "unique_inverse": TensorRow(
        "x: pattern", lambda shape: [_SOME, shape], [same, "int64"], names=("values", "inverse_indices")
    ),
    "unique_all": TensorRow(
        "x: pattern",
        lambda shape: [_SOME, _SOME, shape, _SOME],
        [same, "int64"],
        names=("values", "indices", "inverse_indices", "counts"),
    ),
}
