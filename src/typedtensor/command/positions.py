"""Where a node is in its source, in characters.

On a line with more than ASCII, mypy's columns depend on its parser: Python's counts bytes, and the native one of
mypy 2.5 converts bytes to characters twice. So each file is read in the way that puts most of its names right.
"""

import re
from collections.abc import Callable, Iterable
from typing import Final, TypeAlias

from mypy.nodes import Context, NameExpr

from typedtensor.plugin.flow.survey import end_of, start_of

LONGEST_QUOTE: Final = 48

_START: Final = re.compile(r"\b\w|[(\[+~-]")
_END: Final = re.compile(r"(?<=\w)\b|(?<=[)\]])")
_Reading: TypeAlias = Callable[[str, int, re.Pattern[str]], int]


def _as_bytes(line: str, column: int, boundary: re.Pattern[str]) -> int:
    return len(line.encode()[:column].decode(errors="ignore"))


def _as_characters(line: str, column: int, boundary: re.Pattern[str]) -> int:
    return column


def _as_converted_twice(line: str, column: int, boundary: re.Pattern[str]) -> int:
    """It counted from 1 as it did so. A few columns give one result, so take the one where an expression could be."""
    first, past = (len(f"{line}  "[: column + more].encode()) - 1 for more in (1, 2))
    return next((place for place in range(first, past) if boundary.match(line, place)), first)


class Positions:
    def __init__(self, lines: list[str], expressions: Iterable[Context]) -> None:
        self._lines = lines
        wide = {number for number, line in enumerate(lines, 1) if not line.isascii()}
        names = [node for node in expressions if node.line in wide and isinstance(node, NameExpr)] if wide else []

        def score(reading: _Reading) -> int:
            placed = ((self._line(name.line), name) for name in names)
            return sum(line.startswith(name.name, reading(line, name.column, _START)) for line, name in placed)

        self._reading: _Reading = max((_as_bytes, _as_characters, _as_converted_twice), key=score)

    def span(self, node: Context) -> tuple[int, int, int, int]:
        """A node's first line and column, and its last line and end column."""
        (line, column), (end_line, end_column) = start_of(node), end_of(node)
        return line, self._column(line, column, _START), end_line, self._column(end_line, end_column, _END)

    def quote(self, node: Context) -> str:
        """A node's text, or the start of it."""
        if isinstance(node, NameExpr):
            return node.name
        line, column, end_line, end_column = self.span(node)
        end = min(end_column if line == end_line else len(self._line(line)), column + LONGEST_QUOTE)
        is_whole = (line, end) == (end_line, end_column)
        return self._line(line)[column:end].expandtabs(1) + ("" if is_whole else "...")

    def _line(self, number: int) -> str:
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""

    def _column(self, number: int, column: int, boundary: re.Pattern[str]) -> int:
        line = self._line(number)
        return column if line.isascii() else self._reading(line, column, boundary)
