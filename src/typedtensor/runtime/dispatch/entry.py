"""Callables that start out in Python, and are entered natively once they have kernels."""

import ctypes
import functools
import importlib.util
import os
import sys
import threading
import types
from collections.abc import Callable
from contextvars import ContextVar
from importlib.machinery import PathFinder
from typing import Any, TypeVar

from typedtensor.runtime.dispatch.backend import Table, registered_backend

E = TypeVar("E", bound="Entry")


def _can_compile() -> bool:
    """Kernels rely on the object layout of 64-bit CPython, on its global lock, and on a POSIX C library.

    They also need x86-64: on Arm, the JIT that can unload code corrupts memory (llvmlite's issue 1000).
    """
    if sys.implementation.name != "cpython" or sys.maxsize < 2**32 or os.name != "posix":
        return False
    if os.uname().machine not in ("x86_64", "amd64"):
        return False
    try:
        package = importlib.util.find_spec("llvmlite")
    except ImportError:
        return False
    folders = (package and package.submodule_search_locations) or []
    # Asking for the submodule by its full name would import the package.
    return "t" not in sys.abiflags and PathFinder.find_spec("binding", folders) is not None


CAN_COMPILE = _can_compile()

LOCK = threading.RLock()
"""Held while the compiler is imported or compiles. A fork waits for it, so that no child finds either half done."""

COMPILES_NOTHING: ContextVar[bool] = ContextVar("compiles_nothing", default=False)
"""Set while a plain function runs once, to be compared with its kernel. What it calls would be traced for nothing."""

if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)


class Entry:
    """A wrapper of `definition`. Calls that no kernel in `table` takes go to `miss`."""

    # With slots CPython keeps no attribute values inside the object, where `natively_callable` adds its fields.
    __slots__ = ("__dict__", "__weakref__", "definition", "table")

    def __init__(self, definition: Callable[..., Any]) -> None:
        self.definition = definition
        self.table: Table | None = None
        functools.update_wrapper(self, definition, updated=())

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.table.call(args, kwargs, self.miss) if self.table else self.miss(*args, **kwargs)

    def miss(self, /, *args: Any, **kwargs: Any) -> Any:
        """Make a call for which there is no kernel yet."""
        raise NotImplementedError

    def kernels(self) -> Table | None:
        """The table, which is created, and llvmlite imported, on first need. None if there can be no kernels."""
        backend = registered_backend() if CAN_COMPILE else None
        with LOCK:
            if backend and not self.table:
                self.table = backend.new_table(self)
        return self.table

    def __del__(self) -> None:
        table, self.table = self.table, None
        if table:
            table.close()

    def __repr__(self) -> str:
        return repr(self.definition)


class FunctionEntry(Entry):
    """An entry that binds to an instance, and pickles by name, as a function does."""

    __slots__ = ()

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> str:
        return self.definition.__qualname__


class NativeFields(ctypes.Structure):
    """What follows the Python part of an entry. While `vectorcall` is null, CPython calls `__call__` instead."""

    _fields_ = (("vectorcall", ctypes.c_void_p), ("table", ctypes.c_void_p))


class _Member(ctypes.Structure):  # PyMemberDef
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_int),
        ("offset", ctypes.c_ssize_t),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


class _Slot(ctypes.Structure):  # PyType_Slot
    _fields_ = (("slot", ctypes.c_int), ("pointer", ctypes.c_void_p))


class _Spec(ctypes.Structure):  # PyType_Spec
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("basicsize", ctypes.c_int),
        ("itemsize", ctypes.c_int),
        ("flags", ctypes.c_uint),
        ("slots", ctypes.POINTER(_Slot)),
    )


_PY_TP_DESCR_GET, _PY_TP_MEMBERS, _T_PYSSIZET, _READONLY = 54, 72, 19, 1
_HAVE_VECTORCALL, _METHOD_DESCRIPTOR = 1 << 11, 1 << 17


def natively_callable(cls: type[E]) -> type[E]:
    """A subclass with `NativeFields`, whose instances work as methods without being bound first.

    A class statement cannot ask for either, so this goes through the stable C API.
    """
    if not CAN_COMPILE:
        return cls
    members = (_Member * 2)(_Member(b"__vectorcalloffset__", _T_PYSSIZET, cls.__basicsize__, _READONLY))
    slots = (_Slot * 3)(_Slot(_PY_TP_MEMBERS, ctypes.addressof(members)))
    if getattr(cls, "__get__", None) is FunctionEntry.__get__:
        # A function's own `__get__` does the same for any callable, and with no Python frame.
        get_slot = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_int)
        bind = get_slot(("PyType_GetSlot", ctypes.pythonapi))(types.FunctionType, _PY_TP_DESCR_GET)
        slots[1] = _Slot(_PY_TP_DESCR_GET, bind)
    size = cls.__basicsize__ + ctypes.sizeof(NativeFields)
    spec = _Spec(f"{cls.__module__}.{cls.__name__}".encode(), size, 0, _HAVE_VECTORCALL | _METHOD_DESCRIPTOR, slots)
    signature = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.POINTER(_Spec), ctypes.py_object)
    subclass: type[E] = signature(("PyType_FromSpecWithBases", ctypes.pythonapi))(spec, (cls,))
    return subclass
