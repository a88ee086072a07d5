"""Products and contractions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from typedtensor.runtime.dispatch.operations import accelerated, accelerated_exactly
from typedtensor.runtime.linalg.operands import AnyShaped, Shaped, array_in
from typedtensor.runtime.tensors.aliases import AnyTensor, ElementType, Int, M, N, Operand, T
from typedtensor.runtime.tensors.conversion import to_argument, to_array
from typedtensor.runtime.tensors.elements import storage_dtype
from typedtensor.runtime.tensors.explaining import REFUSALS, explain, explained
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.runtime.tensors.wrapping import as_reduced, as_result, as_tensor, as_transposed

_NEXT, _PREVIOUS = np.array([1, 2, 0]), np.array([2, 0, 1])


@accelerated
@explained("linalg.matmul")
def matmul(x1: AnyShaped, x2: AnyShaped, /) -> Any:
    """`x1 @ x2`."""
    return as_result(array_in(x1) @ array_in(x2))


@accelerated_exactly
@explained("linalg.matrix_transpose")
def matrix_transpose(x: Shaped[Any, T], /) -> Tensor[Any, T]:
    """`x.mT`."""
    return as_transposed(array_in(x).mT)


@accelerated
def dot(x1: Shaped[tuple[N], Any], x2: Shaped[tuple[N], Any], /) -> Any:
    """The sum of the products of two vectors' elements. Unlike `vecdot`, it conjugates neither."""
    try:  # The frame of `@explained` would cost half as much as the product.
        first, second = array_in(x1), array_in(x2)
        if first.ndim != 1 or second.ndim != 1:
            raise ValueError("dot takes vectors")
        return as_result(first.dot(second))
    except REFUSALS as error:
        explain(error, "linalg.dot", x1, x2)
        raise


@accelerated
@explained("linalg.vecdot")
def vecdot(x1: AnyShaped, x2: AnyShaped, /, *, axis: Int = -1) -> Any:
    """The inner products along an axis, with `x1` conjugated. The other axes broadcast."""
    options: dict[str, Any] = {} if axis == -1 else {"axis": axis}
    return as_result(np.vecdot(array_in(x1), array_in(x2), **options))


@accelerated_exactly
@explained("linalg.cross")
def cross(x1: AnyShaped, x2: AnyShaped, /, *, axis: Int = -1) -> AnyTensor:
    """The cross products along an axis of size 3. The other axes broadcast."""
    first, second = array_in(x1), array_in(x2)
    if first.shape == second.shape == (3,) and axis == -1 and first.dtype.kind == "f":
        # The same products and differences as NumPy's function, which spends most of its time on moving axes.
        return as_tensor(first[_NEXT] * second[_PREVIOUS] - first[_PREVIOUS] * second[_NEXT])
    return as_tensor(np.linalg.cross(first, second, axis=int(axis)))


@accelerated_exactly
@explained("linalg.outer")
def outer(x1: Shaped[tuple[M], Any], x2: Shaped[tuple[N], Any], /) -> Tensor[tuple[M, N], Any]:
    """The matrix of the products of two vectors' elements."""
    first, second = array_in(x1), array_in(x2)
    if first.ndim != 1 or second.ndim != 1:
        raise ValueError("outer takes vectors")
    return as_tensor(first[:, None] * second)


@explained("linalg.tensordot")
def tensordot(x1: AnyShaped, x2: AnyShaped, /, axes: int | tuple[Sequence[int], Sequence[int]] = 2) -> Any:
    """The sum of products over the last `axes` axes of `x1` and the first of `x2`, or over the two given lists."""
    return as_reduced(np.tensordot(array_in(x1), array_in(x2), axes))


@explained("einsum")
def einsum(subscripts: str, /, *operands: Operand, optimize: bool | str = False) -> Any:
    """Einstein summation, as in `numpy.einsum`. The checker checks the pattern against the shapes."""
    # Of a single operand NumPy may return a view.
    arrays = [to_array(operands[0])] if len(operands) == 1 else [to_argument(x) for x in operands]
    options: dict[str, Any] = {"optimize": optimize} if optimize else {}
    return as_reduced(np.einsum(subscripts, *arrays, **options))


@explained("linalg.diagonal")
def diagonal(x: Shaped[Any, T], /, *, offset: Int = 0) -> Tensor[Any, T]:
    """The diagonal of each matrix."""
    return as_tensor(array_in(x).diagonal(offset, -2, -1))


@accelerated
@explained("linalg.trace")
def trace(x: AnyShaped, /, *, offset: Int = 0, dtype: ElementType | None = None) -> Any:
    """The sum of the diagonal of each matrix."""
    return as_result(array_in(x).trace(offset, -2, -1, storage_dtype(dtype)))
