"""From places in the text that was checked to ranges in the text that the editor has now."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from typing import Final

from lsprotocol import types
from pygls.workspace import PositionCodec

from typedtensor.engine.results import Place
from typedtensor.source.files import with_plain_newlines
from typedtensor.source.positions import Lines

_MOST_COMPARED: Final = 250_000
"""A changed stretch with more pairs of old and new lines than this is not searched for lines that stayed."""


class Positions:
    def __init__(self, checked: str, current: str | None, codec: PositionCodec) -> None:
        """`current` is None for a file that is not open."""
        self.lines, self._codec = Lines(checked), codec
        self._mark = "\ufeff" if current and current.startswith("\ufeff") else ""
        plain = checked if current is None else with_plain_newlines(current)
        self.is_current = plain == checked
        self._moved = None if self.is_current else _kept_lines(checked.split("\n"), plain.split("\n"))

    def position(self, line: int, column: int) -> types.Position | None:
        """None if the line has been changed."""
        now = line - 1 if self._moved is None else self._moved.get(line - 1)
        if now is None:
            return None
        before = self._mark * (now == 0) + self.lines.line(line)[: self.lines.characters(line, column)]
        return types.Position(now, len(before) if before.isascii() else self._codec.client_num_units(before))

    def range(self, place: Place) -> types.Range | None:
        start, end = self.position(place.line, place.column), self.position(place.end_line, place.end_column)
        return None if start is None or end is None else types.Range(start, end)


def _kept_lines(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Where each line that was not changed is now, counting from 0."""
    shortest = min(len(old), len(new))
    head = next((index for index in range(shortest) if old[index] != new[index]), shortest)
    tail = next((index for index in range(shortest - head) if old[-1 - index] != new[-1 - index]), shortest - head)
    blocks = [(0, 0, head), (len(old) - tail, len(new) - tail, tail)]
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old) * len(new) <= _MOST_COMPARED:
        matches = difflib.SequenceMatcher(None, old, new).get_matching_blocks()
        blocks += [(head + was, head + now, size) for was, now, size in matches]
    return {was + offset: now + offset for was, now, size in blocks for offset in range(size)}
