"""Readers turn an argument into what a rule takes. A parameter list names them: "a: array, axis: axes?"."""

import enum
import re
from collections.abc import Callable
from types import EllipsisType
from typing import Final, NamedTuple, TypeVar

from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.libraries.elements import BOOLEAN, FLOATING, INTEGER, kind
from typedtensor.libraries.operands import (
    MOST_ITEMS,
    as_array,
    as_items,
    as_sequence,
    as_shape,
    as_size,
    is_opaque,
    is_scalar,
    leaves,
    may_be_none,
)
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, Pattern, Poly
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.indexing import IndexItem, Mask, Picks, axes_used
from typedtensor.shapes.joining import Blocks
from typedtensor.shapes.slicing import Span
from typedtensor.values.kinds import FALSE, TRUE, Array, Element, Items, Number, Repeated, Sizes, Slice, Value

Read = TypeVar("Read", bound=Callable[[Value, Case], object])


class Role(enum.Enum):
    """What an argument is to the element type of the result."""

    OPTION = enum.auto()
    OPERAND = enum.auto()
    OPERANDS = enum.auto()


class Reader(NamedTuple):
    read: Callable[[Value, Case], object]
    role: Role


READERS: Final[dict[str, Reader]] = {}


def _reader(role: Role = Role.OPTION) -> Callable[[Read], Read]:
    """Make `read_axes` available to parameter lists as "axes"."""

    def register(read: Read) -> Read:
        READERS[read.__name__.removeprefix("read_")] = Reader(read, role)
        return read

    return register


@_reader(Role.OPERAND)
def read_data(value: Value, case: Case) -> Dims:
    """Anything that is converted to an array."""
    return case.expand(as_array(value).shape)


@_reader()
def read_condition(value: Value, case: Case) -> Dims:
    """The same, for an argument that has no say in the result's element type."""
    return read_data(value, case)


@_reader(Role.OPERAND)
def read_array(value: Value, case: Case) -> Dims:
    """An operand that, were it of a foreign class, would decide the result for itself."""
    return case.expand(read_pattern(value, case))


@_reader(Role.OPERAND)
def read_pattern(value: Value, case: Case) -> Pattern:
    """The same for a rule that does not look at the axes, and so need not run once for each rank."""
    if is_opaque(value):
        raise Unreadable
    return as_array(value).shape


@_reader(Role.OPERAND)
def read_tensor(value: Value, case: Case) -> Pattern:
    """The same for a function that takes only arrays, so that whatever it is given is one."""
    return as_array(value).shape


@_reader(Role.OPERANDS)
def read_arrays(value: Value, case: Case) -> list[Dims]:
    """A sequence of arrays to be joined. Those of unknown rank are given one rank, as joining needs."""
    shapes = [as_array(item).shape for item in _items(value, case)]
    expanded = {shape: case.expand(shape) for shape in dict.fromkeys(shapes)}
    return [expanded[shape] for shape in shapes]


@_reader(Role.OPERANDS)
def read_operands(value: Value, case: Case) -> list[Dims]:
    """A sequence of arrays whose ranks have nothing to do with each other."""
    items = as_items(value)
    if items is None:
        raise Unreadable
    case.reach(len(items))
    return [read_data(item, case) for item in items]


@_reader(Role.OPERANDS)
def read_tensors(value: Value, case: Case) -> list[Dims]:
    """The same as `*args`, which may also be one sequence of them."""
    only = _unwrapped(value)
    return read_operands(value if isinstance(only, Array) else only, case)


