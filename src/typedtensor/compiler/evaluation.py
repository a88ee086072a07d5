"""Running a program step by step, with infinities and NaN as the processor has them. It is slow, and never raises."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from typedtensor.compiler.program import Cause, DType, Node, Program
from typedtensor.compiler.python_source import NAMESPACE, Outputs, expression
from typedtensor.compiler.scalar_ops import OPS


@functools.cache
def _function(op: str, dtype: DType, count: int) -> Callable[..., Any]:
    names = list("abc"[:count])
    function: Callable[..., Any] = eval(f"lambda {', '.join(names)}: {expression(op, dtype, names)}", dict(NAMESPACE))
    return function


def compute(step: Node, operands: Sequence[Any]) -> Any:
    """The value of a scalar operation."""
    try:
        return _function(step.op, step.dtype, len(operands))(*operands)
    except (ArithmeticError, ValueError):
        ieee = OPS[step.op].ieee
        if not ieee or step.dtype.kind != "f":
            return 0  # for an integer that no path uses
        with np.errstate(all="ignore"):
            return float(step.dtype.type(ieee(*operands)))


class Evaluation:
    """The values of nodes, for inputs that are given as flat lists."""

    def __init__(self, inputs: Sequence[Sequence[Any]]) -> None:
        self._inputs = inputs
        self._values: dict[Node, Any] = {}
        self._results: dict[Node, Sequence[Sequence[Any]]] = {}

    def __getitem__(self, node: Node) -> Any:
        if node.op == "input":
            return self._inputs[node.value.array][node.value.position]
        if node.op == "part":
            return self._results[node.operands[0]][node.value.array][node.value.position]
        return node.value if node.op == "constant" else self._values[node]

    def __len__(self) -> int:
        """The number of steps that have run."""
        return len(self._values)

    def run(self, steps: Iterable[Node]) -> None:
        """Compute further steps."""
        for step in steps:
            operands = [self[operand] for operand in step.operands]
            if step.op == "call":
                self._values[step], self._results[step] = self._call(step, operands)
            else:
                self._values[step] = self._compute(step, operands)

    def _call(self, step: Node, operands: list[Any]) -> tuple[bool, Sequence[Sequence[Any]]]:
        outcome: tuple[bool, Sequence[Sequence[Any]]] = step.value.run(*operands)
        return outcome

    def _compute(self, step: Node, operands: list[Any]) -> Any:
        return compute(step, operands)

    def failure(self, program: Program) -> Cause | None:
        """The first of the program's requirements that does not hold."""
        return next((cause for node, cause in program.required.items() if not self[node]), None)

    def outputs(self, program: Program) -> Outputs:
        return tuple(tuple(self[node] for node in output.nodes) for output in program.outputs)
