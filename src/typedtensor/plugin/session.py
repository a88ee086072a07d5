"""The plugin's work on one check of one module: types for mypy as it goes, and the errors at the end."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Final, TypeVar

from mypy.nodes import ClassDef, Context

from typedtensor.engine.results import SHAPE, SHAPE_DOC
from typedtensor.plugin import errors, names
from typedtensor.plugin.bodies import Body
from typedtensor.plugin.build import Build
from typedtensor.plugin.codes import SHAPE_CODES
from typedtensor.plugin.engine_runs import Checked
from typedtensor.plugin.findings import Findings
from typedtensor.plugin.internals import markers
from typedtensor.plugin.internals.checker import Checker
from typedtensor.plugin.internals.definitions import Libraries, make_sizes_joinable
from typedtensor.plugin.internals.messages import Message
from typedtensor.plugin.module import Module
from typedtensor.plugin.result_types import ResultTypes
from typedtensor.plugin.revealed_types import correct_revealed_types
from typedtensor.plugin.suppress_errors import is_mistaken
from typedtensor.plugin.widen_variables import widen_assigned, widen_parameters
from typedtensor.source.files import SourceError

RAISE_FAULTS: Final = "TYPEDTENSOR_RAISE_FAULTS"
"""Set this environment variable to have a fault in the plugin stop mypy with a traceback."""

_Result = TypeVar("_Result")


class Session:
    def __init__(self, checker: Checker, build: Build, libraries: Libraries) -> None:
        self.checker, self._build = checker, build
        self._is_busy = self._is_scheduled = self._has_reported = False
        self._faults: dict[str, int] = {}
        self._started: dict[Body, None] = {}
        self._reviewed: set[Message] = set()
        self._checked: Checked | None = None
        self._module: Module | None = None
        self._types: ResultTypes | None = None
        self._has_inspections = False
        self._guarded(Context(0), None, functools.partial(self._run_engine, libraries))

    @property
    def dependencies(self) -> set[str]:
        """The other files that the engine read."""
        return self._checked.dependencies if self._checked else set()

    def _run_engine(self, libraries: Libraries) -> None:
        if self.checker.tree.path == names.TEXT_PATH:
            raise SourceError(names.TEXT_PATH, 0, "it reads files, and not a program given with -c")
        reads_docstrings = self.checker.messages.is_enabled(SHAPE_CODES[SHAPE_DOC])
        self._checked = self._build.check(self.checker.tree.path, reads_docstrings)
        file = self._build.project.file(self.checker.tree.path)
        self._has_inspections = "assert_type" in file.text or "reveal_type" in file.text
        libraries.patch()
        self._module = Module(self.checker, Findings(self._checked, file, self.checker.tree), libraries)
        self._types = ResultTypes(self._module)

    def answer(self, node: Context, default: _Result, ask: Callable[[ResultTypes], _Result]) -> _Result:
        """A type for a hook, unless it is the plugin's own use of mypy that set the hook off."""
        if self._types is None or self._is_busy or not self.checker.infers_types:
            return default
        return self._guarded(node, default, functools.partial(ask, self._types))

    def _guarded(self, node: Context, default: _Result, work: Callable[[], _Result]) -> _Result:
        """A fault in the plugin must not take mypy down. It is an error at the end of the module."""
        self._is_busy = True
        try:
            return work()
        except SourceError as error:
            self._faults.setdefault(error.message, error.line)
        except Exception as fault:
            if os.environ.get(RAISE_FAULTS):
                raise
            self._faults.setdefault(f"a fault of its own, {fault!r}", node.line)
        finally:
            self._is_busy = False
        return default

    def at_start(self, marker: Context) -> None:
        if not self._is_scheduled:
            self._is_scheduled = True
            errors.mark_unfinished(self.checker.messages)
            self.checker.schedule_end()
        if module := self._module:
            self._started[body := module.current_body()] = None
            self._guarded(marker, None, lambda: widen_parameters(module, body))

    def after_assignment(self, marker: Context) -> None:
        if (module := self._module) and self.checker.infers_types:
            body = module.current_body()
            self._guarded(marker, None, lambda: widen_assigned(module, body, body.statement_before(marker)))

    def at_end(self, marker: Context) -> None:
        """Report on all that mypy has checked of the module. From mypy 2, that is the top level, then the bodies."""
        if self.checker.postpone_end():
            return
        self._guarded(marker, None, self._report)
        messages = self.checker.messages
        errors.mark_finished(messages)
        for description, line in self._faults.items():
            errors.report_fault(messages, line, description)
        if not self.checker.options.fine_grained_incremental and not self.checker.has_deferred_functions:
            for body in self._started:
                markers.remove_markers(body.block)
        self._is_scheduled, self._faults, self._started = False, {}, {}

    def _report(self) -> None:
        module, messages = self._module, self.checker.messages
        if module is None or self._checked is None or self._types is None:
            return
        if not self._has_reported:
            self._has_reported = True
            errors.report_errors(messages, self._build.project, self._checked)
        while self._types.operands.rejected:
            span, (error, scopes) = self._types.operands.rejected.popitem()
            messages.add(span, SHAPE_CODES[SHAPE], str(error), within=scopes)
        # Whether or not any was called: the daemon checks a class's users again for as long as the class changes.
        for statement in module.top.statements:
            if isinstance(statement, ClassDef):
                make_sizes_joinable(statement.info)
        for body in self._started:
            self.checker.require_types(body.block)
            if self._has_inspections:
                correct_revealed_types(module, body)
        new = [message for message in messages.all() if message not in self._reviewed]
        self._reviewed.update(new)
        messages.remove({message for message in new if is_mistaken(module, message)}.__contains__)
