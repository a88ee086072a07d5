"""What remains known of a value that may be either of two."""

import functools
import itertools
from collections.abc import Iterable
from typing import Final

from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Pattern, Poly, VariadicDim
from typedtensor.shapes.unify import split
from typedtensor.values.kinds import (
    LOST,
    SOME_FLOAT,
    SOME_TEXT,
    Array,
    DType,
    Family,
    History,
    Items,
    Number,
    OneOf,
    Reason,
    Reference,
    Repeated,
    Sizes,
    Slice,
    Untracked,
    Value,
)
from typedtensor.values.objects import ABSENT
from typedtensor.values.sequences import Sequence, as_shape, from_shape, items_of, length_of

MAX_MEMBERS: Final = 4
MAX_REASONS: Final = 4
_JOINABLE: Final = frozenset((Items, Repeated, Sizes, Slice, DType, int, Poly, Number, Array))
"""The classes of which unequal values may have a description in common."""


def members_of(value: Value) -> tuple[Value, ...]:
    return value.members if type(value) is OneOf else (value,)


def one_of(members: Iterable[Value]) -> Value:
    """The value that is one of these, which have no common description."""
    ordered = sorted(members, key=_rank)
    return OneOf(tuple(ordered)) if len(ordered) > 1 else ordered[0] if ordered else LOST


def _rank(member: Value) -> str:
    return f"str {member}" if type(member) is str else type(member).__name__


def without(value: Value, unwanted: Value) -> Value:
    """What a value is if it is not this one, such as `None`, of its members."""
    if type(value) is not OneOf:
        return value
    left = tuple([member for member in value.members if member is not unwanted])
    return OneOf(left) if len(left) > 1 else left[0] if left else LOST


def both_reasons(first: tuple[Reason, ...], second: tuple[Reason, ...]) -> tuple[Reason, ...]:
    if not first or not second or first == second:
        return first or second
    return tuple(dict.fromkeys(first + second))[:MAX_REASONS]


def join_shapes(first: Pattern, second: Pattern) -> Pattern:
    pairs = list(zip(first, second, strict=False))
    runs_agree = all(a == b for a, b in pairs if isinstance(a, VariadicDim) or isinstance(b, VariadicDim))
    if runs_agree and len(first) == len(second):
        return tuple(a if a == b else UNKNOWN for a, b in pairs)
    ends = [tail if run else head for head, run, tail in map(split, (first, second))]
    tail = [a if a == b else UNKNOWN for a, b in zip(reversed(ends[0]), reversed(ends[1]), strict=False)]
    while tail and tail[-1] is UNKNOWN:
        tail.pop()
    return (ANY_AXES, *reversed(tail))


