"""The values of literals, displays, comprehensions and the other plain expressions."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any, Final

from typedtensor.engine import comparisons, contracts, names, operators
from typedtensor.engine.calls import evaluate_call
from typedtensor.engine.classes import make_function
from typedtensor.engine.conditions import branch, evaluate_operand
from typedtensor.engine.dictionaries import entries_of, is_key, updated, with_entry
from typedtensor.engine.frame import ON_DATA, ON_SHAPES, Call, Frame
from typedtensor.engine.loops import run_for
from typedtensor.engine.memory import State
from typedtensor.engine.sequences import concatenate, item_of
from typedtensor.engine.streams import has_effects, watch_code
from typedtensor.values.joins import without
from typedtensor.values.kinds import (
    FALSE,
    LOST,
    SOME_BOOL,
    SOME_TEXT,
    TRUE,
    Array,
    External,
    Items,
    Number,
    Repeated,
    Sizes,
    Slice,
    Untracked,
    Value,
)
from typedtensor.values.objects import CONTENT, Cell, Entries, Scope, Subscripted, TypeVariable
from typedtensor.values.sequences import as_kind, from_size
from typedtensor.values.substitution import sizes_in

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def _constant(frame: Frame, node: ast.Constant) -> Value:
    value = node.value
    if type(value) is str or value is None or value is ...:
        return value
    if type(value) is int:
        return from_size(value)
    if type(value) is bool:
        return TRUE if value else FALSE
    if type(value) is float or type(value) is complex:
        return Number("float64" if type(value) is float else "complex128", value)
    return LOST


def _text(frame: Frame, node: ast.JoinedStr) -> Value:
    parts = [frame.evaluate(part) for part in node.values]
    return "".join(map(str, parts)) if all(type(part) is str for part in parts) else SOME_TEXT


def _formatted(frame: Frame, node: ast.FormattedValue) -> Value:
    value = frame.evaluate(node.value)
    return str(value) if type(value) in (int, str) and node.conversion == -1 and not node.format_spec else SOME_TEXT


def _attribute(frame: Frame, node: ast.Attribute) -> Value:
    value = frame.attribute(frame.evaluate(node.value), node.attr, node)
    facts = frame.run.facts
    return facts.narrow(value) if facts.equalities or facts.reshapes else value


def _subscript(frame: Frame, node: ast.Subscript) -> Value:
    return frame.run.facts.narrow(frame.subscript(frame.evaluate(node.value), frame.evaluate(node.slice), node))


def _slice(frame: Frame, node: ast.Slice) -> Value:
    return Slice(*map(frame.evaluate_optional, (node.lower, node.upper, node.step)))


def _display(frame: Frame, node: ast.Tuple | ast.List) -> Value:
    is_list, elements = type(node) is ast.List, node.elts
    items: Value
    if ast.Starred in map(type, elements):
        items = concatenate(frame, [_spread(frame, item) for item in elements], is_list)
    else:
        items = Items(tuple([frame.evaluate(item) for item in elements]), is_list)
    return frame.run.new_list(items) if is_list and isinstance(items, (Items, Repeated)) else items


def _spread(frame: Frame, item: ast.expr) -> Value:
    if type(item) is not ast.Starred:
        return Items((frame.evaluate(item),))
    value = frame.evaluate(item.value)
    if isinstance(value, (TypeVariable, Subscripted)):
        return Items((Subscripted(External("typing.Unpack"), (value,)),))
    return value if type(value) is Sizes else frame.iterate(value, item.value)


def _starred(frame: Frame, node: ast.Starred) -> Value:
    """In the annotation `*args: *Ts`."""
    return Subscripted(External("typing.Unpack"), (frame.evaluate(node.value),))


def _set(frame: Frame, node: ast.Set) -> Value:
    items = [frame.evaluate(item.value if type(item) is ast.Starred else item) for item in node.elts]
    return _make_set(frame, node, Items(tuple(items)))


def _make_set(frame: Frame, node: ast.AST, items: Value) -> Value:
    return frame.call(External("builtins.set"), Call(node, (items,)))


def _dictionary(frame: Frame, node: ast.Dict) -> Value:
    entries, known = Entries({}), dict[Value, Value]()
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        key, value = frame.evaluate_optional(key_node), frame.evaluate(value_node)
        if key_node is not None and is_key(key):
            known[key] = value
            continue
        entries, known = updated(frame, entries, Entries(known)), {}
        if key_node is not None:
            entries = with_entry(frame, entries, key, value)
        elif (added := entries_of(frame, value, value_node)) is not None:
            entries = updated(frame, entries, added)
        else:
            frame.run.escape(value)
            entries = with_entry(frame, entries, LOST, LOST)
    return frame.run.new_dict(updated(frame, entries, Entries(known)))


def _comprehension(frame: Frame, node: Comprehension) -> Value:
    run = frame.run
    is_lazy = type(node) is ast.GeneratorExp and frame.wholly_read is not node
    is_partly_read = frame.partly_read is node
    first = frame.evaluate(node.generators[0].iter)
    before = run.snapshot()
    made = run.new_dict(Entries({})) if type(node) is ast.DictComp else run.new_list(Items((), True))

    observer, states = run.observer, [run.snapshot()]

    def add() -> None:
        # Python 3.15 has `{**each for ...}` and `[*each for ...]`.
        if isinstance(node, ast.DictComp):
            key = frame.evaluate(node.key)
            if node.value:
                frame.set_item(made, key, frame.evaluate(node.value), node)
            else:
                frame.call(External("builtins.dict.update"), Call(node, (made, key)))
        elif type(node.elt) is ast.Starred:
            frame.call(External("builtins.list.extend"), Call(node, (made, frame.evaluate(node.elt.value))))
        else:
            item = frame.evaluate(node.elt)
            run.update(made, CONTENT, concatenate(frame, [made.content, Items((item,))], is_list=True))
        if is_lazy:
            states.append(run.snapshot())
            frame.is_excused |= is_partly_read  # The item before may be the one that its reader was looking for.

    outer = frame.scope, frame.defining, frame.doubt, frame.is_tentative, frame.is_excused
    parent = frame.scope.parent if frame.defining is not None else frame.scope  # A class's names are not visible.
    frame.scope, frame.defining = Scope({}, node, parent), None
    frame.scope.owner = run.heap
    if type(node) is ast.GeneratorExp:
        # Its reader may stop early, and unless that is the call that it stands in, may start much later.
        is_kept = getattr(frame.statement, "value", None) is node
        frame.doubt, frame.is_tentative = max(frame.doubt, ON_SHAPES if is_kept else ON_DATA), True
        run.observer = None if is_kept else observer
    _generate(frame, node, 0, first, add)
    frame.scope.is_finished = not frame.scope.is_captured
    scope, run.observer = frame.scope, observer
    frame.scope, frame.defining, frame.doubt, frame.is_tentative, frame.is_excused = outer
    if not run.is_reachable and type(node) is ast.GeneratorExp:
        run.restore(before)
        return LOST
    if type(node) is ast.SetComp:
        return _make_set(frame, node, made)
    if type(node) is ast.GeneratorExp and not isinstance(made.content, Entries):
        items = as_kind(made.content, is_list=False)
        if not is_lazy:
            return run.new_stream(items)
        if before is not None and has_effects(run, before, scope):
            run.merge_all(reversed(states))  # Any number of its rounds may have run.
        return watch_code(run, run.new_stream(items), (first,), (node, frame.scope))
    return made


def _generate(frame: Frame, node: Comprehension, level: int, iterable: Value, add: Callable[[], None]) -> None:
    generator = node.generators[level]

    def inner() -> None:
        if level + 1 == len(node.generators):
            add()
        else:
            _generate(frame, node, level + 1, frame.evaluate(node.generators[level + 1].iter), add)

    def body(item: Value) -> None:
        frame.run.steps += 1
        frame.assign(generator.target, item, generator.iter)
        _filtered(frame, generator.ifs, inner)

    run_for(frame, node, generator.iter, LOST if generator.is_async else iterable, body)


def _filtered(frame: Frame, conditions: list[ast.expr], action: Callable[[], None]) -> None:
    if not conditions:
        action()
        return
    outcome = branch(frame, conditions[0])
    rest = partial(_filtered, frame, conditions[1:], action)
    _arms(frame, outcome.doubt, [(outcome.when_true, rest), (outcome.when_false, lambda: None)])


def _arms(frame: Frame, doubt: int, arms: list[tuple[State | None, Callable[[], Value]]]) -> Value:
    """The value of whichever path is taken."""
    run, reachable = frame.run, [(state, action) for state, action in arms if state is not None]
    if len(reachable) == 1:
        run.restore(reachable[0][0])
        return reachable[0][1]()
    outcomes = []
    with frame.doubting(doubt):
        for state, action in reachable:
            run.restore(state)
            value = action()
            outcomes.append((run.snapshot(), value))
    return frame.join_outcomes(outcomes)


def _conditional(frame: Frame, node: ast.IfExp) -> Value:
    outcome = branch(frame, node.test)
    arms = [(outcome.when_true, node.body), (outcome.when_false, node.orelse)]
    return _arms(frame, outcome.doubt, [(state, partial(frame.evaluate, arm)) for state, arm in arms])


def _short_circuit(frame: Frame, node: ast.BoolOp, place: int = 0) -> Value:
    if place == len(node.values) - 1:
        return frame.evaluate(node.values[place])
    outcome, is_and = branch(frame, node.values[place]), type(node.op) is ast.And
    goes_on, stops = (outcome.when_true, outcome.when_false) if is_and else (outcome.when_false, outcome.when_true)
    left = outcome.value if is_and else without(outcome.value, None)
    if type(node.values[place]) is ast.BoolOp:
        left = LOST
    rest = partial(_short_circuit, frame, node, place + 1)
    value = _arms(frame, outcome.doubt, [(stops, lambda: left), (goes_on, rest)])
    if goes_on is not None and stops is not None and type(frame.statement) is not ast.Expr:
        # The result may guard anything from here on.
        frame.run.facts = frame.run.facts.forget(goes_on.facts.equalities.keys() ^ stops.facts.equalities.keys())
    return value


def _unary(frame: Frame, node: ast.UnaryOp) -> Value:
    value = frame.evaluate(node.operand)
    if type(node.op) is not ast.Not:
        return operators.operate_on_one(frame, node.op, value, node)
    known = frame.truth(value, node)
    if known is None and type(value) is not Array:
        frame.run.facts = frame.run.facts.forget(sizes_in(value))
    if type(value) is Untracked and value.guards is not None:
        return value
    return comparisons.flag(None if known is None else not known)


def _binary(frame: Frame, node: ast.BinOp) -> Value:
    left, right = frame.evaluate(node.left), frame.evaluate(node.right)
    return operators.operate(frame, operators.SYMBOLS[type(node.op)], left, right, node)


def _comparison(frame: Frame, node: ast.Compare) -> Value:
    """A comparison whose result is kept. Those that steer a branch are `conditions.branch`'s."""
    left, results = frame.evaluate(node.left), []
    for operation, operand in zip(node.ops, node.comparators, strict=True):
        right = evaluate_operand(frame, operand)
        results.append(frame.compare(comparisons.SYMBOLS[type(operation)], left, right, node))
        if results[-1] == SOME_BOOL or type(results[-1]) is Untracked:
            # The result may guard anything from here on.
            sizes = [name for side in (left, right) if type(side) is not Array for name in sizes_in(side)]
            frame.run.facts = frame.run.facts.forget(sizes)
        left = right
    if len(results) == 1:
        return results[0]
    truths = [frame.truth(result, node) for result in results]
    return comparisons.flag(False if False in truths else None if None in truths else True)


