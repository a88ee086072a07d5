"""Making and rearranging traced arrays. NumPy itself moves the nodes, so views and errors are NumPy's."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from typedtensor.compiler.program import DTYPES, DType, Node
from typedtensor.compiler.tracing.conformance import specimen
from typedtensor.compiler.tracing.graph import Nodes, current_graph
from typedtensor.compiler.tracing.memory import owner_of
from typedtensor.compiler.tracing.nested import map_nested
from typedtensor.compiler.tracing.numpy_calls import LOWERINGS, call_numpy, lowers, tracks_memory
from typedtensor.compiler.tracing.values import (
    Traced,
    TracedArray,
    TracedNumber,
    as_index,
    as_number,
    as_traced,
    cast,
    from_nodes,
    is_constant,
)

_REARRANGE = """
    reshape ravel transpose matrix_transpose swapaxes moveaxis rollaxis squeeze expand_dims broadcast_to flip fliplr
    flipud rot90 roll tile repeat delete diag diagflat diagonal tril triu unstack split array_split
    hsplit vsplit copy resize
"""
_REARRANGE_METHODS = "reshape transpose ravel flatten copy"
_RAVELS = (np.ravel, np.ndarray.ravel)
_VIEW_IF_POSSIBLE = (np.reshape, np.ndarray.reshape, *_RAVELS)
_JOIN = "concatenate stack hstack vstack dstack column_stack"


def _moved(result: Any, dtype: DType, may_fill: bool) -> Any:
    """NumPy's result as traced values. Where it filled in zeros, they become nodes."""

    def wrap(nodes: Nodes | Node) -> Any:
        if may_fill and isinstance(nodes, np.ndarray):
            holes = [position for position, node in enumerate(nodes.flat) if not isinstance(node, Node)]
            if holes:
                nodes.flat[holes] = as_traced(np.zeros(1, dtype)).nodes
        return from_nodes(nodes)

    return map_nested(wrap, result)


def _rearrange(function: Callable[..., Any], array: Any, *args: Any, **kwargs: Any) -> Any:
    if any(isinstance(option, str) and option in "AKak" for option in (*args, *kwargs.values())):
        raise ValueError("an order that depends on the memory layout is not supported")
    traced = as_traced(array)
    result = function(traced.nodes, *as_index(args), **as_index(kwargs))
    if not isinstance(traced, TracedArray):  # NumPy works on a new array.
        result = map_nested(lambda nodes: nodes.copy() if isinstance(nodes, np.ndarray) else nodes, result)
    elif function in _VIEW_IF_POSSIBLE and (function in _RAVELS or _long_axes(traced.nodes) > 1):
        result = _view_or_copy(result, traced.nodes)
    return _moved(result, traced.dtype, function in (np.diag, np.diagflat, np.tril, np.triu, np.resize))


def _long_axes(nodes: Nodes) -> int:
    return sum(size > 1 for size in nodes.shape)


def _view_or_copy(result: Nodes, source: Nodes) -> Nodes:
    """Whether NumPy can make a view depends on the source's layout. If that is not known, the result may be either."""
    memory = current_graph().memory
    if memory.has_real_layout(source) or source.size == 1:
        return result
    result = result.copy() if owner_of(result) is owner_of(source) else result
    memory.add_twins(result, source)
    return result


def _join(function: Callable[..., Any], arrays: Any, *args: Any, dtype: Any = None, **kwargs: Any) -> Any:
    parts = list(arrays)
    dtype = _ask_of_specimens(function, parts, *args, **kwargs).dtype if dtype is None else np.dtype(dtype)
    filled = [as_traced(part) for part in parts if isinstance(part, Traced) or np.size(map_nested(specimen, part))]
    return from_nodes(function([cast(part.nodes, dtype) for part in filled], *args, **kwargs))


for _function in (
    *(getattr(np, name) for name in _REARRANGE.split()),
    *(getattr(np.ndarray, name) for name in _REARRANGE_METHODS.split()),
    np.linalg.matrix_transpose,
    np.linalg.diagonal,
):
    LOWERINGS[_function] = tracks_memory(partial(_rearrange, _function))
LOWERINGS.update({getattr(np, name): partial(_join, getattr(np, name)) for name in _JOIN.split()})


def _each(function: Callable[..., Any], *arrays: Any) -> Any:
    results = tuple(_rearrange(function, array) for array in arrays)
    return results[0] if len(results) == 1 else results


for _function in (np.atleast_1d, np.atleast_2d, np.atleast_3d):
    LOWERINGS[_function] = tracks_memory(partial(_each, _function))


@lowers(np.meshgrid)
def _meshgrid(*xi: Any, indexing: Any = "xy", sparse: bool = False, copy: bool = True) -> tuple[Any, ...]:
    grids = np.meshgrid(*(as_traced(x).nodes for x in xi), indexing=indexing, sparse=sparse, copy=copy)
    return tuple(map(from_nodes, grids))


@lowers(np.block)
def _block(arrays: Any) -> Any:
    dtype = np.result_type(*(leaf.dtype for leaf in _leaves(arrays)))
    return from_nodes(np.block(map_nested(lambda leaf: cast(as_traced(leaf).nodes, dtype), arrays)))


def _leaves(blocks: Any) -> list[Traced]:
    return [leaf for block in blocks for leaf in _leaves(block)] if isinstance(blocks, list) else [as_traced(blocks)]


@lowers(np.append)
def _append(arr: Any, values: Any, axis: int | None = None) -> Any:
    return _join(np.concatenate, (arr, values), axis, dtype=_ask_of_specimens(np.append, arr, values, axis).dtype)


