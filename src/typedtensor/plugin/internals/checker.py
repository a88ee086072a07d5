"""mypy's type checker, as far as the plugin needs more of it than its plugin API."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence

from mypy.checker import DeferredNode, TypeChecker
from mypy.nodes import (
    ARG_POS,
    Block,
    CallExpr,
    Context,
    Expression,
    ExpressionStmt,
    FuncDef,
    FuncItem,
    NameExpr,
    Statement,
    TempNode,
    Var,
)
from mypy.plugin import CheckerPluginInterface
from mypy.server.subexpr import get_subexpressions as get_subexpressions
from mypy.types import CallableType, NoneType, ProperType, Type, get_proper_type

from typedtensor.plugin.internals import markers
from typedtensor.plugin.internals.messages import Messages, Scopes
from typedtensor.plugin.types.sizes import ANY


class Checker:
    """mypy's checker of one module, for one check of it."""

    def __init__(self, api: CheckerPluginInterface) -> None:
        assert isinstance(api, TypeChecker)
        self._checker = api
        self._queue: list[DeferredNode] = []
        self._place = 0
        self.tree, self.options, self.modules = api.tree, api.options, api.modules
        self.messages = Messages(api.errors, api.tree)
        self._lookup = api.lookup_type_or_none
        # The daemon reuses a checker, but clears its types, and so this mark, before each check.
        self._mark = NameExpr("")
        self._types = api._type_maps[0]
        self._types[self._mark] = NoneType()

    def is_running(self) -> bool:
        return self._mark in self._types

    @property
    def infers_types(self) -> bool:
        """False in a function that mypy does not check, or will check again when more is known."""
        return self._checker.in_checked_function() and not self._checker.current_node_deferred

    @property
    def scopes(self) -> Scopes:
        """The module, classes and functions around what mypy is checking now, outermost first.

        It checks a copy of a function for each value of a constrained type variable. This gives the copy.
        """
        stack = self._checker.scope.stack
        return [scope.expanded[-1] if isinstance(scope, FuncItem) and scope.expanded else scope for scope in stack]

    def type_of(self, expression: Expression) -> ProperType | None:
        """The type that mypy gave an expression, or None if it has not checked it."""
        return get_proper_type(expression.type if type(expression) is TempNode else self._lookup(expression))

    def require_types(self, body: Sequence[Statement]) -> None:
        """Raise if the types of a body that mypy has checked are not where `type_of` looks for them."""
        first = next(filter(markers.is_marker, body), None)
        if isinstance(first, ExpressionStmt) and self.type_of(first.expr) is None:
            raise LookupError("mypy did not keep the types of expressions")

    def unsolved_type_of(self, reference: Expression) -> Type:
        """The type of a reference to a function or class, before any call specialises it."""
        with self._trial(None):
            return self._checker.expr_checker.accept(reference, is_callee=True)

    def type_of_operation(self, left: Expression, method: str, right: Expression) -> Type:
        """The result of an operator on two expressions that mypy has checked."""
        operand = TempNode(self.type_of(right) or ANY)
        with self._trial(None):
            return self._checker.expr_checker.check_op(method, self.type_of(left) or ANY, operand, Context(), True)[0]

    def item_type_of(self, iterable: Expression) -> Type:
        """The type of the items of an expression that mypy has checked."""
        with self._trial(None):
            return self._checker.analyze_iterable_item_type_without_expression(
                self.type_of(iterable) or ANY, Context()
            )[1]

    def accepts(
        self,
        callee: Type,
        method: str | None,
        arguments: Sequence[Type],
        call: CallExpr | None = None,
        expected: Type | None = None,
    ) -> bool:
        """Whether mypy would pass a call of `callee`, or of its method, with these arguments and this result wanted."""
        nodes: list[Expression] = [TempNode(argument) for argument in arguments]
        kinds, keywords = (call.arg_kinds, call.arg_names) if call else ([ARG_POS] * len(arguments), None)
        checker, context = self._checker.expr_checker, Context()
        with self._trial(expected) as errors:
            if method is not None:
                callee = checker.analyze_external_member_access(method, callee, context)
            checker.check_call(callee, nodes, kinds, context, keywords)
        return not errors

    @contextlib.contextmanager
    def _trial(self, expected: Type | None) -> Iterator[list[bool]]:
        """Check something without leaving types or errors. Afterwards the list is empty if there were no errors."""
        errors: list[bool] = []
        contexts = self._checker.expr_checker.type_context
        contexts.append(expected)
        try:
            with self._checker.local_type_map, self._checker.msg.filter_errors(filter_deprecated=True) as watcher:
                yield errors
        finally:
            contexts.pop()
        if watcher.has_new_errors():
            errors.append(True)

    def retype(self, variable: Var, typ: Type) -> None:
        variable.type = typ

    def narrow(self, target: Expression, typ: Type, declared: Type) -> None:
        """Do what mypy does after an assignment that it accepts."""
        self._checker.binder.assign_type(target, typ, declared)

    def schedule_end(self) -> None:
        """Have mypy check the marker `END` in its next pass over the module.

        No hook runs at the end of a module. But mypy revisits the functions that it had to defer, in every mode
        it runs in, so this defers one that is in no syntax tree.
        """
        self._checker.defer_node(self._end_function(), None)
        self._queue = self._checker.deferred_nodes
        self._place = len(self._queue)

    def postpone_end(self) -> bool:
        """At the marker `END`: if this pass has more functions, put another `END` behind them, and say so.

        The daemon makes no further pass over a file that was edited.
        """
        if len(self._queue) == self._place:
            return False
        self._queue.append(DeferredNode(self._end_function(), None))
        self._place = len(self._queue)
        return True

    @property
    def has_deferred_functions(self) -> bool:
        return bool(self._checker.deferred_nodes)

    def _end_function(self) -> FuncDef:
        function_class = self._checker.named_type("builtins.function")
        body = Block([markers.marker(markers.END, 1, function_class)])
        function = FuncDef("end", [], body, CallableType([], [], [], NoneType(), function_class))
        function._fullname = markers.END
        if hasattr(function, "def_or_infer_vars"):  # mypy 2 checks only such bodies with the top level.
            function.def_or_infer_vars = True
        return function
