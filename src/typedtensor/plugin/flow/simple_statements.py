"""The effect on the state of statements that hold no others."""

from collections.abc import Callable, Sequence
from typing import Any, Final

from mypy.nodes import (
    AssertStmt,
    AssignmentStmt,
    BreakStmt,
    Context,
    ContinueStmt,
    DelStmt,
    Expression,
    ExpressionStmt,
    GeneratorExpr,
    IndexExpr,
    MemberExpr,
    OperatorAssignmentStmt,
    RaiseStmt,
    ReturnStmt,
    Statement,
    TempNode,
)
from mypy.types import UninhabitedType

from typedtensor.plugin.flow import dictionaries, expressions, lambdas, operators  # noqa: F401 (they register their evaluators)
from typedtensor.plugin.flow.assignment import assign
from typedtensor.plugin.flow.conformance import check_result
from typedtensor.plugin.flow.effects import forget_reshaped
from typedtensor.plugin.flow.frame import Frame, Mode
from typedtensor.plugin.flow.guards import branch
from typedtensor.plugin.flow.objects import returned_type
from typedtensor.plugin.flow.sequences import change_container
from typedtensor.plugin.flow.state import State
from typedtensor.plugin.flow.survey import leaves, targets_of, variable_of
from typedtensor.plugin.lattice import entries_of, holds_mutables, without_mutables
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN
from typedtensor.values.kinds import Array, Family


def parts_of(statement: Statement) -> Sequence[Context]:
    """What a statement evaluates, in order."""
    if type(statement) is AssignmentStmt:
        return [statement.rvalue, *(part for target in targets_of(statement) for part in _within(target))]
    if type(statement) is OperatorAssignmentStmt:
        return (statement,)
    expression = _main_expression(statement)
    return () if expression is None else (expression,)


def _main_expression(statement: Statement) -> Expression | None:
    """The value that a statement assigns, returns, raises, asserts or drops."""
    if type(statement) is AssignmentStmt or type(statement) is OperatorAssignmentStmt:
        return statement.rvalue
    return None if type(statement) is DelStmt else getattr(statement, "expr", None)


def _within(target: Expression) -> Sequence[Expression]:
    if type(target) is IndexExpr:
        return target.base, target.index
    return (target.expr,) if type(target) is MemberExpr else ()


def execute(frame: Frame, statement: Statement) -> None:
    frame.current, frame.has_failed = _main_expression(statement), False
    SIMPLE[type(statement)](frame, statement)
    if statement in frame.survey.reshapes:
        with frame.in_mode(Mode.REHEARSAL):
            forget_reshaped(frame, frame.evaluate(frame.survey.reshapes[statement]))
    if frame.has_failed and frame.mode is Mode.REHEARSAL and not frame.expects_failure:
        frame.state.is_reachable = False


def _expression(frame: Frame, statement: ExpressionStmt) -> None:
    frame.evaluate(statement.expr)
    typ = frame.checker.type_of(statement.expr)
    if isinstance(typ, UninhabitedType) and not typ.ambiguous:
        frame.state.is_reachable = False


def _assignment(frame: Frame, statement: AssignmentStmt) -> None:
    if isinstance(statement.rvalue, TempNode) or statement.is_alias_def:
        return
    if type(statement.rvalue) is GeneratorExpr:
        with frame.expecting_failure(True):  # It runs later, on whatever its variables hold by then.
            value = frame.evaluate(statement.rvalue)
    else:
        value = frame.evaluate(statement.rvalue)
    for target in statement.lvalues:
        assign(frame, target, without_mutables(value) if len(statement.lvalues) > 1 else value, statement.rvalue)


def _operator_assignment(frame: Frame, statement: OperatorAssignmentStmt) -> None:
    value = frame.evaluate(statement)
    if isinstance(statement.lvalue, IndexExpr) and _is_updated_in_place(frame, statement.lvalue):
        return
    # The target has been evaluated once already, and its mistakes reported.
    with frame.expecting_failure(frame.has_failed):
        assign(frame, statement.lvalue, value, statement.rvalue)


def _is_updated_in_place(frame: Frame, target: IndexExpr) -> bool:
    """`params[name] += step` leaves each ndarray in a dictionary as it was, whichever the key is."""
    variable = variable_of(target.base)
    entries = entries_of(frame.state.variables.get(variable, UNKNOWN)) if variable else None
    return entries is not None and all(
        isinstance(value, Array) and value.family is Family.NDARRAY and value.shape not in ((), ANY_SHAPE)
        for value in entries.values
    )


def _return(frame: Frame, statement: ReturnStmt) -> None:
    value = None if statement.expr is None else frame.evaluate(statement.expr)
    check_result(frame, statement.expr or statement, returned_type(frame.scope.function), value, "Return value")
    if frame.callers and frame.state.is_reachable and (frame.expects_failure or not frame.has_failed):
        frame.exits.append((frame.state, value))
    frame.state = State(is_reachable=False)


def _raise(frame: Frame, statement: RaiseStmt) -> None:
    if statement.expr is not None:
        frame.evaluate(statement.expr)
    frame.state.is_reachable = False


def _assert(frame: Frame, statement: AssertStmt) -> None:
    counters = frame.state.counters
    frame.state, _ = branch(frame, statement.expr)
    frame.state.counters = counters


def _leave(frame: Frame, statement: BreakStmt | ContinueStmt) -> None:
    if frame.loops:
        (frame.loops[-1].breaks if isinstance(statement, BreakStmt) else frame.loops[-1].continues).append(frame.state)
    frame.state = State(is_reachable=False)


def _delete(frame: Frame, statement: DelStmt) -> None:
    for target in leaves([statement.expr]):
        if isinstance(target, IndexExpr) and holds_mutables(frame.evaluate(target.base)):
            change_container(frame, target.base, UNKNOWN)


SIMPLE: Final[dict[type, Callable[[Frame, Any], None]]] = {
    ExpressionStmt: _expression,
    AssignmentStmt: _assignment,
    OperatorAssignmentStmt: _operator_assignment,
    ReturnStmt: _return,
    RaiseStmt: _raise,
    AssertStmt: _assert,
    BreakStmt: _leave,
    ContinueStmt: _leave,
    DelStmt: _delete,
}
