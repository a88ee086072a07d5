"""Reading and setting attributes, and calling special methods."""

import ast
from functools import partial
from typing import Final

from typedtensor.engine import contracts
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.members import class_member, has_annotation, is_property
from typedtensor.engine.registry import MODELS
from typedtensor.engine.rows import apply_method, apply_row, has_same_shape, member_row_name, reshape_in_place
from typedtensor.engine.scope_data import forget_data
from typedtensor.engine.unknowns import unknown_from, verdict_on
from typedtensor.libraries import library_of
from typedtensor.libraries.operands import as_array, may_be_any_object
from typedtensor.shapes.dims import ANY_SHAPE, Poly
from typedtensor.values.array_likes import converted, is_surely_array
from typedtensor.values.joins import members_of, one_of, without
from typedtensor.values.kinds import (
    LOST,
    SOME_TEXT,
    Array,
    External,
    Family,
    Items,
    Number,
    OneOf,
    Reason,
    Repeated,
    Sizes,
    Slice,
    Untracked,
    Value,
)
from typedtensor.values.objects import (
    ABSENT,
    ESCAPED,
    Class,
    Descriptor,
    DictObject,
    Function,
    Import,
    Instance,
    ListObject,
    Members,
    Module,
    Partial,
    Range,
    Subscripted,
    Super,
)

_BUILT_IN: Final[dict[type, type]] = {
    **dict.fromkeys((Items, Repeated, Sizes), tuple),
    ListObject: list,
    DictObject: dict,
    str: str,
    Members: frozenset,
}
_MISSING: Final = frozenset(("AttributeError",))
_MEASURES: Final = frozenset(("shape", "ndim", "size", "dim"))


def attribute(frame: Frame, receiver: Value, name: str, node: ast.AST) -> Value:
    value = find_attribute(frame, receiver, name, node)
    if frame.run.docstrings is not None and type(receiver) is Instance:
        value = frame.run.docstrings.attribute(frame, receiver, name, value)
    if value is ABSENT and type(receiver) is Array and frame.run.is_caught(_MISSING):
        frame.run.impurities += 1
        frame.run.is_reachable = False
    return LOST if value is ABSENT else without(value, ABSENT) if type(value) is OneOf else value


def find_attribute(frame: Frame, receiver: Value, name: str, node: ast.AST) -> Value:
    if type(receiver) is Instance:
        return _of_instance(frame, receiver, name, node)
    if type(receiver) is External:
        return verdict_on([receiver]) if receiver.bound and converted(receiver) else _of_external(frame, receiver, name)
    if type(receiver) is Untracked:
        return receiver if not receiver.hint else unknown_from(receiver)
    if type(receiver) is Array:
        return _of_array(frame, receiver, name, node)
    if type(receiver) is Module:
        if name == "__dict__":
            forget_data(frame.run, receiver)
        value = frame.run.modules.member(frame.run, receiver, name)
        return LOST if value is ABSENT else value
    if type(receiver) is Items and (receiver.names or receiver.cls):
        if name in receiver.names:
            return receiver.items[receiver.names.index(name)]
        member = class_member(receiver.cls, name) if isinstance(receiver.cls, Class) else ABSENT
        if isinstance(receiver.cls, Class) and member is not ABSENT and type(member) is not External:
            return _bound(frame, member, receiver, receiver.cls, node)
        return Items(receiver.names) if name == "_fields" else External(f"builtins.tuple.{name}", (receiver,))
    if (built_in := _BUILT_IN.get(type(receiver))) is not None:
        prefix = "set" if built_in is frozenset else built_in.__name__
        is_known = hasattr(built_in, name) or f"builtins.{prefix}.{name}" in MODELS
        # What is known as a tuple or a dictionary may be of a subclass.
        return External(f"builtins.{prefix}.{name}", (receiver,)) if is_known or built_in in (tuple, dict) else ABSENT
    if isinstance(receiver, (int, Poly, Number)):
        return _of_number(frame, receiver, name, node)
    if type(receiver) is OneOf:
        return frame.for_present(receiver, partial(find_attribute, frame, name=name, node=node))
    if type(receiver) is Class:
        return _of_class(frame, receiver, name, node)
    if type(receiver) is Super:
        return _of_super(frame, receiver, name, node)
    return _of_other(frame, receiver, name, node)


