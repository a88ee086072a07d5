"""Reductions, running totals and statistics."""

from collections.abc import Callable, Sequence

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.libraries.elements import Operands, counted, inexact, measured, promoted, same, widened
from typedtensor.libraries.operands import as_items, is_scalar
from typedtensor.libraries.outputs import assigned
from typedtensor.libraries.readers import read_array, read_picks
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes import statistics
from typedtensor.shapes.axes import along_axis, length, pad_rank, require_rank
from typedtensor.shapes.broadcasting import broadcast, broadcast_to
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, product
from typedtensor.shapes.editing import difference
from typedtensor.shapes.reductions import cumulate, reduce, reduce_nonempty
from typedtensor.shapes.sizes import clamp, same_shape, same_size
from typedtensor.values.kinds import Array, Element, Items, Value


def _masked(shape: Dims, axes: Sequence[int] | None, keepdims: bool, where: Dims | None) -> Dims:
    if where is not None:
        broadcast_to(where, shape, "reduce {1} with a where of {0}")
    return reduce(shape, axes if where is None else _forgiving(axes, shape), keepdims)


def by_ufunc(shape: Dims, axes: Sequence[int] | None, keepdims: bool, where: Dims | None = None) -> Dims:
    return _masked(shape, _forgiving(axes, shape), keepdims, where)


def _forgiving(axes: Sequence[int] | None, shape: Dims) -> Sequence[int] | None:
    """Ufuncs let a scalar be reduced along axis 0 or -1."""
    return None if not shape and axes in ((0,), (-1,)) else axes


def _spread(reduction: Callable[..., Dims]) -> Row:
    """A variance or standard deviation. A `mean` that is passed in is subtracted first."""

    def rule(shape: Dims, axes: Sequence[int] | None, keepdims: bool, where: Dims | None, mean: Dims | None) -> Dims:
        return reduction(broadcast(shape, mean or (), operation="a difference from the mean"), axes, keepdims, where)

    options = "keepdims: flag = False, *, where: condition?, mean: data?, correction"
    return Row(
        f"{_REDUCED}, dtype, out, ddof, {options}", rule, lambda operands: None if operands[1:] else measured(operands)
    )


def _extreme(shape: Dims, axes: Sequence[int] | None, keepdims: bool, initial: bool, where: Dims | None) -> Dims:
    if not initial:
        reduce_nonempty(shape, _forgiving(axes, shape))
    return by_ufunc(shape, axes, keepdims, where)


def _position_of_extreme(shape: Dims, axis: int | None, keepdims: bool) -> Dims:
    return _extreme(shape, None if axis is None else (axis,), keepdims, initial=False, where=None)


def _average(shape: Dims, axes: Sequence[int] | None, weights: Dims | None, returned: bool, keepdims: bool) -> Result:
    result = statistics.weighted(shape, axes, weights, keepdims)
    return [result, result] if returned else result


def _gradient(shape: Dims, spacings: Sequence[Dims], axes: Sequence[int] | None, edge_order: Dim) -> Result:
    parts = statistics.gradient(shape, spacings, axes, edge_order)
    return parts[0] if len(parts) == 1 else parts


def _bins_by_axis(bins: Value, axis_count: Dim, case: Case) -> Dims:
    """Bins are given once for all axes, or axis by axis."""
    items = as_items(bins)
    if not isinstance(axis_count, int) or axis_count > 32:
        if items is None:
            raise Unreadable
        axis_count = len(items)
    if items is None:
        return (statistics.count_bins(read_picks(bins, case)) if is_scalar(bins) else UNKNOWN,) * axis_count
    same_size(len(items), axis_count, "make a histogram", what="the numbers of bin lists and axes")
    return tuple(statistics.count_bins(read_picks(item, case)) for item in items)


def _histogram_2d(x: Dims, y: Dims, bins: Value, weights: Dims | None, case: Case) -> Result:
    for other in (y, None if x == (0,) else weights):
        same_shape(require_rank(x, "histogram2d", 1, 1), x if other is None else other, "pair {} with {}")
    shared_edges = len(as_items(bins) or ()) > 2
    counts = (statistics.count_bins(read_picks(bins, case)),) * 2 if shared_edges else _bins_by_axis(bins, 2, case)
    return [counts, *((count + 1,) for count in counts)]


def _histogram_nd(sample: Value, bins: Value, case: Case) -> Result:
    """An array has a row for each point, but a list has an item for each axis."""
    shape = read_array(sample, case)
    is_table = isinstance(sample, Array) and len(shape) == 2
    axis_count = shape[1] if is_table else pad_rank(require_rank(shape, "histogramdd", 0, 2), 2)[0]
    counts = _bins_by_axis(bins, axis_count, case)
    return [counts, Items(tuple(Array((count + 1,)) for count in counts), is_list=True)]


def _edge_differences(shape: Dims, after: Dims | None, before: Dims | None) -> Dims:
    return (sum((product(part) for part in (before, after) if part is not None), clamp(product(shape) - 1)),)


def _digitize(shape: Dims, bins: Dims) -> Dims:
    length(bins, "The bins of digitize")
    return shape


