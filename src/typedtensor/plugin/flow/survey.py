"""What can be read off a module's syntax before any of it is interpreted: its scopes, and who assigns what."""

from __future__ import annotations

import bisect
import functools
import operator
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Final, TypeAlias

from mypy.nodes import (
    AssignmentExpr,
    AssignmentStmt,
    Block,
    CallExpr,
    ClassDef,
    ComparisonExpr,
    Context,
    Decorator,
    Expression,
    ExpressionStmt,
    ForStmt,
    FuncDef,
    IfStmt,
    IndexExpr,
    ListExpr,
    MatchStmt,
    MemberExpr,
    MypyFile,
    NameExpr,
    OperatorAssignmentStmt,
    OpExpr,
    OverloadedFuncDef,
    RefExpr,
    StarExpr,
    Statement,
    TempNode,
    TryStmt,
    TupleExpr,
    TypeInfo,
    Var,
    WhileStmt,
    WithStmt,
)
from mypy.server.subexpr import get_subexpressions

from typedtensor.plugin import names

Position: TypeAlias = tuple[int, int]

_COMPOUND: Final = frozenset((IfStmt, ForStmt, WhileStmt, WithStmt, TryStmt, MatchStmt, ClassDef, Block))
_DEFINITIONS: Final = frozenset((FuncDef, Decorator, OverloadedFuncDef))
_START: Final = operator.attrgetter("start")
_LAYOUT_ATTRIBUTES: Final = ("shape", "dtype")


def start_of(node: Context) -> Position:
    return node.line, node.column


def end_of(node: Context) -> Position:
    return node.end_line or node.line, node.column + 1 if node.end_column is None else node.end_column


def blocks_of(statement: Statement) -> Sequence[Block | None]:
    """The blocks of a compound statement. A function's body is another scope's, and is left out."""
    if isinstance(statement, IfStmt):
        return [*statement.body, statement.else_body]
    if isinstance(statement, (ForStmt, WhileStmt)):
        return statement.body, statement.else_body
    if isinstance(statement, WithStmt):
        return (statement.body,)
    if isinstance(statement, TryStmt):
        return statement.body, *statement.handlers, statement.else_body, statement.finally_body
    if isinstance(statement, MatchStmt):
        return statement.bodies
    if isinstance(statement, ClassDef):
        return (statement.defs,)
    return (statement,) if isinstance(statement, Block) else ()


def walk(statements: Sequence[Statement]) -> Iterator[Statement]:
    """Statements, each followed by those nested in it."""
    waiting = list(reversed(statements))
    while waiting:
        statement = waiting.pop()
        yield statement
        for block in reversed(blocks_of(statement)) if type(statement) in _COMPOUND else ():
            if block is not None and not block.is_unreachable:
                waiting += reversed(block.body)


def functions_of(statement: Statement) -> Iterator[FuncDef]:
    if isinstance(statement, FuncDef):
        yield statement
    elif isinstance(statement, Decorator):
        yield statement.func
    elif isinstance(statement, OverloadedFuncDef):
        for part in dict.fromkeys((*statement.items, statement.impl)):
            if part is not None:
                yield from functions_of(part)


def targets_of(statement: Statement) -> Sequence[Expression]:
    """The names, attributes and subscripts that a statement itself assigns."""
    if type(statement) is AssignmentStmt:
        return () if type(statement.rvalue) is TempNode else leaves(statement.lvalues)
    if type(statement) is OperatorAssignmentStmt:
        return (statement.lvalue,)
    if type(statement) is ForStmt:
        return leaves([statement.index])
    return leaves(statement.target) if type(statement) is WithStmt else ()


def leaves(targets: Sequence[Expression | None]) -> list[Expression]:
    found: list[Expression] = []
    for target in targets:
        if type(target) is NameExpr:
            found.append(target)
        elif isinstance(target, (TupleExpr, ListExpr)):
            found += leaves(target.items)
        elif target is not None:
            found += leaves([target.expr]) if isinstance(target, StarExpr) else [target]
    return found


def operands_of(node: Context) -> Sequence[Expression]:
    """What an operation is applied to. A name is its own operand, as when it is iterated."""
    if isinstance(node, CallExpr):
        return [node.callee.expr, *node.args] if isinstance(node.callee, MemberExpr) else node.args
    if isinstance(node, IndexExpr):
        return node.base, node.index
    if isinstance(node, OpExpr):
        return node.left, node.right
    if isinstance(node, ComparisonExpr):
        return node.operands
    return (node,) if isinstance(node, NameExpr) else ()


