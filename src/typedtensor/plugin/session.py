"""The plugin's work on one module: types for mypy as it goes, then a last pass that reports."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Final, TypeVar

from mypy.nodes import (
    Context,
    Expression,
)
from mypy.plugin import FunctionContext
from mypy.server.subexpr import get_subexpressions
from mypy.types import Instance, TupleType, Type, TypeAliasType

from typedtensor.plugin import codes
from typedtensor.plugin.answers import Answers
from typedtensor.plugin.destinations import declared_shape
from typedtensor.plugin.flow.exports import export_shapes
from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.module import Module
from typedtensor.plugin.flow.survey import Scope
from typedtensor.plugin.inspections import correct_inspections
from typedtensor.plugin.internals import Checker
from typedtensor.plugin.retraction import shape_complaints
from typedtensor.plugin.types.parameters import holds_shapes, size_parameters

RAISE_FAULTS: Final = "TYPEDTENSOR_RAISE_FAULTS"
"""Set this environment variable to have a fault in the plugin stop mypy with a traceback."""

_Result = TypeVar("_Result")


class Session:
    def __init__(self, checker: Checker) -> None:
        self.checker = checker
        self._module: Module | None = None
        self.is_scheduled = self._is_busy = False
        self._finished: set[tuple[int, int]] = set()
        self._faults: list[tuple[Context, Exception]] = []
        self.answers = Answers(self)

    @property
    def module(self) -> Module:
        if self._module is None:
            self._module = Module(self.checker)
        return self._module

    def schedule(self) -> None:
        if not self._is_busy and not self.checker.is_silent:
            self.is_scheduled = True
            self.checker.schedule_last_call()

    def expects_declared_shape(self) -> bool:
        """Whether mypy may be checking an expression whose value goes to an ndarray annotated with a shape."""
        return declared_shape(self.checker.expected_type()) is not None or bool(self.module.indirect_sources)

    def guarded(self, node: Context, default: _Result, work: Callable[[], _Result]) -> _Result:
        """A fault in the plugin must not take mypy down. Nor may the plugin's own use of mypy come back to it."""
        if self._is_busy or not self.checker.infers_types:
            return default
        self._is_busy = True
        try:
            return work()
        except Exception as fault:
            if os.environ.get(RAISE_FAULTS):
                raise
            self._faults.append((node, fault))
            return default
        finally:
            self._is_busy = False

    def last_call(self, context: FunctionContext) -> Type:
        if self.checker.has_work_left():
            self.checker.schedule_last_call()
            return context.default_return_type
        self._finish(self.module.survey.top)
        self.guarded(Context(1), None, lambda: export_shapes(self.module))
        self.checker.retract(self.module.retracted)
        for node, fault in self._faults:
            owner = self.module.survey.scope_at((node.line, node.column)).owner
            note = f"typedtensor could not work out the shapes here, which is a fault of its own: {fault!r}"
            self.checker.report(owner, node, codes.SHAPE, None, note)
        self._module, self._faults, self.is_scheduled = None, [], False
        return context.default_return_type

    def _finish(self, scope: Scope) -> None:
        scope = self.module.survey.as_checked(scope)
        if scope.function is None or (scope.start not in self._finished and self._uses_arrays(scope)):
            self.guarded(scope.node if scope.function else Context(1), None, lambda: self._report(scope))
        for child in scope.children:
            self._finish(child)

    def _report(self, scope: Scope) -> None:
        run = self.module.run_of(scope)
        run.finish()
        if scope.start in self._finished:
            return
        self._finished.add(scope.start)
        frame = run.frame
        findings = [found for found in frame.findings if self._is_reachable(found.statement)]
        self.module.retract(shape_complaints(frame, findings))
        correct_inspections(frame)
        for found in findings:
            self.checker.report(scope.owner, found.where, found.code, found.message, found.hint)
        self.scope_checked(frame)

    def _is_reachable(self, expression: Expression | None) -> bool:
        """mypy gives no types to code that it finds unreachable."""
        return expression is None or bool(self.checker.final_types(get_subexpressions(expression)))

    def scope_checked(self, frame: Frame) -> None:
        """Called with the values of each scope's expressions. For subclasses."""

    def _uses_arrays(self, scope: Scope) -> bool:
        """Whether mypy has just checked a function, and there may be arrays in it."""
        function = scope.function
        if function is None or (function.is_dynamic() and not self.checker.options.check_untyped_defs):
            return False
        types = self.checker.final_types(scope.expressions)
        if not types:
            return False
        if scope.uses_libraries or (function.type is not None and self.module.is_about_sizes(function.type)):
            return True
        return any(type(typ) is Instance and typ.args and size_parameters(typ.type) for typ in types) or any(
            isinstance(typ, (TypeAliasType, TupleType)) and holds_shapes(typ) for typ in types
        )
