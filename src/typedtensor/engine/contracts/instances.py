"""The type arguments of instances, and the declared types of their attributes."""

from typedtensor.engine.contracts.declarations import (
    TypeValue,
    class_parameters,
    class_sizes,
    closed,
    field_type,
    reader_of,
)
from typedtensor.engine.frame import Frame
from typedtensor.notation import forms
from typedtensor.notation.classes import as_ancestor
from typedtensor.notation.forms import (
    ANYTHING,
    INTEGER,
    ClassType,
    Declared,
    ShapeType,
    SizeType,
    TupleType,
    as_size,
    has_shapes,
)
from typedtensor.notation.free_variables import new_names
from typedtensor.notation.substitution import Bindings
from typedtensor.shapes.dims import ANY_SHAPE, Poly
from typedtensor.values.kinds import LOST, Value
from typedtensor.values.objects import Class, Instance
from typedtensor.values.sequences import as_shape, from_shape, from_size


def type_of_instance(frame: Frame, instance: Instance) -> ClassType:
    """An instance's class, with `ANYTHING` for each type argument that is not known."""
    if not instance.arguments:
        return ClassType(instance.cls, (ANYTHING,) * len(class_parameters(frame, instance.cls)))
    return ClassType(instance.cls, tuple(_as_type(frame.run.facts.narrow(value)) for value in instance.arguments))


def _as_type(argument: Value) -> Declared:
    if isinstance(argument, (int, Poly)):
        return SizeType(argument)
    if isinstance(argument, TypeValue):
        return argument.declared
    shape = as_shape(argument)
    return ANYTHING if shape is None or shape == ANY_SHAPE else ShapeType(shape)


def arguments_of(frame: Frame, declared: ClassType) -> tuple[Value, ...]:
    """The `arguments` of an instance of a type: a size or a shape for those that are, and else a `TypeValue`."""
    sizes = class_sizes(frame, declared.cls)
    values: list[Value] = []
    for parameter, argument in zip(class_parameters(frame, declared.cls), declared.arguments, strict=False):
        if parameter.scope not in sizes or argument in (ANYTHING, INTEGER):
            values.append(TypeValue(argument) if has_shapes(argument) and not isinstance(argument, SizeType) else LOST)
        elif isinstance(argument, (ShapeType, TupleType)):
            values.append(from_shape(forms.as_shape(argument)))
        else:
            values.append(from_size(as_size(argument)))
    return () if all(value is LOST for value in values) else tuple(values)


def bindings_for(frame: Frame, declared: ClassType, ancestor: Class) -> Bindings:
    """What the type parameters of a class, or of one that it inherits from, stand for in a type."""
    parameters = class_parameters(frame, ancestor)
    if not parameters:
        return {}
    inherited = as_ancestor(reader_of(frame), declared, ancestor)
    arguments = inherited.arguments if inherited else (ANYTHING,) * len(parameters)
    return {parameter.scope: argument for parameter, argument in zip(parameters, arguments, strict=False)}


def attribute_type(frame: Frame, declared: ClassType, name: str, keeps_axis_names: bool = False) -> Declared:
    """The names in a string of axes tie the fields together only while an instance is being made."""
    owner = next((cls for cls in declared.cls.mro if name in cls.annotations), None)
    if owner is None:
        return ANYTHING
    written, bindings = field_type(frame, owner, name), bindings_for(frame, declared, owner)
    return closed(written, {**new_names(written, {}), **bindings} if keeps_axis_names else bindings)
