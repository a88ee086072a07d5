"""`typedtensor shapes`: the report in the form that was asked for, and where it goes."""

import sys
from collections.abc import Iterable

from typedtensor.command.errors import UsageError
from typedtensor.command.findings import check_all
from typedtensor.command.messages import exit_status
from typedtensor.command.options import Options
from typedtensor.command.painting import Painter
from typedtensor.command.report import Report
from typedtensor.command.text import visible


def run(options: Options) -> int:
    report = Report(check_all(options, observes=True))
    parts = _render(options.form, report, options)
    if options.destination is None:
        sys.stdout.writelines(parts)
    else:
        try:
            with open(options.destination, "w", encoding="ascii") as file:
                file.writelines(parts)
        except OSError as error:
            raise UsageError(f"Cannot write {options.destination}: {error.strerror}") from None
        sys.stdout.writelines(_render("summary", report, options))
        print(visible(f"Wrote {options.destination}"))
    return exit_status(report.errors)


def _render(form: str, report: Report, options: Options) -> Iterable[str]:
    """Only the form that is wanted is imported, as a run on one file is mostly start-up."""
    if form == "json":
        from typedtensor.command.json_report import as_json

        return [as_json(report), "\n"]
    if form == "html":
        from typedtensor.command.page import as_page

        return as_page(report)
    from typedtensor.command.terminal import Listing

    listing = Listing(report, Painter(options.allows_colour))
    return listing.summary() if form == "summary" else listing.whole()
