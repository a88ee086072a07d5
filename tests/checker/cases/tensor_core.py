"""Zips, folds and subtensors on fixed shapes."""

import operator
from fractions import Fraction
from typing import Any, assert_type, reveal_type

import numpy as np

import typedtensor as tt
from typedtensor import Elems, L, Matrix, Shape, Tensor, UnitVector, Vector

Block = Tensor[Shape[L[2], L[3], L[4]], float]


def computed_types(a: Block) -> None:
    assert_type(a.size, L[24])
    assert_type(a.ndim, L[3])
    assert_type(len(a), L[2])
    assert_type(a.shape, tuple[L[2], L[3], L[4]])
    assert_type(a.zip(a), Elems[L[24], tuple[float, float]])
    assert_type(a.zip_with(a, lambda x, y: x < y), Tensor[Shape[L[2], L[3], L[4]], bool])
    assert_type(a.map(round)[0], Matrix[L[3], L[4], int])
    assert_type(a.map(Fraction).sum(axis=0).T, Matrix[L[4], L[3], Fraction])
    assert_type(a[1, 2, 3], float)
    assert_type(a[:, 1:, ::2].size, L[8])
    assert_type(a.subtensor_elems(0), Elems[L[12], float])
    assert_type(a.subtensor_elems(0)[11], float)
    assert_type(a.fold_map(str, tt.Monoid("", operator.add)), str)
    assert_type(Block.from_flat(range(24)), Block)
    assert_type(tt.tensor([[1, 2, 3]]) / 2, Matrix[L[1], L[3], float])
    assert_type(2 * tt.ones((2,), dtype=np.float32), Vector[L[2], np.float32])
    assert_type(tt.linalg.normalize(a[0, 0]), UnitVector[L[4], float])
    assert_type([row for row in a[0]], list[Vector[L[4], float]])
    assert_type(a.at[0].set(a[1]), Block)
    reveal_type(len(a[0]))  # note: Revealed type is "Literal[3]"


def wrong_assertion(a: Block) -> None:  # not run
    assert_type(a[0], Matrix[L[4], L[3], float])  # from mypy  # error


def zips(a: Block) -> None:
    a.zip(a.T)  # error: Cannot zip (2, 3, 4) with (4, 3, 2): sizes 2 and 4 differ on axis 0  [shape]


def indices(a: Block) -> None:
    a[2]  # error: Index 2 is out of range for axis 0 of (2, 3, 4)  [shape-index]
    a[2]  # type: ignore[shape-index]
    a.zip(a[0])  # type: ignore[shape]


def elements(a: Block) -> None:
    x, y, z = a.subtensor_elems(0, 0)  # error: Cannot unpack 4 elements into 3 names  [shape]


def ragged() -> None:
    tt.tensor([[1.0, 2.0], [3.0]])  # error


def wrong_count() -> None:
    Block.from_flat(range(23))  # error


def wrong_data() -> None:
    Vector[L[3], float]([1.0, 2.0])  # error


def unknown_sizes(a: Block) -> Matrix[L[5], L[3], float]:
    data: Any = np.ones((5, 3))
    loaded = Matrix[int, L[3], float](data)
    anything: Tensor[Shape[int, ...], float] = a
    assert_type(loaded @ a[0], Matrix[int, L[4], float])
    assert_type(anything + 1, Tensor[Shape[int, ...], float])
    return loaded


def narrowing(a: Block) -> None:
    value: object = a[0]
    if tt.is_shaped(value, Matrix[L[3], L[4], float]):
        assert_type(value.T, Matrix[L[4], L[3], float])
        value @ value  # error


def given_to_numpy(a: Block) -> None:
    np.dot(a[0], np.ones(3))  # error
