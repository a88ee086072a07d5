"""The types of calls, operators and attributes, for the hooks that mypy asks."""

from typing import Final

from mypy.argmap import map_actuals_to_formals
from mypy.nodes import (
    CallExpr,
    ComparisonExpr,
    Context,
    IndexExpr,
    MemberExpr,
    OperatorAssignmentStmt,
    OpExpr,
    UnaryExpr,
)
from mypy.plugin import AttributeContext, FunctionContext, FunctionSigContext, MethodContext, MethodSigContext
from mypy.types import AnyType, CallableType, FunctionLike, Instance, TupleType, Type, UninhabitedType, get_proper_type

from typedtensor.plugin import names
from typedtensor.plugin.module import Module
from typedtensor.plugin.typed_operands import Operation, TypedOperands
from typedtensor.plugin.types.annotations import canonical
from typedtensor.plugin.types.elements import EXACT_ELEMENTS
from typedtensor.plugin.types.erasing import erase_signature
from typedtensor.plugin.types.parameters import has_sizes_to_solve, parts, states_sizes
from typedtensor.plugin.types.sizes import ANY, read_shape
from typedtensor.plugin.unrolled_methods import BIND, UNROLL, bind_unrolled, unrolled_type
from typedtensor.plugin.values import as_shape, has_known_sizes, rank_of
from typedtensor.shapes.dims import UNKNOWN, Poly
from typedtensor.values.kinds import Array, Family, Items, Number, Repeated, Sizes, Value

_OPERATORS: Final = (OpExpr, UnaryExpr, ComparisonExpr, OperatorAssignmentStmt)
_IMPLICIT_METHODS: Final = ("__contains__", "__getitem__", "__setitem__", "__bool__")


