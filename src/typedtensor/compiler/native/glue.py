"""A plan as the LLVM function `ptr @kernel(ptr args, i64 count, ptr keywords)`.

It checks the guards, allocates the outputs, calls `compute` and builds the result. It returns that, or null with an
exception set, or `MISS` or `PLAIN`.
"""

from math import prod

import numpy as np

from typedtensor.compiler.native import layout
from typedtensor.compiler.plan import Built, Guard, Input, Leaf, Plan, Read, Template, leaves, pack
from typedtensor.compiler.program import Output, Program
from typedtensor.runtime.storage import Storage

_SIGNATURES = {
    "Py_IncRef": "void (ptr)",
    "Py_DecRef": "void (ptr)",
    "PyBool_FromLong": "ptr (i64)",
    "PyDict_GetItemWithError": "ptr (ptr, ptr)",
    "PyFloat_FromDouble": "ptr (double)",
    "PyLong_AsLongLongAndOverflow": "i64 (ptr, ptr)",
    "PyLong_FromLongLong": "ptr (i64)",
    "PyObject_CallFunctionObjArgs": "ptr (ptr, ...)",
    "PyObject_CallOneArg": "ptr (ptr, ptr)",
    "PyObject_GetAttr": "ptr (ptr, ptr)",
    "PyObject_GetItem": "ptr (ptr, ptr)",
    "PySequence_Contains": "i32 (ptr, ptr)",
    "PyTuple_Pack": "ptr (i64, ...)",
    "PyArray_Scalar": "ptr (ptr, ptr, ptr)",
    "decline": "ptr ()",
    "equals": "i32 (ptr, ptr)",
    "new_array": "ptr (i64, ptr)",
    "new_tensor": "ptr (ptr, i64, i64, ptr)",
    "read_array": "ptr (ptr, i64, ptr)",
    "read_tensor": "ptr (ptr, i64, ptr)",
}
_NUMBER_MAKERS = {
    float: ("PyFloat_FromDouble", "double"),
    int: ("PyLong_FromLongLong", "i64"),
    bool: ("PyBool_FromLong", "i64"),
}
_VERDICTS = {"miss": layout.MISS, "plain": layout.PLAIN, "error": "null"}


