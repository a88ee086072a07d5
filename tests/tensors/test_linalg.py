"""Exact linear algebra against its definitions, and floats at the edges of their range."""

import itertools
import math
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import typedtensor as tt


def leibniz(rows):
    def sign(order):
        return (-1) ** sum(a > b for a, b in itertools.combinations(order, 2))

    orders = itertools.permutations(range(len(rows)))
    return sum(sign(order) * math.prod(row[j] for row, j in zip(rows, order, strict=True)) for order in orders)


def random_matrices(element):
    """With many zeros, so that some need pivoting and some are singular."""
    rng = random.Random(0)
    for side in [1, 2, 3, 4, 5] * 12:
        matrix = tt.generate((side, side), lambda *_: rng.choice([0, 0, rng.randint(-999, 999)])).astype(element)
        yield matrix / 7 if element is Fraction else matrix


@pytest.mark.parametrize("element", [int, Fraction])
def test_exact_results_obey_their_definitions(element):
    for matrix in random_matrices(element):
        side, det = len(matrix), tt.linalg.det(matrix)
        assert type(det) is element and det == leibniz(matrix.tolist())
        cofactors = tt.generate((side, side), lambda i, j: tt.linalg.cofactor(matrix, i, j))  # noqa: B023
        assert tt.linalg.cofactor_matrix(matrix).equals(cofactors)
        assert (matrix @ tt.linalg.adjugate(matrix)).equals(det * tt.eye(side, dtype=element))
        if det == 0:
            with pytest.raises(np.linalg.LinAlgError, match="Singular"):
                tt.linalg.inv(matrix)
        else:
            inverse = cofactors.T.map(lambda cofactor: cofactor / det)  # noqa: B023
            assert tt.linalg.inv(matrix).equals(inverse)
            assert tt.linalg.solve(matrix, tt.eye(side, dtype=int)[0]).equals(inverse[:, 0])
            assert {type(x) for x in tt.linalg.inv(matrix).elems()} == {float if element is int else Fraction}


def test_an_integer_determinant_is_never_wrapped():
    assert tt.linalg.det(tt.tensor([[1, 200], [200, 1]], dtype=np.uint8)) == -39999
    large = 2**40 * tt.eye(3, dtype=int)
    assert tt.linalg.det(large) == 2**120
    for overflowing in (tt.linalg.adjugate, lambda matrix: tt.linalg.det(matrix[None])):
        with pytest.raises(ValueError, match="out of range for int64"):
            overflowing(large)


def test_an_integer_matrix_solves_for_fractions():
    solution = tt.linalg.solve(3 * tt.eye(2, dtype=int), tt.tensor([1, 0], dtype=Fraction))
    assert solution.tolist() == [Fraction(1, 3), 0]


def test_a_class_that_rounds_is_pivoted():
    matrix = tt.tensor([[Decimal("1e-40"), 1, 2], [1, 1, 1], [3, 1, 2]])
    assert tt.linalg.det(matrix) == pytest.approx(Decimal(-3))


def test_what_needs_floats_says_so():
    with pytest.raises(TypeError, match=r"cholesky cannot compute with these elements; astype\(float\)"):
        tt.linalg.cholesky(tt.eye(2, dtype=Fraction))


def test_the_empty_matrix_has_determinant_one():
    assert tt.linalg.det(tt.zeros((0, 0), dtype=int)) == 1
    assert tt.linalg.adjugate(tt.zeros((0, 0))).shape == (0, 0)


@pytest.mark.parametrize("side", [3, 9])
@pytest.mark.parametrize("singular", [False, True])
def test_float_adjugates_agree_with_exact_ones(side, singular):
    matrix = tt.tensor(np.random.default_rng(side).integers(-3, 4, (side, side)))
    matrix = matrix.at[0].set(matrix[1]) if singular else matrix
    exact = tt.linalg.adjugate(matrix)
    for factor in (1.0, 1j):
        expected = exact * factor ** (side - 1)
        assert tt.allclose(tt.linalg.adjugate(matrix * factor), expected, atol=1e-9 * abs(exact).max())


@pytest.mark.parametrize(
    ("element", "scale"),
    [(float, 1e200), (float, 1e-200), (float, 2.0**-1074), (complex, 1e200), (np.float32, 1e30), (np.float32, 1e-30)],
)
@pytest.mark.filterwarnings("error")
def test_norms_neither_overflow_nor_vanish(element, scale):
    vector = tt.tensor([3 * scale, 4 * scale], dtype=element)
    close = pytest.approx(5 * scale, rel=1e-6, abs=0)
    assert tt.linalg.norm(vector) == close and tt.linalg.matrix_norm(vector[None]) == close
    assert tt.linalg.norm(tt.stack([vector, 0 * vector]), axis=1).tolist() == [close, 0]
    assert tt.allclose(tt.linalg.normalize(vector), [0.6, 0.8])


