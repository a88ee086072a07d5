"""What a type says of the values that have it."""

from typing import Final

from mypy.erasetype import replace_meta_vars
from mypy.nodes import MypyFile, TypeAlias, TypeInfo
from mypy.types import (
    AnyType,
    Instance,
    LiteralType,
    NoneType,
    ProperType,
    TupleType,
    Type,
    TypeAliasType,
    TypeVarTupleType,
    TypeVarType,
    UninhabitedType,
    UnionType,
    UnpackType,
    flatten_nested_unions,
    get_proper_type,
)

from typedtensor.libraries.elements import OBJECT
from typedtensor.plugin import names
from typedtensor.plugin.lattice import join_all
from typedtensor.plugin.types.erasing import Eraser
from typedtensor.plugin.types.sizes import ANY, is_instance, is_shape_variable, is_size, read_shape, read_size
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN
from typedtensor.values.kinds import SOME_INT, Array, Element, Family, Items, Number, Other, Repeated, Sizes, Value

FAMILIES: Final = {
    names.NDARRAY: Family.NDARRAY,
    names.TENSOR: Family.TENSOR,
    names.UNIT_VECTOR: Family.UNIT_VECTOR,
    names.ELEMS: Family.ELEMS,
}
PYTHON_ELEMENTS: Final = {
    "builtins.bool": "bool",
    "builtins.int": "int64",
    "builtins.float": "float64",
    "builtins.complex": "complex128",
}
NUMPY_ELEMENTS: Final = (
    "bool",
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (64, 32, 16, 8)),
    *("float64", "float32", "float16", "complex128", "complex64"),
)
# Abstract scalar types tell at least how an array of them indexes another.
_KINDS: Final = {
    **dict.fromkeys(("numpy.timedelta64", "numpy.datetime64", "numpy.flexible", "numpy.object_"), OBJECT),
    "numpy.integer": "integer",
    "numpy.floating": "floating",
    "numpy.complexfloating": "complexfloating",
}
_STANDARD_CONTAINERS: Final = ("builtins.", "typing.", "collections.", "_collections_abc.", "itertools.")


def scalar_type(name: str, modules: dict[str, MypyFile]) -> Instance | None:
    """NumPy's scalar type of this name, which its stubs make a class or an alias as they please."""
    node = names.lookup(f"numpy.{name}", modules)
    if isinstance(node, TypeInfo):
        return Instance(node, [ANY] * len(node.type_vars))
    target = get_proper_type(node.target) if isinstance(node, TypeAlias) else None
    return target if isinstance(target, Instance) else None


