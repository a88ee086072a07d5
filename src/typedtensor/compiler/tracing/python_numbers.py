"""Where arithmetic on scalars differs from that on arrays. Python's integers never overflow, and its floats raise."""

from typing import Any

import numpy as np

from typedtensor.compiler.limits import MOST_INTEGER
from typedtensor.compiler.program import BOOL, FLOAT64, INT64
from typedtensor.compiler.tracing.graph import apply, keep, require
from typedtensor.compiler.tracing.numpy_calls import call_numpy
from typedtensor.compiler.tracing.spellings import COMPARISONS
from typedtensor.compiler.tracing.values import (
    PYTHON_NUMBERS,
    Traced,
    TracedArray,
    TracedNumber,
    as_number,
    as_traced,
    cast,
    is_constant,
)

_DIVISIONS = (np.divide, np.remainder, np.floor_divide)
_BITWISE = (np.bitwise_and, np.bitwise_or, np.bitwise_xor)


def operate(ufunc: np.ufunc, *operands: Any) -> Any:
    """What the operator that stands for `ufunc` gives."""
    classes = [operand.real_type if isinstance(operand, Traced) else type(operand) for operand in operands]
    if ufunc is np.power and classes == [np.ndarray, int] and operands[0].dtype == BOOL and operands[1] == 2:
        return call_numpy(np.square, operands[0])  # The operator's short cut, which gives another dtype.
    are_numbers = all(cls in PYTHON_NUMBERS for cls in classes)
    result = _on_python_numbers(ufunc, [*map(as_traced, operands)]) if are_numbers else call_numpy(ufunc, *operands)
    is_root = ufunc is np.power and not isinstance(operands[1], Traced) and np.array_equal(operands[1], 0.5)
    if is_root and not isinstance(result, TracedArray) and np.ndarray not in classes:
        return result + 0.0  # The root of -0.0 is -0.0, but only arrays take that short cut for `** 0.5`.
    return result


def _on_python_numbers(ufunc: np.ufunc, operands: list[Traced]) -> Any:
    if ufunc not in _BITWISE:
        operands = [TracedNumber(cast(x.nodes, INT64)) if x.dtype == BOOL else x for x in operands]
    integers = [x for x in operands if x.dtype == INT64]
    if ufunc is np.power and len(integers) == 2 and operands[1].concrete("An integer has a traced exponent") < 0:
        operands[0] = TracedNumber(cast(operands[0].nodes, FLOAT64))
    if ufunc is np.divide or (ufunc in COMPARISONS.values() and len(integers) == 1):  # Python does not round first.
        for integer in (x for x in integers if x.first_node.op != "input"):
            is_exact = apply("le", apply("abs", cast(integer.nodes, FLOAT64)), MOST_INTEGER)
            if not integer.is_constant or abs(integer.concrete()) > MOST_INTEGER:
                require(is_exact, "an integer has more bits than a float")
    if ufunc in _DIVISIONS and not (is_constant(operands[1]) and operands[1].concrete()):
        require(apply("ne", operands[1].nodes, 0), "it divides by zero")
    result = as_traced(call_numpy(ufunc, *operands))
    if ufunc is np.power and result.dtype == FLOAT64:
        keep(result.nodes)
    return as_number(result)
