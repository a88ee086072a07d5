"""Matching shapes against declared ones, and solving for the dimension variables of a signature."""

from collections.abc import Callable, Iterator

from typedtensor.shapes.decide import differ, may_stretch, merge
from typedtensor.shapes.dims import (
    ANY_SHAPE,
    AXIS_SCOPE,
    UNKNOWN,
    Dim,
    Pattern,
    Poly,
    Variable,
    VariadicDim,
    divide_exactly,
    product,
    show,
    substitute,
    symbol,
    variables_of,
)
from typedtensor.shapes.errors import ShapeError


class Mismatch(ShapeError):
    """A shape or size that does not fit its declaration. `source` names what had it."""

    def __init__(self, source: str, declared: Pattern | Dim, actual: Pattern | Dim, reason: str) -> None:
        if isinstance(declared, tuple) and isinstance(actual, tuple):
            message = f"{source} has shape {show(actual)}, expected {show(declared)}: {reason}"
        else:
            message = f"{source} is {actual}, expected {declared}" + (f": {reason}" if reason else "")
        super().__init__(message)
        self.source, self.declared, self.actual, self.reason = source, declared, actual, reason

    def __reduce__(self) -> tuple[object, ...]:
        return Mismatch, (self.source, self.declared, self.actual, self.reason)


def split(shape: Pattern) -> tuple[Pattern, VariadicDim | None, Pattern]:
    """The axes before a shape's run of `VariadicDim`, the run, and the axes after it."""
    for place, dim in enumerate(shape):
        if isinstance(dim, VariadicDim):
            return shape[:place], dim, shape[place + 1 :]
    return shape, None, ()


