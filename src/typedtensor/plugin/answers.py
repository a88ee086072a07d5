"""The types that the plugin's hooks give mypy, from the interpreter's values."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from mypy.nodes import (
    AssignmentStmt,
    CallExpr,
    ComparisonExpr,
    Context,
    IndexExpr,
    ListExpr,
    MemberExpr,
    OperatorAssignmentStmt,
    OpExpr,
    StarExpr,
    TupleExpr,
    UnaryExpr,
)
from mypy.plugin import AttributeContext, FunctionContext, FunctionSigContext, MethodContext, MethodSigContext
from mypy.types import CallableType, FunctionLike, Instance, TupleType, Type, get_proper_type

from typedtensor.libraries import find_row
from typedtensor.plugin import names
from typedtensor.plugin.destinations import declared_shape
from typedtensor.plugin.flow.loosening import rank_of, stated_rank
from typedtensor.plugin.flow.module import Module
from typedtensor.plugin.flow.rows import member_row_name
from typedtensor.plugin.flow.run import Run
from typedtensor.plugin.flow.survey import operands_of
from typedtensor.plugin.relaxing import relax_signature
from typedtensor.plugin.types.annotations import canonical
from typedtensor.plugin.types.parameters import has_sizes_to_solve
from typedtensor.plugin.types.sizes import ANY
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import SOME_INT, Array, Family, Items, Repeated

if TYPE_CHECKING:
    from typedtensor.plugin.session import Session

_OPERATORS: Final = (OpExpr, UnaryExpr, ComparisonExpr, OperatorAssignmentStmt)
_IMPLICIT_METHODS: Final = ("__contains__", "__getitem__", "__setitem__", "__bool__")


class Answers:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._ask = session.guarded

    def signature(self, context: FunctionSigContext | MethodSigContext) -> FunctionLike:
        """Have mypy match a call with its shapes left aside."""
        signature = context.default_signature

        def relaxed(module: Module) -> CallableType:
            result = relax_signature(signature, module.types.erase_integers)
            is_fixed = not signature.variables and not has_sizes_to_solve(signature.ret_type)
            return result.copy_modified(ret_type=signature.ret_type) if is_fixed else result

        return self._ask(context.context, signature, relaxed)

    def absolute(self, context: FunctionSigContext) -> FunctionLike:
        """mypy takes ten times as long over the protocol in the signature of `abs` as over other calls on tensors."""
        node, signature = context.context, context.default_signature

        def direct(module: Module) -> CallableType:
            value = module.run_at(node).value_at(node)
            if not isinstance(value, Array) or value.family is not Family.TENSOR or value.element is None:
                return signature
            return signature.copy_modified(arg_types=[ANY], ret_type=module.types.write(value), variables=[])

        return self._ask(node, signature, direct)

    def call(self, context: FunctionContext) -> Type:
        node, default = context.context, context.default_return_type
        return self._computed(node, default) if isinstance(node, CallExpr) else default

    def method(self, name: str, context: MethodContext) -> Type:
        node, default = context.context, context.default_return_type
        if name == "__iter__":
            return self._ask(node, default, lambda module: _iterator(module, context.type, default))
        return self._computed(node, default) if _is_call_of(node, name) else default

    def attribute(self, context: AttributeContext) -> Type:
        node, default = context.context, context.default_attr_type
        if not isinstance(node, MemberExpr) or context.is_lvalue or isinstance(get_proper_type(default), FunctionLike):
            return default

        def typ(module: Module) -> Type:
            run = module.run_at(node)
            ours = module.types.write(run.value_at(node))
            return default if ours is ANY else _unless_misunpacked(run, node, module.types.write.overlay(default, ours))

        return self._ask(node, default, typ)

    def _computed(self, node: Context, default: Type) -> Type:
        def typ(module: Module) -> Type:
            run = module.run_at(node)
            value, solved = run.value_at(node), run.frame.call_types.get(node)
            ours = module.types.write(value) if solved is None else canonical(solved, module.checker.modules)
            return module.types.write.overlay(default, ours)

        return self._ask(node, default, typ)

    def ndarray_where_declared(self, context: FunctionContext | MethodContext | AttributeContext) -> Type:
        """NumPy's own type, but with the shape of the annotation that the value is bound for.

        An error could be taken back later, but mypy would not have narrowed the variable or solved the call.
        """
        node = context.context
        default = context.default_attr_type if isinstance(context, AttributeContext) else context.default_return_type

        def typ(module: Module) -> Type:
            array, shape = get_proper_type(default), declared_shape(module.checker.expected_type())
            if not isinstance(array, Instance) or array.type.fullname != names.NDARRAY:
                return default
            if shape is not None:
                return array.copy_modified(args=[shape, *array.args[1:]])
            return module.types.erase(array) if node in module.indirect_sources else default

        result = self._ask(node, default, typ)
        return (
            self.ndarray_by_rank(context) if result is default and not isinstance(context, AttributeContext) else result
        )

    def ndarray_by_rank(self, context: FunctionContext | MethodContext) -> Type:
        """NumPy's own type, unless its stubs chose it by a rank that a reassigned variable no longer has."""
        node, default = context.context, context.default_return_type
        type_of = self._session.checker.type_of
        ranks = {operand: rank for operand in operands_of(node) if (rank := stated_rank(type_of(operand)))}

        def typ(module: Module) -> Type:
            run = module.run_at(node)
            run.advance_to(node)
            for operand, rank in ranks.items():
                value = run.value_at(operand) if run.frame.has_changed_rank else None
                if isinstance(value, Array) and rank_of(value.shape) != rank:
                    return ANY
            return default

        return self._ask(node, default, typ) if ranks else default

    def ndarray_shape(self, context: AttributeContext) -> Type:
        """NumPy's stubs may have a rank or sizes that the array no longer has, and mypy would hold code to them."""
        node, default = context.context, context.default_attr_type
        if not isinstance(node, MemberExpr) or context.is_lvalue or not isinstance(get_proper_type(default), TupleType):
            return default

        def typ(module: Module) -> Type:
            run = module.run_at(node)
            actual, claimed = run.value_at(node), module.types.read.declared(default)
            if not (
                isinstance(actual, Items) and isinstance(claimed, Items) and len(actual.items) == len(claimed.items)
            ):
                return default if actual == claimed else _integers(module)
            agree = all(stated in (size, SOME_INT) for size, stated in zip(actual.items, claimed.items, strict=True))
            return _unless_misunpacked(run, node, default if agree else module.types.erase_literals(default))

        return self._ask(node, default, typ)


