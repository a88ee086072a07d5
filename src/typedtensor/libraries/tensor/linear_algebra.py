"""The functions of `typedtensor.linalg`, and the products that `typedtensor` has too."""

import functools
from collections.abc import Mapping
from dataclasses import replace

from typedtensor.libraries import AnyRow
from typedtensor.libraries.elements import ElementRule
from typedtensor.libraries.row import Result
from typedtensor.libraries.tensor import promotion
from typedtensor.libraries.tensor.promotion import divided, exact, promoted, spread
from typedtensor.libraries.tensor.row import ElementRow, ReductionRow, TensorRow
from typedtensor.shapes import linalg, products, subtensors
from typedtensor.shapes.axes import length, matrix_transpose
from typedtensor.shapes.blocks import one_block_diagonal
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims
from typedtensor.shapes.einsum import einsum
from typedtensor.shapes.reductions import reduce
from typedtensor.shapes.sizes import same_size
from typedtensor.values.kinds import SOME_INT, Family, Items, Value


def _dot(left: Dims, right: Dims) -> Dims:
    same_size(length(left, "dot"), length(right, "dot"), "take the dot product of {} and {}", left, right)
    return ()


def _minor(shape: Dims, row: Dim, column: Dim) -> Dims:
    return subtensors.minor_matrix(linalg.square(shape, "A minor"), row, column)[:-2]


def _square(name: str, element: ElementRule, options: str = "") -> AnyRow:
    return TensorRow(f"x: array{options}", functools.partial(linalg.square, operation=name), element)


def _eigenvalues(name: str, element: ElementRule) -> AnyRow:
    return TensorRow("x: array", lambda shape: linalg.eigen(shape, name)[0], element)


def _qr(shape: Dims, mode: str) -> Result:
    return linalg.qr(shape, mode == "complete")


def _matrix_power(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """Only a negative power divides, so for integers the element type depends on the sign."""
    if len(args) != 2:
        return UNKNOWN
    return (_POWER_OF_ANY_SIGN if not isinstance(args[1], int) else _POWERS[args[1] < 0])(args[:1], {})


def _least_squares(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """Of its results only the rank is a number."""
    results = _LEAST_SQUARES(args, kwargs)
    if not isinstance(results, Items):
        return results
    solution, residuals, _, singular_values = results.items
    return replace(results, items=(solution, residuals, SOME_INT, singular_values))


_POWERS = [_square("matrix_power", promoted), _square("matrix_power", divided)]
_POWER_OF_ANY_SIGN = _square("matrix_power", lambda ops: promoted(ops) if promoted(ops) == divided(ops) else None)
_TWO = "x1: array, x2: array"
_LEAST_SQUARES = TensorRow(
    f"{_TWO}, rcond",
    linalg.least_squares,
    [promotion.solved, promotion.solved_magnitude],
    names=("solution", "residuals", "rank", "singular_values"),
)
_EIGEN = ("eigenvalues", "eigenvectors")
_REDUCED = "x: array, axis: axes?, *, keepdims: flag = False"

ROWS: dict[str, AnyRow] = {
    "matmul linalg.matmul": ElementRow(_TWO, products.matmul, promoted),
    "matrix_transpose linalg.matrix_transpose": TensorRow("x: array", matrix_transpose),
    "vecdot linalg.vecdot": ElementRow(f"{_TWO}, *, axis: axis = -1", products.vecdot, promoted),
    "tensordot linalg.tensordot": ElementRow(f"{_TWO}, axes: axis_pairs = 2", products.tensordot, promoted),
    "einsum": ElementRow("subscripts: subscripts, *operands: operands, optimize", einsum, promotion.joined),
    "linalg.dot": ElementRow(_TWO, _dot, promoted),
    "linalg.cross": TensorRow(f"{_TWO}, *, axis: axis = -1", products.cross, promoted),
    "linalg.outer": TensorRow(_TWO, products.outer, promoted),
    "linalg.diagonal": TensorRow("x: array, *, offset: size = 0", linalg.diagonal),
    "linalg.trace": ElementRow("x: array, *, offset, dtype", linalg.trace, promotion.summed),
    "linalg.det": ElementRow("x: array", linalg.determinant, exact),
    "linalg.inv": _square("inv", divided),
    "linalg.solve": TensorRow(_TWO, linalg.solve, promotion.solved),
    "linalg.solve_triangular": TensorRow(f"{_TWO}, *, lower, unit_diagonal", linalg.solve, promotion.solved),
    "linalg.lstsq": _least_squares,
    "kron linalg.kron": TensorRow(_TWO, products.kron, promoted),
    "block_diag linalg.block_diag": TensorRow("*blocks: operands", one_block_diagonal, promotion.joined),
    "linalg.matrix_power": _matrix_power,
    "linalg.minor_matrix": TensorRow("x: array, row: size, column: size", subtensors.minor_matrix),
    "linalg.minor linalg.cofactor": ElementRow("x: array, row: size, column: size", _minor, exact),
    "linalg.cofactor_matrix": _square("cofactor_matrix", exact),
    "linalg.adjugate": _square("adjugate", exact),
    "linalg.cholesky": _square("cholesky", divided, ", *, upper"),
    "linalg.qr": TensorRow("x: array, mode: text = 'reduced'", _qr, divided, names=("Q", "R")),
    "linalg.svd": TensorRow(
        "x: array, full_matrices: flag = True", linalg.svd, [divided, spread, divided], names=("U", "S", "Vh")
    ),
    "linalg.svdvals": TensorRow("x: array", linalg.singular_values, spread),
    "linalg.eigh": TensorRow("x: array", lambda shape: linalg.eigen(shape, "eigh"), [spread, divided], names=_EIGEN),
    "linalg.eigvalsh": _eigenvalues("eigvalsh", spread),
    "linalg.eig": TensorRow("x: array", linalg.eigen, promotion.spectral, names=_EIGEN),
    "linalg.eigvals": _eigenvalues("eigvals", promotion.spectral),
    "linalg.pinv": TensorRow("x: array, *, rtol", linalg.pseudo_inverse, divided),
    "linalg.matrix_rank": ElementRow(
        "x: array, *, rtol", lambda shape: linalg.matrices(shape, "matrix_rank")[0], "int64"
    ),
    "linalg.slogdet": ElementRow(
        "x: array",
        lambda shape: [linalg.determinant(shape, "slogdet")] * 2,
        [divided, spread],
        names=("sign", "logabsdet"),
    ),
    "linalg.norm": ReductionRow(
        "x: array, ord: given = None, axis: axes?, keepdims: flag = False", linalg.norm, promotion.length
    ),
    "linalg.vector_norm": ReductionRow(f"{_REDUCED}, ord", reduce, promotion.length),
    "linalg.matrix_norm": ElementRow("x: array, *, keepdims: flag = False, ord", linalg.matrix_norm, promotion.length),
    "linalg.squared_norm": ReductionRow.like("sum", promotion.summed_magnitude),
    "linalg.normalize": TensorRow(
        "x: array", lambda shape: (length(shape, "normalize"),), promotion.direction, Family.UNIT_VECTOR
    ),
    "linalg.to_homogeneous": TensorRow("x: array", subtensors.to_homogeneous),
    "linalg.from_homogeneous": TensorRow("x: array", subtensors.from_homogeneous, divided),
}
