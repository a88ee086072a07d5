"""Finding the line that set a size, for the notes of an error. This is done only once an operation has failed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Final

from typedtensor.engine.results import Note, place_of
from typedtensor.values.kinds import Array, Items
from typedtensor.values.objects import Instance

if TYPE_CHECKING:
    from typedtensor.engine.frame import Frame

_NOT_SIZES: Final = re.compile(r"\([^()]*\)|[Aa]x[ie]s -?\d+|\d+ ax[ie]s|(Index|Item|operand) -?\d+")
"""Whole shapes, axes and positions. The numbers that a message has besides these are the sizes that clash."""


def clashing_sizes(message: str) -> frozenset[int]:
    return frozenset(map(int, re.findall(r"\b\d+\b", _NOT_SIZES.sub("", message)))) - {0, 1}


def where_sizes_were_set(frame: Frame, node: ast.AST, message: str) -> tuple[Note, ...]:
    clashing = clashing_sizes(message)
    notes: dict[int, Note] = {}
    user, call = frame.outside_models(node)
    for sizes, path, origin in _origins(frame, node) if clashing else ():
        if (path, getattr(origin, "lineno", 0)) != (user.path, getattr(call, "lineno", 0)):
            for size in sorted(sizes & clashing):
                notes.setdefault(size, Note(place_of(path, origin), f"{size} is set here"))
    return tuple(notes.values())


def _origins(frame: Frame, node: ast.AST) -> Iterator[tuple[set[int], str, ast.AST]]:
    """The sizes that were given to the object whose method fails, and those written where an operand was made."""
    receiver = next(iter(frame.given.values()), None)
    if type(receiver) is Instance and receiver.made_at is not None:
        path, call, arguments = receiver.made_at
        parts = (part for given in arguments for part in (given.items if type(given) is Items else (given,)))
        yield {part for part in parts if type(part) is int}, path, call
    if frame.scope.module.is_model:
        if frame.caller is not None and frame.call_node is not None:
            yield from _origins(frame.caller, frame.call_node)
        return
    for name in sorted({part.id for part in ast.walk(node) if type(part) is ast.Name}):
        scope = frame.scope if name in frame.scope.slots else frame.scope.module
        array, info = scope.slots.get(name), frame.run.info_of(scope.node)
        if type(array) is not Array or info.bindings.get(name) != 1:
            continue
        for statement in info.statements:
            if type(statement) is ast.Assign and getattr(statement.targets[0], "id", "") == name:
                written = (part.value for part in ast.walk(statement.value) if type(part) is ast.Constant)
                yield {size for size in written if type(size) is int and size in array.shape}, frame.path, statement
