"""Attributes such as `__class__` and `__doc__`, which every object has, and which would describe a proxy itself."""

import dis
import sys
from typing import NoReturn

from typedtensor.compiler.tracing.graph import RunPlainly, is_library_frame

INTROSPECTIVE = frozenset(
    {"__class__", "__dict__", "__doc__", "__module__", "__slots__", "__mro__", "mro", "__bases__", "__base__"}
    | {"__subclasses__", "__annotations__", "__weakref__", "__sizeof__", "__dir__"}
)

_LOADS_ATTRIBUTE = {dis.opmap[name] for name in ("LOAD_ATTR", "LOAD_METHOD") if name in dis.opmap}


def is_asked_by_traced_code() -> bool:
    """In a hook for attributes: whether traced code wrote `x.name`, as against the tracer or CPython looking."""
    frame = sys._getframe(2)
    if type(frame.f_globals) is dict or is_library_frame(frame) is None:
        return False
    return frame.f_code.co_code[frame.f_lasti] in _LOADS_ATTRIBUTE


def refuse_introspection(name: str) -> NoReturn:
    raise RunPlainly(f"it looks at the {name} of an object that tracing has replaced")
