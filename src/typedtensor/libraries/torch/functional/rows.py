"""Rows whose rule is told the function's name, and the readers that their parameter lists use."""

import functools
import math
from collections.abc import Callable

from typedtensor.libraries.cases import Case
from typedtensor.libraries.elements import ElementRule, same
from typedtensor.libraries.operands import as_items, as_shape, is_scalar
from typedtensor.libraries.readers import READERS, Reader, Role, read_data, read_number, read_size
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Dim, Dims, Pattern
from typedtensor.shapes.nesting import fixed
from typedtensor.values.kinds import Array, Family, Sizes, Value

Rule = Callable[..., Result]


def plain(signature: str, rule: Rule, element: ElementRule | list[ElementRule] = same) -> Row:
    return Row(signature, rule, element, Family.TORCH)


def named(names: str, signature: str, rule: Rule, element: ElementRule | list[ElementRule] = same) -> dict[str, Row]:
    """A row for each name, whose rule takes that name first."""
    return {name: plain(signature, functools.partial(rule, name), element) for name in names.split()}


def ranked(names: str, signature: str, rule: Rule, element: ElementRule | list[ElementRule] = same) -> dict[str, Row]:
    """Rows for 1, 2 and 3 axes, which `{}` stands for in the names. The rule takes the name, and then that number."""
    return {
        name: plain(signature, functools.partial(rule, name, rank), element)
        for rank in (1, 2, 3)
        for name in names.replace("{}", str(rank)).split()
    }


def _read_batch(value: Value, case: Case) -> Dims:
    """An operand that may have as many axes as a batch of volumes."""
    case.reach(5)
    return read_data(value, case)


def _read_kept(value: Value, case: Case) -> Pattern:
    """An operand whose axes are not looked at. Unlike an operand of NumPy, it can only be a tensor."""
    return value.shape if isinstance(value, Array) else ANY_SHAPE


def _read_checked(value: Value, case: Case) -> Dims | None:
    """An argument that has no say in the result, and is checked only if its rank is known."""
    shape = fixed(value.shape) if isinstance(value, Array) else None
    return None if shape is None else tuple(map(case.size, shape))


def _one_or_each(read: Callable[[Value, Case], object]) -> Callable[[Value, Case], object]:
    """A reader of one number or a tuple of them. A sequence of unknown length is read as one unknown number."""

    def read_all(value: Value, case: Case) -> object:
        items = None if is_scalar(value) else as_items(value)
        if items is None or any(isinstance(item, Sizes) for item in items):
            return read(value, case)
        return tuple(read(item, case) for item in items)

    return read_all


_read_extents = _one_or_each(read_size)


def _read_padding(value: Value, case: Case) -> object:
    return value if value in ("same", "valid") else _read_extents(value, case)


def _read_wanted_size(value: Value, case: Case) -> Dim | None:
    return None if value is None else read_size(value, case)


def _read_pairs(value: Value, case: Case) -> Dims:
    """Two widths for each axis that is padded. If their number is unknown, any axis may be."""
    pattern = as_shape(value)
    widths = fixed(pattern)
    if widths is None:
        return (UNKNOWN, UNKNOWN) * case.choose_count()
    case.reach(len(widths) // 2)
    return tuple(map(case.size, widths))


def _read_factor(value: Value, case: Case) -> Dim | float:
    number = read_number(value, case)
    return UNKNOWN if isinstance(number, float) and not math.isfinite(number) else number


def _read_mode(value: Value, case: Case) -> str | None:
    """A text, or `None` if it is not known."""
    return value if isinstance(value, str) else None


READERS.update(
    batch=Reader(_read_batch, Role.OPERAND),
    kept=Reader(_read_kept, Role.OPERAND),
    checked=Reader(_read_checked, Role.OPTION),
    extents=Reader(_read_extents, Role.OPTION),
    padding=Reader(_read_padding, Role.OPTION),
    wanted=Reader(_one_or_each(_read_wanted_size), Role.OPTION),
    factors=Reader(_one_or_each(_read_factor), Role.OPTION),
    pairs=Reader(_read_pairs, Role.OPTION),
    mode=Reader(_read_mode, Role.OPTION),
)
