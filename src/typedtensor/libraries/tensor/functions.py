"""Functions that join, rearrange, scan and search tensors."""

from typedtensor.libraries import AnyRow
from typedtensor.libraries.elements import EACH, same
from typedtensor.libraries.tensor.promotion import joined, summed
from typedtensor.libraries.tensor.row import ElementRow, TensorRow
from typedtensor.shapes import axes, editing, indexing, joining, reductions
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.dims import UNKNOWN, Dims

_SOME: Dims = (UNKNOWN,)

ROWS: dict[str, AnyRow] = {
    "concat": TensorRow("arrays: arrays, axis: axis? = 0", joining.concat, joined),
    "stack": TensorRow("arrays: arrays, axis: axis = 0", joining.stack, joined),
    "unstack": ElementRow.like("unstack"),
    "block": TensorRow("blocks: blocks", joining.block, joined),
    "broadcast_to": TensorRow.like("broadcast_to"),
    "broadcast_arrays": TensorRow(
        "*arrays: operands", lambda shapes: [broadcast(*shapes, operation="broadcast_arrays")] * len(shapes), EACH
    ),
    "expand_dims": TensorRow("x: array, axis: axes = 0", axes.expand_dims),
    "permute_dims": TensorRow("x: array, axes: axes", axes.permute),
    "moveaxis": TensorRow("x: array, source: axes, destination: axes", axes.move_axes),
    "flip": TensorRow.like("flip"),
    "roll": TensorRow.like("roll"),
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
    "nonzero": TensorRow.like("nonzero", "int64"),
    "searchsorted": ElementRow.like("searchsorted", "int64"),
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
