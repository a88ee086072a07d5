"""Types with their shapes made unknown."""

from mypy.types import (
    Instance,
    LiteralType,
    Type,
    TypeAliasType,
    TypeTranslator,
    TypeVarType,
    get_proper_type,
)

from typedtensor.plugin import names
from typedtensor.plugin.types.parameters import arguments_of, size_parameters, stands_for_axes, with_arguments
from typedtensor.plugin.types.sizes import ANY, SizeWriter, is_size
from typedtensor.shapes.dims import ANY_SHAPE


class Eraser(TypeTranslator):
    """Forgets the sizes in arrays and in classes that are generic in them."""

    def __init__(self, writer: SizeWriter) -> None:
        super().__init__()
        self._writer = writer

    def __call__(self, typ: Type) -> Type:
        return typ.accept(self)

    def visit_type_alias_type(self, t: TypeAliasType, /) -> Type:
        return t if t.is_recursive else get_proper_type(t).accept(self)

    def visit_instance(self, t: Instance, /) -> Type:
        if not t.args:
            return t
        if t.type.fullname in names.ARITHMETIC:
            return self._writer.int
        sizes = size_parameters(t.type)
        if not sizes:
            return t.copy_modified(args=[argument.accept(self) for argument in t.args])
        erased: list[Type] = []
        for place, (parameter, argument) in enumerate(zip(t.type.defn.type_vars, arguments_of(t), strict=False)):
            if place not in sizes:
                erased.append(argument.accept(self))
            else:
                erased.append(self._writer.shape(ANY_SHAPE) if stands_for_axes(parameter) else ANY)
        return with_arguments(t, erased)


class IntegerEraser(Eraser):
    """Also forgets the sizes of plain integers: `N` becomes `int`."""

    def visit_type_var(self, t: TypeVarType, /) -> Type:
        return self._writer.int if is_size(t) else t


class LiteralEraser(IntegerEraser):
    """Also makes `Literal[3]` an `int`."""

    def visit_literal_type(self, t: LiteralType, /) -> Type:
        return self._writer.int if is_size(t) else t
