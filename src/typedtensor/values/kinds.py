"""What is known of a Python value before the program runs: the arguments and results of table rows.

A known `int`, `str`, `None` or `...` stands for itself, and a `Poly` is an integer that depends on dimension
variables. `UNKNOWN` may be anything at all. Every value is immutable and hashable, and no two that behave
differently compare equal: `True` and `1.0` are `Number`s, never bare.
"""

from __future__ import annotations

import enum
from collections.abc import Hashable
from dataclasses import dataclass
from types import EllipsisType
from typing import Final, TypeAlias

from typedtensor.shapes.dims import Dim, Pattern, Poly, Unknown

Element: TypeAlias = Hashable
"""An element type: NumPy's name for a numeric dtype ("bool", "int64", "float32", ...), only its kind
("integer", "floating", "complexfloating") when the width is not known, `None` when nothing is, and for any other
class (`Fraction`, a type variable) a token that rows only pass along."""


class Family(enum.StrEnum):
    """An array class, by the prefix of its methods' rows."""

    NDARRAY = "numpy.ndarray"
    TENSOR = "typedtensor.Tensor"
    UNIT_VECTOR = "typedtensor.UnitVector"
    ELEMS = "typedtensor.Elems"

    __hash__ = str.__hash__  # Enum's own is written in Python, and values are hashed all the time.


@dataclass(frozen=True, slots=True)
class Array:
    """An array. For `NDARRAY`, shape `()` covers NumPy's scalars too; `ELEMS` has one axis."""

    shape: Pattern
    element: Element = None
    family: Family = Family.NDARRAY


@dataclass(frozen=True, slots=True)
class Number:
    """A Python scalar, or one element of a tensor. `value` is None when it is not known.

    Python's `bool`, `int`, `float` and `complex` are "bool", "int64", "float64" and "complex128".
    """

    element: Element
    value: complex | None = None


@dataclass(frozen=True, slots=True)
class Items:
    """A tuple or list of known length. A named tuple has `names`."""

    items: tuple[Value, ...]
    is_list: bool = False
    names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Repeated:
    """A tuple, list or range of `length` items, of which `item` describes every one."""

    item: Value
    length: Dim
    is_list: bool = False


@dataclass(frozen=True, slots=True)
class Sizes:
    """The `.shape` of an array whose rank is not fixed. Other shapes are `Items`."""

    shape: Pattern


@dataclass(frozen=True, slots=True)
class Slice:
    start: Value
    stop: Value
    step: Value


@dataclass(frozen=True, slots=True)
class DType:
    """`float`, `np.float32`, `x.dtype` or the like, as a value."""

    element: Element


@dataclass(frozen=True, slots=True)
class Other:
    """An object that rows should treat as `UNKNOWN`. `about` is for whoever made it."""

    about: Hashable


Value: TypeAlias = (
    int | str | Poly | Unknown | EllipsisType | Array | Number | Items | Repeated | Sizes | Slice | DType | Other | None
)

TRUE: Final = Number("bool", True)
FALSE: Final = Number("bool", False)
SOME_INT: Final = Number("int64")
