"""Operations that get a native routine once they have been used often: one for all shapes, unlike a kernel."""

import contextlib
from collections.abc import Callable
from typing import Any, Final, TypeAlias, TypeVar, cast

import numpy as np

from typedtensor.runtime.dispatch.backend import registered_backend
from typedtensor.runtime.dispatch.entry import CAN_COMPILE, LOCK, FunctionEntry, natively_callable
from typedtensor.runtime.storage import Storage

F = TypeVar("F", bound=Callable[..., Any])

CALLS_BEFORE_LOADING: Final = 500

Weight: TypeAlias = Callable[[object], int]
"""How many further calls one counts as, by its first argument. A long call has more to gain."""


def by_elements(array: object) -> int:
    array = array._array if isinstance(array, Storage) else array
    return array.size // 1024 if isinstance(array, np.ndarray) else 0


def by_pieces(pieces: object) -> int:
    return len(pieces) // 8 if isinstance(pieces, list | tuple) else 0


def with_routine(name: str, weight: Weight | None = None) -> Callable[[F], F]:
    """Give a definition the routine with this name in `compiler.native.routines`, whose results are the very same."""

    def decorate(definition: F) -> F:
        return cast(F, Routine(definition, name, weight)) if CAN_COMPILE else definition

    return decorate


@natively_callable
class Routine(FunctionEntry):
    """An operation, and the count of its calls. Once the routine is loaded, CPython no longer comes here."""

    def __init__(self, definition: Callable[..., Any], name: str, weight: Weight | None = None) -> None:
        super().__init__(definition)
        self._name, self._weight = name, weight
        self._calls = 0
        self._has_tried = self.is_loaded = False

    def miss(self, /, *args: Any, **kwargs: Any) -> Any:
        if not self._has_tried:
            self._calls += 1 + (self._weight(args[0]) if self._weight and args else 0)
            if self._calls >= CALLS_BEFORE_LOADING:
                # Compiling needs a deep stack. A caller near the limit must not fail for that, so a later one tries.
                with contextlib.suppress(RecursionError):
                    self.load()
        return self.definition(*args, **kwargs)

    __call__ = miss

    def load(self) -> None:
        """Compile the routine, if this process can have native code."""
        backend = registered_backend()
        with LOCK:
            if backend and not self._has_tried:
                self.is_loaded = backend.install_routine(self, self._name)
                self._has_tried = True
