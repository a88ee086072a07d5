"""The comparisons of types that one of mypy's errors may have come from, found by the error's position."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias, TypeGuard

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
    MypyFile,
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
from mypy.types import CallableType, Instance, TupleType, Type, TypedDictType, UnionType, get_proper_type

from typedtensor.plugin.bodies import Body
from typedtensor.plugin.findings import span_of
from typedtensor.plugin.internals.checker import get_subexpressions
from typedtensor.plugin.internals.messages import Message, code_of
from typedtensor.plugin.module import Module
from typedtensor.plugin.syntax import functions_of, targets_of
from typedtensor.plugin.types.sizes import ANY


class Flow(NamedTuple):
    """A value goes where a type is expected. `target` is the variable that it is assigned to, if it is."""

    source: Expression
    expected: Type
    target: Expression | None = None


class Invocation(NamedTuple):
    """A call of a function, or of the named method of an object. `node` is the whole operation."""

    node: Context
    callee: Expression
    method: str | None
    arguments: Sequence[Expression]
    has_failed: bool = False
    """Whether it is known to be the one that failed, though a check of the arguments' types alone may pass."""


Comparison: TypeAlias = Flow | Invocation


class Locator:
    def __init__(self, module: Module, body: Body, statement: Statement, error: Message) -> None:
        self._module, self._body, self._error = module, body, error
        self._code = code_of(error)
        self.statement = statement

    def is_at(self, *nodes: Context | None) -> bool:
        """Some nodes have no end, and an error there has one that mypy made up."""
        error = span_of(self._error)
        spans = (span_of(node) for node in nodes if node is not None)
        return any(span == error or (span[2] is None and span[:2] == error[:2]) for span in spans)

    def comparisons(self) -> Iterator[Comparison]:
        statement, code = self.statement, self._code
        if code in ("assignment", "typeddict-item") or self.is_at(statement, *targets_of(statement)):
            yield from self._assignments(statement)
        is_return = code == "return-value" and isinstance(statement, ReturnStmt)
        if is_return and isinstance(statement, ReturnStmt) and statement.expr and self.is_at(statement, statement.expr):
            yield Flow(statement.expr, self._body.returned_type or ANY)
        parts = get_subexpressions(statement)
        given_to_numpy = {each: part for part in parts if _calls_numpy(part) for each in part.args}
        for part in parts:
            if not part.line <= self._error.line <= (part.end_line or part.line):
                continue
            if code == "assignment":
                if isinstance(part, AssignmentExpr) and self.is_at(part, part.value):
                    yield from self._assignment(part.target, part.value)
            elif code == "return-value":
                yield from self._lambda_result(part)
            else:
                yield from self._invocations(part)
                yield from (
                    self._list_argument(given_to_numpy[part], part) if part in given_to_numpy else self._items(part)
                )

    def _type(self, expression: Expression) -> Type:
        return self._module.checker.type_of(expression) or ANY

    def _lambda_result(self, part: Expression) -> Iterator[Comparison]:
        if isinstance(part, CallExpr):
            lambdas = [argument for argument in part.args if isinstance(argument, LambdaExpr)]
            if any(self.is_at(function.expr(), function.body.body[-1]) for function in lambdas):
                yield _call(part)
        elif isinstance(self.statement, AssignmentStmt) and part is self.statement.rvalue:
            if isinstance(part, LambdaExpr):
                yield from self._assignments(self.statement)
        elif isinstance(self.statement, ReturnStmt) and part is self.statement.expr and isinstance(part, LambdaExpr):
            yield Flow(part, self._body.returned_type or ANY)

    def _invocations(self, part: Expression) -> Iterator[Comparison]:
        if isinstance(part, CallExpr) and part.analyzed is None and self.is_at(part, part.callee, *part.args):
            yield _call(part)
        elif isinstance(part, OpExpr) and part.op in op_methods and self.is_at(part, part.right):
            yield Invocation(part, part.left, op_methods[part.op], [part.right])
        elif isinstance(part, IndexExpr) and self.is_at(part) and part not in targets_of(self.statement):
            yield Invocation(part, part.base, "__getitem__", [part.index])

    def _list_argument(self, call: CallExpr, argument: Expression) -> Iterator[Comparison]:
        """mypy holds the items of a list to the shape that is wanted of NumPy's result, which is not theirs."""
        if isinstance(argument, (ListExpr, ListComprehension)) and any(self._items(argument)):
            items = argument.items if isinstance(argument, ListExpr) else [argument.generator.left_expr]
            item = UnionType.make_union([self._body.erase(self._type(each)) for each in items])
            listed = self._like(argument, self._body.refine.sizes.instance("builtins.list", item))
            arguments = [listed if each is argument else each for each in call.args]
            yield Invocation(call, call.callee, None, arguments, has_failed=True)

    def _items(self, part: Expression) -> Iterator[Comparison]:
        """The items of a display or comprehension, and yielded values."""
        typ = get_proper_type(self._type(part))
        if isinstance(part, YieldExpr) and part.expr is not None and self.is_at(part):
            yield Flow(part.expr, self._body.yielded_type or ANY)
        elif isinstance(part, YieldFromExpr) and self.is_at(part):
            yield Flow(
                self._like(part.expr, self._module.checker.item_type_of(part.expr)), self._body.yielded_type or ANY
            )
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
                if key is not None and (key.line, key.column) == (self._error.line, self._error.column):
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
            target, method = statement.lvalue, op_methods[statement.op]
            left = get_proper_type(self._type(target))
            if isinstance(left, Instance) and left.type.has_readable_member(f"__i{method[2:]}"):
                yield Invocation(statement, target, f"__i{method[2:]}", [statement.rvalue])
            elif self._code == "assignment":
                yield Flow(
                    self._like(target, self._module.checker.type_of_operation(target, method, statement.rvalue)),
                    left,
                    target,
                )
        elif isinstance(statement, ForStmt):
            yield from self._assignment(
                statement.index, self._like(statement.index, statement.inferred_item_type or ANY)
            )
        for function in functions_of(statement):
            if isinstance(function.type, CallableType):
                for argument, typ in zip(function.arguments, function.type.arg_types, strict=True):
                    if argument.initializer is not None and self.is_at(argument.initializer):
                        yield Flow(argument.initializer, typ)

    def _assignment(self, target: Expression, source: Expression) -> Iterator[Comparison]:
        if isinstance(target, (TupleExpr, ListExpr)):
            for inner, item in zip(target.items, self._unpacked(source, target.items), strict=True):
                yield from self._assignment(inner, item)
        elif isinstance(target, IndexExpr):
            if isinstance(record := get_proper_type(self._type(target.base)), TypedDictType):
                yield Flow(source, record.items.get(getattr(target.index, "value", ""), ANY))
            else:
                yield Invocation(target, target.base, "__setitem__", [target.index, source])
        elif not isinstance(target, StarExpr):
            variable = self._body.variable(target)
            yield Flow(source, self._module.checker.type_of(target) or (variable and variable.type) or ANY, target)

    def _unpacked(self, source: Expression, targets: Sequence[Expression]) -> Sequence[Expression]:
        if isinstance(source, (TupleExpr, ListExpr)) and len(source.items) == len(targets):
            return source.items
        typ = get_proper_type(self._type(source))
        if isinstance(typ, TupleType) and len(typ.items) == len(targets):
            return list(map(self._like, targets, typ.items))
        return [self._like(target, self._module.checker.item_type_of(source)) for target in targets]

    def _like(self, target: Expression, typ: Type) -> Expression:
        """A value that has no expression of its own. It stands at its target, where the engine observes it."""
        node = TempNode(typ)
        node.set_line(target)
        return node


def _calls_numpy(node: Expression) -> TypeGuard[CallExpr]:
    return isinstance(node, CallExpr) and getattr(node.callee, "fullname", "").startswith("numpy.")


def _call(call: CallExpr) -> Invocation:
    callee = call.callee
    if (
        isinstance(callee, MemberExpr)
        and callee.node is None
        and not isinstance(getattr(callee.expr, "node", None), MypyFile)
    ):
        return Invocation(call, callee.expr, callee.name, call.args)
    return Invocation(call, callee, None, call.args)