def _of_array(frame: Frame, array: Array, name: str, node: ast.AST) -> Value:
    if name in _MEASURES:
        if array.shape == () and (array.history.is_assumed or _may_be_object(array)):
            return LOST
        frame.has_measured = True
    if row := member_row_name(array.family, name, True):
        return apply_row(frame, node, row, (array,))
    if row := member_row_name(array.family, name):
        return External(row, (array,))
    full_name = f"{Family.TENSOR if array.family is Family.UNIT_VECTOR else array.family}.{name}"
    library = library_of(full_name)
    is_known = library is not None and (full_name in library.accessors or full_name in library.reshapers)
    if is_known:
        return External(full_name, (array,))
    members = library and library.members.get(array.family)
    return ABSENT if members and name not in members and name[0] != "_" and is_surely_array(array) else LOST


def _may_be_object(array: Array) -> bool:
    return array.family is Family.NDARRAY and may_be_any_object(array)


def _of_number(frame: Frame, number: Value, name: str, node: ast.AST) -> Value:
    kind = "float" if isinstance(number, Number) and number.element != "int64" else "int"
    if f"builtins.{kind}.{name}" in MODELS:
        return External(f"builtins.{kind}.{name}", (number,))
    if type(number) is Number and number.is_hinted:
        return LOST
    # It may be one of NumPy's scalars, so it may or may not have their attributes.
    if frame.run.is_caught(_MISSING):
        return LOST
    value = _of_array(frame, as_array(number), name, node)
    return value if type(value) is Untracked else one_of((ABSENT, value))


def _of_external(frame: Frame, owner: External, name: str) -> Value:
    if owner.name.endswith("()"):
        library = library_of(owner.name)
        if library is not None and f"{owner.name}.{name}" in library.constants:
            return library.constants[f"{owner.name}.{name}"]
        return External(f"{owner.name[:-2]}.{name}", (owner,))
    if owner.bound:
        return External(f"{owner.name}.{name}", owner.bound)
    return frame.run.modules.external(frame.run, f"{owner.name}.{name}")


def _of_instance(frame: Frame, instance: Instance, name: str, node: ast.AST) -> Value:
    cls, slots = instance.cls, instance.slots
    member, value = class_member(cls, name), slots.get(name, ABSENT)
    if cls.slots.get("__getattribute__") or (name.startswith("__") and _is_mangled_apart(frame, cls, name)):
        frame.run.escape(value)
        return LOST
    if member is not ABSENT and _takes_precedence(member):
        if not instance.is_exact and frame.run.is_overridden(cls, name):
            member = contracts.declaration_of(frame, member)
        return _bound(frame, member, instance, cls, node)
    if value is not ABSENT and not (type(value) is OneOf and ABSENT in value.members):
        is_declared = type(value) is Untracked and has_annotation(cls, name)
        return contracts.read_attribute(frame, instance, name) if is_declared else value
    if value is not ABSENT and member is ABSENT and not (instance.is_exact or ESCAPED in slots):
        return value  # A method such as `fit` sets it, and may not have been called.
    inherited = _inherited(frame, instance, name, member, node)
    value = inherited if value is ABSENT else frame.run.join(without(value, ABSENT), inherited)
    if type(member) is Descriptor and member.kind == "cached_property" and frame.run.is_reachable:
        frame.run.update(instance, name, value)
    return value


def _is_mangled_apart(frame: Frame, cls: Class, name: str) -> bool:
    """Whether a private name such as `__size` stands for a different attribute in each of several ancestors."""
    if name.endswith("__") or len(cls.mro) == 1:
        return False
    nodes = {ancestor.node for ancestor in cls.mro}
    return sum(name in frame.run.info_of(node).attributes for node in nodes) > 1


def _takes_precedence(member: Value) -> bool:
    """Whether a member of a class is a data descriptor, which an instance's own attribute cannot hide."""
    if type(member) is Instance:
        return type(class_member(member.cls, "__set__")) is Function
    return is_property(member)


def _inherited(frame: Frame, instance: Instance, name: str, member: Value, node: ast.AST) -> Value:
    """An attribute that is not known to be set on the instance itself."""
    cls = instance.cls
    is_open = ESCAPED in instance.slots or not instance.is_exact
    if name == "__class__":
        return cls if instance.is_exact else Subscripted(External("builtins.type"), (cls,))
    if name == "__dict__":
        frame.run.escape(instance)
        return LOST
    if isinstance(member, (Function, Descriptor, Partial, Class, External)):
        if not instance.is_exact and frame.run.is_overridden(cls, name):
            member = contracts.declaration_of(frame, member)
        return _bound(frame, member, instance, cls, node)
    if member is not ABSENT:
        _note_read(frame, cls, name)
    if member is not ABSENT and not is_open:
        return _bound(frame, member, instance, cls, node)
    if has_annotation(cls, name) and (is_open or cls.is_open):
        declared = contracts.read_attribute(frame, instance, name)
        if type(declared) is not Untracked:
            return declared
    if type(member) is Array and ESCAPED not in instance.slots and not frame.run.is_overridden(cls, name):
        return member
    if member is ABSENT and not is_open and type(fallback := class_member(cls, "__getattr__")) is Function:
        return _ask_fallback(frame, fallback, Call(node, (instance, name)))
    if is_open or cls.is_open:
        frame.run.escape(member)
        if cls.is_open and cls.scope.module.is_model:
            return LOST
        return Untracked(
            (Reason("attribute", f"{cls.name}.{name}", cls.scope.module.path, getattr(cls.node, "lineno", 1)),),
            "number" if type(member) is Number and member.element == "float64" else "",
        )
    return ABSENT


