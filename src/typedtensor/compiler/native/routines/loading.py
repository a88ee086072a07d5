"""Compiling a routine, and making it what CPython calls. Callers hold `LOCK`."""

import ctypes
import importlib

from typedtensor.compiler.native.jit import Library, LinkError, simplified
from typedtensor.compiler.native.routines.c_api import PyObject_Vectorcall
from typedtensor.compiler.native.routines.translation import Module
from typedtensor.compiler.native.routines.words import DECLINED, Word
from typedtensor.compiler.native.runtime import runtime
from typedtensor.runtime.dispatch.entry import Entry, NativeFields

# `install` binds these two for each operation.
_ROUTINE: Word = None
_DEFINITION: Word = None

_compiled: dict[str, int] = {}
"""The addresses of the functions compiled so far, which later routines call."""

_COUNT_BITS = 2**63 - 1  # The highest bit is PY_VECTORCALL_ARGUMENTS_OFFSET.


def enter(entry: Word, args: Word, flagged_count: Word, keywords: Word) -> Word:
    """The vectorcall function of an operation that has a routine."""
    result = _ROUTINE(args, flagged_count & _COUNT_BITS, keywords)
    return PyObject_Vectorcall(_DEFINITION, args, flagged_count, keywords) if result == DECLINED else result


def install(entry: Entry, name: str) -> bool:
    """Send the calls of `entry` first to the routine with this name, such as "indexing.get_item", if possible."""
    module_name, _, function_name = name.partition(".")
    routine = getattr(importlib.import_module(f"{__package__}.{module_name}"), function_name)
    shared = {f"c.{symbol}": address for symbol, address in runtime().items()}
    try:
        module = Module(enter, {"_ROUTINE": routine, "_DEFINITION": entry.definition}, _compiled)
        library = Library(simplified(module.text), module.exports, shared | _compiled)
    except (OSError, LinkError):  # A frozen application has no source, and a system may refuse executable memory.
        return False
    _compiled.update(library.addresses)
    # The code may still run while the interpreter tears modules down, so what it refers to is never freed.
    ctypes.PYFUNCTYPE(None, ctypes.py_object)(("Py_IncRef", ctypes.pythonapi))(module.objects)
    NativeFields.from_address(id(entry) + Entry.__basicsize__).vectorcall = library.addresses[module.root_name]
    return True
