"""Arithmetic and the other binary and unary operators."""

import ast
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, Final

from typedtensor.engine.dictionaries import updated
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.members import class_member
from typedtensor.engine.rows import apply_method, member_row_name
from typedtensor.engine.sequences import concatenate, repeat
from typedtensor.engine.unknowns import unknown_from
from typedtensor.shapes.dims import ANY_SHAPE, MAX_DEGREE, UNKNOWN, Dim, Poly, product
from typedtensor.values.array_likes import converted
from typedtensor.values.kinds import (
    LOST,
    SOME_INT,
    SOME_TEXT,
    SPARSE,
    Array,
    External,
    Family,
    Items,
    Number,
    OneOf,
    Repeated,
    Sizes,
    Untracked,
    Value,
)
from typedtensor.values.objects import (
    ABSENT,
    CONTENT,
    Class,
    DictObject,
    Function,
    Instance,
    ListObject,
    Subscripted,
    TypeVariable,
)
from typedtensor.values.sequences import as_size, from_size

SYMBOLS: Final[dict[type, str]] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.MatMult: "@", ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"},
}
_METHODS: Final = {
    **{"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow", "@": "matmul"},
    **{"<<": "lshift", ">>": "rshift", "&": "and", "|": "or", "^": "xor"},
}
_PYTHON: Final[dict[str, Callable[[Any, Any], Any]]] = {
    symbol: getattr(operator, f"__{method}__") for symbol, method in _METHODS.items()
}
_UNARY: Final[dict[type, str]] = {ast.USub: "__neg__", ast.UAdd: "__pos__", ast.Invert: "__invert__"}
_WIDENING: Final = ("bool", "int64", "float64", "complex128")
_NUMBERS: Final = frozenset((int, Poly, Number))
_PLAIN: Final = _NUMBERS | {Untracked}
_SEQUENCES: Final = (Items, Repeated, Sizes, ListObject)
_TYPES: Final = (Class, Subscripted, TypeVariable, External)
_LONGEST_TEXT: Final = 10_000
_NOT_IMPLEMENTED: Final = External("builtins.NotImplemented")


def operate(frame: Frame, symbol: str, left: Value, right: Value, node: ast.AST) -> Value:
    if type(left) in _NUMBERS and type(right) in _NUMBERS:
        return _on_numbers(symbol, left, right)
    if type(left) in _PLAIN and type(right) in _PLAIN:
        return _unknown_from_both(left, right)
    if type(left) is OneOf:
        return frame.for_present(left, partial(operate, frame, symbol, right=right, node=node))
    if type(right) is OneOf:
        return frame.for_present(right, partial(operate, frame, symbol, left, node=node))
    method = _METHODS[symbol]
    if _has_class(left) or _has_class(right):
        return on_objects(frame, f"__{method}__", f"__r{method}__", left, right, node)
    if type(left) is Array or type(right) is Array:
        scalars = (scalar for sequence, scalar in _both(left, right) if _may_be_sequence(sequence))
        if symbol == "*" and any(type(scalar) is Array and scalar.shape == () for scalar in scalars):
            return LOST  # An integer of NumPy's repeats a list.
        return on_arrays(frame, f"__{method}__", f"__r{method}__", left, right, node)
    if converted(left) or converted(right):
        return _unknown_result(frame, left, right)
    if symbol == "|" and any(isinstance(side, _TYPES) or side is None for side in (left, right)):
        return Subscripted(External("typing.Union"), (left, right))
    if type(left) is str or type(right) is str or SOME_TEXT in (left, right):
        return _on_text(frame, symbol, left, right)
    if isinstance(left, _SEQUENCES) or isinstance(right, _SEQUENCES):
        return _on_sequences(frame, symbol, left, right)
    if symbol == "|" and type(left) is DictObject and type(right) is DictObject:
        return frame.run.new_dict(updated(frame, left.content, right.content))
    return _unknown_result(frame, left, right)


def _may_be_sequence(value: Value) -> bool:
    return isinstance(value, _SEQUENCES) or converted(value) is not None


def _both(left: Value, right: Value) -> tuple[tuple[Value, Value], ...]:
    return (left, right), (right, left)


