"""The vocabulary of shape annotations. All of it is standard typing and evaluates at run time."""

# `Shape` is `tuple` under another name, and no alias, because checkers refuse `Alias[int, ...]`.
from builtins import tuple as Shape
from typing import Any, TypeAlias, TypeVar
from typing import Literal as L

import numpy as np

from typedtensor.runtime.tensors.dimensions import Add, FloorDiv, Mul, Size, Sub
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.runtime.validation.array_likes import AnyArray, AnySequence, Shape_co

__all__ = ["Add", "Array", "ArrayLike", "FloorDiv", "L", "Matrix", "Mul", "Shape", "Size", "Sub", "Vector"]

M = TypeVar("M", bound=int)
N = TypeVar("N", bound=int)
S = TypeVar("S", bound=tuple[Any, ...])
E = TypeVar("E")
Scalar = TypeVar("Scalar", bound=np.generic)


Vector: TypeAlias = Tensor[Shape[N], E]
Matrix: TypeAlias = Tensor[Shape[M, N], E]
Array: TypeAlias = np.ndarray[S, np.dtype[Scalar]]
ArrayLike: TypeAlias = AnyArray[Shape_co] | AnySequence[Shape_co]
