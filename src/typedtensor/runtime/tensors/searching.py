"""Functions that look for values. Where a size depends on the values, the checker leaves it unknown."""

from __future__ import annotations

from typing import Any, Generic, Literal, NamedTuple, overload

import numpy as np

from typedtensor.runtime.tensors.aliases import AnyTensor, Axis, Data, Operand, S, T
from typedtensor.runtime.tensors.conversion import to_argument
from typedtensor.runtime.tensors.explaining import explained
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.runtime.tensors.wrapping import as_result, as_tensor


class UniqueAll(NamedTuple, Generic[T]):
    values: Tensor[Any, T]
    indices: Tensor[Any, int]
    inverse_indices: Tensor[Any, int]
    counts: Tensor[Any, int]


class UniqueCounts(NamedTuple, Generic[T]):
    values: Tensor[Any, T]
    counts: Tensor[Any, int]


class UniqueInverse(NamedTuple, Generic[T]):
    values: Tensor[Any, T]
    inverse_indices: Tensor[Any, int]


@overload
def count_nonzero(x: AnyTensor, /, axis: None = None, *, keepdims: Literal[False] = False) -> int: ...
@overload
def count_nonzero(x: AnyTensor, /, axis: Axis | None = None, *, keepdims: bool = False) -> Tensor[Any, int]: ...
@explained("count_nonzero")
def count_nonzero(x: AnyTensor, /, axis: Any = None, *, keepdims: Any = False) -> Any:
    """How many elements are true."""
    return as_result(np.count_nonzero(x._array, axis, keepdims=keepdims))


@explained("nonzero")
def nonzero(x: AnyTensor, /) -> tuple[Tensor[Any, int], ...]:
    """For each axis, the positions of the true elements."""
    return tuple(map(as_tensor, x._array.nonzero()))


@explained("searchsorted")
def searchsorted(
    x1: AnyTensor, x2: Operand, /, side: Literal["left", "right"] = "left", sorter: Data | None = None
) -> Any:
    """Where each element of `x2` would go in the sorted vector `x1`."""
    return as_result(x1._array.searchsorted(to_argument(x2), side, None if sorter is None else to_argument(sorter)))


@explained("isin")
def isin(x1: Tensor[S, Any], x2: Operand, /, *, invert: bool = False) -> Tensor[S, bool]:
    """Whether each element of `x1` is among those of `x2`."""
    return as_tensor(np.isin(x1._array, to_argument(x2), invert=invert))


@explained("unique_values")
def unique_values(x: Tensor[Any, T], /) -> Tensor[Any, T]:
    """The distinct elements, in no set order."""
    return as_tensor(np.unique_values(x._array))


@explained("unique_counts")
def unique_counts(x: Tensor[Any, T], /) -> UniqueCounts[T]:
    """The distinct elements, and how often each occurs."""
    return UniqueCounts(*map(as_tensor, np.unique_counts(x._array)))


@explained("unique_inverse")
def unique_inverse(x: Tensor[Any, T], /) -> UniqueInverse[T]:
    """The distinct elements, and the indices into them that rebuild `x`."""
    return UniqueInverse(*map(as_tensor, np.unique_inverse(x._array)))


@explained("unique_all")
def unique_all(x: Tensor[Any, T], /) -> UniqueAll[T]:
    """The distinct elements, where each first occurs, the indices that rebuild `x`, and how often each occurs."""
    return UniqueAll(*map(as_tensor, np.unique_all(x._array)))
