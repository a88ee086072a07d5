"""Checking all that a command asks for, and gathering what was found."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Final, NamedTuple

from typedtensor.command.checking import Outcome, check_in_turn, prepare_process
from typedtensor.command.discovery import Sources, find_sources
from typedtensor.command.messages import Message, PathNames, of_diagnostic, of_fault, of_refused_call, of_source_error
from typedtensor.command.options import Options
from typedtensor.command.progress import Progress
from typedtensor.engine.diagnostics import Diagnoser
from typedtensor.engine.expression_shapes import ShapeTable
from typedtensor.engine.results import Failure, Fault
from typedtensor.source.environment import usable_cores
from typedtensor.source.files import SourceError
from typedtensor.source.project import Project

BYTES_FOR_A_WORKER: Final = 150_000
"""With less source than this for each, starting processes takes about as long as they save."""


class Findings(NamedTuple):
    sources: Sources
    project: Project
    names: PathNames
    errors: list[Message]
    """By file and line."""
    shapes: ShapeTable


def check_all(options: Options, observes: bool) -> Findings:
    """`observes` is whether the shapes of expressions are wanted. Raises `UsageError`."""
    sources, shapes = find_sources(options), ShapeTable()
    project = sources.new_project()
    names = PathNames(options.paths, project)
    failures: list[Failure] = []
    faults: set[Fault] = set()
    errors: list[Message] = []
    prepare_process()
    with Progress(len(sources.paths)) as progress:
        for outcome in _outcomes(sources, observes, options.jobs):
            if isinstance(outcome, SourceError):
                errors.append(of_source_error(outcome, names))
            else:
                failures += outcome.failures
                errors += (of_refused_call(note, names) for note in outcome.refused_calls)
                faults.update(outcome.faults)
                shapes.add(outcome)
            progress.advance(names.show(outcome.path))
    errors += (of_fault(fault, names) for fault in sorted(faults))
    errors += (of_diagnostic(diagnostic, names) for diagnostic in Diagnoser(project, options.codes).diagnose(failures))
    return Findings(sources, project, names, sorted(errors, key=lambda error: (error.path, error.line)), shapes)


def _outcomes(sources: Sources, observes: bool, jobs: int | None) -> Iterator[Outcome]:
    count = min(jobs or _worthwhile_workers(sources), len(sources.paths))
    if count <= 1:
        return check_in_turn(sources, observes)
    from typedtensor.command.workers import check_in_workers

    return check_in_workers(sources, observes, count)


def _worthwhile_workers(sources: Sources) -> int:
    size = 0
    for path in sources.paths:
        with contextlib.suppress(OSError):  # It is reported when the file is read.
            size += os.path.getsize(path)
    return min(usable_cores(), size // BYTES_FOR_A_WORKER)
