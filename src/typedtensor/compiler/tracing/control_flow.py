"""Running a function statement by statement, so that its paths are merged again right after each branch.

Both arms of an `if` run, from the same state. A path that ends in `return`, `break` or `continue` waits until the
others arrive where it jumped to. A loop is unrolled, and each test that may end it leaves such a path behind.
"""

import functools
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from typedtensor.compiler.builder import branch
from typedtensor.compiler.program import BOOL, Cause, Node, Path
from typedtensor.compiler.tracing.graph import Abort, RunPlainly, TooLarge, current_graph, first_node
from typedtensor.compiler.tracing.guards import current_guards
from typedtensor.compiler.tracing.heap import UNBOUND, Heap, Stateless, read_cell, write_cell
from typedtensor.compiler.tracing.merging import Outcome, merge_outcomes
from typedtensor.compiler.tracing.paths import Scope
from typedtensor.compiler.tracing.replaying import (
    abandon_path,
    each_path,
    merged_paths,
    raise_hidden_abort,
    raise_most_telling,
    resolve,
)
from typedtensor.compiler.tracing.statements import (
    BLOCK,
    ITEM,
    ITSELF,
    MERGED,
    NESTED,
    RESULT,
    TRUTH,
    Body,
    Piece,
    Statement,
)
from typedtensor.compiler.tracing.values import MixedScalar, Traced, TracedScalar, cast

_MOST_UNCOUNTED_ROUNDS = 64
"""How far a loop is unrolled when only its data can end it. A call that needs more rounds runs plainly."""
_MOST_ROUNDS = 1000
_FULLEST = 0.7
"""Nor is such a loop unrolled once the program has this share of its greatest length."""
_DEEPEST_SCOPE = 60


class Interpreted(Stateless):
    """A function of the sandbox, with the statements of its source."""

    def __init__(self, function: types.FunctionType, body: Body) -> None:
        self.__wrapped__, self.__name__, self._body = function, function.__name__, body

    def _reachable(self) -> Iterable[object]:
        return [self.__wrapped__]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        paths = current_graph().paths
        if any(scope.owner is self._body for scope in paths.scopes):
            _pin_bounds([condition for condition, _ in paths.current])
        if len(paths.scopes) > _DEEPEST_SCOPE:
            raise TooLarge("it calls itself to a depth that depends on its arguments")
        frame = _Frame(self.__wrapped__, self._body, args, kwargs)
        _Run(frame, is_whole=True).block(self._body.statements)
        result = resolve(frame.cells[RESULT])
        for name in (*self._body.private, RESULT, ITEM, BLOCK, NESTED):  # Arrays die now, as they would in Python.
            write_cell(frame.cells[name], UNBOUND)
        return result


class _Hook(Stateless):
    def __init__(self, function: Callable[..., Any], reachable: Iterable[object] = ()) -> None:
        self._function, self._variables = function, reachable

    def __call__(self, argument: Any) -> Any:
        return self._function(argument)

    def _reachable(self) -> Iterable[object]:
        return self._variables


