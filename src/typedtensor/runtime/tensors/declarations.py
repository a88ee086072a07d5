"""Reading a shape and an element type from an annotation at run time."""

from __future__ import annotations

import operator
import types
import typing
from typing import Any, Literal, TypeVar, TypeVarTuple, get_args, get_origin

import numpy as np

from typedtensor.runtime.storage import Storage, tensor_class
from typedtensor.runtime.tensors.dimensions import Add, FloorDiv, Mul, Size, Sub
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Dim, Pattern, VariadicDim, product, variable
from typedtensor.shapes.nesting import fixed

_ARITHMETIC = {Add: operator.add, Sub: operator.sub, Mul: operator.mul, FloorDiv: operator.floordiv}


class Declaration:
    """An array type: its class, its shape, and the class of its elements, or None for any."""

    def __init__(self, cls: type, shape: Pattern, element: type | None) -> None:
        self.cls, self.shape, self.element = cls, shape, element
        self.rank = None if fixed(shape) is None else len(shape)


def read_declaration(annotation: Any) -> Declaration | None:
    """What a tensor or ndarray type declares; None for any other annotation."""
    annotation = expand(annotation)
    cls, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if not isinstance(cls, type) or not issubclass(cls, Storage | np.ndarray):
        return None
    if issubclass(cls, np.ndarray):
        shape, dtype = (*arguments, Any, Any)[:2]
        return Declaration(cls, read_shape(shape), _read_element((*get_args(expand(dtype)), Any)[0]))
    if cls is tensor_class():
        shape, element = arguments or (Any, Any)
        return Declaration(cls, read_shape(shape), _read_element(element))
    # A subclass, such as UnitVector, declares what its base does with the subclass's parameters filled in.
    bases = cls.__dict__.get("__orig_bases__", cls.__bases__)
    base = next(base for base in bases if issubclass(get_origin(base) or base, Storage))
    if arguments and get_origin(base) and base.__parameters__:
        base = _substituted(base, cls, arguments)
    inherited = read_declaration(base)
    return inherited and Declaration(cls, inherited.shape, inherited.element)


def _substituted(base: Any, cls: Any, arguments: tuple[Any, ...]) -> Any:
    """`base` in terms of the arguments of `cls`, whose parameters may come in another order."""
    parameters = [typing.Unpack[name] if isinstance(name, TypeVarTuple) else name for name in cls.__parameters__]
    carrier: Any = types.GenericAlias(tuple, (types.GenericAlias(tuple, tuple(parameters)), base))
    return get_args(carrier[arguments])[1]


def expand(annotation: Any) -> Any:
    """See through `type` statements, `Annotated` and `NewType`."""
    while True:
        origin = get_origin(annotation)
        if origin is typing.Annotated:
            annotation = get_args(annotation)[0]
        elif isinstance(annotation, typing.NewType):
            annotation = annotation.__supertype__
        elif type(origin or annotation).__name__ == "TypeAliasType":
            annotation = _alias_value(origin or annotation, get_args(annotation))
        else:
            return annotation


def _alias_value(alias: Any, arguments: tuple[Any, ...]) -> Any:
    if not alias.__type_params__:
        return alias.__value__
    unknown = [
        typing.Unpack[tuple[Any, ...]] if isinstance(name, TypeVarTuple) else Any for name in alias.__type_params__
    ]
    owner = types.SimpleNamespace(__parameters__=alias.__type_params__)
    return _substituted(alias.__value__, owner, arguments or tuple(unknown))


def read_shape(annotation: Any) -> Pattern:
    annotation = expand(annotation)
    if isinstance(annotation, TypeVar):
        return (VariadicDim(annotation.__name__, _scope(annotation)),)
    if get_origin(annotation) is not tuple or ... in get_args(annotation):
        return ANY_SHAPE
    shape: list[Dim | VariadicDim] = []
    for item in get_args(annotation):
        if not is_unpacked(item):
            shape.append(read_size(item))
        elif get_origin(item) is tuple:
            shape += read_shape(types.GenericAlias(tuple, get_args(item)))
        else:
            (run,) = get_args(item)
            shape += [VariadicDim(run.__name__, _scope(run))] if isinstance(run, TypeVarTuple) else read_shape(run)
    return tuple(shape)


def is_unpacked(annotation: Any) -> bool:
    """`*X` or `Unpack[X]`, from either `typing` or `typing_extensions`."""
    return getattr(annotation, "__unpacked__", False) or getattr(get_origin(annotation), "_name", None) == "Unpack"


def read_size(annotation: Any) -> Dim:
    if type(annotation) is int:
        raise TypeError(f"A size in a type is written L[{annotation}], not {annotation}")
    annotation = expand(annotation)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if isinstance(annotation, TypeVar):
        return variable(annotation.__name__, _scope(annotation))
    if origin is Literal and len(arguments) == 1 and type(arguments[0]) is int:
        return arguments[0]
    if origin is Size:
        return product(read_shape(arguments[0]))
    if origin in _ARITHMETIC:
        size: Dim = _ARITHMETIC[origin](*map(read_size, arguments))
        return size
    return UNKNOWN


def _scope(parameter: TypeVar | TypeVarTuple) -> str:
    """Two modules may each have their own `N`."""
    return str(id(parameter))


def _read_element(annotation: Any) -> type | None:
    annotation = expand(annotation)
    cls = get_origin(annotation) or annotation
    is_checkable = isinstance(cls, type) and cls not in (Any, types.UnionType, typing.Union)
    return cls if is_checkable and not getattr(cls, "_is_protocol", False) else None
