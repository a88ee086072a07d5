"""The comparisons of types that one of mypy's errors may have come from, found by the error's position."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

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
    GeneratorExpr,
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
    YieldFromExpr,
)
from mypy.operators import op_methods
from mypy.server.subexpr import get_subexpressions
from mypy.types import CallableType, Instance, TupleType, Type, TypedDictType, get_proper_type

from typedtensor.plugin import names
from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.loosening import assigned_variable
from typedtensor.plugin.flow.objects import arguments_as, is_declared, returned_type, type_about, yielded_type
from typedtensor.plugin.flow.survey import functions_of, start_of, targets_of
from typedtensor.plugin.types.sizes import ANY
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import Array, Family


class Flow(NamedTuple):
    """A value goes where a type is expected. `is_rebinding` if that is only the type a variable first had."""

    source: Expression
    expected: Type
    is_rebinding: bool = False


class Invocation(NamedTuple):
    """A call of a function, or of the named method of an object."""

    callee: Type
    method: str | None
    arguments: Sequence[Expression]
    call: CallExpr | None = None


Comparison: TypeAlias = Flow | Invocation


def span(node: Context | ErrorInfo) -> tuple[int, int, int | None, int | None]:
    return node.line, node.column, node.end_line, node.end_column


class Locator:
    def __init__(self, frame: Frame, error: ErrorInfo) -> None:
        self._frame, self._error = frame, error
        self._code = error.code.code if error.code else ""
        self.statement = frame.scope.statement_at((error.line, error.column))

    def is_at(self, *nodes: Context | None) -> bool:
        return any(node is not None and span(node) == span(self._error) for node in nodes)

    def comparisons(self) -> Iterator[Comparison]:
        statement, code = self.statement, self._code
        if code in ("assignment", "typeddict-item") or self.is_at(statement, *targets_of(statement)):
            yield from self._assignments(statement)
        is_return = code == "return-value" and isinstance(statement, ReturnStmt)
        if is_return and isinstance(statement, ReturnStmt) and statement.expr and self.is_at(statement, statement.expr):
            yield Flow(statement.expr, returned_type(self._frame.scope.function) or ANY)
        for part in get_subexpressions(statement):
            if not part.line <= self._error.line <= (part.end_line or part.line):
                continue
            if code == "assignment":
                if isinstance(part, AssignmentExpr) and self.is_at(part, part.value):
                    yield from self._assignment(part.target, part.value)
            elif code == "return-value":
                yield from self._lambda_result(part)
            else:
                yield from self._invocations(part)
                yield from self._items(part)

    def _type(self, expression: Expression) -> Type:
        return expression.type if isinstance(expression, TempNode) else self._frame.checker.type_of(expression) or ANY

    def _lambda_result(self, part: Expression) -> Iterator[Comparison]:
        if isinstance(part, CallExpr) and isinstance(callee := get_proper_type(self._type(part.callee)), CallableType):
            lambdas = [argument for argument in part.args if isinstance(argument, LambdaExpr)]
            if any(self.is_at(function.expr(), function.body.body[-1]) for function in lambdas):
                yield Invocation(callee, None, part.args, part)
        elif isinstance(self.statement, AssignmentStmt) and part is self.statement.rvalue:
            if isinstance(part, LambdaExpr):
                yield from self._assignments(self.statement)
        elif isinstance(self.statement, ReturnStmt) and part is self.statement.expr and isinstance(part, LambdaExpr):
            yield Flow(part, returned_type(self._frame.scope.function) or ANY)

    def _invocations(self, part: Expression) -> Iterator[Comparison]:
        if isinstance(part, CallExpr) and part.analyzed is None and self.is_at(part, part.callee, *part.args):
            callee = self._type(part.callee)
            if self._code in ("misc", "type-var"):  # mypy's attempt to solve the signature is what failed.
                callee = type_about(self._frame.values.get(part.callee, UNKNOWN)) or callee
            # For a wrong argument mypy keeps the signature as it had solved it, with what the context demanded.
            if isinstance(part.callee, MemberExpr) and part.callee.node is None and self._code != "arg-type":
                receiver = self._type(part.callee.expr)
                if isinstance(self._frame.types.read.inferred(receiver), Array):
                    yield Invocation(receiver, part.callee.name, part.args, part)
                    return
            yield Invocation(
                callee, "__call__" if isinstance(get_proper_type(callee), Instance) else None, part.args, part
            )
        elif isinstance(part, OpExpr) and part.op in op_methods and self.is_at(part, part.right):
            yield Invocation(self._type(part.left), op_methods[part.op], [part.right])
        elif isinstance(part, IndexExpr) and self.is_at(part) and part not in targets_of(self.statement):
            yield Invocation(self._type(part.base), "__getitem__", [part.index])

    def _items(self, part: Expression) -> Iterator[Comparison]:
        """The items of a display or comprehension, and yielded values."""
        typ = get_proper_type(self._type(part))
        if isinstance(part, YieldExpr) and part.expr is not None and self.is_at(part):
            yield Flow(part.expr, yielded_type(self._frame.scope.function) or ANY)
        elif isinstance(part, YieldFromExpr) and self.is_at(part):
            yield Flow(self._unpacked(part.expr, 1)[0], yielded_type(self._frame.scope.function) or ANY)
        elif isinstance(typ, TypedDictType) and isinstance(part, DictExpr):
            values = [(getattr(key, "value", ""), value) for key, value in part.items if self.is_at(value)]
            yield from (Flow(value, typ.items.get(key, ANY)) for key, value in values)
        elif isinstance(typ, Instance) and typ.args:
            yield from (
                Flow(item, typ.args[-1] if is_value else typ.args[0]) for item, is_value in self._contents(part)
            )

    def _contents(self, part: Expression) -> Iterator[tuple[Expression, bool]]:
        if isinstance(part, DictExpr):
            for key, value in part.items:
                if key is not None and start_of(key) == (self._error.line, self._error.column):
                    yield from ((key, False), (value, True))
        elif isinstance(part, DictionaryComprehension) and self.is_at(part.value):
            yield part.value, True
        elif isinstance(part, (ListComprehension, GeneratorExpr)):
            item = (part if isinstance(part, GeneratorExpr) else part.generator).left_expr
            yield from [(item, False)] * self.is_at(item)
        elif isinstance(part, ListExpr):
            yield from ((item, False) for item in part.items if self.is_at(item))

    def _assignments(self, statement: Statement) -> Iterator[Comparison]:
        if isinstance(statement, AssignmentStmt):
            for target in statement.lvalues:
                yield from self._assignment(target, statement.rvalue)
        elif isinstance(statement, OperatorAssignmentStmt):
            result = self._frame.values.get(statement, UNKNOWN)
            if isinstance(result, Array) and result.family is Family.NDARRAY:
                yield Invocation(self._type(statement.lvalue), f"__i{op_methods[statement.op][2:]}", [statement.rvalue])
            elif result is not UNKNOWN:
                types = self._frame.types
                yield from self._assignment(statement.lvalue, TempNode(types.erase_literals(types.write(result))))
        elif isinstance(statement, ForStmt):
            yield from self._assignment(statement.index, TempNode(statement.inferred_item_type or ANY))
        for function in functions_of(statement):
            if isinstance(function.type, CallableType):
                for argument, typ in zip(function.arguments, function.type.arg_types, strict=True):
                    if argument.initializer is not None and self.is_at(argument.initializer):
                        yield Flow(argument.initializer, typ)

    def _assignment(self, target: Expression, source: Expression) -> Iterator[Comparison]:
        if isinstance(target, (TupleExpr, ListExpr)):
            for inner, item in zip(target.items, self._unpacked(source, len(target.items)), strict=True):
                yield from self._assignment(inner, item)
        elif isinstance(target, IndexExpr) and isinstance(
            record := get_proper_type(self._type(target.base)), TypedDictType
        ):
            yield Flow(source, record.items.get(getattr(target.index, "value", ""), ANY))
        elif isinstance(target, IndexExpr):
            yield Invocation(self._type(target.base), "__setitem__", [target.index, source])
        elif not isinstance(target, StarExpr):
            variable = assigned_variable(self._frame, target)
            expected = self._frame.checker.type_of(target) or (variable and variable.type) or ANY
            is_free = variable is not None and (not is_declared(variable) or variable in self._frame.survey.parameters)
            yield Flow(source, expected, is_free)

    def _unpacked(self, source: Expression, count: int) -> Sequence[Expression]:
        if isinstance(source, (TupleExpr, ListExpr)) and len(source.items) == count:
            return source.items
        typ = get_proper_type(self._type(source))
        if isinstance(typ, TupleType) and len(typ.items) == count:
            return [TempNode(item) for item in typ.items]
        if isinstance(typ, Instance) and typ.type.fullname == names.NDARRAY:
            sizes = self._frame.types.sizes
            return [
                TempNode(typ.copy_modified(args=[sizes.instance("builtins.tuple", sizes.int), typ.args[1]]))
            ] * count
        return [TempNode((arguments_as(typ, "typing.Iterable") or (ANY,))[0])] * count