def variable_of(expression: Expression) -> Var | None:
    return expression.node if isinstance(expression, RefExpr) and isinstance(expression.node, Var) else None


def is_self(expression: Expression) -> bool:
    variable = variable_of(expression)
    return variable is not None and variable.is_self


def resized_by(call: CallExpr) -> Expression | None:
    """The `a` of `a.resize(...)`, `np.ndarray.resize(a, ...)` or `setattr(a, "shape", ...)`."""
    callee = call.callee
    if type(callee) is MemberExpr and callee.name == "resize":
        if isinstance(callee.expr, RefExpr) and callee.expr.fullname == names.NDARRAY:
            return next(iter(call.args), None)
        return callee.expr if callee.node is None else None
    if type(callee) is NameExpr and callee.fullname == "builtins.setattr" and len(call.args) == 3:
        return call.args[0] if getattr(call.args[1], "value", None) in _LAYOUT_ATTRIBUTES else None
    return None


def _is_generated(statement: Statement) -> bool:
    function = next(functions_of(statement), None)
    symbol = function.info.names.get(function.name) if function is not None and function.info else None
    return symbol is not None and symbol.plugin_generated


class Scope:
    """The top level of a module with its class bodies, or the body of one function."""

    def __init__(self, node: MypyFile | FuncDef, parent: Scope | None) -> None:
        self.node = node
        self.function = node if isinstance(node, FuncDef) else None
        self.parent = parent
        self.body = node.body.body if isinstance(node, FuncDef) else node.defs
        self.start = start_of(self.body[0]) if self.body else end_of(node)
        self.statements = list(walk(self.body))
        definitions = [
            statement
            for statement in self.statements
            if type(statement) in _DEFINITIONS and not _is_generated(statement)
        ]
        self.children = [Scope(function, self) for statement in definitions for function in functions_of(statement)]
        self.children.sort(key=_START)

    @functools.cached_property
    def expressions(self) -> list[Expression]:
        """Every expression in the scope, those of nested scopes included."""
        return get_subexpressions(self.node.body if isinstance(self.node, FuncDef) else self.node)

    @functools.cached_property
    def mentioned(self) -> set[Var | str]:
        """The variables that the scope names, and the names of the attributes and functions that it uses."""
        references = [part for part in self.expressions if isinstance(part, RefExpr)]
        return {
            *(part.node for part in references if isinstance(part.node, Var)),
            *(part.name for part in references if isinstance(part, (NameExpr, MemberExpr))),
        }

    @functools.cached_property
    def uses_libraries(self) -> bool:
        """Whether the scope names NumPy or typedtensor, or anything imported from them."""
        fullnames = {part.fullname for part in self.expressions if type(part) is NameExpr}
        return any(f"{fullname}.".startswith(names.LIBRARIES) for fullname in fullnames)

    @functools.cached_property
    def captured(self) -> set[Var | str]:
        return {name for child in self.children for name in child.mentioned}

    @property
    def owner(self) -> tuple[TypeInfo | None, FuncDef | None]:
        """The class and outermost function that the scope is in."""
        if self.parent is not None and self.parent.function is not None:
            return self.parent.owner
        return (self.function.info or None if self.function else None), self.function

    @functools.cached_property
    def _in_order(self) -> list[Statement]:
        """The statements of the source. Plugins add others to classes, such as a dataclass's `__init__`."""
        return sorted((statement for statement in self.statements if not _is_generated(statement)), key=start_of)

    def statement_at(self, position: Position) -> Statement:
        """The innermost statement that a position in the scope belongs to."""
        return self._in_order[max(bisect.bisect_right(self._in_order, position, key=start_of) - 1, 0)]

    def descendants(self) -> Iterator[Scope]:
        yield self
        for child in self.children:
            yield from child.descendants()

    def child_at(self, position: Position) -> Scope | None:
        place = bisect.bisect_right(self.children, position, key=_START) - 1
        return self.children[place] if place >= 0 and position[0] <= end_of(self.children[place].node)[0] else None


