"""A line on standard error that shows how far a long run has come."""

from __future__ import annotations

import os
import sys
import time
from typing import Final

from typedtensor.command.text import visible

SECONDS_BETWEEN: Final = {True: 0.5, False: 30.0}
"""On a terminal, and elsewhere."""
_CLEAR_LINE: Final = "\r\x1b[K"


class Progress:
    """On a terminal the line is redrawn and then wiped. A log gets a new one now and then."""

    def __init__(self, total: int) -> None:
        self._total, self._done = total, 0
        self._is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._started = self._shown = time.monotonic()
        self._is_drawn = False

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._is_drawn:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)

    def advance(self, path: str) -> None:
        """Count a file that has been checked."""
        self._done += 1
        now = time.monotonic()
        if now - self._shown < SECONDS_BETWEEN[self._is_terminal] or self._done == self._total:
            return
        self._shown = now
        line = visible(f"[{now - self._started:.0f} s] Checked {self._done:,} of {self._total:,} files: {path}")
        if self._is_terminal:
            import shutil

            print(_CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
            self._is_drawn = True
        else:
            print(line, file=sys.stderr, flush=True)
