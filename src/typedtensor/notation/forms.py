"""Declared types: what an annotation says of a value, in whichever notation it was written.

Aliases are expanded, and sizes are polynomials. What has no bearing on shapes is `ANYTHING`, which every value fits.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Final, Literal, TypeAlias

from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Dim, Pattern, Poly, Variable, VariadicDim, symbol, variables_of
from typedtensor.values.kinds import Element, Family, Value
from typedtensor.values.objects import Class

MAX_RANK: Final = 64


@dataclass(slots=True, unsafe_hash=True)
class NamedType:
    """A class without source, by its dotted name, of which nothing more is known. With no name, any type."""

    name: str = ""


ANYTHING: Final = NamedType()
NEVER: Final = NamedType("typing.Never")
TEXT: Final = NamedType("builtins.str")


@dataclass(slots=True, unsafe_hash=True)
class ArrayType:
    shape: Pattern
    element: Declared
    family: Family
    axes: Pattern | None = None
    """Set if the shape was written as a string. It also names the axes that may be 1, which `shape` leaves unknown."""
    is_like: bool = False
    """Whether anything will do that converts to such an array, as nested lists do."""


@dataclass(slots=True, unsafe_hash=True)
class NumberType:
    """One of Python's numbers, or with a `family`, a scalar of that array class."""

    element: Element
    family: Family | None = None


@dataclass(slots=True, unsafe_hash=True)
class SizeType:
    """An integer: `int`, `Literal[3]`, `N` or `Add[N, L[1]]`."""

    size: Dim


INTEGER: Final = SizeType(UNKNOWN)


@dataclass(slots=True, unsafe_hash=True)
class ShapeType:
    """A tuple of integers whose length is not fixed, or what a variable for several axes stands for."""

    shape: Pattern


@dataclass(slots=True, unsafe_hash=True)
class ConstantType:
    """`None`, or a `Literal` of a string or a flag."""

    value: Value


NONE: Final = ConstantType(None)


@dataclass(slots=True, unsafe_hash=True)
class TypeParameter:
    """A type variable that is not bound to `int` or to a shape. It may still be used as one."""

    variable: Variable
    bound: Declared = ANYTHING


@dataclass(slots=True, unsafe_hash=True)
class Spread:
    """`*inner`, among the arguments of a type."""

    inner: Declared


@dataclass(slots=True, unsafe_hash=True)
class TupleType:
    items: tuple[Declared, ...]


CollectionKind: TypeAlias = Literal["list", "tuple", "sequence", "iterable", "iterator", "mapping"]


@dataclass(slots=True, unsafe_hash=True)
class CollectionType:
    """Any number of items of one type. The items of a mapping are its values, and a generator has a `result`."""

    kind: CollectionKind
    item: Declared
    result: Declared = ANYTHING


@dataclass(slots=True, unsafe_hash=True)
class RecordType:
    """A `TypedDict`."""

    keys: tuple[str, ...]
    items: tuple[Declared, ...]


@dataclass(slots=True, unsafe_hash=True)
class UnionType:
    members: tuple[Declared, ...]


@dataclass(slots=True, unsafe_hash=True)
class CallableType:
    """`parameters` is `None` if they are not spelled out."""

    parameters: tuple[Declared, ...] | None
    result: Declared


@dataclass(slots=True, unsafe_hash=True)
class ClassType:
    """A class with source, with one argument for each of its type parameters."""

    cls: Class
    arguments: tuple[Declared, ...] = ()


Declared: TypeAlias = (
    NamedType
    | ArrayType
    | NumberType
    | SizeType
    | ShapeType
    | ConstantType
    | TypeParameter
    | Spread
    | TupleType
    | CollectionType
    | RecordType
    | UnionType
    | CallableType
    | ClassType
)


def union_of(members: tuple[Declared, ...]) -> Declared:
    flat = [part for member in members for part in (member.members if isinstance(member, UnionType) else (member,))]
    distinct = tuple(dict.fromkeys(flat))
    return distinct[0] if len(distinct) == 1 else UnionType(distinct) if distinct else ANYTHING


def without_none(declared: Declared) -> Declared:
    if not isinstance(declared, UnionType):
        return declared
    return union_of(tuple(member for member in declared.members if member != NONE))


