"""`scipy.linalg`. Most functions take a stack of matrices, and a scalar or a vector as a matrix of one row."""

from collections.abc import Callable, Sequence
from functools import partial

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.libraries.elements import promoted
from typedtensor.libraries.operands import as_items, as_size, may_be_none
from typedtensor.libraries.readers import read_data
from typedtensor.libraries.row import Result, Row
from typedtensor.libraries.scipy import special_matrices
from typedtensor.libraries.scipy.elements import ALWAYS_COMPLEX, ALWAYS_REAL, COMPUTED
from typedtensor.libraries.scipy.subpackage import describe
from typedtensor.shapes import linalg
from typedtensor.shapes.axes import pad_rank
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, minimum, product
from typedtensor.shapes.sizes import same_size
from typedtensor.values.kinds import SOME_BOOL, Array, Items, Value


def _square(shape: Dims, operation: str) -> Dims:
    return linalg.square(pad_rank(shape, 2), operation)


def _matrices(shape: Dims) -> tuple[Dims, Dim, Dim]:
    return linalg.matrices(pad_rank(shape, 2), "")


def _batch(operation: str, *shapes: Dims) -> Dims:
    return broadcast(*(shape[:-2] for shape in shapes), operation=f"the leading axes of {operation}")


def _alike(operation: str, *shapes: Dims | None) -> Dims:
    """The shape of square matrices that must all be of one size."""
    first, *others = (_square(shape, operation) for shape in shapes if shape is not None)
    size = first[-1]
    for other in others:
        size = same_size(size, other[-1], f"call {operation} with {{}} and {{}}", first, other)
    return (*_batch(operation, first, *others), size, size)


def _part(pair: Value, place: int, case: Case) -> Dims:
    """An array among the factors that another function has returned."""
    return read_data(pair.items[place] if isinstance(pair, Items) and len(pair.items) == 2 else UNKNOWN, case)


def _solve(matrix: Dims, right: Dims) -> Dims:
    """A matrix of one element only divides."""
    matrix, right = pad_rank(matrix, 2), right or (1,)
    return linalg.solve((*matrix[:-2], *right[-2:][:1] * 2) if product(matrix) == 1 else matrix, right)


def _solve_factored(factors: Value, right: Dims, case: Case) -> Dims:
    return _solve(_part(factors, 0, case), right)


def _solve_banded(bands: Dims, right: Dims) -> Dims:
    batch, _, size = _matrices(bands)
    return _solve((*batch, size, size), right)


def _solve_toeplitz(first_column: Value, right: Dims, case: Case) -> Result:
    is_pair = isinstance(first_column, Items) and not first_column.is_list
    column = _part(first_column, 0, case) if is_pair else read_data(first_column, case)
    return linalg.solve(column * 2, right) if len(column) == 1 and len(right) in (1, 2) else UNKNOWN


def _least_squares(matrix: Dims, right: Dims, driver: Value) -> Result:
    """The residues are empty or not according to the rank, and one driver finds no singular values."""
    batch, rows, columns = _matrices(matrix)
    right = right or (1,)
    same_size(rows, right[-2:][0], "solve {} against {}", matrix, right, what="row counts")
    batch = _batch("lstsq", matrix, right)
    values = (*batch, minimum(rows, columns)) if driver in (None, "gelsd", "gelss") else UNKNOWN
    return [(*batch, columns, *right[1:][-1:]), UNKNOWN, UNKNOWN, values]


def _riccati(operation: str, a: Dims, b: Dims, q: Dims, r: Dims) -> Dims:
    states, b, r = _alike(operation, a, q), pad_rank(b, 2), _square(r, operation)
    size = same_size(states[-1], b[-2], f"call {operation} with a {{}} and b {{}}", a, b, what="row counts")
    same_size(b[-1], r[-1], f"call {operation} with b {{}} and r {{}}", b, r, what="column counts")
    return (*_batch(operation, states, b, r), size, size)


