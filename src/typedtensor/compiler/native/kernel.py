"""The machine code of one plan."""

import contextlib
import ctypes
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from typedtensor.compiler.checks import thorough
from typedtensor.compiler.hoisting import Hoisted
from typedtensor.compiler.native import layout
from typedtensor.compiler.native.arithmetic import SideBySideWriter, Writer, cost_of, lanes_for_chain
from typedtensor.compiler.native.glue import Glue, Tally
from typedtensor.compiler.native.guard_code import ONLY_GUARDS
from typedtensor.compiler.native.jit import Library, LinkError
from typedtensor.compiler.native.provisional import Provisional, ProvisionalGlue
from typedtensor.compiler.native.runtime import row_loops, runtime, take_reference
from typedtensor.compiler.native.tape import Tape
from typedtensor.compiler.plan import DECLINED, Plan
from typedtensor.compiler.program import BOOL, Program
from typedtensor.runtime.dispatch.entry import LOCK

Array = np.ndarray[Any, Any]
Operand = tuple[Array, int]  # with the number of bytes from one step's elements to the next one's

# Computing rows side by side needs a second, slower compilation, and runs out of registers in a long program.
_LEAST_ROWS_SIDE_BY_SIDE = 10_000
_MOST_STEPS_SIDE_BY_SIDE = 800
_LEAST_LOOPED_IN_A_HURRY = 1000
"""A kernel that passes this many elements to subroutines spends its time there, and not in its own code."""
_LEAST_STEPS_HOISTED = 50_000
"""Fewer steps do not repay a second compilation, nor a tenth of them the running of the fixed steps."""
_MOST_CONDITIONS_OPTIMISED = 1000
"""The time that LLVM takes over conditions grows faster than their number."""
_COST_BETWEEN_SIGNALS = 50_000_000
"""Python handles Ctrl-C only between native loops, so each does about this many additions' worth of work."""

_Call = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.c_void_p, ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p)


class Link(ctypes.Structure):
    """A kernel's place in a list that native code walks."""

    _fields_ = (("next", ctypes.c_void_p), ("kernel", ctypes.c_void_p), ("constants", ctypes.c_void_p))


