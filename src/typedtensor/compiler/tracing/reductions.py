"""Sums, extremes and statistics along the axes of traced arrays."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from typedtensor.compiler.program import BOOL, FLOAT64, INT64, DType
from typedtensor.compiler.tracing.elementwise import Formula, formula
from typedtensor.compiler.tracing.graph import Nodes, apply, as_nodes, current_graph
from typedtensor.compiler.tracing.numpy_calls import call_numpy, lowers
from typedtensor.compiler.tracing.values import as_index, as_traced, cast, from_nodes, supported

_ASSOCIATIVE = (np.add, np.multiply, np.maximum, np.minimum, np.logical_and, np.logical_or)


def _working_dtype(ufunc: np.ufunc, given: DType, requested: Any) -> DType:
    if requested is not None:
        return supported(np.dtype(requested))
    if ufunc in (np.logical_and, np.logical_or):
        return BOOL
    return supported(np.add.reduce(np.zeros(1, given)).dtype) if ufunc in (np.add, np.multiply) else given


def _along(nodes: Nodes, axis: Any, keepdims: bool, reduce: Callable[[Nodes], Nodes]) -> Any:
    """Bring the reduced axes to the front as one, and let `reduce` remove it."""
    axes = normalize_axis_tuple(range(nodes.ndim) if axis is None else as_index(axis), nodes.ndim)
    rows = np.moveaxis(nodes, axes, range(len(axes)))
    reduced = reduce(rows.reshape(-1, *rows.shape[len(axes) :]))
    return from_nodes((np.expand_dims(reduced, axes) if keepdims else reduced).copy()[()])


def _by_halves(combine: Formula, rows: Nodes) -> Nodes:
    """Halving keeps rounding errors small, and each step fits vector instructions."""
    while len(rows) > 1:
        half = len(rows) // 2
        rows = np.concatenate([combine(rows[:half], rows[half : 2 * half]), rows[2 * half :]])
    return rows[0, ...]


def from_zero(total: Nodes) -> Nodes:
    """NumPy's sums start from 0.0, so they are never -0.0. `arctan2` and division can tell."""
    return apply("add", total, 0.0) if total.flat[0].dtype.kind == "f" else total


def without_added_zero(nodes: Nodes) -> Nodes:
    """Undo `from_zero`, for a use in which the sign of a zero does not matter."""
    zero = current_graph().builder.constant(nodes.flat[0].dtype, 0.0)
    return as_nodes([x.operands[0] if x.op == "add" and x.operands[1] is zero else x for x in nodes.flat], nodes.shape)


@lowers(np.ufunc.reduce)
def _reduce(
    ufunc: np.ufunc, array: Any, axis: Any = 0, dtype: Any = None, out: None = None, keepdims: bool = False
) -> Any:
    if ufunc not in _ASSOCIATIVE or out is not None:
        raise TypeError(f"this form of {ufunc.__name__}.reduce is not supported")
    traced = as_traced(array)
    working = _working_dtype(ufunc, traced.dtype, dtype)

    def reduce(rows: Nodes) -> Nodes:
        reduced = _by_halves(formula(ufunc, working), rows)
        return from_zero(reduced) if ufunc is np.add else reduced

    return _along(cast(traced.nodes, working), axis, keepdims, reduce)