class Solver:
    """Binds the free variables of declared shapes to the sizes that meet them. Other variables are rigid.

    Call `match` and `match_size` for each argument, then `finish`; `resolve` then gives any declared shape's value.
    """

    def __init__(self, is_free: Callable[[Variable | VariadicDim], bool] = lambda _: True) -> None:
        self._is_free = is_free
        self._bound: dict[Variable | VariadicDim, Pattern] = {}
        self._origin: dict[Variable | VariadicDim, str] = {}
        self._pending: list[tuple[Poly, Dim, Callable[[str], Mismatch], str]] = []

    def match(self, declared: Pattern, actual: Pattern, source: str) -> None:
        """`source` starts the message of a `Mismatch`, as in 'Argument "x" of "f"'."""

        def fail(reason: str) -> Mismatch:
            return Mismatch(source, declared, actual, reason)

        for axis, wanted, got in _pair(declared, actual, fail):
            if isinstance(wanted, VariadicDim):
                self._bind_axes(wanted, got, fail, source)
            elif not isinstance(got[0], VariadicDim):
                self._meet(wanted, got[0], lambda why, axis=axis: fail(f"axis {axis} {why}"), source)  # type: ignore[misc]

    def match_size(self, declared: Dim, actual: Dim, source: str) -> None:
        """The same for an integer declared as a size, `n: N`."""

        def fail(reason: str) -> Mismatch:
            return Mismatch(source, declared, actual, f"it {reason}" if " from " in reason else "")

        self._meet(declared, actual, fail, source)

    def finish(self) -> None:
        """Solve and check the arithmetic, such as `N + 1`, that had to wait for its variables."""
        while self._pending:
            self._pending.sort(key=lambda equation: len(self._unbound(equation[0])))
            declared, actual, fail, source = self._pending.pop(0)
            unbound = self._unbound(declared)
            if len(unbound) == 1 and isinstance(unbound[0], Variable):
                self._solve(unbound[0], declared, actual, fail, source)
            elif not unbound:
                self._compare(declared, actual, fail)

    def resolve_size(self, declared: Dim) -> Dim:
        return substitute(declared, self._size_of)

    def resolve(self, declared: Pattern) -> Pattern:
        """A declared shape with its free variables replaced; those that nothing bound are unknown."""
        shape: list[Dim | VariadicDim] = []
        for dim in declared:
            if isinstance(dim, VariadicDim):
                shape += self._bound.get(dim, ANY_SHAPE) if self._is_free(dim) else (dim,)
            else:
                shape.append(self.resolve_size(dim))
        return tuple(shape)

    def _size_of(self, name: Variable | VariadicDim) -> Dim:
        if not self._is_free(name):
            return symbol(name)
        shape = self._bound.get(name, ANY_SHAPE)
        return shape[0] if len(shape) == 1 and not isinstance(shape[0], VariadicDim) else product(shape)

    def _unbound(self, declared: Dim) -> list[Variable | VariadicDim]:
        return [
            name for name in dict.fromkeys(variables_of(declared)) if self._is_free(name) and name not in self._bound
        ]

    def _meet(self, declared: Dim, actual: Dim, fail: Callable[[str], Mismatch], source: str) -> None:
        if actual is UNKNOWN:
            return
        unbound = self._unbound(declared)
        if not unbound:
            self._compare(declared, actual, fail)
            self._refine(declared, actual, source)
        elif declared == symbol(unbound[0]) and isinstance(unbound[0], Variable):
            self._bound[unbound[0]], self._origin[unbound[0]] = (actual,), source
        elif isinstance(declared, Poly):
            self._pending.append((declared, actual, fail, source))

    def _compare(self, declared: Dim, actual: Dim, fail: Callable[[str], Mismatch]) -> None:
        wanted = self.resolve_size(declared)
        if differ(wanted, actual) or (actual == 1 and not may_stretch(wanted)):
            origins = "".join(self._origins(declared))
            raise fail(f"is {actual}, not {wanted}{origins}")

    def _refine(self, declared: Dim, actual: Dim, source: str) -> None:
        """A variable that met an inferred size, which fits any, takes the next size that says more."""
        name = next(variables_of(declared), None)
        if isinstance(name, Variable) and name in self._bound and declared == symbol(name):
            known = self._size_of(name)
            if isinstance(known, Poly) and known.is_inferred and merge(known, actual) != known:
                self._bound[name], self._origin[name] = (actual,), source

    def _origins(self, declared: Dim) -> Iterator[str]:
        for name in dict.fromkeys(variables_of(declared)):
            if name in self._origin:
                value = show(self._bound[name]) if isinstance(name, VariadicDim) else self._size_of(name)
                origin = self._origin[name].split(" of ")[0]
                yield f"; {name} = {value} from {origin[0].lower()}{origin[1:]}"

    def _solve(self, name: Variable, declared: Poly, actual: Dim, fail: Callable[[str], Mismatch], source: str) -> None:
        """Solve `slope * name + offset == actual`; any other form is left undecided."""
        if declared.nesting or any(monomial.count(name) > 1 for monomial, _ in declared.terms):
            return
        offset = substitute(declared, lambda other: 0 if other == name else self._size_of(other))
        slope = substitute(declared, lambda other: 1 if other == name else self._size_of(other)) - offset
        rest = actual - offset
        if slope is UNKNOWN or rest is UNKNOWN or slope == 0:
            return
        value = divide_exactly(rest, slope)
        if isinstance(rest, int) and isinstance(slope, int) and (value is None or rest // slope < 0):
            raise fail(f"is {actual}, which {declared} is for no {name}" + "".join(self._origins(declared)))
        if value is not None:
            self._bound[name], self._origin[name] = (value,), source

    def _bind_axes(self, name: VariadicDim, actual: Pattern, fail: Callable[[str], Mismatch], source: str) -> None:
        if not name.name:
            return
        if not self._is_free(name):
            if name.scope.startswith(AXIS_SCOPE) and name not in actual:
                return  # Such a run may be meant for one number of axes only.
            if actual != (name,) and not any(map(_is_unknown_run, actual)):
                raise fail(f"{show(actual)} stands where {name} should")
            return
        known = self._bound.get(name)
        if known is None or known == ANY_SHAPE:
            self._bound[name], self._origin[name] = actual, source
        elif not fits(known, actual):
            raise fail(f"{name} is {show(actual)} here" + "".join(self._origins(symbol(name))))
        elif split(known)[1] is None and split(actual)[1] is None:
            self._bound[name] = tuple(merge(product([a]), product([b])) for a, b in zip(known, actual, strict=True))


def _is_unknown_run(dim: Dim | VariadicDim) -> bool:
    return isinstance(dim, VariadicDim) and (not dim.name or dim.scope.startswith("?"))


def fits(declared: Pattern, actual: Pattern) -> bool:
    """Whether two shapes may be the same, with every variable rigid."""
    try:
        Solver(lambda _: False).match(declared, actual, "")
    except Mismatch:
        return False
    return True


def _pair(
    declared: Pattern, actual: Pattern, fail: Callable[[str], Mismatch]
) -> Iterator[tuple[int, Dim | VariadicDim, Pattern]]:
    """Each declared axis or run, with its position and the part of the actual shape that it is known to meet."""
    head, run, tail = split(declared)
    actual_head, actual_run, actual_tail = split(actual)
    fixed, actual_fixed = len(head) + len(tail), len(actual_head) + len(actual_tail)
    if actual_run is None:
        if actual_fixed < fixed or (run is None and actual_fixed > fixed):
            raise fail(f"it has {_axes(actual_fixed)}, not {fixed}{' or more' if run else ''}")
        actual_head = actual_tail = actual
    elif run is None:
        if actual_fixed > fixed:
            raise fail(f"it has at least {_axes(actual_fixed)}, not {fixed}")
        tail = head
    for axis, (wanted, got) in enumerate(zip(head, actual_head, strict=False)):
        yield axis, wanted, (got,)
    for back, (wanted, got) in enumerate(zip(reversed(tail), reversed(actual_tail), strict=False), 1):
        yield (-back if actual_run else len(actual) - back), wanted, (got,)
    if run is not None and len(head) <= len(actual_head) and len(tail) <= len(actual_tail):
        yield len(head), run, actual[len(head) : len(actual) - len(tail)]


def _axes(count: int) -> str:
    return "1 axis" if count == 1 else f"{count} axes"
