"""The report of `shapes` as text."""

import shutil
from collections.abc import Iterator
from typing import Final

from typedtensor.command.labels import Knowledge
from typedtensor.command.messages import Message
from typedtensor.command.painting import Painter
from typedtensor.command.report import File, Report, percentage
from typedtensor.command.text import visible, width

MOST_SUGGESTIONS: Final = 10
ROOM_FOR_SHAPES: Final = 32
"""The shapes start at least so many columns from the terminal's right edge, but for those of longer lines."""


class Listing:
    def __init__(self, report: Report, painter: Painter) -> None:
        self._report, self._painter, self._paint = report, painter, painter.paint
        self._widest = max(40, min(88, shutil.get_terminal_size((120, 24)).columns - ROOM_FOR_SHAPES))
        self._gutters: list[str] = []

    def whole(self) -> Iterator[str]:
        for file in self._report.files:
            if file.is_worth_listing:
                yield self._file(file)
        yield from self._placed(self._report.other_errors)
        yield from self._totals()

    def summary(self) -> Iterator[str]:
        yield from self._placed(self._report.errors)
        yield from self._totals()

    def _file(self, file: File) -> str:
        if not file.source:
            return "".join(self._placed(file.errors))
        source = visible(file.source)
        lines = (source.expandtabs(4) if "\t" in source else source).split("\n")
        beside: dict[int, str] = {}
        for number, text, knowledge in file.labels:
            label = self._paint(knowledge, text)
            beside[number] = f"{beside[number]}  {label}" if number in beside else label
        widths = {number: width(lines[number - 1]) for number in beside}
        column = max((cells for cells in widths.values() if cells <= self._widest), default=0)
        bar = self._paint("faint", "#")
        for number, labels in beside.items():
            lines[number - 1] += f"{' ' * (column - widths[number])}  {bar} {labels}"
        heading = self._paint("strong", file.path) + self._paint("faint", f"  {file.share_in_words()}")
        for error in file.errors:
            line = lines[error.line - 1]
            indent = " " * (len(line) - len(line.lstrip(" ")))
            for message in (error, *error.notes):
                mark, said = (self._paint(message.severity, text) for text in ("    > ", message.under(error)))
                lines[error.line - 1] += f"\n{mark} {indent}{said}"
        while len(self._gutters) < len(lines):
            self._gutters.append(self._paint("faint", f"{len(self._gutters) + 1:5}") + "  ")
        return "\n".join([heading, *map(str.__add__, self._gutters, lines), "\n"])

    def _placed(self, errors: list[Message]) -> Iterator[str]:
        yield from self._painter.lines(errors)
        if errors:
            yield "\n"

    def _totals(self) -> Iterator[str]:
        report = self._report
        with_arrays = [file for file in report.files if file.total]
        if len(with_arrays) > 1:
            digits = len(f"{max(file.total for file in with_arrays):,}")
            for file in with_arrays:
                known, total = file.known, file.total
                yield f"{percentage(known, total):>5}  {known:{digits},} of {total:{digits},}  {visible(file.path)}\n"
            yield "\n"
        if suggestions := report.suggestions()[:MOST_SUGGESTIONS]:
            yield self._paint("strong", "Annotate these first") + " (array expressions that depend on each):\n"
            places = [visible(suggestion.place) for suggestion in suggestions]
            longest = max(map(width, places))
            for suggestion, place in zip(suggestions, places, strict=True):
                count = self._paint(Knowledge.PARTIAL, f"{suggestion.dependents:5,}")
                yield f"{count}  {place}{' ' * (longest - width(place))}  {visible(str(suggestion))}\n"
            yield "\n"
        yield self._paint("strong", report.share_in_words()) + "\n"
        yield self._paint("error" if report.errors else Knowledge.KNOWN, report.errors_in_words()) + "\n"
