"""Sizes of axes: an `int`, a canonical polynomial over dimension variables, or `UNKNOWN`.

All three support `+ - * // %`, so a rule does its arithmetic without asking which it has. `==` compares
spelling; to ask whether two sizes can be equal, use `typedtensor.shapes.decide`.
"""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Final, Literal, NamedTuple, TypeAlias

MAX_TERMS: Final = 64
"""A polynomial with more terms, a higher degree, deeper nesting or larger numbers than these is unknown."""
MAX_DEGREE: Final = 16
MAX_NESTING: Final = 6
MAX_MAGNITUDE: Final = 2**64


class Unknown(enum.Enum):
    """A size, or any other value, about which nothing is known. It absorbs arithmetic."""

    UNKNOWN = "?"

    def _absorb(self, other: Dim = 0) -> Unknown:
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __neg__ = _absorb
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _absorb

    def __mul__(self, other: Dim) -> Dim:
        return 0 if other == 0 else self

    __rmul__ = __mul__

    __hash__ = object.__hash__  # Enum's own is written in Python, and values are hashed all the time.

    def __repr__(self) -> str:
        return "?"

    __str__ = __repr__


UNKNOWN: Final = Unknown.UNKNOWN


AXIS_SCOPE: Final = "="
"""Starts the scope of a name in a string of axes. It differs from other names, but may equal any number."""


class Variable(NamedTuple):
    """A dimension variable. `scope` tells apart variables of one name.

    A declared variable stands for every size. An inferred one, whose scope starts with "?", is one unknown size.
    """

    name: str
    scope: str = ""

    @property
    def is_inferred(self) -> bool:
        return self.scope.startswith("?")

    def __str__(self) -> str:
        return self.name


class VariadicDim(NamedTuple):
    """Any number of axes: `*Batch`, or with no name, axes about which nothing is known.

    Inside a polynomial it stands for the product of their sizes.
    """

    name: str
    scope: str = ""
    variadic: Literal[True] = True

    def __str__(self) -> str:
        return f"*{self.name}" if self.name else "..."


class Irreducible(NamedTuple):
    """An operation that polynomials cannot express."""

    operation: Literal["//", "min", "max"]
    left: int | Poly
    right: int | Poly

    def __str__(self) -> str:
        if self.operation == "//":
            return f"{_operand(self.left)} // {_operand(self.right)}"
        return f"{self.operation}({self.left}, {self.right})"


Atom: TypeAlias = Variable | VariadicDim | Irreducible
Monomial: TypeAlias = tuple[Atom, ...]


class Poly:
    """A sum of monomials with integer coefficients. Never constant; the terms are sorted, the constant last."""

    __slots__ = ("_hash", "counts_axes", "is_inferred", "nesting", "terms")

    def __init__(self, terms: tuple[tuple[Monomial, int], ...]) -> None:
        self.terms: Final = terms
        self._hash = hash(terms)
        self.nesting: int = max(_nesting(atom) for monomial, _ in terms for atom in monomial)
        names = list(variables_of(self))
        self.counts_axes: bool = VariadicDim in map(type, names)
        """Whether the size of some `*Batch` is in it."""
        self.is_inferred: bool = any(name.scope.startswith("?") for name in names)
        """Whether an inferred variable is in it."""

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        return Poly, (self.terms,)  # The hash of a string differs between processes.

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Poly) and self.terms == other.terms)

    def __add__(self, other: Dim) -> Dim:
        return UNKNOWN if other is UNKNOWN else self if other == 0 else _add(self, other)

    __radd__ = __add__

    def __mul__(self, other: Dim) -> Dim:
        return UNKNOWN if other is UNKNOWN else self if other == 1 else _multiply(self, other)

    __rmul__ = __mul__

    def __neg__(self) -> Dim:
        return _multiply(self, -1)

    def __sub__(self, other: Dim) -> Dim:
        return 0 if other is self else self + -other

    def __rsub__(self, other: Dim) -> Dim:
        return -self + other

    def __floordiv__(self, other: Dim) -> Dim:
        return floor_divide(self, other)

    def __rfloordiv__(self, other: Dim) -> Dim:
        return floor_divide(other, self)

    def __mod__(self, other: Dim) -> Dim:
        return self - other * floor_divide(self, other)

    def __rmod__(self, other: Dim) -> Dim:
        return other - self * floor_divide(other, self)

    def __str__(self) -> str:
        text = ""
        for monomial, factor in sorted(self.terms, key=lambda term: term[1] < 0):
            alone = len(monomial) == 1 and factor == 1
            parts = [str(abs(factor))] if abs(factor) != 1 or not monomial else []
            parts += [_factor(atom, alone) for atom in monomial]
            sign = (" - " if text else "-") if factor < 0 else (" + " if text else "")
            text += sign + " * ".join(parts)
        return text

    def __repr__(self) -> str:
        return f"Poly({self.terms!r})"


