"""The vocabulary of shape annotations. All of it is standard typing and evaluates at run time."""

# `Shape` is `tuple` under another name, and no alias, because checkers refuse `Alias[int, ...]`.
from builtins import tuple as Shape
from typing import Any, Generic, TypeAlias, TypeVar
from typing import Literal as L

import numpy as np

from typedtensor.tensors.tensor import Tensor

__all__ = ["Add", "Array", "FloorDiv", "L", "Matrix", "Mul", "Shape", "Size", "Sub", "Vector"]

M = TypeVar("M", bound=int)
N = TypeVar("N", bound=int)
S = TypeVar("S", bound=tuple[Any, ...])
E = TypeVar("E")
Scalar = TypeVar("Scalar", bound=np.generic)


class Add(int, Generic[M, N]):
    """The dimension `M + N`."""


class Sub(int, Generic[M, N]):
    """The dimension `M - N`."""


class Mul(int, Generic[M, N]):
    """The dimension `M * N`."""


class FloorDiv(int, Generic[M, N]):
    """The dimension `M // N`."""


class Size(int, Generic[S]):
    """The number of elements in the shape `S`, as a dimension."""


Vector: TypeAlias = Tensor[Shape[N], E]
Matrix: TypeAlias = Tensor[Shape[M, N], E]
Array: TypeAlias = np.ndarray[S, np.dtype[Scalar]]
