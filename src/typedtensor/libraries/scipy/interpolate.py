"""`scipy.interpolate`. Its interpolators are models, which these rows serve."""

from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.libraries.elements import inexact, widened
from typedtensor.libraries.readers import read_data, read_operands
from typedtensor.libraries.row import Row
from typedtensor.libraries.scipy.named_axes import fit
from typedtensor.libraries.scipy.subpackage import describe
from typedtensor.shapes.axes import length, replace_axis, require_rank
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import Dim, Dims, floor_divide, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import Items, Repeated, Value


def _samples(name: str, points: Dims, values: Dims, axis: int) -> Dims:
    """The values, if they have one item along the axis for each point."""
    axis = axis % len(require_rank(values, f"`y` of {name}", 1))
    if differ(length(points, f"`x` of {name}"), values[axis]):
        raise ShapeError(f"{name} needs axis {axis} of `y` {show(values)} to match `x` {show(points)}")
    return values


def _evaluated(values: Dims, axis: int, points: Dims) -> Dims:
    return replace_axis(values, axis % len(require_rank(values, "An interpolator", 1)), *points)


def _grid_value(axes: list[Dims], values: Dims) -> Dims:
    """The shape of the value at one point of a grid."""
    require_rank(values, f"`values` on a grid of {len(axes)} dimensions", len(axes))
    for axis, points in enumerate(axes):
        if differ(length(points, "Each coordinate of a grid"), values[axis]):
            raise ShapeError(f"The grid has {points[0]} points along axis {axis}, but `values` is {show(values)}")
    return values[len(axes) :]


def _queried(coordinates: Value, count: Dim, value: Dims, case: Case) -> Dims:
    """Points are a tuple of coordinates that broadcast, or an array with the coordinates along its last axis."""
    if isinstance(coordinates, Repeated) and not coordinates.is_list:
        raise Unreadable
    if isinstance(coordinates, Items) and not coordinates.is_list:
        if len(coordinates.items) == 1:
            return _queried(coordinates.items[0], count, value, case)
        points = (*broadcast(*read_operands(coordinates, case), operation="the coordinates"), len(coordinates.items))
    else:
        points = read_data(coordinates, case)
        if len(points) == 1:
            return floor_divide(points[0], count), *value
    if not points:
        raise Unreadable
    if differ(points[-1], count):
        raise ShapeError(f"The interpolator takes {count} coordinates, but the points {show(points)} have {points[-1]}")
    return *points[:-1], *value


_INEXACT = widened(inexact)

LIBRARY = describe(
    "interpolate",
    {
        "_samples": Row("name: text, x: condition, y: data, axis: axis", _samples, _INEXACT),
        "_evaluated": Row("y: data, axis: axis, x: condition", _evaluated, _INEXACT),
        "_grid_value": Row("points: operands, values: data", _grid_value, _INEXACT),
        "_queried": Row("xi: value, count: size, value: data", _queried, _INEXACT, takes_case=True),
        "_fit": fit,
    },
    {
        "interp1d CubicSpline PchipInterpolator Akima1DInterpolator CubicHermiteSpline make_interp_spline "
        "make_lsq_spline make_smoothing_spline make_splrep pchip_interpolate krogh_interpolate barycentric_interpolate "
        "UnivariateSpline InterpolatedUnivariateSpline LSQUnivariateSpline splrep splprep splev": "curves",
        "RegularGridInterpolator interpn LinearNDInterpolator NearestNDInterpolator CloughTocher2DInterpolator "
        "griddata RBFInterpolator RectBivariateSpline SmoothBivariateSpline": "surfaces",
    },
)
