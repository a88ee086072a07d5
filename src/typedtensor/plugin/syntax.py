"""Finding statements, functions and assigned names in mypy's syntax trees."""

from collections.abc import Iterator, Sequence
from typing import Final

from mypy.nodes import (
    AssignmentStmt,
    Block,
    CallExpr,
    ClassDef,
    Decorator,
    DictExpr,
    DictionaryComprehension,
    Expression,
    ExpressionStmt,
    ForStmt,
    FuncDef,
    IfStmt,
    IndexExpr,
    ListComprehension,
    ListExpr,
    MatchStmt,
    MemberExpr,
    NameExpr,
    OperatorAssignmentStmt,
    OverloadedFuncDef,
    StarExpr,
    Statement,
    TempNode,
    TryStmt,
    TupleExpr,
    WhileStmt,
    WithStmt,
)

DISPLAYS: Final = (ListExpr, DictExpr, ListComprehension, DictionaryComprehension)
_COMPOUND: Final = frozenset((IfStmt, ForStmt, WhileStmt, WithStmt, TryStmt, MatchStmt, ClassDef, Block))
_DEFINITIONS: Final = frozenset((FuncDef, Decorator, OverloadedFuncDef))


def _blocks_of(statement: Statement) -> Sequence[Block | None]:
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


def walk(body: Sequence[Statement], enters_classes: bool = True) -> Iterator[Statement]:
    """Statements, each followed by those nested in it. The bodies of functions are left out."""
    waiting = list(reversed(body))
    while waiting:
        statement = waiting.pop()
        yield statement
        if type(statement) in _COMPOUND and (enters_classes or type(statement) is not ClassDef):
            for block in reversed(_blocks_of(statement)):
                if block is not None and not block.is_unreachable:
                    waiting += reversed(block.body)


def blocks_in(body: list[Statement]) -> Iterator[list[Statement]]:
    """A body and the blocks nested in it, but for those of classes and functions."""
    yield body
    for statement in walk(body, enters_classes=False):
        if type(statement) in _COMPOUND and type(statement) is not ClassDef:
            yield from (block.body for block in _blocks_of(statement) if block and not block.is_unreachable)


def functions_of(statement: Statement) -> Iterator[FuncDef]:
    """Those that a statement itself defines."""
    if isinstance(statement, FuncDef):
        yield statement
    elif isinstance(statement, Decorator):
        yield statement.func
    elif isinstance(statement, OverloadedFuncDef):
        for part in dict.fromkeys((*statement.items, statement.impl)):
            if part is not None:
                yield from functions_of(part)


def functions_in(body: Sequence[Statement]) -> Iterator[FuncDef]:
    """All that are defined in a body, at any depth."""
    for statement in walk(body):
        if type(statement) in _DEFINITIONS:
            for function in functions_of(statement):
                yield function
                yield from functions_in(function.body.body)


def targets_of(statement: Statement) -> Sequence[Expression]:
    """The names, attributes and subscripts that a statement itself assigns."""
    if type(statement) is AssignmentStmt:
        return () if type(statement.rvalue) is TempNode else _leaves(statement.lvalues)
    if type(statement) is OperatorAssignmentStmt:
        return (statement.lvalue,)
    if type(statement) is ForStmt:
        return _leaves([statement.index])
    return _leaves(statement.target) if type(statement) is WithStmt else ()


def _leaves(targets: Sequence[Expression | None]) -> list[Expression]:
    found: list[Expression] = []
    for target in targets:
        if type(target) is NameExpr:
            found.append(target)
        elif isinstance(target, (TupleExpr, ListExpr)):
            found += _leaves(target.items)
        elif target is not None:
            found += _leaves([target.expr]) if isinstance(target, StarExpr) else [target]
    return found


def source_of(statement: Statement, target: Expression) -> Expression | None:
    """The `value` of `target = value`."""
    return statement.rvalue if type(statement) is AssignmentStmt and target in statement.lvalues else None


def container_changed_by(statement: Statement) -> NameExpr | None:
    """The `items` of `items.append(x)` or of `items[key] = x`."""
    changed = None
    if type(statement) is ExpressionStmt:
        if type(call := statement.expr) is CallExpr and type(call.callee) is MemberExpr:
            changed = call.callee.expr
    elif type(statement) is AssignmentStmt and type(target := statement.lvalues[0]) is IndexExpr:
        changed = target.base
    return changed if type(changed) is NameExpr else None
