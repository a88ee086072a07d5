"""A program as the LLVM function `i1 @compute(ptr)`, which is given the addresses of its inputs and then its outputs.

Steps of one row become one vector instruction. That changes no result, since each lane is the same IEEE operation and
there are no fast-math flags, and it shrinks the code, which is what compile time depends on.
"""

import struct
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import groupby

from typedtensor.compiler.program import BOOL, FLOAT32, FLOAT64, INT64, LIBRARY_CALLS, DType, Node, Program

Lanes = tuple[Node, ...]

_MOST_LANES = 8
_TYPES = {FLOAT64: "double", FLOAT32: "float", INT64: "i64", BOOL: "i1"}
_ON_FLOATS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv"}
_ON_FLOATS |= {"lt": "fcmp olt", "le": "fcmp ole", "eq": "fcmp oeq", "ne": "fcmp une"}
_ON_INTEGERS = {"lt": "icmp slt", "le": "icmp sle", "eq": "icmp eq", "ne": "icmp ne"}
_INTRINSICS = {"abs": "fabs", "sqrt": "sqrt", "copysign": "copysign"}
_CONVERSIONS = {"bi": "zext", "bf": "uitofp", "if": "sitofp"}


def _chunks(nodes: Sequence[Node]) -> Iterator[Lanes]:
    return (tuple(nodes[start : start + _MOST_LANES]) for start in range(0, len(nodes), _MOST_LANES))


def _type(dtype: DType, width: int) -> str:
    return _TYPES[dtype] if width == 1 else f"<{width} x {_TYPES[dtype]}>"


def _literal(node: Node) -> str:
    if node.dtype.kind == "f":
        return "0x" + struct.pack(">d", node.value).hex()
    return str(node.value).lower()