def _unknown_result(frame: Frame, left: Value, right: Value) -> Value:
    """The result may hold whatever the operands hold."""
    for side in (left, right):
        frame.run.escape(side.slots[CONTENT] if isinstance(side, (ListObject, DictObject)) else side)
    return _unknown_from_both(left, right)


def _unknown_from_both(left: Value, right: Value) -> Value:
    unknown = unknown_from(left, right)
    is_number = _is_number(left) and _is_number(right)
    return Untracked(unknown.reasons, "number", unknown.guards) if is_number else unknown


def _is_number(value: Value) -> bool:
    return value.hint == "number" if type(value) is Untracked else type(value) in _NUMBERS


def _has_class(value: Value) -> bool:
    return type(value) is Instance or (type(value) is Items and value.cls is not None and _has_operators(value))


def _has_operators(record: Items) -> bool:
    assert isinstance(record.cls, Class)
    names = (name for ancestor in record.cls.mro for name in ancestor.slots if type(name) is str)
    return any(name.strip("_").removeprefix("r") in _METHODS.values() for name in names)


def on_objects(frame: Frame, method: str, reflected: str, left: Value, right: Value, node: ast.AST) -> Value:
    """An operator of which an operand is of one of the program's own classes."""
    if _has_class(left):
        result = frame.call_method(left, method, node, right)
        if result is not ABSENT and result != _NOT_IMPLEMENTED:
            return result
    elif type(left) is Untracked or (type(left) is Array and not _takes_over(right)):
        return unknown_from(left)
    result = frame.call_method(right, reflected, node, left) if _has_class(right) else LOST
    return LOST if result is ABSENT or result == _NOT_IMPLEMENTED else result


def _takes_over(value: Value) -> bool:
    """Whether an object has told arrays to leave operators to it."""
    return type(value) is Instance and class_member(value.cls, "__array_ufunc__") is None


def on_arrays(frame: Frame, method: str, reflected: str, left: Value, right: Value, node: ast.AST) -> Value:
    left, right = _as_operand(left, right), _as_operand(right, left)
    if type(right) is Array and (type(left) is not Array or _defers(left, right)):
        return apply_method(frame, node, right, reflected, left)
    assert isinstance(left, Array)
    return apply_method(frame, node, left, method, right)


def _as_operand(value: Value, other: Value) -> Value:
    """An unknown number, or array of them, beside an array."""
    if type(value) is Untracked and value.hint == "number" and type(other) is Array:
        return Array(ANY_SHAPE, None, other.family)
    return value


def _defers(left: Array, right: Array) -> bool:
    """Whether NumPy hands an operator over to the array of another library on its right."""
    if right.family in SPARSE:
        return left.family in (Family.NDARRAY, Family.MATRIX)
    return left.family is Family.NDARRAY and left.shape == () and right.family is not Family.NDARRAY


def operate_in_place(frame: Frame, symbol: str, left: Value, right: Value, node: ast.AST) -> Value:
    method = f"__i{_METHODS[symbol]}__"
    if type(left) is OneOf:
        return frame.for_present(left, lambda member: operate_in_place(frame, symbol, member, right, node))
    is_sparse = type(right) is Array and right.family in SPARSE  # NumPy then makes a new array.
    if type(left) is Array and not is_sparse and member_row_name(left.family, method):
        result = apply_method(frame, node, left, method, right)
        # An array keeps its shape, but one of NumPy's scalars is replaced.
        return left if type(result) is Untracked and left.shape not in ((), ANY_SHAPE) else result
    if type(left) is ListObject and symbol in "+*":
        if symbol == "+":
            content = concatenate(frame, [left.content, frame.iterate(right, node)], is_list=True)
        else:
            content = repeat(frame, left.content, UNKNOWN if (count := as_size(right)) is None else count)
        frame.run.update(left, CONTENT, content)
        return left
    if type(left) is DictObject:
        frame.call(External("builtins.dict.update"), Call(node, (left, right)))
        return left
    if type(left) is Instance and type(class_member(left.cls, method)) is Function:
        return frame.call_method(left, method, node, right)
    return operate(frame, symbol, left, right, node)


