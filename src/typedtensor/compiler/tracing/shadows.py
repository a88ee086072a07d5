"""Shadow classes: copies of a class hierarchy whose methods run in the sandbox and whose attributes are guarded.

Being real classes, they need no help with operators, `super()`, properties or `match`.
"""

import abc
import functools
import inspect
import types
import typing
from typing import Any

from typedtensor.compiler.plan import Guard, Read
from typedtensor.compiler.tracing.graph import Refusal, RunPlainly
from typedtensor.compiler.tracing.guards import current_guards
from typedtensor.compiler.tracing.heap import ORIGINAL, fields_of
from typedtensor.compiler.tracing.introspection import INTROSPECTIVE, is_asked_by_traced_code, refuse_introspection
from typedtensor.compiler.tracing.proxies import (
    Admit,
    OutsideList,
    OutsideSet,
    Proxy,
    is_instance,
    real_class,
    real_form,
    refuse_text,
    refuse_write,
)
from typedtensor.compiler.tracing.values import TAKE_OUTSIDE, call_checked
from typedtensor.runtime.dispatch.entry import Entry
from typedtensor.runtime.storage import Storage

_KEPT_BASES = (tuple, Storage)
_DROPPED_BASES = (object, abc.ABC, typing.Generic, typing.Protocol, types.SimpleNamespace)
_NOT_COPIED = {"__slots__", "__module__", "__doc__", "__init_subclass__", "__class_getitem__", "__del__"}
_NOT_COPIED |= {"__qualname__", "__classcell__", "__classdictcell__"}  # which `type` itself would look at
_FIELDS = (types.MemberDescriptorType, types.GetSetDescriptorType)
_TUPLE_FIELD = type(vars(Guard)["read"])
_MISSING = object()
# CPython rejects a traced result of these methods with a TypeError. Converting it gives the proper refusal.
_MUST_BE_REAL = {"__bool__": bool, "__int__": int, "__float__": float}


def is_library(module_name: object) -> bool:
    """Whether code from this module is typedtensor's own, whose globals never change."""
    return str(module_name).partition(".")[0] == "typedtensor"


def can_shadow(cls: type) -> bool:
    """Whether all the behaviour of the class is Python code."""
    if not all(meta in (type, object, abc.ABCMeta, type(typing.Protocol)) for meta in inspect.getmro(type(cls))):
        return False
    own = [base for base in cls.__mro__ if base not in (*_KEPT_BASES, *_DROPPED_BASES)]
    is_python = all(_is_written_in_python(base) and "__getattribute__" not in vars(base) for base in own)
    return is_python and (bool(own) or cls is types.SimpleNamespace)


def _is_written_in_python(cls: type) -> bool:
    built_in = (types.WrapperDescriptorType, types.MethodDescriptorType, types.BuiltinFunctionType)
    return not any(isinstance(raw, built_in) and _owner(raw) is cls for raw in vars(cls).values())


def _owner(method: Any) -> object:
    return getattr(method, "__objclass__", None) or getattr(method, "__self__", None)


def make_shadow(cls: type, admit: Admit) -> type:
    """The shadow of a class for which `can_shadow` holds."""
    bases = [base if base in _KEPT_BASES else admit(base, None) for base in cls.__bases__ if base not in _DROPPED_BASES]
    namespace: dict[str, Any] = {"_shadowed": cls, "_admit": staticmethod(admit), "__qualname__": cls.__qualname__}
    namespace["__doc__"] = cls.__doc__
    is_users = not is_library(cls.__module__) and cls not in _DROPPED_BASES
    if is_users:  # CPython looks for special methods without asking the shadow, so none may be added or removed.
        current_guards().guard(_class_dict(cls), "length", len(vars(cls)))
    for name, raw in vars(cls).items() if cls not in _DROPPED_BASES else ():
        if name in _NOT_COPIED:
            continue
        if isinstance(raw, _TUPLE_FIELD) or (raw is None and name.startswith("__")):  # as in `__hash__ = None`
            namespace[name] = raw
            if is_users and raw is None:
                current_guards().guard(current_guards().read("item", _class_dict(cls), name), "is", None)
        elif not isinstance(raw, _FIELDS):
            namespace[name] = (_Property if inspect.isdatadescriptor(raw) else _Attribute)(cls, name, admit)
    if not is_library(cls.__module__) and not any(issubclass(base, _Instance) for base in bases):
        bases.append(_Instance)
    return ShadowType(cls.__name__, tuple(bases), namespace)


def shadow_of_object(shadow: type, original: object, read: Read) -> object:
    """An instance whose attributes are those of `original`, each guarded when it is read."""
    instance: Any = object.__new__(shadow)
    fields_of(instance)[ORIGINAL] = (original, read)
    return instance


def was_changed(proxy: object) -> bool:
    """Whether traced code got round the refusal to change an outside object, as `object.__setattr__` does."""
    if isinstance(proxy, OutsideList | OutsideSet):
        return proxy.was_changed()
    return isinstance(proxy, _Instance) and ORIGINAL in fields_of(proxy) and len(fields_of(proxy)) > 1


