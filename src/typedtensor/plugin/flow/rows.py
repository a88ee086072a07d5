"""Applying the tables' rows to the interpreter's values."""

import functools
from collections.abc import Mapping, Sequence
from typing import Final

from mypy.nodes import Context
from mypy.types import Instance, ProperType

from typedtensor.libraries import AnyRow, find_attribute, find_row
from typedtensor.libraries.callbacks import Callback
from typedtensor.libraries.elements import OBJECT
from typedtensor.plugin import names
from typedtensor.plugin.flow.broadcasts import check_broadcast
from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.objects import declared_sequence
from typedtensor.plugin.lattice import Public, Stream, transform
from typedtensor.plugin.types.reading import NUMPY_ELEMENTS, PYTHON_ELEMENTS
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import Array, DType, Family, Items, Number, Other, Repeated, Value

_DTYPES: Final = {
    **PYTHON_ELEMENTS,
    **{f"numpy.{name}": name for name in NUMPY_ELEMENTS},
    **dict.fromkeys(("numpy.intp", "numpy.int_", "numpy.long"), "int64"),
    **dict.fromkeys(("builtins.object", "builtins.str", "numpy.object_", "numpy.str_"), OBJECT),
    "numpy.bool_": "bool",
    "numpy.double": "float64",
    "numpy.single": "float32",
}


def member_row_name(array: Array, member: str, is_attribute: bool = False) -> str | None:
    """The name of the row for an array's method or attribute, if there is one."""
    return _member_row_name(array.family, member, is_attribute)


@functools.lru_cache(maxsize=1024)
def _member_row_name(own: Family, member: str, is_attribute: bool) -> str | None:
    families = (own, Family.TENSOR) if own is Family.UNIT_VECTOR else (own,)
    find = find_attribute if is_attribute else find_row
    return next((name for family in families if find(name := f"{family}.{member}")), None)


def apply_row(
    frame: Frame, where: Context, name: str, arguments: Sequence[Value], keywords: Mapping[str, Value] = {}
) -> Value:
    """The result of a library's operation. After an error it is unknown, so that one mistake gives one error."""
    row = find_row(name) or find_attribute(name)
    if row is None:
        return UNKNOWN
    try:
        result = try_row(frame, name, row, arguments, keywords)
    except ShapeError as error:
        frame.fail(where, error)
        return UNKNOWN
    if len(arguments) == 2 and frame.module.checks_broadcasts:
        check_broadcast(frame, where, row, arguments, result)
    return result


def apply_method(frame: Frame, where: Context, array: Array, method: str, *arguments: Value) -> Value:
    name = member_row_name(array, method)
    return apply_row(frame, where, name, (array, *arguments)) if name else UNKNOWN


def try_row(frame: Frame, name: str, row: AnyRow, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    def prepare(value: Value) -> Value:
        if not isinstance(value, (Other, Items, Repeated)):
            return value
        return transform(value, functools.partial(_for_rows, frame, name, arguments))

    return row(tuple(map(prepare, arguments)), {key: prepare(value) for key, value in keywords.items()})


def _for_rows(frame: Frame, name: str, arguments: Sequence[Value], value: Value) -> Value:
    """What a part of a call's arguments is to the row of this name, which knows nothing of mypy."""
    if not isinstance(value, Other):
        return value
    about, is_ours = value.about, name.startswith(names.OURS)
    if isinstance(about, Public):
        if about.name in _DTYPES:
            return DType(_DTYPES[about.name])
        return Other(Callback(called)) if not about.bound and (called := find_row(about.name)) else UNKNOWN
    if isinstance(about, Callback):
        return value
    sequence: Value = declared_sequence(frame, about) if isinstance(about, Instance) else None
    if isinstance(about, Stream) and (is_ours or name == "numpy.fromiter"):
        sequence = about.sequence
    if sequence:
        return transform(sequence, functools.partial(_for_rows, frame, name, arguments))
    if is_ours and isinstance(about, ProperType):
        elements = [argument.element for argument in arguments if isinstance(argument, Array)]
        return Number(about) if about in elements or _is_number_class(about) else UNKNOWN
    return UNKNOWN


def _is_number_class(typ: ProperType) -> bool:
    """Whether instances are scalars, as those of `Fraction` are."""
    if not isinstance(typ, Instance):
        return False
    return bool(typ.type.get("__mul__")) and not any(map(typ.type.get, ("__len__", "__getitem__", "__array__")))
