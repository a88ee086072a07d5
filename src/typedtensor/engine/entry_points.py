"""Running each function and class of a module on its own."""

import ast
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from typedtensor.engine import contracts
from typedtensor.engine.classes import initialiser_of
from typedtensor.engine.contracts.declarations import may_have_shapes, signature_of
from typedtensor.engine.following import has_contract, run_body
from typedtensor.engine.frame import Frame
from typedtensor.engine.interpreter import Interpreter
from typedtensor.engine.layers import is_layer
from typedtensor.engine.memory import State
from typedtensor.engine.own_calls import own_frame
from typedtensor.engine.own_instances import generalise, run_initialiser
from typedtensor.engine.relevance import MOST_BARREN_STEPS, is_near_arrays
from typedtensor.engine.results import Fault, Note, place_of
from typedtensor.engine.run import Budget, Definition, Run
from typedtensor.notation.forms import variables_in
from typedtensor.source.scopes import takes_class
from typedtensor.values.kinds import LOST, External, Items, Value
from typedtensor.values.objects import (
    ABSENT,
    Class,
    DictObject,
    Function,
    Import,
    Instance,
    ListObject,
    Module,
    Scope,
    Subscripted,
    TypeVariable,
)

SCRIPT: Final = Budget(start=40_000, least=40_000, reward=300, most=300_000)
"""For the top level of a file that is in no package."""
MAIN_BLOCK: Final = Budget(start=3_000, least=3_000, reward=20, most=300_000)
"""For `if __name__ == "__main__":` in a package."""
SCRIPT_FUNCTION: Final = Budget(start=2_000, least=40, reward=40, most=40_000)
TOP_LEVEL: Final = Budget(start=400, least=400, reward=100, most=300_000)
CLASS: Final = Budget(start=150, least=60, reward=20, most=20_000)
INITIALISER: Final = CLASS._replace(start=200)
FUNCTION: Final = Budget(start=200, least=12, reward=10, most=20_000)
_DEFINITIONS: Final = (Function, Class, Import, External, TypeVariable, Subscripted)


@contextmanager
def entry_point(run: Run, module: Module, node: ast.AST, budget: Budget) -> Iterator[None]:
    """Give a function or a top level its budget, and keep a fault in it from stopping the others."""
    entry = "" if budget is FUNCTION else f"{module.name}:{getattr(node, 'lineno', 0)}:"
    if _is_script(run, module):
        budget = SCRIPT if budget is TOP_LEVEL or budget is MAIN_BLOCK else SCRIPT_FUNCTION
    run.begin(budget, entry)
    observer = run.observer
    try:
        yield
    except Exception as fault:
        if os.environ.get("TYPEDTENSOR_RAISE_FAULTS"):
            raise
        run.result.faults.append(Fault(place_of(module.path, node), f"{type(fault).__name__}: {fault}"))
        run.recover(observer)
    run.finish()


def _is_script(run: Run, module: Module) -> bool:
    return "." not in module.name and not run.modules.file_of(module).is_package


def forget_reassigned(run: Run, module: Module) -> None:
    """A function may be called between two changes to a global variable, so it cannot rely on either."""
    for name, count in run.info_of(module.node).bindings.items():
        if count > 1 and not isinstance(value := module.slots.get(name, ABSENT), _DEFINITIONS):
            run.escape(value)
            run.heap.write(module, name, LOST)
    for name in sorted(run.info_of(module.node).changed_in_place):
        if isinstance(value := module.slots.get(name), (ListObject, DictObject, Instance)):
            run.escape(value)
        elif isinstance(value, (Class, Function)):
            for member in sorted(run.changes_of(module).set_from_outside & value.slots.keys()):
                run.escape(value.slots[member])
                run.heap.write(value, member, LOST)
    plain = [top.name for top in getattr(module.node, "body", ()) if not getattr(top, "decorator_list", True)]
    for name, count in Counter(plain).items():
        if count > 1 and not getattr(module.slots.get(name), "overloads", ()):
            run.heap.write(module, name, LOST)


def run_definitions(run: Run, definitions: list[Definition], state: State | None = None) -> None:
    """Run each in the state where it was defined, or else in this one."""
    for definition in definitions:
        value = definition.value
        if isinstance(value, Function) and value.is_expected_to_fail:
            continue
        run.restore(state or definition.state)
        if state is None:
            _forget_enclosing(run, value)
        if isinstance(value, Class):
            _run_class(run, value)
        else:
            _run_function(run, value, ABSENT)


def _forget_enclosing(run: Run, value: Function | Class) -> None:
    """The variables around a nested function may have changed by the time that it is called."""
    mentioned = run.info_of(value.node).mentioned
    scope: Scope | None = value.scope
    while scope is not None and type(scope) is not Module:
        info = run.info_of(scope.node)
        for name in sorted(mentioned & scope.slots.keys()):
            held = scope.slots[name]
            if type(held) is not Function and not (type(held) is Instance and not held.is_exact):
                run.escape(held)
            if info.bindings.get(name) != 1 or name in info.nonlocals_inside:
                run.heap.write(scope, name, LOST)
        scope = scope.parent


