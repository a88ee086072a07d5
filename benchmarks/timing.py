"""Timing that is fair on a busy machine: the rivals take turns, and each one's best round counts."""

import statistics
import timeit
from collections.abc import Callable, Iterable, Mapping
from typing import Any


def best_times(
    *rivals: str | Callable[[], object],
    names: Mapping[str, Any] | None = None,
    rounds: int = 15,
    seconds_per_round: float = 0.004,
    clock: Callable[[], float] = timeit.default_timer,
) -> list[float]:
    """Seconds per run of each rival. A statement, which may use `names`, is timed without the cost of a call."""
    timers = [timeit.Timer(rival, timer=clock, globals=dict(names or {})) for rival in rivals]
    counts = [_runs_to_fill(timer, seconds_per_round) for timer in timers]
    best = [float("inf")] * len(timers)
    for _ in range(rounds):
        best = [min(old, timer.timeit(count) / count) for old, timer, count in zip(best, timers, counts, strict=True)]
    return best


def _runs_to_fill(timer: timeit.Timer, seconds: float) -> int:
    timer.timeit(1)  # The first run may compile, or fill a cache.
    count = 1
    while (taken := timer.timeit(count)) < seconds / 4:
        count *= 4
    return max(1, round(count * seconds / taken))


def geometric_mean(ratios: Iterable[float]) -> float:
    return statistics.geometric_mean(ratios)


def duration(seconds: float) -> str:
    """A time in the unit that suits it."""
    for unit, scale in (("s", 1), ("ms", 1e3), ("µs", 1e6)):
        if seconds * scale >= 1:
            return f"{seconds * scale:.2f} {unit}"
    return f"{seconds * 1e9:.0f} ns"


def print_table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    """A Markdown table, row by row as they are measured."""
    titles = list(header)
    print("|", " | ".join(map(str, titles)), "|")
    print("|" + "---|" * len(titles))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
