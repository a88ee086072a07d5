"""The values of arithmetic, comparisons, `and`, `or` and conditional expressions."""

import itertools
import operator
from collections.abc import Callable
from typing import Any, Final

from mypy.nodes import (
    ComparisonExpr,
    ConditionalExpr,
    Context,
    Expression,
    OperatorAssignmentStmt,
    OpExpr,
    UnaryExpr,
)
from mypy.operators import op_methods, reverse_op_methods, unary_op_methods

from typedtensor.plugin.flow.calls import call_method
from typedtensor.plugin.flow.frame import Frame, evaluates
from typedtensor.plugin.flow.guards import branch, compare, sizes_in, truth
from typedtensor.plugin.flow.objects import type_about
from typedtensor.plugin.flow.rows import apply_method, member_row_name
from typedtensor.plugin.flow.sequences import concatenate, repeat
from typedtensor.plugin.flow.state import State, merge
from typedtensor.plugin.lattice import as_size, from_size, is_list, join_all, without_none
from typedtensor.shapes.dims import ANY_SHAPE, MAX_DEGREE, MAX_MAGNITUDE, UNKNOWN, Dim, product
from typedtensor.values.kinds import SOME_INT, Array, Family, Items, Number, Repeated, Sizes, Value

_ARITHMETIC: Final[dict[str, Callable[[Any, Any], Any]]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "/": operator.truediv,
}
_WIDENING: Final = ("bool", "int64", "float64", "complex128")
_SOME_BOOL: Final = Number("bool")


@evaluates(OpExpr)
def _binary(frame: Frame, expression: OpExpr) -> Value:
    if expression.analyzed is not None:
        return UNKNOWN
    if expression.op in ("and", "or"):
        return _short_circuit(frame, expression)
    left, right = frame.evaluate(expression.left), frame.evaluate(expression.right)
    return _operate(frame, expression, expression.op, left, right, expression.right)


@evaluates(OperatorAssignmentStmt)
def _in_place(frame: Frame, statement: OperatorAssignmentStmt) -> Value:
    left, right = frame.evaluate(statement.lvalue), frame.evaluate(statement.rvalue)
    method = f"__i{op_methods[statement.op][2:]}"
    if isinstance(left, Array) and member_row_name(left, method):
        result = apply_method(frame, statement, left, method, right)
        # An array keeps its shape, but one of NumPy's scalars is replaced.
        return left if result is UNKNOWN and left.shape not in ((), ANY_SHAPE) else result
    if is_list(left) and statement.op == "+":
        return concatenate([left, right], as_list=True)
    return _operate(frame, statement, statement.op, left, right, statement.rvalue)


def _operate(frame: Frame, where: Context, symbol: str, left: Value, right: Value, operand: Expression) -> Value:
    method = op_methods[symbol]
    if isinstance(right, Array) and (not isinstance(left, Array) or _defers(left, right)):
        if type_about(left) is not None and right.family is Family.NDARRAY:
            return call_method(frame, where, left, method, [(operand, right)])
        if isinstance(left, (Items, Repeated)) and right.shape == () and symbol == "*":
            return UNKNOWN  # A NumPy integer repeats a list.
        return apply_method(frame, where, right, reverse_op_methods[method], left)
    if isinstance(left, Array):
        if isinstance(right, (Items, Repeated)) and left.shape == () and symbol == "*":
            return UNKNOWN
        return apply_method(frame, where, left, method, right)
    if isinstance(left, (Items, Repeated, Sizes)) or isinstance(right, (Items, Repeated, Sizes)):
        return _on_sequences(symbol, left, right)
    if type_about(left) is not None:
        return call_method(frame, where, left, method, [(operand, right)])
    return _on_numbers(symbol, left, right)


def _defers(left: Array, right: Array) -> bool:
    """Whether one of NumPy's scalars hands an operator over to the tensor on its right."""
    return left.family is Family.NDARRAY and left.shape == () and right.family in (Family.TENSOR, Family.UNIT_VECTOR)


def _on_sequences(symbol: str, left: Value, right: Value) -> Value:
    if symbol == "+" and all(isinstance(side, (Items, Repeated, Sizes)) for side in (left, right)):
        return concatenate([left, right], is_list(left))
    for sequence, count in ((left, as_size(right)), (right, as_size(left))):
        if symbol == "*" and isinstance(sequence, (Items, Repeated)) and count is not None:
            return repeat(sequence, count)
    return UNKNOWN


