"""Why an expression's shape is not fully known: because of its parts, or of something it brings in itself."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Final, NamedTuple, TypeAlias

from mypy.nodes import (
    CallExpr,
    ComparisonExpr,
    ConditionalExpr,
    Context,
    Decorator,
    Expression,
    FuncBase,
    IndexExpr,
    MemberExpr,
    NameExpr,
    OpExpr,
    RefExpr,
    SuperExpr,
    SymbolNode,
    TypeInfo,
    Var,
)
from mypy.types import FunctionLike, Instance, Type, TypeVarLikeType, get_proper_type

from typedtensor.command.records import Cause
from typedtensor.plugin import names
from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.lattice import Public
from typedtensor.plugin.types import parameters
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import SOME_INT, Array, Other

MAX_ORIGINS: Final = 16
"""An expression is laid at the door of at most this many origins, or a long sum would take quadratic time."""

_LOADS: Final = frozenset(
    f"numpy.{name}"
    for name in ("load", "loadtxt", "genfromtxt", "fromfile", "frombuffer", "fromstring", "fromregex", "memmap")
)
_SHAPELESS_KEYWORDS: Final = frozenset(("dtype", "order", "copy", "casting", "subok", "like", "device", "mode", "kind"))


class Leak(NamedTuple):
    """An origin while its module's syntax tree is at hand."""

    cause: Cause
    where: Context
    name: str = ""
    """Without one, the source text of `where`."""
    owner: str = ""
    definition: str = ""


Leaks: TypeAlias = tuple[Leak, ...]


def united(groups: Iterable[Leaks]) -> Leaks:
    all_leaks: Leaks = ()
    for group in groups:
        if group and len(all_leaks) < MAX_ORIGINS:
            all_leaks = tuple(dict.fromkeys(all_leaks + group))[:MAX_ORIGINS] if all_leaks else group
    return all_leaks


class Blame:
    """The origins in one module. A function or an attribute is one origin, however often it is used."""

    def __init__(self) -> None:
        self._by_definition: dict[SymbolNode, Leak] = {}

    def explain(self, frame: Frame, expression: Expression, parts: Mapping[Expression, Leaks]) -> Leaks:
        """The origins of a vague value, given those of its parts. With none, it is a number found at run time."""
        if isinstance(expression, CallExpr) and expression.analyzed is None:
            return self._call(frame, expression, parts)
        if isinstance(expression, RefExpr) and isinstance(expression.node, Var) and expression.kind is not None:
            is_untyped_import = expression.node.is_suppressed_import
            return () if is_untyped_import else self._defined(Cause.VARIABLE, expression.node, expression)
        if isinstance(expression, MemberExpr) and (member := _member(frame, expression)) is not None:
            typ = member.type if isinstance(member, Var | FuncBase | Decorator) else None
            if parts[expression.expr] and _is_generic(typ):
                return parts[expression.expr]
            return self._defined(Cause.ATTRIBUTE if isinstance(member, Var) else Cause.RETURN, member, expression)
        if isinstance(expression, ConditionalExpr):
            return united((parts[expression.if_expr], parts[expression.else_expr]))
        if isinstance(expression, IndexExpr):
            base = expression.base
            index_matters = isinstance(frame.values.get(base), Array) or public_name(frame, base)
            return parts[base] or (_without_integers(frame, parts) if index_matters else ())
        is_operator = isinstance(expression, OpExpr | ComparisonExpr)
        if is_operator and (isinstance(value := frame.values.get(expression, UNKNOWN), Array) or value is UNKNOWN):
            return _without_integers(frame, parts)
        return united(parts.values())

    def _call(self, frame: Frame, call: CallExpr, parts: Mapping[Expression, Leaks]) -> Leaks:
        given = zip(call.args, call.arg_names, strict=True)
        arguments = {part: parts[part] for part, keyword in given if keyword not in _SHAPELESS_KEYWORDS}
        if (public := public_name(frame, call.callee)) in _LOADS:
            return (Leak(Cause.LOAD, call),)
        if public:
            if public.endswith(".astype") and call.args:
                arguments.pop(call.args[-1], None)  # The dtype.
            # Where an array is itself vague, an unknown integer is far more often an axis than a size.
            operands = {call.callee: parts[call.callee], **arguments}
            return _without_integers(frame, operands) or united(operands.values())
        function = _function(frame, call.callee)
        if function is None:
            is_method = isinstance(call.callee, MemberExpr) and call.callee.kind is None
            return (parts[call.callee] if is_method else ()) or (Leak(Cause.EXPRESSION, call),)
        signature = get_proper_type(function.type) if isinstance(function, FuncBase | Decorator | Var) else None
        results = [item.ret_type for item in signature.items] if isinstance(signature, FunctionLike) else []
        if isinstance(function, TypeInfo) or any(map(_is_generic, results)):
            return united((parts[call.callee], *arguments.values()))
        return self._defined(Cause.RETURN, function, call)

    def _defined(self, cause: Cause, node: SymbolNode, use: Expression) -> Leaks:
        if node not in self._by_definition:
            info = node.info if isinstance(node, Var | FuncBase | Decorator) else None
            name = f"{info.name}.{node.name}" if info else node.name
            definition = f"{info.fullname}.{node.name}" if info else node.fullname
            is_local = "." not in definition
            self._by_definition[node] = Leak(cause, node if is_local else use, name, definition=definition)
        return (self._by_definition[node],)


