"""What traced code calls in place of Python's built-in functions, `math`, and the checks of typedtensor on values."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from typedtensor.compiler.program import FLOAT64
from typedtensor.compiler.scalar_ops import OPS
from typedtensor.compiler.tracing.graph import TraceError, apply, keep, require
from typedtensor.compiler.tracing.guards import current_guards
from typedtensor.compiler.tracing.heap import Stateless
from typedtensor.compiler.tracing.merging import merge_scalars
from typedtensor.compiler.tracing.nested import map_nested
from typedtensor.compiler.tracing.numpy_calls import call_numpy, for_each_class
from typedtensor.compiler.tracing.proxies import (
    get_attribute,
    has_attribute,
    is_instance,
    real_class,
    real_form,
    real_type,
    specimens,
)
from typedtensor.compiler.tracing.values import (
    Traced,
    TracedNumber,
    TracedScalar,
    as_number,
    as_traced,
    call_checked,
    cast,
    is_constant,
)
from typedtensor.runtime.storage import Storage
from typedtensor.runtime.tensors import conversion, elements, explaining, lengths, scattering
from typedtensor.runtime.validation.checking import Contract


def _extreme(builtin: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """`min` or `max`, choosing without a branch."""
    items = list(args[0]) if len(args) == 1 else list(args)
    if kwargs or is_constant(items):
        return builtin(items, **kwargs)

    def choose(best: Any, item: Any) -> Any:
        verdict = item > best if builtin is max else item < best
        if isinstance(verdict, Traced) and not verdict.ndim:
            condition = as_traced(for_each_class(lambda x: TracedScalar(as_traced(x).nodes), verdict)).first_node
            if (chosen := merge_scalars(condition, item, best)) is not None:
                return chosen
        return item if verdict else best

    return reduce(choose, items)


def _as_float(value: Any) -> TracedNumber:
    if (operand := as_traced(value)).ndim:
        raise TraceError("a function of `math` is given an array")
    return TracedNumber(cast(operand.nodes, FLOAT64))


def _scalar_call(op: str, *values: Any) -> TracedNumber:
    result = apply(op, *(_as_float(value).nodes for value in values))
    keep(result)  # `math` raises where NumPy warns
    return TracedNumber(result)


def _log(x: Any, base: Any = None) -> Any:
    logarithm: Any = _scalar_call("log", x)
    return logarithm if base is None else logarithm / _scalar_call("log", base)


def _hypot(*coordinates: Any) -> Any:
    return reduce(partial(_scalar_call, "hypot"), coordinates[1:], _scalar_call("abs", coordinates[0]))


def _is_close(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    a, b = (_through_numpy(np.positive, number) for number in (a, b))
    is_near = abs(a - b) <= _extreme(max, rel_tol * abs(a), rel_tol * abs(b), abs_tol)
    return as_number(call_numpy(np.isfinite, a - b) & is_near)


def _through_numpy(ufunc: np.ufunc, x: Any) -> Any:
    return as_number(call_numpy(ufunc, _as_float(x)))


_MATH: dict[str, Callable[..., Any]] = {
    # `math.floor` and its kin, which have no derivative, give integers and are methods of traced values.
    **{op: partial(_scalar_call, op) for op in OPS if OPS[op].is_library_call and OPS[op].partials != (None,)},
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
    return for_each_class(partial(call_checked, _MATH[name]), *args, **kwargs)


def _compare_identity(compare: Callable[[Any, Any], bool], one: Any, other: Any) -> bool:
    current_guards().note_identity_test()
    current_guards().note_identity_test(with_bool=True)
    return compare(one, other)


def _to_array(data: Any, element: Any = None, rank: int | None = None) -> Any:
    """The elements of a tensor. No traced integer can be too large, and a narrowed float must not overflow."""
    data = map_nested(lambda item: item._array if isinstance(item, Storage) else item, data)
    dtype: Any = None if element is None else elements.resolve_element(real_form(element))
    if is_constant(data):
        return call_numpy(conversion.to_array, data, dtype, rank).copy()
    if dtype is not None and not np.can_cast(as_traced(data).dtype, dtype, "same_kind"):
        as_traced(data).concrete(f"A traced value is stored in a tensor of {dtype}", "Make it a tensor of float")
    array = call_numpy(np.array, data, dtype)
    if array.dtype.kind == "f" and array.dtype != FLOAT64:
        keep(array.nodes)
    return array


def _from_elements(items: Any, shape: tuple[int, ...], element: Any = None) -> Any:
    if any(isinstance(item, list | tuple | Storage) or np.ndim(specimens(item)) for item in items):
        raise TraceError("the elements of a tensor are not numbers")
    return _to_array(list(items), element).reshape(shape)


def _scatter(array: Any, index: Any, values: Any, adds: bool) -> Any:
    result = array.copy()
    if adds:
        call_numpy(np.add.at, result, index, values)
    else:
        result[index] = values
    return result


def _euclidean(array: Traced, axis: Any = None, keepdims: bool = False) -> Any:
    """The definition scales elements whose squares leave the range of floats. Those calls are left to it."""
    elements: Any = array
    squares = as_traced(call_numpy(np.sum, elements * elements, axis, keepdims=keepdims))
    limits = np.finfo(array.dtype)
    is_zero = call_numpy(np.sum, abs(elements), axis, keepdims=keepdims) == 0
    require(
        as_traced(call_numpy(np.greater, squares, limits.tiny / limits.eps) | is_zero).nodes,
        "the squares of a vector's elements underflow",
    )
    return call_numpy(np.sqrt, squares)


def _direction(vector: Any) -> Any:
    length = _euclidean(vector)
    require(
        as_traced((length > 0) & call_numpy(np.isfinite, length)).nodes,
        "it normalizes a vector that is zero or infinite",
    )
    return vector / length


def _explain(error: Exception, /, *_args: object, **_kwargs: object) -> None:
    raise TraceError(f"{type(error).__name__}: {error}")


class CheckedAtTraceTime(Stateless):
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
    isinstance: is_instance,
    hasattr: has_attribute,
    getattr: get_attribute,
    operator.is_: partial(_compare_identity, operator.is_),
    operator.is_not: partial(_compare_identity, operator.is_not),
    issubclass: lambda cls, classes: issubclass(real_class(cls), real_class(classes)),
    callable: lambda value: any("__call__" in vars(base) for base in real_type(value).__mro__),
    **{getattr(math, name): partial(_math_function, name) for name in _MATH},
    conversion.to_array: _to_array,
    conversion.to_flat_array: lambda items, element=None: _from_elements(items, (-1,), element),
    conversion.from_elements: _from_elements,
    scattering.gather: operator.getitem,
    scattering.scatter: _scatter,
    lengths.euclidean: _euclidean,
    lengths.direction: _direction,
    explaining.explain: _explain,
    explaining.check: lambda *args, **kwargs: explaining.check(*specimens(args), **specimens(kwargs)),
}
