"""What mypy needs from the plugin when it checks a call of one of the user's functions or classes."""

from typing import NamedTuple

from mypy.nodes import Decorator, FuncBase, SymbolNode, TypeInfo
from mypy.types import CallableType, FunctionLike

from typedtensor.plugin.types.parameters import (
    has_sizes_to_solve,
    holds_shapes,
    is_about_sizes,
    make_sizes_joinable,
    size_parameters,
)


class Needs(NamedTuple):
    relaxing: bool
    """A signature that takes any shapes. Overloads are left alone, as their shapes may tell them apart."""
    result: bool
    """The sizes in its result."""


def needs_of(node: SymbolNode | None) -> Needs | None:
    """None for a callee that has nothing to do with arrays."""
    method = node.get_method("__init__") or node.get_method("__new__") if isinstance(node, TypeInfo) else node
    function = method.func if isinstance(method, Decorator) else method
    signature = function.type if isinstance(function, FuncBase) else None
    if isinstance(node, TypeInfo) and size_parameters(node):
        make_sizes_joinable(node)
        return Needs(relaxing=isinstance(signature, CallableType), result=True)
    if not isinstance(signature, FunctionLike) or not holds_shapes(signature):
        return None
    relaxing = isinstance(signature, CallableType) and is_about_sizes(signature)
    result = any(
        has_sizes_to_solve(item.ret_type) or (relaxing and is_about_sizes(item.ret_type)) for item in signature.items
    )
    return Needs(relaxing, result)
