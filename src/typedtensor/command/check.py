"""`typedtensor check`: the shape errors, and a line that counts them."""

import sys
from collections.abc import Sequence

from typedtensor.command.findings import check_all
from typedtensor.command.messages import FAULT, UNREADABLE, Message, exit_status
from typedtensor.command.options import Options
from typedtensor.command.painting import Painter
from typedtensor.command.text import counted


def run(options: Options) -> int:
    findings, painter = check_all(options, observes=False), Painter(options.allows_colour)
    errors = findings.errors
    if options.form == "text":
        sys.stdout.writelines(painter.lines(errors))
    else:
        from typedtensor.command.formats import FORMATS

        sys.stdout.writelines(FORMATS[options.form](errors))
    if options.form in ("text", "github"):
        print(painter.paint("error" if errors else "success", _totals(errors, len(findings.sources.paths))))
    return exit_status(errors)


def _totals(errors: Sequence[Message], files: int) -> str:
    if not errors:
        return f"Success: no issues found in {counted(files, 'source file')}"
    unread = sum(error.code == UNREADABLE for error in errors)
    extent = f"checked {counted(files - unread, 'source file')}"
    if unread:
        extent += f"; {unread:,} could not be checked"
    if faults := sum(error.code == FAULT for error in errors):
        extent += f"; typedtensor failed in {counted(faults, 'place')}"
    return f"Found {counted(len(errors), 'error')} in {counted(len({e.path for e in errors}), 'file')} ({extent})"