def _is_call_of(node: Context, method: str) -> bool:
    """mypy also calls methods on its own account, such as `__contains__`, with any node at hand as the context."""
    if isinstance(node, CallExpr):
        return method == "__call__" or (isinstance(node.callee, MemberExpr) and node.callee.name == method)
    if isinstance(node, IndexExpr):
        return method == "__getitem__"
    is_chain = isinstance(node, ComparisonExpr) and len(node.operators) > 1
    return isinstance(node, _OPERATORS) and not is_chain and method not in _IMPLICIT_METHODS


def _integers(module: Module) -> Type:
    return module.types.sizes.instance("builtins.tuple", module.types.sizes.int)


def _unless_misunpacked(run: Run, node: MemberExpr, typ: Type) -> Type:
    """After a failed unpacking mypy gives no type to the names, and complains at each use. Our one error is enough."""
    shape, statement = get_proper_type(typ), run.step and run.step.extent
    if isinstance(shape, TupleType) and isinstance(statement, AssignmentStmt) and statement.rvalue is node:
        for target in statement.lvalues:
            if isinstance(target, (TupleExpr, ListExpr)):
                spare = len(shape.items) - len(target.items)
                if spare < -1 if any(isinstance(item, StarExpr) for item in target.items) else spare != 0:
                    return _integers(run.frame.module)
    return typ


def _iterator(module: Module, receiver: Type, default: Type) -> Type:
    types, iterator = module.types, get_proper_type(default)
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
