"""Sparing mypy overloads of NumPy's that cannot match, by having them take no arguments. It finds the same one sooner.

This is done only for calls that are sure to pass, so no message lists the changed overloads.
"""

import functools
from collections.abc import Callable
from typing import Final

from mypy.nodes import (
    ARG_NAMED,
    ARG_POS,
    CallExpr,
    ComplexExpr,
    Expression,
    FloatExpr,
    IntExpr,
    ListExpr,
    RefExpr,
    StrExpr,
    TupleExpr,
    TypeAlias,
    TypeInfo,
    UnaryExpr,
)
from mypy.plugin import FunctionSigContext
from mypy.types import CallableType, LiteralType, Type, TypeAliasType, TypeType, flatten_nested_unions, get_proper_type

_NESTED_ARRAYS: Final = "numpy._typing._array_like._ArrayLike"
_NUMBERS: Final = (IntExpr, FloatExpr, ComplexExpr)


def _converter(context: FunctionSigContext) -> CallableType:
    """A literal with a Python number in it is no nest of arrays, which mypy finds out row by row, by protocols."""
    signature, call = context.default_signature, context.context
    wanted = signature.arg_types[0] if signature.arg_types else None
    if type(wanted) is not TypeAliasType or wanted.alias is None or wanted.alias.fullname != _NESTED_ARRAYS:
        return signature
    if type(call) is CallExpr and _has_valid_options(call) and _is_literal_with_number(call.args[0]):
        return _closed(signature)
    return signature


def _has_valid_options(call: CallExpr) -> bool:
    """Whether the data comes alone, or with a class for its `dtype`."""
    if call.arg_kinds == [ARG_POS, ARG_NAMED] and call.arg_names[1] == "dtype":
        dtype = call.args[1].node if isinstance(call.args[1], RefExpr) else None
        return isinstance(dtype, (TypeInfo, TypeAlias)) and dtype.fullname.startswith(("builtins.", "numpy."))
    return call.arg_kinds == [ARG_POS]


def _is_literal_with_number(data: Expression) -> bool:
    """Whether this is nested lists of constants and known names, in which mypy can find no error, one a number."""
    waiting, has_number = [data], False
    while waiting:
        part = waiting.pop()
        if type(part) is ListExpr or type(part) is TupleExpr:
            waiting += part.items
        elif type(part) in _NUMBERS or (type(part) is UnaryExpr and part.op == "-" and type(part.expr) in _NUMBERS):
            has_number = True
        elif type(part) is not StrExpr and not (isinstance(part, RefExpr) and part.node is not None):
            return False
    return has_number


def _dtype(context: FunctionSigContext) -> CallableType:
    """`np.dtype("int64")` meets dozens of overloads, each for some classes and other names, before one for any text."""
    signature, call = context.default_signature, context.context
    if type(call) is not CallExpr or call.arg_kinds != [ARG_POS] or type(call.args[0]) is not StrExpr:
        return signature
    names = _names_in(signature.arg_types[0]) if signature.arg_types else None
    return signature if names is None or call.args[0].value in names else _closed(signature)


@functools.lru_cache(maxsize=256)
def _names_in(wanted: Type) -> frozenset[object] | None:
    """The values of a union of literals and classes. None if it has any other member, which text might fit."""
    members = list(map(get_proper_type, flatten_nested_unions([wanted])))
    if not all(isinstance(member, (LiteralType, TypeType)) for member in members):
        return None
    return frozenset(member.value for member in members if isinstance(member, LiteralType))


def _closed(signature: CallableType) -> CallableType:
    return signature.copy_modified(arg_types=[], arg_kinds=[], arg_names=[])


HOOKS: Final[dict[str, Callable[[FunctionSigContext], CallableType]]] = {
    "numpy._core.multiarray.array": _converter,
    "numpy._core.multiarray.asarray": _converter,
    "numpy._core.multiarray.asanyarray": _converter,
    "numpy.dtype": _dtype,
}
