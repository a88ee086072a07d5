"""Text for a terminal, in colour if it is wanted."""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import Final

from typedtensor.command.messages import Message
from typedtensor.command.text import visible

_STYLES: Final = {
    "known": "32",
    "partial": "33",
    "unknown": "35",
    "success": "1;32",
    "error": "1;31",
    "note": "36",
    "strong": "1",
    "faint": "2",
}


class Painter:
    def __init__(self, allows_colour: bool) -> None:
        is_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("NO_COLOR")
        is_forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
        self._is_coloured = allows_colour and (is_terminal or is_forced)

    def paint(self, style: str, text: str) -> str:
        return f"\x1b[{_STYLES[style]}m{visible(text)}\x1b[0m" if self._is_coloured else visible(text)

    def lines(self, errors: Iterable[Message]) -> Iterator[str]:
        """A line for each error and each of its notes."""
        for error in errors:
            for message in (error, *error.notes):
                line = f"{visible(message.place)}: {self.paint(message.severity, str(message))}"
                yield line.replace("\n", "\\n") + "\n"
