"""Recording each expression's values, and giving each unknown shape the reason that it is unknown."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Final

from typedtensor.engine.results import Observation, Place, place_of
from typedtensor.libraries import library_of
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Poly
from typedtensor.values.array_likes import converted
from typedtensor.values.joins import both_reasons, join, members_of, one_of
from typedtensor.values.kinds import (
    LOST,
    SOME_INT,
    Array,
    DType,
    External,
    Items,
    Number,
    OneOf,
    Reason,
    Repeated,
    Sizes,
    Untracked,
    Value,
)
from typedtensor.values.objects import Class, DictObject, Function, Instance, ListObject, Module, Partial

if TYPE_CHECKING:
    from typedtensor.engine.frame import Frame
    from typedtensor.engine.run import Run

MAX_SEEN: Final = 16
"""Past this many shapes in followed calls, an expression's further ones are joined with the last."""
_MAX_VALUES: Final = 4
_LONGEST_NAME: Final = 60
_TELLING: Final = frozenset((Array, Items, Repeated, Sizes, OneOf, ListObject, Instance, Poly, int, Number, DType))
_ALREADY_PLAIN: Final = frozenset((Untracked, Array, Poly, int, str, Number))
_DEFINITIONS: Final = frozenset((Function, Partial, Class, Module))
_SILENT: Final = _DEFINITIONS | {Instance, ListObject, DictObject, int, str, Poly, type(None)}
"""In a followed call these are neither recorded nor vague."""
_VIEWS: Final = frozenset(("T", "mT", "real", "imag"))
_CONSTANTS: Final = frozenset((ast.Constant, ast.JoinedStr, ast.Slice, ast.Lambda))


class Observer:
    def __init__(self, observations: dict[Place, Observation]) -> None:
        self._observations = observations
        self._by_node: dict[ast.AST, Observation] = {}
        self._reasons: tuple[Reason, ...] = ()
        """Those of the parts of the expression that is being evaluated."""
        self._has_arrays = False

    def evaluate(self, frame: Frame, node: ast.expr, evaluator: Callable[[Frame, Any], Value]) -> Value:
        if type(node) is ast.Constant:
            return evaluator(frame, node)
        outer = self._reasons, self._has_arrays
        self._reasons, self._has_arrays = (), False
        value = evaluator(frame, node)
        if frame.depth and type(value) in _SILENT:
            self._reasons, self._has_arrays = outer
            return value
        if type(node) not in _CONSTANTS:
            value = self._explained(frame, node, value)
            self.record(frame, node, value)
        self._reasons = both_reasons(outer[0], _reasons_of(value) or (self._reasons if _is_vague(value) else ()))
        self._has_arrays = outer[1] or _is_array_like(node, value)
        return value

    def note_callee(self, callee: Value) -> None:
        """A method or a module's function is about to be called."""
        self._has_arrays |= _is_array_like(None, callee)
        self._reasons = both_reasons(self._reasons, _reasons_of(callee))

    def isolated(self, run: Run, action: Callable[[], Value]) -> Value:
        """Run the body of a function, whose expressions are no parts of the call's."""
        outer = self._reasons, self._has_arrays
        value = action()
        self._reasons, self._has_arrays = outer
        return value

    def _explained(self, frame: Frame, node: ast.expr, value: Value) -> Value:
        if type(value) is Untracked:
            is_array = self._has_arrays and type(node) in (ast.BinOp, ast.Call, ast.Subscript, ast.UnaryOp)
            is_array |= self._has_arrays and type(node) is ast.Attribute and node.attr in _VIEWS
            if not value.reasons or (is_array and not value.hint):
                reasons = value.reasons or self._reasons or _new_reason(frame, node)
                return Untracked(reasons, value.hint or ("array" if is_array else ""), value.guards)
        elif type(value) is Array and not value.history.reasons and _is_vague(value):
            return replace(value, history=value.history._replace(reasons=self._reasons or _new_reason(frame, node)))
        elif type(value) is Items and type(node) is ast.Call and any(map(_is_vague, value.items)):
            return replace(value, items=tuple(self._explained(frame, node, item) for item in value.items))
        return value

    def record(self, frame: Frame, node: ast.AST, value: Value, is_target: bool = False) -> None:
        if not frame.run.is_reachable or (frame.depth and type(value) is not Array and type(value) is not OneOf):
            return
        observation = self._by_node.get(node)
        if observation is None:
            modules, module = frame.run.modules, frame.scope.module
            if (frame.depth and modules.file_of(module).is_installed) or module.is_model:
                return
            observation = self._by_node[node] = Observation(is_target=is_target)
            observation = self._by_node[node] = self._observations.setdefault(place_of(frame.path, node), observation)
        if frame.depth:
            _add_seen(frame, observation, value)
            return
        _add_own(frame, observation.values, value)
        observation.reasons = both_reasons(observation.reasons, _reasons_of(value))


