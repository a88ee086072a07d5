"""Values that are known by their declared type: instances of classes, and containers."""

from typing import Final

from mypy.maptype import map_instance_to_supertype
from mypy.nodes import FuncDef, Var
from mypy.types import CallableType, FunctionLike, Instance, ProperType, Type, TypeType, get_proper_type

from typedtensor.plugin.flow.frame import Frame
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import Other, Repeated, Value

_SEQUENCES: Final = ("builtins.list", "typing.Sequence", "typing.MutableSequence", "collections.deque")


def is_declared(variable: Var) -> bool:
    """Whether a variable or attribute has an annotation."""
    return variable.type is not None and (
        not variable.is_inferred or (variable.explicit_self_type and not variable.is_final)
    )


def type_about(value: Value) -> ProperType | None:
    return value.about if isinstance(value, Other) and isinstance(value.about, ProperType) else None


def arguments_as(typ: Type | None, base: str) -> tuple[Type, ...] | None:
    """The type arguments that an instance gives to one of its base classes."""
    typ = get_proper_type(typ)
    if not isinstance(typ, Instance):
        return None
    info = next((ancestor for ancestor in typ.type.mro if ancestor.fullname == base), None)
    return None if info is None else map_instance_to_supertype(typ, info).args


def declared_sequence(frame: Frame, instance: Instance) -> Repeated | None:
    """A `list[X]` or `Sequence[X]`, whose annotation holds however it is changed."""
    if instance.type.fullname not in _SEQUENCES:
        return None
    return Repeated(frame.types.read.declared(instance.args[0]), UNKNOWN, is_list=True)


def class_instance(typ: ProperType | None) -> Instance | None:
    """What calling a class gives, given the type of the class itself."""
    if isinstance(typ, TypeType):
        made: ProperType = typ.item
    elif isinstance(typ, FunctionLike) and typ.is_type_obj():
        made = get_proper_type(typ.items[0].ret_type)
    else:
        return None
    return made if isinstance(made, Instance) else None


def returned_type(function: FuncDef | None) -> Type | None:
    """What a function's `return` statements must give."""
    if function is None or not isinstance(function.type, CallableType):
        return None
    if function.is_generator:
        return (arguments_as(function.type.ret_type, "typing.Generator") or (None,))[-1]
    awaited = arguments_as(function.type.ret_type, "typing.Awaitable") if function.is_coroutine else None
    return awaited[0] if awaited else function.type.ret_type


def yielded_type(function: FuncDef | None) -> Type | None:
    result = function.type.ret_type if function is not None and isinstance(function.type, CallableType) else None
    return (arguments_as(result, "typing.Iterable") or arguments_as(result, "typing.AsyncIterable") or (None,))[0]
