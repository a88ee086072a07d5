"""Scalar forms of what NumPy hands to LAPACK: elimination with partial pivoting, and Cholesky's factorisation.

Whether a nearly singular matrix raises depends on rounding, so every matrix that may be one is left to LAPACK. Like
NumPy, these compute in float64 and round the result.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from typedtensor.compiler.limits import LEAST_LOOPED
from typedtensor.compiler.program import FLOAT64
from typedtensor.compiler.subroutines import systems
from typedtensor.compiler.subroutines.systems import TINY, WORST_CONDITION
from typedtensor.compiler.tracing.cofactors import inverse_by_cofactors
from typedtensor.compiler.tracing.decompositions import require_finite, result_dtype
from typedtensor.compiler.tracing.graph import Nodes, apply, current_graph, require
from typedtensor.compiler.tracing.numpy_calls import call_numpy, lowers
from typedtensor.compiler.tracing.reductions import without_added_zero
from typedtensor.compiler.tracing.values import as_traced, cast, from_nodes

_NEARLY_SINGULAR = "a matrix is nearly singular, or not finite"
_FULLEST_FOR_TWO_FORMULAS = 0.1


class _Elimination(NamedTuple):
    upper: list[Nodes]  # row k of U, from the diagonal on
    right: list[Nodes]  # the rows of the right-hand side, swapped and reduced alike
    swaps: list[Nodes]  # for each possible exchange of two rows, whether it was made


def _eliminate(matrix: Nodes, right_side: Sequence[Nodes] = ()) -> _Elimination:
    current_graph().check_size(len(matrix) ** 3)
    rows, right, swaps = list(matrix), list(right_side), []
    sides = [rows, right] if right else [rows]
    for k in range(len(rows)):
        for i in range(k + 1, len(rows)):
            swaps.append(swap := apply("exceeds", rows[i][0], rows[k][0]))
            for side in sides:
                side[k], side[i] = apply("choose", swap, side[i], side[k]), apply("choose", swap, side[k], side[i])
        for i in range(k + 1, len(rows)):
            factor = apply("div", rows[i][0], rows[k][0])
            rows[i] = apply("sub", rows[i][1:], apply("mul", factor, rows[k][1:]))
            if right:
                right[i] = apply("sub", right[i], apply("mul", factor, right[k]))
    column_sizes = reduce(lambda total, row: apply("add", total, row), apply("abs", matrix))
    _require_condition(rows, apply("add", column_sizes, TINY), WORST_CONDITION)
    return _Elimination(rows, right, swaps)


def _require_condition(upper: list[Nodes], column_sizes: Nodes, limit: float) -> None:
    """Bound the inverse of a triangular factor, its columns scaled to size one, by substituting with magnitudes."""
    weights = []
    for row in upper:
        magnitudes = apply("abs", row)
        weights.append(weight := apply("div", column_sizes[0], magnitudes[0]))
        if len(row) > 1:
            column_sizes = apply("add", column_sizes[1:], apply("mul", weight, magnitudes[1:]))
    require(apply("lt", reduce(lambda total, weight: apply("add", total, weight), weights), limit), _NEARLY_SINGULAR)


def _is_looped(matrix: Nodes) -> bool:
    return matrix.size >= LEAST_LOOPED and current_graph().uses_loops


def _looped_elimination(system: Nodes) -> list[Nodes]:
    size, results = len(system), [(FLOAT64, system.shape), (FLOAT64, system.shape[:1])]
    return current_graph().call(systems.solve, [system], results, system.shape, _NEARLY_SINGULAR, 2 * size)


def _solve_one(matrix: Nodes, right_side: Nodes) -> Nodes:
    if len(matrix) != len(right_side):
        raise ValueError("the matrix and the right-hand side differ in size")
    if _is_looped(matrix):
        return _looped_elimination(np.hstack([matrix, right_side]))[0][:, len(matrix) :]
    upper, solution, _ = _eliminate(matrix, list(right_side))
    for k in reversed(range(len(upper))):
        if current_graph().is_operation:
            solution[k] = apply("div", solution[k], upper[k][0])
        else:  # Later steps wait for this one, and the reciprocal can be ready before it.
            solution[k] = apply("mul", solution[k], apply("div", 1, upper[k][0]))
        for i in range(k):
            solution[i] = apply("sub", solution[i], apply("mul", upper[i][k - i], solution[k]))
    return np.stack(solution)


def _inverse_by_elimination(matrix: Nodes) -> Nodes:
    return _solve_one(matrix, as_traced(np.eye(len(matrix))).nodes)


def _inverse_one(matrix: Nodes) -> Nodes:
    graph = current_graph()
    has_room = not (graph.is_operation or graph.is_differentiating) and graph.fullness < _FULLEST_FOR_TWO_FORMULAS
    if not has_room or len(matrix) != 4:
        return _inverse_by_elimination(matrix)
    graph.numpy_calls += 1  # so that the second formula does not count against compiling
    return inverse_by_cofactors(without_added_zero(matrix), _inverse_by_elimination)


def _determinant(matrix: Nodes) -> Nodes:
    upper, _, swaps = (_looped_elimination(matrix)[1][:, None], [], []) if _is_looped(matrix) else _eliminate(matrix)
    product = upper[0][0, ...]
    for row in upper[1:]:
        product = apply("mul", product, row[0])
        require(apply("lt", TINY, apply("abs", product)), "a determinant underflows")
    if not swaps:
        return product
    return apply("choose", reduce(lambda odd, swap: apply("xor", odd, swap), swaps), apply("neg", product), product)


def _cholesky_one(matrix: Nodes) -> Nodes:
    size = len(matrix)
    if _is_looped(matrix):
        results = [(FLOAT64, matrix.shape)]
        return current_graph().call(systems.cholesky, [matrix], results, [size], _NEARLY_SINGULAR, 2 * size)[0].T
    columns = [matrix[k:, k] for k in range(size)]
    lower = as_traced(np.zeros((size, size))).nodes
    for k in range(size):
        lower[k, k] = root = apply("sqrt", columns[k][0])[()]
        if k + 1 < size:
            lower[k + 1 :, k] = apply("div", columns[k][1:], root)
        for j in range(k + 1, size):
            columns[j] = apply("sub", columns[j], apply("mul", lower[j:, k], lower[j, k]))
    column_sizes = apply("sqrt", apply("add", matrix.diagonal(), TINY))
    _require_condition([lower[k:, k] for k in range(size)], column_sizes, WORST_CONDITION**0.5)
    return lower


def _for_each_matrix(compute: Callable[..., Nodes], *values: Any) -> Any:
    """Broadcast over leading axes, and choose the dtype, as `numpy.linalg` does."""
    operands = [as_traced(value) for value in values]
    if min(operand.ndim for operand in operands) < 2 or operands[0].shape[-1] != operands[0].shape[-2]:
        raise ValueError("a square matrix is needed")
    batch = np.broadcast_shapes(*(operand.shape[:-2] for operand in operands))
    stacks = [np.broadcast_to(cast(operand.nodes, FLOAT64), batch + operand.shape[-2:]) for operand in operands]
    results = np.stack([compute(*(stack[index] for stack in stacks)) for index in np.ndindex(batch)])
    return from_nodes(cast(results, result_dtype(*operands)).reshape(batch + results.shape[1:])[()])


@lowers(np.linalg.solve)
def _solve(a: Any, b: Any) -> Any:
    right = as_traced(b)
    require_finite(right)
    if right.ndim == 1:
        return _for_each_matrix(_solve_one, a, right[:, None])[..., 0]
    return _for_each_matrix(_solve_one, a, right)


@lowers(np.linalg.inv)
def _inv(a: Any) -> Any:
    return _for_each_matrix(_inverse_one, a)


@lowers(np.linalg.det)
def _det(a: Any) -> Any:
    return _for_each_matrix(_determinant, a)


@lowers(np.linalg.slogdet)
def _slogdet(a: Any) -> Any:
    traced = as_traced(a)
    determinant, dtype = _det(traced.astype(FLOAT64)), result_dtype(traced)
    sign, logarithm = call_numpy(np.sign, determinant), call_numpy(np.log, abs(determinant))
    return type(np.linalg.slogdet(np.eye(1)))(sign.astype(dtype), logarithm.astype(dtype))


@lowers(np.linalg.cholesky)
def _cholesky(a: Any, /, *, upper: bool = False) -> Any:
    return _for_each_matrix(_cholesky_one, as_traced(a).mT).mT if upper else _for_each_matrix(_cholesky_one, a)