class _Frame:
    """The variables of one call."""

    def __init__(self, function: types.FunctionType, body: Body, args: Any, kwargs: Any) -> None:
        self.body, self._globals = body, function.__globals__
        self.cells = {name: types.CellType() for name in body.variables}
        self.cells.update(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        binder = types.FunctionType(body.binder.code, self._globals, None, function.__defaults__)
        binder.__kwdefaults__ = function.__kwdefaults__
        hooks = {
            MERGED: _Hook(lambda run: merged_paths(run, [run])),
            TRUTH: _Hook(_truth),
            ITSELF: _Hook(_itself),
            BLOCK: _Hook(lambda index: _Run(self, is_whole=False).block(body.blocks[index]), self.cells.values()),
            NESTED: _Hook(lambda index: functools.partial(_nested, body, index)),
        }
        for name, value in (
            *zip(body.parameters, binder(*args, **kwargs), strict=True),
            *hooks.items(),
            (RESULT, None),
        ):
            write_cell(self.cells[name], value)

    def cells_of(self, piece: Piece) -> tuple[types.CellType, ...]:
        return tuple(self.cells[name] for name in piece.code.co_freevars)

    def run(self, piece: Piece) -> Any:
        for name in sorted(piece.loads):
            resolve(self.cells[name])
        return types.FunctionType(piece.code, self._globals, None, None, self.cells_of(piece))()


def _nested(body: Body, index: int, function: types.FunctionType) -> Any:
    nested = body.nested_body(index, function.__code__)
    return Interpreted(function, nested) if nested else function


def _itself(value: Any) -> Any:
    """An operand of `is`."""
    if id(value) in current_graph().merged_objects:
        raise RunPlainly("it asks with `is` which object a branch has chosen")
    return value


def _truth(value: Any) -> Any:
    """`bool(value)` as a `np.bool_`, without a branch where that can be had."""
    if not isinstance(value, Traced) or type(value) is MixedScalar or value.size != 1:
        return np.bool_(bool(value))
    condition = cast(value.nodes.reshape(()), BOOL)
    known = current_graph().paths.known(first_node(condition))
    return TracedScalar(condition) if known is None else np.bool_(known)


class _Run:
    """One run of a function's body, or of a block inside `with`, `try` or `match`."""

    def __init__(self, frame: _Frame, is_whole: bool) -> None:
        self._frame, self._is_whole, self._graph = frame, is_whole, current_graph()
        self._heap = Heap()  # what existed at a branch on the way here, and so exists on other paths too
        self._scope = Scope(owner=frame.body)
        self._is_alive = True  # whether any path has come this far
        self._waiting: dict[str | None, list[Outcome]] = {"return": [], "break": [], "continue": []}
        self._failures: list[BaseException] = []

    def block(self, statements: list[Statement]) -> str | None:
        """Run all paths and merge them. Returns the jump with which the block ends, if any."""
        with self._graph.paths.inside(self._scope):
            self._run(statements)
            self._waiting["return" if self._is_whole else None] = self._suspended("return" if self._is_whole else None)
            ends = [(jump, outcomes) for jump, outcomes in self._waiting.items() if outcomes]
            self._move(())
            if not ends:
                raise_most_telling(self._failures)
            merged = [(jump, merge_outcomes(outcomes)) for jump, outcomes in ends]
            is_taken, decide = self._graph.builder.is_taken, self._graph.paths.decide
            jump, outcome = next((end for end in merged[:-1] if decide(is_taken(end[1].path))), merged[-1])
        outcome.state.restore()
        return jump

    def _suspended(self, jump: str | None) -> list[Outcome]:
        """The paths that wait for this jump, now with the current one."""
        return [*self._waiting.get(jump, ()), *self._suspend(jump)]

    def _suspend(self, jump: str | None = None, further: Path = ()) -> list[Outcome]:
        """The current path, to be resumed later."""
        if not self._is_alive:
            return []
        cells = self._frame.cells
        state = self._heap.extended(cells.values()).save()
        for name in self._frame.body.private if jump == "return" and self._is_whole else ():
            del state.objects[id(cells[name])]  # Merging them would be work for nothing.
        return [Outcome(self._scope.branches + further, state)]

    def _resume(self, outcomes: list[Outcome], path: Path | None = None) -> None:
        """Go on with these paths as one. `path` is what they add up to, if the caller knows."""
        self._is_alive = bool(outcomes)
        if outcomes:
            self._move(())
            merged = merge_outcomes(outcomes)
            merged.state.restore()
            self._heap.containers = {key: container for key, (container, _) in merged.state.objects.items()}
            self._move(merged.path if path is None else path)

    def _move(self, path: Path) -> None:
        self._graph.paths.move(self._scope, path)

    def _count_waiting(self) -> int:
        return sum(map(len, self._waiting.values()))

    def _run(self, statements: list[Statement]) -> None:
        for statement in statements:
            if not self._is_alive:
                return
            if statement.kind == "raise" and self._scope.branches:  # Its message may need values that are not known.
                self._give_up("it raises an exception", statement)
            else:
                self._attempt(getattr(self, f"_{statement.kind}"), statement)

    def _attempt(self, step: Callable[[Statement], None], statement: Statement) -> None:
        try:
            step(statement)
            raise_hidden_abort()
        except (Abort, Exception) as error:
            if not self._scope.branches:
                raise
            self._failures.append(abandon_path(error))
            self._is_alive = False

    def _give_up(self, cause: str, statement: Statement) -> None:
        self._graph.require([self._graph.builder.false], Cause(cause, (self._frame.body.file, statement.line)))
        self._failures.append(RuntimeError(cause))
        self._is_alive = False

    def _simple(self, statement: Statement) -> None:
        self._piece(statement.head)

    _raise = _simple

    def _piece(self, piece: Piece) -> None:
        start, waiting = self._scope.branches, self._count_waiting()
        going_on: list[Outcome] = []
        has_branched = False

        def on_end(path: Path, jump: str | None) -> None:
            nonlocal has_branched
            has_branched = bool(path)
            if path or jump:
                self._heap.containers.update(own.containers)
                (self._waiting[jump] if jump else going_on).extend(self._suspend(jump, path))
                self._is_alive = has_branched

        if (own := Heap()).add(self._frame.cells_of(piece)):
            each_path(lambda: self._frame.run(piece), own, on_end)
        else:
            for cell in own.captured:
                resolve(cell)
            on_end((), self._frame.run(piece))
        if has_branched:
            self._resume(going_on, start if waiting == self._count_waiting() else None)

    def _evaluate(self, piece: Piece) -> Any:
        return merged_paths(lambda: self._frame.run(piece), self._frame.cells_of(piece))

    def _test(self, statement: Statement) -> list[Outcome]:
        """Go on where the condition holds, and return the path on which it does not."""
        value = self._evaluate(statement.head)
        condition = value.first_node if isinstance(value, Traced) else None
        if condition and self._graph.paths.known(condition) is None and self._heap.add(self._frame.cells.values()):
            otherwise = self._suspend(None, branch(condition, False))
            self._move(self._scope.branches + branch(condition, True))
            return otherwise
        if value:
            return []
        otherwise, self._is_alive = self._suspend(), False
        return otherwise

    def _if(self, statement: Statement) -> None:
        start, waiting = self._scope.branches, self._count_waiting()
        otherwise = self._test(statement)
        self._run(statement.body)
        if otherwise:
            after_body = self._suspend()
            self._resume(otherwise)
            self._run(statement.orelse)
            self._resume(after_body + self._suspend(), start if waiting == self._count_waiting() else None)

    def _while(self, statement: Statement) -> None:
        self._loop(statement, None)

    def _for(self, statement: Statement) -> None:
        self._loop(statement, iter(self._evaluate(statement.head)))

    def _loop(self, statement: Statement, items: Iterator[Any] | None) -> None:
        start, outer, returns = self._scope.branches, dict(self._waiting), len(self._waiting["return"])
        self._waiting["break"], finished, rounds = [], [], 0

        def one_round(statement: Statement) -> None:
            if items is None:
                finished.extend(self._test(statement))
            elif (item := next(items, UNBOUND)) is UNBOUND:
                finished.extend(self._suspend())
                self._is_alive = False
            elif statement.target:
                write_cell(self._frame.cells[ITEM], item)
                self._piece(statement.target)
                write_cell(self._frame.cells[ITEM], UNBOUND)
            self._run(statement.body)

        while self._is_alive:
            self._waiting["continue"], before, counters = [], self._scope.branches, self._counters()
            self._attempt(one_round, statement)
            if self._waiting["continue"]:
                self._resume(self._suspended("continue"))
            if self._is_alive and (exits := self._scope.branches[len(before) :]):
                rounds += 1
                if items is None:
                    _pin_bounds([condition for condition, _ in exits])
                is_counted = items is not None or counters != self._counters()
                if (
                    rounds >= (_MOST_ROUNDS if is_counted else _MOST_UNCOUNTED_ROUNDS)
                    or self._graph.fullness > _FULLEST
                ):
                    self._give_up(f"the loop needs {rounds} rounds or more", statement)
        broken = self._waiting["break"]
        self._waiting.update({jump: outer[jump] for jump in ("break", "continue")})
        waiting = self._count_waiting()
        if statement.orelse:
            self._resume(finished)
            self._run(statement.orelse)
            finished = self._suspend()
        is_whole = returns == len(self._waiting["return"]) and waiting == self._count_waiting()
        self._resume(sorted(broken + finished, key=lambda outcome: len(outcome.path)), start if is_whole else None)

    def _counters(self) -> list[int]:
        from_cells = (read_cell(cell) for cell in self._frame.cells.values())
        return [value for value in from_cells if type(value) is int]


def _pin_bounds(conditions: list[Node]) -> None:
    """Make constants of the integers that bound a loop or a recursion, so that unrolling it comes to an end."""
    pending, seen = list(conditions), set()
    for node in pending:
        if node not in seen and node.dtype.kind != "f":
            seen.add(node)
            pending += node.operands
    guards = current_guards()
    guards.pin_each(node for node in seen if node.op == "input" and node.dtype != BOOL)
    for condition in conditions:
        guards.pin([condition])
