"""Objects that traced code holds in place of real ones. Each allows what can be guarded, and refuses the rest."""

from __future__ import annotations

import types
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from typedtensor.compiler.plan import Read
from typedtensor.compiler.tracing.conformance import specimen
from typedtensor.compiler.tracing.graph import Refusal, RunPlainly, TraceError
from typedtensor.compiler.tracing.guards import current_guards
from typedtensor.compiler.tracing.heap import ORIGINAL, Stateless, fields_of, is_shadow
from typedtensor.compiler.tracing.introspection import INTROSPECTIVE, is_asked_by_traced_code, refuse_introspection
from typedtensor.compiler.tracing.nested import map_nested
from typedtensor.compiler.tracing.numpy_calls import call_numpy
from typedtensor.compiler.tracing.values import TAKE_OUTSIDE, MixedScalar, Traced
from typedtensor.runtime.storage import Storage, wrap

Admit = Callable[[Any, Read | None], Any]


def refuse_write(*_args: object, **_kwargs: object) -> NoReturn:
    raise Refusal(
        "The code changes an object that it did not make, which would happen only once",
        "Return the new value, and store it outside the unrolled function",
    )


def refuse_text(*_args: object) -> NoReturn:
    raise TraceError("an object that tracing has replaced cannot be turned into text")


class _Disguised:
    """An object whose own class traced code must not see."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        if name in INTROSPECTIVE and is_asked_by_traced_code():
            refuse_introspection(name)
        return object.__getattribute__(self, name)


class Proxy(_Disguised, Stateless):
    """Stands for `_real`, and has none of its abilities."""

    _real: Any

    def __init__(self, real: object) -> None:
        vars(self)["_real"] = real

    __setattr__ = __delattr__ = __setitem__ = __delitem__ = refuse_write

    def _refuse(self, *_args: object, **_kwargs: object) -> Any:
        real = self._real
        owner = type(getattr(real, "__self__", real))
        name = getattr(real, "__qualname__", None) or getattr(real, "__name__", None) or f"a {owner.__name__} object"
        if "random" in f"{owner.__module__} {getattr(real, '__module__', '')}":
            raise Refusal(f"A random draw ({name}) would be frozen in", "Draw outside, and pass the numbers in")
        raise Refusal(f"Using {name} is not supported, as it may have effects or hidden state", TAKE_OUTSIDE)

    if not TYPE_CHECKING:  # so that subclasses may give these their proper signatures
        __getattr__ = __call__ = __getitem__ = __iter__ = __next__ = __len__ = __contains__ = _refuse
        __bool__ = __float__ = __index__ = __repr__ = __format__ = __enter__ = __exit__ = __eq__ = __hash__ = _refuse


class FixedProxy(Proxy):
    """Stands for one particular object, which a guard on identity has fixed."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name) if name == "__name__" and isinstance(self._real, type) else self._refuse()

    def __bool__(self) -> bool:
        has_own = any(hasattr(type(self._real), name) for name in ("__bool__", "__len__"))
        return bool(self._refuse()) if has_own and not isinstance(self._real, type) else True

    def __eq__(self, other: object) -> bool:
        return bool(self._real == (other._real if isinstance(other, FixedProxy) else real_class(other)))

    def __hash__(self) -> int:
        return hash(self._real)


class TypeProxy(FixedProxy):
    """Stands for something that describes a type, and has no state."""


class Substitute(FixedProxy):
    """A function without side effects, and what to call in its place."""

    _call: Callable[..., Any]

    def __init__(self, real: object, call: Callable[..., Any]) -> None:
        super().__init__(real)
        vars(self)["_call"] = call

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._real, name)
        if isinstance(found, str | int):
            return found
        is_pure = isinstance(self._real, np.ufunc) and callable(found)
        return Substitute(found, partial(call_numpy, found)) if is_pure else Proxy(found)


class Indexed(FixedProxy):
    """An object such as `np.r_`, and what to call when it is indexed."""

    _index: Callable[[Any], Any]

    def __init__(self, real: object, index: Callable[[Any], Any]) -> None:
        super().__init__(real)
        vars(self)["_index"] = index

    def __getitem__(self, key: Any) -> Any:
        return self._index(key)


class Namespace(FixedProxy):
    """A module. The attributes of NumPy, `math` and typedtensor are taken never to change."""

    _admit: Admit

    def __init__(self, real: object, admit: Admit) -> None:
        super().__init__(real)
        vars(self)["_admit"] = admit

    def __getattr__(self, name: str) -> Any:
        if self._real.__name__.partition(".")[0] in ("numpy", "math", "typedtensor"):
            return self._admit(getattr(self._real, name), None)
        return guarded_attribute(self._real, name, self._admit)


def guarded_attribute(owner: object, name: str, admit: Admit) -> Any:
    """An attribute of a module or a function."""
    guards = current_guards()
    if not hasattr(owner, name):
        guards.guard(guards.read("attribute", guards.fixed(owner), "__dict__"), "lacks", name)
    return admit(getattr(owner, name), guards.read("attribute", guards.fixed(owner), name))


