"""A program as the LLVM function `i1 @compute(ptr)`, which is given the addresses of its inputs and then its outputs.

Steps of one row become one vector instruction. That changes no result, since each lane is the same IEEE operation and
there are no fast-math flags, and it shrinks the code, which is what compile time depends on.
"""

import struct
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import groupby

from typedtensor.kernels.program import BOOL, FLOAT32, FLOAT64, INT64, LIBRARY_CALLS, DType, Node, Program

Lanes = tuple[Node, ...]

_MOST_LANES = 8
_TYPES = {FLOAT64: "double", FLOAT32: "float", INT64: "i64", BOOL: "i1"}
_ON_FLOATS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv"}
_ON_FLOATS |= {"lt": "fcmp olt", "le": "fcmp ole", "eq": "fcmp oeq", "ne": "fcmp une"}
_ON_INTEGERS = {"lt": "icmp slt", "le": "icmp sle", "eq": "icmp eq", "ne": "icmp ne"}
_INTRINSICS = {"abs": "fabs", "sqrt": "sqrt", "copysign": "copysign"}
_CONVERSIONS = {"bi": "zext", "bf": "uitofp", "if": "sitofp"}


def compute_function(program: Program) -> str:
    """The function and the declarations that it needs. It returns whether its outputs stand."""
    return _Writer(program).text


def _chunks(nodes: Sequence[Node], width: int = _MOST_LANES) -> Iterator[Lanes]:
    return (tuple(nodes[start : start + width]) for start in range(0, len(nodes), width))


def _type(dtype: DType, width: int) -> str:
    return _TYPES[dtype] if width == 1 else f"<{width} x {_TYPES[dtype]}>"


def _literal(node: Node) -> str:
    if node.dtype.kind == "f":
        return "0x" + struct.pack(">d", node.value).hex()
    return str(node.value).lower()


