"""One walk over a checked scope, which finds its arrays and follows each unknown shape back to its origins."""

from __future__ import annotations

from collections import ChainMap, Counter
from collections.abc import Sequence
from typing import Final, NamedTuple

from mypy.nodes import (
    AssignmentExpr,
    AssignmentStmt,
    CallExpr,
    ComparisonExpr,
    Context,
    DictionaryComprehension,
    Expression,
    ForStmt,
    FuncDef,
    GeneratorExpr,
    IfStmt,
    IndexExpr,
    ListExpr,
    MemberExpr,
    NameExpr,
    OperatorAssignmentStmt,
    OpExpr,
    RaiseStmt,
    ReturnStmt,
    StarExpr,
    Statement,
    TupleExpr,
    UnaryExpr,
    Var,
    WhileStmt,
    WithStmt,
)
from mypy.types import AnyType, CallableType, ProperType, get_proper_type

from typedtensor.command.arrays import is_vague, shape_of
from typedtensor.command.origins import Blame, Leak, Leaks, public_name, united
from typedtensor.command.records import Cause
from typedtensor.command.syntax import parts_of
from typedtensor.libraries import find_row
from typedtensor.plugin import names
from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.survey import blocks_of, variable_of
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Pattern, Poly
from typedtensor.values.kinds import SOME_INT, Value

_GROWING_METHODS: Final = ("append", "extend", "insert")


class Trace(NamedTuple):
    leaks: Leaks = ()
    is_array: bool = False


class Sighting(NamedTuple):
    """An array expression."""

    shape: Pattern
    leaks: Leaks
    is_outermost: bool
    """Whether no array expression around it starts on its line."""


class Findings:
    """What the walks have found in one module."""

    def __init__(self) -> None:
        self.arrays: dict[Context, Sighting] = {}
        self.bindings: dict[Context, tuple[str, Pattern | Poly]] = {}
        """The arrays and sizes that are given a name. Without one, the name is the source text."""
        self.blame = Blame()
        self.outer: dict[Var, Trace] = {}
        """The variables of the scopes walked so far, for those inside them."""

    def dependents(self) -> Counter[Leak]:
        return Counter(leak for sighting in self.arrays.values() for leak in sighting.leaks)


