"""The declared types of a function's parameters and result."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from typedtensor.notation.classes import shape_variables, size_parameters
from typedtensor.notation.forms import (
    ANYTHING,
    INTEGER,
    Declared,
    ShapeType,
    SizeType,
    has_shapes,
    own_variables,
    parts,
)
from typedtensor.notation.reading import Reader
from typedtensor.notation.substitution import Bindings, substitute
from typedtensor.notation.syntax import function_namespace
from typedtensor.shapes.dims import VariadicDim
from typedtensor.values.objects import Class, Function, FunctionNode

ParameterKind: TypeAlias = Literal["positional", "keyword", "*", "**"]


class Parameter(NamedTuple):
    """For `*args` and `**kwargs`, `declared` is the type of each one."""

    name: str
    kind: ParameterKind
    declared: Declared


@dataclass(frozen=True)
class Signature:
    name: str
    parameters: tuple[Parameter, ...]
    result: Declared

    @property
    def types(self) -> list[Declared]:
        return [*(parameter.declared for parameter in self.parameters), self.result]

    @functools.cached_property
    def has_shapes(self) -> bool:
        return any(map(has_shapes, self.types))

    def substitute(self, bindings: Bindings) -> Signature:
        parameters = tuple(Parameter(name, kind, substitute(typ, bindings)) for name, kind, typ in self.parameters)
        return Signature(self.name, parameters, substitute(self.result, bindings))


def parameter_nodes(function: FunctionNode) -> Iterator[tuple[ast.arg, ParameterKind]]:
    arguments = function.args
    for node in (*arguments.posonlyargs, *arguments.args):
        yield node, "positional"
    if arguments.vararg:
        yield arguments.vararg, "*"
    for node in arguments.kwonlyargs:
        yield node, "keyword"
    if arguments.kwarg:
        yield arguments.kwarg, "**"


def read_signature(reader: Reader, function: Function) -> Signature:
    """A function's annotations, with plain integers for the variables that stand in no shape."""
    namespace = function_namespace(function)
    parameters = tuple(
        Parameter(node.arg, kind, reader.annotation(node.annotation, namespace))
        for node, kind in parameter_nodes(function.node)
    )
    result = reader.annotation(getattr(function.node, "returns", None), namespace)
    signature = Signature(function.name, parameters, result)
    return _without_other_variables(reader, signature, function.cls)


def _without_other_variables(reader: Reader, signature: Signature, cls: Class | None) -> Signature:
    """Forget the variables for integers that are no sizes of a method's class, and stand in no shape of its own."""
    integers = {
        name.scope: ANYTHING if isinstance(name, VariadicDim) else INTEGER
        for declared in signature.types
        for part in parts(declared)
        if isinstance(part, (SizeType, ShapeType))
        for name in own_variables(part)
    }
    if not integers:
        return signature
    kept = shape_variables(reader, signature.types).union(size_parameters(reader, cls) if cls else (), [""])
    return signature.substitute({scope: plain for scope, plain in integers.items() if scope not in kept})
