"""What generics alone can catch is caught, on the marked lines. Nothing else is reported."""

from fractions import Fraction
from typing import Any, TypeVar, TypeVarTuple, assert_type

import numpy as np

import typedtensor as tt
from typedtensor import Add, Array, L, Matrix, Shape, Tensor, Vector

M = TypeVar("M", bound=int)
N = TypeVar("N", bound=int)
K = TypeVar("K", bound=int)
Batch = TypeVarTuple("Batch")

Wide = Matrix[L[2], L[3], float]
Tall = Matrix[L[3], L[2], float]
Point = Vector[L[3], float]


def length(point: Point) -> float:
    return float(tt.linalg.norm(point))


def rejected(
    wide: Wide, tall: Tall, point: Point, x: Matrix[M, N, float], stack: Tensor[Shape[K, L[2], L[3]], float]
) -> None:
    wide.zip(tall)  # error
    wide.zip_with(point, max)  # error
    _ = wide @ wide  # error
    _ = tall @ point  # error
    _ = point @ wide  # error
    _ = x @ x  # error
    _ = stack @ wide  # error
    _ = stack @ stack  # error
    length(wide @ point)  # error
    length(wide)  # error
    tt.linalg.dot(point, wide @ point)  # error
    _ = wide + "text"  # error


def products(
    wide: Wide, tall: Tall, point: Point, x: Matrix[M, N, float], y: Matrix[N, K, float]
) -> Matrix[M, K, float]:
    square: Matrix[L[2], L[2], float] = wide @ tall
    pair: Vector[L[2], float] = wide @ point
    number: float = point @ point
    number = (point - point) @ (point + point)
    pair = point @ tall + number
    square = wide @ wide.T + square * pair
    _ = wide @ np.ones((3, 2)), [1.0, 2.0] @ wide
    return x @ y


def batches(
    x: Tensor[Shape[*Batch, M, N], float], y: Tensor[Shape[*Batch, N, K], float], w: Matrix[N, K, float]
) -> Tensor[Shape[*Batch, M, K], float]:
    _: Tensor[Shape[*Batch, M, K], float] = x @ y.mT.mT
    _ = (x + x) @ w
    _ = tt.zeros(x.shape) @ w
    return x @ w


def unknown_sizes(
    rows: Matrix[int, int, float], anything: Tensor[Shape[int, ...], float], tall: Tall, vague: Matrix[Any, Any, float]
) -> None:
    _ = rows @ tall, tall @ rows, anything @ tall, tall @ anything, rows @ rows, vague @ tall, tall @ vague


def computed(x: Matrix[M, N, float], v: Vector[N, float]) -> Matrix[Add[M, L[1]], N, float]:
    first: float = v[0]
    total: float = x.sum() + x[0, 0] + tt.sqrt(first)
    for row in x:
        v = v + row * total
    return tt.exp(x).append(v) * np.float32(2)


def elements(wide: Wide, exact: Vector[N, Fraction]) -> Vector[N, Fraction]:
    assert_type(wide.map(str), Matrix[L[2], L[3], str])
    assert_type(wide.astype(np.float32), Matrix[L[2], L[3], np.float32])
    assert_type(wide.foldr(lambda x, text: text + str(x), ""), str)
    assert_type(wide.at[0].set(1.0), Wide)
    assert_type(Wide.unzip(wide.zip(wide)), tuple[Wide, Wide])
    return Fraction(1, 2) * exact + exact * Fraction(1, 3)


def border(value: object, array: Array[Shape[N, L[3]], np.float64]) -> Point:
    if tt.is_shaped(value, Point):
        return value
    return Point(np.sum(Matrix[int, L[3], float](array), axis=0))