def public_name(frame: Frame, callee: Expression) -> str | None:
    """The name of a function or method of NumPy, of typedtensor, or of Python that the plugin knows."""
    value = frame.values.get(callee)
    return value.about.name if isinstance(value, Other) and isinstance(value.about, Public) else None


def _without_integers(frame: Frame, parts: Mapping[Expression, Leaks]) -> Leaks:
    return united(leaks for part, leaks in parts.items() if frame.values.get(part) != SOME_INT)


def _is_generic(typ: Type | None) -> bool:
    """Whether a type has variables, so that a vague result comes of vague arguments and not of the annotation."""
    return typ is not None and any(
        isinstance(part, TypeVarLikeType) and part.name != "Self" for part in parameters.parts(typ)
    )


def _member(frame: Frame, expression: MemberExpr) -> SymbolNode | None:
    """The definition of an attribute or method, if it is in source that could be annotated."""
    receiver = frame.checker.type_of(expression.expr)
    if isinstance(receiver, FunctionLike) and receiver.is_type_obj():
        return _own_member(frame, receiver.type_object(), expression.name)
    return _own_member(frame, receiver.type, expression.name) if isinstance(receiver, Instance) else None


def _own_member(frame: Frame, info: TypeInfo, name: str) -> SymbolNode | None:
    holder = info.get_containing_type_info(name)
    return holder.names[name].node if holder and _is_source(frame, holder.module_name) else None


def _function(frame: Frame, callee: Expression) -> SymbolNode | None:
    if isinstance(callee, SuperExpr) and callee.info is not None:
        found = (_own_member(frame, base, callee.name) for base in callee.info.mro[1:])
        return next(filter(None, found), None)
    if isinstance(instance := frame.checker.type_of(callee), Instance):
        return _own_member(frame, instance.type, "__call__")
    node = callee.node if isinstance(callee, NameExpr | MemberExpr) else None
    if node is None and isinstance(callee, MemberExpr):
        node = _member(frame, callee)
    elif node is not None and "." in node.fullname and not _is_source(frame, node.fullname.rpartition(".")[0]):
        return None
    return node if isinstance(node, FuncBase | Decorator | TypeInfo) else None


def _is_source(frame: Frame, module: str) -> bool:
    tree = frame.checker.modules.get(module)
    return tree is not None and not tree.is_stub and not f"{module}.".startswith(names.LIBRARIES)
