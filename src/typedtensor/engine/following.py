"""Calls of functions that have source, which are followed into their bodies with the caller's values."""

import ast
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Final

from typedtensor.engine import contracts
from typedtensor.engine.arguments import argument_nodes, bind
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.streams import has_effects, watch_code
from typedtensor.engine.unknowns import outline, shows_shapes
from typedtensor.shapes.dims import ANY_SHAPE
from typedtensor.source.scopes import parameters_of
from typedtensor.values.joins import members_of
from typedtensor.values.kinds import Array, Items, Reason, Untracked, Value
from typedtensor.values.objects import (
    Class,
    DictObject,
    Function,
    Instance,
    Partial,
    Scope,
    is_immutable,
)
from typedtensor.values.sequences import as_kind

MAX_DEPTH: Final = 64
"""Calls nested more deeply than this are not followed."""
_MOST_RECURSION: Final = 12
_COSTLY_STEPS: Final = 1_000
"""A call that takes this many steps, and finds no shape, is not followed again with arguments of the same outline."""
_IDLE_STEPS: Final = 30
"""How far a call is followed when nothing is known of its arguments' shapes, unless it makes arrays."""


def call_function(frame: Frame, function: Function, call: Call) -> Value:
    given = bind(frame, function, call)
    if given is None:
        frame.run.misfits[frame.outside_models(call.node)[1]] = function
        return frame.call_unknown(function, call)
    function.is_expected_to_fail |= bool(frame.run.catching) and function.scope.owner is frame.run.heap
    value = _call_bound(frame, function, given, call)
    return value if frame.run.docstrings is None else frame.run.docstrings.result(frame, function, given, value)


def _call_bound(frame: Frame, function: Function, given: dict[str, Value], call: Call) -> Value:
    if not has_contract(frame, function):
        return _follow(frame, function, given, call, is_silent=False)
    nodes = argument_nodes(frame.run.info_of(function.node).parameters.positional, call)
    follow = partial(_follow, frame, function, given, call)
    return contracts.call_function(frame, function, given, call.node, follow, nodes)


def has_contract(frame: Frame, function: Function) -> bool:
    """Whether anything is declared of a function's parameters or result."""
    node = function.node
    if isinstance(node, ast.Lambda) or function.scope.module.is_model:
        return False
    return bool(function.overloads) or frame.run.info_of(node).is_annotated


def _follow(frame: Frame, function: Function, given: dict[str, Value], call: Call, is_silent: bool) -> Value:
    run = frame.run
    key = _memo_key(frame, function, given)
    if key is not None and key in run.fruitless_calls:
        return frame.call_unknown(function, call)
    if key is not None and key in run.pure_calls:
        return _without_reasons(run.pure_calls[key]) if run.observer else run.pure_calls[key]
    if function in run.costly_calls and _outlines(given) in run.costly_calls[function]:
        return _not_followed(frame, function, call, "budget")
    is_model = function.scope.module.is_model
    if not frame.depth and not is_model and _is_part_of_definition(frame, call, given):
        return _not_followed(frame, function, call, "budget")
    is_idle = not is_model and _is_idle(frame, given)
    allowance = min(run.limit - run.steps, _idle_steps(frame)) if is_idle else run.limit - run.steps
    # A function that has used up an allowance before would most likely do so again.
    if not is_model and allowance <= run.overspent.get((function.node, is_idle), 0):
        return _not_followed(frame, function, call, "budget")
    if _is_too_deep(frame, function, given) or not _has_body(function):
        return _not_followed(frame, function, call, "return")
    withheld = run.limit - run.steps - allowance
    impurities, facts, steps = run.impurities, run.facts, run.steps
    run.limit -= withheld
    scope = Scope(dict(given), function.node, function.scope)  # type: ignore[arg-type]
    scope.owner = run.heap
    callee = frame.enter(scope, function, call.node)
    callee.given, callee.is_excused = given, callee.is_excused or is_silent
    callee.may_be_abandoned, callee.step_cost = not is_model, 0 if is_model else 1
    before, tentative, spare = run.snapshot(), len(run.tentative), run.limit - run.steps
    value = _run(callee, call) if run.observer is None else run.observer.isolated(run, partial(_run, callee, call))
    if not frame.depth:
        run.wasted += max(spare - (run.limit - run.steps), 0)
    run.limit += withheld
    scope.is_finished = not scope.is_captured
    if callee.is_abandoned:
        run.restore(before)
        del run.tentative[tentative:]
        run.impurities += 1
        run.overspent[function.node, is_idle] = 2 * allowance
        return _not_followed(frame, function, call, "budget")
    is_pure = run.impurities == impurities and run.facts is facts and not scope.is_captured
    if key is not None and is_pure and run.is_reachable and is_immutable(value):
        run.pure_calls[key] = value
    elif key is not None and type(value) is Untracked and is_idle:
        run.fruitless_calls.add(key)
    elif run.steps - steps >= _COSTLY_STEPS and not is_model and _is_fruitless(given, value):
        run.costly_calls.setdefault(function, set()).add(_outlines(given))
    return value


