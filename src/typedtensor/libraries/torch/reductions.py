"""Reductions, running totals, sorting and counting."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Final

from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.elements import ElementRule
from typedtensor.libraries.operands import MOST_ITEMS, as_items, leaves
from typedtensor.libraries.readers import read_axes
from typedtensor.libraries.row import Result
from typedtensor.libraries.torch.elements import FLOAT, counted, inexact, promoted, real, same, truth
from typedtensor.libraries.torch.row import TorchRow, overloaded
from typedtensor.shapes import editing, reductions, statistics
from typedtensor.shapes.axes import (
    length,
    pad_rank,
    replace_axis,
    require_rank,
    resolve_axes,
    resolve_axis,
    squeeze,
    unchanged,
)
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, Pattern, Poly, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.nesting import fixed
from typedtensor.shapes.sizes import exceeds, require_sizes, same_shape, same_size
from typedtensor.values.kinds import Array, Family, Number, Value

_WITH_INDICES: Final = ("values", "indices")
_AXES: Final = "input: data, dim: axes?, keepdim: flag = False"
_ONE_AXIS: Final = "input: data, dim: axis?, keepdim: flag = False"


def reduce(shape: Dims, axes: Sequence[int] | None = None, keepdim: bool = False) -> Dims:
    """No axes at all stand for every axis, and a tensor without axes takes axis 0 or -1."""
    return reductions.reduce(shape or (1,), axes or None, keepdim)[: len(shape)]


def _reduce_nonempty(shape: Dims, axes: Sequence[int] | None = None, keepdim: bool = False) -> Dims:
    return reductions.reduce_nonempty(shape or (1,), axes or None, keepdim)[: len(shape)]


def _extreme(shape: Dims, axis: int | None, keepdim: bool) -> Dims:
    return _reduce_nonempty(shape, None if axis is None else (axis,), keepdim)


def _test(shape: Dims, axes: Sequence[int] | None, keepdim: bool) -> Dims:
    """Only `any` and `all` take no axes to mean none."""
    return shape if axes == () else reduce(shape, axes, keepdim)


def _spread(shape: Dims, axes: Value, keepdim: bool, case: Case) -> Dims:
    """In `x.std(False)` the flag is `unbiased`."""
    is_whole = axes is None or (isinstance(axes, Number) and axes.element == "bool")
    return reduce(shape, None if is_whole else read_axes(axes, case), keepdim)


def _norm(shape: Dims, order: Value, axes: Sequence[int] | None, keepdim: bool) -> Dims:
    if order == "nuc":
        same_size(len(shape if axes is None else axes), 2, "take the nuclear norm of {}", shape, what="axis counts")
    return reduce(shape, axes, keepdim)


def along(shape: Dims, axis: int) -> Dims:
    resolve_axis(axis, shape or (1,))
    return shape


def _with_indices(signature: str, rule: Callable[..., Dims]) -> TorchRow:
    return TorchRow(signature, lambda *args: [rule(*args)] * 2, [same, "int64"], names=_WITH_INDICES)


def _max_or_min(name: str) -> AnyRow:
    """Of all elements, along an axis, or of two tensors."""
    pairwise = TorchRow("input: data, other: data", partial(broadcast, operation=name), promoted)

    def choose(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> AnyRow | None:
        if len(args) > 2 or "dim" in kwargs or "axis" in kwargs or "keepdim" in kwargs:
            return _BEST_ALONG
        second = args[1] if len(args) > 1 else kwargs.get("other")
        if isinstance(second, Array) and second.family is Family.TORCH:
            return pairwise
        return _BEST if second is None else _BEST_ALONG if isinstance(second, (int, Poly, Number)) else None

    return overloaded(choose)


def _top(shape: Dims, count: Dim, axis: int) -> Dims:
    if exceeds(count, (shape or (1,))[resolve_axis(axis, shape or (1,))]):
        raise ShapeError(f"Cannot take the top {count} of axis {axis} of {show(shape)}")
    return shape and require_sizes(replace_axis(shape, axis, count))


def _kth(shape: Dims, place: Dim, axis: int, keepdim: bool) -> Dims:
    _top(shape, place, axis)
    return _extreme(shape, axis, keepdim)


def _quantile(shape: Dims, levels: Dims, axis: int | None, keepdim: bool) -> Dims:
    return (*require_rank(levels, "The levels of quantile", 0, 1), *_extreme(shape, axis, keepdim))


def _unique(shape: Dims, inverse: bool, counts: bool, axis: int | None) -> Result:
    values = (UNKNOWN,) if axis is None else replace_axis(shape, axis, UNKNOWN)
    others: list[Dims] = [shape if axis is None else (shape[axis],)] * inverse + [(UNKNOWN,)] * counts
    return [values, *others] if others else values


def _histogram(shape: Dims, bins: Value, weights: Dims | None) -> list[Dims]:
    if weights is not None and shape and weights:
        same_size(product(shape), product(weights), "weigh {} by {}", shape, weights, what="element counts")
    edges = fixed(bins.shape) if isinstance(bins, Array) else None
    count = bins if isinstance(bins, (int, Poly)) else length(edges, "The edges of histogram") - 1 if edges else UNKNOWN
    return [(count,), (count + 1,)]


def _histogram_of_points(shape: Dims, bins: Value, weights: Dims | None) -> Result:
    size = require_rank(shape, "histogramdd", 2)[-1]
    axes = (bins,) * size if isinstance(bins, int) and isinstance(size, int) and size <= MOST_ITEMS else as_items(bins)
    if axes is None:
        raise Unreadable
    same_size(size, len(axes), "count points of {}", shape, what="the numbers of coordinates and of bins")
    if weights is not None:
        same_shape(shape[:-1], weights or (1,), "weigh points of {} by {}")
    counts = tuple(_histogram((), each, None)[0][0] for each in axes)
    return [counts, [(count + 1,) for count in counts]]


def _areas(values: Dims, points: Dims | None, axis: int) -> tuple[Dims, int]:
    """The trapezoids between neighbours, and the axis that they lie along."""
    axis = resolve_axis(axis, values)
    if 0 in values or (points is not None and (not points or 0 in points)):
        raise Unreadable
    areas = replace_axis(values, axis, values[axis] - 1)
    if points is None:
        return areas, axis
    if len(points) == 1:
        same_size(values[axis], points[0], "integrate {} over points of {}", values, points)
        return areas, axis
    points = pad_rank(points, len(values))
    return broadcast(areas, replace_axis(points, axis, points[axis] - 1), operation="trapezoid"), axis


def _difference(shape: Dims, order: Dim, axis: int, before: Dims | None, after: Dims | None) -> Dims:
    return editing.difference(require_rank(shape, "diff", 1), order, axis, before, after)


def _gradient(shape: Dims, spacing: Value, axes: Sequence[int] | None, edge_order: Dim) -> list[Dims]:
    chosen = resolve_axes(axes, shape)
    for axis, points in zip(chosen, leaves(spacing), strict=False):
        if isinstance(points, Array) and points.shape not in ((), (shape[axis],)):
            raise Unreadable  # Coordinates of another length may broadcast.
    if short := [axis for axis in chosen if exceeds(edge_order + 1, shape[axis])]:
        raise ShapeError(f"Cannot take a gradient along axis {short[0]} of {show(shape)}: it is too short")
    return [shape] * len(chosen)


def _covariance(shape: Dims, *weights: Dims | None) -> Pattern:
    rows, columns = pad_rank(require_rank(shape, "A covariance", 0, 2), 2)
    for each in weights:
        if each is not None:
            same_size(columns, product(require_rank(each, "The weights of cov", 0, 1)), "weigh {} by {}", shape, each)
    return squeeze((rows, rows))


def _reduction(element: ElementRule) -> TorchRow:
    return TorchRow(_AXES, reduce, element)


_BEST: Final = TorchRow("input: data", _reduce_nonempty)
_BEST_ALONG: Final = _with_indices(_ONE_AXIS, _extreme)
_WHOLE: Final = TorchRow("input: pattern", lambda _: ())
_SPREAD: Final = "input: data, dim: value = None, unbiased, keepdim: flag = False, *, correction"
_INTEGRAL: Final = "y: data, x: data?, *, dx, dim: axis = -1"
_UNIQUE: Final = "return_inverse: flag = False, return_counts: flag = False, dim: axis?"
_ALONG: Final = "input: data, dim: axis, dtype"

SHARED: dict[str, AnyRow] = {
    "sum nansum prod": _reduction(counted),
    "mean nanmean logsumexp": _reduction(inexact),
    "count_nonzero": _reduction("int64"),
    "hash_tensor": TorchRow(f"{_AXES}, mode", reduce, "uint64"),
    "any all": TorchRow(_AXES, _test, truth),
    "amax amin": TorchRow(_AXES, _reduce_nonempty),
    "aminmax": TorchRow(_ONE_AXIS, lambda *args: [_extreme(*args)] * 2, names=("min", "max")),
    "argmax argmin": TorchRow(_ONE_AXIS, _extreme, "int64"),
    "max": _max_or_min("max"),
    "min": _max_or_min("min"),
    "median nanmedian": overloaded(
        lambda args, kwargs: _BEST_ALONG if len(args) > 1 or kwargs.keys() - {"input"} else _WHOLE
    ),
    "mode": _with_indices("input: data, dim: axis = -1, keepdim: flag = False", _extreme),
    "kthvalue": _with_indices("input: data, k: size, dim: axis = -1, keepdim: flag = False", _kth),
    "topk": _with_indices("input: data, k: size, dim: axis = -1, largest, sorted", _top),
    "sort": _with_indices("input: data, dim: axis = -1, descending, stable", along),
    "argsort": TorchRow("input: data, dim: axis = -1, descending, stable", along, "int64"),
    "msort": TorchRow("input: pattern", unchanged),
    "std var": TorchRow(_SPREAD, _spread, real, takes_case=True),
    "norm": TorchRow("input: data, p: value = None, dim: axes?, keepdim: flag = False", _norm, real),
    "dist": TorchRow("input: data, other: data, p", lambda *shapes: broadcast(*shapes, operation="dist")[:0], real),
    "renorm renorm_": TorchRow(
        "input: data, p, dim: axis, maxnorm", lambda shape, axis: along(require_rank(shape, "renorm", 2), axis)
    ),
    "quantile nanquantile": TorchRow(
        "input: data, q: condition, dim: axis?, keepdim: flag = False, *, interpolation", _quantile
    ),
    "cumsum cumprod": TorchRow(_ALONG, along, counted),
    "cumsum_ cumprod_ logcumsumexp softmax log_softmax": TorchRow(_ALONG, along),
    "cummax cummin": _with_indices(_ALONG, along),
    "diff": TorchRow("input: data, n: size = 1, dim: axis = -1, prepend: data?, append: data?", _difference, promoted),
    "unique": TorchRow(f"input: data, sorted, {_UNIQUE}", _unique, [same, "int64"]),
    "unique_consecutive": TorchRow(f"input: data, {_UNIQUE}", _unique, [same, "int64"]),
    "bincount": TorchRow("input: data, weights: data?, minlength", statistics.bin_count, promoted),
    "histc": TorchRow("input: pattern, bins: size = 100, min, max", lambda _, bins: require_sizes((bins,))),
    "histogram": TorchRow(
        "input: data, bins: value = 100, *, range, weight: data?, density", _histogram, names=("hist", "bin_edges")
    ),
    "cov": TorchRow("input: data, *, correction, fweights: data?, aweights: data?", _covariance, inexact),
    "corrcoef": TorchRow("input: data", _covariance, inexact),
}
FUNCTIONS: dict[str, AnyRow] = {
    "std_mean var_mean": TorchRow(_SPREAD, lambda *args, **case: [_spread(*args, **case)] * 2, FLOAT, takes_case=True),
    "histogramdd": TorchRow("input: data, bins: value, range, weight: data?, density", _histogram_of_points),
    "special.logsumexp": _reduction(inexact),
    "special.softmax special.log_softmax": TorchRow(_ALONG, along),
    "trapezoid trapz": TorchRow(_INTEGRAL, lambda *args: replace_axis(*_areas(*args)), inexact),
    "cumulative_trapezoid": TorchRow(_INTEGRAL, lambda *args: _areas(*args)[0], inexact),
    "gradient": TorchRow("input: data, *, spacing: value = None, dim: axes?, edge_order: size = 1", _gradient, inexact),
}
