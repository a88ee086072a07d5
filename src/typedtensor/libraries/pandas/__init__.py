"""The data frames and series of pandas, as models."""

import os

from typedtensor.libraries.description import Library
from typedtensor.libraries.row import Row
from typedtensor.values.kinds import FALSE, TRUE, Array, Items, Value


def _is_mask(key: Value) -> Value:
    return TRUE if isinstance(key, Array) and key.element == "bool" and len(key.shape) == 1 else FALSE


def _are_names(key: Value) -> Value:
    """Whether these are known to be strings, no two of them the same."""
    names = key.items if isinstance(key, Items) else (None,)
    return TRUE if all(isinstance(name, str) for name in names) and len(set(names)) == len(names) else FALSE


_MODELS = os.path.join(os.path.dirname(__file__), "models.py")

LIBRARY = Library(
    {"pandas._keys.is_mask": Row("key: value", _is_mask), "pandas._keys.are_names": Row("key: value", _are_names)},
    models={f"pandas.{name}": _MODELS for name in ("DataFrame", "Series", "read_csv", "read_table")},
)
