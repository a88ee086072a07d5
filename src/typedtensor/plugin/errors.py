"""Reporting the engine's errors as mypy's, and making sure that a check which did not finish is no success."""

import os
from typing import Final

from typedtensor.engine.diagnostics import Diagnoser
from typedtensor.engine.results import Failure, Note, Place
from typedtensor.plugin.codes import FAULT, SHAPE_CODES
from typedtensor.plugin.engine_runs import Checked
from typedtensor.plugin.internals.messages import WHOLE_FILE, Messages, Span
from typedtensor.source.positions import Lines
from typedtensor.source.project import Project

_UNFINISHED: Final = "typedtensor's plugin did not finish checking this module. It may not support this version of mypy"


def mark_unfinished(messages: Messages) -> None:
    """Add an error that stays unless the plugin gets to the end of the module."""
    messages.add(WHOLE_FILE, FAULT, _UNFINISHED)


def mark_finished(messages: Messages) -> None:
    messages.remove(lambda message: message.code == FAULT and message.message == _UNFINISHED)


def report_fault(messages: Messages, line: int, description: str) -> None:
    """It has no line of its own, as a `# type: ignore` there would hide it."""
    where = f" at line {line}" if line > 0 else ""
    messages.add(WHOLE_FILE, FAULT, f"typedtensor could not check the shapes{where}: {description}")


def report_errors(messages: Messages, project: Project, checked: Checked) -> None:
    """Report what `typedtensor check` does for a file, in place of what was reported for it before."""
    result = checked.result
    messages.remove(lambda message: message.code in SHAPE_CODES.values() and messages.is_of_top_level(message))
    for fault in result.faults:
        report_fault(messages, fault.place.line, fault.description)
    if not result.failures:
        return
    diagnoser = Diagnoser(project, [name for name, code in SHAPE_CODES.items() if messages.is_enabled(code)])

    def is_wanted(failure: Failure) -> bool:
        if not diagnoser.is_enabled(failure):
            return False
        ignores = list(diagnoser.ignoring_lines(failure))
        for path, line in ignores:
            if path == result.path:
                messages.use_ignore(line, SHAPE_CODES[failure.code])
        return not ignores

    lines = Lines(project.file(result.path).text)
    for error in diagnoser.diagnose([*result.failures, *checked.failures_elsewhere], is_wanted):
        if error.place.path == result.path:
            notes = [_note_text(note, error.place) for note in error.notes]
            messages.add(_span(error.place, lines), SHAPE_CODES[error.code], error.message, notes)


def _span(place: Place, lines: Lines) -> Span:
    _, line, column, end_line, end_column = place
    return line, lines.characters(line, column), end_line, lines.characters(end_line, end_column)


def _note_text(note: Note, error: Place) -> str:
    """mypy sorts messages by file and line, so a note stays on its error's line, and names its own."""
    if note.place[:2] == error[:2]:
        return note.text
    return f"{note.place.path.removeprefix(os.getcwd() + os.sep)}:{note.place.line}: {note.text}"
