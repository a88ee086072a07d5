"""`f.batched(...)`: an unrolled function over a leading axis."""

import dataclasses
import numbers
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from typedtensor.compiler import batch_axis
from typedtensor.compiler.batch_axis import Mapped
from typedtensor.compiler.plan import Leaf, Plan, array_of, as_instance, fill
from typedtensor.compiler.tracing.results import take_apart
from typedtensor.compiler.tracing.trace import Untraceable, trace
from typedtensor.compiler.unrolling import MOST_KERNELS, MOST_NODES, Unrolled
from typedtensor.runtime.dispatch.sizes import holds_floats
from typedtensor.runtime.storage import Storage, wrap
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.shapes.errors import ShapeError

if TYPE_CHECKING:
    from typedtensor.compiler.native.kernel import Kernel

_STACKABLE = (np.ndarray, np.generic, Storage, numbers.Number)


@dataclasses.dataclass(frozen=True)
class _Batch:
    """A call's arguments, positional and then keyword, and which of them have the leading axis."""

    arguments: tuple[Any, ...]
    keywords: tuple[str, ...]
    mapped: Mapped

    def __len__(self) -> int:
        return len(self.arguments[min(self.mapped)])

    @property
    def array_class(self) -> type:
        """What a stack of numbers is."""
        return Tensor if any(isinstance(self.arguments[position], Storage) for position in self.mapped) else np.ndarray

    def row(self, index: int) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments of one call. An empty batch has a made-up row, which shows the shapes."""
        values = [
            (value[index] if len(value) else _made_up_row(value)) if position in self.mapped else value
            for position, value in enumerate(self.arguments)
        ]
        positional = len(values) - len(self.keywords)
        return tuple(values[:positional]), dict(zip(self.keywords, values[positional:], strict=True))


def _made_up_row(value: Any) -> Any:
    ones = np.ones((1, *value.shape[1:]), value.dtype)
    return (wrap(ones) if isinstance(value, Storage) else ones)[0]


class _Stacks:
    """One array for each array or number in a result, with a leading axis added, and how to put them back together."""

    def __init__(self, model: Any, rows: int) -> None:
        self._model = model
        self.arrays = [np.empty((rows, *array.shape), array.dtype) for array in map(array_of, _stackable(model))]

    def store(self, index: int, result: Any) -> None:
        """Fill one row."""
        arrays = [array_of(part) for part in _stackable(result)]
        if [array.shape for array in arrays] != [stack.shape[1:] for stack in self.arrays]:
            raise ShapeError(f"Cannot stack the results: that for row {index} differs in shape from the others")
        for position, array in enumerate(arrays):
            stack = self.arrays[position]
            self.arrays[position] = stack = stack.astype(np.promote_types(stack.dtype, array.dtype), copy=False)
            stack[index] = array

    def result(self, as_tensors: bool) -> Any:
        """The model with stacks for its parts. Those of numbers are tensors or ndarrays, as the batch was."""
        return _rebuilt(self._model, iter(self.arrays), as_tensors)


def _rebuilt(model: Any, stacks: Iterator[Any], as_tensors: bool) -> Any:
    if container := take_apart(model):
        build, parts = container
        return build(*(_rebuilt(part, stacks, as_tensors) for part in parts))
    if not isinstance(model, _STACKABLE):
        return model
    is_tensor = isinstance(model, Storage) or (as_tensors and not isinstance(model, np.ndarray))
    return wrap(next(stacks)) if is_tensor else next(stacks)


def _stackable(result: Any) -> Iterator[Any]:
    if container := take_apart(result):
        for part in container[1]:
            yield from _stackable(part)
    elif isinstance(result, _STACKABLE):
        yield result
    elif not isinstance(result, str | None):
        raise TypeError(f"Cannot stack results that hold a {type(result).__name__}")


def run_batch(
    function: Unrolled[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], names: Sequence[str] | None
) -> Any:
    """The stacked results. `names` are the parameters with the leading axis, if the caller has said."""
    batch = _batch_of(function, (*args, *kwargs.values()), tuple(kwargs), names)
    first_args, first_kwargs = batch.row(0)
    # Anything but a float is a constant to a kernel, and so cannot vary from row to row.
    is_native = all(holds_floats(array_of(batch.arguments[position])) for position in batch.mapped)
    compiled = function.kernel_for(first_args, first_kwargs) if is_native else None
    left: Iterable[int]
    if not len(batch):
        stacks, left = _Stacks(_model(function.plan(first_args, first_kwargs), batch, []), 0), ()
    elif compiled and compiled[0].program:
        stacks, left = _run_natively(*compiled, batch)
    else:
        first = function(*first_args, **first_kwargs)
        stacks, left = _Stacks(first, len(batch)), range(1, len(batch))
        stacks.store(0, first)
    for index in left:
        row_args, row_kwargs = batch.row(index)
        stacks.store(index, function(*row_args, **row_kwargs))
    return stacks.result(batch.array_class is Tensor)


def _run_natively(plan: Plan, kernel: "Kernel", batch: _Batch) -> tuple[_Stacks, list[int]]:
    """The results, and the rows that are left to the plain function."""
    computed: list[Any] = []
    model = _model(plan, batch, computed)
    stacks = _Stacks(model, len(batch))
    outputs = []
    for part, stack in zip(_stackable(model), stacks.arrays, strict=True):
        if any(part is output for output in computed):
            outputs.append(stack)
        else:
            stack[...] = array_of(part)
    inputs, mapped = [], []
    for source in plan.inputs:
        array = np.asarray(array_of(source.read.fetch(batch.arguments)), source.dtype, order="C")
        is_mapped = source.read.kind == "argument" and source.read.key in batch.mapped
        if array.shape != (len(batch),) * is_mapped + source.shape:
            return stacks, list(range(len(batch)))  # Another thread has just replaced it.
        inputs.append(array)
        mapped.append(is_mapped)
    return stacks, np.flatnonzero(~kernel.run_rows(inputs, tuple(mapped), outputs, len(batch))).tolist()


def _model(plan: Plan, batch: _Batch, computed: list[Any]) -> Any:
    """A result with the right structure and shapes. The parts that the program computes are added to `computed`."""
    program = plan.program
    if program is None or plan.result is None:
        raise ShapeError("Cannot tell the shape of the results: the batch is empty, and the function is not unrolled")

    def blank(leaf: Leaf) -> Any:
        output = program.outputs[leaf.output]
        # A number is an array here too: Python's 0 and False could not be told from constants in the result.
        cls = leaf.cls if issubclass(leaf.cls, np.ndarray | Storage) else batch.array_class
        computed.append(as_instance(cls, np.zeros(output.shape, output.dtype)))
        return computed[-1]

    return fill(plan.result, blank, batch.arguments)


def _batch_of(
    function: Unrolled[..., Any], arguments: tuple[Any, ...], keywords: tuple[str, ...], names: Sequence[str] | None
) -> _Batch:
    shapes = {
        position: array_of(value).shape
        for position, value in enumerate(arguments)
        if isinstance(value, np.ndarray | Storage) and array_of(value).ndim
    }

    def rate(mapped: Mapped) -> int:
        """2 if the function can be unrolled under this reading, 0 if it fails, and 1 if there is no telling."""
        try:
            plan = trace(function.definition, *_Batch(arguments, keywords, mapped).row(0), MOST_NODES)
        except Untraceable as failure:
            return int(failure.is_certain)
        return 2 if plan.program else 1

    key = (len(arguments), keywords, names, *shapes.items())
    mapped = function.batch_axes.get(key)
    if mapped is None:
        parameters = batch_axis.parameters_of(function.definition, len(arguments) - len(keywords), keywords)
        if names is None:
            mapped = batch_axis.inferred(function.definition, parameters, shapes, rate)
        else:
            mapped = batch_axis.named(parameters, shapes, names)
        if len(function.batch_axes) >= MOST_KERNELS:
            function.batch_axes.clear()
        function.batch_axes[key] = mapped
    return _Batch(arguments, keywords, mapped)
