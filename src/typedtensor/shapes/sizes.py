"""Demands that rules make of single sizes."""

import functools
from collections.abc import Iterable

from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import (
    UNKNOWN,
    Dim,
    Dims,
    Poly,
    Variable,
    VariadicDim,
    at_least,
    maximum,
    show,
    substitute,
    variables_of,
)
from typedtensor.shapes.errors import ShapeError

_LARGE = 10**4


def is_inferred(number: Dim) -> bool:
    """Whether a number depends on an inferred variable, which may be small or, as an `int` parameter, negative."""
    return isinstance(number, Poly) and number.is_inferred


def settled(size: Dim) -> Dim:
    """The number that a size such as `min(N, 2)` comes to for all but the smallest `N`, or else the size itself."""
    if not isinstance(size, Poly) or not size.nesting or size.is_inferred or "//" in str(size):
        return size
    first, *others = _when_large(size)
    return size if others else first


@functools.lru_cache(maxsize=1024)
def _when_large(size: Poly) -> frozenset[Dim]:
    """What a size comes to when all its variables are large, and when each in turn is far larger still."""

    def value(largest: Variable | VariadicDim | None) -> Dim:
        return substitute(size, lambda name: _LARGE**3 + 1 if name == largest else _LARGE)

    return frozenset(map(value, [None, *set(variables_of(size))]))


def exceeds(first: Dim, second: Dim) -> bool:
    """Whether `first > second` is certain."""
    gap = settled(first) - settled(second)
    return not is_inferred(gap) and at_least(gap, 1)


def clamp(size: Dim) -> Dim:
    """A count that stops at zero. Variables are taken to be large enough, so `N - 1` stays as it is."""
    if not isinstance(size, Poly):
        return maximum(size, 0)
    if at_least(0, settled(size)):
        return UNKNOWN if size.is_inferred else 0
    return UNKNOWN if _sign_when_large(size) == -1 else size


def sign(number: Dim) -> int | None:
    """1, 0 or -1 when variables are large, if it does not depend on which of them is the larger."""
    return None if is_inferred(number) else _sign_when_large(number)


def _sign_when_large(number: Dim) -> int | None:
    values = _when_large(number) if isinstance(number, Poly) else [number]
    signs = {(value > 0) - (value < 0) if isinstance(value, int) else None for value in values}
    return signs.pop() if len(signs) == 1 else None


def magnitude(number: Dim) -> Dim:
    direction = sign(number)
    return UNKNOWN if direction is None else direction * number


def require_sizes(sizes: Iterable[Dim]) -> Dims:
    """The shape of a new array, in which no size may be negative."""
    shape = tuple(sizes)
    for axis, size in enumerate(shape):
        if exceeds(0, size):
            raise ShapeError(f"Cannot make an array of shape {show(shape)}: axis {axis} has a negative size")
    return shape


def same_size(first: Dim, second: Dim, attempt: str, *shapes: Dims, what: str = "sizes") -> Dim:
    """The size that both must be. `attempt` follows "Cannot" in the message, with a `{}` for each shape."""
    if differ(first, second):
        raise ShapeError(f"Cannot {attempt.format(*map(show, shapes))}: {what} {first} and {second} differ")
    return merge(first, second)


def same_shape(first: Dims, second: Dims, attempt: str) -> Dims:
    """The shape that both must be. `attempt` follows "Cannot" in the message, as in "zip {} with {}"."""
    if first == second:
        return first
    same_size(len(first), len(second), attempt, first, second, what="ranks")
    for axis, (left, right) in enumerate(zip(first, second, strict=True)):
        if differ(left, right):
            hint = "Transposing one of them would make them agree" if first == second[::-1] else None
            reason = f"sizes {left} and {right} differ on axis {axis}"
            raise ShapeError(f"Cannot {attempt.format(show(first), show(second))}: {reason}", hint)
    return tuple(map(merge, first, second))
