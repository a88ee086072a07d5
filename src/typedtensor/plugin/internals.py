"""Everything that the plugin needs of mypy's checker beyond the documented plugin API.

mypy promises nothing about these, so they are kept together. Syntax trees and types are used directly elsewhere.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Final

from mypy.checker import TypeChecker
from mypy.checker_state import checker_state
from mypy.errorcodes import ErrorCode
from mypy.errors import ErrorInfo
from mypy.nodes import (
    ARG_POS,
    Block,
    CallExpr,
    Context,
    Expression,
    ExpressionStmt,
    FuncDef,
    NameExpr,
    TempNode,
    TypeInfo,
    Var,
)
from mypy.scope import Scope
from mypy.types import CallableType, NoneType, ProperType, Type, get_proper_type

from typedtensor.plugin import names

LAST_CALL: Final = "<typedtensor>.last_call"
"""The full name of the call that `Checker.schedule_last_call` has mypy check."""


def checked_module() -> str | None:
    """The name of the module that mypy is checking now, or None while it is still analysing names."""
    checker = checker_state.type_checker
    return checker.tree.fullname if isinstance(checker, TypeChecker) else None


class Checker:
    """mypy's checker of the current module, for one check of it."""

    def __init__(self) -> None:
        checker = checker_state.type_checker
        assert isinstance(checker, TypeChecker)
        self._checker = checker
        self._queue: Sequence[object] = []
        self._place = 0
        self.tree = checker.tree
        self.options = checker.options
        self.modules = checker.modules
        self.is_library = self.tree.is_stub or f"{self.tree.fullname}.".startswith(names.LIBRARIES)
        self.is_silent = checker.path in checker.errors.ignored_files
        """Whether this module's errors are hidden, as those of installed packages are."""
        self._lookup = checker.lookup_type_or_none
        self._contexts = checker.expr_checker.type_context
        # The daemon reuses a checker, but clears its types, and so this mark, before each check.
        self._mark = NameExpr("")
        self._types = checker._type_maps[0]
        self._types[self._mark] = NoneType()

    def is_running(self) -> bool:
        return checker_state.type_checker is self._checker and self._mark in self._types

    @property
    def infers_types(self) -> bool:
        """False in a function that mypy does not check, or will check again when more is known."""
        return self._checker.in_checked_function() and not self._checker.current_node_deferred

    @property
    def pass_number(self) -> int:
        return self._checker.pass_num

    def is_enabled(self, code: ErrorCode) -> bool:
        return self._checker.errors.is_error_code_enabled(code)

    def type_of(self, expression: Expression) -> ProperType | None:
        """The type that mypy gave an expression, or None if it has not checked it."""
        return get_proper_type(self._lookup(expression))

    def expected_type(self) -> Type | None:
        """The type that mypy wants of the expression it is checking now."""
        return self._contexts[-1]

    def final_types(self, expressions: Iterable[Expression]) -> list[Type]:
        """The types of those of the expressions that mypy has checked. For use once it has checked the module."""
        return list(filter(None, map(self._types.get, expressions)))

    def static_type_of(self, expression: Expression) -> ProperType:
        """The type of a reference to a class, an alias or a class's member, before any call specialises it."""
        with self._checker.local_type_map, self._checker.msg.filter_errors(filter_deprecated=True):
            return get_proper_type(self._checker.expr_checker.accept(expression, is_callee=True))

    def accepts(self, callee: Type, arguments: Sequence[Type], call: CallExpr | None, expected: Type | None) -> bool:
        """Whether mypy would pass a call if its callee and arguments had these types, and this result were wanted."""
        stand_ins: list[Expression] = [TempNode(argument) for argument in arguments]
        kinds, keywords = (call.arg_kinds, call.arg_names) if call else ([ARG_POS] * len(arguments), None)
        self._contexts.append(expected)
        try:
            with self._checker.local_type_map, self._checker.msg.filter_errors(filter_deprecated=True) as watcher:
                self._checker.expr_checker.check_call(callee, stand_ins, kinds, Context(), keywords)
        finally:
            self._contexts.pop()
        return not watcher.has_new_errors()

    def schedule_last_call(self) -> None:
        """Have mypy check a call of `LAST_CALL` in its next pass over the module.

        No hook runs at the end of a module. But mypy revisits the functions that it had to defer, in every mode
        it runs in, so this defers one that is in no syntax tree.
        """
        signature = CallableType([], [], [], NoneType(), self._checker.named_type("builtins.function"))
        callee = NameExpr("last_call")
        callee.node, callee.fullname = Var(callee.name, signature), LAST_CALL
        function = FuncDef(callee.name, [], Block([ExpressionStmt(CallExpr(callee, [], [], []))]), signature)
        function._fullname = LAST_CALL
        if hasattr(function, "def_or_infer_vars"):  # Parallel mypy checks only such bodies with the top level.
            function.def_or_infer_vars = True
        self._checker.defer_node(function, None)
        self._queue, self._place = self._checker.deferred_nodes, len(self._checker.deferred_nodes)

    def has_work_left(self) -> bool:
        """During the last call: whether mypy deferred any function behind it."""
        return len(self._queue) > self._place or bool(self._checker.deferred_nodes)

    def messages(self) -> list[ErrorInfo]:
        """What mypy has reported in this module so far."""
        return list(self._checker.errors.error_info_map.get(self._checker.path, ()))

    def retract(self, messages: Iterable[ErrorInfo]) -> None:
        """Take back messages, and the notes that follow them."""
        gone, kept = set(messages), []
        if not gone:
            return
        place = None
        for message in self.messages():
            if message in gone:
                place = (message.line, message.column)
            elif message.severity != "note" or (message.line, message.column) != place or _is_reveal(message):
                place = None
                kept.append(message)
        by_file = self._checker.errors.error_info_map
        if kept:
            by_file[self._checker.path] = kept
        else:
            del by_file[self._checker.path]

    def report(
        self,
        owner: tuple[TypeInfo | None, FuncDef | None],
        where: Context,
        code: ErrorCode,
        error: str | None,
        note: str | None,
    ) -> None:
        """Report as if checking `owner`, so that the daemon clears the message when it checks that again."""
        errors = self._checker.errors
        current, errors.scope = errors.scope, Scope()
        try:
            with errors.scope.saved_scope((self.tree.fullname, *owner)):
                if error is not None:
                    self._checker.msg.fail(error, where, code=code)
                if note is not None:
                    self._checker.msg.note(note, where, code=code)
        finally:
            errors.scope = current


def _is_reveal(message: ErrorInfo) -> bool:
    return message.message.startswith("Revealed type")