class Tracer:
    def __init__(self, frame: Frame, findings: Findings) -> None:
        self._frame, self._findings = frame, findings
        self._variables: ChainMap[Var, Trace] = ChainMap({}, findings.outer)
        self._mistakes = {finding.where for finding in frame.findings}
        self._inside: list[Expression] = []
        """The array expressions so far that may turn out to be the outermost on their lines."""
        self._is_in_loop = False

    def walk(self) -> None:
        if self._frame.scope.function is not None:
            self._parameters(self._frame.scope.function)
        self._block(self._frame.scope.body)
        self._findings.outer.update(self._variables.maps[0])

    def _parameters(self, function: FuncDef) -> None:
        types = function.type.arg_types if isinstance(function.type, CallableType) else [None] * len(function.arguments)
        owner = f"{function.info.name}.{function.name}" if function.info else function.name
        for argument, typ in zip(function.arguments, types, strict=True):
            variable, value = argument.variable, self._frame.types.read.declared(typ)
            shape = shape_of(value, get_proper_type(typ))
            if shape is not None:
                self._findings.bindings[argument] = variable.name, shape
            is_lost = is_vague(value) and not variable.is_self and not variable.is_cls
            leaks = (Leak(Cause.PARAMETER, argument, variable.name, owner),) if is_lost else ()
            self._variables[variable] = Trace(leaks, shape is not None)

    def _block(self, statements: Sequence[Statement]) -> None:
        for statement in statements:
            if isinstance(statement, ForStmt | WhileStmt) and not self._is_in_loop:
                self._is_in_loop = True
                self._statement(statement)  # A first round, so that the start of the body sees what its end does.
                self._statement(statement)
                self._is_in_loop = False
            else:
                self._statement(statement)

    def _statement(self, statement: Statement) -> None:
        if isinstance(statement, AssignmentStmt) and statement.is_alias_def:
            return
        parts = parts_of(statement)
        traces = [self._visit(part) for part in parts]
        if isinstance(statement, AssignmentStmt) and parts:
            for target in statement.lvalues:
                self._assign(target, traces[0])
        elif isinstance(statement, OperatorAssignmentStmt):
            self._assign(statement.lvalue, traces[0] if traces[0].is_array else _either(traces))
        elif isinstance(statement, ForStmt):
            self._assign(statement.index, Trace(traces[0].leaks), is_item=True)
        elif isinstance(statement, WithStmt):
            for manager, name in zip(traces, statement.target, strict=True):
                if name is not None:
                    self._assign(name, Trace(manager.leaks))
        self._inside.clear()
        self._branches(statement)

    def _branches(self, statement: Statement) -> None:
        """After a compound statement, a variable may be as any of its blocks left it."""
        ends: list[dict[Var, Trace]] = []
        for block in blocks_of(statement):
            body = [] if block is None or block.is_unreachable else block.body
            changes: dict[Var, Trace] = {}
            self._variables = self._variables.new_child(changes)
            self._block(body)
            self._variables = self._variables.parents
            if not body or not isinstance(body[-1], ReturnStmt | RaiseStmt):
                ends.append(changes)
        if not isinstance(statement, IfStmt | WithStmt):
            ends.append({})
        for variable in {variable: None for end in ends for variable in end}:
            before = self._variables.get(variable, Trace())
            self._variables[variable] = _either([end.get(variable, before) for end in ends])

    def _assign(self, target: Expression, trace: Trace, is_item: bool = False) -> None:
        if isinstance(target, TupleExpr | ListExpr | StarExpr):
            for part in parts_of(target):
                self._assign(part, Trace(trace.leaks), is_item)
            return
        if not isinstance(target, NameExpr):
            for part in parts_of(target):
                self._visit(part)
        if isinstance(target, IndexExpr):
            return
        value, typ = self._frame.values.get(target, UNKNOWN), self._frame.checker.type_of(target)
        shape = shape_of(value, typ)
        if shape is None and trace.is_array and value is UNKNOWN:
            shape = ANY_SHAPE
        if shape is not None or isinstance(value, Poly):
            self._findings.bindings[target] = "", value if isinstance(value, Poly) else shape or ()
        if isinstance(target, NameExpr) and isinstance(target.node, Var):
            is_counter = is_item and value == SOME_INT
            self._variables[target.node] = Trace(() if is_counter else trace.leaks, shape is not None)

    def _visit(self, expression: Expression) -> Trace:
        first_inside = len(self._inside)
        if isinstance(expression, GeneratorExpr | DictionaryComprehension):
            sources = {sequence: self._visit(sequence) for sequence in expression.sequences[:1]}
            for index, sequence in zip(expression.indices, expression.sequences, strict=True):
                sources[sequence] = sources.get(sequence) or self._visit(sequence)
                self._assign(index, Trace(sources[sequence].leaks), is_item=True)
            parts = sources | {part: self._visit(part) for part in parts_of(expression)}
        else:
            parts = {part: self._visit(part) for part in parts_of(expression)}
        value, typ = self._frame.values.get(expression, UNKNOWN), self._frame.checker.type_of(expression)
        shape = shape_of(value, typ)
        if shape is None and self._is_lost_array(expression, value, typ, parts):
            shape = ANY_SHAPE
        leaks = self._leaks(expression, shape is not None, parts) if is_vague(value, typ) else ()
        trace = Trace(leaks, shape is not None)
        if shape is not None:
            self._sight(expression, Sighting(shape, trace.leaks, is_outermost=True), first_inside)
        self._side_effects(expression, parts)
        return trace

    def _sight(self, expression: Expression, sighting: Sighting, first_inside: int) -> None:
        arrays = self._findings.arrays
        for inner in self._inside[first_inside:]:
            if inner.line == expression.line:
                arrays[inner] = arrays[inner]._replace(is_outermost=False)
        self._inside[first_inside:] = [expression]
        arrays[expression] = sighting

    def _side_effects(self, expression: Expression, parts: dict[Expression, Trace]) -> None:
        if isinstance(expression, AssignmentExpr):
            self._assign(expression.target, parts[expression.value])
        elif isinstance(expression, CallExpr) and isinstance(callee := expression.callee, MemberExpr):
            variable = variable_of(callee.expr)
            if callee.name in _GROWING_METHODS and variable is not None and variable in self._variables:
                grown = united(trace.leaks for trace in (self._variables[variable], *parts.values()))
                self._variables[variable] = self._variables[variable]._replace(leaks=grown)

    def _is_lost_array(
        self, expression: Expression, value: Value, typ: ProperType | None, parts: dict[Expression, Trace]
    ) -> bool:
        """Whether something that neither the plugin nor mypy knows anything of is computed from arrays."""
        if value is not UNKNOWN or not isinstance(typ, AnyType):
            return False
        if isinstance(expression, NameExpr):
            return isinstance(expression.node, Var) and self._variables.get(expression.node, Trace()).is_array
        if isinstance(expression, CallExpr):
            name = public_name(self._frame, expression.callee)
            return name is not None and name.startswith(names.LIBRARIES) and find_row(name) is not None
        if isinstance(expression, IndexExpr):
            return parts.get(expression.base, Trace()).is_array
        is_operator = isinstance(expression, OpExpr | UnaryExpr | ComparisonExpr)
        return is_operator and any(part.is_array for part in parts.values())

    def _leaks(self, expression: Expression, is_array: bool, parts: dict[Expression, Trace]) -> Leaks:
        if expression in self._mistakes:
            return (Leak(Cause.MISTAKE, expression),)
        variable = variable_of(expression)
        if variable is not None and variable in self._variables:
            leaks = self._variables[variable].leaks
            if not leaks and is_array:  # Each of its values is known, but they differ.
                return self._findings.blame.explain(self._frame, expression, {})
            return leaks
        leaks = self._findings.blame.explain(self._frame, expression, {part: t.leaks for part, t in parts.items()})
        return leaks or ((Leak(Cause.EXPRESSION, expression),) if is_array else ())


def _either(traces: Sequence[Trace]) -> Trace:
    return Trace(united(trace.leaks for trace in traces), any(trace.is_array for trace in traces))