def _discrete_lyapunov(a: Dims, q: Dims) -> Result:
    """The equation is solved for `q` flattened, which may have any shape if `a` has one element."""
    if a[-2:] == (1, 1) or min(len(a), len(q)) < 2 or (product(q[-2:]) == product(a[-2:]) and q[-2:] != a[-2:]):
        return UNKNOWN
    return _alike("solve_discrete_lyapunov", a, q)


def _sylvester(a: Dims, b: Dims, q: Dims) -> Result:
    if min(len(a), len(b), len(q)) < 2:
        return UNKNOWN
    a, b = _square(a, "solve_sylvester"), _square(b, "solve_sylvester")
    rows = same_size(a[-1], q[-2], "call solve_sylvester with a {} and q {}", a, q, what="row counts")
    columns = same_size(b[-1], q[-1], "call solve_sylvester with b {} and q {}", b, q, what="column counts")
    return (*_batch("solve_sylvester", a, b, q), rows, columns)


def _eigenvalues(a: Dims, b: Dims | None, homogeneous: bool) -> Dims:
    *batch, _, size = _alike("eig", a, b)
    return (*batch, 2, size) if homogeneous else (*batch, size)


def _eigen(a: Dims, b: Dims | None, left: bool, right: bool, homogeneous: bool) -> Result:
    values = _eigenvalues(a, b, homogeneous)
    return [values, *[_alike("eig", a, b)] * (left + right)] if left or right else values


def _count_between(bounds: Value) -> Dim:
    """How many indices lie from the first to the last."""
    pair = as_items(bounds) or ()
    return as_size(pair[1]) - as_size(pair[0]) + 1 if len(pair) == 2 else UNKNOWN


def _hermitian(a: Dims, b: Dims | None, values_only: bool, by_index: Value, by_value: bool) -> Result:
    *batch, _, size = _alike("eigh", a, b)
    count = UNKNOWN if by_value else size if by_index is None else _count_between(by_index)
    return (*batch, count) if values_only else [(*batch, count), (*batch, size, count)]


def _selected(batch: Dims, size: Dim, values_only: bool, select: Value, bounds: Value) -> Result:
    count = size if select == "a" else _count_between(bounds) if select == "i" else UNKNOWN
    return (*batch, count) if values_only else [(*batch, count), (*batch, size, count)]


def _banded(bands: Dims, values_only: bool, select: Value, bounds: Value) -> Result:
    batch, _, size = _matrices(bands)
    return _selected(batch, size, values_only, select, bounds)


def _tridiagonal(diagonal: Dims, beside: Dims, values_only: bool, select: Value, bounds: Value) -> Result:
    if len(diagonal) != 1 or len(beside) != 1:
        return UNKNOWN
    same_size(diagonal[0] - 1, beside[0], "put diagonal {} beside {}, which must be one shorter", diagonal, beside)
    return _selected((), diagonal[0], values_only, select, bounds)


def _svd(shape: Dims, full_matrices: bool, with_vectors: bool) -> Result:
    return linalg.svd(shape, full_matrices) if with_vectors else Array(linalg.singular_values(shape), "floating")


def _lu(shape: Dims, permutes_l: bool, as_indices: bool) -> Result:
    batch, rows, columns = _matrices(shape)
    rank = minimum(rows, columns)
    factors = [(*batch, rows, rank), (*batch, rank, columns)]
    if permutes_l:
        return factors
    return [Array((*batch, rows), "integer") if as_indices else Array((*batch, rows, rows), "floating"), *factors]


def _lu_factor(shape: Dims) -> Result:
    batch, rows, columns = _matrices(shape)
    return [(*batch, rows, columns), (*batch, minimum(rows, columns))] if len(shape) > 1 else UNKNOWN


