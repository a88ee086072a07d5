"""Loading the native code that all kernels share. Callers hold `LOCK`."""

import ctypes
import functools
import re
import sys
from collections.abc import Callable
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from numpy._core import _multiarray_umath  # type: ignore[attr-defined, unused-ignore]

from typedtensor.compiler.native import layout
from typedtensor.compiler.native.jit import Library
from typedtensor.compiler.program import DTYPES
from typedtensor.runtime.dispatch.entry import LOCK, Entry, NativeFields
from typedtensor.runtime.dispatch.operations import Shortcut
from typedtensor.runtime.dispatch.sizes import MOST_AXES, MOST_ELEMENTS
from typedtensor.runtime.storage import Storage
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.runtime.tensors.unit_vector import UnitVector

_NUMPY_API = {"PyArray_Scalar": 60, "PyArray_FromArray": 109, "PyArray_NewFromDescr": 94, "PyArray_SetBaseObject": 282}
_OBJECTS = {
    "NONE": None,
    "TRUE": True,
    "FLOAT": float,
    "INT": int,
    "NDARRAY": np.ndarray,
    "TENSOR": Tensor,
    "UNIT_VECTOR": UnitVector,
    "EXCEPTION": Exception,
    "ATTRIBUTE_ERROR": AttributeError,
}


class _GetSet(ctypes.Structure):  # PyGetSetDef
    _fields_ = (("name", ctypes.c_char_p), *((field, ctypes.c_void_p) for field in ("get", "set", "doc", "closure")))


class _Method(ctypes.Structure):  # PyMethodDef
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_METH_FASTCALL_WITH_KEYWORDS = 0x80 | 0x02


def _python_api(name: str, result: Any, *parameters: Any) -> Any:
    """A private prototype: the attributes of `ctypes.pythonapi` are shared with the whole process."""
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


_DECREF = _python_api("Py_DecRef", None, ctypes.c_void_p)
_DICT_NEXT = _python_api("PyDict_Next", ctypes.c_int, ctypes.py_object, *[ctypes.c_void_p] * 3)


def _immortal_address(structure: Any) -> int:
    """Native code may still use a structure while the interpreter tears modules down."""
    _python_api("Py_IncRef", None, ctypes.py_object)(structure)
    return ctypes.addressof(structure)


def _numpy_functions() -> dict[str, int]:
    open_capsule = _python_api(
        "PyCapsule_GetPointer", ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p
    )
    table = open_capsule(_multiarray_umath._ARRAY_API, None)
    return {name: table[index] for name, index in _NUMPY_API.items()}


def _load(file_name: str, values: dict[str, object], symbols: dict[str, int]) -> dict[str, int]:
    objects = {name: layout.pointer(id(value)) for name, value in _OBJECTS.items()}
    source = Template(Path(__file__).with_name(file_name).read_text()).substitute(vars(layout) | objects | values)
    exports = re.findall(r"^define (?!private)[^@]*@(\w+)", source, re.MULTILINE)
    return Library(source, exports, symbols).addresses


@functools.cache
def runtime() -> dict[str, int]:
    """The addresses of the functions in runtime.ll, and of those of NumPy that kernels call."""
    dtypes = (ctypes.c_void_p * (1 + len(DTYPES)))(None, *map(id, DTYPES))
    values = {
        "DTYPES": layout.pointer(_immortal_address(dtypes)),
        "ENTRY_TABLE": Entry.__basicsize__ + NativeFields.table.offset,
        "SWAPPED": ord(">" if sys.byteorder == "little" else "<"),
        "MOST_AXES": MOST_AXES,
        "MOST_ELEMENTS": MOST_ELEMENTS,
    }
    numpy_functions = _numpy_functions()
    addresses = _load("runtime.ll", values, numpy_functions)
    # Until now `_array` was a plain slot, which is all that it ever is without llvmlite.
    accessors = _immortal_address(_GetSet(b"_array", addresses["get_array"], addresses["set_array"]))
    new_descriptor = _python_api("PyDescr_NewGetSet", ctypes.py_object, ctypes.py_object, ctypes.c_void_p)
    Storage._array = new_descriptor(Storage, accessors)  # type: ignore[misc]
    return addresses | numpy_functions


@functools.cache
def row_loops() -> tuple[Any, Any]:
    """`each_row` and `each_step` of batch.ll, as functions that release the GIL."""
    address, count = ctypes.c_void_p, ctypes.c_int64
    with LOCK:
        loops, common = _load("batch.ll", {}, {}), (count, address, address, address, count, count, address)
    return ctypes.CFUNCTYPE(*common)(loops["each_row"]), ctypes.CFUNCTYPE(*common, address)(loops["each_step"])


@functools.cache
def tape_player() -> dict[str, int]:
    """The addresses of the functions in tape.ll."""
    return _load("tape.ll", {}, {})


def dict_position(known: dict[Any, Any], key: object) -> int | None:
    """The position from which `PyDict_Next` gives this very key. Deleted entries put it later than the key's index."""
    index = next((index for index, other in enumerate(list(known)) if other is key), -1)
    position, found = ctypes.c_ssize_t(index), ctypes.c_void_p()
    while position.value >= 0 and _DICT_NEXT(known, ctypes.byref(position), ctypes.byref(found), None):
        if found.value == id(key):
            return position.value - 1
    return None


def take_reference(address: int) -> Any:
    """The object of which native code has returned a new reference."""
    value = ctypes.cast(address, ctypes.py_object).value
    _DECREF(address)
    return value


@functools.cache
def _shortcut_method() -> int:
    function = _load("shortcut.ll", {}, runtime())["shortcut"]
    return _immortal_address(_Method(b"shortcut", function, _METH_FASTCALL_WITH_KEYWORDS))


def with_shortcut(definition: Callable[..., Any], shortcut: Shortcut) -> Callable[..., Any]:
    """A native function that gives the results of `definition`."""
    new_function = _python_api(
        "PyCFunction_NewEx", ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
    )
    function: Callable[..., Any] = new_function(_shortcut_method(), (definition, *shortcut), None)
    return function
