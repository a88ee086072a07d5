"""The compiler as the runtime's dispatch sees it. Importing this module registers it, and loads nothing heavy."""

import functools
import re
import warnings
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from typedtensor.runtime.dispatch.backend import Interpreter, Table, register_backend
from typedtensor.runtime.dispatch.entry import CAN_COMPILE, LOCK, Entry
from typedtensor.runtime.dispatch.operations import Operation

if TYPE_CHECKING:
    from typedtensor.compiler.native.table import KernelTable

_OLDEST_LLVMLITE = (0, 45)


class LlvmBackend:
    """Traces calls, and compiles them with llvmlite."""

    def new_table(self, entry: Entry, /) -> Table | None:
        table_class = _table_class()
        return table_class(entry) if table_class else None

    def install_routine(self, entry: Entry, name: str, /) -> bool:
        if not _table_class():
            return False
        from typedtensor.compiler.native.routines.loading import install

        return install(entry, name)

    def interpreter(
        self, operation: Operation, kind: Hashable, args: tuple[Any, ...], kwargs: dict[str, Any], /
    ) -> Interpreter:
        with LOCK:
            from typedtensor.compiler.interpreting import interpreted

        return interpreted(operation, kind, args, kwargs)


def can_load() -> bool:
    """Whether this process can have kernels. The first to ask imports llvmlite."""
    with LOCK:
        return CAN_COMPILE and _table_class() is not None


@functools.cache
def _table_class() -> "type[KernelTable] | None":
    """An llvmlite that is too old, does not load or cannot make executable memory must not make `a + b` fail."""
    try:
        import llvmlite

        if tuple(map(int, re.findall(r"\d+", llvmlite.__version__)[:2])) < _OLDEST_LLVMLITE:
            raise ImportError(f"version {llvmlite.__version__} is older than {'.'.join(map(str, _OLDEST_LLVMLITE))}")
        from typedtensor.compiler.native.runtime import runtime
        from typedtensor.compiler.native.table import KernelTable

        runtime()
    except Exception as error:
        problem = error
    else:
        return KernelTable
    warnings.warn(f"llvmlite does not load, so typedtensor computes with NumPy: {problem}", RuntimeWarning, 2)
    return None


register_backend(LlvmBackend())
