from typing import TypeVar

import numpy as np

import typedtensor as tt
from typedtensor import Array, ArrayLike, L, Shape

N = TypeVar("N", bound=int)


def sums(points: ArrayLike[Shape[N, L[3]]]) -> Array[Shape[N], np.float64]:
    return np.asarray(points, dtype=np.float64) @ np.ones(3)


def accepted() -> None:
    from_lists = sums([[1, 2, 3], [4, 5, 6]])
    print(from_lists + sums(np.ones((2, 3))) + sums(tt.tensor([[1.0, 2.0, 3.0]])) + sums(((1, 2, 3),)))


def refused() -> None:
    sums([[1, 2]])  # error
