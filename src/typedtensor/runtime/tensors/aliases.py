"""Type variables and parameter types that the signatures of tensor operations share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, TypeVarTuple

import numpy as np

if TYPE_CHECKING:
    from decimal import Decimal
    from numbers import Number

    from typedtensor.runtime.tensors.tensor import Tensor

S = TypeVar("S", bound=tuple[Any, ...])
E = TypeVar("E", covariant=True)
T = TypeVar("T")
U = TypeVar("U")
M = TypeVar("M", bound=int)
N = TypeVar("N", bound=int)
K = TypeVar("K", bound=int)
Batch = TypeVarTuple("Batch")
Stack = TypeVarTuple("Stack")

NDArray: TypeAlias = np.ndarray[Any, Any]
AnyTensor: TypeAlias = "Tensor[Any, Any]"
Scalar: TypeAlias = "complex | np.generic[Any] | Number | Decimal"
Data: TypeAlias = "Tensor[Any, Any] | NDArray | list[Any] | tuple[Any, ...]"
Operand: TypeAlias = "Data | Scalar"
Int: TypeAlias = "int | np.integer[Any]"
Ints: TypeAlias = "Int | tuple[Any, ...] | Sequence[Int]"
"""A shape. The items of `*Batch` are not known to be integers, so a tuple may hold anything."""
Axis: TypeAlias = "Int | tuple[Int, ...]"
ElementType: TypeAlias = "type[Any] | np.dtype[Any] | str"
