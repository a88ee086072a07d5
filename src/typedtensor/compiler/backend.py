"""The compiler as the runtime's dispatch sees it. Importing this module registers it, and loads nothing heavy."""

import functools
import warnings
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from typedtensor.runtime.dispatch.backend import Interpreter, Table, register_backend
from typedtensor.runtime.dispatch.entry import Entry
from typedtensor.runtime.dispatch.operations import Operation

if TYPE_CHECKING:
    from typedtensor.compiler.native.table import KernelTable


class LlvmBackend:
    """Traces calls, and compiles them with llvmlite."""

    def new_table(self, entry: Entry, /) -> Table | None:
        table_class = _table_class()
        return table_class(entry) if table_class else None

    def interpreter(
        self, operation: Operation, kind: Hashable, args: tuple[Any, ...], kwargs: dict[str, Any], /
    ) -> Interpreter:
        from typedtensor.compiler.interpreting import interpreted

        return interpreted(operation, kind, args, kwargs)


@functools.cache
def _table_class() -> "type[KernelTable] | None":
    """An llvmlite that does not load must not make `a + b` fail in the middle of a program."""
    try:
        from typedtensor.compiler.native.table import KernelTable
    except (ImportError, OSError) as error:
        warnings.warn(f"llvmlite does not load, so typedtensor computes with NumPy: {error}", RuntimeWarning, 2)
        return None
    return KernelTable


register_backend(LlvmBackend())
