"""What is known of a Python value before the program runs.

A known `int`, `str`, `None` or `...` stands for itself, and a `Poly` is an integer that depends on dimension
variables. `UNKNOWN` may be anything at all. Every value is hashable, and no two that behave differently compare
equal: `True` and `1.0` are `Number`s, never bare. Only a `Reference` has identity and can change. The others are
never modified; they are not frozen only because that would triple the cost of making one.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from types import EllipsisType
from typing import Final, Literal, NamedTuple, TypeAlias

from typedtensor.shapes.dims import Dim, Pattern, Poly, Unknown, Variable, VariadicDim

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
    TORCH = "torch.Tensor"
    MATRIX = "numpy.matrix"
    MASKED = "numpy.ma.MaskedArray"
    SPARSE_ARRAY = "scipy.sparse.sparray"
    SPARSE_MATRIX = "scipy.sparse.spmatrix"

    __hash__ = str.__hash__  # Enum's own is written in Python, and values are hashed all the time.


SUBCLASSES: Final = frozenset((Family.MATRIX, Family.MASKED))
"""Those of `NDARRAY`. To a library with no rules for them, their arrays are unknown values."""
SPARSE: Final = frozenset((Family.SPARSE_ARRAY, Family.SPARSE_MATRIX))
"""These too are unknown values to other libraries, and NumPy's arrays leave operators to them."""


class Reason(NamedTuple):
    """Where a shape was lost, and why. `name` is the parameter, attribute or function, or the expression's text."""

    kind: Literal["parameter", "attribute", "variable", "return", "load", "expression", "no-rule", "budget"]
    name: str
    path: str
    line: int


class History(NamedTuple):
    """How an array came about. Rules never look at this, and it has no say in whether two values are equal."""

    born: int = 0
    """The number of in-place reshapes that came before it, and so cannot have changed it."""
    reasons: tuple[Reason, ...] = ()
    is_assumed: bool = False
    """Whether it comes of something that is taken for an array because it has a `.shape`, or for a scalar by a hint."""
    is_about_counts: bool = False
    """Whether it holds the outcome of a test of integers, which may be sizes."""


NO_HISTORY: Final = History()


@dataclass(slots=True, unsafe_hash=True)
class Array:
    """An array. For `NDARRAY`, shape `()` covers NumPy's scalars too; `ELEMS` has one axis."""

    shape: Pattern
    element: Element = None
    family: Family = Family.NDARRAY
    history: History = field(default=NO_HISTORY, compare=False, repr=False)


@dataclass(slots=True, unsafe_hash=True)
class Number:
    """A Python scalar, or one element of a tensor. `value` is None when it is not known.

    Python's `bool`, `int`, `float` and `complex` are "bool", "int64", "float64" and "complex128".
    """

    element: Element
    value: complex | None = None
    is_hinted: bool = field(default=False, compare=False, repr=False)
    """Whether only a hint such as `float` says that it is a scalar. People write those of arrays too."""


@dataclass(slots=True, unsafe_hash=True)
class Items:
    """A tuple, or the items of a list, of known length. A named tuple has `names`, and may have a class of its own."""

    items: tuple[Value, ...]
    is_list: bool = False
    names: tuple[str, ...] = ()
    cls: Reference | None = None


@dataclass(slots=True, unsafe_hash=True)
class Repeated:
    """A tuple, list or range of `length` items, of which `item` describes every one."""

    item: Value
    length: Dim
    is_list: bool = False


@dataclass(slots=True, unsafe_hash=True)
class Sizes:
    """The `.shape` of an array whose rank is not fixed. Other shapes are `Items`."""

    shape: Pattern


@dataclass(slots=True, unsafe_hash=True)
class Slice:
    start: Value
    stop: Value
    step: Value


@dataclass(slots=True, unsafe_hash=True)
class DType:
    """`float`, `np.float32`, `x.dtype` or the like, as a value."""

    element: Element


@dataclass(slots=True, unsafe_hash=True)
class Untracked:
    """An unknown value in the engine, which says why it is unknown. Rules are given `UNKNOWN` in its place."""

    reasons: tuple[Reason, ...] = field(default=(), compare=False)
    hint: Literal["", "number", "array"] = field(default="", compare=False)
    """What it probably is: a "number" is a number or an array of them, and an "array" was computed from arrays."""
    guards: frozenset[Variable | VariadicDim] | None = None
    """Set if it was worked out from known shapes by code that was not followed: their dimension variables."""


@dataclass(slots=True, unsafe_hash=True)
class External:
    """Something whose source is not read, by its dotted name, with the arguments that are bound to it."""

    name: str
    bound: tuple[Value, ...] = ()


@dataclass(slots=True, unsafe_hash=True)
class OneOf:
    """One of a few values that have no common description, such as an array and `None`."""

    members: tuple[Value, ...]


@dataclass(slots=True, unsafe_hash=True)
class Callback:
    """A function as a row sees it: something that gives a value for values."""

    call: Callable[[tuple[Value, ...], Mapping[str, Value]], Value]


class Reference:
    """A value that is told from others by identity. The kinds are in `typedtensor.values.objects`."""

    __slots__ = ()


Scalar: TypeAlias = int | str | Poly | EllipsisType | Number | None
Value: TypeAlias = (
    Scalar
    | Unknown
    | Array
    | Items
    | Repeated
    | Sizes
    | Slice
    | DType
    | Untracked
    | External
    | OneOf
    | Callback
    | Reference
)

TRUE: Final = Number("bool", True)
FALSE: Final = Number("bool", False)
SOME_BOOL: Final = Number("bool")
SOME_INT: Final = Number("int64")
SOME_FLOAT: Final = Number("float64")
SOME_TEXT: Final = External("builtins.str()")
"""A string that is not known. A name that ends in "()" stands for an instance of that class."""
LOST: Final = Untracked()