def _on_numbers(symbol: str, left: Value, right: Value) -> Value:
    first, second = as_size(left), as_size(right)
    if first is not None and second is not None and symbol != "/":
        return _on_sizes(symbol, first, second)
    one, other = _as_number(left), _as_number(right)
    if one is None or other is None or one.element not in _WIDENING or other.element not in _WIDENING:
        return UNKNOWN
    floor = "float64" if symbol == "/" else "bool" if symbol in "&|^" else "int64"
    element = _WIDENING[max(map(_WIDENING.index, (str(one.element), str(other.element), floor)))]
    if element == "float64" and symbol in _ARITHMETIC and one.value is not None and other.value:
        return Number(element, float(_ARITHMETIC[symbol](one.value, other.value)))
    return Number(element)


def _as_number(value: Value) -> Number | None:
    if as_size(value) is not None:
        return Number("int64", value if isinstance(value, int) else None)
    return value if isinstance(value, Number) else None


def _on_sizes(symbol: str, left: Dim, right: Dim) -> Value:
    result: Dim = UNKNOWN
    if symbol in _ARITHMETIC and (right != 0 or symbol in "+-*"):
        result = _ARITHMETIC[symbol](left, right)
    elif symbol == "**" and isinstance(right, int):
        if right < 0:
            return Number("float64")
        result = product([left] * right) if right <= 4 * MAX_DEGREE else UNKNOWN
    elif symbol in ("<<", ">>") and isinstance(right, int) and 0 <= right <= 64:
        result = left * (1 << right) if symbol == "<<" else left // (1 << right)
    return SOME_INT if isinstance(result, int) and abs(result) > MAX_MAGNITUDE else from_size(result)


@evaluates(UnaryExpr)
def _unary(frame: Frame, expression: UnaryExpr) -> Value:
    value = frame.evaluate(expression.expr)
    if expression.op == "not":
        known = truth(value)
        frame.state.forget(sizes_in(value) if as_size(value) is not None else ())
        return Number("bool", None if known is None else not known)
    if isinstance(value, Array):
        return apply_method(frame, expression, value, unary_op_methods[expression.op])
    if (size := as_size(value)) is not None:
        return from_size({"-": -size, "+": size, "~": -size - 1}[expression.op])
    if not isinstance(value, Number) or value.element == "bool":
        return SOME_INT if isinstance(value, Number) else UNKNOWN
    return Number(value.element, value.value if expression.op == "+" or value.value is None else -value.value)


@evaluates(ComparisonExpr)
def _comparison(frame: Frame, expression: ComparisonExpr) -> Value:
    """A comparison whose result is kept. Those that steer a branch are `guards.branch`'s."""
    operands = [frame.evaluate(operand) for operand in expression.operands]
    results = []
    for symbol, (left, right) in zip(expression.operators, itertools.pairwise(operands), strict=True):
        if symbol in op_methods and symbol != "in" and (isinstance(left, Array) or isinstance(right, Array)):
            results.append(_operate(frame, expression, symbol, left, right, expression.operands[1]))
        else:
            results.append(compare(symbol, left, right))
            if frame.condition is not expression and results[-1] in (_SOME_BOOL, UNKNOWN):
                # The result may guard anything from here on.
                frame.state.forget(
                    name for side in (left, right) if not isinstance(side, Array) for name in sizes_in(side)
                )
    if len(results) == 1:
        return results[0]
    truths = [truth(result) for result in results]
    return Number("bool", False if False in truths else None if None in truths else True)


def _short_circuit(frame: Frame, expression: OpExpr) -> Value:
    counters = frame.state.counters
    when_true, when_false = branch(frame, expression.left)
    goes_on, stops = (when_true, when_false) if expression.op == "and" else (when_false, when_true)
    left = frame.latest
    if expression.op == "or":
        left = without_none(left)
    return _either(frame, counters, [(stops, None, left), (goes_on, expression.right, UNKNOWN)])


@evaluates(ConditionalExpr)
def _conditional(frame: Frame, expression: ConditionalExpr) -> Value:
    counters = frame.state.counters
    when_true, when_false = branch(frame, expression.cond)
    return _either(
        frame, counters, [(when_true, expression.if_expr, UNKNOWN), (when_false, expression.else_expr, UNKNOWN)]
    )


def _either(frame: Frame, counters: Any, paths: list[tuple[State, Expression | None, Value]]) -> Value:
    """The value of whichever path is taken: that of its expression, or one that is already known."""
    values, ends, failed = [], [], frame.has_failed
    for state, expression, known in paths:
        if state.is_reachable:
            frame.state = state
            values.append(known if expression is None else frame.evaluate(expression))
            ends.append(frame.state)
    frame.state = merge(*ends)
    frame.excuse_failures(failed)
    frame.state.counters = counters
    return join_all(values)
