"""Functions that run along one axis: running totals, differences and sorting."""

from __future__ import annotations

from typing import Any

import numpy as np

from typedtensor.runtime.tensors.aliases import AnyTensor, ElementType, Int, Operand, S, T
from typedtensor.runtime.tensors.conversion import to_argument
from typedtensor.runtime.tensors.elements import as_gathered, storage_dtype
from typedtensor.runtime.tensors.explaining import explained
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.runtime.tensors.wrapping import as_tensor


@explained("cumulative_sum")
def cumulative_sum(
    x: AnyTensor, /, axis: Int | None = None, *, dtype: ElementType | None = None, include_initial: bool = False
) -> AnyTensor:
    """The running sums. Only a vector needs no axis."""
    sums = np.cumulative_sum(x._array, axis=axis, dtype=storage_dtype(dtype), include_initial=include_initial)
    return as_gathered(sums, (x,))


@explained("cumulative_prod")
def cumulative_prod(
    x: AnyTensor, /, axis: Int | None = None, *, dtype: ElementType | None = None, include_initial: bool = False
) -> AnyTensor:
    """The running products. Only a vector needs no axis."""
    products = np.cumulative_prod(x._array, axis=axis, dtype=storage_dtype(dtype), include_initial=include_initial)
    return as_gathered(products, (x,))


@explained("diff")
def diff(
    x: AnyTensor, /, n: Int = 1, axis: Int = -1, *, prepend: Operand | None = None, append: Operand | None = None
) -> AnyTensor:
    """The `n`th differences of neighbours, after `prepend` and `append` are joined on."""
    ends = {name: to_argument(end) for name, end in (("prepend", prepend), ("append", append)) if end is not None}
    return as_tensor(np.diff(x._array, int(n), axis, **ends))


@explained("sort")
def sort(x: Tensor[S, T], /, axis: Int = -1, *, descending: bool = False, stable: bool = True) -> Tensor[S, T]:
    """Sorted along an axis. NaN counts as the largest value."""
    array = (np.flip(x._array, int(axis)) if descending else x._array).copy()
    # Real numbers that compare equal are interchangeable, and for them NumPy's unstable sort is several times faster.
    array.sort(axis, stable=stable and array.dtype.kind in "cO")
    return as_tensor(np.flip(array, int(axis)) if descending else array)


@explained("argsort")
def argsort(x: Tensor[S, Any], /, axis: Int = -1, *, descending: bool = False, stable: bool = True) -> Tensor[S, int]:
    """The indices that sort along an axis. If `stable`, equal elements keep their order."""
    array = x._array
    size = array.shape[axis]
    if not descending:
        return as_tensor(array.argsort(axis, stable=stable))
    order = np.flip(array, int(axis)).argsort(axis, stable=stable)
    return as_tensor(np.flip(np.subtract(size - 1, order, out=order), int(axis)))
