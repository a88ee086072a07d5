"""`out=`: arrays that a result is written to."""

from collections.abc import Sequence

from typedtensor.shapes.broadcasting import broadcast_to
from typedtensor.shapes.dims import Dims
from typedtensor.shapes.sizes import same_shape
from typedtensor.shapes.values import Array, Items, Value
from typedtensor.tables.cases import Case, Unreadable

_ATTEMPT = "write a result of {} to an out of {}"


def outputs(out: Value) -> Sequence[Value]:
    """The `out` of each result."""
    return out.items if isinstance(out, Items) else (out,)


def write_to(out: Value, result: Dims, stretches: bool, case: Case) -> Dims:
    """The shape of a result once it is in `out`, which it must match, or if it `stretches`, broadcast to."""
    if isinstance(out, Array):
        target = case.expand(out.shape)
        return broadcast_to(result, target, _ATTEMPT) if stretches else same_shape(result, target, _ATTEMPT)
    if stretches and out is not None and out is not ...:
        raise Unreadable
    return result
