"""What the names of `typing`, of the standard library and of this package mean in an annotation."""

import operator
from collections.abc import Callable, Sequence
from typing import Final

from typedtensor.notation.forms import (
    ANYTHING,
    INTEGER,
    NEVER,
    NONE,
    CollectionKind,
    CollectionType,
    Declared,
    NumberType,
    ShapeType,
    SizeType,
    Spread,
    TupleType,
    as_shape,
    as_size,
    union_of,
)
from typedtensor.shapes.dims import ANY_SHAPE, Dim, product

ELLIPSIS: Final = Spread(ANYTHING)
"""`...` among the arguments of a type."""

_PLAIN: Final[dict[str, Declared]] = {
    "builtins.int": INTEGER,
    "builtins.bool": NumberType("bool"),
    "builtins.float": NumberType("float64"),
    "builtins.complex": NumberType("complex128"),
    "builtins.object": ANYTHING,
    "typing.Any": ANYTHING,
    "typing.TypeGuard": NumberType("bool"),
    "typing.TypeIs": NumberType("bool"),
    "typing.Never": NEVER,
    "typing.NoReturn": NEVER,
    "types.NoneType": NONE,
}
_QUALIFIERS: Final = frozenset(
    (
        *(f"typing.{name}" for name in ("Final", "ClassVar", "Required", "NotRequired", "ReadOnly")),
        "dataclasses.InitVar",
    )
)
_ARITHMETIC: Final[dict[str, Callable[[Dim, Dim], Dim]]] = {
    "typedtensor.Add": operator.add,
    "typedtensor.Sub": operator.sub,
    "typedtensor.Mul": operator.mul,
    "typedtensor.FloorDiv": operator.floordiv,
}
_COLLECTION_NAMES: Final[dict[CollectionKind, str]] = {
    "list": "list List",
    "sequence": "Sequence MutableSequence deque Deque",
    "iterable": "Iterable Collection Reversible AsyncIterable",
    "iterator": "Iterator Generator AsyncIterator AsyncGenerator",
    "mapping": "dict Dict Mapping MutableMapping defaultdict DefaultDict OrderedDict",
}
_COLLECTIONS: Final = {
    f"{module}.{name}": kind
    for kind, names in _COLLECTION_NAMES.items()
    for name in names.split()
    for module in ("builtins", "typing", "collections", "collections.abc")
}
TUPLES: Final = frozenset(("builtins.tuple", "typing.Tuple", "typedtensor.Shape"))
LITERALS: Final = frozenset(("typing.Literal", "typedtensor.L"))
CALLABLES: Final = frozenset(("typing.Callable", "collections.abc.Callable"))


def standard_type(name: str, arguments: Sequence[Declared]) -> Declared | None:
    """The type `name[*arguments]`, if the name is one of these."""
    first = arguments[0] if arguments else ANYTHING
    if name in _PLAIN:
        return _PLAIN[name]
    if name in _QUALIFIERS:
        return first
    if name in TUPLES:
        return tuple_type(arguments)
    if name in _COLLECTIONS:
        place = int(_COLLECTIONS[name] == "mapping")
        item = arguments[place] if place < len(arguments) else ANYTHING
        return CollectionType(_COLLECTIONS[name], item, arguments[2] if len(arguments) == 3 else ANYTHING)
    if name in _ARITHMETIC:
        return SizeType(_ARITHMETIC[name](*map(as_size, arguments))) if len(arguments) == 2 else INTEGER
    match name:
        case "typedtensor.Size":
            return SizeType(product(as_shape(first)))
        case "typing.Union":
            return union_of(tuple(arguments))
        case "typing.Optional":
            return union_of((first, NONE))
        case "typing.Unpack":
            return Spread(first)
    return None


def tuple_type(arguments: Sequence[Declared]) -> Declared:
    if len(arguments) == 2 and arguments[1] == ELLIPSIS:
        return CollectionType("tuple", arguments[0])
    items: list[Declared] = []
    for argument in arguments:
        is_fixed = isinstance(argument, Spread) and isinstance(argument.inner, TupleType)
        items += argument.inner.items if is_fixed else (argument,)  # type: ignore[union-attr]
    whole = TupleType(tuple(items))
    runs = [item.inner for item in items if isinstance(item, Spread)]
    if not runs:
        return whole
    is_of_sizes = all(isinstance(item, (SizeType, Spread)) for item in items) and all(
        isinstance(run, ShapeType) or run == CollectionType("tuple", INTEGER) for run in runs
    )
    return ShapeType(as_shape(whole)) if is_of_sizes and as_shape(whole) != ANY_SHAPE else whole
