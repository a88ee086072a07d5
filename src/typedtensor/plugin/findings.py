"""What the engine found in a module, looked up by mypy's syntax nodes."""

from collections.abc import Callable, Iterable
from typing import Final, TypeAlias

from mypy.nodes import Context, MypyFile

from typedtensor.engine.results import FileResult, Place
from typedtensor.plugin.internals.checker import get_subexpressions
from typedtensor.plugin.internals.messages import Message, Span
from typedtensor.plugin.values import common, plain
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.source.positions import Lines
from typedtensor.values.kinds import Value

_Counting: TypeAlias = Callable[[Lines, int, int], int]

_COUNTINGS: Final[tuple[_Counting, ...]] = (
    lambda lines, line, column: column,
    Lines.characters,
    lambda lines, line, column: lines.characters(line, lines.characters(line, column) + 1) - 1,
)
"""How mypy may count columns: in bytes with Python's parser, and with its own in characters, or converted twice."""


def span_of(node: Context | Message) -> Span:
    return node.line, node.column, node.end_line, node.end_column


class Findings:
    def __init__(self, result: FileResult, text: str, tree: MypyFile) -> None:
        self._result, self._path = result, result.path
        self._values: dict[Span, Value] = {}
        self._places = {} if text.isascii() else _places_by_span(result, Lines(text), tree)
        starts = [failure.steps[0].place for failure in result.failures]
        self._failing_places = set(starts)
        self._failing_lines = {place.line for place in starts}

    def _place(self, node: Context | Message) -> Place:
        span = span_of(node)
        return self._places.get(span) or Place(self._path, node.line, node.column, span[2] or 0, span[3] or 0)

    def was_run(self, node: Context) -> bool:
        observation = self._result.observations.get(self._place(node))
        return observation is not None and bool(observation.values)

    def value(self, node: Context) -> Value:
        """What holds of an expression, or an assigned name, whenever it is reached."""
        span = span_of(node)
        if span not in self._values:
            observation = self._result.observations.get(self._place(node))
            self._values[span] = common([plain(value) for value in observation.values]) if observation else UNKNOWN
        return self._values[span]

    def fits(self, node: Context) -> bool:
        """Whether the engine held a value against a declared shape, and found that it fits."""
        place = self._place(node)
        return place in self._result.verified or place in self._result.fitted

    def is_verified(self, node: Context) -> bool:
        """The same, with its element type."""
        return self._place(node) in self._result.verified

    def fails_at(self, node: Context | Message) -> bool:
        return self._place(node) in self._failing_places

    def fails_within(self, node: Context) -> bool:
        """Whether the engine found a mistake on one of the lines of a node."""
        return any(node.line <= line <= (node.end_line or node.line) for line in self._failing_lines)


def _places_by_span(result: FileResult, lines: Lines, tree: MypyFile) -> dict[Span, Place]:
    """The places on lines with more than ASCII, counted in the way that finds most of mypy's expressions."""
    known: Iterable[Place] = (*result.observations, *(failure.steps[0].place for failure in result.failures))
    places = [place for place in known if not (lines.line(place.line) + lines.line(place.end_line)).isascii()]
    spans = set(map(span_of, get_subexpressions(tree))) if places else set()

    def counted(count: _Counting) -> dict[Span, Place]:
        return {
            (p.line, count(lines, p.line, p.column), p.end_line, count(lines, p.end_line, p.end_column)): p
            for p in places
        }

    nowhere = Place("", 0, 0, 0, 0)
    in_bytes: dict[Span, Place] = {(p.line, p.column, p.end_line, p.end_column): nowhere for p in places}
    return in_bytes | max(map(counted, _COUNTINGS), key=lambda table: len(spans & table.keys()))
