"""Kernels against LAPACK on hard matrices, and against NumPy where values are not finite."""

import itertools
import math

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import assert_same, layouts, needs_llvmlite, outcome, when_compiled

SIZES = range(1, 7)
DTYPES = [np.float64, np.float32]


def hard_matrices(size, dtype):
    """Random, ill-conditioned, badly scaled, permutation, huge and tiny matrices."""
    rng, limits = np.random.default_rng(size), np.finfo(dtype)
    for digits in np.linspace(0, limits.precision - 1, 30):
        left, right = np.linalg.qr(rng.normal(size=(2, size, size))).Q
        yield left * np.logspace(0, -digits, size) @ right
        yield rng.normal(size=(size, size)) * 10 ** rng.uniform(-digits, digits, size)
        yield rng.normal(size=(size, size)) * 10 ** rng.uniform(-digits, digits, (size, 1)) / 10**digits
        yield rng.permutation(np.eye(size))
    for scale in (1e16, 1e-16, limits.max / 1e3, limits.tiny * 1e3):
        yield (rng.normal(size=(size, size)) + 3 * np.eye(size)) * float(scale)


def backward_error(matrix, solution, right_side):
    matrix, solution = matrix.astype(np.longdouble), np.asarray(solution, np.longdouble)
    return float(abs(matrix @ solution - right_side).max() / (abs(matrix).max() * abs(solution).max()))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("size", SIZES)
def test_residuals_are_within_ten_times_those_of_lapack(size, dtype):
    floor, identity = float(np.finfo(dtype).eps) / 4, np.eye(size, dtype=dtype)
    for matrix in (matrix.astype(dtype) for matrix in hard_matrices(size, dtype)):
        tensor, right_side = tt.tensor(matrix), matrix[:, 0] + matrix[:, -1] / 3
        for ours, lapacks, right in [
            (tt.linalg.inv(tensor), np.linalg.inv(matrix), identity),
            (tt.linalg.solve(tensor, tt.tensor(right_side)), np.linalg.solve(matrix, right_side), right_side),
        ]:
            assert ours.dtype == dtype
            assert backward_error(matrix, ours, right) <= 10 * max(backward_error(matrix, lapacks, right), floor)
        determinant, warnings = outcome(np.linalg.det, matrix)
        tolerance = max(1e-12, size * np.finfo(float).eps * np.linalg.cond(matrix.astype(float)), 4 * floor)
        assert outcome(tt.linalg.det, tensor) == (pytest.approx(float(determinant), rel=tolerance, abs=0), warnings)


@pytest.mark.parametrize("size", SIZES)
def test_cholesky_factors_as_well_as_lapack_and_fails_when_it_does(size):
    for root in hard_matrices(size, np.float32):
        matrix = root @ root.T
        ours, lapacks = outcome(tt.linalg.cholesky, tt.tensor(matrix))[0], outcome(np.linalg.cholesky, matrix)[0]
        if lapacks is np.linalg.LinAlgError:
            assert ours is lapacks
        else:
            errors = [backward_error(np.asarray(factor), factor.T, matrix) for factor in (ours, lapacks)]
            assert errors[0] <= 10 * max(errors[1], np.finfo(float).eps / 4)


@pytest.mark.parametrize("size", SIZES[1:])
def test_singular_matrices_end_exactly_as_in_numpy(size):
    rng, raised = np.random.default_rng(size), 0
    for _ in range(200):
        matrix = rng.integers(-9, 10, (size, size - 1)) @ rng.integers(-9, 10, (size - 1, size)) / rng.choice([1, 10])
        expected, _ = outcome(np.linalg.inv, matrix)
        raised += expected is np.linalg.LinAlgError
        assert_same(outcome(lambda m: np.asarray(tt.linalg.inv(m)), tt.tensor(matrix))[0], expected, tolerance=0)
        assert tt.linalg.det(tt.tensor(matrix)) == np.linalg.det(matrix)
    assert raised


