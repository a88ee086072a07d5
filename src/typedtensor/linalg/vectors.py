"""Norms, unit vectors and homogeneous coordinates."""

from __future__ import annotations

import math
from typing import Any, Literal, overload

import numpy as np

from typedtensor.compiler.operations import accelerated, accelerated_exactly
from typedtensor.tensors.aliases import AnyTensor, Axis, N, NDArray, T
from typedtensor.tensors.conversion import to_elements_of
from typedtensor.tensors.explaining import REFUSALS, explain, explained
from typedtensor.tensors.storage import wrap
from typedtensor.tensors.tensor import Tensor
from typedtensor.tensors.unit_vector import UnitVector
from typedtensor.tensors.wrapping import as_result, as_tensor

Order = float | Literal["fro", "nuc"]
No = Literal[False]
_sum: Any = np.add.reduce
_vdot, _single, _double = np.vdot, np.float32, np.float64


@overload
def norm(x: AnyTensor, /, ord: Order | None = None, axis: None = None, keepdims: No = False) -> Any: ...
@overload
def norm(x: AnyTensor, /, ord: Order | None = None, axis: Axis | None = None, keepdims: bool = False) -> AnyTensor: ...
@accelerated
@explained("linalg.norm")
def norm(x: AnyTensor, /, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    """As `numpy.linalg.norm`, but the Euclidean norm of huge or tiny elements neither overflows nor vanishes."""
    array = _inexact(x._array)
    if ord is None and not (isinstance(axis, tuple) and len(axis) not in (1, 2)):
        return as_result(euclidean(array, axis, keepdims))
    return as_result(np.linalg.norm(array, ord, axis, keepdims))


@overload
def vector_norm(x: AnyTensor, /, *, axis: None = None, keepdims: No = False, ord: float = 2) -> Any: ...
@overload
def vector_norm(x: AnyTensor, /, *, axis: Axis | None = None, keepdims: bool = False, ord: float = 2) -> AnyTensor: ...
@accelerated
@explained("linalg.vector_norm")
def vector_norm(x: AnyTensor, /, *, axis: Any = None, keepdims: Any = False, ord: float = 2) -> Any:
    """The norm of the elements along some axes, taken as one vector."""
    array = _inexact(x._array)
    if ord == 2:
        return as_result(euclidean(array, axis, keepdims))
    return as_result(np.linalg.vector_norm(array, axis=axis, keepdims=keepdims, ord=ord))


@accelerated
@explained("linalg.matrix_norm")
def matrix_norm(x: AnyTensor, /, *, keepdims: bool = False, ord: Order = "fro") -> Any:
    """The norm of each matrix."""
    array = _inexact(x._array)
    if ord == "fro":
        return as_result(euclidean(array, (-2, -1), keepdims))
    return as_result(np.linalg.norm(array, ord, (-2, -1), keepdims))


@overload
def squared_norm(x: AnyTensor, /, axis: None = None, *, keepdims: No = False) -> Any: ...
@overload
def squared_norm(x: AnyTensor, /, axis: Axis | None = None, *, keepdims: bool = False) -> AnyTensor: ...
@accelerated
@explained("linalg.squared_norm")
def squared_norm(x: AnyTensor, /, axis: Any = None, *, keepdims: Any = False) -> Any:
    """The sum of the squared magnitudes. No root is taken, so integers and fractions stay exact."""
    return as_result(_sum_of_squares(x._array, axis, keepdims))


@accelerated
def normalize(x: Tensor[tuple[N], Any], /) -> UnitVector[N, Any]:
    """The vector of length 1 in the direction of `x`. The zero vector has none, and raises `ValueError`."""
    try:
        array = _inexact(x._array)
        if array.ndim != 1:
            raise ValueError("normalize takes a vector")
        unit: UnitVector[N, Any] = wrap(direction(array), UnitVector)
    except REFUSALS as error:
        explain(error, "linalg.normalize", x)
        raise
    return unit


@accelerated_exactly
@explained("linalg.to_homogeneous")
def to_homogeneous(x: Tensor[Any, T], /) -> Tensor[Any, T]:
    """Each point along the last axis, with a 1 appended."""
    array = x._array
    result = np.empty((*array.shape[:-1], array.shape[-1] + 1), array.dtype)
    result[..., :-1] = array
    result[..., -1:] = to_elements_of(array, 1) if array.dtype.hasobject else 1
    return as_tensor(result)


@accelerated_exactly
@explained("linalg.from_homogeneous")
def from_homogeneous(x: AnyTensor, /) -> AnyTensor:
    """Each point along the last axis, divided by its last coordinate and without it."""
    return as_tensor(x._array[..., :-1] / x._array[..., -1, None])


def euclidean(array: NDArray, axis: Any = None, keepdims: bool = False) -> Any:
    """The Euclidean norm of floats. Only where squaring left their range are they scaled first."""
    if not array.ndim and axis not in (None, ()):
        raise ValueError("A tensor of rank 0 has no axis")
    if axis is None and not keepdims:
        squares: Any = _vdot(array, array).real  # It overflows in silence.
        if _LEAST_SAFE[type(squares)] < squares < math.inf:
            if type(squares) is _double:
                return math.sqrt(squares)
            # A root rounded to a double and then to a single is still the nearest single.
            return _single(math.sqrt(squares)) if type(squares) is _single else np.sqrt(squares)
    else:
        try:
            with np.errstate(over="raise", under="raise"):
                return np.sqrt(_sum_of_squares(array, axis, keepdims))
        except FloatingPointError:
            pass
    scaled, exponent = _scaled(array, axis)
    with np.errstate(under="ignore"):
        lengths = np.ldexp(np.sqrt(_sum_of_squares(scaled, axis, True)), exponent)
    return lengths if keepdims else lengths.squeeze(axis)[()]


def direction(vector: NDArray) -> NDArray:
    length = euclidean(vector)
    if not _LEAST_SAFE[type(length)] < length < math.inf:
        if length == 0:
            raise ValueError("Cannot normalize the zero vector")
        vector, _ = _scaled(vector, None)
        length = euclidean(vector)
    result: NDArray = vector / length
    return result


_LEAST_SAFE: dict[type, Any] = {
    kind: kind(np.finfo(kind).tiny / np.finfo(kind).eps)
    for kind in (float, np.float16, np.float32, np.float64, np.longdouble)
}
"""For each type of float, the least sum of squares to which an underflow cannot have mattered."""


def _scaled(array: NDArray, axis: Any) -> tuple[NDArray, NDArray]:
    """The array over a power of two near its largest magnitude, which is exact, and that power's exponent."""
    _, exponent = np.frexp(np.maximum(abs(array.real), abs(array.imag)).max(axis, keepdims=True, initial=0))
    with np.errstate(under="ignore"):
        real = np.ldexp(array.real, -exponent)
        if array.dtype.kind != "c":
            return real, exponent
        scaled = real.astype(array.dtype)
        scaled.imag = np.ldexp(array.imag, -exponent)
    return scaled, exponent


def _sum_of_squares(array: NDArray, axis: Any, keepdims: bool) -> Any:
    if array.dtype.kind in "biu":
        array = array.astype(np.uint64 if array.dtype.kind == "u" else int, copy=False)
    if axis is None and not keepdims and array.dtype.kind != "O":
        return np.vdot(array, array).real
    squares = (array.conj() * array).real if array.dtype.kind == "c" else array * array
    return _sum(squares, axis, None, None, keepdims)


def _inexact(array: NDArray) -> NDArray:
    return array if array.dtype.kind in "fc" else array.astype(float)
