"""Functions that make tensors. Without a `dtype` the elements are `float`, or what the given values are."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any, Literal, overload

import numpy as np

from typedtensor.runtime.dispatch.routines import with_routine
from typedtensor.runtime.tensors.aliases import AnyTensor, ElementType, Int, Ints, NDArray, S, Scalar, T, U
from typedtensor.runtime.tensors.conversion import from_elements, to_array, to_elements_of
from typedtensor.runtime.tensors.elements import resolve_element
from typedtensor.runtime.tensors.explaining import explained
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.runtime.tensors.widening import to_written
from typedtensor.runtime.tensors.wrapping import as_tensor


def from_dlpack(x: object, /) -> AnyTensor:
    """A copy of another library's array."""
    source: Any = x
    return as_tensor(to_array(np.from_dlpack(source)))


@overload
def zeros(shape: Ints) -> Tensor[Any, float]: ...
@overload
def zeros(shape: Ints, dtype: type[T]) -> Tensor[Any, T]: ...
@overload
def zeros(shape: Ints, dtype: ElementType | None) -> AnyTensor: ...
@with_routine("shaping.zeros")
@explained("zeros")
def zeros(shape: Any, dtype: Any = None) -> AnyTensor:
    """All zeros."""
    return as_tensor(np.zeros(shape) if dtype is None else _zeros(shape, dtype))


@overload
def ones(shape: Ints) -> Tensor[Any, float]: ...
@overload
def ones(shape: Ints, dtype: type[T]) -> Tensor[Any, T]: ...
@overload
def ones(shape: Ints, dtype: ElementType | None) -> AnyTensor: ...
@with_routine("shaping.ones")
@explained("ones")
def ones(shape: Any, dtype: Any = None) -> AnyTensor:
    """All ones."""
    return _filled(shape, _ONE if dtype is None else to_array(1, dtype))


@overload
def full(shape: Ints, fill_value: T) -> Tensor[Any, T]: ...
@overload
def full(shape: Ints, fill_value: object, dtype: type[T]) -> Tensor[Any, T]: ...
@overload
def full(shape: Ints, fill_value: object, dtype: ElementType | None) -> AnyTensor: ...
@explained("full")
def full(shape: Any, fill_value: object, dtype: Any = None) -> AnyTensor:
    """`fill_value` everywhere."""
    return _filled(shape, to_array(fill_value, dtype))


@overload
def zeros_like(x: Tensor[S, T], /) -> Tensor[S, T]: ...
@overload
def zeros_like(x: Tensor[S, Any], /, dtype: ElementType | None) -> Tensor[S, Any]: ...
@explained("zeros_like")
def zeros_like(x: AnyTensor, /, dtype: Any = None) -> AnyTensor:
    """Zeros in the shape and, by default, the element type of `x`."""
    return _like(x._array, 0, dtype)


@overload
def ones_like(x: Tensor[S, T], /) -> Tensor[S, T]: ...
@overload
def ones_like(x: Tensor[S, Any], /, dtype: ElementType | None) -> Tensor[S, Any]: ...
@explained("ones_like")
def ones_like(x: AnyTensor, /, dtype: Any = None) -> AnyTensor:
    """Ones in the shape and, by default, the element type of `x`."""
    return _like(x._array, 1, dtype)


@overload
def full_like(x: Tensor[S, T], /, fill_value: object) -> Tensor[S, T]: ...
@overload
def full_like(x: Tensor[S, Any], /, fill_value: object, dtype: ElementType | None) -> Tensor[S, Any]: ...
@explained("full_like")
def full_like(x: AnyTensor, /, fill_value: object, dtype: Any = None) -> AnyTensor:
    """`fill_value` in the shape of `x`. By default the element type is that of `x.at[...].set(fill_value)`."""
    return _like(x._array, fill_value, dtype)


@overload
def eye(n_rows: Int, n_cols: Int | None = None, /, k: Int = 0) -> Tensor[Any, float]: ...
@overload
def eye(n_rows: Int, n_cols: Int | None = None, /, k: Int = 0, *, dtype: type[T]) -> Tensor[Any, T]: ...
@overload
def eye(n_rows: Int, n_cols: Int | None = None, /, k: Int = 0, *, dtype: ElementType | None) -> AnyTensor: ...
@with_routine("shaping.eye")
@explained("eye")
def eye(n_rows: Any, n_cols: Any = None, /, k: Any = 0, *, dtype: Any = None) -> AnyTensor:
    """Ones on the `k`th diagonal, and zeros elsewhere."""
    if dtype is None:
        return as_tensor(np.eye(n_rows, n_cols, k))
    target = resolve_element(dtype)
    is_class = isinstance(target, type)
    return as_tensor(
        to_array(np.eye(n_rows, n_cols, k, int), target) if is_class else np.eye(n_rows, n_cols, k, target)
    )


