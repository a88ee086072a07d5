"""Binding values to names, attributes, subscripts and the targets of unpacking."""

from dataclasses import replace

from mypy.nodes import (
    CallExpr,
    Expression,
    IndexExpr,
    ListExpr,
    MemberExpr,
    NameExpr,
    StarExpr,
    TupleExpr,
    Var,
)
from mypy.subtypes import find_member
from mypy.types import Instance, TupleType, Type, TypedDictType

from typedtensor.plugin.flow.builtin_functions import range_bounds
from typedtensor.plugin.flow.conformance import check_value
from typedtensor.plugin.flow.dictionaries import write_entry
from typedtensor.plugin.flow.frame import Frame, Mode
from typedtensor.plugin.flow.indexing import index_array
from typedtensor.plugin.flow.loosening import loosen, loosen_container
from typedtensor.plugin.flow.objects import arguments_as, is_declared, type_about
from typedtensor.plugin.flow.rows import apply_method
from typedtensor.plugin.flow.sequences import change_container, item_of, iterate, release, subscript, visit_each
from typedtensor.plugin.flow.survey import is_self, variable_of
from typedtensor.plugin.lattice import (
    Stream,
    as_shape,
    as_size,
    entries_of,
    join,
    length_of,
    without_mutables,
    without_none,
)
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Unknown, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.unify import split
from typedtensor.values.kinds import Array, Family, Items, Other, Repeated, Sizes, Slice, Value


def assign(frame: Frame, target: Expression, value: Value, source: Expression) -> None:
    """`target = source`, whose value is known."""
    if not isinstance(target, (TupleExpr, ListExpr)) or isinstance(source, (TupleExpr, ListExpr)):
        value = without_mutables(value) if release(frame, source) else value
    _store(frame, target, value, source)


def _store(frame: Frame, target: Expression, value: Value, source: Expression) -> None:
    if isinstance(target, (TupleExpr, ListExpr)):
        _unpack(frame, target, value, source)
        return
    if isinstance(value, Other) and isinstance(value.about, Stream):
        value = UNKNOWN  # Some of it may be used up before it is next seen.
    if isinstance(target, NameExpr) and isinstance(target.node, Var):
        _store_variable(frame, target, target.node, value, source)
    elif isinstance(target, MemberExpr):
        _store_attribute(frame, target, without_mutables(value), source)
    elif isinstance(target, IndexExpr):
        _store_item(frame, target, value, source)


def _store_variable(frame: Frame, target: NameExpr, variable: Var, value: Value, source: Expression) -> None:
    is_reassigned = frame.survey.is_reassigned(variable)
    if variable.type is not None and is_declared(variable) and variable not in frame.survey.parameters:
        value = _as_declared(frame, source, variable.type, value, f'Value assigned to "{target.name}"')
    elif is_reassigned or (frame.is_loosely_typed(source) and frame.types.read.inferred(variable.type) != value):
        loosen(frame, variable, value)
    else:
        loosen_container(frame, target)
    frame.bind(variable, value)
    if variable in frame.state.counters:
        frame.state.counters = {other: span for other, span in frame.state.counters.items() if other is not variable}
    if frame.mode is not Mode.REHEARSAL:
        frame.values[target] = value
        if not is_reassigned:
            frame.settled[variable] = without_mutables(frame.state.narrow(value))


def _as_declared(frame: Frame, where: Expression, typ: Type, value: Value, source: str) -> Value:
    """Check a value against an annotation, and give what is known of the target afterwards."""
    declared = frame.types.read.declared(typ)
    if not frame.module.is_about_sizes(typ):
        return declared if value is UNKNOWN else value
    if not check_value(frame, where, typ, value, source):
        return declared
    if isinstance(without_none(declared), Array) and isinstance(value, Array):
        return _sharpened(without_none(declared), value)
    return None if value is None else declared


def _sharpened(declared: Value, actual: Array) -> Value:
    """An ndarray's annotation is often there only for its dtype, so sizes that it leaves open are kept."""
    if not isinstance(declared, Array) or declared.family is not Family.NDARRAY:
        return declared
    shape = actual.shape if declared.shape == ANY_SHAPE else declared.shape
    if len(shape) == len(actual.shape) and not split(actual.shape)[1]:
        shape = tuple(got if wanted is UNKNOWN else wanted for wanted, got in zip(shape, actual.shape, strict=True))
    return Array(shape, declared.element or actual.element)


