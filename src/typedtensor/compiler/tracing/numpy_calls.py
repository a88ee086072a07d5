"""Calling NumPy's functions on traced values. A *lowering* is a function's definition in terms of the graph."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from typedtensor.compiler.program import DTYPES
from typedtensor.compiler.tracing.conformance import conformed, specimen
from typedtensor.compiler.tracing.graph import Refusal, TraceError, current_graph
from typedtensor.compiler.tracing.nested import flattened, map_nested
from typedtensor.compiler.tracing.replaying import merged_paths
from typedtensor.compiler.tracing.values import (
    TAKE_OUTSIDE,
    MixedScalar,
    Traced,
    TracedArray,
    as_traced,
    call_checked,
    is_constant,
    unwrapped,
    widened_items,
)

Lowering = TypeVar("Lowering", bound=Callable[..., Any])

LOWERINGS: dict[object, Callable[..., Any]] = {}
"""For each NumPy function that can be traced, its definition on traced values."""

_TRACKING_MEMORY: set[object] = set()


def lowers(*functions: object) -> Callable[[Lowering], Lowering]:
    """Register the definition of these NumPy functions."""

    def register(lowering: Lowering) -> Lowering:
        LOWERINGS.update(dict.fromkeys(functions, lowering))
        return lowering

    return register


def tracks_memory(lowering: Lowering) -> Lowering:
    """Mark a lowering that makes views or writes. NumPy could not do that for it, even with constant arrays."""
    _TRACKING_MEMORY.add(lowering)
    return lowering


def for_each_class(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a function once for each class that mixed scalars among its arguments can have, and merge the results."""
    if not current_graph().has_mixed_scalars or not any(type(x) is MixedScalar for x in flattened((args, kwargs))):
        return function(*args, **kwargs)
    return merged_paths(lambda: function(*map(_resolved, args), **{k: _resolved(v) for k, v in kwargs.items()}), args)


def _resolved(value: Any) -> Any:
    return value.resolved() if type(value) is MixedScalar else value


def call_numpy(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a NumPy function that has no side effects, on arguments that may be or contain traced values."""
    return for_each_class(partial(_call, function), *args, **kwargs)


def _call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if isinstance(ufunc := getattr(function, "__self__", None), np.ufunc):
        lowering = LOWERINGS.get(getattr(np.ufunc, function.__name__))
        tracks = lowering in _TRACKING_MEMORY
        lowering = lowering and partial(lowering, ufunc)
    else:
        lowering = LOWERINGS.get(function)
        tracks = lowering in _TRACKING_MEMORY
    args = tuple(widened_items(value) if type(value) in (list, tuple) else value for value in args)
    args, options = map_nested(unwrapped, (args, kwargs))
    if isinstance(function, np.ufunc) and len(args) == function.nin + 1:
        args, options["out"] = args[:-1], args[-1]
    out, graph = options.pop("out", None), current_graph()
    graph.numpy_calls += not graph.call_depth
    graph.call_depth += 1
    try:
        if _is_over_nothing(function, args):
            result = _evaluate(function, map_nested(specimen, args), options)
        elif not lowering or (not tracks and is_constant((args, options))):
            result = _evaluate(function, args, options)
        else:
            result = call_checked(lowering, *args, **options)
            result = conformed(result, function, args, options) if graph.call_depth == 1 else result
    finally:
        graph.call_depth -= 1
    return result if out is None else _stored(result, out, function)


def _is_over_nothing(function: object, args: tuple[Any, ...]) -> bool:
    """With an empty operand these functions give no elements, or zeros, whatever the other operands hold."""
    has_empty = any(type(value) is np.ndarray and not value.size for value in args)
    return has_empty and (isinstance(function, np.ufunc) or function in (np.dot, np.outer, np.einsum, np.where))


def _stored(result: Any, out: Any, function: object) -> Any:
    (target,) = out if isinstance(out, tuple) else (out,)
    if type(target) is np.ndarray and not target.size:
        return target
    result = as_traced(result)
    if not isinstance(target, TracedArray):
        raise TraceError("`out` is not an array of floats, integers or bools")
    if isinstance(function, np.ufunc):
        fits = np.can_cast(result.dtype, target.dtype, "same_kind")
        fits &= result.ndim <= target.ndim if function.signature is None else result.shape == target.shape
    else:  # A reduction would compute in the dtype of `out`.
        fits = (result.dtype, result.shape) == (target.dtype, target.shape)
    if not fits:
        raise TraceError("the result does not fit its `out` array")
    target[...] = TracedArray(result.nodes)
    return target


def _evaluate(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Let NumPy compute, which it can only for constants."""
    name = getattr(function, "__qualname__", None) or function.__name__
    problem = f"{getattr(function, '__module__', None) or 'numpy'}.{name} is not supported on traced values"
    memory, copies = current_graph().memory, []
    arrays = [value.nodes for value in flattened((args, kwargs)) if isinstance(value, TracedArray)]
    is_as_given = all(memory.has_real_layout(nodes) and nodes.flags.c_contiguous for nodes in arrays if nodes.ndim > 1)

    def real(value: Any) -> Any:
        if isinstance(value, Traced):
            copies.append(value := value.concrete(problem))
        return value

    def lift(result: Any) -> Any:
        if type(result) is not np.ndarray or result.dtype not in DTYPES or not result.size:
            return result
        if any(np.may_share_memory(result, copy) for copy in copies):
            raise Refusal(f"{name} makes a view, which is not supported", TAKE_OUTSIDE)
        traced = as_traced(result)
        memory.buffer(traced.nodes).has_real_layout = result.flags.c_contiguous and (is_as_given or result.ndim < 2)
        return traced

    args, kwargs = map_nested(real, (args, kwargs))
    return map_nested(lift, call_checked(function, *args, **kwargs))
