"""The array classes and scalar types of the libraries, as declared types."""

from collections.abc import Sequence

from typedtensor.libraries import library_of, type_names
from typedtensor.libraries.elements import OBJECT, kind
from typedtensor.notation.forms import (
    ANYTHING,
    ArrayType,
    ClassType,
    Declared,
    NamedType,
    NumberType,
    SizeType,
    TupleType,
    TypeParameter,
    as_shape,
    as_size,
)
from typedtensor.shapes.dims import ANY_SHAPE
from typedtensor.values.kinds import DType, Element, External, Value


def array_type(origin: Value, arguments: Sequence[Declared]) -> Declared | None:
    """The type `origin[*arguments]`, if the origin is an array class or a scalar type. Missing arguments are open."""
    if isinstance(origin, DType):
        return NumberType(origin.element, type_names.SCALAR_FAMILY)
    library = library_of(origin.name) if isinstance(origin, External) else None
    if library is None or not isinstance(origin, External):
        return None
    name, given = origin.name, [*arguments, ANYTHING, ANYTHING, ANYTHING]
    if name == type_names.ARRAY_LIKE:
        return ArrayType(as_shape(given[0]), ANYTHING, type_names.SCALAR_FAMILY, is_like=True)
    if name in type_names.FIXED_RANKS:
        ranked, rank = type_names.FIXED_RANKS[name]
        return ArrayType(tuple(map(as_size, given[:rank])), given[rank], ranked)
    if family := library.array_classes.get(name) or type_names.SHAPED_ALIASES.get(name):
        return ArrayType(as_shape(given[0]), given[1], family)
    if name in type_names.SHAPELESS_ALIASES:
        return ArrayType(ANY_SHAPE, given[0], type_names.SHAPELESS_ALIASES[name])
    if name in type_names.ELEMENT_WRAPPERS:
        return given[0]
    element = type_names.ABSTRACT_SCALARS.get(name) or library.dtypes.get(name)
    return None if element is None else NumberType(element, type_names.SCALAR_FAMILY)


def element_of(declared: ArrayType) -> Element:
    """The element type of a declared array.

    For a tensor of something other than numbers it is an `External` that names the class, the `Variable` of a type
    parameter, or a tuple of such elements.
    """
    element = _element(declared.element)
    is_token = kind(element) is None and element != OBJECT
    return None if is_token and declared.family is type_names.SCALAR_FAMILY else element


def _element(declared: Declared) -> Element:
    match declared:
        case NumberType(element):
            return element
        case SizeType():
            return "int64"
        case TypeParameter(variable):
            return variable
        case NamedType(name) if name:
            return External(name)
        case ClassType(cls):
            return External(f"{cls.scope.module.name}.{cls.name}")
        case TupleType(items):
            return tuple(map(_element, items))
    return None
