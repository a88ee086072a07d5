"""Writing an LLVM function that calls CPython, and gives up the references that it owns on every way out."""

from typedtensor.compiler.native import layout
from typedtensor.compiler.native.llvm_text import Block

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
    "PyObject_GenericSetAttr": "i32 (ptr, ptr, ptr)",
    "PySequence_List": "ptr (ptr)",
    "PyType_GenericAlloc": "ptr (ptr, i64)",
    "PyObject_Size": "i64 (ptr)",
    "PyArray_FromArray": "ptr (ptr, ptr, i32)",
    "PyArray_NewFromDescr": "ptr (ptr, ptr, i32, ptr, ptr, ptr, i32, ptr)",
    "PySequence_Contains": "i32 (ptr, ptr)",
    "PyTuple_Pack": "ptr (i64, ...)",
    "PyArray_Scalar": "ptr (ptr, ptr, ptr)",
    "decline": "ptr ()",
    "equals": "i32 (ptr, ptr)",
    "look_up": "ptr (ptr, ptr, i64)",
    "new_tensor": "ptr (ptr, i64, i64, ptr)",
    "read_array": "ptr (ptr, i64, ptr)",
    "read_tensor": "ptr (ptr, i64, ptr)",
}
_VERDICTS = {"miss": layout.MISS, "plain": layout.PLAIN, "error": "null"}


class CallWriter(Block):
    """The code holds the addresses of `objects`, which must live as long as it does."""

    def __init__(self) -> None:
        super().__init__()
        self.objects: list[object] = []
        self._stack: list[str] = []
        self._declarations: dict[str, None] = {}
        self._owned: list[str] = []  # new references, in the order of their making
        self._exits: dict[tuple[str, int], None] = {}

    def _call(self, function: str, *arguments: str) -> str:
        result, _, parameters = _SIGNATURES[function].partition(" ")
        self._declarations[f"declare {result} @{function}{parameters}"] = None
        call = f"call {_SIGNATURES[function]} @{function}({', '.join(arguments)})"
        if result != "void":
            return self.emit(call)
        self.lines.append(f"  {call}")
        return ""

    def _object(self, value: object) -> str:
        self.objects.append(value)
        return self._address(id(value))

    def _address(self, value: int) -> str:
        return layout.pointer(value)

    def _field(self, base: str, offset: int) -> str:
        return self.emit(f"load ptr, ptr {self.offset(base, offset)}")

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
        self._go_on_if(self.emit(test), self._exit(otherwise))

    def _go_on_if(self, holds: str, otherwise: str) -> None:
        """Jump to a label in the rare case that a condition fails."""
        label = self.label()
        self.do(f'br i1 {holds}, label %{label}, label %{otherwise}, !prof !{{!"branch_weights", i32 1000, i32 1}}')
        self.start(label)

    def _exit(self, verdict: str) -> str:
        self._exits[verdict, len(self._owned)] = None
        return f"{verdict}{len(self._owned)}"

    def _write_exits(self) -> None:
        """Each exit notes its verdict and joins one chain of releases, at the last reference that it owns."""
        verdict_at = self._reserve(1)
        for verdict, owned in self._exits:
            self.lines.append(f"{verdict}{owned}:")
            value = self._call("decline") if verdict == "decline" else _VERDICTS[verdict]
            self.lines += [f"  store ptr {value}, ptr {verdict_at}", f"  br label %release{owned}"]
        for owned in range(max(owned for _, owned in self._exits), 0, -1):
            self.lines.append(f"release{owned}:")
            self._call("Py_DecRef", f"ptr {self._owned[owned - 1]}")
            self.lines.append(f"  br label %release{owned - 1}")
        self.lines.append("release0:")
        self._leave(self._field(verdict_at, 0), [])

    def _leave(self, result: str, releasing: list[str]) -> None:
        for reference in releasing:
            self._call("Py_DecRef", f"ptr {reference}")
        self.lines.append(f"  ret ptr {result}")
