"""Naming axes, and operations that only reorder, add or drop them."""

from collections.abc import Sequence

from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Dim, Dims, Pattern, product, show
from typedtensor.shapes.errors import ShapeError


def count_axes(count: int) -> str:
    return "1 axis" if count == 1 else f"{count} axes"


def require_rank(shape: Dims, operation: str, least: int, most: int | None = None) -> Dims:
    """The shape itself, if it has from `least` to `most` axes."""
    if least <= len(shape) and (most is None or len(shape) <= most):
        return shape
    if most is None:
        wanted = f"at least {count_axes(least)}"
    elif least == most:
        wanted = count_axes(most)
    else:
        wanted = f"at most {count_axes(most)}" if least == 0 else f"{least} to {most} axes"
    raise ShapeError(f"{operation} needs {wanted}, but {show(shape)} has {len(shape)}")


def length(shape: Dims, operation: str) -> Dim:
    """The size of a vector."""
    return require_rank(shape, operation, 1, 1)[0]


def resolve_axis(axis: int, shape: Dims, added: int = 0) -> int:
    """An axis as counted from the front, once `added` new ones have joined the shape."""
    rank = len(shape) + added
    if not -rank <= axis < rank:
        grown = f" with {added} added" if added else ""
        raise ShapeError(f"Axis {axis} is out of range for {show(shape)}, which has {count_axes(rank)}{grown}")
    return axis % rank


def resolve_axes(axes: Sequence[int] | None, shape: Dims, added: int = 0) -> tuple[int, ...]:
    """Distinct axes as counted from the front; `None` is all of them."""
    if axes is None:
        return tuple(range(len(shape)))
    resolved = tuple(resolve_axis(axis, shape, added) for axis in axes)
    if len(set(resolved)) < len(resolved):
        raise ShapeError(f"Axes {tuple(axes)} name an axis of {show(shape)} twice")
    return resolved


def along_axis(shape: Dims, axis: int | None) -> tuple[Dims, int]:
    """The shape to work on and the axis to work along: with no axis, or no axes, the array is flattened first."""
    if axis is None or not shape:
        shape = (product(shape),)
    return shape, resolve_axis(axis or 0, shape)


def unchanged(shape: Dims, *axes: int | Sequence[int] | None) -> Dims:
    """The shape itself, if it has these axes."""
    for named in axes:
        for axis in [named] if isinstance(named, int) else named or ():
            resolve_axis(axis, shape)
    return shape


def replace_axis(shape: Dims, axis: int, *sizes: Dim) -> Dims:
    """Put any number of axes in the place of one."""
    axis = resolve_axis(axis, shape)
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def insert_axis(shape: Dims, axis: int, size: Dim) -> Dims:
    """Add an axis, which `axis` names in the result."""
    axis = resolve_axis(axis, shape, added=1)
    return (*shape[:axis], size, *shape[axis:])


def permute(shape: Dims, axes: Sequence[int] | None = None) -> Dims:
    """Put the axes in the given order, or reverse them."""
    if axes is None:
        return shape[::-1]
    if len(axes) != len(shape):
        raise ShapeError(f"Cannot transpose {show(shape)} by {tuple(axes)}: it has {count_axes(len(shape))}")
    return tuple(shape[axis] for axis in resolve_axes(axes, shape))


def swap_axes(shape: Dims, first: int, second: int) -> Dims:
    """Exchange two axes; negative ones count from the end."""
    first, second = resolve_axis(first, shape), resolve_axis(second, shape)
    dims = list(shape)
    dims[first], dims[second] = dims[second], dims[first]
    return tuple(dims)


def matrix_transpose(shape: Dims) -> Dims:
    """Exchange the last two axes."""
    return swap_axes(require_rank(shape, "A matrix transpose", 2), -1, -2)


def move_axes(shape: Dims, source: Sequence[int], destination: Sequence[int]) -> Dims:
    """Move some axes to new places; the others keep their order."""
    if len(source) != len(destination):
        raise ShapeError(f"Cannot move {count_axes(len(source))} of {show(shape)} to {tuple(destination)}")
    moved = dict(zip(resolve_axes(destination, shape), resolve_axes(source, shape), strict=True))
    others = (axis for axis in range(len(shape)) if axis not in moved.values())
    return tuple(shape[moved[place] if place in moved else next(others)] for place in range(len(shape)))


def roll_axis(shape: Dims, axis: int, start: int) -> Dims:
    """Move an axis to just before the one at `start`."""
    axis = resolve_axis(axis, shape)
    start = start if start == len(shape) else resolve_axis(start, shape)
    return move_axes(shape, [axis], [start - 1 if axis < start else start])


def rotate(shape: Dims, quarter_turns: int, axes: Sequence[int]) -> Dims:
    """Turn in the plane of two axes."""
    if len(axes) != 2:
        raise ShapeError(f"Cannot rotate {show(shape)} in the plane of {count_axes(len(axes))}")
    plane = resolve_axes(axes, shape)
    return swap_axes(shape, *plane) if quarter_turns % 2 else shape


def expand_dims(shape: Dims, axes: Sequence[int]) -> Dims:
    """Add axes of size 1, which `axes` names in the result."""
    new = resolve_axes(axes, shape, added=len(axes))
    old = iter(shape)
    return tuple(1 if axis in new else next(old) for axis in range(len(shape) + len(new)))


def squeeze(shape: Dims, axes: Sequence[int] | None = None) -> Pattern:
    """Drop the given axes of size 1, or all such axes."""
    if axes is None:
        if any(size is UNKNOWN or (size != 1 and not differ(size, 1)) for size in shape):
            return ANY_SHAPE
        return tuple(size for size in shape if size != 1)
    dropped = resolve_axes(axes, shape)
    for axis in dropped:
        if differ(shape[axis], 1):
            raise ShapeError(f"Cannot squeeze axis {axis} of {show(shape)}: its size is {shape[axis]}, not 1")
    return tuple(size for axis, size in enumerate(shape) if axis not in dropped)


def pad_rank(shape: Dims, rank: int) -> Dims:
    """Add leading axes of size 1 until there are `rank` axes."""
    return (1,) * (rank - len(shape)) + shape


def at_least_3d(shape: Dims) -> Dims:
    """A vector becomes `(1, N, 1)` and a matrix `(M, N, 1)`."""
    return shape if len(shape) >= 3 else (*pad_rank(shape, 2), 1)
