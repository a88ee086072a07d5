"""Calls of classes that have annotated fields or type parameters."""

import ast
from collections.abc import Mapping

from typedtensor.engine.contracts.array_trees import row_of
from typedtensor.engine.contracts.batches import is_batch_of_records
from typedtensor.engine.contracts.checks import Claim, check, reason_at
from typedtensor.engine.contracts.conformance import with_free_arguments
from typedtensor.engine.contracts.declarations import class_parameters, field_type, is_built_in, type_from_value
from typedtensor.engine.contracts.instances import arguments_of, attribute_type, type_of_instance
from typedtensor.engine.contracts.sharpening import sharpen
from typedtensor.engine.contracts.variables import declare_items
from typedtensor.engine.frame import Call, Frame
from typedtensor.notation.forms import ClassType, Declared, has_shapes, without_none
from typedtensor.notation.free_variables import free_variables
from typedtensor.notation.substitution import substitute
from typedtensor.values.kinds import LOST, Value
from typedtensor.values.objects import ABSENT, Class, Field, Instance, Subscripted


def construct(
    frame: Frame,
    instance: Instance,
    alias: Subscripted | None,
    fields: dict[str, Value] | None,
    node: ast.AST,
    nodes: Mapping[str, ast.expr] | None = None,
) -> None:
    """Settle the type arguments of a new instance, from the `alias` that was called and from its `fields`.

    The fields are checked, and what their annotations add to them is written to `fields` and to the instance.
    """
    if alias is None and fields is None:
        return
    cls, claims = instance.cls, []
    declared = ClassType(cls)
    if class_parameters(frame, cls):
        named = None if alias is None else type_from_value(frame, alias)
        if isinstance(named, ClassType) and named.cls is cls:
            declared = with_free_arguments(frame, named)
        else:
            declared = with_free_arguments(frame, type_of_instance(frame, instance))
    types = {name: attribute_type(frame, declared, name, keeps_axis_names=True) for name in fields or ()}
    is_batch = fields is not None and is_batch_of_records(frame, types, fields)
    for name, given in (fields or {}).items():
        value = row_of(given) if is_batch else given
        claims.append(Claim(types[name], value, f'Argument "{name}" of "{cls.name}"', (nodes or {}).get(name)))
    if not declared.arguments and not any(map(has_shapes, types.values())):
        return
    conformer = check(frame, claims, node)
    solved = None if conformer is None else conformer.solved(declared)
    instance.arguments = arguments_of(frame, solved) if isinstance(solved, ClassType) else ()
    for name, typ in types.items():
        if fields is not None and has_shapes(typ) and not is_batch:
            given = fields[name]
            held: Value = LOST
            if conformer is not None:
                held = sharpen(frame, conformer.solved(typ), given, reason_at(frame, "attribute", name, node))
                declare_items(frame, held, without_none(conformer.solved(typ)))
            fields[name] = held
            if instance.slots.get(name) is given:
                frame.run.heap.write(instance, name, held)


def check_class_defaults(frame: Frame, cls: Class) -> None:
    """Check the values that a class's body gives to its annotated attributes and fields."""
    fields = {field.name: field for field in cls.fields or ()}
    for statement in frame.run.info_of(cls.node).statements:
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name) and statement.value:
            name = statement.target.id
            if name in cls.annotations and not is_built_in(statement.annotation):
                field = fields.get(name) or Field(name, cls.slots.get(name, ABSENT))
                _check_default(frame, field_type(frame, cls, name), field, statement.value)


def _check_default(frame: Frame, declared: Declared, field: Field, node: ast.expr) -> None:
    before, value = frame.run.snapshot(), field.default
    nodes = [node]
    if field.factory is not ABSENT and has_shapes(declared):
        value = frame.call(field.factory, Call(node))
    if isinstance(node, ast.Call):
        given = [keyword.value for keyword in node.keywords if keyword.arg in ("default", "default_factory")]
        nodes += [*given, *(part.body for part in given if isinstance(part, ast.Lambda))]
    if value is not ABSENT:
        declared = substitute(declared, free_variables([declared]))
        check(frame, [Claim(declared, value, f'Value assigned to "{field.name}"', part) for part in nodes], node)
    frame.run.restore(before)
