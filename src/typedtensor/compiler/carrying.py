"""One step of `scan`. Its state keeps its structure, classes and shapes, whether the values are real or traced."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from typedtensor.compiler.plan import array_of, as_instance
from typedtensor.compiler.traced_forms import traced_as_is
from typedtensor.compiler.tracing.graph import is_tracing
from typedtensor.compiler.tracing.guards import current_guards
from typedtensor.compiler.tracing.proxies import real_type
from typedtensor.compiler.tracing.replaying import merged_paths
from typedtensor.compiler.tracing.results import map_parts, rebuilt, take_apart, tensor_of
from typedtensor.compiler.tracing.values import (
    PYTHON_NUMBERS,
    MixedScalar,
    Traced,
    TracedArray,
    TracedNumber,
    TracedScalar,
    as_traced,
    cast,
)
from typedtensor.runtime.storage import Storage, tensor_class
from typedtensor.shapes.errors import ShapeError

_NUMERIC = (Traced, Storage, np.ndarray, np.number, np.bool_, *PYTHON_NUMBERS)


@traced_as_is
def take_step(state: Any, x: Any, step: Callable[..., Any]) -> Any:
    if not (is_tracing() and current_guards().has_branches):
        return _settled(step(state, x), state)
    # The paths can be merged once they are alike, and that can give numbers of mixed classes again.
    return _settled(merged_paths(lambda: _settled(step(state, x), state), [state, x, step]), state)


def _settled(result: Any, state: Any) -> tuple[Any, Any]:
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise TypeError(f"The step of a scan returns the new state and an output, not a {real_type(result).__name__}")
    return _carried(result[0], state), map_parts(_uniform, result[1])


def _carried(new: Any, old: Any) -> Any:
    if isinstance(new, _NUMERIC) and isinstance(old, _NUMERIC):
        return converted(old, new, keeps_new=True)
    if type(new) is dict and isinstance(old, Mapping) and set(new) == set(old):
        new = {key: new[key] for key in old}
    ours, theirs = take_apart(new), take_apart(old)
    is_alike = real_type(new) is real_type(old) and (len(ours[1]) == len(theirs[1]) if ours and theirs else new == old)
    if not is_alike or (isinstance(old, Mapping) and list(new) != list(old)):
        before, after = real_type(old).__name__, real_type(new).__name__
        change = f"a {before} into {'another' if before == after else 'a'} {after}"
        raise TypeError(f"Only the numbers in the state of a scan may change, and this step turns {change}")
    return rebuilt(new, ours[0], map(_carried, ours[1], theirs[1])) if ours and theirs else new


def _uniform(output: Any) -> Any:
    """A part of the output of a step, with one class."""
    return output.widened(np.result_type(*output.values)) if type(output) is MixedScalar else output


def converted(old: Any, new: Any, keeps_new: bool) -> Any:
    """One of two parts of a state, with the class of `old`, and a dtype that holds both."""
    shapes = [part.shape if isinstance(part, Traced) else _array(part).shape for part in (old, new)]
    if shapes[0] != shapes[1]:
        raise ShapeError(f"The state of a scan keeps its shapes, and this step turns {shapes[0]} into {shapes[1]}")
    dtype, cls = np.result_type(*_dtypes(old), *_dtypes(new)), real_type(old)
    if issubclass(cls, Storage):
        cls = cls if cls is real_type(new) else tensor_class()
    elif not issubclass(cls, np.ndarray):
        python_class = next((python for python in PYTHON_NUMBERS if np.dtype(python) == dtype), None)
        cls = python_class if python_class and cls in PYTHON_NUMBERS else dtype.type
    return _as_class(new if keeps_new else old, cls, dtype)


def _array(part: Any) -> Any:
    return part._array if isinstance(part, Storage) else part if isinstance(part, Traced) else np.asarray(part)


def _dtypes(part: Any) -> list[Any]:
    """What `np.result_type` needs to know of a part. Python's numbers adapt to anything else."""
    classes = list(part.conditions) if type(part) is MixedScalar else [real_type(part)]
    return [
        cls() if cls in PYTHON_NUMBERS else cls if issubclass(cls, np.generic) else _array(part).dtype
        for cls in classes
    ]


def _as_class(part: Any, cls: type, dtype: np.dtype[Any]) -> Any:
    if not is_tracing():
        is_special = isinstance(part, np.ndarray) and type(part) is not np.ndarray
        return part if is_special else as_instance(cls, np.array(array_of(part), dtype))
    if type(part) is MixedScalar:
        part = part.widened(dtype)
    nodes = cast(as_traced(part).nodes, dtype)
    if issubclass(cls, Storage):
        return tensor_of(cls, nodes)
    return (TracedArray if cls is np.ndarray else TracedNumber if cls in PYTHON_NUMBERS else TracedScalar)(nodes)
