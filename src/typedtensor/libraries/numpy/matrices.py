"""`np.matrix` spreads to whatever it is joined with, and then indexes and multiplies by rules of its own."""

from collections.abc import Mapping

from typedtensor.libraries import AnyRow
from typedtensor.libraries.operands import leaves
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import Array, Items, Value


def unless_matrix(row: AnyRow) -> AnyRow:
    """The row, except that a result with two axes is unknown if an argument could be a matrix."""

    def guarded(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
        result = row(args, kwargs)
        has_two_axes = isinstance(result, Array) and len(result.shape) == 2
        return UNKNOWN if has_two_axes and UNKNOWN in leaves(Items((*args, *kwargs.values()))) else result

    return guarded
