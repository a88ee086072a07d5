"""A frame's progress through its scope, in step with mypy's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from mypy.nodes import (
    ARG_STAR,
    ARG_STAR2,
    AssignmentStmt,
    Context,
    Expression,
    ExpressionStmt,
    FuncDef,
    IntExpr,
    NameExpr,
    Node,
    ReturnStmt,
    StrExpr,
    TryStmt,
    UnaryExpr,
    Var,
    WithStmt,
)
from mypy.server.subexpr import get_subexpressions
from mypy.types import CallableType, Type, UnpackType
from mypy.typevars import fill_typevars

from typedtensor.plugin.flow.effects import expects_failure, shields
from typedtensor.plugin.flow.frame import Frame, Mode
from typedtensor.plugin.flow.loosening import loosen
from typedtensor.plugin.flow.statements import Step, Steps, run
from typedtensor.plugin.flow.survey import Scope, end_of, start_of
from typedtensor.plugin.lattice import Maybe, join
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import Other, Repeated, Value

MAX_PREVIEWS: Final = 32
"""How often one statement is evaluated again as mypy learns more of it."""


class Run:
    def __init__(self, frame: Frame, given: Mapping[Var, Value] | None = None) -> None:
        self.frame = frame
        self.pass_number = frame.checker.pass_number
        self.step: Step | None = Step(Context(0), ())
        self._steps = _enter(frame, given)
        self._previews = 0
        self._is_preview_final = False

    def finish(self) -> None:
        self.frame.waits_for_mypy = False
        while self.step is not None:
            self._take_step(self.step)

    def advance_to(self, node: Context) -> None:
        """Run every step that ends before a node starts."""
        position = start_of(node)
        while self.step is not None and end_of(self.step.extent) <= position:
            self._take_step(self.step)

    def value_at(self, node: Context) -> Value:
        """The value of an expression that mypy is checking now."""
        self.advance_to(node)
        step = self.step
        if step is not None and step.extent.line <= node.line and self._is_stale():
            self._preview(step)
        return self.frame.values.get(node, UNKNOWN)

    def _take_step(self, step: Step) -> None:
        self.frame.previewed = step.parts[0] if self._is_preview_final and not self._is_stale() else None
        self._previews, self._is_preview_final = 0, False
        self.step = next(self._steps, None)
        self.frame.previewed = None

    def _preview(self, step: Step) -> None:
        frame = self.frame
        self._previews += 1
        state, scratch = frame.state, frame.state.scratch()
        frame.state, frame.consulted, frame.has_failed, frame.mode = scratch, {}, False, Mode.PREVIEW
        for part in step.parts:
            frame.current = part if isinstance(part, Expression) else None
            frame.evaluate(part)
        self._is_preview_final = (
            isinstance(step.extent, (AssignmentStmt, ExpressionStmt, ReturnStmt))
            and self._previews < MAX_PREVIEWS
            and not (frame.has_failed or state.counters or frame.module.checks_broadcasts)
            and frame.state is scratch
            and scratch.is_unchanged_scratch_of(state)
        )
        frame.state, frame.mode = state, Mode.REAL

    def _is_stale(self) -> bool:
        if not 0 < self._previews < MAX_PREVIEWS:
            return self._previews == 0
        type_of = self.frame.checker.type_of
        return any(
            (now := type_of(expression)) is not then and _says_more(self.frame, expression, now)
            for expression, then in self.frame.consulted.items()
        )


def _says_more(frame: Frame, expression: Context, typ: Type | None) -> bool:
    """Whether a type that mypy has found since the preview might change a value."""
    value, inferred = frame.values.get(expression), frame.types.read.inferred(typ)
    return (isinstance(value, Other) and isinstance(value.about, Maybe)) or (
        inferred is not UNKNOWN and inferred != value
    )


def _enter(frame: Frame, given: Mapping[Var, Value] | None) -> Steps:
    function = frame.scope.function
    if function is not None:
        outer = frame.outer
        if outer is not None and outer.scope.function is not None:
            frame.state = outer.definitions.get(function, frame.state).copy()
            frame.expects_failure = frame.mode is Mode.REAL and _is_expected_to_fail(function, outer.scope)
        _bind_parameters(frame, function)
        if given is not None:
            _bind_arguments(frame, function, given)
    return run(frame, frame.scope.body)


def _bind_parameters(frame: Frame, function: FuncDef) -> None:
    signature = function.type if isinstance(function.type, CallableType) else None
    for place, argument in enumerate(function.arguments):
        variable, value = argument.variable, frame.types.read.declared(signature and signature.arg_types[place])
        if variable.is_self and value is UNKNOWN and function.info:
            value = frame.types.read.declared(fill_typevars(function.info))
        elif argument.kind is ARG_STAR and signature is not None:
            typ = signature.arg_types[place]
            is_run = isinstance(typ, UnpackType)
            value = frame.types.read.declared(frame.types.sizes.tuple([typ])) if is_run else Repeated(value, UNKNOWN)
        elif argument.kind is ARG_STAR2:
            value = UNKNOWN
        elif argument.initializer is not None and getattr(argument.initializer, "fullname", "") == "builtins.None":
            value = join(value, None)
        frame.bind(variable, value)
        if frame.survey.is_reassigned(variable):
            loosen(frame, variable, value)
        else:
            frame.settled[variable] = value


def _bind_arguments(frame: Frame, function: FuncDef, given: Mapping[Var, Value]) -> None:
    """Use what a call says of the parameters, in place of their annotations."""
    for parameter in function.arguments:
        value = given.get(parameter.variable, UNKNOWN)
        if parameter.variable not in given and isinstance(
            parameter.initializer, (IntExpr, UnaryExpr, StrExpr, NameExpr)
        ):
            value = frame.evaluate(parameter.initializer)
        frame.bind(parameter.variable, value)
    frame.settled.clear()


def _is_expected_to_fail(function: FuncDef, outer: Scope) -> bool:
    """Whether a nested function is named where its failure is expected, as in `assert_raises(E, f)`."""
    regions: list[Node] = [part for part in outer.expressions if expects_failure(part)]
    for statement in outer.statements:
        if isinstance(statement, (WithStmt, TryStmt)) and shields(statement):
            regions.append(statement.body)
    return any(
        isinstance(part, NameExpr) and part.name == function.name
        for region in regions
        for part in get_subexpressions(region)
    )