class Writer:
    """Writes the function `compute`, which returns whether its outputs stand."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._lines: list[str] = []
        self._declarations: dict[str, None] = {}
        self._registers: dict[Lanes, str] = {}
        self._homes: dict[Node, tuple[Lanes, int]] = {}  # the instruction that computed a step, and its lane there
        self._bases = [
            self._emit(f"load ptr, ptr {self._emit(f'getelementptr ptr, ptr %pointers, i64 {index}')}")
            for index in range(len(program.input_sizes) + len(program.outputs))
        ]

    def text(self) -> str:
        """The function and the declarations that it needs."""
        program = self._program
        self._compute_steps()
        for output, base in zip(program.outputs, self._bases[len(program.input_sizes) :], strict=True):
            self._store_output(output.nodes, base)
        verdicts = [*self._finiteness(self._grouped(program.finite)), *map(self._all, self._grouped(program.required))]
        stands = reduce(lambda left, right: self._emit(f"and i1 {left}, {right}"), verdicts, "true")
        header = "define i1 @compute(ptr %pointers) noinline nounwind {"
        return "\n".join([*self._declarations, header, *self._lines, f"  ret i1 {stands}", "}", ""])

    def _compute_steps(self) -> None:
        for _, row in groupby(self._program.steps, lambda step: step.row):
            for lanes in _chunks(list(row)):
                self._registers[lanes] = self._compute(lanes)
                self._homes.update((node, (lanes, lane)) for lane, node in enumerate(lanes))

    def _grouped(self, nodes: Sequence[Node]) -> list[Lanes]:
        """Nodes in any order, as vectors that are cheap to come by."""
        groups: dict[object, list[Node]] = {}
        for node in nodes:
            groups.setdefault(self._homes[node][0] if node in self._homes else node.dtype, []).append(node)
        return [lanes for group in groups.values() for lanes in _chunks(group)]

    def _emit(self, instruction: str) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"  {name} = {instruction}")
        return name

    def _compute(self, lanes: Lanes) -> str:
        first, width = lanes[0], len(lanes)
        columns = list(zip(*(node.operands for node in lanes), strict=True))
        if first.op in ("select", "swap"):
            choices = ", ".join(map(self._typed, columns[1:]))
            return self._emit(f"select {self._typed(self._condition(columns[0]))}, {choices}")
        if first.op in LIBRARY_CALLS:
            calls = [
                self._library_call(first, [self._lane(column, lane) for column in columns]) for lane in range(width)
            ]
            return self._joined(first.dtype, calls)
        source = first.operands[0].dtype
        kind, values = _type(source, width), [self._value(column) for column in columns]
        if first.op == "convert":
            return self._convert(values[0], source, first.dtype, width)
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

    def _condition(self, lanes: Lanes) -> Lanes:
        return lanes[:1] if len(set(lanes)) == 1 else lanes

    def _library_call(self, step: Node, values: list[str]) -> str:
        self._declarations[f"declare double @c.{step.op}({', '.join(['double'] * len(values))})"] = None
        arguments = ", ".join(f"double {self._convert(value, step.dtype, FLOAT64, 1)}" for value in values)
        return self._convert(self._emit(f"call double @c.{step.op}({arguments})"), FLOAT64, step.dtype, 1)

    def _lane(self, lanes: Lanes, lane: int) -> str:
        return self._value(lanes[lane : lane + 1])

    def _joined(self, dtype: DType, scalars: Sequence[str]) -> str:
        if len(scalars) == 1:
            return scalars[0]
        vector = "poison"
        for lane, scalar in enumerate(scalars):
            vector = self._emit(
                f"insertelement {_type(dtype, len(scalars))} {vector}, {_TYPES[dtype]} {scalar}, i32 {lane}"
            )
        return vector

    def _load(self, node: Node, width: int, offset: int = 0) -> str:
        index, position = node.value
        address = self._emit(f"getelementptr {_TYPES[node.dtype]}, ptr {self._bases[index]}, i64 {position + offset}")
        return self._emit(f"load {_type(node.dtype, width)}, ptr {address}, align 1")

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
                return self._load(first, width)
        home, lane = self._homes.get(first, ((), 0))
        if width == 1:
            return self._emit(f"extractelement {self._typed(home)}, i32 {lane}")
        if len(home) > 1 and all(node in home for node in lanes):
            return self._shuffle(self._typed(home), [home.index(node) for node in lanes])
        if len(set(lanes)) == 1:
            single = self._emit(f"insertelement {kind} poison, {self._typed(lanes[:1])}, i32 0")
            return self._shuffle(f"{kind} {single}", [0] * width)
        return self._joined(first.dtype, [self._value((node,)) for node in lanes])

    def _shuffle(self, vector: str, order: list[int]) -> str:
        mask = f"<{len(order)} x i32> <{', '.join(f'i32 {lane}' for lane in order)}>"
        return self._emit(f"shufflevector {vector}, {vector.partition('>')[0]}> poison, {mask}")

    def _store_output(self, nodes: Sequence[Node], base: str) -> None:
        position = 0
        for _, run in groupby(nodes, lambda node: self._homes.get(node) and self._homes[node][0]):
            for lanes in _chunks(list(run)):
                self._store(self._value(lanes), lanes[0].dtype, len(lanes), base, position)
                position += len(lanes)

    def _store(self, value: str, dtype: DType, width: int, base: str, position: int) -> None:
        kind = _type(dtype, width)
        if dtype == BOOL:
            value = self._emit(f"zext {kind} {value} to {kind.replace('i1', 'i8')}")
            kind = kind.replace("i1", "i8")
        address = self._emit(f"getelementptr i8, ptr {base}, i64 {position * dtype.itemsize}")
        self._lines.append(f"  store {kind} {value}, ptr {address}, align 1")

    def _finiteness(self, groups: Sequence[Lanes]) -> Iterator[str]:
        """`x - x` is zero for a finite `x` and NaN for any other, and a sum of those keeps a NaN."""
        totals: dict[tuple[DType, int], str] = {}
        for lanes in groups:
            key, value = (lanes[0].dtype, len(lanes)), self._value(lanes)
            zero = self._emit(f"fsub {_type(*key)} {value}, {value}")
            totals[key] = self._emit(f"fadd {_type(*key)} {totals[key]}, {zero}") if key in totals else zero
        for (dtype, width), total in totals.items():
            yield self._all_set(self._emit(f"fcmp ord {_type(dtype, width)} {total}, {total}"), width)

    def _all(self, lanes: Lanes) -> str:
        return self._all_set(self._value(lanes), len(lanes))

    def _all_set(self, mask: str, width: int) -> str:
        bits = self._emit(f"bitcast {_type(BOOL, width)} {mask} to i{width}")
        return self._emit(f"icmp eq i{width} {bits}, -1")


class SideBySideWriter(Writer):
    """Writes a `compute` for `ROWS` consecutive rows of a batch at once, one in each lane.

    A single row leaves the processor waiting on one division after another. `mapped` tells which inputs have rows.
    """

    ROWS = 4

    def __init__(self, program: Program, mapped: Sequence[bool]) -> None:
        super().__init__(program)
        self._strides = [size * has_rows for size, has_rows in zip(program.input_sizes, mapped, strict=True)]

    def _compute_steps(self) -> None:
        for lanes in self._grouped(self._program.steps):
            self._registers[lanes] = self._compute(lanes)

    def _grouped(self, nodes: Sequence[Node]) -> list[Lanes]:
        return [(node,) * self.ROWS for node in nodes]

    def _condition(self, lanes: Lanes) -> Lanes:
        return lanes

    def _lane(self, lanes: Lanes, lane: int) -> str:
        return self._emit(f"extractelement {self._typed(lanes)}, i32 {lane}")

    def _gather(self, lanes: Lanes) -> str:
        node = lanes[0]
        if node.op != "input":
            return super()._gather(lanes)
        return self._joined(
            node.dtype, [self._load(node, 1, row * self._strides[node.value.input]) for row in range(self.ROWS)]
        )

    def _store_output(self, nodes: Sequence[Node], base: str) -> None:
        for row in range(self.ROWS):
            for position, lanes in enumerate(self._grouped(nodes)):
                self._store(self._lane(lanes, row), lanes[0].dtype, 1, base, row * len(nodes) + position)
