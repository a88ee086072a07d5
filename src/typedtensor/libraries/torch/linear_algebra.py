"""`torch.linalg`, and its older spellings in `torch`."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Final

from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.elements import ElementRule
from typedtensor.libraries.readers import read_given
from typedtensor.libraries.row import Result
from typedtensor.libraries.torch.elements import COMPLEX_FLOAT, FLOAT, counted, real, same
from typedtensor.libraries.torch.reductions import reduce
from typedtensor.libraries.torch.row import TorchRow
from typedtensor.shapes import linalg
from typedtensor.shapes.axes import matrix_transpose, require_rank
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Dim, Dims, minimum, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.linalg import determinant, eigen, matrices, square
from typedtensor.shapes.sizes import exceeds, same_shape, same_size
from typedtensor.values.kinds import Number, Value


def _solve_matrices(matrix: Dims, right: Dims, is_left: bool = True) -> Dims:
    """`AX = B`, or else `XA = B`."""
    require_rank(right, "The right-hand side of solve", 2)
    return linalg.solve(matrix, right) if is_left else matrix_transpose(linalg.solve(matrix, matrix_transpose(right)))


def _is_vectors(matrix: Dims, right: Dims) -> bool:
    """Whether a right-hand side is one vector, or one for each matrix."""
    if len(right) == 1 or (right == matrix[:-1] and UNKNOWN not in right):
        return True
    if len(right) == len(matrix) - 1 and not any(map(differ, right, matrix)):
        raise Unreadable
    return False


def _solve(matrix: Dims, right: Dims, is_left: bool) -> Dims:
    if _is_vectors(square(matrix, "solve"), right) and is_left:
        return linalg.solve(matrix, (*right, 1))[:-1]
    return _solve_matrices(matrix, right, is_left)


def _solve_factored(factors: Dims, pivots: Dims, right: Dims, is_left: bool = True) -> Dims:
    same_shape(square(factors, "solve")[:-1], pivots, "solve with rows of {} and pivots of {}")
    return _solve_matrices(factors, right, is_left)


def _solve_triangular(right: Dims, matrix: Dims) -> list[Dims]:
    solution = _solve_matrices(matrix, right)
    return [solution, solution[:-2] + matrix[-2:]]


def _least_squares(matrix: Dims, right: Dims, driver: Value) -> Result:
    """All but the solution may be empty, by the driver, whose default depends on the device."""
    batch, rows, columns = matrices(matrix, "lstsq")
    require_rank(right, "The right-hand side of lstsq", len(matrix) - 1, len(matrix))
    is_vectors = _is_vectors(matrix, right)
    other_batch, other_rows, count = matrices((*right, 1) if is_vectors else right, "The right-hand side of lstsq")
    same_size(rows, other_rows, "solve {} against {}", matrix, right, what="row counts")
    leading = broadcast(batch, other_batch, operation="the leading axes of lstsq")
    solution = (*leading, columns) if is_vectors else (*leading, columns, count)
    if not isinstance(driver, str) or leading != batch:
        return [solution, ANY_SHAPE, ANY_SHAPE, ANY_SHAPE]
    residuals = (0,) if driver == "gelsy" or exceeds(columns + 1, rows) else ANY_SHAPE
    values = linalg.singular_values(matrix) if driver in ("gelsd", "gelss") else (0,)
    return [solution, residuals, (0,) if driver == "gels" else batch, values]


def _tolerated(shape: Dims, tolerance: Dims | None, is_hermitian: bool, *others: Dims | None) -> Dims:
    """The leading axes of matrices, together with those of a tolerance for each."""
    batch = matrices(square(shape, "hermitian=True") if is_hermitian and 0 not in shape else shape, "A rank")[0]
    given = [each for each in (tolerance, *others) if each]
    if given and not all(differ(size, 0) for size in shape):
        raise Unreadable
    return broadcast(batch, *given, operation="matrices and their tolerances")


def _lu(shape: Dims, is_pivoted: bool = True) -> list[Dims]:
    """`P`, `L` and `U`."""
    batch, rows, _ = matrices(shape, "lu")
    return [(*batch, rows, rows) if is_pivoted else (0,), *linalg.qr(shape)]


def _lu_factor(shape: Dims, has_info: bool = False) -> list[Dims]:
    return [shape, linalg.singular_values(require_rank(shape, "lu_factor", 2)), shape[:-2]][: 2 + has_info]


def _lu_unpack(shape: Dims, has_data: bool, has_pivots: bool) -> list[Dims]:
    permutation, *factors = _lu(shape, has_pivots)
    return [permutation, *(factors if has_data else [(0,), (0,)])]


def _qr(shape: Dims, mode: str) -> list[Dims]:
    orthogonal, triangular = linalg.qr(shape, mode == "complete")
    return [(0,) if mode == "r" else orthogonal, triangular]


def _old_svd(shape: Dims, is_reduced: bool, has_vectors: bool) -> list[Dims]:
    left, values, right = linalg.svd(shape, not (is_reduced and has_vectors))
    return [left, values, matrix_transpose(right)]


def _low_rank(shape: Dims, rank: Dim | None) -> list[Dims]:
    batch, rows, columns = matrices(shape, "A decomposition of low rank")
    kept = minimum(6 if rank is None else rank, minimum(rows, columns))
    return [(*batch, rows, kept), (*batch, kept), (*batch, columns, kept)]


def _householder(shape: Dims, scales: Dims) -> Dims:
    batch, rows, columns = matrices(shape, "householder_product")
    same_shape(
        batch, require_rank(scales, "The scales of reflectors", 1)[:-1], "pair reflectors of {} with scales of {}"
    )
    if exceeds(columns, rows) or exceeds(scales[-1], columns):
        raise ShapeError(f"Cannot multiply {scales[-1]} reflectors of {show(shape)}")
    return shape


def _apply_reflectors(shape: Dims, scales: Dims, other: Dims, is_left: bool) -> Dims:
    batch, rows, _ = matrices(shape, "ormqr")
    same_shape(
        batch, require_rank(scales, "The scales of reflectors", 1)[:-1], "pair reflectors of {} with scales of {}"
    )
    same_shape(batch, matrices(other, "ormqr")[0], "apply reflectors of {} to matrices of {}")
    same_size(rows, other[-2 if is_left else -1], "apply reflectors {} to {}", shape, other)
    if exceeds(scales[-1], rows):
        raise ShapeError(f"Cannot apply {scales[-1]} reflectors of {show(shape)}")
    return other


def _norm(shape: Dims, order: Value, axes: Sequence[int] | None, keepdim: bool, case: Case) -> Dims:
    if axes == () or (not shape and order is None):
        return reduce(shape, axes, keepdim)
    result = linalg.norm(shape, read_given(order, case), axes, keepdim) if shape or axes is None else ()
    _require_order(order, shape, is_matrix=len(shape if axes is None else axes) == 2)
    return result


def _matrix_norm(shape: Dims, order: Value, axes: Sequence[int], keepdim: bool) -> Dims:
    same_size(len(axes), 2, "take a matrix norm of {}", shape, what="the numbers of axes")
    _require_order(order, shape, is_matrix=True)
    return reduce(require_rank(shape, "matrix_norm", 2), axes, keepdim)


def _require_order(order: Value, shape: Dims, is_matrix: bool) -> None:
    """Vectors and matrices have norms of different orders."""
    known = order.value if isinstance(order, Number) else order
    is_of_vectors = isinstance(known, (int, float)) and abs(known) not in (1, 2, math.inf)
    if is_of_vectors if is_matrix else isinstance(known, str):
        subject = "a matrix" if is_matrix else "a vector"
        raise ShapeError(f"Cannot take a norm of order {known} of {show(shape)}: it is taken as {subject}")


def _vander(shape: Dims, columns: Dim | None) -> Dims:
    return (*(shape or (1,)), (shape or (1,))[-1] if columns is None else columns)


def _row(
    rule: Callable[..., Result], more: str = "", element: ElementRule | list[ElementRule] = same, names: str = ""
) -> TorchRow:
    """Of one stack of matrices. Further parameters that have no say in the shape need not be listed."""
    return TorchRow(f"input: data{more and ', '}{more}, *args, **kwargs", rule, element, names=tuple(names.split()))


def _square(name: str) -> TorchRow:
    return _row(partial(square, operation=name))


def _with_info(name: str, names: str) -> TorchRow:
    return _row(lambda shape: [square(shape, name), shape[:-2]], "", [same, "int32"], f"{names} info")


_TOLERANT: Final = "input: data, {}: condition?, hermitian: flag = False, *, atol: condition?, rtol: condition?"
_SOLVE: Final = "B: data, *, left: flag = True, upper, unitriangular, check_errors"
_SIGN_AND_LOG: Final = _row(lambda shape: [determinant(shape, "slogdet")] * 2, "", [same, FLOAT], "sign logabsdet")
_PIVOTED: Final[list[ElementRule]] = [same, "int32"]

SHARED: dict[str, AnyRow] = {
    **{name: _square(name) for name in ("inverse", "cholesky_inverse", "matrix_exp", "matrix_power")},
    "cholesky": _row(lambda shape: shape if 0 in shape else square(shape, "cholesky")),
    "det logdet": _row(determinant),
    "slogdet": _SIGN_AND_LOG,
    "pinverse": _row(linalg.pseudo_inverse),
    "trace": _row(lambda shape: require_rank(shape, "trace", 2, 2)[:0], "", counted),
    "svd": _row(_old_svd, "some: flag = True, compute_uv: flag = True", [same, FLOAT, same], "U S V"),
    "qr": _row(lambda shape, is_reduced: linalg.qr(shape, not is_reduced), "some: flag = True", same, "Q R"),
    "geqrf": _row(_lu_factor, "", same, "a tau"),
    "orgqr": _row(_householder, "input2: data"),
    "ormqr": _row(_apply_reflectors, "input2: data, input3: data, left: flag = True"),
    "lu": _row(_lu_factor, "pivot, get_infos: flag = False", _PIVOTED),
    "lu_solve": _row(
        lambda right, factors, pivots: _solve_factored(factors, pivots, right), "LU_data: data, LU_pivots: condition"
    ),
    "cholesky_solve": _row(lambda right, matrix: _solve_matrices(matrix, right), "input2: data"),
    "triangular_solve": _row(_solve_triangular, "A: data", same, "solution cloned_coefficient"),
}
FUNCTIONS: dict[str, AnyRow] = {
    **{f"linalg.{name}": _square(name) for name in ("inv", "cholesky", "matrix_exp", "matrix_power")},
    "linalg.inv_ex": _with_info("inv", "inverse"),
    "linalg.cholesky_ex": _with_info("cholesky", "L"),
    "linalg.det": _row(determinant),
    "linalg.slogdet": _SIGN_AND_LOG,
    "linalg.pinv": TorchRow(_TOLERANT.format("rcond"), lambda *args: (*_tolerated(*args), *args[0][:-3:-1])),
    "linalg.eig": _row(eigen, "", COMPLEX_FLOAT, "eigenvalues eigenvectors"),
    "linalg.eigh": _row(partial(eigen, operation="eigh"), "", [FLOAT, same], "eigenvalues eigenvectors"),
    "linalg.eigvals": _row(lambda shape: square(shape, "eigvals")[:-1], "", COMPLEX_FLOAT),
    "linalg.eigvalsh": _row(lambda shape: square(shape, "eigvalsh")[:-1], "", FLOAT),
    "linalg.svd": _row(linalg.svd, "full_matrices: flag = True", [same, FLOAT, same], "U S Vh"),
    "linalg.svdvals": _row(linalg.singular_values, "", FLOAT),
    "svd_lowrank pca_lowrank": _row(_low_rank, "q: size?"),
    "linalg.qr": _row(_qr, "mode: text = 'reduced'", same, "Q R"),
    "linalg.lu": TorchRow("input: data, *, pivot: flag = True", _lu, names=("P", "L", "U")),
    "linalg.lu_factor": _row(_lu_factor, "", _PIVOTED, "LU pivots"),
    "linalg.lu_factor_ex": _row(partial(_lu_factor, has_info=True), "", _PIVOTED, "LU pivots info"),
    "lu_unpack": _row(_lu_unpack, "LU_pivots, unpack_data: flag = True, unpack_pivots: flag = True", same, "P L U"),
    "linalg.ldl_factor": _row(lambda shape: _lu_factor(square(shape, "ldl_factor")), "", _PIVOTED, "LD pivots"),
    "linalg.ldl_factor_ex": _row(
        lambda shape: _lu_factor(square(shape, "ldl_factor"), has_info=True), "", _PIVOTED, "LD pivots info"
    ),
    "linalg.lu_solve linalg.ldl_solve": TorchRow(
        "input: data, pivots: condition, B: data, *, left: flag = True, adjoint, hermitian", _solve_factored
    ),
    "linalg.solve": TorchRow(f"A: data, {_SOLVE}", _solve),
    "linalg.solve_ex": TorchRow(
        f"A: data, {_SOLVE}", lambda *args: [_solve(*args), args[0][:-2]], _PIVOTED, names=("result", "info")
    ),
    "linalg.solve_triangular": TorchRow(f"A: data, {_SOLVE}", _solve_matrices),
    "linalg.lstsq": _row(
        _least_squares,
        "b: data, rcond, driver: value = None",
        [same, FLOAT, "int64", FLOAT],
        "solution residuals rank singular_values",
    ),
    "linalg.householder_product": _row(_householder, "tau: data"),
    "linalg.matrix_rank": TorchRow(_TOLERANT.format("tol"), _tolerated, "int64"),
    "linalg.cond": _row(lambda shape: matrices(shape, "cond")[0], "", FLOAT),
    "linalg.norm": TorchRow(
        "input: data, ord: value = None, dim: axes?, keepdim: flag = False", _norm, real, takes_case=True
    ),
    "linalg.vector_norm": TorchRow("x: data, ord, dim: axes?, keepdim: flag = False", reduce, real),
    "linalg.matrix_norm": TorchRow(
        "input: data, ord: value = None, dim: axes = (-2,-1), keepdim: flag = False", _matrix_norm, real
    ),
    "linalg.diagonal": TorchRow("A: data, *, offset: size = 0, dim1: axis = -2, dim2: axis = -1", linalg.diagonal),
    "linalg.tensorinv": _row(linalg.tensor_inverse, "ind: int = 2"),
    "linalg.tensorsolve": _row(linalg.tensor_solve, "other: data, dims: axes?"),
    "linalg.vander": TorchRow("x: data, *, N: size?", _vander, counted),
}
