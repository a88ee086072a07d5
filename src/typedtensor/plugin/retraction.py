"""Taking back mypy's own errors where they are only about shapes.

mypy compares shapes as nested types. It cannot do arithmetic, follow a guard or let a variable change shape, and
NumPy's stubs often give it the wrong shape. So an error that goes away when all shapes are made unknown is
dropped: the interpreter has compared those shapes itself.
"""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from mypy.errors import ErrorInfo
from mypy.nodes import (
    AssignmentExpr,
    AssignmentStmt,
    CallExpr,
    Context,
    DictExpr,
    DictionaryComprehension,
    Expression,
    ForStmt,
    IndexExpr,
    LambdaExpr,
    ListComprehension,
    ListExpr,
    MemberExpr,
    OperatorAssignmentStmt,
    OpExpr,
    ReturnStmt,
    StarExpr,
    Statement,
    TempNode,
    TupleExpr,
    YieldExpr,
)
from mypy.operators import op_methods
from mypy.server.subexpr import get_subexpressions
from mypy.subtypes import find_member, is_subtype
from mypy.types import CallableType, FunctionLike, Instance, TupleType, Type, TypedDictType, get_proper_type

from typedtensor.plugin import names
from typedtensor.plugin.flow.effects import assigned_variable
from typedtensor.plugin.flow.frame import Finding, Frame
from typedtensor.plugin.flow.objects import arguments_as, is_declared
from typedtensor.plugin.flow.survey import functions_of, start_of, targets_of
from typedtensor.plugin.lattice import as_shape, as_size
from typedtensor.plugin.types.parameters import holds_shapes, is_about_sizes, parts
from typedtensor.plugin.types.sizes import ANY, is_size
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.shapes.values import Array, Family, Items

_CODES: Final = frozenset(
    "assignment return-value arg-type call-overload operator index list-item dict-item typeddict-item misc type-var"
    " var-annotated".split()
)
_TENSORS: Final = (Family.TENSOR, Family.UNIT_VECTOR)
# The errors among `misc` that a shape can cause.
_MISC: Final = (
    "Cannot infer",
    "Invalid self argument",
    "Incompatible types in",
    "List comprehension has",
    "Generator has",
    "Value expression in dictionary",
    "Tuple index out of range",
)


class _Verdict(NamedTuple):
    """Of one comparison of types that mypy made."""

    passes_without_shapes: bool
    involves_shapes: bool


def retract_shape_complaints(frame: Frame, findings: Sequence[Finding]) -> None:
    reported = {_span(found.where) for found in findings}
    retracted = []
    for message in frame.module.messages_in(frame.scope):
        code = message.code.code if message.code else ""
        if (
            message.severity != "error"
            or code not in _CODES
            or (code == "misc" and not message.message.startswith(_MISC))
        ):
            continue
        verdicts = list(_Recheck(frame, message).verdicts(code))
        is_about_shapes = any(verdict.involves_shapes for verdict in verdicts)
        is_said_twice = code in ("misc", "index", "operator", "call-overload") and _span(message) in reported
        if is_said_twice or (is_about_shapes and all(verdict.passes_without_shapes for verdict in verdicts)):
            retracted.append(message)
    frame.module.retract(retracted)


def _span(node: Context | ErrorInfo) -> tuple[int, int, int | None, int | None]:
    return node.line, node.column, node.end_line, node.end_column


