"""The effect of statements on the state.

Each is a generator that yields a `Step` just before it evaluates anything. That lets a run pause until mypy has
checked the same code, so that each can use what the other found.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final, NamedTuple, TypeAlias

from mypy.nodes import (
    AssertStmt,
    AssignmentStmt,
    Block,
    BreakStmt,
    ClassDef,
    Context,
    ContinueStmt,
    Decorator,
    DelStmt,
    Expression,
    ExpressionStmt,
    ForStmt,
    FuncDef,
    GeneratorExpr,
    IfStmt,
    IndexExpr,
    MatchStmt,
    MemberExpr,
    OperatorAssignmentStmt,
    RaiseStmt,
    ReturnStmt,
    Statement,
    TempNode,
    TryStmt,
    Var,
    WhileStmt,
    WithStmt,
)
from mypy.types import UninhabitedType

from typedtensor.plugin.flow import expressions, operators  # noqa: F401 (they register their evaluators)
from typedtensor.plugin.flow.assignment import assign, enter_loop
from typedtensor.plugin.flow.conformance import check_result
from typedtensor.plugin.flow.effects import forget_reshaped, shields
from typedtensor.plugin.flow.frame import Frame, Loop, Mode
from typedtensor.plugin.flow.guards import branch, sizes_in
from typedtensor.plugin.flow.loops import add_appended, can_leave_early, havoc, is_stable
from typedtensor.plugin.flow.matching import enter_case
from typedtensor.plugin.flow.objects import returned_type
from typedtensor.plugin.flow.sequences import change_container, iterate
from typedtensor.plugin.flow.state import State, merge
from typedtensor.plugin.flow.survey import leaves, targets_of, variable_of
from typedtensor.plugin.lattice import entries_of, join, length_of, without_mutables
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN
from typedtensor.shapes.values import Array, Family, Value

MAX_ROUNDS: Final = 4
"""A loop's variables that have not settled after this many rounds are unknown."""
MAX_LOOP_NESTING: Final = 4
"""So are those of loops nested more deeply than this, as the rounds multiply."""


class Step(NamedTuple):
    extent: Context
    parts: Sequence[Context]
    """What the step is about to evaluate."""


Steps: TypeAlias = Iterator[Step]


def run(frame: Frame, statements: Sequence[Statement]) -> Steps:
    for statement in statements:
        if not frame.state.is_reachable:
            return
        if (compound := _COMPOUND.get(type(statement))) is not None:
            yield from compound(frame, statement)
        elif (simple := _SIMPLE.get(type(statement))) is not None:
            parts = _parts(statement)
            yield Step(statement, parts)
            frame.current = statement.rvalue if isinstance(statement, OperatorAssignmentStmt) else _first(parts)
            frame.has_failed = False
            simple(frame, statement)
            if statement in frame.survey.reshapes:
                with frame.in_mode(Mode.REHEARSAL):
                    forget_reshaped(frame, frame.evaluate(frame.survey.reshapes[statement]))
            if frame.has_failed and frame.mode is Mode.REHEARSAL and not frame.expects_failure:
                frame.state.is_reachable = False


def _first(parts: Sequence[Context]) -> Expression | None:
    return parts[0] if parts and isinstance(parts[0], Expression) else None


def _parts(statement: Statement) -> Sequence[Context]:
    if isinstance(statement, AssignmentStmt):
        inner = [
            (t.base, t.index) if isinstance(t, IndexExpr) else (t.expr,)
            for t in targets_of(statement)
            if isinstance(t, (IndexExpr, MemberExpr))
        ]
        return [statement.rvalue, *(part for parts in inner for part in parts)]
    if isinstance(statement, OperatorAssignmentStmt):
        return (statement,)
    if isinstance(statement, (FuncDef, Decorator)):
        function = statement.func if isinstance(statement, Decorator) else statement
        return [argument.initializer for argument in function.arguments if argument.initializer]
    expression = getattr(statement, "expr", None)
    return (expression,) if expression is not None and not isinstance(statement, DelStmt) else ()


