"""Native kernels behind the operations of small tensors.

Compiling costs as much as thousands of calls, so a kind of call is compiled only once it has been made often. Until
then it must give the bits that its kernel will give: see `accelerated` and `accelerated_exactly`.
"""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from typedtensor.runtime.dispatch.backend import Table, registered_backend
from typedtensor.runtime.dispatch.entry import CAN_COMPILE, COMPILES_NOTHING, LOCK, FunctionEntry, natively_callable
from typedtensor.runtime.dispatch.sizes import is_small
from typedtensor.runtime.storage import Storage

F = TypeVar("F", bound=Callable[..., Any])

CALLS_BEFORE_COMPILING = 64
_STEPS_BEFORE_COMPILING = 4000
"""Once llvmlite is loaded, a long program is compiled sooner, as Python runs it far slower than NumPy would."""
_PLAIN_CALLS_BEFORE_LOADING = 20_000
"""Calls that can have no kernel cost a microsecond more until the native dispatcher is loaded."""
MOST_KINDS = 512
"""How many kinds of call one operation keeps track of. Further kinds are left to NumPy."""

_FLOATS = (float, np.float64, np.float32)
_CONSTANTS = (int, bool, str, type(None))


def accelerated(definition: F) -> F:
    """Give a function or method of tensors native kernels. Their sums may round otherwise than NumPy's.

    Before a kernel is compiled, its program runs as Python.
    """
    return cast(F, Operation(definition, is_exact=False)) if CAN_COMPILE else definition


def accelerated_exactly(definition: F) -> F:
    """The same for one whose kernels give NumPy's very bits, so that NumPy can serve until they are compiled."""
    return cast(F, Operation(definition, is_exact=True)) if CAN_COMPILE else definition


class Shortcut(NamedTuple):
    """All that an operator does with tensors and Python's numbers: `finish(compute(*arrays))`."""

    compute: Callable[..., Any]
    finish: Callable[[Any], Any]
    is_unary: bool = False
    is_reflected: bool = False

    def declare(self, definition: F) -> F:
        """Decorate the definition, under `accelerated`. Tensors too large for a kernel then cost what arrays cost."""
        vars(definition)["shortcut"] = self
        return definition


@natively_callable
class Operation(FunctionEntry):
    """A tensor operation, and how often each kind of call to it has been made."""

    is_loaded = is_broken = False  # of the native code that all operations share

    def __init__(self, definition: Callable[..., Any], is_exact: bool) -> None:
        super().__init__(definition)
        self.is_exact = is_exact
        self.compiled: set[Hashable] = set()
        self._calls: dict[Hashable, int] = {}
        self._shortcut: Shortcut | None = getattr(definition, "shortcut", None)
        self._plain_calls = 0

    def miss(self, /, *args: Any, **kwargs: Any) -> Any:
        kind = None if Operation.is_broken or COMPILES_NOTHING.get() else self._kind(args, kwargs)
        calls = 0 if kind is None else self._count(kind)
        if not calls and not self.table:
            self._note_plain_call()
        backend = registered_backend()
        if backend is None or calls < (CALLS_BEFORE_COMPILING if self.is_exact else 1):
            return self.definition(*args, **kwargs)

        interpreter = backend.interpreter(self, kind, args, kwargs)
        is_costly = Operation.is_loaded and calls * interpreter.steps >= _STEPS_BEFORE_COMPILING
        if calls >= CALLS_BEFORE_COMPILING or is_costly:
            self._compile(kind, interpreter.plan, args)
        if self.table and kind in self.compiled:
            return self.table.call(args, kwargs, self.definition)
        result = None if self.is_exact else interpreter.run((*args, *kwargs.values()))
        return self.definition(*args, **kwargs) if result is None else result

    __call__ = miss

    def _note_plain_call(self) -> None:
        self._plain_calls += 1
        if Operation.is_loaded or self._plain_calls >= _PLAIN_CALLS_BEFORE_LOADING:
            self.kernels()

    def kernels(self) -> Table | None:
        table = super().kernels()
        Operation.is_loaded, Operation.is_broken = bool(table), bool(registered_backend()) and not table
        shortcut, self._shortcut = self._shortcut, None
        if table and shortcut:
            table.use_shortcut(shortcut)
        return table

    def _kind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Hashable:
        """What calls that share a kernel have in common; None if this one cannot have a kernel."""
        kind: list[object] = [*kwargs]
        for value in (*args, *kwargs.values()):
            cls = type(value)
            if isinstance(value, Storage) or cls is np.ndarray:
                array = value if cls is np.ndarray else value._array
                if not is_small(array):
                    return None
                kind.append((cls, array.dtype.char, array.shape))
            elif cls in _FLOATS or (cls is int and self.is_exact):
                kind.append(cls)
            elif cls in _CONSTANTS or (cls is tuple and all(type(item) is int for item in value)):
                kind.append((cls, value))
            else:
                return None
        return tuple(kind) if any(part is not int for part in kind) else None  # integers alone could overflow

    def _count(self, kind: Hashable) -> int:
        """The number of calls of this kind, with the present one; 0 if the kind is left to NumPy for good."""
        if kind not in self._calls and len(self._calls) >= MOST_KINDS:
            if not self.is_exact or len(self.compiled) >= MOST_KINDS:
                return 0
            self._calls.clear()  # Any other operation would change its bits if it forgot a kind.
        # Threads may lose a count, which only delays the compilation.
        calls = self._calls[kind] = self._calls.get(kind, 0) + 1
        return calls

    def _compile(self, kind: Hashable, plan: object, args: tuple[Any, ...]) -> None:
        table = self.kernels()
        with LOCK:
            if table and kind not in self.compiled and len(self.compiled) < MOST_KINDS:
                table.add(plan, args)
                self.compiled.add(kind)
