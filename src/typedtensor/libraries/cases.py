"""The ways that a call's unknowns could turn out. Rules see one at a time, so they only meet shapes of fixed rank."""

from collections.abc import Iterator, Sequence
from typing import Final, TypeVar

from typedtensor.shapes.dims import (
    UNKNOWN,
    Dim,
    Dims,
    Pattern,
    Poly,
    Variable,
    VariadicDim,
    product,
    substitute,
    symbol,
)

T = TypeVar("T")

MOST_CASES: Final = 400
"""A call with more cases than this has an unknown result."""
_LEAST_REACH: Final = 3
"""No rule treats ranks above this specially, unless its arguments ask it to."""


class Unreadable(Exception):
    """Too little is known of a call to say anything of its result."""


class Case:
    """One choice for each unknown of a call: the length of each run of axes, an unknown flag, an unknown axis.

    Readers ask for choices as they meet the unknowns. A case replays `picks`, and takes the first option after that.
    The axes of `*Batch` become placeholder variables, or unknown sizes if the case is `vague`.
    """

    def __init__(self, picks: Sequence[int] = (), vague: bool = False) -> None:
        self.picks = list(picks)
        self.runs: dict[VariadicDim, Dims] = {}
        self.expanded: dict[Dims, Pattern] = {}
        self.repeats: list[tuple[int, Dim]] = []
        self._vague = vague
        self._option_counts: list[int | None] = []
        self._reach = _LEAST_REACH

    def choose(self, *options: T) -> T:
        return options[self._pick(len(options))]

    def choose_count(self) -> int:
        """A number of axes, from none to one more than anything in the call can tell apart."""
        return self._pick(None)

    def choose_repeats(self, count: Dim) -> int:
        """A short length to stand in for that of a sequence too long, or too little known, to spell out."""
        repeats = self.choose(1, 2, 3)
        self.repeats.append((repeats, count))
        return repeats

    def reach(self, rank: int) -> None:
        """Note that the call tells apart ranks up to this one."""
        self._reach = max(self._reach, rank)

    def expand(self, shape: Pattern) -> Dims:
        """A shape of fixed rank that this one could be."""
        sizes: list[Dim] = []
        open_ended = False
        for dim in shape:
            if isinstance(dim, VariadicDim):
                sizes += self._run(dim)
                open_ended = True
            else:
                sizes.append(self.size(dim))
        self.reach(len(shape) - open_ended)
        if open_ended:
            self.expanded[tuple(sizes)] = shape
        return tuple(sizes)

    def size(self, dim: Dim) -> Dim:
        """A size, with any `size(*Batch)` in it spelled out."""
        if not isinstance(dim, Poly) or not dim.counts_axes:
            return dim
        return substitute(dim, lambda name: product(self._run(name)) if isinstance(name, VariadicDim) else symbol(name))

    def following(self) -> "Case | None":
        """The next case, counting like an odometer."""
        for place in reversed(range(len(self._option_counts))):
            if self.picks[place] + 1 < (self._option_counts[place] or self._reach + 2):
                return Case([*self.picks[:place], self.picks[place] + 1])
        return None

    def _pick(self, option_count: int | None) -> int:
        if len(self._option_counts) == len(self.picks):
            self.picks.append(0)
        self._option_counts.append(option_count)
        return self.picks[len(self._option_counts) - 1]

    def _run(self, run: VariadicDim) -> Dims:
        if not run.name:
            return (UNKNOWN,) * self.choose_count()
        if run not in self.runs:
            places = range(self.choose_count())
            self.runs[run] = tuple(UNKNOWN if self._vague else symbol(placeholder(run, place)) for place in places)
        return self.runs[run]


def placeholder(run: VariadicDim, place: int) -> Variable:
    """The variable for one axis of a run. No variable in a program has such a name."""
    return Variable(f"{run.name}[{place}]", run.scope)


def all_cases() -> Iterator[Case]:
    """Every case of a call. Each must have been read before the next is asked for."""
    case: Case | None = Case()
    for _ in range(MOST_CASES):
        if case is None:
            return
        yield case
        case = case.following()
    raise Unreadable
