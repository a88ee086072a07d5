"""Interpolators in several variables. `_value` is what one gives at a single point."""

from typing import Any

import numpy as np
from scipy.interpolate import _fit, _grid_value, _queried

from typedtensor.libraries.intrinsics import ANY_INT, ANYTHING, surely
from typedtensor.libraries.scipy.models.records import PartlyKnown


class RegularGridInterpolator(PartlyKnown):
    def __init__(self, points: Any, values: Any, *_: Any, **__: Any) -> None:
        _grid_value(points, values)
        self._points, self._count, self.values = tuple(points), len(points), values

    def __call__(self, xi: Any, *_: Any, **__: Any) -> Any:
        return _queried(xi, self._count, _grid_value(self._points, self.values))


def interpn(points: Any, values: Any, xi: Any, *_: Any, **__: Any) -> Any:
    return _queried(xi, len(points), _grid_value(points, values))


class LinearNDInterpolator(PartlyKnown):
    def __init__(self, points: Any, values: Any, *_: Any, **__: Any) -> None:
        self._count: Any = ANY_INT
        if surely(isinstance(points, tuple)) and surely(len(points) > 1):
            self._count = len(points)
        elif surely(isinstance(points, (list, np.ndarray))) and surely(np.ndim(points) == 2):
            _fit("the interpolation: points[n d], values[n *v] ->", points, values)
            self._count = np.shape(points)[1]
        self._value = _fit("the interpolation: values[n *v] -> *v", values, element=None)

    def __call__(self, *args: Any, **_: Any) -> Any:
        return _queried(args, self._count, self._value)


class CloughTocher2DInterpolator(LinearNDInterpolator):
    pass


class NearestNDInterpolator(LinearNDInterpolator):
    def __init__(self, x: Any, y: Any, *_: Any, **__: Any) -> None:
        super().__init__(x, y)


def griddata(points: Any, values: Any, xi: Any, *_: Any, **__: Any) -> Any:
    """Points in one dimension are handled in another way."""
    interpolator = LinearNDInterpolator(points, values)
    is_grid = surely(isinstance(xi, tuple)) and surely(len(xi) > 1)
    return interpolator(xi) if is_grid or surely(interpolator._count > 1) else ANYTHING


class RBFInterpolator(PartlyKnown):
    def __init__(self, y: Any, d: Any, *_: Any, **__: Any) -> None:
        self.y = _fit("RBFInterpolator: y[p n] -> p n", y)
        self._value = _fit("RBFInterpolator: y[p n], d[p *v] -> *v", self.y, d, element=None)

    def __call__(self, x: Any) -> Any:
        return _fit("RBFInterpolator: y[p n], x[q n], d[*v] -> q *v", self.y, x, self._value, element=None)


class SmoothBivariateSpline(PartlyKnown):
    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def __call__(self, x: Any, y: Any, dx: Any = 0, dy: Any = 0, grid: Any = True) -> Any:
        return np.empty((np.asarray(x).size, np.asarray(y).size)) if grid else self.ev(x, y)

    def ev(self, xi: Any, yi: Any, dx: Any = 0, dy: Any = 0) -> Any:
        return _fit("a bivariate spline: x[...], y[...] -> ...", xi, yi)


class RectBivariateSpline(SmoothBivariateSpline):
    def __init__(self, x: Any, y: Any, z: Any, *_: Any, **__: Any) -> None:
        _fit("RectBivariateSpline: x[m], y[n], z[m n *z] ->", np.ravel(x), np.ravel(y), z)
