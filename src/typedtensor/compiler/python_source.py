"""The Python back end: a program as readable source that gives the bits of its machine code."""

import ctypes
import math
from collections.abc import Callable, Iterable
from typing import Any

from typedtensor.compiler.program import FLOAT32, INT64, LIBRARY_CALLS, Node, Program

PythonKernel = Callable[..., tuple[tuple[Any, ...], ...] | None]

_TEMPLATES = {
    "add": "{} + {}",
    "sub": "{} - {}",
    "mul": "{} * {}",
    "div": "{} / {}",
    "neg": "-{}",
    "lt": "{} < {}",
    "le": "{} <= {}",
    "eq": "{} == {}",
    "ne": "{} != {}",
    "and": "{} & {}",
    "or": "{} | {}",
    "xor": "{} ^ {}",
    "select": "{1} if {0} else {2}",
    "swap": "{1} if {0} else {2}",
    "exceeds": "abs({}) > abs({})",
}
_ROUNDING = {"add", "sub", "mul", "div", "sqrt", "convert"} | LIBRARY_CALLS


def _whole(rounding: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: math.copysign(rounding(x), x)


_NAMESPACE: dict[str, Any] = {
    **vars(math),
    "floor": _whole(math.floor),
    "ceil": _whole(math.ceil),
    "trunc": _whole(math.trunc),
    "rint": _whole(round),
    # Rounding a float64 sum, product, quotient or root to float32 gives exactly what float32 arithmetic gives.
    "float32": lambda x: ctypes.c_float(x).value,
    "int64": lambda x: ctypes.c_int64(x).value,
}


def python_source(program: Program, name: str = "kernel") -> str:
    """A function from flat inputs to flat outputs, which returns None where the plain definition must take over."""
    names = {step: f"t{index}" for index, step in enumerate(program.steps)}

    def spell(node: Node) -> str:
        if node.op == "input":
            return f"x{node.value.input}_{node.value.position}"
        return repr(node.value) if node.op == "constant" else names[node]

    parameters = [f"x{index}" for index in range(len(program.input_sizes))]
    lines = [
        f"{_listed(f'{parameter}_{position}' for position in range(size))} = {parameter}"
        for parameter, size in zip(parameters, program.input_sizes, strict=True)
    ]
    lines += [f"{names[step]} = {_expression(step, [spell(node) for node in step.operands])}" for step in program.steps]
    if program.finite:
        lines += [f"if not all(map(isfinite, {_listed(map(spell, program.finite))})):", "    return None"]
    if program.required:
        lines += [f"if not all({_listed(map(spell, program.required))}):", "    return None"]
    lines.append(f"return {_listed(_listed(map(spell, output.nodes)) for output in program.outputs)}")
    header = f"def {name}({', '.join(parameters)}):  # operations: {len(program.steps)}\n"
    return header + "".join(f"    {line}\n" for line in lines)


def compile_python(program: Program) -> PythonKernel:
    """The function that `python_source` prints."""
    namespace = dict(_NAMESPACE)
    exec(python_source(program), namespace)
    kernel: PythonKernel = namespace.pop("kernel")

    def run(*inputs: Any) -> tuple[tuple[Any, ...], ...] | None:
        try:
            return kernel(*inputs)
        except (ArithmeticError, ValueError):  # Python raises where the processor gives an infinity or NaN
            return None

    return run


def _expression(step: Node, operands: list[str]) -> str:
    if step.op in _TEMPLATES:
        text = _TEMPLATES[step.op].format(*operands)
    else:
        text = f"{'float' if step.op == 'convert' else step.op}({', '.join(operands)})"
    if step.dtype == INT64:
        return f"int64({operands[0] if step.op == 'convert' else text})"
    if step.dtype == FLOAT32 and step.op in _ROUNDING:
        return f"float32({text})"
    return text


def _listed(items: Iterable[str]) -> str:
    texts = list(items)
    return f"({', '.join(texts)}{',' * (len(texts) == 1)})"
