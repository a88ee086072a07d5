"""One module as mypy checks it: its bodies so far, and what the engine found in it."""

import functools
from typing import Final

from mypy.nodes import Expression, FuncItem, LambdaExpr, MemberExpr, MypyFile, NameExpr, Statement, TypeInfo

from typedtensor.plugin import syntax
from typedtensor.plugin.bodies import Body, store_key
from typedtensor.plugin.findings import Findings
from typedtensor.plugin.internals.checker import Checker, get_subexpressions
from typedtensor.plugin.internals.definitions import Libraries
from typedtensor.plugin.types.elements import Elements
from typedtensor.values.kinds import Array, Sizes

_MOST_NAMES: Final = 4
"""Through how many variables a size is traced back to an array."""


class Module:
    def __init__(self, checker: Checker, findings: Findings, libraries: Libraries) -> None:
        self.checker, self.findings, self.libraries = checker, findings, libraries
        self.elements = Elements(checker.modules)
        self.bodies: dict[MypyFile | TypeInfo | FuncItem, Body] = {}
        """A function with constrained type variables has several, as mypy checks a copy for each choice."""
        self.top = self.bodies[checker.tree] = Body([checker.tree], checker.modules, self.elements)

    def current_body(self) -> Body:
        """The one that mypy is checking now. A lambda or a class is part of the body that it stands in."""
        scopes = self.checker.scopes
        depth = len(scopes)
        while isinstance(scopes[depth - 1], (LambdaExpr, TypeInfo)):
            depth -= 1
        node = scopes[depth - 1]
        if isinstance(node, MypyFile):
            return self.top
        if node not in self.bodies:
            self.bodies[node] = Body(scopes[:depth], self.checker.modules, self.elements)
        return self.bodies[node]

    def statements_at(self, line: int, column: int) -> list[tuple[Body, Statement]]:
        """The innermost statement at a position, in each copy of its function."""
        found = [
            (body, statement)
            for body in self.bodies.values()
            if body.function is None or body.function.line <= line <= (body.function.end_line or line)
            if (statement := body.statement_at(line, column)) is not None
        ]
        start = max(((statement.line, statement.column) for _, statement in found), default=None)
        return [(body, statement) for body, statement in found if (statement.line, statement.column) == start]

    @functools.cached_property
    def stores(self) -> dict[str, list[tuple[Statement, Expression]]]:
        """Like `Body.stores`, for all attributes and for the module's own variables, wherever they are assigned."""
        stores = {key: list(found) for key, found in self.top.stores.items()}
        for function in syntax.functions_in(self.top.block):
            for statement in syntax.walk(function.body.body):
                for target in syntax.targets_of(statement):
                    if isinstance(target, MemberExpr) or (isinstance(target, NameExpr) and "." in target.fullname):
                        stores.setdefault(store_key(target), []).append((statement, target))
        return stores

    def is_measured(self, expression: Expression, body: Body, seen: frozenset[str] = frozenset()) -> bool:
        """Whether an integer, or a tuple of them, comes of the shape of an array."""
        for part in get_subexpressions(expression):
            if isinstance(self.findings.value(part), (Array, Sizes)):
                return True
            if isinstance(part, NameExpr) and part.name not in seen and len(seen) < _MOST_NAMES:
                sources = (getattr(statement, "rvalue", None) for statement, _ in body.stores.get(part.name, ()))
                if any(source and self.is_measured(source, body, seen | {part.name}) for source in sources):
                    return True
        return False
