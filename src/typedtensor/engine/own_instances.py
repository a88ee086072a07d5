"""Instances that no call is seen to make: `self` in a method's own run, and parameters annotated with a class.

Such an object has what `__init__` makes of its annotations, as far as the class's other methods keep that. Anything
that is likely to be a placeholder, to be replaced from outside or by a subclass, is unknown.
"""

from collections.abc import Mapping
from typing import Final

from typedtensor.engine.classes import initialiser_of
from typedtensor.engine.following import run_body
from typedtensor.engine.frame import Frame
from typedtensor.engine.layers import altered_by, is_layer
from typedtensor.engine.members import class_member, is_property
from typedtensor.engine.own_calls import own_frame
from typedtensor.engine.unknowns import shows_shapes
from typedtensor.libraries import PACKAGES
from typedtensor.shapes.dims import Poly
from typedtensor.values.kinds import (
    FALSE,
    LOST,
    TRUE,
    Array,
    External,
    Items,
    Number,
    OneOf,
    Reason,
    Repeated,
    Untracked,
    Value,
)
from typedtensor.values.objects import ABSENT, Class, DictObject, Function, Instance, ListObject, Partial, is_immutable
from typedtensor.values.sequences import items_of, length_of

_INITIALISERS: Final = ("__init__", "__setstate__")
_NO_ARGUMENTS: Final[Mapping[str, Value]] = {}
_ROUNDS: Final = 3
_DEEPEST: Final = 2
"""How many levels of instances are made up for the annotated parameters of each other's constructors."""


def blank_instance(frame: Frame, cls: Class, arguments: tuple[Value, ...] = ()) -> Instance:
    run = frame.run
    instance = run.heap.add(Instance(cls, is_exact=False))
    instance.arguments = arguments
    is_affordable = run.steps <= run.limit and len(run.blank_instances) < _DEEPEST
    if is_affordable and cls not in run.blank_instances and cls.kind != "enum" and _may_make_arrays(frame, cls):
        run.blank_instances.append(cls)
        observer, run.observer, made = run.observer, None, run.instances_made
        run_initialiser(frame, instance)
        if any(map(shows_shapes, instance.slots.values())) or frame.run.instances_made != made:
            generalise(frame, instance)
        else:
            for name in [name for name in instance.slots if type(name) is str]:
                _forget(frame, instance, name)
        run.observer = observer
        run.blank_instances.pop()
    return instance


def _may_make_arrays(frame: Frame, cls: Class) -> bool:
    """Whether the constructor of a class is worth running when nothing is known of its arguments."""
    initialiser = initialiser_of(cls)
    if type(initialiser) is not Function or frame.run.overspent.get((initialiser.node, True)):
        return False
    if initialiser.scope.module.is_model:
        return False
    return not frame.run.changes_of(initialiser.scope.module).imported.isdisjoint(PACKAGES)


def run_initialiser(frame: Frame, instance: Instance, arguments: Mapping[str, Value] = _NO_ARGUMENTS) -> None:
    run, initialiser = frame.run, initialiser_of(instance.cls)
    before = run.snapshot()
    if type(initialiser) is Function:
        _run_silently(frame, initialiser, instance, arguments)
    if not run.is_reachable:
        run.restore(before)


def _run_silently(
    frame: Frame, method: Function, instance: Instance, arguments: Mapping[str, Value] = _NO_ARGUMENTS
) -> None:
    own = own_frame(frame, method, instance, caller=frame)
    own.scope.slots.update(arguments.items())
    own.is_excused = own.may_be_abandoned = True
    run_body(own)
    if own.is_abandoned:
        frame.run.is_reachable = False
        frame.run.overspent[method.node, True] = 1
    own.scope.is_finished = not own.scope.is_captured


def generalise(frame: Frame, instance: Instance) -> None:
    """Make an instance that has just been initialised stand for one at any time of its life."""
    run, cls = frame.run, instance.cls
    ancestors = [ancestor for ancestor in cls.mro if not ancestor.scope.module.is_model]
    methods = _later_methods(frame, cls)
    writers = [method for method in methods if run.info_of(method.node).stored_on_self]
    rewritten = {name for method in writers for name in run.info_of(method.node).stored_on_self}
    changes = [run.changes_of(module) for module in dict.fromkeys(ancestor.scope.module for ancestor in ancestors)]
    mutated = {name for name in instance.slots if any(name in change.mutated_attributes for change in changes)}
    is_dynamic = any(run.info_of(method.node).sets_any_attribute for method in methods)
    for name, value in list(instance.slots.items()):
        if type(name) is str:
            is_replaced = is_dynamic or run.is_overridden(cls, name)
            if is_replaced or not ((name in rewritten and value is None) or _is_telling(value)):
                _forget(frame, instance, name)
            elif name in mutated and isinstance(value, (ListObject, DictObject)):
                run.escape(value)
            else:
                _forget_changes_to_part(frame, value, {instance})
    for method in methods if mutated and is_layer(instance) else ():
        for name in sorted(altered_by(run.info_of(method.node).statements) & mutated):
            run.escape(instance.slots[name])
    uses_arrays = any(not change.imported.isdisjoint(PACKAGES) for change in changes)
    unsettled = _follow_writers(frame, instance, writers, rewritten) if uses_arrays and not is_dynamic else rewritten
    for name in sorted(rewritten):
        if name in unsettled or run.is_overridden(cls, name) or not _is_telling(instance.slots.get(name)):
            _forget(frame, instance, name)


