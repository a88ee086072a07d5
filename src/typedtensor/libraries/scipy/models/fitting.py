"""Least squares, and finding roots."""

from typing import Any

import numpy as np
from scipy.optimize import _fit, _one_each, _one_number, _predictions, _vector

from typedtensor.libraries.intrinsics import ANY_FLAG, ANY_INT, ANYTHING, count_parameters, forget, surely
from typedtensor.libraries.scipy.models.records import Record
from typedtensor.libraries.scipy.models.solving import as_arguments, call_often, may_call, may_call_among


def least_squares(fun: Any, x0: Any, *rest: Any, args: Any = (), kwargs: Any = None, **options: Any) -> Any:
    start = _fit("least_squares: x0[n] -> n", np.atleast_1d(x0), element="floating")
    residuals = _vector("least_squares", call_often(fun, (start,), args, kwargs))
    may_call_among(args, rest, options)
    is_dense = not rest and "jac_sparsity" not in options and surely(not callable(options.get("jac")))
    jacobian = np.outer(residuals, start) if is_dense else ANYTHING
    return Record(x=start, fun=residuals, jac=jacobian, grad=start, cost=float(ANY_INT), success=ANY_FLAG)


def leastsq(func: Any, x0: Any, args: Any = (), Dfun: Any = None, full_output: Any = False, *_: Any, **__: Any) -> Any:
    start = np.asarray(x0).flatten()
    call_often(func, (start,), as_arguments(args))
    may_call(args, Dfun)
    found = np.empty(start.size)
    return (found, ANYTHING, ANYTHING, ANYTHING, ANY_INT) if full_output else (found, ANY_INT)


def curve_fit(
    f: Any, xdata: Any, ydata: Any, p0: Any = None, *rest: Any, full_output: Any = False, **options: Any
) -> Any:
    count = count_parameters(f) - 1 if p0 is None else np.asarray(p0).size
    parameters = np.empty(count)
    if surely(options.get("nan_policy") is None) and surely(isinstance(xdata, (list, tuple, np.ndarray))):
        _predictions(call_often(f, (np.asarray(xdata, float),), parameters), ydata)
    else:
        forget(f, xdata)
    may_call_among((), rest, options)
    found = parameters, np.empty((count, count))
    return (*found, ANYTHING, ANYTHING, ANY_INT) if full_output else found


def fsolve(func: Any, x0: Any, args: Any = (), fprime: Any = None, full_output: Any = 0, *_: Any, **__: Any) -> Any:
    start = np.asarray(x0).flatten()
    _one_each("fsolve", call_often(func, (start,), as_arguments(args)), "x0", start)
    may_call(args, fprime)
    found = np.empty(start.size)
    return (found, ANYTHING, ANY_INT, ANYTHING) if full_output else found


def root(fun: Any, x0: Any, args: Any = (), method: Any = "hybr", jac: Any = None, *rest: Any, **options: Any) -> Any:
    may_call(args, options.get("options"))
    may_call_among(args, rest, options)
    if not surely(method in ("hybr", "lm")):  # The others keep the shape of `x0`.
        forget(fun, args, jac)
        return Record(success=ANY_FLAG)
    start = np.asarray(x0).flatten()
    values = call_often(fun, (start,), as_arguments(args))
    if surely(callable(jac)):
        call_often(jac, (start,), as_arguments(args))
    else:
        may_call(args, jac)
    if method == "hybr" and surely(jac is None):
        _one_each("root", values, "x0", start)
    return Record(x=np.empty(start.size), success=ANY_FLAG)


def root_scalar(f: Any, args: Any = (), *rest: Any, **options: Any) -> Any:
    may_call_among(args, (f, *rest), options)
    return Record(root=float(ANY_INT), converged=ANY_FLAG) if surely("bracket" in options) else ANYTHING


def brentq(f: Any, a: Any, b: Any, args: Any = (), *rest: Any, full_output: Any = False, **_: Any) -> Any:
    _one_number("the root finder", call_often(f, (float(ANY_INT),), as_arguments(args)))
    return ANYTHING if full_output or len(rest) > 3 else float(ANY_INT)


brenth = bisect = ridder = brentq


def broyden1(F: Any, xin: Any, *rest: Any, **options: Any) -> Any:
    start = np.asarray(xin) * 1.0
    call_often(F, (start,))
    may_call_among((), rest, options)
    return start


broyden2 = anderson = diagbroyden = excitingmixing = linearmixing = newton_krylov = broyden1


def fixed_point(func: Any, x0: Any, args: Any = (), *_: Any, **__: Any) -> Any:
    start = np.asarray(x0) * 1.0
    following = call_often(func, (start,), args)
    if surely(np.shape(following) == start.shape):
        return start
    forget(func, args)
    return ANYTHING


def approx_fprime(xk: Any, f: Any, epsilon: Any = None, *args: Any) -> Any:
    """A function with one value has a gradient, and any other a Jacobian."""
    start = _fit("approx_fprime: xk[n] -> n", np.atleast_1d(xk), element="floating")
    values = _vector("approx_fprime", call_often(f, (start,), args))
    return start if surely(len(values) == 1) else np.outer(values, start) if surely(len(values) > 1) else ANYTHING
