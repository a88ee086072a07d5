"""The exact element type of a result, by NumPy's promotion. Python's scalars are weak: they adapt to the arrays.

A class such as `Fraction` is kept by arithmetic with itself and with integers; beside anything else it is unknown.
"""

import functools
import re
from collections.abc import Iterable

from typedtensor.libraries.elements import BOOLEAN, COMPLEX, FLOATING, INTEGER, PYTHON_SCALARS, Operands, kind
from typedtensor.values.kinds import Array, Element, Number


def promote(elements: Iterable[Element]) -> Element:
    """What `numpy.result_type` makes of arrays of these element types."""
    return _promote(frozenset(elements))


@functools.lru_cache(maxsize=256)
def _promote(distinct: frozenset[Element]) -> Element:
    classes = {element for element in distinct if kind(element) is None}
    highest = max((kind(element) or BOOLEAN for element in distinct), default=FLOATING)
    if classes:
        return classes.pop() if len(classes) == 1 and highest <= INTEGER else None
    if len(distinct) <= 1:
        return next(iter(distinct), "float64")
    if highest >= FLOATING:
        precision = max(map(_precision, distinct))
        return f"float{precision}" if highest == FLOATING else f"complex{2 * precision}"
    signed, unsigned = (max((_bits(e) for e in distinct if str(e).startswith(p)), default=0) for p in ("int", "uint"))
    if not signed:
        return f"uint{unsigned}"
    return f"int{max(signed, 2 * unsigned)}" if unsigned < 64 else "float64"


def _bits(element: Element) -> int:
    return int(re.sub(r"\D", "", str(element)) or 8)


def _precision(element: Element) -> int:
    """The width of the narrowest float that NumPy takes to hold this type, or its real part."""
    if kind(element) in (BOOLEAN, INTEGER):
        return min(2 * _bits(element), 64)
    return _bits(element) // (2 if kind(element) == COMPLEX else 1)


def _strong(operands: Operands) -> list[Element]:
    return [op.element for op in operands if isinstance(op, Array) or op.element not in PYTHON_SCALARS]


def joined(operands: Operands) -> Element:
    """Of operands that all become arrays first, as in `stack`."""
    return promote(operand.element for operand in operands)


def promoted(operands: Operands) -> Element:
    """Of a sum of two."""
    strong, everything = _strong(operands), joined(operands)
    element = promote(strong)
    if not strong or kind(element) is None or kind(everything) is None:
        return everything
    highest = max(kind(operand.element) or BOOLEAN for operand in operands)
    if highest <= (kind(element) or BOOLEAN):
        return element
    return promote([element, "complex64"]) if kind(element) == FLOATING else everything


def extended(operands: Operands) -> Element:
    """Of `append`, which converts what it is given to a tensor's class, and otherwise promotes."""
    return operands[0].element if kind(operands[0].element) is None else promoted(operands)


def written(element: Element, values: Element) -> Element:
    """Of a tensor once such values are written to it: floats and complex numbers widen Python's narrower types."""
    own_kind, given_kind = kind(element), kind(values)
    if element not in PYTHON_SCALARS or own_kind is None or given_kind is None:
        return element
    return PYTHON_SCALARS[given_kind] if given_kind > max(own_kind, INTEGER) else element


def integral(operands: Operands) -> Element:
    """Of a power or a shift, which NumPy does not have for booleans."""
    element = promoted(operands)
    return "int8" if element == "bool" else element


def floored(operands: Operands) -> Element:
    """Of `//`, which a class answers in its own way."""
    return _numeric(integral(operands))


def divided(operands: Operands) -> Element:
    """Of a quotient or a mean."""
    return _as_float(promoted(operands))


def transcendental(operands: Operands) -> Element:
    """Of `exp` and the like, which take the narrowest float that holds their operands."""
    element, strong = promoted(operands), _strong(operands)
    if kind(element) not in (BOOLEAN, INTEGER):
        return element
    return promote([*(strong if strong and promote(strong) == element else [element]), "float16"])


def magnitude(operands: Operands) -> Element:
    return _real(promoted(operands))


def summed(operands: Operands) -> Element:
    """Of a sum or product of many, which widens integers."""
    element = promoted(operands)
    if kind(element) not in (BOOLEAN, INTEGER):
        return element
    return "uint64" if str(element).startswith("uint") else "int64"


def summed_magnitude(operands: Operands) -> Element:
    return _real(summed(operands))


def spread(operands: Operands) -> Element:
    """Of a variance or singular values."""
    return _real(divided(operands))


def length(operands: Operands) -> Element:
    """Of a norm, which is a float for a class too."""
    element = spread(operands)
    return "float64" if element is not None and kind(element) is None else element


def direction(operands: Operands) -> Element:
    return length(operands) if kind(promoted(operands)) is None else divided(operands)


def exact(operands: Operands) -> Element:
    """Of a determinant: `int` for integers of any width."""
    element = promoted(operands)
    return "int64" if kind(element) in (BOOLEAN, INTEGER) else element


def solved(operands: Operands) -> Element:
    """Of a linear system, where an integer of any width counts as a `float`."""
    element = joined(operands)
    return element if kind(element) is None else promote(_as_float(operand.element) for operand in operands)


def solved_magnitude(operands: Operands) -> Element:
    return _real(solved(operands))


def spectral(operands: Operands) -> Element:
    """Of the eigenvalues of a general matrix."""
    return promote([divided(operands), "complex64"])


def logical(operands: Operands) -> Element:
    """Of `logical_and` and the like, which for a class give back one of the operands."""
    return "bool" if all(kind(operand.element) is not None for operand in operands) else None


def counted(operands: Operands) -> Element:
    """Of a progression, which multiplies its step by `int` positions."""
    return joined([*operands, Number("int64")])


def _as_float(element: Element) -> Element:
    return "float64" if kind(element) in (BOOLEAN, INTEGER) else element


def _real(element: Element) -> Element:
    return f"float{_precision(element)}" if kind(element) == COMPLEX else element


def _numeric(element: Element) -> Element:
    return None if kind(element) is None else element


def rounded(operands: Operands) -> Element:
    """Of `floor` and the like, which for a class give whatever it answers."""
    return _numeric(promoted(operands))