def _store_attribute(frame: Frame, target: MemberExpr, value: Value, source: Expression) -> None:
    receiver = frame.evaluate(target.expr)
    if isinstance(receiver, Array) and target.name == "shape":
        apply_method(frame, source, receiver, "reshape", value)
    instance = type_about(receiver)
    symbol = instance.type.get(target.name) if isinstance(instance, Instance) else None
    variable = symbol.node if symbol and isinstance(symbol.node, Var) else None
    if variable is not None and isinstance(instance, Instance):
        if is_declared(variable):
            if typ := find_member(target.name, instance, instance, is_lvalue=True):
                value = _as_declared(frame, source, typ, value, f'Value assigned to "{target.name}"')
        elif (
            len(frame.survey.attribute_stores[target.name]) > 1
            and variable.info.module_name == frame.checker.tree.fullname
        ):
            loosen(frame, variable, value)
        else:
            loosen_container(frame, target)
    if is_self(target.expr) and variable is not None:
        frame.state.attributes[target.name] = value
        frame.stored[target.name] = join(frame.stored.get(target.name, value), value)
    else:
        frame.state.attributes.pop(target.name, None)
    if frame.mode is not Mode.REHEARSAL:
        frame.values[target] = value


def _store_item(frame: Frame, target: IndexExpr, value: Value, source: Expression) -> None:
    base, index = frame.evaluate(target.base), frame.evaluate(target.index)
    if isinstance(base, Array):
        index_array(frame, target, base, index, value)
    elif isinstance(base, (Items, Repeated)) and base.is_list:
        changed: Value = UNKNOWN
        if isinstance(base, Items) and isinstance(index, int) and -len(base.items) <= index < len(base.items):
            items = list(base.items)
            items[index] = value
            changed = Items(tuple(items), is_list=True)
        elif as_size(index) is not None:
            changed = Repeated(join(item_of(base), value), length_of(base), is_list=True)
        change_container(frame, target.base, changed)
    elif entries := entries_of(base):
        write_entry(frame, target.base, entries, index, value)
    elif isinstance(record := type_about(base), TypedDictType):
        if isinstance(index, str) and index in record.items:
            check_value(frame, source, record.items[index], value, f'Value assigned to "{index}"')
    elif arguments := arguments_as(type_about(base), "typing.Mapping") or (
        not isinstance(index, Slice) and arguments_as(type_about(base), "typing.Sequence")
    ):
        check_value(frame, source, arguments[-1], value, "Assigned item")
    loosen_container(frame, target.base)


def _unpack(frame: Frame, target: TupleExpr | ListExpr, value: Value, source: Expression) -> None:
    star = next((place for place, item in enumerate(target.items) if isinstance(item, StarExpr)), None)
    count = len(target.items)
    sequence = value if isinstance(value, Sizes) else iterate(frame, source, value)
    if isinstance(sequence, (Items, Repeated)) and not _has_room(sequence, count, star):
        _report_count(frame, source, value, sequence, count, star)
        sequence = None
    for place, item in enumerate(target.items):
        index: Value = place if star is None or place < star else place - count
        if isinstance(item, StarExpr):
            item, index = item.expr, Slice(place, place - count + 1 or None, None)
        part = UNKNOWN if sequence is None else subscript(sequence, index)
        if isinstance(index, Slice) and isinstance(part, (Items, Repeated)):
            part = replace(part, is_list=True)
        _store(frame, item, part, source)


def _has_room(sequence: Items | Repeated, count: int, star: int | None) -> bool:
    length = length_of(sequence)
    return not differ(length, count) if star is None else not isinstance(length, int) or length >= count - 1


def _report_count(
    frame: Frame, source: Expression, value: Value, sequence: Items | Repeated, count: int, star: int | None
) -> None:
    wanted = f"{count} name{'s' * (count != 1)}" if star is None else f"at least {count - 1} names"
    shape = as_shape(value) if isinstance(source, MemberExpr) and source.name == "shape" else None
    if isinstance(value, Array) and value.family is Family.ELEMS:
        message = f"Cannot unpack {length_of(sequence)} elements into {wanted}"
    elif isinstance(value, Array):
        message = f"Cannot unpack {show(value.shape)} into {wanted}: axis 0 has size {length_of(sequence)}"
    elif shape is not None:
        message = f"Cannot unpack the shape {show(shape)} into {wanted}"
    elif (
        isinstance(source, CallExpr)
        and isinstance(item_of(sequence), (Array, Unknown))
        and not isinstance(frame.type_of(source), TupleType)
    ):
        message = f"Cannot unpack {length_of(sequence)} results into {wanted}"
    else:
        return
    frame.fail(source, ShapeError(message))


def enter_loop(
    frame: Frame, target: Expression, source: Expression, sequence: Items | Repeated | None, runs_to_end: bool
) -> None:
    """Bind the target of a `for` to an item."""
    if sequence is not None and length_of(sequence) == 0:
        frame.state = frame.state.copy()
        frame.state.is_reachable = False
    _store(frame, target, visit_each(frame, sequence), source)
    variable = variable_of(target)
    if (
        runs_to_end
        and variable
        and isinstance(source, CallExpr)
        and getattr(source.callee, "fullname", "") == "builtins.range"
    ):
        start, step, length = range_bounds(
            [frame.values.get(argument, UNKNOWN) for argument in source.args] or [UNKNOWN]
        )
        if length is not UNKNOWN and not any(kind.is_star() for kind in source.arg_kinds):
            frame.state.counters = frame.state.counters | {variable: (start, start + step * (length - 1))}
