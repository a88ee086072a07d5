"""How a tensor holds its elements."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

Prepared: TypeAlias = tuple[Sequence[Any], int, tuple[int, ...], dict[Any, Any]]
"""For traversals: the elements as Python objects, their kernels' slot, the shape, and the rows' elements by index."""


class Storage:
    """The base class of `Tensor`: its elements, as the private and possibly strided `_array`.

    A native kernel has no time to build an ndarray, so it leaves its result as bytes in `_packed`. From the first
    kernel on, reading `_array` builds the ndarray over those bytes when it is missing (see `kernels.native.runtime`).
    """

    __slots__ = ("_array", "_items", "_packed")

    _array: np.ndarray[Any, Any]
    _items: Prepared | None


allocate = object.__new__
tensor_class: type[Storage] = Storage


def register_tensor_class(cls: type[Storage]) -> None:
    """Name the class that `wrap` makes, which is defined after the modules that call `wrap`."""
    global tensor_class
    tensor_class = cls


def wrap(array: np.ndarray[Any, Any], cls: type[Storage] | None = None) -> Any:
    """Make a tensor of `array` without copying. Nothing may write to its memory afterwards."""
    tensor = allocate(cls or tensor_class)
    tensor._array = array
    tensor._items = None
    return tensor
