"""The type parameter syntax of Python 3.12."""

from typing import assert_type

import numpy as np

import typedtensor as tt
from typedtensor import Add, L, Matrix, Shape, Tensor, Vector

type Floats[*Dims] = np.ndarray[tuple[*Dims], np.dtype[np.float64]]
type Lifted[N: int] = Vector[Add[N, L[1]], float]


def lift[N: int](x: Vector[N, float]) -> Lifted[N]:
    return tt.linalg.to_homogeneous(x)


def project[*Batch, N: int, K: int](x: Floats[*Batch, N], w: Floats[N, K]) -> Floats[*Batch, K]:
    return np.tanh(x) @ w


class Linear[N: int, K: int]:
    def __init__(self, weight: Matrix[N, K, float]) -> None:
        self.weight = weight

    def __call__[*Batch](self, x: Tensor[Shape[*Batch, N], float]) -> Tensor[Shape[*Batch, K], float]:
        return x @ self.weight


class Stack[*Batch]:
    def __init__(self, *sizes: *Batch) -> None:
        self.sizes = sizes

    def total(self, x: Floats[*Batch, L[2]]) -> Floats[*Batch]:
        return x.sum(axis=-1)


def uses() -> None:
    assert_type(lift(lift(tt.zeros((2,)))), Lifted[L[3]])
    assert_type(project(np.ones((5, 2)), np.ones((2, 3))), Floats[L[5], L[3]])
    assert_type(Stack(4, 3).total(np.ones((4, 3, 2))), Floats[L[4], L[3]])
    layers = [Linear(tt.ones((2, 3))), Linear(tt.ones((3, 4)))]
    layers[1](layers[0](tt.ones((2,))))
    Linear(tt.ones((2, 3)))(tt.ones((5, 3)))  # error
