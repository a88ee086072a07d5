"""From what NumPy returns to what tensor operations return."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from typedtensor.runtime.dispatch.entry import CAN_COMPILE
from typedtensor.runtime.dispatch.sizes import MOST_COPIED, is_small
from typedtensor.runtime.storage import blank_tensor, wrap
from typedtensor.runtime.tensors.aliases import NDArray

if TYPE_CHECKING:
    from typedtensor.runtime.tensors.tensor import Tensor

_ndarray = np.ndarray
_FLOAT = np.dtype(float)
_PYTHON_CLASSES: dict[type, type] = {np.float64: float, np.int64: int, np.bool_: bool, np.complex128: complex}


def as_tensor(result: Any) -> Tensor[Any, Any]:
    """A result as a tensor, without copying. A scalar, which NumPy gives in place of rank 0, is a tensor too."""
    if type(result) is not _ndarray:
        result = np.asarray(result) if isinstance(result, np.generic) else boxed(result)
    tensor: Tensor[Any, Any] = blank_tensor()  # A call of `wrap` would be a fifth of what this adds to NumPy's time.
    tensor._array = result
    return tensor


def as_result(result: Any) -> Any:
    """An array as a tensor, and a scalar as the element that it is."""
    kind = type(result)
    if kind is _ndarray:
        return wrap(result)
    python_class = _PYTHON_CLASSES.get(kind)
    return result if python_class is None else python_class(result)


def compact(array: NDArray) -> NDArray:
    """A small array in row-major order, as native code gives it; a large one as it is.

    NumPy's sums depend on their operands' memory layout in the last bits, so the layout of a result must not depend on
    whether native code made it.
    """
    return np.asarray(array, order="C") if CAN_COMPILE and array.size <= MOST_COPIED else array


def as_part(selected: Any) -> Any:
    """What indexing has selected, as a tensor or an element."""
    return wrap(compact(selected)) if type(selected) is _ndarray else as_result(selected)


def as_transposed(view: NDArray) -> Tensor[Any, Any]:
    """The tensor of a transposed view, laid out as a kernel would lay it out."""
    return as_tensor(compact(view) if CAN_COMPILE and is_small(view) else view)


def as_reduced(result: Any) -> Any:
    """The same for the NumPy functions that return an array of rank 0 where the others return a scalar."""
    return as_result(result[()] if type(result) is _ndarray and not result.ndim else result)


def boxed(element: object) -> NDArray:
    """An array of rank 0 that holds any object, which NumPy then does not look into."""
    box = np.empty((), object)
    box[()] = element
    return box


def flat_elements(array: NDArray) -> list[Any]:
    """The elements in row-major order, each as indexing a tensor gives it."""
    flat = array.ravel()
    return flat.tolist() if flat.dtype is _FLOAT or flat.dtype.char in _LISTED_AS_THEY_ARE else list(flat)


# `tolist` would turn the elements of any other dtype, such as float32, into Python's wider numbers.
_LISTED_AS_THEY_ARE = frozenset(code for code in np.typecodes["All"] if np.dtype(code) in (*_PYTHON_CLASSES, object))


def element_class(array: NDArray) -> type:
    """The element type of a tensor with this storage. That of objects is the first one's class."""
    if array.dtype.hasobject:
        return type(array.flat[0]) if array.size else object
    scalar: type = np.dtype(array.dtype.str).type
    return _PYTHON_CLASSES.get(scalar, scalar)
