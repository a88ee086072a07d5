"""Applying the tables' rows to the interpreter's values."""

from collections.abc import Mapping, Sequence
from typing import Final

from mypy.nodes import Context
from mypy.types import Instance, ProperType

from typedtensor.plugin import names
from typedtensor.plugin.flow.broadcasts import check_broadcast
from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.objects import declared_sequence
from typedtensor.plugin.lattice import Public, Stream, transform
from typedtensor.plugin.types.reading import NUMPY_ELEMENTS, PYTHON_ELEMENTS
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.values import Array, DType, Family, Items, Number, Other, Repeated, Value
from typedtensor.tables import AnyRow, find_attribute, find_row
from typedtensor.tables.callbacks import Callback
from typedtensor.tables.elements import OBJECT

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
    families = (array.family, Family.TENSOR) if array.family is Family.UNIT_VECTOR else (array.family,)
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
    elements = {argument.element for argument in arguments if isinstance(argument, Array)}

    def translate(value: Value) -> Value:
        if not isinstance(value, Other):
            return value
        about = value.about
        if isinstance(about, Public):
            if about.name in _DTYPES:
                return DType(_DTYPES[about.name])
            return Other(Callback(called)) if not about.bound and (called := find_row(about.name)) else UNKNOWN
        if isinstance(about, Callback):
            return value
        if isinstance(about, Instance) and (sequence := declared_sequence(frame, about)):
            return transform(sequence, translate)
        is_ours = name.startswith(names.OURS)
        if isinstance(about, Stream) and (is_ours or name == "numpy.fromiter"):
            return transform(about.sequence, translate)
        if is_ours and isinstance(about, ProperType) and (about in elements or _is_number_class(about)):
            return Number(about)
        return UNKNOWN

    def prepare(value: Value) -> Value:
        return transform(value, translate) if isinstance(value, (Other, Items, Repeated)) else value

    return row(tuple(map(prepare, arguments)), {key: prepare(value) for key, value in keywords.items()})


def _is_number_class(typ: ProperType) -> bool:
    """Whether instances are scalars, as those of `Fraction` are."""
    if not isinstance(typ, Instance):
        return False
    return bool(typ.type.get("__mul__")) and not any(map(typ.type.get, ("__len__", "__getitem__", "__array__")))
