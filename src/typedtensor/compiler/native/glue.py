"""A plan as the LLVM function `ptr @kernel(ptr args, i64 count, ptr keywords, ptr constants)`.

It checks the guards, allocates the outputs, calls `compute` and builds the result. It returns that, or null with an
exception set, or `MISS` or `PLAIN`.
"""

import ctypes
import gc
import types
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from typedtensor.compiler.limits import MOST_INTEGER
from typedtensor.compiler.native import layout
from typedtensor.compiler.native.c_calls import CallWriter
from typedtensor.compiler.plan import (
    Built,
    Choice,
    Guard,
    Input,
    InstanceOf,
    Leaf,
    NamedTupleOf,
    Plan,
    Read,
    Template,
    leaves,
    listed,
    pack,
)
from typedtensor.compiler.program import DTYPES, Output, Program
from typedtensor.runtime.dispatch.sizes import fits_kernel
from typedtensor.runtime.storage import Storage

_NUMBER_MAKERS = {
    float: ("PyFloat_FromDouble", "double"),
    int: ("PyLong_FromLongLong", "i64"),
    bool: ("PyBool_FromLong", "i64"),
}


_ROW_MAJOR_AND_ALIGNED = 0x101
_PACKED_DTYPES = DTYPES[:4]

ONLY_GUARDS = 1 << 62
"""Added to the count of arguments: return `PLAIN` as soon as the guards hold."""


class Tally(ctypes.Structure):
    """What Python knows of a kernel's calls. Once `declines` reaches `report_at`, a call that fails goes to `miss`."""

    _fields_ = (
        ("thorough", ctypes.c_void_p),  # a `compute` with the thorough check, once there is one
        ("calls", ctypes.c_int64),
        ("declines", ctypes.c_int64),
        ("report_at", ctypes.c_int64),
    )


