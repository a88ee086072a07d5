"""The editor's open files, and the latest results in the protocol's terms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Final, NamedTuple

from lsprotocol import types
from pygls.workspace import PositionCodec

from typedtensor.command.messages import FAULT, UNREADABLE
from typedtensor.engine.results import Place
from typedtensor.server.addresses import Addresses
from typedtensor.server.positions import Positions
from typedtensor.server.snapshots import FileShapes, Problem, Repair, Snapshot
from typedtensor.source.files import SourceFile, with_plain_newlines

SOURCE: Final = "typedtensor"
_SEVERITIES: Final = {UNREADABLE: types.DiagnosticSeverity.Information, FAULT: types.DiagnosticSeverity.Warning}
"""Any other is an error. A syntax error is mild, as the editor has a tool of its own for those."""
_TOP: Final = types.Range(types.Position(0, 0), types.Position(0, 0))


class Document(NamedTuple):
    uri: str
    version: int
    text: str


class Documents:
    def __init__(self, codec: PositionCodec, shows_notes: bool) -> None:
        """`shows_notes` is whether the editor shows related information. If not, notes go into the message."""
        self.addresses = Addresses()
        self.open: dict[str, Document] = {}
        self.shapes: dict[str, FileShapes] = {}
        self._codec, self._shows_notes = codec, shows_notes
        self._snapshot = Snapshot({}, {}, {}, frozenset(), {})
        self._published: dict[str, types.PublishDiagnosticsParams] = {}
        self._positions: dict[str, tuple[str, str | None, Positions]] = {}

    def take_shapes(self, snapshot: Snapshot) -> bool:
        """Whether any are new. A file that is still waiting keeps those that it had."""
        before, latest = self.shapes, {**self.shapes, **snapshot.shapes}
        self.shapes = {path: shapes for path, shapes in latest.items() if path in self.open}
        return any(shapes is not before.get(path) for path, shapes in self.shapes.items())

    def take_problems(self, snapshot: Snapshot) -> Iterator[types.PublishDiagnosticsParams]:
        """What the editor must be told."""
        self._snapshot, self._positions = snapshot, {}
        for path in sorted({*snapshot.problems, *snapshot.unparsed, *self._published} - snapshot.waiting):
            document = self.open.get(path)
            diagnostics = [diagnostic for _, diagnostic in self.diagnostics(path)]
            if document and (error := snapshot.unparsed.get(path)):
                file = SourceFile(path, "", text=document.text)
                diagnostics += filter(None, [self._diagnostic(error, {path: file})])
            news = types.PublishDiagnosticsParams(self._uri(path), diagnostics, document.version if document else None)
            before = self._published.pop(path, None)
            if before and before.uri != news.uri:
                yield types.PublishDiagnosticsParams(before.uri, [])
            if diagnostics:
                self._published[path] = news
            if news != before:
                yield news

    def diagnostics(self, path: str) -> Iterator[tuple[Problem, types.Diagnostic]]:
        """Less those on lines that have been changed since they were found."""
        for problem in self._snapshot.problems.get(path, ()):
            if diagnostic := self._diagnostic(problem, self._snapshot.files):
                yield problem, diagnostic

    def touching(self, path: str, lines: types.Range) -> dict[Problem, types.Diagnostic]:
        """The problems that stand on some lines of an open file, or have a note there."""
        uri, found = self._uri(path), {}
        for other, problems in self._snapshot.problems.items():
            if other == path or any(note.place.path == path for problem in problems for note in problem.notes):
                for problem, diagnostic in self.diagnostics(other):
                    notes = (note.location for note in diagnostic.related_information or ())
                    spans = [diagnostic.range] * (other == path) + [note.range for note in notes if note.uri == uri]
                    if any(span.start.line <= lines.end.line and lines.start.line <= span.end.line for span in spans):
                        found[problem] = diagnostic
        return found

    def positions(self, path: str, checked: str) -> Positions:
        current = self.open[path].text if path in self.open else None
        known = self._positions.get(path)
        if known is None or known[:2] != (checked, current):
            known = self._positions[path] = checked, current, Positions(checked, current, self._codec)
        return known[2]

    def edit_of(self, repair: Repair) -> types.WorkspaceEdit | None:
        """None if the file has changed since the repair was tried."""
        path = repair.edits[0][0].path
        if path in self.open and with_plain_newlines(self.open[path].text) != repair.text:
            return None
        positions = self.positions(path, repair.text)
        edits = [types.TextEdit(span, new) for place, new in repair.edits if (span := positions.range(place))]
        return types.WorkspaceEdit({self._uri(path): edits})

    def _diagnostic(self, problem: Problem, files: Mapping[str, SourceFile]) -> types.Diagnostic | None:
        span, cell = self._locate(problem.place, files)
        if span is None:
            return None
        related = []
        for place, text in problem.notes:
            note_span, note_cell = self._locate(place, files)
            if note_span is not None:
                location = types.Location(self._uri(place.path), note_span)
                related.append(types.DiagnosticRelatedInformation(location, note_cell + text))
        severity = _SEVERITIES.get(problem.code, types.DiagnosticSeverity.Error)
        message = cell + problem.message
        for place, text in () if self._shows_notes else problem.notes:
            message += f"\n{self.addresses.place_of(files[place.path], place.line)}: {text}"
        return types.Diagnostic(span, message, severity, problem.code, source=SOURCE, related_information=related)

    def _locate(self, place: Place, files: Mapping[str, SourceFile]) -> tuple[types.Range | None, str]:
        """A saved notebook has no lines that an editor knows of, so its cell is named in words."""
        file = files[place.path]
        cell, line = file.locate(place.line)
        if cell is not None:
            return _TOP, f"cell {cell}, line {line}: "
        return self.positions(place.path, file.text).range(place), ""

    def _uri(self, path: str) -> str:
        return self.open[path].uri if path in self.open else self.addresses.uri_of(path)
