"""Glue that plays a tape, and has no address or size in its code, so that it serves a function's other shapes too."""

import ctypes
from typing import NamedTuple

from typedtensor.compiler.native import layout
from typedtensor.compiler.native.glue import Glue, Tally
from typedtensor.compiler.native.jit import Library
from typedtensor.compiler.native.runtime import runtime, tape_player
from typedtensor.compiler.native.tape import Tape
from typedtensor.compiler.plan import Input, Plan


class Provisional(NamedTuple):
    """The terms on which a kernel plays a tape."""

    most_calls: int  # Once the tally has counted this many, the glue misses every call.
    shared_code: dict[str, Library]  # the glue of the function's kernels so far, by its text


class ProvisionalGlue(Glue):
    """The function at `address` takes the address of `constants` as its last argument. The caller holds `LOCK`."""

    _MOST_MADE_LATE = 0

    def __init__(self, plan: Plan, tally: Tally, terms: Provisional) -> None:
        assert plan.program
        self._tape, self._most_calls = Tape(plan.program), terms.most_calls
        self._numbers: list[int] = []
        super().__init__(plan, tally)
        self.constants = (ctypes.c_int64 * len(self._numbers))(*self._numbers)
        self.objects += self._tape.words, self.constants
        if self.text not in terms.shared_code:
            terms.shared_code[self.text] = Library(self.text, ["kernel"], runtime(), hurry=True)
        self.address = terms.shared_code[self.text].addresses["kernel"]

    def _constant(self, value: int, kind: str) -> str:
        self._numbers.append(value)
        return self.emit(f"load {kind}, ptr {self.offset('%constants', 8 * (len(self._numbers) - 1))}")

    def _number(self, value: int) -> str:
        return self._constant(value, "i64")

    def _address(self, value: int) -> str:
        return self._constant(value, "ptr")

    def _reserve_elements(self, count: int) -> str:
        return self.emit(f"alloca i64, i64 {self._number(count)}")

    def _read_in_place(self, source: Input, value: str) -> str:
        return self._read(source, value)

    def _first_try(self, pointers: str, calls: str) -> str:
        self._require(f"icmp sle i64 {calls}, {self._number(self._most_calls)}", "miss")
        first, end, work_bytes = self._tape.arguments
        tape = f"ptr {self._address(first)}, ptr {self._address(end)}, i64 {self._number(work_bytes)}"
        return self.emit(f"call zeroext i1 {layout.pointer(tape_player()['play'])}({tape}, ptr {pointers})")
