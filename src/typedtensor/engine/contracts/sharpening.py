"""Putting together what is known of a value and what its declared type says."""

from typedtensor.engine.contracts.description import value_of
from typedtensor.engine.contracts.instances import arguments_of, attribute_type
from typedtensor.engine.contracts.membership import belongs, fits_element, is_family_of
from typedtensor.engine.frame import Frame
from typedtensor.libraries.elements import exact
from typedtensor.notation.arrays import element_of
from typedtensor.notation.forms import (
    ANYTHING,
    ArrayType,
    ClassType,
    CollectionType,
    Declared,
    RecordType,
    ShapeType,
    SizeType,
    TupleType,
    UnionType,
    has_shapes,
)
from typedtensor.shapes.decide import merge
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Dim, Pattern, Poly, VariadicDim, product
from typedtensor.shapes.unify import fits, split
from typedtensor.values.kinds import Array, Items, OneOf, Reason, Repeated, Untracked, Value
from typedtensor.values.objects import ABSENT, CONTENT, ESCAPED, DictObject, Entries, Instance, ListObject, Stream
from typedtensor.values.sequences import as_shape, as_size, from_shape, from_size


def sharpen(frame: Frame, declared: Declared, value: Value, reason: Reason) -> Value:
    """A value with what it leaves open filled in from its type. Where the two disagree on a size, the type wins."""
    if isinstance(value, Untracked):
        return _describe_unknown(frame, declared, value, reason)
    if value is ABSENT or not has_shapes(declared):
        return value
    if isinstance(value, OneOf):
        members = [sharpen(frame, declared, member, reason) for member in value.members]
        return value if members == list(value.members) else frame.run.join_all(members)
    match declared, value:
        case UnionType(options), _:
            possible = [option for option in options if belongs(value, option) is not False]
            return sharpen(frame, possible[0], value, reason) if len(possible) == 1 else value
        case ArrayType(), Array():
            return _array(declared, value)
        case SizeType(size), _ if (own := as_size(value)) is not None:
            return from_size(own if size is UNKNOWN else size)
        case ShapeType(shape), _ if (sizes := as_shape(value)) is not None:
            return from_shape(_shape(shape, sizes))
        case TupleType(types), Items() if len(types) == len(value.items):
            return _items(frame, types, value, reason)
        case TupleType(), Repeated():
            return value_of(frame, declared, reason)
        case ClassType(cls), Items() if value.cls is cls:
            return _items(frame, tuple(attribute_type(frame, declared, name) for name in value.names), value, reason)
        case ClassType(cls), Instance() if value.cls is cls and not value.arguments and value.owner is frame.run.heap:
            value.arguments = arguments_of(frame, declared)
        case CollectionType(_, item), Items():
            return _items(frame, (item,) * len(value.items), value, reason)
        case CollectionType(_, item), Repeated():
            return Repeated(frame.run.item_for([sharpen(frame, item, value.item, reason)]), value.length, value.is_list)
        case (CollectionType() | RecordType(), ListObject() | DictObject() | Stream()):
            return _container(frame, declared, value, reason)
    return value


def _describe_unknown(frame: Frame, declared: Declared, value: Untracked, reason: Reason) -> Value:
    """The outcome of a test that was not followed stays as it is, because it remembers which sizes it tested."""
    if value.guards is not None and not has_shapes(declared) and not isinstance(declared, ArrayType):
        return value
    described = value_of(frame, declared, value.reasons[0] if value.reasons else reason)
    return value if isinstance(described, Untracked) else described


def _array(declared: ArrayType, value: Array) -> Array:
    shape, wanted = _shape(declared.shape, value.shape), element_of(declared)
    is_open = UNKNOWN in shape or ANY_AXES in shape
    is_assumed = declared.is_like and value.history.is_assumed
    history = value.history._replace(reasons=value.history.reasons if is_open else (), is_assumed=is_assumed)
    if declared.is_like or not (is_family_of(value, declared) or value.history.is_assumed):
        return Array(shape, value.element, value.family, history)
    keeps_own = value.element is not None and (fits_element(value.element, declared) or exact(wanted) is None)
    return Array(shape, value.element if keeps_own else wanted, declared.family, history)


def _shape(declared: Pattern, actual: Pattern) -> Pattern:
    head, run, tail = split(declared)
    if not fits(declared, actual):
        return declared
    if run == ANY_AXES and split(actual)[1] != ANY_AXES and len(actual) >= len(declared) - 1:
        declared = (*head, *actual[len(head) : len(actual) - len(tail)], *tail)
    elif declared == (ANY_AXES,):
        return actual
    if [type(dim) is VariadicDim for dim in declared] != [type(dim) is VariadicDim for dim in actual]:
        return declared
    pairs = zip(declared, actual, strict=True)
    return tuple(
        wanted if isinstance(wanted, VariadicDim) else merge(wanted, product([got])) if _is_vague(wanted) else wanted
        for wanted, got in pairs
    )


def _is_vague(size: Dim) -> bool:
    return size is UNKNOWN or (isinstance(size, Poly) and size.is_inferred)


def _items(frame: Frame, types: tuple[Declared, ...], value: Items, reason: Reason) -> Items:
    items = tuple(sharpen(frame, typ, item, reason) for typ, item in zip(types, value.items, strict=True))
    return Items(items, value.is_list, value.names, value.cls)


def _container(
    frame: Frame, declared: CollectionType | RecordType, cell: ListObject | DictObject | Stream, reason: Reason
) -> Value:
    """One that unknown code holds cannot keep what is learnt of it, so another stands in for it."""
    if ESCAPED in cell.slots:
        return value_of(frame, declared, reason)
    content = cell.slots[CONTENT]
    if not isinstance(content, Entries):
        sharpened = sharpen(frame, declared, content, reason)
    elif isinstance(declared, RecordType) or declared.kind == "mapping":
        types: dict[Value, Declared] = (
            dict(zip(declared.keys, declared.items, strict=True))
            if isinstance(declared, RecordType)
            else dict.fromkeys(content.known, declared.item)
        )
        known = {key: sharpen(frame, types.get(key, ANYTHING), item, reason) for key, item in content.known.items()}
        rest = (
            sharpen(frame, declared.item, content.rest, reason)
            if isinstance(declared, CollectionType)
            else content.rest
        )
        sharpened = Entries(known, rest)
    else:
        return cell
    if sharpened != content:
        frame.run.heap.write(cell, CONTENT, sharpened)
    return cell
