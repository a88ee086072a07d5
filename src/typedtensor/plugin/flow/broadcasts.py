"""The opt-in check for a column `(N, 1)` that meets a flat `(N,)` and silently gives `(N, N)`."""

from collections.abc import Sequence

from mypy.nodes import (
    CallExpr,
    Context,
    Expression,
    IndexExpr,
    MemberExpr,
    NameExpr,
    TupleExpr,
)
from mypy.server.subexpr import get_subexpressions

from typedtensor.libraries import AnyRow
from typedtensor.plugin import codes
from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.survey import operands_of
from typedtensor.shapes.dims import UNKNOWN, Dims, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import Array, Value

_AXIS_INSERTERS = ("reshape", "expand_dims", "atleast_2d", "vstack")


def check_broadcast(frame: Frame, where: Context, row: AnyRow, arguments: Sequence[Value], result: Value) -> None:
    first, second = arguments
    if not (isinstance(first, Array) and isinstance(second, Array) and isinstance(result, Array)):
        return
    flat, column = sorted((first, second), key=lambda array: len(array.shape))
    if len(flat.shape) != 1 or flat.shape[0] in (1, UNKNOWN):
        return
    if column.shape != (*flat.shape, 1) or result.shape != flat.shape * 2 or not _broadcasts(row, first, second):
        return
    operands = [operand for operand in operands_of(where) if frame.values.get(operand) == column]
    if not any(_inserts_axis(frame, part) for operand in operands for part in get_subexpressions(operand)):
        frame.report(
            where,
            codes.SHAPE_BROADCAST,
            f"Broadcasting {show(first.shape)} with {show(second.shape)} gives {show(result.shape)}",
            f"Indexing the column with [:, 0] would give {show(flat.shape)}",
        )


def _broadcasts(row: AnyRow, first: Array, second: Array) -> bool:
    """Whether this is an elementwise operation, and not one such as `outer` that pairs all elements on purpose."""

    def sample(array: Array, shape: Dims) -> Array:
        return Array(shape, array.element, array.family)

    try:
        result = row((sample(first, (2, 1, 4)), sample(second, (3, 4))), {})
    except ShapeError:
        return False
    return isinstance(result, Array) and result.shape == (2, 3, 4)


def _inserts_axis(frame: Frame, part: Expression) -> bool:
    if isinstance(part, IndexExpr):
        indices = part.index.items if isinstance(part.index, TupleExpr) else [part.index]
        return any(frame.values.get(index, UNKNOWN) is None for index in indices)
    if isinstance(part, CallExpr) and isinstance(part.callee, (NameExpr, MemberExpr)):
        return part.callee.name in _AXIS_INSERTERS or "keepdims" in part.arg_names
    return False
