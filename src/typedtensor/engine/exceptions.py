"""`try` and `with`, whose bodies an exception may leave at any point."""

import ast
from collections.abc import Callable
from typing import Final

from typedtensor.engine import names
from typedtensor.engine.calls import SUPPRESSING
from typedtensor.engine.duck_tests import cannot_raise
from typedtensor.engine.exception_classes import names_exceptions
from typedtensor.engine.frame import ON_FLAG, ON_SHAPES, Frame
from typedtensor.engine.heap import Entry
from typedtensor.engine.imports import is_described
from typedtensor.engine.members import class_member
from typedtensor.engine.memory import State
from typedtensor.engine.run import ANY_EXCEPTION
from typedtensor.libraries import PACKAGES
from typedtensor.source.scopes import statements_in
from typedtensor.values.kinds import LOST, External, Untracked, Value
from typedtensor.values.objects import ABSENT, BORN, Function, Import, Instance, Partial, Stream

_ANYTHING: Final = frozenset((ANY_EXCEPTION,))
_FROM_SHAPES: Final = frozenset(
    (ANY_EXCEPTION, "ValueError", "IndexError", "TypeError", "RuntimeError", "AttributeError")
)


def _interruptible(frame: Frame, caught: frozenset[str], body: Callable[[], None]) -> Callable[[], None]:
    """Run a body. Gives a way to enter a state that is true of wherever an exception may leave it."""
    run, heap = frame.run, frame.run.heap
    start, outer = run.snapshot(), heap.trail
    trail = heap.trail = [] if outer is None else outer
    first = len(trail)
    run.catching.append(caught)
    body()
    run.catching.pop()
    heap.trail, last, facts = outer, len(trail), run.facts

    def interrupt() -> None:
        run.restore(start)
        run.facts = run.facts.join(facts, may_be_remembered=True)
        _replay(frame, trail[first:last])

    return interrupt


def _replay(frame: Frame, writes: list[Entry]) -> None:
    run = frame.run
    new = {cell for _, _, cell, key, _, _ in writes if key is BORN}
    for _, _, cell, key, _, value in writes:
        if cell in new:
            run.heap.write(cell, key, value)
    for _, _, cell, key, _, value in writes:
        if cell not in new and not cell.is_finished:
            run.add_possibility(cell, key, value)


def run_try(frame: Frame, node: ast.Try | ast.TryStar) -> None:
    if not node.finalbody:
        _run_handled(frame, node)
        return
    run, loop = frame.run, frame.loops[-1] if frame.loops else None
    jumps = [loop.breaks, loop.continues] if loop else []
    counts, returns = list(map(len, jumps)), len(frame.returns)
    interrupt = _interruptible(frame, frozenset(), lambda: _run_handled(frame, node))
    completed, pending = run.snapshot(), frame.returns[returns:]
    del frame.returns[returns:]

    def finish(state: State | None) -> State | None:
        run.restore(state)
        frame.execute(node.finalbody)
        return run.snapshot()

    is_left = completed is not None or bool(pending)
    for states, count in zip(jumps, counts, strict=True):
        left = states[count:]
        del states[count:]
        states += [state for state in map(finish, left) if state is not None]
        is_left |= bool(left)
    if pending:
        value = frame.join_outcomes(pending)
        if (state := finish(run.snapshot())) is not None:
            frame.returns.append((state, value))
    if not is_left:
        interrupt()
        finish(run.snapshot())
    finish(completed)


def _run_handled(frame: Frame, node: ast.Try | ast.TryStar) -> None:
    run = frame.run
    if not node.handlers or _imports_succeed(frame, node) or cannot_raise(frame, node.body):
        frame.execute(node.body)
        frame.execute(node.orelse)
        return
    classes = [_handled_by(frame, handler) for handler in node.handlers]
    caught = [names for names, handler in zip(classes, node.handlers, strict=True) if not _raises_again(handler)]
    interrupt = _interruptible(frame, frozenset().union(*caught), lambda: frame.execute(node.body))
    frame.execute(node.orelse)
    ends = [run.snapshot()]
    interrupt()
    interrupted = run.snapshot()
    for handled, handler in zip(classes, node.handlers, strict=True):
        run.restore(interrupted)
        if handler.name is not None:
            names.store(frame, handler.name, LOST, handler)
        with frame.doubting(ON_FLAG if handled.isdisjoint(_FROM_SHAPES) else ON_SHAPES):
            frame.execute(handler.body)
        ends.append(run.snapshot())
    run.merge_all(reversed(ends[:-1]))


