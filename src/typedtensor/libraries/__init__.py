"""Tables from the public names of an array library to shape rules.

A library's table is a package here that exports two dictionaries from public names to rows: `ROWS` for functions,
methods and operators ("numpy.sum", "numpy.ndarray.__add__"), and `ATTRIBUTES` for attributes ("numpy.ndarray.T").
A row is any callable from `(args, kwargs)` to a value; `typedtensor.libraries.row.Row` builds one from a parameter
list and a rule. A table is imported when one of its names is first looked up.
"""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from typedtensor.values.kinds import Value

AnyRow: TypeAlias = "Callable[[tuple[Value, ...], Mapping[str, Value]], Value]"

_TABLES = {"numpy": "typedtensor.libraries.numpy", "typedtensor": "typedtensor.libraries.tensor"}


def find_row(name: str) -> AnyRow | None:
    """The row of a function, method or operator, if it has one."""
    return _section(name.partition(".")[0], "ROWS").get(name)


def find_attribute(name: str) -> AnyRow | None:
    """The row of an attribute, if it has one. Its only argument is the receiver."""
    return _section(name.partition(".")[0], "ATTRIBUTES").get(name)


@functools.lru_cache(maxsize=256)
def _section(library: str, section: str) -> Mapping[str, AnyRow]:
    return getattr(importlib.import_module(_TABLES[library]), section) if library in _TABLES else {}
