"""Functions that wrap a function or an iterable: descriptors, `functools`, and those that change nothing of note."""

import ast
from typing import Final

from typedtensor.engine.dictionaries import is_key, look_up, with_entry
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.registry import models
from typedtensor.engine.stdlib.iterators import make_range
from typedtensor.engine.stdlib.signatures import UNREAD, function
from typedtensor.values.joins import members_of, without
from typedtensor.values.kinds import LOST, External, Items, Untracked, Value
from typedtensor.values.objects import (
    ABSENT,
    CONTENT,
    Class,
    Descriptor,
    DictObject,
    Entries,
    Function,
    Partial,
    is_immutable,
)
from typedtensor.values.sequences import as_size

_IDENTITY: Final = "builtins.<identity>"
_CACHED: Final = "functools.<cached>"


@function("builtins.property", "abc.abstractproperty")
def _property(
    frame: Frame, node: ast.AST, /, fget: Value = None, fset: Value = None, fdel: Value = None, doc: Value = None
) -> Value:
    return Descriptor("property", fget, fset)


@function("builtins.property.getter", receiver=Descriptor)
def _getter(frame: Frame, node: ast.AST, descriptor: Descriptor, getter: Value, /) -> Value:
    return Descriptor(descriptor.kind, getter, descriptor.setter)


@function("builtins.property.setter", receiver=Descriptor)
def _setter(frame: Frame, node: ast.AST, descriptor: Descriptor, setter: Value, /) -> Value:
    return Descriptor(descriptor.kind, descriptor.function, setter)


def _descriptor(name: str) -> None:
    function(name)(lambda frame, node, wrapped, /: Descriptor(name.partition(".")[2], wrapped))


for _name in ("builtins.staticmethod", "builtins.classmethod", "functools.cached_property"):
    _descriptor(_name)


@function(
    _IDENTITY,
    "abc.abstractmethod",
    "builtins.property.deleter",
    "enum.unique",
    "functools.total_ordering",
    "typing.final",
    "typing.no_type_check",
    "typing.override",
    "typing.runtime_checkable",
)
def _unchanged(frame: Frame, node: ast.AST, first: Value, /, *others: Value) -> Value:
    return first


@models(
    "beartype.beartype",
    "jaxtyping.jaxtyped",
    "numba.jit",
    "numba.njit",
    "typeguard.typechecked",
    "typing.dataclass_transform",
    "typing.deprecated",
    "warnings.deprecated",
)
def _unchanged_with_options(frame: Frame, call: Call) -> Value:
    """A decorator that is used bare, or is first called with options."""
    first = call.args[0] if call.args else None
    if isinstance(first, (Function, Class, Descriptor, Partial, Untracked)) and not call.starred:
        return first
    is_function = type(first) is External and not first.name.endswith("()")
    return frame.call_unknown(LOST, call) if is_function or call.starred else External(_IDENTITY)


@function("functools.cache", "functools.lru_cache")
def _cache(frame: Frame, node: ast.AST, /, maxsize: Value = None, typed: Value = None) -> Value:
    """Used bare, its first argument is the function. A method is left as it is, so that it is still bound."""
    if type(maxsize) is Function and maxsize.cls is None:
        return Partial(External(_CACHED), (maxsize, frame.run.new_dict(Entries({}))))
    is_size = maxsize is None or as_size(maxsize) is not None
    return External("functools.cache") if is_size else maxsize if type(maxsize) is Function else UNREAD


@function(_CACHED)
def _cached(frame: Frame, node: ast.AST, callee: Value, cache: DictObject, /, *args: Value, **keywords: Value) -> Value:
    """Equal calls give one object, which each caller may change."""
    run, key = frame.run, Items((*args, *map(Items, keywords.items())))
    found = look_up(frame, cache.content, key) if is_key(key) else ABSENT
    if ABSENT not in members_of(found):
        run.impurities += 1
        return found
    result = frame.call(callee, Call(node, args, keywords))
    if is_immutable(result) and key.items:
        return result
    run.impurities += 1
    if is_key(key):
        result = result if found is ABSENT else run.join(without(found, ABSENT), result)
        run.update(cache, CONTENT, with_entry(frame, cache.content, key, result))
    else:
        run.escape(Items((cache, result)))
    return result


@function("functools.partial")
def _partial(frame: Frame, node: ast.AST, callee: Value, /, *args: Value, **keywords: Value) -> Value:
    return Partial(callee, args, tuple(keywords.items()))


@function("functools.wraps")
def _wraps(frame: Frame, node: ast.AST, /, wrapped: Value, assigned: Value = None, updated: Value = None) -> Value:
    return Partial(External("functools.update_wrapper"), (), (("wrapped", wrapped),))


@function("functools.update_wrapper")
def _update_wrapper(
    frame: Frame, node: ast.AST, /, wrapper: Value, wrapped: Value, assigned: Value = None, updated: Value = None
) -> Value:
    if type(wrapper) is Function:
        copied = wrapped.slots if type(wrapped) is Function else {}
        name = wrapped.name if type(wrapped) is Function else LOST
        for key, value in {"__name__": name, **copied, "__wrapped__": wrapped}.items():
            if type(key) is str:
                frame.run.update(wrapper, key, value)
    return wrapper


_PROGRESS_BARS: Final = ("tqdm", "tqdm.auto", "tqdm.autonotebook", "tqdm.notebook", "tqdm.std")


@function(*(f"{module}.tqdm" for module in _PROGRESS_BARS))
def _progress_bar(frame: Frame, node: ast.AST, /, iterable: Value = None, *options: Value, **named: Value) -> Value:
    return LOST if iterable is None else iterable


@function(*(f"{module}.trange" for module in _PROGRESS_BARS))
def _progress_range(frame: Frame, node: ast.AST, /, *bounds: Value, **options: Value) -> Value:
    return make_range(frame, node, *bounds) if 1 <= len(bounds) <= 3 else UNREAD


@function("contextlib.contextmanager", receiver=Function)
def _context_manager(frame: Frame, node: ast.AST, generator: Function, /) -> Value:
    """A generator that cannot swallow an exception stands for its own context manager."""
    statements = frame.run.info_of(generator.node).statements
    return UNREAD if any(isinstance(part, (ast.ExceptHandler, ast.With)) for part in statements) else generator
