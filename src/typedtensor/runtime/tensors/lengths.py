"""Euclidean lengths of arrays, which neither overflow nor vanish."""

import math
from typing import Any

import numpy as np

from typedtensor.runtime.tensors.aliases import NDArray

_sum: Any = np.add.reduce
_vdot, _single, _double = np.vdot, np.float32, np.float64


def euclidean(array: NDArray, axis: Any = None, keepdims: bool = False) -> Any:
    """The Euclidean norm of floats. Only where squaring left their range are they scaled first."""
    if not array.ndim and axis not in (None, ()):
        raise IndexError("A tensor of rank 0 has no axis")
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
                return np.sqrt(sum_of_squares(array, axis, keepdims))
        except FloatingPointError:
            pass
    scaled, exponent = _scaled(array, axis)
    with np.errstate(under="ignore"):
        lengths = np.ldexp(np.sqrt(sum_of_squares(scaled, axis, True)), exponent)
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


def sum_of_squares(array: NDArray, axis: Any, keepdims: bool) -> Any:
    if array.dtype.kind in "biu":
        array = array.astype(np.uint64 if array.dtype.kind == "u" else int, copy=False)
    if axis is None and not keepdims and array.dtype.kind != "O":
        return np.vdot(array, array).real
    squares = (array.conj() * array).real if array.dtype.kind == "c" else array * array
    return _sum(squares, axis, None, None, keepdims)


def as_inexact(array: NDArray) -> NDArray:
    return array if array.dtype.kind in "fc" else array.astype(float)
