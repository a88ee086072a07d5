"""The text at the positions that `ast` gives, which count lines from 1 and columns in UTF-8 bytes from 0."""

from typing import Final

LONGEST_QUOTE: Final = 60


class Lines:
    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")  # Not `splitlines`: a form feed ends no line of Python.

    def line(self, number: int) -> str:
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""

    def characters(self, number: int, column: int) -> int:
        """A column in characters."""
        line = self.line(number)
        return column if line.isascii() else len(line.encode()[:column].decode(errors="ignore"))

    def quote(self, line: int, column: int, end_line: int, end_column: int) -> str:
        """A stretch of source. If it is long, or has several lines, its start and "..."."""
        end = self.characters(line, end_column) if line == end_line else None
        text = self.line(line)[self.characters(line, column) : end].expandtabs(1)
        if line == end_line and len(text) <= LONGEST_QUOTE:
            return text
        return text.partition("  #")[0][:LONGEST_QUOTE].rstrip() + "..."
