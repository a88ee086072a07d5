"""Norms, unit vectors and homogeneous coordinates."""

from __future__ import annotations

from typing import Any, Literal, overload

import numpy as np

from typedtensor.runtime.dispatch.operations import accelerated, accelerated_exactly
from typedtensor.runtime.linalg.operands import AnyShaped, Shaped, array_in
from typedtensor.runtime.storage import wrap
from typedtensor.runtime.tensors.aliases import AnyTensor, Axis, N, T
from typedtensor.runtime.tensors.conversion import to_elements_of
from typedtensor.runtime.tensors.explaining import REFUSALS, explain, explained
from typedtensor.runtime.tensors.lengths import as_inexact, direction, euclidean, sum_of_squares
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.runtime.tensors.unit_vector import UnitVector
from typedtensor.runtime.tensors.wrapping import as_result, as_tensor

Order = float | Literal["fro", "nuc"]
No = Literal[False]


@overload
def norm(x: AnyShaped, /, ord: Order | None = None, axis: None = None, keepdims: No = False) -> Any: ...
@overload
def norm(x: AnyShaped, /, ord: Order | None = None, axis: Axis | None = None, keepdims: bool = False) -> AnyTensor: ...
@accelerated
@explained("linalg.norm")
def norm(x: AnyShaped, /, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    """As `numpy.linalg.norm`, but the Euclidean norm of huge or tiny elements neither overflows nor vanishes."""
    array = as_inexact(array_in(x))
    if ord is None and not (isinstance(axis, tuple) and len(axis) not in (1, 2)):
        return as_result(euclidean(array, axis, keepdims))
    return as_result(np.linalg.norm(array, ord, axis, keepdims))


@overload
def vector_norm(x: AnyShaped, /, *, axis: None = None, keepdims: No = False, ord: float = 2) -> Any: ...
@overload
def vector_norm(x: AnyShaped, /, *, axis: Axis | None = None, keepdims: bool = False, ord: float = 2) -> AnyTensor: ...
@accelerated
@explained("linalg.vector_norm")
def vector_norm(x: AnyShaped, /, *, axis: Any = None, keepdims: Any = False, ord: float = 2) -> Any:
    """The norm of the elements along some axes, taken as one vector."""
    array = as_inexact(array_in(x))
    if ord == 2:
        return as_result(euclidean(array, axis, keepdims))
    return as_result(np.linalg.vector_norm(array, axis=axis, keepdims=keepdims, ord=ord))


@accelerated
@explained("linalg.matrix_norm")
def matrix_norm(x: AnyShaped, /, *, keepdims: bool = False, ord: Order = "fro") -> Any:
    """The norm of each matrix."""
    array = as_inexact(array_in(x))
    if ord == "fro":
        return as_result(euclidean(array, (-2, -1), keepdims))
    return as_result(np.linalg.norm(array, ord, (-2, -1), keepdims))


@overload
def squared_norm(x: AnyShaped, /, axis: None = None, *, keepdims: No = False) -> Any: ...
@overload
def squared_norm(x: AnyShaped, /, axis: Axis | None = None, *, keepdims: bool = False) -> AnyTensor: ...
@accelerated
@explained("linalg.squared_norm")
def squared_norm(x: AnyShaped, /, axis: Any = None, *, keepdims: Any = False) -> Any:
    """The sum of the squared magnitudes. No root is taken, so integers and fractions stay exact."""
    return as_result(sum_of_squares(array_in(x), axis, keepdims))


@accelerated
def normalize(x: Shaped[tuple[N], Any], /) -> UnitVector[N, Any]:
    """The vector of length 1 in the direction of `x`. The zero vector has none, and raises `ValueError`."""
    try:
        array = as_inexact(array_in(x))
        if array.ndim != 1:
            raise ValueError("normalize takes a vector")
        unit: UnitVector[N, Any] = wrap(direction(array), UnitVector)
    except REFUSALS as error:
        explain(error, "linalg.normalize", x)
        raise
    return unit


@accelerated_exactly
@explained("linalg.to_homogeneous")
def to_homogeneous(x: Shaped[Any, T], /) -> Tensor[Any, T]:
    """Each point along the last axis, with a 1 appended."""
    array = array_in(x)
    result = np.empty((*array.shape[:-1], array.shape[-1] + 1), array.dtype)
    result[..., :-1] = array
    result[..., -1:] = to_elements_of(array, 1) if array.dtype.hasobject else 1
    return as_tensor(result)


@accelerated_exactly
@explained("linalg.from_homogeneous")
def from_homogeneous(x: AnyShaped, /) -> AnyTensor:
    """Each point along the last axis, divided by its last coordinate and without it."""
    return as_tensor(array_in(x)[..., :-1] / array_in(x)[..., -1, None])
