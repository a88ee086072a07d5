"""The report as text, in colour if it is wanted."""

import shutil
from collections.abc import Iterator
from typing import Final

from typedtensor.command.records import Knowledge
from typedtensor.command.report import File, Message, Report, percentage
from typedtensor.command.text import visible, width

MOST_SUGGESTIONS: Final = 10
ROOM_FOR_SHAPES: Final = 32
"""The shapes start at least so many columns from the terminal's right edge, but for those of longer lines."""

_STYLES: Final[dict[str, str]] = {
    Knowledge.KNOWN: "32",
    Knowledge.PARTIAL: "33",
    Knowledge.UNKNOWN: "35",
    "error": "1;31",
    "note": "36",
    "strong": "1",
    "faint": "2",
}


class Listing:
    def __init__(self, report: Report, is_coloured: bool) -> None:
        self._report = report
        self._on = {style: f"\x1b[{code}m" if is_coloured else "" for style, code in _STYLES.items()}
        self._off = "\x1b[0m" if is_coloured else ""
        self._widest = max(40, min(88, shutil.get_terminal_size((120, 24)).columns - ROOM_FOR_SHAPES))
        self._gutters: list[str] = []

    def whole(self) -> Iterator[str]:
        for file in self._report.files:
            if file.is_worth_listing:
                yield self._file(file)
        yield from self._placed(self._report.other_messages)
        yield from self._totals()

    def summary(self) -> Iterator[str]:
        messages = [message for file in self._report.files for message in file.messages if message.is_about_shapes]
        yield from self._placed(messages)
        yield from self._totals()

    def _paint(self, style: str, text: str) -> str:
        return f"{self._on[style]}{visible(text)}{self._off}"

    def _file(self, file: File) -> str:
        source = visible(file.source)
        lines = (source.expandtabs(4) if "\t" in source else source).split("\n")
        beside: dict[int, str] = {}
        for number, text, knowledge in file.record.labels:
            if 0 < number <= len(lines):
                label = f"{self._on[knowledge]}{text if text.isprintable() else visible(text)}{self._off}"
                beside[number] = f"{beside[number]}  {label}" if number in beside else label
        widths = {number: width(lines[number - 1]) for number in beside}
        column = max((cells for cells in widths.values() if cells <= self._widest), default=0)
        bar = self._paint("faint", "#")
        for number, labels in beside.items():
            lines[number - 1] += f"{' ' * (column - widths[number])}  {bar} {labels}"
        heading = [self._paint("strong", file.path) + self._paint("faint", f"  {file.share_in_words()}")]
        for message in file.messages:
            if 0 < message.line <= len(lines):
                line = lines[message.line - 1]
                indent = " " * (len(line) - len(line.lstrip(" ")))
                lines[message.line - 1] += f"\n{self._paint(message.severity, '    > ')} {indent}{self._said(message)}"
            else:
                heading.append(self._said(message))
        while len(self._gutters) < len(lines):
            self._gutters.append(self._paint("faint", f"{len(self._gutters) + 1:5}") + "  ")
        return "\n".join([*heading, *map(str.__add__, self._gutters, lines), "\n"])

    def _said(self, message: Message) -> str:
        return self._paint(message.severity, str(message))

    def _placed(self, messages: list[Message]) -> Iterator[str]:
        for message in messages:
            yield f"{visible(message.place)}: {self._said(message)}\n"
        if messages:
            yield "\n"

    def _totals(self) -> Iterator[str]:
        report = self._report
        with_arrays = [file for file in report.files if file.record.total]
        if len(with_arrays) > 1:
            digits = len(f"{max(file.record.total for file in with_arrays):,}")
            for file in with_arrays:
                known, total = file.record.known, file.record.total
                yield f"{percentage(known, total):>5}  {known:{digits},} of {total:{digits},}  {visible(file.path)}\n"
            yield "\n"
        if suggestions := report.suggestions()[:MOST_SUGGESTIONS]:
            yield self._paint("strong", "Annotate these first") + " (array expressions that depend on each):\n"
            places = [visible(f"{suggestion.path}:{suggestion.line}") for suggestion in suggestions]
            longest = max(map(width, places))
            for suggestion, place in zip(suggestions, places, strict=True):
                count = self._paint(Knowledge.PARTIAL, f"{suggestion.dependents:5,}")
                yield f"{count}  {place}{' ' * (longest - width(place))}  {visible(str(suggestion))}\n"
            yield "\n"
        yield self._paint("strong", report.share_in_words()) + "\n"
        yield self._paint("error" if report.errors else Knowledge.KNOWN, report.errors_in_words()) + "\n"