class Glue:
    """The function's `text`, and the `objects` that must live as long as its code, which holds their addresses."""

    def __init__(self, plan: Plan) -> None:
        self.objects: list[object] = []
        self._lines: list[str] = []
        self._stack: list[str] = []
        self._declarations: dict[str, None] = {}
        self._fetched: dict[Read, str] = {}
        self._owned: list[str] = []  # new references, in the order of their making
        self._exits: dict[tuple[str, int], None] = {}

        self._check_signature(plan)
        inputs = []
        for guard in plan.guards:
            if isinstance(guard, Guard):
                self._check(guard)
            else:
                inputs.append(self._elements_of(guard))
        if plan.program is None or plan.result is None:
            self._lines.append(f"  br label %{self._exit('plain')}")
        else:
            self._run(plan.program, plan.result, inputs)
        self._write_exits()
        header = "define ptr @kernel(ptr %args, i64 %count, ptr %keywords) nounwind {"
        self.text = "\n".join([*self._declarations, header, *self._stack, *self._lines, "}", ""])

    def _check_signature(self, plan: Plan) -> None:
        self._require(f"icmp eq i64 %count, {plan.positional}", "miss")
        self._require(f"icmp {'ne' if plan.keywords else 'eq'} ptr %keywords, null", "miss")
        if plan.keywords:
            self._ask("equals", "%keywords", self._object(plan.keywords), expected=1)

    def _check(self, guard: Guard) -> None:
        read = guard.read
        if guard.test == "is" and read.kind == "item" and read.parent and type(read.parent.key) is dict:
            # The commonest guard, on a global such as `np`, needs no reference of its own.
            found = self._call(
                "PyDict_GetItemWithError", f"ptr {self._fetch(read.parent)}", f"ptr {self._object(read.key)}"
            )
            self._require(f"icmp eq ptr {found}, {self._object(guard.expected)}", "decline")
            return
        value = self._fetch(guard.read)
        other = self._fetch(guard.expected) if isinstance(guard.expected, Read) else self._object(guard.expected)
        if guard.test == "equals":
            self._ask("equals", value, other, expected=1)
        elif guard.test == "lacks":
            self._ask("PySequence_Contains", value, other, expected=0)
        else:
            subject = self._field(value, layout.OBJECT_CLASS) if guard.test == "type" else value
            self._require(f"icmp {'ne' if guard.test == 'differs' else 'eq'} ptr {subject}, {other}", "miss")

    def _ask(self, function: str, subject: str, other: str, expected: int) -> None:
        answer = self._call(function, f"ptr {subject}", f"ptr {other}")
        self._require(f"icmp sge i32 {answer}, 0", "decline")
        self._require(f"icmp eq i32 {answer}, {expected}", "miss")

    def _fetch(self, read: Read) -> str:
        if read in self._fetched:
            return self._fetched[read]
        if read.parent is not None:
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
        if not issubclass(source.cls, np.ndarray | Storage):
            return self._offset(value, layout.NUMBER_VALUE)
        reader = "read_array" if source.cls is np.ndarray else "read_tensor"
        form, scratch = layout.form(source.dtype, source.shape), self._reserve(prod(source.shape))
        elements = self._call(reader, f"ptr {value}", f"i64 {form}", f"ptr {scratch}")
        self._require(f"icmp ne ptr {elements}, null", "miss")
        return elements

    def _integer(self, value: str) -> str:
        """Only an integer that is exactly a float converts as in NumPy, which goes by way of float64."""
        overflow, slot = self._reserve(1), self._reserve(1)
        number = self._call("PyLong_AsLongLongAndOverflow", f"ptr {value}", f"ptr {overflow}")
        self._require(f"icmp eq i32 {self._emit(f'load i32, ptr {overflow}')}, 0", "plain")
        self._require(f"icmp ule i64 {self._emit(f'add i64 {number}, {2**53}')}, {2**54}", "plain")
        self._lines.append(f"  store i64 {number}, ptr {slot}")
        return slot

    def _run(self, program: Program, result: Template, inputs: list[str]) -> None:
        outputs = [self._allocate(leaf.cls, program.outputs[leaf.output]) for leaf in leaves(result)]
        addresses = [*inputs, *(address for _, address in outputs)]
        pointers = self._reserve(len(addresses))
        for index, address in enumerate(addresses):
            self._lines.append(f"  store ptr {address}, ptr {self._offset(pointers, 8 * index)}")
        self._require(f"call i1 @compute(ptr {pointers})", "plain")
        built = self._build(result, program, outputs)
        if built not in self._owned:
            self._call("Py_IncRef", f"ptr {built}")
        self._leave(built, [owned for owned in self._owned if owned != built])

    def _allocate(self, cls: type, output: Output) -> tuple[str | None, str]:
        """The object for an output, unless it is a scalar, and the address of its elements."""
        form = f"i64 {layout.form(output.dtype, output.shape)}"
        if cls is np.ndarray:
            array = self._own(self._call("new_array", form, "ptr null"), "error")
            return array, self._field(array, layout.ARRAY_DATA)
        if not issubclass(cls, Storage):
            slot = self._reserve(1)
            self._lines.append(f"  store i64 0, ptr {slot}")  # a bool fills one byte of it
            return None, slot
        pool: list[object] = [None, None]
        self.objects.append(pool)
        size = layout.PACKED_ELEMENTS - layout.BYTES_DATA + len(output.nodes) * output.dtype.itemsize
        arguments = f"ptr {self._object(cls)}", form, f"i64 {size}", f"ptr {layout.pointer(layout.list_items(pool))}"
        tensor = self._own(self._call("new_tensor", *arguments), "error")
        return tensor, self._offset(self._field(tensor, layout.TENSOR_PACKED), layout.PACKED_ELEMENTS)

    def _build(self, template: Template, program: Program, outputs: list[tuple[str | None, str]]) -> str:
        if isinstance(template, Leaf):
            made, address = outputs[template.output]
            return made or self._own(self._scalar(template.cls, program.outputs[template.output], address), "error")
        if not isinstance(template, Built):
            return self._fetch(template)
        parts = [f"ptr {self._build(part, program, outputs)}" for part in template.parts]
        if template.build is pack:
            return self._own(self._call("PyTuple_Pack", f"i64 {len(parts)}", *parts), "error")
        build = f"ptr {self._object(template.build)}"
        return self._own(self._call("PyObject_CallFunctionObjArgs", build, *parts, "ptr null"), "error")

    def _scalar(self, cls: type, output: Output, address: str) -> str:
        if cls not in _NUMBER_MAKERS:
            return self._call("PyArray_Scalar", f"ptr {address}", f"ptr {self._object(output.dtype)}", "ptr null")
        maker, kind = _NUMBER_MAKERS[cls]
        return self._call(maker, f"{kind} {self._emit(f'load {kind}, ptr {address}')}")

    def _emit(self, instruction: str) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"  {name} = {instruction}")
        return name

    def _call(self, function: str, *arguments: str) -> str:
        result, _, parameters = _SIGNATURES[function].partition(" ")
        self._declarations[f"declare {result} @{function}{parameters}"] = None
        call = f"call {_SIGNATURES[function]} @{function}({', '.join(arguments)})"
        if result != "void":
            return self._emit(call)
        self._lines.append(f"  {call}")
        return ""

    def _object(self, value: object) -> str:
        self.objects.append(value)
        return layout.pointer(id(value))

    def _offset(self, base: str, offset: int) -> str:
        return self._emit(f"getelementptr i8, ptr {base}, i64 {offset}")

    def _field(self, base: str, offset: int) -> str:
        return self._emit(f"load ptr, ptr {self._offset(base, offset)}")

    def _reserve(self, words: int) -> str:
        name = f"%stack{len(self._stack)}"
        self._stack.append(f"  {name} = alloca [{words} x i64]")
        return name

    def _own(self, reference: str, if_null: str) -> str:
        self._require(f"icmp ne ptr {reference}, null", if_null)
        self._owned.append(reference)
        return reference

    def _require(self, test: str, otherwise: str) -> None:
        """Go on if the test holds; else leave with that verdict."""
        holds, label = self._emit(test), f"passed{len(self._lines)}"
        self._lines += [f"  br i1 {holds}, label %{label}, label %{self._exit(otherwise)}", f"{label}:"]

    def _exit(self, verdict: str) -> str:
        self._exits[verdict, len(self._owned)] = None
        return f"{verdict}{len(self._owned)}"

    def _write_exits(self) -> None:
        """Each exit notes its verdict and joins one chain of releases, at the last reference that it owns."""
        verdict_at = self._reserve(1)
        for verdict, owned in self._exits:
            self._lines.append(f"{verdict}{owned}:")
            value = self._call("decline") if verdict == "decline" else _VERDICTS[verdict]
            self._lines += [f"  store ptr {value}, ptr {verdict_at}", f"  br label %release{owned}"]
        for owned in range(max(owned for _, owned in self._exits), 0, -1):
            self._lines.append(f"release{owned}:")
            self._call("Py_DecRef", f"ptr {self._owned[owned - 1]}")
            self._lines.append(f"  br label %release{owned - 1}")
        self._lines.append("release0:")
        self._leave(self._field(verdict_at, 0), [])

    def _leave(self, result: str, releasing: list[str]) -> None:
        for reference in releasing:
            self._call("Py_DecRef", f"ptr {reference}")
        self._lines.append(f"  ret ptr {result}")
