"""Describing one of SciPy's subpackages, with names that are given without its prefix and several to a key."""

import os
from collections.abc import Mapping
from typing import Any, Final, TypeVar

from typedtensor.libraries.description import AnyRow, Library

T = TypeVar("T")

_RAISED: Final = frozenset(("ValueError", "IndexError", "TypeError", "RuntimeError", "AxisError", "LinAlgError"))


def named(subpackage: str, table: Mapping[str, T]) -> dict[str, T]:
    """The table by full names: "inv pinv" in "linalg" becomes "scipy.linalg.inv" and "scipy.linalg.pinv"."""
    return {f"scipy.{subpackage}.{name}": entry for names, entry in table.items() for name in names.split()}


def describe(
    subpackage: str, rows: Mapping[str, AnyRow], models: Mapping[str, str] | None = None, **others: Any
) -> Library:
    """`models` gives the names of modules in `models/`. `others` are further fields of `Library`, by full names."""
    folder = os.path.join(os.path.dirname(__file__), "models")
    paths = {names: os.path.join(folder, f"{module}.py") for names, module in (models or {}).items()}
    return Library(named(subpackage, rows), models=named(subpackage, paths), raises=lambda _: _RAISED, **others)
