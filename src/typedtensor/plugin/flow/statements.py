"""The flow of control through statements.

Each is a generator that yields a `Step` just before it evaluates anything. That lets a run pause until mypy has
checked the same code, so that each can use what the other found.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final, NamedTuple, TypeAlias

from mypy.nodes import (
    Block,
    ClassDef,
    Context,
    Decorator,
    Expression,
    ForStmt,
    FuncDef,
    IfStmt,
    MatchStmt,
    Statement,
    TryStmt,
    Var,
    WhileStmt,
    WithStmt,
)

from typedtensor.plugin.flow.assignment import assign, enter_loop
from typedtensor.plugin.flow.effects import shields
from typedtensor.plugin.flow.frame import Frame, Loop, Mode
from typedtensor.plugin.flow.guards import branch, sizes_in
from typedtensor.plugin.flow.loops import add_appended, can_leave_early, havoc, is_stable
from typedtensor.plugin.flow.matching import enter_case
from typedtensor.plugin.flow.sequences import iterate
from typedtensor.plugin.flow.simple_statements import SIMPLE, execute, parts_of
from typedtensor.plugin.flow.state import State, merge
from typedtensor.plugin.lattice import join, length_of
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import Array, Value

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
        elif type(statement) in SIMPLE:
            if frame.waits_for_mypy:
                yield Step(statement, parts_of(statement))
            execute(frame, statement)


def _block(frame: Frame, block: Block | None) -> Steps:
    if block is not None and block.is_unreachable:
        frame.state.is_reachable = False
    elif block is not None:
        yield from run(frame, block.body)


def _header(frame: Frame, expression: Expression) -> Steps:
    yield Step(expression, (expression,))
    frame.current = expression


def _define(frame: Frame, statement: FuncDef | Decorator) -> Steps:
    function = statement.func if isinstance(statement, Decorator) else statement
    for argument in function.arguments:
        if argument.initializer is not None:
            yield from _header(frame, argument.initializer)
            frame.evaluate(argument.initializer)
    if frame.mode is Mode.REAL:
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
