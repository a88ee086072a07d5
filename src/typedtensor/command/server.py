"""`typedtensor server`: the language server, whose dependencies are optional."""

import gc
import importlib
import importlib.util

from typedtensor.command.errors import UsageError


def serve() -> int:
    if importlib.util.find_spec("pygls") is None:
        raise UsageError(
            "The language server needs pygls, which comes with the extra `server`. Install typedtensor again with it:\n"
            '  pip install "/path/to/typedtensor[server]"\n'
            '  pip install "typedtensor[server] @ git+URL"'
        )
    gc.enable()
    status: int = importlib.import_module("typedtensor.server").main()
    return status
