"""The type of an unrolled method, once it is taken from its class or from an instance.

To mypy it is an object with `__get__`, which cannot tell a class method or a static one, nor what `Self` is.
"""

from typing import Final

from mypy.expandtype import expand_type_by_instance
from mypy.maptype import map_instance_to_supertype
from mypy.nodes import Decorator, MemberExpr
from mypy.plugin import FunctionContext, MethodContext
from mypy.typeops import bind_self
from mypy.types import CallableType, Instance, NoneType, Parameters, Type, TypeType, get_proper_type

UNROLL: Final = "typedtensor.compiler.unrolling.unroll"
BIND: Final = "typedtensor.compiler.unrolling.Unrolled.__get__"


def bind_unrolled(context: MethodContext) -> Type:
    node, unrolled = context.context, get_proper_type(context.type)
    instance, owner = (get_proper_type(given[0]) if given else None for given in context.arg_types)
    this = owner.item if isinstance(owner, TypeType) else None
    this = getattr(this, "partial_fallback", this)
    symbol = this.type.get(node.name) if isinstance(this, Instance) and isinstance(node, MemberExpr) else None
    method = symbol and symbol.node
    if not isinstance(method, Decorator) or not isinstance(this, Instance) or not isinstance(unrolled, Instance):
        return context.default_return_type
    signature = method.func.type
    if not isinstance(signature, CallableType) or len(method.decorators) != 1:
        return context.default_return_type
    if method.var.is_classmethod:
        signature = bind_self(signature, owner, is_classmethod=True)
    elif not method.var.is_staticmethod and not isinstance(instance, NoneType):
        signature = bind_self(signature, instance)
    signature = expand_type_by_instance(signature, map_instance_to_supertype(this, method.func.info))
    return _wrapping(unrolled, signature)


def unrolled_type(context: FunctionContext) -> Type:
    """mypy gives a generic function new type variables each time it is decorated, so the daemon would never settle."""
    unrolled = get_proper_type(context.default_return_type)
    function = next((get_proper_type(typ) for given in context.arg_types for typ in given), None)
    if isinstance(unrolled, Instance) and isinstance(function, CallableType) and function.variables:
        return _wrapping(unrolled, function)
    return context.default_return_type


def _wrapping(unrolled: Instance, signature: CallableType) -> Instance:
    parameters = Parameters(
        signature.arg_types, signature.arg_kinds, signature.arg_names, variables=signature.variables
    )
    return unrolled.copy_modified(args=[parameters, signature.ret_type])
