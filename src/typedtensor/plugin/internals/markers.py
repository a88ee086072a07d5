"""Statements that are put into mypy's syntax tree so that a hook fires there. Each calls a function with no source."""

import functools
from collections import Counter
from collections.abc import Iterator
from typing import Final

from mypy.fastparse import is_possible_trivial_body
from mypy.nodes import (
    AssignmentStmt,
    CallExpr,
    Expression,
    ExpressionStmt,
    ForStmt,
    FuncDef,
    MemberExpr,
    MypyFile,
    NameExpr,
    OperatorAssignmentStmt,
    ReturnStmt,
    Statement,
    StrExpr,
    TempNode,
)
from mypy.types import CallableType, Instance, NoneType

from typedtensor.plugin import syntax

START: Final = "<typedtensor>.start"
"""Called as a module's top level, or a function's body, starts."""
ASSIGNED: Final = "<typedtensor>.assigned"
"""Called after a statement that may give a variable a value which its type does not describe."""
END: Final = "<typedtensor>.end"
"""Called when mypy has checked a module. See `Checker.schedule_end`."""
COLUMN: Final = -1
"""The column of every marker."""
_SIMPLE: Final = (AssignmentStmt, OperatorAssignmentStmt, ExpressionStmt)


def marker(name: str, line: int, function_class: Instance) -> ExpressionStmt:
    callee = TempNode(_signature(name, function_class))
    call = CallExpr(callee, [], [], [])
    statement = ExpressionStmt(call)
    for node in (callee, call, statement):
        node.line, node.column = line, COLUMN
    return statement


@functools.lru_cache(maxsize=3)
def _signature(name: str, function_class: Instance) -> CallableType:
    return CallableType([], [], [], NoneType(), function_class, name=name)


def is_marker(statement: Statement) -> bool:
    call = statement.expr if type(statement) is ExpressionStmt else None
    return type(call) is CallExpr and type(call.callee) is TempNode


def has_markers(tree: MypyFile) -> bool:
    return any(map(is_marker, tree.defs[:2]))


def insert_markers(tree: MypyFile, function_class: Instance, checks_untyped: bool) -> None:
    """Mark a module whose names mypy has not yet analysed."""
    functions = list(syntax.functions_in(tree.defs))
    stores = {function: list(_stored_names(function.body.body)) for function in functions}
    shared = Counter([*_stored_names(tree.defs), *(name for names in stores.values() for name in names)])
    _mark(tree.defs, 1, {name for name, count in shared.items() if count > 1}, function_class)
    for function in functions:
        if (checks_untyped or function.type is not None) and not _is_read_as_a_whole(function):
            counts = Counter([*stores[function], *(argument.variable.name for argument in function.arguments)])
            repeated = {name for name, count in counts.items() if count > 1}
            _mark(function.body.body, function.body.body[0].line, repeated, function_class)


def remove_markers(body: list[Statement]) -> None:
    """Leave a body as it was written, for whatever reads the tree after the checker, as mypyc does."""
    for block in list(syntax.blocks_in(body)):
        block[:] = [statement for statement in block if not is_marker(statement)]


def _is_read_as_a_whole(function: FuncDef) -> bool:
    """mypy looks at the statements of a stub's body, and of an empty generator, which starts with `return`."""
    body = function.body.body
    return not body or is_possible_trivial_body(body) or (isinstance(body[0], ReturnStmt) and body[0].expr is None)


def _stored_names(body: list[Statement]) -> Iterator[str]:
    for statement in syntax.walk(body):
        yield from (target.name for target in syntax.targets_of(statement) if type(target) is NameExpr)


def _mark(body: list[Statement], line: int, repeated: set[str], function_class: Instance) -> None:
    blocks = list(syntax.blocks_in(body))
    containers = {
        target.name
        for block in blocks
        for statement in block
        if type(statement) is AssignmentStmt and isinstance(statement.rvalue, syntax.DISPLAYS)
        for target in statement.lvalues
        if type(target) is NameExpr
    }

    def is_watched(target: Expression) -> bool:
        return type(target) is MemberExpr or (type(target) is NameExpr and target.name in repeated)

    for block in reversed(blocks):  # A loop's body is done by the time that a marker is put at its start.
        marked: list[Statement] = []
        for statement in block:
            marked.append(statement)
            if type(statement) is ForStmt and any(map(is_watched, syntax.targets_of(statement))):
                statement.body.body.insert(0, marker(ASSIGNED, statement.line, function_class))
            if type(statement) not in _SIMPLE:
                continue
            targets, changed = syntax.targets_of(statement), syntax.container_changed_by(statement)
            is_annotated = type(statement) is AssignmentStmt and statement.type is not None and bool(targets)
            if is_annotated or any(map(is_watched, targets)) or (changed and changed.name in containers):
                marked.append(marker(ASSIGNED, statement.line, function_class))
        block[:] = marked
    has_docstring = bool(body) and type(first := body[0]) is ExpressionStmt and type(first.expr) is StrExpr
    body.insert(int(has_docstring), marker(START, line, function_class))
