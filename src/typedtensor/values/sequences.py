"""Tuples, the items of lists, shapes and sizes, as values."""

from typing import Final, TypeAlias

from typedtensor.shapes.dims import ANY_SHAPE, MAX_MAGNITUDE, UNKNOWN, Dim, Pattern, Poly, VariadicDim
from typedtensor.values.kinds import LOST, SOME_INT, Items, Number, Repeated, Sizes, Value

Sequence: TypeAlias = Items | Repeated

MAX_SPREAD: Final = 256
"""A repetition is written out item by item up to this length."""
ANYTHING: Final = Repeated(LOST, UNKNOWN)
"""What iterating over an unknown value gives."""


def as_size(value: Value) -> Dim | None:
    """An integer as a size, or None if the value is not known to be an integer."""
    if isinstance(value, (int, Poly)):
        return value
    return UNKNOWN if type(value) is Number and value.element == "int64" else None


def from_size(size: Dim) -> Value:
    return SOME_INT if size is UNKNOWN or (isinstance(size, int) and abs(size) > MAX_MAGNITUDE) else size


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


def length_of(sequence: Sequence) -> Dim:
    return len(sequence.items) if isinstance(sequence, Items) else sequence.length


def items_of(sequence: Sequence) -> tuple[Value, ...]:
    """Values that between them describe every item."""
    return sequence.items if isinstance(sequence, Items) else (sequence.item,)


def spread(sequence: Sequence) -> tuple[Value, ...] | None:
    """The items one by one, if their number is known."""
    if isinstance(sequence, Items):
        return sequence.items
    count = sequence.length
    return (sequence.item,) * count if isinstance(count, int) and count <= MAX_SPREAD else None


def as_kind(sequence: Sequence, is_list: bool) -> Sequence:
    """The same items, as those of a list or of a plain tuple."""
    if isinstance(sequence, Items):
        return Items(sequence.items, is_list)
    return Repeated(sequence.item, sequence.length, is_list)