def _qr(shape: Dims, mode: str, pivoting: bool) -> Result:
    if mode not in ("full", "economic", "r") or (mode == "r" and len(shape) > 2):
        return UNKNOWN
    factors = linalg.qr(shape, complete=mode != "economic")[mode == "r" :]
    return [*factors, Array((*shape[:-2], shape[-1]), "integer")] if pivoting else factors


def _rq(shape: Dims, mode: str) -> Result:
    batch, rows, columns = linalg.matrices(shape, "rq")
    inner = minimum(rows, columns) if mode == "economic" else columns
    return (*batch, rows, inner) if mode == "r" else [(*batch, rows, inner), (*batch, inner, columns)]


def _polar(shape: Dims, side: str) -> Result:
    batch, rows, columns = linalg.matrices(shape, "polar")
    return [shape, (*batch, columns, columns) if side == "right" else (*batch, rows, rows)]


def _pseudo_inverse(shape: Dims, with_rank: bool) -> Result:
    inverse = linalg.pseudo_inverse(shape)
    return [inverse, UNKNOWN] if with_rank else inverse


def _norm(shape: Dims, order: Value, axes: Sequence[int] | None, keepdims: bool) -> Dims:
    return linalg.norm(shape, not may_be_none(order), axes, keepdims)


def _procrustes(a: Dims, b: Dims) -> Result:
    for axis in (-2, -1):
        same_size(pad_rank(a, 2)[axis], pad_rank(b, 2)[axis], "align {} with {}", a, b)
    batch = _batch("orthogonal_procrustes", a, b)
    return [(*batch, *pad_rank(a, 2)[-1:] * 2), batch]


def _khatri_rao(a: Dims, b: Dims) -> Dims:
    (_, upper, columns), (_, lower, others) = linalg.matrices(a, "khatri_rao"), linalg.matrices(b, "khatri_rao")
    columns = same_size(columns, others, "take the Khatri-Rao product of {} and {}", a, b, what="column counts")
    return (*_batch("khatri_rao", a, b), upper * lower, columns)


def _unless_given(shape: Dims, given: bool, operation: str) -> Dims:
    """The argument `disp` adds an estimate of the error to the result."""
    if given or len(shape) < 2:
        raise Unreadable
    return _square(shape, operation)


def _of_square(operation: str, rule: Callable[..., Result]) -> Callable[..., Result]:
    """A rule that is given its first argument once that is found to be square."""
    return lambda shape, *options: rule(_square(shape, operation), *options)


_REST = "**kwargs"
_CHECKS = "overwrite_a, check_finite"
_SUBSET = f"subset_by_index: value = None, subset_by_value: given = None, {_REST}"
_SELECT = "select: value = 'a', select_range: value = None"

