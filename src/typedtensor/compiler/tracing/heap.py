"""The variables, lists, dicts, sets and objects that traced code can change, saved and restored around its branches."""

import enum
import functools
import numbers
import operator
import types
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from typedtensor.compiler.program import Node
from typedtensor.compiler.tracing.graph import current_graph
from typedtensor.compiler.tracing.memory import Contents
from typedtensor.compiler.tracing.values import Traced
from typedtensor.runtime.storage import Storage

ORIGINAL = "<original>"
"""In the `__dict__` of the shadow of an outside object: that object and its `Read`."""

UNBOUND = object()
"""What a variable without a value holds."""


class Stateless:
    """The base of the tracer's own objects that traced code may hold, and cannot change."""

    __slots__ = ()

    def _reachable(self) -> Iterable[object]:
        return ()


class Either(NamedTuple):
    """What a variable holds after branches that gave it values too unlike to merge. Using it is a branch again."""

    cases: tuple[tuple[Node, Any], ...]  # exactly one of the conditions holds

    def resolved(self) -> Any:
        decide = current_graph().paths.decide
        return next((value for condition, value in self.cases[:-1] if decide(condition)), self.cases[-1][1])


_UNCHANGING = (
    *(Traced, Storage, type, str, bytes, range, slice, frozenset, numbers.Number, enum.Enum, np.generic, np.dtype),
    *(types.NoneType, types.EllipsisType, types.UnionType, types.GenericAlias, BaseException, np.finfo, np.iinfo),
    *(operator.itemgetter, operator.attrgetter),
)

Parts: TypeAlias = dict[Any, Any]


class State(NamedTuple):
    """All that traced code can change, at one moment."""

    objects: dict[int, tuple[Any, Parts]]
    arrays: Contents

    def restore(self) -> None:
        current_graph().memory.restore(self.arrays)
        for container, parts in self.objects.values():
            set_parts(container, parts)


def is_shadow(value: object) -> bool:
    """Whether a value is an instance of the sandbox's copy of a class."""
    return "_shadowed" in vars(type(value))


def fields_of(instance: object) -> dict[str, Any]:
    """The attributes that were set on an instance of a shadow class."""
    fields: dict[str, Any] = object.__getattribute__(instance, "__dict__")
    return fields


def parts_of(value: Any) -> Parts | None:
    """The contents of a container that traced code can change, by their keys. None for any other value."""
    cls = type(value)
    if cls is types.CellType:
        return {0: read_cell(value)}
    if issubclass(cls, list):
        return dict(enumerate(value))
    if cls is dict or cls is set:
        return dict(value) if cls is dict else dict.fromkeys(value)
    is_made = is_shadow(value) and not issubclass(cls, tuple | Storage) and ORIGINAL not in fields_of(value)
    return dict(fields_of(value)) if is_made else None


def set_parts(container: Any, parts: Parts) -> None:
    cls = type(container)
    if cls is types.CellType:
        write_cell(container, parts[0])
    elif issubclass(cls, list):
        list.__setitem__(container, slice(None), parts.values())
    else:
        target = container if cls in (dict, set) else fields_of(container)
        if list(target) != list(parts):  # Clearing would upset a loop over the keys.
            target.clear()
        target.update(parts)


def read_cell(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return UNBOUND


def write_cell(cell: types.CellType, value: Any) -> None:
    if value is UNBOUND:
        del cell.cell_contents
    else:
        cell.cell_contents = value


class Heap:
    """The changeable containers that have been found from some roots."""

    def __init__(self) -> None:
        self.containers: dict[int, Any] = {}
        self.captured: list[types.CellType] = []  # the variables that closures can read

    def add(self, roots: Iterable[object]) -> bool:
        """Find all that the roots lead to. False if some of it, such as an iterator, has state that cannot be saved."""
        pending, seen, can_save = list(roots), {}, True
        while pending:
            value = pending.pop()
            if issubclass(type(value), _UNCHANGING) or value is UNBOUND or id(value) in seen:
                continue
            seen[id(value)] = value
            if (parts := parts_of(value)) is not None:
                self.containers[id(value)] = value
                pending += [*parts.values(), *parts] if type(value) in (dict, set) else parts.values()
            elif (reachable := self._reachable(value)) is not None:
                pending += reachable
            else:
                can_save = False
        return can_save

    def _reachable(self, value: Any) -> Iterable[object] | None:
        cls = type(value)
        if cls is Either:
            return [case for _, case in value.cases]
        if issubclass(cls, tuple):
            return list(tuple.__iter__(value))
        if issubclass(cls, Stateless):
            return cls._reachable(value)
        if cls is types.FunctionType:
            self.captured += value.__closure__ or ()
            return [value.__closure__, value.__defaults__, *(value.__kwdefaults__ or {}).values()]
        if cls is functools.partial:
            return [value.func, value.args, *value.keywords.values()]
        if cls in (types.MethodType, types.BuiltinMethodType):
            owner = None if isinstance(value.__self__, types.ModuleType) else value.__self__
            return [owner, getattr(value, "__func__", None)]
        return () if is_shadow(value) or (cls is np.ndarray and not value.size) else None

    def extended(self, roots: Iterable[object]) -> "Heap":
        """A heap for one path, which also has what that path has made."""
        heap = Heap()
        heap.add([*roots, *self.containers.values()])
        return heap

    def save(self) -> State:
        objects = {key: (container, parts_of(container) or {}) for key, container in self.containers.items()}
        return State(objects, current_graph().memory.save())
