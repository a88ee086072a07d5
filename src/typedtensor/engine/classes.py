"""Defining functions and classes, and making instances."""

import ast
from dataclasses import replace
from typing import Final

from typedtensor.engine import contracts, names
from typedtensor.engine.arguments import argument_nodes
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.layers import is_layer
from typedtensor.engine.members import class_member
from typedtensor.engine.registry import MODELS, models
from typedtensor.engine.run import Definition
from typedtensor.source.scopes import nodes_in
from typedtensor.values.kinds import LOST, Array, External, Items, Untracked, Value
from typedtensor.values.objects import (
    ABSENT,
    Class,
    Descriptor,
    DictObject,
    Field,
    Function,
    FunctionNode,
    Instance,
    ListObject,
    Scope,
    Subscripted,
)

_EMPTY_BASES: Final = frozenset(("builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol"))
_PLAIN_METACLASSES: Final = (External("abc.ABCMeta"), External("builtins.type"))
_RECORD_BASES: Final = ("typing.NamedTuple", "typing.TypedDict", "enum.")
_STEPS_PER_LAYER: Final = 50
_OVERLOAD: Final = External("typing.overload")


def make_function(frame: Frame, node: FunctionNode) -> Function:
    run, parameters, defaults = frame.run, node.args, {}
    if parameters.defaults:
        positional = (*parameters.posonlyargs, *parameters.args)[-len(parameters.defaults) :]
        for parameter, default in zip(positional, parameters.defaults, strict=True):
            defaults[parameter.arg] = frame.evaluate(default)
    for parameter, keyword_default in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True):
        if keyword_default is not None:
            defaults[parameter.arg] = frame.evaluate(keyword_default)
    for name, value in defaults.items():
        if isinstance(value, (ListObject, DictObject, Instance)) and name in run.info_of(node).changed_in_place:
            run.escape(value)  # Each call finds it as the one before has left it.
    scope = frame.scope.parent if frame.defining is not None and frame.scope.parent else frame.scope
    function = run.heap.add(Function(node, _with_type_parameters(frame, node, scope), defaults))
    function.cls = frame.defining
    _capture(scope)
    if frame.defining is None or type(node) is ast.Lambda:
        _remember(frame, function)
    return function


def _with_type_parameters(frame: Frame, node: ast.AST, scope: Scope) -> Scope:
    if parameters := getattr(node, "type_params", None):
        scope = Scope(dict(contracts.type_parameters(frame, parameters)), ast.Pass(), scope)  # type: ignore[arg-type]
    return scope


def _capture(scope: Scope | None) -> None:
    while scope is not None and not scope.is_captured:
        scope.is_captured, scope = True, scope.parent


def _remember(frame: Frame, value: Function | Class) -> None:
    """Note something that is to be run on its own."""
    if not frame.depth and (state := frame.run.snapshot()) is not None:
        frame.run.definitions[value.node] = Definition(value, state)


