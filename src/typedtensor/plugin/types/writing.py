"""The type of a value, and how it is laid over the type that mypy found."""

from typing import Final

from mypy.types import (
    AnyType,
    Instance,
    ProperType,
    TupleType,
    Type,
    UninhabitedType,
    UnionType,
    get_proper_type,
)

from typedtensor.plugin import names
from typedtensor.plugin.types.erasing import Eraser
from typedtensor.plugin.types.parameters import arguments_of, size_parameters, with_arguments
from typedtensor.plugin.types.reading import FAMILIES, NUMPY_ELEMENTS, PYTHON_ELEMENTS, scalar_type
from typedtensor.plugin.types.sizes import ANY, SizeWriter, is_instance, is_size
from typedtensor.shapes.dims import Poly, product
from typedtensor.values.kinds import Array, Element, Family, Items, Number, Other, Repeated, Sizes, Value

_CLASSES: Final = {family: fullname for fullname, family in FAMILIES.items()}
_PYTHON_CLASSES: Final = {element: fullname for fullname, element in PYTHON_ELEMENTS.items()}


class Writer:
    def __init__(self, sizes: SizeWriter, erase: Eraser) -> None:
        self._sizes = sizes
        self._erase = erase
        self._written: dict[Value, ProperType] = {}

    def __call__(self, value: Value) -> ProperType:
        """A value's type, with `Any` for whatever mypy knows better."""
        typ = self._written.get(value)
        if typ is None:
            typ = self._written[value] = self._write(value)
        return typ

    def _write(self, value: Value) -> ProperType:
        sizes = self._sizes
        match value:
            case Array(shape, _, Family.NDARRAY):
                return sizes.instance(names.NDARRAY, sizes.shape(shape), ANY)
            case Array(shape, element, family):
                extent = sizes.shape(shape) if family is Family.TENSOR else sizes.size(product(shape))
                return sizes.instance(_CLASSES[family], extent, self.element(element))
            case int() | Poly():
                size = sizes.size(value)
                return sizes.int if isinstance(size, AnyType) else size
            case Number(element):
                return self.element(element)
            case Items(items, False):
                return sizes.tuple([self(item) for item in items])
            case Items(items, True) if len(set(items)) == 1:
                return sizes.instance("builtins.list", self(items[0]))
            case Repeated(item, _, is_list):
                return sizes.instance("builtins.list" if is_list else "builtins.tuple", self(item))
            case Sizes(shape):
                return sizes.shape(shape)
            case Other(Instance() as instance):
                return instance
        return ANY

    def element(self, element: Element) -> ProperType:
        if isinstance(element, ProperType):
            return element
        if not isinstance(element, str) or element not in NUMPY_ELEMENTS:
            return ANY
        if element in _PYTHON_CLASSES:
            return self._sizes.instance(_PYTHON_CLASSES[element])
        return scalar_type(element, self._sizes.modules) or ANY

    def overlay(self, theirs: Type, ours: Type) -> Type:
        """mypy's type with our sizes in it, and with ours wherever the two differ in kind."""
        base, over = get_proper_type(theirs), get_proper_type(ours)
        if isinstance(over, AnyType):
            return self._erase(theirs)
        if isinstance(base, Instance) and isinstance(over, Instance):
            if (
                over.type.fullname == names.TENSOR
                and isinstance(element := over.args[1], Instance)
                and not element.args
            ):
                return over
            if base.type is over.type:
                return self._overlay_arguments(base, over)
            if base.type.fullname in names.TENSOR_CLASSES and over.type.fullname in names.TENSOR_CLASSES:
                return over.copy_modified(args=[over.args[0], self.overlay(base.args[1], over.args[1])])
        if isinstance(base, TupleType) and isinstance(over, TupleType) and len(base.items) == len(over.items):
            fallback = base.partial_fallback
            if fallback.type is over.partial_fallback.type and fallback.type.fullname != "builtins.tuple":
                fallback = self._overlay_arguments(fallback, over.partial_fallback)
            return TupleType(list(map(self.overlay, base.items, over.items)), fallback)
        if is_instance(base, "builtins.tuple") and isinstance(over, TupleType) and isinstance(base, Instance):
            return over.copy_modified(items=[self._overlay_item(base.args[0], item) for item in over.items])
        if isinstance(base, UnionType) and isinstance(over, UnionType) and len(base.items) == len(over.items):
            return UnionType(list(map(self.overlay, base.items, over.items)))
        return over

    def _overlay_item(self, theirs: Type, ours: Type) -> Type:
        return ours if is_size(get_proper_type(ours)) else self.overlay(theirs, ours)

    def _overlay_arguments(self, base: Instance, over: Instance) -> Instance:
        if not base.args:
            return base
        sizes = size_parameters(base.type)
        arguments = []
        for place, (theirs, ours) in enumerate(zip(arguments_of(base), arguments_of(over), strict=False)):
            is_unsolved = isinstance(get_proper_type(theirs), UninhabitedType) and bool(sizes)
            arguments.append(ours if place in sizes or is_unsolved else self.overlay(theirs, ours))
        return with_arguments(base, arguments)