@explained("sequence")
def sequence(shape: Ints, start: Scalar = 0, step: Scalar = 1) -> AnyTensor:
    """`start`, `start + step`, ... in row-major order."""
    sizes = _sizes(shape)
    count = math.prod(sizes)
    terms = to_array([start, step, 0])  # The 0 stands for the positions, which are `int`s.
    first, stride, _ = terms.tolist()
    if terms.dtype.kind == "i":
        to_array(first + max(count - 1, 0) * stride, int)  # A last element out of range is refused, not wrapped.
    values = np.arange(count, dtype=terms.dtype)
    values *= stride
    values += first
    return as_tensor(values.reshape(sizes))


def generate(shape: Ints, f: Callable[..., T]) -> Tensor[Any, T]:
    """The tensor of `f(i, j, ...)`, which is called once for each position, in row-major order."""
    sizes = _generated_sizes(shape, f)
    return as_tensor(from_elements([f(*place) for place in itertools.product(*map(range, sizes))], sizes))


@explained("generate")
def _generated_sizes(shape: Ints, f: object) -> tuple[int, ...]:
    return _sizes(shape)


@explained("arange")
def arange(
    start: Scalar, /, stop: Scalar | None = None, step: Scalar = 1, *, dtype: ElementType | None = None
) -> AnyTensor:
    """From `start` up to but not including `stop`; with one argument, from 0 up to that."""
    bounds: Any = (0, start, step) if stop is None else (start, stop, step)
    return _converted(np.arange(*bounds), dtype)


@explained("linspace")
def linspace(
    start: Scalar, stop: Scalar, /, num: Int, *, dtype: ElementType | None = None, endpoint: bool = True
) -> AnyTensor:
    """`num` evenly spaced numbers."""
    bounds: Any = (start, stop)
    return _converted(np.linspace(bounds[0], bounds[1], num, endpoint), dtype)


@explained("meshgrid")
def meshgrid(*arrays: Tensor[Any, U], indexing: Literal["xy", "ij"] = "xy") -> tuple[Tensor[Any, U], ...]:
    """For each vector, its values over the grid that they all span."""
    return tuple(map(as_tensor, np.meshgrid(*[x._array for x in arrays], indexing=indexing, copy=False)))


@explained("tril")
def tril(x: Tensor[S, T], /, k: Int = 0) -> Tensor[S, T]:
    """Each matrix with zeros above its `k`th diagonal."""
    return _triangle(np.tril, x._array, k)


@explained("triu")
def triu(x: Tensor[S, T], /, k: Int = 0) -> Tensor[S, T]:
    """Each matrix with zeros below its `k`th diagonal."""
    return _triangle(np.triu, x._array, k)


@explained("diag")
def diag(x: Tensor[Any, T], /, k: Int = 0) -> Tensor[Any, T]:
    """The matrix with a vector as its `k`th diagonal, or that diagonal of a matrix."""
    return _with_zeros_of(x._array, np.diag(x._array, operator.index(k)))


_ONE = np.ones(())


def _zeros(shape: Any, element: object) -> NDArray:
    target = resolve_element(element)
    return np.full(shape, to_array(0, target)) if isinstance(target, type) else np.zeros(shape, target)


def _filled(shape: Any, value: NDArray) -> AnyTensor:
    array = np.empty(shape, value.dtype)
    array[...] = value
    return as_tensor(array)


def _like(array: NDArray, value: object, element: object) -> AnyTensor:
    if element is None and type(value) is int and value in (0, 1) and not array.dtype.hasobject:
        return _filled(array.shape, np.array(value, array.dtype))
    return _filled(array.shape, to_written(array, value) if element is None else to_array(value, element))


def _converted(array: NDArray, element: object) -> AnyTensor:
    result = as_tensor(array)
    return result if element is None else as_tensor(to_array(result, element))


def _sizes(shape: Any) -> tuple[int, ...]:
    """A shape argument as a tuple, checked as NumPy checks it."""
    sizes: tuple[int, ...] = np.empty(shape, "V0").shape
    return sizes


def _triangle(cut: Callable[[NDArray, int], NDArray], array: NDArray, k: Int) -> AnyTensor:
    if array.ndim < 2:
        raise ValueError("A triangle is cut from a matrix")
    return _with_zeros_of(array, cut(array, operator.index(k)))


def _with_zeros_of(array: NDArray, result: NDArray) -> AnyTensor:
    """Among objects, NumPy's zeros are `int`s."""
    return as_tensor(to_elements_of(array, result) if result.dtype.hasobject else result)
