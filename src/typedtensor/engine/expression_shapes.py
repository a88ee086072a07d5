"""The shape of each array expression, from what the runs of any number of files observed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import NamedTuple

from typedtensor.engine.results import FileResult, Observation, Place
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import (
    ANY_SHAPE,
    UNKNOWN,
    Dim,
    Pattern,
    Poly,
    Variable,
    VariadicDim,
    show,
    substitute,
    symbol,
    variables_of,
)
from typedtensor.shapes.unify import split
from typedtensor.values.array_likes import converted
from typedtensor.values.joins import join_shapes, members_of
from typedtensor.values.kinds import Array, Family, Reason, Untracked, Value


class ExpressionShape(NamedTuple):
    place: Place
    shape: Pattern
    """It holds on every run."""
    seen: dict[Pattern, Place]
    """The shapes that it has in followed calls, each with a call that gives it, in the order of those calls."""
    reasons: tuple[Reason, ...]
    """Why `shape` is not fully known."""
    is_target: bool
    """Whether it is a name that is assigned, or a parameter."""


class ShapeTable:
    """What it holds does not depend on the order in which results are added."""

    def __init__(self, results: Iterable[FileResult] = ()) -> None:
        self._files: dict[str, dict[Place, Observation]] = {}
        for result in results:
            self.add(result)

    def add(self, result: FileResult) -> None:
        for place, observation in result.observations.items():
            known = self._files.setdefault(place.path, {})
            known[place] = _merge(known[place], observation) if place in known else observation

    def arrays(self, path: str) -> Iterator[ExpressionShape]:
        """A file's array expressions, by place."""
        for place, observation in sorted(self._files.get(path, {}).items()):
            values = _alternatives(observation.values)
            if observation.seen or any(map(_is_array, values)):
                seen = dict(sorted(observation.seen.items(), key=lambda item: (item[1], show(item[0]))))
                shape = reduce(join_shapes, sorted(map(_shape_of, values), key=show) or [ANY_SHAPE])
                for other in seen:
                    shape = weaken(shape, other)
                yield ExpressionShape(place, shape, seen, observation.reasons, observation.is_target)

    def sizes(self, path: str) -> Iterator[tuple[Place, Poly]]:
        """The names in a file that are given a size which depends on dimension variables."""
        for place, observation in self._files.get(path, {}).items():
            if observation.is_target and len(observation.values) == 1 and isinstance(observation.values[0], Poly):
                yield place, observation.values[0]


def bears_on_shapes(observation: Observation) -> bool:
    """Whether a `ShapeTable` has any use for an observation."""
    if observation.seen or observation.reasons:
        return True
    return any(
        isinstance(value, Array) or _is_array(value) or (observation.is_target and isinstance(value, Poly))
        for value in _alternatives(observation.values)
    )


def weaken(shape: Pattern, seen: Pattern) -> Pattern:
    """A shape less whatever a call contradicts. In one call, each variable stands for one size."""
    (before, run, after), (seen_before, seen_run, seen_after) = split(shape), split(seen)
    fixed, seen_fixed = len(before) + len(after), len(seen_before) + len(seen_after)
    if (run is None and seen_fixed > fixed) or (seen_run is None and fixed > seen_fixed):
        return ANY_SHAPE
    leading = len(before) if seen_run is None else min(len(before), len(seen_before))
    trailing = min(len(shape if run is None else after), len(seen if seen_run is None else seen_after))
    pairs = {axis: seen[axis] for axis in range(leading)}
    pairs |= {len(shape) - back: seen[-back] for back in range(1, trailing + 1)}

    sizes: dict[Variable | VariadicDim, Dim] = {}
    for axis, size in pairs.items():
        for name in variables_of(shape[axis]):
            if shape[axis] == symbol(name) and not isinstance(size, VariadicDim) and size is not UNKNOWN:
                sizes.setdefault(name, size)
    weakened = list(shape)
    for axis, size in pairs.items():
        claimed = shape[axis]
        assert not isinstance(claimed, VariadicDim) and not isinstance(size, VariadicDim)
        if differ(substitute(claimed, lambda name: sizes.get(name, UNKNOWN)), size):
            weakened[axis] = UNKNOWN
    return tuple(weakened)


def _merge(first: Observation, second: Observation) -> Observation:
    seen = first.seen | {shape: min(call, first.seen.get(shape, call)) for shape, call in second.seen.items()}
    values = list(dict.fromkeys([*first.values, *second.values]))
    reasons = tuple(sorted({*first.reasons, *second.reasons}))
    return Observation(values, reasons, seen, first.is_target or second.is_target)


def _alternatives(values: Iterable[Value]) -> list[Value]:
    """An optional array is shown with the shape that it has when it is not `None`."""
    return [converted(member) or member for value in values for member in members_of(value) if member is not None]


def _is_array(value: Value) -> bool:
    """Scalars that are arrays only in name do not count: they are plentiful and always known."""
    if isinstance(value, Array):
        return value.shape != () or value.family is not Family.NDARRAY
    return isinstance(value, Untracked) and value.hint == "array"


def _shape_of(value: Value) -> Pattern:
    return value.shape if isinstance(value, Array) else ANY_SHAPE