def _ask_fallback(frame: Frame, fallback: Function, call: Call) -> Value:
    """What `__getattr__` gives. It raises for an attribute that is missing, perhaps only on some paths."""
    run, before = frame.run, frame.run.snapshot()
    raised, value = run.raises, frame.call(fallback, call)
    if not run.is_reachable:
        run.restore(before)
        return ABSENT
    return value if run.raises == raised else run.join(ABSENT, value)


def _bound(frame: Frame, member: Value, receiver: Value, cls: Class, node: ast.AST) -> Value:
    """A member of a class, as it is read from an instance, or with `ABSENT` for a receiver from the class."""
    if type(member) is Import:
        member = frame.run.modules.resolve(frame.run, member)
    if type(member) is Function:
        return member if receiver is ABSENT else Partial(member, (receiver,))
    if type(member) is Descriptor:
        if member.kind == "staticmethod":
            return member.function
        if member.kind == "classmethod":
            return Partial(member.function, (cls,))
        return member if receiver is ABSENT else frame.call(member.function, Call(node, (receiver,)))
    if type(member) is External and receiver is not ABSENT and member.name.startswith(cls.foreign_bases):
        return External(member.name, (receiver,))
    if type(member) is Instance and type(getter := class_member(member.cls, "__get__")) is Function:
        return frame.call(getter, Call(node, (member, None if receiver is ABSENT else receiver, cls)))
    if type(member) is OneOf:
        return frame.either(member.members, lambda one: _bound(frame, one, receiver, cls, node))
    return member


def _of_class(frame: Frame, cls: Class, name: str, node: ast.AST) -> Value:
    if name in ("__name__", "__qualname__"):
        return cls.name
    member = class_member(cls, name)
    if member is ABSENT:
        return External(f"builtins.object.{name}") if name in ("__init__", "__new__") else LOST
    if not isinstance(member, (Function, Descriptor)):
        frame.run.impurities += 1
        _note_read(frame, cls, name)
    return _bound(frame, member, ABSENT, cls, node)


def _note_read(frame: Frame, cls: Class, name: str) -> None:
    for ancestor in cls.mro:
        if name in ancestor.slots and type(ancestor.scope) is Module:
            frame.run.members_read[ancestor, name] = None


def _of_super(frame: Frame, value: Super, name: str, node: ast.AST) -> Value:
    receiver = value.receiver
    cls = receiver if type(receiver) is Class else getattr(receiver, "cls", None)
    if not isinstance(cls, Class):
        return LOST
    if type(receiver) is Instance and not receiver.is_exact and frame.run.is_mixed_in(cls, name):
        return LOST
    member = class_member(cls, name, after=value.after)
    if member is ABSENT:
        return External(f"builtins.object.{name}", () if name == "__new__" else (receiver,))
    return _bound(frame, member, ABSENT if receiver is cls or name == "__new__" else receiver, cls, node)


def _of_other(frame: Frame, receiver: Value, name: str, node: ast.AST) -> Value:
    if name == "batched" and isinstance(receiver, (Function, Partial)):
        return External("builtins.function.batched", (receiver,))
    if type(receiver) is Function:
        frame.run.impurities += 1
        return receiver.slots.get(name, receiver.name if name == "__name__" else LOST)
    if type(receiver) is Descriptor and name in ("setter", "getter", "deleter"):
        return External(f"builtins.property.{name}", (receiver,))
    if isinstance(receiver, (Slice, Range)) and name in ("start", "stop", "step"):
        bound: Value = getattr(receiver, name)
        return bound
    if type(receiver) is Subscripted:
        if (array := contracts.declared_array(frame, receiver)) is not None:
            row = member_row_name(array.family, name)
            return External(row, (array,)) if row else LOST
        if receiver.origin == External("builtins.type") and type(cls := receiver.arguments[0]) is Class:
            is_method = isinstance(class_member(cls, name), (Function, Descriptor))
            return SOME_TEXT if name == "__name__" else _of_class(frame, cls, name, node) if is_method else LOST
        return _of_class(frame, receiver.origin, name, node) if type(receiver.origin) is Class else LOST
    return ABSENT if receiver is None and not hasattr(None, name) else LOST


