"""`scipy.spatial`: distances as rows, and trees, triangulations and rotations as models."""

import math

from typedtensor.libraries.cases import Unreadable
from typedtensor.libraries.elements import inexact
from typedtensor.libraries.row import Result, Row
from typedtensor.libraries.scipy.named_axes import by_axes, fit, table
from typedtensor.libraries.scipy.subpackage import describe, named
from typedtensor.shapes.axes import require_rank
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Dim, Dims, floor_divide, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.reductions import reduce
from typedtensor.values.kinds import Value


def _pairs(count: Dim) -> Dim:
    return floor_divide(count * (count - 1), 2)


def _pairwise(points: Dims) -> Dims:
    return (_pairs(require_rank(points, "`X` of pdist", 2, 2)[0]),)


def _square_form(shape: Dims) -> Dims:
    """A vector of the distances between pairs becomes a square matrix, and the other way round."""
    if not shape:
        raise Unreadable
    if len(require_rank(shape, "squareform", 1, 2)) == 2:
        if differ(*shape):
            raise ShapeError(f"squareform needs a square matrix, not {show(shape)}")
        return (_pairs(merge(*shape)),)
    if not isinstance(shape[0], int):
        return UNKNOWN, UNKNOWN
    count = (1 + math.isqrt(1 + 8 * shape[0])) // 2
    if _pairs(count) != shape[0]:
        raise ShapeError(f"squareform needs one distance for each pair of points, but no points have {shape[0]} pairs")
    return count, count


def _between_vectors(first: Dims, second: Dims) -> Dims:
    """What becomes of other ranks depends on the function and on the version."""
    if len(first) != 1 or len(second) != 1:
        raise Unreadable
    return broadcast(first, second, operation="a distance")[1:]


def _between_rows(first: Dims, second: Dims, axis: int = -1, keepdims: bool = False) -> Dims:
    if not first and not second:
        raise Unreadable
    return reduce(broadcast(first, second, operation="a distance"), [axis], keepdims)


def _euler_quaternions(sequence: Value, angles: Dims) -> Result:
    """Before SciPy 1.17 a vector of angles about one axis was a stack. Since then it must have one item."""
    if not isinstance(sequence, str):
        return ANY_AXES, 4
    if len(sequence) == 1 and len(angles) < 2:
        return (*angles, 4) if not angles or differ(angles[0], 1) else (ANY_AXES, 4)
    if not angles or differ(angles[-1], len(sequence)):
        raise ShapeError(f"Rotation.from_euler needs one angle for each axis in {sequence!r}, not {show(angles)}")
    return *angles[:-1], 4


_VECTOR_DISTANCES = (
    "braycurtis canberra chebyshev cityblock correlation cosine dice euclidean hamming jaccard mahalanobis minkowski "
    "rogerstanimoto russellrao seuclidean sokalsneath sqeuclidean yule"
)
_DISTANCES = {
    **table("cdist: XA[m k], XB[n k], metric, **kwargs -> m n"),
    "pdist": Row("X: data, metric, **kwargs", _pairwise, "float64"),
    "squareform": Row("X: data, force, checks", _square_form),
    _VECTOR_DISTANCES: Row("u: data, v: data, *args, **kwargs", _between_vectors, "floating"),
    "jensenshannon": Row(
        "p: data, q: data, base, *, axis: axis = 0, keepdims: flag = False", _between_rows, "floating"
    ),
    "directed_hausdorff": by_axes(
        "directed_hausdorff: u[m k], v[n k], rng, seed -> | |", ["float64", "int64", "int64"]
    ),
}

LIBRARY = describe(
    "spatial",
    {
        **{name.removeprefix("scipy.spatial."): row for name, row in named("spatial.distance", _DISTANCES).items()},
        **table(
            "distance_matrix: x[m k], y[n k], p, threshold -> m n",
            "procrustes: data1[n k], data2[n k] -> n k | n k |",
            "geometric_slerp: start[d], end[d], t[*t], tol -> *t d",
        ),
        "minkowski_distance minkowski_distance_p": Row("x: data, y: data, p", _between_rows, inexact),
        "_euler_quaternions": Row("seq: value, angles: data", _euler_quaternions, "float64"),
        "_fit": fit,
    },
    {
        "KDTree cKDTree ConvexHull Delaunay Voronoi SphericalVoronoi tsearch": "geometry",
        "transform.Rotation transform.Slerp transform.RotationSpline": "rotations",
    },
)
