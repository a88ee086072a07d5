"""The engine, kept alive while the files that it has read change."""

from __future__ import annotations

import ast
import contextlib
import os
from collections.abc import Iterator
from typing import Final

from typedtensor.command.checking import Outcome, unchecked
from typedtensor.command.discovery import Sources
from typedtensor.engine.checker import Engine
from typedtensor.engine.results import SHAPE_DOC
from typedtensor.notation.docstrings import read_docstring
from typedtensor.source.files import SourceError, with_plain_newlines

_HELD_CHARACTERS: Final = 12_000_000
"""How much parsed source is kept between files. A tree takes some 40 bytes a character."""


class Program:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._unsaved: dict[str, str] = {}
        self.start_afresh()

    def start_afresh(self) -> None:
        """Drop all that was read, as any import may find another file once one is made or deleted."""
        self.project = self.sources.new_project()
        for path, text in self._unsaved.items():
            self.project.set_text(path, text)
        self._engine = Engine(self.project, observes=True, calls=self.sources.calls)

    def text_of(self, path: str) -> str | None:
        try:
            return self.project.file(path).text
        except SourceError:
            return None

    def edit(self, path: str, text: str) -> set[str]:
        """Use an editor's text, and give the paths that this changes.

        Text that does not parse raises `SourceError`, and the file keeps the text that it had.
        """
        before, text = self.text_of(path), with_plain_newlines(text)
        self._set(path, text)
        try:
            _ = self.project.file(path).tree
        except SourceError:
            self._set(path, before or "")
            raise
        return set() if text == before else self._engine.forget(path)

    def reread(self, path: str) -> set[str]:
        """Use what is on disk, and give the paths that this changes."""
        before = self._unsaved.pop(path, None)
        self.project.forget(path)
        return set() if before is not None and self.text_of(path) == before else self._engine.forget(path)

    @contextlib.contextmanager
    def trying(self, path: str, text: str) -> Iterator[None]:
        """Give a file another text for a while. Raises `SourceError`."""
        before = self._unsaved.get(path)
        try:
            self.edit(path, text)
            yield
        finally:
            if before is None:
                self.reread(path)
            else:
                self.edit(path, before)

    def check(self, path: str) -> Outcome:
        try:
            file = self.project.file(path)
            return self._engine.check(file, SHAPE_DOC in self.sources.codes, shows_docstrings=_states_shapes(file.tree))
        except SourceError as error:
            return SourceError(error.path, error.line, error.message)  # Without the traceback, which holds the project.
        except Exception as error:
            if os.environ.get("TYPEDTENSOR_RAISE_FAULTS"):
                raise
            self.start_afresh()
            return unchecked(path, f"{type(error).__name__}: {error}")

    def release(self, path: str) -> None:
        """Free a file that is not likely to be checked again soon."""
        self._engine.release(self.project.file(path))
        if self.project.parsed_size() > _HELD_CHARACTERS:
            self.start_afresh()

    def _set(self, path: str, text: str) -> None:
        self._unsaved[path] = text
        self.project.set_text(path, text)


def _states_shapes(owner: ast.Module | ast.ClassDef) -> bool:
    """Whether a docstring gives a shape. Reading docstrings doubles the time of a check, and most give none."""
    for node in owner.body:
        parameters, attributes, results = read_docstring(node)
        if any(stated and stated.shapes for stated in (*parameters.values(), *attributes.values(), *results)):
            return True
        if isinstance(node, ast.ClassDef) and _states_shapes(node):
            return True
    return False
