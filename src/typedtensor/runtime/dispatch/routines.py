"""Operations that get a native routine once they have been used often: one for all shapes, unlike a kernel."""

import contextlib
from collections.abc import Callable
from typing import Any, Final, TypeVar, cast

import numpy as np

from typedtensor.runtime.dispatch.backend import registered_backend
from typedtensor.runtime.dispatch.entry import CAN_COMPILE, LOCK, FunctionEntry, natively_callable
from typedtensor.runtime.storage import Storage

F = TypeVar("F", bound=Callable[..., Any])

CALLS_BEFORE_LOADING: Final = 500
_ELEMENTS_PER_CALL: Final = 1024
"""A call that visits many elements counts as several, as it has more to gain."""


def with_routine(name: str, visits_elements: bool = False) -> Callable[[F], F]:
    """Give a definition the routine with this name in `compiler.native.routines`, whose results are the very same."""

    def decorate(definition: F) -> F:
        return cast(F, Routine(definition, name, visits_elements)) if CAN_COMPILE else definition

    return decorate


@natively_callable
class Routine(FunctionEntry):
    """An operation, and the count of its calls. Once the routine is loaded, CPython no longer comes here."""

    def __init__(self, definition: Callable[..., Any], name: str, visits_elements: bool) -> None:
        super().__init__(definition)
        self._name, self._visits_elements = name, visits_elements
        self._calls = 0
        self._has_tried = self.is_loaded = False

    def miss(self, /, *args: Any, **kwargs: Any) -> Any:
        if not self._has_tried:
            self._calls += 1
            if self._visits_elements and args and isinstance(args[0], Storage | np.ndarray):
                visited = args[0]._array if isinstance(args[0], Storage) else args[0]
                self._calls += visited.size // _ELEMENTS_PER_CALL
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
