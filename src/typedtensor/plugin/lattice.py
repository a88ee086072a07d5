"""The plugin's own kinds of value, and what remains known of a value that may be either of two."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Final

from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Dim, Pattern, Poly, Variable, VariadicDim, substitute
from typedtensor.values.kinds import SOME_INT, Array, Family, Items, Number, Other, Repeated, Sizes, Value

MAX_PARTS: Final = 20_000
"""A tuple or list with more items than this, counting nested ones, is known only by its length and common item."""


@dataclass(frozen=True, slots=True)
class Maybe:
    """A value or `None`."""

    value: Value


@dataclass(frozen=True, slots=True)
class Public:
    """A library's function, class or other object, by its name in the tables, with any arguments bound to it."""

    name: str
    bound: tuple[Value, ...] = ()


@dataclass(frozen=True, slots=True)
class Stream:
    """An iterator: it yields the items of a sequence, but is not one to NumPy."""

    sequence: Items | Repeated


@dataclass(frozen=True, slots=True)
class Entries:
    """A dictionary whose keys are known strings."""

    keys: tuple[str, ...]
    values: tuple[Value, ...]


def entries_of(value: Value) -> Entries | None:
    return value.about if isinstance(value, Other) and isinstance(value.about, Entries) else None


def as_size(value: Value) -> Dim | None:
    """An integer as a size, or None if the value is not known to be an integer."""
    if isinstance(value, (int, Poly)):
        return value
    return UNKNOWN if value == SOME_INT else None


def from_size(size: Dim) -> Value:
    return SOME_INT if size is UNKNOWN else size


def as_shape(value: Value) -> Pattern | None:
    """A tuple of integers as a shape."""
    if isinstance(value, Sizes):
        return value.shape
    if isinstance(value, Repeated) and as_size(value.item) is not None:
        return ANY_SHAPE
    if not isinstance(value, Items):
        return None
    sizes = [size for size in map(as_size, value.items) if size is not None]
    return tuple(sizes) if len(sizes) == len(value.items) else None


def from_shape(shape: Pattern) -> Value:
    sizes = [dim for dim in shape if not isinstance(dim, VariadicDim)]
    if len(sizes) == len(shape):
        return Items(tuple(map(from_size, sizes)))
    return Sizes(shape if len(sizes) == len(shape) - 1 else ANY_SHAPE)


def length_of(sequence: Items | Repeated) -> Dim:
    return len(sequence.items) if isinstance(sequence, Items) else sequence.length


def items_of(sequence: Items | Repeated) -> tuple[Value, ...]:
    """Values that between them describe every item."""
    return sequence.items if isinstance(sequence, Items) else (sequence.item,)


def sequence_of(items: tuple[Value, ...], is_list: bool) -> Value:
    """A display of these items, summarised if it is too large to carry about."""
    waiting, count = list(items), 0
    while waiting and count <= MAX_PARTS:
        part, count = waiting.pop(), count + 1
        if type(part) is Items or type(part) is Repeated:
            waiting += items_of(part)
    if count <= MAX_PARTS:
        return Items(items, is_list)
    return Repeated(_summary(join_all(items), depth=8), len(items), is_list)


def _summary(value: Value, depth: int) -> Value:
    if not isinstance(value, (Items, Repeated)):
        return value
    item = _summary(join_all(items_of(value)), depth - 1) if depth else UNKNOWN
    return Repeated(item, length_of(value), value.is_list)


def join_all(values: Iterable[Value]) -> Value:
    values = iter(values)
    return functools.reduce(join, values, next(values, UNKNOWN))


def join(first: Value, second: Value) -> Value:
    if first is second or first == second:
        return first
    if first is UNKNOWN or second is UNKNOWN:
        return UNKNOWN
    present = [without_none(value) for value in (first, second) if value is not None]
    if present != [first, second]:
        value = join_all(present)
        return UNKNOWN if value is UNKNOWN else Other(Maybe(value))
    if isinstance(first, Array) and isinstance(second, Array):
        return _join_arrays(first, second)
    if isinstance(first, (Items, Repeated)) and isinstance(second, (Items, Repeated)):
        return _join_sequences(first, second)
    if (mine := entries_of(first)) and (theirs := entries_of(second)) and mine.keys == theirs.keys:
        return Other(Entries(mine.keys, tuple(map(join, mine.values, theirs.values))))
    one, other = _as_scalar(first), _as_scalar(second)
    if one is None or other is None:
        return UNKNOWN
    if isinstance(first, Array) or isinstance(second, Array):
        return _join_arrays(one, other)
    if one.element == other.element:
        return Number(one.element)
    return Number("float64") if {one.element, other.element} == {"int64", "float64"} else UNKNOWN


