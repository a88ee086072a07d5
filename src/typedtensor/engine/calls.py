"""Calls, by what is called."""

import ast
import functools
from typing import Final

from typedtensor.engine import contracts, names
from typedtensor.engine.any_arrays import call_on_any_arrays
from typedtensor.engine.arguments import evaluate_arguments
from typedtensor.engine.attributes import store_attribute
from typedtensor.engine.classes import instantiate
from typedtensor.engine.dictionaries import is_complete
from typedtensor.engine.exception_classes import MAY_NAME_EXCEPTIONS, names_exceptions
from typedtensor.engine.following import call_function
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.registry import HARMLESS, MODELS, models
from typedtensor.engine.rows import apply_row, call_library
from typedtensor.engine.run import ANY_EXCEPTION
from typedtensor.engine.scope_data import forget_data
from typedtensor.engine.unknowns import as_loaded, verdict_on
from typedtensor.libraries import UNREAD, library_of
from typedtensor.values.array_likes import converted
from typedtensor.values.kinds import LOST, Array, External, OneOf, Reason, Untracked, Value
from typedtensor.values.objects import (
    Class,
    Descriptor,
    DictObject,
    Function,
    Import,
    Instance,
    ListObject,
    Module,
    Partial,
    Subscripted,
    Super,
)
from typedtensor.values.substitution import sizes_in

_EXPECT_FAILURE: Final = (
    "pytest.raises",
    "pytest.RaisesGroup",
    "contextlib.suppress",
    "numpy.testing.assert_raises",
    "unittest.TestCase.assertRaises",
    "unittest.IsolatedAsyncioTestCase.assertRaises",
)
_STOP_EARLY: Final = frozenset(("builtins.next", "builtins.any", "builtins.all", "itertools.islice"))
_READ_ALL: Final = frozenset(
    f"builtins.{name}"
    for name in ("dict", "list", "list.extend", "max", "min", "set", "sorted", "str.join", "sum", "tuple")
)
_RESIZING: Final = frozenset(("append", "clear", "extend", "insert", "pop", "remove", "resize"))
SUPPRESSING: Final = External("contextlib.suppress()")
"""A context manager that may swallow any exception."""


def evaluate_call(frame: Frame, node: ast.Call) -> Value:
    run, func, receiver = frame.run, node.func, None
    if type(func) is ast.Attribute:
        name, owner = func.attr, func.value
        if name == "update" and getattr(owner, "attr", "") == "__dict__":
            return _update_attributes(frame, node, owner.value)  # type: ignore[attr-defined]
        receiver = frame.evaluate(owner)
        callee = frame.attribute(receiver, name, func)
        if run.observer is not None:
            run.observer.note_callee(callee)
    else:
        callee = frame.evaluate(func)
    if type(callee) is External and node.args:
        if callee.name in _STOP_EARLY:
            frame.partly_read = node.args[0]
        elif callee.name in _READ_ALL:
            frame.wholly_read = node.args[0]
        elif (library := library_of(callee.name)) is not None and callee.name in library.asserts:
            frame.execute([ast.copy_location(ast.Assert(node.args[0], None), node)])
            return None
    call = evaluate_arguments(frame, node)
    if type(callee) is Untracked and type(func) is ast.Attribute:
        _call_unknown_method(frame, receiver, name)
        if name in _RESIZING and converted(receiver):
            names.refine(frame, owner, LOST)
        if type(receiver) is Untracked and receiver.guards is None and type(frame.statement) is ast.Expr:
            _remember_shapes(frame, owner, receiver, call)
    if call.args and _expects_failure(callee, call):
        return _call_expecting_failure(frame, callee, call)
    return call_value(frame, callee, call)


def _update_attributes(frame: Frame, node: ast.Call, owner: ast.expr) -> Value:
    """`owner.__dict__.update(...)`. Any other use of `__dict__` leaves its owner unknown."""
    instance, call = frame.evaluate(owner), evaluate_arguments(frame, node)
    given = frame.call(External("builtins.dict"), call)
    if type(instance) is not Instance or type(given) is not DictObject or not is_complete(given.content):
        return call_unknown(frame, frame.attribute(instance, "__dict__", node), call)
    for name, value in given.content.known.items():
        frame.run.update(instance, name, value)
    return None