class Kernel:
    """A plan, compiled. The caller of the constructor holds `LOCK`.

    With a `tally`, a call that fails the quick check may still pass the thorough one, and Python hears of failures.
    A `provisional` one, which needs a tally, plays a tape, and is compiled only once it has been used much. Both give
    the same bits.
    """

    def __init__(self, plan: Plan, tally: Tally | None = None, provisional: Provisional | None = None) -> None:
        self.plan, self.inputs, self.tally = plan, plan.inputs, tally
        self._kept: list[object] = []
        self._libraries: list[Library] = []
        self._side_by_side: dict[tuple[bool, ...], int] = {}
        self._hoisted: tuple[Tape | None, int] | None = None
        self._rows_run = 0
        self.link = Link()
        if provisional and tally and plan.program:
            glue = ProvisionalGlue(plan, tally, provisional)
            self.link.constants, self._most_provisional_calls = ctypes.addressof(glue.constants), provisional.most_calls
            self._use(glue, glue.address)
        else:
            self._compile()

    def _compile(self) -> None:
        glue = Glue(self.plan, self.tally)
        if program := self.plan.program:
            addresses = self._load(Writer(program), glue.text, "kernel", hurry=_is_mostly_looped(program))
            self._compute = addresses["compute"]
        else:
            self._libraries.append(Library(glue.text, ["kernel"], runtime()))
            addresses = self._libraries[0].addresses
        self._use(glue, addresses["kernel"])

    def _use(self, glue: Glue, address: int) -> None:
        """What earlier glue needs stays, as another thread may be in it."""
        self._kept.append(glue.objects)
        self.link.kernel, self._call = address, _Call(address)
        self.is_provisional = isinstance(glue, ProvisionalGlue)

    def _compile_for_good(self) -> None:
        with LOCK:
            if self.is_provisional and self.tally:
                calls, self.tally.calls = self.tally.calls, 0  # If linking fails, the tape serves on.
                self._compile()
                self.tally.calls = calls

    def _load(self, writer: Writer, glue: str = "", *exports: str, hurry: bool = False) -> dict[str, int]:
        self._libraries.append(Library(glue + writer.text(), ["compute", *exports], runtime(), hurry=hurry))
        self._kept.append(writer.tables)
        return self._libraries[-1].addresses

    def _enter(self, args: tuple[Any, ...], kwargs: dict[str, Any], flags: int) -> int:
        arguments, keywords = (*args, *kwargs.values()), tuple(kwargs)
        verdict: int = self._call(
            id(arguments) + layout.TUPLE_ITEMS, len(args) | flags, id(keywords) if kwargs else None, self.link.constants
        )
        return verdict

    def covers(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        """What `Plan.covers` says, in far less time."""
        return self._enter(args, kwargs, ONLY_GUARDS) == layout.PLAIN_ADDRESS

    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """The result of a call, or `DECLINED`."""
        while (verdict := self._enter(args, kwargs, 0)) in (layout.MISS_ADDRESS, layout.PLAIN_ADDRESS):
            if self.is_provisional and self.tally and self.tally.calls > self._most_provisional_calls:
                with contextlib.suppress(LinkError):
                    self._compile_for_good()
            elif not self._add_thorough_check():
                return DECLINED
        return take_reference(verdict)

    def _add_thorough_check(self) -> bool:
        """Compile it, unless it exists already."""
        if not self.tally or not self.plan.program or self.tally.thorough:
            return False
        with LOCK:
            if not self.tally.thorough:
                program = self.thorough_program
                hurry = sum(step.dtype == BOOL for step in program.steps) > _MOST_CONDITIONS_OPTIMISED
                self.tally.thorough = self._load(Writer(program), hurry=hurry)["compute"]
        return True

    @functools.cached_property
    def thorough_program(self) -> Program:
        assert self.plan.program
        return thorough(self.plan.program)

    @functools.cached_property
    def _rows_between_signals(self) -> int:
        assert self.plan.program
        cost = (
            20 + sum(map(cost_of, self.plan.program.steps)) + sum(len(out.nodes) for out in self.plan.program.outputs)
        )
        return SideBySideWriter.ROWS * (1 + _COST_BETWEEN_SIGNALS // cost)

    def _stretches(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        most = self._rows_between_signals
        return ((first, min(most, stop - first)) for first in range(start, stop, most))

    def run_rows(self, arrays: Sequence[Array], mapped: tuple[bool, ...], rows: int) -> list[int]:
        """Compute a batch of row-major inputs and outputs, and return the rows whose results do not stand."""
        if self.is_provisional:
            self._compile_for_good()
        each_row, _ = row_loops()
        addresses = list(map(layout.data_address, arrays))
        strides = [array.nbytes // rows * has_rows for array, has_rows in zip(arrays, mapped, strict=True)]
        stands, together, failures = np.zeros(rows, bool), self._together(mapped, rows), 0
        for first, count in self._stretches(0, rows):
            if together and (groups := count // (width := SideBySideWriter.ROWS)):
                flags = np.zeros(groups, bool)
                each_row(together, *_cursor(addresses, strides, first, width), groups, layout.data_address(flags))
                stands[first : first + groups * width] = flags.repeat(width)
            flags_at = layout.data_address(stands) + first
            left = each_row(self._compute, *_cursor(addresses, strides, first), count, flags_at)
            if left and self.tally:
                self._add_thorough_check()
                left = each_row(self.tally.thorough, *_cursor(addresses, strides, first), count, flags_at)
            failures += left
        return np.flatnonzero(~stands).tolist() if failures else []

    def run_steps(
        self, inputs: Sequence[Operand], outputs: Sequence[Operand], state: Array, start: int, stop: int
    ) -> int:
        """Take the steps of a scan, and return the number of the first that does not stand, or `stop`.

        The first half of `state` holds the state's inputs, and the second half its outputs.
        """
        assert self.tally
        if hoisted := self._without_fixed_steps(inputs, state, stop - start):
            compute, further = hoisted
            start = self._steps(
                compute, None, [*inputs, *((array, 0) for array in further), *outputs], state, start, stop
            )
        return self._steps(self._compute, self.tally.thorough, [*inputs, *outputs], state, start, stop)

    def _steps(
        self, compute: int, thorough: int | None, operands: Sequence[Operand], state: Array, start: int, stop: int
    ) -> int:
        _, each_step = row_loops()
        addresses, strides = [layout.data_address(array) for array, _ in operands], [stride for _, stride in operands]
        # The two halves of `state` change places after each step, which spares a copy.
        low, half = layout.data_address(state), state.nbytes // 2
        swaps = [half if 0 <= at - low < half else -half if 0 <= at - low < 2 * half else 0 for at in addresses]
        forth, back = (
            _words([stride + sign * swap for stride, swap in zip(strides, swaps, strict=True)]) for sign in (1, -1)
        )
        for first, count in self._stretches(start, stop):
            pointers, _, length = _cursor(addresses, strides, first)
            taken: int = each_step(compute, pointers, forth, length, count, thorough, back)
            if taken % 2:
                state[:half] = state[half:]
            if taken < count:
                return first + taken
        return stop

    def _without_fixed_steps(
        self, inputs: Sequence[Operand], state: Array, steps: int
    ) -> tuple[int, list[Array]] | None:
        """For a long scan, a `compute` without the steps that never change, and the further inputs that it reads."""
        program = self.plan.program
        self._rows_run += steps
        is_long = self._rows_run >= _LEAST_STEPS_HOISTED and steps >= _LEAST_STEPS_HOISTED // 10
        if not is_long or not program or (self.tally and self.tally.thorough):
            return None
        if not self._hoisted:
            varying = {
                index for index, (array, stride) in enumerate(inputs) if stride or np.may_share_memory(array, state)
            }
            hoisted = Hoisted(program, varying)
            self._hoisted = None, 0
            if sum(map(cost_of, hoisted.program.steps)) < 0.9 * sum(map(cost_of, program.steps)):
                with LOCK:
                    writer = Writer(hoisted.program, lanes_for_chain(hoisted.program))
                    self._hoisted = Tape(hoisted.fixed), self._load(writer)["compute"]
        fixed_steps, compute = self._hoisted
        further = fixed_steps.play([array for array, _ in inputs]) if fixed_steps else None
        return None if further is None else (compute, further)

    def _together(self, mapped: tuple[bool, ...], rows: int) -> int | None:
        """The address of a `compute` for several rows at once, if enough rows have come by to repay it."""
        program = self.plan.program
        self._rows_run += rows
        if self._rows_run < _LEAST_ROWS_SIDE_BY_SIDE or not program or not self._suits_lanes:
            return None
        if mapped not in self._side_by_side:
            with LOCK:
                self._side_by_side[mapped] = self._load(SideBySideWriter(program, mapped))["compute"]
        return self._side_by_side[mapped]

    @functools.cached_property
    def _suits_lanes(self) -> bool:
        """Side by side no arm of a branch can be skipped, and no subroutine called."""
        steps = self.plan.program.steps if self.plan.program else ()
        costs = [cost_of(step) for step in steps if step.sites[0].path]
        return len(steps) <= _MOST_STEPS_SIDE_BY_SIDE and sum(costs) < 100 and all(step.op != "call" for step in steps)

    def release(self) -> None:
        """Give up the code, which must not be running, nor ever run again."""
        for library in self._libraries:
            library.release()


def _is_mostly_looped(program: Program) -> bool:
    looped = sum(len(step.operands) for step in program.steps if step.op == "call")
    return looped > max(_LEAST_LOOPED_IN_A_HURRY, 4 * len(program.steps))


def _cursor(addresses: list[int], strides: list[int], row: int, rows_at_once: int = 1) -> tuple[Any, Any, int]:
    """The pointers to a row, their strides and their number, as the loops of batch.ll take them."""
    if row:
        addresses = [address + row * stride for address, stride in zip(addresses, strides, strict=True)]
    return (
        _words(addresses),
        _words(strides if rows_at_once == 1 else [rows_at_once * s for s in strides]),
        len(strides),
    )


def _words(numbers: list[int]) -> Any:
    return (ctypes.c_int64 * max(len(numbers), 1))(*numbers)  # The loops move at least one pointer.
