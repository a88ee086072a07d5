"""The handlers of a tape's commands that compute something, each compiled once. tape.ll has the others.

The first argument of each such command is the place of its result. Callers hold `LOCK`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from typedtensor.compiler.native.jit import Library
from typedtensor.compiler.native.lanes import LaneWriter
from typedtensor.compiler.native.subroutines import subroutine_call
from typedtensor.compiler.program import BOOL, DType, Node, Slot


class ScalarCommand(NamedTuple):
    """An operation of `OPS`. Its further arguments are the places of its operands."""

    op: str
    dtype: DType
    operands: tuple[DType, ...]


class CallCommand(NamedTuple):
    """A call of a subroutine. Its further arguments are the places of so many arrays, and then so many sizes."""

    function: Callable[..., bool]
    arrays: int
    sizes: int


Command = ScalarCommand | CallCommand

_addresses: dict[Command, int] = {}


def handler_addresses(commands: Sequence[Command]) -> list[int]:
    """The handler of each of these distinct commands. Those that are new share one compilation."""
    new = [command for command in commands if command not in _addresses]
    if new:
        handlers = {f"handler{index}": _Handler(command) for index, command in enumerate(new)}
        declarations = dict.fromkeys(line for handler in handlers.values() for line in handler.declarations)
        source = "\n".join([*declarations, *(handler.text(name) for name, handler in handlers.items())])
        _addresses.update(zip(new, Library(source, handlers, {}, hurry=True).addresses.values(), strict=True))
    return [_addresses[command] for command in commands]


class _Handler(LaneWriter):
    def __init__(self, command: Command) -> None:
        super().__init__(most_lanes=1)
        self._words_read = 1  # the handler's own address
        target = self._place()
        if isinstance(command, CallCommand):
            arrays, sizes = [self._place() for _ in range(command.arrays)], [self._word() for _ in range(command.sizes)]
            self.store(self.emit(subroutine_call(command.function, arrays, sizes)), BOOL, 1, target, 0)
        else:
            operands = tuple(Node("input", dtype, (), Slot(index, 0)) for index, dtype in enumerate(command.operands))
            self.arrays.update(((index,), self._place()) for index in range(len(operands)))
            self.store(self.compute((Node(command.op, command.dtype, operands),)), command.dtype, 1, target, 0)
        self.do(f"ret ptr {self.offset('%at', 8 * self._words_read)}")

    def _word(self) -> str:
        """The command's next argument."""
        self._words_read += 1
        return self.emit(f"load i64, ptr {self.offset('%at', 8 * (self._words_read - 1))}")

    def _place(self) -> str:
        return self.emit(f"getelementptr i8, ptr %work, i64 {self._word()}")

    def text(self, name: str) -> str:
        return "\n".join([f"define ptr @{name}(ptr %at, ptr %work, ptr %pointers) nounwind {{", *self.lines, "}"])
