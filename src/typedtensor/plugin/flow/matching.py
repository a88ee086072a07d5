"""The patterns of `match` statements."""

from mypy.nodes import NameExpr
from mypy.patterns import (
    AsPattern,
    ClassPattern,
    MappingPattern,
    OrPattern,
    Pattern,
    SequencePattern,
    StarredPattern,
    ValuePattern,
)

from typedtensor.plugin.flow.assignment import assign
from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.guards import compare, truth
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import Items, Value


def enter_case(frame: Frame, pattern: Pattern, subject: Value) -> bool | None:
    """Bind a pattern's names, and say whether it matches, if that is known."""
    if isinstance(pattern, AsPattern):
        _capture(frame, pattern.name, subject if pattern.pattern is None else UNKNOWN)
        return True if pattern.pattern is None else enter_case(frame, pattern.pattern, subject)
    if isinstance(pattern, ValuePattern):
        return truth(compare("==", subject, frame.evaluate(pattern.expr)))
    if isinstance(pattern, OrPattern):
        matches = [enter_case(frame, option, subject) for option in pattern.patterns]
        for option in pattern.patterns:  # Any option may be the one that binds the names.
            enter_case(frame, option, UNKNOWN)
        return True if True in matches else None if None in matches else False
    if isinstance(pattern, SequencePattern):
        return _enter_sequence(frame, pattern, subject)
    if isinstance(pattern, StarredPattern):
        _capture(frame, pattern.capture, UNKNOWN)
    elif isinstance(pattern, MappingPattern):
        _capture(frame, pattern.rest, UNKNOWN)
        for inner in pattern.values:
            enter_case(frame, inner, UNKNOWN)
    elif isinstance(pattern, ClassPattern):
        for inner in (*pattern.positionals, *pattern.keyword_values):
            enter_case(frame, inner, UNKNOWN)
    return None


def _enter_sequence(frame: Frame, pattern: SequencePattern, subject: Value) -> bool | None:
    count = len(pattern.patterns)
    has_star = any(isinstance(inner, StarredPattern) for inner in pattern.patterns)
    items = subject.items if isinstance(subject, Items) else None
    if items is not None and len(items) == count and not has_star:
        matches = [enter_case(frame, inner, item) for inner, item in zip(pattern.patterns, items, strict=True)]
        return False if False in matches else None if None in matches else True
    for inner in pattern.patterns:
        enter_case(frame, inner, UNKNOWN)
    return False if items is not None and (len(items) < count - 1 or not has_star) else None


def _capture(frame: Frame, name: NameExpr | None, value: Value) -> None:
    if name is not None:
        assign(frame, name, value, name)