class Survey:
    def __init__(self, tree: MypyFile) -> None:
        self.top = Scope(tree, None)
        self.assignments: Counter[Var] = Counter()
        self.owners: dict[Var, Scope] = {}
        self.parameters: set[Var] = set()
        self.shared: set[Var] = set()
        """Variables assigned from more than one scope, through `global` or `nonlocal`."""
        self.attribute_stores: defaultdict[str, list[tuple[Scope, Expression]]] = defaultdict(list)
        self.class_attributes: Counter[str] = Counter()
        self.reshapes: dict[Statement, Expression] = {}
        self._reshaping: list[Scope] = []
        self.scopes: dict[FuncDef, Scope] = {}
        self._copies: dict[FuncDef, Scope] = {}
        self._add(self.top)
        for part in self.top.expressions:
            if type(part) is AssignmentExpr and (variable := variable_of(part.target)):
                self.assignments[variable] += 1

    def as_checked(self, scope: Scope) -> Scope:
        """mypy checks a copy of a function for each value of a constrained type variable; this is the latest."""
        copy = scope.function.expanded[-1] if scope.function and scope.function.expanded else scope.node
        if copy is scope.node or not isinstance(copy, FuncDef):
            return scope
        if copy not in self._copies:
            self._copies[copy] = Scope(copy, scope.parent)
            self._add(self._copies[copy])
        return self._copies[copy]

    def scope_at(self, position: Position) -> Scope:
        scope = self.top
        while child := scope.child_at(position):
            scope = self.as_checked(child)
        return scope

    def lines_only_of(self, scope: Scope) -> range:
        """Lines on which `scope_at` is sure to give this scope, now and later."""
        function = scope.function
        is_simple = function is not None and not scope.children and scope.parent is self.top and not self._copies
        return range(scope.start[0] + 1, end_of(scope.node)[0] + 1) if is_simple else range(0)

    def is_reassigned(self, variable: Var) -> bool:
        return self.assignments[variable] > 1

    @functools.cached_property
    def reshaping_functions(self) -> set[str]:
        """The names of the functions that may reshape an array in place, themselves or through others."""
        found = {scope.node.name for scope in self._reshaping if scope.function}
        callers = found
        while callers:
            functions = (scope for scope in self.top.descendants() if scope.function)
            callers = {scope.node.name for scope in functions if not callers.isdisjoint(scope.mentioned)} - found
            found = found | callers
        return found

    @functools.cached_property
    def maybe_reshaped(self) -> set[Var | str]:
        """The variables and attributes that code which reshapes in place can reach."""
        functions = self.reshaping_functions
        callers = [scope for scope in self.top.descendants() if scope.function and scope.node.name in functions]
        if self.top in self._reshaping or (functions and self._top_level_calls(functions)):
            callers.append(self.top)
        return {name for scope in callers for name in scope.mentioned}

    def _top_level_calls(self, functions: set[str]) -> bool:
        calls = (part for part in self.top.expressions if isinstance(part, CallExpr))
        return any(
            getattr(call.callee, "name", None) in functions and self.top.child_at(start_of(call)) is None
            for call in calls
        )

    def _add(self, root: Scope) -> None:
        for scope in root.descendants():
            if scope.function is not None:
                self.scopes[scope.function] = scope
            for argument in scope.function.arguments if scope.function else ():
                self.parameters.add(argument.variable)
                self._assigned(argument.variable, scope)
            for statement in scope.statements:
                self._add_statement(statement, scope)

    def _add_statement(self, statement: Statement, scope: Scope) -> None:
        reshaped = None
        if type(statement) is ExpressionStmt:
            reshaped = resized_by(statement.expr) if type(statement.expr) is CallExpr else None
        elif type(statement) is ClassDef:
            self.class_attributes.update(name for name, symbol in statement.info.names.items() if not symbol.implicit)
        for target in targets_of(statement):
            if type(target) is NameExpr and type(target.node) is Var:
                self._assigned(target.node, scope)
            elif type(target) is MemberExpr:
                self.attribute_stores[target.name].append((scope, target.expr))
                if target.name in _LAYOUT_ATTRIBUTES and not is_self(target.expr):
                    reshaped = target.expr
        if reshaped is not None:
            self.reshapes[statement] = reshaped
            self._reshaping.append(scope)

    def _assigned(self, variable: Var, scope: Scope) -> None:
        self.assignments[variable] += 1
        if self.owners.setdefault(variable, scope) is not scope:
            self.shared.add(variable)
