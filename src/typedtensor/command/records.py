"""What `shapes` keeps of a module, and its place beside mypy's cache."""

from __future__ import annotations

import enum
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from mypy.options import Options


class Knowledge(enum.StrEnum):
    KNOWN = "known"
    """Every size is a number or depends on dimension variables alone."""
    PARTIAL = "partial"
    UNKNOWN = "unknown"
    """Not even the number of axes is known."""


class Cause(enum.StrEnum):
    """The kinds of place where a shape is lost."""

    PARAMETER = "parameter"
    RETURN = "return"
    ATTRIBUTE = "attribute"
    VARIABLE = "variable"
    LOAD = "load"
    EXPRESSION = "expression"
    MISTAKE = "mistake"
    """A shape error, which no annotation would mend."""


# These are plain sequences, as a large package has a great many and a warm run does little but read them.
Label: TypeAlias = tuple[int, str, str]
"""A line, text such as `x: (N, 3)` to show beside it, and a `Knowledge`."""
Shaped: TypeAlias = tuple[int, int, int, int, str, str]
"""An array expression's first line and column, last line and end column, shape and `Knowledge`."""


class Origin(NamedTuple):
    """A place where a shape is lost."""

    cause: str
    name: str
    owner: str
    """The function of a parameter."""
    line: int
    definition: str
    """The full name of a function or attribute, which is where to annotate if it is in a listed file."""
    dependents: int
    """How many array expressions lack a full shape because of it."""


class Record(NamedTuple):
    known: int = 0
    total: int = 0
    labels: Sequence[Label] = ()
    origins: Sequence[Origin] = ()
    definitions: dict[str, int] = {}  # noqa: RUF012 (never changed)
    """The line of each function and attribute, by its full name."""
    expressions_json: str = "[]"
    """Left as text, since the listing for a terminal has no use for it."""

    def expressions(self) -> list[Shaped]:
        expressions: list[Shaped] = json.loads(self.expressions_json)
        return expressions


class Store:
    """A module's record is here only while mypy's cache entry is the one that was written with it."""

    def __init__(self, options: Options) -> None:
        version = ".".join(map(str, options.python_version))
        self._folder = None if options.cache_dir == os.devnull else Path(options.cache_dir, version, "@shapes")

    def load(self, module: str) -> Record | None:
        if self._folder is None:
            return None
        try:
            summary, expressions = (self._folder / f"{module}.json").read_text("ascii").splitlines()
            known, total, labels, origins, definitions = json.loads(summary)
        except (FileNotFoundError, ValueError):
            return None
        return Record(known, total, labels, [Origin(*origin) for origin in origins], definitions, expressions)

    def save(self, module: str, record: Record) -> None:
        if self._folder is not None:
            self._folder.mkdir(parents=True, exist_ok=True)
            draft = self._folder / f"{module}.{os.getpid()}"
            draft.write_text(f"{json.dumps(record[:-1])}\n{record.expressions_json}\n", "ascii")
            draft.replace(self._folder / f"{module}.json")

    def discard(self, module: str) -> None:
        if self._folder is not None:
            (self._folder / f"{module}.json").unlink(missing_ok=True)
