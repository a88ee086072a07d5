"""The `typedtensor` command. It never imports mypy or NumPy, nor any of the code that it reads."""

import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from typedtensor.command.errors import COULD_NOT_CHECK, UsageError
from typedtensor.command.text import visible


def main() -> None:
    gc.disable()  # Start-up makes no garbage.
    os.environ["PYTHONSAFEPATH"] = "1"  # Or a new worker process would import a `signal.py` in the current folder.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        status = COULD_NOT_CHECK
    except KeyboardInterrupt:
        print("Interrupted", file=sys.stderr)
        status = COULD_NOT_CHECK
    except Exception:
        sys.excepthook(*sys.exc_info())  # Python's own status would be 1, which here means shape errors.
        status = COULD_NOT_CHECK
    sys.stderr.flush()
    os._exit(status)  # An orderly exit would free every syntax tree, node by node.


def run(arguments: Sequence[str]) -> int:
    """Carry out a command line, and give its exit status."""
    from typedtensor.command.options import read_options, read_server_options

    try:
        if arguments and arguments[0] == "server":
            from typedtensor.command.server import serve

            read_server_options(arguments[1:])
            return serve()
        options = read_options(arguments)
        status: int = importlib.import_module(f"{__name__}.{options.command}").run(options)
    except UsageError as error:
        print(visible(f"typedtensor: error: {error}"), file=sys.stderr)
        return COULD_NOT_CHECK
    return status
