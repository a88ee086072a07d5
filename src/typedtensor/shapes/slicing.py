"""How many elements a slice takes. Variables are taken to be large enough: `x[1:]` of `N` is `N - 1`."""

from typing import NamedTuple

from typedtensor.shapes.dims import UNKNOWN, Dim, Poly, at_least, minimum
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.sizes import clamp, settled, sign


class Span(NamedTuple):
    """A slice, with sizes for bounds."""

    start: Dim | None = None
    stop: Dim | None = None
    step: Dim | None = None


def count_steps(distance: Dim, step: Dim) -> Dim:
    """How many of `0, step, 2 * step, ...` come before `distance`."""
    direction = sign(step)
    if direction == 0:
        raise ShapeError("A step cannot be zero")
    if direction is None:
        return UNKNOWN
    distance, step = clamp(direction * distance), direction * step
    return (distance + step - 1) // step


def slice_length(size: Dim, span: Span) -> Dim:
    start, stop, step = span.start, span.stop, 1 if span.step is None else span.step
    if step == 0:
        raise ShapeError("A step cannot be zero")
    if start is None and stop is None:
        return count_steps(size, -step if sign(step) == -1 else step)
    if isinstance(start, Poly) and stop is not None and stop - start == 1 == step:
        return 1  # `x[i : i + 1]` is how one item is taken without losing its axis.
    size = settled(size)
    if isinstance(size, int) and isinstance(step, int) and isinstance(start, int | None):  # noqa: SIM102
        if isinstance(stop, int | None):
            first, last, _ = slice(start, stop, step).indices(size)
            return count_steps(last - first, step)
    if sign(step) == -1:
        # Walking backwards is walking forwards over the reversed axis, where position i is called -1 - i.
        start, stop, step = (None if start is None else -1 - start), (None if stop is None else -1 - stop), -step
    count = count_steps(_distance(size, start, stop), step)
    # A slice of one element must broadcast as 1 does, which min(N, 1) would not.
    return 1 if settled(count) == 1 else count


def _distance(size: Dim, start: Dim | None, stop: Dim | None) -> Dim:
    first = 0 if start is None else _position(size, start, is_start=True)
    last = size if stop is None else _position(size, stop, is_start=False)
    return last - first


def _position(size: Dim, bound: Dim, is_start: bool) -> Dim:
    """Where a bound falls. One that cuts a piece off is taken to fit; one that asks for a piece may get less."""
    if isinstance(bound, Poly) and bound.is_inferred and not isinstance(size - bound, int):
        return UNKNOWN  # It may be negative, or past the end.
    direction = sign(bound)
    if direction is None and at_least(size, bound):
        direction = 1
    if direction is None or (isinstance(size, int) and isinstance(bound, Poly)):
        return UNKNOWN
    if direction >= 0:
        return bound if is_start and not at_least(bound, size) else _at_most(bound, size)
    return size - _at_most(-bound, size) if is_start or at_least(-bound, size) else size + bound


def _at_most(bound: Dim, size: Dim) -> Dim:
    return bound if isinstance(bound, Poly) and sign(size - bound) == 1 else minimum(size, bound)
