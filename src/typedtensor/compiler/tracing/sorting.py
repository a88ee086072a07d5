"""Sorting traced arrays, and picking their elements by traced positions."""

from typing import Any

import numpy as np

from typedtensor.compiler.limits import MOST_INTEGER
from typedtensor.compiler.program import FLOAT64, INT64
from typedtensor.compiler.subroutines import arrays
from typedtensor.compiler.tracing.graph import RunPlainly, apply, current_graph, require
from typedtensor.compiler.tracing.numpy_calls import call_numpy, lowers, tracks_memory
from typedtensor.compiler.tracing.values import TracedArray, as_index, as_traced, cast

_MOST_SORTED = 64
"""The subroutine compares every pair. NumPy sorts a longer run faster."""


@lowers(np.argsort)
def _argsort(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
    traced = as_traced(a)
    axis, nodes = as_index(axis), cast(traced.nodes, FLOAT64)
    runs = nodes.ravel() if axis is None else np.moveaxis(nodes, axis, -1)
    size, orders = runs.shape[-1], np.empty(runs.shape, object)
    if size > _MOST_SORTED:
        current_graph().pin(nodes.flat)  # NumPy can sort a global once and for all.
        raise RunPlainly(f"it sorts more than {_MOST_SORTED} elements, which NumPy does faster")
    if traced.dtype == INT64:
        require(apply("lt", apply("abs", nodes), MOST_INTEGER), "it sorts integers that have more bits than a float")
    for index in np.ndindex(runs.shape[:-1]):
        (orders[index],) = current_graph().call(
            arrays.argsort, [runs[index]], [(INT64, (size,))], [size], "it sorts NaN"
        )
    return TracedArray(orders if axis is None else np.moveaxis(orders, -1, axis))


@lowers(np.sort)
def _sort(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
    return _take_along_axis(a, _argsort(a, axis), axis)


@lowers(np.ndarray.sort)
@tracks_memory
def _sort_in_place(a: TracedArray, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> None:
    a[...] = _sort(a, axis)


@lowers(np.median)
def _median(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    ordered = _sort(a, axis)
    size = ordered.shape[axis or 0]
    middle = call_numpy(np.mean, _take(ordered, sorted({(size - 1) // 2, size // 2}), axis), axis, keepdims=keepdims)
    return middle.reshape((1,) * as_traced(a).ndim) if keepdims and axis is None else middle


@lowers(np.searchsorted)
def _searchsorted(a: Any, v: Any, side: str = "left", sorter: None = None) -> Any:
    if sorter is not None:
        raise TypeError("a sorter is not supported")
    table = as_traced(a)
    if table.size > 1:
        require(as_traced(table[:-1] <= table[1:]).nodes, "it searches an array that is not sorted")
    before = call_numpy(np.less if side == "left" else np.less_equal, table, call_numpy(np.asarray, v)[..., None])
    return call_numpy(np.sum, before, -1)


@lowers(np.interp)
def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    x, xp, fp = (call_numpy(np.asarray, values, FLOAT64) for values in (x, xp, fp))
    require(as_traced(xp[:-1] < xp[1:]).nodes, "it interpolates between points that do not increase")
    inside = call_numpy(np.clip, x, xp[0], xp[-1])
    cell = call_numpy(np.minimum, _searchsorted(xp, inside, "right") - 1, len(xp) - 2)
    between = (fp[cell + 1] - fp[cell]) / (xp[cell + 1] - xp[cell]) * (inside - xp[cell]) + fp[cell]
    between = call_numpy(np.where, inside == xp[-1], fp[-1], between)
    between = between if left is None else call_numpy(np.where, x < xp[0], left, between)
    return between if right is None else call_numpy(np.where, x > xp[-1], right, between)


@lowers(np.take)
def _take(a: Any, indices: Any, axis: Any = None) -> Any:
    array, positions = TracedArray(as_traced(a).nodes), call_numpy(np.asarray, indices, INT64)
    if axis is None:
        return TracedArray(array.nodes.flatten())[positions]
    return array[(slice(None),) * range(array.ndim)[axis] + (positions,)].copy()


@lowers(np.take_along_axis)
def _take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Any:
    array = as_traced(arr)
    if axis is None:
        return TracedArray(array.nodes.flatten())[indices]
    index: list[Any] = list(np.indices(array.shape, sparse=True))
    index[axis] = indices
    return array[tuple(index)]
