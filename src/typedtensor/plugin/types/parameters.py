"""Which type parameters of a class are sizes or shapes, and which types hold any."""

import functools
from collections.abc import Iterator
from typing import Final

from mypy.nodes import Decorator, FuncBase, TypeInfo, Var
from mypy.types import (
    CallableType,
    Instance,
    Overloaded,
    ProperType,
    TupleType,
    Type,
    TypeAliasType,
    TypedDictType,
    TypeType,
    TypeVarId,
    TypeVarLikeType,
    TypeVarTupleType,
    UnionType,
    UnpackType,
    get_proper_type,
    split_with_prefix_and_suffix,
)

from typedtensor.plugin import names
from typedtensor.plugin.types.sizes import is_integer_variable, is_shape_variable, read_shape
from typedtensor.shapes.dims import ANY_SHAPE

ARRAY_CLASSES: Final = frozenset((names.NDARRAY, *names.TENSOR_CLASSES))
_SHAPELESS_MODULES: Final = ("builtins", "typing", "collections", "_typeshed", "_collections_abc", "types")
_being_read: set[TypeInfo] = set()
"""The classes whose members are being searched for shapes, which may mention the class again."""


def parts(typ: Type) -> Iterator[ProperType]:
    """A type and all the types inside it. A recursive alias is not entered."""
    waiting = [typ]
    while waiting:
        typ = waiting.pop()
        if isinstance(typ, TypeAliasType) and (typ.alias is None or typ.is_recursive):
            continue
        part = get_proper_type(typ)
        yield part
        if isinstance(part, Instance):
            waiting += part.args
        elif isinstance(part, CallableType):
            waiting += (*part.arg_types, part.ret_type)
        elif isinstance(part, (TupleType, UnionType, Overloaded)):
            waiting += part.items
            if isinstance(part, TupleType) and part.partial_fallback.type.is_named_tuple:
                waiting += part.partial_fallback.args
        elif isinstance(part, TypedDictType):
            waiting += part.items.values()
        elif isinstance(part, UnpackType):
            waiting.append(part.type)
        elif isinstance(part, TypeType):
            waiting.append(part.item)


def holds_shapes(typ: Type) -> bool:
    """Whether there is an array, a class generic in sizes, or arithmetic on sizes anywhere in a type."""
    return any(isinstance(part, Instance) and size_parameters(part.type) for part in parts(typ))


def states_sizes(typ: Type) -> bool:
    """Whether a type says anything of a shape. A plain `NDArray` does not."""
    return any(
        isinstance(part, Instance)
        and size_parameters(part.type)
        and not (part.type.fullname == names.NDARRAY and read_shape(part.args[0]) == ANY_SHAPE)
        for part in parts(typ)
    )


def size_variables(*types: Type) -> frozenset[TypeVarId]:
    """The type variables that stand in a shape. Any other is no size, though it be bound to `int`."""
    return frozenset(
        inner.id
        for typ in types
        for part in parts(typ)
        if isinstance(part, Instance) and part.args
        for place, argument in enumerate(arguments_of(part))
        if place in size_parameters(part.type)
        for inner in parts(argument)
        if isinstance(inner, TypeVarLikeType)
    )


def has_sizes_to_solve(result: Type) -> bool:
    """Whether mypy needs help with a return type. On an ndarray with no variables in its shape it does not."""
    for part in parts(result):
        if isinstance(part, Instance) and size_parameters(part.type):
            if not part.type.module_name.startswith("numpy"):
                return True
            if any(isinstance(inner, TypeVarLikeType) for inner in parts(part.args[0])):
                return True
    return False


def stands_for_axes(parameter: TypeVarLikeType) -> bool:
    return isinstance(parameter, TypeVarTupleType) or is_shape_variable(parameter)


def size_parameters(info: TypeInfo) -> frozenset[int]:
    """The places of a class's type parameters that are sizes or shapes."""
    if not info.type_vars or info in _being_read:
        return frozenset()
    return _size_parameters(info, len(info.names), info.defn)


@functools.lru_cache(maxsize=4096)
def _size_parameters(info: TypeInfo, *revision: object) -> frozenset[int]:
    """`revision` changes while a class is being analysed, and when the daemon replaces its definition."""
    if info.fullname in ARRAY_CLASSES:
        return frozenset((0,))
    if info.fullname in names.ARITHMETIC:
        return frozenset(range(len(info.type_vars)))
    may_be_size = any(is_integer_variable(each) or stands_for_axes(each) for each in info.defn.type_vars)
    if not may_be_size or info.module_name.split(".")[0] in _SHAPELESS_MODULES:
        return frozenset()
    _being_read.add(info)
    try:
        in_shapes = size_variables(*_member_types(info))
    finally:
        _being_read.remove(info)
    return frozenset(place for place, parameter in enumerate(info.defn.type_vars) if parameter.id in in_shapes)


def _member_types(info: TypeInfo) -> Iterator[Type]:
    yield from info.bases
    for symbol in info.names.values():
        node = symbol.node.func if isinstance(symbol.node, Decorator) else symbol.node
        if isinstance(node, (Var, FuncBase)) and node.type is not None:
            yield node.type


def arguments_of(instance: Instance) -> list[Type]:
    """One argument for each type parameter: those of a `TypeVarTuple` are packed into a tuple."""
    info = instance.type
    if not info.has_type_var_tuple_type:
        return list(instance.args)
    before, after = info.type_var_tuple_prefix or 0, info.type_var_tuple_suffix or 0
    head, run, tail = split_with_prefix_and_suffix(instance.args, before, after)
    parameter = info.defn.type_vars[before]
    assert isinstance(parameter, TypeVarTupleType)
    return [*head, TupleType(list(run), parameter.tuple_fallback), *tail]


def with_arguments(instance: Instance, arguments: list[Type]) -> Instance:
    """The inverse of `arguments_of`."""
    if instance.type.has_type_var_tuple_type:
        place = instance.type.type_var_tuple_prefix or 0
        run = get_proper_type(arguments[place])
        spread = run.items if isinstance(run, TupleType) else [UnpackType(run)]
        arguments = [*arguments[:place], *spread, *arguments[place + 1 :]]
    return instance.copy_modified(args=arguments)
