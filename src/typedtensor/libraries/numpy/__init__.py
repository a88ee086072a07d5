"""NumPy's table. Each module maps names, given without "numpy." and several to a key, to their rows."""

from collections.abc import Mapping

from typedtensor.libraries import AnyRow
from typedtensor.libraries.numpy import (
    applying,
    arrangement,
    constructors,
    index_tricks,
    linear_algebra,
    ndarray,
    random,
    selection,
    signals,
    summaries,
    ufuncs,
)


def _by_full_name(*sections: Mapping[str, AnyRow]) -> dict[str, AnyRow]:
    return {f"numpy.{name}": row for section in sections for names, row in section.items() for name in names.split()}


ROWS = _by_full_name(
    applying.ROWS,
    arrangement.ROWS,
    constructors.ROWS,
    index_tricks.ROWS,
    linear_algebra.ROWS,
    ndarray.ROWS,
    random.ROWS,
    selection.ROWS,
    signals.ROWS,
    summaries.ROWS,
    ufuncs.ROWS,
)
ATTRIBUTES = _by_full_name(ndarray.ATTRIBUTES)
