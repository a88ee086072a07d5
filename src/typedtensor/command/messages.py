"""Errors and notes as the command shows them, in mypy's format."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Sequence
from typing import Final, NamedTuple

from typedtensor.command.errors import COULD_NOT_CHECK, NO_ERRORS, SHAPE_ERRORS
from typedtensor.engine.diagnostics import Diagnostic
from typedtensor.engine.results import CODES, Fault, Note, Place
from typedtensor.source.files import SourceError
from typedtensor.source.positions import Lines
from typedtensor.source.project import NOTEBOOK_SUFFIX, Project

UNREADABLE: Final = "syntax"
FAULT: Final = "internal"
REFUSED_CALL: Final = "call"


class Span(NamedTuple):
    """The stretch of source that a message is about. Columns count characters from 0, and the end is outside."""

    column: int
    end_line: int
    end_column: int


class Message(NamedTuple):
    """An error with its notes, or one of those notes, which has no code and may be in another file."""

    path: str
    line: int
    text: str
    code: str | None = None
    notes: tuple[Message, ...] = ()
    in_cell: tuple[int, int] | None = None
    """In a notebook, the cell and the line there. `line` then counts the lines of the code cells together."""
    span: Span | None = None

    def __str__(self) -> str:
        return f"{self.severity}: {self.text}" + (f"  [{self.code}]" if self.code else "")

    @property
    def severity(self) -> str:
        return "error" if self.code else "note"

    @property
    def place(self) -> str:
        return spelled_place(self.path, self.line, self.in_cell)

    @property
    def is_about_shapes(self) -> bool:
        return self.code in CODES

    def under(self, error: Message) -> str:
        """How it reads below the line of an error: itself, or the one whose note it is."""
        return str(self) if self.place == error.place else f"{self.place}: {self}"


def spelled_place(path: str, line: int, in_cell: tuple[int, int] | None) -> str:
    return f"{path}:{line}" if in_cell is None else f"{path}:cell_{in_cell[0]}:{in_cell[1]}"


class PathNames:
    """A path is shown as relative if it is below the current folder, or below a relative path that was given."""

    def __init__(self, given: Iterable[str], project: Project) -> None:
        self._project = project
        self._lines: dict[str, Lines] = {}
        self._here = os.path.join(os.getcwd(), "")
        outside = (os.path.abspath(path) for path in given if path.startswith(os.pardir))
        self._outside = tuple(os.path.join(path, "") for path in outside)

    def show(self, path: str) -> str:
        if path.startswith(self._here):
            return path.removeprefix(self._here)
        return os.path.relpath(path) if (path + os.sep).startswith(self._outside) else path

    def in_cell(self, path: str, line: int) -> tuple[int, int] | None:
        if not path.endswith(NOTEBOOK_SUFFIX):
            return None
        file = self._project.file(path)
        with contextlib.suppress(SourceError):
            _ = file.text
        cell, line = file.locate(line)
        return None if cell is None else (cell, line)

    def message(self, path: str, line: int, text: str, code: str | None = None) -> Message:
        return Message(self.show(path), line, text, code, (), self.in_cell(path, line))

    def message_at(self, place: Place, text: str, code: str | None = None) -> Message:
        path, line, column, end_line, end_column = place
        if path not in self._lines:
            self._lines[path] = Lines(self._project.file(path).text)
        lines = self._lines[path]
        span = Span(lines.characters(line, column), end_line, lines.characters(end_line, end_column))
        return self.message(path, line, text, code)._replace(span=span)


def of_diagnostic(diagnostic: Diagnostic, names: PathNames) -> Message:
    by_line = {(place.path, place.line, text): names.message_at(place, text) for place, text in diagnostic.notes}
    error = names.message_at(diagnostic.place, diagnostic.message, diagnostic.code)
    return error._replace(notes=tuple(by_line.values()))


def of_refused_call(refusal: Note, names: PathNames) -> Message:
    return names.message_at(refusal.place, refusal.text, REFUSED_CALL)


def of_source_error(error: SourceError, names: PathNames) -> Message:
    return names.message(error.path, error.line, error.message, UNREADABLE)


def of_fault(fault: Fault, names: PathNames) -> Message:
    text = f"A fault in typedtensor, not in your code, left this unchecked: {' '.join(fault.description.split())}"
    return names.message(fault.place.path, fault.place.line, text, FAULT)


def exit_status(errors: Sequence[Message]) -> int:
    if not all(error.is_about_shapes for error in errors):
        return COULD_NOT_CHECK
    return SHAPE_ERRORS if errors else NO_ERRORS
