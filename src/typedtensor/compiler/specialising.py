"""The kernels of one function: when one is made, checked and used, and when the plain function runs instead."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, cast

from typedtensor.compiler.backend import can_load
from typedtensor.compiler.cliffs import Cliff
from typedtensor.compiler.evaluation import Evaluation
from typedtensor.compiler.limits import MOST_KERNELS
from typedtensor.compiler.plan import DECLINED, Plan
from typedtensor.compiler.program import Cause
from typedtensor.compiler.tracing.reporting import report
from typedtensor.compiler.tracing.trace import Options, Untraceable, trace
from typedtensor.compiler.verification import find_fault
from typedtensor.runtime.dispatch.entry import LOCK, Entry

if TYPE_CHECKING:
    from typedtensor.compiler.native.kernel import Kernel
    from typedtensor.compiler.native.table import KernelTable

Args = tuple[Any, ...]
Kwargs = dict[str, Any]

DECLINES_BEFORE_WARNING = 16
"""A few calls that meet NaN or a singular matrix are NumPy's to report. This many, if most, are a cliff."""

_is_plain: ContextVar[bool] = ContextVar("is_plain", default=False)


@contextmanager
def compiling_nothing() -> Iterator[None]:
    """For one run of a plain function: the unrolled functions that it calls would be compiled for nothing."""
    token = _is_plain.set(True)
    try:
        yield
    finally:
        _is_plain.reset(token)


class Specialiser:
    """Kernels are only ever added, so a call that had one keeps it. Those of an `entry` are also filed in its table."""

    def __init__(
        self, definition: Callable[..., Any], cliff: Cliff, options: Options, entry: Entry | None = None
    ) -> None:
        self.definition, self.cliff, self.options = definition, cliff, options
        self.kernels: list[Kernel] = []
        self._entry = entry
        self.widens_scalars = False
        """Whether a kernel gives a number the one class that suits all paths, and not that of the path taken."""
        self._has_stopped = False

    def __del__(self) -> None:
        kernels, self.kernels = self.kernels, []
        for kernel in () if self._entry else kernels:  # A table releases its own.
            kernel.release()

    def call(self, args: Args, kwargs: Kwargs) -> Any:
        kernel = self.kernel_for(args, kwargs)
        if kernel is None or not kernel.plan.program:
            return self.definition(*args, **kwargs)
        assert kernel.tally
        calls, declines, is_first = kernel.tally.calls, kernel.tally.declines, kernel.tally.report_at == 1
        result = kernel.run(args, kwargs)
        if kernel.tally.declines >= kernel.tally.report_at and kernel.tally.thorough:
            kernel.tally.calls, kernel.tally.declines, kernel.tally.report_at = 0, 0, DECLINES_BEFORE_WARNING
        if result is not DECLINED:
            return result
        result = self.definition(*args, **kwargs)
        if is_first or (declines >= DECLINES_BEFORE_WARNING and 2 * declines > calls):
            self.report_decline(kernel, args, kwargs, "in most calls", only_if_refused=is_first)
        return result

    def report_decline(
        self, kernel: Kernel, args: Args, kwargs: Kwargs, calls: str, only_if_refused: bool = False
    ) -> None:
        """Warn of calls like this one, whose results did not stand."""
        if self.cliff.was_reported:
            return
        program = kernel.thorough_program
        evaluation = Evaluation(kernel.plan.read_inputs((*args, *kwargs.values())))
        evaluation.run(program.steps)
        if (cause := evaluation.failure(program)) and (cause.is_refusal or not only_if_refused):
            self.cliff.report(cause, "when it comes to this line" if cause.is_refusal else calls)

    def kernel_for(self, args: Args, kwargs: Kwargs) -> Kernel | None:
        """The kernel that covers a call, made now if need be. None if there can be none."""
        if (found := self._find(args, kwargs)) or self._has_stopped or _is_plain.get():
            return found
        if len(self.kernels) >= MOST_KERNELS:
            self._stop(Cause(f"it has {MOST_KERNELS} kernels, and its shapes or constants keep changing"))
            return None
        # Tracing comes first, so that code written without llvmlite meets the errors that it would meet with it.
        plan = self.plan(args, kwargs)
        if not can_load():
            self._stop(None)
            return None
        from typedtensor.compiler.native.jit import LinkError

        try:
            return self._compile(plan, args, kwargs)
        except LinkError as error:
            self._stop(Cause(f"this process {error}"))
            return None

    def _find(self, args: Args, kwargs: Kwargs) -> Kernel | None:
        for kernel in self.kernels:
            if kernel.covers(args, kwargs):
                return kernel
        return None

    def _table(self) -> KernelTable | None:
        return cast("KernelTable | None", self._entry and self._entry.kernels())

    def _stop(self, cause: Cause | None) -> None:
        self._has_stopped = True
        if cause:
            if table := self._table():
                table.stop_growing()
            self.cliff.report(cause)

    def plan(self, args: Args, kwargs: Kwargs) -> Plan:
        """Trace a call. If the call itself is at fault, this raises what the plain function raises."""
        try:
            return trace(self.definition, args, kwargs, self.options)
        except Untraceable as untraceable:
            failure = untraceable
        if not failure.is_certain:
            with compiling_nothing():
                self.definition(*args, **kwargs)
        raise report(self.cliff.name, self.cliff.place, failure.cause)

    def _compile(self, plan: Plan, args: Args, kwargs: Kwargs) -> Kernel:
        from typedtensor.compiler.native.glue import Tally
        from typedtensor.compiler.native.kernel import Kernel

        with LOCK:
            kernel = Kernel(plan, Tally(report_at=1))
        is_kept = False
        try:
            fault = self._verify(kernel, args, kwargs)
            with LOCK:
                if found := self._find(args, kwargs):  # Another thread was faster.
                    return found
                chosen = Kernel(plan._replace(program=None, result=None)) if fault else kernel
                self.kernels.append(chosen)
                is_kept = chosen is kernel
                if table := self._table():
                    table.file(chosen, args)
        finally:
            if not is_kept:
                kernel.release()
        if fault:
            plea = "This is a fault of typedtensor, not of your code: please report it"
            self.cliff.warn(f"{self.cliff.name} runs as plain Python", Cause(f"{fault}. {plea}"))
        elif plan.cause:
            self.cliff.report(plan.cause)
        return chosen

    def _verify(self, kernel: Kernel, args: Args, kwargs: Kwargs) -> str | None:
        if not kernel.plan.program or (result := kernel.run(args, kwargs)) is DECLINED:
            return None
        with compiling_nothing():
            plainly = functools.partial(self.definition, *args, **kwargs)
            return find_fault(kernel.plan, (*args, *kwargs.values()), result, plainly, self.widens_scalars)
