"""Proxies for the classes whose instances tracing replaces, such as `float`, `np.ndarray` and `numbers.Real`.

They are classes themselves, because `match` takes nothing else.
"""

import functools
from typing import Any

import numpy as np

from typedtensor.compiler.program import DTYPES
from typedtensor.compiler.tracing.graph import TraceError
from typedtensor.compiler.tracing.introspection import INTROSPECTIVE, is_asked_by_traced_code, refuse_introspection
from typedtensor.compiler.tracing.numpy_calls import call_numpy, for_each_class
from typedtensor.compiler.tracing.proxies import is_instance, real_class, real_form
from typedtensor.compiler.tracing.values import (
    PYTHON_NUMBERS,
    Traced,
    as_number,
    as_traced,
    cast,
    from_nodes,
    is_constant,
    require_range,
    unwrapped,
)


class ClassProxy(type):
    """The class of these proxies. Each converts traced values, and serves as a dtype and in tests as its class does."""

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        real = real_class(cls)
        if real in PYTHON_NUMBERS or issubclass(real, np.generic):
            return for_each_class(_convert, real, *args, **kwargs)
        if real is np.ndarray:  # whose elements are not set
            return call_numpy(np.zeros, *real_form(args), **real_form(kwargs))
        return real(*args, **kwargs)

    def __instancecheck__(cls, value: object) -> bool:
        return is_instance(value, cls)

    def __subclasscheck__(cls, other: type) -> bool:
        return issubclass(real_class(other), real_class(cls))

    def __getattribute__(cls, name: str) -> Any:
        if name in INTROSPECTIVE and is_asked_by_traced_code():
            refuse_introspection(name)
        return type.__getattribute__(cls, name)

    def __getattr__(cls, name: str) -> Any:
        # NumPy reads the attribute `dtype` of an object that is given as one.
        return np.dtype(real_class(cls)) if name == "dtype" else getattr(real_class(cls), name)

    def __getitem__(cls, arguments: Any) -> Any:
        return real_class(cls)[real_form(arguments)]

    def __or__(cls, other: Any) -> Any:
        return real_class(cls) | real_form(other)

    def __ror__(cls, other: Any) -> Any:
        return other | real_class(cls)

    def __eq__(cls, other: object) -> bool:
        return bool(real_class(cls) == real_class(other))

    def __ne__(cls, other: object) -> bool:
        return not cls == other

    def __hash__(cls) -> int:
        return hash(real_class(cls))

    def __repr__(cls) -> str:
        return repr(real_class(cls))


def _convert(real: type[Any], /, *args: Any, **kwargs: Any) -> Any:
    value = unwrapped(args[0]) if len(args) == 1 and not kwargs else None
    if issubclass(real, np.generic) and (isinstance(value, list | tuple) or getattr(value, "shape", ()) != ()):
        return call_numpy(np.asarray, value, real)
    if not isinstance(value, Traced) and real in PYTHON_NUMBERS:
        return real(*args, **kwargs)
    if is_constant(args) or np.dtype(real) not in DTYPES:
        return call_numpy(real, *args, **kwargs)
    traced, dtype = as_traced(value), np.dtype(real)
    if traced.ndim and (real is not bool or traced.size != 1):
        raise TraceError(f"an array is converted to {real.__name__}")
    if traced.real_type is int and dtype.kind in "iu" and dtype != traced.dtype:
        require_range(traced.nodes, dtype)
    converted = from_nodes(cast(traced.nodes, dtype).flat[0])
    return as_number(converted) if real in PYTHON_NUMBERS else converted


def needs_proxy(cls: type) -> bool:
    """Whether a test for this class could fail on what tracing has put in the place of an instance."""
    is_scalar = cls in (*PYTHON_NUMBERS, np.generic) or issubclass(cls, np.number | np.bool_)
    is_builtin = cls.__module__ in ("builtins", "numpy")
    return (is_builtin and (is_scalar or cls in (dict, np.ndarray))) or cls.__module__ in ("numbers", "collections.abc")


@functools.cache
def class_proxy(cls: type) -> type:
    # `case float(x)` binds the subject itself only for a subclass of one of Python's own classes.
    bases = (int if cls is bool else cls,) if cls in (*PYTHON_NUMBERS, dict) else ()
    namespace: dict[str, object] = {"_shadowed": cls, "__module__": cls.__module__, "__doc__": cls.__doc__}
    if cls is dict:
        namespace["fromkeys"] = dict.fromkeys
    return ClassProxy(cls.__name__, bases, namespace)
