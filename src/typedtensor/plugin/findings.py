"""What the engine found in a module, looked up by mypy's syntax nodes."""

import ast
import bisect
import functools
from collections.abc import Callable
from typing import Final, TypeAlias

from mypy.nodes import Context, IntExpr, LambdaExpr, MypyFile, OpExpr, StrExpr

from typedtensor.engine.results import SHAPE, SHAPE_INDEX, FileResult, Observation, Place, place_of
from typedtensor.plugin.internals.checker import get_subexpressions
from typedtensor.plugin.internals.messages import Message, Span
from typedtensor.plugin.values import common, plain
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.source.files import SourceFile
from typedtensor.source.positions import Lines
from typedtensor.values.kinds import Value

_Counting: TypeAlias = Callable[[Lines, int, int], int]

_RAISING: Final = (SHAPE, SHAPE_INDEX)
"""The codes of the mistakes that mypy may report too, in its own words."""
_COUNTINGS: Final[tuple[_Counting, ...]] = (
    lambda lines, line, column: column,
    Lines.characters,
    lambda lines, line, column: lines.characters(line, lines.characters(line, column) + 1) - 1,
)
"""How mypy may count columns: in bytes with Python's parser, and with its own in characters, or converted twice."""


def span_of(node: Context | Message) -> Span:
    return node.line, node.column, node.end_line, node.end_column


class Findings:
    def __init__(self, result: FileResult, file: SourceFile, tree: MypyFile) -> None:
        self._result, self._file, self._lines = result, file, Lines(file.text)
        self._values: dict[Span, Value] = {}
        self._failing_places = {failure.steps[0].place for failure in result.failures if failure.code in _RAISING}
        self._failing_lines = sorted({place.line for place in self._failing_places})
        self._count = _COUNTINGS[0]
        self._moved: dict[Span, Place | None] = {}
        if not file.text.isascii():
            self._choose_counting(tree)

    def _choose_counting(self, tree: MypyFile) -> None:
        """On lines with more than ASCII, count columns in the way that finds most of mypy's expressions."""
        line, known = self._lines.line, (*self._result.observations, *self._failing_places)
        places = [place for place in known if not (line(place.line) + line(place.end_line)).isascii()]
        spans = set(map(span_of, get_subexpressions(tree))) if places else set()
        self._count = max(_COUNTINGS, key=lambda count: sum(self._span(place, count) in spans for place in places))
        self._moved = {place[1:]: None for place in places}
        self._moved.update((self._span(place, self._count), place) for place in places)

    def _span(self, place: Place, count: _Counting) -> Span:
        _, line, column, end_line, end_column = place
        return line, count(self._lines, line, column), end_line, count(self._lines, end_line, end_column)

    @functools.cached_property
    def _respanned(self) -> dict[Span, Place]:
        """The expressions to which one of mypy's parsers gives another extent than Python's does."""
        path, found = self._file.path, dict[Span, Place]()
        for node in ast.walk(self._file.tree):
            if type(node) is ast.BinOp:  # Without the parentheses around its outer operands.
                first: ast.expr = node
                last: ast.expr = node
                while type(first) is ast.BinOp:
                    first = first.left
                while type(last) is ast.BinOp:
                    last = last.right
                tight = place_of(path, last)._replace(line=first.lineno, column=first.col_offset)
                found[self._span(tight, self._count)] = place_of(path, node)
            elif type(node) is ast.Lambda:  # Without an end.
                place = place_of(path, node)
                found[(*self._span(place, self._count)[:2], None, None)] = place
        return found

    def _place(self, node: Context | Message) -> Place | None:
        span = span_of(node)
        place = self._moved.get(span, Place(self._file.path, node.line, node.column, span[2] or 0, span[3] or 0))
        may_differ = isinstance(node, (OpExpr, Message)) or (isinstance(node, LambdaExpr) and node.end_line is None)
        return self._respanned.get(span, place) if may_differ and place not in self._result.observations else place

    def _observation(self, node: Context) -> Observation | None:
        place = self._place(node)
        return place and self._result.observations.get(place)

    def was_run(self, node: Context) -> bool:
        observation = self._observation(node)
        return observation is not None and bool(observation.values)

    def value(self, node: Context) -> Value:
        """What holds of an expression, or an assigned name, whenever it is reached."""
        if isinstance(node, (IntExpr, StrExpr)):  # The engine records no literals.
            return node.value
        span = span_of(node)
        if span not in self._values:
            observation = self._observation(node)
            self._values[span] = common([plain(value) for value in observation.values]) if observation else UNKNOWN
        return self._values[span]

    def fits(self, node: Context) -> bool:
        """Whether the engine held a value against a declared shape, and found that it fits."""
        return self._place(node) in self._result.fitted

    def fails_at(self, node: Context | Message) -> bool:
        return bool(self._failing_places) and self._place(node) in self._failing_places

    def fails_within(self, node: Context | Message) -> bool:
        """Whether the engine found a mistake on one of the lines of a node."""
        return self.fails_between(node.line, node.end_line or node.line)

    def fails_between(self, first_line: int, last_line: int) -> bool:
        lines = self._failing_lines
        return bisect.bisect_left(lines, first_line) < bisect.bisect_right(lines, last_line)
