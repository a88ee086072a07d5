"""Unknown values, and what they keep of the values that they come from."""

from collections.abc import Iterable
from typing import Final

from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, Pattern, Poly, Variable, VariadicDim
from typedtensor.values.array_likes import converted
from typedtensor.values.joins import join_unknowns
from typedtensor.values.kinds import LOST, Array, External, Items, OneOf, Reason, Repeated, Sizes, Untracked, Value
from typedtensor.values.objects import Instance, ListObject
from typedtensor.values.sequences import items_of
from typedtensor.values.substitution import sizes_in

_HOLDERS: Final = frozenset((Items, Repeated, ListObject, Instance, OneOf, External, Sizes))
_SHOWING: Final = _HOLDERS | {Array, Poly}


def unknown_from(*operands: Value) -> Untracked:
    """The result of an operation that cannot be worked out, such as one on an unknown value."""
    unknown = LOST
    for operand in operands:
        if type(operand) is Untracked and (operand.guards is not None or operand.reasons):
            plain = Untracked(operand.reasons, "", operand.guards) if operand.hint else operand
            unknown = plain if unknown is LOST else join_unknowns(unknown, plain)
    return unknown


def as_loaded(value: Value, reason: Reason) -> Value:
    """What was read from a file, with that as the reason for whatever is not known of it."""
    if type(value) is OneOf:
        return OneOf(tuple(as_loaded(member, reason) for member in value.members))
    if type(value) is Array and (UNKNOWN in value.shape or ANY_AXES in value.shape):
        return Array(value.shape, value.element, value.family, value.history._replace(reasons=(reason,)))
    return Untracked((reason,)) if type(value) is Untracked else value


def verdict_on(arguments: Iterable[Value], reason: Reason | None = None) -> Untracked:
    """The result of code that is not followed, which may be a test of the shapes that it was given."""
    guards: frozenset[Variable | VariadicDim] | None = None
    for argument in arguments:
        if type(argument) is Untracked:
            if argument.guards is not None:
                guards = argument.guards.union(guards or ())
        elif type(argument) in _SHOWING and shows_shapes(argument):
            guards = frozenset([name for name in sizes_in(argument) if name.scope[:1] != "?"]).union(guards or ())
    return LOST if guards is None and reason is None else Untracked((reason,) if reason else (), "", guards)


def shows_shapes(value: Value, depth: int = 2) -> bool:
    """Whether something is known of the shape of this array, or of one in this container."""
    if type(value) is Array:
        return value.shape != ANY_SHAPE and value.shape != ()
    if type(value) is Poly:
        return not value.is_inferred
    if not depth or type(value) not in _HOLDERS:
        return False
    parts: Iterable[Value] = ()
    if isinstance(value, (Items, Repeated)):
        parts = items_of(value)[:8]
        if type(value) is Items and value.items and all(type(item) is int for item in value.items):
            return True
    elif type(value) is ListObject:
        parts = items_of(value.content)[:8]
    elif type(value) is Instance:
        parts = value.slots.values()
    elif type(value) is OneOf:
        parts = value.members
    elif (array := converted(value)) is not None:
        parts = (array,)
    for part in parts:
        if type(part) in _SHOWING and shows_shapes(part, depth - 1):
            return True
    return type(value) is Sizes


def outline(shape: Pattern) -> Pattern:
    """A shape without its inferred sizes, which are new each time that the same code runs."""
    return tuple([UNKNOWN if type(size) is Poly and size.is_inferred else size for size in shape])
