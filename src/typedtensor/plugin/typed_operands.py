"""The last resort for a tensor operation: its row, applied to what mypy's types say of the operands.

The engine knows no element type but NumPy's, and loses a tensor in code that it does not follow, where mypy still has
a declared type. A tensor's type can be believed, as its shape comes of annotations and rows alone.
"""

from typing import NamedTuple

from mypy.nodes import CallExpr, Context, EllipsisExpr, Expression, ListExpr, SliceExpr, StarExpr, TupleExpr
from mypy.plugin import FunctionContext, MethodContext
from mypy.types import Instance, NoneType, ProperType, Type, get_proper_type

from typedtensor.libraries import AnyRow, find_attribute, find_row
from typedtensor.plugin import names
from typedtensor.plugin.findings import span_of
from typedtensor.plugin.internals.messages import Scopes, Span
from typedtensor.plugin.module import Module
from typedtensor.plugin.types.refining import read_tensor
from typedtensor.plugin.types.sizes import ANY
from typedtensor.plugin.values import has_known_sizes
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import Array, External, Family, Items, Number, Repeated, Slice, Value


class Operation(NamedTuple):
    fullname: str
    node: Context
    receiver: Type | None
    call: FunctionContext | MethodContext | None = None
    """None for an attribute, and for iteration."""


class _Argument(NamedTuple):
    keyword: str | None
    expression: Expression
    type: Type


class TypedOperands:
    def __init__(self, module: Module) -> None:
        self._module = module
        self.rejected: dict[Span, tuple[ShapeError, Scopes]] = {}
        """The operations that the engine could not check, and that mypy without the plugin would have rejected."""

    def result(self, operation: Operation) -> Value:
        receiver = read_tensor(operation.receiver, self._module.elements)
        row, arguments = self._row(operation, receiver), _arguments(operation)
        if row is None or arguments is None:
            return UNKNOWN
        values = [self._operand(argument.expression, argument.type, receiver) for argument in arguments]
        given = list(zip(arguments, values, strict=True))
        positional = [value for argument, value in given if argument.keyword is None]
        keywords = {argument.keyword: value for argument, value in given if argument.keyword}
        try:
            return row((*[receiver] * bool(receiver), *positional), keywords)
        except ShapeError as error:
            if self._is_unchecked(operation) and not self._fits_written_signature(operation, arguments):
                self.rejected[span_of(operation.node)] = error, self._module.current_body().scopes
            return UNKNOWN

    def _row(self, operation: Operation, receiver: Array | None) -> AnyRow | None:
        if receiver is None:
            name = None if operation.receiver else names.public_name(operation.fullname, self._module.checker.modules)
            return find_row(name) if name else None
        member = operation.fullname.rpartition(".")[2]
        find = find_row if operation.call or member == "__iter__" else find_attribute
        inherited = find(f"{Family.TENSOR}.{member}") if receiver.family is Family.UNIT_VECTOR else None
        return find(f"{receiver.family}.{member}") or inherited

    def _operand(self, expression: Expression, typ: Type | None, receiver: Array | None) -> Value:
        module, typ = self._module, get_proper_type(typ)
        if tensor := read_tensor(typ, module.elements):
            return tensor
        if isinstance(expression, (ListExpr, TupleExpr)) and not any(type(i) is StarExpr for i in expression.items):
            items = (self._operand(item, module.checker.type_of(item), receiver) for item in expression.items)
            return Items(tuple(items), isinstance(expression, ListExpr))
        if isinstance(expression, SliceExpr):
            bounds = expression.begin_index, expression.end_index, expression.stride
            return Slice(*(_for_rows(module.findings.value(bound)) if bound else None for bound in bounds))
        if isinstance(expression, EllipsisExpr) or isinstance(typ, NoneType):
            return None if isinstance(typ, NoneType) else ...
        value = _for_rows(module.findings.value(expression))
        is_scalar = typ is not None and (_is_number_class(typ) or (receiver is not None and typ == receiver.element))
        is_vague = value is UNKNOWN or value == Number(None)
        return Number(module.elements.read(typ)) if typ and is_scalar and is_vague else value

    def _is_unchecked(self, operation: Operation) -> bool:
        """Whether the engine came to an operation without the shape of some tensor in it."""
        findings, type_of, node = self._module.findings, self._module.checker.type_of, operation.node
        if operation.call is None or not findings.was_run(node) or findings.fails_within(node):
            return False
        operands = [getattr(node, "left", None), getattr(getattr(node, "callee", None), "expr", None)]
        operands += [getattr(node, "right", None), *(node.args if isinstance(node, CallExpr) else ())]
        return any(
            read_tensor(type_of(operand), self._module.elements) and not has_known_sizes(findings.value(operand))
            for operand in operands
            if operand is not None
        )

    def _fits_written_signature(self, operation: Operation, arguments: list[_Argument]) -> bool:
        checker, types = self._module.checker, [argument.type for argument in arguments]
        call = operation.node if isinstance(operation.node, CallExpr) else None
        with self._module.libraries.with_shapes():
            if operation.receiver is not None:
                return checker.accepts(operation.receiver, operation.fullname.rpartition(".")[2], types, call)
            return call is None or checker.accepts(checker.unsolved_type_of(call.callee), None, types, call)


def _arguments(operation: Operation) -> list[_Argument] | None:
    """In the order of the call. None if any is unpacked."""
    call, node = operation.call, operation.node
    if call is None:
        return []
    types = {
        expression: typ
        for expressions, found in zip(call.args, call.arg_types, strict=True)
        for expression, typ in zip(expressions, found, strict=True)
    }
    if not isinstance(node, CallExpr):
        return [_Argument(None, expression, typ) for expression, typ in types.items()]
    if any(kind.is_star() for kind in node.arg_kinds):
        return None
    return [_Argument(name, each, types.get(each, ANY)) for name, each in zip(node.arg_names, node.args, strict=True)]


def _for_rows(value: Value) -> Value:
    match value:
        case External():
            return UNKNOWN
        case Items(items, is_list):
            return Items(tuple(map(_for_rows, items)), is_list)
        case Repeated(item, length, is_list):
            return Repeated(_for_rows(item), length, is_list)
    return value


def _is_number_class(typ: ProperType) -> bool:
    """Whether instances are scalars, as those of `float` and `Fraction` are."""
    if not isinstance(typ, Instance):
        return False
    is_container = any(map(typ.type.get, ("__len__", "__getitem__", "__array__")))
    return not is_container and all(map(typ.type.get, ("__mul__", "__rmul__", "__add__")))
