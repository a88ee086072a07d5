"""Results for variables, batches, classes of elements and unknown ranks, which generated programs do not have."""

from fractions import Fraction
from typing import Any, TypeVar, TypeVarTuple, assert_type

import typedtensor as tt
from typedtensor import Add, Elems, L, Matrix, Mul, Shape, Size, Sub, Tensor, UnitVector, Vector

M = TypeVar("M", bound=int)
N = TypeVar("N", bound=int)
E = TypeVar("E")
S = TypeVar("S", bound=tuple[Any, ...])
Batch = TypeVarTuple("Batch")


def classes(exact: Matrix[N, N, Fraction], any_kind: Matrix[M, N, E]) -> None:
    assert_type(tt.linalg.inv(exact * Fraction(1, 2) + 1), Matrix[N, N, Fraction])
    assert_type(tt.linalg.det(exact), Fraction)
    assert_type(tt.linalg.norm(exact), float)
    assert_type(tt.tensor([[Fraction(1), 2]]), Matrix[L[1], L[2], Fraction])
    assert_type(any_kind.append(any_kind[0]), Matrix[Add[M, L[1]], N, E])
    assert_type(any_kind.elems(), Elems[Mul[M, N], E])


def variables(x: Matrix[M, N, float], whole: Tensor[S, int], k: int) -> None:
    assert_type(x.remove(k), Matrix[Sub[M, L[1]], N, float])
    assert_type(whole.zip(whole), Elems[Size[S], tuple[int, int]])
    assert_type(whole / 2, Tensor[S, float])
    assert_type(x.tolist(), list[list[float]])
    assert_type(tt.zeros((2,), whole.dtype), Vector[L[2], int])
    assert_type(Matrix[int, L[3], float].from_flat(range(6)), Matrix[L[2], L[3], float])
    for row in x:
        assert_type(tt.linalg.normalize(row), UnitVector[N, float])
    for element in x.elems():
        assert_type(element, float)


def batches(points: Tensor[Shape[*Batch, N], float]) -> None:
    assert_type(points.sum(axis=-1), Tensor[Shape[*Batch], float])
    assert_type(points[..., 0], Tensor[Shape[*Batch], float])
    assert_type(tt.linalg.to_homogeneous(points), Tensor[Shape[*Batch, Add[N, L[1]]], float])


def unknown_rank(vague: Tensor[Any, float], x: Matrix[M, N, float]) -> float:
    """What is certain to keep an axis stays a tensor, and what may be an element is accepted as one."""
    assert_type((x @ vague).sum(), float)
    assert_type(vague[0, :].sum(), float)
    element: float = vague[0, 1]
    product: float = vague @ vague
    return element + product
