"""Subroutines that move elements, or compute with each of them."""

from math import isfinite, isnan

import numpy as np

from typedtensor.compiler.subroutines.subroutine import Floats, Integers


def gather(source: Floats, moves: Integers, target: Floats, count: int) -> bool:
    """Copy elements. `moves` holds the position of each in the target, and then in the source."""
    for i in range(count):
        target[moves[2 * i]] = source[moves[2 * i + 1]]
    return True


def take(table: Floats, positions: Integers, taken: Floats, rows: int, count: int, length: int) -> bool:
    """The rows of a table that are at these positions."""
    for i in range(count):
        if positions[i] < 0 or positions[i] >= rows:
            return False
        for j in range(length):
            taken[i * length + j] = table[positions[i] * length + j]
    return True


def put(table: Floats, positions: Integers, values: Floats, changed: Floats, size: int, count: int, adds: int) -> bool:
    """A copy of the table with the values stored in it, or added to it, one after another."""
    for i in range(size):
        changed[i] = table[i]
    for i in range(count):
        at = positions[i]
        if at < 0 or at >= size:
            return False
        changed[at] = changed[at] + values[i] if adds == 1 else values[i]
        if adds == 1 and not isfinite(changed[at]):
            return False
    return True


def argsort(values: Floats, order: Integers, size: int) -> bool:
    """The stable order. Counting the elements that come before each needs no branches."""
    for i in range(size):
        if isnan(values[i]):
            return False
    for i in range(size):
        rank = 0
        for j in range(size):
            rank += 1 if values[j] < values[i] or (values[j] == values[i] and j < i) else 0
        order[rank] = i
    return True


def all_finite(values: Floats, size: int) -> bool:
    flaws = 0
    for i in range(size):
        flaws += 0 if isfinite(values[i]) else 1
    return flaws == 0


def _each(ufunc: np.ufunc, a: Floats, b: Floats, result: Floats) -> bool:
    """The results stand if NumPy has nothing to report: they have no NaN, and no new infinity."""
    with np.errstate(all="ignore"):
        values = ufunc(a, b)
    result[:] = values.tolist()
    return not (np.isnan(values) | (np.isinf(values) & np.isfinite(a) & np.isfinite(b))).any()


def add(a: Floats, b: Floats, result: Floats, size: int) -> bool:
    return _each(np.add, a, b, result)


def sub(a: Floats, b: Floats, result: Floats, size: int) -> bool:
    return _each(np.subtract, a, b, result)


def mul(a: Floats, b: Floats, result: Floats, size: int) -> bool:
    return _each(np.multiply, a, b, result)


def div(a: Floats, b: Floats, result: Floats, size: int) -> bool:
    return _each(np.divide, a, b, result)


ELEMENTWISE = {loop.__name__: loop for loop in (add, sub, mul, div)}
"""By the name of the operation on scalars. Their machine code is native/elementwise.ll."""
