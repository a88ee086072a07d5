"""What traced code calls in place of Python's built-in functions, `math`, and the checks of typedtensor on values."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from typedtensor.compiler.program import FLOAT64, LIBRARY_CALLS
from typedtensor.compiler.tracing.elementwise import where
from typedtensor.compiler.tracing.graph import TraceError, apply, require, watch
from typedtensor.compiler.tracing.nested import map_nested
from typedtensor.compiler.tracing.proxies import real_class, real_form, real_type, specimens
from typedtensor.compiler.tracing.values import (
    Traced,
    TracedNumber,
    as_number,
    as_traced,
    call_checked,
    call_numpy,
    cast,
    is_constant,
)
from typedtensor.runtime.storage import Storage
from typedtensor.runtime.tensors import conversion, elements, explaining, lengths
from typedtensor.runtime.validation.checking import Contract


def _extreme(builtin: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """`min` or `max`, choosing without a branch."""
    items = list(args[0]) if len(args) == 1 else list(args)
    if kwargs or is_constant(items):
        return builtin(items, **kwargs)

    def choose(best: Any, item: Any) -> Any:
        chosen = where(item > best if builtin is max else item < best, item, best)
        if chosen.ndim:
            raise TraceError(f"{builtin.__name__}() compares arrays")
        return as_number(chosen) if {real_type(best), real_type(item)} <= {float, int, bool} else chosen[()]

    return reduce(choose, items)


def _scalar_call(op: str, *values: Any) -> TracedNumber:
    operands = [as_traced(value) for value in values]
    if any(operand.ndim for operand in operands):
        raise TraceError("a function of `math` is given an array")
    result = apply(op, *(cast(operand.nodes, FLOAT64) for operand in operands))
    watch(result)  # `math` raises where NumPy warns
    return TracedNumber(result)


def _log(x: Any, base: Any = None) -> Any:
    logarithm: Any = _scalar_call("log", x)
    return logarithm if base is None else logarithm / _scalar_call("log", base)


def _hypot(*coordinates: Any) -> Any:
    return reduce(partial(_scalar_call, "hypot"), coordinates[1:], _scalar_call("abs", coordinates[0]))


def _is_close(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    return as_number(abs(a - b) <= _extreme(max, rel_tol * abs(a), rel_tol * abs(b), abs_tol))


def _through_numpy(ufunc: np.ufunc, x: Any) -> Any:
    return as_number(call_numpy(ufunc, _scalar_call("mul", x, 1.0)))


_MATH: dict[str, Callable[..., Any]] = {
    # `math.floor` and its kin give integers.
    **{op: partial(_scalar_call, op) for op in LIBRARY_CALLS - {"floor", "ceil", "trunc", "rint"}},
    **{op: partial(_scalar_call, op) for op in ("sqrt", "copysign")},
    **{f.__name__: partial(_through_numpy, f) for f in (np.radians, np.degrees, np.isfinite, np.isnan, np.isinf)},
    "fabs": partial(_scalar_call, "abs"),
    "log": _log,
    "hypot": _hypot,
    "dist": lambda p, q: _hypot(*(_scalar_call("sub", x, y) for x, y in zip(p, q, strict=True))),
    "isclose": _is_close,
}


def _math_function(name: str, *args: Any, **kwargs: Any) -> Any:
    if is_constant((args, kwargs)):
        return getattr(math, name)(*args, **kwargs)
    return call_checked(_MATH[name], *args, **kwargs)


def _is_instance(value: Any, classes: Any) -> bool:
    cls = real_type(value)
    return isinstance(value, real_class(classes)) if cls is type(value) else issubclass(cls, real_class(classes))


def _to_array(data: Any, element: Any = None, rank: int | None = None) -> Any:
    """The elements of a tensor. Among traced values no integer can be too large, and a narrowed float is watched."""
    data = map_nested(lambda item: item._array if isinstance(item, Storage) else item, data)
    dtype: Any = None if element is None else elements.resolve_element(real_form(element))
    if is_constant(data):
        return call_numpy(conversion.to_array, data, dtype, rank).copy()
    if dtype is not None and not np.can_cast(as_traced(data).dtype, dtype, "same_kind"):
        as_traced(data).concrete(f"A traced value is stored in a tensor of {dtype}", "Make it a tensor of float")
    array = call_numpy(np.array, data, dtype)
    watch(array.nodes)
    return array


def _from_elements(items: Any, shape: tuple[int, ...], element: Any = None) -> Any:
    if any(isinstance(item, list | tuple | Storage) or np.ndim(specimens(item)) for item in items):
        raise TraceError("the elements of a tensor are not numbers")
    return _to_array(list(items), element).reshape(shape)


def _euclidean(array: Traced, axis: Any = None, keepdims: bool = False) -> Any:
    """The definition scales elements whose squares leave the range of floats. Those calls are left to it."""
    elements: Any = array
    squares = as_traced(call_numpy(np.sum, elements * elements, axis, keepdims=keepdims))
    limits = np.finfo(array.dtype)
    is_zero = call_numpy(np.sum, abs(elements), axis, keepdims=keepdims) == 0
    require(as_traced(call_numpy(np.greater, squares, limits.tiny / limits.eps) | is_zero).nodes)
    return call_numpy(np.sqrt, squares)


def _direction(vector: Any) -> Any:
    return vector / _euclidean(vector)


def _explain(error: Exception, /, *_args: object, **_kwargs: object) -> None:
    raise TraceError(f"{type(error).__name__}: {error}")


class CheckedAtTraceTime:
    """The contract of a `@checked` function. It is about shapes, so one check serves every call of the kernel."""

    def __init__(self, contract: Contract) -> None:
        self._contract = contract

    def enter(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self._contract.enter(specimens(args), specimens(kwargs))

    def leave(self, result: Any, seen: Any) -> Any:
        self._contract.leave(specimens(result), seen)
        return result


SUBSTITUTES: dict[object, Callable[..., Any]] = {
    min: partial(_extreme, min),
    max: partial(_extreme, max),
    isinstance: _is_instance,
    issubclass: lambda cls, classes: issubclass(real_class(cls), real_class(classes)),
    callable: lambda value: any("__call__" in vars(base) for base in real_type(value).__mro__),
    **{getattr(math, name): partial(_math_function, name) for name in _MATH},
    conversion.to_array: _to_array,
    conversion.to_flat_array: lambda items, element=None: _from_elements(items, (-1,), element),
    conversion.from_elements: _from_elements,
    lengths.euclidean: _euclidean,
    lengths.direction: _direction,
    explaining.explain: _explain,
    explaining.check: lambda *args, **kwargs: explaining.check(*specimens(args), **specimens(kwargs)),
}