def _walrus(frame: Frame, node: ast.NamedExpr) -> Value:
    value = names.store(frame, node.target.id, frame.evaluate(node.value), node.value, is_walrus=True)
    if frame.run.observer is not None:
        frame.run.observer.record(frame, node.target, value, is_target=True)
    return value


def _yield(frame: Frame, node: ast.Yield | ast.YieldFrom) -> Value:
    run = frame.run
    value = frame.evaluate_optional(node.value)
    items = frame.iterate(value, node) if type(node) is ast.YieldFrom else Items((value,))
    if frame.yielded is not None:
        frame.is_excused = True  # Its reader may stop here.
        for name in sorted(frame.info.changed_in_place):
            if isinstance(held := frame.scope.slots.get(name), Cell) and held in (value, *getattr(value, "items", ())):
                run.escape(held)  # Its reader gets it as it is now, and not as the generator leaves it.
        run.update(frame.yielded, CONTENT, concatenate(frame, [frame.yielded.content, items], is_list=True))
        return LOST
    if frame.depth and frame.may_be_abandoned:  # Only this `yield` inside an expression makes it a generator.
        frame.is_abandoned, run.is_reachable = True, False
    if not frame.depth and node.value is not None:
        contracts.check_yield(frame, node.value, item_of(frame, items))
    return _suspend(frame, items)