def test_norms_of_infinity_and_nan():
    assert tt.linalg.norm(tt.tensor([math.inf, 1.0])) == math.inf
    assert math.isnan(tt.linalg.norm(tt.tensor([math.nan, 1.0])))


def test_the_zero_vector_has_no_direction():
    with pytest.raises(ValueError, match="zero vector"):
        tt.linalg.normalize(tt.zeros((3,)))


@pytest.mark.parametrize(
    "operation",
    [
        lambda m: m @ m + 1,
        lambda m: 2 / m,
        lambda m: m.mean(axis=0),
        lambda m: m.var(axis=1),
        lambda m: m.round(1),
        lambda m: m.at[0].set(1).append([1, 2]),
        lambda m: tt.tril(m) + tt.zeros_like(m),
        lambda m: tt.diag(m[0]),
        lambda m: tt.linalg.matrix_power(m, 0),
        lambda m: tt.linalg.matrix_power(m, -2),
        lambda m: tt.linalg.squared_norm(m, axis=0),
        lambda m: tt.linalg.cross(*tt.linalg.to_homogeneous(m)),
        lambda m: tt.linalg.from_homogeneous(m),
        lambda m: tt.einsum("ij,jk->ik", m, m),
        lambda m: tt.sort(m, descending=True),
        lambda m: tt.sequence((3,), m[0, 0], m[0, 1]),
    ],
)
def test_fractions_stay_fractions(operation):
    matrix = tt.tensor([[1, 2], [4, 5]]) / Fraction(3)
    result = operation(matrix)
    assert {type(x) for x in result.elems()} == {Fraction}
    assert tt.allclose(result.astype(float), operation(matrix.astype(float)))


@pytest.mark.parametrize("compiled", [False, True])
def test_linalg_takes_ndarrays_and_gives_tensors(compiled):
    def residual(m, v):
        return m @ tt.linalg.solve(m, v) - v

    m, v = np.array([[2.0, 1.0], [0.0, 4.0]]), np.array([3.0, 4.0])
    result = (tt.unroll(residual) if compiled else residual)(m, v)
    assert type(result) is np.ndarray and result.tolist() == [0.0, 0.0]
    assert tt.linalg.solve(m, v).equals(tt.ones(2)) and tt.linalg.norm(v) == 5.0


@pytest.mark.parametrize("unit_diagonal", [False, True])
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("side", [1, 4, 131])
def test_solve_triangular_reads_only_its_triangle(side, lower, unit_diagonal):
    rng = np.random.default_rng(side)
    triangle = (np.tril if lower else np.triu)(rng.normal(size=(2, side, side)) / side + 2 * np.eye(side))
    given = np.where(triangle == 0, np.nan, triangle)
    if unit_diagonal:
        triangle[:, range(side), range(side)] = 1
    for right in (rng.normal(size=side), rng.normal(size=(side, 3))):
        solution = tt.linalg.solve_triangular(tt.tensor(given), right, lower=lower, unit_diagonal=unit_diagonal)
        np.testing.assert_allclose(np.asarray(solution), np.linalg.solve(triangle, right), atol=1e-13)


def test_solve_triangular_is_exact_for_fractions_and_refuses_a_zero_on_the_diagonal():
    triangle = tt.tensor([[3, 9], [1, 2]], dtype=Fraction)
    solution = tt.linalg.solve_triangular(triangle, triangle[1], lower=True)
    assert solution.tolist() == [Fraction(1, 3), Fraction(5, 6)]
    assert {type(x) for x in tt.block_diag(triangle, 1).elems()} == {Fraction}
    with pytest.raises(np.linalg.LinAlgError):
        tt.linalg.solve_triangular(tt.tensor([[1.0, 1.0], [5.0, 0.0]]), tt.ones(2))


@pytest.mark.filterwarnings("error")
def test_structured_functions_unroll():
    def fit(a, b):
        square = tt.block_diag(tt.kron(a[:2], a[:1, :1]), 2.0) + tt.eye(3)
        return tt.linalg.solve_triangular(square, b, lower=True), tt.linalg.lstsq(a, b).solution

    a, b = tt.tensor([[1.0, 2.0], [0.5, 4.0], [3.0, -1.0]]), tt.tensor([1.0, 2.0, 3.0])
    assert all(map(tt.allclose, tt.unroll(fit)(a, b), fit(a, b)))