def _is_fruitless(given: dict[str, Value], value: Value) -> bool:
    """Whether a call gave no shape, and has no object among its values that it could have been for."""
    return value is not None and not shows_shapes(value) and all(map(is_immutable, (value, *given.values())))


def _outlines(given: dict[str, Value]) -> Hashable:
    return tuple(
        frozenset(outline(member.shape) if type(member) is Array else member for member in members_of(value))
        if is_immutable(value)
        else None
        for value in given.values()
    )


def _memo_key(frame: Frame, function: Function, given: dict[str, Value]) -> Hashable | None:
    """What a call is remembered by, if its arguments say all that it could depend on."""
    facts = frame.run.facts
    if facts.equalities or facts.reshapes:
        return None
    for value in given.values():
        if type(value) is Array and (value.history.is_assumed or value.history.is_about_counts):
            return None
        if not is_immutable(value):
            return None
    return (function, *given.values())


def _without_reasons(value: Value) -> Value:
    """Those of a remembered result may lie with the arguments of another call."""
    if type(value) is Array and value.history.reasons:
        return replace(value, history=value.history._replace(reasons=()))
    return replace(value, reasons=()) if type(value) is Untracked else value


def _is_part_of_definition(frame: Frame, call: Call, given: dict[str, Value]) -> bool:
    """Whether a call only makes a decorator's argument, or an item of a table in a class body."""
    statement = frame.statement
    if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
        is_inside = any(_is_within(call.node, decorator) for decorator in statement.decorator_list)
    else:
        is_inside = frame.defining is not None and call.node is not getattr(statement, "value", None)
    return is_inside and not any(type(value) is Array for value in given.values())


def _is_within(node: ast.AST, outer: ast.expr) -> bool:
    return type(node) is ast.Call and node is not outer and outer.lineno <= node.lineno <= (outer.end_lineno or 0)


def _is_idle(frame: Frame, given: dict[str, Value]) -> bool:
    """Whether a call is of a decorator, or nothing is known of the shapes or sizes that it is given."""
    return _is_decorating(frame) or not any(map(_is_promising, given.values()))


def _is_decorating(frame: Frame) -> bool:
    return not frame.depth and isinstance(frame.statement, (ast.FunctionDef, ast.ClassDef))


