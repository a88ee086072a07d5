"""The kernels of one function: when one is made, checked and used, and when the plain function runs instead."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
from typedtensor.runtime.dispatch.entry import COMPILES_NOTHING, LOCK, Entry

if TYPE_CHECKING:
    from typedtensor.compiler.native.kernel import Kernel
    from typedtensor.compiler.native.provisional import Provisional
    from typedtensor.compiler.native.table import KernelTable

Args = tuple[Any, ...]
Kwargs = dict[str, Any]

PROVISIONAL_CALLS_PER_KERNEL = 200
"""A new kernel is compiled after this many calls for each that the function had before. The more shapes it has met, as
when its state grows, the likelier it is to leave the new one before compiling has paid."""
DECLINES_BEFORE_WARNING = 16
"""A few calls that meet NaN or a singular matrix are NumPy's to report. This many, if most, are a cliff."""


@contextmanager
def compiling_nothing() -> Iterator[None]:
    """For one run of a plain function: the unrolled functions that it calls would be compiled for nothing."""
    token = COMPILES_NOTHING.set(True)
    try:
        yield
    finally:
        COMPILES_NOTHING.reset(token)


class Specialiser:
    """Kernels are only ever added, so a call that had one keeps it. Those of an `entry` are also filed in its table."""

    def __init__(
        self, definition: Callable[..., Any], cliff: Cliff, options: Options, entry: Entry | None = None
    ) -> None:
        self.definition, self.cliff, self.options = definition, cliff, options
        self.kernels: list[Kernel] = []
        self._unverified: set[Kernel] = set()  # those that have not computed a call yet
        self._entry = entry
        self.widens_scalars = False
        """Whether a kernel gives a number the one class that suits all paths, and not that of the path taken."""
        self._has_stopped = False

    def __del__(self) -> None:
        kernels, self.kernels = self.kernels, []
        for kernel in self._unverified.union(() if self._entry else kernels):  # A table releases its own.
            kernel.release()

    def call(self, args: Args, kwargs: Kwargs) -> Any:
        kernel = self.kernel_for(args, kwargs)
        if kernel is None or not kernel.plan.program:
            return self.definition(*args, **kwargs)
        if (result := kernel.run(args, kwargs)) is not DECLINED:
            return result
        tally = kernel.tally
        assert tally
        is_first, is_due = tally.report_at == 1, tally.declines >= tally.report_at
        is_most = 2 * tally.declines > tally.calls
        if is_due:
            tally.calls, tally.declines, tally.report_at = 0, 0, DECLINES_BEFORE_WARNING
        result = self.definition(*args, **kwargs)  # An exception speaks for itself.
        if is_due and (is_first or is_most):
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
        if found := self._find(args, kwargs):
            return (
                self._verified(found, args, kwargs)
                if found in self._unverified and not COMPILES_NOTHING.get()
                else found
            )
        if self._has_stopped or COMPILES_NOTHING.get():
            return None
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
            if not (kernel := self._find(args, kwargs)):  # unless another thread was faster
                self.kernels.append(kernel := Kernel(plan, Tally(report_at=1), self._provisional()))
                self._unverified.add(kernel)
        return self._verified(kernel, args, kwargs)

    def _provisional(self) -> Provisional | None:
        """The terms for the next kernel, unless it is to be compiled at once."""
        from typedtensor.compiler.native.provisional import Provisional

        most_calls, table = PROVISIONAL_CALLS_PER_KERNEL * len(self.kernels), self._table()
        return Provisional(most_calls, table.shared_code) if table and most_calls else None

    def _verified(self, kernel: Kernel, args: Args, kwargs: Kwargs) -> Kernel:
        """Compare a kernel with the plain function on the first call that it computes. Only then is it filed."""
        plan, fault = kernel.plan, None
        if plan.program:
            if (result := kernel.run(args, kwargs)) is DECLINED:
                return kernel
            with compiling_nothing():
                plainly = functools.partial(self.definition, *args, **kwargs)
                fault = find_fault(plan, (*args, *kwargs.values()), result, plainly, self.widens_scalars)
        with LOCK:
            if kernel not in self._unverified or kernel not in self.kernels:
                return self._find(args, kwargs) or kernel
            if fault:  # The faulty one stays unverified, which keeps its code until no thread can be running it.
                index, kernel = self.kernels.index(kernel), type(kernel)(plan._replace(program=None, result=None))
                self.kernels[index] = kernel
            self._unverified.discard(kernel)
            if table := self._table():
                table.file(kernel, args)
        if fault:
            plea = "This is a fault of typedtensor, not of your code: please report it"
            self.cliff.warn(f"{self.cliff.name} runs as plain Python", Cause(f"{fault}. {plea}"))
        elif plan.cause:
            self.cliff.report(plan.cause)
        return kernel