class ResultTypes:
    def __init__(self, module: Module) -> None:
        self._module, self._findings = module, module.findings
        self.operands = TypedOperands(module)

    def signature(self, context: FunctionSigContext | MethodSigContext) -> CallableType:
        """A user's signature without its shapes, if the engine has compared them all."""
        signature, call = context.default_signature, context.context
        if not self._findings.fails_at(call) and not (isinstance(call, CallExpr) and self._all_fit(signature, call)):
            return signature
        erased = erase_signature(signature, self._module.top.refine.sizes)
        is_fixed = not signature.variables and not has_sizes_to_solve(signature.ret_type)
        return erased.copy_modified(ret_type=signature.ret_type) if is_fixed else erased

    def _all_fit(self, signature: CallableType, call: CallExpr) -> bool:
        given = map_actuals_to_formals(
            call.arg_kinds, call.arg_names, signature.arg_kinds, signature.arg_names, lambda _: ANY
        )
        return self._findings.value(call) is not UNKNOWN and all(
            self._findings.fits(call.args[place]) and has_known_sizes(self._findings.value(call.args[place]))
            for typ, places in zip(signature.arg_types, given, strict=True)
            if states_sizes(typ)
            for place in places
        )

    def absolute(self, context: FunctionSigContext) -> CallableType:
        """mypy takes ten times as long over the protocol in the signature of `abs` as over other calls on tensors."""
        value, signature = self._findings.value(context.context), context.default_signature
        if not isinstance(value, Array) or value.family is not Family.TENSOR or value.element not in EXACT_ELEMENTS:
            return signature
        result = self._module.current_body().refine(ANY, value)
        return signature.copy_modified(arg_types=[ANY], ret_type=result, variables=[])

    def call(self, fullname: str, context: FunctionContext | MethodContext) -> Type:
        """The result of a function or method of typedtensor's, or of one of the user's that has sizes to solve."""
        node, default = context.context, context.default_return_type
        receiver = context.type if isinstance(context, MethodContext) else None
        name = fullname.rpartition(".")[2]
        if fullname == UNROLL and isinstance(context, FunctionContext):
            return unrolled_type(context)
        if fullname == BIND and isinstance(context, MethodContext):
            return bind_unrolled(context)
        if name == "__iter__" and receiver is not None:
            items = self.operands.result(Operation(fullname, node, receiver))
            return self._module.current_body().refine(default, items) if isinstance(items, Repeated) else default
        if not (isinstance(node, CallExpr) if receiver is None else _is_call_of(node, name)):
            return default
        if not fullname.startswith(names.OURS):
            value = self._findings.value(node)
            # What the engine takes for an ndarray may be of a subclass, whose attributes `Any` allows.
            is_ndarray = isinstance(value, Array) and value.family is Family.NDARRAY
            is_any = isinstance(get_proper_type(default), AnyType)
            return default if is_ndarray and is_any else self._declared_result(default, value)
        return self._computed(default, Operation(fullname, node, receiver, context))

    def attribute(self, fullname: str, context: AttributeContext) -> Type:
        node, default = context.context, context.default_attr_type
        if not isinstance(node, MemberExpr) or context.is_lvalue or isinstance(get_proper_type(default), FunctionLike):
            return default
        return self._unless_misused(node, self._computed(default, Operation(fullname, node, context.type)))

    def ndarray_shape(self, context: AttributeContext) -> Type:
        """NumPy's stubs may give an array a rank or sizes that it does not have, and mypy would hold code to them."""
        node, default = context.context, context.default_attr_type
        stated = get_proper_type(default)
        if not isinstance(node, MemberExpr) or context.is_lvalue or not isinstance(stated, TupleType):
            return default
        value = self._findings.value(node)
        if not isinstance(value, (Items, Sizes)):
            return self._unless_misused(node, default)
        actual, claimed, sizes = as_shape(value), read_shape(stated), self._module.top.refine.sizes
        if rank_of(actual) != rank_of(claimed) or len(actual) != len(claimed):
            return sizes.instance("builtins.tuple", sizes.int)
        agree = all(UNKNOWN in (size, claim) or size == claim for size, claim in zip(actual, claimed, strict=True))
        return self._unless_misused(node, default if agree else sizes.tuple([sizes.int] * len(actual)))

    def _unless_misused(self, node: MemberExpr, typ: Type) -> Type:
        """After a failed unpacking mypy gives no type to the names, and complains at each use. One error is enough."""
        if node.name != "shape" or not self._findings.fails_within(node):
            return typ
        sizes = self._module.top.refine.sizes
        return sizes.instance("builtins.tuple", sizes.int)

    def _declared_result(self, default: Type, value: Value) -> Type:
        refine = self._module.current_body().refine
        typ = canonical(default, self._module.checker.modules)
        if any(isinstance(part, UninhabitedType) for part in parts(typ)):
            typ = refine.erase(typ)
        return refine(typ, value)

    def _computed(self, default: Type, operation: Operation) -> Type:
        refine, value = self._module.current_body().refine, self._findings.value(operation.node)
        if _is_complete(value):
            return refine(ANY if isinstance(value, (Number, int, Poly)) else default, value)
        typed = self.operands.result(operation)
        typ = self._declared_result(ANY if isinstance(typed, Number) and typed.element else default, typed)
        if has_known_sizes(typed) and not has_known_sizes(value):
            return typ
        is_tensor = isinstance(instance := get_proper_type(typ), Instance) and instance.type.fullname == names.TENSOR
        return typ if isinstance(value, Number) and typed is not UNKNOWN and not is_tensor else refine(typ, value)


def _is_complete(value: Value) -> bool:
    """Whether mypy's types of the operands can add nothing to a result."""
    if isinstance(value, (Array, Number)):
        return value.element in EXACT_ELEMENTS and has_known_sizes(value)
    return all(map(_is_complete, value.items)) if isinstance(value, Items) else isinstance(value, (int, Poly))


def _is_call_of(node: Context, method: str) -> bool:
    """mypy also calls methods on its own account, such as `__contains__`, with any node at hand as the context."""
    if isinstance(node, CallExpr):
        return method == "__call__" or (isinstance(node.callee, MemberExpr) and node.callee.name == method)
    if isinstance(node, IndexExpr):
        return method == "__getitem__"
    is_chain = isinstance(node, ComparisonExpr) and len(node.operators) > 1
    return isinstance(node, _OPERATORS) and not is_chain and method not in _IMPLICIT_METHODS
