"""The syntax of an annotation, turned into the value that it would have if it were evaluated with its strings."""

from __future__ import annotations

import ast
import functools
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Final, TypeAlias

from typedtensor.shapes.dims import VariadicDim
from typedtensor.values.kinds import FALSE, LOST, TRUE, External, Items, Reference, Value
from typedtensor.values.objects import Class, Function, Scope, Subscripted, TypeVariable

UNION: Final = External("typing.Union")
UNPACK: Final = External("typing.Unpack")

Lookup: TypeAlias = Callable[[Scope, ast.expr], Value]
"""Gives the value of a name, which may be dotted, in a scope."""


@dataclass(slots=True, eq=False)
class Namespace:
    """Where the names in an annotation are found: in `nearer`, which holds type parameters, and then in `scope`."""

    scope: Scope
    nearer: Mapping[str, Value] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class LazyAlias(Reference):
    """An alias whose names are looked up when it is used: a `type` statement, or a `TypeAlias` in quotes.

    The alias's value is `Subscripted(alias, ())`, so that it can be subscripted and joined as other types are.
    `parameters` is `None` if they are the variables that it mentions.
    """

    definition: ast.expr
    namespace: Namespace
    parameters: tuple[TypeVariable, ...] | None


@dataclass(slots=True, unsafe_hash=True)
class Unsubscripted(Reference):
    """An alias that is named without arguments, so that any variables in it stand for anything."""

    alias: Subscripted


@functools.lru_cache(maxsize=1024)
def parse_annotation(text: str) -> ast.expr | None:
    """The expression in a string annotation, which may span lines or start with a star."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(f"[{text}\n]", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return tree.elts[0] if isinstance(tree, ast.List) and len(tree.elts) == 1 else None


def annotation_value(node: ast.expr, namespace: Namespace, lookup: Lookup) -> Value:
    """Strings are left as they are, since only the type around one says whether it is an annotation."""
    match node:
        case ast.Name() | ast.Attribute():
            value = _named(node, namespace, lookup)
            return Unsubscripted(value) if isinstance(value, Subscripted) else value
        case ast.Constant(bool(flag)):
            return TRUE if flag else FALSE
        case ast.Constant(constant) if constant is None or constant is ... or isinstance(constant, (int, str)):
            return constant
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
            return -number
        case ast.Subscript(origin, ast.Tuple([_, *_] as arguments)):
            return Subscripted(_named(origin, namespace, lookup), _values(arguments, namespace, lookup))
        case ast.Subscript(origin, argument):
            return Subscripted(_named(origin, namespace, lookup), _values([argument], namespace, lookup))
        case ast.BinOp(op=ast.BitOr()):
            members = []
            while isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
                members.append(node.right)
                node = node.left
            return Subscripted(UNION, _values([node, *reversed(members)], namespace, lookup))
        case ast.Starred(inner):
            return Subscripted(UNPACK, _values([inner], namespace, lookup))
        case ast.List(items) | ast.Tuple(items):
            return Items(_values(items, namespace, lookup), is_list=isinstance(node, ast.List))
    return LOST


def _values(nodes: list[ast.expr], namespace: Namespace, lookup: Lookup) -> tuple[Value, ...]:
    return tuple([annotation_value(node, namespace, lookup) for node in nodes])


def _named(node: ast.expr, namespace: Namespace, lookup: Lookup) -> Value:
    if isinstance(node, ast.Name) and node.id in namespace.nearer:
        return namespace.nearer[node.id]
    root = node
    while isinstance(root, ast.Attribute):
        root = root.value
    if isinstance(root, ast.Name):
        return lookup(namespace.scope, node)
    return annotation_value(node, namespace, lookup) if root is node else LOST


def declare_variables(nodes: Iterable[ast.AST], namespace: Namespace) -> dict[str, TypeVariable]:
    """The variables in the square brackets of a `def`, a `class` or a `type` statement."""
    variables = {}
    for node in nodes:
        # Python 3.11 has none of these nodes' classes.
        fields = dict(ast.iter_fields(node))
        name, bound = fields["name"], fields.get("bound")
        is_bounded = bound is not None and not isinstance(bound, ast.Tuple)
        is_tuple = type(node).__name__ == "TypeVarTuple"
        variables[name] = TypeVariable(
            name,
            Subscripted(LazyAlias(fields["bound"], namespace, ()), ()) if is_bounded else None,
            is_variadic=is_tuple,
            scope=scope_of_variable(name, namespace.scope.module.name, node, is_tuple),
        )
    return variables


def scope_of_variable(name: str, module: str, definition: ast.AST, is_tuple: bool) -> str:
    """What tells a type variable from all others, the same in every process."""
    line, column = getattr(definition, "lineno", 0), getattr(definition, "col_offset", 0)
    return f"{'*' * is_tuple}{module}:{line}:{column}:{name}"


def is_variadic(run: VariadicDim) -> bool:
    """Whether a run of axes is a `TypeVarTuple`, and not a `TypeVar` for a whole shape."""
    return run.scope.startswith("*")


def class_namespace(cls: Class) -> Namespace:
    """Where the annotations in a class's body are read. They may name its aliases and the classes inside it."""
    types = {
        name: value
        for name, value in cls.slots.items()
        if isinstance(name, str) and isinstance(value, (Subscripted, Class, TypeVariable))
    }
    return with_variables(Namespace(cls.scope, types), cls.node)


def function_namespace(function: Function) -> Namespace:
    nearer = class_namespace(function.cls).nearer if function.cls is not None else {}
    return with_variables(Namespace(function.scope, nearer), function.node)


def with_variables(namespace: Namespace, definition: ast.AST) -> Namespace:
    """A namespace that also has the variables in the square brackets of a definition."""
    variables = declare_variables(getattr(definition, "type_params", ()), namespace)
    return Namespace(namespace.scope, {**namespace.nearer, **variables}) if variables else namespace