def _call_unknown_method(frame: Frame, receiver: Value, name: str) -> None:
    if type(receiver) is Super:
        receiver = receiver.receiver
    elif type(receiver) is Instance and name in receiver.slots:
        return  # It is no method, but a function that the object holds.
    if type(receiver) is not Module:
        frame.run.escape(receiver, is_kept=type(receiver) is not Instance)


def _remember_shapes(frame: Frame, node: ast.expr, receiver: Untracked, call: Call) -> None:
    """After `seen.add(x.shape)`, a test of `seen` may be a test of shapes."""
    guards = verdict_on(value for value in call.values if type(value) is not Array).guards
    if guards is None and int in map(type, call.args) and frame.has_measured:
        guards = frozenset()
    if guards is not None:
        names.refine(frame, node, Untracked(receiver.reasons, receiver.hint, guards))


def _expects_failure(callee: Value, call: Call) -> bool:
    """Whether this is `pytest.raises(...)`, or any other call that is handed an exception class."""
    if type(callee) is External and callee.name.startswith(_EXPECT_FAILURE):
        return True
    if type(call.args[0]) not in MAY_NAME_EXCEPTIONS:
        return False
    if type(callee) is External and callee.name.startswith(("builtins.", "typing.", "warnings.")):
        return False
    return names_exceptions(call.args[0]) is not None


def _call_expecting_failure(frame: Frame, callee: Value, call: Call) -> Value:
    for value in call.values:
        if type(value) is Function:
            value.is_expected_to_fail = True
    before = frame.run.snapshot()
    frame.run.catching.append(frozenset((ANY_EXCEPTION,)))
    value = call_value(frame, callee, call)
    frame.run.catching.pop()
    frame.run.merge(before)
    return SUPPRESSING if type(value) is Untracked or type(callee) is External else value


def call_value(frame: Frame, callee: Value, call: Call) -> Value:
    if not frame.run.is_reachable:
        return LOST
    if type(callee) is External:
        return _call_external(frame, callee, call)
    if type(callee) is Function:
        return call_function(frame, callee, call)
    if type(callee) is Partial:
        call = call.after(*callee.args)
        if callee.keywords:
            call.keywords = {**dict(callee.keywords), **call.keywords}
        return call_value(frame, callee.function, call)
    if type(callee) is Class:
        return instantiate(frame, callee, call)
    if type(callee) is Instance:
        method = frame.attribute(callee, "__call__", call.node)
        if type(method) is Untracked:
            frame.run.escape(callee, is_kept=False)
        return call_value(frame, method, call)
    if type(callee) is OneOf:
        return frame.for_present(callee, functools.partial(call_value, frame, call=call))
    if type(callee) is Subscripted:
        return _call_type(frame, callee, call)
    if type(callee) is Descriptor and callee.kind == "staticmethod":
        return call_value(frame, callee.function, call)
    if type(callee) is str and frame.run.is_caught(frozenset(("TypeError",))):  # A test for a name or a class.
        frame.run.impurities += 1
        frame.run.is_reachable = False
        return LOST
    return call_unknown(frame, callee, call)


def _call_type(frame: Frame, alias: Subscripted, call: Call) -> Value:
    if (array := contracts.declared_array(frame, alias)) is not None:
        made = apply_row(frame, call.node, f"{array.family}.__new__", (array, *call.args), call.keywords)
        return made if call.is_plain else array
    if type(alias.origin) is Class:
        return instantiate(frame, alias.origin, call, alias)
    is_container = alias.origin in (External("builtins.list"), External("builtins.dict"), External("builtins.tuple"))
    return call_value(frame, alias.origin if is_container else LOST, call)


def _call_external(frame: Frame, callee: External, call: Call) -> Value:
    name = callee.name
    if (model := MODELS.get(name)) is not None:
        return model(frame, call.after(*callee.bound) if callee.bound else call)
    if (library := library_of(name)) is not None:
        if name.endswith(".shuffle") and call.args and type(call.args[0]) is ListObject:
            return MODELS["random.shuffle"](frame, call)  # Rows cannot change a list.
        if name.startswith(library.assertions):
            # `assert_equal(a.shape, b.shape)` is a guard that cannot be read.
            frame.run.facts = frame.run.facts.forget(size for value in call.values for size in sizes_in(value))
        if library.operand_shapes is not None and name in library.rows:
            return call_on_any_arrays(frame, library, callee, call)
        if name in library.rows or name in library.exact or name in library.objects or name in library.reshapers:
            value = call_library(frame, library, callee, call)
            if name in library.loaders:
                return as_loaded(value, Reason("load", name, frame.path, getattr(call.node, "lineno", 1)))
            if name in library.questions and type(value) is Untracked:
                return Untracked(value.reasons, "number", value.guards)
            return verdict_on(call.values) if name not in library.rows and type(value) is Untracked else value
        if library.changes_arguments:
            return call_unknown(frame, callee, call)
        if not frame.run.modules.explains:
            return _call_harmless(frame, call, None)
        line = getattr(call.node, "lineno", 1)
        reason = Reason("load" if name in library.loaders else "no-rule", name, frame.path, line)
        return _call_harmless(frame, call, reason)
    if _is_harmless(name):
        return _call_harmless(frame, call, None)
    return call_unknown(frame, callee, call)


