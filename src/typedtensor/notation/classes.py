"""Generic classes: which of their type parameters are sizes, and what those of their ancestors stand for."""

import ast
from collections.abc import Iterable, Iterator

from typedtensor.notation.forms import (
    ArrayType,
    ClassType,
    Declared,
    SizeType,
    own_variables,
    parts,
    variables_in,
)
from typedtensor.notation.reading import Reader
from typedtensor.notation.substitution import Bindings, bind_arguments, substitute
from typedtensor.notation.syntax import Namespace, class_namespace, with_variables
from typedtensor.shapes.dims import Poly, symbol, variables_of
from typedtensor.values.objects import Class


def shape_variables(reader: Reader, types: Iterable[Declared], visiting: tuple[Class, ...] = ()) -> set[str]:
    """The scopes of the variables that stand in a shape. Any other `TypeVar` bound to `int` is just an integer."""
    found: set[str] = set()
    for part in (part for declared in types for part in parts(declared)):
        if isinstance(part, ArrayType) or (isinstance(part, SizeType) and _is_arithmetic(part)):
            found.update(name.scope for name in own_variables(part))
        elif isinstance(part, ClassType) and part.cls not in visiting and variables_in(part).keys() - found:
            sizes = size_parameters(reader, part.cls, visiting)
            found.update(variables_in(*(given for scope, given in bindings_of(reader, part).items() if scope in sizes)))
    return found - {""}


def _is_arithmetic(declared: SizeType) -> bool:
    return isinstance(declared.size, Poly) and declared.size != symbol(next(variables_of(declared.size)))


def size_parameters(reader: Reader, cls: Class, visiting: tuple[Class, ...] = ()) -> frozenset[str]:
    """The scopes of the type parameters of a class that stand in a shape in one of its members or bases."""
    parameters = frozenset(parameter.scope for parameter in reader.class_parameters(cls))
    return parameters and parameters & shape_variables(reader, _member_types(reader, cls), (*visiting, cls))


def _member_types(reader: Reader, cls: Class) -> Iterator[Declared]:
    namespace = class_namespace(cls)
    yield from _bases(reader, cls)
    for annotation in cls.annotations.values():
        yield reader.annotation(annotation, namespace)
    for method in getattr(cls.node, "body", ()):
        if isinstance(method, (ast.FunctionDef, ast.AsyncFunctionDef)):
            inner = with_variables(namespace, method)
            yield reader.annotation(method.returns, inner)
            for parameter in ast.iter_child_nodes(method.args):
                if isinstance(parameter, ast.arg):
                    yield reader.annotation(parameter.annotation, inner)


def _bases(reader: Reader, cls: Class) -> list[Declared]:
    return [reader.value(base, Namespace(cls.scope)) for base in cls.bases]


def own_type(reader: Reader, cls: Class) -> ClassType:
    """A class with its own variables for arguments, as its methods see it."""
    parameters = reader.class_parameters(cls)
    return ClassType(cls, tuple(reader.variable(parameter, Namespace(cls.scope)) for parameter in parameters))


def bindings_of(reader: Reader, declared: ClassType) -> Bindings:
    """What the type parameters of a class stand for in one of its types."""
    unknown = bind_arguments(reader.class_parameters(declared.cls), None)
    return unknown | dict(zip(unknown, declared.arguments, strict=False))


def as_ancestor(reader: Reader, declared: ClassType, ancestor: Class) -> ClassType | None:
    """The same type, seen as a class that it inherits from."""
    if declared.cls is ancestor:
        return declared
    for base in _bases(reader, declared.cls):
        if isinstance(base, ClassType) and ancestor in base.cls.mro:
            inherited = substitute(base, bindings_of(reader, declared))
            assert isinstance(inherited, ClassType)
            return as_ancestor(reader, inherited, ancestor)
    return None
