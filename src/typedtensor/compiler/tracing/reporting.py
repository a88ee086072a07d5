"""Telling the user why a call could not be traced: the line at fault, the reason, and the way out, in their terms."""

import linecache
import re
import sysconfig
import types
from traceback import walk_tb
from typing import NamedTuple

from typedtensor.compiler.errors import UnrollError
from typedtensor.compiler.program import Cause, Place
from typedtensor.compiler.tracing.graph import Abort, Refusal, RunPlainly, is_library_frame
from typedtensor.compiler.tracing.values import TAKE_OUTSIDE

_ELSEWHERE = ("<string>", "<frozen", *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")))


class _Blame(NamedTuple):
    place: Place | None = None  # the innermost line of the user's own code
    package: str | None = None  # another package that it was calling into
    operation: str | None = None  # a function of typedtensor that it was calling
    writes_tt: bool = False


def report(name: str, start: Place | None, failure: BaseException) -> UnrollError:
    """The error for the exception that ended the trace of the function that has this name and starts there."""
    blame, (reason, place, _) = _blame(failure), cause_of(failure)
    reason = reason if isinstance(failure, Refusal) else f"{reason[0].upper()}{reason[1:]}. {TAKE_OUTSIDE}"
    inside = f" (in its call into {blame.package})" if blame.package else ""
    message = f"Cannot unroll {name}{inside}: {reason}."
    if (place := place or start) is None:
        return UnrollError(message)
    return UnrollError(f"{place[0]}:{place[1]}: {message}\n    {linecache.getline(*place).strip()}".rstrip())


def cause_of(failure: BaseException) -> Cause:
    """What an exception that ended a path means to the user, and where."""
    blame, text = _blame(failure), str(failure)
    if not isinstance(failure, Refusal | RunPlainly):
        detail = text if isinstance(failure, Abort) else f"{type(failure).__name__}: {text}"
        text = f"this is not supported on traced values ({detail})"
    if blame.operation:
        text = re.sub(r"^numpy\.[\w.]+(?= is not supported)", blame.operation, text)
    text = text.replace("np.", "tt.") if blame.writes_tt else text
    at = failure.at if isinstance(failure, Refusal) and not blame.package else None
    return Cause(text, at or blame.place, isinstance(failure, Refusal))


def _blame(failure: BaseException) -> _Blame:
    blame = _Blame()
    for frame, line in walk_tb(failure.__traceback__):
        file, is_library = frame.f_code.co_filename, is_library_frame(frame)
        if is_library is False and (not blame.place or file == blame.place[0] or not file.startswith(_ELSEWHERE)):
            blame = _Blame((file, line), writes_tt=_writes_tt(frame))
        elif is_library is False and not file.startswith("<string>"):  # which is where dataclasses generate methods
            blame = blame._replace(package=blame.package or str(frame.f_globals["__name__"]).partition(".")[0])
        elif is_library and blame.place and not blame.operation and "<locals>" not in frame.f_code.co_qualname:
            blame = blame._replace(operation=_public_name(frame), writes_tt=True)
    return blame


def _writes_tt(frame: types.FrameType) -> bool:
    imported = {value.__name__ for value in frame.f_globals.real.values() if type(value) is types.ModuleType}  # type: ignore[attr-defined]
    return "numpy" not in imported and "typedtensor" in imported


def _public_name(frame: types.FrameType) -> str:
    if "." in frame.f_code.co_qualname:
        return f"Tensor.{frame.f_code.co_name}"
    return f"tt.{'linalg.' * ('.linalg' in frame.f_globals['__name__'])}{frame.f_code.co_name}"
