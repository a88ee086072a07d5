"""The plugin's work on one module: types for mypy as it goes, then a last pass that reports."""

from __future__ import annotations

import functools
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
from typedtensor.plugin.flow.survey import Scope, start_of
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
        self._reported: set[Scope] = set()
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
        if (expected := self.checker.expected_type()) is not None and declared_shape(expected) is not None:
            return True
        module = self._module or self.guarded(Context(1), None, lambda module: module)
        return module is not None and bool(module.indirect_sources)

    def guarded(self, node: Context, default: _Result, work: Callable[[Module], _Result]) -> _Result:
        """Do some work for a hook, unless it is the plugin's own use of mypy that set the hook off."""
        if self._is_busy or not self.checker.infers_types:
            return default
        self._is_busy = True
        try:
            return self._caught(node, default, work)
        finally:
            self._is_busy = False

    def _caught(self, node: Context, default: _Result, work: Callable[[Module], _Result]) -> _Result:
        """A fault in the plugin must not take mypy down."""
        try:
            return work(self._module or self.module)
        except Exception as fault:
            if os.environ.get(RAISE_FAULTS):
                raise
            self._faults.append((node, fault))
            return default

    def last_call(self, context: FunctionContext) -> Type:
        """Report on all that mypy has checked of the module. From mypy 2, that is the top level, then the bodies."""
        if self.checker.has_work_left():
            self.checker.schedule_last_call()
        else:
            is_complete = self.guarded(Context(1), True, self._conclude)
            self._report_faults()
            self.is_scheduled = False
            if is_complete and self._module is not None:
                self._module.close()
                self._module, self._reported = None, set()
        return context.default_return_type

    def _conclude(self, module: Module) -> bool:
        """Says whether every function has now been seen."""
        module.begin_last_pass()
        waiting, is_complete = [module.survey.top], True
        while waiting:
            scope = module.survey.as_checked(waiting.pop())
            waiting += reversed(scope.children)
            if scope.function is not None:
                is_skipped = scope.function.is_dynamic() and not self.checker.options.check_untyped_defs
                if is_skipped or scope in self._reported:
                    continue
                types = self.checker.final_types(scope.expressions)
                is_complete &= bool(types) or not scope.expressions
            if scope.function is None or (types and self._uses_arrays(scope, types)):
                self._caught(scope.function or Context(1), None, functools.partial(self._report, scope))
        export_shapes(module)
        self.checker.retract(module.retracted)
        return is_complete

    def _report(self, scope: Scope, module: Module) -> None:
        run = module.run_of(scope)
        run.finish()
        frame = run.frame
        findings = [found for found in frame.findings if self._is_reachable(found.statement)]
        # Errors in the signatures of methods belong to the top level, but come with the bodies.
        module.retracted.update(shape_complaints(frame, findings))
        if scope not in self._reported:
            self._reported.add(scope)
            correct_inspections(frame)
            for found in findings:
                self.checker.report(scope.owner, found.where, found.code, found.message, found.hint)
            self.scope_checked(frame)
        module.release(scope)

    def _report_faults(self) -> None:
        for node, fault in self._faults:
            owner = self._module.survey.scope_at(start_of(node)).owner if self._module else (None, None)
            note = f"typedtensor could not work out the shapes here, which is a fault of its own: {fault!r}"
            self.checker.report(owner, node, codes.SHAPE, None, note)
        self._faults = []

    def _is_reachable(self, expression: Expression | None) -> bool:
        """mypy gives no types to code that it finds unreachable."""
        return expression is None or bool(self.checker.final_types(get_subexpressions(expression)))

    def scope_checked(self, frame: Frame) -> None:
        """Called with the values of each scope's expressions. For subclasses."""

    def _uses_arrays(self, scope: Scope, types: list[Type]) -> bool:
        """Whether there may be arrays in a function whose expressions have these types."""
        signature = scope.function.type if scope.function else None
        if scope.uses_libraries or (signature is not None and self.module.is_about_sizes(signature)):
            return True
        classes = {typ.type for typ in types if type(typ) is Instance}
        compound = [typ for typ in types if type(typ) is TupleType or type(typ) is TypeAliasType]
        return any(map(size_parameters, classes)) or any(map(holds_shapes, compound))
