"""A plan as the LLVM function `ptr @kernel(ptr args, i64 count, ptr keywords, ptr constants)`.

It checks the guards, allocates the outputs, calls `compute` and builds the result. It returns that, or null with an
exception set, or `MISS` or `PLAIN`.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from typedtensor.compiler.native import layout
from typedtensor.compiler.native.guard_code import ONLY_GUARDS, GuardWriter
from typedtensor.compiler.plan import (
    Built,
    Choice,
    InstanceOf,
    Leaf,
    NamedTupleOf,
    Plan,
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
_PACKED_DTYPES = DTYPES[:4]


class Tally(ctypes.Structure):
    """What Python knows of a kernel's calls. Once `declines` reaches `report_at`, a call that fails goes to `miss`."""

    _fields_ = (
        ("thorough", ctypes.c_void_p),  # a `compute` with the thorough check, once there is one
        ("calls", ctypes.c_int64),
        ("declines", ctypes.c_int64),
        ("report_at", ctypes.c_int64),
    )


class Glue(GuardWriter):
    """The function's `text`, and the `objects` that must live as long as its code, which holds their addresses."""

    _MOST_MADE_LATE = 16
    """An ndarray this small is made after its elements, and while the processor still waits for the last of them."""

    def __init__(self, plan: Plan, tally: Tally | None) -> None:
        super().__init__()
        self.objects.append(tally)
        self._tally = tally
        inputs = self._check_all(plan)
        if plan.program is None or plan.result is None:
            self.lines.append(f"  br label %{self._exit('plain')}")
        else:
            self._require(f"icmp ult i64 %count, {ONLY_GUARDS}", "plain")
            self._run(plan.program, plan.result, inputs)
        self._write_exits()
        header = "define ptr @kernel(ptr %args, i64 %count, ptr %keywords, ptr %constants) nounwind {"
        self.text = "\n".join([*self._declarations, header, *self._stack, *self.lines, "}", ""])

    def _first_try(self, pointers: str, calls: str) -> str:
        """Run the program with its quick check, on the call that the tally has counted as number `calls`."""
        return self.emit(f"call i1 @compute(ptr {pointers})")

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
        """The object for an output, unless it is made later, and the address of its elements."""
        if cls is np.ndarray and len(output.nodes) <= self._MOST_MADE_LATE:
            return None, self._reserve(len(output.nodes))
        if cls is np.ndarray or (issubclass(cls, Storage) and not _is_packed(output)):
            return self._new_array(output)
        if not issubclass(cls, Storage):
            slot = self._reserve(1)
            self.lines.append(f"  store i64 0, ptr {slot}")  # a bool fills one byte of it
            return None, slot
        pool: list[object] = [None, None]
        self.objects.append(pool)
        size = layout.PACKED_ELEMENTS - layout.BYTES_DATA + len(output.nodes) * output.dtype.itemsize
        form, items = self._number(layout.form(output.dtype, output.shape)), self._address(layout.list_items(pool))
        arguments = f"ptr {self._object(cls)}", f"i64 {form}", f"i64 {self._number(size)}", f"ptr {items}"
        tensor = self._own(self._call("new_tensor", *arguments), "error")
        return tensor, self.offset(self._field(tensor, layout.TENSOR_PACKED), layout.PACKED_ELEMENTS)

    def _new_array(self, output: Output) -> tuple[str, str]:
        self.objects.append(sizes := (ctypes.c_int64 * len(output.shape))(*output.shape))
        cls, dtype = (f"ptr {self._object(value)}" for value in (np.ndarray, output.dtype))
        self._call("Py_IncRef", dtype)
        shape = f"i32 {len(sizes)}", f"ptr {self._address(ctypes.addressof(sizes))}"
        defaults = "ptr null", "ptr null", "i32 0", "ptr null"  # for the strides, memory, flags and parent
        array = self._own(self._call("PyArray_NewFromDescr", cls, dtype, *shape, *defaults), "error")
        return array, self._field(array, layout.ARRAY_DATA)

    def _build(self, template: Template, program: Program, outputs: list[tuple[str | None, str]]) -> str:
        if isinstance(template, Leaf):
            made, address = outputs[template.output]
            output = program.outputs[template.output]
            if not made and template.cls is np.ndarray:
                made, elements = self._new_array(output)
                size = len(output.nodes) * output.dtype.itemsize
                self.do(f"call void @llvm.memcpy.inline(ptr {elements}, ptr {address}, i64 {size}, i1 false)")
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


def _is_packed(output: Output) -> bool:
    return output.dtype in _PACKED_DTYPES and fits_kernel(output.shape)
