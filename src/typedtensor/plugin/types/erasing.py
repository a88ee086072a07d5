"""Types with their shapes made unknown."""

from collections.abc import Collection

from mypy.types import (
    CallableType,
    Instance,
    Type,
    TypeAliasType,
    TypeTranslator,
    TypeVarId,
    TypeVarLikeType,
    TypeVarType,
    get_proper_type,
)

from typedtensor.plugin import names
from typedtensor.plugin.types.parameters import (
    arguments_of,
    parts,
    size_parameters,
    size_variables,
    stands_for_axes,
    with_arguments,
)
from typedtensor.plugin.types.sizes import ANY, SizeWriter, is_integer_variable
from typedtensor.shapes.dims import ANY_SHAPE


class Eraser(TypeTranslator):
    """Forgets the sizes in arrays and in classes that are generic in them, and makes `variables` plain `int`s."""

    def __init__(self, writer: SizeWriter, variables: Collection[TypeVarId] = ()) -> None:
        super().__init__()
        self._writer, self._variables = writer, variables

    def __call__(self, typ: Type) -> Type:
        return typ.accept(self)

    def visit_type_alias_type(self, t: TypeAliasType, /) -> Type:
        return t if t.is_recursive else get_proper_type(t).accept(self)

    def visit_type_var(self, t: TypeVarType, /) -> Type:
        return self._writer.int if t.id in self._variables and is_integer_variable(t) else t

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


class TensorEraser(Eraser):
    """Also forgets that a tensor is a unit vector."""

    def visit_instance(self, t: Instance, /) -> Type:
        is_unit = t.type.fullname == names.UNIT_VECTOR
        return super().visit_instance(self._writer.instance(names.TENSOR, ANY, t.args[1]) if is_unit else t)


def erase_signature(signature: CallableType, writer: SizeWriter) -> CallableType:
    """A signature that takes any shapes, without the type variables that this leaves unused."""
    erased = get_proper_type(Eraser(writer, size_variables(signature))(signature))
    assert isinstance(erased, CallableType)
    used = {part.id for part in parts(erased) if isinstance(part, TypeVarLikeType)}
    is_unusual = erased.param_spec() is not None or erased.type_guard is not None or erased.type_is is not None
    return erased if is_unusual else erased.copy_modified(variables=[v for v in erased.variables if v.id in used])