def _await(frame: Frame, node: ast.Await) -> Value:
    value = frame.evaluate(node.value)
    _suspend(frame, value)
    return contracts.awaited(value)


def _suspend(frame: Frame, handed_over: Value) -> Value:
    """Any other code may run before this function goes on, if it ever does."""
    frame.jumps += 1
    frame.run.escape(handed_over)
    for value in frame.given.values():
        frame.run.escape(value, is_kept=False)
    frame.run.run_unknown_code()
    return LOST


EVALUATORS: Final[dict[type, Callable[[Frame, Any], Value]]] = {
    ast.Constant: _constant,
    ast.JoinedStr: _text,
    ast.FormattedValue: _formatted,
    ast.Name: names.load,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.Call: evaluate_call,
    ast.Tuple: _display,
    ast.List: _display,
    ast.Starred: _starred,
    ast.Set: _set,
    ast.Dict: _dictionary,
    **dict.fromkeys(names.COMPREHENSIONS, _comprehension),
    ast.IfExp: _conditional,
    ast.BoolOp: _short_circuit,
    ast.UnaryOp: _unary,
    ast.BinOp: _binary,
    ast.Compare: _comparison,
    ast.NamedExpr: _walrus,
    ast.Lambda: make_function,
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
    ast.Await: _await,
}
