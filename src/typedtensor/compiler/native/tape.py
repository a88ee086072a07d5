"""A program as a tape: a table of commands, which the loop in tape.ll plays.

It is ready far sooner than machine code of its own, and runs slower. Each command is the instruction or the subroutine
that such code would have, so the bits are the same. Both arms of every branch are computed.
"""

import ctypes
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from typedtensor.compiler.native import layout
from typedtensor.compiler.native.runtime import tape_player
from typedtensor.compiler.native.tape_handlers import CallCommand, Command, ScalarCommand, handler_addresses
from typedtensor.compiler.program import BOOL, DType, Node, Program

Array = np.ndarray[Any, Any]

_Play = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64, ctypes.c_void_p)


class Tape:
    """The `words` of a program's commands. The caller of the constructor holds `LOCK`."""

    def __init__(self, program: Program) -> None:
        self._work_bytes = 8  # No place is 0.
        self._program, self._player = program, tape_player()
        self._words: list[int] = []
        self._commands: dict[Command, list[int]] = {}  # the indices of the words that are to hold its handler
        self._places: dict[Node, int] = {}  # of steps and constants
        self._results: dict[Node, list[int]] = {}  # for each call, the places of its arrays
        self._inputs: dict[int, int] = {}

        for _, group in groupby(program.steps, attrgetter("row")):
            row = list(group)
            if row[0].op == "call":
                places = [self._call(step) for step in row]
            else:
                places = self._each(row[0].op, row[0].dtype, [step.operands for step in row])
            self._places.update(zip(row, places, strict=True))
        conditions = self._places_of(list(program.required)) if program.required else []
        for _, alike in groupby(program.finite, attrgetter("dtype")):
            conditions += self._each("isfinite", BOOL, [(node,) for node in alike])
        for place in conditions:
            self._words += self._player["require"], place
        for index, output in enumerate(program.outputs, len(program.input_sizes)):
            place = self._in_a_row(output.nodes)
            self._words += self._player["write"], place, index, len(output.nodes) * output.dtype.itemsize

        self.words = np.array(self._words, np.int64)
        for address, indices in zip(handler_addresses(list(self._commands)), self._commands.values(), strict=True):
            self.words[indices] = address

    @property
    def arguments(self) -> tuple[int, int, int]:
        """Those of `play` in tape.ll, but for the last."""
        first = layout.data_address(self.words)
        return first, first + self.words.nbytes, self._work_bytes

    def play(self, inputs: Sequence[Array]) -> list[Array] | None:
        """The outputs for row-major inputs, or None if they do not stand."""
        outputs = [np.empty(output.shape, output.dtype) for output in self._program.outputs]
        pointers = np.array([layout.data_address(array) for array in (*inputs, *outputs)], np.int64)
        return outputs if _Play(self._player["play"])(*self.arguments, layout.data_address(pointers)) else None

    def _reserve(self, words: int = 1) -> int:
        """Every element gets a word, so that a word can be read or written at the place of any."""
        self._work_bytes += 8 * words
        return self._work_bytes - 8 * words

    def _add(self, command: Command, argument_lists: Sequence[Sequence[int]]) -> list[int]:
        """Add a command once for each list of arguments, and return the places of the results."""
        indices, first = self._commands.setdefault(command, []), self._reserve(len(argument_lists))
        targets = list(range(first, self._work_bytes, 8))
        for target, arguments in zip(targets, argument_lists, strict=True):
            indices.append(len(self._words))
            self._words += 0, target, *arguments
        return targets

    def _each(self, op: str, dtype: DType, operands: Sequence[tuple[Node, ...]]) -> list[int]:
        command = ScalarCommand(op, dtype, tuple(operand.dtype for operand in operands[0]))
        return self._add(command, list(zip(*map(self._places_of, zip(*operands, strict=True)), strict=True)))

    def _call(self, step: Node) -> int:
        subroutine = step.value
        self._results[step] = [self._reserve(length) for _, length in subroutine.results]
        arrays = [*map(self._in_a_row, subroutine.split(step.operands)), *self._results[step]]
        arrays += [self._reserve(subroutine.scratch)] if subroutine.scratch else []
        command = CallCommand(subroutine.function, len(arrays), len(subroutine.sizes))
        return self._add(command, [[*arrays, *subroutine.sizes]])[0]

    def _places_of(self, nodes: Sequence[Node]) -> list[int]:
        """Where nodes of one dtype lie. An input or a constant is brought there when it is first needed."""
        places, results, inputs, size = self._places, self._results, self._inputs, nodes[0].dtype.itemsize
        return [
            results[node.operands[0]][node.value[0]] + size * node.value[1]
            if node.op == "part"
            else (inputs.get(node.value[0]) or self._read(node)) + size * node.value[1]
            if node.op == "input"
            else places.get(node) or self._set(node)
            for node in nodes
        ]

    def _read(self, element: Node) -> int:
        index = element.value.array
        length = self._program.input_sizes[index]
        self._inputs[index] = place = self._reserve(length)
        self._words += self._player["read"], place, index, length * element.dtype.itemsize
        return place

    def _set(self, constant: Node) -> int:
        self._places[constant] = place = self._reserve()
        bits = int.from_bytes(np.array(constant.value, constant.dtype).tobytes(), "little", signed=True)
        self._words += self._player["set"], place, bits
        return place

    def _in_a_row(self, nodes: Sequence[Node]) -> int:
        """A place where these nodes lie one after another. They are copied there if need be."""
        places, size = self._places_of(nodes), nodes[0].dtype.itemsize
        if places == list(range(places[0], places[0] + size * len(places), size)):
            return places[0]
        self._words += self._player["gather"], (row := self._reserve(len(nodes))), size, len(nodes), *places
        return row
