"""The effect of each statement."""

import ast
from collections.abc import Callable
from typing import Any, Final

from typedtensor.engine import contracts, names, operators
from typedtensor.engine.classes import define_class, define_function
from typedtensor.engine.conditions import Outcome, branch
from typedtensor.engine.exception_classes import names_exceptions
from typedtensor.engine.exceptions import run_try, run_with
from typedtensor.engine.frame import ON_FLAG, Frame, Loop
from typedtensor.engine.loops import run_for, run_while
from typedtensor.engine.matching import run_match
from typedtensor.engine.registry import CONSTANTS
from typedtensor.engine.subscripts import delete_item
from typedtensor.shapes.errors import ShapeError
from typedtensor.source.scopes import targets_of
from typedtensor.values.kinds import LOST, Array, External, Number, Untracked, Value
from typedtensor.values.objects import ABSENT, Class, Function, Import, Instance, Subscripted, TypeVariable

_LONGEST_CONDITION: Final = 80
_TYPE_CHECKING: Final = Number("bool", False)
_TYPES: Final = (Import, Class, Function, Subscripted, TypeVariable, External)
_STAND_INS: Final = (Import, Subscripted, External, Untracked, str, type(None))
"""What a running program may have in place of a type."""

CONSTANTS["typing.TYPE_CHECKING"] = _TYPE_CHECKING


def _expression(frame: Frame, node: ast.Expr) -> None:
    if type(expression := node.value) is not ast.Constant:
        frame.evaluate(expression)


def _assign(frame: Frame, node: ast.Assign) -> None:
    value = frame.evaluate(source := node.value)
    for target in node.targets:
        frame.assign(target, value, source)


def _annotated(frame: Frame, node: ast.AnnAssign) -> None:
    if node.value is not None:
        frame.assign(node.target, frame.evaluate(node.value), node.value)


def _augmented(frame: Frame, node: ast.AugAssign) -> None:
    target, symbol = node.target, operators.SYMBOLS[type(node.op)]

    def updated(old: Value) -> Value:
        value = operators.operate_in_place(frame, symbol, old, frame.evaluate(node.value), node)
        if frame.run.observer is not None:
            frame.run.observer.record(frame, node, value, is_target=True)
        return value

    if type(target) is ast.Subscript:
        base, index = frame.evaluate(target.value), frame.evaluate(target.slice)
        old = frame.subscript(base, index, target)
        value = updated(old)
        is_same_array = type(old) is Array and old.shape != () and value == old
        if not is_same_array and not (type(base) is Array and type(value) is not Array):
            frame.set_item(base, index, value, target)
    elif type(target) is ast.Attribute:
        owner = frame.evaluate(target.value)
        old = frame.run.facts.narrow(frame.attribute(owner, target.attr, target))
        frame.set_attribute(owner, target.attr, updated(old), node)
    else:
        frame.assign(target, updated(frame.evaluate(target)), node)


def _delete(frame: Frame, node: ast.Delete) -> None:
    for target in targets_of(node):
        if type(target) is ast.Subscript:
            delete_item(frame, frame.evaluate(target.value), frame.evaluate(target.slice), target)
        elif type(target) is ast.Attribute and type(owner := frame.evaluate(target.value)) is Instance:
            frame.run.update(owner, target.attr, ABSENT)
        elif type(target) is ast.Name and frame.defining is not None:
            frame.run.heap.write(frame.scope, target.id, ABSENT)


def _return(frame: Frame, node: ast.Return) -> None:
    value = frame.evaluate_optional(node.value)
    if not frame.depth and frame.function is not None:
        contracts.check_return(frame, node.value or node, value)
    if (state := frame.run.snapshot()) is not None:
        frame.returns.append((state, value))
    frame.jumps += 1
    frame.run.is_reachable = False


def _leave(frame: Frame, node: ast.Break | ast.Continue) -> None:
    if frame.loops and (state := frame.run.snapshot()) is not None:
        (frame.loops[-1].breaks if type(node) is ast.Break else frame.loops[-1].continues).append(state)
    frame.skips += 1
    frame.run.is_reachable = False


def _raise(frame: Frame, node: ast.Raise) -> None:
    frame.run.raises += 1
    frame.run.is_reachable = False


def _assert(frame: Frame, node: ast.Assert) -> None:
    outcome = branch(frame, node.test)
    if outcome.when_true is None and outcome.when_false is not None:
        frame.run.restore(outcome.when_false)
        _check_refusal(frame, node, outcome, "The assertion {} fails", frozenset(("AssertionError",)))
    frame.run.restore(outcome.when_true)


def _check_refusal(
    frame: Frame, node: ast.Assert | ast.If, outcome: Outcome, text: str, raised: frozenset[str]
) -> None:
    """Report the program's own check of a shape, when it is sure to fail."""
    if not (outcome.compared and frame.has_measured) or frame.is_guarded or frame.is_tentative:
        return
    if frame.run.is_caught(raised) or any(caller.undecided for caller in frame.stack()):
        return
    condition = ast.unparse(node.test)
    message = text.format(f"`{condition}`" if len(condition) <= _LONGEST_CONDITION else "here")
    frame.fail(node.test, ShapeError(f"{message}: {outcome.compared}"), raised)


