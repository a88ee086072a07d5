"""Reshapes that look like a transpose. They give the shape that was wanted, and scramble the elements.

Sizes that match are evidence only if chance would not explain them, as it does in `(64, 32)` to `(32, 64)`, which may
well regroup the first axis.
"""

from collections.abc import Sequence
from typing import Final, NamedTuple

from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, Pattern, divide_exactly, product
from typedtensor.shapes.nesting import fixed

_LEAST_TELLING: Final = 16
"""Among numbers that are all smaller than this, matches are common."""
_LEAST_HEAD: Final = 4


class Transposition(NamedTuple):
    """What was meant: reshape to `split`, put the axes in `order`, and reshape to the target."""

    split: Dims
    order: tuple[int, ...]

    @property
    def transposed(self) -> Dims:
        return tuple(self.split[axis] for axis in self.order)


def meant_transposition(shape: Pattern, target: Pattern, has_open_size: bool) -> Transposition | None:
    """What a reshape stands in for, if it evidently does. `has_open_size` says that the target was given with a -1."""
    old, new = fixed(shape), fixed(target)
    if old is None or new is None or min(len(old), len(new)) < 2 or (has_open_size and len(new) == 2):
        return None
    if UNKNOWN in (*old[1:], *new[1:]) or 0 in old:
        return None
    if UNKNOWN in (old[0], new[0]) and (old[0] != new[0] or product(old[1:]) != product(new[1:])):
        return None
    if sorted(map(repr, _without_ones(old))) == sorted(map(repr, _without_ones(new))):
        return _permuted(old, new, has_open_size)
    if forward := _split_heads(old, new) or _unflattened(old, new):
        return forward
    backward = _split_heads(new, old) or _unflattened(new, old)
    return backward and Transposition(backward.transposed, tuple(map(backward.order.index, range(len(backward.order)))))


def _without_ones(shape: Dims) -> Dims:
    return tuple(size for size in shape if size != 1)


def _shared(first: Sequence[Dim], second: Sequence[Dim]) -> int:
    """The number of sizes that both begin with."""
    pairs = list(zip(first, second, strict=False))
    return next((axis for axis, (left, right) in enumerate(pairs) if left != right), len(pairs))


def _permuted(old: Dims, new: Dims, has_open_size: bool) -> Transposition | None:
    """The same sizes in another order: `(H, W, C)` to `(C, H, W)`."""
    before, after = _without_ones(old), _without_ones(new)
    moved = slice(_shared(before, after), len(before) - _shared(before[::-1], after[::-1]))
    before, after = before[moved], after[moved]
    if not before or _are_small(before):
        return None
    is_spelled_out = not has_open_size and (
        any(not isinstance(size, int) for size in before) or (len(before) > 2 and not _are_powers_of_two(before))
    )
    if not is_spelled_out and _may_regroup(before[0], after[0]):
        return None
    split = old if len(old) == len(new) else _without_ones(old)
    order: list[int] = []
    for size in new if len(old) == len(new) else _without_ones(new):
        order.append(next(axis for axis, own in enumerate(split) if own == size and axis not in order))
    return Transposition(split, tuple(order))


def _unflattened(old: Dims, new: Dims) -> Transposition | None:
    """One axis is split, and changes places with another: `(B, H * W, C)` to `(B, C, H, W)`."""
    start = _shared(old, new)
    before, after = old[start:], new[start:]
    if len(before) != 2 or len(after) < 3 or 1 in (*before, *after) or _are_small(after):
        return None
    axes = tuple(range(start, len(new)))
    if before == (product(after[1:]), after[0]) and not _may_regroup(*before):
        return Transposition((*new[:start], *after[1:], after[0]), (*range(start), axes[-1], *axes[:-1]))
    if before == (after[-1], product(after[:-1])) and not _may_regroup(*before):
        return Transposition((*new[:start], after[-1], *after[:-1]), (*range(start), *axes[1:], axes[0]))
    return None


def _split_heads(old: Dims, new: Dims) -> Transposition | None:
    """`(B, T, h * d)` to `(B, h, T, d)`, or to `(B * h, T, d)`."""
    if len(old) != 3 or len(new) not in (3, 4) or old[1] != new[-2]:
        return None
    batch, length, width = old[0], old[1], new[-1]
    heads = _quotient(new[0], batch) if len(new) == 3 else new[1] if new[0] == batch else None
    if heads is None or 1 in (heads, length) or width == old[2] or (isinstance(width, int) and width < _LEAST_HEAD):
        return None
    # Channels are put in groups by `(B, C, H, W)` to `(B, G, -1)`, where `G` may happen to be `H`.
    if _quotient(heads, length) is not None or (isinstance(length, int) and not isinstance(heads, int)):
        return None
    return Transposition((batch, length, heads, width), (0, 2, 1, 3))


def _quotient(size: Dim, part: Dim) -> Dim | None:
    return None if size is UNKNOWN or part is UNKNOWN else divide_exactly(size, part)


def _may_regroup(first: Dim, second: Dim) -> bool:
    """Whether one size may be a multiple of the other, so that a plain split and merge lead from one to the other."""
    is_mixed = isinstance(first, int) != isinstance(second, int)
    return is_mixed or _quotient(first, second) is not None or _quotient(second, first) is not None


def _are_small(sizes: Dims) -> bool:
    return all(isinstance(size, int) and size < _LEAST_TELLING for size in sizes)


def _are_powers_of_two(sizes: Dims) -> bool:
    return all(isinstance(size, int) and size.bit_count() == 1 for size in sizes)
