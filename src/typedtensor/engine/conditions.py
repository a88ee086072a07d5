"""What a condition says about the two paths that follow it."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Final, TypeVar

from typedtensor.engine import contracts, names
from typedtensor.engine.comparisons import OPPOSITES, ORDERS, SYMBOLS, flag, is_about_data
from typedtensor.engine.frame import ON_DATA, ON_FLAG, ON_SHAPES, Call, Frame
from typedtensor.engine.measuring import learn_size, measured_by
from typedtensor.engine.memory import State
from typedtensor.engine.unknowns import shows_shapes
from typedtensor.libraries import library_of
from typedtensor.libraries.operands import is_scalar
from typedtensor.libraries.type_names import SCALAR_TEST
from typedtensor.shapes.dims import ANY_SHAPE, Pattern, Poly, show
from typedtensor.shapes.unify import split
from typedtensor.source.scopes import nodes_in
from typedtensor.values.joins import one_of
from typedtensor.values.kinds import SOME_BOOL, Array, External, History, Items, Number, OneOf, Sizes, Untracked, Value
from typedtensor.values.objects import Instance, ListObject
from typedtensor.values.sequences import as_shape, as_size
from typedtensor.values.substitution import sizes_in

T = TypeVar("T")

_ISINSTANCE: Final = External("builtins.isinstance")
_SIZELESS: Final = frozenset((Untracked, str, type(None)))


@dataclass(slots=True)
class Outcome:
    """The states in which a condition holds and does not, of which either may be unreachable."""

    when_true: State | None
    when_false: State | None
    doubt: int = ON_DATA
    value: Value = SOME_BOOL
    compared: str = ""
    """If it was decided by comparing integers or shapes, what they were."""

    @property
    def is_decided(self) -> bool:
        return self.when_true is None or self.when_false is None


def branch(frame: Frame, condition: ast.expr) -> Outcome:
    """Evaluate a condition. The current state is then either of the two."""
    if type(condition) is ast.UnaryOp and type(condition.op) is ast.Not:
        outcome = branch(frame, condition.operand)
        known = outcome.when_true is None if outcome.is_decided else None
        return Outcome(outcome.when_false, outcome.when_true, outcome.doubt, flag(known), outcome.compared)
    if type(condition) is ast.BoolOp:
        return _connect(frame, type(condition.op) is ast.And, partial(branch, frame), condition.values)
    if type(condition) is ast.Compare:
        return _compare_chain(frame, condition)
    value = frame.evaluate(condition)
    is_telling = type(condition) is ast.Call or type(value) is Poly or type(value) is OneOf
    outcome = _split(frame, condition, value, partial(_assume_truth, frame, condition, value) if is_telling else None)
    if not outcome.is_decided and type(condition) is ast.Call and type(value) is not Array:
        # One of NumPy's scalars and an array with no axes look alike here, but not to `isinstance`.
        for given in condition.args:
            if type(given) is ast.Name and type(subject := names.load(frame, given)) is Array and subject.shape == ():
                outcome.doubt = ON_SHAPES
    elif type(condition) is ast.Call and getattr(condition.func, "id", "") in ("all", "any") and frame.has_measured:
        outcome.compared = _shape_gone_through(frame, condition)
    return outcome


def _shape_gone_through(frame: Frame, condition: ast.Call) -> str:
    """For a test of each size of an array, as in `all(size > 1 for size in x.shape)`, what that shape is."""
    loops = (loop for argument in condition.args for loop in getattr(argument, "generators", ()))
    for source in (part for loop in loops for part in (loop.iter, *getattr(loop.iter, "args", ()))):  # As of `zip`.
        sizes = source.value if type(source) is ast.Subscript else source
        measured = measured_by(frame, sizes)
        if measured and type(measured[0]) is ast.Name and type(array := names.load(frame, measured[0])) is Array:
            return f"{measured[0].id} has shape {show(array.shape)}"
    return ""


def _split(frame: Frame, condition: ast.expr, value: Value, assume: Callable[[bool], None] | None) -> Outcome:
    """`assume` notes what follows from each answer, if anything may."""
    run = frame.run
    known = frame.truth(value, condition)
    if known is not None or not run.is_reachable:
        state = run.snapshot()
        return Outcome(state, None, value=value) if known else Outcome(None, state, value=value)
    doubt = ON_DATA if type(value) is Array and not value.history.is_about_counts else ON_FLAG
    if type(value) is Untracked and value.guards is not None:
        doubt, run.facts = ON_SHAPES, run.facts.forget(value.guards)
    elif doubt == ON_FLAG and not frame.given and _hands_over_shapes(frame, condition):
        doubt = ON_SHAPES
    before = run.snapshot()
    if assume is None:
        return Outcome(before, before, doubt, value)
    assume(False)
    when_false = run.snapshot()
    run.restore(before)
    assume(True)
    return Outcome(run.snapshot(), when_false, doubt, value)


def _hands_over_shapes(frame: Frame, condition: ast.expr) -> bool:
    """Whether a test gives known shapes to a function. Where there are no parameters, it has only one outcome."""
    calls = (part for part in nodes_in(condition) if isinstance(part, (ast.Call, ast.FormattedValue)))
    given = (part for call in calls for argument in getattr(call, "args", [call]) for part in nodes_in(argument))
    values = (frame.scope.slots.get(part.id) for part in given if type(part) is ast.Name)
    is_measured = any(measured_by(frame, part) for part in nodes_in(condition))
    return any((is_measured or type(value) is not Array) and shows_shapes(value) for value in values)


def _connect(frame: Frame, is_and: bool, test: Callable[[T], Outcome], parts: Iterable[T]) -> Outcome:
    run, stopped = frame.run, list[State]()
    result = Outcome(None, None)
    is_undecided = False
    for part in parts:
        if is_undecided:
            with frame.doubting(result.doubt):
                outcome = test(part)
        else:
            outcome = test(part)
        goes_on, stops = (outcome.when_true, outcome.when_false) if is_and else (outcome.when_false, outcome.when_true)
        is_undecided |= not outcome.is_decided
        result.doubt, result.compared = max(result.doubt, outcome.doubt), outcome.compared
        stopped += [stops] if stops is not None else []
        run.restore(goes_on)
        if goes_on is None:
            break
    goes_on = run.snapshot()
    run.is_reachable = False
    run.merge_all(stopped)
    if len(stopped) > 1:
        # After `is_scalar(x) or x.size == 1`, the size may be the only reason that the condition ever holds.
        tied = [name for state in stopped for name in state.facts.equalities if name not in run.facts.equalities]
        run.facts = run.facts.forget(tied)
    result.when_true, result.when_false = (goes_on, run.snapshot()) if is_and else (run.snapshot(), goes_on)
    return result


def evaluate_operand(frame: Frame, node: ast.expr) -> Value:
    """An operand of a comparison, where a set display is seen by no other code."""
    if type(node) is ast.Set and ast.Starred not in map(type, node.elts):
        return Items(tuple(map(frame.evaluate, node.elts)))
    return frame.evaluate(node)


def _compare_chain(frame: Frame, node: ast.Compare) -> Outcome:
    operands = [node.left, *node.comparators]
    values = [frame.evaluate(operands[0])]
    if len(operands) == 2:
        return _compare(frame, node, operands, values, 0)
    return _connect(frame, True, partial(_compare, frame, node, operands, values), range(len(node.ops)))


def _compare(frame: Frame, node: ast.Compare, operands: list[ast.expr], values: list[Value], place: int) -> Outcome:
    """One link of a chain. `values` has those of the operands so far, and gets the next."""
    symbol, sides = SYMBOLS[type(node.ops[place])], operands[place : place + 2]
    left, right = values[-1], evaluate_operand(frame, sides[1])
    values.append(right)
    value = frame.compare(symbol, left, right, node)
    if right is None and _is_declared_parameter(frame, sides[0], left):
        value, left = SOME_BOOL, OneOf((left, None))
    if frame.run.observer is not None and len(node.ops) == 1:
        frame.run.observer.record(frame, node, value)
    assume = partial(_relate, frame, symbol, sides, left, right) if _may_tell(symbol, left, right) else None
    outcome = _split(frame, node, value, assume)
    if outcome.is_decided and frame.has_measured and (one := _shown(left)) and (other := _shown(right)):
        outcome.compared = f"it compares {one} with {other}"
    if is_about_data(symbol, left, right):
        outcome.doubt = ON_DATA
    return outcome


def _may_tell(symbol: str, left: Value, right: Value) -> bool:
    """Whether anything may follow from the outcome of a comparison."""
    if type(left) is OneOf:
        return True
    if symbol in ORDERS:
        return type(left) is not Untracked and type(right) is not Untracked
    return symbol[:2] != "is" and not (type(left) in _SIZELESS and type(right) in _SIZELESS)


def _shown(value: Value) -> str | None:
    shape = as_shape(value.content if type(value) is ListObject else value)
    return str(value) if isinstance(value, (int, Poly)) else None if shape is None else show(shape)


def _is_declared_parameter(frame: Frame, node: ast.expr, value: Value) -> bool:
    """Code that tests a parameter for `None` does not believe its annotation, so neither does the engine."""
    is_given = type(node) is ast.Name and not frame.depth and frame.given.get(node.id) is value
    return is_given and value is not None and type(value) is not OneOf and type(value) is not Untracked


def _relate(frame: Frame, symbol: str, sides: list[ast.expr], left: Value, right: Value, holds: bool) -> None:
    run, symbol = frame.run, symbol if holds else OPPOSITES[symbol]
    if type(left) is OneOf and Instance not in map(type, (*left.members, right)) and type(right) is not Array:
        plain = [member for member in left.members if type(member) is not Array or symbol[:2] == "is"]
        ruled_out = [
            one for one in plain if frame.truth(frame.compare(symbol, one, right, sides[0]), sides[0]) is False
        ]
        _keep(frame, sides[0], [member for member in left.members if member not in ruled_out])
    elif type(left) is OneOf and right is None:
        _keep(frame, sides[0], [member for member in left.members if (member is None) == (symbol in ("is", "=="))])
    elif symbol[:2] == "is" or any(type(side) is Array and side.shape != () for side in (left, right)):
        return
    elif symbol == "==":
        _equate(frame, left, right)
        learn_size(frame, sides[0], right)
        learn_size(frame, sides[1], left)
    elif symbol == "in":
        run.facts = run.facts.forget((*sizes_in(left), *sizes_in(right)))
    elif symbol in ORDERS and (one := as_size(left)) is not None and (other := as_size(right)) is not None:
        gap = one - other if symbol[0] == ">" else other - one
        run.facts = run.facts.assume_not_negative(gap if symbol[1:] else gap - 1)


def _equate(frame: Frame, first: Value, second: Value) -> None:
    run = frame.run
    one, other = as_shape(first), as_shape(second)
    if isinstance(first, (int, Poly)) and isinstance(second, (int, Poly)):
        run.facts = run.facts.assume_zero(first - second)
    elif one is not None and other is not None:
        equate_shapes(frame, one, other)
    elif isinstance(first, Items) and isinstance(second, Items):
        for pair in zip(first.items, second.items, strict=False):
            _equate(frame, *pair)
    else:
        run.facts = run.facts.forget((*sizes_in(first), *sizes_in(second)))


def equate_shapes(frame: Frame, first: Pattern, second: Pattern) -> None:
    run = frame.run
    if split(first)[1] or split(second)[1]:
        if first != second:
            run.facts = run.facts.forget(sizes_in(Sizes(first + second)))
        return
    for one, other in zip(first, second, strict=False):
        if isinstance(one, (int, Poly)) and isinstance(other, (int, Poly)):
            run.facts = run.facts.assume_zero(one - other)
        else:
            run.facts = run.facts.forget(sizes_in(Sizes((one, other))))


def _assume_truth(frame: Frame, condition: ast.expr, value: Value, holds: bool) -> None:
    if type(value) is Poly and not holds:
        frame.run.facts = frame.run.facts.assume_zero(value)
    elif type(value) is OneOf:
        truths = [None if type(member) is Instance else frame.truth(member, condition) for member in value.members]
        _keep(
            frame, condition, [one for one, known in zip(value.members, truths, strict=True) if known in (holds, None)]
        )
    elif type(condition) is ast.Call and len(condition.args) == 2 and _is_reference(condition.args[0]):
        _assume_instance(frame, condition, holds)
    elif frame.run.docstrings is not None and type(condition) is ast.Call and len(condition.args) == 1:
        _assume_scalar(frame, condition, holds)
    if holds and type(value) is Untracked and type(condition) is ast.Call:
        shaped = contracts.tested_array(frame, condition)
        if shaped is not None and _is_reference(condition.args[0]):
            _keep(frame, condition.args[0], [shaped])


def _assume_instance(frame: Frame, call: ast.Call, holds: bool) -> None:
    if type(call.func) is not ast.Name or names.load(frame, call.func) != _ISINSTANCE:
        return
    subject = frame.evaluate_in(frame.scope, call.args[0])
    if type(subject) is not OneOf and not (holds and type(subject) is Untracked):
        return
    classes = frame.evaluate_in(frame.scope, call.args[1])
    if type(subject) is OneOf:
        answers = [frame.truth(frame.call(_ISINSTANCE, Call(call, (one, classes))), call) for one in subject.members]
        kept = [one for one, known in zip(subject.members, answers, strict=True) if known in (holds, None)]
        _keep(frame, call.args[0], kept)
    elif type(subject) is Untracked and type(classes) is External:
        library = library_of(classes.name)
        if library is not None and classes.name in library.array_classes:
            history = History(frame.run.modules.reshapes, subject.reasons, is_assumed=True)
            _keep(frame, call.args[0], [Array(ANY_SHAPE, None, library.array_classes[classes.name], history)])


def _assume_scalar(frame: Frame, call: ast.Call, holds: bool) -> None:
    """Tell apart the alternatives of a docstring's "array or scalar", or take the test's word where it is silent."""
    if not (_is_reference(call.func) and _is_reference(call.args[0])):
        return
    test, subject = (frame.evaluate_in(frame.scope, part) for part in (call.func, call.args[0]))
    if test != External(SCALAR_TEST):
        return
    if type(subject) is Untracked and holds:
        _keep(frame, call.args[0], [Number("float64", None, is_hinted=True)])
    elif type(subject) is OneOf:
        ruled_out = (lambda one: type(one) is Array and one.shape != ()) if holds else is_scalar
        _keep(frame, call.args[0], [one for one in subject.members if not ruled_out(one)])


def _is_reference(node: ast.expr) -> bool:
    return type(node) is ast.Name or (type(node) is ast.Attribute and type(node.value) is ast.Name)


def _keep(frame: Frame, node: ast.expr, members: list[Value]) -> None:
    names.refine(frame, node, one_of(members))