Dim: TypeAlias = int | Poly | Unknown
Dims: TypeAlias = tuple[Dim, ...]
"""A shape of known rank: what rules take and return."""
Pattern: TypeAlias = tuple[Dim | VariadicDim, ...]
"""A shape that may hold one run of `VariadicDim`."""

ANY_AXES: Final = VariadicDim("")
ANY_SHAPE: Final[Pattern] = (ANY_AXES,)


@functools.lru_cache(maxsize=4096)
def symbol(atom: Atom) -> Poly:
    """The polynomial that is just this atom."""
    return Poly((((atom,), 1),))


def variable(name: str, scope: str = "") -> Poly:
    return symbol(Variable(name, scope))


def terms_of(dim: int | Poly) -> tuple[tuple[Monomial, int], ...]:
    return dim.terms if isinstance(dim, Poly) else (((), dim),)


def variables_of(dim: Dim | VariadicDim) -> Iterator[Variable | VariadicDim]:
    """Every variable that a size depends on, with repeats."""
    if isinstance(dim, VariadicDim):
        yield dim
    elif isinstance(dim, Poly):
        for monomial, _ in dim.terms:
            for atom in monomial:
                if isinstance(atom, Irreducible):
                    yield from variables_of(atom.left)
                    yield from variables_of(atom.right)
                else:
                    yield atom


def product(shape: Iterable[Dim | VariadicDim]) -> Dim:
    """The number of elements in a shape."""
    size: Dim = 1
    for dim in shape:
        size = size * ((symbol(dim) if dim.name else UNKNOWN) if isinstance(dim, VariadicDim) else dim)
    return size