def _block(frame: Frame, block: Block | None) -> Steps:
    if block is not None and block.is_unreachable:
        frame.state.is_reachable = False
    elif block is not None:
        yield from run(frame, block.body)


def _header(frame: Frame, expression: Expression) -> Steps:
    yield Step(expression, (expression,))
    frame.current = expression


def _expression(frame: Frame, statement: ExpressionStmt) -> None:
    frame.evaluate(statement.expr)
    typ = frame.checker.type_of(statement.expr)
    if isinstance(typ, UninhabitedType) and not typ.ambiguous:
        frame.state.is_reachable = False


def _assignment(frame: Frame, statement: AssignmentStmt) -> None:
    if isinstance(statement.rvalue, TempNode) or statement.is_alias_def:
        return
    # A generator that is kept runs later, on whatever its variables hold by then.
    with frame.expecting_failure(True) if type(statement.rvalue) is GeneratorExpr else contextlib.nullcontext():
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
        if isinstance(target, IndexExpr) and without_mutables(base := frame.evaluate(target.base)) != base:
            change_container(frame, target.base, UNKNOWN)


def _define(frame: Frame, statement: FuncDef | Decorator) -> Steps:
    for default in _parts(statement):
        if isinstance(default, Expression):
            yield from _header(frame, default)
            frame.evaluate(default)
    if frame.mode is Mode.REAL:
        function = statement.func if isinstance(statement, Decorator) else statement
        frame.definitions[function] = State(equalities=frame.state.equalities, not_negative=frame.state.not_negative)


def _if(frame: Frame, statement: IfStmt) -> Steps:
    counters, ends = frame.state.counters, []
    for condition, body in zip(statement.expr, statement.body, strict=True):
        yield from _header(frame, condition)
        frame.state, otherwise = branch(frame, condition)
        yield from _block(frame, body)
        ends.append(frame.state)
        frame.state = otherwise
    yield from _block(frame, statement.else_body)
    ends.append(frame.state)
    frame.state = merge(*ends)
    if all(end.is_reachable for end in ends):
        frame.state.counters = {name: span for name, span in counters.items() if not frame.survey.is_reassigned(name)}


def _for(frame: Frame, statement: ForStmt) -> Steps:
    yield from _header(frame, statement.expr)
    value = frame.evaluate(statement.expr)
    sequence = None if statement.is_async else iterate(frame, statement.expr, value)
    runs_to_end = not can_leave_early(statement.body)
    before = frame.state.copy()

    def enter() -> Iterator[Step]:
        exits.append(frame.state.copy())
        frame.current = statement.expr
        enter_loop(frame, statement.index, statement.expr, sequence, runs_to_end)
        return iter(())

    exits: list[State] = []
    count = UNKNOWN if sequence is None else length_of(sequence)
    yield from _loop(frame, statement, enter, exits, runs_once=isinstance(count, int) and count > 0)
    if runs_to_end:
        add_appended(frame, statement.body, before, count)


def _while(frame: Frame, statement: WhileStmt) -> Steps:
    def enter() -> Steps:
        yield from _header(frame, statement.expr)
        frame.state, when_false = branch(frame, statement.expr)
        exits.append(when_false)

    exits: list[State] = []
    yield from _loop(frame, statement, enter, exits, runs_once=False)


def _loop(
    frame: Frame, statement: ForStmt | WhileStmt, enter: Callable[[], Steps], exits: list[State], runs_once: bool
) -> Steps:
    """Rehearse the body until what is known at its head holds for every round, then run it in that state."""

    def one_round(head: State) -> Steps:
        frame.state = head.copy()
        frame.loops.append(loop := Loop())
        yield from enter()
        yield from _block(frame, statement.body)
        frame.loops.pop()
        frame.state = merge(frame.state, *loop.continues)
        breaks[:] = loop.breaks

    breaks: list[State] = []
    head = frame.state
    for _ in range(MAX_ROUNDS if len(frame.loops) < MAX_LOOP_NESTING else 0):
        if is_stable(frame, statement, head, None):
            break
        with frame.in_mode(Mode.REHEARSAL):
            for _ in one_round(head):
                pass
        widened = merge(head, frame.state)
        widened.equalities, widened.counters = head.equalities, head.counters
        if is_stable(frame, statement, head, widened):
            break
        head = widened
    else:
        head = havoc(statement, head)
    yield from one_round(head)
    ended = frame.state
    if isinstance(statement, ForStmt):
        frame.state = ended if runs_once else merge(exits[-1], ended)
    else:
        frame.state = merge(exits[-1], ended) if exits[-1].is_reachable else exits[-1]
        frame.state.equalities = exits[-1].equalities
    frame.state.counters = head.counters
    yield from _block(frame, statement.else_body)
    frame.state = merge(frame.state, *breaks)


