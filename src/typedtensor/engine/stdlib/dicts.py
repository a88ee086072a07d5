"""Dictionaries: the classes that make them, and their methods."""

import ast
from collections.abc import Callable, Mapping
from typing import Final

from typedtensor.engine.contracts import check_item
from typedtensor.engine.dictionaries import entries_of, is_complete, is_key, keys_of, look_up, updated, with_entry
from typedtensor.engine.frame import Frame
from typedtensor.engine.sequences import item_of
from typedtensor.engine.stdlib.signatures import UNREAD, function, raises
from typedtensor.engine.stdlib.traversal import apply, unrolled
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.joins import members_of, without
from typedtensor.values.kinds import LOST, TRUE, External, Items, OneOf, Repeated, Untracked, Value
from typedtensor.values.objects import ABSENT, CONTENT, DictObject, Entries, Instance
from typedtensor.values.sequences import Sequence, length_of

CLASS: Final = "__class__"
"""The slot that names the class of a dictionary, if that is a subclass of `dict`."""
_EMPTY: Final = Entries({})
_PLAIN_FACTORIES: Final = frozenset(External(f"builtins.{name}") for name in ("list", "dict", "int", "float", "str"))


def _values_in(entries: Entries) -> list[Value]:
    return [without(value, ABSENT) for value in (*entries.known.values(), entries.rest) if value is not ABSENT]


def read_entries(frame: Frame, node: ast.AST, source: Value, keywords: Mapping[str, Value]) -> Entries | None:
    """What `dict(source, **keywords)` holds, or None if the source cannot be read."""
    if source is ABSENT:
        return Entries(dict(keywords.items()))
    entries = Entries({}, LOST) if type(source) is Untracked else entries_of(frame, source, node)
    if entries is None:
        if isinstance(source, (Instance, External, OneOf)):
            return None
        entries = _from_pairs(frame, node, frame.iterate(source, node))
    return Entries({**entries.known, **dict(keywords.items())}, entries.rest)


def _from_pairs(frame: Frame, node: ast.AST, sequence: Sequence) -> Entries:
    def split(pair: Value) -> tuple[Value, ...]:
        parts = frame.iterate(pair, node)
        return (length_of(parts) == 2 and unrolled(parts)) or (item_of(frame, parts),) * 2

    pairs = sequence.items if isinstance(sequence, Items) else unrolled(sequence)
    if pairs is None:
        key, value = split(item_of(frame, sequence))
        frame.run.escape(key)
        return Entries({}, frame.run.item_for([value]))
    entries = _EMPTY
    for key, value in map(split, pairs):
        entries = with_entry(frame, entries, key, value)
    return entries


def _new(frame: Frame, entries: Entries | None, cls: Value = ABSENT) -> Value:
    if entries is None:
        return UNREAD
    return frame.run.heap.add(DictObject({CONTENT: entries} if cls is ABSENT else {CONTENT: entries, CLASS: cls}))


@function("builtins.dict")
def _dict(frame: Frame, node: ast.AST, source: Value = ABSENT, /, **keywords: Value) -> Value:
    return _new(frame, read_entries(frame, node, source, keywords))


@function("collections.OrderedDict")
def _ordered_dict(frame: Frame, node: ast.AST, source: Value = ABSENT, /, **keywords: Value) -> Value:
    return _new(frame, read_entries(frame, node, source, keywords), External("collections.OrderedDict"))


@function("collections.defaultdict")
def _default_dict(frame: Frame, node: ast.AST, factory: Value, /) -> Value:
    """Reading a key adds it, so from the start any key may be there, with what the factory makes."""
    if factory not in _PLAIN_FACTORIES:
        return UNREAD
    rest = frame.run.item_for([apply(frame, node, factory)])
    return _new(frame, Entries({}, rest), External("collections.defaultdict"))


@function("builtins.dict.copy", receiver=DictObject)
def _copy(frame: Frame, node: ast.AST, source: DictObject, /) -> Value:
    return _new(frame, source.content, source.slots.get(CLASS, ABSENT))


@function("builtins.dict.fromkeys")
def _fromkeys(frame: Frame, node: ast.AST, iterable: Value, value: Value = None, /) -> Value:
    keys = frame.iterate(iterable, node)
    if isinstance(keys, Items):
        return _new(frame, _from_pairs(frame, node, Items(tuple(Items((key, value)) for key in keys.items))))
    return _new(frame, _from_pairs(frame, node, Repeated(Items((keys.item, value)), UNKNOWN)))


