"""The engine's values, reduced to what a type can say of them."""

import functools
from collections.abc import Sequence

from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, Dim, Pattern, Poly, Variable, VariadicDim, symbol
from typedtensor.values import sequences
from typedtensor.values.joins import join_all, members_of
from typedtensor.values.kinds import Array, External, Items, Number, OneOf, Repeated, Sizes, Untracked, Value
from typedtensor.values.substitution import substitute_part, substitute_shape, transform


def plain(value: Value) -> Value:
    """A value whose dimension variables are known by their names alone. An inferred one is unknown, as in a type."""
    return transform(value, _plain_part)


def _plain_part(part: Value) -> Value:
    match part:
        case Array(shape, element, family):
            return Array(_plain_shape(shape), element if isinstance(element, str) else None, family)
        case Number(element) if not isinstance(element, str):
            return Number(None)
        case Sizes(shape):
            return Sizes(_plain_shape(shape))
        case External(name, bound):
            return External(name, tuple(map(plain, bound)))
        case OneOf(members):
            return common(members)
        case Untracked():
            return UNKNOWN
    return substitute_part(part, _by_name)


@functools.lru_cache(maxsize=4096)
def _plain_shape(shape: Pattern) -> Pattern:
    known = substitute_shape(shape, _by_name)
    return tuple(VariadicDim(dim.name) if isinstance(dim, VariadicDim) and dim.name else dim for dim in known)


def _by_name(name: Variable | VariadicDim) -> Dim:
    return UNKNOWN if name.scope.startswith("?") else symbol(name._replace(scope=""))


def common(values: Sequence[Value]) -> Value:
    """What holds of all of some plain values. `None` is left aside, as mypy knows where it may be."""
    present = [value for value in dict.fromkeys(values) if value is not None]
    if len(present) < 2:
        return present[0] if present else None if values else UNKNOWN
    first, *others = members_of(join_all(present))
    if isinstance(first, External) and all(
        isinstance(other, External) and other.name == first.name for other in others
    ):
        bounds = zip(*(member.bound for member in (first, *others) if isinstance(member, External)), strict=False)
        return External(first.name, tuple(map(common, bounds)))
    return UNKNOWN if others else transform(first, lambda part: UNKNOWN if isinstance(part, OneOf) else part)


def rank_of(shape: Pattern) -> int | None:
    return None if any(isinstance(dim, VariadicDim) for dim in shape) else len(shape)


def as_shape(value: Value) -> Pattern:
    """The shape that a tuple of sizes spells. Any other value fits every shape."""
    shape = sequences.as_shape(value)
    return ANY_SHAPE if shape is None else shape


def has_known_axes(value: Value) -> bool:
    """Whether this is an array of which each axis is known to be there, whatever its size."""
    return isinstance(value, Array) and ANY_AXES not in value.shape


def has_known_sizes(value: Value) -> bool:
    """Whether this is a number, or an array or sequence of arrays with no unknown size."""
    if isinstance(value, (Array, Sizes)):
        return ANY_AXES not in value.shape and UNKNOWN not in value.shape
    if isinstance(value, External):
        return bool(value.bound) and all(map(has_known_sizes, value.bound))
    if isinstance(value, (Items, Repeated)):
        return all(map(has_known_sizes, sequences.items_of(value)))
    return isinstance(value, (int, Poly, Number))
