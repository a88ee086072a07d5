"""Running the program of a tensor operation as Python, for the calls before it is compiled."""

import functools
from collections.abc import Hashable, Sequence
from typing import Any

from typedtensor.compiler.plan import Plan
from typedtensor.compiler.python_source import PythonKernel, compile_python
from typedtensor.compiler.tracing.trace import Options, Untraceable, trace
from typedtensor.runtime.dispatch.operations import Operation
from typedtensor.runtime.dispatch.sizes import MOST_COPIED

MOST_NODES = 3000
"""Past this, a kernel gains too little over NumPy to repay its tracing and compiling (see benchmarks/crossover.py)."""

_MOST_READ = 600
"""NumPy's loops over more elements than this are about as fast."""

_MOST_INTERPRETERS = 128
_interpreters: dict[tuple[Operation, Hashable], "Interpreter"] = {}


class Interpreter:
    """A plan, with its program as a Python function."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.steps = len(plan.program.steps) if plan.program else 0

    @functools.cached_property
    def _kernel(self) -> PythonKernel | None:
        return compile_python(self.plan.program) if self.plan.program else None

    def run(self, arguments: Sequence[Any]) -> Any:
        """The result of a call that the plan covers, or None if the plain definition must give it."""
        outputs = self._kernel and self._kernel(*self.plan.read_inputs(arguments))
        return None if outputs is None else self.plan.build_result(outputs, arguments)


def plan_operation(operation: Operation, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Plan:
    """The plan of a call. A form of call that cannot be traced, or that fails, is NumPy's."""
    try:
        plan = trace(operation.definition, args, kwargs, Options(MOST_NODES, True, operation.is_exact))
    except Untraceable as failure:
        return failure.plain
    if plan.program and sum(plan.program.input_sizes) > (_MOST_READ if plan.program.steps else MOST_COPIED):
        return plan._replace(program=None)
    return plan


def interpreted(operation: Operation, kind: Hashable, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Interpreter:
    """The interpreter for this kind of call. Tracing again gives the same program, so the cache may forget."""
    interpreter = _interpreters.get((operation, kind))
    if interpreter is None:
        if len(_interpreters) >= _MOST_INTERPRETERS:
            _interpreters.clear()
        interpreter = _interpreters[operation, kind] = Interpreter(plan_operation(operation, args, kwargs))
    return interpreter
