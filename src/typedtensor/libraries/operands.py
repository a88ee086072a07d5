"""Values as the arrays, sizes and sequences that an array library would take them for."""

from typing import Final

from typedtensor.libraries.elements import BOOLEAN, OBJECT, kind, widest
from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, Dim, Pattern, Poly, VariadicDim
from typedtensor.shapes.nesting import nest
from typedtensor.values.kinds import Array, Callback, External, Family, Items, Number, Repeated, Sizes, Value

MOST_ITEMS: Final = 64
"""A repetition, or an array's first axis, is spelled out item by item only up to this length."""
_DEEPEST: Final = 64


def is_opaque(value: Value) -> bool:
    """Whether a value is not known to be made of numbers: it may be a data frame or a sparse matrix."""
    return not isinstance(value, (Array, Number, int, Poly, Items, Repeated, Sizes))


def may_be_none(value: Value) -> bool:
    return value is None or value is UNKNOWN or isinstance(value, (External, Callback))


def as_array(value: Value, depth: int = 0) -> Array:
    """What `np.asarray` makes of a value. Ragged nesting is a `ShapeError`."""
    if isinstance(value, Array):
        if value.family is Family.ELEMS and kind(value.element) is None:
            return Array((*value.shape, ANY_AXES))
        return value
    if isinstance(value, (int, Poly)):
        return Array((), "int64")
    if isinstance(value, Number):
        return Array((), value.element)
    if isinstance(value, str):
        return Array((), OBJECT)
    if isinstance(value, Sizes):
        return Array((UNKNOWN,), "int64")
    if isinstance(value, (Items, Repeated)) and _holds_only_none(value):
        return Array((length_of(value),), OBJECT)
    if isinstance(value, Items) and depth < _DEEPEST:
        items = [as_array(item, depth + 1) for item in value.items]
        return Array(nest([item.shape for item in items]), widest(item.element for item in items))
    if isinstance(value, Repeated) and depth < _DEEPEST:
        item = as_array(value.item, depth + 1)
        return Array((0,), "float64") if value.length == 0 else Array((value.length, *item.shape), item.element)
    return Array(ANY_SHAPE)


def _holds_only_none(sequence: Items | Repeated) -> bool:
    items = sequence.items if isinstance(sequence, Items) else (sequence.item,)
    return bool(items) and length_of(sequence) != 0 and all(item is None for item in items)


def as_size(value: Value) -> Dim:
    """The integer that a value is, where only an integer will do."""
    if isinstance(value, Number) and kind(value.element) == BOOLEAN and value.value is not None:
        return int(bool(value.value))
    return value if isinstance(value, (int, Poly)) else UNKNOWN


def is_scalar(value: Value) -> bool:
    return isinstance(value, (int, Poly, Number)) or (isinstance(value, Array) and not value.shape)


def may_be_any_object(value: Value) -> bool:
    """Whether this is one element of an array that may not hold numbers, and so may be a record, list or array."""
    return isinstance(value, Array) and not value.shape and kind(value.element) is None


def length_of(sequence: Items | Repeated) -> Dim:
    return len(sequence.items) if isinstance(sequence, Items) else sequence.length


def as_sequence(value: Value) -> Items | Repeated:
    """What iterating over a value gives."""
    if isinstance(value, (Items, Repeated)):
        return value
    if not isinstance(value, Array) or not value.shape or isinstance(value.shape[0], VariadicDim):
        return Repeated(UNKNOWN, UNKNOWN)
    item = Array(value.shape[1:], value.element)
    return Repeated(UNKNOWN if may_be_any_object(item) else item, value.shape[0])


def as_items(value: Value) -> tuple[Value, ...] | None:
    """The same item by item, if the number of items is known."""
    sequence = as_sequence(value)
    if isinstance(sequence, Items):
        return sequence.items
    count = sequence.length
    return (sequence.item,) * count if isinstance(count, int) and count <= MOST_ITEMS else None


def as_shape(value: Value) -> Pattern:
    """The shape that an argument such as `3`, `(n, 2)` or `x.shape` asks for."""
    if isinstance(value, Sizes):
        return value.shape
    if is_scalar(value):
        return (as_size(value),)
    items = as_items(value)
    if items is None:
        return ANY_SHAPE
    return tuple(size for item in items for size in (item.shape if isinstance(item, Sizes) else [as_size(item)]))


def leaves(value: Value, depth: int = 0) -> list[Value]:
    """The innermost items of nested lists and tuples."""
    if isinstance(value, Items) and depth < _DEEPEST:
        return [leaf for item in value.items for leaf in leaves(item, depth + 1)]
    return [value]