class _Writer:
    def __init__(self, program: Program) -> None:
        self._lines: list[str] = []
        self._declarations: dict[str, None] = {}
        self._registers: dict[Lanes, str] = {}
        self._homes: dict[Node, tuple[Lanes, int]] = {}  # the instruction that computed a step, and its lane there
        self._tables = [
            self._emit(f"load ptr, ptr {self._emit(f'getelementptr ptr, ptr %pointers, i64 {index}')}")
            for index in range(len(program.input_sizes) + len(program.outputs))
        ]
        for _, row in groupby(program.steps, lambda step: step.row):
            steps = list(row)
            for lanes in _chunks(steps, 1 if steps[0].op in LIBRARY_CALLS else _MOST_LANES):
                self._registers[lanes] = self._compute(lanes)
                self._homes.update((node, (lanes, lane)) for lane, node in enumerate(lanes))
        for output, base in zip(program.outputs, self._tables[len(program.input_sizes) :], strict=True):
            self._store(output.nodes, base)
        verdicts = [*self._finiteness(program.finite), *(self._value((node,)) for node in program.required)]
        stands = reduce(lambda left, right: self._emit(f"and i1 {left}, {right}"), verdicts, "true")
        header = "define i1 @compute(ptr %pointers) noinline nounwind {"
        self.text = "\n".join([*self._declarations, header, *self._lines, f"  ret i1 {stands}", "}", ""])

    def _emit(self, instruction: str) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"  {name} = {instruction}")
        return name

    def _compute(self, lanes: Lanes) -> str:
        first, width = lanes[0], len(lanes)
        columns = list(zip(*(node.operands for node in lanes), strict=True))
        if first.op in ("select", "swap"):
            condition = columns[0][:1] if len(set(columns[0])) == 1 else columns[0]
            return self._emit(f"select {self._typed(condition)}, {self._typed(columns[1])}, {self._typed(columns[2])}")
        source = first.operands[0].dtype
        kind, values = _type(source, width), [self._value(column) for column in columns]
        if first.op == "convert":
            return self._convert(values[0], source, first.dtype, width)
        if first.op in LIBRARY_CALLS:
            self._declarations[f"declare double @c.{first.op}({', '.join(['double'] * len(values))})"] = None
            arguments = ", ".join(f"double {self._convert(value, source, FLOAT64, 1)}" for value in values)
            return self._convert(self._emit(f"call double @c.{first.op}({arguments})"), FLOAT64, source, 1)
        if first.op in _INTRINSICS:
            return self._intrinsic(_INTRINSICS[first.op], kind, *values)
        if first.op == "exceeds":
            return self._emit(f"fcmp ogt {kind} {', '.join(self._intrinsic('fabs', kind, value) for value in values)}")
        if first.op == "neg":
            return self._emit(
                f"fneg {kind} {values[0]}" if source.kind == "f" else f"sub {kind} zeroinitializer, {values[0]}"
            )
        instruction = (_ON_FLOATS if source.kind == "f" else _ON_INTEGERS).get(first.op, first.op)
        return self._emit(f"{instruction} {kind} {', '.join(values)}")

    def _intrinsic(self, name: str, kind: str, *values: str) -> str:
        return self._emit(f"call {kind} @llvm.{name}({', '.join(f'{kind} {value}' for value in values)})")

    def _convert(self, value: str, source: DType, target: DType, width: int) -> str:
        if source == target:
            return value
        instruction = _CONVERSIONS.get(source.kind + target.kind, "fpext" if target == FLOAT64 else "fptrunc")
        return self._emit(f"{instruction} {_type(source, width)} {value} to {_type(target, width)}")

    def _typed(self, lanes: Lanes) -> str:
        return f"{_type(lanes[0].dtype, len(lanes))} {self._value(lanes)}"

    def _value(self, lanes: Lanes) -> str:
        """A register or literal with these nodes side by side."""
        if lanes not in self._registers:
            self._registers[lanes] = self._gather(lanes)
        return self._registers[lanes]

    def _gather(self, lanes: Lanes) -> str:
        first, width = lanes[0], len(lanes)
        scalar, kind = _TYPES[first.dtype], _type(first.dtype, width)
        if all(node.op == "constant" for node in lanes):
            return _literal(first) if width == 1 else f"<{', '.join(f'{scalar} {_literal(node)}' for node in lanes)}>"
        if first.op == "input":
            index, start = first.value
            if all(node.op == "input" and node.value == (index, start + lane) for lane, node in enumerate(lanes)):
                address = self._emit(f"getelementptr {scalar}, ptr {self._tables[index]}, i64 {start}")
                return self._emit(f"load {kind}, ptr {address}, align 1")
        home, lane = self._homes.get(first, ((), 0))
        if width == 1:
            return self._emit(f"extractelement {self._typed(home)}, i32 {lane}")
        if len(home) > 1 and all(node in home for node in lanes):
            return self._shuffle(self._typed(home), [home.index(node) for node in lanes])
        if len(set(lanes)) == 1:
            single = self._emit(f"insertelement {kind} poison, {self._typed(lanes[:1])}, i32 0")
            return self._shuffle(f"{kind} {single}", [0] * width)
        vector = "poison"
        for lane, node in enumerate(lanes):
            vector = self._emit(f"insertelement {kind} {vector}, {self._typed((node,))}, i32 {lane}")
        return vector

    def _shuffle(self, vector: str, order: list[int]) -> str:
        mask = f"<{len(order)} x i32> <{', '.join(f'i32 {lane}' for lane in order)}>"
        return self._emit(f"shufflevector {vector}, {vector.partition('>')[0]}> poison, {mask}")

    def _store(self, nodes: Sequence[Node], base: str) -> None:
        position = 0
        for _, run in groupby(nodes, lambda node: self._homes.get(node) and self._homes[node][0]):
            for lanes in _chunks(list(run), 1 if nodes[0].dtype == BOOL else _MOST_LANES):
                scalar, value = _TYPES[lanes[0].dtype], self._typed(lanes)
                if lanes[0].dtype == BOOL:
                    scalar, value = "i8", f"i8 {self._emit(f'zext {value} to i8')}"
                address = self._emit(f"getelementptr {scalar}, ptr {base}, i64 {position}")
                self._lines.append(f"  store {value}, ptr {address}, align 1")
                position += len(lanes)

    def _finiteness(self, nodes: Sequence[Node]) -> Iterator[str]:
        """`x - x` is zero for a finite `x` and NaN for any other, and a sum of those keeps a NaN."""
        groups: dict[object, list[Node]] = {}
        for node in nodes:
            groups.setdefault(self._homes[node][0] if node in self._homes else node.dtype, []).append(node)
        totals: dict[tuple[DType, int], str] = {}
        for lanes in (chunk for group in groups.values() for chunk in _chunks(group)):
            key, value = (lanes[0].dtype, len(lanes)), self._value(lanes)
            zero = self._emit(f"fsub {_type(*key)} {value}, {value}")
            totals[key] = self._emit(f"fadd {_type(*key)} {totals[key]}, {zero}") if key in totals else zero
        for (dtype, width), total in totals.items():
            is_nan = self._emit(f"fcmp uno {_type(dtype, width)} {total}, {total}")
            bits = self._emit(f"bitcast {_type(BOOL, width)} {is_nan} to i{width}")
            yield self._emit(f"icmp eq i{width} {bits}, 0")
