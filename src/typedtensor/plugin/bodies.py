"""A function's body, or a module's top level, as mypy checked it."""

import bisect
import functools
import itertools

from mypy.maptype import map_instance_to_supertype
from mypy.nodes import (
    Context,
    Expression,
    ExpressionStmt,
    FuncItem,
    MemberExpr,
    MypyFile,
    NameExpr,
    RefExpr,
    Statement,
    TypeInfo,
    Var,
)
from mypy.types import CallableType, Instance, Type, TypeVarId, TypeVarLikeType, get_proper_type
from mypy.typevars import fill_typevars

from typedtensor.plugin import syntax
from typedtensor.plugin.internals.markers import is_marker
from typedtensor.plugin.internals.messages import Scopes
from typedtensor.plugin.types.elements import Elements
from typedtensor.plugin.types.erasing import Eraser
from typedtensor.plugin.types.parameters import parts, size_variables
from typedtensor.plugin.types.refining import Refiner
from typedtensor.plugin.types.sizes import SizeWriter


def is_declared(variable: Var) -> bool:
    """Whether a variable or attribute has an annotation."""
    return variable.type is not None and (
        not variable.is_inferred or (variable.explicit_self_type and not variable.is_final)
    )


def arguments_as(typ: Type | None, base: str) -> tuple[Type, ...]:
    """The type arguments that an instance gives to one of its base classes. Empty if it has no such base."""
    typ = get_proper_type(typ)
    if not isinstance(typ, Instance):
        return ()
    info = next((ancestor for ancestor in typ.type.mro if ancestor.fullname == base), None)
    return () if info is None else map_instance_to_supertype(typ, info).args


class Body:
    """`scopes` are the module, classes and functions around it, with its own last."""

    def __init__(self, scopes: Scopes, modules: dict[str, MypyFile], elements: Elements) -> None:
        self.scopes, self._modules, self._elements = tuple(scopes), modules, elements
        node = scopes[-1]
        self.function = node if isinstance(node, FuncItem) else None
        self.block = node.body.body if isinstance(node, FuncItem) else node.defs if isinstance(node, MypyFile) else []
        self.owner = next((scope for scope in reversed(scopes) if isinstance(scope, TypeInfo)), None)

    @functools.cached_property
    def signature(self) -> CallableType | None:
        return self.function.type if self.function and isinstance(self.function.type, CallableType) else None

    @functools.cached_property
    def _declarations(self) -> list[Type]:
        """The types that bring type variables into scope."""
        types = (
            fill_typevars(scope) if isinstance(scope, TypeInfo) else scope.type
            for scope in self.scopes
            if not isinstance(scope, MypyFile)
        )
        return [typ for typ in types if typ is not None]

    @functools.cached_property
    def refine(self) -> Refiner:
        variables = (part for typ in self._declarations for part in parts(typ) if isinstance(part, TypeVarLikeType))
        return Refiner(SizeWriter(self._modules, variables), self._elements)

    @functools.cached_property
    def size_variables(self) -> frozenset[TypeVarId]:
        return size_variables(*self._declarations)

    @functools.cached_property
    def erase(self) -> Eraser:
        """Forgets shapes, and makes the size variables that are in scope plain `int`s."""
        return Eraser(self.refine.sizes, self.size_variables)

    @functools.cached_property
    def statements(self) -> list[Statement]:
        return [statement for statement in syntax.walk(self.block) if not is_marker(statement)]

    @functools.cached_property
    def stores(self) -> dict[str, list[tuple[Statement, Expression]]]:
        """The statements that assign each name and attribute, with their targets. An attribute's key has a dot."""
        stores: dict[str, list[tuple[Statement, Expression]]] = {}
        for statement in self.statements:
            for target in syntax.targets_of(statement):
                if isinstance(target, (NameExpr, MemberExpr)):
                    stores.setdefault(store_key(target), []).append((statement, target))
        return stores

    @functools.cached_property
    def _before_markers(self) -> dict[Context, Statement]:
        statements = list(syntax.walk(self.block))
        pairs = itertools.pairwise(statements)
        return {after.expr: before for before, after in pairs if isinstance(after, ExpressionStmt) and is_marker(after)}

    def statement_before(self, marker: Context) -> Statement:
        return self._before_markers[marker]

    def statement_at(self, line: int, column: int) -> Statement | None:
        """The innermost statement at a position, or None if that comes before the first."""
        place = bisect.bisect_right(self._in_order, (line, column), key=_start)
        return self._in_order[place - 1] if place else None

    @functools.cached_property
    def _in_order(self) -> list[Statement]:
        return sorted(self.statements, key=_start)

    def variable(self, target: Expression | None) -> Var | None:
        """The variable behind a name, or behind an attribute of `self` or of a module."""
        if isinstance(target, MemberExpr) and (this := self.variable(target.expr)) and this.is_self and self.owner:
            symbol = self.owner.get(target.name)
            return symbol.node if symbol and isinstance(symbol.node, Var) else None
        return target.node if isinstance(target, RefExpr) and isinstance(target.node, Var) else None

    def is_parameter(self, variable: Var) -> bool:
        return self.function is not None and any(each.variable is variable for each in self.function.arguments)

    def may_change_shape(self, variable: Var) -> bool:
        """An annotation holds for every assignment, but a parameter's only on entry."""
        return not is_declared(variable) or self.is_parameter(variable)

    @property
    def returned_type(self) -> Type | None:
        """What its `return` statements must give."""
        if self.function is None or self.signature is None:
            return None
        result = self.signature.ret_type
        if self.function.is_generator:
            return (arguments_as(result, "typing.Generator") or (None,))[-1]
        awaited = arguments_as(result, "typing.Awaitable") if self.function.is_coroutine else ()
        return awaited[0] if awaited else result

    @property
    def yielded_type(self) -> Type | None:
        result = self.signature and self.signature.ret_type
        return (arguments_as(result, "typing.Iterable") or arguments_as(result, "typing.AsyncIterable") or (None,))[0]


def store_key(target: NameExpr | MemberExpr) -> str:
    return target.name if isinstance(target, NameExpr) else f".{target.name}"


def _start(node: Context) -> tuple[int, int]:
    return node.line, node.column
