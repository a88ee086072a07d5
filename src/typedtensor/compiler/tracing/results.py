"""Taking a function's result apart into arrays, and the containers to put them back in."""

import dataclasses
import enum
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from typedtensor.compiler.limits import is_output
from typedtensor.compiler.plan import Built, Choice, InstanceOf, Leaf, NamedTupleOf, Template, listed, pack
from typedtensor.compiler.program import BOOL, Node, Output
from typedtensor.compiler.tracing.graph import Nodes, Refusal, RunPlainly, current_graph
from typedtensor.compiler.tracing.guards import current_guards
from typedtensor.compiler.tracing.heap import ORIGINAL, Either, fields_of
from typedtensor.compiler.tracing.proxies import Proxy, real_type
from typedtensor.compiler.tracing.sandbox import admit
from typedtensor.compiler.tracing.shadows import ShadowType
from typedtensor.compiler.tracing.values import MixedScalar, Traced, TracedArray, as_traced, scalar_of
from typedtensor.runtime.storage import Storage, wrap

_CONSTANTS = (type(None), str, bytes, int, complex, range, np.generic, np.dtype, enum.Enum)


class Opaque:
    """The base of classes that are put into containers in place of their parts."""


_NEVER_CONTAINERS = (Opaque, np.ndarray, Storage, Traced, float, int, np.generic, type(None))


def take_apart(value: Any) -> tuple[Callable[..., Any], Sequence[Any]] | None:
    """For a container, real or traced: a function that builds one like it, and the arguments that build this one."""
    if issubclass(type(value), _NEVER_CONTAINERS):
        return None
    cls = tuple if type(value) is tuple else real_type(value)
    if cls is tuple:
        return pack, value
    if cls is list:
        return listed, value
    if cls is dict and all(isinstance(key, str | int | enum.Enum) for key in value):
        return partial(_dict, tuple(value)), list(value.values())
    if issubclass(cls, tuple):
        return NamedTupleOf(cls), value
    if isinstance(type(value), ShadowType) and ORIGINAL in fields_of(value):
        if not hasattr(cls, "__dataclass_fields__"):
            return None
        fields = {name: getattr(value, name) for name in _field_names(fields_of(value)[ORIGINAL][0])}
    elif isinstance(type(value), ShadowType):
        fields = dict(sorted(fields_of(value).items()))
    elif hasattr(cls, "__dataclass_fields__") and not isinstance(value, Proxy):
        fields = {name: getattr(value, name) for name in _field_names(value)}
    else:
        return None
    return InstanceOf(cls, tuple(fields)), list(fields.values())


def _field_names(instance: object) -> list[str]:
    """Those of a real dataclass, with any other attributes that it has been given."""
    classes = [vars(base) for base in type(instance).__mro__]
    names = {*getattr(instance, "__dict__", ()), *(name for own in classes for name in own.get("__slots__", ()))}
    cached = {name for name in names for own in classes if type(own.get(name)) is cached_property}
    return sorted(names - cached - {"__weakref__"})


def parts_of(value: Any) -> Iterator[Any]:
    """Whatever is inside nested containers, real or traced."""
    if container := take_apart(value):
        for part in container[1]:
            yield from parts_of(part)
    else:
        yield value


def map_parts(function: Callable[..., Any], value: Any, *others: Any) -> Any:
    """The same containers with `function` of each part, and of the parts that `others` have in its place."""
    if not (container := take_apart(value)):
        return function(value, *others)
    columns = [container[1], *((take_apart(other) or (None, ()))[1] for other in others)]
    return rebuilt(value, container[0], [map_parts(function, *parts) for parts in zip(*columns, strict=True)])


def rebuilt(value: Any, build: Callable[..., Any], parts: Iterable[Any]) -> Any:
    """A container like `value`, for which `take_apart` gave `build`. That of a traced one is of the sandbox's class."""
    if isinstance(type(value), ShadowType) and isinstance(build, NamedTupleOf | InstanceOf):
        build = dataclasses.replace(build, cls=type(value))
    return build(*parts)


def tensor_of(cls: type, nodes: Nodes) -> Any:
    """A traced tensor of this class."""
    tensor: Any = object.__new__(admit(cls, None))
    tensor._array = TracedArray(nodes)
    return tensor


def _dict(keys: tuple[Any, ...], *values: Any) -> dict[Any, Any]:
    return dict(zip(keys, values, strict=True))


def template_of(value: Any, outputs: list[Output]) -> Template:
    """How to build a traced result. Its arrays and floats are added to `outputs`."""
    guards = current_guards()
    if type(value) is MixedScalar:
        cases = [(holds, scalar_of(cls, value.values[np.dtype(cls)])) for cls, holds in value.conditions.items()]
        return _choice(cases, outputs)
    if type(value) is Either:
        return _choice(value.cases, outputs)
    if type(value) is np.ndarray and not value.size:
        return Built(partial(np.empty, value.shape, value.dtype), ())
    if isinstance(value, Storage) and not value._array.size:
        return guards.fixed(wrap(value._array, real_type(value)))
    if isinstance(value, Traced | Storage | float | np.ndarray):
        traced = as_traced(value)
        if not is_output(traced.shape) and current_graph().input_values is None:  # which only Python runs
            raise RunPlainly(f"a result of shape {traced.shape} is too large for a kernel")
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


def _choice(cases: Sequence[tuple[Node, Any]], outputs: list[Output]) -> Template:
    (condition, value), *others = cases
    if not others:
        return template_of(value, outputs)
    outputs.append(Output(BOOL, (), (condition,)))
    return Choice(Leaf(len(outputs) - 1, bool), template_of(value, outputs), _choice(others, outputs))