@_reader(Role.OPERANDS)
def read_blocks(value: Value, case: Case, room: int = MOST_ITEMS**2) -> Blocks:
    """Arrays in nested lists, if there is room to spell them out."""
    if isinstance(value, (Items, Repeated)):
        items = as_items(value)
        if items is None or not value.is_list or len(items) > room:
            raise Unreadable
        return [read_blocks(item, case, room // len(items)) for item in items]
    return read_array(value, case)


@_reader()
def read_size(value: Value, case: Case) -> Dim:
    return case.size(as_size(value))


@_reader(Role.OPERAND)
def read_number(value: Value, case: Case) -> Dim | float:
    """A size, or a float that is known."""
    if isinstance(value, Number) and isinstance(value.value, float) and kind(value.element) == FLOATING:
        return int(value.value) if value.value.is_integer() else value.value
    return read_size(value, case)


@_reader()
def read_shape(value: Value, case: Case) -> Dims:
    """One size, or a sequence of them."""
    return case.expand(as_shape(value))


@_reader()
def read_sizes(value: Value, case: Case) -> Dims:
    """`*args` that are sizes, or one whole shape."""
    return read_shape(_unwrapped(value), case)


@_reader()
def read_int(value: Value, case: Case) -> int:
    """A number of axes, or another small integer that must be known."""
    if not isinstance(value, int) or abs(value) > MOST_ITEMS:
        raise Unreadable
    case.reach(abs(value))
    return value


@_reader()
def read_turns(value: Value, case: Case) -> int:
    """An integer that matters only by being odd or even."""
    return value if isinstance(value, int) else case.choose(0, 1)


@_reader()
def read_axis(value: Value, case: Case) -> int:
    if isinstance(value, int):
        case.reach(abs(value) + 1)
        return value
    if not is_scalar(value):
        raise Unreadable
    # Negative axes are cases of their own, as they name different axes in operands of different ranks.
    return case.choose_count() if case.choose(True, False) else -1 - case.choose_count()


@_reader()
def read_axes(value: Value, case: Case) -> tuple[int, ...]:
    """One axis, or a sequence of them."""
    items = (value,) if is_scalar(value) else as_items(value)
    if items is None or sum(not isinstance(item, int) for item in items) > 1:
        raise Unreadable
    known = [0, *(item for item in items if isinstance(item, int))]
    case.reach(max(known) + 1 - min(known))
    return tuple(read_axis(item, case) for item in items)


@_reader()
def read_order(value: Value, case: Case) -> tuple[int, ...] | None:
    """`*args` that are axes, or one sequence of them, or nothing."""
    axes = _unwrapped(value)
    return None if axes is None or value == Items(()) else read_axes(axes, case)


@_reader()
def read_axis_pairs(value: Value, case: Case) -> int | tuple[tuple[int, ...], tuple[int, ...]]:
    """The `axes` of `tensordot`."""
    if isinstance(value, Items) and len(value.items) == 2:
        return read_axes(value.items[0], case), read_axes(value.items[1], case)
    return read_int(value, case)


@_reader()
def read_flag(value: Value, case: Case) -> bool:
    if isinstance(value, Number) and value.value is not None:
        return bool(value.value)
    return bool(value) if value is None or isinstance(value, int) else case.choose(False, True)


@_reader()
def read_given(value: Value, case: Case) -> bool:
    """Whether an argument is anything but `None`."""
    return value is not None and (not may_be_none(value) or case.choose(False, True))


@_reader()
def read_text(value: Value, case: Case) -> str:
    if not isinstance(value, str):
        raise Unreadable
    return value


@_reader()
def read_subscripts(value: Value, case: Case) -> str:
    """The pattern of `einsum`."""
    text = read_text(value, case)
    case.reach(max(map(len, re.split("[,>]", re.sub(r"[-. ]", "", text)))))
    return text


@_reader()
def read_picks(value: Value, case: Case) -> Picks:
    """An integer, or an array of them."""
    known = tuple(read_size(leaf, case) for leaf in leaves(value) if is_scalar(leaf))
    return Picks(read_data(value, case), known)


@_reader(Role.OPERAND)
def read_pool(value: Value, case: Case) -> Picks:
    """The same, where the integers are an operand that the result takes its element type from."""
    return read_picks(value, case)


@_reader()
def read_widths(value: Value, case: Case) -> Picks:
    """The same, where there may be one item for each axis of another argument."""
    case.reach(len(as_items(value) or ()))
    if is_opaque(value):
        return Picks((UNKNOWN, UNKNOWN))
    return read_picks(value, case)


@_reader()
def read_index(value: Value, case: Case) -> list[IndexItem]:
    """What stands between square brackets."""
    if isinstance(value, Sizes) or (isinstance(value, Repeated) and not value.is_list):
        raise Unreadable  # A tuple indexes several axes and a range only one, and they look alike here.
    values = value.items if isinstance(value, Items) and not value.is_list else (value,)
    items = [read_index_item(item, case) for item in values]
    # A mask counts as it is written, or one of unknown rank would raise the reach in every case.
    pairs = zip(items, values, strict=True)
    case.reach(sum(len(as_array(given).shape) if isinstance(item, Mask) else axes_used(item) for item, given in pairs))
    return items


def read_index_item(value: Value, case: Case) -> IndexItem:
    if value is None or isinstance(value, EllipsisType):
        return value
    if isinstance(value, (int, Poly)):
        return case.size(value)
    if isinstance(value, Slice):
        bounds = value.start, value.stop, value.step
        return Span(*(None if bound is None else read_size(bound, case) for bound in bounds))
    if is_opaque(value):
        raise Unreadable
    array = as_array(value)
    if array.element is None and not isinstance(value, Array):
        raise Unreadable  # A list of anything may hold the names of fields.
    if kind(array.element) == BOOLEAN or (array.element is None and case.choose(False, True)):
        flags = leaves(value)
        return Mask(case.expand(array.shape), flags.count(TRUE) if {*flags} <= {TRUE, FALSE} else UNKNOWN)
    if kind(array.element) != INTEGER and array.element is not None and 0 not in array.shape:
        raise Unreadable
    return UNKNOWN if not array.shape else read_picks(value, case)


@_reader()
def read_positions(value: Value, case: Case) -> IndexItem:
    """An index into one axis, where a tuple is as good as a list."""
    if not is_opaque(value) or isinstance(value, Slice):
        return read_index_item(value, case)
    return Picks((UNKNOWN,)) if case.choose(False, True) else UNKNOWN


def read_written(value: Value, element: Element, case: Case) -> Dims:
    """What is written into an array of `element`. Unless that is a number, a sequence may be a single element."""
    if is_opaque(value):
        return ()
    if kind(element) is None and (element is not None or not isinstance(value, Array)):
        return ()
    return read_data(value, case)


@_reader()
def read_value(value: Value, case: Case) -> Value:
    """The argument as it is, for a rule that tells its forms apart by itself."""
    return value


@_reader(Role.OPERAND)
def read_content(value: Value, case: Case) -> Value:
    """The same, for an operand that the result takes its element type from."""
    return value


@_reader(Role.OPERANDS)
def read_contents(value: Value, case: Case) -> Value:
    """The same, for a sequence of operands."""
    return value


def _unwrapped(args: Value) -> Value:
    return args.items[0] if isinstance(args, Items) and len(args.items) == 1 else args


def _items(value: Value, case: Case) -> tuple[Value, ...]:
    if isinstance(value, Array) and not value.shape:
        raise ShapeError("Expected a sequence of arrays, but () has no axes")
    items, sequence = as_items(value), as_sequence(value)
    if isinstance(sequence, Repeated) and items is None:
        return (sequence.item,) * case.choose_repeats(case.size(sequence.length))
    return items or ()