def set_attribute(frame: Frame, receiver: Value, name: str, value: Value, node: ast.AST) -> None:
    run = frame.run
    if type(receiver) is Instance:
        if type(hook := class_member(receiver.cls, "__setattr__")) is Function:
            frame.call(hook, Call(node, (receiver, name, value)))
        elif not receiver.is_exact and run.is_overridden(receiver.cls, "__setattr__"):
            run.escape(value)
            store_attribute(frame, receiver, name, LOST, node)
        else:
            store_attribute(frame, receiver, name, value, node)
    elif isinstance(receiver, (Class, Module, Function)):
        run.pure_calls.clear()
        run.impurities += 1
        run.heap.write(receiver, name, value)
        if frame.function is not None and not isinstance(receiver, Module):
            run.expose(receiver if type(receiver) is Class else receiver.scope.module)
    elif type(receiver) is Array:
        _set_on_array(frame, receiver, name, value, node)
    elif type(receiver) is OneOf:
        frame.for_present(receiver, lambda member: set_attribute(frame, member, name, value, node))
    else:
        if name == "shape":
            reshape_in_place(frame, receiver)
        elif name == "data" and type(frame.statement) is not ast.AugAssign:  # It may be any of a model's parameters.
            reshape_in_place(frame, Array(ANY_SHAPE, None, Family.TORCH))
        run.escape(value)
        run.run_unknown_code()


def _set_on_array(frame: Frame, array: Array, name: str, value: Value, node: ast.AST) -> None:
    library = library_of(array.family)
    if library is not None and f"{array.family}.{name}" in library.reshapers:
        if name == "shape":
            apply_method(frame, node, array, "reshape", value)
        if name != "data" or not has_same_shape(array, value):
            reshape_in_place(frame, array)


def store_attribute(frame: Frame, instance: Instance, name: str, value: Value, node: ast.AST) -> None:
    """What `object.__setattr__` does."""
    member = class_member(instance.cls, name)
    if name in ("__dict__", "__class__"):
        frame.run.escape(Items((instance, value)))
    elif type(member) is Descriptor and member.kind == "property":
        frame.call(LOST if member.setter is None else member.setter, Call(node, (instance, value)))
    elif type(member) is Instance and _takes_precedence(member):
        frame.call_method(member, "__set__", node, instance, value)
    elif member is not ABSENT and _may_intercept_stores(frame, instance.cls, name, member):
        frame.run.escape(value)
        frame.run.update(instance, name, LOST)
    else:
        if has_annotation(instance.cls, name):
            value = contracts.store_attribute(frame, instance, name, value, node)
        frame.run.update(instance, name, value)


def _may_intercept_stores(frame: Frame, cls: Class, name: str, member: Value) -> bool:
    """Whether a class's own member is too little known to rule out a property that converts what it is given."""
    owner = next((ancestor for ancestor in cls.mro if name in ancestor.slots), None)
    if owner is None or has_annotation(cls, name) or owner.scope.module.is_model:
        return False
    return any(
        type(one) is Untracked
        or _takes_precedence(one)
        or (type(one) is Instance and class_member(one.cls, "__set__") is LOST)
        for one in members_of(member)
    )


def call_method(frame: Frame, receiver: Value, name: str, node: ast.AST, *args: Value) -> Value:
    if type(receiver) is Array:
        return apply_method(frame, node, receiver, name, *args)
    if type(receiver) is OneOf:
        return frame.for_present(receiver, lambda member: call_method(frame, member, name, node, *args))
    cls = getattr(receiver, "cls", None) if isinstance(receiver, (Instance, Items)) else None
    if not isinstance(cls, Class):
        return frame.call_unknown(receiver, Call(node, args))
    member = class_member(cls, name)
    is_exact = type(receiver) is not Instance or receiver.is_exact
    if member is ABSENT and is_exact and not cls.is_open:
        return ABSENT
    if not is_exact and frame.run.is_overridden(cls, name):
        member = contracts.declaration_of(frame, member)
    if member is ABSENT or type(member) is Untracked:
        frame.run.escape(receiver, is_kept=False)
        return frame.call_unknown(LOST, Call(node, args))
    return frame.call(_bound(frame, member, receiver, cls, node), Call(node, args))
