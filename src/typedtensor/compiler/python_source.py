"""The Python back end: a program as readable source that gives the bits of its machine code."""

import ctypes
import math
from collections.abc import Callable, Iterable
from typing import Any

from typedtensor.compiler.program import DTYPES, FLOAT32, DType, Node, Program
from typedtensor.compiler.scalar_ops import OPS

Outputs = tuple[tuple[Any, ...], ...]
PythonKernel = Callable[..., Outputs | None]


def _whole(rounding: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: math.copysign(rounding(x), x)


def _wrapping(dtype: DType) -> Callable[[float], int]:
    cell = getattr(ctypes, f"c_{dtype.name}")
    return lambda x: cell(int(x)).value


NAMESPACE: dict[str, Any] = {
    **vars(math),
    "floor": _whole(math.floor),
    "ceil": _whole(math.ceil),
    "trunc": _whole(math.trunc),
    "rint": _whole(round),
    "truncated_remainder": lambda x, y: x % y if x >= 0 else -(-x % y),
    # Rounding a float64 sum, product, quotient or root to float32 gives exactly what float32 arithmetic gives.
    "float32": lambda x: ctypes.c_float(x).value,
    **{dtype.name: _wrapping(dtype) for dtype in DTYPES if dtype.kind in "iu"},
}
"""The functions that the source calls."""


def python_source(program: Program, name: str = "kernel") -> str:
    """A function from flat inputs to flat outputs, which returns None where the plain definition must take over.

    A subroutine such as `svd` returns whether its results stand, and then each of them as a flat list.
    """
    names = {step: f"t{index}" for index, step in enumerate(program.steps)}

    def spell(node: Node) -> str:
        if node.op == "input":
            return f"x{node.value.array}_{node.value.position}"
        if node.op == "part":
            return f"{names[node.operands[0]]}_results[{node.value.array}][{node.value.position}]"
        return repr(node.value) if node.op == "constant" else names[node]

    def statement(step: Node) -> str:
        operands = [spell(node) for node in step.operands]
        if step.op == "call":
            return f"{names[step]}, {names[step]}_results = {step.value.label}{_listed(operands)}"
        return f"{names[step]} = {expression(step.op, step.dtype, operands)}"

    parameters = [f"x{index}" for index in range(len(program.input_sizes))]
    lines = [
        f"{_listed(f'{parameter}_{position}' for position in range(size))} = {parameter}"
        for parameter, size in zip(parameters, program.input_sizes, strict=True)
    ]
    lines += map(statement, program.steps)
    if program.finite:
        lines += [f"if not all(map(isfinite, {_listed(map(spell, program.finite))})):", "    return None"]
    if program.required:
        lines += [f"if not all({_listed(map(spell, program.required))}):", "    return None"]
    lines.append(f"return {_listed(_listed(map(spell, output.nodes)) for output in program.outputs)}")
    header = f"def {name}({', '.join(parameters)}):  # operations: {len(program.steps)}\n"
    return header + "".join(f"    {line}\n" for line in lines)


def compile_python(program: Program) -> PythonKernel:
    """The function that `python_source` prints."""
    namespace = NAMESPACE | {step.value.label: step.value.run for step in program.steps if step.op == "call"}
    exec(python_source(program), namespace)
    kernel: PythonKernel = namespace.pop("kernel")

    def run(*inputs: Any) -> Outputs | None:
        try:
            return kernel(*inputs)
        except (ArithmeticError, ValueError):  # Python raises where the processor gives an infinity or NaN
            return None

    return run


def expression(op: str, dtype: DType, operands: list[str]) -> str:
    """One step, rounded or wrapped to its dtype."""
    text = OPS[op].python.format(*operands)
    if dtype.kind in "iu":
        return f"{dtype.name}({text})"
    text = f"float({text})" if op == "convert" else text
    return f"float32({text})" if dtype == FLOAT32 and OPS[op].ieee else text


def _listed(items: Iterable[str]) -> str:
    texts = list(items)
    return f"({', '.join(texts)}{',' * (len(texts) == 1)})"
