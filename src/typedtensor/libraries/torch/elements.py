"""PyTorch's element types, and how those of a result follow from the operands.

Autocast and the default dtype change the widths of floats unseen, so only their kind is followed.
"""

from typing import Final

from typedtensor.libraries.elements import BOOLEAN, COMPLEX, FLOATING, INTEGER, Operands, kind
from typedtensor.values.kinds import Array, Element, Family

FLOAT: Final = "floating"
COMPLEX_FLOAT: Final = "complexfloating"

DTYPES: Final[dict[str, Element]] = {
    **{name: name for name in ("bool", "uint8", "uint16", "uint32", "uint64", "int8")},
    "int16 short": "int16",
    "int32 int": "int32",
    "int64 long": "int64",
    "float16 half bfloat16 float32 float float64 double float8_e4m3fn float8_e5m2": FLOAT,
    "complex32 chalf complex64 cfloat complex128 cdouble": COMPLEX_FLOAT,
}
CASTS: Final[dict[str, str]] = {
    "bool": "bool",
    "byte": "uint8",
    "char": "int8",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "half bfloat16 float double": FLOAT,
    "chalf cfloat cdouble": COMPLEX_FLOAT,
}
"""The methods that convert a tensor, with what they convert it to."""


def without_width(element: Element) -> Element:
    own_kind = kind(element)
    return None if own_kind is None else {FLOATING: FLOAT, COMPLEX: COMPLEX_FLOAT}.get(own_kind, element)


def same(operands: Operands) -> Element:
    """That of the first operand."""
    return without_width(operands[0].element) if operands else None


def promoted(operands: Operands) -> Element:
    """The highest kind. Tensors with axes decide the width, then those without, then Python's numbers."""
    ranked = []
    for operand in operands:
        own_kind = kind(operand.element)
        if own_kind is None:
            return None
        weight = (
            0 if not isinstance(operand, Array) else 1 + (operand.shape != () or operand.family is not Family.TORCH)
        )
        ranked.append(((own_kind, weight), without_width(operand.element)))
    highest = max((rank for rank, _ in ranked), default=None)
    deciding = {element for rank, element in ranked if rank == highest}
    return FLOAT if not deciding else deciding.pop() if len(deciding) == 1 else "integer"


def inexact(operands: Operands) -> Element:
    """Booleans and integers become floats, as in a division."""
    element = promoted(operands)
    return FLOAT if kind(element) in (BOOLEAN, INTEGER) else element


def counted(operands: Operands) -> Element:
    """Booleans and integers become `int64`, as in a sum."""
    element = promoted(operands)
    return "int64" if kind(element) in (BOOLEAN, INTEGER) else element


def real(operands: Operands) -> Element:
    """Complex numbers become floats, as in a magnitude."""
    element = promoted(operands)
    return FLOAT if kind(element) == COMPLEX else element


def truth(operands: Operands) -> Element:
    """That of `any` and `all`, which keep `uint8`."""
    return "uint8" if same(operands) == "uint8" else "bool"