def define_function(frame: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    decorators = [frame.evaluate(decorator) for decorator in node.decorator_list]
    function = make_function(frame, node)
    earlier = frame.scope.slots.get(node.name)
    earlier = earlier.function if type(earlier) is Descriptor else earlier
    if type(earlier) is Function and earlier in earlier.overloads:
        function.overloads = earlier.overloads
    if _OVERLOAD in decorators:
        function.overloads += (function,)
        decorators.remove(_OVERLOAD)
        frame.run.definitions.pop(node, None)
    elif not function.overloads:
        function.overloads = _in_stub(frame, function)
    if frame.defining is not None:
        frame.defining.methods += (function,) if function not in function.overloads else ()
    value: Value = function
    for decorator in reversed(decorators):
        value = frame.call(decorator, Call(node, (value,)))
    if frame.defining is not None and node.name in ("__init_subclass__", "__class_getitem__") and value is function:
        value = Descriptor("classmethod", value)
    names.store(frame, node.name, value, node)


def _in_stub(frame: Frame, function: Function) -> tuple[Function, ...]:
    """The signatures that a `.pyi` beside the module gives a function."""
    stub = frame.run.modules.stub_of(frame.run, frame.scope.module)
    if stub is None or frame.function is not None:
        return ()
    owner = stub if function.cls is None else stub.slots.get(function.cls.name)
    twin = owner.slots.get(function.name) if isinstance(owner, (Scope, Class)) else None
    twin = twin.function if type(twin) is Descriptor else twin
    return (twin.overloads or (twin,)) if type(twin) is Function else ()


def define_class(frame: Frame, node: ast.ClassDef) -> None:
    run = frame.run
    decorators = [frame.evaluate(decorator) for decorator in node.decorator_list]
    outer = frame.scope, frame.info, frame.defining
    parent = frame.scope.parent if frame.defining is not None and frame.scope.parent else frame.scope
    parent = _with_type_parameters(frame, node, parent)
    frame.scope = parent if getattr(node, "type_params", None) else frame.scope
    bases = tuple(frame.evaluate(base) for base in node.bases)
    keywords = {keyword.arg or "": frame.evaluate(keyword.value) for keyword in node.keywords}
    cls = run.heap.add(new_class(node.name, node, parent, bases))
    metaclass = keywords.pop("metaclass", _PLAIN_METACLASSES[0])
    cls.is_open |= metaclass not in _PLAIN_METACLASSES
    body = Scope({}, node, parent)
    body.owner = run.heap
    frame.scope, frame.info, frame.defining = body, run.info_of(node), cls
    frame.execute(node.body)
    frame.scope, frame.info, frame.defining = outer
    cls.slots.update(body.slots)
    if type(intercept := class_member(cls, "__getattribute__")) is Function:
        cls.slots["__getattribute__"] = intercept  # Every read of an attribute looks for it, so it is kept at hand.
    if metaclass not in _PLAIN_METACLASSES and _makes_instances(metaclass):
        cls.slots["__new__"] = LOST
    cls.annotations = dict(run.info_of(node).annotations)
    for method in cls.methods:
        cls.annotations = run.info_of(method.node).annotated_on_self() | cls.annotations
    _announce(frame, cls, Call(node, (cls,), keywords))
    value: Value = cls
    for decorator in reversed(decorators):
        value = frame.call(decorator, Call(node, (value,)))
        if type(value) is Untracked:  # Most class decorators give the class back, perhaps with more members.
            value, cls.is_open = cls, True
    _remember(frame, cls)
    names.store(frame, node.name, value, node)


def _makes_instances(metaclass: Value) -> bool:
    return type(metaclass) is not Class or type(class_member(metaclass, "__call__")) is not External


def _announce(frame: Frame, cls: Class, call: Call) -> None:
    """Tell a new class's ancestors and members of it."""
    for base in cls.foreign_bases:
        if f"{base}.__init_subclass__" in MODELS:
            frame.call(External(f"{base}.__init_subclass__"), Call(call.node, (cls,)))
    if type(hook := class_member(cls, "__init_subclass__", after=cls)) is Descriptor:
        frame.call(hook.function, call)
    for name, member in list(cls.slots.items()):
        if (
            type(member) is Instance
            and type(class_member(member.cls, "__set_name__")) is Function
            and type(name) is str
        ):
            frame.call_method(member, "__set_name__", call.node, cls, name)


def new_class(name: str, node: ast.AST, scope: Scope, bases: tuple[Value, ...]) -> Class:
    cls = Class(name, node, scope, bases)
    parents = []
    for base in bases:
        while type(base) is Subscripted:
            base = base.origin
        if type(base) is Class:
            parents.append(base)
        elif type(base) is not External or base.name not in _EMPTY_BASES:
            parent = Class(base.name if type(base) is External else "", node, scope, ())
            parent.foreign_bases = (parent.name,)
            if not parent.name.startswith(_RECORD_BASES):
                parent.kind, parent.is_open = "foreign", True
            parents.append(parent)
    # Keeping the last of each ancestor gives Python's order for all but contrived hierarchies.
    ancestors = [ancestor for parent in parents for ancestor in parent.mro]
    cls.mro = (cls, *reversed(dict.fromkeys(reversed(ancestors))))
    cls.foreign_bases = tuple(dict.fromkeys(base for parent in parents for base in parent.foreign_bases))
    cls.is_open = any(parent.is_open for parent in parents)
    cls.kind = next((parent.kind for parent in parents if parent.kind in ("namedtuple", "typeddict")), "")
    return cls


def instantiate(frame: Frame, cls: Class, call: Call, alias: Subscripted | None = None) -> Value:
    run = frame.run
    if cls.kind == "enum":
        return frame.call(External("enum.EnumType.__call__"), call.after(cls))
    if cls.kind == "typeddict":
        return frame.call(External("builtins.dict"), call)
    new = class_member(cls, "__new__")
    if type(new) is Function or (type(new) is Untracked and "" not in cls.foreign_bases):
        instance = frame.call(new, call.after(cls))
        if type(instance) is not Instance or cls not in instance.cls.mro:
            return instance
        if cls.kind == "namedtuple":  # Its own `__new__` has chosen the items.
            return frame.call_unknown(LOST, call)
    elif any(
        base.startswith(("builtins.tuple", "builtins.int", "builtins.float", "builtins.str"))
        for base in cls.foreign_bases
    ):
        return frame.call_unknown(LOST, call)
    else:
        instance = run.heap.add(Instance(cls))
    user, node = frame.outside_models(call.node)
    instance.made_at = user.path, node, call.values
    if not cls.scope.module.is_model:
        _count(frame, instance)
        return initialise(frame, instance, call, alias)
    made = initialise(frame, instance, call, alias)
    # A loop that only makes a library's losses or loaders is not worth unrolling.
    if type(instance.slots.get("weight")) is Array:
        _count(frame, instance)
    return made


def _count(frame: Frame, instance: Instance) -> None:
    """Note a new instance. A layer earns the steps that it takes to set it up and to call it.

    Those that are made on only some paths earn once for each call in the source, as paths multiply without end.
    """
    run = frame.run
    run.instances_made += 1
    if is_layer(instance) and not _is_only_handed_back(frame):
        is_certain = not any(caller.undecided or caller.is_tentative for caller in frame.stack())
        run.reward(instance if is_certain or instance.made_at is None else instance.made_at[1], _STEPS_PER_LAYER)


def _is_only_handed_back(frame: Frame) -> bool:
    """Whether the function that is being run on its own makes an object only to return it, so that none is called."""
    *_, entry = frame.stack()
    if entry.function is None or isinstance(entry.function.node, ast.Lambda):
        return False
    statement, last = entry.statement, entry.function.node.body[-1]
    if type(statement) is ast.Return:
        return type(statement.value) is not ast.Call or type(statement.value.func) is not ast.Call
    name = getattr(statement.targets[0], "id", None) if type(statement) is ast.Assign else None
    if name is None or type(last) is not ast.Return or getattr(last.value, "id", None) != name:
        return False
    if (key := (_is_only_handed_back, statement)) not in frame.run.notes:
        calls = (part for part in nodes_in(entry.function.node) if type(part) is ast.Call)
        used = (part for call in calls for part in (call.func, *call.args))
        frame.run.notes[key] = all(getattr(part, "id", None) != name for part in used)
    return bool(frame.run.notes[key])


def initialiser_of(cls: Class) -> Value | tuple[Field, ...]:
    """The `__init__` of a class, or the fields that it is made from."""
    for ancestor in cls.mro:
        if "__init__" in ancestor.slots or ancestor.kind == "foreign":
            break
        if ancestor.fields is not None:
            return ancestor.fields
    return class_member(cls, "__init__")


def initialise(frame: Frame, instance: Instance, call: Call, alias: Subscripted | None = None) -> Value:
    cls, initialiser = instance.cls, initialiser_of(instance.cls)
    if isinstance(initialiser, tuple):
        return _initialise_record(frame, instance, initialiser, call, alias)
    if alias is not None:
        contracts.construct(frame, instance, alias, None, call.node, {})
    if type(initialiser) is Function:
        frame.call(initialiser, call.after(instance))
    elif initialiser is not ABSENT or cls.is_open:
        frame.call_unknown(LOST, call)
        frame.run.escape(instance, is_kept=False)
    if alias is None and any(ancestor.annotations or ancestor.bases for ancestor in cls.mro):
        contracts.construct(frame, instance, None, None, call.node, {})
    return instance


@models("builtins.object.__init__")
def _inherited_initialiser(frame: Frame, call: Call) -> Value:
    """`super().__init__(...)` comes here if no ancestor has one with source, though one may have fields."""
    instance, after = call.args[0] if call.args else None, frame.function and frame.function.cls
    if type(instance) is Instance and after in instance.cls.mro:
        ancestors = instance.cls.mro[instance.cls.mro.index(after) + 1 :]
        if fields := next((ancestor.fields for ancestor in ancestors if ancestor.fields), None):
            starred = tuple(place - 1 for place in call.starred)
            _initialise_record(frame, instance, fields, replace(call, args=call.args[1:], starred=starred), None)
    return None


def _initialise_record(
    frame: Frame, instance: Instance, fields: tuple[Field, ...], call: Call, alias: Subscripted | None
) -> Value:
    positional = [field.name for field in fields if field.is_parameter and not field.is_keyword_only]
    certain = call.args[: call.starred[0]] if call.starred else call.args
    frame.run.escape(Items(call.args[len(certain) :]))
    given = dict(zip(positional, certain, strict=False)) | dict(call.keywords)
    for field in fields:
        if field.name in given:
            continue
        if field.is_parameter and not call.is_plain:
            given[field.name] = LOST
        elif field.factory is not ABSENT:
            given[field.name] = frame.call(field.factory, Call(call.node))
        elif field.default is not ABSENT or field.is_parameter:
            given[field.name] = LOST if field.default is ABSENT else field.default
    stored = {field.name: given[field.name] for field in fields if field.is_stored and field.name in given}
    members = [class_member(instance.cls, name) for name in stored]
    if type(class_member(instance.cls, "__setattr__")) is Function or Instance in map(type, members):
        for name, value in stored.items():
            frame.set_attribute(instance, name, value, call.node)
    else:
        for name, value in stored.items():
            frame.run.update(instance, name, value)
    contracts.construct(frame, instance, alias, stored, call.node, argument_nodes(positional, call))
    if instance.cls.kind == "namedtuple":
        return Items(tuple(instance.slots[name] for name in stored), False, tuple(stored), instance.cls)
    if class_member(instance.cls, "__post_init__") is not ABSENT:
        passed = [given[field.name] for field in fields if not field.is_stored and field.name in given]
        frame.call_method(instance, "__post_init__", call.node, *passed)
    return instance
