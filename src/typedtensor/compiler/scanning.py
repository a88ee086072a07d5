"""The loop of `scan`: natively for as long as one kernel covers the steps, and otherwise one call at a time."""

import functools
import operator
from collections.abc import Callable, Hashable
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from typedtensor.compiler.batching import stacked_outputs
from typedtensor.compiler.carrying import converted, take_step
from typedtensor.compiler.cliffs import Cliff
from typedtensor.compiler.plan import Built, Choice, Input, Leaf, Plan, Read, array_of, as_instance, fill
from typedtensor.compiler.sharing import code_key
from typedtensor.compiler.specialising import Specialiser
from typedtensor.compiler.stacking import ARRAYS, NUMERIC, Array, Stacks, holds_tensors, row_of
from typedtensor.compiler.tracing.graph import RunPlainly
from typedtensor.compiler.tracing.numpy_calls import call_numpy
from typedtensor.compiler.tracing.results import map_parts, parts_of, tensor_of
from typedtensor.compiler.tracing.trace import Options
from typedtensor.compiler.tracing.values import TracedArray
from typedtensor.runtime.storage import Storage, tensor_class
from typedtensor.shapes.errors import ShapeError

if TYPE_CHECKING:
    from typedtensor.compiler.native.kernel import Kernel

_STATE, _X = 0, 1  # the positions of these arguments of `take_step`


@functools.lru_cache(maxsize=128)
def _specialisers(_key: Hashable) -> list[Specialiser]:
    """Room for the kernels of all step functions with the same code, such as the closures that one line makes."""
    return []


def count_steps(xs: Any, length: int | None) -> int:
    lengths = {length} - {None}
    for part in parts_of(xs):
        if part is not None and getattr(part, "shape", ()) == ():
            raise TypeError(f"scan takes the rows of arrays, and xs holds a {type(part).__name__} without any")
        lengths |= set() if part is None else {len(part)}
    if not lengths:
        raise TypeError("scan needs xs or a length")
    if len(lengths) > 1:
        raise ShapeError(f"scan cannot tell the number of steps: it is given the lengths {sorted(lengths)}")  # type: ignore[type-var]
    (count,) = lengths
    if count is None or count < 0:
        raise ValueError(f"scan cannot take {count} steps")
    return count


def run_scan(step: Callable[..., Any], state: Any, xs: Any, length: int | None, reverse: bool) -> tuple[Any, Any]:
    count, shared = count_steps(xs, length), _specialisers(code_key(step))
    if not shared:
        shared.append(Specialiser(take_step, Cliff(step), Options(varying=frozenset((_STATE, _X)))))
        shared[0].widens_scalars = True
    # Parts of the state that are one object at first are not so later.
    state = map_parts(lambda part: _widened(part, part), state)
    loop = _Loop(shared[0], step, state, map_parts(_reversed, xs) if reverse else xs, count)
    as_tensors = holds_tensors((state, xs))
    state = loop.run()
    ys = loop.stacks.result(as_tensors)
    return state, map_parts(_reversed, ys) if reverse else ys


def unrolled_scan(step: Any, state: Any, xs: Any = None, length: Any = None, *, reverse: Any = False) -> Any:
    """`scan` inside a trace, where it is a loop like any other."""
    count, outputs = count_steps(xs, None if length is None else operator.index(length)), []
    if not count:
        raise RunPlainly("it scans no steps")
    as_tensors, order = holds_tensors((state, xs)), range(count)[:: -1 if reverse else 1]
    for index in order:
        state, y = take_step(state, map_parts(lambda rows: rows if rows is None else rows[index], xs), step)  # noqa: B023
        outputs.append(y)

    def stacked(*rows: Any) -> Any:
        if rows[0] is None or isinstance(rows[0], str):
            return rows[0]
        array = call_numpy(np.stack, rows)
        is_tensor = isinstance(rows[0], Storage) or (as_tensors and not isinstance(rows[0], TracedArray))
        return tensor_of(tensor_class(), array.nodes) if is_tensor else array

    return state, map_parts(stacked, *(outputs[::-1] if reverse else outputs))


def _reversed(part: Any) -> Any:
    return part[::-1] if isinstance(part, ARRAYS) else part


