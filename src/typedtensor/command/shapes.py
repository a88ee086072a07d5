"""`typedtensor shapes`: its own flags, and where the report goes."""

import os
import sys
from collections.abc import Iterable
from typing import Final, NamedTuple, NoReturn

from mypy.errors import CompileError
from mypy.options import Options
from mypy.util import should_force_color

from typedtensor.command.job import read_job
from typedtensor.command.report import Report
from typedtensor.command.surveying import survey
from typedtensor.command.text import visible

_HELP: Final = """\
usage: typedtensor shapes [--summary | --json [FILE.json] | --html [FILE.html]] [mypy's flags] PATH ...

Show the source with the shape of each array beside its line and the errors in place, the share of
array expressions whose shape is fully known, and where an annotation would recover the most.
The code is never run or changed.

options:
  --summary           leave out the source
  --json [FILE.json]  write the report as JSON, with every array expression
  --html [FILE.html]  write the report as one self-contained page
  -h, --help          show this help; for mypy's flags, see typedtensor check --help

The exit status is 0 with no errors, 1 with errors, and 2 if the files could not be checked."""
_SUFFIXES: Final = {"--json": (".json",), "--html": (".html", ".htm"), "--summary": ()}


class Request(NamedTuple):
    flag: str | None
    destination: str | None
    mypy_arguments: list[str]


def run(arguments: list[str]) -> int:
    if "-h" in arguments or "--help" in arguments:
        print(_HELP)
        return 0
    request = read_request(arguments)
    job = read_job("typedtensor shapes", request.mypy_arguments)
    try:
        report = survey(job)
    except CompileError as error:
        _refuse(*error.messages)
    parts = _render(request.flag, report, job.options)
    if request.destination is None:
        sys.stdout.writelines(parts)
    else:
        try:
            with open(request.destination, "w", encoding="ascii") as file:
                file.writelines(parts)
        except OSError as error:
            _refuse(f"Cannot write {request.destination}: {error.strerror}")
        sys.stdout.writelines(_render("--summary", report, job.options))
        print(visible(f"Wrote {request.destination}"))
    return 1 if report.errors else 0


def read_request(arguments: list[str]) -> Request:
    """Take our flag out of a command line. Its suffix tells a file to write from one to check, which is then safe."""
    places = [place for place, argument in enumerate(arguments) if argument.partition("=")[0] in _SUFFIXES]
    if not places:
        return Request(None, None, arguments)
    if len(places) > 1:
        _refuse("Give only one of --summary, --json and --html")
    before, after = arguments[: places[0]], arguments[places[0] + 1 :]
    flag, equals, destination = arguments[places[0]].partition("=")
    suffixes = _SUFFIXES[flag]
    if equals and not destination.lower().endswith(suffixes):
        _refuse(f"The file after {flag} must end in {suffixes[0]}" if suffixes else f"{flag} takes no value")
    if not equals and after and after[0].lower().endswith(suffixes):
        destination = after.pop(0)
    return Request(flag, destination or None, before + after)


def _render(flag: str | None, report: Report, options: Options) -> Iterable[str]:
    """Only the format that is wanted is imported, as a run on a warm cache is mostly start-up."""
    if flag == "--json":
        from typedtensor.command.json_report import as_json

        return [as_json(report), "\n"]
    if flag == "--html":
        from typedtensor.command.page import as_page

        return as_page(report)
    from typedtensor.command.terminal import Listing

    is_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("NO_COLOR")
    listing = Listing(report, is_coloured=options.color_output and (is_terminal or should_force_color()))
    return listing.summary() if flag == "--summary" else listing.whole()


def _refuse(*lines: str) -> NoReturn:
    print(visible("\n".join(lines)), file=sys.stderr)
    sys.exit(2)