class Joiner:
    """Joins values that cannot change. The engine extends it to those that can."""

    __slots__ = ()

    def join(self, first: Value, second: Value) -> Value:
        if first is second:
            return first
        if type(first) is Untracked and type(second) is Untracked:
            return join_unknowns(first, second)
        if type(first) is Number and type(second) is Number:
            return first if first == second else _join_scalars(first, second)
        if type(first) is not OneOf and type(second) is not OneOf:
            joined = self.common(first, second)
            return one_of((first, second)) if joined is ABSENT else joined
        members = list(members_of(first))
        for added in members_of(second):
            for place, member in enumerate(members):
                if member is added or (joined := self.common(member, added)) is not ABSENT:
                    members[place] = member if member is added else joined
                    break
            else:
                members.append(added)
        if len(members) > MAX_MEMBERS and sum(type(member) is str for member in members) > MAX_MEMBERS:
            members = [SOME_TEXT, *(member for member in members if type(member) is not str)]
        present = [member for member in members if member is not ABSENT]
        if len(present) > MAX_MEMBERS + 1 or (len(present) > 1 and Untracked in map(type, present)):
            unknown = self._unknown(present)
            return unknown if len(present) == len(members) else one_of((ABSENT, unknown))
        return one_of(members)

    def join_all(self, values: Iterable[Value]) -> Value:
        values = iter(values)
        return functools.reduce(self.join, values, next(values, LOST))

    def item_for(self, items: Iterable[Value]) -> Value:
        """One value that describes all the items of a sequence."""
        return self.join_all(items)

    def discard(self, value: Value) -> None:
        """Called for a value that from now on may be behind an unknown one."""

    def common(self, first: Value, second: Value) -> Value:
        """One description of both, or `ABSENT` if there is none."""
        if first is ABSENT or second is ABSENT or type(first) is OneOf or type(second) is OneOf:
            return ABSENT
        if type(first) is Untracked:
            self.discard(second)
            return join_unknowns(first, second) if type(second) is Untracked else first
        if type(second) is Untracked:
            self.discard(first)
            return second
        if type(first) is type(second):
            if type(first) is Array and type(second) is Array:
                return _join_arrays(first, second)
            if isinstance(first, Reference) and isinstance(second, Reference):
                return self.common_reference(first, second)
            if first == second:
                return first
        elif type(first) is str or type(second) is str:
            return SOME_TEXT if SOME_TEXT in (first, second) else ABSENT
        if type(first) not in _JOINABLE or type(second) not in _JOINABLE:
            return ABSENT
        if isinstance(first, (Items, Repeated, Sizes)) and isinstance(second, (Items, Repeated, Sizes)):
            if not isinstance(first, Sizes) and not isinstance(second, Sizes):
                return self.join_sequences(first, second)
            one, other = as_shape(first), as_shape(second)
            return ABSENT if one is None or other is None else from_shape(join_shapes(one, other))
        if type(first) is Slice and type(second) is Slice:
            bounds = (first.start, second.start), (first.stop, second.stop), (first.step, second.step)
            return Slice(*itertools.starmap(self.join, bounds))
        if type(first) is DType and type(second) is DType:
            return DType(None)
        return _join_scalars(first, second)

    def common_reference(self, first: Reference, second: Reference) -> Value:
        """The same for two of one class."""
        return first if first == second else ABSENT

    def join_sequences(self, first: Sequence, second: Sequence) -> Sequence:
        if isinstance(first, Items) and isinstance(second, Items) and len(first.items) == len(second.items):
            items = tuple(map(self.join, first.items, second.items))
            is_alike = first.names == second.names and first.cls is second.cls
            return Items(items, first.is_list, first.names, first.cls) if is_alike else Items(items, first.is_list)
        length = length_of(first) if length_of(first) == length_of(second) else UNKNOWN
        return Repeated(self.item_for((*items_of(first), *items_of(second))), length, first.is_list)

    def _unknown(self, values: list[Value]) -> Value:
        unknowns = [value for value in values if type(value) is Untracked] or [LOST]
        for value in values:
            self.discard(value)
        return functools.reduce(join_unknowns, unknowns)


def join_unknowns(first: Untracked, second: Untracked) -> Untracked:
    if first is second or second is LOST:
        return first
    guards = first.guards if second.guards is None else second.guards | (first.guards or frozenset())
    if first.reasons is second.reasons and guards is first.guards and (first.hint or not second.hint):
        return first
    return Untracked(both_reasons(first.reasons, second.reasons), first.hint or second.hint, guards)


def _join_arrays(first: Array, second: Array) -> Value:
    if first.history is second.history and first == second:
        return first
    if first.family is not second.family and {first.family, second.family} != {Family.TENSOR, Family.UNIT_VECTOR}:
        return ABSENT
    mine, theirs = first.history, second.history
    history = History(
        min(mine.born, theirs.born),
        both_reasons(mine.reasons, theirs.reasons),
        mine.is_assumed or theirs.is_assumed,
        mine.is_about_counts or theirs.is_about_counts,
    )
    return Array(
        first.shape if first.shape == second.shape else join_shapes(first.shape, second.shape),
        first.element if first.element == second.element else None,
        first.family if first.family is second.family else Family.TENSOR,
        history,
    )


def _join_scalars(first: Value, second: Value) -> Value:
    one, other = _as_scalar(first), _as_scalar(second)
    if one is None or other is None:
        return ABSENT
    if isinstance(first, Array) or isinstance(second, Array):
        return _join_arrays(one, other)
    if one.element == other.element:
        return Number(one.element)
    return SOME_FLOAT if {one.element, other.element} == {"int64", "float64"} else ABSENT


def _as_scalar(value: Value) -> Array | None:
    if isinstance(value, (int, Poly, Number)):
        return Array((), value.element if isinstance(value, Number) else "int64")
    return value if isinstance(value, Array) and value.shape == () and value.family is Family.NDARRAY else None


_PLAIN: Final = Joiner()
join: Final = _PLAIN.join
join_all: Final = _PLAIN.join_all
