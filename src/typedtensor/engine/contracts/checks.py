"""Holding values against declared types, and reporting how that went."""

import ast
from collections.abc import Iterable
from typing import Final, Literal, NamedTuple

from typedtensor.engine.contracts.conformance import Conformer, Fit, result_of
from typedtensor.engine.contracts.description import value_of
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.results import SHAPE, Note, place_of
from typedtensor.notation.forms import CallableType, Declared, Spread
from typedtensor.shapes.dims import show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.nesting import fixed
from typedtensor.shapes.unify import Mismatch, fits
from typedtensor.values.kinds import Reason, Value
from typedtensor.values.objects import Function

_RAISED: Final = frozenset(("ValueError", "IndexError", "TypeError", "ShapeError"))
"""What a broken contract leads to, under `checked` or in the code that relies on it."""


class Claim(NamedTuple):
    """That a value has a type. `source` names the value in a message, and `node` is its expression."""

    declared: Declared
    value: Value
    source: str
    node: ast.AST | None = None


class ReportedError(Exception):
    """A function that was tried against a `Callable` has failed, and has said so itself."""


def solve(frame: Frame, claims: Iterable[Claim], call: ast.AST) -> tuple[Conformer, list[Fit]]:
    """Raises `Mismatch` or `ReportedError` unless all the claims can hold at once."""
    conformer = Conformer(frame)
    outcomes = [conformer.meet(claim.declared, claim.value, claim.source) for claim in claims]
    conformer.finish()
    for declared, function, source in list(conformer.callbacks):
        _try_callback(frame, conformer, declared, function, source, call)
    conformer.finish()
    return conformer, outcomes


def _try_callback(
    frame: Frame, conformer: Conformer, declared: CallableType, function: Value, source: str, node: ast.AST
) -> None:
    """Call a function on values of the declared types, and undo what it does."""
    run = frame.run
    if declared.parameters is None or any(isinstance(typ, Spread) for typ in declared.parameters):
        return
    before, failure_count = run.snapshot(), len(run.result.failures)
    try:
        reason = reason_at(frame, "parameter", source, node)
        arguments = tuple(value_of(frame, conformer.solved(typ), reason) for typ in declared.parameters)
        result = frame.call(function, Call(node, arguments))
        if len(run.result.failures) > failure_count:
            raise ReportedError
        if run.is_reachable:
            conformer.meet(declared.result, result, result_of(source))
    finally:
        run.restore(before)


def check(frame: Frame, claims: list[Claim], node: ast.AST) -> Conformer | None:
    """The solution of some claims. If they have none, that is reported at `node`."""
    try:
        conformer, outcomes = solve(frame, claims, node)
    except (Mismatch, ReportedError) as error:
        if isinstance(error, Mismatch):
            report(frame, node, with_hint(error))
        record(frame, claims, [Fit.UNCHECKED] * len(claims))
        return None
    record(frame, claims, outcomes)
    return conformer


def report(frame: Frame, node: ast.AST, error: ShapeError, notes: tuple[Note, ...] = ()) -> None:
    """Unlike a failing operation, a broken annotation need not stop the program, so the path goes on."""
    if not frame.run.is_caught(_RAISED):
        frame.report(node, SHAPE, str(error), error.hint, notes)


def with_hint(mismatch: Mismatch) -> ShapeError:
    declared, actual = mismatch.declared, mismatch.actual
    turned = fixed(actual[::-1]) if isinstance(actual, tuple) and len(actual) == 2 else None
    if isinstance(declared, tuple) and turned is not None and fits(declared, turned):
        return ShapeError(str(mismatch), f"Transposing it would give {show(turned)}")
    return mismatch


def record(frame: Frame, claims: list[Claim], outcomes: list[Fit]) -> None:
    """Note how well the values of some expressions fit. What counts for each is the worst of all its evaluations."""
    run = frame.run
    if frame.depth or not run.is_reachable:
        return
    for claim, outcome in zip(claims, outcomes, strict=True):
        if claim.node is None:
            continue
        place = place_of(frame.path, claim.node)
        earlier = run.notes.get((Fit, place))
        run.notes[Fit, place] = worst = min(outcome, earlier) if isinstance(earlier, Fit) else outcome
        for places, least in ((run.result.verified, Fit.WHOLLY), (run.result.fitted, Fit.SHAPES)):
            (places.add if worst >= least else places.discard)(place)


def parameter_reason(function: Function, parameter: ast.arg) -> Reason:
    owner = f"{function.cls.name}." if function.cls else ""
    name = f"{parameter.arg} of {owner}{function.name}"
    return Reason("parameter", name, function.scope.module.path, parameter.lineno)


def reason_at(
    frame: Frame, kind: Literal["parameter", "attribute", "variable", "return"], name: str, node: ast.AST
) -> Reason:
    return Reason(kind, name, frame.path, getattr(node, "lineno", 1))
