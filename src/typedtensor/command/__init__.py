"""The `typedtensor` command. It never imports NumPy, nor any of the code that it reads."""

import argparse
import importlib
import io
import os
import sys
from typing import Final

from mypy.util import hard_exit

from typedtensor.plugin import __version__

_RECURSION_LIMIT: Final = 2**14
"""What mypy's own entry point sets."""
_COMMANDS: Final = {
    "check": "run mypy with the plugin on, keeping the project's own configuration",
    "shapes": "show the source with the shape of each array, and where annotations would help most",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="typedtensor",
        description="Find array shape mistakes before the program runs.",
        epilog="Both commands take files, folders and any of mypy's flags. See typedtensor COMMAND --help.",
    )
    parser.add_argument("--version", action="version", version=f"typedtensor {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands")
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = importlib.import_module(f"{__name__}.{parser.parse_args(sys.argv[1:2]).command}")

    sys.setrecursionlimit(_RECURSION_LIMIT)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # As mypy does: freeing its syntax trees one by one would take longer than a run on a warm cache.
        hard_exit(command.run(sys.argv[2:]))
    except BrokenPipeError:
        os._exit(2)  # The reader has gone, and an orderly exit would try to flush to it again.
    except KeyboardInterrupt:
        print("Interrupted", file=sys.stderr)
        sys.exit(2)
