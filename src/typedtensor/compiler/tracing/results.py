"""Taking a function's result apart into arrays, and the containers to put them back in."""

import enum
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from typedtensor.compiler.plan import Built, Leaf, Template, pack
from typedtensor.compiler.program import Output
from typedtensor.compiler.tracing.graph import Refusal, RunPlainly
from typedtensor.compiler.tracing.guards import current_guards
from typedtensor.compiler.tracing.proxies import real_type
from typedtensor.compiler.tracing.shadows import ShadowType, fields_of
from typedtensor.compiler.tracing.values import Traced, as_traced
from typedtensor.runtime.dispatch.sizes import fits_kernel
from typedtensor.runtime.storage import Storage

_CONSTANTS = (type(None), str, bytes, int, complex, range, np.generic, np.dtype, enum.Enum)


def take_apart(value: Any) -> tuple[Callable[..., Any], Sequence[Any]] | None:
    """For a container, real or traced: a function that builds one like it, and the arguments that build this one."""
    cls = real_type(value)
    if cls is tuple:
        return pack, value
    if cls is list:
        return _list, value
    if cls is dict and all(isinstance(key, str | int) for key in value):
        return partial(_dict, tuple(value)), list(value.values())
    if isinstance(value, tuple):
        return partial(_named_tuple, cls), value
    if isinstance(type(value), ShadowType) and not isinstance(value, Storage):
        fields = dict(sorted(fields_of(value).items()))
    elif hasattr(cls, "__dataclass_fields__"):
        slots = [name for base in cls.__mro__ for name in vars(base).get("__slots__", ()) if name != "__weakref__"]
        names = {*getattr(value, "__dict__", ()), *slots}
        fields = {name: getattr(value, name) for name in sorted(names)}
    else:
        return None
    return partial(_instance, cls, tuple(fields)), list(fields.values())


def _list(*items: Any) -> list[Any]:
    return list(items)


def _dict(keys: tuple[Any, ...], *values: Any) -> dict[Any, Any]:
    return dict(zip(keys, values, strict=True))


def _named_tuple(cls: type[tuple[Any, ...]], *items: Any) -> tuple[Any, ...]:
    return tuple.__new__(cls, items)


def _instance(cls: type, names: tuple[str, ...], *values: Any) -> object:
    """The initialiser has been traced, and must not run again on what it computed."""
    instance: object = object.__new__(cls)
    for name, value in zip(names, values, strict=True):
        object.__setattr__(instance, name, value)
    return instance


def template_of(value: Any, outputs: list[Output]) -> Template:
    """How to build a traced result. Its arrays and floats are added to `outputs`."""
    guards = current_guards()
    if isinstance(value, Traced | Storage | float | np.ndarray):
        traced = as_traced(value)
        if not fits_kernel(traced.shape):
            raise RunPlainly("a result is too large")
        outputs.append(Output(traced.dtype, traced.shape, tuple(traced.nodes.flat)))
        return Leaf(len(outputs) - 1, real_type(value))
    if id(value) in guards.origins and not isinstance(value, tuple):
        return guards.origins[id(value)][1]
    if isinstance(value, _CONSTANTS):
        return guards.fixed(value)
    if container := take_apart(value):
        build, parts = container
        return Built(build, tuple(template_of(part, outputs) for part in parts))
    raise Refusal(
        f"The function returns a {real_type(value).__name__}, which is not supported",
        "Return arrays, tensors and numbers, alone or in tuples, lists, dicts and dataclasses",
    )