class ShadowType(type):
    """The metaclass of shadows."""

    _admit: Admit

    __setattr__ = __delattr__ = refuse_write

    __repr__ = refuse_text

    def __instancecheck__(cls, value: object) -> bool:
        return is_instance(value, cls)

    def __getattribute__(cls, name: str) -> Any:
        if name in INTROSPECTIVE and is_asked_by_traced_code():
            refuse_introspection(name)
        return type.__getattribute__(cls, name)

    def __getattr__(cls, name: str) -> Any:
        _guard_search(real_class(cls), name, None)
        raise AttributeError(f"type object {cls.__name__!r} has no attribute {name!r}")

    def __getitem__(cls, arguments: Any) -> Any:
        return cls._admit(real_class(cls)[real_form(arguments)], None)


def _guard_search(cls: type, name: str, definer: type | None) -> None:
    """Guard that the classes which come before `definer` still do not define `name`."""
    guards = current_guards()
    for base in cls.__mro__[: cls.__mro__.index(definer) if definer else None]:
        if name not in vars(base) and base not in (*_KEPT_BASES, *_DROPPED_BASES) and not is_library(base.__module__):
            guards.guard(_class_dict(base), "lacks", name)


def _class_dict(cls: type) -> Read:
    guards = current_guards()
    return guards.once("class dict", cls, lambda: guards.fixed(vars(cls)))


class _Attribute:
    """A method or class attribute, admitted only if the code uses it."""

    def __init__(self, definer: type, name: str, admit: Admit) -> None:
        self._definer, self._name, self._admit = definer, name, admit

    def _found(self, owner: type) -> Any:
        """The entry in the real class. Unless it is plain data, it is guarded by identity."""
        raw = vars(self._definer)[self._name]
        _guard_search(real_class(owner), self._name, self._definer)
        if not is_library(self._definer.__module__) and hasattr(type(raw), "__get__"):
            current_guards().guard(self._read(), "is", raw)
        return raw

    def _read(self) -> Read:
        return current_guards().read("item", _class_dict(self._definer), self._name)

    def __get__(self, instance: object, owner: type) -> Any:
        raw = self._found(owner)
        if isinstance(raw, staticmethod):
            return self._admit(raw.__func__, None)
        if isinstance(raw, classmethod):
            return types.MethodType(self._admit(raw.__func__, None), owner)
        if isinstance(raw, types.FunctionType | Entry):
            function = self._admit(raw, None)
            if instance is not None and self._name in _MUST_BE_REAL:
                return lambda: _MUST_BE_REAL[self._name](function(instance))
            return function if instance is None else types.MethodType(function, instance)
        if type(raw) is property and instance is not None:
            return self._admit(raw.fget, None)(instance)
        if type(raw) is functools.cached_property and instance is not None:
            return fields_of(instance).setdefault(self._name, self._admit(raw.func, None)(instance))
        if hasattr(type(raw), "__get__"):
            return Proxy(raw)._refuse()
        return self._admit(raw, None if is_library(self._definer.__module__) else self._read())


class _Property(_Attribute):
    def __set__(self, instance: object, value: object) -> None:
        raw = self._found(type(instance))
        setter = self._admit(raw.fset, None) if type(raw) is property else Proxy(raw)._refuse
        setter(instance, value)


class _Instance:
    """The root of the shadows of users' classes. An instance that the traced code made is an ordinary object."""

    def __getattribute__(self, name: str) -> Any:
        if name in ("__doc__", "__module__", "__slots__") and is_asked_by_traced_code():
            refuse_introspection(name)
        if ORIGINAL not in fields_of(self) or name == "__class__":
            return object.__getattribute__(self, name)
        if name in ("__dict__", "__reduce_ex__"):
            raise Refusal("Copying or listing the attributes of an outside object is not supported", TAKE_OUTSIDE)
        original, read = fields_of(self)[ORIGINAL]
        guards = current_guards()
        in_class = next((vars(base)[name] for base in type(original).__mro__ if name in vars(base)), _MISSING)
        admit: Admit = type(self)._admit  # type: ignore[attr-defined]
        if type(in_class) is functools.cached_property and guards.varies(read):  # Each row has its own value.
            return admit(in_class.func, None)(self)
        if isinstance(in_class, types.MemberDescriptorType) or not inspect.isdatadescriptor(in_class):
            is_stored = isinstance(in_class, types.MemberDescriptorType | functools.cached_property)
            if is_stored or name in getattr(original, "__dict__", ()):
                return admit(call_checked(getattr, original, name), guards.read("attribute", read, name))
            if hasattr(original, "__dict__"):
                guards.guard(guards.read("attribute", read, "__dict__"), "lacks", name)
            if in_class is _MISSING:
                _guard_search(type(original), name, None)
        return object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        if ORIGINAL in fields_of(self):
            refuse_write()
        object.__setattr__(self, name, value)

    def __eq__(self, other: object) -> bool:
        """Objects are equal only to themselves, and one outside object can have been reached by two paths."""
        if issubclass(real_class(type(self)), types.SimpleNamespace):
            raise RunPlainly("it compares a SimpleNamespace")
        if ORIGINAL in fields_of(self):
            current_guards().note_identity_test()
        return True if self is other else NotImplemented

    def __hash__(self) -> int:
        if ORIGINAL in fields_of(self):
            current_guards().note_identity_test()
        return object.__hash__(self)

    __delattr__ = refuse_write
    __repr__ = refuse_text
