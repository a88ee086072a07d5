"""`f.batched(...)`: an unrolled function over a leading axis."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from typedtensor.compiler import batch_axis
from typedtensor.compiler.backend import can_load
from typedtensor.compiler.batch_axis import Mapped
from typedtensor.compiler.limits import MOST_KERNELS
from typedtensor.compiler.plan import Plan, Read, array_of
from typedtensor.compiler.program import Cause
from typedtensor.compiler.specialising import DECLINES_BEFORE_WARNING, Specialiser
from typedtensor.compiler.stacking import ARRAYS, NUMERIC, Array, Stacks, row_of
from typedtensor.compiler.tracing.results import parts_of
from typedtensor.compiler.tracing.trace import Untraceable, trace
from typedtensor.runtime.storage import Storage
from typedtensor.shapes.errors import ShapeError

if TYPE_CHECKING:
    from typedtensor.compiler.native.kernel import Kernel


class Batchable(Protocol):
    """An unrolled function."""

    definition: Callable[..., Any]
    batch_axes: dict[Hashable, Mapped]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...
    def specialiser(self, varying: frozenset[int], /) -> Specialiser: ...


class _Batch(NamedTuple):
    """A call's arguments, positional and then keyword, and which of them have the leading axis."""

    arguments: tuple[Any, ...]
    keywords: tuple[str, ...]
    mapped: Mapped

    def row(self, index: int) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments of one call."""
        values = [row_of(value, index) if at in self.mapped else value for at, value in enumerate(self.arguments)]
        positional = len(values) - len(self.keywords)
        return tuple(values[:positional]), dict(zip(self.keywords, values[positional:], strict=True))

    def fetch(self, read: Read) -> tuple[Any, bool]:
        """What a kernel would find for each row, and whether that has the leading axis."""
        return read.fetch(self.arguments), read.argument in self.mapped


def run_batch(function: Batchable, args: tuple[Any, ...], kwargs: dict[str, Any], names: Sequence[str] | None) -> Any:
    """The stacked results. `names` are the parameters with the leading axis, if the caller has said."""
    batch, specialiser = _batch_of(function, (*args, *kwargs.values()), tuple(kwargs), names)
    arrays = [batch.arguments[at] for at in batch.mapped]
    if not all(isinstance(value, ARRAYS) for value in arrays):
        arrays = [part for part in parts_of(arrays) if isinstance(part, ARRAYS)]
    rows, first = len(arrays[0]), batch.row(0)
    stacks = Stacks(rows)
    # The rows of a masked vector look like any other numbers.
    is_native = all(type(array) in (np.ndarray, np.memmap) or isinstance(array, Storage) for array in arrays)
    kernel = specialiser.kernel_for(*first) if is_native and rows else None
    left: Iterable[int] = range(rows)
    if not rows:
        plan = specialiser.plan(*first)
        if plan.result is None:
            raise ShapeError(
                "Cannot tell the shape of the results: the batch is empty, and the function is not unrolled"
            )
        stacks.take_outputs(stacked_outputs(plan, 0), plan.result, batch.fetch)
    elif kernel and kernel.plan.program:
        left = _run_natively(kernel, batch, rows, stacks)
    elif not is_native and can_load():
        specialiser.cliff.report(Cause("a subclass of ndarray has arithmetic of its own, which is not traced"))
    count, is_declined = 0, not is_native or bool(kernel and kernel.plan.program)
    for count, index in enumerate(left, 1):  # noqa: B007
        row_args, row_kwargs = batch.row(index)
        stacks.store(index, (function.definition if is_declined else function)(*row_args, **row_kwargs))
    if kernel and kernel.plan.program and 2 * count > rows and count >= DECLINES_BEFORE_WARNING:
        specialiser.report_decline(kernel, row_args, row_kwargs, f"for {count:,} of the {rows:,} rows of a batch")
    return stacks.result(any(isinstance(array, Storage) for array in arrays))


def stacked_outputs(plan: Plan, rows: int) -> list[Array]:
    """Room for what a plan's program computes for this many rows."""
    assert plan.program
    return [np.empty((rows, *output.shape), output.dtype) for output in plan.program.outputs]


def _run_natively(kernel: "Kernel", batch: _Batch, rows: int, stacks: Stacks) -> Sequence[int]:
    """Start the stacks, and return the rows that are left to the plain function."""
    plan, inputs, mapped = kernel.plan, [], []
    for source in kernel.inputs:
        value, has_rows = batch.fetch(source.read)
        array = np.asarray(array_of(value), source.dtype, order="C")
        has_rows &= array.ndim > len(source.shape)  # A class attribute, say, is the same for all.
        if array.shape != (rows,) * has_rows + source.shape:
            return range(rows)  # Another thread has just replaced it.
        inputs.append(array)
        mapped.append(has_rows)
    outputs = stacked_outputs(plan, rows)
    left = kernel.run_rows(inputs + outputs, (*mapped, *(True for _ in outputs)), rows)
    if len(left) < rows:
        assert plan.result is not None
        for output in outputs if left else ():  # What did not stand must not decide the shape of the result.
            output[left] = output[next(row for row, failed in enumerate([*left, None]) if row != failed)]
        stacks.take_outputs(outputs, plan.result, batch.fetch)
    return left


def _leading_shapes(value: Any) -> tuple[tuple[int, ...], ...]:
    """The shapes of an argument's arrays, if it can be a batch: all have one length, and none is a number."""
    if isinstance(value, ARRAYS):
        return (shape,) if (shape := array_of(value).shape) else ()
    shapes = tuple(array_of(part).shape for part in parts_of(value) if isinstance(part, NUMERIC))
    return shapes if all(shape and shape[0] == shapes[0][0] for shape in shapes) else ()


def _batch_of(
    function: Batchable, arguments: tuple[Any, ...], keywords: tuple[str, ...], names: Sequence[str] | None
) -> tuple[_Batch, Specialiser]:
    key: Any = (keywords, names, *((type(value), _leading_shapes(value)) for value in arguments))
    if (mapped := function.batch_axes.get(key)) is None:

        def rate(mapped: Mapped) -> int:
            """2 if the function can be unrolled under this reading, 0 if it fails, and 1 if there is no telling."""
            try:
                plan = trace(function.definition, *_Batch(arguments, keywords, mapped).row(0))
            except Untraceable as failure:
                return int(failure.is_certain)
            return 2 if plan.program else 1

        candidates = {at: value for at, value in enumerate(arguments) if _leading_shapes(value)}
        mapped = batch_axis.mapped_arguments(function.definition, arguments, keywords, candidates, names, rate)
        if len(function.batch_axes) >= MOST_KERNELS:
            function.batch_axes.clear()
        function.batch_axes[key] = mapped
    # A single call may take an integer, a bool or an attribute for a constant.
    varying = frozenset(at for at in mapped if not _has_rows_of_data(arguments[at]))
    return _Batch(arguments, keywords, mapped), function.specialiser(varying)


def _has_rows_of_data(value: Any) -> bool:
    return isinstance(value, ARRAYS) and ((array := array_of(value)).ndim > 1 or array.dtype.kind == "f")
