"""One run of the interpreter over one scope."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeVar

from mypy.errorcodes import ErrorCode
from mypy.nodes import AssertTypeExpr, Context, Expression, FuncDef, MemberExpr, NameExpr, RevealExpr, Var
from mypy.server.subexpr import get_subexpressions
from mypy.types import Instance, ProperType, Type

from typedtensor.plugin import codes
from typedtensor.plugin.flow.state import State
from typedtensor.plugin.flow.survey import Scope, variable_of
from typedtensor.plugin.lattice import holds_mutables, join, without_mutables, without_ndarray_shapes
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import Array, Family, Value

if TYPE_CHECKING:
    from typedtensor.plugin.flow.module import Module

MAX_DEPTH: Final = 500
"""Expressions nested more deeply than this are unknown."""

_Evaluator = TypeVar("_Evaluator", bound=Callable[["Frame", Any], Value])
_evaluators: dict[type, Callable[[Frame, Any], Value]] = {}


def evaluates(*kinds: type[Context]) -> Callable[[_Evaluator], _Evaluator]:
    """Register a function as the meaning of these kinds of expression."""

    def register(evaluator: _Evaluator) -> _Evaluator:
        _evaluators.update(dict.fromkeys(kinds, evaluator))
        return evaluator

    return register


class Mode(enum.Enum):
    REAL = enum.auto()
    """Values and errors count."""
    PREVIEW = enum.auto()
    """mypy is in the middle of a statement and needs its values. The real run follows."""
    REHEARSAL = enum.auto()
    """Only the effect on variables counts, and a statement that fails ends its path."""


# Looking up an enum's member is slow, and these are needed for every expression.
_PREVIEW: Final = Mode.PREVIEW
_REHEARSAL: Final = Mode.REHEARSAL
_NDARRAY: Final = Family.NDARRAY


class Finding(NamedTuple):
    where: Context
    statement: Expression | None
    """An expression of the statement, by which to tell whether mypy found it reachable."""
    code: ErrorCode
    message: str
    hint: str | None


@dataclass
class Loop:
    breaks: list[State] = field(default_factory=list)
    continues: list[State] = field(default_factory=list)


class Frame:
    def __init__(self, module: Module, scope: Scope, outer: Frame | None, mode: Mode = Mode.REAL) -> None:
        self.module, self.scope, self.outer, self.mode = module, scope, outer, mode
        self.checker, self.types, self.survey = module.checker, module.types, module.survey
        self.state = State()
        self.waits_for_mypy = True
        """Whether to pause before each simple statement. A run that is to go to its end does not."""
        self.values: dict[Context, Value] = {}
        self.call_types: dict[Context, Type] = {}
        """The solved return types of calls to the user's own functions."""
        self.findings: list[Finding] = []
        self.inspections: dict[AssertTypeExpr | RevealExpr, None] = {}
        self.settled: dict[Var, Value] = {}
        """The values of variables that are assigned once, for the scopes inside this one."""
        self.definitions: dict[FuncDef, State] = {}
        """What the guards had established where each nested function was defined."""
        self.stored: dict[str, Value] = {}
        """All that has been assigned to each attribute of `self`."""
        self.consulted: dict[Expression, ProperType | None] = {}
        """The types that the last preview took from mypy."""
        self.previewed: Context | None = None
        """An expression whose preview stands, as it changed nothing and found no mistake."""
        self.current: Expression | None = None
        self.condition: Expression | None = None
        """The simple condition being evaluated, if any, with the values of its parts in `operands`."""
        self.operands: dict[Expression, Value] = {}
        self.receiver: Value = UNKNOWN
        """The object whose attribute was read last."""
        self.latest: Value = UNKNOWN
        """The value of the last condition."""
        self.expects_failure = False
        self.has_failed = False
        self.has_changed_rank = False
        """Whether an ndarray variable has taken another rank than mypy's type gave it."""
        self.callers: tuple[Scope, ...] = ()
        """The scopes whose calls led here, when a body stands in for a signature."""
        self.exits: list[tuple[State, Value]] = []
        """In a rehearsal, each way out of the function, and what it returns."""
        self.failure: tuple[int, ShapeError] | None = None
        """The first mistake, and its line."""
        self.loops: list[Loop] = []
        self.trails: list[dict[Var, Value]] = []
        """For each open `try`, every value that its variables have had."""
        self._depth = 0

    def evaluate(self, expression: Context) -> Value:
        if expression is self.previewed:
            return self.values[expression]
        evaluator = _evaluators.get(type(expression))
        value: Value = UNKNOWN
        if evaluator is not None and self._depth < MAX_DEPTH:
            self._depth += 1
            value = evaluator(self, expression)
            self._depth -= 1
        if value is UNKNOWN or (type(value) is Array and value.element is None and value.family is not _NDARRAY):
            value = self._complete(expression, value)
        if self.state.equalities:
            value = self.state.narrow(value)
        if self.mode is not _REHEARSAL:
            self.values[expression] = value
        if self.condition is not None and isinstance(expression, Expression):
            self.operands[expression] = value
        return value

    def _complete(self, expression: Context, value: Value) -> Value:
        """Take from mypy what the interpreter could not work out: the whole value, or a tensor's element type."""
        if not isinstance(expression, Expression) or (value is not UNKNOWN and type(expression) is NameExpr):
            return value
        if type(typ := self.type_of(expression)) is not Instance:
            return value
        inferred = self.types.read.inferred(typ)
        if not isinstance(inferred, Array):
            return inferred if value is UNKNOWN else value
        if isinstance(value, Array):
            return Array(value.shape, inferred.element, value.family)
        variable = variable_of(expression)
        if variable is not None and self.survey.is_reassigned(variable):
            # mypy may hold on to what the variable was before.
            return UNKNOWN if inferred.family is Family.NDARRAY else Array(ANY_SHAPE, None, Family.TENSOR)
        if inferred.family is not Family.NDARRAY and self.is_loosely_typed(expression):
            return Array(
                ANY_SHAPE if inferred.family is Family.TENSOR else (UNKNOWN,), inferred.element, inferred.family
            )
        return inferred

    def is_loosely_typed(self, expression: Expression) -> bool:
        """Whether mypy may have typed an expression from shapes that were later taken out of a variable's type."""
        loosened = self.module.loosened
        return bool(loosened) and any(
            (part.name if isinstance(part, MemberExpr) else variable_of(part)) in loosened
            for part in get_subexpressions(expression)
        )

    def type_of(self, expression: Expression) -> ProperType | None:
        typ = self.checker.type_of(expression)
        if self.mode is _PREVIEW:
            self.consulted[expression] = typ
        return typ

    def is_measured(self, expression: Expression) -> bool:
        """Whether an expression is an array or is worked out from one."""
        return any(isinstance(self.values.get(part), Array) for part in get_subexpressions(expression))

    def bind(self, variable: Var, value: Value) -> None:
        if variable in self.survey.shared:
            return
        if self.scope.children and holds_mutables(value) and variable in self.scope.captured:
            value = without_mutables(value)
        self.state.variables[variable] = value
        for trail in self.trails:
            trail[variable] = join(trail.get(variable, value), value)

    def seen_from_inside(self, variable: Var) -> Value:
        """A variable of this scope or one around it, to a function that may run at any time."""
        if variable in self.settled:
            value = self.settled[variable]
            return without_ndarray_shapes(value) if variable in self.survey.maybe_reshaped else value
        return self.outer.seen_from_inside(variable) if self.outer else UNKNOWN

    def fail(self, where: Context, error: ShapeError) -> None:
        self.has_failed = True
        self.failure = self.failure or (where.line, error)
        self.report(where, codes.SHAPE_INDEX if isinstance(error, IndexError) else codes.SHAPE, str(error), error.hint)

    def excuse_failures(self, had_failed: bool) -> None:
        """A failure in code that may not run, such as one arm of a conditional, does not end a rehearsal's path."""
        if self.mode is Mode.REHEARSAL:
            self.has_failed = had_failed

    def report(self, where: Context, code: ErrorCode, message: str, hint: str | None) -> None:
        if self.mode is Mode.REAL and not self.expects_failure and self.state.is_reachable:
            self.findings.append(Finding(where, self.current, code, message, hint))

    @contextmanager
    def in_mode(self, mode: Mode) -> Iterator[None]:
        before, self.mode = self.mode, mode
        try:
            yield
        finally:
            self.mode = before

    @contextmanager
    def expecting_failure(self, is_expected: bool) -> Iterator[None]:
        before = self.expects_failure
        self.expects_failure |= is_expected
        try:
            yield
        finally:
            self.expects_failure = before
