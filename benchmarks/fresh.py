"""Timing statements on operands that are each used once, so that nothing an operand remembers can help."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

Rival = tuple[str, Callable[[], Sequence[tuple[Any, Any]]]]
"""A statement, and a function that makes new pairs of the operands `a` and `b` for it."""


def best_fresh_times(rivals: Sequence[Rival], names: Mapping[str, Any], rounds: int) -> list[float]:
    """Seconds of processor time for each statement, less those of the loop. The rivals take turns."""
    loops = [_loop(statement, names) for statement, _ in rivals]
    idle = _loop("pass", names)
    best = [[float("inf")] * 2 for _ in rivals]
    for _ in range(rounds):
        for times, loop, (_, make) in zip(best, loops, rivals, strict=True):
            operands = make()
            times[:] = map(min, times, (_time_each(loop, operands), _time_each(idle, operands)))
    return [whole - overhead for whole, overhead in best]


def _loop(statement: str, names: Mapping[str, Any]) -> Callable[[Any], None]:
    scope = dict(names)
    exec("def loop(operands):\n    for a, b in operands:\n        " + statement.replace("\n", "\n        "), scope)
    return scope["loop"]


def _time_each(loop: Callable[[Any], None], operands: Sequence[Any]) -> float:
    start = time.process_time()
    loop(operands)
    return (time.process_time() - start) / len(operands)
