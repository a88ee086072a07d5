"""What a condition says about the two paths that follow it."""

import operator
from collections.abc import Callable, Iterator
from typing import Final

from mypy.nodes import (
    AssignmentExpr,
    CallExpr,
    ComparisonExpr,
    Expression,
    IndexExpr,
    MemberExpr,
    NameExpr,
    OpExpr,
    UnaryExpr,
    Var,
)

from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.objects import type_about
from typedtensor.plugin.flow.references import declared_tensor
from typedtensor.plugin.flow.state import State, merge
from typedtensor.plugin.flow.survey import is_self, variable_of
from typedtensor.plugin.lattice import Maybe, Public, as_shape, as_size, items_of, length_of, without_none
from typedtensor.shapes.dims import UNKNOWN, Dim, Pattern, Poly, Variable, VariadicDim, variables_of
from typedtensor.shapes.unify import split
from typedtensor.values.kinds import Array, Items, Number, Other, Repeated, Sizes, Value

_ORDERS: Final[dict[str, Callable[[int, int], bool]]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NEGATIONS: Final = {"==": "!=", "<": ">=", ">": "<=", "is": "is not", "in": "not in"}
_OPPOSITES: Final = _NEGATIONS | {negation: symbol for symbol, negation in _NEGATIONS.items()}


def truth(value: Value) -> bool | None:
    """Whether a value is true, if that is known."""
    if value is None or isinstance(value, (int, str)):
        return bool(value)
    if isinstance(value, Number):
        return None if value.value is None else bool(value.value)
    length = length_of(value) if isinstance(value, (Items, Repeated)) else None
    return length > 0 if isinstance(length, int) else None


def compare(symbol: str, left: Value, right: Value) -> Value:
    """A comparison of Python's own values."""
    if symbol in ("!=", "is not", "not in"):
        result = compare(_OPPOSITES[symbol], left, right)
        return Number("bool", not result.value) if isinstance(result, Number) and result.value is not None else result
    if symbol == "is":
        return Number("bool", _is_none(left) if right is None else None)
    if symbol == "in":
        matches = [_equal(left, item) for item in right.items] if isinstance(right, Items) else [None]
        return Number("bool", True if True in matches else None if None in matches else False)
    if any(side is UNKNOWN or isinstance(side, Other) for side in (left, right)):
        return UNKNOWN  # It may be an array.
    if symbol == "==":
        return Number("bool", _equal(left, right))
    first, second = as_size(left), as_size(right)
    gap = UNKNOWN if first is None or second is None else first - second
    return Number("bool", _ORDERS[symbol](gap, 0) if isinstance(gap, int) else None)


def _is_none(value: Value) -> bool | None:
    # Code that tests a declared parameter for None does not believe the annotation, so neither does this.
    return True if value is None else None


def _equal(left: Value, right: Value) -> bool | None:
    if isinstance(left, (int, Poly)) and isinstance(right, (int, Poly)):
        gap = left - right
        return gap == 0 if isinstance(gap, int) else None
    if isinstance(left, str) and isinstance(right, str):
        return left == right
    if isinstance(left, Items) and isinstance(right, Items) and left.is_list == right.is_list:
        pairs = list(map(_equal, left.items, right.items))
        return False if False in pairs or len(left.items) != len(right.items) else None if None in pairs else True
    return None


def sizes_in(value: Value) -> Iterator[Variable | VariadicDim]:
    """The dimension variables that a value depends on."""
    if isinstance(value, Poly):
        yield from variables_of(value)
    elif isinstance(value, (Array, Sizes)):
        yield from (name for dim in value.shape for name in variables_of(dim) if name.name)
    elif isinstance(value, (Items, Repeated)):
        yield from variables_of(length_of(value))
        yield from (name for item in items_of(value) for name in sizes_in(item))
    elif isinstance(value, Other) and isinstance(value.about, Maybe):
        yield from sizes_in(value.about.value)


def branch(frame: Frame, condition: Expression) -> tuple[State, State]:
    """Evaluate a condition, and give the states where it holds and where it does not."""
    if isinstance(condition, UnaryExpr) and condition.op == "not":
        when_true, when_false = branch(frame, condition.expr)
        frame.latest = Number("bool")
        return when_false, when_true
    if isinstance(condition, OpExpr) and condition.op in ("and", "or"):
        return _connect(frame, condition)
    enclosing = frame.condition, frame.operands
    operands: dict[Expression, Value] = {}
    frame.condition, frame.operands = condition, operands
    value = frame.latest = frame.evaluate(condition)
    frame.condition, frame.operands = enclosing
    when_true, when_false = frame.state.copy(), frame.state.copy()
    if (known := truth(value)) is None:
        when_true.counters = when_false.counters = {}
        _Guard(frame, when_true, operands).assume(condition, value, True)
        _Guard(frame, when_false, operands).assume(condition, value, False)
    else:
        (when_false if known else when_true).is_reachable = False
    return when_true, when_false


def _connect(frame: Frame, condition: OpExpr) -> tuple[State, State]:
    when_true, when_false = branch(frame, condition.left)
    is_and = condition.op == "and"
    frame.state = when_true if is_and else when_false
    if frame.state.is_reachable:
        failed = frame.has_failed
        second_true, second_false = branch(frame, condition.right)
        frame.excuse_failures(failed)
        if is_and:
            when_true, when_false = second_true, _either(when_false, second_false)
        else:
            when_true, when_false = _either(when_true, second_true), second_false
    frame.latest = UNKNOWN
    return when_true, when_false


def _either(first: State, second: State) -> State:
    """After `is_scalar(x) or x.size == 1`, the size may be the only reason that the condition ever holds."""
    merged = merge(first, second)
    tied = [name for state in (first, second) if state.is_reachable for name in state.equalities]
    merged.forget(name for name in tied if name not in merged.equalities)
    return merged


class _Guard:
    """Writes into a state what follows from a simple condition's being true or false."""

    def __init__(self, frame: Frame, state: State, operands: dict[Expression, Value]) -> None:
        self._frame, self._state, self._operands = frame, state, operands

    def assume(self, condition: Expression, value: Value, holds: bool) -> None:
        if isinstance(condition, ComparisonExpr):
            if holds or len(condition.operators) == 1:
                for symbol, left, right in condition.pairwise():
                    self._relate(symbol if holds else _OPPOSITES[symbol], left, right)
        elif (size := as_size(value)) is not None:
            if not holds:
                self._state.assume_zero(size)
        elif isinstance(condition, CallExpr):
            self._assume_call(condition, holds)
        elif holds:
            self._refine(condition, without_none(value))

    def _value(self, expression: Expression) -> Value:
        return self._operands.get(expression, UNKNOWN)

    def _assume_call(self, call: CallExpr, holds: bool) -> None:
        callee = self._value(call.callee)
        name = callee.about.name if isinstance(callee, Other) and isinstance(callee.about, Public) else ""
        is_shaped = name == "typedtensor.is_shaped" and len(call.args) == 2
        if is_shaped and holds:
            tensor = declared_tensor(self._frame, type_about(self._value(call.args[1])))
            before = self._value(call.args[0])
            if tensor is not None and isinstance(before, Array):
                self._equate_shapes(before.shape, tensor.shape)
            self._refine(call.args[0], tensor or UNKNOWN)
        elif name == "numpy.array_equal" or not (name or getattr(call.callee, "fullname", "") == "builtins.isinstance"):
            # A predicate such as `is_square(m)` may say anything about its arguments' sizes.
            self._state.forget(size for argument in call.args for size in sizes_in(self._value(argument)))

    def _relate(self, symbol: str, left: Expression, right: Expression) -> None:
        first, second = self._value(left), self._value(right)
        if symbol in ("is", "is not"):
            if second is None and isinstance(first, Other) and isinstance(first.about, Maybe):
                self._refine(left, None if symbol == "is" else first.about.value)
            elif second is None and symbol == "is" and first is not UNKNOWN:
                self._refine(left, UNKNOWN)
        elif any(isinstance(side, Array) and side.shape != () for side in (first, second)):
            return
        elif symbol == "==":
            self._equate(first, second)
            self._learn(left, second)
            self._learn(right, first)
        elif symbol == "in":
            self._state.forget((*sizes_in(first), *sizes_in(second)))
        elif symbol in _ORDERS and (one := as_size(first)) is not None and (other := as_size(second)) is not None:
            gap = one - other if symbol[0] == ">" else other - one
            self._state.assume_not_negative(gap if symbol[1:] else gap - 1)

    def _equate(self, first: Value, second: Value) -> None:
        one, other = as_shape(first), as_shape(second)
        if isinstance(first, (int, Poly)) and isinstance(second, (int, Poly)):
            self._state.assume_zero(first - second)
        elif one is not None and other is not None:
            self._equate_shapes(one, other)
        elif isinstance(first, Items) and isinstance(second, Items):
            for pair in zip(first.items, second.items, strict=False):
                self._equate(*pair)
        else:
            self._state.forget((*sizes_in(first), *sizes_in(second)))

    def _equate_shapes(self, first: Pattern, second: Pattern) -> None:
        if split(first)[1] or split(second)[1]:
            if first != second:
                self._state.forget(sizes_in(Sizes(first + second)))
            return
        for one, other in zip(first, second, strict=False):
            if isinstance(one, (int, Poly)) and isinstance(other, (int, Poly)):
                self._state.assume_zero(one - other)
            else:
                self._state.forget(sizes_in(Sizes((one, other))))

    def _learn(self, expression: Expression, equal: Value) -> None:
        """Fill in unknown sizes from `x.shape == ...`, `x.shape[i] == ...`, `len(x) == ...` and `x.ndim == ...`."""
        size, axis = as_size(equal), None
        if isinstance(expression, IndexExpr) and isinstance(index := self._value(expression.index), int):
            expression, axis = expression.base, index
        if isinstance(expression, CallExpr) and getattr(expression.callee, "fullname", "") == "builtins.len":
            subject, measure, axis = expression.args[0], "shape", 0
        elif isinstance(expression, MemberExpr):
            subject, measure = expression.expr, expression.name
        else:
            return
        array = self._value(subject)
        if not isinstance(array, Array):
            return
        shape = _learnt(array.shape, measure, axis, size, as_shape(equal))
        if shape != array.shape:
            self._refine(subject, Array(shape, array.element, array.family))
            self._operands[subject] = Array(shape, array.element, array.family)

    def _refine(self, expression: Expression, value: Value) -> None:
        if isinstance(expression, AssignmentExpr):
            expression = expression.target
        variable = variable_of(expression)
        if isinstance(expression, NameExpr) and isinstance(variable, Var):
            if variable not in self._frame.survey.shared:
                self._state.variables[variable] = value
        elif isinstance(expression, MemberExpr) and is_self(expression.expr):
            self._state.attributes[expression.name] = value


def _learnt(shape: Pattern, measure: str, axis: int | None, size: Dim | None, whole: Pattern | None) -> Pattern:
    head, run, tail = split(shape)
    if measure == "ndim" and run is not None and isinstance(size, int) and len(shape) - 1 <= size <= 64:
        return shape if run.name else (*head, *[UNKNOWN] * (size - len(shape) + 1), *tail)
    if measure != "shape":
        return shape
    if axis is None:
        if whole is None or split(whole)[1] or (run is None and len(whole) != len(shape)):
            return shape
        return whole if run else tuple(new if old is UNKNOWN else old for old, new in zip(shape, whole, strict=True))
    if size is None or not -len(tail if run else head) <= axis < len(head) or shape[axis] is not UNKNOWN:
        return shape
    place = axis % len(shape)
    return (*shape[:place], size, *shape[place + 1 :])
