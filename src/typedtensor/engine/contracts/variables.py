"""Variables, attributes and containers whose annotations hold for all that is ever put in them."""

import ast
import enum

from typedtensor.engine.contracts.axis_names import bind_names
from typedtensor.engine.contracts.checks import Claim, check, reason_at
from typedtensor.engine.contracts.declarations import (
    TypeValue,
    bindings_in,
    closed,
    is_built_in,
    written_type,
)
from typedtensor.engine.contracts.description import value_of
from typedtensor.engine.contracts.instances import attribute_type, type_of_instance
from typedtensor.engine.contracts.sharpening import sharpen
from typedtensor.engine.frame import Frame
from typedtensor.libraries.type_names import SHAPED_BY_TYPE
from typedtensor.notation.forms import (
    ArrayType,
    CollectionType,
    Declared,
    NamedType,
    RecordType,
    has_shapes,
    parts,
    without_none,
)
from typedtensor.notation.free_variables import new_names
from typedtensor.notation.syntax import LazyAlias, Namespace, parse_annotation
from typedtensor.values.kinds import LOST, Array, Reason, Untracked, Value
from typedtensor.values.objects import ABSENT, DictObject, Instance, ListObject, Subscripted


class _Slot(enum.Enum):
    DECLARED = enum.auto()
    """The slot of a list or a dictionary that holds its declared type."""


def assign_variable(frame: Frame, name: str, annotation: ast.expr, value: Value, node: ast.AST) -> Value:
    """What an annotated variable holds once it is assigned a value."""
    if not isinstance(value, Untracked) and is_built_in(annotation):
        return value
    written, bindings = written_type(frame, annotation), bindings_in(frame.scope)
    if any(isinstance(part, ArrayType) and part.axes is not None for part in parts(written)):
        is_declaration = getattr(frame.statement, "annotation", None) is annotation
        return _declare_with_axes(frame, name, written, value, node) if is_declaration else value
    declared = closed(written, bindings)
    if declared == NamedType("typing.TypeAlias"):
        quoted = parse_annotation(value) if isinstance(value, str) else None
        return value if quoted is None else Subscripted(LazyAlias(quoted, Namespace(frame.scope), None), ())
    return _store(frame, declared, value, reason_at(frame, "variable", name, node), node)


def _declare_with_axes(frame: Frame, name: str, written: Declared, value: Value, node: ast.AST) -> Value:
    """A string of axes describes the value beside it, and not those that the variable is given later."""
    bindings = bindings_in(frame.scope)
    free = new_names(written, bindings)
    declared = closed(written, {**bindings, **free})
    conformer = check(frame, [Claim(declared, value, f'Value assigned to "{name}"', node)], node)
    if conformer is None:
        frame.run.escape(value)
        return LOST
    bind_names(frame, conformer, free)
    return sharpen(frame, conformer.solved(declared), value, reason_at(frame, "variable", name, node))


def store_attribute(frame: Frame, instance: Instance, name: str, value: Value, node: ast.AST) -> Value:
    declared = attribute_type(frame, type_of_instance(frame, instance), name)
    return _store(frame, declared, value, reason_at(frame, "attribute", name, node), node)


def _store(frame: Frame, declared: Declared, value: Value, reason: Reason, node: ast.AST) -> Value:
    claim = Claim(declared, value, f'Value assigned to "{reason.name}"', node)
    if (has_shapes(declared) or isinstance(value, Array)) and check(frame, [claim], node) is None:
        frame.run.escape(value)
        value = LOST
    present = without_none(declared)
    if (
        isinstance(present, ArrayType)
        and isinstance(value, Array)
        and present.axes is None
        and {present.family, value.family} <= SHAPED_BY_TYPE
    ):
        # A tensor's annotation is its whole type, where an ndarray's is often there only for the element type.
        return value_of(frame, present, reason)
    value = sharpen(frame, declared, value, reason)
    declare_items(frame, value, present)
    return value


def read_attribute(frame: Frame, instance: Instance, name: str) -> Value:
    """The value of an annotated attribute of which nothing else is known."""
    declared = attribute_type(frame, type_of_instance(frame, instance), name)
    owner = next((cls for cls in instance.cls.mro if name in cls.annotations), instance.cls)
    line = getattr(owner.annotations.get(name), "lineno", 1)
    value = value_of(frame, declared, Reason("attribute", name, owner.scope.module.path, line))
    declare_items(frame, value, without_none(declared))
    default = next((field.default for field in owner.fields or () if field.name == name), owner.slots.get(name, ABSENT))
    return frame.run.join(value, None) if default is None else value  # As in `weights: np.ndarray = None`.


def declare_items(frame: Frame, value: Value, declared: Declared) -> None:
    """Have what is later put in a list or a dictionary checked against its type."""
    is_container = isinstance(declared, (CollectionType, RecordType))
    if isinstance(value, (ListObject, DictObject)) and is_container and has_shapes(declared):
        frame.run.heap.write(value, _Slot.DECLARED, TypeValue(declared))


def check_item(
    frame: Frame, container: ListObject | DictObject, value: Value, node: ast.AST, key: Value = LOST
) -> None:
    """An item is put in a list, or under a key in a dictionary."""
    holder = container.slots.get(_Slot.DECLARED)
    declared = holder.declared if isinstance(holder, TypeValue) else None
    expression, source = node, "Assigned item"
    if isinstance(frame.statement, ast.Assign) and node in frame.statement.targets:
        expression = frame.statement.value
    if declared is not None and isinstance(node, ast.Call) and node.args and isinstance(node.func, ast.Attribute):
        expression, source = node.args[-1], f'Argument {len(node.args)} of "{node.func.attr}"'
    if isinstance(declared, RecordType) and isinstance(key, str) and key in declared.keys:
        claim = Claim(declared.items[declared.keys.index(key)], value, f'Value assigned to "{key}"', expression)
    elif isinstance(declared, CollectionType):
        claim = Claim(declared.item, value, source, expression)
    else:
        return
    if check(frame, [claim], node) is None:
        frame.run.escape(container)  # So that the item does not cause a second error where it is used.