def divide_exactly(dividend: int | Poly, divisor: int | Poly) -> int | Poly | None:
    """The quotient, if the divisor is a factor of the dividend as a polynomial."""
    if divisor == 0:
        return None
    lead, lead_factor = terms_of(divisor)[0]
    quotient: Dim = 0
    rest: Dim = dividend
    while rest != 0 and rest is not UNKNOWN:
        monomial, factor = terms_of(rest)[0]
        left = list(monomial)
        for atom in lead:
            if atom not in left:
                return None
            left.remove(atom)
        if factor % lead_factor:
            return None
        step = _collect([(tuple(left), factor // lead_factor)])
        quotient, rest = quotient + step, rest - step * divisor
    return None if quotient is UNKNOWN or rest is UNKNOWN else quotient


def floor_divide(dividend: Dim, divisor: Dim) -> Dim:
    if dividend is UNKNOWN or divisor is UNKNOWN or divisor == 0:
        return UNKNOWN
    if isinstance(dividend, int) and isinstance(divisor, int):
        return dividend // divisor
    if divisor == 1:
        return dividend
    if (quotient := divide_exactly(dividend, divisor)) is not None:
        return quotient
    if isinstance(divisor, Poly):
        return _divide_reduced(dividend, divisor)
    if divisor < 0:
        return floor_divide(-dividend, -divisor)
    # Whole multiples leave the division, so that (2 * N + 3) // 2 is N + 1.
    leaves = {m: c // divisor if not m or c % divisor == 0 else 0 for m, c in terms_of(dividend)}
    whole = _collect(leaves.items())
    rest = dividend - whole * divisor
    if isinstance(rest, Poly) and (inner := _lone_quotient(rest)) is not None:
        return whole + floor_divide(inner.left + (rest - symbol(inner)) * inner.right, inner.right * divisor)
    return whole + (_opaque("//", rest, divisor) if isinstance(rest, Poly) else rest // divisor)


def _lone_quotient(dim: Poly) -> Irreducible | None:
    """The `N // 2` of `N // 2 + 1`. Dividing that again is one division, so a chain of strides does not nest."""
    (monomial, factor), *others = dim.terms
    if factor != 1 or len(monomial) != 1 or any(other for other, _ in others):
        return None
    atom = monomial[0]
    return atom if isinstance(atom, Irreducible) and atom.operation == "//" and isinstance(atom.right, int) else None


def _divide_reduced(dividend: int | Poly, divisor: Poly) -> Dim:
    """Cancel the variables that both have as a factor, so that `B * D // (B * H)` is `D // H`."""
    for atom in divisor.terms[0][0]:
        top, bottom = divide_exactly(dividend, symbol(atom)), divide_exactly(divisor, symbol(atom))
        if top is not None and bottom is not None:
            return floor_divide(top, bottom)
    return _opaque("//", dividend, divisor)


def at_least(larger: Dim, smaller: Dim) -> bool:
    """Whether `larger >= smaller` is certain, given only that sizes are not negative."""
    gap = larger - smaller
    return gap is not UNKNOWN and all(
        factor >= 0 and all(map(_is_never_negative, monomial)) for monomial, factor in terms_of(gap)
    )


def _is_never_negative(atom: Atom) -> bool:
    """`-N // 4`, of the idiom for rounding up, is an atom that can be negative."""
    if not isinstance(atom, Irreducible):
        return True
    sides = at_least(atom.left, 0), at_least(atom.right, 0)
    return any(sides) if atom.operation == "max" else all(sides)


def minimum(first: Dim, second: Dim) -> Dim:
    return second if at_least(first, second) else first if at_least(second, first) else _opaque("min", first, second)


def maximum(first: Dim, second: Dim) -> Dim:
    return first if at_least(first, second) else second if at_least(second, first) else _opaque("max", first, second)


def substitute(dim: Dim, value_of: Callable[[Variable | VariadicDim], Dim]) -> Dim:
    """Replace every variable by its value; for `VariadicDim`, the product of their sizes."""
    if not isinstance(dim, Poly):
        return dim
    total: Dim = 0
    for monomial, factor in dim.terms:
        term: Dim = factor
        for atom in monomial:
            if isinstance(atom, Irreducible):
                value = _OPERATIONS[atom.operation](substitute(atom.left, value_of), substitute(atom.right, value_of))
            else:
                value = value_of(atom)
            term = value if term == 1 else term * value
        total = term if total == 0 else total + term
    return total


def show(shape: Pattern) -> str:
    """A shape as messages spell it: `(N, 3)`, `(?,)`, `(*Batch, N + 1)`."""
    comma = "," if len(shape) == 1 and shape != ANY_SHAPE else ""
    return f"({', '.join(map(str, shape))}{comma})"


_OPERATIONS: Final[dict[str, Callable[[Dim, Dim], Dim]]] = {"//": floor_divide, "min": minimum, "max": maximum}


@functools.lru_cache(maxsize=1024)
def _add(left: Poly, right: int | Poly) -> Dim:
    return _collect([*left.terms, *terms_of(right)])


@functools.lru_cache(maxsize=1024)
def _multiply(left: Poly, right: int | Poly) -> Dim:
    return _collect((tuple(sorted(m + n, key=repr)), c * d) for m, c in left.terms for n, d in terms_of(right))


def _collect(terms: Iterable[tuple[Monomial, int]]) -> Dim:
    sums: dict[Monomial, int] = {}
    for monomial, factor in terms:
        sums[monomial] = sums.get(monomial, 0) + factor
    kept = [(monomial, factor) for monomial, factor in sums.items() if factor]
    if len(kept) > MAX_TERMS or any(len(m) > MAX_DEGREE or abs(c) > MAX_MAGNITUDE for m, c in kept):
        return UNKNOWN
    if not any(monomial for monomial, _ in kept):
        return kept[0][1] if kept else 0
    if len(kept) > 1:
        # Graded lexicographic order, which `divide_exactly` relies on.
        kept.sort(key=lambda term: (-len(term[0]), [repr(atom) for atom in term[0]]))
    return Poly(tuple(kept))


def _opaque(operation: Literal["//", "min", "max"], left: Dim, right: Dim) -> Dim:
    if left is UNKNOWN or right is UNKNOWN:
        return UNKNOWN
    if operation != "//":
        left, right = sorted((left, right), key=lambda dim: (isinstance(dim, int), repr(dim)))
    atom = Irreducible(operation, left, right)
    too_large = _nesting(atom) > MAX_NESTING or len(repr(atom)) > 100 * MAX_TERMS
    return UNKNOWN if too_large else symbol(atom)


def _nesting(atom: Atom) -> int:
    if not isinstance(atom, Irreducible):
        return 0
    return 1 + max(side.nesting if isinstance(side, Poly) else 0 for side in (atom.left, atom.right))


def _operand(dim: int | Poly) -> str:
    return f"({dim})" if " " in str(dim) else str(dim)


def _factor(atom: Atom, alone: bool) -> str:
    if isinstance(atom, VariadicDim):
        return f"size({atom})"
    return f"({atom})" if isinstance(atom, Irreducible) and atom.operation == "//" and not alone else str(atom)
