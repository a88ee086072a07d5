"""`scipy.sparse.linalg`."""

from typing import Final

from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.operands import as_array, as_size
from typedtensor.libraries.row import Result
from typedtensor.libraries.scipy.sparse.operands import common_element, is_sparse, known_shape, row, shape_of
from typedtensor.shapes.dims import UNKNOWN, Dims
from typedtensor.shapes.linalg import solve, square
from typedtensor.values.kinds import FALSE, SOME_INT, TRUE, Array, Family, Value


def _solution(matrix: Value, right: Value) -> Dims:
    """The matrix may be any linear operator."""
    own = known_shape(matrix)
    return solve(own if own and len(own) == 2 else (UNKNOWN, UNKNOWN), shape_of(right, least_rank=1))


def _direct(matrix: Value, right: Value) -> Value:
    """One column is taken for a vector."""
    shape, element = _solution(matrix, right), common_element(matrix, right)
    if shape[1:] in ((), (1,)):
        return Array(shape[:1], element)
    return Array(shape, element) if isinstance(shape[1], int) and not is_sparse(right) else UNKNOWN


def _iterative(matrix: Value, right: Value) -> Result:
    return [Array(_solution(matrix, right)[:1], common_element(matrix, right)), SOME_INT]


def _inverse(matrix: Value) -> Value:
    if not is_sparse(matrix):
        return UNKNOWN
    shape = square(shape_of(matrix), "inv")
    if shape == (1, 1) or as_array(matrix).family is Family.SPARSE_MATRIX:
        return UNKNOWN  # One gives a dense vector. For the other, the format decides the class.
    return Array(shape, common_element(matrix), Family.SPARSE_ARRAY)


def _eigenpairs(matrix: Value, count: Value, with_vectors: Value) -> Result:
    """A dense matrix may be handed to `eigh`, which gives every pair."""
    if not is_sparse(matrix) or with_vectors not in (TRUE, FALSE):
        return UNKNOWN
    size, element = square(shape_of(matrix), "eigsh")[0], common_element(matrix)
    values = Array((as_size(count),), element)
    return [values, Array((size, as_size(count)), element)] if with_vectors == TRUE else values


def _singular_triplets(matrix: Value, count: Value, with_vectors: Value) -> Result:
    (rows, columns), rank, element = shape_of(matrix, least_rank=2), as_size(count), common_element(matrix)
    if with_vectors == TRUE and as_array(matrix).family is not Family.MATRIX:
        return [Array(shape, element) for shape in ((rows, rank), (rank,), (rank, columns))]
    return Array((rank,), element) if with_vectors == FALSE else UNKNOWN


ROWS: Final[dict[str, AnyRow]] = {
    "linalg.spsolve": row("A: value, b: value, permc_spec, use_umfpack", _direct),
    "linalg.cg linalg.cgs linalg.bicg linalg.bicgstab linalg.gmres linalg.minres": row(
        "A: value, b: value, x0, **kwargs", _iterative
    ),
    "linalg.inv": row("A: value", _inverse),
    "linalg.eigsh": row(
        "A: value, k: value = 6, M, sigma, which, *, return_eigenvectors: value = True, **kwargs", _eigenpairs
    ),
    "linalg.svds": row(
        "A: value, k: value = 6, ncv, tol, which, *, return_singular_vectors: value = True, **kwargs",
        _singular_triplets,
    ),
}
