"""The plugin's work on one module: types for mypy as it goes, then a last pass that reports."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Final, TypeVar

from mypy.nodes import (
    AssignmentStmt,
    CallExpr,
    ComparisonExpr,
    Context,
    IndexExpr,
    ListExpr,
    MemberExpr,
    NameExpr,
    OperatorAssignmentStmt,
    OpExpr,
    StarExpr,
    TupleExpr,
    TypeInfo,
    UnaryExpr,
)
from mypy.plugin import AttributeContext, FunctionContext, FunctionSigContext, MethodContext, MethodSigContext
from mypy.types import FunctionLike, Instance, TupleType, Type, TypeAliasType, get_proper_type

from typedtensor.plugin import codes, names
from typedtensor.plugin.flow.exports import export_shapes
from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.loosening import rank_of, stated_rank
from typedtensor.plugin.flow.module import Module
from typedtensor.plugin.flow.rows import member_row_name
from typedtensor.plugin.flow.survey import Scope, operands_of
from typedtensor.plugin.inspections import correct_inspections
from typedtensor.plugin.internals import Checker
from typedtensor.plugin.retraction import shape_complaints
from typedtensor.plugin.types.annotations import canonical
from typedtensor.plugin.types.parameters import holds_shapes, make_sizes_covariant, size_parameters
from typedtensor.plugin.types.sizes import ANY
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.values import SOME_INT, Array, Items, Repeated
from typedtensor.tables import find_row

RAISE_FAULTS: Final = "TYPEDTENSOR_RAISE_FAULTS"
"""Set this environment variable to have a fault in the plugin stop mypy with a traceback."""

_Result = TypeVar("_Result")
_OPERATORS: Final = (OpExpr, UnaryExpr, ComparisonExpr, OperatorAssignmentStmt)


class Session:
    def __init__(self, checker: Checker) -> None:
        self.checker = checker
        self._module: Module | None = None
        self.is_scheduled = self._is_busy = False
        self._finished: set[tuple[int, int]] = set()
        self._faults: list[tuple[Context, Exception]] = []
        for fullname in names.TENSOR_CLASSES:
            if isinstance(info := names.lookup(fullname, checker.modules), TypeInfo):
                make_sizes_covariant(info)

    @property
    def module(self) -> Module:
        if self._module is None:
            self._module = Module(self.checker)
        return self._module

    def schedule(self) -> None:
        if not self._is_busy and not self.checker.is_silent:
            self.is_scheduled = True
            self.checker.schedule_last_call()

    def relax_signature(self, context: FunctionSigContext | MethodSigContext) -> FunctionLike:
        """Let mypy match a call to one of our operations with its shapes left aside."""
        relaxed = get_proper_type(self.module.types.erase(context.default_signature))
        return relaxed if isinstance(relaxed, FunctionLike) else context.default_signature

    def type_of_call(self, context: FunctionContext) -> Type:
        is_call = isinstance(context.context, CallExpr)
        return self._computed(context.context, context.default_return_type) if is_call else context.default_return_type

    def type_of_method(self, method: str, context: MethodContext) -> Type:
        node, default = context.context, context.default_return_type
        if method == "__iter__":
            return self._guarded(node, default, lambda: self._iterator(context.type, default))
        # mypy also calls methods on its own account, such as `__contains__`, with any node at hand as the context.
        if isinstance(node, CallExpr):
            is_its_own = method == "__call__" or (isinstance(node.callee, MemberExpr) and node.callee.name == method)
        elif isinstance(node, IndexExpr):
            is_its_own = method == "__getitem__"
        else:
            is_its_own = isinstance(node, _OPERATORS) and method != "__contains__"
            is_its_own &= not isinstance(node, ComparisonExpr) or len(node.operators) == 1
            is_its_own &= method not in ("__getitem__", "__setitem__", "__bool__")
        return self._computed(node, default) if is_its_own else default

    def type_from_numpy(self, context: FunctionContext | MethodContext) -> Type:
        """NumPy's own type, unless its stubs chose it by a rank that a reassigned variable no longer has."""
        node, default = context.context, context.default_return_type
        ranks = {operand: stated_rank(self.checker.type_of(operand)) for operand in operands_of(node)}
        if not any(ranks.values()):
            return default

        def result() -> Type:
            run = self.module.run_at(node)
            run.advance_to(node)
            for operand, rank in ranks.items():
                value = run.value_at(operand) if rank and run.frame.has_changed_rank else None
                if isinstance(value, Array) and rank_of(value.shape) != rank:
                    return ANY
            return default

        return self._guarded(node, default, result)

    def type_of_attribute(self, context: AttributeContext) -> Type:
        node, default = context.context, context.default_attr_type
        if not isinstance(node, MemberExpr) or context.is_lvalue:
            return default
        return self._unless_misunpacked(node, self._computed(node, default, only_if_known=True))

    def type_of_ndarray_shape(self, context: AttributeContext) -> Type:
        """NumPy's stubs may have a rank or sizes that the array no longer has, and mypy would hold code to them."""
        node, default = context.context, context.default_attr_type
        stated = get_proper_type(default)
        if not isinstance(node, MemberExpr) or context.is_lvalue or not isinstance(stated, TupleType):
            return default

        def shape() -> Type:
            actual = self.module.run_at(node).value_at(node)
            claimed = self.module.types.read.declared(stated)
            if isinstance(actual, Items) and isinstance(claimed, Items) and len(actual.items) == len(claimed.items):
                agree = all(a == b or b == SOME_INT for a, b in zip(actual.items, claimed.items, strict=True))
                return default if agree else self.module.types.erase_literals(default)
            return default if actual == claimed else self._integers()

        return self._unless_misunpacked(node, self._guarded(node, default, shape))

    def _integers(self) -> Type:
        sizes = self.module.types.sizes
        return sizes.instance("builtins.tuple", sizes.int)

    def _unless_misunpacked(self, node: MemberExpr, typ: Type) -> Type:
        """After a failed unpacking mypy gives no type to the names, and complains at each use. Ours is enough."""
        shape = get_proper_type(typ)
        if node.name != "shape" or not isinstance(shape, TupleType) or self._is_busy or not self.checker.infers_types:
            return typ
        step = self.module.run_at(node).step
        statement = step and step.extent
        if isinstance(statement, AssignmentStmt) and statement.rvalue is node:
            for target in statement.lvalues:
                if isinstance(target, (TupleExpr, ListExpr)) and len(target.items) != len(shape.items):
                    starred = sum(isinstance(item, StarExpr) for item in target.items)
                    if not starred or len(target.items) - 1 > len(shape.items):
                        return self._integers()
        return typ

    def _computed(self, node: Context, default: Type, only_if_known: bool = False) -> Type:
        def compute() -> Type:
            run = self.module.run_at(node)
            value, write = run.value_at(node), self.module.types.write
            ours = run.frame.call_types.get(node) or write(value)
            if only_if_known and ours is ANY:
                return default
            if node in run.frame.call_types:
                ours = canonical(ours, self.checker.modules)
            return write.overlay(default, ours)

        return self._guarded(node, default, compute)

    def _iterator(self, receiver: Type, default: Type) -> Type:
        types, iterator = self.module.types, get_proper_type(default)
        array = types.read.inferred(receiver)
        name = member_row_name(array, "__iter__") if isinstance(array, Array) else None
        if name is None or (row := find_row(name)) is None or not isinstance(iterator, Instance):
            return default
        try:
            items = row((array,), {})
        except ShapeError:
            return default
        if not isinstance(items, Repeated):
            return default
        return iterator.copy_modified(args=[types.write.overlay(iterator.args[0], types.write(items.item))])

    def _guarded(self, node: Context, default: _Result, work: Callable[[], _Result]) -> _Result:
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
        self._guarded(Context(1), None, lambda: export_shapes(self.module))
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
            self._guarded(scope.node if scope.function else Context(1), None, lambda: self._report(scope))
        for child in scope.children:
            self._finish(child)

    def _report(self, scope: Scope) -> None:
        run = self.module.run_of(scope)
        run.finish()
        if scope.start in self._finished:
            return
        self._finished.add(scope.start)
        frame, type_of = run.frame, self.checker.type_of
        findings = [found for found in frame.findings if found.statement is None or type_of(found.statement)]
        self.module.retract(shape_complaints(frame, findings))
        correct_inspections(frame)
        for found in findings:
            self.checker.report(scope.owner, found.where, found.code, found.message, found.hint)
        self.scope_checked(frame)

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
        if function.type is not None and self.module.is_about_sizes(function.type):
            return True
        if any(type(typ) is Instance and typ.args and size_parameters(typ.type) for typ in types):
            return True
        references = (part for part in scope.expressions if type(part) is NameExpr)
        return any(f"{part.fullname}.".startswith(names.LIBRARIES) for part in references) or any(
            isinstance(typ, (TypeAliasType, TupleType)) and holds_shapes(typ) for typ in types
        )
