"""What the thread that checks hands to the one that answers the editor. Neither changes it afterwards."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from typedtensor.engine.expression_shapes import ExpressionShape
from typedtensor.engine.results import Note, Place
from typedtensor.source.files import SourceFile


class Problem(NamedTuple):
    """A shape error, a file that cannot be read, or a fault in the engine."""

    place: Place
    code: str
    message: str
    notes: tuple[Note, ...] = ()


class FileShapes(NamedTuple):
    arrays: Sequence[ExpressionShape]
    files: Mapping[str, SourceFile]
    """The file itself, and those of the calls and reasons, as they were when they were checked."""


class Snapshot(NamedTuple):
    problems: Mapping[str, Sequence[Problem]]
    files: Mapping[str, SourceFile]
    """Those that the problems speak of, as they were when they were checked."""
    shapes: Mapping[str, FileShapes]
    """Of the open files."""
    waiting: frozenset[str]
    """The files that are still to be checked, of which this says nothing."""
    unparsed: Mapping[str, Problem]
    """The open files whose last good text was checked. The places of these problems are in the editor's text."""


class Repair(NamedTuple):
    problem: Problem
    title: str
    edits: Sequence[tuple[Place, str]]
    """Stretches of one file, in order, each with the text that replaces it."""
    text: str
    """That file's text before."""