class OutsideDict(_Disguised, Stateless, Mapping[Any, Any]):
    """A dict from outside the function. Only the entries that the code looks at are guarded."""

    def __init__(self, real: Mapping[Any, Any], read: Read, admit: Admit) -> None:
        self._real, self._read, self._admit = real, read, admit

    def __getitem__(self, key: Any) -> Any:
        guards, key = current_guards(), map_nested(_real_key, key)
        if key not in self._real:
            guards.guard(self._read, "lacks", key)
        return self._admit(self._real[key], guards.read("item", self._read, key))

    def __iter__(self) -> Iterator[Any]:
        keys: tuple[Any, ...] = self._admit(tuple(self._real), current_guards().read("call", self._read, tuple))
        return iter(keys)

    def __reversed__(self) -> Iterator[Any]:
        return iter(list(self)[::-1])

    def __len__(self) -> int:
        current_guards().guard(self._read, "length", len(self._real))
        return len(self._real)

    def copy(self) -> dict[Any, Any]:
        if type(self._real) not in (dict, types.MappingProxyType):
            raise RunPlainly(f"it copies or compares an outside {type(self._real).__name__}")
        return dict(self.items())

    __copy__ = copy

    def __eq__(self, other: object) -> bool:
        return self.copy() == (other.copy() if isinstance(other, OutsideDict) else other)

    def __or__(self, other: Any) -> dict[Any, Any]:
        return self.copy() | dict(other)

    def __ror__(self, other: Any) -> dict[Any, Any]:
        return dict(other) | self.copy()

    def __getattr__(self, name: str) -> Any:
        if hasattr(self._real, name):
            raise Refusal(f"{type(self._real).__name__}.{name} is not supported on an outside one", TAKE_OUTSIDE)
        raise AttributeError(f"{type(self._real).__name__!r} object has no attribute {name!r}")

    __repr__ = refuse_text
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = refuse_write


def _real_key(key: Any) -> Any:
    """The key that the plain function looks up. An outside object has to stay the very same."""
    if isinstance(key, Traced):
        return key.concrete("A traced value is used as a key")
    if isinstance(key, FixedProxy | type):
        return real_class(key)
    if not is_shadow(key):
        return key
    original, read = fields_of(key).get(ORIGINAL, (None, None))
    if read is None or any("__hash__" in vars(base) for base in type(original).__mro__[:-1]):
        raise RunPlainly(f"it looks up a {type(key).__name__} in an outside dict")
    current_guards().guard(read, "is", original)
    return original


class OutsideList(_Disguised, list[Any]):
    """A copy of a list from outside the function. `list.append(x, ...)` can still change it."""

    def __init__(self, items: Iterable[Any]) -> None:
        super().__init__(items)
        self._items = tuple(self)

    def was_changed(self) -> bool:
        return list(map(id, self)) != list(map(id, self._items))

    __copy__ = list.copy
    __setitem__ = __delitem__ = __iadd__ = __imul__ = refuse_write
    append = clear = extend = insert = pop = remove = reverse = sort = refuse_write


class OutsideSet(_Disguised, Stateless, set[Any]):
    """A copy of a set of constants from outside the function, in the order of the original."""

    def __init__(self, items: Iterable[Any]) -> None:
        self._items = tuple(items)
        super().__init__(self._items)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def was_changed(self) -> bool:
        return self != set(self._items)

    __copy__ = set.copy
    __repr__ = refuse_text
    __iand__ = __ior__ = __isub__ = __ixor__ = add = clear = discard = pop = remove = update = refuse_write


def real_class(cls: Any) -> Any:
    """The class that `cls` stands for."""
    if isinstance(cls, FixedProxy):
        return cls._real
    if isinstance(cls, Proxy):
        return cls._refuse()
    if isinstance(cls, tuple | types.UnionType):
        return tuple(map(real_class, cls if isinstance(cls, tuple) else cls.__args__))
    return vars(cls).get("_shadowed", cls) if isinstance(cls, type) else cls


def real_type(value: Any) -> Any:
    """What `type(value)` is when the function runs plainly."""
    if isinstance(value, Traced):
        return value.real_type
    if isinstance(value, Proxy | OutsideDict):
        return type(value._real)
    if isinstance(value, type):
        return type(real_class(value))
    return {OutsideList: list, OutsideSet: set}.get(type(value)) or real_class(type(value))


def is_instance(value: Any, classes: Any) -> bool:
    """What `isinstance` says when the function runs plainly."""
    if type(value) is MixedScalar and len({issubclass(cls, real_class(classes)) for cls in value.conditions}) == 1:
        return issubclass(next(iter(value.conditions)), real_class(classes))
    cls = real_type(value)
    return isinstance(value, real_class(classes)) if cls is type(value) else issubclass(cls, real_class(classes))


def has_attribute(value: Any, name: str) -> bool:
    """The same for `hasattr`. What a proxy has for its own work does not count."""
    if type(value) is types.MethodType:
        return name in vars(types.MethodType) or has_attribute(value.__func__, name)
    is_replaced = isinstance(value, Traced | _Disguised)
    if is_replaced and any(name in vars(base) for base in real_type(value).__mro__):
        return True
    if isinstance(value, Traced | OutsideDict | OutsideList | OutsideSet):
        return False
    is_own = is_replaced and (hasattr(type(value), name) or name in vars(value))
    return hasattr(value._real if is_own else value, name)


def get_attribute(value: Any, name: str, *default: Any) -> Any:
    """The same for `getattr`."""
    if name in INTROSPECTIVE and (isinstance(value, Traced | _Disguised | type | types.MethodType) or is_shadow(value)):
        refuse_introspection(name)
    if isinstance(value, Traced | _Disguised | types.MethodType) and not has_attribute(value, name):
        if default:
            return default[0]
        raise AttributeError(f"{real_type(value).__name__!r} object has no attribute {name!r}")
    return getattr(value, name, *default)


def real_form(value: Any) -> Any:
    """An argument with real types, for code outside the sandbox. Callbacks stay behind their proxies."""

    def real(part: Any) -> Any:
        return real_class(part) if isinstance(part, type | TypeProxy) else part

    return map_nested(real, value)


def specimens(value: Any) -> Any:
    """The same with made-up elements in place of traced ones, for checks that look only at types and shapes."""

    def made_up(part: Any) -> Any:
        return wrap(specimen(part._array), real_type(part)) if isinstance(part, Storage) else specimen(real_form(part))

    return map_nested(made_up, value)