def without_none(value: Value) -> Value:
    return value.about.value if isinstance(value, Other) and isinstance(value.about, Maybe) else value


def _as_scalar(value: Value) -> Array | None:
    if isinstance(value, (int, Poly, Number)):
        return Array((), value.element if isinstance(value, Number) else "int64")
    return value if isinstance(value, Array) and value.shape == () and value.family is Family.NDARRAY else None


def _join_arrays(first: Array, second: Array) -> Value:
    families = {first.family, second.family}
    if len(families) > 1 and families != {Family.TENSOR, Family.UNIT_VECTOR}:
        return UNKNOWN
    pairs = list(zip(first.shape, second.shape, strict=False))
    runs_agree = all(a == b for a, b in pairs if isinstance(a, VariadicDim) or isinstance(b, VariadicDim))
    is_aligned = runs_agree and len(first.shape) == len(second.shape)
    return Array(
        tuple(a if a == b else UNKNOWN for a, b in pairs) if is_aligned else ANY_SHAPE,
        first.element if first.element == second.element else None,
        first.family if len(families) == 1 else Family.TENSOR,
    )


def _join_sequences(first: Items | Repeated, second: Items | Repeated) -> Value:
    if first.is_list != second.is_list:
        return UNKNOWN
    if isinstance(first, Items) and isinstance(second, Items) and len(first.items) == len(second.items):
        names = first.names if first.names == second.names else ()
        return Items(tuple(map(join, first.items, second.items)), first.is_list, names)
    length = length_of(first) if length_of(first) == length_of(second) else UNKNOWN
    return Repeated(join_all((*items_of(first), *items_of(second))), length, first.is_list)


def transform(value: Value, change: Callable[[Value], Value]) -> Value:
    """Apply `change` to a value and to everything inside it, innermost first."""
    if isinstance(value, Items):
        value = Items(tuple(transform(item, change) for item in value.items), value.is_list, value.names)
    elif isinstance(value, Repeated):
        value = Repeated(transform(value.item, change), value.length, value.is_list)
    elif isinstance(value, Other) and isinstance(value.about, Maybe):
        value = join(None, transform(value.about.value, change))
    elif entries := entries_of(value):
        value = Other(Entries(entries.keys, tuple(transform(item, change) for item in entries.values)))
    return change(value)


def substitute_shape(shape: Pattern, value_of: Callable[[Variable | VariadicDim], Dim]) -> Pattern:
    """Replace the variables in a shape. A run of axes whose size becomes unknown is itself unknown."""
    return tuple(
        (ANY_SHAPE[0] if value_of(dim) is UNKNOWN else dim)
        if isinstance(dim, VariadicDim)
        else substitute(dim, value_of)
        for dim in shape
    )


def substitute_in(value: Value, value_of: Callable[[Variable | VariadicDim], Dim]) -> Value:
    def change(part: Value) -> Value:
        if isinstance(part, Poly):
            return from_size(substitute(part, value_of))
        if isinstance(part, (Array, Sizes)):
            return replace(part, shape=substitute_shape(part.shape, value_of))
        return replace(part, length=substitute(part.length, value_of)) if isinstance(part, Repeated) else part

    return transform(value, change)


def without_mutables(value: Value) -> Value:
    """What is left of a value once other code can reach it: a list or dictionary may then hold anything."""
    if not holds_mutables(value):
        return value
    return transform(value, lambda part: UNKNOWN if is_list(part) or entries_of(part) else part)


def holds_mutables(value: Value) -> bool:
    if type(value) is Items or type(value) is Repeated:
        return value.is_list or any(map(holds_mutables, items_of(value)))
    if type(value) is not Other:
        return False
    return type(value.about) is Entries or (type(value.about) is Maybe and holds_mutables(value.about.value))


def is_list(value: Value) -> bool:
    return isinstance(value, (Items, Repeated)) and value.is_list


def without_ndarray_shapes(value: Value, affected: Callable[[Pattern], bool] = lambda _: True) -> Value:
    """What is left of a value once an ndarray in it may have been reshaped in place."""

    def change(part: Value) -> Value:
        is_affected = isinstance(part, Array) and part.family is Family.NDARRAY and affected(part.shape)
        return Array(ANY_SHAPE, part.element) if isinstance(part, Array) and is_affected else part

    return transform(value, change)
