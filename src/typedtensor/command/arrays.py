"""Which values and types are arrays, and how much is known of their shapes."""

from typing import Final

from mypy.types import Instance, ProperType, UnionType, flatten_nested_unions, get_proper_type

from typedtensor.command.records import Knowledge
from typedtensor.plugin import names
from typedtensor.plugin.lattice import Public, Stream, without_none
from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, Pattern
from typedtensor.values.kinds import SOME_INT, Array, Family, Items, Other, Repeated, Sizes, Slice, Value

_ARRAY_CLASSES: Final = (names.NDARRAY, names.TENSOR, names.ELEMS)
_SHAPELESS: Final = ("builtins.str", "builtins.bytes", "builtins.bool", "builtins.float", "numpy.dtype")


def knowledge_of(shape: Pattern) -> Knowledge:
    if shape == ANY_SHAPE:
        return Knowledge.UNKNOWN
    return Knowledge.PARTIAL if UNKNOWN in shape or ANY_AXES in shape else Knowledge.KNOWN


def shape_of(value: Value, typ: ProperType | None) -> Pattern | None:
    """The shape of what is an array to the plugin or to mypy.

    NumPy's scalars are not arrays here: they are plentiful and always known, and would flatter the share.
    """
    value = without_none(value)
    if isinstance(value, Array):
        return None if value.shape == () and value.family is Family.NDARRAY else value.shape
    return ANY_SHAPE if (value is UNKNOWN or isinstance(value, Other)) and _is_array_type(typ) else None


def _is_array_type(typ: ProperType | None) -> bool:
    if isinstance(typ, UnionType):
        return any(_is_array_type(get_proper_type(member)) for member in flatten_nested_unions(typ.items))
    return isinstance(typ, Instance) and any(map(typ.type.has_base, _ARRAY_CLASSES))


def is_vague(value: Value, typ: ProperType | None = None) -> bool:
    """Whether something is missing from a value that a shape might depend on."""
    value = without_none(value)
    if isinstance(value, Array | Sizes):
        return knowledge_of(value.shape) is not Knowledge.KNOWN
    if isinstance(value, Items):
        return any(map(is_vague, value.items))
    if isinstance(value, Repeated):
        return value.length is UNKNOWN or is_vague(value.item)
    if isinstance(value, Slice):
        return any(map(is_vague, (value.start, value.stop, value.step)))
    if isinstance(value, Other) and isinstance(value.about, Stream):
        return is_vague(value.about.sequence)
    if isinstance(value, Other) and isinstance(value.about, Public):
        return any(is_vague(bound) for bound in value.about.bound if bound is not UNKNOWN)
    if isinstance(value, Other):
        return isinstance(value.about, Instance | UnionType) and not _is_shapeless(value.about)
    return value == SOME_INT or (value is UNKNOWN and not _is_shapeless(typ))


def _is_shapeless(typ: ProperType | None) -> bool:
    return isinstance(typ, Instance) and typ.type.fullname in _SHAPELESS
