"""The scalar steps of a program as LLVM instructions.

Steps of one row become one vector instruction. That changes no result, since each lane is the same IEEE operation and
there are no fast-math flags, and it shrinks the code, which is what compile time depends on.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from typedtensor.compiler.native.llvm_text import Block, literal, llvm_type
from typedtensor.compiler.program import BOOL, FLOAT32, FLOAT64, INT64, DType, Node
from typedtensor.compiler.scalar_ops import OPS

Lanes = tuple[Node, ...]


def array_key(node: Node) -> tuple[object, ...] | None:
    """Which array in memory holds a node: an input, or a result of a call. None if it is not in memory."""
    return (*node.operands, node.value.array) if node.op in ("input", "part") else None


class LaneWriter(Block):
    """Computes nodes, and brings any that have been computed side by side in a register."""

    def __init__(self, most_lanes: int) -> None:
        super().__init__()
        self._most_lanes = most_lanes
        self.declarations: dict[str, None] = {}
        self.arrays: dict[tuple[object, ...] | None, str] = {}  # the address for each `array_key`
        self.registers: dict[Lanes, str] = {}
        self.homes: dict[Node, tuple[Lanes, int]] = {}  # the instruction that computed a step, and its lane there

    def chunks(self, nodes: Sequence[Node]) -> Iterator[Lanes]:
        return (tuple(nodes[start : start + self._most_lanes]) for start in range(0, len(nodes), self._most_lanes))

    def define(self, lanes: Lanes, register: str) -> None:
        self.registers[lanes] = register
        self.homes.update((node, (lanes, lane)) for lane, node in enumerate(lanes))

    def compute(self, lanes: Lanes) -> str:
        """The instructions for steps of one row."""
        first, width = lanes[0], len(lanes)
        columns = list(zip(*(node.operands for node in lanes), strict=True))
        if first.op in ("select", "choose"):
            choices = ", ".join(map(self.typed, columns[1:]))
            return self.emit(f"select {self.typed(self._condition(columns[0]))}, {choices}")
        if OPS[first.op].is_library_call:
            calls = [self._library_call(first, [self.lane(column, at) for column in columns]) for at in range(width)]
            return self.joined(first.dtype, calls)
        source, values = first.operands[0].dtype, [self.value(column) for column in columns]
        if first.op in ("convert", "variable"):
            return self._convert(values[0], source, first.dtype, width)
        return self.operation(first.op, llvm_type(source, width), values)

    def _condition(self, lanes: Lanes) -> Lanes:
        return lanes[:1] if len(set(lanes)) == 1 else lanes

    def _library_call(self, step: Node, values: list[str]) -> str:
        name = OPS[step.op].on_floats
        self.declarations[f"declare double @{name}({', '.join(['double'] * len(values))})"] = None
        arguments = ", ".join(f"double {self._convert(value, step.dtype, FLOAT64, 1)}" for value in values)
        return self._convert(self.emit(f"call double @{name}({arguments})"), FLOAT64, step.dtype, 1)

    def _convert(self, value: str, source: DType, target: DType, width: int) -> str:
        if source == target:
            return value
        before, after = llvm_type(source, width), llvm_type(target, width)
        is_float = source.kind == "f", target.kind == "f"
        if is_float == (True, False) and target == INT64:  # saturating, as an arm that is not taken may hold anything
            return self.emit(f"call {after} @llvm.fptosi.sat({before} {value})")
        if is_float == (True, False) or (is_float == (False, True) and target == FLOAT32):
            between = INT64 if source.kind == "f" else FLOAT64
            return self._convert(self._convert(value, source, between, width), between, target, width)
        is_signed = source.kind == "i"
        if is_float == (True, True):
            instruction = "fpext" if target == FLOAT64 else "fptrunc"
        elif is_float == (False, True):
            instruction = "sitofp" if is_signed else "uitofp"
        elif source == BOOL or source.itemsize < target.itemsize:
            instruction = "sext" if is_signed else "zext"
        else:
            instruction = "bitcast" if before == after else "trunc"
        return self.emit(f"{instruction} {before} {value} to {after}")

    def lane(self, lanes: Lanes, lane: int) -> str:
        return self.value(lanes[lane : lane + 1])

    def typed(self, lanes: Lanes) -> str:
        return f"{llvm_type(lanes[0].dtype, len(lanes))} {self.value(lanes)}"

    def value(self, lanes: Lanes) -> str:
        """A register or literal with these nodes side by side."""
        if lanes not in self.registers:
            self.registers[lanes] = self._gather(lanes)
        return self.registers[lanes]

    def _gather(self, lanes: Lanes) -> str:
        first, width = lanes[0], len(lanes)
        scalar, kind = llvm_type(first.dtype), llvm_type(first.dtype, width)
        if all(node.op == "constant" for node in lanes):
            texts = [literal(node.value) for node in lanes]
            return texts[0] if width == 1 else f"<{', '.join(f'{scalar} {text}' for text in texts)}>"
        if key := array_key(first):
            start = first.value.position
            if all(array_key(node) == key and node.value.position == start + at for at, node in enumerate(lanes)):
                return self.load(first, width)
        home, lane = self.homes.get(first, ((), 0))
        if width == 1:
            return self.emit(f"extractelement {self.typed(home)}, i32 {lane}")
        if len(home) > 1 and all(node in home for node in lanes):
            return self._shuffle(self.typed(home), [home.index(node) for node in lanes])
        if len(set(lanes)) == 1:
            single = self.emit(f"insertelement {kind} poison, {self.typed(lanes[:1])}, i32 0")
            return self._shuffle(f"{kind} {single}", [0] * width)
        return self.joined(first.dtype, [self.value((node,)) for node in lanes])

    def _shuffle(self, vector: str, order: list[int]) -> str:
        mask = f"<{len(order)} x i32> <{', '.join(f'i32 {lane}' for lane in order)}>"
        return self.emit(f"shufflevector {vector}, {vector.partition('>')[0]}> poison, {mask}")

    def joined(self, dtype: DType, scalars: Sequence[str]) -> str:
        """A vector of these scalars."""
        if len(scalars) == 1:
            return scalars[0]
        vector, kind = "poison", llvm_type(dtype, len(scalars))
        for lane, scalar in enumerate(scalars):
            vector = self.emit(f"insertelement {kind} {vector}, {llvm_type(dtype)} {scalar}, i32 {lane}")
        return vector

    def load(self, node: Node, width: int, offset: int = 0) -> str:
        """The elements in memory from `offset` places after this node on."""
        address = self.offset(self.arrays[array_key(node)], (node.value.position + offset) * node.dtype.itemsize)
        kind = llvm_type(node.dtype, width)
        if node.dtype != BOOL:
            return self.emit(f"load {kind}, ptr {address}, align 1")
        stored = kind.replace("i1", "i8")
        return self.emit(f"icmp ne {stored} {self.emit(f'load {stored}, ptr {address}, align 1')}, zeroinitializer")

    def store_nodes(self, nodes: Sequence[Node], base: str) -> None:
        """Write nodes to memory one after another."""
        position = 0
        for _, run in groupby(nodes, lambda node: self.homes.get(node) and self.homes[node][0]):
            for lanes in self.chunks(list(run)):
                self.store(self.value(lanes), lanes[0].dtype, len(lanes), base, position)
                position += len(lanes)

    def store(self, value: str, dtype: DType, width: int, base: str, position: int) -> None:
        kind = llvm_type(dtype, width)
        if dtype == BOOL:
            value = self.emit(f"zext {kind} {value} to {kind.replace('i1', 'i8')}")
            kind = kind.replace("i1", "i8")
        self.do(f"store {kind} {value}, ptr {self.offset(base, position * dtype.itemsize)}, align 1")
