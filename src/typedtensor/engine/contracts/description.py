"""What a declared type says of the values that have it."""

from __future__ import annotations

from typing import Final

from typedtensor.engine.contracts.declarations import TypeValue
from typedtensor.engine.contracts.instances import arguments_of, attribute_type
from typedtensor.engine.frame import Frame
from typedtensor.libraries import library_of
from typedtensor.libraries.elements import OBJECT
from typedtensor.libraries.type_names import OTHER_ARRAYS
from typedtensor.notation.arrays import element_of
from typedtensor.notation.forms import (
    TEXT,
    ArrayType,
    CallableType,
    ClassType,
    CollectionType,
    ConstantType,
    Declared,
    NamedType,
    NumberType,
    RecordType,
    ShapeType,
    SizeType,
    Spread,
    TupleType,
    TypeParameter,
    UnionType,
    has_shapes,
)
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Dim
from typedtensor.values.array_likes import array_like
from typedtensor.values.joins import members_of, one_of
from typedtensor.values.kinds import (
    SOME_TEXT,
    Array,
    External,
    History,
    Items,
    Number,
    Reason,
    Repeated,
    Untracked,
    Value,
)
from typedtensor.values.objects import ABSENT, Class, Entries
from typedtensor.values.sequences import from_shape, from_size

DECLARED_CALLABLE: Final = "typing.Callable.__call__"
"""The name of the `External` for a function that is known only by its type, which is bound to it as a `TypeValue`."""

_DEEPEST_CLASSES: Final = 4


def value_of(frame: Frame, declared: Declared, reason: Reason, length: Dim = UNKNOWN) -> Value:
    """A value of which only the type is known. `reason` is why, and `length` is its length if it is a sequence."""
    match declared:
        case ArrayType(shape, _, family):
            is_open = UNKNOWN in shape or ANY_AXES in shape
            born = frame.run.facts.reshapes[-1].number if frame.run.facts.reshapes else 0
            array = Array(shape, element_of(declared), family, History(born, (reason,) if is_open else ()))
            return array_like(array) if declared.is_like else array
        case NumberType(element, family) if element != OBJECT:
            return (
                Number(element, None, element in ("float64", "bool"))
                if family is None
                else Array((), element, family, History(is_assumed=True))
            )
        case SizeType(size):
            return from_size(size)
        case ShapeType(shape):
            return from_shape(shape)
        case ConstantType(constant):
            return constant
        case TypeParameter(_, bound):
            return value_of(frame, bound, reason)
        case TupleType([item]) if not isinstance(item, Spread) and not has_shapes(declared):
            # People write `tuple[int]` and `tuple[Tensor]` for any number of them.
            return Repeated(value_of(frame, item, reason), length)
        case TupleType(items) if not any(isinstance(item, Spread) for item in items):
            return Items(tuple(value_of(frame, item, reason) for item in items))
        case CollectionType():
            return _collection(frame, declared, reason, length)
        case RecordType(keys, items):
            # A key may be one that is not required.
            values = [_or_absent(value_of(frame, item, reason)) for item in items]
            return frame.run.new_dict(Entries(dict(zip(keys, values, strict=True)), Untracked((reason,))))
        case UnionType(members):
            return frame.run.join_all([value_of(frame, member, reason) for member in members])
        case CallableType(_, result) if has_shapes(declared) or isinstance(result, (ArrayType, NumberType)):
            return External(DECLARED_CALLABLE, (TypeValue(declared),))
        case ClassType() if declared.cls.kind != "enum":
            return _instance(frame, declared, reason)
        case NamedType(name) if name in OTHER_ARRAYS:
            return Untracked((reason,), "array")
        case NamedType(name) if (library := library_of(name)) and name in library.objects.values():
            return External(f"{name}()")
    return SOME_TEXT if declared == TEXT else Untracked((reason,))


def _or_absent(value: Value) -> Value:
    return one_of((ABSENT, *members_of(value)))


def _collection(frame: Frame, declared: CollectionType, reason: Reason, length: Dim) -> Value:
    run = frame.run
    item = run.item_for([value_of(frame, declared.item, reason)])
    if declared.kind == "tuple":
        return Repeated(item, length)
    if declared.kind == "list" or (declared.kind == "sequence" and not isinstance(item, Untracked)):
        return run.new_list(Repeated(item, length, is_list=True))
    if isinstance(item, Untracked):
        return item
    if declared.kind == "mapping":
        return run.new_dict(Entries({}, item))
    # An `Iterable` may be a list, which iterating does not use up.
    return run.new_stream(Repeated(item, UNKNOWN), is_reusable=True) if has_shapes(declared) else Untracked((reason,))


def _instance(frame: Frame, declared: ClassType, reason: Reason) -> Value:
    """Classes may hold each other, or themselves, so those that are too deep inside are unknown."""
    cls = declared.cls
    around = frame.run.notes.setdefault(_instance, [])
    assert isinstance(around, list)
    if cls in around or len(around) >= _DEEPEST_CLASSES:
        return Untracked((reason,))
    around.append(cls)
    try:
        if cls.kind != "namedtuple":
            return frame.blank_instance(cls, arguments_of(frame, declared))
        names = field_names(cls)
        items = tuple(value_of(frame, attribute_type(frame, declared, name), reason) for name in names)
        return Items(items, names=names, cls=cls)
    finally:
        around.pop()


def field_names(cls: Class) -> tuple[str, ...]:
    """Those of a named tuple."""
    return tuple(field.name for field in next((owner.fields for owner in cls.mro if owner.fields), ()))