def _interpolated(operands: Operands) -> Element:
    """Integers stay integers under some methods only."""
    return widened(same)(operands) if same(operands) == inexact(operands[:1]) else None


_REDUCED = "a: array, axis: axes?"
_KEPT = "out, keepdims: flag = False"
_EXTREME = f"{_REDUCED}, {_KEPT}, initial: given = None, where: condition?"
_MEDIAN = f"{_REDUCED}, out, overwrite_input, keepdims: flag = False"
_QUANTILE = "a: array, q: data, axis: axes?, out, overwrite_input, method, keepdims: flag = False, *, weights: data?"
_HISTOGRAM = "a: data, bins: picks = 10, range"

ROWS: dict[str, AnyRow] = {
    "sum prod nansum nanprod ndarray.sum ndarray.prod": Row(
        f"{_REDUCED}, dtype, {_KEPT}, initial, where: condition?", by_ufunc, counted
    ),
    "max min amax amin nanmax nanmin ndarray.max ndarray.min": Row(_EXTREME, _extreme),
    "minmax": Row(_EXTREME, lambda *arguments: [_extreme(*arguments)] * 2),
    "ptp": Row(f"{_REDUCED}, {_KEPT}", lambda shape, axes, keepdims: _extreme(shape, axes, keepdims, False, None)),
    "all any ndarray.all ndarray.any": Row(f"{_REDUCED}, {_KEPT}, *, where: condition?", by_ufunc, "bool"),
    "count_nonzero": Row(f"{_REDUCED}, *, keepdims: flag = False", by_ufunc, "int64"),
    "argmax argmin nanargmax nanargmin ndarray.argmax ndarray.argmin": Row(
        "a: array, axis: axis?, out, *, keepdims: flag = False", _position_of_extreme, "int64"
    ),
    "mean ndarray.mean": Row(f"{_REDUCED}, dtype, {_KEPT}, *, where: condition?", _masked, inexact),
    "nanmean": Row(f"{_REDUCED}, dtype, {_KEPT}, *, where: condition?", by_ufunc, inexact),
    "std var ndarray.std ndarray.var": _spread(_masked),
    "nanstd nanvar": _spread(by_ufunc),
    "median": Row(_MEDIAN, reduce, inexact),
    "nanmedian": Row(_MEDIAN, reduce, inexact, out=assigned),
    "quantile percentile": Row(_QUANTILE, statistics.quantiles, _interpolated, out=assigned),
    "nanquantile nanpercentile": Row(
        _QUANTILE,
        lambda shape, *rest: UNKNOWN if 0 in shape else statistics.quantiles(shape, *rest),
        _interpolated,
        out=assigned,
    ),
    "average": Row(f"{_REDUCED}, weights: data?, returned: flag = False, *, keepdims: flag = False", _average, inexact),
    "cumsum cumprod nancumsum nancumprod ndarray.cumsum ndarray.cumprod": Row(
        "a: array, axis: axis?, dtype, out", lambda shape, axis: along_axis(shape, axis)[0], counted
    ),
    "cumulative_sum cumulative_prod": Row(
        "x: array, *, axis: axis?, dtype, out, include_initial: flag = False", cumulate, counted
    ),
    "diff": Row("a: array, n: size = 1, axis: axis = -1, prepend: data?, append: data?", difference, promoted),
    "ediff1d": Row("ary: data, to_end: data?, to_begin: data?", _edge_differences),
    "gradient": Row(
        "f: array, *varargs: operands, axis: axes?, edge_order: size = 1",
        _gradient,
        lambda operands: inexact(operands[:1]),
    ),
    "trapezoid": Row("y: array, x: data?, dx: data = 1, axis: axis = -1", statistics.trapezoid, inexact),
    "interp": Row("x: data, xp: data, fp: data, left, right, period", statistics.interpolate, widened(inexact)),
    "cov": Row(
        "m: data, y: data?, rowvar: flag = True, bias, ddof, fweights: condition?, aweights: condition?, *, dtype",
        statistics.covariance,
        widened(inexact),
    ),
    "corrcoef": Row("x: data, y: data?, rowvar: flag = True, *, dtype", statistics.covariance, widened(inexact)),
    "bincount": Row(
        "x: data, weights: data?, minlength",
        statistics.bin_count,
        lambda operands: "int64" if len(operands) == 1 else None,
    ),
    "digitize": Row("x: data, bins: data, right", _digitize, "int64"),
    "histogram": Row(f"{_HISTOGRAM}, density, weights: data?", statistics.histogram, None),
    "histogram_bin_edges": Row(f"{_HISTOGRAM}, weights: data?", lambda *xs: statistics.histogram(*xs)[1], None),
    "histogram2d": Row(
        "x: data, y: data, bins: value = 10, range, density, weights: data?",
        _histogram_2d,
        ["float64", None],
        takes_case=True,
    ),
    "histogramdd": Row(
        "sample: value, bins: value = 10, range, density, weights", _histogram_nd, "float64", takes_case=True
    ),
}