def as_size(declared: Declared) -> Dim:
    """The size that a type stands for when it is written as an axis."""
    if isinstance(declared, TypeParameter):
        return symbol(declared.variable)
    return declared.size if isinstance(declared, SizeType) else UNKNOWN


def as_shape(declared: Declared) -> Pattern:
    """The shape that a type stands for when it is written as one."""
    if isinstance(declared, ShapeType):
        return declared.shape
    if isinstance(declared, TypeParameter):
        return (VariadicDim(*declared.variable),) if declared.bound == ANYTHING else as_shape(declared.bound)
    if not isinstance(declared, TupleType):
        return ANY_SHAPE
    shape: Pattern = ()
    for item in declared.items:
        shape += as_shape(item.inner) if isinstance(item, Spread) else (as_size(item),)
    return limited(shape)


def limited(shape: Pattern) -> Pattern:
    """The shape itself, unless it has several runs of axes or more axes than any array."""
    runs = sum(isinstance(dim, VariadicDim) for dim in shape)
    return shape if runs <= 1 and len(shape) <= MAX_RANK else ANY_SHAPE


_CHILDREN: Final[dict[type, Callable[[Any], tuple[Declared, ...]]]] = {
    ArrayType: lambda array: (array.element,),
    Spread: lambda spread: (spread.inner,),
    TupleType: attrgetter("items"),
    CollectionType: attrgetter("item", "result"),
    RecordType: attrgetter("items"),
    UnionType: attrgetter("members"),
    CallableType: lambda function: (*(function.parameters or ()), function.result),
    ClassType: attrgetter("arguments"),
}
"""For each kind of type that holds others, how to get those."""


def map_children(declared: Declared, change: Callable[[Declared], Declared]) -> Declared:
    """A type with `change` applied to each type directly inside it."""
    match declared:
        case ArrayType(shape, element, family, axes, is_like):
            return ArrayType(shape, change(element), family, axes, is_like)
        case Spread(inner):
            return Spread(change(inner))
        case TupleType(items):
            return TupleType(tuple(map(change, items)))
        case CollectionType(kind, item, result):
            return CollectionType(kind, change(item), change(result))
        case RecordType(keys, items):
            return RecordType(keys, tuple(map(change, items)))
        case UnionType(members):
            return union_of(tuple(map(change, members)))
        case CallableType(parameters, result):
            return CallableType(parameters and tuple(map(change, parameters)), change(result))
        case ClassType(cls, arguments):
            return ClassType(cls, tuple(map(change, arguments)))
    return declared


def parts(declared: Declared) -> Iterator[Declared]:
    """A type and all the types inside it."""
    found = [declared]
    for part in found:
        yield part
        if type(part) in _CHILDREN:
            found += _CHILDREN[type(part)](part)


def own_variables(declared: Declared) -> Iterator[Variable | VariadicDim]:
    """The variables that a type mentions, leaving aside the types inside it."""
    if isinstance(declared, (ArrayType, ShapeType)):
        for dim in (isinstance(declared, ArrayType) and declared.axes) or declared.shape:
            yield from variables_of(dim)
    elif isinstance(declared, SizeType):
        yield from variables_of(declared.size)
    elif isinstance(declared, TypeParameter):
        yield declared.variable


def variables_in(*types: Declared) -> dict[str, Variable | VariadicDim]:
    """Every variable that some types mention, by its scope, which no other variable has."""
    return {name.scope: name for declared in types for part in parts(declared) for name in own_variables(part)}


def has_shapes(declared: Declared) -> bool:
    """Whether a type says anything of a shape, or of a size that a shape may have. A plain `NDArray` does not."""
    return any(map(_says_shape, parts(declared)))


def _says_shape(part: Declared) -> bool:
    if isinstance(part, (ArrayType, ShapeType)):
        return part.shape != ANY_SHAPE or (isinstance(part, ArrayType) and part.axes not in (None, ANY_SHAPE))
    if isinstance(part, ClassType):
        return any(isinstance(argument, SizeType) and argument != INTEGER for argument in part.arguments)
    return isinstance(part, SizeType) and isinstance(part.size, Poly)
