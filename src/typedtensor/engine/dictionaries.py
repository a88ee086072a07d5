"""Reading and changing what a dictionary holds."""

import ast
from typing import Final

from typedtensor.engine.frame import Frame
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.joins import members_of, one_of, without
from typedtensor.values.kinds import LOST, External, Items, Number, OneOf, Repeated, Value
from typedtensor.values.objects import ABSENT, Class, DictObject, Entries, Function, Instance
from typedtensor.values.sequences import Sequence

_MOST_BESIDE_UNKNOWN: Final = 16
"""A key that is not known may replace any other, which is followed key by key only up to this many."""


def is_key(value: Value) -> bool:
    """Whether a value is known well enough to tell it from every other key."""
    if value is None or type(value) in (str, int, Class, Function):
        return True
    if type(value) is Items:
        return all(map(is_key, value.items))
    if type(value) is Instance:
        return value.cls.foreign_bases == ("enum.Enum",) and value.is_exact  # Other kinds equal numbers or strings.
    return False


def look_up(frame: Frame, entries: Entries, key: Value) -> Value:
    """The value of a key: `ABSENT` if it is missing, and a `OneOf` with that if it may be."""
    if is_key(key):
        if key in entries.known or entries.rest is ABSENT:
            return entries.known.get(key, ABSENT)
        return one_of((ABSENT, *members_of(entries.rest)))
    if type(key) is OneOf:
        return frame.run.join_all(look_up(frame, entries, member) for member in key.members)
    is_number = type(key) is Number
    candidates = [value for known, value in entries.known.items() if not (is_number and type(known) is str)]
    return frame.run.join_all((ABSENT, *candidates, entries.rest))


def with_entry(frame: Frame, entries: Entries, key: Value, value: Value) -> Entries:
    if is_key(key):
        return Entries({**entries.known, key: value}, entries.rest)
    run = frame.run
    if type(key) is not External:
        run.escape(key)
    if len(entries.known) > _MOST_BESIDE_UNKNOWN:
        held = (old for old in (*entries.known.values(), entries.rest) if old is not ABSENT)
        entries = Entries({}, run.item_for(held))
    known = {other: run.join(old, value) for other, old in entries.known.items()}
    return Entries(known, run.item_for([value] if entries.rest is ABSENT else [entries.rest, value]))


def is_complete(entries: Entries) -> bool:
    """Whether all the keys are known."""
    return entries.rest is ABSENT and not any(ABSENT in members_of(value) for value in entries.known.values())


def keys_of(entries: Entries) -> Sequence:
    return Items(tuple(entries.known)) if is_complete(entries) else Repeated(LOST, UNKNOWN)


def entries_of(frame: Frame, value: Value, node: ast.AST) -> Entries | None:
    """What a mapping holds, if that is known."""
    value = without(value, None)
    return value.content if type(value) is DictObject else None


def updated(frame: Frame, entries: Entries, added: Entries) -> Entries:
    """As after `dict.update`."""
    if added.rest is not ABSENT:
        entries = with_entry(frame, entries, LOST, added.rest)
    known = dict(entries.known)
    for key, value in added.known.items():
        is_doubtful = ABSENT in members_of(value)
        known[key] = frame.run.join(without(value, ABSENT), look_up(frame, entries, key)) if is_doubtful else value
    return Entries(known, entries.rest)