def _or_default(frame: Frame, found: Value, default: Value) -> Value:
    """What a lookup gives, when `found` is or may be `ABSENT`. With no default, a certain miss raises."""
    if found is ABSENT:
        return raises(frame) if default is ABSENT else default
    if default is ABSENT or ABSENT not in members_of(found):
        return without(found, ABSENT)
    return frame.run.join(without(found, ABSENT), default)


@function("builtins.dict.get", receiver=DictObject)
def _get(frame: Frame, node: ast.AST, source: DictObject, key: Value, default: Value = None, /) -> Value:
    return _or_default(frame, look_up(frame, source.content, key), default)


@function("builtins.dict.setdefault", receiver=DictObject)
def _setdefault(frame: Frame, node: ast.AST, target: DictObject, key: Value, default: Value = None, /) -> Value:
    found = look_up(frame, target.content, key)
    value = _or_default(frame, found, default)
    if ABSENT in members_of(found):
        check_item(frame, target, default, node, key)
        frame.run.update(target, CONTENT, with_entry(frame, target.content, key, value if is_key(key) else default))
    return value


def _without_some_key(frame: Frame, entries: Entries) -> Entries:
    return Entries({key: frame.run.join(value, ABSENT) for key, value in entries.known.items()}, entries.rest)


@function("builtins.dict.pop", receiver=DictObject)
def _pop(frame: Frame, node: ast.AST, target: DictObject, key: Value, default: Value = ABSENT, /) -> Value:
    entries = target.content
    found = look_up(frame, entries, key)
    if not is_key(key):
        frame.run.update(target, CONTENT, _without_some_key(frame, entries))
    elif key in entries.known:
        others = {other: value for other, value in entries.known.items() if other != key}
        frame.run.update(target, CONTENT, Entries(others, entries.rest))
    return _or_default(frame, found, default)


@function("builtins.dict.popitem", receiver=DictObject)
def _popitem(frame: Frame, node: ast.AST, target: DictObject, /, last: Value = TRUE) -> Value:
    entries, is_last = target.content, frame.truth(last, node)
    if not is_complete(entries) or is_last is None:
        frame.run.update(target, CONTENT, _without_some_key(frame, entries))
        return item_of(frame, _pairs(frame, entries))
    if not entries.known:
        return raises(frame)
    key = list(entries.known)[-1 if is_last else 0]
    return Items((key, _pop(frame, node, target, key)))


@function("builtins.dict.move_to_end", receiver=DictObject)
def _move_to_end(frame: Frame, node: ast.AST, target: DictObject, /, key: Value, last: Value = TRUE) -> Value:
    entries, is_last = target.content, frame.truth(last, node)
    if not is_key(key) or key not in entries.known or is_last is None:
        return UNREAD
    moved, others = {key: entries.known[key]}, {other: value for other, value in entries.known.items() if other != key}
    frame.run.update(target, CONTENT, Entries(others | moved if is_last else moved | others, entries.rest))
    return None


@function("builtins.dict.update", receiver=DictObject)
def _update(frame: Frame, node: ast.AST, target: DictObject, source: Value = ABSENT, /, **keywords: Value) -> Value:
    added = read_entries(frame, node, source, keywords)
    if added is None:
        return UNREAD
    for key, value in added.known.items():
        check_item(frame, target, without(value, ABSENT), node, key)
    frame.run.update(target, CONTENT, updated(frame, target.content, added))
    return None


@function("builtins.dict.clear", receiver=DictObject)
def _clear(frame: Frame, node: ast.AST, target: DictObject, /) -> None:
    has_default = target.slots.get(CLASS) not in (None, External("collections.OrderedDict"))
    frame.run.update(target, CONTENT, Entries({}, target.content.rest) if has_default else _EMPTY)


def _values(frame: Frame, entries: Entries) -> Sequence:
    values = _values_in(entries)
    return Items(tuple(values)) if is_complete(entries) else Repeated(frame.run.item_for(values), UNKNOWN)


def _pairs(frame: Frame, entries: Entries) -> Sequence:
    if is_complete(entries):
        return Items(tuple(map(Items, entries.known.items())))
    return Repeated(Items((item_of(frame, keys_of(entries)), item_of(frame, _values(frame, entries)))), UNKNOWN)


def _view(name: str, content_of: Callable[[Frame, Entries], Sequence]) -> None:
    @function(f"builtins.dict.{name}", receiver=DictObject)
    def model(frame: Frame, node: ast.AST, source: DictObject, /) -> Value:
        return frame.run.new_stream(content_of(frame, source.content), is_reusable=True)


_view("keys", lambda frame, entries: keys_of(entries))
_view("values", _values)
_view("items", _pairs)
