"""The table of `Tensor`, `Elems` and the functions of `typedtensor`."""

from typedtensor.libraries import AnyRow
from typedtensor.libraries.description import Library
from typedtensor.libraries.tensor import arithmetic, constructors, functions, linear_algebra, methods
from typedtensor.values.kinds import Family


def _by_public_name(*sections: dict[str, AnyRow]) -> dict[str, AnyRow]:
    """A key may hold several names, separated by spaces."""
    return {
        f"typedtensor.{name}": row for section in sections for names, row in section.items() for name in names.split()
    }


ROWS = _by_public_name(arithmetic.ROWS, constructors.ROWS, functions.ROWS, linear_algebra.ROWS, methods.ROWS)
ATTRIBUTES = _by_public_name(methods.ATTRIBUTES)

LIBRARY = Library(
    ROWS,
    ATTRIBUTES,
    array_classes={family.value: family for family in (Family.TENSOR, Family.UNIT_VECTOR, Family.ELEMS)},
    accessors=frozenset({"typedtensor.Tensor.at"}),
    layouts=dict.fromkeys(("typedtensor.reshape", "typedtensor.Tensor.reshape"), "transpose"),
    fills=frozenset({"arange", "full", "linspace", "ones", "zeros"}),
    inserts_axis=frozenset({"reshape", "expand_dims"}),
    takes_iterators=lambda _: True,
    raises=lambda _: frozenset({"ValueError", "IndexError", "TypeError", "ShapeError", "ShapeIndexError"}),
)
