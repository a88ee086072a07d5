"""The error for a call that could not be traced: the line at fault, the reason, and the way out."""

import linecache
import sysconfig
import types
from collections.abc import Callable
from traceback import walk_tb
from typing import Any

from typedtensor.compiler.errors import UnrollError
from typedtensor.compiler.tracing.functions import Globals
from typedtensor.compiler.tracing.graph import Abort, Refusal
from typedtensor.compiler.tracing.values import TAKE_OUTSIDE


def report(function: Callable[..., Any], failure: BaseException) -> UnrollError:
    """The error for the exception that ended the trace of `function`."""
    place, callee = _blamed_line(failure)
    if isinstance(failure, Refusal):
        reason, place = str(failure), place if callee else failure.at or place
    else:
        detail = failure if isinstance(failure, Abort) else f"{type(failure).__name__}: {failure}"
        reason = f"This is not supported on traced values ({detail}). {TAKE_OUTSIDE}"
    if place is None and isinstance(function, types.FunctionType):
        place = function.__code__.co_filename, function.__code__.co_firstlineno
    inside = f" (in its call into {callee})" if callee else ""
    message = f"Cannot unroll {getattr(function, '__qualname__', function)}{inside}: {reason}."
    if place is None:
        return UnrollError(message)
    return UnrollError(f"{place[0]}:{place[1]}: {message}\n    {linecache.getline(*place).strip()}".rstrip())


def _blamed_line(failure: BaseException) -> tuple[tuple[str, int] | None, str | None]:
    """The innermost line of the user's own code, and the package that it was calling into, if any."""
    elsewhere = ("<string>", "<frozen", *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")))
    place: tuple[str, int] | None = None
    callee = None
    for frame, line in walk_tb(failure.__traceback__):
        if isinstance(frame.f_globals, Globals) and not frame.f_globals.is_library:
            file = frame.f_code.co_filename
            if place is None or file == place[0] or not file.startswith(elsewhere):
                place, callee = (file, line), None
            elif not file.startswith("<string>"):  # which is where dataclasses generate their methods
                callee = callee or str(frame.f_globals["__name__"]).partition(".")[0]
    return place, callee
