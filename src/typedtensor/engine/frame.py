"""One call of a function, or one top level, as it is being interpreted."""

from __future__ import annotations

import abc
import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Final, Self

from typedtensor.engine.layer_errors import in_terms_of_layers
from typedtensor.engine.memory import State
from typedtensor.engine.origins import where_sizes_were_set
from typedtensor.engine.results import SHAPE, SHAPE_INDEX, Failure, Note, Step, place_of
from typedtensor.engine.run import Run
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import OneOf, Value
from typedtensor.values.objects import ABSENT, Class, Function, Instance, ListObject, Scope
from typedtensor.values.sequences import Sequence

# How much a condition that could not be decided may have to do with whether the code behind it is right.
ON_DATA: Final = 0
"""It tests the contents of arrays, so both arms are taken sooner or later."""
ON_FLAG: Final = 1
"""It tests something unknown. A function must allow for both arms, but a given caller may only ever take one."""
ON_SHAPES: Final = 2
"""It may test the very shapes that its arm works on."""

_SHAPE_EXCEPTIONS: Final = frozenset(("ValueError", "IndexError", "TypeError", "ShapeError"))


@dataclass(slots=True)
class Call:
    """The arguments of a call, with those that are starred spread out wherever their number is known."""

    node: ast.AST
    args: tuple[Value, ...] = ()
    keywords: Mapping[str, Value] = field(default_factory=dict)
    starred: tuple[int, ...] = ()
    """The places in `args` that hold a sequence of an unknown number of arguments."""
    has_more_keywords: bool = False
    """Whether there are keywords that are not known. Their values have escaped."""

    @property
    def is_plain(self) -> bool:
        return not (self.starred or self.has_more_keywords)

    @property
    def values(self) -> tuple[Value, ...]:
        return (*self.args, *self.keywords.values())

    def after(self, *first: Value) -> Call:
        """The same call with more arguments in front."""
        starred = tuple(place + len(first) for place in self.starred) if self.starred else ()
        return Call(self.node, first + self.args, self.keywords, starred, self.has_more_keywords)


@dataclass(slots=True)
class Loop:
    breaks: list[State] = field(default_factory=list)
    continues: list[State] = field(default_factory=list)


class _Doubting:
    __slots__ = ("_before", "_doubt", "_frame")

    def __init__(self, frame: Frame, doubt: int) -> None:
        self._frame, self._doubt, self._before = frame, doubt, (frame.doubt, frame.is_tentative)

    def __enter__(self) -> None:
        frame = self._frame
        frame.doubt, frame.is_tentative = max(frame.doubt, self._doubt), frame.is_in_loop
        frame.undecided += 1

    def __exit__(self, *_: object) -> None:
        self._frame.undecided -= 1
        self._frame.doubt, self._frame.is_tentative = self._before


