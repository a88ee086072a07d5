"""Minimisers. The shapes of their results are those of success."""

from typing import Any

import numpy as np
from scipy.optimize import _fit, _one_each, _one_number

from typedtensor.libraries.intrinsics import ANY_FLAG, ANY_INT, ANYTHING, forget, surely
from typedtensor.libraries.scipy.models.records import Record
from typedtensor.libraries.scipy.models.solving import as_arguments, call_often, may_call, may_call_among

_WITH_GRADIENT = ("bfgs", "cg", "newton-cg", "l-bfgs-b", "tnc")


def _minimum(x: Any) -> Any:
    return Record(x=x, fun=float(ANY_INT), success=ANY_FLAG)


def _flat(x0: Any) -> Any:
    return np.empty(np.asarray(x0).size)


def minimize(fun: Any, x0: Any, args: Any = (), method: Any = None, jac: Any = None, *rest: Any, **options: Any) -> Any:
    if not surely(method is None) and not surely(isinstance(method, str)):  # One of the caller's may do anything.
        forget(fun, args, method, jac, rest, options)
        return ANYTHING
    start = _fit("minimize: x0[n] -> n", np.atleast_1d(x0), element="floating")
    value = call_often(fun, (start,), as_arguments(args))
    if surely(callable(jac)) and (surely(method is None) or surely(method.lower() in _WITH_GRADIENT)):
        _one_each("minimize as `jac`", call_often(jac, (start,), as_arguments(args)), "x0", start, may_broadcast=True)
    else:
        may_call(args, jac)
    may_call(args, rest or None)
    may_call_among(args, (), options)
    if surely(jac is None):
        _one_number("minimize", value)
    elif surely(jac is True) and surely(isinstance(value, tuple)):
        _one_number("minimize", value[0])
    result = Record(x=start, success=ANY_FLAG, fun=float(ANY_INT))
    name = "default" if method is None else method.lower()
    if surely(name in ("default", "bfgs", "cg", "l-bfgs-b", "slsqp", "tnc")) and surely(jac is None):
        result.jac = start
    if surely(name == "bfgs"):
        result.hess_inv = np.outer(start, start)
    return result


def minimize_scalar(
    fun: Any, bracket: Any = None, bounds: Any = None, args: Any = (), *rest: Any, **options: Any
) -> Any:
    """`x` takes on the shape of what the function returns."""
    value = call_often(fun, (np.float64(ANY_INT),), as_arguments(args))
    may_call_among(args, rest, options)
    is_plain = surely(np.ndim(value) == 0) and surely(not callable(options.get("method"))) and not rest
    return Record(x=np.float64(ANY_INT), fun=value, success=ANY_FLAG) if is_plain else ANYTHING


def fmin(func: Any, x0: Any, args: Any = (), *rest: Any, full_output: Any = 0, retall: Any = 0, **options: Any) -> Any:
    start = _flat(x0)
    _one_number("the minimiser", call_often(func, (start,), args))
    may_call_among(args, rest, options)
    return ANYTHING if rest or full_output or retall else start


def fmin_bfgs(f: Any, x0: Any, fprime: Any = None, args: Any = (), *rest: Any, **options: Any) -> Any:
    may_call(args, fprime)
    return fmin(f, x0, args, *rest, **options)


fmin_cg = fmin_bfgs


def fmin_l_bfgs_b(func: Any, x0: Any, fprime: Any = None, args: Any = (), *rest: Any, **options: Any) -> Any:
    start = _flat(x0)
    call_often(func, (start,), args)
    may_call_among(args, (fprime, *rest), options)
    return start, ANYTHING, ANYTHING


def basinhopping(func: Any, x0: Any, *rest: Any, **options: Any) -> Any:
    forget(func, rest, options)
    return _minimum(_flat(x0))


def _search(solver: str, func: Any, bounds: Any, args: Any, rest: Any, options: Any) -> Any:
    """`bounds` has a pair for each variable, or is an object."""
    is_listed = surely(isinstance(bounds, (list, tuple, np.ndarray)))
    point = np.empty(len(bounds) if is_listed else ANY_INT)
    may_call_among(args, rest, options)
    if surely(not options.get("vectorized")) and surely(isinstance(args, tuple)):
        value = call_often(func, (point,), args)
        if "minimizer_kwargs" not in options and "options" not in options:  # These may say that it gives a gradient.
            _one_number(solver, value)
    else:
        forget(func, args)
    return _minimum(point)


def differential_evolution(func: Any, bounds: Any, args: Any = (), *rest: Any, **options: Any) -> Any:
    return _search("differential_evolution", func, bounds, args, rest, options)


def dual_annealing(func: Any, bounds: Any, args: Any = (), *rest: Any, **options: Any) -> Any:
    return _search("dual_annealing", func, bounds, args, rest, options)


def shgo(func: Any, bounds: Any, args: Any = (), *rest: Any, **options: Any) -> Any:
    may_call(args, rest or None)
    return _search("shgo", func, bounds, args, (), options)


def direct(func: Any, bounds: Any, *, args: Any = (), **options: Any) -> Any:
    return _search("direct", func, bounds, args, (), options)


def linprog(
    c: Any, A_ub: Any = None, b_ub: Any = None, A_eq: Any = None, b_eq: Any = None, *rest: Any, **options: Any
) -> Any:
    may_call_among((), rest, options)
    costs = _flat(c)
    _fit("linprog: c[n], A_ub[m n]?, b_ub[m]? ->", costs, A_ub, None if b_ub is None else _flat(b_ub))
    _fit("linprog: c[n], A_eq[m n]?, b_eq[m]? ->", costs, A_eq, None if b_eq is None else _flat(b_eq))
    return Record(x=costs, success=ANY_FLAG)


def milp(c: Any, **_: Any) -> Any:
    return Record(x=_flat(c), success=ANY_FLAG)


def lsq_linear(A: Any, b: Any, *_: Any, **__: Any) -> Any:
    matrix = np.atleast_2d(A) if surely(isinstance(A, (list, np.ndarray))) else ANYTHING
    x, residuals = _fit("lsq_linear: A[m n], b[m] -> n | m", matrix, np.atleast_1d(b))
    return Record(x=x, fun=residuals, cost=float(ANY_INT), success=ANY_FLAG)
