"""The definition of a Jacobian. It has no plain form, so without a kernel its program runs as Python."""

from collections.abc import Callable
from typing import Any

import numpy as np

from typedtensor.compiler.backend import can_load
from typedtensor.compiler.errors import UnrollError, name_of, place_of
from typedtensor.compiler.evaluation import Evaluation
from typedtensor.compiler.interpreting import Interpreter
from typedtensor.compiler.limits import MOST_KERNELS
from typedtensor.compiler.plan import Built, Plan
from typedtensor.compiler.specialising import compiling_nothing
from typedtensor.compiler.traced_forms import traced_as
from typedtensor.compiler.tracing.derivatives import Argnums, WrongArgument, traced_jacobian, value_and_jacobian
from typedtensor.compiler.tracing.reporting import report
from typedtensor.compiler.tracing.trace import Options, Untraceable, trace
from typedtensor.compiler.verification import find_fault

_MOST_NODES_IN_PYTHON = 2_000_000


def jacobian_definition(argnums: Argnums) -> Callable[..., Any]:
    """A function of `f` and its arguments."""
    interpreters: list[Interpreter] = []

    @traced_as(lambda f, /, *args, **kwargs: traced_jacobian(f, argnums, *args, **kwargs))
    def derivative(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if not can_load() and (result := _interpreted(derivative, interpreters, (f, *args), kwargs)) is not None:
            return result
        return _along_the_data(f, argnums, args, kwargs)

    derivative.takes_function = True  # type: ignore[attr-defined]
    return derivative


def _interpreted(definition: Callable[..., Any], known: list[Interpreter], args: Any, kwargs: Any) -> Any:
    """Without llvmlite, the program that would have been compiled. None if it does not take this call."""
    interpreter = next((interpreter for interpreter in known if interpreter.plan.covers(args, kwargs)), None)
    if interpreter is None and len(known) < MOST_KERNELS:
        try:
            known.append(interpreter := Interpreter(trace(definition, args, kwargs)))
        except Untraceable:
            return None
        _along_the_data(args[0], (), args[1:], kwargs)  # which checks the trace against the function
    return interpreter and interpreter.run((*args, *kwargs.values()))


def _along_the_data(f: Callable[..., Any], argnums: Argnums, args: Any, kwargs: Any) -> Any:
    """Trace only the path of this call, and run that step by step. The function itself reports what goes wrong."""

    @traced_as(lambda f, /, *args, **kwargs: value_and_jacobian(f, argnums, args, kwargs))
    def both(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None: ...

    chosen = (argnums,) if isinstance(argnums, int) else argnums
    args = tuple(_as_floats(x) if at in chosen or at - len(args) in chosen else x for at, x in enumerate(args))
    with compiling_nothing():
        value = f(*args, **kwargs)
    plan = _plan(both, f, args, kwargs)
    assert plan.program and isinstance(plan.result, Built)
    arguments = (f, *args, *kwargs.values())
    evaluation = Evaluation(plan.read_inputs(arguments))
    evaluation.run(plan.program.steps)
    traced_value, derivative = plan.build_result(evaluation.outputs(plan.program), arguments)
    if cause := evaluation.failure(plan.program):
        if not any(np.isnan(elements).any() for elements in evaluation.outputs(plan.program)):
            raise UnrollError(f"Cannot differentiate {name_of(f)} at these arguments: {cause.text}.")
    elif fault := find_fault(plan._replace(result=plan.result.parts[0]), arguments, traced_value, lambda: value):
        raise UnrollError(
            f"Cannot differentiate {name_of(f)}: {fault}. This is a fault of typedtensor: please report it."
        )
    return derivative


def _as_floats(x: Any) -> Any:
    if isinstance(x, int | np.integer | list):
        return float(x) if not isinstance(x, list) else np.array(x, float)
    return x.astype(float) if getattr(x, "dtype", np.dtype(float)).kind in "biu" else x


def _plan(definition: Callable[..., Any], f: Callable[..., Any], args: Any, kwargs: Any) -> Plan:
    try:
        plan = trace(definition, (f, *args), kwargs, Options(_MOST_NODES_IN_PYTHON, follows_data=True))
    except Untraceable as failure:
        if isinstance(failure.cause, WrongArgument):
            raise failure.cause from None
        raise report(f"the Jacobian of {name_of(f)}", place_of(f), failure.cause) from None
    if plan.cause:
        raise UnrollError(f"Cannot differentiate {name_of(f)}: {plan.cause.text}.")
    return plan
