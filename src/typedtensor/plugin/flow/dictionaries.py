"""Dictionaries with known string keys, as in `params = {"W": ..., "b": ...}`, while no other code can reach them."""

from typing import Final

from mypy.nodes import CallExpr, DictExpr, Expression, MemberExpr

from typedtensor.plugin.flow.frame import Frame, evaluates
from typedtensor.plugin.flow.sequences import change_container, release
from typedtensor.plugin.lattice import Entries, Stream, join_all, without_mutables
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import Array, Items, Other, Value

MAX_ENTRIES: Final = 64


@evaluates(DictExpr)
def _display(frame: Frame, display: DictExpr) -> Value:
    pairs = [(key and frame.evaluate(key), frame.evaluate(value)) for key, value in display.items]
    release(frame, display)
    entries = {key: without_mutables(value) for key, value in pairs if isinstance(key, str)}
    is_known = len(entries) == len(pairs) <= MAX_ENTRIES and any(isinstance(value, Array) for _, value in pairs)
    return Other(Entries(tuple(entries), tuple(entries.values()))) if is_known else UNKNOWN


def read_entry(entries: Entries, key: Value) -> Value:
    if isinstance(key, str):
        return entries.values[entries.keys.index(key)] if key in entries.keys else UNKNOWN
    return join_all(entries.values)


def write_entry(frame: Frame, dictionary: Expression, entries: Entries, key: Value, value: Value) -> None:
    changed: Value = UNKNOWN
    if isinstance(key, str) and len(entries.keys) < MAX_ENTRIES:
        updated = dict(zip(entries.keys, entries.values, strict=True)) | {key: without_mutables(value)}
        changed = Other(Entries(tuple(updated), tuple(updated.values())))
    change_container(frame, dictionary, changed)


def call_dictionary_method(frame: Frame, call: CallExpr, entries: Entries, name: str) -> Value:
    if name == "items":
        return Other(Stream(Items(tuple(map(Items, zip(entries.keys, entries.values, strict=True))))))
    if name == "values":
        return Other(Stream(Items(entries.values)))
    if name not in ("keys", "get", "copy") and isinstance(call.callee, MemberExpr):
        change_container(frame, call.callee.expr, UNKNOWN)
    return UNKNOWN
