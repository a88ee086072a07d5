"""A value that is known only by the array that it converts to. It may itself be an array, a list or a tuple."""

from typing import Final

from typedtensor.shapes.dims import UNKNOWN, Dim, VariadicDim
from typedtensor.values.kinds import LOST, Array, External, Family, Value

_NAME: Final = "typedtensor.array_like()"


def array_like(array: Array) -> External:
    return External(_NAME, (array,))


def converted(value: Value) -> Array | None:
    """The array that such a value converts to. `None` for any other value."""
    array = value.bound[0] if type(value) is External and value.name == _NAME else None
    return array if type(array) is Array else None


def first_size(array: Array) -> Dim:
    return UNKNOWN if not array.shape or isinstance(array.shape[0], VariadicDim) else array.shape[0]


def item_like(array: Array) -> Value:
    """An item of something that converts to this array. An innermost one may be of any class."""
    if len(array.shape) < 2 or any(isinstance(dim, VariadicDim) for dim in array.shape[:2]):
        return LOST
    return array_like(Array(array.shape[1:], array.element, array.family, array.history))


def is_surely_array(value: Value) -> bool:
    """Whether a value is known to be an array with axes. One of unknown rank may come of a loose hint."""
    if type(value) is not Array or value.history.is_assumed or not value.shape:
        return False
    return VariadicDim not in map(type, value.shape)


def is_surely_ndarray(value: Value) -> bool:
    return type(value) is Array and value.family is Family.NDARRAY and is_surely_array(value)
