"""Holding what the engine claims of a program against a recording of its runs."""

from collections import defaultdict
from typing import NamedTuple

from typedtensor.engine.checker import Engine
from typedtensor.engine.diagnostics import Diagnoser
from typedtensor.engine.results import Place
from typedtensor.shapes.dims import ANY_AXES, Poly, VariadicDim, show
from typedtensor.shapes.unify import split
from typedtensor.source.project import Project
from typedtensor.values.kinds import Array, Items, Number, OneOf, Repeated


class Audit(NamedTuple):
    problems: list[str]
    """Each starts with "wrong", "false alarm" or "fault"."""
    exact: int
    """How many of the arrays were given every shape that they had."""
    arrays: int
    ranked: int
    """How many of them were given a rank, and so could have been contradicted."""


def audit(folder, recording):
    project = Project([str(folder)])
    engine = Engine(project, observes=True)
    results = {path: engine.check(project.file(folder / path)) for path in recording.files}
    problems = [f"fault: {fault}" for result in results.values() for fault in result.faults]
    errors = Diagnoser(project).diagnose(failure for result in results.values() for failure in result.failures)
    problems += [f"false alarm: {error.place.path}:{error.place.line}: {error.message}" for error in errors]

    known = defaultdict(set)
    for result in results.values():
        for place, observation in result.observations.items():
            known[place].update(observation.seen)
            known[place].update(value.shape for value in observation.values if isinstance(value, Array))

    def place_of(span):
        return Place(str(folder / span.path), *span[1:])

    for span, shapes in recording.shapes.items():
        observation = results[span.path].observations.get(place_of(span))
        if observation and observation.values:
            claim = OneOf(tuple(observation.values))
            if refuted := sorted(shape for shape in shapes if not allows(claim, shape)):
                said = " or ".join(show(v.shape) if isinstance(v, Array) else repr(v) for v in claim.members)
                problems.append(f"wrong: {span.path}:{span.line}:{span.column} is {refuted[0]}, not {said}")
    arrays = recording.arrays()
    exact = sum(shapes <= known[place_of(span)] for span, shapes in arrays.items())
    ranked = sum(any(ANY_AXES not in shape for shape in known[place_of(span)]) for span in arrays)
    return Audit(problems, exact, len(arrays), ranked)


def allows(value, shape):
    """Whether something that the engine describes so can be an array of this shape, or for `()` a number."""
    match value:
        case OneOf(members):
            return any(allows(member, shape) for member in members)
        case Array(pattern):
            return fits(pattern, shape)
        case Number() | int() | Poly():
            return shape == ()
        case None | str() | Items() | Repeated():
            return False
    return True


def fits(pattern, shape):
    """A symbolic size may be any, but is the same on all the axes that have it."""
    head, run, tail = split(pattern)
    spare = len(shape) - len(head) - len(tail)
    if spare < 0 or (spare and not isinstance(run, VariadicDim)):
        return False
    meanings = {}
    return all(
        meanings.setdefault(dim, size) == size if isinstance(dim, Poly) else not isinstance(dim, int) or dim == size
        for dim, size in zip((*head, *tail), shape[: len(head)] + shape[len(head) + spare :], strict=True)
    )