class Frame(abc.ABC):
    """The operations are abstract so that the modules that define them can all call each other through a frame."""

    def __init__(
        self,
        run: Run,
        scope: Scope,
        function: Function | None = None,
        caller: Frame | None = None,
        call_node: ast.AST | None = None,
    ) -> None:
        self.run, self.scope, self.function, self.caller, self.call_node = run, scope, function, caller, call_node
        self.info = run.info_of(scope.node)
        self.depth: int = 0 if caller is None else caller.depth + 1
        """0 for a function or top level that is run on its own, and more in a followed call."""
        self.is_excused: bool = caller is not None and caller.is_guarded
        self.is_in_loop: bool = caller is not None and caller.is_in_loop
        self.is_tentative: bool = caller is not None and caller.is_tentative
        """Whether this is a part of a loop that some rounds may skip."""
        self.doubt = ON_DATA
        """The most doubtful of the conditions that lead here."""
        self.undecided = 0
        """How many conditions that could not be decided lead here."""
        self.given: Mapping[str, Value] = {}
        self.statement: ast.AST = scope.node
        self.returns: list[tuple[State, Value]] = []
        self.loops: list[Loop] = []
        self.jumps = 0
        """How many `return` and `yield` statements have run."""
        self.skips = 0
        """The same for `break` and `continue`."""
        self.yielded: ListObject | None = None
        self.partly_read: ast.AST | None = None
        self.wholly_read: ast.AST | None = None
        """The latest iterators to be made for a function that may stop at any item, and for one that reads them all."""
        self.defining: Class | None = None
        """The class whose body is running."""
        self.layers_picked = 0
        """How often a layer has been taken from a container by a variable index."""
        self.step_cost = 1
        self.may_be_abandoned = self.is_abandoned = False
        """Whether the budget ran out before the end, so that the call must be undone and taken as not followed."""
        self.has_measured = False
        """Whether the size of an array has been read."""

    def enter(self, scope: Scope, function: Function, node: ast.AST) -> Self:
        """The frame of a call that is made from this one."""
        return type(self)(self.run, scope, function, self, node)

    def stack(self) -> Iterator[Frame]:
        """This frame and its callers, innermost first."""
        frame: Frame | None = self
        while frame is not None:
            yield frame
            frame = frame.caller

    def outside_models(self, node: ast.AST) -> tuple[Frame, ast.AST]:
        """The innermost frame that is not in a library's model, and its part that has led to a node of this one."""
        frame: Frame = self
        while frame.caller and frame.call_node and frame.scope.module.is_model:
            node, frame = frame.call_node, frame.caller
        return frame, node

    @property
    def path(self) -> str:
        return self.scope.module.path

    @property
    def is_guarded(self) -> bool:
        """Whether a condition on the way here may be what keeps this code from running on these values."""
        return self.is_excused or self.doubt >= (ON_FLAG if self.depth else ON_SHAPES)

    def fail(
        self,
        node: ast.AST,
        error: ShapeError,
        raised: frozenset[str] = _SHAPE_EXCEPTIONS,
        notes: tuple[Note, ...] = (),
    ) -> None:
        """An operation raises one of these classes. The caller goes on with an unknown result."""
        run = self.run
        run.impurities += 1
        if not run.is_reachable or (run.catching and run.is_caught(raised)):
            return
        if not notes and not self.is_guarded:
            notes = where_sizes_were_set(self, node, str(error))
        self.report(node, SHAPE_INDEX if isinstance(error, IndexError) else SHAPE, str(error), error.hint, notes)
        if self.is_guarded or self.is_tentative:
            run.excused += 1
            run.is_reachable = False

    def report(self, node: ast.AST, code: str, message: str, hint: str | None, notes: tuple[Note, ...] = ()) -> None:
        run = self.run
        run.impurities += 1
        if not run.is_reachable or self.is_guarded:
            return
        message, notes = in_terms_of_layers(self, message, notes)
        failure = Failure(code, message, hint, self._steps(node), notes)
        if self.is_tentative:
            # A model's statement serves every object of its class, so its other runs say nothing of this one.
            user = self.outside_models(node)[0]
            statement = (user if user.is_in_loop else self).statement
            run.visits[statement] -= 1
            run.tentative.append((statement, failure))
        else:
            run.result.failures.append(failure)

    def _steps(self, node: ast.AST | None) -> tuple[Step, ...]:
        steps, frame = [], self
        while True:
            if node is not None and not frame.scope.module.is_model:
                function = frame.function
                owner = f"{function.cls.name}." if function and function.cls else ""
                steps.append(Step(place_of(frame.path, node), owner + function.name if function else ""))
            if frame.caller is None:
                return tuple(reversed(steps))
            node, frame = frame.call_node, frame.caller

    def doubting(self, doubt: int) -> _Doubting:
        """For a `with` around code that may or may not run."""
        return _Doubting(self, doubt)

    def either(self, members: Iterable[Value], action: Callable[[Value], Value]) -> Value:
        """Do something with each of the values that one may be, and join the outcomes."""
        run, start, outcomes = self.run, self.run.snapshot(), []
        with self.doubting(ON_SHAPES):
            for member in members:
                run.restore(start)
                value = action(member)
                outcomes.append((run.snapshot(), value))
        return self.join_outcomes(outcomes)

    def for_present(self, value: OneOf, action: Callable[[Value], Value]) -> Value:
        """The same for an operation that `None` would not survive."""
        present = [member for member in value.members if member is not None and member is not ABSENT]
        return action(present[0]) if len(present) == 1 else self.either(present, action)

    def join_outcomes(self, outcomes: Iterable[tuple[State | None, Value]]) -> Value:
        """Go on from where several paths meet, each of which has worked out a value."""
        run, values = self.run, []
        reached = [(state, value) for state, value in outcomes if state is not None]
        run.is_reachable = False
        for state, value in reversed(reached):
            run.merge(state)
            values.append(state.facts.narrow(value) if len(reached) > 1 else value)
        return run.join_all(reversed(values))

    def evaluate_optional(self, node: ast.expr | None) -> Value:
        return None if node is None else self.evaluate(node)

    def evaluate_in(self, scope: Scope, node: ast.expr) -> Value:
        """The value of an annotation, or of another expression that belongs to another scope."""
        frame = type(self)(self.run, scope, None, self, None)
        frame.is_excused = True
        observer, self.run.observer = self.run.observer, None
        value = frame.evaluate(node)
        self.run.observer = observer
        return value

    @abc.abstractmethod
    def evaluate(self, node: ast.expr) -> Value: ...

    @abc.abstractmethod
    def execute(self, statements: list[ast.stmt]) -> None: ...

    @abc.abstractmethod
    def assign(self, target: ast.expr, value: Value, source: ast.AST) -> None: ...

    @abc.abstractmethod
    def call(self, callee: Value, call: Call) -> Value: ...

    @abc.abstractmethod
    def call_unknown(self, callee: Value, call: Call) -> Value:
        """A call that is not followed: all that it can reach becomes unknown."""

    @abc.abstractmethod
    def call_method(self, receiver: Value, name: str, node: ast.AST, *args: Value) -> Value:
        """A special method such as `__len__`, of an instance or an array. `ABSENT` if it is known to have none."""

    @abc.abstractmethod
    def attribute(self, receiver: Value, name: str, node: ast.AST) -> Value: ...

    @abc.abstractmethod
    def find_attribute(self, receiver: Value, name: str, node: ast.AST) -> Value:
        """The same, but `ABSENT` if there is certainly none, or a `OneOf` with it if some paths have none."""

    @abc.abstractmethod
    def set_attribute(self, receiver: Value, name: str, value: Value, node: ast.AST) -> None: ...

    @abc.abstractmethod
    def subscript(self, base: Value, index: Value, node: ast.AST) -> Value: ...

    @abc.abstractmethod
    def set_item(self, base: Value, index: Value, value: Value, node: ast.AST) -> None: ...

    @abc.abstractmethod
    def iterate(self, value: Value, node: ast.AST) -> Sequence:
        """What iterating over a value gives. An iterator is used up."""

    @abc.abstractmethod
    def operate(self, symbol: str, left: Value, right: Value, node: ast.AST) -> Value:
        """A binary operator such as "+" or "@"."""

    @abc.abstractmethod
    def compare(self, symbol: str, left: Value, right: Value, node: ast.AST) -> Value:
        """A comparison such as "<", "is not" or "in"."""

    @abc.abstractmethod
    def truth(self, value: Value, node: ast.AST) -> bool | None:
        """Whether a value is true, if that is known."""

    @abc.abstractmethod
    def freeze(self, value: Value) -> Value:
        """A value as rules take it: lists as their present items, and `UNKNOWN` for whatever rules do not know."""

    @abc.abstractmethod
    def blank_instance(self, cls: Class, arguments: tuple[Value, ...] = ()) -> Instance:
        """An instance of a class, or of a subclass, that no call was seen to make."""
