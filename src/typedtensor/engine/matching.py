"""`match` statements."""

import ast

from typedtensor.engine import names
from typedtensor.engine.conditions import branch
from typedtensor.engine.frame import ON_FLAG, ON_SHAPES, Call, Frame
from typedtensor.values.kinds import LOST, Array, External, Items, Untracked, Value
from typedtensor.values.objects import ListObject
from typedtensor.values.substitution import sizes_in


def run_match(frame: Frame, node: ast.Match) -> None:
    run = frame.run
    subject = frame.evaluate(node.subject)
    if type(subject) is not Array:
        run.facts = run.facts.forget(sizes_in(subject))
    unmatched, ends, is_undecided = run.snapshot(), [], False
    jumps = frame.jumps + frame.skips
    doubt = ON_SHAPES if type(subject) is Untracked and subject.guards is not None else ON_FLAG
    for case in node.cases:
        run.restore(unmatched)
        matches = _enter(frame, case.pattern, subject) if unmatched else False
        if matches is False:
            continue
        if case.guard is not None:
            outcome = branch(frame, case.guard)
            matches, doubt = None if outcome.when_false else matches, max(doubt, outcome.doubt)
            run.restore(outcome.when_true)
        is_undecided |= matches is None
        if is_undecided:
            with frame.doubting(doubt):
                frame.execute(case.body)
        else:
            frame.execute(case.body)
        ends.append(run.snapshot())
        unmatched = None if matches else unmatched
    run.restore(unmatched)
    run.merge_all(ends)
    if is_undecided and frame.jumps + frame.skips != jumps:
        frame.doubt = max(frame.doubt, doubt)  # What follows is reached only in some cases.


def _enter(frame: Frame, pattern: ast.pattern, subject: Value) -> bool | None:
    """Bind a pattern's names, and say whether it matches, if that is known."""
    if type(pattern) is ast.MatchAs:
        _capture(frame, pattern, pattern.name, subject)
        return True if pattern.pattern is None else _enter(frame, pattern.pattern, subject)
    if type(pattern) is ast.MatchValue and type(subject) is not Array:
        return frame.truth(frame.compare("==", subject, frame.evaluate(pattern.value), pattern), pattern)
    if type(pattern) is ast.MatchSingleton:
        return frame.truth(frame.compare("is", subject, frame.evaluate(ast.Constant(pattern.value)), pattern), pattern)
    if type(pattern) is ast.MatchOr:
        matches = [_enter(frame, option, subject) for option in pattern.patterns]
        _capture_unknowns(frame, pattern, subject)  # Any option may be the one that binds the names.
        return True if True in matches else None if None in matches else False
    if type(pattern) is ast.MatchSequence and (subject is None or type(subject) in (str, int, Array)):
        return False
    content = subject.content if type(subject) is ListObject else subject
    if type(pattern) is ast.MatchSequence and type(content) is Items:
        count, has_star = len(pattern.patterns), ast.MatchStar in map(type, pattern.patterns)
        if len(content.items) < count - 1 if has_star else len(content.items) != count:
            return False
        if not has_star:
            matches = [_enter(frame, *pair) for pair in zip(pattern.patterns, content.items, strict=True)]
            return False if False in matches else None if None in matches else True
    known = None
    if type(pattern) is ast.MatchClass:
        test = Call(pattern, (subject, frame.evaluate(pattern.cls)))
        known = frame.truth(frame.call(External("builtins.isinstance"), test), pattern)
        known = None if known and (pattern.patterns or pattern.kwd_patterns) else known
    _capture_unknowns(frame, pattern, subject)
    return known


def _capture_unknowns(frame: Frame, pattern: ast.pattern, subject: Value) -> None:
    for part in ast.walk(pattern):
        if name := getattr(part, "name", None) or getattr(part, "rest", None):
            frame.run.escape(subject)
            _capture(frame, part, name, LOST)


def _capture(frame: Frame, node: ast.AST, name: str | None, value: Value) -> None:
    if name is not None:
        names.store(frame, name, value, node)
