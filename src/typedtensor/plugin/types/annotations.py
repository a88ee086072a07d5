"""Annotations in one canonical spelling, so that mypy's own comparisons of them are right."""

from mypy.nodes import MypyFile
from mypy.types import (
    Instance,
    PlaceholderType,
    TupleType,
    Type,
    TypeAliasType,
    TypeTranslator,
    TypeVarLikeType,
    TypeVarTupleType,
    UnboundType,
    UnpackType,
    get_proper_type,
)

from typedtensor.plugin import names
from typedtensor.plugin.types.parameters import parts
from typedtensor.plugin.types.sizes import ANY, SizeWriter, is_instance, is_size, read_size
from typedtensor.shapes.dims import UNKNOWN

# A tensor hands these out as Python's own numbers, so the two spellings are one element type.
_SAME_ELEMENTS = {"numpy.float64": "builtins.float", "numpy.complex128": "builtins.complex"}


def canonical(typ: Type, modules: dict[str, MypyFile]) -> Type:
    """The type itself where there is nothing to change, so that messages keep the names of aliases."""
    inside = list(parts(typ))
    if any(isinstance(part, (PlaceholderType, UnboundType)) for part in inside):
        return typ
    has_run = any(isinstance(part, TypeVarTupleType) for part in inside)
    if not has_run and not any(
        isinstance(part, Instance) and part.type.fullname.startswith(names.OURS) for part in inside
    ):
        return typ
    variables = (part for part in inside if isinstance(part, TypeVarLikeType))
    changed = typ.accept(_Canonical(SizeWriter(modules, variables)))
    if changed == get_proper_type(typ) and not has_run:
        return typ
    changed.set_line(typ)
    return changed


class _Canonical(TypeTranslator):
    """Simplifies arithmetic, and makes an `int` in a tensor's shape `Any`.

    It also tells mypy that a `*Batch` in an ndarray's shape holds integers, as NumPy's bound demands.
    """

    def __init__(self, writer: SizeWriter) -> None:
        super().__init__()
        self._writer = writer

    def visit_type_alias_type(self, t: TypeAliasType, /) -> Type:
        return t if t.alias is None or t.is_recursive else get_proper_type(t).accept(self)

    def visit_instance(self, t: Instance, /) -> Type:
        fullname = t.type.fullname
        if fullname in names.ARITHMETIC:
            size = self._writer.size(read_size(t))
            return size if size is not ANY else self._writer.int
        if fullname == names.NDARRAY and t.args:
            return t.copy_modified(args=[self._shape(t.args[0], of_tensor=False), *t.args[1:]])
        if fullname in names.TENSOR_CLASSES and len(t.args) == 2:
            extent = self._shape(t.args[0], of_tensor=True) if fullname == names.TENSOR else self._size(t.args[0])
            return t.copy_modified(args=[extent, self._element(t.args[1])])
        return super().visit_instance(t)

    def _element(self, typ: Type) -> Type:
        same = (python for numpy, python in _SAME_ELEMENTS.items() if is_instance(typ, numpy))
        return next(map(self._writer.instance, same), typ)

    def _size(self, typ: Type) -> Type:
        size = typ.accept(self)
        is_unknown = is_instance(size, "builtins.int") or (
            is_size(get_proper_type(size)) and read_size(size) is UNKNOWN
        )
        return ANY if is_unknown else size

    def _shape(self, typ: Type, of_tensor: bool) -> Type:
        shape = get_proper_type(typ)
        if isinstance(shape, Instance) and shape.type.fullname == "builtins.tuple" and of_tensor:
            return shape.copy_modified(args=[self._size(shape.args[0])])
        if not isinstance(shape, TupleType):
            return typ
        return shape.copy_modified(items=[self._axis(item, of_tensor) for item in shape.items])

    def _axis(self, typ: Type, of_tensor: bool) -> Type:
        if not isinstance(typ, UnpackType):
            return self._size(typ) if of_tensor else typ.accept(self)
        if not isinstance(typ.type, TypeVarTupleType):
            return UnpackType(self._shape(typ.type, of_tensor))
        return UnpackType(typ.type.copy_modified(upper_bound=self._writer.instance("builtins.tuple", self._writer.int)))
