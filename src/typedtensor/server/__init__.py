"""The language server. Importing this package needs no pygls; `main` does."""

import gc
import sys
import threading
from typing import Final

_STACK_BYTES: Final = 2**26
"""The engine recurses deeply, and some systems give a thread half a megabyte."""
_SWITCH_SECONDS: Final = 0.001
"""How long the thread that checks may keep the one that answers the editor waiting."""
_COLLECTOR_THRESHOLDS: Final = (100_000, 1, 1)


def main() -> int:
    """Serve an editor on standard input and output, and give the exit status. Raises `ImportError` without pygls."""
    from typedtensor.server.protocol import ShapeServer

    server = ShapeServer()
    threading.stack_size(_STACK_BYTES)
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()
    gc.set_threshold(*_COLLECTOR_THRESHOLDS)
    gc.enable()
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:  # pygls closes what it is given.
        server.start_io(stdout=output)
    return 0 if server.was_shut_down else 1