def _idle_steps(frame: Frame) -> int:
    return _IDLE_STEPS if _is_decorating(frame) else max(_IDLE_STEPS, frame.run.budget.start // 8)


def _is_promising(value: Value) -> bool:
    if type(value) is Array:
        return value.shape != ANY_SHAPE
    if type(value) is Instance:
        return value.is_exact or shows_shapes(value)
    return type(value) in (int, Class, Function, Partial, DictObject) or shows_shapes(value)


def _has_body(function: Function) -> bool:
    """Whether a function is more than a declaration, as those of stubs, protocols and abstract classes are."""
    node = function.node
    if isinstance(node, ast.Lambda) or len(node.body) > (2 if type(node.body[0]) is ast.Expr else 1):
        return True
    last = node.body[-1]
    is_empty = type(last) is ast.Expr and type(last.value) is ast.Constant
    is_abstract = type(last) is ast.Raise and "NotImplemented" in ast.dump(last)
    return not (is_empty or is_abstract or (type(last) is ast.Pass and function.cls))


def _is_too_deep(frame: Frame, function: Function, given: dict[str, Value]) -> bool:
    if frame.depth >= MAX_DEPTH:
        return True
    receiver = next(iter(given.values()), None)
    repeats, is_undecided = 0, False
    caller: Frame | None = frame
    while caller is not None:
        is_undecided = is_undecided or caller.undecided > 0
        if caller.function is not None and caller.function.node is function.node:
            is_another_object = type(receiver) is Instance and receiver is not next(iter(caller.given.values()), None)
            if not is_another_object:
                repeats += 1
                if caller.given == given or repeats > (1 if is_undecided else _MOST_RECURSION):
                    return True
        caller = caller.caller
    return False


def _not_followed(frame: Frame, function: Function, call: Call, why: str) -> Value:
    unknown = frame.call_unknown(function, call)
    assert isinstance(unknown, Untracked)
    if not frame.run.modules.explains:
        return unknown
    place = function.scope.module.path, function.node.lineno
    reason = Reason("budget" if why == "budget" else "return", function.name, *place)
    return Untracked((reason,), unknown.hint, unknown.guards)


def _run(callee: Frame, call: Call) -> Value:
    run, function = callee.run, callee.function
    assert function is not None and callee.caller is not None
    if callee.info.is_generator or type(function.node) is ast.AsyncFunctionDef:
        return _run_later(callee, call)
    before, excused = run.snapshot(), run.excused
    value = run_body(callee)
    if not run.is_reachable and run.excused != excused and not callee.caller.is_guarded and not callee.is_tentative:
        # The failure that ended every path is not the caller's, so the rest of the caller is still to be checked.
        run.restore(before)
        return callee.caller.call_unknown(function, call)
    return value


def run_body(frame: Frame) -> Value:
    """Run a function to its end, and go on from all its exits. Gives what it returns."""
    assert frame.function is not None
    node, run = frame.function.node, frame.run
    if run.observer is not None:
        for parameter in parameters_of(node):
            run.observer.record(frame, parameter, frame.given[parameter.arg], is_target=True)
    if isinstance(node, ast.Lambda):
        run.steps += 1
        return frame.evaluate(node.body)
    frame.execute(node.body)
    if len(frame.returns) == 1 and not run.is_reachable:
        state, value = frame.returns[0]
        run.restore(state)
        return value
    return frame.join_outcomes([*frame.returns, (run.snapshot(), None)]) if frame.returns else None


def _run_later(callee: Frame, call: Call) -> Value:
    """A generator or a coroutine runs bit by bit. It can be run at once only if it changes nothing."""
    run, caller, function = callee.run, callee.caller, callee.function
    assert caller is not None and function is not None
    before = run.snapshot()
    if before is None or type(function.node) is ast.AsyncFunctionDef:
        return caller.call_unknown(function, call)
    callee.yielded = run.new_list(Items((), True))
    callee.is_excused |= call.node not in (caller.wholly_read, getattr(caller.statement, "iter", None))  # It may wait.
    run_body(callee)
    if run.is_reachable and not has_effects(run, before, callee.scope):
        stream = run.new_stream(as_kind(callee.yielded.content, is_list=False))
        return watch_code(run, stream, (function, *callee.given.values()))
    run.restore(before)
    return caller.call_unknown(function, call)
