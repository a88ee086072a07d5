"""Reading and writing an array's items, also at the first and last value of a loop's counter."""

from mypy.nodes import IndexExpr
from mypy.server.subexpr import get_subexpressions

from typedtensor.libraries import find_row
from typedtensor.plugin.flow.frame import Frame, Mode
from typedtensor.plugin.flow.rows import apply_method, member_row_name, try_row
from typedtensor.plugin.flow.survey import variable_of
from typedtensor.plugin.lattice import from_size
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import Array, Value


def index_array(frame: Frame, expression: IndexExpr, array: Array, index: Value, *assigned: Value) -> Value:
    """`array[index]`, or `array[index] = assigned`."""
    reported = len(frame.findings)
    result = apply_method(frame, expression, array, "__setitem__" if assigned else "__getitem__", index, *assigned)
    if frame.state.counters and frame.mode is Mode.REAL and len(frame.findings) == reported:
        _check_extremes(frame, expression, array)
    return result


def _check_extremes(frame: Frame, expression: IndexExpr, array: Array) -> None:
    """`for i in range(4): v3[i]`."""
    state = frame.state
    used = {variable_of(part) for part in get_subexpressions(expression.index)}
    counters = {variable: span for variable, span in state.counters.items() if variable in used}
    name = member_row_name(array, "__getitem__")
    if not counters or name is None or (row := find_row(name)) is None:
        return
    for end in (1, 0):
        frame.state, failed = state.scratch(), frame.has_failed
        frame.state.variables.update({variable: from_size(span[end]) for variable, span in counters.items()})
        with frame.in_mode(Mode.REHEARSAL):
            index = frame.evaluate(expression.index)
        frame.state, frame.has_failed = state, failed
        try:
            try_row(frame, name, row, (array, index), {})
        except ShapeError as error:
            frame.fail(expression, error)
            return
