"""A dimension variable stands for every size, unless a guard on the path says otherwise."""

import contextlib
import sys
import unittest
from typing import Literal as L

import numpy as np
import pytest
from numpy.typing import NDArray
from vocabulary import M, Mat, N, Vec


def unguarded(a: Vec[M], b: Vec[N]) -> None:
    a + b  # error


def asserted(a: Vec[M], b: Vec[N]) -> Vec[M]:
    assert len(a) == len(b), "sizes differ"
    return a + b


def raising(x: Mat[M, N]) -> Vec[M]:
    if x.shape[1] != 6:
        raise NotImplementedError
    return x @ np.ones(6)


def raising_then_wrong(x: Mat[L[2], N]) -> None:
    if x.shape[1] != 7:
        return
    x @ np.ones(4)  # error: Cannot multiply (2, 7) @ (4,): inner sizes 7 and 4 differ  [shape]


def exiting(a: Vec[M], b: Vec[N]) -> None:
    if not a.shape == b.shape:
        sys.exit()
    a + b


def only_inside_the_branch(a: Vec[M], b: Vec[N]) -> None:
    if a.size == b.size:
        a + b
    a + b  # error


def in_expressions(a: Vec[M], b: Vec[N]) -> None:
    a + b if len(a) == len(b) else a
    len(a) == len(b) and (a == b).all()
    [a + b for _ in range(2) if len(a) == len(b)]


def either_of_two(a: Vec[M], b: Vec[N]) -> None:
    if len(b) == 1 or len(b) == len(a):
        a + b
    if len(b) in (1, len(a)):
        a + b


def by_elimination(a: Vec[M], b: Vec[N]) -> None:
    if len(a) < len(b):
        b[: len(a)] + a
    elif len(a) > len(b):
        a[: len(b)] + b
    else:
        a + b


def repaired_on_one_path(a: Vec[N]) -> Vec[L[3]]:
    if len(a) != 3:
        a = np.resize(a, 3)
    return a


def arithmetic(a: Vec[M], b: Vec[N]) -> None:
    assert len(a) + 1 == len(b)
    a + b[1:]


def kept_in_a_variable(a: Vec[M], b: Vec[N]) -> None:
    same = a.shape == b.shape
    if same:
        a + b


def _is_square(x: Mat[M, N]) -> bool:
    return x.shape[0] == x.shape[1]


def _check_square(x: Mat[M, N]) -> None:
    assert _is_square(x)


def behind_a_predicate(x: Mat[M, N]) -> None:
    if _is_square(x):
        np.linalg.det(x)


def behind_a_check(x: Mat[M, N]) -> None:
    _check_square(x)
    np.linalg.det(x)


def behind_a_test_assertion(a: Vec[M], b: Vec[N]) -> None:
    np.testing.assert_equal(a.shape, b.shape)
    a + b


def divisibility(x: Vec[N], parts: M) -> None:
    assert len(x) % parts == 0
    x.reshape(parts, -1).reshape(len(x))


def unknown_sizes_are_learnt() -> None:
    x: NDArray[np.float64] = np.loadtxt(["1 2 3", "4 5 6"])
    assert x.ndim == 2 and x.shape[1] == 3
    x @ np.ones(4)  # error


def undecided(x: Vec[N]) -> None:
    x[3]
    x[:2] + np.ones(2)


def expected_failures(a: Vec[L[2]], b: Vec[L[3]]) -> None:
    with pytest.raises(ValueError):
        a + b
    with unittest.TestCase().assertRaises(IndexError):
        a[2]
    with contextlib.suppress(ValueError):
        a @ b
    np.testing.assert_raises(ValueError, lambda: a + b)
    try:
        a + b
    except (KeyError, ValueError):
        pass

    def bad() -> None:
        a + b

    np.testing.assert_raises(ValueError, bad)


def another_failure_is_expected(a: Vec[L[2]], b: Vec[L[3]]) -> None:
    try:
        a + b  # error
    except KeyError:
        pass


def interrupted(a: Vec[L[2]]) -> None:
    try:
        a = np.zeros(3)
        int("three")
        a = np.zeros(2)
    except ValueError:
        a + np.ones(3)


def guards_that_cannot_be_read(x: Mat[M, N], v: Vec[N]) -> None:
    if np.isscalar(v) or v.size == 1:
        v.item()
    if len({len(x), len(v)}) == 1:
        x.T @ v


def guard_in_a_loop(x: Mat[M, N]) -> None:
    if any(size != wanted for size, wanted in zip(x.shape, (6, 6))):
        raise NotImplementedError
    x + np.ones((6, 6))