def _interruptible(frame: Frame, body: Block, failure_is_expected: bool, interrupted: State) -> Steps:
    """Run a block, and make `interrupted` true of wherever an exception may leave it."""
    trail: dict[Var, Value] = {}
    frame.trails.append(trail)
    with frame.expecting_failure(failure_is_expected):
        yield from _block(frame, body)
    frame.trails.pop()
    interrupted.attributes, interrupted.counters = {}, {}
    for variable, value in trail.items():
        interrupted.variables[variable] = join(interrupted.variables.get(variable, value), value)


def _try(frame: Frame, statement: TryStmt) -> Steps:
    interrupted, anywhere = frame.state.copy(), frame.state.copy()
    trail: dict[Var, Value] = {}
    frame.trails.append(trail)
    yield from _interruptible(frame, statement.body, shields(statement), interrupted)
    completed, ends = frame.state, []
    for name, handler in zip(statement.vars, statement.handlers, strict=True):
        frame.state = interrupted.copy()
        if name is not None:
            assign(frame, name, UNKNOWN, name)
        yield from _block(frame, handler)
        ends.append(frame.state)
    frame.state = completed
    yield from _block(frame, statement.else_body)
    frame.trails.pop()
    frame.state = merge(frame.state, *ends)
    if statement.finally_body is not None:
        goes_on = frame.state.is_reachable
        if not goes_on:
            frame.state = anywhere
            frame.state.attributes = {}
            frame.state.variables.update(dict.fromkeys(trail, UNKNOWN))
        yield from _block(frame, statement.finally_body)
        frame.state.is_reachable &= goes_on


def _with(frame: Frame, statement: WithStmt) -> Steps:
    for manager, target in zip(statement.expr, statement.target, strict=True):
        yield from _header(frame, manager)
        frame.evaluate(manager)
        if target is not None:
            assign(frame, target, UNKNOWN, manager)
    if shields(statement):
        interrupted = frame.state.copy()
        yield from _interruptible(frame, statement.body, True, interrupted)
        frame.state = interrupted
    else:
        yield from _block(frame, statement.body)


def _match(frame: Frame, statement: MatchStmt) -> Steps:
    yield from _header(frame, statement.subject)
    subject = frame.evaluate(statement.subject)
    unmatched, ends = frame.state, []
    for pattern, guard, body in zip(statement.patterns, statement.guards, statement.bodies, strict=True):
        frame.state = unmatched.copy()
        frame.state.counters = {}
        frame.state.forget(() if isinstance(subject, Array) else sizes_in(subject))
        matches = enter_case(frame, pattern, subject)
        frame.state.is_reachable &= matches is not False
        if guard is not None and frame.state.is_reachable:
            yield from _header(frame, guard)
            frame.state, _ = branch(frame, guard)
        yield from _block(frame, body)
        ends.append(frame.state)
        unmatched.is_reachable &= not matches or guard is not None
    frame.state = merge(unmatched, *ends)


_SIMPLE: Final[dict[type, Callable[[Frame, Any], None]]] = {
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
_COMPOUND: Final[dict[type, Callable[[Frame, Any], Steps]]] = {
    IfStmt: _if,
    ForStmt: _for,
    WhileStmt: _while,
    TryStmt: _try,
    WithStmt: _with,
    MatchStmt: _match,
    FuncDef: _define,
    Decorator: _define,
    Block: _block,
    ClassDef: lambda frame, statement: _block(frame, statement.defs),
}
