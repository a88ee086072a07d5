"""Whether a value can belong to a type when shapes are left aside, which picks a union's member or an overload."""

from typing import Final

from typedtensor.libraries.elements import exact, kind
from typedtensor.notation.arrays import element_of
from typedtensor.notation.forms import (
    ANYTHING,
    TEXT,
    ArrayType,
    CallableType,
    ClassType,
    CollectionType,
    ConstantType,
    Declared,
    NumberType,
    RecordType,
    ShapeType,
    SizeType,
    TupleType,
    UnionType,
)
from typedtensor.shapes.dims import Poly, VariadicDim
from typedtensor.values.kinds import (
    SOME_TEXT,
    Array,
    Element,
    Family,
    Items,
    Number,
    OneOf,
    Repeated,
    Sizes,
    Value,
)
from typedtensor.values.objects import DictObject, Function, Instance, ListObject, Partial, Stream

_SEQUENCES: Final = (Items, Repeated, Sizes, ListObject)
_KNOWN_KINDS: Final = (int, str, Poly, Number, Array, DictObject, Stream, Function, Partial, Instance, *_SEQUENCES)


def belongs(value: Value, declared: Declared) -> bool | None:
    """`None` if it cannot be told."""
    if isinstance(value, OneOf):
        answers = {belongs(member, declared) for member in value.members}
        return answers.pop() if len(answers) == 1 else None
    if isinstance(declared, UnionType):
        answers = {belongs(value, member) for member in declared.members}
        return True if True in answers else None if None in answers else False
    if not (value is None or value == SOME_TEXT or isinstance(value, _KNOWN_KINDS)):
        return None
    if isinstance(declared, ClassType):
        return _is_of_class(value, declared)
    if isinstance(value, Instance) and not isinstance(declared, ConstantType):
        return None
    return _is_of_kind(value, declared)


def _is_of_class(value: Value, declared: ClassType) -> bool | None:
    cls = value.cls if isinstance(value, (Instance, Items)) else None
    if declared.cls in getattr(cls, "mro", ()):
        return True
    may_be_structural = declared.cls.is_open or any("Protocol" in base for base in declared.cls.foreign_bases)
    return None if may_be_structural or cls is not None or declared.cls.foreign_bases else False


def _is_of_kind(value: Value, declared: Declared) -> bool | None:
    match declared:
        case ArrayType(is_like=True):
            return None if isinstance(value, (int, Poly, Number, Array, *_SEQUENCES)) else False
        case ArrayType():
            if not isinstance(value, Array):
                return False
            return True if is_family_of(value, declared) and fits_element(value.element, declared) else None
        case ConstantType(constant):
            is_vague = value == SOME_TEXT or (isinstance(value, (Number, Array)) and constant is not None)
            return True if value == constant else None if is_vague and getattr(value, "value", None) is None else False
        case SizeType(int(size)) if isinstance(value, (int, Poly, Number)):
            return value == size if isinstance(value, int) else None
        case SizeType():
            return _is_number(value, "int64")
        case NumberType(element, family):
            return _is_number(value, element) if family is None else _is_number(value, "complex128") and None
        case TupleType() | ShapeType():
            return None if isinstance(value, _SEQUENCES) else False
        case CollectionType("mapping") | RecordType():
            return None if isinstance(value, DictObject) else False
        case CollectionType(collection):
            is_iterable = value is not None and not isinstance(value, (int, Poly, Number, Function, Partial))
            return None if is_iterable and (collection == "iterable" or not isinstance(value, Array)) else False
        case CallableType():
            return None if isinstance(value, (Function, Partial)) else False
    return (isinstance(value, str) or value == SOME_TEXT) if declared == TEXT else None


def _is_number(value: Value, widest: Element) -> bool | None:
    """An `int` will do for a `float`, and a `float` for a `complex`."""
    if isinstance(value, Array):
        return None if all(isinstance(dim, VariadicDim) for dim in value.shape) else False
    if not isinstance(value, (int, Poly, Number)):
        return False
    own, limit = kind(value.element if isinstance(value, Number) else "int64"), kind(widest)
    return None if own is None or limit is None or own > limit else True


def is_family_of(value: Array, declared: ArrayType) -> bool:
    if declared.is_like:
        return True
    return value.family is declared.family or (value.family, declared.family) == (Family.UNIT_VECTOR, Family.TENSOR)


def fits_element(element: Element, declared: ArrayType) -> bool:
    """Whether an element type is known to be the declared one, or one of its kind if it declares no width."""
    wanted = element_of(declared)
    if wanted is None:
        return declared.element == ANYTHING
    return element == wanted or (exact(wanted) is None and kind(element) == kind(wanted))