def _imports_succeed(frame: Frame, node: ast.Try | ast.TryStar) -> bool:
    """Whether a `try` only imports from the project's own modules, or known names from an array library."""
    if not all(isinstance(statement, (ast.Import, ast.ImportFrom)) for statement in node.body):
        return False
    modules, importer = frame.run.modules, frame.scope.module
    for statement in node.body:
        if type(statement) is ast.ImportFrom:
            if not statement.level and all(_is_of_library(f"{statement.module}.{one.name}") for one in statement.names):
                continue
            wanted = [Import(importer, statement.module or "", statement.level)]
        else:
            wanted = [Import(importer, alias.name) for alias in statement.names]  # type: ignore[attr-defined]
        if not all(map(modules.is_certain, wanted)):
            return False
    return True


def _is_of_library(name: str) -> bool:
    return name.partition(".")[0] in PACKAGES and is_described(name)


def _handled_by(frame: Frame, handler: ast.ExceptHandler) -> frozenset[str]:
    return _ANYTHING if handler.type is None else names_exceptions(frame.evaluate(handler.type)) or _ANYTHING


def _raises_again(handler: ast.ExceptHandler) -> bool:
    last = handler.body[-1]
    return type(last) is ast.Raise and last.exc is None and len(statements_in(handler.body)) == len(handler.body)


def run_with(frame: Frame, node: ast.With | ast.AsyncWith, place: int = 0) -> None:
    if place == len(node.items):
        frame.execute(node.body)
        return
    run, item = frame.run, node.items[place]
    manager = frame.evaluate(item.context_expr)
    entered = frame.call_method(manager, "__enter__", item.context_expr) if type(manager) is Instance else LOST
    if type(manager) is Stream:
        run.escape(manager)
    if item.optional_vars is not None:
        frame.assign(item.optional_vars, LOST if entered is ABSENT else entered, item.context_expr)
    if _may_suppress(frame, manager, item.context_expr):
        _interruptible(frame, _ANYTHING, lambda: run_with(frame, node, place + 1))()
    else:
        jumps = frame.jumps
        run_with(frame, node, place + 1)
        if type(manager) is Instance and frame.jumps != jumps:
            run.escape(manager)
    if type(manager) is Instance:
        frame.call_method(manager, "__exit__", item.context_expr, None, None, None)


def _may_suppress(frame: Frame, manager: Value, node: ast.expr) -> bool:
    if type(manager) is Instance:
        leave = class_member(manager.cls, "__exit__")
        if type(leave) is not Function:
            return True
        results = [part.value for part in frame.run.info_of(leave.node).statements if type(part) is ast.Return]
        return any(result and getattr(result, "value", True) for result in results)
    if type(manager) is not Untracked:
        return manager == SUPPRESSING
    if type(node) is ast.Name:
        node = _only_value_of(frame, node)
    # What the libraries and Python itself provide is known not to, unless it is told which exceptions to expect.
    callee = frame.evaluate_in(frame.scope, node.func) if type(node) is ast.Call and _is_dotted(node.func) else None
    callee = callee.function if type(callee) is Partial else callee
    if type(callee) is Function and frame.run.info_of(callee.node).is_generator:
        return False  # The model of `contextmanager` leaves a generator as it is only if it swallows nothing.
    return type(callee) is not External and (type(node) is not ast.Attribute)


def _only_value_of(frame: Frame, name: ast.Name) -> ast.expr:
    """The call whose result a variable always holds, or else the variable."""
    info = frame.info if name.id in frame.info.bindings else frame.run.info_of(frame.scope.module.node)
    for statement in info.statements if info.bindings.get(name.id) == 1 else ():
        if type(statement) is ast.Assign and getattr(statement.targets[0], "id", "") == name.id:
            return statement.value if type(statement.value) is ast.Call else name
    return name


def _is_dotted(node: ast.expr) -> bool:
    return type(node) is ast.Name or (type(node) is ast.Attribute and _is_dotted(node.value))
