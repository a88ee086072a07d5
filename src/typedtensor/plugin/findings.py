"""What the engine found in a module, looked up by mypy's syntax nodes."""

import ast
import bisect
import functools
import re
from collections.abc import Callable
from typing import Final, TypeAlias

from mypy.nodes import Context, IntExpr, LambdaExpr, MypyFile, OpExpr, StrExpr

from typedtensor.engine.results import SHAPE, SHAPE_INDEX, place_of
from typedtensor.plugin.engine_runs import Checked, Extent
from typedtensor.plugin.internals.checker import get_subexpressions
from typedtensor.plugin.internals.messages import Message, Span
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.source.files import SourceFile, parse
from typedtensor.source.positions import Lines
from typedtensor.source.scopes import nodes_in
from typedtensor.values.kinds import Value

_Counting: TypeAlias = Callable[[Lines, int, int], int]

_PARENTHESISED: Final = re.compile(r"""\((?:[^()'"#]|'[^()'"\\]*'|"[^()'"\\]*")*\)""")
"""Innermost parentheses, unless a string or a comment might hide others."""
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


def _extent_of(node: ast.AST) -> Extent:
    return place_of("", node)[1:]


class Findings:
    def __init__(self, checked: Checked, file: SourceFile, tree: MypyFile) -> None:
        self._values, self._file, self._lines = checked.values, file, Lines(file.text)
        self._fitted = {place[1:] for place in checked.result.fitted if place.path == file.path}
        failures = (failure for failure in checked.result.failures if failure.code in _RAISING)
        self._failing_places = {failure.steps[0].place[1:] for failure in failures}
        self._failing_lines = sorted({place[0] for place in self._failing_places})
        self._count = _COUNTINGS[0]
        self._moved: dict[Span, Extent | None] = {}
        if not file.text.isascii():
            self._choose_counting(tree)

    def _choose_counting(self, tree: MypyFile) -> None:
        """On lines with more than ASCII, count columns in the way that finds most of mypy's expressions."""
        wide = {number for number, line in enumerate(self._file.text.split("\n"), 1) if not line.isascii()}
        places = [place for place in (*self._values, *self._failing_places) if place[0] in wide or place[2] in wide]
        spans = set(map(span_of, get_subexpressions(tree))) if places else set()
        self._count = max(_COUNTINGS, key=lambda count: sum(self._span(place, count) in spans for place in places))
        self._moved = dict.fromkeys(places)
        self._moved.update((self._span(place, self._count), place) for place in places)

    def _span(self, place: Extent, count: _Counting) -> Span:
        line, column, end_line, end_column = place
        return line, count(self._lines, line, column), end_line, count(self._lines, end_line, end_column)

    @functools.cached_property
    def _respanned(self) -> dict[Span, Extent]:
        """The expressions to which one of mypy's parsers gives another extent than Python's does."""
        found = dict[Span, Extent]()
        for node in nodes_in(parse(self._file.text, self._file.path)):
            if type(node) is ast.BinOp:  # Without the parentheses around its outer operands.
                first: ast.expr = node
                last: ast.expr = node
                while type(first) is ast.BinOp:
                    first = first.left
                while type(last) is ast.BinOp:
                    last = last.right
                tight = (*_extent_of(first)[:2], *_extent_of(last)[2:])
                found[self._span(tight, self._count)] = _extent_of(node)
            elif type(node) is ast.Lambda:  # Without an end.
                place = _extent_of(node)
                found[(*self._span(place, self._count)[:2], None, None)] = place
        return found

    def _place(self, node: Context | Message) -> Extent | None:
        span = span_of(node)
        place = self._moved.get(span, (node.line, node.column, span[2] or 0, span[3] or 0))
        may_differ = isinstance(node, (OpExpr, Message)) or (isinstance(node, LambdaExpr) and node.end_line is None)
        if may_differ and place not in self._values and self._may_be_respanned(node):
            return self._respanned.get(span, place)
        return place

    def _may_be_respanned(self, node: Context | Message) -> bool:
        """This spares most files a second parse. An operation lacks parentheses only if its text is unbalanced."""
        if node.end_line is None or node.end_column is None:
            return True
        text = "\n".join(map(self._lines.line, range(node.line, node.end_line + 1)))
        if not text.isascii():
            return True
        text = text[node.column : text.rfind("\n") + 1 + node.end_column]
        while (simpler := _PARENTHESISED.sub("", text)) != text:
            text = simpler
        return "(" in text or ")" in text

    def was_run(self, node: Context) -> bool:
        return self._place(node) in self._values

    def value(self, node: Context) -> Value:
        """What holds of an expression, or an assigned name, whenever it is reached."""
        if isinstance(node, (IntExpr, StrExpr)):  # The engine records no literals.
            return node.value
        place = self._place(node)
        return UNKNOWN if place is None else self._values.get(place, UNKNOWN)

    def fits(self, node: Context) -> bool:
        """Whether the engine held a value against a declared shape, and found that it fits."""
        return self._place(node) in self._fitted

    def fails_at(self, node: Context | Message) -> bool:
        return bool(self._failing_places) and self._place(node) in self._failing_places

    def fails_within(self, node: Context | Message) -> bool:
        """Whether the engine found a mistake on one of the lines of a node."""
        return self.fails_between(node.line, node.end_line or node.line)

    def fails_between(self, first_line: int, last_line: int) -> bool:
        lines = self._failing_lines
        return bisect.bisect_left(lines, first_line) < bisect.bisect_right(lines, last_line)
