"""Whether two sizes differ. What cannot be decided passes.

A declared variable stands for every size, so `N` differs from `M`. An inferred one is some size, and may equal any.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterator

from typedtensor.shapes.dims import AXIS_SCOPE, UNKNOWN, Dim, Poly, Variable, VariadicDim, substitute, variables_of

_MOST_SAMPLED_VARIABLES = 4


def differ(first: Dim, second: Dim) -> bool:
    """Whether it is a mistake to need these two sizes equal: `N` and `M`, `3` or `N + 1`."""
    if first == second:
        return False
    gap = first - second
    if isinstance(gap, Poly):
        if gap.is_inferred:
            return False
        if _has_axis_names(gap):
            return _tells_names_apart(gap)
        return gap.nesting == 0 or _never_zero(gap)
    return gap is not UNKNOWN and gap != 0


def may_stretch(size: Dim) -> bool:
    """Whether a size may be a 1 that broadcasts. The name of an axis may be 1, but then it is not meant to stretch."""
    if isinstance(size, Poly) and not size.is_inferred and _has_axis_names(size):
        return bool(size.nesting) and not (isinstance(gap := size - 1, Poly) and _never_zero(gap))
    return not differ(size, 1)


@functools.lru_cache(maxsize=1024)
def _has_axis_names(size: Dim) -> bool:
    return any(name.scope.startswith(AXIS_SCOPE) for name in variables_of(size))


def _tells_names_apart(gap: Poly) -> bool:
    """People name an axis `channels` that is always 3, or `d_model` that is `heads * d_head`. So only a gap that is
    never zero counts, or one that is zero only if two names are the same, or as `b * n - n` is."""
    if gap.nesting:
        return False
    factors = [factor for _, factor in gap.terms]
    if min(factors) > 0 or max(factors) < 0:
        return True
    if len(factors) != 2 or factors[0] != -factors[1]:
        return False
    left, right = (Counter(monomial) for monomial, _ in gap.terms)
    return (left - right).total() == 1 == (right - left).total() or (bool(right) and not right - left)


def merge(first: Dim, second: Dim) -> Dim:
    """The more telling spelling of two sizes that are taken to be equal."""
    return min(first, second, key=_vagueness)


def _vagueness(dim: Dim) -> float:
    return math.inf if dim is UNKNOWN else 0 if isinstance(dim, int) else 1 + dim.nesting + dim.is_inferred / 2


@functools.lru_cache(maxsize=1024)
def _never_zero(gap: Poly) -> bool:
    """`H * (D // H) - D` is zero for the sizes its author has in mind, but `N // 2 - N` is for none."""
    names = list(dict.fromkeys(variables_of(gap)))
    if len(names) > _MOST_SAMPLED_VARIABLES:
        return False
    return all(substitute(gap, sizes.__getitem__) not in (0, UNKNOWN) for sizes in _samples(names))


def _samples(names: list[Variable | VariadicDim]) -> Iterator[dict[Variable | VariadicDim, int]]:
    """Distinct sizes in every order: small, one off a round number, and each a round multiple of the others."""
    round_number = math.factorial(32)
    for order in itertools.permutations(names):
        for offset in range(8):
            yield {name: 23 + offset + 38 * place for place, name in enumerate(order)}
        for offset in (0, 1, -1):
            yield {name: round_number ** (3**place) + offset for place, name in enumerate(order)}
