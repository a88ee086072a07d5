"""Integrals of functions, and solvers of differential equations."""

from typing import Any

import numpy as np
from scipy.integrate import _fit, _one_each, _one_number, _vector

from typedtensor.libraries.intrinsics import ANY_FLAG, ANY_INT, ANYTHING, forget, new_size, surely
from typedtensor.libraries.scipy.models.records import PartlyKnown, Record
from typedtensor.libraries.scipy.models.solving import as_arguments, call_often, may_call, may_call_among


def quad(func: Any, a: Any, b: Any, args: Any = (), full_output: Any = 0, *_: Any, **options: Any) -> Any:
    _one_number("quad", call_often(func, (float(ANY_INT),), as_arguments(args)))
    return ANYTHING if full_output or "complex_func" in options else (float(ANY_INT), float(ANY_INT))


def quad_vec(f: Any, a: Any, b: Any, *rest: Any, args: Any = (), full_output: Any = False, **options: Any) -> Any:
    may_call_among((), rest, options)
    total = call_often(f, (float(ANY_INT),), as_arguments(args))
    total = total * 1.0 if surely(isinstance(total, np.ndarray)) else ANYTHING
    return ANYTHING if full_output or len(rest) > 8 else (total, float(ANY_INT))


def dblquad(*args: Any, **options: Any) -> Any:
    may_call_among(options.get("args"), args, options)
    return float(ANY_INT), float(ANY_INT)


tplquad = dblquad


def fixed_quad(func: Any, a: Any, b: Any, args: Any = (), n: Any = 5) -> Any:
    return np.sum(np.empty(n) * call_often(func, (np.empty(n),), args), axis=-1), None


class _Solution(PartlyKnown):
    def __init__(self, state: Any) -> None:
        self._state = state

    def __call__(self, t: Any, *_: Any, **__: Any) -> Any:
        return _fit("the solution: y[n], t[*t] -> n *t", self._state, t, element=None).astype(self._state.dtype)


def solve_ivp(
    fun: Any,
    t_span: Any,
    y0: Any,
    method: Any = "RK45",
    t_eval: Any = None,
    dense_output: Any = False,
    events: Any = None,
    vectorized: Any = False,
    args: Any = None,
    **options: Any,
) -> Any:
    """A solver that fails gives fewer times than `t_eval` has. The shapes here are those of success."""
    state = _fit("solve_ivp: y0[n] -> n", y0, element=None).astype((np.asarray(y0) * 1.0).dtype)
    args = () if args is None else args
    if surely(not vectorized) or surely(vectorized):
        slopes = call_often(fun, (float(ANY_INT), state[:, None] if vectorized else state), args)
        _one_each("solve_ivp", slopes, "y0", state, may_broadcast=True)
    else:
        forget(fun, args)
    may_call(args, events, options.get("jac"))
    wanted = None if t_eval is None else _fit("solve_ivp: t_eval[n] -> n", t_eval)
    count = len(wanted) if surely(events is None) and surely(t_eval is not None) else new_size("steps")  # type: ignore[arg-type]
    return Record(
        t=np.empty(count, np.asarray(0.0 if t_eval is None else t_eval).dtype),
        y=np.empty((len(state), count), state.dtype),
        sol=_Solution(state) if dense_output else None,
        success=ANY_FLAG,
    )


def odeint(
    func: Any,
    y0: Any,
    t: Any,
    args: Any = (),
    Dfun: Any = None,
    col_deriv: Any = 0,
    full_output: Any = 0,
    *rest: Any,
    tfirst: Any = False,
    **_: Any,
) -> Any:
    state = _fit("odeint: y0[n] -> n", np.atleast_1d(y0))
    if not rest and (surely(not tfirst) or surely(tfirst)):
        slopes = call_often(func, (float(ANY_INT), state) if tfirst else (state, float(ANY_INT)), args)
        _one_each("odeint", _vector("odeint", slopes), "y0", state)
    else:
        forget(func, args)
    may_call(args, Dfun)
    states = _fit("odeint: t[t], y0[n] -> t n", np.atleast_1d(t), state)
    return (states, ANYTHING) if full_output else states


def solve_bvp(fun: Any, bc: Any, x: Any, y: Any, *rest: Any, **options: Any) -> Any:
    may_call_among((), rest, options)
    state = _fit("solve_bvp: x[m], y[n m] -> n", x, y, element=None)
    mesh = np.empty(new_size("nodes"))
    values = _fit("solve_bvp: y[n], x[m] -> n m", state, mesh, element=None)
    if not rest and surely(options.get("p") is None):
        call_often(fun, (mesh, values))
        _one_each("solve_bvp as `bc`", call_often(bc, (state, state)), "y[:, 0]", state)
    else:
        forget(fun, bc)
    return Record(x=mesh, y=values, yp=values, sol=_Solution(state), success=ANY_FLAG)