def test_a_determinant_survives_partial_products_out_of_range():
    for diagonal in ([1e-200, 1e-200, 1e200, 1e200], [1e200, 1e200, 1e-200, 1e-200]):
        assert when_compiled(tt.linalg.det, tt.tensor(np.diag(diagonal))) == pytest.approx(1)


@pytest.mark.parametrize(("dtype", "scale"), [(float, 1e200), (float, 1e-200), (np.float32, 1e30), (np.float32, 1e-30)])
def test_norms_neither_overflow_nor_vanish(dtype, scale):
    vector = tt.tensor(np.array([3 * scale, 4 * scale], dtype))
    assert when_compiled(tt.linalg.norm, vector) == pytest.approx(5 * scale, rel=1e-6, abs=0)
    assert when_compiled(tt.linalg.normalize, vector).tolist() == pytest.approx([0.6, 0.8])
    assert tt.linalg.norm(vector * 0) == 0
    with pytest.raises(ValueError, match="zero vector"):
        tt.linalg.normalize(vector * 0)


SPECIAL = [0.0, -0.0, 1.5, -2.0, 1e308, math.inf, -math.inf, math.nan]


@pytest.mark.parametrize(
    "function",
    [
        lambda v: v[0] / v[1],
        lambda v: 1 / (1 / v),
        lambda v: np.sqrt(v) + np.log(v[::-1]),
        lambda v: np.arctan(v * 10),
        lambda v: (np.maximum(v, 0), v.min(), v.argmax(), np.sign(v), np.clip(v, -1, np.inf)),
        lambda v: np.where(v > 0, np.sqrt(v), 0),
        lambda v: (np.isnan(v), np.isfinite(v).all(), np.nan_to_num(v)),
        lambda v: (v % v[::-1], v // v[::-1]),
        lambda v: v ** v[::-1],
        lambda v: v.astype(np.float32),
        lambda v: (v @ v, np.linalg.norm(v)),
        lambda v: np.linalg.solve(np.diag(v), np.ones(2)),
        lambda v: (np.linalg.solve(np.eye(2) + 1, v), np.linalg.lstsq(np.eye(2) + 1, v)[0]),
        lambda v: [np.linalg.cholesky(np.diag(v)), 0][1],
        lambda v: [float(v[0]) / float(v[1]), 0][1],
        lambda v: math.sqrt(v[0]) + math.exp(v[1]),
        lambda v: max(v[0], v[1]),
        lambda v: np.dot(np.stack([v, v]), v[0]),
    ],
)
def test_special_values_give_the_results_warnings_and_errors_of_numpy(function):
    unrolled = tt.unroll(function)
    for vector in map(np.array, itertools.product(SPECIAL, repeat=2)):
        assert_same(outcome(unrolled, vector), outcome(function, vector))


def test_errstate_is_obeyed():
    ones, zeros = tt.ones((3,)), tt.zeros((3,))
    when_compiled(tt.divide, ones, ones)
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        tt.divide(ones, zeros)
    with np.errstate(divide="ignore"):
        assert outcome(lambda: tt.divide(ones, zeros).tolist()) == ([math.inf] * 3, [])


def test_a_handler_in_the_body_sees_the_singular_matrix():
    @tt.unroll
    def inverse_or_zeros(matrix):
        try:
            return np.linalg.inv(matrix)
        except np.linalg.LinAlgError:
            return np.zeros((2, 2))

    assert inverse_or_zeros(np.eye(2) * 2).tolist() == [[0.5, 0], [0, 0.5]]
    assert inverse_or_zeros(np.ones((2, 2))).tolist() == [[0, 0], [0, 0]]


@needs_llvmlite
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_layout_gives_the_same_bits(dtype):
    unrolled = tt.unroll(lambda a, b: np.linalg.inv(a @ b) + b[0].sum())
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 3, 5)).astype(dtype), rng.normal(size=(5, 3)).astype(dtype)
    expected = unrolled(a, b)
    for other_a, other_b in zip(layouts(a), layouts(b), strict=True):
        assert_same(unrolled(other_a, other_b), expected, tolerance=0)
    assert len(unrolled.compiled) == 1
