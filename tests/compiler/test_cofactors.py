"""The inverse of a 4x4 matrix in an unrolled function, which comes from cofactors where they are accurate."""

from fractions import Fraction

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import assert_compiled, assert_same, needs_llvmlite, outcome

pytestmark = needs_llvmlite

inverse = tt.unroll(lambda matrix: np.linalg.inv(matrix))


def rotation(rng, size=4):
    return np.linalg.qr(rng.normal(size=(size, size))).Q


def scales(rng, decades, *shape):
    return 10 ** rng.uniform(-decades, decades, shape)


def transform(rng):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation(rng, 3) * scales(rng, 1), rng.normal(size=3) * scales(rng, 6)
    return matrix


FAMILIES = {
    "products": lambda rng: np.linalg.multi_dot(rng.normal(size=(3, 4, 4))),
    "spread singular values": lambda rng: rotation(rng) * scales(rng, 4, 4) @ rotation(rng),
    "scaled columns": lambda rng: rng.normal(size=(4, 4)) * scales(rng, 150, 4),
    "huge or tiny": lambda rng: rng.normal(size=(4, 4)) * scales(rng, 200),
    "triangular": lambda rng: np.triu(rng.normal(size=(4, 4)) * scales(rng, 1, 4, 4)),
    "transforms": transform,
}


def exact_inverse(matrix):
    rows = np.frompyfunc(Fraction, 1, 1)(np.hstack([matrix, np.eye(4)]))
    for k in range(4):
        pivot = rows[k] / rows[k, k]
        rows = rows - np.outer(rows[:, k], pivot)
        rows[k] = pivot
    return rows[:, 4:].astype(float)


@pytest.mark.parametrize("family", FAMILIES)
def test_it_is_as_accurate_as_the_conditioning_allows(family):
    rng = np.random.default_rng(0)
    matrices = np.stack([FAMILIES[family](rng) for _ in range(60)])
    assert_same(inverse.batched(matrices), np.stack([inverse(matrix) for matrix in matrices]), tolerance=0)
    for matrix in matrices:
        exact, columns = exact_inverse(matrix), abs(matrix).max(axis=0)[:, None]
        bound = (columns * (abs(exact) @ abs(matrix) @ abs(exact))).max()
        assert (columns * abs(inverse(matrix) - exact)).max() < 5 * np.finfo(float).eps * bound


def test_extreme_scales_stay_native():
    matrix = np.random.default_rng(0).normal(size=(4, 4))
    columns = [1e-300, 1e110, 1e110, 1e110], [1e-160, 1e-160, 1e200, 1e100], 1e100, 1e-100
    calls = [(matrix * scale, np.broadcast_to(scale, 4)) for scale in columns]
    assert_compiled(lambda scaled, scale: np.linalg.inv(scaled) * scale[:, None], calls)


def test_a_homogeneous_transform_keeps_its_last_row():
    rng = np.random.default_rng(0)
    assert {inverse(transform(rng))[3].tobytes() for _ in range(200)} == {np.eye(4)[3].tobytes()}
    assert inverse(np.eye(4)).tobytes() == np.eye(4).tobytes()


def test_singular_matrices_end_as_in_numpy():
    rng = np.random.default_rng(0)
    for _ in range(50):
        matrix = rng.integers(-3, 4, (4, 3)) @ rng.integers(-3, 4, (3, 4)) * 0.1
        assert_same(outcome(inverse, matrix), outcome(np.linalg.inv, matrix), tolerance=0)


def test_being_more_accurate_than_lapack_is_not_taken_for_a_fault():
    """Partial pivoting loses seven digits here."""
    matrix = np.array([[0.7, 1e-5, 1e-4, -300], [7, 0.003, -1e-7, 0.3], [7, -1e-5, -1e-7, 0.07], [10, 7e5, -1e3, 0.3]])
    np.testing.assert_allclose(tt.unroll(inverse.__wrapped__)(matrix), exact_inverse(matrix), rtol=1e-12)
