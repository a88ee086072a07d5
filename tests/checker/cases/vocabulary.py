"""Names that the cases share."""

from typing import Any, TypeAlias, TypeVar, TypeVarTuple

import numpy as np

M = TypeVar("M", bound=int)
N = TypeVar("N", bound=int)
K = TypeVar("K", bound=int)
S = TypeVar("S", bound=tuple[Any, ...])
Batch = TypeVarTuple("Batch")

F: TypeAlias = np.dtype[np.float64]
Vec: TypeAlias = np.ndarray[tuple[N], F]
Mat: TypeAlias = np.ndarray[tuple[M, N], F]
Arr: TypeAlias = np.ndarray[tuple[*Batch], F]
