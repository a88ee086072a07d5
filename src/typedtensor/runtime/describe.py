"""Real objects as the values that table rows take, so that the runtime can ask the same rules as the checker."""

from typing import Any, Final

import numpy as np

from typedtensor.libraries.elements import OBJECT
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import SOME_INT, Array, DType, Element, Family, Items, Number, Repeated, Slice, Value

MOST_ITEMS: Final = 100_000
"""Once so many items have been described, or at this depth, a sequence keeps only its length."""
DEEPEST: Final = 64

_FAMILIES: Final = {family.value.rpartition(".")[2]: family for family in Family if family.startswith("typedtensor.")}


def describe(obj: object) -> Value:
    """What a checker that knew everything about this object, except the contents of arrays, would know."""
    return _Describer().describe(obj, depth=0)


def element_of(dtype: np.dtype[Any]) -> Element:
    return dtype.name if dtype.kind in "biufc" else OBJECT


class _Describer:
    def __init__(self) -> None:
        self._items_left = MOST_ITEMS

    def describe(self, obj: object, depth: int) -> Value:
        if isinstance(obj, np.generic) or type(obj) is np.ndarray:
            return Array(obj.shape, element_of(obj.dtype))
        if isinstance(obj, bool | float):
            return Number("bool" if isinstance(obj, bool) else "float64", obj)
        if obj is None or obj is ... or isinstance(obj, int | str):
            return obj
        if isinstance(obj, complex):
            return Number("complex128", obj)
        if isinstance(obj, list | tuple):
            return self._sequence(obj, depth)
        if isinstance(obj, range):
            return Repeated(SOME_INT, max(0, -((obj.start - obj.stop) // obj.step)))
        if isinstance(obj, slice) and depth < DEEPEST:
            return Slice(*(self.describe(bound, depth + 1) for bound in (obj.start, obj.stop, obj.step)))
        if isinstance(obj, np.dtype):
            return DType(element_of(obj))
        if isinstance(obj, type) and (obj is object or obj in np.ScalarType):
            return DType(element_of(np.dtype(obj)))
        return _tensor(obj)

    def _sequence(self, items: list[Any] | tuple[Any, ...], depth: int) -> Value:
        is_list = isinstance(items, list)
        if len(items) > self._items_left or depth >= DEEPEST:
            return Repeated(UNKNOWN, len(items), is_list)
        self._items_left -= len(items)
        return Items(tuple(self.describe(item, depth + 1) for item in items), is_list, getattr(items, "_fields", ()))


def _tensor(obj: object) -> Value:
    # By name, because the tensor classes import this module.
    for base in type(obj).__mro__:
        if base.__module__.partition(".")[0] == "typedtensor" and base.__name__ in _FAMILIES:
            array = np.asarray(obj)
            return Array(array.shape, element_of(array.dtype), _FAMILIES[base.__name__])
    return UNKNOWN
