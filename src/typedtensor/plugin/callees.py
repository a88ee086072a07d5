"""What mypy needs from the plugin when it checks a call of one of the user's functions or classes."""

from typing import Final, NamedTuple

from mypy.nodes import Decorator, FuncBase, SymbolNode, TypeInfo
from mypy.types import CallableType, FunctionLike

from typedtensor.plugin.internals.definitions import make_sizes_joinable
from typedtensor.plugin.types.parameters import has_sizes_to_solve, size_parameters, states_sizes


class Needs(NamedTuple):
    signature: bool
    """A signature that takes any shapes. Overloads are left alone, as their shapes may tell them apart."""
    result: bool
    """The sizes in its result."""


NOTHING: Final = Needs(signature=False, result=False)


def needs_of(node: SymbolNode | None) -> Needs:
    method = node.get_method("__init__") or node.get_method("__new__") if isinstance(node, TypeInfo) else node
    function = method.func if isinstance(method, Decorator) else method
    signature = function.type if isinstance(function, FuncBase) else None
    if isinstance(node, TypeInfo) and size_parameters(node):
        make_sizes_joinable(node)
        return Needs(signature=isinstance(signature, CallableType), result=True)
    if not isinstance(signature, FunctionLike) or not states_sizes(signature):
        return NOTHING
    return Needs(
        isinstance(signature, CallableType), any(has_sizes_to_solve(item.ret_type) for item in signature.items)
    )