def _run_function(run: Run, function: Function, receiver: Value, budget: Budget = FUNCTION) -> State | None:
    """Run a function, and then those that it defines. Gives the state at its end, if it got there without failing."""
    module, start = function.scope.module, run.snapshot()
    outside, failures = Interpreter(run, module), len(run.result.failures)
    run.definitions, end = {}, None
    with entry_point(run, module, function.node, budget):
        is_near = _is_script(run, module) or is_near_arrays(outside, function, receiver)
        if not is_near and run.barren_steps > MOST_BARREN_STEPS:
            return None
        run_body(own_frame(outside, function, receiver))
        end = run.snapshot()
        if not is_near:
            run.barren_steps = 0 if run.is_rewarded else run.barren_steps + run.steps
    nested = list(run.definitions.values())
    if has_contract(outside, function):
        _run_at_ranks(outside, function, receiver, start, failures)
    run_definitions(run, nested)
    return end if len(run.result.failures) == failures else None


def _run_at_ranks(outside: Frame, function: Function, receiver: Value, start: State | None, failures: int) -> None:
    """`*Batch` stands for every number of axes, so a function must work for each of a few."""
    run = outside.run
    run.restore(start)
    kept = run.observer, run.result.verified, run.result.fitted
    run.observer, run.result.verified, run.result.fitted = None, set(), set()
    with entry_point(run, function.scope.module, function.node, FUNCTION):
        for rank in contracts.batch_ranks(outside, function):
            if len(run.result.failures) == failures:
                run.restore(start)
                run_body(own_frame(outside, function, receiver, rank=rank))
    run.observer, run.result.verified, run.result.fitted = kept


def _run_class(run: Run, cls: Class) -> None:
    module = cls.scope.module
    outside = Interpreter(run, module)
    instance = run.heap.add(Instance(cls, is_exact=False))
    initialiser = initialiser_of(cls)
    with entry_point(run, module, cls.node, FUNCTION):
        instance.arguments = contracts.own_arguments(outside, cls)
        contracts.check_class_defaults(outside, cls)
    blank = run.snapshot()
    others = {method: _receiver(method, instance) for method in cls.methods if method is not initialiser}
    is_needed = instance in others.values()
    initialised = None
    if len(others) < len(cls.methods) and isinstance(initialiser, Function):
        # Sizes that stand for every size in its own run are only some sizes in an instance, so it is then run again.
        serves_both = is_needed and not (has_contract(outside, initialiser) and _is_generic(outside, initialiser))
        end = _run_function(run, initialiser, instance, INITIALISER if serves_both else FUNCTION)
        initialised = end if serves_both else None
    run.restore(initialised or blank)
    if is_needed:
        observer, run.observer = run.observer, None
        with entry_point(run, module, cls.node, CLASS):
            if initialised is None:
                run_initialiser(outside, instance)
            generalise(outside, instance)
        run.observer = observer
    ready, failures = run.snapshot(), len(run.result.failures)
    for method, receiver in others.items():
        run.restore(ready)
        _run_function(run, method, receiver)
    if len(run.result.failures) == failures and is_layer(instance) and isinstance(initialiser, Function):
        run.restore(blank)
        _run_with_defaults(outside, instance, initialiser)


def _is_generic(frame: Frame, function: Function) -> bool:
    return may_have_shapes(frame, function) and bool(variables_in(*signature_of(frame, function).types))


def _run_with_defaults(outside: Frame, instance: Instance, initialiser: Function) -> None:
    """Call a layer as its constructor's defaults make it, unless its module shows how it is meant to be made."""
    run, cls, module = outside.run, instance.cls, outside.scope.module
    forward = next((method for method in cls.methods if method.name == "forward"), None)
    defaults = {name: value for name, value in initialiser.defaults.items() if not _is_placeholder(value)}
    is_telling = any(type(value) in (int, Items, ListObject, Class) for value in defaults.values())
    if forward is None or not is_telling or initialiser.scope.module.is_model:
        return
    mentions = re.findall(rf"(?<![\w.])(?<!class ){cls.name}\(", run.modules.file_of(module).text)
    if mentions or run.changes_of(module).descendants(cls.name) != {cls.name}:
        return
    kept, failures = (run.observer, run.result.verified, run.result.fitted), run.result.failures
    run.observer, run.result.verified, run.result.fitted, before = None, set(), set(), len(failures)
    with entry_point(run, module, cls.node, CLASS):
        run_initialiser(outside, instance, defaults)
        generalise(outside, instance)
        frame = own_frame(outside, forward, instance)
        frame.depth = 1  # As in a followed call, the arm of an unknown flag may be for other arguments.
        run_body(frame)
    run.observer, run.result.verified, run.result.fitted = kept
    place = place_of(initialiser.scope.module.path, initialiser.node)
    note = Note(place._replace(end_line=place.line, end_column=place.column), f"with {cls.name}'s default arguments")
    failures[before:] = [failure._replace(notes=(*failure.notes, note)) for failure in failures[before:]]


def _is_placeholder(default: Value) -> bool:
    """A default of 0 or less, or an empty one, is there to be overridden."""
    content = default.content if type(default) is ListObject else default
    return content <= 0 if type(content) is int else type(content) is Items and not content.items


def _receiver(method: Function, instance: Instance) -> Value:
    assert not isinstance(method.node, ast.Lambda)
    decorators = {getattr(decorator, "id", "") for decorator in method.node.decorator_list}
    if "staticmethod" in decorators:
        return ABSENT
    if takes_class(method.node):
        return Subscripted(External("builtins.type"), (instance.cls,))
    is_plain_data = instance.cls.kind == "enum" or "builtins.type" in instance.cls.foreign_bases
    return ABSENT if is_plain_data else instance
