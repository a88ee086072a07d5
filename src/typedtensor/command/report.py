"""All that `shapes` shows, whatever the format."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from typedtensor.command.records import Cause, Origin, Record
from typedtensor.command.text import counted

_MESSAGE: Final = re.compile(r"(.+?):(?:(\d+):(?:\d+:)*)? (error|note): (.*?)(?:  \[([\w-]+)\])?", re.DOTALL)
_ADVICE: Final[dict[str, str]] = {
    Cause.PARAMETER: "parameter {name} of {owner}",
    Cause.RETURN: "return type of {name}",
    Cause.ATTRIBUTE: "attribute {name}",
    Cause.VARIABLE: "variable {name}",
    Cause.LOAD: "data read by {name}",
    Cause.EXPRESSION: "result of {name}",
}


class Message(NamedTuple):
    """One of mypy's errors or notes. Its line is 0 if it has none."""

    path: str
    line: int
    severity: str
    text: str
    code: str | None

    @classmethod
    def parse(cls, text: str) -> Message:
        match = _MESSAGE.fullmatch(text)
        if match is None:
            return cls("", 0, "note", text, None)
        return cls(match[1], int(match[2] or 0), match[3], match[4], match[5])

    def __str__(self) -> str:
        return f"{self.severity}: {self.text}" + (f"  [{self.code}]" if self.code else "")

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    @property
    def is_about_shapes(self) -> bool:
        return self.code is not None and self.code.partition("-")[0] == "shape"


class File(NamedTuple):
    path: str
    source: str
    """With plain newlines. Empty if there is nothing to show beside it."""
    record: Record
    messages: list[Message]

    @property
    def is_worth_listing(self) -> bool:
        return bool(self.record.labels or self.messages)

    def share_in_words(self) -> str:
        known, total = self.record.known, self.record.total
        return f"{known:,} of {total:,} known ({percentage(known, total)})" if total else "no array expressions"


class Suggestion(NamedTuple):
    """A place to annotate."""

    path: str
    line: int
    origin: Origin
    dependents: int

    def __str__(self) -> str:
        return _ADVICE[self.origin.cause].format(name=self.origin.name, owner=self.origin.owner)


class Report:
    def __init__(self, files: Sequence[File], other_messages: list[Message], ignored: int) -> None:
        self.files = files
        self.other_messages = other_messages
        """Those about files that were not listed, such as imported ones."""
        self.ignored = ignored
        """The number of files that the configuration tells mypy not to check."""
        self.known = sum(file.record.known for file in files)
        self.total = sum(file.record.total for file in files)
        messages = [*(message for file in files for message in file.messages), *other_messages]
        self.errors = sum(message.severity == "error" for message in messages)
        self.shape_errors = sum(message.severity == "error" and message.is_about_shapes for message in messages)

    def share_in_words(self) -> str:
        files = counted(len(self.files), "file")
        ignored = f" ({self.ignored:,} left out by ignore_errors)" if self.ignored else ""
        if not self.total:
            return f"No array expressions in {files}{ignored}"
        expressions, share = counted(self.total, "array expression"), percentage(self.known, self.total)
        return f"The full shape is known for {self.known:,} of {expressions} ({share}) in {files}{ignored}"

    def errors_in_words(self) -> str:
        others = self.errors - self.shape_errors
        shape_errors = counted(self.shape_errors, "shape error") if self.shape_errors else "No shape errors"
        return f"{shape_errors}, {counted(others, 'other error')}" if others else shape_errors

    def suggestions(self) -> list[Suggestion]:
        """The origins of unknown shapes, those with most dependents first."""
        merged: dict[str, Suggestion] = {}
        found = []
        wanted = {origin.definition for file in self.files for origin in file.record.origins}
        homes = {
            name: (file.path, file.record.definitions[name])
            for file in self.files
            for name in wanted.intersection(file.record.definitions)
        }
        for file in self.files:
            for origin in file.record.origins:
                if origin.definition not in homes:
                    # Its definition is not listed, so this is a use of it, and the full name must say where it is.
                    named = origin._replace(name=origin.definition or origin.name)
                    found.append(Suggestion(file.path, origin.line, named, origin.dependents))
                    continue
                elsewhere = merged[origin.definition].dependents if origin.definition in merged else 0
                merged[origin.definition] = Suggestion(*homes[origin.definition], origin, elsewhere + origin.dependents)
        return sorted([*found, *merged.values()], key=lambda place: (-place.dependents, place.path, place.line))


def percentage(known: int, total: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{100 * known // total}%" if total else "-"
