"""What is known on a path besides the values of its variables: chiefly what its guards say of sizes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Final, NamedTuple

from typedtensor.shapes.dims import (
    ANY_SHAPE,
    UNKNOWN,
    Dim,
    Irreducible,
    Pattern,
    Poly,
    Variable,
    VariadicDim,
    divide_exactly,
    substitute,
    symbol,
    variables_of,
)
from typedtensor.shapes.unify import fits
from typedtensor.values.kinds import Array, Family, Items, OneOf, Repeated, Sizes, Slice, Value
from typedtensor.values.objects import Cell
from typedtensor.values.substitution import substitute_part, transform

_MOST_RESHAPES: Final = 8
_MOST_EQUALITIES: Final = 64
_HAVE_SIZES: Final = frozenset((Array, Poly, Items, Repeated, Sizes, Slice, OneOf))


class Reshape(NamedTuple):
    """An array was reshaped in place. Arrays have no identity, so any older one like it may be that array."""

    number: int
    shape: Pattern
    family: Family


@dataclass(slots=True)
class Facts:
    """It is never modified."""

    equalities: Mapping[Variable | VariadicDim, Dim]
    """Dimension variables that a guard has tied to another size, or to something unknown."""
    not_negative: frozenset[Poly] = frozenset()
    reshapes: tuple[Reshape, ...] = ()
    exposed: tuple[Cell, ...] = ()
    """Cells with known contents that any call that is not followed may change."""

    def with_exposed(self, exposed: tuple[Cell, ...]) -> Facts:
        return Facts(self.equalities, self.not_negative, self.reshapes, exposed)

    def size_of(self, name: Variable | VariadicDim) -> Dim:
        return self.equalities[name] if name in self.equalities else symbol(name)

    def narrow(self, value: Value) -> Value:
        """A value as it is on this path."""
        if type(value) not in _HAVE_SIZES or not (self.equalities or self.reshapes):
            return value
        return transform(value, self._narrow_part)

    def _narrow_part(self, part: Value) -> Value:
        if self.reshapes and type(part) is Array:
            for number, shape, family in self.reshapes:
                if part.history.born < number and part.family is family and fits(part.shape, shape):
                    return Array(ANY_SHAPE, None, family)
        return substitute_part(part, self.size_of) if self.equalities else part

    def after_reshape(self, reshape: Reshape) -> Facts:
        if len(self.reshapes) < _MOST_RESHAPES:
            return replace(self, reshapes=(*self.reshapes, reshape))
        families = dict.fromkeys(other.family for other in (*self.reshapes, reshape))
        return replace(self, reshapes=tuple(Reshape(reshape.number, ANY_SHAPE, family) for family in families))

    def forget(self, names: Iterable[Variable | VariadicDim]) -> Facts:
        """Stop taking these variables to stand for every size. Inferred ones never did."""
        facts = self
        for name in names:
            if not name.scope.startswith("?") and facts.equalities.get(name) is not UNKNOWN:
                facts = facts._equate(name, UNKNOWN)
        return facts

    def assume_zero(self, gap: Dim) -> Facts:
        gap = substitute(gap, self.size_of)
        if not isinstance(gap, Poly):
            return self
        names = [name for name in reversed(list(variables_of(gap))) if isinstance(name, Variable)]
        for name in sorted(names, key=lambda name: not name.is_inferred):
            if (value := _solve(gap, name)) is not None:
                is_too_many = name.is_inferred and len(self.equalities) >= _MOST_EQUALITIES
                return self if is_too_many else self._equate(name, value)
        # `d % heads == 0` rules out no comparison that would otherwise fail.
        atoms = (atom for term, _ in gap.terms for atom in term)
        is_remainder = any(isinstance(atom, Irreducible) and atom.operation == "//" for atom in atoms)
        return self if is_remainder else self.forget(variables_of(gap))

    def assume_not_negative(self, gap: Dim) -> Facts:
        gap = substitute(gap, self.size_of)
        if not isinstance(gap, Poly):
            return self
        if -gap in self.not_negative:
            return self.assume_zero(gap)
        if all(factor < 0 if term else factor <= 1 for term, factor in gap.terms):
            return self.forget(variables_of(gap))  # At most 1, so it broadcasts, squeezes and converts to a scalar.
        return replace(self, not_negative=self.not_negative | {gap})

    def _equate(self, name: Variable | VariadicDim, value: Dim) -> Facts:
        def size_of(other: Variable | VariadicDim) -> Dim:
            return value if other == name else symbol(other)

        others = {other: substitute(size, size_of) for other, size in self.equalities.items()}
        return replace(self, equalities=others | {name: value})

    def join(self, other: Facts, may_be_remembered: bool) -> Facts:
        """What holds where two paths meet.

        If they left different values behind, those `may_be_remembered` later as a sign of which path was taken.
        """
        if self is other:
            return self
        joined = Facts(
            dict(self.equalities.items() & other.equalities.items()),
            self.not_negative & other.not_negative,
            self.reshapes,
            tuple(dict.fromkeys(self.exposed + other.exposed)),
        )
        for reshape in other.reshapes:
            joined = joined if reshape in joined.reshapes else joined.after_reshape(reshape)
        mine = self.equalities.items() - other.equalities.items()
        theirs = other.equalities.items() - self.equalities.items()
        # After `assert n == 1 or n == m`, n is not every size, yet no one size.
        is_unclear = may_be_remembered or (mine and theirs)
        return joined.forget(name for name, size in mine | theirs if is_unclear or size is UNKNOWN)


NO_FACTS: Final = Facts({})


def _solve(gap: Poly, name: Variable) -> Dim | None:
    """The value of `name` that makes a polynomial zero, if it occurs once and can be isolated."""
    terms = dict(gap.terms)
    if list(variables_of(gap)).count(name) != 1 or (name,) not in terms:
        return None
    rest = symbol(name) * terms[(name,)] - gap
    return None if rest is UNKNOWN else divide_exactly(rest, terms[(name,)])
