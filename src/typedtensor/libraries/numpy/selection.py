"""Functions that pick, place, sort and search for elements."""

from collections.abc import Sequence
from functools import partial

from typedtensor.libraries import AnyRow
from typedtensor.libraries.elements import ElementRule, promoted, same
from typedtensor.libraries.numpy.constructors import diagonal_indices_from
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes import editing, indexing, joining, statistics
from typedtensor.shapes.axes import along_axis, length, require_rank, resolve_axis, unchanged
from typedtensor.shapes.broadcasting import assign, broadcast, broadcast_to
from typedtensor.shapes.dims import UNKNOWN, Dims, product
from typedtensor.shapes.indexing import Picks
from typedtensor.shapes.reductions import along
from typedtensor.shapes.sizes import same_shape, same_size
from typedtensor.values.kinds import Value


def _nonzero(shape: Dims) -> Result:
    return [(UNKNOWN,)] * len(require_rank(shape, "nonzero", 1))


def _where(condition: Dims, choices: Sequence[Dims]) -> Result:
    return broadcast(condition, *choices, operation="where") if choices else _nonzero(condition)


def _select(conditions: Sequence[Dims], choices: Sequence[Dims], default: Dims) -> Dims:
    same_size(len(conditions), len(choices), "select", what="the numbers of conditions and choices")
    return broadcast(*conditions, *choices, default, operation="select")


def _checked(picks: Picks, mode: Value) -> Picks:
    """Positions may lie out of range if they are to be wrapped or clipped."""
    return picks if mode == "raise" else Picks(picks.shape)


def _put(shape: Dims, picks: Picks, mode: Value) -> None:
    indexing.take(shape, _checked(picks, mode), None)


def _put_along_axis(shape: Dims, positions: Dims, values: Dims, axis: int | None) -> None:
    assign(indexing.take_along_axis(shape, positions, axis), values)


def _put_where(shape: Dims, mask: Dims) -> None:
    same_size(product(shape), product(mask), "fill {} through a mask of {}", shape, mask, what="element counts")


def _copy_to(target: Dims, source: Dims, where: Dims | None) -> None:
    broadcast_to(where or (), assign(target, source), "copy to {1} with a where of {0}")


def _fill_diagonal(shape: Dims) -> None:
    if len(shape) != 2:
        diagonal_indices_from(shape)


def _partition(shape: Dims, pivots: Picks, axis: int | None) -> Dims:
    shape = along(shape, axis)
    require_rank(pivots.shape, "The kth of a partition", 0, 1)
    if product(shape) != 0:
        indexing.check_picks(pivots, shape, resolve_axis(axis or 0, shape))
    return shape


def _in_place(_: Dims) -> None:
    """Sorting in place gives nothing, once its arguments have been checked."""


def _lexsort(keys: Sequence[Dims], axis: int) -> Dims:
    shape = joining.stack(keys)[1:]
    return unchanged(shape, axis) if shape else ()


def _search(ordered: Dims, wanted: Dims, sorter: Dims | None) -> Dims:
    length(ordered, "searchsorted")
    same_shape(ordered, ordered if sorter is None else sorter, "sort {} by {}")
    return wanted


def _unique(shape: Dims, index: bool, inverse: bool, counts: bool, axis: int | None) -> Result:
    results = statistics.unique(shape, index, inverse, counts, axis)
    return results if len(results) > 1 else results[0]


def _named_unique(*names: str) -> Row:
    index, inverse, counts = (name in names for name in ("indices", "inverse_indices", "counts"))
    rule = partial(_unique, index=index, inverse=inverse, counts=counts, axis=None)
    return Row("x: data", rule, _WITH_POSITIONS, names=("values", *names))


def _ravel_multi_index(coordinates: Sequence[Dims], shape: Dims) -> Dims:
    same_size(len(coordinates), len(shape), "index {}", shape, what="the numbers of coordinates and axes")
    return broadcast(*coordinates, operation="ravel_multi_index")


def _unravel_index(picks: Picks, shape: Dims) -> Result:
    return [indexing.take(shape, picks, None)] * len(shape)


_WITH_POSITIONS: list[ElementRule] = [same, "int64"]
_SORTED = "a: array, axis: axis? = -1, kind, order, *, stable, descending"
_PARTITIONED = "a: array, kth: picks, axis: axis? = -1, kind, order, descending"

