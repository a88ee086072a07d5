"""Products and `numpy.linalg`."""

import string
from collections.abc import Mapping, Sequence
from functools import partial

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Case
from typedtensor.libraries.elements import counted, inexact, measured, promoted
from typedtensor.libraries.numpy.matrices import unless_matrix
from typedtensor.libraries.operands import may_be_none
from typedtensor.libraries.outputs import assigned
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes import linalg, products
from typedtensor.shapes.axes import expand_dims
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.dims import UNKNOWN, Dims, minimum, product, show
from typedtensor.shapes.einsum import einsum
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.reductions import reduce
from typedtensor.shapes.sizes import same_shape
from typedtensor.values.kinds import Array, Items, Value

_LABELS: dict[Value, str] = {**dict(enumerate(string.ascii_uppercase + string.ascii_lowercase)), ...: "..."}
_EINSUM = Row(
    "subscripts: subscripts, *operands: operands, out, dtype, order, casting, optimize",
    einsum,
    promoted,
    out=assigned,
)


def _einsum(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """The form in which each operand is followed by a list of numbered labels is spelled as subscripts first."""
    if len(args) < 2 or isinstance(args[0], str):
        return _EINSUM(args, kwargs)
    has_output = len(args) % 2 == 1
    terms = []
    for labels in args[1::2] + args[-1:] * has_output:
        if not isinstance(labels, Items) or not all(label in _LABELS for label in labels.items):
            return UNKNOWN
        terms.append("".join(_LABELS[label] for label in labels.items))
    output = f"->{terms.pop()}" if has_output else ""
    return _EINSUM((",".join(terms) + output, *args[: 2 * len(terms) : 2]), kwargs)


def _matmul_in_place(target: Dims, operand: Dims) -> Dims:
    return same_shape(target, products.matmul(target, operand), "update {} with @= to a product of {}")


def _multi_dot(shapes: Sequence[Dims], has_out: bool) -> Result:
    """Vectors at the ends of a longer chain are written to `out` as a row and a column, but returned flat."""
    result = products.multi_dot(shapes)
    return UNKNOWN if has_out and len(shapes) > 2 and len(result) < 2 else result


def _vecdot(left: Dims, right: Dims, axis: int, keepdims: bool) -> Dims:
    result = products.vecdot(left, right, axis)
    return expand_dims(result, [axis]) if keepdims else result


def _cross(left: Dims, right: Dims, axis_a: int, axis_b: int, axis_c: int, axis: int | None, case: Case) -> Result:
    named = (axis_a, axis_b, axis_c) if axis is None else (axis, axis, axis)
    return case.choose(*products.planar_cross(left, right, *named))


def _taken_as(shape: Dims, hermitian: bool, operation: str) -> Dims:
    return linalg.square(shape, f"A Hermitian {operation}") if hermitian else shape


def _svd(shape: Dims, full_matrices: bool, with_vectors: bool, hermitian: bool) -> Result:
    shape = _taken_as(shape, hermitian, "svd")
    if with_vectors:
        return linalg.svd(shape, full_matrices)
    return Array(linalg.singular_values(shape), "floating")


def _qr(shape: Dims, mode: str) -> Result:
    if mode == "raw":
        batch, rows, columns = linalg.matrices(shape, "qr")
        return Items((Array((*batch, columns, rows)), Array((*batch, minimum(rows, columns)))))
    if mode not in ("reduced", "complete", "r"):
        return UNKNOWN
    factors = linalg.qr(shape, complete=mode == "complete")
    return factors[1] if mode == "r" else factors


def _condition_number(shape: Dims, order: Value) -> Dims:
    """Most norms need the inverse."""
    needs_inverse = order in (1, -1, "fro", "nuc")
    return linalg.determinant(shape, "cond") if needs_inverse else linalg.matrices(shape, "cond")[0]


def _matrix_rank(shape: Dims, tolerance: Dims | None, hermitian: bool, relative: Dims | None) -> Dims:
    if len(shape) < 2:
        return ()
    batch = _taken_as(shape, hermitian, "matrix_rank")[:-2]
    return broadcast(batch, tolerance or (), relative or (), operation="matrix_rank")


def _norm(shape: Dims, order: Value, axes: Sequence[int] | None, keepdims: bool) -> Dims:
    if order in ("fro", "nuc") and len(shape if axes is None else axes) == 1:
        raise ShapeError(f'Cannot take the "{order}" norm of vectors in {show(shape)}: it is defined for matrices')
    return linalg.norm(shape, not may_be_none(order), axes, keepdims)


_GUFUNC = "x1: array, x2: array, out, *, dtype, casting, order, subok, signature"
_PAIR = "self: array, other: array"
_DIAGONAL = "axis1: axis = 0, axis2: axis = 1"

ROWS: dict[str, AnyRow] = {
    "matmul linalg.matmul": Row(_GUFUNC, products.matmul, promoted, out=assigned),
    "ndarray.__matmul__": Row(_PAIR, products.matmul, promoted),
    "ndarray.__rmatmul__": Row(_PAIR, lambda right, left: products.matmul(left, right), promoted),
    "ndarray.__imatmul__": Row(_PAIR, _matmul_in_place),
    "matvec": Row(_GUFUNC, products.matvec, promoted, out=assigned),
    "vecmat": Row(_GUFUNC, products.vecmat, promoted, out=assigned),
    "vecdot linalg.vecdot": Row(f"{_GUFUNC}, axis: axis = -1, keepdims: flag = False", _vecdot, promoted, out=assigned),
    "dot ndarray.dot": Row("a: array, b: array, out", products.dot, promoted),
    "linalg.multi_dot": unless_matrix(Row("arrays: operands, *, out: given = None", _multi_dot, promoted)),
    "inner": Row("a: array, b: array", products.inner, promoted),
    "vdot": Row("a: array, b: array", products.vdot, promoted),
    "outer": Row("a: data, b: data, out", lambda a, b: (product(a), product(b)), promoted, out=assigned),
    "linalg.outer": Row("x1: data, x2: data", products.outer, promoted),
    "tensordot linalg.tensordot": Row("a: data, b: data, axes: axis_pairs = 2", products.tensordot, promoted),
    "kron": Row("a: array, b: array", products.kron, promoted),
    "cross": Row(
        "a: data, b: data, axisa: axis = -1, axisb: axis = -1, axisc: axis = -1, axis: axis?",
        _cross,
        promoted,
        takes_case=True,
    ),
    "linalg.cross": Row("x1: data, x2: data, *, axis: axis = -1", products.cross, promoted),
    "einsum": _einsum,
    "diagonal ndarray.diagonal": Row(f"a: array, offset: size = 0, {_DIAGONAL}", linalg.diagonal),
    "linalg.diagonal": Row("x: array, *, offset: size = 0", linalg.diagonal),
    "trace ndarray.trace": Row(f"a: array, offset, {_DIAGONAL}, dtype, out", linalg.trace, counted),
    "linalg.trace": Row("x: array, *, offset, dtype", linalg.trace, counted),
    "linalg.inv": Row("a: array", partial(linalg.square, operation="inv"), inexact),
    "linalg.cholesky": Row("a: array, *, upper", partial(linalg.square, operation="cholesky"), inexact),
    "linalg.matrix_power": Row(
        "a: array, n",
        partial(linalg.square, operation="matrix_power"),
        lambda operands: inexact(operands) if inexact(operands) == promoted(operands) else None,
    ),
    "linalg.pinv": Row(
        "a: array, rcond, hermitian: flag = False, *, rtol",
        lambda shape, hermitian: linalg.pseudo_inverse(_taken_as(shape, hermitian and 0 not in shape, "pinv")),
        inexact,
    ),
    "linalg.det": Row("a: data", linalg.determinant, inexact),
    "linalg.slogdet": Row(
        "a: data", lambda a: [linalg.determinant(a, "slogdet")] * 2, [inexact, measured], names=("sign", "logabsdet")
    ),
    "linalg.eig": Row("a: array", linalg.eigen, None, names=("eigenvalues", "eigenvectors")),
    "linalg.eigh": Row(
        "a: array, UPLO",
        partial(linalg.eigen, operation="eigh"),
        [measured, inexact],
        names=("eigenvalues", "eigenvectors"),
    ),
    "linalg.eigvals": Row("a: data", lambda a: linalg.eigen(a, "eigvals")[0], None),
    "linalg.eigvalsh": Row("a: data, UPLO", lambda a: linalg.eigen(a, "eigvalsh")[0], measured),
    "linalg.svd": Row(
        "a: array, full_matrices: flag = True, compute_uv: flag = True, hermitian: flag = False",
        _svd,
        [inexact, measured, inexact],
        names=("U", "S", "Vh"),
    ),
    "linalg.svdvals": Row("x: data", linalg.singular_values, measured),
    "linalg.qr": Row("a: array, mode: text = 'reduced'", _qr, inexact, names=("Q", "R")),
    "linalg.solve": Row("a: array, b: array", linalg.solve, inexact),
    "linalg.lstsq": Row("a: array, b: array, rcond", linalg.least_squares, [inexact, measured, "int32", measured]),
    "linalg.tensorinv": Row("a: data, ind: int = 2", linalg.tensor_inverse, inexact),
    "linalg.tensorsolve": Row("a: data, b: data, axes: axes?", linalg.tensor_solve, inexact),
    "linalg.cond": Row("x: data, p: value = None", _condition_number, measured),
    "linalg.matrix_rank": Row("A: data, tol: data?, hermitian: flag = False, *, rtol: data?", _matrix_rank, "int64"),
    "linalg.norm": Row("x: data, ord: value = None, axis: axes?, keepdims: flag = False", _norm, measured),
    "linalg.vector_norm": Row("x: data, *, axis: axes?, keepdims: flag = False, ord", reduce, measured),
    "linalg.matrix_norm": Row("x: data, *, keepdims: flag = False, ord", linalg.matrix_norm, measured),
}
