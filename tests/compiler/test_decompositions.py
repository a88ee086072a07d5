"""`eigh`, `svd`, `qr`, `pinv`, `lstsq` and `sort` in kernels, and the loops for larger matrices, against LAPACK."""

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import assert_compiled, assert_same, assert_unrolls, needs_llvmlite, outcome

EPSILON = np.finfo(float).eps
SHAPES = [(1, 1), (2, 2), (3, 3), (4, 4), (7, 7), (6, 3), (2, 5), (12, 12)]


def hard_matrices(m, n):
    """Random and graded ones, with repeated and with zero singular values, huge and tiny."""
    rng, k = np.random.default_rng(m * n), min(m, n)
    for _ in range(8):
        left, right = np.linalg.qr(rng.normal(size=(m, k))).Q, np.linalg.qr(rng.normal(size=(n, k))).Q
        spectra = [np.ones(k), rng.integers(0, 3, k), np.arange(k) == 0, np.logspace(0, -rng.integers(1, 20), k)]
        yield from (left * spectrum @ right.T for spectrum in [*spectra, 1 + 1e-14 * rng.normal(size=k)])
        yield rng.normal(size=(m, n)) * 10.0 ** rng.integers(-8, 8, n)
        yield rng.integers(-1, 2, (m, n)).astype(float)
    yield from (
        np.zeros((m, n)),
        np.eye(m, n),
        np.ones((m, n)),
        *(rng.normal(size=(m, n)) * s for s in (1e130, 1e-130)),
    )


def size(array):
    return float(abs(array).max(initial=0))


def off_orthonormal(columns):
    return size(columns.T @ columns - np.eye(columns.shape[1]))


def assert_as_good_as_lapack(function, residuals, matrices):
    """Each residual, relative to the matrix, is within 10 times LAPACK's, or 10 rounding errors."""
    unrolled = tt.unroll(function)
    for matrix in matrices:
        ours, lapacks = (
            residuals(matrix / (size(matrix) or 1), size(matrix) or 1, *f(matrix)) for f in (unrolled, function)
        )
        assert all(a <= 10 * max(b, EPSILON) for a, b in zip(ours, lapacks, strict=True)), (matrix, ours, lapacks)
    assert [kernel.tally.declines for kernel in unrolled.compiled] == [0]


@needs_llvmlite
@pytest.mark.parametrize("shape", SHAPES)
def test_svd(shape):
    def residuals(a, scale, u, s, vh):
        assert (np.diff(s) <= 0).all() and s[-1] >= 0
        return size(u[:, : len(s)] * (s / scale) @ vh[: len(s)] - a), off_orthonormal(u), off_orthonormal(vh)

    assert_as_good_as_lapack(lambda a: np.linalg.svd(a), residuals, hard_matrices(*shape))


@needs_llvmlite
@pytest.mark.parametrize("n", [1, 2, 3, 6, 12])
def test_eigh(n):
    def residuals(a, scale, values, vectors):
        assert (np.diff(values) >= 0).all()
        return size(a @ vectors - vectors * (values / scale)), off_orthonormal(vectors)

    symmetric = [s for a in hard_matrices(n, n) for s in (a + a.T, a @ a.T)]
    assert_as_good_as_lapack(lambda a: np.linalg.eigh(a), residuals, symmetric)


@needs_llvmlite
@pytest.mark.parametrize("shape", SHAPES[:-1])
def test_qr(shape):
    def residuals(a, scale, q, r):
        assert not np.tril(r, -1).any()
        return size(q @ (r / scale) - a), off_orthonormal(q)

    matrices = [a for a in hard_matrices(*shape) if not 0 < size(a) < 1e-100]
    assert_as_good_as_lapack(lambda a: np.linalg.qr(a, "complete"), residuals, matrices)
    assert_compiled(lambda a: np.linalg.qr(a), [(np.random.default_rng(0).normal(size=shape),), (np.eye(*shape),)])


@needs_llvmlite
@pytest.mark.parametrize("shape", SHAPES)
def test_pinv_and_lstsq(shape):
    def solved(a):
        return np.linalg.pinv(a, 7e-10), np.linalg.lstsq(a, a.sum(1), 7e-10)[0]

    def residuals(a, scale, inverse, x):
        inverse = inverse * scale
        return size(a @ inverse @ a - a) / max(size(inverse), 1), size(a @ x - a.sum(1)) / max(size(x), 1) / a.shape[1]

    assert_as_good_as_lapack(solved, residuals, hard_matrices(*shape))


def test_lstsq_returns_residuals_only_at_full_rank():
    a, b = np.random.default_rng(0).normal(size=(2, 5, 2))
    assert_compiled(lambda a, b: np.linalg.lstsq(a, b), [(a, b), (np.ones((5, 2)), b)])


@needs_llvmlite
def test_the_largest_component_of_each_vector_is_positive():
    a = np.random.default_rng(1).normal(size=(3, 4))
    vectors = tt.unroll(lambda a: (np.linalg.eigh(a @ a.T)[1].T, np.linalg.svd(a)[2][:3], np.linalg.svd(a.T)[2]))(a)
    assert all((rows.max(1) == abs(rows).max(1)).all() for rows in vectors)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_what_does_not_depend_on_signs_is_numpys(dtype):
    def body(a):
        u, s, vh = np.linalg.svd(a, full_matrices=False)
        values, vectors = np.linalg.eigh(a.mT @ a, "U")
        numbers = np.linalg.matrix_rank(a), np.linalg.cond(a), np.linalg.norm(a[0], "nuc"), np.linalg.pinv(a)
        return u @ vh, s, values, vectors**2, numbers, np.sort(a, 1), a.argsort(), np.median(a, -1)

    assert_unrolls(body, np.random.default_rng(2).normal(size=(2, 4, 3)).astype(dtype))


def test_a_matrix_with_nan_ends_as_in_numpy():
    for function in (lambda a: np.linalg.svd(a)[1], lambda a: np.sort(a), lambda a: np.linalg.eigvalsh(a)):
        matrix = np.array([[1, np.nan], [np.nan, 1]])
        assert_same(outcome(tt.unroll(function), matrix), outcome(function, matrix))


def kalman_update(x, p, h, z):
    s = h @ p @ h.T + np.eye(len(z))
    gain = np.linalg.solve(s, h @ p).T
    factors = np.linalg.cholesky(p), np.linalg.inv(p), np.linalg.slogdet(p).logabsdet, np.einsum("ij,kj->ki", p, h)
    return x + gain @ (z - h @ x), (np.eye(len(x)) - gain @ h) @ p / 2, factors


@pytest.mark.parametrize("n", [10, 23, 50])
def test_larger_products_and_systems_are_loops(n):
    rng = np.random.default_rng(n)
    root = rng.normal(size=(n, n))
    args = rng.normal(size=n), root @ root.T / n + np.eye(n), rng.normal(size=(n + 1, n)), rng.normal(size=n + 1)
    assert_unrolls(kalman_update, *args)
    assert len(tt.unroll(kalman_update).plan(args, {}).program.steps) < 1500


def test_a_large_singular_matrix_ends_as_in_numpy():
    rng, unrolled = np.random.default_rng(0), tt.unroll(lambda a: np.linalg.inv(a))
    for _ in range(10):
        matrix = rng.integers(-3, 4, (12, 11)) @ rng.integers(-3, 4, (11, 12)) * 1.0
        assert_same(outcome(unrolled, matrix)[0], outcome(np.linalg.inv, matrix)[0], tolerance=0)
