"""Reading tables of text. Only the arguments say anything of the shape: a file of one row or column loses an axis."""

from collections.abc import Mapping

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Unreadable
from typedtensor.libraries.elements import kind, named_by
from typedtensor.libraries.operands import is_scalar, length_of
from typedtensor.libraries.row import Row
from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, Dim, Pattern
from typedtensor.values.kinds import Items, Repeated, Value


def _count(columns: Value) -> Dim:
    return 1 if is_scalar(columns) else length_of(columns) if isinstance(columns, (Items, Repeated)) else UNKNOWN


def _table(dtype: Value, width: Dim, is_transposed: bool, least_rank: int) -> Pattern:
    if dtype is not None and kind(named_by(dtype)) is None:
        raise Unreadable  # Each line may be one record.
    shape: Pattern = ANY_SHAPE
    if least_rank == 2:
        shape = (UNKNOWN, width)
    elif width == 1 and least_rank == 1:
        shape = (UNKNOWN,)
    elif isinstance(width, int) and width > 1:
        shape = (ANY_AXES, width)
    return shape[::-1] if is_transposed else shape


_GENERATE = Row(
    "fname, dtype: value = None, comments, delimiter, skip_header, skip_footer, *, missing_values, filling_values, "
    "usecols: value = None, autostrip, unpack: flag = False, loose, invalid_raise, max_rows, encoding, ndmin: int = 0",
    # A file with no rows has one column, whichever were asked for.
    lambda dtype, columns, unpack, rank: _table(dtype, 1 if _count(columns) == 1 else UNKNOWN, unpack, rank),
    "float64",
)


def _generate(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """`dtype=None` asks for the file's own types. Names, converters and masks do not fit the row, so are unknown."""
    return UNKNOWN if None in (*args[1:2], kwargs.get("dtype", UNKNOWN)) else _GENERATE(args, kwargs)


ROWS: dict[str, AnyRow] = {
    "loadtxt": Row(
        "fname, dtype: value = None, comments, delimiter, converters, skiprows, usecols: value = None, "
        "unpack: flag = False, ndmin: int = 0, encoding, max_rows, *, quotechar",
        lambda dtype, columns, unpack, rank: _table(dtype, _count(columns), unpack, rank),
        "float64",
    ),
    "genfromtxt": _generate,
}
