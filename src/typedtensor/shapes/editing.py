"""Operations that lengthen or shorten axes."""

from collections.abc import Sequence

from typedtensor.shapes.axes import (
    along_axis,
    length,
    move_axes,
    pad_rank,
    replace_axis,
    require_rank,
    resolve_axes,
    resolve_axis,
    unchanged,
)
from typedtensor.shapes.broadcasting import assign, broadcast_to
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, product, show
from typedtensor.shapes.errors import ShapeError, ShapeIndexError
from typedtensor.shapes.indexing import IndexItem, Mask, Picks, check_picks, take
from typedtensor.shapes.joining import concat
from typedtensor.shapes.products import kron
from typedtensor.shapes.sizes import clamp, exceeds, is_inferred, require_sizes, same_size, sign
from typedtensor.shapes.slicing import Span, slice_length


def repeat(shape: Dims, repeats: Picks, axis: int | None = None) -> Dims:
    """Repeat each element along an axis: all equally often, or each its own number of times."""
    shape, axis = along_axis(shape, axis)
    counts = product(require_rank(repeats.shape, "The repeats of repeat", 0, 1))
    if shape[axis] != 0 and any(exceeds(0, count) for count in repeats.known):
        raise ShapeError(f"Cannot repeat the elements of {show(shape)} a negative number of times")
    if counts == 1:
        return replace_axis(shape, axis, shape[axis] * repeats.total)
    if differ(counts, 1):
        same_size(shape[axis], counts, f"repeat axis {axis} of {{}} by counts of {{}}", shape, repeats.shape)
    return replace_axis(shape, axis, repeats.total)


def tile(shape: Dims, repetitions: Dims) -> Dims:
    """Repeat the whole array along each axis."""
    return require_sizes(kron(shape, repetitions))


def pad(shape: Dims, widths: Picks) -> Dims:
    """Widths are one number, one (before, after) pair, or a number or pair for each axis."""
    if len(widths.shape) > 2 or product(widths.shape) != 1:
        broadcast_to(widths.shape, (len(shape) or 1, 2), f"pad {show(shape)} by widths of {{0}}, for {{1}} edges")
    if any(exceeds(0, width) for width in widths.known):
        raise ShapeError(f"Cannot pad {show(shape)} by a negative width")
    known, per_axis = widths.known, pad_rank(widths.shape, 2)[-1]
    if not widths.is_known or not isinstance(per_axis, int):
        return (UNKNOWN,) * len(shape)
    added = [known[start] + known[start + per_axis - 1] for start in range(0, len(known), per_axis)]
    return tuple(size + added[axis % len(added)] for axis, size in enumerate(shape))


def delete(shape: Dims, where: IndexItem, axis: int | None) -> Dims:
    """Remove positions from one axis."""
    shape, axis = along_axis(unchanged(shape, axis), axis)
    size = shape[axis]
    removed: Dim
    if isinstance(where, Span):
        removed = slice_length(size, where)
    elif isinstance(where, Mask):
        attempt = f"delete from axis {axis} of {{}} by a mask of {{}}"
        same_size(size, length(where.shape, "The mask of delete"), attempt, shape, where.shape)
        removed = where.count
    else:
        picks = _as_picks(where)
        check_picks(picks, shape, axis)
        removed = _count_distinct(picks, size)
    return replace_axis(shape, axis, size - removed)


def insert(shape: Dims, where: IndexItem, values: Dims, axis: int | None) -> Dims:
    """Insert any number of values at one position, or one value at each of several."""
    shape, axis = along_axis(unchanged(shape, axis), axis)
    size = shape[axis]
    if isinstance(where, (Span, Mask)):
        picks = Picks((slice_length(size, where) if isinstance(where, Span) else where.count,))
    else:
        picks = _as_picks(where)
    added = product(require_rank(picks.shape, "The positions of insert", 0, 1))
    for position in picks.known:
        if exceeds(position, size) or (added == 1 and exceeds(-position, size)):
            raise ShapeIndexError(f"Cannot insert at {position} on axis {axis} of {show(shape)}")
    if added == 1:
        values = pad_rank(values, len(shape))
        values = values if picks.shape else move_axes(values, [0], [axis])
        added = values[axis]
    elif not differ(added, 1):
        added = UNKNOWN
    if picks.shape != (0,):
        assign(replace_axis(shape, axis, added), values)
    return replace_axis(shape, axis, size + added)