class Reader:
    def __init__(self, modules: dict[str, MypyFile], erase: Eraser) -> None:
        self._erase = erase
        scalars = ((scalar_type(name, modules), name) for name in NUMPY_ELEMENTS)
        self._scalars = {_scalar_key(scalar): name for scalar, name in scalars if scalar is not None}

    def declared(self, typ: Type | None) -> Value:
        """The value of something annotated, whose type is taken at its word."""
        if typ is None or (isinstance(typ, TypeAliasType) and typ.is_recursive):
            return UNKNOWN
        typ = get_proper_type(typ)
        if is_size(typ):
            size = read_size(typ)
            return SOME_INT if size is UNKNOWN else size
        match typ:
            case Instance():
                return self._instance(typ)
            case TupleType():
                return self._tuple(typ)
            case UnionType():
                return self._union(typ)
            case LiteralType():
                if isinstance(typ.value, bool):
                    return Number("bool", typ.value)
                return str(typ.value) if typ.fallback.type.fullname == "builtins.str" else UNKNOWN
            case TypeVarType() if is_shape_variable(typ):
                return Sizes(read_shape(typ))
            case TypeVarType() if not typ.values and not is_instance(typ.upper_bound, "builtins.object"):
                return self.declared(typ.upper_bound)
            case NoneType():
                return None
            case AnyType():
                return UNKNOWN
        return Other(typ)

    def inferred(self, typ: Type | None) -> Value:
        """The value of something whose type mypy worked out.

        Only a tensor's shape can be believed. NumPy's stubs are wrong about shapes (`.T` keeps its operand's),
        and a variable inferred as `int` may since have been assigned an untyped array.
        """
        typ = get_proper_type(typ)
        if not isinstance(typ, Instance):
            return UNKNOWN
        fullname = typ.type.fullname
        if fullname == names.NDARRAY:
            return Array(ANY_SHAPE)
        if fullname in names.TENSOR_CLASSES:
            return self.declared(replace_meta_vars(typ, ANY))
        if fullname.startswith(_STANDARD_CONTAINERS) or typ.type.has_base("numpy.generic") or is_size(typ):
            return UNKNOWN
        return Other(self._erase(typ))

    def element(self, typ: Type) -> Element:
        typ = get_proper_type(typ)
        if isinstance(typ, Instance):
            return PYTHON_ELEMENTS.get(typ.type.fullname) or self._scalars.get(_scalar_key(typ), typ)
        return None if isinstance(typ, (AnyType, UninhabitedType)) else typ

    def _kind(self, scalar: Type) -> Element:
        scalar = get_proper_type(scalar)
        if not isinstance(scalar, Instance):
            return None
        kinds = (element for base, element in _KINDS.items() if scalar.type.has_base(base))
        return self._scalars.get(_scalar_key(scalar)) or next(kinds, None)

    def _instance(self, typ: Instance) -> Value:
        fullname = typ.type.fullname
        family = FAMILIES.get(fullname)
        if family is Family.NDARRAY:
            dtype = get_proper_type(typ.args[1])
            element = self._kind(dtype.args[0]) if isinstance(dtype, Instance) and dtype.args else None
            return Array(read_shape(typ.args[0]), element)
        if family is not None:
            shape = read_shape(typ.args[0]) if family is Family.TENSOR else (read_size(typ.args[0]),)
            return Array(shape, self.element(typ.args[1]), family)
        if fullname in PYTHON_ELEMENTS:
            return Number(PYTHON_ELEMENTS[fullname])
        if fullname == "builtins.tuple":
            return Repeated(self.declared(typ.args[0]), UNKNOWN)
        if fullname.startswith("numpy.") and (kind := self._kind(typ)) not in (None, OBJECT):
            return Array((), kind)
        return Other(typ)

    def _tuple(self, typ: TupleType) -> Value:
        runs = [item for item in typ.items if isinstance(item, UnpackType)]
        if runs:
            is_run_of_sizes = isinstance(runs[0].type, TypeVarTupleType) or self.declared(runs[0].type) in _SIZE_RUNS
            others = [get_proper_type(item) for item in typ.items if item is not runs[0]]
            are_sizes = all(is_size(item) or is_instance(item, "builtins.int") for item in others)
            return Sizes(read_shape(typ)) if is_run_of_sizes and are_sizes else UNKNOWN
        info = typ.partial_fallback.type
        if info.is_named_tuple and (fields := info.metadata.get("namedtuple", {}).get("fields")):
            return Items(tuple(map(self.declared, typ.items)), names=tuple(fields))
        return Items(tuple(map(self.declared, typ.items))) if info.fullname == "builtins.tuple" else UNKNOWN

    def _union(self, typ: UnionType) -> Value:
        members = flatten_nested_unions(typ.items, handle_recursive=False)
        return join_all(map(self.declared, members))


_SIZE_RUNS: Final = (Repeated(SOME_INT, UNKNOWN), Repeated(UNKNOWN, UNKNOWN))


def _scalar_key(scalar: Instance) -> tuple[str, ...]:
    """A scalar type's class and precision. The parameter of `np.bool` is its truth, which does not matter."""
    arguments: list[ProperType] = [] if scalar.type.name == "bool" else [get_proper_type(a) for a in scalar.args]
    return scalar.type.fullname, *(
        argument.type.name if isinstance(argument, Instance) else "" for argument in arguments
    )
