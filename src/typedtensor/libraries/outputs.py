"""`out=`: arrays that a result is written to."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.shapes.broadcasting import assign, broadcast_to
from typedtensor.shapes.dims import Dims
from typedtensor.shapes.sizes import same_shape
from typedtensor.values.kinds import Array, Items, Value

Fit: TypeAlias = Callable[[Dims, Dims], Dims]
"""How a result must fit its `out`. It takes the shapes of both."""

_ATTEMPT = "write a result of {} to an out of {}"


def exactly(result: Dims, out: Dims) -> Dims:
    return same_shape(result, out, _ATTEMPT)


def stretched(result: Dims, out: Dims) -> Dims:
    return broadcast_to(result, out, _ATTEMPT)


def assigned(result: Dims, out: Dims) -> Dims:
    """Stretched, and `out` may also lack leading axes of size 1."""
    return assign(out, result, _ATTEMPT)


def outputs(out: Value) -> Sequence[Value]:
    """The `out` of each result."""
    return out.items if isinstance(out, Items) else (out,)


def write_to(out: Value, result: Dims, fit: Fit, case: Case) -> Dims:
    """The shape that the results, which all have one shape, take on in `out`."""
    for array in outputs(out):
        if isinstance(array, Array):
            result = fit(result, case.expand(array.shape))
        elif fit is not exactly and array is not None and array is not ...:
            raise Unreadable
    return result