class _Recheck:
    """Makes again, without shapes, the comparisons that an error may have come from."""

    def __init__(self, frame: Frame, message: ErrorInfo) -> None:
        self._frame, self._span = frame, _span(message)
        self._type_of, self._types = frame.checker.type_of, frame.types
        statements = frame.scope.statements
        place = bisect.bisect_right(statements, (message.line, message.column), key=start_of) - 1
        self._statement = statements[max(place, 0)]

    def verdicts(self, code: str) -> Iterator[_Verdict]:
        statement = self._statement
        if code == "var-annotated":
            is_array = isinstance(statement, AssignmentStmt) and isinstance(
                self._frame.values.get(statement.rvalue), Array
            )
            yield _Verdict(is_array, is_array)
            return
        if code == "assignment" or (
            code in ("call-overload", "operator", "arg-type") and self._is_at(statement, *targets_of(statement))
        ):
            yield from self._assignments(statement)
        if (
            code == "return-value"
            and isinstance(statement, ReturnStmt)
            and statement.expr
            and self._is_at(statement, statement.expr)
        ):
            yield self._compare(statement.expr, self._result_type())
        for part in self._frame.scope.expressions_around(statement, self._span[0]):
            yield from self._expression(part, code)

    def _is_at(self, *nodes: Context | None) -> bool:
        return any(node is not None and _span(node) == self._span for node in nodes)

    def _result_type(self) -> Type | None:
        function = self._frame.scope.function
        if function is None or not isinstance(function.type, CallableType):
            return None
        awaited = arguments_as(function.type.ret_type, "typing.Awaitable") if function.is_coroutine else None
        return awaited[0] if awaited else function.type.ret_type

    def _expression(self, part: Expression, code: str) -> Iterator[_Verdict]:
        if code == "assignment":
            if isinstance(part, AssignmentExpr) and self._is_at(part, part.value):
                yield from self._assignment(part.target, part.value, self._type_of(part.value))
        elif isinstance(part, LambdaExpr):
            if code == "return-value" and self._is_at(part.expr(), part.body.body[-1]):
                typ = self._type_of(part.expr())
                yield _Verdict(typ is not None and is_about_sizes(typ), True)
        elif isinstance(part, YieldExpr):
            if part.expr is not None and code == "misc" and self._is_at(part):
                result = self._result_type()
                arguments = arguments_as(result, "typing.Iterable") or arguments_as(result, "typing.AsyncIterable")
                yield self._compare(part.expr, arguments[0] if arguments else None)
        elif code != "return-value":
            yield from self._call(part)
            yield from self._display(part)

    def _call(self, part: Expression) -> Iterator[_Verdict]:
        if isinstance(part, CallExpr) and part.analyzed is None and self._is_at(part, part.callee, *part.args):
            receiver = self._type_of(part.callee.expr) if isinstance(part.callee, MemberExpr) else None
            callee = self._type_of(part.callee)
            if (
                isinstance(part.callee, MemberExpr)
                and isinstance(receiver, Instance)
                and receiver.type.has_base(names.NDARRAY)
            ):
                yield self._method(receiver, part.callee.name, part.args, part)
            elif isinstance(callee, Instance):
                yield self._method(callee, "__call__", part.args, part)
            else:
                yield self._accepts(callee, part.args, part)
        elif isinstance(part, OpExpr) and part.op in op_methods and self._is_at(part, part.right):
            yield self._method(self._type_of(part.left), op_methods[part.op], [part.right], None)
        elif isinstance(part, IndexExpr) and self._is_at(part) and self._type_of(part) is not None:
            yield self._method(self._type_of(part.base), "__getitem__", [part.index], None)

    def _display(self, part: Expression) -> Iterator[_Verdict]:
        typ = self._type_of(part)
        items: list[tuple[Expression, Type | None]] = []
        if isinstance(typ, TypedDictType) and isinstance(part, DictExpr):
            items = [(value, typ.items.get(getattr(key, "value", ""))) for key, value in part.items]
        elif isinstance(typ, Instance) and typ.args:
            if isinstance(part, ListExpr):
                items = [(item, typ.args[0]) for item in part.items]
            elif isinstance(part, ListComprehension):
                items = [(part.generator.left_expr, typ.args[0])]
            elif isinstance(part, DictionaryComprehension):
                items = [(part.value, typ.args[-1])]
            elif isinstance(part, DictExpr):
                items = [
                    (value, typ.args[-1])
                    for key, value in part.items
                    if key and key.line == self._span[0] and key.column == self._span[1]
                ]
                yield from (self._compare(value, expected) for value, expected in items)
                return
        yield from (self._compare(item, expected) for item, expected in items if self._is_at(item))

    def _assignments(self, statement: Statement) -> Iterator[_Verdict]:
        if isinstance(statement, AssignmentStmt):
            for target in statement.lvalues:
                yield from self._assignment(target, statement.rvalue, self._type_of(statement.rvalue))
        elif isinstance(statement, OperatorAssignmentStmt) and statement.op in op_methods:
            yield self._in_place(statement)
        elif isinstance(statement, ForStmt):
            yield from self._assignment(statement.index, None, statement.inferred_item_type)
        for function in functions_of(statement):
            if isinstance(function.type, CallableType):
                for argument, typ in zip(function.arguments, function.type.arg_types, strict=True):
                    if argument.initializer is not None and self._is_at(argument.initializer):
                        yield self._compare(argument.initializer, typ)

    def _in_place(self, statement: OperatorAssignmentStmt) -> _Verdict:
        left, result = self._type_of(statement.lvalue), self._frame.values.get(statement, UNKNOWN)
        if left is None:
            return _Verdict(False, False)
        if as_size(result) is not None or (isinstance(result, Array) and result.family in _TENSORS):
            stand_in = TempNode(self._types.write(result))
            return next(self._assignment(statement.lvalue, stand_in, stand_in.type))
        return self._method(left, f"__i{op_methods[statement.op][2:]}", [statement.rvalue], None)

    def _assignment(self, target: Expression, source: Expression | None, actual: Type | None) -> Iterator[_Verdict]:
        actual = get_proper_type(actual)
        if isinstance(target, TupleExpr | ListExpr):
            if isinstance(source, TupleExpr | ListExpr) and len(source.items) == len(target.items):
                for inner, item in zip(target.items, source.items, strict=True):
                    yield from self._assignment(inner, item, self._type_of(item))
                return
            is_fixed = isinstance(actual, TupleType) and len(actual.items) == len(target.items)
            common = arguments_as(actual, "typing.Iterable") or (None,)
            for inner, typ in zip(
                target.items,
                actual.items if is_fixed and isinstance(actual, TupleType) else itertools.repeat(common[0]),
            ):
                yield from self._assignment(inner, None, typ)
        elif isinstance(target, IndexExpr):
            base = self._type_of(target.base)
            yield self._method(base, "__setitem__", [target.index, source or TempNode(actual or ANY)], None)
        elif not isinstance(target, StarExpr):
            variable = assigned_variable(self._frame, target)
            expected = self._type_of(target) or (variable.type if variable else None)
            is_free = variable is not None and (not is_declared(variable) or variable in self._frame.survey.parameters)
            if is_free and variable is not None and expected is not None and actual is not None:
                yield self._rebind(actual, variable.type or expected, expected)
            else:
                yield self._compare(source or TempNode(actual or ANY), expected)

    def _rebind(self, actual: Type, *stated: Type) -> _Verdict:
        """A variable with no annotation of its own may take another shape, and a tensor another element type."""
        read = self._types.read
        sized = [
            typ
            for typ in stated
            if is_about_sizes(typ)
            or all(is_size(get_proper_type(t)) for t in (typ.items if isinstance(typ, TupleType) else [typ]))
        ]
        if all(isinstance(v := read.inferred(typ), Array) and v.family in _TENSORS for typ in (actual, stated[0])):
            return _Verdict(True, True)
        if as_shape(read.declared(actual)) is not None and as_shape(read.declared(stated[-1])) is not None:
            return _Verdict(True, bool(sized))
        erase = self._types.erase_literals if sized and not holds_shapes(stated[-1]) else self._types.erase_integers
        return _Verdict(is_subtype(self._types.erase(actual), erase(stated[-1])), bool(sized))

    def _actual(self, expression: Expression) -> Type:
        """An expression's type without shapes. Where its integers are known, they are literals."""
        value = self._frame.values.get(expression, UNKNOWN)
        sizes = as_shape(value) if isinstance(value, Items) and not value.is_list else (value,)
        if sizes and all(isinstance(size, int) for size in sizes):
            return self._types.write(value)
        typ = expression.type if isinstance(expression, TempNode) else self._type_of(expression) or ANY
        return self._types.erase_integers(typ)

    def _compare(self, expression: Expression, expected: Type | None) -> _Verdict:
        if expected is None:
            return _Verdict(False, False)
        passes = is_subtype(self._actual(expression), self._types.erase_integers(expected))
        return _Verdict(passes, is_about_sizes(expected) or self._is_measured(expression))

    def _is_measured(self, expression: Expression) -> bool:
        """Whether an expression is, or is worked out from, an array."""
        return any(isinstance(self._frame.values.get(part), Array) for part in get_subexpressions(expression))

    def _method(
        self, receiver: Type | None, name: str, arguments: Sequence[Expression], call: CallExpr | None
    ) -> _Verdict:
        erased = get_proper_type(self._types.erase(receiver)) if receiver is not None else None
        if not isinstance(erased, Instance):
            return _Verdict(False, False)
        verdict = self._accepts(find_member(name, erased, erased), arguments, call)
        return _Verdict(verdict.passes_without_shapes, verdict.involves_shapes or is_about_sizes(erased))

    def _accepts(self, callee: Type | None, arguments: Sequence[Expression], call: CallExpr | None) -> _Verdict:
        if callee is None or any(map(self._is_plain_function, filter(self._is_at, arguments))):
            return _Verdict(False, False)
        passes = self._frame.checker.accepts(
            self._types.erase_integers(callee), list(map(self._actual, arguments)), call
        )
        return _Verdict(passes, is_about_sizes(callee) or any(map(self._is_measured, arguments)))

    def _is_plain_function(self, argument: Expression) -> bool:
        """mypy alone compares a function's signature with a `Callable`, and it can unless there is arithmetic."""
        typ = self._type_of(argument)
        if not isinstance(typ, FunctionLike) or isinstance(argument, LambdaExpr) or typ.is_type_obj():
            return False
        return not any(isinstance(part, Instance) and part.type.fullname in names.ARITHMETIC for part in parts(typ))
