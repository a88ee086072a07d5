"""Putting what the engine knows of a value into the type that mypy found for it."""

from typing import Final

from mypy.types import (
    AnyType,
    Instance,
    NoneType,
    ProperType,
    TupleType,
    Type,
    UninhabitedType,
    UnionType,
    flatten_nested_unions,
    get_proper_type,
)

from typedtensor.plugin import names
from typedtensor.plugin.types.elements import Elements
from typedtensor.plugin.types.erasing import Eraser
from typedtensor.plugin.types.parameters import arguments_of, size_parameters, stands_for_axes, with_arguments
from typedtensor.plugin.types.sizes import ANY, SizeWriter, is_instance, is_size, read_shape, read_size
from typedtensor.plugin.values import as_shape, common
from typedtensor.shapes.dims import ANY_SHAPE, Poly, product
from typedtensor.values.kinds import Array, External, Family, Items, Number, Repeated, Sizes, Value

TENSOR_FAMILIES: Final = {names.TENSOR: Family.TENSOR, names.UNIT_VECTOR: Family.UNIT_VECTOR, names.ELEMS: Family.ELEMS}
_CLASSES: Final = {family: fullname for fullname, family in TENSOR_FAMILIES.items()}
_SEQUENCES: Final = ("builtins.list", "builtins.tuple", "typing.Sequence", "typing.Iterable", "typing.Iterator")


def read_tensor(typ: Type | None, elements: Elements) -> Array | None:
    """What a type says of a tensor, if it is a tensor's."""
    typ = get_proper_type(typ)
    if not isinstance(typ, Instance) or (family := TENSOR_FAMILIES.get(typ.type.fullname)) is None:
        return None
    shape = read_shape(typ.args[0]) if family is Family.TENSOR else (read_size(typ.args[0]),)
    return Array(shape, elements.read(typ.args[1]), family)


def scalar_of(array: Instance) -> ProperType:
    """The `float64` of `ndarray[S, dtype[float64]]`."""
    dtype = get_proper_type(array.args[1])
    return get_proper_type(dtype.args[0]) if isinstance(dtype, Instance) and dtype.args else ANY


class Refiner:
    def __init__(self, sizes: SizeWriter, elements: Elements) -> None:
        self.sizes, self.elements, self.erase = sizes, elements, Eraser(sizes)

    def __call__(self, typ: Type, value: Value) -> Type:
        """`typ` with the value's sizes in place of its own. Where the value is unknown, the type is kept."""
        base = get_proper_type(typ)
        if isinstance(base, UnionType):
            return self._union(base, value)
        match value:
            case Array(family=Family.NDARRAY):
                return self._ndarray(base, value)
            case Array() if value.family in _CLASSES:
                return self._tensor(base, value)
            case int() | Poly() if isinstance(base, AnyType) or is_size(base) or is_instance(base, "builtins.int"):
                size = self.sizes.size(value)
                return self.sizes.int if isinstance(size, AnyType) else size
            case Number() if isinstance(base, (AnyType, UninhabitedType)) or read_tensor(base, self.elements):
                return self.elements.of_tensor(value.element) or _element_of(base)
            case Sizes() if isinstance(base, (AnyType, TupleType)) or is_instance(base, "builtins.tuple"):
                return self.sizes.shape(value.shape)
            case Items() | Repeated():
                return self._sequence(base, value)
            case External() if isinstance(base, Instance) and size_parameters(base.type):
                return self._instance(base, value)
        return typ

    def _union(self, base: UnionType, value: Value) -> Type:
        members = [get_proper_type(member) for member in flatten_nested_unions(base.items, handle_recursive=False)]
        if isinstance(value, Array) and value.shape not in ((), ANY_SHAPE):
            # The stubs give "a scalar or an array" where they cannot tell the rank.
            kept: list[ProperType] = [
                m for m in members if isinstance(m, NoneType) or (isinstance(m, Instance) and size_parameters(m.type))
            ]
            members = members if all(isinstance(member, NoneType) for member in kept) else kept
        refined = [member if isinstance(member, NoneType) else self(member, value) for member in members]
        return UnionType.make_union(list(dict.fromkeys(refined)))

    def _ndarray(self, base: ProperType, array: Array) -> Type:
        if isinstance(base, Instance) and base.type.fullname == names.NDARRAY:
            return base.copy_modified(args=[self.sizes.shape(array.shape), base.args[1]])
        is_guess = isinstance(base, AnyType) or (isinstance(base, Instance) and base.type.has_base("numpy.generic"))
        if not is_guess or array.shape in ((), ANY_SHAPE) or "numpy" not in self.sizes.modules:
            return base
        dtype = ANY if isinstance(base, AnyType) else self.sizes.instance("numpy.dtype", base)
        return self.sizes.instance(names.NDARRAY, self.sizes.shape(array.shape), dtype)

    def _tensor(self, base: ProperType, array: Array) -> Type:
        is_tensor = read_tensor(base, self.elements) is not None
        if names.lookup(names.TENSOR, self.sizes.modules) is None or (
            not is_tensor and isinstance(base, Instance) and base.type.has_base(names.TENSOR)
        ):
            return base
        is_whole_shape = array.family is Family.TENSOR
        extent = self.sizes.shape(array.shape) if is_whole_shape else self.sizes.size(product(array.shape))
        element = self.elements.of_tensor(array.element) or _element_of(base)
        return self.sizes.instance(_CLASSES[array.family], extent, element)

    def _sequence(self, base: ProperType, value: Items | Repeated) -> Type:
        if isinstance(value, Items) and not value.is_list:
            if isinstance(base, TupleType) and len(base.items) == len(value.items):
                fallback = base.partial_fallback
                is_plain = fallback.type.fullname == "builtins.tuple"
                erased = fallback if is_plain else get_proper_type(self.erase(fallback))
                assert isinstance(erased, Instance)
                return TupleType(list(map(self, base.items, value.items)), erased)
            if isinstance(base, AnyType) or (isinstance(base, Instance) and base.type.fullname == "builtins.tuple"):
                item = base.args[0] if isinstance(base, Instance) else ANY
                return base if value.names else self.sizes.tuple([self(item, each) for each in value.items])
        each = value.item if isinstance(value, Repeated) else common(value.items)
        if isinstance(base, AnyType):
            base = self.sizes.instance("builtins.list" if value.is_list else "builtins.tuple", ANY)
        if isinstance(base, Instance) and base.type.fullname in _SEQUENCES and not isinstance(each, (int, Poly)):
            return base.copy_modified(args=[self(base.args[0], each)])
        return base

    def _instance(self, base: Instance, value: External) -> Type:
        """An instance of a user's class that is generic in sizes."""
        parameters, arguments = base.type.defn.type_vars, arguments_of(base)
        if value.name.removesuffix("()").rpartition(".")[2] != base.type.name or len(value.bound) != len(parameters):
            return base
        for place in size_parameters(base.type):
            given = value.bound[place]
            if stands_for_axes(parameters[place]):
                arguments[place] = self.sizes.shape(as_shape(given))
            else:
                arguments[place] = self.sizes.size(given) if isinstance(given, (int, Poly)) else ANY
        return with_arguments(base, arguments)


def _element_of(typ: ProperType) -> Type:
    is_tensor = isinstance(typ, Instance) and typ.type.fullname in TENSOR_FAMILIES
    element = get_proper_type(typ.args[1]) if isinstance(typ, Instance) and is_tensor else ANY
    return ANY if isinstance(element, UninhabitedType) else element