class Glue(CallWriter):
    """The function's `text`, and the `objects` that must live as long as its code, which holds their addresses."""

    def __init__(self, plan: Plan, tally: Tally | None) -> None:
        super().__init__()
        self.objects.append(tally)
        self._tally = tally
        self._fetched: dict[Read, str] = {}
        self._tuples: set[Read] = set()

        self._check_signature(plan)
        inputs = []
        for guard in plan.guards:
            if isinstance(guard, Guard):
                self._check(guard)
            else:
                inputs.append(self._elements_of(guard))
        if plan.program is None or plan.result is None:
            self.lines.append(f"  br label %{self._exit('plain')}")
        else:
            self._require(f"icmp ult i64 %count, {ONLY_GUARDS}", "plain")
            self._run(plan.program, plan.result, inputs)
        self._write_exits()
        header = "define ptr @kernel(ptr %args, i64 %count, ptr %keywords, ptr %constants) nounwind {"
        self.text = "\n".join([*self._declarations, header, *self._stack, *self.lines, "}", ""])

    def _number(self, value: int, kind: str = "i64") -> str:
        """A number that depends on the shapes."""
        return str(value)

    def _reserve_elements(self, count: int) -> str:
        return self._reserve(count)

    def _first_try(self, pointers: str, calls: str) -> str:
        """Run the program with its quick check, on the call that the tally has counted as number `calls`."""
        return self.emit(f"call i1 @compute(ptr {pointers})")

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
        return self._call("PyDict_GetItemWithError", f"ptr {self._object(known)}", f"ptr {self._object(key)}")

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
        reader = "read_array" if source.cls is np.ndarray else "read_tensor"
        form, scratch = layout.form(source.dtype, source.shape), self._reserve_elements(prod(source.shape))
        elements = self._call(reader, f"ptr {value}", f"i64 {self._number(form)}", f"ptr {scratch}")
        self._require(f"icmp ne ptr {elements}, null", "miss")
        return elements

    def _other_array(self, source: Input, value: str) -> str:
        """For an array of integers or bools, or a large one. NumPy makes a row-major copy if that is needed."""
        if source.cls is not np.ndarray:
            value = self._own(
                self._call("PyObject_GetAttr", f"ptr {value}", f"ptr {self._object('_array')}"), "decline"
            )
            self._require(f"icmp eq ptr {self._field(value, layout.OBJECT_CLASS)}, {self._object(np.ndarray)}", "miss")
        dtype, sizes = self._field(value, layout.ARRAY_DTYPE), self._field(value, layout.ARRAY_SIZES)
        fields: list[tuple[str, str, int, int | str]] = [
            ("i8", dtype, layout.DTYPE_LETTER, ord(source.dtype.char)),
            ("i32", value, layout.ARRAY_RANK, len(source.shape)),
        ]
        fields += [("i64", sizes, 8 * axis, self._number(size)) for axis, size in enumerate(source.shape)]
        for kind, base, offset, expected in fields:
            found = self.emit(f"load {kind}, ptr {self.offset(base, offset)}")
            self._require(f"icmp eq {kind} {found}, {expected}", "miss")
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

    def _run(self, program: Program, result: Template, inputs: list[str]) -> None:
        outputs = [self._allocate(leaf.cls, program.outputs[leaf.output]) for leaf in leaves(result)]
        addresses = [*inputs, *(address for _, address in outputs)]
        pointers = self._reserve(len(addresses))
        for index, address in enumerate(addresses):
            self.lines.append(f"  store ptr {address}, ptr {self.offset(pointers, 8 * index)}")
        self._compute(pointers)
        built = self._build(result, program, outputs)
        if built not in self._owned:
            self._call("Py_IncRef", f"ptr {built}")
        self._leave(built, [owned for owned in self._owned if owned != built])

    def _compute(self, pointers: str) -> None:
        if not self._tally:
            return self._require(f"call i1 @compute(ptr {pointers})", "plain")
        tally = ctypes.addressof(self._tally)
        at = {name: self._address(tally + getattr(Tally, name).offset) for name, *_ in Tally._fields_}
        is_quick = self._first_try(pointers, self._count(at["calls"]))
        doubtful, retry, failed, stands = (self.label() for _ in range(4))
        self.do(f"br i1 {is_quick}, label %{stands}, label %{doubtful}")
        self.start(doubtful)
        thorough = self._field(at["thorough"], 0)
        self.do(f"br i1 {self.emit(f'icmp ne ptr {thorough}, null')}, label %{retry}, label %{failed}")
        self.start(retry)
        self.do(f"br i1 {self.emit(f'call i1 {thorough}(ptr {pointers})')}, label %{stands}, label %{failed}")
        self.start(failed)
        self._require(
            f"icmp slt i64 {self._count(at['declines'])}, {self.emit('load i64, ptr ' + at['report_at'])}", "miss"
        )
        self.do(f"br label %{self._exit('plain')}")
        return self.start(stands)

    def _count(self, counter: str) -> str:
        count = self.emit(f"add i64 {self.emit(f'load i64, ptr {counter}')}, 1")
        self.do(f"store i64 {count}, ptr {counter}")
        return count

    def _allocate(self, cls: type, output: Output) -> tuple[str | None, str]:
        """The object for an output, unless it is a scalar, and the address of its elements."""
        form = f"i64 {self._number(layout.form(output.dtype, output.shape))}"
        if cls is np.ndarray or (issubclass(cls, Storage) and not _is_packed(output)):
            array = self._own(self._call("new_array", form, "ptr null"), "error")
            return array, self._field(array, layout.ARRAY_DATA)
        if not issubclass(cls, Storage):
            slot = self._reserve(1)
            self.lines.append(f"  store i64 0, ptr {slot}")  # a bool fills one byte of it
            return None, slot
        pool: list[object] = [None, None]
        self.objects.append(pool)
        size = layout.PACKED_ELEMENTS - layout.BYTES_DATA + len(output.nodes) * output.dtype.itemsize
        items = self._address(layout.list_items(pool))
        arguments = f"ptr {self._object(cls)}", form, f"i64 {self._number(size)}", f"ptr {items}"
        tensor = self._own(self._call("new_tensor", *arguments), "error")
        return tensor, self.offset(self._field(tensor, layout.TENSOR_PACKED), layout.PACKED_ELEMENTS)

    def _build(self, template: Template, program: Program, outputs: list[tuple[str | None, str]]) -> str:
        if isinstance(template, Leaf):
            made, address = outputs[template.output]
            output = program.outputs[template.output]
            if made and template.cls is not np.ndarray and not _is_packed(output):
                tensor = self._own(
                    self._call("PyType_GenericAlloc", f"ptr {self._object(template.cls)}", "i64 0"), "error"
                )
                self._call("Py_IncRef", f"ptr {made}")
                self.do(f"store ptr {made}, ptr {self.offset(tensor, layout.TENSOR_ARRAY)}")
                return tensor
            return made or self._own(self._scalar(template.cls, output, address), "error")
        if isinstance(template, Choice):
            holds = self.emit(f"load i1, ptr {outputs[template.condition.output][1]}")
            one, other = (self._build(part, program, outputs) for part in (template.one, template.other))
            return self.emit(f"select i1 {holds}, ptr {one}, ptr {other}")
        if not isinstance(template, Built):
            return self._fetch(template)
        parts = [f"ptr {self._build(part, program, outputs)}" for part in template.parts]
        return self._container(template.build, parts)

    def _container(self, build: Callable[..., Any], parts: list[str]) -> str:
        def called(function: object, *arguments: str) -> str:
            call = "PyObject_CallFunctionObjArgs", f"ptr {self._object(function)}", *arguments, "ptr null"
            return self._own(self._call(*call), "error")

        if isinstance(build, InstanceOf):
            instance = called(object.__new__, f"ptr {self._object(build.cls)}")
            for name, part in zip(build.names, parts, strict=True):
                status = self._call("PyObject_GenericSetAttr", f"ptr {instance}", f"ptr {self._object(name)}", part)
                self._require(f"icmp eq i32 {status}, 0", "error")
            return instance
        if not (build in (pack, listed) or isinstance(build, NamedTupleOf)):
            return called(build, *parts)
        items = self._own(self._call("PyTuple_Pack", f"i64 {len(parts)}", *parts), "error")
        if isinstance(build, NamedTupleOf):
            return called(tuple.__new__, f"ptr {self._object(build.cls)}", f"ptr {items}")
        return items if build is pack else self._own(self._call("PySequence_List", f"ptr {items}"), "error")

    def _scalar(self, cls: type, output: Output, address: str) -> str:
        if cls not in _NUMBER_MAKERS:
            return self._call("PyArray_Scalar", f"ptr {address}", f"ptr {self._object(output.dtype)}", "ptr null")
        maker, kind = _NUMBER_MAKERS[cls]
        return self._call(maker, f"{kind} {self.emit(f'load {kind}, ptr {address}')}")


def _dict_of(read: Read | None) -> dict[Any, Any] | None:
    """The dict that a read always gives, or of which it gives a read-only view, as of a class's attributes."""
    if read is None or read.kind != "fixed":
        return None
    found = gc.get_referents(read.key)[0] if type(read.key) is types.MappingProxyType else read.key
    return found if type(found) is dict else None


def _is_packed(output: Output) -> bool:
    return output.dtype in _PACKED_DTYPES and fits_kernel(output.shape)