def compress(shape: Dims, condition: Picks, axis: int | None) -> Dims:
    """Keep the positions of one axis where a condition is not 0. The condition may be shorter than the axis."""
    shape, axis = along_axis(shape, axis)
    length(condition.shape, "The condition of compress")
    if not condition.is_known or not all(isinstance(flag, int) for flag in condition.known):
        return replace_axis(shape, axis, UNKNOWN)
    kept = tuple(position for position, flag in enumerate(condition.known) if flag)
    return take(shape, Picks((len(kept),), kept), axis)


def difference(shape: Dims, order: Dim, axis: int, before: Dims | None = None, after: Dims | None = None) -> Dims:
    """Differences of neighbours, after values have been put before and after the axis."""
    if order == 0:
        return shape
    if order is UNKNOWN or is_inferred(order):  # It may be 0, and then nothing else is looked at.
        return replace_axis(shape, axis, UNKNOWN) if -len(shape) <= axis < len(shape) else shape
    if exceeds(0, order):
        raise ShapeError(f"Cannot take differences of order {order} of {show(shape)}")
    edge = replace_axis(require_rank(shape, "diff", 1), axis, 1)
    joined = concat([part or edge for part in (before, shape, after) if part is not None], axis)
    return replace_axis(joined, axis, clamp(joined[axis] - order))


def sliding_windows(shape: Dims, window: Dims, axes: Sequence[int] | None) -> Dims:
    """Each position that a window fits at, and then the window's own axes."""
    axes = resolve_axes(None, shape) if axes is None else [resolve_axis(axis, shape) for axis in axes]
    same_size(len(window), len(axes), "slide a window of {} over {}", window, shape, what="the numbers of axes")
    positions = list(shape)
    for axis, size in zip(axes, require_sizes(window), strict=True):
        if exceeds(size, positions[axis]):
            raise ShapeError(f"Cannot slide a window of {show(window)} over {show(shape)}: axis {axis} is too short")
        positions[axis] -= size - 1
    return (*positions, *window)


def pack_bits(shape: Dims, axis: int | None) -> Dims:
    shape, axis = along_axis(shape, axis)
    return replace_axis(shape, axis, (shape[axis] + 7) // 8)


def unpack_bits(shape: Dims, axis: int | None, count: Dim | None) -> Dims:
    """A `count` keeps so many bits, or if negative, drops so many."""
    shape, axis = along_axis(shape, axis)
    bits = 8 * shape[axis]
    if count is not None:
        bits = UNKNOWN if sign(count) is None else bits + count if sign(count) == -1 else count
    return require_sizes(replace_axis(shape, axis, bits))


def top_k(shape: Dims, count: Dim, axis: int) -> Dims:
    size = shape[resolve_axis(axis, shape)]
    if product(shape) != 0 and exceeds(count, size):
        raise ShapeError(f"Cannot take the top {count} of axis {axis} of {show(shape)}")
    return require_sizes(replace_axis(shape, axis, UNKNOWN if product(shape) == 0 else count))


def _as_picks(where: IndexItem) -> Picks:
    if isinstance(where, Picks):
        return where
    return Picks((), (where if isinstance(where, Dim) else UNKNOWN,))


def _count_distinct(picks: Picks, size: Dim) -> Dim:
    if product(picks.shape) in (0, 1):
        return product(picks.shape)
    positions = [position for position in picks.known if isinstance(position, int)]
    if len(positions) != product(picks.shape):
        return UNKNOWN
    if size is UNKNOWN:
        return UNKNOWN
    return len({position if position >= 0 else size + position for position in positions})
