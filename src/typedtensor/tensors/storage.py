"""How a tensor holds its elements."""

from typing import Any, TypeVar

import numpy as np


class Storage:
    """The base class of `Tensor`: its elements, as the read-only and possibly strided `_array`.

    A native kernel has no time to build an ndarray, so it leaves its result as bytes in `_packed`. From the first
    kernel on, reading `_array` builds the ndarray over those bytes when it is missing (see `kernels.native.runtime`).
    """

    __slots__ = ("_array", "_packed")

    _array: np.ndarray[Any, Any]


StorageT = TypeVar("StorageT", bound=Storage)

_allocate = object.__new__


def wrap(cls: type[StorageT], array: np.ndarray[Any, Any]) -> StorageT:
    """Make a tensor of `array` without copying. Nothing else may be able to write to its memory."""
    array.setflags(False)  # `write`, by position: the keyword doubles the cost
    tensor = _allocate(cls)
    tensor._array = array
    return tensor
