"""Arithmetic and indexing on arrays that are too large to unroll."""

import operator

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import assert_same, assert_unrolls, outcome

OPERATIONS = [operator.add, operator.sub, operator.mul, operator.truediv]


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("size", [100, 104, 111])
def test_arithmetic_gives_numpys_bits(operation, size):
    a, b = np.random.default_rng(size).normal(size=(2, size))
    a[[3, -1]] = np.inf
    assert_unrolls(lambda a, b: operation(a, b), a, b)
    assert_same(tt.unroll(lambda a, b: operation(a, b))(a, b), operation(a, b), tolerance=0)


@pytest.mark.parametrize("operation", OPERATIONS)
def test_an_error_of_arithmetic_in_any_place_ends_as_in_numpy(operation):
    unrolled = tt.unroll(lambda a, b: operation(a, b))
    for place in (0, 50, 97, 102):
        for pair in [(1e308, 1e308), (1e308, -1e308), (1.0, 0.0), (0.0, np.inf), (np.inf, np.inf), (np.inf, -np.inf)]:
            a, b = np.ones((2, 103))
            a[place], b[place] = pair
            assert_same(outcome(unrolled, a, b), outcome(operation, a, b))


@pytest.mark.parametrize("shape", [(6, 10), (6, 3, 5)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32])
def test_long_rows_by_an_index_array(shape, dtype):
    table = (100 * np.random.default_rng(0).normal(size=shape)).astype(dtype)
    for rows in (np.array([5, -6, 2, 2, -1]), np.array([[0, 1], [4, 3]], np.uint8)):
        assert_unrolls(lambda table, rows: table[rows], table, rows)


@pytest.mark.parametrize("row", [6, -7, 2**62])
def test_a_long_row_that_does_not_exist(row):
    unrolled, table = tt.unroll(lambda table, rows: table[rows]), np.ones((6, 10))
    unrolled(table, np.array([0, 1]))
    with pytest.raises(IndexError):
        unrolled(table, np.array([0, row]))


def test_the_derivative_of_long_rows():
    def picked(x, rows):
        return np.outer(x, np.arange(10.0))[rows]

    rows = np.array([2, 0, -1])
    expected = np.stack([picked(direction, rows) for direction in np.eye(3)], axis=-1)
    assert_same(tt.jacobian(picked)(np.ones(3), rows), expected)
