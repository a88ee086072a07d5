"""How the element type of a result follows from the operands.

Shapes depend on kinds: booleans and integers index differently, and an element that is no number may be anything.
Widths are followed only where that is simple. Elsewhere the element is NumPy's abstract type, such as "floating".
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Final, TypeAlias

from typedtensor.libraries.cases import Unreadable
from typedtensor.values.kinds import Array, DType, Element, Items, Number, Value

Operands: TypeAlias = Sequence[Array | Number]
"""The array arguments of a call, in order. Python scalars stay `Number`s."""
ElementRule: TypeAlias = str | Callable[[Operands], Element] | None
"""An element type, a function that works it out, or `None` if it is not known."""

BOOLEAN, INTEGER, FLOATING, COMPLEX = range(4)
OBJECT: Final = "object"
"""Stands for every dtype that is not a number's: objects, records, text and dates."""
EACH: Final = "each"
"""The rule for a function that gives one result for each of its `*args`: every one keeps its element type."""

_WIDTHS: Final = {
    "int": (8, 16, 32, 64),
    "uint": (8, 16, 32, 64),
    "float": (16, 32, 64, 128),
    "complex": (64, 128, 256),
}
_KIND_OF_PREFIX: Final = {"int": INTEGER, "uint": INTEGER, "float": FLOATING, "complex": COMPLEX}
_BITS: Final[dict[Element, int]] = {"bool": 8} | {
    f"{prefix}{width}": width for prefix, widths in _WIDTHS.items() for width in widths
}
_ANY_WIDTH: Final = ("bool", "integer", "floating", "complexfloating")
"""One for each kind."""
PYTHON_SCALARS: Final = ("bool", "int64", "float64", "complex128")
"""The same for Python's `bool`, `int`, `float` and `complex`."""
_KINDS: Final[dict[Element, int]] = {
    **{element: own_kind for own_kind, element in enumerate(_ANY_WIDTH)},
    **{f"{prefix}{width}": _KIND_OF_PREFIX[prefix] for prefix, widths in _WIDTHS.items() for width in widths},
}
_ALIASES: Final = {"int": "int64", "float": "float64", "double": "float64", "complex": "complex128", "?": "bool"}
_CODES: Final = {"i": "int", "u": "uint", "f": "float", "c": "complex"}


def kind(element: Element) -> int | None:
    """`BOOLEAN`, `INTEGER`, `FLOATING` or `COMPLEX`, if the element is known to be a number."""
    return _KINDS.get(element)


def bits(element: Element) -> int | None:
    """The width of a number, if it is known. That of a long double depends on the platform."""
    return None if element in ("float128", "complex256") else _BITS.get(element)


def exact(element: Element) -> Element:
    """The element type, or `None` if only its kind is known."""
    return None if element in _ANY_WIDTH[INTEGER:] else element


def widest(elements: Iterable[Element]) -> Element:
    """The element type that holds them all."""
    distinct = list(dict.fromkeys(elements))
    if len(distinct) <= 1:
        return distinct[0] if distinct else "float64"
    if any(element is not None and element not in _KINDS for element in distinct):
        return OBJECT
    if None in distinct:
        return None
    highest = max(_KINDS[element] for element in distinct)
    if all(element in PYTHON_SCALARS for element in distinct):
        return PYTHON_SCALARS[highest]
    # No integer type holds both uint64 and a signed one, yet a Python int adapts to either.
    mixed_signs = "uint64" in distinct and any(str(element).startswith("int") for element in distinct)
    return None if mixed_signs and highest == INTEGER else _ANY_WIDTH[highest]


def same(operands: Operands) -> Element:
    """That of the first operand."""
    return operands[0].element if operands else None


def promoted(operands: Operands) -> Element:
    return widest(operand.element for operand in operands)


def counted(operands: Operands) -> Element:
    """Booleans become integers, and integers may widen, as in a sum."""
    element = promoted(operands)
    return "integer" if kind(element) in (BOOLEAN, INTEGER) and element != "int64" else element


def inexact(operands: Operands) -> Element:
    """Booleans and integers become floats, as in a division."""
    element = promoted(operands)
    if kind(element) in (BOOLEAN, INTEGER):
        return "float64" if element == "int64" else "floating"
    return element


def real(operands: Operands) -> Element:
    """Complex numbers become floats, as in a magnitude."""
    element = promoted(operands)
    if kind(element) == COMPLEX:
        return "floating" if (width := bits(element)) is None else f"float{width // 2}"
    return element


def measured(operands: Operands) -> Element:
    """Every number becomes a float, as in a variance."""
    return inexact([Number(real(operands))])


def as_kind(own_kind: int) -> ElementRule:
    """Of one kind whatever the operands, and narrow only if one of them is, as in a Fourier transform."""
    return lambda operands: (PYTHON_SCALARS if promoted(operands) in PYTHON_SCALARS else _ANY_WIDTH)[own_kind]


def widened(rule: Callable[[Operands], Element]) -> Callable[[Operands], Element]:
    """The rule, for a function that may work in more precision than its operands have."""

    def loosened(operands: Operands) -> Element:
        element = rule(operands)
        own_kind = kind(element)
        return element if own_kind is None or element in PYTHON_SCALARS else _ANY_WIDTH[own_kind]

    return loosened


def named_by(dtype: Value) -> Element:
    """The element type that a `dtype` argument names. One that would add axes, such as "3f8", is unreadable."""
    if isinstance(dtype, DType):
        return dtype.element
    if isinstance(dtype, Items):
        if not dtype.is_list:
            raise Unreadable
        return OBJECT
    if not isinstance(dtype, str):
        return None
    name = dtype.lstrip("<>=|")
    if re.match(r"[\d(]|c$", name):  # "c" gives each character of a string a place of its own.
        raise Unreadable
    if sized := re.fullmatch(r"([iufc])(\d\d?)", name):
        name = f"{_CODES[sized[1]]}{8 * int(sized[2])}"
    name = _ALIASES.get(name, name)
    if name in _BITS:
        return name
    return OBJECT if re.match(r"[OUSVMm]|object|str|bytes|void|datetime|timedelta|.*,", name) else None
