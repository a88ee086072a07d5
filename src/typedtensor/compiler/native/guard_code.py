"""The start of a kernel's function: it checks a plan's guards, and finds the elements of its inputs."""

import gc
import types
from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np

from typedtensor.compiler.limits import MOST_INTEGER
from typedtensor.compiler.native import layout
from typedtensor.compiler.native.c_calls import CallWriter
from typedtensor.compiler.native.runtime import dict_position
from typedtensor.compiler.plan import Guard, Input, Plan, Read
from typedtensor.runtime.dispatch.sizes import fits_kernel
from typedtensor.runtime.storage import Storage

_ROW_MAJOR_AND_ALIGNED = 0x101

ONLY_GUARDS = 1 << 62
"""Added to the count of arguments: return `PLAIN` as soon as the guards hold."""


class GuardWriter(CallWriter):
    """Its code has the arguments of a vectorcall in `%args`, `%count` and `%keywords`."""

    def __init__(self) -> None:
        super().__init__()
        self._fetched: dict[Read, str] = {}
        self._tuples: set[Read] = set()

    def _number(self, value: int) -> str:
        """A number that depends on the shapes."""
        return str(value)

    def _reserve_elements(self, count: int) -> str:
        return self._reserve(count)

    def _check_all(self, plan: Plan) -> list[str]:
        """Leave unless the plan is for this call. Returns the address of each input's elements."""
        self._check_signature(plan)
        inputs = []
        for guard in plan.guards:
            if isinstance(guard, Guard):
                self._check(guard)
            else:
                inputs.append(self._elements_of(guard))
        return inputs

    def _check_signature(self, plan: Plan) -> None:
        self._require(f"icmp eq i64 {self.emit(f'and i64 %count, {ONLY_GUARDS - 1}')}, {plan.positional}", "miss")
        self._require(f"icmp {'ne' if plan.keywords else 'eq'} ptr %keywords, null", "miss")
        if plan.keywords:
            self._ask("equals", "%keywords", self._object(plan.keywords), expected=1)

    def _check(self, guard: Guard) -> None:
        read = guard.read
        # The commonest guards, on a global such as `np` or on a method, need no reference of their own.
        if guard.test == "is" and read.kind == "item" and (found := self._look_up(read.parent, read.key)):
            return self._require(f"icmp eq ptr {found}, {self._object(guard.expected)}", "decline")
        if guard.test == "lacks" and type(guard.expected) is str and (found := self._look_up(read, guard.expected)):
            return self._require(f"icmp eq ptr {found}, null", "miss")
        if guard.test == "is" and read.parent and read.kind == "attribute" and read.key in layout.FUNCTION_FIELDS:
            self._check(Guard(read.parent, "type", types.FunctionType))
            found = self._field(self._fetch(read.parent), layout.FUNCTION_FIELDS[read.key])
            return self._require(f"icmp eq ptr {found}, {self._object(guard.expected)}", "miss")
        if guard.test == "type" and issubclass(guard.expected, tuple):
            self._tuples.add(read)
        if guard.test == "length" and read in self._tuples:
            length = self.emit(f"load i64, ptr {self.offset(self._fetch(read), layout.TUPLE_LENGTH)}")
            return self._require(f"icmp eq i64 {length}, {guard.expected}", "miss")
        if guard.test == "length":
            subject = self._object(_dict_of(read)) if _dict_of(read) is not None else self._fetch(read)
            return self._require(
                f"icmp eq i64 {self._call('PyObject_Size', f'ptr {subject}')}, {guard.expected}", "decline"
            )
        if guard.test == "type" and read.kind == "fixed":  # which is known already
            return None
        value = self._fetch(guard.read)
        other = self._fetch(guard.expected) if isinstance(guard.expected, Read) else self._object(guard.expected)
        if guard.test == "equals":
            self._ask("equals", value, other, expected=1)
        elif guard.test == "lacks":
            self._ask("PySequence_Contains", value, other, expected=0)
        else:
            subject = self._field(value, layout.OBJECT_CLASS) if guard.test == "type" else value
            self._require(f"icmp {'ne' if guard.test == 'differs' else 'eq'} ptr {subject}, {other}", "miss")
        return None

    def _look_up(self, container: Read | None, key: object) -> str | None:
        """What a dict that is always the same holds, or null. None if the container is anything else."""
        known = _dict_of(container)
        if known is None:
            return None
        arguments = f"ptr {self._object(known)}", f"ptr {self._object(key)}"
        if (position := dict_position(known, key)) is None:
            return self._call("PyDict_GetItemWithError", *arguments)
        return self._call("look_up", *arguments, f"i64 {self._number(position)}")

    def _ask(self, function: str, subject: str, other: str, expected: int) -> None:
        answer = self._call(function, f"ptr {subject}", f"ptr {other}")
        self._require(f"icmp sge i32 {answer}, 0", "decline")
        self._require(f"icmp eq i32 {answer}, {expected}", "miss")

    def _fetch(self, read: Read) -> str:
        if read in self._fetched:
            return self._fetched[read]
        found: str | None
        if read.kind == "item" and read.parent in self._tuples:  # Its length has been checked, and it keeps its items.
            found = self._field(self._fetch(read.parent), layout.TUPLE_ITEMS + 8 * read.key)
        elif read.kind == "item" and (found := self._look_up(read.parent, read.key)):
            self._own(found, "decline")
            self._call("Py_IncRef", f"ptr {found}")
        elif read.parent is not None:
            parent, key = f"ptr {self._fetch(read.parent)}", f"ptr {self._object(read.key)}"
            if read.kind == "call":
                found = self._call("PyObject_CallOneArg", key, parent)
            else:
                found = self._call("PyObject_GetAttr" if read.kind == "attribute" else "PyObject_GetItem", parent, key)
            self._own(found, "decline")
        else:
            found = self._field("%args", 8 * read.key) if read.kind == "argument" else self._object(read.key)
        self._fetched[read] = found
        return found

    def _elements_of(self, source: Input) -> str:
        """The address of an input's elements, once its class, dtype and shape have been checked."""
        self._check(Guard(source.read, "type", source.cls))
        value = self._fetch(source.read)
        if source.cls is int:
            return self._integer(value)
        if source.cls is bool:
            is_true, slot = self.emit(f"icmp eq ptr {value}, {self._object(True)}"), self._reserve(1)
            self.lines.append(f"  store i8 {self.emit(f'zext i1 {is_true} to i8')}, ptr {slot}")
            return slot
        if not issubclass(source.cls, np.ndarray | Storage):
            return self.offset(value, layout.NUMBER_VALUE)
        if source.dtype.kind != "f" or not fits_kernel(source.shape):
            return self._other_array(source, value)
        is_array_argument = source.cls is np.ndarray and source.read.kind == "argument"
        return self._read_in_place(source, value) if is_array_argument else self._read(source, value)

    def _read(self, source: Input, value: str) -> str:
        """For a small array or tensor of floats."""
        reader = "read_array" if source.cls is np.ndarray else "read_tensor"
        form, scratch = layout.form(source.dtype, source.shape), self._reserve_elements(prod(source.shape))
        elements = self._call(reader, f"ptr {value}", f"i64 {self._number(form)}", f"ptr {scratch}")
        self._require(f"icmp ne ptr {elements}, null", "miss")
        return elements

    def _read_in_place(self, source: Input, value: str) -> str:
        """The same without a call, for a row-major ndarray that has NumPy's own object for its dtype."""
        slot, other, done = self._reserve(1), self.label(), self.label()
        is_usual = f"icmp eq ptr {self._field(value, layout.ARRAY_DTYPE)}, {self._object(source.dtype)}"
        self._go_on_if(self.emit(is_usual), other)
        for test in self._shape_tests(source, value):
            self._go_on_if(self.emit(test), other)
        flags = self.emit(f"load i32, ptr {self.offset(value, layout.ARRAY_FLAGS)}")
        self._go_on_if(self.emit(f"trunc i32 {flags} to i1"), other)
        self.do(f"store ptr {self._field(value, layout.ARRAY_DATA)}, ptr {slot}")
        self.do(f"br label %{done}")
        self.start(other)
        self.do(f"store ptr {self._read(source, value)}, ptr {slot}")
        self.do(f"br label %{done}")
        self.start(done)
        return self._field(slot, 0)

    def _shape_tests(self, source: Input, array: str) -> Iterator[str]:
        """Each must hold before the next is made."""
        yield f"icmp eq i32 {self.emit(f'load i32, ptr {self.offset(array, layout.ARRAY_RANK)}')}, {len(source.shape)}"
        sizes = self._field(array, layout.ARRAY_SIZES)
        for axis, size in enumerate(source.shape):
            yield f"icmp eq i64 {self.emit(f'load i64, ptr {self.offset(sizes, 8 * axis)}')}, {self._number(size)}"

    def _other_array(self, source: Input, value: str) -> str:
        """For an array of integers or bools, or a large one. NumPy makes a row-major copy if that is needed."""
        if source.cls is not np.ndarray:
            value = self._own(
                self._call("PyObject_GetAttr", f"ptr {value}", f"ptr {self._object('_array')}"), "decline"
            )
            self._require(f"icmp eq ptr {self._field(value, layout.OBJECT_CLASS)}, {self._object(np.ndarray)}", "miss")
        letter = self.emit(f"load i8, ptr {self.offset(self._field(value, layout.ARRAY_DTYPE), layout.DTYPE_LETTER)}")
        self._require(f"icmp eq i8 {letter}, {ord(source.dtype.char)}", "miss")
        for test in self._shape_tests(source, value):
            self._require(test, "miss")
        wanted = f"ptr {self._object(source.dtype)}"
        self._call("Py_IncRef", wanted)
        usable = self._call("PyArray_FromArray", f"ptr {value}", wanted, f"i32 {_ROW_MAJOR_AND_ALIGNED}")
        return self._field(self._own(usable, "error"), layout.ARRAY_DATA)

    def _integer(self, value: str) -> str:
        """Only an integer that is exactly a float converts as in NumPy, which goes by way of float64."""
        overflow, slot = self._reserve(1), self._reserve(1)
        number = self._call("PyLong_AsLongLongAndOverflow", f"ptr {value}", f"ptr {overflow}")
        self._require(f"icmp eq i32 {self.emit(f'load i32, ptr {overflow}')}, 0", "miss")
        self._require(f"icmp ule i64 {self.emit(f'add i64 {number}, {MOST_INTEGER}')}, {2 * MOST_INTEGER}", "miss")
        self.lines.append(f"  store i64 {number}, ptr {slot}")
        return slot


def _dict_of(read: Read | None) -> dict[Any, Any] | None:
    """The dict that a read always gives, or of which it gives a read-only view, as of a class's attributes."""
    if read is None or read.kind != "fixed":
        return None
    found = gc.get_referents(read.key)[0] if type(read.key) is types.MappingProxyType else read.key
    return found if type(found) is dict else None
