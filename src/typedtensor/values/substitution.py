"""Finding and replacing the dimension variables in a value."""

from collections.abc import Callable, Iterator

from typedtensor.shapes.dims import (
    ANY_AXES,
    UNKNOWN,
    Dim,
    Pattern,
    Poly,
    Variable,
    VariadicDim,
    substitute,
    variables_of,
)
from typedtensor.values.array_likes import converted
from typedtensor.values.kinds import Array, Items, OneOf, Repeated, Sizes, Slice, Value
from typedtensor.values.objects import ListObject, Range
from typedtensor.values.sequences import from_size, items_of, length_of

_DEEPEST = 8


def transform(value: Value, change: Callable[[Value], Value], depth: int = _DEEPEST) -> Value:
    """Apply `change` to a value and to the immutable values inside it, innermost first."""
    if not depth:
        return change(value)
    if type(value) is Items:
        items = tuple([transform(item, change, depth - 1) for item in value.items])
        value = Items(items, value.is_list, value.names, value.cls)
    elif type(value) is Repeated:
        value = Repeated(transform(value.item, change, depth - 1), value.length, value.is_list)
    elif type(value) is OneOf:
        value = OneOf(tuple([transform(member, change, depth - 1) for member in value.members]))
    elif type(value) is Slice or type(value) is Range:
        value = type(value)(change(value.start), change(value.stop), change(value.step))
    return change(value)


def substitute_shape(shape: Pattern, value_of: Callable[[Variable | VariadicDim], Dim]) -> Pattern:
    """Replace the variables in a shape. A run of axes whose size becomes unknown is itself unknown."""
    return tuple(
        (ANY_AXES if dim.name and value_of(dim) is UNKNOWN else dim)
        if isinstance(dim, VariadicDim)
        else substitute(dim, value_of)
        for dim in shape
    )


def substitute_part(part: Value, value_of: Callable[[Variable | VariadicDim], Dim]) -> Value:
    """Replace the variables in a value's own sizes, but not in the values inside it."""
    if type(part) is Poly:
        return from_size(substitute(part, value_of))
    if type(part) is Array:
        shape = substitute_shape(part.shape, value_of)
        return part if shape == part.shape else Array(shape, part.element, part.family, part.history)
    if type(part) is Sizes:
        return Sizes(substitute_shape(part.shape, value_of))
    return Repeated(part.item, substitute(part.length, value_of), part.is_list) if type(part) is Repeated else part


def substitute_in(value: Value, value_of: Callable[[Variable | VariadicDim], Dim]) -> Value:
    return transform(value, lambda part: substitute_part(part, value_of))


def sizes_in(value: Value, depth: int = 3) -> Iterator[Variable | VariadicDim]:
    """The dimension variables that a value depends on."""
    if isinstance(value, Poly):
        yield from variables_of(value)
    elif isinstance(value, (Array, Sizes)):
        yield from (name for dim in value.shape if type(dim) is not int for name in variables_of(dim) if name.name)
    elif isinstance(value, ListObject):
        yield from sizes_in(value.content, depth)
    elif isinstance(value, (Items, Repeated)) and depth:
        yield from variables_of(length_of(value))
        yield from (name for item in items_of(value) for name in sizes_in(item, depth - 1))
    elif isinstance(value, OneOf):
        yield from (name for member in value.members for name in sizes_in(member, depth))
    elif (array := converted(value)) is not None:
        yield from sizes_in(array)
