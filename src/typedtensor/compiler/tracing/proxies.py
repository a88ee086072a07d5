"""Objects that traced code holds in place of real ones. Each allows what can be guarded, and refuses the rest."""

from __future__ import annotations

import types
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from typedtensor.compiler.plan import Read
from typedtensor.compiler.tracing.arranging import specimen
from typedtensor.compiler.tracing.graph import Refusal
from typedtensor.compiler.tracing.guards import current_guards
from typedtensor.compiler.tracing.nested import map_nested
from typedtensor.compiler.tracing.values import TAKE_OUTSIDE, Traced, call_numpy
from typedtensor.runtime.storage import Storage, wrap

Admit = Callable[[Any, Read | None], Any]


def refuse_write(*_args: object, **_kwargs: object) -> NoReturn:
    raise Refusal(
        "The code changes an object that it did not make, which would happen only once",
        "Return the new value, and store it outside the unrolled function",
    )


class Proxy:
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
        __bool__ = __float__ = __index__ = __repr__ = __enter__ = __exit__ = __eq__ = __hash__ = _refuse


class FixedProxy(Proxy):
    """Stands for one particular object, which a guard on identity has fixed."""

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return bool(self._real == (other._real if isinstance(other, FixedProxy) else other))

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
        is_pure = isinstance(self._real, np.ufunc) and name != "at"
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


class OutsideDict(Mapping[Any, Any]):
    """A dict from outside the function. Only the entries that the code looks at are guarded."""

    def __init__(self, real: Mapping[Any, Any], read: Read, admit: Admit) -> None:
        self._real, self._read, self._admit = real, read, admit

    def __getitem__(self, key: Any) -> Any:
        guards = current_guards()
        key = key._real if isinstance(key, FixedProxy) else key
        if key not in self._real:
            guards.guard(self._read, "lacks", key)
        return self._admit(self._real[key], guards.read("item", self._read, key))

    def __iter__(self) -> Iterator[Any]:
        keys: tuple[Any, ...] = self._admit(tuple(self._real), current_guards().read("call", self._read, tuple))
        return iter(keys)

    def __len__(self) -> int:
        return len(list(iter(self)))

    def copy(self) -> dict[Any, Any]:
        return dict(self)

    def __or__(self, other: Any) -> dict[Any, Any]:
        return {**self, **other}

    def __ror__(self, other: Any) -> dict[Any, Any]:
        return {**other, **self}

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = refuse_write


class OutsideList(list[Any]):
    """A copy of a list from outside the function."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = refuse_write
    append = clear = extend = insert = pop = remove = reverse = sort = refuse_write


def real_class(cls: Any) -> Any:
    """The class that `cls` stands for."""
    if isinstance(cls, Proxy):
        return cls._real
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
    return list if type(value) is OutsideList else real_class(type(value))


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
