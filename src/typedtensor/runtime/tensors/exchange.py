"""How a tensor shows its elements to NumPy and other libraries, which must not be able to change them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from typedtensor.runtime.dispatch.routines import with_routine
from typedtensor.runtime.storage import Storage
from typedtensor.runtime.tensors.aliases import NDArray


class Exchange(Storage):
    """The part of `Tensor` that speaks the array protocols."""

    __slots__ = ()

    # Above NumPy's scalars and below its arrays: `np.float64(2) * t` is a tensor, and `array * t` an array.
    __array_priority__ = -1.0

    @with_routine("exporting.to_array")
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        if copy:
            return np.array(self._array, dtype)
        return np.asarray(_read_only_view(self._array), dtype, copy=copy)

    @with_routine("exporting.to_view")
    def numpy(self) -> NDArray:
        """A read-only view, as `np.asarray` gives, in a quarter of its time."""
        return np.asarray(self)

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
        """A copy of the elements. DLPack has a read-only flag, but PyTorch ignores it."""
        if copy is not None and not copy:
            raise BufferError("A tensor is immutable, so DLPack can only export a copy of it; leave out copy=False")
        return self._array.__dlpack__(stream=stream, max_version=max_version, dl_device=dl_device, copy=True)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()

    @with_routine("exporting.to_list")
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


def _read_only_view(array: NDArray) -> NDArray:
    """A view whose `base` is no ndarray, so that neither it nor its base can be made writable again."""
    return np.asarray(array.data.toreadonly())


def _exported(value: Any) -> Any:
    if isinstance(value, Storage):
        return np.asarray(value)
    if isinstance(value, list | tuple | deque):
        items = [_exported(item) for item in value]
        if any(new is not old for new, old in zip(items, value, strict=True)):
            return tuple(items) if isinstance(value, tuple) else items
    return value
