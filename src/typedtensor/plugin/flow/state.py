"""What is known at one point of a function: its variables' values, and what the guards so far say of sizes."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, MutableMapping
from dataclasses import dataclass, field

from mypy.nodes import Var

from typedtensor.plugin.lattice import join, substitute_in
from typedtensor.shapes.dims import (
    UNKNOWN,
    Dim,
    Irreducible,
    Poly,
    Variable,
    VariadicDim,
    divide_exactly,
    substitute,
    symbol,
    variables_of,
)
from typedtensor.values.kinds import Value


@dataclass(slots=True)
class State:
    variables: MutableMapping[Var, Value] = field(default_factory=dict)
    attributes: dict[str, Value] = field(default_factory=dict)
    """What this path has assigned to attributes of `self`."""
    equalities: dict[Variable | VariadicDim, Dim] = field(default_factory=dict)
    """Dimension variables that a guard has tied to another size, or to something unknown. Never changed in place."""
    not_negative: frozenset[Poly] = frozenset()
    counters: dict[Var, tuple[Dim, Dim]] = field(default_factory=dict)
    """Loop variables that are certain to take this first and this last value here. Never changed in place."""
    is_reachable: bool = True

    def copy(self) -> State:
        return self._with(dict(self.variables))

    def scratch(self) -> State:
        """A copy that costs nothing to make, for use while this state stays as it is."""
        return self._with(ChainMap({}, self.variables))

    def is_unchanged_scratch_of(self, other: State) -> bool:
        is_written = not isinstance(self.variables, ChainMap) or bool(self.variables.maps[0])
        return (
            not is_written
            and self.is_reachable
            and (self.attributes, self.equalities) == (other.attributes, other.equalities)
        )

    def _with(self, variables: MutableMapping[Var, Value]) -> State:
        attributes = dict(self.attributes)
        return State(variables, attributes, self.equalities, self.not_negative, self.counters, self.is_reachable)

    def size_of(self, name: Variable | VariadicDim) -> Dim:
        return self.equalities[name] if name in self.equalities else symbol(name)

    def narrow(self, value: Value) -> Value:
        return substitute_in(value, self.size_of) if self.equalities else value

    def forget(self, names: Iterable[Variable | VariadicDim]) -> None:
        """Stop taking these variables to stand for every size."""
        for name in names:
            self._equate(name, UNKNOWN)

    def assume_zero(self, gap: Dim) -> None:
        gap = substitute(gap, self.size_of)
        if not isinstance(gap, Poly):
            return
        for name in reversed(list(variables_of(gap))):
            if isinstance(name, Variable) and (value := _solve(gap, name)) is not None:
                self._equate(name, value)
                return
        # `d % heads == 0` rules out no comparison that would otherwise fail.
        if not any(isinstance(atom, Irreducible) and atom.operation == "//" for term, _ in gap.terms for atom in term):
            self.forget(variables_of(gap))

    def assume_not_negative(self, gap: Dim) -> None:
        gap = substitute(gap, self.size_of)
        if not isinstance(gap, Poly):
            return
        if -gap in self.not_negative:
            self.assume_zero(gap)
        elif all(factor < 0 if term else factor <= 1 for term, factor in gap.terms):
            self.forget(variables_of(gap))  # At most 1, so it broadcasts, squeezes and converts to a scalar.
        else:
            self.not_negative |= {gap}

    def _equate(self, name: Variable | VariadicDim, value: Dim) -> None:
        def size_of(other: Variable | VariadicDim) -> Dim:
            return value if other == name else symbol(other)

        self.equalities = {other: substitute(size, size_of) for other, size in self.equalities.items()} | {name: value}


def _solve(gap: Poly, name: Variable) -> Dim | None:
    """The value of `name` that makes a polynomial zero, if it occurs once and can be isolated."""
    terms = dict(gap.terms)
    if list(variables_of(gap)).count(name) != 1 or (name,) not in terms:
        return None
    rest = symbol(name) * terms[(name,)] - gap
    return None if rest is UNKNOWN else divide_exactly(rest, terms[(name,)])


def merge(*states: State) -> State:
    """The state where several paths meet."""
    reachable = [state for state in states if state.is_reachable]
    if not reachable:
        return State(is_reachable=False)
    merged = reachable[0].copy()
    for state in reachable[1:]:
        _absorb(merged, state)
    return merged


def _absorb(merged: State, other: State) -> None:
    def either(mine: Value, theirs: Value) -> Value:
        if mine is theirs or mine == theirs:
            return mine
        # After `if n != 3: x = resample(x, 3)`, x has size 3 on both paths, though one spells it N.
        return join(merged.narrow(mine), other.narrow(theirs))

    for variable, value in other.variables.items():
        mine = merged.variables.setdefault(variable, value)
        if mine is not value:
            merged.variables[variable] = either(mine, value)
    merged.attributes = {
        name: either(value, other.attributes[name])
        for name, value in merged.attributes.items()
        if name in other.attributes
    }
    merged.not_negative &= other.not_negative
    merged.counters = {name: span for name, span in merged.counters.items() if other.counters.get(name) == span}
    if not merged.equalities and not other.equalities:
        return
    mine_only = merged.equalities.items() - other.equalities.items()
    theirs_only = other.equalities.items() - merged.equalities.items()
    merged.equalities = dict(merged.equalities.items() & other.equalities.items())
    if mine_only and theirs_only:  # As after `assert n == 1 or n == m`: not every size, yet no one size.
        merged.forget(name for name, _ in mine_only | theirs_only)
