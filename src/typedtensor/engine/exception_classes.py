"""Exception classes, by the last parts of their names."""

import builtins
from typing import Final

from typedtensor.engine.run import ANY_EXCEPTION
from typedtensor.values.kinds import External, Items, Value
from typedtensor.values.objects import Class

MAY_NAME_EXCEPTIONS: Final = frozenset((Items, Class, External))
_BUILT_IN: Final = {
    f"builtins.{name}": cls
    for name, cls in vars(builtins).items()
    if isinstance(cls, type) and issubclass(cls, BaseException)
}
_WIDER: Final = {"Exception": (ANY_EXCEPTION,), "LookupError": ("IndexError", "KeyError")}


def names_exceptions(value: Value) -> frozenset[str] | None:
    """What an `except` clause for this value handles, or None if it is not known to be exception classes."""
    if type(value) is Items and value.items and type(value.items[0]) in MAY_NAME_EXCEPTIONS:
        parts = list(map(names_exceptions, value.items))
        return None if None in parts else frozenset(name for part in parts for name in part or ())
    if type(value) is Class:
        return frozenset((value.name,)) if any(base in _BUILT_IN for base in value.foreign_bases) else None
    if type(value) is not External:
        return None
    name = value.name.rpartition(".")[2]
    is_exception = value.name in _BUILT_IN or name.endswith("Error")
    return frozenset(_WIDER.get(name, (name,))) if is_exception and not name.endswith("Warning") else None