def _total(ufunc: np.ufunc, a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    return _reduce(ufunc, a, axis, dtype, keepdims=keepdims)


def _extreme(ufunc: np.ufunc, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return _reduce(ufunc, a, axis, keepdims=keepdims)


def _position(ufunc: np.ufunc, a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    traced = as_traced(a)
    beats = formula(ufunc, traced.dtype)

    def reduce(rows: Nodes) -> Nodes:
        best, position = rows[0, ...], as_traced(np.zeros(rows.shape[1:], INT64)).nodes
        for index in range(1, len(rows)):
            wins = beats(rows[index, ...], best)
            best, position = apply("select", wins, rows[index, ...], best), apply("choose", wins, index, position)
        return position

    return _along(traced.nodes, axis, keepdims, reduce)


def _running(ufunc: np.ufunc, a: Any, axis: int | None = None, dtype: Any = None) -> Any:
    traced = as_traced(a)
    working = _working_dtype(ufunc, traced.dtype, dtype)
    nodes = cast(traced.nodes.ravel() if axis is None else traced.nodes, working)
    return from_nodes(np.stack(list(accumulate(np.unstack(nodes, axis=axis or 0), formula(ufunc, working))), axis or 0))


def _cumulative(
    ufunc: np.ufunc, x: Any, *, axis: int | None = None, dtype: Any = None, include_initial: bool = False
) -> Any:
    """The Array API's form, which does not flatten and may start with the identity."""
    if axis is None and as_traced(x).ndim > 1:
        raise ValueError("For arrays which have more than one dimension ``axis`` argument is required.")
    totals = _running(ufunc, x, axis, dtype)
    return call_numpy(np.insert, totals, 0, ufunc.identity, axis) if include_initial else totals


lowers(np.sum)(partial(_total, np.add))
lowers(np.prod)(partial(_total, np.multiply))
lowers(np.max, np.amax)(partial(_extreme, np.maximum))
lowers(np.min, np.amin)(partial(_extreme, np.minimum))
lowers(np.all)(partial(_extreme, np.logical_and))
lowers(np.any)(partial(_extreme, np.logical_or))
lowers(np.ptp)(
    lambda a, axis=None, **options: _extreme(np.maximum, a, axis, **options) - _extreme(np.minimum, a, axis, **options)
)
lowers(np.argmax)(partial(_position, np.greater))
lowers(np.argmin)(partial(_position, np.less))
lowers(np.cumsum)(partial(_running, np.add))
lowers(np.cumprod)(partial(_running, np.multiply))
lowers(np.cumulative_sum)(partial(_cumulative, np.add))
lowers(np.cumulative_prod)(partial(_cumulative, np.multiply))


@lowers(np.count_nonzero)
def _count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return _total(np.add, as_traced(a).astype(bool), axis, keepdims=keepdims)


@lowers(np.average)
def _average(a: Any, *, weights: Any = None) -> Any:
    if weights is None:
        return _mean(a)
    if as_traced(a).shape != as_traced(weights).shape:
        raise TypeError("the weights differ in shape")
    return _total(np.add, call_numpy(np.multiply, a, weights)) / _total(np.add, weights)


@lowers(np.mean)
def _mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    traced = as_traced(a)
    total = _total(np.add, traced, axis, dtype or (None if traced.dtype.kind == "f" else FLOAT64), keepdims=keepdims)
    return total / (traced.size // total.size)


@lowers(np.var)
def _var(a: Any, axis: Any = None, *, ddof: Any = 0, correction: Any = 0, keepdims: bool = False) -> Any:
    traced = as_traced(a)
    deviations = traced - _mean(traced, axis, keepdims=True)
    total = _total(np.add, deviations * deviations, axis, keepdims=keepdims)
    return total / max(traced.size // total.size - float(ddof or correction), 0)


@lowers(np.std)
def _std(*args: Any, **kwargs: Any) -> Any:
    return call_numpy(np.sqrt, _var(*args, **kwargs))


@lowers(np.trace)
def _trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Any:
    return _total(np.add, as_traced(a).diagonal(offset, axis1, axis2), -1, dtype)


@lowers(np.linalg.trace)
def _trace_of_last_axes(x: Any, /, *, offset: int = 0, dtype: Any = None) -> Any:
    return _trace(x, offset, -2, -1, dtype)


@lowers(np.diff)
def _diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    rows = as_traced(a).swapaxes(axis, -1)
    for _ in range(n):
        rows = call_numpy(np.not_equal if rows.dtype == BOOL else np.subtract, rows[..., 1:], rows[..., :-1])
    return rows.swapaxes(axis, -1)


@lowers(np.polyval)
def _polyval(p: Any, x: Any) -> Any:
    value = call_numpy(np.zeros_like, x)
    for coefficient in call_numpy(np.asarray, p):
        value = value * x + coefficient
    return value


@lowers(np.linalg.norm)
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    traced = as_traced(x)
    rank = traced.ndim if axis is None else np.size(axis)
    if ord is None and axis is None:
        return _vector_norm(traced, keepdims=keepdims)
    if rank not in (1, 2):
        raise ValueError("a norm is of a vector or a matrix")
    if rank == 1 or ord in (None, "fro"):
        return _vector_norm(traced, axis=axis, keepdims=keepdims, ord=2 if rank == 2 or ord is None else ord)
    if ord in (2, -2, "nuc") and (axis is None or tuple(axis) in ((-2, -1), (traced.ndim - 2, traced.ndim - 1))):
        values = call_numpy(np.linalg.svdvals, traced)
        norms = _total(np.add, values, -1) if ord == "nuc" else values[..., 0 if ord == 2 else -1].copy()[()]
        return call_numpy(np.expand_dims, norms, (-2, -1)) if keepdims else norms
    if ord not in (1, np.inf):
        raise ValueError(f"the matrix norm of order {ord!r} is not supported")
    axes = (0, 1) if axis is None else axis
    sums = _total(np.add, abs(traced) * 1.0, axes[ord != 1], keepdims=True)
    return _extreme(np.maximum, sums, axes, keepdims=keepdims)


@lowers(np.linalg.matrix_norm)
def _matrix_norm(x: Any, /, *, keepdims: bool = False, ord: Any = "fro") -> Any:
    return _norm(x, ord, (-2, -1), keepdims)


@lowers(np.linalg.vector_norm)
def _vector_norm(x: Any, /, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Any:
    traced: Any = as_traced(x)
    traced = traced if traced.dtype.kind == "f" else traced.astype(FLOAT64)
    ord = float(ord)
    if ord == 2:
        return call_numpy(np.sqrt, _total(np.add, traced * traced, axis, keepdims=keepdims))
    if abs(ord) == np.inf:
        return _extreme(np.maximum if ord > 0 else np.minimum, abs(traced), axis, keepdims=keepdims)
    if ord == 0:
        return _total(np.add, traced != 0, axis, traced.dtype, keepdims=keepdims)
    return _total(np.add, abs(traced) ** ord, axis, keepdims=keepdims) ** (1 / ord)
