"""The interpreter's runs over the scopes of one module."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from mypy.erasetype import erase_typevars
from mypy.errors import ErrorInfo
from mypy.expandtype import expand_type_by_instance
from mypy.nodes import (
    Context,
    Var,
)
from mypy.types import Instance, Type, TypeVarLikeType

from typedtensor.plugin import codes
from typedtensor.plugin.destinations import indirect_sources
from typedtensor.plugin.flow.attributes import Attributes
from typedtensor.plugin.flow.frame import Frame, Mode
from typedtensor.plugin.flow.run import Run
from typedtensor.plugin.flow.survey import Scope, Survey, start_of
from typedtensor.plugin.internals import Checker
from typedtensor.plugin.types.parameters import is_about_sizes, parts
from typedtensor.plugin.types.translation import Translation
from typedtensor.values.kinds import Value


class Module:
    def __init__(self, checker: Checker) -> None:
        self.checker = checker
        self.types = Translation(checker.modules)
        self.survey = Survey(checker.tree)
        self.indirect_sources = indirect_sources(self.survey)
        self.attributes = Attributes(self)
        self.checks_broadcasts = checker.is_enabled(codes.SHAPE_BROADCAST)
        self.definitions: dict[object, Value] = {}
        """The values of imported names and of declared members, which are the same everywhere."""
        self.loosened: set[Var | str] = set()
        """Variables, and names of attributes, whose type held tensor shapes that they may not keep."""
        self.retracted: set[ErrorInfo] = set()
        self._messages: dict[Scope, list[ErrorInfo]] = {}
        self._runs: dict[Scope, Run] = {}
        self._latest: tuple[range, Run | None] = range(0), None
        self._calls: dict[Hashable, Frame] = {}
        self._about_sizes: dict[int, tuple[Type, bool]] = {}

    def run_at(self, node: Context) -> Run:
        """The run of the scope that mypy is checking a node in."""
        lines, run = self._latest  # mypy asks about one function many times over.
        if run is not None and node.line in lines and run.pass_number == self.checker.pass_number:
            return run
        scope = self.survey.scope_at(start_of(node))
        if scope in self._runs and scope.function and self._runs[scope].pass_number != self.checker.pass_number:
            del self._runs[scope]  # mypy deferred the function, and has started on it again.
        run = self.run_of(scope)
        self._latest = self.survey.lines_only_of(scope), run
        return run

    def run_of(self, scope: Scope) -> Run:
        if scope not in self._runs:
            self._runs[scope] = Run(Frame(self, scope, self._frame_around(scope)))
        return self._runs[scope]

    def release(self, scope: Scope) -> None:
        """Free a finished run that no other needs. Left to the garbage collector, they cost as much as making them."""
        self._latest = range(0), None
        if scope.function is not None and not scope.children:
            del self._runs[scope]

    def close(self) -> None:
        """Break the cycles that hold the syntax tree, so that mypy can free it."""
        for scope in list(self.survey.top.descendants()):
            scope.children = []
        self._latest = range(0), None
        self._runs.clear()
        self._calls.clear()
        del self.attributes

    def _frame_around(self, scope: Scope) -> Frame | None:
        if scope.parent is None:
            return None
        outer = self.run_of(scope.parent)
        outer.advance_to(scope.body[0] if scope.body else scope.node)
        return outer.frame

    def begin_last_pass(self) -> None:
        """Sort what mypy itself has reported by scope."""
        self._messages, self.retracted, self._calls = {}, set(), {}
        for message in self.checker.messages():
            self._messages.setdefault(self.survey.scope_at((message.line, message.column)), []).append(message)

    def messages_in(self, scope: Scope) -> list[ErrorInfo]:
        return self._messages.get(scope, [])

    def top(self) -> Frame:
        return self.run_of(self.survey.top).frame

    def rehearse(self, scope: Scope, caller: Frame | None = None, given: Mapping[Var, Value] | None = None) -> Frame:
        """Run a function for its effects alone: as it is declared, or as a caller calls it."""
        outer = caller
        while outer is not None and outer.scope is not scope.parent:
            outer = outer.outer
        if outer is None:
            outer = self._runs[scope.parent].frame if scope.parent in self._runs else self.top()
        frame = Frame(self, scope, outer, Mode.REHEARSAL)
        if caller is not None:
            frame.callers = (*caller.callers, caller.scope)
        rehearsal = Run(frame, given)
        if caller is not None:
            frame.state.equalities = caller.state.equalities
        rehearsal.finish()
        if frame.state.is_reachable:
            frame.exits.append((frame.state, None))
        return frame

    def rehearse_call(self, scope: Scope, caller: Frame, given: Mapping[Var, Value]) -> Frame:
        """The same. In the last pass mypy has no more types to give, so equal calls can share one rehearsal."""
        run = self._runs.get(caller.scope)
        is_last_pass = run is not None and run.frame is caller and not caller.waits_for_mypy
        if not is_last_pass or caller.outer is None or scope.parent is not self.survey.top or caller.state.equalities:
            return self.rehearse(scope, caller, given)
        key = (scope, *given.items())
        if key not in self._calls:
            self._calls[key] = self.rehearse(scope, caller, given)
        return self._calls[key]

    def is_about_sizes(self, typ: Type) -> bool:
        """Whether a type, or a signature, has shapes or dimension variables for the plugin to check."""
        if id(typ) not in self._about_sizes:
            self._about_sizes[id(typ)] = typ, is_about_sizes(typ)
        return self._about_sizes[id(typ)][1]

    def instantiate(self, member: Instance, owner: Instance) -> Type:
        """A member's type for one instance of its class. Variables that are not the class's are unknown."""
        parameters = {parameter.id for parameter in owner.type.defn.type_vars}
        if any(isinstance(part, TypeVarLikeType) and part.id not in parameters for part in parts(member)):
            return erase_typevars(member)
        return expand_type_by_instance(member, owner)
