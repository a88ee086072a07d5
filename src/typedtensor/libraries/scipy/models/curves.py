"""Interpolators in one variable. Each is described by its values, and the axis that they lie along."""

from typing import Any

import numpy as np
from scipy.interpolate import _evaluated, _fit, _samples

from typedtensor.libraries.intrinsics import ANY_INT, ANYTHING, new_size, surely
from typedtensor.libraries.scipy.models.records import PartlyKnown


class _Curve(PartlyKnown, ANYTHING):  # type: ignore[misc]
    """Its other base stands for SciPy's own classes of splines."""

    def __init__(self, values: Any, axis: Any) -> None:
        self._values, self._axis = values, axis

    def __call__(self, x: Any, *_: Any, **__: Any) -> Any:
        return _evaluated(self._values, self._axis, x)

    def derivative(self, *_: Any, **__: Any) -> Any:
        return _Curve(self._values, self._axis)

    antiderivative = derivative


class interp1d(_Curve):
    def __init__(self, x: Any, y: Any, kind: Any = "linear", axis: Any = -1, *_: Any, **__: Any) -> None:
        self._values, self._axis = _samples("interp1d", x, y, axis), axis
        self.x, self.y = np.asarray(x), self._values


class CubicSpline(_Curve):
    def __init__(self, x: Any, y: Any, axis: Any = 0, *_: Any, **__: Any) -> None:
        self._values, self._axis = _samples(type(self).__name__, x, y, axis), axis
        self.x = _fit("a spline: x[n] -> n", x)

    def integrate(self, *_: Any, **__: Any) -> Any:
        return self(0.0)


class PchipInterpolator(CubicSpline):
    pass


class Akima1DInterpolator(CubicSpline):
    pass


class CubicHermiteSpline(CubicSpline):
    def __init__(self, x: Any, y: Any, dydx: Any, axis: Any = 0, extrapolate: Any = None) -> None:
        super().__init__(x, y, axis)


def make_interp_spline(
    x: Any, y: Any, k: Any = 3, t: Any = None, bc_type: Any = None, axis: Any = 0, check_finite: Any = True
) -> Any:
    return _Curve(_samples("make_interp_spline", x, y, axis), axis)


def make_lsq_spline(x: Any, y: Any, t: Any, k: Any = 3, w: Any = None, axis: Any = 0, *_: Any, **__: Any) -> Any:
    return _Curve(_samples("make_lsq_spline", x, y, axis), axis)


def make_smoothing_spline(x: Any, y: Any, w: Any = None, lam: Any = None, *, axis: Any = 0) -> Any:
    return _Curve(_samples("make_smoothing_spline", x, y, axis), axis)


def make_splrep(x: Any, y: Any, **_: Any) -> Any:
    return _Curve(_samples("make_splrep", x, y, 0), 0)


def pchip_interpolate(xi: Any, yi: Any, x: Any, der: Any = 0, axis: Any = 0) -> Any:
    """`der` may list several orders of derivative."""
    values = _samples("the interpolation", xi, yi, axis)
    return _evaluated(values, axis, x) if surely(isinstance(der, int)) else ANYTHING


krogh_interpolate = pchip_interpolate


def barycentric_interpolate(xi: Any, yi: Any, x: Any, axis: Any = 0, *, der: Any = 0, **_: Any) -> Any:
    return pchip_interpolate(xi, yi, x, der, axis)


class UnivariateSpline(_Curve):
    def __init__(self, x: Any, y: Any, *_: Any, **__: Any) -> None:
        _fit("UnivariateSpline: x[n *x], y[n *y] ->", x, y)
        self._values, self._axis = np.empty(1), 0

    def set_smoothing_factor(self, s: Any) -> None:
        pass


class InterpolatedUnivariateSpline(UnivariateSpline):
    pass


class LSQUnivariateSpline(UnivariateSpline):
    pass


def splrep(x: Any, y: Any, *rest: Any, full_output: Any = 0, **_: Any) -> Any:
    _fit("splrep: x[n *x], y[n *y] ->", x, y)
    knots = np.empty(new_size("knots"))
    return ANYTHING if full_output or len(rest) > 7 else (knots, knots, ANY_INT)


def splprep(x: Any, *rest: Any, full_output: Any = 0, **_: Any) -> Any:
    points = _fit("splprep: x[d m] -> d m", x)
    spline = [np.empty(ANY_INT), list(np.empty((len(points), ANY_INT))), ANY_INT]
    return ANYTHING if full_output or len(rest) > 8 else (spline, np.empty(points.shape[1]))


def splev(x: Any, tck: Any, der: Any = 0, ext: Any = 0) -> Any:
    """A curve in several dimensions has a list of coefficients for each, and gives a list."""
    if not surely(isinstance(tck, (tuple, list))):
        return ANYTHING
    values, coefficients = _fit("splev: x[...] -> ...", x), tck[1]
    if surely(np.ndim(coefficients) == 1):
        return values
    return [values for _ in coefficients] if surely(np.ndim(coefficients) == 2) else ANYTHING
