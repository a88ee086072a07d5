"""A line on standard error that shows a long run to be alive."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable
from typing import Final

from typedtensor.command.text import visible

SECONDS_BETWEEN: Final = {True: 1.0, False: 30.0}
"""On a terminal, and elsewhere."""
_CLEAR_LINE: Final = "\r\x1b[K"


class Progress:
    """On a terminal the line is redrawn and then wiped. A log gets a new one now and then."""

    def __init__(self, status: Callable[[], str]) -> None:
        self._status = status
        self._is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._thread.join()

    def _show(self) -> None:
        started, is_drawn = time.monotonic(), False
        while not self._done.wait(SECONDS_BETWEEN[self._is_terminal]):
            line = visible(f"[{time.monotonic() - started:.0f} s] {self._status()}")
            if self._is_terminal:
                columns = shutil.get_terminal_size().columns
                print(_CLEAR_LINE + line[: columns - 1], end="", file=sys.stderr, flush=True)
                is_drawn = True
            else:
                print(line, file=sys.stderr, flush=True)
        if is_drawn:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