@functools.lru_cache(maxsize=4096)
def _is_harmless(name: str) -> bool:
    while name and name not in HARMLESS and name not in UNREAD:
        name = name.rpartition(".")[0]
    return bool(name)


def _call_harmless(frame: Frame, call: Call, reason: Reason | None) -> Value:
    """A function that changes none of its arguments, though it may call those that are functions."""
    for value in call.values:
        is_method = type(value) is External and value.bound and not value.name.endswith("()")
        if is_method or isinstance(value, (Function, Partial)):
            frame.run.escape(value)
            frame.run.run_unknown_code()
    return verdict_on(call.values, reason)


def call_unknown(frame: Frame, callee: Value, call: Call) -> Value:
    run, values = frame.run, call.values
    result = verdict_on((callee, *values) if type(callee) is Untracked else values)
    if result.guards and type(frame.statement) is ast.Expr and frame.statement.value is call.node:
        run.facts = run.facts.forget(result.guards)  # A call whose result is dropped may be there to raise.
    if type(callee) is External and callee.bound and type(callee.bound[0]) is Instance:
        if not callee.name.endswith(".__init__"):
            run.escape(callee.bound[0], is_kept=False)
    else:
        run.escape(callee)
    is_patch = bool(call.args) and not isinstance(callee, (Function, Class)) and _forget_patched(frame, call)
    for value in values:
        run.escape(value)
        if type(value) is Module and not is_patch:  # As by `parse_args(namespace=config)`.
            forget_data(run, value)
    if run.facts.exposed:
        run.run_unknown_code()
    return result


def _forget_patched(frame: Frame, call: Call) -> bool:
    """Whether a call is like `patch.object(owner, "name")` or `patch("module.name")`, which replace that member."""
    run, owner = frame.run, call.args[0]
    name = call.args[1] if len(call.args) > 1 else None
    if type(owner) is str and "." in owner and all(part.isidentifier() for part in owner.split(".")):
        first, *middle, name = owner.split(".")
        module = frame.scope.module
        is_own = owner.startswith(module.name + ".")
        if not is_own and module.name.partition(".")[0] != first and first not in run.changes_of(module).imported:
            return False
        owner = module if is_own else run.modules.resolve(run, Import(module, first))
        for part in middle[module.name.count(".") if is_own else 0 :]:
            owner = frame.attribute(owner, part, call.node) if isinstance(owner, (Module, Class)) else None
    if not isinstance(owner, (Module, Class)) or type(name) is not str:
        return False
    is_member = name in owner.slots
    frame.set_attribute(owner, name, LOST, call.node)
    return is_member


@models("builtins.super")
def _super(frame: Frame, call: Call) -> Value:
    after: Value
    if len(call.args) == 2:
        after, receiver = call.args
    else:
        after, receiver = frame.function and frame.function.cls, next(iter(frame.given.values()), None)
    if type(after) is Class:
        return Super(after, receiver)
    frame.run.escape(receiver, is_kept=False)
    return LOST


@models("builtins.object.__init_subclass__")
def _nothing(frame: Frame, call: Call) -> Value:
    return None


@models("builtins.object.__new__")
def _new(frame: Frame, call: Call) -> Value:
    return frame.run.heap.add(Instance(call.args[0])) if call.args and type(call.args[0]) is Class else LOST


@models("builtins.object.__setattr__")
def _store(frame: Frame, call: Call) -> Value:
    if len(call.args) != 3 or type(call.args[0]) is not Instance or type(call.args[1]) is not str:
        return call_unknown(frame, LOST, call)
    store_attribute(frame, call.args[0], call.args[1], call.args[2], call.node)
    return None
