"""`f.batched(...)` of an unrolled function: a call of `f` with a leading axis on some arguments and on the result."""

import re
from collections.abc import Mapping
from typing import Final

from typedtensor.engine.contracts.array_trees import (
    common_length,
    family_of_stacks,
    is_number,
    map_parts,
    parts_of,
    row_of,
    stacked,
    stored_fields,
)
from typedtensor.engine.contracts.declarations import field_type, signature_of
from typedtensor.engine.contracts.jacobians import differentiated
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.registry import models
from typedtensor.notation.forms import ANYTHING, ArrayType, Declared, NumberType, SizeType, without_none
from typedtensor.shapes.dims import Pattern
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.unify import split
from typedtensor.values.kinds import LOST, Array, Items, Value
from typedtensor.values.objects import Class, Function, Instance, Partial

_TAKES_BATCHES: Final = re.compile(r"\.batched|\bscan\(")


@models("builtins.function.batched")
def _batched(frame: Frame, call: Call) -> Value:
    """Unknown unless the annotations say, for every array, whether it has the batch's axis."""
    callee, arguments = call.args[0], dict[int | str, Value](enumerate(call.args[1:])) | dict(call.keywords)
    mapped = _mapped(frame, differentiated(callee), arguments) if call.is_plain else None
    if not mapped:
        return frame.call_unknown(callee, call)
    parts = [part for key in mapped for part in parts_of(frame, arguments[key])]
    try:
        length = common_length(parts, "batch over")
    except ShapeError as error:
        frame.fail(call.node, error)
        return LOST
    arguments |= {key: map_parts(frame, arguments[key], row_of) for key in mapped}
    positional = tuple(value for key, value in arguments.items() if isinstance(key, int))
    result = frame.call(callee, Call(call.node, positional, {key: arguments[key] for key in call.keywords}))
    return stacked(frame, result, length, family_of_stacks(parts))


def _mapped(frame: Frame, callee: Value, arguments: dict[int | str, Value]) -> list[int | str] | None:
    """The arguments, by position or keyword, that have one axis more than is declared."""
    function, bound = (callee.function, len(callee.args)) if isinstance(callee, Partial) else (callee, 0)
    if not isinstance(function, Function):
        return None
    parameters = signature_of(frame, function).parameters[bound:]
    types: dict[int | str, Declared] = {name: declared for name, _, declared in parameters}
    types.update((place, typ) for place, (_, kind, typ) in enumerate(parameters) if kind == "positional")
    verdicts = {key: _has_axis(frame, types.get(key, ANYTHING), value) for key, value in arguments.items()}
    return None if None in verdicts.values() else [key for key, has_axis in verdicts.items() if has_axis]


def _has_axis(frame: Frame, declared: Declared, value: Value) -> bool | None:
    """`None` if it cannot be told. A named tuple or a dataclass goes by the annotations of its own fields."""
    if isinstance(value, Array) and value.shape != ():
        rank, declared_rank = _rank(value.shape), _declared_rank(declared)
        return None if rank is None or declared_rank is None else rank == declared_rank + 1
    arrays = [part for part in parts_of(frame, value) if isinstance(part, Array) and part.shape != ()]
    if not arrays:
        return False
    cls = value.cls if isinstance(value, (Items, Instance)) else None
    fields = dict(zip(value.names, value.items, strict=False)) if isinstance(value, Items) else {}
    if isinstance(value, Instance):
        fields = {name: value.slots.get(name, LOST) for name in stored_fields(value)}
    verdicts = {
        _has_axis(frame, field_type(frame, owner, name), part) if isinstance(part, Array) else None
        for name, part in fields.items()
        if not (part is None or isinstance(part, str) or is_number(part))
        for owner in (cls.mro if isinstance(cls, Class) else ())
        if name in owner.annotations
    }
    return verdicts.pop() if len(verdicts) == 1 else None


def is_batch_of_records(frame: Frame, types: Mapping[str, Declared], fields: Mapping[str, Value]) -> bool:
    """Whether a record is made with an extra axis on all its arrays, in a module that has a use for such a thing."""
    arrays = [(types[name], value) for name, value in fields.items() if isinstance(value, Array) and value.shape != ()]
    if {_has_axis(frame, declared, value) for declared, value in arrays} - {None} != {True}:
        return False
    return bool(_TAKES_BATCHES.search(frame.run.modules.file_of(frame.scope.module).text))


def _rank(shape: Pattern) -> int | None:
    return len(shape) if split(shape)[1] is None else None


def _declared_rank(declared: Declared) -> int | None:
    declared = without_none(declared)
    if isinstance(declared, ArrayType):
        return _rank(declared.shape) if declared.axes is None else None  # The compiler reads no strings of axes.
    return 0 if isinstance(declared, (NumberType, SizeType)) else None
