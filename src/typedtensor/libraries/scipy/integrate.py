"""`scipy.integrate`: sums of samples as rows, and the solvers that call a function as models."""

from typedtensor.libraries.elements import inexact, widened
from typedtensor.libraries.row import Row
from typedtensor.libraries.scipy import callback_results
from typedtensor.libraries.scipy.named_axes import fit
from typedtensor.libraries.scipy.subpackage import describe
from typedtensor.shapes import statistics
from typedtensor.shapes.axes import replace_axis, resolve_axis
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import Dims, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.reductions import reduce


def _check_points(values: Dims, points: Dims | None, axis: int) -> int:
    axis = resolve_axis(axis, values)
    if points and len(points) in (1, len(values)) and differ(points[axis if len(points) > 1 else 0], values[axis]):
        raise ShapeError(f"Cannot integrate axis {axis} of {show(values)} over the points {show(points)}")
    return axis


def _total(values: Dims, points: Dims | None, axis: int) -> Dims:
    return reduce(values, [_check_points(values, points, axis)])


def _trapezoid(values: Dims, points: Dims | None, step: Dims, axis: int) -> Dims:
    """Unlike NumPy's, it broadcasts points that are not a vector to the values."""
    if points is not None and len(points) != 1:
        return reduce(broadcast(values, points, operation="trapezoid"), [axis])
    return statistics.trapezoid(values, points, step, axis)


def _running(values: Dims, points: Dims | None, axis: int, has_initial: bool) -> Dims:
    axis = _check_points(values, points, axis)
    return values if has_initial else replace_axis(values, axis, values[axis] - 1)


_INEXACT = widened(inexact)

LIBRARY = describe(
    "integrate",
    {
        "trapezoid trapz": Row("y: array, x: data?, dx: data = 1, axis: axis = -1", _trapezoid, _INEXACT),
        "simpson simps": Row("y: data, x: data?, dx, axis: axis = -1, even", _total, _INEXACT),
        "romb": Row("y: data, dx, axis: axis = -1, show", lambda values, axis: reduce(values, [axis]), _INEXACT),
        "cumulative_trapezoid cumtrapz cumulative_simpson": Row(
            "y: data, x: data?, dx, axis: axis = -1, initial: given = None", _running, _INEXACT
        ),
        "_fit": fit,
        **callback_results.ROWS,
    },
    {"quad quad_vec dblquad tplquad fixed_quad solve_ivp odeint solve_bvp": "integration"},
)