@lowers(np.insert)
def _insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Any:
    traced = as_traced(arr)
    return from_nodes(np.insert(traced.nodes, as_index(obj), cast(as_traced(values).nodes, traced.dtype), axis))


@lowers(np.pad)
def _pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    traced = as_traced(array)
    if mode not in ("constant", "edge", "wrap", "reflect", "symmetric"):
        raise ValueError(f"the mode {mode!r} is not supported")
    filling = (
        {"constant_values": cast(as_traced(constant_values).nodes, traced.dtype).tolist()} if mode == "constant" else {}
    )
    pad: Any = np.pad
    return from_nodes(pad(traced.nodes, as_index(pad_width), mode, **filling))


@lowers(np.array)
@tracks_memory
def _array(object: Any, dtype: Any = None, *, copy: bool | None = True, order: Any = None, ndmin: int = 0) -> Any:
    if not isinstance(object, Traced) and is_constant(object):
        real = np.array(as_index(object), dtype, ndmin=ndmin)
        return as_traced(real) if real.dtype in DTYPES and real.size else real
    traced = as_traced(object)
    nodes = traced.nodes if dtype is None else cast(traced.nodes, np.dtype(dtype))
    may_share = not copy and isinstance(object, TracedArray)
    if copy is False and nodes is not traced.nodes:
        raise ValueError("a copy cannot be avoided")
    nodes = np.array(nodes, copy=None if may_share else True, order=order, ndmin=ndmin)
    if may_share and order in ("C", "F") and nodes.flat[0].dtype == traced.dtype:
        nodes = _view_or_copy(nodes, traced.nodes)
    return object if nodes is traced.nodes else TracedArray(nodes)


@lowers(np.asarray, np.asanyarray)
@tracks_memory
def _asarray(a: Any, dtype: Any = None, *, copy: bool | None = None, order: Any = None) -> Any:
    return _array(a, dtype, copy=copy, order=order)


@lowers(np.ascontiguousarray)
@tracks_memory
def _ascontiguousarray(a: Any, dtype: Any = None) -> Any:
    return _array(a, dtype, copy=None, order="C", ndmin=1)


@lowers(np.astype, np.ndarray.astype)
@tracks_memory
def _astype(x: Traced, dtype: Any, *, copy: bool = True) -> Any:
    converted = _array(x, dtype, copy=copy or None)
    return converted if isinstance(x, TracedArray) else converted[()]


@lowers(np.fromiter)
@tracks_memory
def _fromiter(iter: Any, dtype: Any, count: int = -1) -> Any:
    return _array(list(iter) if count < 0 else list(iter)[:count], dtype)


@lowers(np.full)
def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    shape = as_index(shape)
    return call_numpy(np.broadcast_to, _array(fill_value, dtype), shape).copy()


@lowers(np.full_like)
def _full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    model = as_traced(a)
    return _full(model.shape if shape is None else shape, fill_value, model.dtype if dtype is None else dtype)


@lowers(np.zeros_like, np.empty_like)
def _zeros_like(a: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    return _full_like(a, 0, dtype, shape=shape)


@lowers(np.ones_like)
def _ones_like(a: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    return _full_like(a, 1, dtype, shape=shape)


@lowers(np.linspace)
def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    num, dtype = as_index(num), _ask_of_specimens(np.linspace, start, stop, 2).dtype
    first, last = call_numpy(np.broadcast_arrays, _array(start, dtype), _array(stop, dtype))
    step = (last - first) / max(num - endpoint, 1)
    points = [index * step + first for index in range(num)]
    return _array([*points[:-1], last] if endpoint and num > 1 else points)


@lowers(np.ndarray.fill)
@tracks_memory
def _fill(array: TracedArray, value: Any) -> None:
    array[...] = value


@lowers(np.copyto)
@tracks_memory
def _copyto(dst: TracedArray, src: Any) -> None:
    dst[...] = src


@lowers(np.fill_diagonal)
@tracks_memory
def _fill_diagonal(a: TracedArray, val: Any) -> None:
    a[np.diag_indices(min(a.shape), a.ndim)] = call_numpy(np.resize, val, min(a.shape))


@lowers(np.ndarray.item)
def _item(array: Traced, *index: Any) -> Any:
    return as_number(from_nodes(array.nodes.item(*index)))


@lowers(np.ndarray.tolist)
def _tolist(array: Traced) -> Any:
    return map_nested(lambda node: as_number(from_nodes(node)), array.nodes.tolist())


@lowers(np.real, np.ndarray.conj)
@tracks_memory
def _real(val: Any) -> Any:
    return val if np.isscalar(val) else as_traced(val)


@lowers(np.imag)
def _imag(val: Any) -> Any:
    return _zeros_like(val)[()] if type(val) is not TracedNumber else type(val.real_type().imag)()


@lowers(np.broadcast_arrays)
@tracks_memory
def _broadcast_arrays(*args: Any) -> tuple[Any, ...]:
    shape = np.broadcast_shapes(*(as_traced(array).shape for array in args))
    return tuple(call_numpy(np.broadcast_to, array, shape) for array in args)


def _ask_of_specimens(question: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return question(*map_nested(specimen, args), **kwargs)


for _question in (np.shape, np.ndim, np.size, np.isscalar, np.result_type, np.iscomplexobj, np.isrealobj):
    LOWERINGS[_question] = partial(_ask_of_specimens, _question)
