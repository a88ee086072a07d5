"""How a tensor holds its elements."""

from collections.abc import Callable
from itertools import cycle, starmap
from typing import Any

import numpy as np


class Storage:
    """The base class of `Tensor`: its elements, as the private and possibly strided `_array`.

    Native code has no time to build an ndarray, so it leaves its result as bytes in `_packed`. From the first
    kernel on, reading `_array` builds the ndarray over those bytes when it is missing (see `compiler.native.runtime`).
    """

    __slots__ = ("_array", "_packed")

    _array: np.ndarray[Any, Any]

    @classmethod
    def _require_invariant(cls, array: np.ndarray[Any, Any]) -> None:
        """Raise `ValueError` if an instance of this class may not have these elements."""


_tensor_class: list[tuple[type[Storage]]] = []

blank_tensor: Callable[[], Any] = starmap(object.__new__, cycle(_tensor_class)).__next__
"""`object.__new__(Tensor)`, in little more than half the time, as its arguments are packed already."""


def register_tensor_class(cls: type[Storage]) -> None:
    """Name the class that `blank_tensor` makes, which is defined after the modules that call it."""
    _tensor_class.append((cls,))


def tensor_class() -> type[Storage]:
    return _tensor_class[0][0]


def wrap(array: np.ndarray[Any, Any], cls: type[Storage] | None = None) -> Any:
    """Make a tensor of `array` without copying. Nothing may write to its memory afterwards."""
    tensor = blank_tensor() if cls is None else object.__new__(cls)
    tensor._array = array
    return tensor