class _Loop:
    def __init__(self, specialiser: Specialiser, step: Callable[..., Any], state: Any, xs: Any, count: int) -> None:
        self._specialiser, self._step, self._state, self._xs, self._count = specialiser, step, state, xs, count
        self.stacks = Stacks(count)

    def _arguments(self, index: int) -> tuple[Any, ...]:
        return self._state, row_of(self._xs, index), self._step

    def run(self) -> Any:
        """The last state."""
        if not self._count:
            plan = self._specialiser.plan(self._arguments(0), {})
            if not isinstance(template := _alternatives(plan.result)[0], Built):
                raise ShapeError("Cannot tell the shape of the results: there are no steps, and step is not unrolled")
            self.stacks.take_outputs(stacked_outputs(plan, 0), template.parts[1], self._fetch)
            return self._state
        kernel = self._settled_kernel()
        if kernel and isinstance(kernel.plan.result, Built):
            self._run_natively(kernel)
        else:
            for index in range(self._count):
                self._state, y = self._specialiser.call(self._arguments(index), {})
                self.stacks.store(index, y)
        return self._state

    def _fetch(self, read: Read) -> tuple[Any, bool]:
        return read.fetch((self._state, self._xs, self._step)), False

    def _settled_kernel(self) -> "Kernel | None":
        """Widen the state until a step leaves its classes and dtypes as they are."""
        is_native = all(type(x) is np.ndarray or isinstance(x, Storage | None) for x in parts_of(self._xs))
        while is_native and (kernel := self._specialiser.kernel_for(self._arguments(0), {})) and kernel.plan.program:
            before = [(type(part), array_of(part).dtype) for part in parts_of(self._state) if isinstance(part, NUMERIC)]
            for template in _alternatives(kernel.plan.result):
                models = iter(parts_of(_blank(kernel.plan, template, self._arguments(0))[0]))
                self._state = map_parts(lambda part: _widened(part, next(models)), self._state)  # noqa: B023
            if before == [(type(x), array_of(x).dtype) for x in parts_of(self._state) if isinstance(x, NUMERIC)]:
                return kernel
        return None

    def _run_natively(self, kernel: "Kernel") -> None:
        plan, count = kernel.plan, self._count
        assert plan.program and isinstance(plan.result, Built)
        (state_template, y_template), first = plan.result.parts, self._arguments(0)
        carried = [part for part in parts_of(self._state) if isinstance(part, NUMERIC)]
        memory, views, next_views = _state_memory(plan, len(carried))
        as_views = fill(state_template, lambda leaf: views[leaf.output], first)
        inputs = [self._input(source, as_views) for source in plan.inputs]
        outputs = [np.empty((count, *out.shape), out.dtype) for out in plan.program.outputs[len(carried) :]]
        written = [*((view, 0) for view in next_views), *((output, output.nbytes // count) for output in outputs)]

        index, singles = 0, {}
        while index < count:
            for view, part in zip(views, (x for x in parts_of(self._state) if isinstance(x, NUMERIC)), strict=True):
                view[...] = array_of(part)
            if index == 0 or kernel.covers(self._arguments(index), {}):
                index = kernel.run_steps(inputs, written, memory, index, count)
                self._state = fill(state_template, lambda leaf: as_instance(leaf.cls, views[leaf.output].copy()), first)
            if index < count:  # This may compile the thorough check, with which the loop then goes on.
                self._state, singles[index] = self._specialiser.call(self._arguments(index), {})
                index += 1
        if len(singles) < count:
            self.stacks.take_outputs([*views, *outputs], y_template, self._fetch)
        for index, y in singles.items():
            self.stacks.store(index, y)

    def _input(self, source: Input, state: Any) -> tuple[Array, int]:
        """The array that the kernel reads, and the size of a row if it has one for each step."""
        array = np.asarray(array_of(source.read.fetch((state, self._xs, self._step))), source.dtype, order="C")
        has_rows = source.read.argument == _X and array.ndim > len(source.shape)
        return array, array.nbytes // self._count * has_rows


def _widened(part: Any, model: Any) -> Any:
    return converted(part, model, keeps_new=False) if isinstance(part, NUMERIC) else part


def _alternatives(template: Any) -> list[Any]:
    return [*_alternatives(template.one), *_alternatives(template.other)] if type(template) is Choice else [template]


def _blank(plan: Plan, template: Any, arguments: tuple[Any, ...]) -> Any:
    """A result with the right classes, dtypes and shapes."""
    outputs = plan.program.outputs if plan.program else ()

    def zeros(leaf: Leaf) -> Any:
        return as_instance(leaf.cls, np.zeros(outputs[leaf.output].shape, outputs[leaf.output].dtype))

    return fill(template, zeros, arguments)


def _state_memory(plan: Plan, count: int) -> tuple[Array, list[Array], list[Array]]:
    """Room for two states, and views of the arrays of each. They are the program's first outputs."""
    assert plan.program
    outputs = plan.program.outputs[:count]
    *starts, size = accumulate((-(-len(out.nodes) * out.dtype.itemsize // 8) * 8 for out in outputs), initial=0)
    memory, places = np.zeros(2 * size, np.uint8), list(zip(outputs, starts, strict=True))
    now, later = ([np.ndarray(out.shape, out.dtype, memory, half + at) for out, at in places] for half in (0, size))
    return memory, now, later
