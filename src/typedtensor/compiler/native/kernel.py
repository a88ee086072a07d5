"""The machine code of one plan."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np

from typedtensor.compiler.native.arithmetic import SideBySideWriter, Writer
from typedtensor.compiler.native.glue import Glue
from typedtensor.compiler.native.jit import Library
from typedtensor.compiler.native.runtime import row_loop, runtime
from typedtensor.compiler.plan import Plan
from typedtensor.runtime.dispatch.entry import LOCK

Array = np.ndarray[Any, Any]

# Computing rows side by side needs a second, slower compilation, and runs out of registers in a long program.
_LEAST_ROWS_SIDE_BY_SIDE = 10_000
_MOST_STEPS_SIDE_BY_SIDE = 800


class Link(ctypes.Structure):
    """A kernel's place in a list that native code walks."""

    _fields_ = (("next", ctypes.c_void_p), ("kernel", ctypes.c_void_p))


class Kernel:
    """A plan, compiled. The caller of the constructor holds `LOCK`."""

    def __init__(self, plan: Plan) -> None:
        glue = Glue(plan)
        self._objects, self._program = glue.objects, plan.program
        if plan.program:
            self._library = Library(glue.text + Writer(plan.program).text(), ("kernel", "compute"), runtime())
        else:
            self._library = Library(glue.text, ("kernel",), runtime())
        self._side_by_side: dict[tuple[bool, ...], Library] = {}
        self.link = Link(None, self._library.addresses["kernel"])

    def run_rows(self, inputs: Sequence[Array], mapped: tuple[bool, ...], outputs: Sequence[Array], rows: int) -> Array:
        """Compute a batch of row-major arrays, and tell for each row whether its results stand."""
        arrays = [*inputs, *outputs]
        steps = [
            array.nbytes // rows * has_rows
            for array, has_rows in zip(arrays, mapped + (True,) * len(outputs), strict=True)
        ]
        addresses = np.array([array.ctypes.data for array in arrays], np.int64)
        strides = np.array(steps, np.int64)
        stands = np.zeros(rows, bool)
        if together := self._together(mapped, rows):
            width = SideBySideWriter.ROWS
            stands[: rows - rows % width] = _each_row(together, addresses, strides * width, rows // width).repeat(width)
        # What is left: the last few rows and the neighbours of those that failed, or else all.
        edges = np.flatnonzero(np.diff(stands, prepend=True, append=True)).tolist()
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            stands[start:stop] = _each_row(self._library, addresses + start * strides, strides, stop - start)
        return stands

    def _together(self, mapped: tuple[bool, ...], rows: int) -> Library | None:
        if not self._program or rows < _LEAST_ROWS_SIDE_BY_SIDE or len(self._program.steps) > _MOST_STEPS_SIDE_BY_SIDE:
            return None
        with LOCK:
            if mapped not in self._side_by_side:
                self._side_by_side[mapped] = Library(SideBySideWriter(self._program, mapped).text(), ("compute",), {})
        return self._side_by_side[mapped]

    def release(self) -> None:
        """Give up the code, which must not be running, nor ever run again."""
        for library in (self._library, *self._side_by_side.values()):
            library.release()


def _each_row(library: Library, addresses: Array, strides: Array, rows: int) -> Array:
    with LOCK:
        loop = row_loop()
    pointers, stands = addresses.copy(), np.empty(rows, bool)
    loop(
        library.addresses["compute"], pointers.ctypes.data, strides.ctypes.data, len(pointers), stands.ctypes.data, rows
    )
    return stands