def _forget_changes_to_part(frame: Frame, part: Value, seen: set[Instance]) -> None:
    """Any method of an object that an instance holds may have been called as well."""
    run = frame.run
    if type(part) is not Instance or part in seen or part.owner is not run.heap or is_layer(part):
        return
    seen.add(part)
    methods = [method for method in _later_methods(frame, part.cls) if method.name != "__post_init__"]
    rewritten = {name for method in methods for name in run.info_of(method.node).stored_on_self}
    changes = [run.changes_of(module) for module in dict.fromkeys(method.scope.module for method in methods)]
    for name, value in list(part.slots.items()):
        if type(name) is str and name in rewritten:
            _forget(frame, part, name)
        elif isinstance(value, (ListObject, DictObject)) and any(name in each.mutated_attributes for each in changes):
            run.escape(value)
        else:
            _forget_changes_to_part(frame, value, seen)


def _later_methods(frame: Frame, cls: Class) -> list[Function]:
    """The user's methods that may run once an instance has been made."""
    ancestors = (ancestor for ancestor in cls.mro if not ancestor.scope.module.is_model)
    return [method for ancestor in ancestors for method in ancestor.methods if method.name not in _INITIALISERS]


def _follow_writers(frame: Frame, instance: Instance, writers: list[Function], rewritten: set[str]) -> set[str]:
    """Join what the methods store with what the instance holds, and give the attributes that do not settle."""
    run, unsettled = frame.run, set[str]()
    plain = {name for name in rewritten if not is_property(class_member(instance.cls, name))}
    for _ in range(_ROUNDS):
        start = run.snapshot()
        held = {name: instance.slots.get(name, ABSENT) for name in rewritten}
        found = dict(held)
        for method in writers:
            stored = run.info_of(method.node).stored_on_self
            if any(type(found[name]) is not Untracked for name in stored & plain):
                with run.naming_sizes_after(method.node):
                    _run_silently(frame, method, instance)
                now = {name: instance.slots.get(name, ABSENT) if run.is_reachable else LOST for name in stored}
                run.restore(start)
                for name, value in now.items():
                    is_kept = value is held[name] or is_immutable(value)
                    found[name] = run.join(found[name], value if is_kept else LOST)
                start = run.snapshot()
        unsettled = {name for name in rewritten if found[name] != held[name] and type(found[name]) is not Untracked}
        for name in sorted(rewritten):
            run.heap.write(instance, name, found[name])
        if all(found[name] == held[name] for name in rewritten):
            break
    return unsettled


def _forget(frame: Frame, instance: Instance, name: str) -> None:
    old, cls = instance.slots.get(name), instance.cls
    frame.run.escape(old if not isinstance(old, Partial) else None)
    is_number = getattr(old, "hint", "") == "number" or (type(old) is Number and old.element == "float64")
    reasons = old.reasons if type(old) is Untracked and old.reasons else (_reason(cls, name),)
    # The sizes of a layer's parts may have been chosen to suit this very value of a flag.
    is_setting = (type(old) is str or old in (TRUE, FALSE, 0)) and is_layer(instance)
    unknown = Untracked(reasons, "number" if is_number else "", frozenset() if is_setting else None)
    frame.run.heap.write(instance, name, unknown)


def _reason(cls: Class, name: str) -> Reason:
    return Reason("attribute", f"{cls.name}.{name}", cls.scope.module.path, getattr(cls.node, "lineno", 1))


def _is_telling(value: Value) -> bool:
    """Whether a first value says anything of later ones: flags, `None` and empty placeholders are set from outside."""
    if type(value) is OneOf:
        present = [member for member in value.members if member is not None and member is not ABSENT]
        return len(present) == 1 and _is_telling(present[0])
    if type(value) is Array:
        return 0 not in value.shape
    value = value.content if type(value) is ListObject else value
    if isinstance(value, (Items, Repeated)):
        return length_of(value) != 0 and all(map(_is_telling, items_of(value)))
    if type(value) is DictObject:
        return bool(value.content.known) and all(map(_is_telling, value.content.known.values()))
    if type(value) is Number:
        return value.element != "bool" and value.value is None
    return value > 0 if type(value) is int else isinstance(value, (Poly, Instance, External))
