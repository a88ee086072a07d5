"""What dispatch needs from a compiler. The runtime imports none: one registers itself here."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol


class Table(Protocol):
    """The compiled kernels of one function. Once it has a table, the function is entered natively."""

    def add(self, plan: Any, args: Sequence[Any], /) -> Any:
        """Compile the plan of a call with these positional arguments, and return the kernel."""

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any], on_miss: Callable[..., Any], /) -> Any:
        """Make a call, or give it to `on_miss` if no kernel takes it."""

    def use_shortcut(self, shortcut: Any, /) -> None:
        """Pass the calls that no kernel takes to NumPy, as an `operations.Shortcut` describes."""

    def stop_growing(self) -> None:
        """From now on, send the calls that no kernel takes straight to the definition."""

    def close(self) -> None:
        """Disconnect from the function, which is being destroyed."""


class Interpreter(Protocol):
    """A traced call, which can run as Python until it is compiled."""

    plan: Any
    steps: int

    def run(self, arguments: Sequence[Any], /) -> Any:
        """The result, or None if the plain definition must give it."""


class Backend(Protocol):
    """A compiler of kernels."""

    def new_table(self, entry: Any, /) -> Table | None:
        """An empty table for an `entry.Entry`; None if this process can have no native code."""

    def install_routine(self, entry: Any, name: str, /) -> bool:
        """Have CPython call the named native routine in place of a `routines.Routine`; say whether that worked."""

    def interpreter(
        self, operation: Any, kind: Hashable, args: tuple[Any, ...], kwargs: dict[str, Any], /
    ) -> Interpreter:
        """The trace of this kind of call of an `operations.Operation`."""


_backend: Backend | None = None


def register_backend(backend: Backend) -> None:
    global _backend
    _backend = backend


def registered_backend() -> Backend | None:
    return _backend
