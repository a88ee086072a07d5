"""Holding each lowering to NumPy, which makes the same call on specimens: real arrays with made-up elements.

That settles all that does not depend on the elements: whether the call is valid, the class, dtype and shape of its
results, and which of them share memory with an operand.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from typedtensor.compiler.program import FLOAT64
from typedtensor.compiler.tracing.graph import RunPlainly, TraceError, current_graph
from typedtensor.compiler.tracing.memory import owner_of
from typedtensor.compiler.tracing.nested import flattened, map_nested
from typedtensor.compiler.tracing.values import Traced, TracedArray, as_traced, from_nodes

_ALWAYS_ROW_MAJOR = (np.ndarray.copy, np.ndarray.flatten, np.ascontiguousarray, np.dot, np.outer, np.full)


def specimen(value: Any, number: int = 1) -> Any:
    """A real value of the same class, shape and dtype. A square matrix of floats is positive definite."""
    if not isinstance(value, Traced):
        return value
    if not isinstance(value, TracedArray):
        return value.concrete() if value.is_constant else value.real_type(number)
    if value.dtype.kind != "f":
        return value.concrete().copy() if value.is_constant else np.full(value.shape, number, value.dtype)
    array = np.ones_like(value.nodes, value.dtype)
    if value.ndim > 1 and value.shape[-1] == value.shape[-2]:
        array += np.eye(value.shape[-1], dtype=value.dtype)
    return array


def conformed(result: Any, function: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """What a lowering has returned, as NumPy would have. If it cannot be made so, the plain function runs."""
    given = list(flattened((args, options)))
    operands = [value for value in given if isinstance(value, TracedArray)]
    memory = current_graph().memory
    is_as_given = all(x.ndim < 2 or (memory.has_real_layout(x.nodes) and x.nodes.flags.c_contiguous) for x in operands)
    if _is_ordinary(function, args, options):
        if isinstance(result, TracedArray):
            is_row_major = is_as_given or (function is np.matmul and result.ndim == 2) or result.ndim < 2
            memory.buffer(result.nodes).has_real_layout = is_row_major and result.nodes.flags.c_contiguous
        return result
    # The lowering has used up an iterator, and the shapes that `lstsq` returns depend on the elements.
    if function is np.linalg.lstsq or any(isinstance(value, Iterator) for value in given):
        return result
    real_operands, real = _ask_numpy(function, args, options)
    is_as_given |= function in _ALWAYS_ROW_MAJOR and "order" not in options and len(args) < 3
    expected = iter(flattened(real))

    def conform(ours: Any) -> Any:
        theirs: Any = next(expected, None)
        if not isinstance(ours, Traced | np.generic):
            return ours
        traced = as_traced(ours)
        is_number = isinstance(theirs, np.ndarray | np.generic | float | int)
        if not is_number or (traced.dtype, traced.shape) != (np.asarray(theirs).dtype, np.shape(theirs)):
            raise RunPlainly(f"this form of {function.__name__} has not been taught the dtype or shape of its result")
        if isinstance(theirs, np.ndarray):
            array = ours if isinstance(ours, TracedArray) else TracedArray(traced.nodes.copy())
            return _sharing_memory_alike(array, theirs, zip(operands, real_operands, strict=True), is_as_given)
        return from_nodes(traced.nodes[()]) if isinstance(theirs, np.generic) else ours

    return map_nested(conform, result)


def _is_ordinary(function: object, args: tuple[Any, ...], options: dict[str, Any]) -> bool:
    """The commonest calls leave no room for doubt."""
    if not isinstance(function, np.ufunc) or options or (function.signature and function is not np.matmul):
        return False
    return all(type(x) is float or (isinstance(x, Traced) and x.dtype == FLOAT64) for x in args) and any(
        types.endswith(("d->d", "d->?")) for types in function.types
    )


def _ask_numpy(function: Callable[..., Any], args: Any, options: Any) -> tuple[list[Any], Any]:
    """The specimens of the arrays, and NumPy's result. An integer that is an index may have to be 0."""
    for number in (1, 0):
        real_args, real_options = map_nested(lambda value: specimen(value, number), (args, options))  # noqa: B023
        pairs = zip(flattened((args, options)), flattened((real_args, real_options)), strict=True)
        real_operands = [real for value, real in pairs if isinstance(value, TracedArray)]
        try:
            with np.errstate(all="ignore"):
                if getattr(function, "__objclass__", None) is np.ndarray:  # Scalars have these methods too.
                    return real_operands, getattr(real_args[0], function.__name__)(*real_args[1:], **real_options)
                return real_operands, function(*real_args, **real_options)
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
    raise TraceError(problem)


def _sharing_memory_alike(
    ours: TracedArray, theirs: Any, operands: Iterator[tuple[TracedArray, Any]], is_as_given: bool
) -> TracedArray:
    """Where the two differ on whether the result is a view, the layout of the operand decides, which is not known."""
    memory, is_new = current_graph().memory, True
    owners = [(operand.nodes, np.may_share_memory(theirs, real)) for operand, real in operands]
    should_share = [owner_of(nodes) for nodes, is_shared in owners if is_shared]
    for nodes, _ in owners:
        is_view, should_be = owner_of(ours.nodes) is owner_of(nodes), any(owner_of(nodes) is x for x in should_share)
        if is_view != should_be:
            ours = TracedArray(ours.nodes.copy())
            memory.add_twins(ours.nodes, nodes)
        is_new &= not (is_view or should_be)
    if is_new:
        are_row_major = (
            theirs.flags.c_contiguous and ours.nodes.flags.c_contiguous and owner_of(ours.nodes).size == ours.size
        )
        memory.buffer(ours.nodes).has_real_layout = are_row_major and (is_as_given or ours.ndim < 2)
        if not theirs.flags.writeable:
            ours.nodes.setflags(write=False)
    return ours
