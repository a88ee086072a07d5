"""Finding the declared types of functions, variables and attributes, and what their variables stand for."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Final, TypeVar, cast

from typedtensor.engine.frame import Frame
from typedtensor.notation.axis_strings import is_axis_name
from typedtensor.notation.classes import size_parameters
from typedtensor.notation.forms import ANYTHING, Declared, variables_in
from typedtensor.notation.reading import Reader
from typedtensor.notation.signatures import Signature, parameter_nodes, read_signature
from typedtensor.notation.substitution import Bindings, substitute
from typedtensor.notation.syntax import Namespace, class_namespace
from typedtensor.values.kinds import Reference, Value
from typedtensor.values.objects import Class, Function, Module, Scope, TypeVariable

T = TypeVar("T")

BINDINGS: Final = "<sizes>"
"""The variable of a call's scope that says what the type variables of its function stand for."""

_BUILTIN_NAMES: Final = frozenset(vars(builtins))


@dataclass(slots=True, unsafe_hash=True)
class BoundVariables(Reference):
    """`Bindings` as a value."""

    pairs: tuple[tuple[str, Declared], ...]


@dataclass(slots=True, unsafe_hash=True)
class TypeValue(Reference):
    """A declared type as a value."""

    declared: Declared


def reader_of(frame: Frame) -> Reader:
    return Reader(frame.evaluate_in)


def _remembered(frame: Frame, key: Hashable, module: Module, read: Callable[[Reader], T]) -> T:
    """Read something once in a run. If a name in it had no value, read it again when its module has more names."""
    notes = frame.run.notes
    if key in notes:
        found, name_count = cast("tuple[T, int | None]", notes[key])
        if name_count is None or name_count == len(module.slots):
            return found
    if isinstance(key, tuple) and getattr(getattr(key[1], "owner", None), "is_closed", False):
        found = frame.run.remember(key, lambda: read(reader_of(frame)))
        notes[key] = found, None
        return found
    reader = reader_of(frame)
    found = read(reader)
    notes[key] = found, None if reader.is_complete else len(module.slots)
    return found


def signature_of(frame: Frame, function: Function) -> Signature:
    return _remembered(frame, (Signature, function), function.scope.module, lambda r: read_signature(r, function))


def may_have_shapes(frame: Frame, function: Function) -> bool:
    """Whether a function's annotations name anything that is not built in. This loads no module."""
    key = may_have_shapes, function.node
    if key not in frame.run.notes:
        annotations = [node.annotation for node, _ in parameter_nodes(function.node)]
        frame.run.notes[key] = not all(map(is_built_in, (*annotations, getattr(function.node, "returns", None))))
    return bool(frame.run.notes[key])


def is_built_in(annotation: ast.expr | None) -> bool:
    """Whether an annotation is spelled with only the likes of `int`, `list` and `None`."""
    match annotation:
        case ast.Name(name):
            return name in _BUILTIN_NAMES
        case ast.Constant(constant):
            return not isinstance(constant, str)
        case ast.Subscript(left, right) | ast.BinOp(left, _, right):
            return is_built_in(right) and is_built_in(left)
        case ast.Tuple(items):
            return all(map(is_built_in, items))
    return annotation is None


def class_parameters(frame: Frame, cls: Class) -> tuple[TypeVariable, ...]:
    return _remembered(frame, (class_parameters, cls), cls.scope.module, lambda reader: reader.class_parameters(cls))


def class_sizes(frame: Frame, cls: Class) -> frozenset[str]:
    """The scopes of those type parameters of a class that are sizes or shapes."""
    return _remembered(frame, (class_sizes, cls), cls.scope.module, lambda reader: size_parameters(reader, cls))


def field_type(frame: Frame, owner: Class, name: str) -> Declared:
    """The annotation of an attribute, in terms of the type parameters of the class that has it."""

    def read(reader: Reader) -> Declared:
        return reader.annotation(owner.annotations[name], class_namespace(owner))

    return _remembered(frame, (field_type, owner, name), owner.scope.module, read)


def local_type(frame: Frame, annotation: ast.expr) -> Declared:
    """A type that is written in the code that is running. Variables that nothing has bound are left open."""
    return closed(written_type(frame, annotation), bindings_in(frame.scope))


def written_type(frame: Frame, annotation: ast.expr) -> Declared:
    """The same with its variables as they are written."""
    scope = frame.scope

    def read(reader: Reader) -> Declared:
        return reader.annotation(annotation, Namespace(scope))

    return _remembered(frame, (written_type, annotation, scope), scope.module, read)


def type_from_value(frame: Frame, value: Value) -> Declared:
    """The same for a type that has been evaluated, such as one that is called."""
    return closed(reader_of(frame).value(value, Namespace(frame.scope)), bindings_in(frame.scope))


def closed(declared: Declared, bindings: Bindings) -> Declared:
    """A type with the variables that are bound filled in, and `ANYTHING` for the others."""
    return substitute(declared, {scope: bindings.get(scope, ANYTHING) for scope in variables_in(declared) if scope})


def bindings_in(scope: Scope) -> dict[str, Declared]:
    """What the variables of a scope's own function stand for, and the type variables of those around it."""
    own = scope.slots.get(BINDINGS)
    return bindings_around(scope.parent) | (dict(own.pairs) if isinstance(own, BoundVariables) else {})


def bindings_around(scope: Scope | None) -> dict[str, Declared]:
    """What type variables stand for in a function that is defined in this scope. Names of axes are not passed on."""
    bindings: dict[str, Declared] = {}
    while scope is not None:
        bound = scope.slots.get(BINDINGS)
        if isinstance(bound, BoundVariables):
            bindings = {key: declared for key, declared in bound.pairs if not is_axis_name(key)} | bindings
        scope = scope.parent
    return bindings
