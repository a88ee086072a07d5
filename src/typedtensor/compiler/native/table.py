"""The compiled kernels of one entry, filed where the native dispatcher finds them."""

import contextlib
import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from typedtensor.compiler.native import layout
from typedtensor.compiler.native.jit import Library, LinkError
from typedtensor.compiler.native.kernel import Kernel, Link
from typedtensor.compiler.native.runtime import runtime, with_shortcut
from typedtensor.compiler.plan import Plan, array_of
from typedtensor.runtime.dispatch.entry import LOCK, Entry, NativeFields
from typedtensor.runtime.dispatch.operations import Operation, Shortcut
from typedtensor.runtime.dispatch.sizes import is_small
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.runtime.tensors.unit_vector import UnitVector

_ADDRESS = ctypes.c_void_p
_Dispatch = ctypes.PYFUNCTYPE(ctypes.py_object, _ADDRESS, _ADDRESS, ctypes.c_int64, _ADDRESS, ctypes.py_object)


class _Table(ctypes.Structure):
    _fields_ = (
        ("definition", _ADDRESS),
        ("on_miss", _ADDRESS),
        ("latest", _ADDRESS),  # a link
        ("buckets", _ADDRESS * layout.BUCKETS),
        ("takes_other_arrays", ctypes.c_bool),  # than the small ones of floats, by which kernels are filed
    )


class KernelTable:
    """Kernels are only ever added, behind those already there, so a call that had a kernel keeps that one."""

    def __init__(self, entry: Entry) -> None:
        self.shared_code: dict[str, Library] = {}
        """That of provisional kernels, by its text."""
        self._kernels: list[Kernel] = []
        self._last_links: dict[int, Link] = {}
        self._callables = [entry.definition, entry.miss]
        self._no_kernel = Link(kernel=runtime()["no_kernel"])
        self._table = _Table(*map(id, self._callables), ctypes.addressof(self._no_kernel))
        self._table.takes_other_arrays = not isinstance(entry, Operation)
        self._dispatch = _Dispatch(runtime()["dispatch"])
        self._fields = NativeFields.from_address(id(entry) + Entry.__basicsize__)
        self._fields.table = ctypes.addressof(self._table)
        self._fields.vectorcall = runtime()["enter"]

    def add(self, plan: Plan, args: Sequence[Any]) -> None:
        """Compile the plan of a call with these positional arguments. The caller holds `LOCK`."""
        try:
            self.file(Kernel(plan), args)
        except LinkError:  # The system has stopped giving out executable memory.
            self.stop_growing()

    def file(self, kernel: Kernel, args: Sequence[Any]) -> None:
        """Take over the kernel of a call with these positional arguments. The caller holds `LOCK`."""
        self._kernels.append(kernel)
        arrays = [array_of(value) for value in args if type(value) in (np.ndarray, Tensor, UnitVector)]
        bucket = layout.bucket(
            layout.form(np.dtype(array.dtype.char), array.shape) for array in arrays if is_small(array)
        )
        if bucket in self._last_links:
            self._last_links[bucket].next = ctypes.addressof(kernel.link)
        else:
            self._table.buckets[bucket] = ctypes.addressof(kernel.link)
        self._last_links[bucket] = kernel.link

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any], on_miss: Callable[..., Any]) -> Any:
        """Make a call as CPython does, but give it to `on_miss` if no kernel takes it."""
        arguments, keywords = (*args, *kwargs.values()), tuple(kwargs)
        vector = id(arguments) + layout.TUPLE_ITEMS
        return self._dispatch(
            ctypes.addressof(self._table), vector, len(args), id(keywords) if kwargs else None, on_miss
        )

    def use_shortcut(self, shortcut: Shortcut) -> None:
        """Pass the calls that kernels leave straight to NumPy, where that is all the definition does."""
        with LOCK, contextlib.suppress(LinkError):
            self._callables.append(native := with_shortcut(self._callables[0], shortcut))
            self._table.definition = id(native)

    def stop_growing(self) -> None:
        """From now on, calls that no kernel takes go straight to the definition."""
        self._table.on_miss = self._table.definition

    def close(self) -> None:
        """Disconnect from the entry, which is being destroyed, and give up the code."""
        self._fields.vectorcall = None
        for kernel in self._kernels:
            kernel.release()
        for library in self.shared_code.values():
            library.release()
