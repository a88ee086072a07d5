"""A program as the LLVM function `i1 @compute(ptr)`, given the addresses of its inputs and then its outputs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import groupby
from typing import Any

import numpy as np

from typedtensor.compiler.builder import branch, common_start
from typedtensor.compiler.native import layout
from typedtensor.compiler.native.lanes import Lanes, LaneWriter, array_key
from typedtensor.compiler.native.llvm_text import llvm_type
from typedtensor.compiler.native.subroutines import subroutine_call
from typedtensor.compiler.program import BOOL, DType, Node, Path, Program
from typedtensor.compiler.scalar_ops import OPS
from typedtensor.compiler.subroutines.arrays import gather

Array = np.ndarray[Any, Any]

_MOST_STORED_SINGLY = 48
"""A longer array is put together by a loop, from a table of positions."""
_LEAST_COST_SKIPPED = 24
"""An arm that costs less than this many additions is computed whether or not it is taken, as a jump may cost more."""
_MOST_BYTES_ON_STACK = 32_768


class Writer(LaneWriter):
    """Writes the function `compute`, which returns whether its outputs stand. The caller holds `LOCK`.

    The code holds the addresses of `tables`, which must live as long as it does.
    """

    def __init__(self, program: Program, most_lanes: int = 8) -> None:
        super().__init__(most_lanes)
        self.tables: list[Array] = []
        self._program = program
        self._work_bytes = self._peak_bytes = 0
        self._taken: dict[Path, str] = {(): "true"}
        self._block = "begin"
        self._written: set[int] = set()  # the outputs that subroutines write
        count = len(program.input_sizes)
        bases = [
            self.emit(f"load ptr, ptr {self.offset('%pointers', 8 * i)}") for i in range(count + len(program.outputs))
        ]
        self.arrays.update(((index,), base) for index, base in enumerate(bases[:count]))
        self._output_bases = bases[count:]

    def text(self) -> str:
        """The function and the declarations that it needs."""
        program = self._program
        self._compute_steps()
        for position, output in enumerate(program.outputs):
            if position not in self._written:
                self._store_array(output.nodes, self._output_bases[position])
        required = self._grouped(list(program.required))
        stands = self._all([*self._are_finite(program.finite), *(self._all_set(self.typed(r)) for r in required)])
        if self._peak_bytes <= _MOST_BYTES_ON_STACK:
            opening = [f"  %work = alloca [{self._peak_bytes} x i8], align {64 if self._peak_bytes else 1}"]
            opening.append("  br label %begin")
        else:
            self.declarations.update(
                dict.fromkeys(("declare ptr @c.aligned_alloc(i64, i64)", "declare void @c.free(ptr)"))
            )
            opening = [f"  %work = call ptr @c.aligned_alloc(i64 64, i64 {self._peak_bytes})"]
            opening += ["  %is_short = icmp eq ptr %work, null", "  br i1 %is_short, label %short, label %begin"]
            opening += ["short:", "  ret i1 false"]
            self.do("call void @c.free(ptr %work)")
        # Without `zeroext`, LLVM's quick code generator leaves the whole function to the slow one.
        header = "define zeroext i1 @compute(ptr %pointers) noinline nounwind {"
        return "\n".join([*self.declarations, header, *opening, "begin:", *self.lines, f"  ret i1 {stands}", "}", ""])

    def _compute_steps(self) -> None:
        for path, group in groupby(self._program.steps, lambda step: common_start([site.path for site in step.sites])):
            steps = list(group)
            for call in (step for step in steps if step.op == "call"):
                for index, (_, length) in enumerate(call.value.results):
                    self.arrays[call, index] = self._output_for(call, index, length) or self._reserve(length)
            if path and sum(map(cost_of, steps)) >= _LEAST_COST_SKIPPED:
                self._compute_if_taken(path, steps)
            else:
                self._compute_rows(steps)

    def _output_for(self, call: Node, index: int, length: int) -> str | None:
        """The address of an output that is exactly this result of a call, which can then write there."""
        for position, output in enumerate(self._program.outputs):
            is_alike = len(output.nodes) == length and array_key(output.nodes[0]) == (call, index)
            if is_alike and _is_run(output.nodes):
                self._written.add(position)
                return self._output_bases[position]
        return None

    def _compute_rows(self, steps: list[Node]) -> list[Lanes]:
        rows = [lanes for _, row in groupby(steps, lambda step: step.row) for lanes in self.chunks(list(row))]
        for count, lanes in enumerate(rows, 1):
            self.define(lanes, self._call(lanes[0]) if lanes[0].op == "call" else self.compute(lanes))
            if count % 40 == 0 and not lanes[0].sites[0].path and lanes[0].dtype == BOOL:
                self._block = self.label()
                self.do(f"br label %{self._block}")
                self.start(self._block)
        return rows

    @contextmanager
    def _if_taken(self, path: Path) -> Iterator[Callable[[str, str, str], str]]:
        """Code that is jumped over unless the path is taken.

        Right after it, the function that this gives makes a register from a type, a value inside, and one otherwise.
        """
        taken, before, inside, self._block = self._is_taken(path), self._block, self.label(), self.label()
        self.do(f"br i1 {taken}, label %{inside}, label %{self._block}")
        self.start(inside)
        known = len(self.registers)
        yield lambda kind, value, otherwise: self.emit(f"phi {kind} [{value}, %{inside}], [{otherwise}, %{before}]")
        while len(self.registers) > known:  # What was gathered inside does not exist outside.
            self.registers.popitem()
        self.do(f"br label %{self._block}")
        self.start(self._block)

    def _compute_if_taken(self, path: Path, steps: list[Node]) -> None:
        """If the arm is not taken its floats are anything, and its integers and bools are zero."""
        with self._if_taken(path) as merged:
            computed = {lanes: self.registers[lanes] for lanes in self._compute_rows(steps)}
        for lanes, register in computed.items():
            skipped = "undef" if lanes[0].dtype.kind == "f" else "zeroinitializer"
            self.registers[lanes] = merged(llvm_type(lanes[0].dtype, len(lanes)), register, skipped)

    def _is_taken(self, path: Path) -> str:
        known = next(length for length in range(len(path), -1, -1) if path[:length] in self._taken)
        for length, (condition, value) in enumerate(path[known:], known):
            holds = self.value((condition,)) if value else self.emit(f"xor {self.typed((condition,))}, true")
            self._taken[path[: length + 1]] = self.emit(f"and i1 {self._taken[path[:length]]}, {holds}")
        return self._taken[path]

    def _reserve(self, words: int) -> str:
        address = self.offset("%work", self._work_bytes)
        self._work_bytes += -(-words // 8) * 64
        self._peak_bytes = max(self._peak_bytes, self._work_bytes)
        return address

    def _call(self, step: Node) -> str:
        subroutine, before = step.value, self._work_bytes
        arrays = [*map(self._address_of, subroutine.split(step.operands))]
        arrays += [self.arrays[step, index] for index in range(len(subroutine.results))]
        arrays += [self._reserve(subroutine.scratch)] if subroutine.scratch else []
        self._work_bytes = before  # The next call can use the space of these operands again.
        return self.emit(subroutine_call(subroutine.function, arrays, subroutine.sizes))

    def _address_of(self, nodes: Sequence[Node]) -> str:
        """Where these nodes lie one after another. They are copied there if need be."""
        if address := self._found_in_memory(nodes):
            return address
        self._store_array(nodes, address := self._reserve(len(nodes)))
        return address

    def _found_in_memory(self, nodes: Sequence[Node]) -> str | None:
        first = nodes[0]
        if all(node.op == "constant" for node in nodes):
            return self._table([node.value for node in nodes], first.dtype)
        if not _is_run(nodes):
            return None
        return self.offset(self.arrays[array_key(first)], first.value.position * first.dtype.itemsize)

    def _table(self, values: Any, dtype: Any) -> str:
        self.tables.append(np.array(values, dtype))
        return layout.pointer(self.tables[-1].ctypes.data)

    def _store_array(self, nodes: Sequence[Node], base: str) -> None:
        size = len(nodes) * nodes[0].dtype.itemsize
        if len(nodes) <= _MOST_STORED_SINGLY or size != 8 * len(nodes) or _are_distinct_steps(nodes):
            self.store_nodes(nodes, base)
        elif source := self._found_in_memory(nodes):
            self._copy(source, base, size)
        else:
            moves = list(self._moves(nodes))
            # Often most of an array stays in its place. One copy, which the others then overwrite, does for that.
            source, targets, positions = max(moves, key=lambda move: len(move[1]))
            in_place = targets == positions
            if 2 * in_place.sum() > len(nodes):
                self._copy(source, base, 8 * (1 + int(targets[in_place].max())))
                moves = [(s, t[~in_place], p[~in_place]) if t is targets else (s, t, p) for s, t, p in moves]
            for source, targets, positions in moves:
                if targets.size:
                    table = self._table(np.column_stack([targets, positions]), np.int64)
                    self.emit(subroutine_call(gather, [source, table, base], [len(targets)]))

    def _copy(self, source: str, target: str, size: int) -> None:
        self.declarations["declare ptr @c.memcpy(ptr, ptr, i64)"] = None
        self.emit(f"call ptr @c.memcpy(ptr {target}, ptr {source}, i64 {size})")

    def _moves(self, nodes: Sequence[Node]) -> Iterator[tuple[str, Array, Array]]:
        """For each array that holds some of the nodes: its address, their places in `nodes`, and those in it."""
        targets: dict[Any, list[int]] = defaultdict(list)
        for target, node in enumerate(nodes):
            targets[array_key(node) or node.op == "constant"].append(target)
        for key, places in targets.items():
            if isinstance(key, tuple):
                yield self.arrays[key], np.array(places), np.array([nodes[place].value[1] for place in places])
            else:  # constants, or nodes in registers
                distinct: dict[Node, int] = {}
                positions = [distinct.setdefault(nodes[place], len(distinct)) for place in places]
                yield self._address_of(list(distinct)), np.array(places), np.array(positions)

    def _grouped(self, nodes: Sequence[Node]) -> list[Lanes]:
        """Nodes in any order, as vectors that are cheap to come by."""
        groups: dict[object, list[Node]] = {}
        for node in nodes:
            groups.setdefault(self.homes[node][0] if node in self.homes else node.dtype, []).append(node)
        return [lanes for group in groups.values() for lanes in self.chunks(group)]

    def _are_finite(self, nodes: Sequence[Node]) -> Iterator[str]:
        """A value that counts only in an arm is chosen over zero. If the code jumps over that arm, so does its test."""
        by_arm: dict[Path, list[Node]] = defaultdict(list)
        others = []
        for node in nodes:
            is_masked = node.op == "choose" and node.operands[2].op == "constant" and node.operands[2].value == 0
            if is_masked and (path := branch(node.operands[0], True)) in self._taken:
                by_arm[path].append(node.operands[1])
            else:
                others.append(node)
        for path, values in by_arm.items():
            with self._if_taken(path) as merged:
                verdict = self._all(self._finiteness(self._grouped(values)))
            yield merged("i1", verdict, "true")
        yield from self._finiteness(self._grouped(others))

    def _all(self, verdicts: Iterable[str]) -> str:
        return reduce(lambda left, right: self.emit(f"and i1 {left}, {right}"), verdicts, "true")

    def _finiteness(self, groups: Sequence[Lanes]) -> Iterator[str]:
        """`x - x` is zero for a finite `x` and NaN for any other, and a sum of those keeps a NaN."""
        totals: dict[tuple[DType, int], str] = {}
        for lanes in groups:
            key, value = (lanes[0].dtype, len(lanes)), self.value(lanes)
            zero = self.emit(f"fsub {llvm_type(*key)} {value}, {value}")
            totals[key] = self.emit(f"fadd {llvm_type(*key)} {totals[key]}, {zero}") if key in totals else zero
        for (dtype, width), total in totals.items():
            are_numbers = self.emit(f"fcmp ord {llvm_type(dtype, width)} {total}, {total}")
            yield self._all_set(f"{llvm_type(BOOL, width)} {are_numbers}")

    def _all_set(self, mask: str) -> str:
        """Whether a bool, or all of a vector of them, is true. `mask` begins with its type."""
        if not mask.startswith("<"):
            return mask.split()[1]
        bits = f"i{mask[1:].split()[0]}"
        return self.emit(f"icmp eq {bits} {self.emit(f'bitcast {mask} to {bits}')}, -1")


def lanes_for_chain(program: Program) -> int:
    """In a loop each round waits for the last. With short rows, the waits for moves between lanes outweigh the gain."""
    has_short_rows = len(program.steps) < 4 * len({step.row for step in program.steps})
    return 2 if has_short_rows else 8


def cost_of(step: Node) -> int:
    """Roughly, in additions."""
    if step.op == "call":
        return 25 * len(step.operands)
    if OPS[step.op].is_library_call:
        return _LEAST_COST_SKIPPED
    return 4 if step.op in ("div", "sqrt") else 1


def _is_run(nodes: Sequence[Node]) -> bool:
    """Whether the nodes lie in memory one after another."""
    if not array_key(first := nodes[0]):
        return False
    (array, start), source = first.value, first.operands
    return all(node.operands == source and node.value == (array, at) for at, node in enumerate(nodes, start))


def _are_distinct_steps(nodes: Sequence[Node]) -> bool:
    return all(node.sites for node in nodes) and len(set(nodes)) == len(nodes)


class SideBySideWriter(Writer):
    """Writes a `compute` for `ROWS` consecutive rows of a batch at once, one in each lane, of a program without calls.

    A single row leaves the processor waiting on one division after another. `mapped` tells which inputs have rows.
    """

    ROWS = 4

    def __init__(self, program: Program, mapped: Sequence[bool]) -> None:
        super().__init__(program)
        self._strides = [size * has_rows for size, has_rows in zip(program.input_sizes, mapped, strict=False)]

    def _compute_steps(self) -> None:
        for lanes in self._grouped(self._program.steps):
            self.registers[lanes] = self.compute(lanes)

    def _grouped(self, nodes: Sequence[Node]) -> list[Lanes]:
        return [(node,) * self.ROWS for node in nodes]

    def _condition(self, lanes: Lanes) -> Lanes:
        return lanes

    def lane(self, lanes: Lanes, lane: int) -> str:
        return self.emit(f"extractelement {self.typed(lanes)}, i32 {lane}")

    def _gather(self, lanes: Lanes) -> str:
        node = lanes[0]
        if node.op != "input":
            return super()._gather(lanes)
        stride = self._strides[node.value.array]
        return self.joined(node.dtype, [self.load(node, 1, row * stride) for row in range(self.ROWS)])

    def _store_array(self, nodes: Sequence[Node], base: str) -> None:
        for row in range(self.ROWS):
            for position, lanes in enumerate(self._grouped(nodes)):
                self.store(self.lane(lanes, row), lanes[0].dtype, 1, base, row * len(nodes) + position)