def _if(frame: Frame, node: ast.If, unmet: tuple[ast.If, Outcome] | None = None) -> None:
    """For an `elif`, `unmet` is the first test of sizes that has already been found false."""
    run, outcome = frame.run, branch(frame, node.test)
    if outcome.value is _TYPE_CHECKING:
        _run_both_for_types(frame, node)
        return
    if outcome.is_decided:
        body = node.orelse if outcome.when_true is None else node.body
        run.restore(outcome.when_true or outcome.when_false)
        decisive = (node, outcome) if outcome.compared else None
        if outcome.when_true is None:
            decisive = unmet or decisive
            if decisive and len(body) == 1 and type(body[0]) is ast.If and run.is_reachable:
                _if(frame, body[0], decisive)
                return
        if decisive and body and type(last := body[-1]) is ast.Raise and last.exc:
            cls = frame.evaluate(last.exc.func if type(last.exc) is ast.Call else last.exc)
            raised = (names_exceptions(cls) or frozenset()) | frozenset(getattr(cls, "foreign_bases", ()))
            raised = frozenset(name.rpartition(".")[2] for name in raised)
            text = "This raises, as {} holds" if outcome.when_true else "This raises, as {} does not hold"
            _check_refusal(frame, *decisive, text, raised)
        frame.execute(body)
        return
    jumps, raises, doubt = frame.jumps + frame.skips, run.raises, outcome.doubt
    exits, excused = (run.raises, frame.skips, len(frame.returns)), run.excused
    with frame.doubting(doubt):
        start = frame.doubt
        run.restore(outcome.when_true)
        frame.execute(node.body)
        end, doubt, frame.doubt = run.snapshot(), frame.doubt, start
        excused_in_body = run.excused
        run.restore(outcome.when_false)
        frame.execute(node.orelse)
        doubt = max(doubt, frame.doubt)
    run.merge(end)
    if not run.is_reachable and excused < excused_in_body < run.excused and outcome.doubt == ON_FLAG:  # noqa: SIM102
        if exits == (run.raises, frame.skips, len(frame.returns)) and not frame.is_guarded:
            # Both arms fail, so the condition guards neither. This time the first one's failure counts.
            run.restore(outcome.when_true)
            frame.execute(node.body)
            return
    if frame.jumps + frame.skips != jumps or (run.catching and run.raises != raises):
        frame.doubt = doubt  # What follows is reached only on some outcomes.


def _run_both_for_types(frame: Frame, node: ast.If) -> None:
    """Of `if TYPE_CHECKING`, the `else` is what runs. The body only gives annotations their types."""
    run, scope = frame.run, frame.scope
    start, before = run.snapshot(), dict(scope.slots)
    frame.execute(node.body)
    if not run.is_reachable:
        run.restore(start)
    types = {name: value for name, value in scope.slots.items() if value is not before.get(name, ABSENT)}
    for name in types.keys() & before.keys():
        run.heap.write(scope, name, before[name])
    frame.execute(node.orelse)
    for name, value in types.items():
        if isinstance(value, _TYPES) and isinstance(scope.slots.get(name), _STAND_INS):
            run.heap.write(scope, name, value)


def _for(frame: Frame, node: ast.For | ast.AsyncFor) -> None:
    def body(item: Value) -> None:
        frame.statement = node
        frame.assign(node.target, item, node.target if type(node.target) is ast.Name else node.iter)
        frame.execute(node.body)

    iterable = frame.evaluate(node.iter)
    _after_loop(frame, node, run_for(frame, node, node.iter, iterable if type(node) is ast.For else LOST, body))


def _while(frame: Frame, node: ast.While) -> None:
    _after_loop(frame, node, run_while(frame, node))


def _after_loop(frame: Frame, node: ast.For | ast.AsyncFor | ast.While, loop: Loop) -> None:
    if node.orelse and loop.breaks:
        with frame.doubting(ON_FLAG):
            frame.execute(node.orelse)
    else:
        frame.execute(node.orelse)
    frame.run.merge_all(reversed(loop.breaks))


def _import(frame: Frame, node: ast.Import) -> None:
    run, module = frame.run, frame.scope.module
    for alias in node.names:
        name = alias.asname or alias.name.partition(".")[0]
        names.store(frame, name, Import(module, alias.name if alias.asname else name), node)
        if not frame.depth and run.modules.is_certain(whole := Import(module, alias.name)):
            file = run.modules.file_of(module)
            if not file.is_package and file.text.count(name) == 1:
                run.modules.resolve(run, whole)  # It is there for what it does to other modules.


def _import_from(frame: Frame, node: ast.ImportFrom) -> None:
    module = frame.scope.module
    for alias in node.names:
        if alias.name == "*":
            module.stars.append(Import(module, node.module or "", node.level))
            # A name that the module binds later is set now, as it may be bound on only some paths.
            for name, value in (dict.fromkeys(frame.info.bindings, LOST) | module.slots).items():
                is_data = type(name) is str and not isinstance(value, _TYPES)
                if is_data and (starred := frame.run.modules.from_stars(frame.run, module, str(name))) is not ABSENT:
                    frame.run.heap.write(module, name, value if starred is LOST else starred)
        else:
            imported = Import(module, node.module or "", node.level, alias.name)
            names.store(frame, alias.asname or alias.name, imported, node)


def _type_alias(frame: Frame, node: Any) -> None:
    names.store(frame, node.name.id, contracts.type_alias(frame, node), node)


EXECUTORS: Final[dict[type, Callable[[Frame, Any], None]]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Delete: _delete,
    ast.Return: _return,
    ast.Break: _leave,
    ast.Continue: _leave,
    ast.Raise: _raise,
    ast.Assert: _assert,
    ast.If: _if,
    ast.For: _for,
    ast.AsyncFor: _for,
    ast.While: _while,
    ast.Try: run_try,
    ast.TryStar: run_try,
    ast.With: run_with,
    ast.AsyncWith: run_with,
    ast.Match: run_match,
    ast.Import: _import,
    ast.ImportFrom: _import_from,
    ast.FunctionDef: define_function,
    ast.AsyncFunctionDef: define_function,
    ast.ClassDef: define_class,
    **({ast.TypeAlias: _type_alias} if hasattr(ast, "TypeAlias") else {}),
}