def _on_text(frame: Frame, symbol: str, left: Value, right: Value) -> Value:
    if type(left) is str:
        if symbol == "+" and type(right) is str and len(left) + len(right) <= _LONGEST_TEXT:
            return left + right
        if symbol == "*" and type(right) is int and len(left) * right <= _LONGEST_TEXT:
            return left * right
        given = right.items if type(right) is Items else (right,)
        if symbol == "%" and all(type(item) in (int, str) for item in given):
            parts = left.replace("%d", "%s").replace("%i", "%s").split("%s")
            if len(parts) == len(given) + 1 and not any("%" in part for part in parts):
                return "".join(f"{part}{item}" for part, item in zip(parts, (*given, ""), strict=True))
    is_text = symbol == "%" or all(type(side) in (int, str) or side == SOME_TEXT for side in (left, right))
    return SOME_TEXT if is_text else LOST


def _on_sequences(frame: Frame, symbol: str, left: Value, right: Value) -> Value:
    is_list = ListObject in (type(left), type(right))
    first, second = (side.content if type(side) is ListObject else side for side in (left, right))
    result: Value = None
    if symbol == "+" and isinstance(left, _SEQUENCES) and isinstance(right, _SEQUENCES):
        result = concatenate(frame, [first, second], is_list)
    for sequence, other in _both(first, second) if symbol == "*" else ():
        if isinstance(sequence, (Items, Repeated)) and (count := as_size(other)) is not None:
            result = repeat(frame, sequence, count)
    if result is None:
        return _unknown_result(frame, left, right)
    return frame.run.new_list(result) if is_list and isinstance(result, (Items, Repeated)) else result


def _on_numbers(symbol: str, left: Value, right: Value) -> Value:
    one, other = as_number(left), as_number(right)
    if one.element not in _WIDENING or other.element not in _WIDENING or symbol == "@":
        return LOST
    if one.value is not None and other.value is not None:
        is_huge = symbol in ("**", "<<") and abs(other.value) > 64 * MAX_DEGREE
        try:
            return LOST if is_huge else _constant(_PYTHON[symbol](one.value, other.value))
        except (ArithmeticError, TypeError, ValueError):
            return LOST
    first, second = _integer(left), _integer(right)
    if first is not None and second is not None and symbol not in "/&|^":
        return _on_sizes(symbol, first, second)
    floor = "float64" if symbol == "/" else "bool" if symbol in "&|^" else "int64"
    element = _WIDENING[max(map(_WIDENING.index, (str(one.element), str(other.element), floor)))]
    return Number(element, None, one.is_hinted or other.is_hinted)


def _constant(value: complex) -> Value:
    if isinstance(value, bool):
        return Number("bool", value)
    if isinstance(value, int):
        return from_size(value)
    return Number("float64" if isinstance(value, float) else "complex128", value)


def as_number(value: Value) -> Number:
    return value if type(value) is Number else Number("int64", value if type(value) is int else None)


def _integer(value: Value) -> Dim | None:
    if type(value) is Number and value.element == "bool":
        return UNKNOWN if value.value is None else int(bool(value.value))
    return as_size(value)


def _on_sizes(symbol: str, left: Dim, right: Dim) -> Value:
    if symbol in ("+", "-", "*") or (symbol in ("//", "%") and right != 0):
        return from_size(_PYTHON[symbol](left, right))
    if symbol == "**" and isinstance(right, int):
        if right < 0:
            return Number("float64")
        return from_size(product([left] * right)) if right <= MAX_DEGREE else SOME_INT
    if symbol in ("<<", ">>") and isinstance(right, int) and 0 <= right <= 64:
        return from_size(left * (1 << right) if symbol == "<<" else left // (1 << right))
    return SOME_INT


def operate_on_one(frame: Frame, operation: ast.unaryop, value: Value, node: ast.AST) -> Value:
    """`-value`, `+value` or `~value`."""
    method = _UNARY[type(operation)]
    if (size := _integer(value)) is not None:
        is_numpy_flag = type(value) is Number and value.element == "bool" and method == "__invert__"
        return LOST if is_numpy_flag else from_size({"__neg__": -size, "__pos__": size}.get(method, -size - 1))
    if type(value) is Number:
        return Number(value.element, value.value if method == "__pos__" or value.value is None else -value.value)
    if type(value) is OneOf:
        return frame.for_present(value, lambda member: operate_on_one(frame, operation, member, node))
    if type(value) is Array or type(value) is Instance:
        result = frame.call_method(value, method, node)
        return LOST if result is ABSENT else result
    return value if type(value) is Untracked else LOST
