"""Comparisons, and the truth of values."""

import ast
import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Final

from typedtensor.engine.dictionaries import is_complete, look_up
from typedtensor.engine.frame import Frame
from typedtensor.engine.members import class_member
from typedtensor.engine.operators import as_number, on_arrays, on_objects
from typedtensor.engine.python_version import compare_version
from typedtensor.engine.sequences import range_length
from typedtensor.engine.unknowns import unknown_from
from typedtensor.libraries import holds_rows, library_of
from typedtensor.libraries.elements import kind
from typedtensor.shapes.dims import Poly
from typedtensor.values.joins import members_of
from typedtensor.values.kinds import (
    FALSE,
    SOME_BOOL,
    SOME_FLOAT,
    SOME_TEXT,
    TRUE,
    Array,
    DType,
    External,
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
    Cell,
    Class,
    DictObject,
    Function,
    Instance,
    ListObject,
    Members,
    Module,
    Partial,
    Range,
    Subscripted,
)
from typedtensor.values.sequences import length_of

SYMBOLS: Final[dict[type, str]] = {
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"},
}
_NEGATIONS: Final = {"==": "!=", "<": ">=", ">": "<=", "is": "is not", "in": "not in"}
OPPOSITES: Final = _NEGATIONS | {negation: symbol for symbol, negation in _NEGATIONS.items()}
ORDERS: Final[dict[str, Callable[[Any, Any], bool]]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_METHODS: Final = {
    **{"==": ("__eq__", "__eq__"), "!=": ("__ne__", "__ne__"), "<": ("__lt__", "__gt__")},
    **{"<=": ("__le__", "__ge__"), ">": ("__gt__", "__lt__"), ">=": ("__ge__", "__le__")},
}
_NUMBERS: Final = (int, Poly, Number)
_OPAQUE: Final = (Untracked, External, Subscripted)


def flag(known: bool | None) -> Number:
    return SOME_BOOL if known is None else TRUE if known else FALSE


def compare(frame: Frame, symbol: str, left: Value, right: Value, node: ast.AST) -> Value:
    known: bool | None
    if type(left) is Untracked and left.guards is not None and symbol in _METHODS:
        known = compare_version(node, getattr(operator, _METHODS[symbol][0]), right)
        if known is not None:
            return flag(known)
    if symbol in ("is", "is not"):
        known = _of_all(is_same, left, right)
    elif symbol in ("in", "not in"):
        if type(right) is Instance:
            known = frame.truth(frame.call_method(right, "__contains__", node, left), node)
        else:
            known = _of_all(partial(_contains, frame), right, left)
    elif type(left) is Array or type(right) is Array:
        return on_arrays(frame, *_METHODS[symbol], left, right, node)
    elif _defines(left, _METHODS[symbol][0]) or _defines(right, _METHODS[symbol][1]):
        return on_objects(frame, *_METHODS[symbol], left, right, node)
    elif OneOf in (type(left), type(right)) and Array in map(type, (*members_of(left), *members_of(right))):
        return unknown_from(left, right)
    elif symbol in ORDERS:
        known = _of_all(partial(_is_ordered, symbol), left, right)
    else:
        known = _of_all(are_equal, left, right)
    if known is not None:
        return flag(known != (symbol in ("!=", "is not", "not in")))
    if isinstance(left, _OPAQUE) or isinstance(right, _OPAQUE):
        unknown = unknown_from(left, right)
        is_flag = symbol not in _METHODS
        return SOME_BOOL if is_flag and unknown.guards is None else unknown  # Otherwise it may be an array.
    return SOME_BOOL


def _defines(value: Value, method: str) -> bool:
    return type(value) is Instance and type(class_member(value.cls, method)) is Function


def is_about_data(symbol: str, left: Value, right: Value) -> bool:
    """Whether a comparison is of floats, which come from data and not from shapes."""
    return (
        symbol in ORDERS and SOME_FLOAT in (left, right) and all(isinstance(side, _NUMBERS) for side in (left, right))
    )


def _of_all(ask: Callable[[Value, Value], bool | None], first: Value, second: Value) -> bool | None:
    """The answer that holds whichever of their members two values are."""
    if type(first) is not OneOf and type(second) is not OneOf:
        return ask(first, second)
    return _agreed(ask(one, other) for one in members_of(first) for other in members_of(second))


def _agreed(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None


def _is_one_object(value: Value) -> bool:
    if type(value) is Instance and not value.is_exact:
        return False
    return isinstance(value, Cell) and not value.is_many and not value.members


def is_same(left: Value, right: Value) -> bool | None:
    if type(left) is Untracked or type(right) is Untracked:
        return None
    if left is None or right is None:
        other = right if left is None else left
        return None if isinstance(other, _OPAQUE) and not _is_object(other) else other is None
    if isinstance(left, Cell) and isinstance(right, Cell) and type(left) is type(right):
        return left is right if _is_one_object(left) and _is_one_object(right) else None
    if type(left) is External and type(right) is External:
        if any(_is_library_object(one) and _is_module(other) for one, other in ((left, right), (right, left))):
            return False
        return left == right if _has_one_name(left) and _has_one_name(right) else None
    if _is_module(left) or _is_module(right):
        return False if any(isinstance(side, (int, str, Poly, Number, Array)) for side in (left, right)) else None
    if isinstance(left, _OPAQUE) or isinstance(right, _OPAQUE):
        return None
    if TRUE in (left, right) or FALSE in (left, right):
        return (
            are_equal(left, right) if all(getattr(side, "element", "") == "bool" for side in (left, right)) else False
        )
    if left is ... or right is ...:
        return left is right
    return False if isinstance(left, Cell) != isinstance(right, Cell) else None


def _has_one_name(value: External) -> bool:
    """Whether something without source is a built-in or a class of arrays, which have no other names."""
    if value.name.startswith("builtins."):
        return "(" not in value.name and not value.bound
    return (library := library_of(value.name)) is not None and value.name in library.array_classes


def _is_library_object(value: External) -> bool:
    return value.name.endswith("()") and library_of(value.name) is not None


def _is_module(value: Value) -> bool:
    """Whether this is a module or a class of a library, such as `np.random`."""
    return type(value) is External and not value.bound and holds_rows(value.name)


def _is_object(value: Value) -> bool:
    """Whether something without source is known to be a function, a class or an instance, and so not `None`."""
    if type(value) is not External:
        return False
    if value.name.endswith("()") or (value.name.startswith("builtins.") and not value.bound):
        return True
    library = library_of(value.name)
    return library is not None and (value.name in library.rows or value.name in library.dtypes)


def are_equal(left: Value, right: Value) -> bool | None:
    if type(left) is Untracked or type(right) is Untracked:
        return None
    left, right = _compared_as(left), _compared_as(right)
    if isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS):
        if isinstance(left, (int, Poly)) and isinstance(right, (int, Poly)):
            gap = left - right
            return gap == 0 if isinstance(gap, int) else None
        one, other = as_number(left).value, as_number(right).value
        return None if one is None or other is None else one == other
    if type(left) is str and type(right) is str:
        return left == right
    if isinstance(left, (Items, Repeated)) and isinstance(right, (Items, Repeated)):
        gap = length_of(left) - length_of(right)
        if left.is_list != right.is_list or (isinstance(gap, int) and gap):
            return False
        pairs = (
            list(map(are_equal, left.items, right.items)) if type(left) is Items and type(right) is Items else [None]
        )
        return False if False in pairs else None if None in pairs else True
    if DType in (type(left), type(right)):
        numbers = {_kind_of_dtype(left), _kind_of_dtype(right)}
        return False if None not in numbers and len(numbers) == 2 else None
    kinds = [_kind(side) for side in (left, right)]
    if None not in kinds and kinds[0] != kinds[1]:
        return False
    is_plain = all(isinstance(side, (Class, Function, Module, External)) or side is None for side in (left, right))
    return is_same(left, right) if is_plain or kinds == ["object", "object"] else None


def _kind_of_dtype(value: Value) -> int | None:
    """Only kinds are compared, as widths change out of sight, under `autocast` for one."""
    if type(value) is External and (library := library_of(value.name)):
        return kind(library.dtypes.get(value.name))
    return kind(value.element) if type(value) is DType else None


def _compared_as(value: Value) -> Value:
    if type(value) is Instance and value.cls.kind == "enum" and value.cls.foreign_bases != ("enum.Enum",):
        return value.slots.get("value", value)
    return value.content if type(value) is ListObject else value


def _kind(value: Value) -> str | None:
    """Values of different kinds are never equal. None if it may equal anything."""
    if isinstance(value, _NUMBERS):
        return "number"
    if type(value) is str or value == SOME_TEXT:
        return "text"
    if isinstance(value, (Items, Repeated, Sizes)):
        return "sequence"
    if type(value) is Instance:
        is_plain = value.is_exact and value.cls.kind in ("", "enum") and not value.cls.is_open
        return "object" if is_plain and class_member(value.cls, "__eq__") is ABSENT else None
    return "none" if value is None else "object" if isinstance(value, (Class, Function)) else None


def _is_ordered(symbol: str, left: Value, right: Value) -> bool | None:
    if isinstance(left, (int, Poly)) and isinstance(right, (int, Poly)):
        gap = left - right
        return ORDERS[symbol](gap, 0) if isinstance(gap, int) else None
    if not isinstance(left, _NUMBERS) or not isinstance(right, _NUMBERS):
        return None
    one, other = as_number(left).value, as_number(right).value
    return ORDERS[symbol](one, other) if isinstance(one, (int, float)) and isinstance(other, (int, float)) else None


def _contains(frame: Frame, whole: Value, part: Value) -> bool | None:
    if type(whole) is DictObject:
        if whole.content.known and (type(part) is Untracked or part == SOME_TEXT):
            return None  # Looking it up would join all the values.
        found = members_of(look_up(frame, whole.content, part))
        return False if found == (ABSENT,) else None if ABSENT in found else True
    if type(whole) is str and type(part) is str:
        return part in whole
    whole = whole.content if type(whole) is ListObject else whole
    if type(whole) is Range:
        whole = frame.iterate(whole, frame.statement)
    if not isinstance(whole, (Items, Members)):
        return None
    matches = [are_equal(part, item) for item in whole.items]
    return True if True in matches else None if None in matches else False


def truth(frame: Frame, value: Value, node: ast.AST) -> bool | None:
    if type(value) is Untracked:
        return None
    if type(value) is Number:
        return None if value.value is None else bool(value.value)
    if value is None or type(value) is int or type(value) is str:
        return bool(value)
    if type(value) is OneOf:
        return _agreed(None if type(member) is Instance else truth(frame, member, node) for member in value.members)
    if type(value) is Instance:
        return _truth_of_object(frame, value, node)
    if type(value) is DictObject:
        return bool(value.content.known) if is_complete(value.content) else None
    value = value.content if type(value) is ListObject else value
    if type(value) is Members:
        return bool(value.items)
    if isinstance(value, (Items, Repeated, Range)):
        length = range_length(value) if isinstance(value, Range) else length_of(value)
        return length > 0 if isinstance(length, int) else None
    return True if isinstance(value, (Function, Class, Module, Partial, DType)) else None


def _truth_of_object(frame: Frame, instance: Instance, node: ast.AST) -> bool | None:
    if instance.cls.kind == "enum":
        return truth(frame, plain, node) if (plain := _compared_as(instance)) is not instance else True
    for method in ("__bool__", "__len__"):
        if type(class_member(instance.cls, method)) is Function:
            return truth(frame, frame.call_method(instance, method, node), node)
    return True if instance.is_exact and not instance.cls.is_open else None
