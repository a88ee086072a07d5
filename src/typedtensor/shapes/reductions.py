"""Reductions and running totals."""

from collections.abc import Sequence

from typedtensor.shapes.axes import replace_axis, resolve_axes, resolve_axis, unchanged
from typedtensor.shapes.dims import Dims, product, show
from typedtensor.shapes.errors import ShapeError


def reduce(shape: Dims, axes: Sequence[int] | None = None, keepdims: bool = False) -> Dims:
    """Drop the given axes, or all of them; with `keepdims` they shrink to size 1 instead."""
    reduced = resolve_axes(axes, shape)
    if keepdims:
        return tuple(1 if axis in reduced else size for axis, size in enumerate(shape))
    return tuple(size for axis, size in enumerate(shape) if axis not in reduced)


def reduce_nonempty(shape: Dims, axes: Sequence[int] | None = None, keepdims: bool = False) -> Dims:
    """A reduction that has no answer for no elements, such as the maximum."""
    for axis in resolve_axes(axes, shape):
        if shape[axis] == 0:
            raise ShapeError(f"Cannot reduce axis {axis} of {show(shape)}: it is empty")
    return reduce(shape, axes, keepdims)


def along(shape: Dims, axis: int | None) -> Dims:
    """Work along one axis, or with no axis, along the flattened array."""
    return (product(shape),) if axis is None else unchanged(shape, axis)


def cumulate(shape: Dims, axis: int | None = None, include_initial: bool = False) -> Dims:
    """Running totals, for which only a vector may leave out the axis."""
    shape = shape or (1,)
    if axis is None and len(shape) > 1:
        raise ShapeError(f"Cannot accumulate {show(shape)} without an axis")
    axis = resolve_axis(axis or 0, shape)
    return replace_axis(shape, axis, shape[axis] + int(include_initial))
