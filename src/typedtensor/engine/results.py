"""What the engine finds in a file. All of it can be pickled, so that files can be checked in other processes."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Final, NamedTuple

from typedtensor.shapes.dims import Pattern
from typedtensor.values.kinds import Reason, Value

SHAPE: Final = "shape"
SHAPE_INDEX: Final = "shape-index"
SHAPE_BROADCAST: Final = "shape-broadcast"
SHAPE_ORDER: Final = "shape-order"
SHAPE_DOC: Final = "shape-doc"
CODES: Final = {SHAPE: True, SHAPE_INDEX: True, SHAPE_ORDER: True, SHAPE_BROADCAST: False, SHAPE_DOC: False}
"""Each error code, and whether it is on by default. `engine.diagnostics` selects among those that are found."""


_extent_of: Final = attrgetter("lineno", "col_offset", "end_lineno", "end_col_offset")


class Place(NamedTuple):
    """A stretch of source, as `ast` counts: lines from 1, and columns in UTF-8 bytes from 0."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int


def place_of(path: str, node: ast.AST) -> Place:
    try:
        return tuple.__new__(Place, (path, *_extent_of(node)))  # Twice as fast as calling the class.
    except AttributeError:  # A module has no position, nor has a node that was made up.
        return Place(path, 1, 0, 1, 0)


class Step(NamedTuple):
    """A call on the way to a failure, or the operation that fails, with the function that it is in."""

    place: Place
    function: str
    """Such as "Net.forward". Empty at a module's top level."""


class Note(NamedTuple):
    place: Place
    text: str


class Failure(NamedTuple):
    """An operation that fails when a function or a top level is run on its own."""

    code: str
    message: str
    hint: str | None
    steps: tuple[Step, ...]
    """From the function that was run, down through each followed call, to the operation."""
    notes: tuple[Note, ...] = ()
    """Such as where a clashing size was set."""


@dataclass(slots=True)
class Observation:
    """The values of one expression, or of one name that is assigned or is a parameter."""

    values: list[Value] = field(default_factory=list)
    """The distinct values that it has when its function is run on its own. They hold no `Reference`."""
    reasons: tuple[Reason, ...] = ()
    """Why those are not fully known."""
    seen: dict[Pattern, Place] = field(default_factory=dict)
    """The shapes that it has in followed calls, each with the outermost call that first gave it."""
    is_target: bool = False


class Fault(NamedTuple):
    """An exception in the engine itself, which left a function unchecked."""

    place: Place
    description: str


@dataclass(slots=True)
class FileResult:
    """What running a file's top level and each of its functions found, in that file and in those that it calls."""

    path: str
    failures: list[Failure] = field(default_factory=list)
    observations: dict[Place, Observation] = field(default_factory=dict)
    verified: set[Place] = field(default_factory=set)
    """The values that were held against a declared shape and found to fit, element type included."""
    fitted: set[Place] = field(default_factory=set)
    """The same, where only the shape is vouched for."""
    faults: list[Fault] = field(default_factory=list)
    dependencies: set[str] = field(default_factory=set)
    """The paths of the other files that were read."""
    searched_folders: set[str] = field(default_factory=set)
    """The folders in which a new file could change this result."""
    refused_calls: list[Note] = field(default_factory=list)
    """What is wrong with the calls that the user has given for the file, such as a name that it does not define."""
