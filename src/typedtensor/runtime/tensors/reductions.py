"""The reductions of `Tensor`. Most are functions of the package too."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Literal, overload

import numpy as np

from typedtensor.runtime.dispatch.operations import accelerated
from typedtensor.runtime.storage import Storage
from typedtensor.runtime.tensors.aliases import AnyTensor, Axis, E, ElementType, Int, S
from typedtensor.runtime.tensors.elements import storage_dtype
from typedtensor.runtime.tensors.explaining import explained
from typedtensor.runtime.tensors.wrapping import as_result, as_tensor

if TYPE_CHECKING:
    from typedtensor.runtime.tensors.tensor import Tensor

No = Literal[False]

# Called directly and by position, these skip the Python layer that is behind `ndarray.sum` and the like.
_sum: Callable[..., Any] = np.add.reduce
_product: Callable[..., Any] = np.multiply.reduce
_largest: Callable[..., Any] = np.maximum.reduce
_smallest: Callable[..., Any] = np.minimum.reduce
_all: Callable[..., Any] = np.logical_and.reduce
_any: Callable[..., Any] = np.logical_or.reduce


class Reductions(Storage, Generic[S, E]):
    """The part of `Tensor` that reduces axes. Where no axis is left, the result is an element."""

    __slots__ = ()

    @overload
    def sum(self, /, axis: None = None, *, dtype: ElementType | None = None, keepdims: No = False) -> Any: ...
    @overload
    def sum(
        self, /, axis: Axis | None = None, *, dtype: ElementType | None = None, keepdims: bool = False
    ) -> AnyTensor: ...
    @accelerated
    @explained("Tensor.sum")
    def sum(self, /, axis: Any = None, *, dtype: Any = None, keepdims: Any = False) -> Any:
        """The sum over `axis`, or of all elements."""
        return as_result(_sum(self._array, axis, None if dtype is None else storage_dtype(dtype), None, keepdims))

    @overload
    def prod(self, /, axis: None = None, *, dtype: ElementType | None = None, keepdims: No = False) -> Any: ...
    @overload
    def prod(
        self, /, axis: Axis | None = None, *, dtype: ElementType | None = None, keepdims: bool = False
    ) -> AnyTensor: ...
    @accelerated
    @explained("Tensor.prod")
    def prod(self, /, axis: Any = None, *, dtype: Any = None, keepdims: Any = False) -> Any:
        """The product over `axis`, or of all elements."""
        return as_result(_product(self._array, axis, None if dtype is None else storage_dtype(dtype), None, keepdims))

    @overload
    def max(self, /, axis: None = None, *, keepdims: No = False) -> E: ...
    @overload
    def max(self, /, axis: Axis | None = None, *, keepdims: bool = False) -> Tensor[Any, E]: ...
    @accelerated
    @explained("Tensor.max")
    def max(self, /, axis: Any = None, *, keepdims: Any = False) -> Any:
        """The largest element; NaN if there is one."""
        return as_result(_largest(self._array, axis, None, None, keepdims))

    @overload
    def min(self, /, axis: None = None, *, keepdims: No = False) -> E: ...
    @overload
    def min(self, /, axis: Axis | None = None, *, keepdims: bool = False) -> Tensor[Any, E]: ...
    @accelerated
    @explained("Tensor.min")
    def min(self, /, axis: Any = None, *, keepdims: Any = False) -> Any:
        """The smallest element; NaN if there is one."""
        return as_result(_smallest(self._array, axis, None, None, keepdims))

    @overload
    def mean(self, /, axis: None = None, *, keepdims: No = False) -> Any: ...
    @overload
    def mean(self, /, axis: Axis | None = None, *, keepdims: bool = False) -> AnyTensor: ...
    @accelerated
    @explained("Tensor.mean")
    def mean(self, /, axis: Any = None, *, keepdims: Any = False) -> Any:
        """The arithmetic mean."""
        array = self._array
        if array.dtype.char not in "df" or not array.size or not array.ndim:
            return as_result(array.mean(axis, keepdims=keepdims))
        # The same two steps as NumPy's method, which takes several times as long over its own Python.
        total = _sum(array, axis, None, None, keepdims)
        return as_result(total / (array.size // total.size))

    @overload
    def var(self, /, axis: None = None, *, correction: float = 0, keepdims: No = False) -> Any: ...
    @overload
    def var(self, /, axis: Axis | None = None, *, correction: float = 0, keepdims: bool = False) -> AnyTensor: ...
    @accelerated
    @explained("Tensor.var")
    def var(self, /, axis: Any = None, *, correction: float = 0, keepdims: Any = False) -> Any:
        """The variance: squared deviations over `count - correction`."""
        return as_result(self._array.var(axis, ddof=correction, keepdims=keepdims))

    @overload
    def std(self, /, axis: None = None, *, correction: float = 0, keepdims: No = False) -> Any: ...
    @overload
    def std(self, /, axis: Axis | None = None, *, correction: float = 0, keepdims: bool = False) -> AnyTensor: ...
    @accelerated
    @explained("Tensor.std")
    def std(self, /, axis: Any = None, *, correction: float = 0, keepdims: Any = False) -> Any:
        """The square root of the variance."""
        return as_result(self._array.std(axis, ddof=correction, keepdims=keepdims))

    @overload
    def all(self, /, axis: None = None, *, keepdims: No = False) -> bool: ...
    @overload
    def all(self, /, axis: Axis | None = None, *, keepdims: bool = False) -> Tensor[Any, bool]: ...
    @explained("Tensor.all")
    def all(self, /, axis: Any = None, *, keepdims: Any = False) -> Any:
        """Whether every element is true."""
        return as_result(_all(self._array, axis, bool, None, keepdims))

    @overload
    def any(self, /, axis: None = None, *, keepdims: No = False) -> bool: ...
    @overload
    def any(self, /, axis: Axis | None = None, *, keepdims: bool = False) -> Tensor[Any, bool]: ...
    @explained("Tensor.any")
    def any(self, /, axis: Any = None, *, keepdims: Any = False) -> Any:
        """Whether some element is true."""
        return as_result(_any(self._array, axis, bool, None, keepdims))

    @overload
    def argmax(self, /, axis: None = None, *, keepdims: No = False) -> int: ...
    @overload
    def argmax(self, /, axis: Int | None = None, *, keepdims: bool = False) -> Tensor[Any, int]: ...
    @explained("Tensor.argmax")
    def argmax(self, /, axis: Any = None, *, keepdims: Any = False) -> Any:
        """The position of the first largest element; with no axis, in row-major order."""
        return as_result(self._array.argmax(axis, keepdims=keepdims))

    @overload
    def argmin(self, /, axis: None = None, *, keepdims: No = False) -> int: ...
    @overload
    def argmin(self, /, axis: Int | None = None, *, keepdims: bool = False) -> Tensor[Any, int]: ...
    @explained("Tensor.argmin")
    def argmin(self, /, axis: Any = None, *, keepdims: Any = False) -> Any:
        """The position of the first smallest element; with no axis, in row-major order."""
        return as_result(self._array.argmin(axis, keepdims=keepdims))

    @explained("Tensor.trace")
    def trace(self, /, offset: Int = 0, axis1: Int = 0, axis2: Int = 1) -> Any:
        """The sum along the diagonal of two axes."""
        return as_result(self._array.trace(offset, axis1, axis2))

    @explained("Tensor.cumsum")
    def cumsum(self, /, axis: Int | None = None) -> AnyTensor:
        """The running sums; with no axis, of all elements in row-major order."""
        return as_tensor(self._array.cumsum(axis))

    @explained("Tensor.cumprod")
    def cumprod(self, /, axis: Int | None = None) -> AnyTensor:
        """The running products; with no axis, of all elements in row-major order."""
        return as_tensor(self._array.cumprod(axis))