ROWS: dict[str, AnyRow] = {
    "where": Row(
        "condition: condition, *choices: operands", _where, lambda choices: promoted(choices) if choices else "int64"
    ),
    "select": Row("condlist: operands, choicelist: operands, default: data = 0", _select, promoted),
    "choose ndarray.choose": Row(
        "a: condition, choices: arrays, out, mode",
        lambda shape, choices: broadcast(shape, *choices, operation="choose"),
        promoted,
    ),
    "nonzero ndarray.nonzero": Row("a: array", _nonzero, "int64"),
    "flatnonzero": Row("a", lambda: (UNKNOWN,), "int64"),
    "argwhere": Row("a: array", lambda shape: (UNKNOWN, len(shape)), "int64"),
    "take ndarray.take": Row(
        "a: array, indices: picks, axis: axis?, out, mode: value = 'raise'",
        lambda shape, picks, axis, mode: indexing.take(shape, _checked(picks, mode), axis),
    ),
    "take_along_axis": Row("arr: array, indices: data, axis: axis? = -1", indexing.take_along_axis),
    "compress": Row(
        "condition: picks, a: array, axis: axis?, out",
        lambda condition, shape, axis: editing.compress(shape, condition, axis),
    ),
    "ndarray.compress": Row("self: array, condition: picks, axis: axis?, out", editing.compress),
    "extract": Row(
        "condition: picks, arr: data",
        lambda condition, shape: editing.compress(shape, Picks((product(condition.shape),), condition.known), None),
    ),
    "put ndarray.put": Row("a: array, ind: picks, v, mode: value = 'raise'", _put),
    "put_along_axis": Row("arr: array, indices: data, values: data, axis: axis?", _put_along_axis),
    "place": Row("arr: array, mask: data, vals", _put_where),
    "putmask": Row("a: array, mask: data, values", _put_where),
    "copyto": Row("dst: array, src: data, casting, where: data?", _copy_to),
    "fill_diagonal": Row("a: array, val, wrap", _fill_diagonal),
    "sort": Row(_SORTED, along),
    "argsort ndarray.argsort": Row(_SORTED, lambda shape, axis: along_axis(shape, axis)[0], "int64"),
    "ndarray.sort": Row(_SORTED, lambda shape, axis: _in_place(along(shape, axis))),
    "sort_complex": Row("a: data", lambda shape: along(shape, -1), "complexfloating"),
    "partition": Row(_PARTITIONED, _partition),
    "argpartition ndarray.argpartition": Row(
        _PARTITIONED, lambda shape, pivots, axis: _partition(shape or (1,), pivots, axis), "int64"
    ),
    "ndarray.partition": Row(_PARTITIONED, lambda *arguments: _in_place(_partition(*arguments))),
    "top_k": Row(
        "a: array, k: size, *, axis: axis = -1, mode, sorted",
        lambda *arguments: [editing.top_k(*arguments)] * 2,
        _WITH_POSITIONS,
    ),
    "lexsort": Row("keys: arrays, axis: axis = -1", _lexsort, "int64"),
    "searchsorted ndarray.searchsorted": Row("a: array, v: data, side, sorter: data?", _search, "int64"),
    "unique": Row(
        "ar: data, return_index: flag = False, return_inverse: flag = False, return_counts: flag = False, "
        "axis: axis?, *, equal_nan, sorted",
        _unique,
        _WITH_POSITIONS,
    ),
    "unique_values": _named_unique(),
    "unique_counts": _named_unique("counts"),
    "unique_inverse": _named_unique("inverse_indices"),
    "unique_all": _named_unique("indices", "inverse_indices", "counts"),
    "isin": Row("element: data, test_elements, assume_unique, invert, *, kind", unchanged, "bool"),
    "union1d setxor1d": Row("ar1: data, ar2: data, assume_unique", lambda *_: (UNKNOWN,), promoted),
    "setdiff1d": Row("ar1: data, ar2, assume_unique", lambda _: (UNKNOWN,)),
    "intersect1d": Row(
        "ar1: data, ar2: data, assume_unique, return_indices: flag = False",
        lambda _, __, with_indices: [(UNKNOWN,)] * 3 if with_indices else (UNKNOWN,),
        [promoted, "int64"],
    ),
    "ravel_multi_index": Row("multi_index: operands, dims: shape, mode, order", _ravel_multi_index, "int64"),
    "unravel_index": Row("indices: picks, shape: shape, order", _unravel_index, "int64"),
}
