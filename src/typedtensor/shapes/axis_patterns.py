"""Patterns that name axes, such as "b (h d) ... -> b h d ...": reading them, and checking them apart from any shape."""

import functools
import re
from collections.abc import Collection
from typing import Final, NamedTuple, TypeAlias

from typedtensor.shapes.errors import ShapeError

ELLIPSIS: Final = "..."
_TOKEN: Final = re.compile(r"[()]|[\w.]+|[^ ]")
_MOST_DIGITS: Final = 20

Group: TypeAlias = tuple[str | int, ...]
"""The names and numbers whose product is one axis. An axis of size 1 has none."""


class Side(NamedTuple):
    """The axes of one array, around its ellipsis if it has one that is not in brackets."""

    head: tuple[Group, ...]
    has_ellipsis: bool
    tail: tuple[Group, ...]

    @property
    def groups(self) -> tuple[Group, ...]:
        return self.head + self.tail

    @property
    def names(self) -> list[str]:
        """With any ellipsis among them."""
        names = [part for group in self.groups for part in group if isinstance(part, str)]
        return names + [ELLIPSIS] * self.has_ellipsis

    @property
    def has_numbers(self) -> bool:
        return any(isinstance(part, int) for group in self.groups for part in group)


def spell(group: Group) -> str:
    return str(group[0]) if len(group) == 1 else f"({' '.join(map(str, group))})" if group else "1"


def is_axis_name(word: str) -> bool:
    return word.isidentifier() and not word.startswith("_") and not word.endswith("_")


@functools.lru_cache(maxsize=1024)
def parse_side(text: str, allows_blanks: bool = False, allows_repeats: bool = False) -> Side:
    """A blank is an axis called `_`, of which there may be several."""
    groups: list[Group] = []
    bracket: list[str | int] | None = None
    ellipsis_place = None
    for token in _TOKEN.findall(text.replace("…", ELLIPSIS)):
        if token == "(":
            if bracket is not None:
                raise ShapeError("brackets cannot be nested")
            bracket = []
        elif token == ")":
            if bracket is None:
                raise ShapeError("a bracket is closed that was not opened")
            groups.append(tuple(bracket))
            bracket = None
        elif bracket is not None:
            bracket += _read_word(token, allows_blanks)
        elif token != ELLIPSIS:
            groups.append(_read_word(token, allows_blanks))
        elif ellipsis_place is None:
            ellipsis_place = len(groups)
        else:
            raise ShapeError('"..." stands twice on one side')
    if bracket is not None:
        raise ShapeError("a bracket is not closed")
    end = len(groups) if ellipsis_place is None else ellipsis_place
    side = Side(tuple(groups[:end]), ellipsis_place is not None, tuple(groups[end:]))
    seen = set()
    for name in side.names:
        if name in seen and name != "_" and not allows_repeats:
            raise ShapeError(f'"{name}" stands twice on one side')
        seen.add(name)
    return side


def _read_word(word: str, allows_blanks: bool) -> Group:
    if word.isdecimal() and len(word) <= _MOST_DIGITS and int(word):
        return () if int(word) == 1 else (int(word),)
    if not (is_axis_name(word) or word == ELLIPSIS or (word == "_" and allows_blanks)):
        raise ShapeError(f'"{word}" is not a name or a size for an axis')
    return (word,)


def split_at_arrow(pattern: str) -> tuple[str, str]:
    if pattern.count("->") != 1:
        raise ShapeError('it needs exactly one "->"')
    left, _, right = pattern.partition("->")
    return left, right


@functools.lru_cache(maxsize=1024)
def parse_transform(pattern: str, operation: str, given: tuple[str, ...]) -> tuple[Side, Side]:
    """The two sides of a "rearrange", "reduce", "repeat" or "mix". `given` are the axes whose sizes are passed."""
    left, right = map(parse_side, split_at_arrow(pattern))
    if ELLIPSIS in left.names and not left.has_ellipsis:
        raise ShapeError('"..." cannot stand in brackets on the left')
    if operation in ("rearrange", "mix") and (left.has_numbers or right.has_numbers):
        raise ShapeError("a size other than 1 needs a name, with its value passed by keyword")
    if operation in ("rearrange", "repeat"):
        _require_all(left.names, right.names, "is only on the left")
    if operation in ("repeat", "mix"):
        _require_all(right.names, (*left.names, *given), "is new on the right, and its size is not given")
    else:
        _require_all(right.names, left.names, "is only on the right")
    _require_all(given, (*left.names, *right.names), "is given a size, but is not in the pattern")
    for group in left.groups:
        open_names = [part for part in group if isinstance(part, str) and part not in given]
        if len(open_names) > 1:
            raise ShapeError(f"all but one of the sizes in {spell(group)} must be given")
    return left, right


def _require_all(names: Collection[str], among: Collection[str], otherwise: str) -> None:
    for name in names:
        if name not in among:
            raise ShapeError(f'"{name}" {otherwise}')


@functools.lru_cache(maxsize=256)
def parse_packing(pattern: str) -> tuple[int, int]:
    """How many axes stand before and after the star of a pattern such as "b * d"."""
    words = pattern.split()
    if "*" not in words:
        raise ShapeError('it needs a "*"')
    if len(set(words)) < len(words):
        raise ShapeError("an axis stands twice in it")
    for word in words:
        if word != "*" and not is_axis_name(word):
            raise ShapeError(f'"{word}" is not a name for an axis')
    return words.index("*"), len(words) - words.index("*") - 1
