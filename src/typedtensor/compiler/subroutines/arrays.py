"""Subroutines that move elements, or compute with each of them."""

from math import isfinite, isnan

from typedtensor.compiler.subroutines.subroutine import Floats, Integers


def gather(source: Floats, moves: Integers, target: Floats, count: int) -> bool:
    """Copy elements. `moves` holds the position of each in the target, and then in the source."""
    for i in range(count):
        target[moves[2 * i]] = source[moves[2 * i + 1]]
    return True


def take(table: Floats, positions: Integers, taken: Floats, size: int, count: int) -> bool:
    for i in range(count):
        if positions[i] < 0 or positions[i] >= size:
            return False
        taken[i] = table[positions[i]]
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


def is_unremarkable(a: Floats, b: Floats, result: Floats, size: int) -> bool:
    """Whether NumPy has nothing to report of an elementwise result: it has no NaN, and no new infinity."""
    for i in range(size):
        if isnan(result[i]) or (not isfinite(result[i]) and isfinite(a[i]) and isfinite(b[i])):
            return False
    return True


def add(a: Floats, b: Floats, result: Floats, size: int) -> bool:
    flaws = 0
    for i in range(size):
        result[i] = a[i] + b[i]
        flaws += 0 if isfinite(result[i]) else 1
    return flaws == 0 or is_unremarkable(a, b, result, size)


def sub(a: Floats, b: Floats, result: Floats, size: int) -> bool:
    flaws = 0
    for i in range(size):
        result[i] = a[i] - b[i]
        flaws += 0 if isfinite(result[i]) else 1
    return flaws == 0 or is_unremarkable(a, b, result, size)


def mul(a: Floats, b: Floats, result: Floats, size: int) -> bool:
    flaws = 0
    for i in range(size):
        result[i] = a[i] * b[i]
        flaws += 0 if isfinite(result[i]) else 1
    return flaws == 0 or is_unremarkable(a, b, result, size)


def div(a: Floats, b: Floats, result: Floats, size: int) -> bool:
    flaws = 0
    for i in range(size):
        result[i] = a[i] / b[i]
        flaws += 0 if isfinite(result[i]) else 1
    return flaws == 0 or is_unremarkable(a, b, result, size)
