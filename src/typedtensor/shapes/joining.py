"""Joining arrays, and splitting them again."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from typedtensor.shapes.axes import at_least_3d, insert_axis, pad_rank, replace_axis, resolve_axis
from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import Dim, Dims, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.sizes import same_shape
from typedtensor.shapes.slicing import Span, slice_length

Blocks: TypeAlias = "Dims | list[Blocks]"
"""A shape, or lists of them to any depth."""


def concat(shapes: Sequence[Dims], axis: int | None = 0, operation: str = "concatenate") -> Dims:
    """Join along an existing axis, or with no axis, end to end once flattened."""
    _require_some(shapes, operation)
    if axis is None:
        shapes, axis = [(product(shape),) for shape in shapes], 0
    if () in shapes:
        raise ShapeError(f"Cannot {operation} an array of shape (): it has no axes", "stack would add one")
    axis = resolve_axis(axis, shapes[0])
    joined = list(shapes[0])
    for shape in shapes[1:]:
        if len(shape) != len(joined):
            raise _refusal(shapes[0], shape, axis, operation, f"ranks {len(joined)} and {len(shape)} differ")
        for place, (size, other) in enumerate(zip(joined, shape, strict=True)):
            if place != axis and differ(size, other):
                raise _refusal(shapes[0], shape, axis, operation, f"sizes {size} and {other} differ on axis {place}")
            joined[place] = size + other if place == axis else merge(size, other)
    return tuple(joined)


def stack(shapes: Sequence[Dims], axis: int = 0) -> Dims:
    """Join arrays of one shape along a new axis."""
    _require_some(shapes, "stack")
    common = shapes[0]
    for shape in shapes[1:]:
        common = same_shape(common, shape, "stack {} and {}")
    return insert_axis(common, axis, len(shapes))


def vstack(shapes: Sequence[Dims]) -> Dims:
    """Join as rows."""
    return concat([pad_rank(shape, 2) for shape in shapes], 0, "vstack")


def hstack(shapes: Sequence[Dims]) -> Dims:
    """Join side by side, or vectors end to end."""
    shapes = [pad_rank(shape, 1) for shape in shapes]
    return concat(shapes, 1 if shapes and len(shapes[0]) > 1 else 0, "hstack")


def dstack(shapes: Sequence[Dims]) -> Dims:
    """Join along the third axis."""
    return concat([at_least_3d(shape) for shape in shapes], 2, "dstack")


def column_stack(shapes: Sequence[Dims]) -> Dims:
    """Join side by side, with vectors as columns."""
    return concat([shape if len(shape) > 1 else (product(shape), 1) for shape in shapes], 1, "column_stack")


def block(blocks: Blocks) -> Dims:
    """Join the innermost lists along the last axis, the lists around them along the one before, and so on."""
    depths, ranks = zip(*_leaves(blocks, 0), strict=True)
    if len(set(depths)) > 1:
        raise ShapeError(f"Cannot join blocks that are nested {min(depths)} and {max(depths)} lists deep")
    rank = max(*ranks, depths[0])

    def join(part: Blocks, axis: int) -> Dims:
        if isinstance(part, tuple):
            return pad_rank(part, rank)
        return concat([join(inner, axis + 1) for inner in part], axis, "join blocks")

    return join(blocks, -depths[0])


def split_evenly(shape: Dims, sections: Dim, axis: int) -> Dims:
    """The shape of each of so many equal parts."""
    size = shape[resolve_axis(axis, shape)]
    remainder = size % _require_sections(sections, shape)
    if isinstance(remainder, int) and remainder:
        message = f"Cannot split axis {axis} of {show(shape)} into {sections} equal parts"
        raise ShapeError(message, "array_split allows unequal parts")
    return replace_axis(shape, axis, size // sections)


def split_nearly_evenly(shape: Dims, sections: int, axis: int) -> list[Dims]:
    """So many parts, of which the first ones take what is left over."""
    size = shape[resolve_axis(axis, shape)]
    _require_sections(sections, shape)
    return [replace_axis(shape, axis, (size + sections - 1 - part) // sections) for part in range(sections)]


def split_at(shape: Dims, positions: Dims, axis: int) -> list[Dims]:
    """The parts between the given positions."""
    size = shape[resolve_axis(axis, shape)]
    spans = map(Span, (None, *positions), (*positions, None))
    return [replace_axis(shape, axis, slice_length(size, span)) for span in spans]


def _require_sections(sections: Dim, shape: Dims) -> Dim:
    if isinstance(sections, int) and sections <= 0:
        raise ShapeError(f"Cannot split {show(shape)} into {sections} parts")
    return sections


def _require_some(shapes: Sequence[object], operation: str) -> None:
    if not shapes:
        raise ShapeError(f"Cannot {operation} no arrays at all")


def _leaves(blocks: Blocks, depth: int) -> list[tuple[int, int]]:
    """The depth and rank of each block."""
    if isinstance(blocks, tuple):
        return [(depth, len(blocks))]
    _require_some(blocks, "join")
    return [leaf for inner in blocks for leaf in _leaves(inner, depth + 1)]


def _refusal(first: Dims, second: Dims, axis: int, operation: str, reason: str) -> ShapeError:
    short, long = sorted((first, second), key=len)
    hint = None
    if len(short) == 1 and len(long) == 2:
        repairs: dict[str, Callable[[Sequence[Dims]], Dims]] = {"column_stack": column_stack, "vstack": vstack}
        fitting = [name for name, size in zip(repairs, long, strict=True) if size == short[0]]
        if fitting:
            name = fitting[-1 if operation == "concatenate" and axis == 0 else 0]
            hint = f"{name} would give {show(repairs[name]([first, second]))}"
    elif len(short) == len(long):
        unequal = [place for place in range(len(short)) if differ(first[place], second[place])]
        if len(unequal) == 1:
            hint = f"Joining along axis {unequal[0]} would give {show(concat([first, second], unequal[0]))}"
    return ShapeError(f"Cannot {operation} {show(first)} and {show(second)} along axis {axis}: {reason}", hint)
