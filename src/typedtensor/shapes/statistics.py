"""Statistics, histograms and numerical calculus."""

from collections.abc import Sequence

from typedtensor.shapes.axes import (
    along_axis,
    length,
    pad_rank,
    replace_axis,
    require_rank,
    resolve_axes,
    resolve_axis,
    squeeze,
)
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, Pattern, product, show
from typedtensor.shapes.editing import difference
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.indexing import Picks
from typedtensor.shapes.reductions import reduce
from typedtensor.shapes.sizes import clamp, exceeds, same_shape, same_size


def weighted(shape: Dims, axes: Sequence[int] | None, weights: Dims | None, keepdims: bool) -> Dims:
    """A reduction whose weights have the shape of the array, or of the axes that are reduced."""
    result = reduce(shape, axes, keepdims)
    if weights is not None and (len(weights) != len(shape) or any(map(differ, weights, shape))):
        weighed = shape if axes is None else tuple(shape[axis] for axis in axes)
        same_shape(weighed, weights, f"weigh {show(shape)}, over axes of {{}}, by {{}}")
    return result


def quantiles(shape: Dims, levels: Dims, axes: Sequence[int] | None, keepdims: bool, weights: Dims | None) -> Dims:
    """One reduction for each level."""
    return require_rank(levels, "The levels of a quantile", 0, 2) + weighted(shape, axes, weights, keepdims)


def covariance(data: Dims, more: Dims | None, variables_in_rows: bool, *weights: Dims | None) -> Pattern:
    """A row and a column for each variable, but no axes if there is only one."""
    table = pad_rank(require_rank(data, "A covariance", 0, 2), 2)
    variables, observations = table if variables_in_rows or len(data) == 1 else table[::-1]
    if variables == 0:
        return (0, 0)
    if more is not None:
        extra = pad_rank(require_rank(more, "A covariance", 0, 2), 2)
        if not variables_in_rows and extra[0] != 1:
            extra = extra[::-1] if differ(extra[0], 1) else (UNKNOWN, UNKNOWN)
        same_size(observations, extra[1], "take the covariance of {} and {}", data, more, what="observation counts")
        variables += extra[0]
    for shape in weights:
        if shape is not None:
            same_size(observations, length(shape, "A weight vector"), "weigh the observations of {} by {}", data, shape)
    return squeeze((variables, variables))


def count_bins(bins: Picks) -> Dim:
    """Bins are given by their number, or by their edges."""
    if require_rank(bins.shape, "The bins of a histogram", 0, 1):
        return clamp(bins.shape[0] - 1)
    if exceeds(1, bins.total):
        raise ShapeError(f"Cannot make a histogram of {bins.total} bins")
    return bins.total


def histogram(data: Dims, bins: Picks, weights: Dims | None) -> list[Dims]:
    """The counts and the edges."""
    if weights is not None:
        same_shape(data, weights, "weigh {} by {}")
    count = count_bins(bins)
    return [(count,), bins.shape or (count + 1,)]


def bin_count(data: Dims, weights: Dims | None) -> Dims:
    length(data, "bincount")
    if weights is not None:
        same_shape(data, weights, "weigh {} by {}")
    return (UNKNOWN,)


def unique(shape: Dims, index: bool, inverse: bool, counts: bool, axis: int | None) -> list[Dims]:
    """The distinct elements or subarrays, and whichever of the other three results are asked for."""
    if axis is not None:
        resolve_axis(axis, shape)
    flat, place = along_axis(shape, axis)
    extras = [(index, (UNKNOWN,)), (inverse, shape if axis is None else (flat[place],)), (counts, (UNKNOWN,))]
    return [replace_axis(flat, place, UNKNOWN), *(extra for wanted, extra in extras if wanted)]


def interpolate(points: Dims, known_points: Dims, known_values: Dims) -> Dims:
    counts = length(known_points, "interp"), length(known_values, "interp")
    same_size(*counts, "interpolate between points {} and values {}", known_points, known_values)
    return points


def gradient(shape: Dims, spacings: Sequence[Dims], axes: Sequence[int] | None, edge_order: Dim) -> list[Dims]:
    """One array for each axis. Spacings are one number, or a number or coordinates for each axis."""
    axes = resolve_axes(axes, shape)
    if spacings and list(spacings) != [()]:
        same_size(len(spacings), len(axes), "take the gradient of {}", shape, what="the numbers of spacings and axes")
        for axis, spacing in zip(axes, spacings, strict=True):
            if require_rank(spacing, "A spacing", 0, 1):
                same_size(shape[axis], product(spacing), f"space axis {axis} of {{}} by {{}}", shape, spacing)
    for axis in axes:
        if exceeds(edge_order + 1, shape[axis]):
            raise ShapeError(f"Cannot take the gradient of {show(shape)}: axis {axis} is too short")
    return [shape] * len(axes)


def trapezoid(values: Dims, points: Dims | None, step: Dims, axis: int) -> Dims:
    """Integrate along one axis. A vector of points lies along that axis."""
    strips = difference(values, 1, axis)
    if points is not None and len(points) == 1:
        if differ(points[0], 2) and differ(values[axis], 2) and not exceeds(2, points[0] + values[axis] - 1):
            same_size(values[axis], points[0], f"integrate axis {axis} of {{}} over {{}}", values, points)
        return reduce(values, [axis])
    widths = step if points is None else difference(points, 1, axis)
    return reduce(broadcast(strips, widths, operation="the strips of trapezoid"), [axis])
