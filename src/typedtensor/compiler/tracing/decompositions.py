"""`eigh`, `svd` and `qr` of small matrices, and what is computed from them. Like NumPy's, they compute in float64."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from typedtensor.compiler.limits import MOST_SPECTRUM_SIZE
from typedtensor.compiler.program import FLOAT32, FLOAT64, DType
from typedtensor.compiler.subroutines import spectra
from typedtensor.compiler.tracing.graph import Nodes, Refusal, RunPlainly, apply, current_graph, keep, require
from typedtensor.compiler.tracing.numpy_calls import call_numpy, lowers
from typedtensor.compiler.tracing.values import TracedArray, as_traced, cast, from_nodes

_EighResult, _SVDResult, _QRResult = (type(f(np.eye(1))) for f in (np.linalg.eigh, np.linalg.svd, np.linalg.qr))
_NOT_FINITE = "a matrix that it decomposes is not finite"


def result_dtype(*values: Any) -> DType:
    """That of the results of `numpy.linalg`."""
    return FLOAT32 if all(as_traced(value).dtype == FLOAT32 for value in values) else FLOAT64


def require_finite(values: Any) -> None:
    """LAPACK turns an infinity into NaN in other places than these lowerings do. `x - x` is invalid for one."""
    nodes = as_traced(values).nodes
    if nodes.flat[0].dtype.kind == "f" and not current_graph().is_operation:
        keep(apply("sub", nodes, nodes))


def _for_each(decompose: Callable[[Nodes], Sequence[Nodes]], a: Any) -> list[Any]:
    """Each result, stacked along the leading axes of the operand."""
    matrices = cast(as_traced(a).nodes, FLOAT64)
    if matrices.ndim < 2:
        raise ValueError("a matrix is needed")
    batch = matrices.shape[:-2]
    stacks = [np.stack(parts) for parts in zip(*(decompose(matrices[i]) for i in np.ndindex(batch)), strict=True)]
    return [from_nodes(cast(stack, result_dtype(a)).reshape(batch + stack.shape[1:])) for stack in stacks]


def _check_size(matrix: Nodes) -> None:
    if min(matrix.shape) > MOST_SPECTRUM_SIZE:
        current_graph().pin(matrix.flat)  # NumPy can decompose a global once and for all.
        raise RunPlainly(f"it decomposes a matrix of more than {MOST_SPECTRUM_SIZE} rows, which LAPACK does faster")


def _eigh_one(lower: Nodes) -> tuple[Nodes, Nodes]:
    _check_size(lower)
    size = len(lower)
    symmetric = np.where(np.tri(size, dtype=bool), lower, lower.T)
    shapes = [(FLOAT64, (size,)), (FLOAT64, (size, size))]
    values, vectors = current_graph().call(spectra.eigh, [symmetric], shapes, [size], _NOT_FINITE, size * size)
    return values, vectors.T


@lowers(np.linalg.eigh)
def _eigh(a: Any, UPLO: str = "L") -> Any:
    return _EighResult(*_for_each(_eigh_one, as_traced(a).mT if UPLO.upper() == "U" else a))


@lowers(np.linalg.eigvalsh)
def _eigvalsh(a: Any, UPLO: str = "L") -> Any:
    return _eigh(a, UPLO)[0]


def _svd_one(matrix: Nodes, is_full: bool, is_wide: bool = False) -> tuple[Nodes, Nodes, Nodes]:
    m, n = matrix.shape
    if m < n:
        u, s, vh = _svd_one(matrix.T, is_full, is_wide=True)
        return vh.T, s, u.T
    _check_size(matrix)
    count = m if is_full else n
    if count > n and current_graph().is_differentiating:
        raise Refusal("The extra vectors of a full svd have no derivative", "Pass full_matrices=False")
    shapes = [(FLOAT64, shape) for shape in ((count, m), (n,), (n, n))]
    left, values, right = current_graph().call(
        spectra.svd, [matrix.T], shapes, [m, n, count, int(is_wide)], _NOT_FINITE
    )
    return left.T, values, right


@lowers(np.linalg.svd)
def _svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    parts = _for_each(lambda matrix: _svd_one(matrix, full_matrices and compute_uv), a)
    return _SVDResult(*parts) if compute_uv else parts[1]


@lowers(np.linalg.svdvals)
def singular_values(x: Any, /) -> Any:
    return _svd(x, compute_uv=False)


@lowers(np.linalg.cond)
def _cond(x: Any, p: Any = None) -> Any:
    if p not in (None, 2):
        raise ValueError("only the condition number in the 2-norm is supported")
    values = singular_values(x)
    return values[..., 0] / values[..., -1]


@lowers(np.linalg.matrix_rank)
def _matrix_rank(A: Any, tol: Any = None, *, rtol: Any = None) -> Any:
    values = singular_values(A)
    rtol = max(as_traced(A).shape[-2:]) * np.finfo(values.dtype).eps if rtol is None else rtol
    return call_numpy(np.sum, values > (values[..., :1] * rtol if tol is None else tol), -1)


def _pinv_one(matrix: Nodes, cutoff: Any) -> Nodes:
    m, n = matrix.shape
    if m < n:
        return _pinv_one(matrix.T, cutoff).T
    _check_size(matrix)
    operands, scratch = (
        [matrix.T, cast(as_traced(cutoff).nodes, FLOAT64).reshape(1)],
        [(FLOAT64, (n,)), (FLOAT64, (n, n))],
    )
    results = [(FLOAT64, (n, m)), *scratch]
    return current_graph().call(spectra.pinv, operands, results, [m, n], _NOT_FINITE, m * n)[0]


@lowers(np.linalg.pinv)
def _pinv(a: Any, rcond: Any = None, *, rtol: Any = 1e-15) -> Any:
    rtol = max(as_traced(a).shape[-2:]) * np.finfo(result_dtype(a)).eps if rtol is None else rtol
    return _for_each(lambda matrix: [_pinv_one(matrix, rtol if rcond is None else rcond)], a)[0]


@lowers(np.linalg.lstsq)
def _lstsq(a: Any, b: Any, rcond: Any = None) -> Any:
    """NumPy returns sums of squared residuals only at full rank, so for a tall matrix that is a branch."""
    matrix, right = (call_numpy(np.asarray, operand, FLOAT64) for operand in (a, b))
    (m, n), dtype, epsilon = matrix.shape, result_dtype(a, b), np.finfo(FLOAT64).eps
    rcond = epsilon * max(m, n) if rcond is None else rcond if 0 < rcond < 1 else epsilon / 2
    require_finite(right)
    u, values, vh = _svd(matrix, full_matrices=False)
    counts = values > values[0] * rcond
    if current_graph().is_differentiating:  # Singular vectors have no derivative where singular values repeat.
        solution = _pinv(matrix, rcond) @ right
    else:
        divisors = call_numpy(np.where, counts, values, 1.0)
        solution = vh.T @ call_numpy(np.where, counts, (u.T @ right).T / divisors, 0.0).T
    if m > n and counts[-1]:
        residuals = call_numpy(np.sum, ((matrix @ solution - right) ** 2).reshape(m, -1), 0).astype(dtype)
    else:
        residuals = np.empty(0, dtype)
    return solution.astype(dtype), residuals, call_numpy(np.sum, counts).astype(np.int32), values.astype(dtype)


def _qr_one(matrix: Nodes, is_complete: bool) -> tuple[Nodes, Nodes]:
    """Householder's reflections, with the signs that LAPACK gives them."""
    m, n = matrix.shape
    upper: Any = TracedArray(matrix.copy())
    require_finite(upper)
    reflections = []
    for k in range(min(m - 1, n)):
        first, below = upper[k, k], upper[k + 1 :, k]
        is_reduced, squares = call_numpy(np.all, below == 0), below @ below
        length = call_numpy(np.sqrt, first * first + squares)
        is_zero = is_reduced & (first == 0)
        require(as_traced((length > 2.0**-450) | is_zero).nodes, "the squares of a matrix's elements underflow")
        diagonal = -call_numpy(np.copysign, call_numpy(np.where, is_zero, 1.0, length), first)
        vector = call_numpy(np.concatenate, [[1.0], below / (first - diagonal)])
        weights = (diagonal - first) / diagonal * vector
        weights = call_numpy(np.where, is_zero, 2 * vector, weights)
        if k + 1 < n:
            upper[k:, k + 1 :] -= call_numpy(np.outer, weights, vector @ upper[k:, k + 1 :])
        upper[k, k], upper[k + 1 :, k] = call_numpy(np.where, is_zero, -first, diagonal), 0.0
        # LAPACK does not reflect a column that is zero below the diagonal. This undoes it, and keeps the derivative.
        sign = call_numpy(np.where, is_reduced, -1.0, 1.0)
        upper[k, k:] *= sign
        reflections.append((k, vector, weights, sign))
    count = m if is_complete else min(m, n)
    basis: Any = as_traced(np.eye(m, count))
    for k, vector, weights, sign in reversed(reflections):
        basis[k, k:] *= sign
        basis[k:, k:] -= call_numpy(np.outer, weights, vector @ basis[k:, k:])
    return basis.nodes, apply("add", upper.nodes[:count], 0.0)


@lowers(np.linalg.qr)
def _qr(a: Any, mode: str = "reduced") -> Any:
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"the mode {mode!r} is not supported")
    parts = _for_each(lambda matrix: _qr_one(matrix, mode == "complete"), a)
    return parts[1] if mode == "r" else _QRResult(*parts)
