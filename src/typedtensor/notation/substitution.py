"""Replacing the variables in a declared type by what they stand for."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from typedtensor.notation.forms import (
    ANYTHING,
    ArrayType,
    Declared,
    ShapeType,
    SizeType,
    Spread,
    TupleType,
    TypeParameter,
    as_shape,
    as_size,
    limited,
    map_children,
)
from typedtensor.shapes import dims
from typedtensor.shapes.dims import Dim, Pattern, Variable, VariadicDim, product, symbol
from typedtensor.values.objects import TypeVariable

Bindings: TypeAlias = Mapping[str, Declared]
"""What type variables stand for, by their scopes."""


def substitute(declared: Declared, bindings: Bindings) -> Declared:
    """Replace all the variables at once, so that one may stand for another. Those that are not bound stay."""
    if not bindings:
        return declared
    match declared:
        case ArrayType(shape, element, family, axes, is_like):
            named = axes and _in_shape(axes, bindings)
            return ArrayType(_in_shape(shape, bindings), substitute(element, bindings), family, named, is_like)
        case SizeType(size):
            return SizeType(_in_size(size, bindings))
        case ShapeType(shape):
            is_lost = any(isinstance(dim, VariadicDim) and bindings.get(dim.scope) == ANYTHING for dim in shape)
            return ANYTHING if is_lost else ShapeType(_in_shape(shape, bindings))
        case TypeParameter(variable):
            return bindings.get(variable.scope, declared)
    return map_children(declared, lambda child: substitute(child, bindings))


def _in_size(size: Dim, bindings: Bindings) -> Dim:
    def value_of(name: Variable | VariadicDim) -> Dim:
        if name.scope not in bindings:
            return symbol(name)
        bound = bindings[name.scope]
        return product(as_shape(bound)) if isinstance(name, VariadicDim) else as_size(bound)

    return dims.substitute(size, value_of)


def _in_shape(shape: Pattern, bindings: Bindings) -> Pattern:
    result: Pattern = ()
    for dim in shape:
        if not isinstance(dim, VariadicDim):
            result += (_in_size(dim, bindings),)
        else:
            result += as_shape(bindings[dim.scope]) if dim.scope in bindings else (dim,)
    return limited(result)


def bind_arguments(parameters: Sequence[TypeVariable], arguments: Sequence[Declared] | None) -> dict[str, Declared]:
    """Pair type parameters with the arguments in square brackets. `None` is for a generic that is given none."""
    bindings: dict[str, Declared] = {parameter.scope: ANYTHING for parameter in parameters}
    if arguments is None:
        return bindings
    arguments = [
        item
        for argument in arguments
        for item in (
            argument.inner.items
            if isinstance(argument, Spread) and isinstance(argument.inner, TupleType)
            else (argument,)
        )
    ]
    run = next((place for place, parameter in enumerate(parameters) if parameter.is_variadic), None)
    if run is not None:
        end = len(arguments) - (len(parameters) - run - 1)
        if end < run:
            return bindings
        arguments[run:end] = [ShapeType(as_shape(TupleType(tuple(arguments[run:end]))))]
    if len(arguments) <= len(parameters) and not any(isinstance(argument, Spread) for argument in arguments):
        bindings.update(zip(list(bindings), arguments, strict=False))
    return bindings
