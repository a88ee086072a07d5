"""jaxtyping's annotations, such as `Float[Tensor, "*batch n+1 #d"]`, as declared types."""

import ast
import functools
import operator
import re
from collections.abc import Callable
from typing import Final

from typedtensor.libraries.type_names import SCALAR_FAMILY
from typedtensor.notation.forms import (
    ANYTHING,
    ArrayType,
    Declared,
    NumberType,
    TypeParameter,
    UnionType,
    limited,
    union_of,
    variables_in,
)
from typedtensor.notation.substitution import substitute
from typedtensor.notation.syntax import parse_annotation
from typedtensor.shapes.dims import (
    ANY_AXES,
    ANY_SHAPE,
    AXIS_SCOPE,
    MAX_DEGREE,
    UNKNOWN,
    Dim,
    Pattern,
    VariadicDim,
    maximum,
    minimum,
    product,
    variable,
)
from typedtensor.values.kinds import Element, External, Value
from typedtensor.values.objects import Class

_ELEMENTS: Final[dict[str, Element]] = {
    **dict.fromkeys(("Shaped", "Num", "Real", "Inexact", "Key")),
    **dict.fromkeys(("Int", "UInt", "Integer", "Int2", "Int4", "UInt2", "UInt4"), "integer"),
    **dict.fromkeys(("Float", "BFloat16", "Float4e2m1fn"), "floating"),
    **{f"Float8{kind}": "floating" for kind in ("e4m3b11fnuz", "e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")},
    **{f"{kind}{bits}": f"{kind.lower()}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)},
    **{name: name.lower() for name in ("Bool", "Float16", "Float32", "Float64", "Complex64", "Complex128")},
    "Complex": "complexfloating",
}
_DTYPES: Final = {f"jaxtyping.{name}": element for name, element in _ELEMENTS.items()}
_AXIS: Final = re.compile(r"([#*_?]*)(?:[^=]*=(?=[^=]*$))?([#*_?]*)(.*)")
"""Modifiers, a label that only documents, more modifiers, and the size."""
_FIELD: Final = re.compile(r"\{([^{}]*)\}")
_LONGEST_AXIS: Final = 200
_OPERATORS: Final[dict[type[ast.operator], Callable[[Dim, Dim], Dim]]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}


def is_dtype_class(origin: Value) -> bool:
    """Whether something is subscripted with an array class and a string of axes."""
    if isinstance(origin, Class):
        return "jaxtyping.AbstractDtype" in origin.foreign_bases
    return isinstance(origin, External) and origin.name in _DTYPES


def with_axes(origin: Value, array: Declared, text: Value) -> Declared:
    """The type `origin[array, text]`. Nothing is said of an array of a library that has no rules."""
    if isinstance(array, UnionType):
        return union_of(tuple(with_axes(origin, member, text) for member in array.members))
    if isinstance(array, TypeParameter):
        return with_axes(origin, array.bound, text)
    if not isinstance(array, ArrayType):
        return ANYTHING
    shape, axes = _read_axes(text) if isinstance(text, str) else (ANY_SHAPE, ANY_SHAPE)
    element = _DTYPES.get(origin.name) if isinstance(origin, External) else None
    declared: Declared = ANYTHING if element is None else NumberType(element, SCALAR_FAMILY)
    if array.axes is None:
        return ArrayType(shape, declared, array.family, axes)
    declared = declared if array.element == ANYTHING else array.element
    return ArrayType(limited(shape + array.shape), declared, array.family, limited(axes + array.axes))


def is_axis_name(scope: str) -> bool:
    """Whether this is the scope of a name in a string of axes. Such a name holds for one call, or one construction."""
    return scope.startswith(AXIS_SCOPE)


def without_axis_names(declared: Declared) -> Declared:
    return substitute(declared, dict.fromkeys(filter(is_axis_name, variables_in(declared)), ANYTHING))


def argument_expression(scope: str) -> ast.expr | None:
    """For the variable that stands for `{size}` or `{self.width}`, the expression between the braces."""
    field = _FIELD.fullmatch(scope, len(AXIS_SCOPE)) if is_axis_name(scope) else None
    return parse_annotation(field[1]) if field else None


@functools.lru_cache(maxsize=1024)
def _read_axes(text: str) -> tuple[Pattern, Pattern]:
    """The shape that an array surely has, and the one that it has unless an axis marked `#` is 1."""
    shape: Pattern = ()
    axes: Pattern = ()
    for word in text.split():
        match = _AXIS.fullmatch(word) if len(word) <= _LONGEST_AXIS else None
        if match is None or word.count("(") != word.count(")") or ("," in word and "(" not in word):
            return ANY_SHAPE, ANY_SHAPE  # jaxtyping refuses it, so not even the rank can be trusted.
        modifiers, size = match[1] + match[2], match[3]
        is_run = "*" in modifiers or "..." in size
        blank = ANY_AXES if is_run else UNKNOWN
        if "_" in modifiers or "?" in modifiers or (is_run and not size.isidentifier()):
            axis: Dim | VariadicDim = blank
        else:
            axis = VariadicDim(size, f"{AXIS_SCOPE}*{size}") if is_run else read_size(size)
        shape, axes = (*shape, blank if "#" in modifiers else axis), (*axes, axis)
    return limited(shape), limited(axes)


def read_size(text: str) -> Dim:
    if text.isidentifier():
        return variable(text, AXIS_SCOPE + text)
    tree = parse_annotation(text)
    size = UNKNOWN if tree is None else _evaluate(tree)
    return UNKNOWN if isinstance(size, int) and size < 0 else size


def _evaluate(node: ast.expr) -> Dim:
    match node:
        case ast.Constant(int(number)):
            return int(number)
        case ast.Name(name):
            return variable(name, AXIS_SCOPE + name)
        case ast.Set([argument]):
            field = f"{{{ast.unparse(argument)}}}"
            return variable(field, AXIS_SCOPE + field)
        case ast.UnaryOp(ast.USub(), operand):
            return -_evaluate(operand)
        case ast.BinOp(left, ast.Pow(), ast.Constant(int(power))) if power <= MAX_DEGREE:
            return product([_evaluate(left)] * power)
        case ast.BinOp(left, operation, right) if type(operation) in _OPERATORS:
            return _OPERATORS[type(operation)](_evaluate(left), _evaluate(right))
        case ast.Call(ast.Name("min" | "max" as name), [_, _, *_] as arguments, []):
            return functools.reduce(minimum if name == "min" else maximum, map(_evaluate, arguments))
    return UNKNOWN
