"""How a tensor shows its elements to NumPy and other libraries, which must not be able to change them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from typedtensor.runtime.storage import Storage
from typedtensor.runtime.tensors.aliases import NDArray


class Exchange(Storage):
    """The part of `Tensor` that speaks the array protocols."""

    __slots__ = ()

    # Above NumPy's scalars and below its arrays: `np.float64(2) * t` is a tensor, and `array * t` an array.
    __array_priority__ = -1.0

    @property
    def __array_struct__(self) -> object:
        # NumPy prefers this to `__array__`. The array it makes has no other array as its `base`,
        # so neither it nor its base can be made writable again.
        view = self._array.view()
        view.setflags(write=False)
        return view.__array_struct__

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        return np.asarray(self, dtype, copy=copy)

    def __array_function__(
        self, function: Callable[..., Any], types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        # Without this `np.sum(t)` would call `t.sum`, and return a tensor.
        args, kwargs = _exported(args), {name: _exported(value) for name, value in kwargs.items()}
        if all(issubclass(kind, Storage) or kind is np.ndarray for kind in types):
            return np.empty(0).__array_function__(function, (np.ndarray,), args, kwargs)
        return function(*args, **kwargs)

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: Any = None,
        copy: bool | None = None,
    ) -> Any:
        """Share the elements as read-only. A consumer from before DLPack had that flag gets a copy."""
        if copy is None and (max_version is None or max_version[0] < 1):
            copy = True
        return np.asarray(self).__dlpack__(stream=stream, max_version=max_version, dl_device=dl_device, copy=copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()

    def tolist(self) -> Any:
        """The elements as nested lists of Python objects."""
        return self._array.tolist()

    def tobytes(self) -> bytes:
        """The elements' memory, in row-major order."""
        if self._array.dtype.hasobject:
            raise TypeError("A tensor of Python objects has no bytes; pickle it instead")
        return self._array.tobytes()

    # Without this `bytes(t)` would iterate, and make one byte of each small integer.
    __bytes__ = tobytes


def _exported(value: Any) -> Any:
    if isinstance(value, Storage):
        return np.asarray(value)
    if isinstance(value, list | tuple | deque):
        items = [_exported(item) for item in value]
        if any(new is not old for new, old in zip(items, value, strict=True)):
            return tuple(items) if isinstance(value, tuple) else items
    return value