ROWS: dict[str, AnyRow] = {
    **special_matrices.ROWS,
    "inv": Row(f"a: data, {_CHECKS}, {_REST}", partial(linalg.square, operation="inv"), COMPUTED),
    "cholesky": Row(f"a: data, lower, {_CHECKS}", partial(_square, operation="cholesky"), COMPUTED),
    **{
        name: Row("A: data", partial(_square, operation=name), COMPUTED)
        for name in ("expm", "cosm", "sinm", "tanm", "coshm", "sinhm", "tanhm")
    },
    **{
        name: Row("A: data, disp: given = None", partial(_unless_given, operation=name), None)
        for name in ("logm", "sqrtm", "signm")
    },
    "funm": Row("A: data, func, disp: given = None", partial(_unless_given, operation="funm"), None),
    "fractional_matrix_power": Row("A: data, t", partial(_square, operation="fractional_matrix_power"), None),
    "expm_frechet": Row(
        "A: data, E: data, method, compute_expm: flag = True, check_finite",
        lambda a, e, both: [_alike("expm_frechet", a, e)] * 2 if both else _alike("expm_frechet", a, e),
        COMPUTED,
    ),
    "det": Row(f"a: data, {_CHECKS}", _of_square("det", lambda a: a[:-2]), COMPUTED),
    "norm": Row("a: data, ord: value = None, axis: axes?, keepdims: flag = False, check_finite", _norm, "floating"),
    "pinv": Row("a: data, *, atol, rtol, return_rank: flag = False, check_finite", _pseudo_inverse, COMPUTED),
    "pinvh": Row(
        "a: data, atol, rtol, lower, return_rank: flag = False, check_finite",
        _of_square("pinvh", _pseudo_inverse),
        COMPUTED,
    ),
    "solve": Row(f"a: data, b: data, lower, overwrite_a, overwrite_b, {_REST}", _solve, COMPUTED),
    "solve_triangular": Row(f"a: data, b: data, trans, lower, unit_diagonal, {_REST}", _solve, COMPUTED),
    "solve_banded": Row(f"l_and_u, ab: data, b: data, {_REST}", _solve_banded, COMPUTED),
    "solveh_banded": Row(f"ab: data, b: data, {_REST}", _solve_banded, COMPUTED),
    "cho_solve": Row("c_and_lower: value, b: data, overwrite_b, check_finite", _solve_factored, None, takes_case=True),
    "lu_solve": Row(f"lu_and_piv: value, b: data, trans, {_REST}", _solve_factored, None, takes_case=True),
    "cho_solve_banded": Row(
        f"cb_and_lower: value, b: data, {_REST}",
        lambda factors, right, case: _solve_banded(_part(factors, 0, case), right),
        None,
        takes_case=True,
    ),
    "solve_toeplitz": Row("c_or_cr: value, b: data, check_finite", _solve_toeplitz, None, takes_case=True),
    "solve_circulant": Row(
        "c: data, b: data, singular, tol", lambda c, b: _solve(c * 2, b) if len(c) == len(b) == 1 else UNKNOWN, COMPUTED
    ),
    "lstsq": Row(
        "a: data, b: data, cond, overwrite_a, overwrite_b, check_finite, lapack_driver: value = None",
        _least_squares,
        [COMPUTED, ALWAYS_REAL],
    ),
    **{
        name: Row("a: data, b: data, q: data, r: data, e, s, balanced", partial(_riccati, name), COMPUTED)
        for name in ("solve_continuous_are", "solve_discrete_are")
    },
    **{
        name: Row("a: data, q: data", partial(_alike, name), COMPUTED)
        for name in ("solve_continuous_lyapunov", "solve_lyapunov")
    },
    "solve_discrete_lyapunov": Row(
        "a: data, q: data, method",
        _discrete_lyapunov,
        COMPUTED,
    ),
    "solve_sylvester": Row("a: data, b: data, q: data", _sylvester, COMPUTED),
    "cho_factor": Row(
        f"a: data, lower, {_CHECKS}",
        _of_square("cho_factor", lambda a: [a, SOME_BOOL if len(a) == 2 else UNKNOWN]),
        COMPUTED,
    ),
    "cholesky_banded": Row(f"ab: data, {_REST}", lambda ab: ab if len(ab) > 1 else UNKNOWN, COMPUTED),
    "lu": Row(f"a: data, permute_l: flag = False, {_CHECKS}, p_indices: flag = False", _lu, COMPUTED),
    "lu_factor": Row(f"a: data, {_CHECKS}", _lu_factor, [COMPUTED, "integer"]),
    "ldl": Row(
        f"A: data, lower, {_REST}", _of_square("ldl", lambda a: [a, a, a[:-1]]), [COMPUTED, COMPUTED, "integer"]
    ),
    "qr": Row("a: data, overwrite_a, lwork, mode: text = 'full', pivoting: flag = False, check_finite", _qr, COMPUTED),
    "rq": Row("a: data, overwrite_a, lwork, mode: text = 'full', check_finite", _rq, COMPUTED),
    "qr_update": Row(
        f"Q: data, R: data, u, v, {_REST}", lambda q, r: [q, r] if len(q) == len(r) == 2 else UNKNOWN, None
    ),
    "polar": Row("a: data, side: text = 'right'", _polar, COMPUTED),
    "svd": Row(
        f"a: data, full_matrices: flag = True, compute_uv: flag = True, {_REST}",
        _svd,
        [COMPUTED, ALWAYS_REAL, COMPUTED],
    ),
    "svdvals": Row(f"a: data, {_CHECKS}", linalg.singular_values, ALWAYS_REAL),
    "orth": Row("A: data, rcond", lambda a: (*a[:-1], UNKNOWN), COMPUTED),
    "null_space": Row(f"A: data, rcond, {_REST}", lambda a: (*a[:-2], *a[-1:], UNKNOWN), COMPUTED),
    "subspace_angles": Row("A: data, B: data", lambda a, b: (*_batch("subspace_angles", a, b), UNKNOWN), ALWAYS_REAL),
    "schur": Row(
        "a: data, output, lwork, overwrite_a, sort: given = None, check_finite",
        _of_square("schur", lambda a, is_sorted: [a, a, UNKNOWN] if is_sorted else [a, a]),
        None,
    ),
    "rsf2csf": Row("T: data, Z: data, check_finite", lambda t, z: [_alike("rsf2csf", t, z)] * 2, ALWAYS_COMPLEX),
    "qz": Row(f"A: data, B: data, output, {_REST}", lambda a, b: [_alike("qz", a, b)] * 4, None),
    "ordqz": Row(
        f"A: data, B: data, {_REST}",
        lambda a, b: [*[(both := _alike("ordqz", a, b))] * 2, *[both[:-1]] * 2, both, both],
        None,
    ),
    "hessenberg": Row(
        f"a: data, calc_q: flag = False, {_CHECKS}",
        _of_square("hessenberg", lambda a, with_q: [a, a] if with_q else a),
        None,
    ),
    "matrix_balance": Row(
        "A: data, permute, scale, separate: flag = False, overwrite_a",
        _of_square("matrix_balance", lambda a, separate: [a, UNKNOWN if separate else a]),
        None,
    ),
    "eig": Row(
        "a: data, b: data?, left: flag = False, right: flag = True, overwrite_a, overwrite_b, check_finite, "
        "homogeneous_eigvals: flag = False",
        _eigen,
        [ALWAYS_COMPLEX, None],
    ),
    "eigvals": Row(f"a: data, b: data?, {_CHECKS}, homogeneous_eigvals: flag = False", _eigenvalues, ALWAYS_COMPLEX),
    "eigh": Row(f"a: data, b: data?, *, eigvals_only: flag = False, {_SUBSET}", _hermitian, [ALWAYS_REAL, COMPUTED]),
    "eigvalsh": Row(
        f"a: data, b: data?, *, {_SUBSET}", lambda a, b, *subset: _hermitian(a, b, True, *subset), ALWAYS_REAL
    ),
    "eig_banded": Row(
        f"a_band: data, lower, eigvals_only: flag = False, overwrite_a_band, {_SELECT}",
        _banded,
        [ALWAYS_REAL, COMPUTED],
    ),
    "eigvals_banded": Row(
        f"a_band: data, lower, overwrite_a_band, {_SELECT}", lambda a, *select: _banded(a, True, *select), ALWAYS_REAL
    ),
    "eigh_tridiagonal": Row(
        f"d: data, e: data, eigvals_only: flag = False, {_SELECT}, {_REST}", _tridiagonal, ALWAYS_REAL
    ),
    "eigvalsh_tridiagonal": Row(
        f"d: data, e: data, {_SELECT}, {_REST}", lambda d, e, *select: _tridiagonal(d, e, True, *select), ALWAYS_REAL
    ),
    "orthogonal_procrustes": Row("A: data, B: data, check_finite", _procrustes, [COMPUTED, ALWAYS_REAL]),
    "khatri_rao": Row("a: data, b: data", _khatri_rao, promoted),
}

LIBRARY = describe("linalg", ROWS)
