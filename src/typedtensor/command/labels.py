"""How much is known of a shape, and the shapes that stand beside each line of source."""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Final, NamedTuple

from typedtensor.engine.expression_shapes import ExpressionShape
from typedtensor.engine.results import Place
from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, Pattern, Poly, show
from typedtensor.source.positions import Lines

LONGEST_NAME: Final = 24
"""A longer expression is not repeated beside its line: its shape stands alone."""
MOST_LABELS: Final = 8
MOST_SEEN: Final = 3


class Knowledge(enum.StrEnum):
    KNOWN = "known"
    """Every size is a number or depends on dimension variables alone."""
    PARTIAL = "partial"
    UNKNOWN = "unknown"
    """Not even the number of axes is known."""


class Label(NamedTuple):
    line: int
    text: str
    """Such as `x: (N, 3)`."""
    knowledge: Knowledge


def knowledge_of(shape: Pattern) -> Knowledge:
    if shape == ANY_SHAPE:
        return Knowledge.UNKNOWN
    return Knowledge.PARTIAL if UNKNOWN in shape or ANY_AXES in shape else Knowledge.KNOWN


def seen_shapes(array: ExpressionShape) -> list[str]:
    return list(dict.fromkeys(map(show, array.seen)))


def describe(array: ExpressionShape) -> str:
    """Its shape and, where that leaves a size open, the first few that it has in calls."""
    shape = show(array.shape)
    is_inferred = any(isinstance(size, Poly) and size.is_inferred for size in array.shape)
    if knowledge_of(array.shape) is Knowledge.KNOWN and not is_inferred:
        return shape
    seen = [other for other in seen_shapes(array) if other not in (shape, show(ANY_SHAPE))]
    more = f" and {len(seen) - MOST_SEEN} more" if len(seen) > MOST_SEEN else ""
    return f"{shape} seen {' '.join(seen[:MOST_SEEN])}{more}" if seen else shape


def labels_of(arrays: Sequence[ExpressionShape], sizes: Iterable[tuple[Place, Poly]], lines: Lines) -> Iterator[Label]:
    """Beside a line stand the arrays and sizes that it names, or failing that the outermost arrays that it computes."""
    by_line: defaultdict[int, list[tuple[int, Label]]] = defaultdict(list)

    def add(place: Place, text: str, knowledge: Knowledge) -> None:
        by_line[place.line].append((place.column, Label(place.line, text, knowledge)))

    for array in arrays:
        if array.is_target:
            add(array.place, f"{_name(array.place, lines)}: {describe(array)}", knowledge_of(array.shape))
    for place, size in sizes:
        if (name := _name(place, lines)) != str(size):
            add(place, f"{name} = {size}", Knowledge.KNOWN)
    for array in _outermost([array for array in arrays if array.place.line not in by_line]):
        name = lines.quote(*array.place[1:])
        is_short = len(name) <= LONGEST_NAME and array.place.line == array.place.end_line
        add(array.place, f"{name}: " * is_short + describe(array), knowledge_of(array.shape))
    for _, found in sorted(by_line.items()):
        yield from list(dict.fromkeys(label for _, label in sorted(found)))[:MOST_LABELS]


def _name(target: Place, lines: Lines) -> str:
    """A parameter's place takes in its annotation, which is left out."""
    text = lines.quote(*target[1:])
    name = text.partition(":")[0].rstrip()
    return name if name.isidentifier() else text


def _outermost(arrays: Iterable[ExpressionShape]) -> Iterator[ExpressionShape]:
    """Those that are inside no other that starts on their line."""
    line, end = 0, (0, 0)
    for array in sorted(arrays, key=lambda a: (a.place.line, a.place.column, -a.place.end_line, -a.place.end_column)):
        if array.place.line != line or array.place[3:] > end:
            line, end = array.place.line, array.place[3:]
            yield array
