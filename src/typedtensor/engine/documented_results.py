"""Adding what a run that reads docstrings has found to a file's ordinary result, which it never contradicts."""

from typedtensor.engine.results import CODES, SHAPE_DOC, FileResult, Observation
from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, Poly
from typedtensor.values.array_likes import converted
from typedtensor.values.joins import members_of
from typedtensor.values.kinds import Array, Number, Reason, Value


def add_failures(ordinary: FileResult, documented: FileResult) -> None:
    """An operation that fails without docstrings keeps its error. Any other rests on them."""
    failing = {failure.steps[-1].place for failure in ordinary.failures}
    ordinary.failures += [
        failure._replace(code=SHAPE_DOC)
        for failure in documented.failures
        if CODES[failure.code] and failure.steps[-1].place not in failing
    ]
    ordinary.faults += [fault for fault in documented.faults if fault not in ordinary.faults]
    ordinary.dependencies |= documented.dependencies
    ordinary.searched_folders |= documented.searched_folders


def add_observations(ordinary: FileResult, documented: FileResult) -> None:
    """An expression takes its shape from docstrings only if they tell more of it."""
    for place, found in documented.observations.items():
        known = ordinary.observations.setdefault(place, Observation(is_target=found.is_target))
        if _vagueness(found.values) < _vagueness(known.values):
            known.values, known.reasons = found.values, found.reasons or _reasons_left(known, found)
        if not known.seen or all(ANY_AXES in shape for shape in known.seen):
            known.seen = found.seen or known.seen


def _reasons_left(known: Observation, found: Observation) -> tuple[Reason, ...]:
    return known.reasons if any(_vagueness(found.values)) else ()


def _vagueness(values: list[Value]) -> tuple[int, int]:
    """How little is known of the number of axes, and then how many sizes are unknown."""
    members = [converted(member) or member for value in values for member in members_of(value) if member is not None]
    return max(map(_vagueness_of, members), default=(3, 0))


def _vagueness_of(value: Value) -> tuple[int, int]:
    if type(value) is Array:
        return (ANY_AXES in value.shape) + (value.shape == ANY_SHAPE), value.shape.count(UNKNOWN)
    return (0, 0) if isinstance(value, (int, Poly)) else (0, 1) if type(value) is Number else (3, 0)