class OwnValueObserver(Observer):
    """Records only `Observation.values`, which takes a fraction of the time: no reasons, and no followed calls."""

    def evaluate(self, frame: Frame, node: ast.expr, evaluator: Callable[[Frame, Any], Value]) -> Value:
        value = evaluator(frame, node)
        if not frame.depth and type(node) not in _CONSTANTS:
            self.record(frame, node, value)
        return value

    def note_callee(self, callee: Value) -> None:
        """Only reasons depend on the callee."""

    def isolated(self, run: Run, action: Callable[[], Value]) -> Value:
        run.observer = None
        value = action()
        run.observer = self
        return value

    def record(self, frame: Frame, node: ast.AST, value: Value, is_target: bool = False) -> None:
        if not frame.depth and frame.run.is_reachable:
            place = place_of(frame.scope.module.path, node)
            if (observation := self._observations.get(place)) is None:
                observation = self._observations[place] = Observation([], (), {}, is_target)
            _add_own(frame, observation.values, value)


def _add_own(frame: Frame, values: list[Value], value: Value) -> None:
    plain = value if type(value) in _ALREADY_PLAIN else LOST if type(value) in _DEFINITIONS else _plain(value, 4)
    plain = frame.run.facts.narrow(plain) if frame.run.facts.reshapes else plain
    if plain not in values:
        values.append(plain if len(values) < _MAX_VALUES else join(values.pop(), plain))
    elif type(plain) is Untracked and plain.hint:
        values[values.index(plain)] = plain


def _add_seen(frame: Frame, observation: Observation, value: Value) -> None:
    for array in members_of(value):
        if type(array) is Array and array.shape and array.shape not in observation.seen:
            while frame.caller is not None and frame.caller.caller is not None:
                frame = frame.caller
            if frame.caller is None or frame.call_node is None:
                return  # It is part of an annotation.
            if len(observation.seen) >= MAX_SEEN:
                joined = join(Array(observation.seen.popitem()[0]), Array(array.shape))
                array = joined if isinstance(joined, Array) else array
            observation.seen.setdefault(array.shape, place_of(frame.caller.path, frame.call_node))


def _plain(value: Value, depth: int) -> Value:
    """A value without references, which can outlive the run."""
    if type(value) is ListObject:
        value = value.content
    if not depth and isinstance(value, (Items, Repeated, OneOf, Instance)):
        return LOST
    if type(value) is Items:
        return Items(tuple([_plain(item, depth - 1) for item in value.items]), value.is_list, value.names)
    if type(value) is Repeated:
        return Repeated(_plain(value.item, depth - 1), value.length, value.is_list)
    if type(value) is OneOf:
        return one_of(_plain(member, depth - 1) for member in value.members)
    if type(value) is Instance:
        name = f"{value.cls.scope.module.name}.{value.cls.name}()"
        return External(name, tuple(_plain(argument, depth - 1) for argument in value.arguments))
    is_plain = type(value) in _TELLING or value is None or isinstance(value, (str, Untracked)) or converted(value)
    return value if is_plain else LOST


def _is_vague(value: Value) -> bool:
    if type(value) is Array:
        return UNKNOWN in value.shape or ANY_AXES in value.shape
    if type(value) is Items:
        return SOME_INT in value.items or Untracked in map(type, value.items)
    return type(value) is Untracked or type(value) is Sizes or value is SOME_INT


def _reasons_of(value: Value) -> tuple[Reason, ...]:
    if type(value) is Array:
        return value.history.reasons
    if type(value) is OneOf:
        return next((member.history.reasons for member in value.members if type(member) is Array), ())
    return value.reasons if type(value) is Untracked else ()


def _is_array_like(node: ast.expr | None, value: Value) -> bool:
    """Whether an unknown result of an operation on this is likely to be an array."""
    if type(value) is External and type(node) is not ast.Name:
        library = library_of(value.name)
        return library is not None and (value.name in library.rows or value.name in library.loaders)
    return (type(value) is Array and value.shape != ()) or (type(value) is Untracked and value.hint == "array")


def _new_reason(frame: Frame, node: ast.expr) -> tuple[Reason, ...]:
    if frame.scope.module.is_model:
        return ()
    if type(node) is ast.Name:
        return (Reason("variable", node.id, frame.path, node.lineno),)
    if type(node) is ast.Attribute:
        return (Reason("attribute", node.attr, frame.path, node.lineno),)
    return (Reason("expression", _text(node, 3)[:_LONGEST_NAME], frame.path, node.lineno),)


def _text(node: ast.expr, depth: int) -> str:
    """An expression's text, or if it is long its outline."""
    if node.lineno == node.end_lineno and (node.end_col_offset or 0) - node.col_offset <= _LONGEST_NAME:
        return ast.unparse(node)
    if type(node) is ast.Call and depth:
        return f"{_text(node.func, depth - 1)}(...)"
    return f"{_text(node.value, depth - 1)}.{node.attr}" if type(node) is ast.Attribute and depth else "..."
