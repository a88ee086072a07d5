"""NumPy's indexing: basic, advanced and boolean."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import TypeAlias

from typedtensor.shapes.axes import along_axis, count_axes, replace_axis
from typedtensor.shapes.broadcasting import assign, broadcast, try_broadcast
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, product, show
from typedtensor.shapes.errors import ShapeError, ShapeIndexError
from typedtensor.shapes.sizes import exceeds, same_size
from typedtensor.shapes.slicing import Span, slice_length


@dataclass(frozen=True, slots=True)
class Picks:
    """An array of integers, such as positions. `known` lists them in order, if they are written out."""

    shape: Dims
    known: Dims = ()

    @property
    def is_known(self) -> bool:
        return len(self.known) == product(self.shape)

    @property
    def total(self) -> Dim:
        return sum(self.known, start=0) if self.is_known else UNKNOWN


@dataclass(frozen=True, slots=True)
class Mask:
    """An array of booleans, of which `count` are true."""

    shape: Dims
    count: Dim = UNKNOWN


IndexItem: TypeAlias = Dim | Span | Picks | Mask | EllipsisType | None


def check_position(position: Dim, shape: Dims, axis: int) -> None:
    """An integer index must lie within its axis; negative ones count from the end."""
    size = shape[axis]
    if exceeds(position + 1, size) or exceeds(-position, size):
        raise ShapeIndexError(f"Index {position} is out of range for axis {axis} of {show(shape)}")


def check_picks(picks: Picks, shape: Dims, axis: int) -> None:
    for position in picks.known:
        check_position(position, shape, axis)


def index(shape: Dims, items: Sequence[IndexItem]) -> Dims:
    """The shape of `x[items]`."""
    used = sum(map(axes_used, items))
    if used > len(shape):
        raise ShapeIndexError(f"Too many indices for {show(shape)}: it has {count_axes(len(shape))}, not {used}")
    if sum(item is ... for item in items) > 1:
        raise ShapeIndexError(f"An index of {show(shape)} can hold only one ellipsis")
    kept: list[Dim] = []
    picked: list[Dims] = []
    places: list[int] = []
    axis = first_pick = 0
    for place, item in enumerate(items):
        if item is None:
            kept.append(1)
        elif isinstance(item, EllipsisType):
            kept += shape[axis : axis + len(shape) - used]
            axis += len(shape) - used
        elif isinstance(item, Span):
            kept.append(slice_length(shape[axis], item))
        else:
            first_pick = first_pick if picked else len(kept)
            picked.append(_picked(item, shape, axis))
            places.append(place)
        axis += axes_used(item)
    kept += shape[axis:]
    # The axes of the index arrays stand where the arrays did if those are adjacent, and otherwise come first.
    at = first_pick if places and places[-1] - places[0] < len(places) else 0
    return (*kept[:at], *_broadcast_picks(picked, shape), *kept[at:])


def assign_at(shape: Dims, items: Sequence[IndexItem], value: Dims) -> Dims:
    """`x[items] = value`, which leaves the shape as it is."""
    target = index(shape, items)
    if len(items) == 1 and isinstance(items[0], Mask) and len(items[0].shape) == len(shape) and len(value) > 1:
        raise ShapeError(f"Cannot assign {show(value)} through a mask of {show(shape)}: it takes at most 1 axis")
    if not any(isinstance(item, (Picks, Mask)) for item in items) or product(value) != 0:
        assign(target, value)
    return shape


def axes_used(item: IndexItem) -> int:
    if isinstance(item, Mask):
        return len(item.shape)
    return 0 if item is None or item is ... else 1


def take(shape: Dims, picks: Picks, axis: int | None) -> Dims:
    """Pick positions along one axis, or in the flattened array."""
    shape, axis = along_axis(shape, axis)
    if product(replace_axis(shape, axis)) != 0:
        check_picks(picks, shape, axis)
    return replace_axis(shape, axis, *picks.shape)


def take_along_axis(shape: Dims, positions: Dims, axis: int | None) -> Dims:
    """Pick along one axis, separately for each place on the others."""
    if axis is None:
        shape, axis = (product(shape),), 0
    same_size(len(shape), len(positions), "take from {} along an axis at {}", shape, positions, what="ranks")
    return broadcast(replace_axis(shape, axis, 1), positions, operation="take_along_axis")


def _picked(item: Dim | Picks | Mask, shape: Dims, axis: int) -> Dims:
    if isinstance(item, Picks):
        check_picks(item, shape, axis)
        return item.shape
    if isinstance(item, Mask):
        for place, size in enumerate(item.shape, axis):
            if size != 0 and differ(size, shape[place]):
                reason = f"sizes {shape[place]} and {size} differ on axis {place}"
                raise ShapeIndexError(f"Cannot index {show(shape)} with a mask of {show(item.shape)}: {reason}")
        return (item.count,)
    check_position(item, shape, axis)
    return ()


def _broadcast_picks(picked: Sequence[Dims], shape: Dims) -> Dims:
    result: Dims = ()
    for picks in picked:
        grown = try_broadcast(picks, result)
        if grown is None:
            raise ShapeIndexError(
                f"Cannot index {show(shape)} with arrays of {show(result)} and {show(picks)}: they do not broadcast",
                "np.ix_ would select every combination" if len(result) == len(picks) == 1 else None,
            )
        result = grown
    return result
