"""Which arguments of a batched call have the leading axis."""

import dataclasses
import inspect
import itertools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from typedtensor.compiler.plan import array_of
from typedtensor.compiler.stacking import ARRAYS
from typedtensor.compiler.tracing.results import parts_of
from typedtensor.runtime.tensors.declarations import expand, read_declaration
from typedtensor.runtime.validation.checking import signature_of
from typedtensor.shapes.dims import VariadicDim
from typedtensor.shapes.errors import ShapeError

Shapes = Mapping[int, tuple[int, ...]]
"""The shapes of a call's arrays, by their position among its positional and then its keyword arguments."""

Mapped = frozenset[int]

_WAY_OUT = 'Annotate the parameters with their shapes, or name those with the axis: f.batched_over("x", "y")(...)'
_MOST_DOUBTFUL = 6


def mapped_arguments(
    function: Callable[..., Any],
    arguments: Sequence[Any],
    keywords: Sequence[str],
    candidates: Mapping[int, Any],
    names: Sequence[str] | None,
    rate: Callable[[Mapped], int],
) -> Mapped:
    """Those of the candidates that are given to the parameters with these names, or else that can be inferred.

    `rate` is 0 for a reading under which the function fails.
    """
    # A container of arrays goes by the one that has most axes.
    shapes = {
        at: max((array_of(x).shape for x in parts_of(v) if isinstance(x, ARRAYS)), key=len)
        for at, v in candidates.items()
    }
    skipped = int(getattr(function, "takes_function", False))
    function = arguments[0] if skipped else function
    found = _parameters_of(function, len(arguments) - len(keywords) - skipped, keywords)
    parameters = dict(enumerate(found, skipped))
    shapes = {at: shape for at, shape in shapes.items() if at in parameters}
    if names is not None:
        return _named(parameters, shapes, names)
    has_axis = {at: _has_declared_axis(function, parameters[at], candidates[at]) for at in shapes}
    containers = frozenset(at for at in shapes if not isinstance(candidates[at], ARRAYS))
    return _inferred(has_axis, containers, shapes, rate)


def _parameters_of(function: Callable[..., Any], positional: int, keywords: Sequence[str]) -> list[inspect.Parameter]:
    """The parameter that each argument of a call goes to."""
    signature = signature_of(function)
    bound = signature.bind(*range(positional), **{name: positional + index for index, name in enumerate(keywords)})
    parameters = {}
    for name, given in bound.arguments.items():
        positions = given.values() if isinstance(given, dict) else given if isinstance(given, tuple) else [given]
        parameters.update(dict.fromkeys(positions, signature.parameters[name]))
    return [parameters[position] for position in sorted(parameters)]


def _named(parameters: Mapping[int, inspect.Parameter], shapes: Shapes, names: Sequence[str]) -> Mapped:
    mapped = frozenset(position for position in shapes if parameters[position].name in names)
    missing = set(names) - {parameters[position].name for position in mapped}
    if missing or not names:
        problem = (
            f"batched_over needs the names of parameters that are given arrays of one length, not {sorted(missing)}"
        )
        raise TypeError(problem)
    return _of_one_length(mapped, shapes)


def _has_declared_axis(function: Callable[..., Any], parameter: inspect.Parameter, value: Any) -> bool | None:
    """What the annotation of a parameter says, or those of its value's fields. None if they say nothing."""
    if isinstance(value, ARRAYS):
        return _has_extra_axis(parameter.name, _declared_rank(inspect.unwrap(function), parameter.annotation), value)
    cls = type(value)
    fields = signature_of(cls).parameters.values() if hasattr(cls, "_fields") or dataclasses.is_dataclass(cls) else ()
    for field in fields:
        if isinstance(part := getattr(value, field.name, None), ARRAYS):
            has_axis = _has_extra_axis(f"{parameter.name}.{field.name}", _declared_rank(cls, field.annotation), part)
        else:
            has_axis = _has_declared_axis(function, field, part)
        if has_axis is not None:
            return has_axis
    return None


def _has_extra_axis(name: str, rank: int | None, array: Any) -> bool | None:
    if rank is not None and array.ndim not in (rank, rank + 1):
        raise ShapeError(f"{name} is declared with {rank} axes, so {array.shape} is neither one nor a batch")
    return None if rank is None else array.ndim > rank


def _inferred(
    has_axis: Mapping[int, bool | None], containers: Mapped, shapes: Shapes, rate: Callable[[Mapped], int]
) -> Mapped:
    """The one reading that annotations and shapes allow."""
    undeclared = [position for position in shapes if has_axis[position] is None]
    certain = frozenset(position for position in shapes if has_axis[position])
    # Small matrix code rarely has an operand of three axes, so sharing one would more often hide a wrong length.
    certain |= {position for position in undeclared if len(shapes[position]) > 2 and position not in containers}
    undeclared = [position for position in undeclared if position not in certain]
    readings = list(_readings(certain, undeclared, shapes))
    if not readings:
        raise ShapeError("No argument has a leading axis to map over")
    if len(readings) > 1 or (undeclared and len(readings[0]) < len(shapes)):
        # A vector or square matrix whose size recurs in the call may well be one operand; anything else is a batch.
        # A container of settings is far more common than a batch of containers beside a shared array.
        doubtful = _doubtful(undeclared, shapes)
        ratings = {r: (bool(rating := rate(r)), bool(r - doubtful), rating, bool(r - containers)) for r in readings}
        best = max(ratings.values())
        readings = [reading for reading in readings if ratings[reading] == best]
        if not best[0]:
            arrays = frozenset(shapes) - containers
            _of_one_length(arrays - doubtful or arrays, shapes)
        elif len(readings) > 1:
            raise ShapeError(f"Cannot tell which of {_listed(shapes, shapes)} have the batch axis. {_WAY_OUT}")
    return readings[0]


def _readings(certain: Mapped, undeclared: Sequence[int], shapes: Shapes) -> Iterator[Mapped]:
    lengths = {shapes[position][0] for position in _of_one_length(certain, shapes) or undeclared}
    for length in sorted(lengths, reverse=True):
        with_axis = frozenset(position for position in undeclared if shapes[position][0] == length)
        doubtful = with_axis & _doubtful(undeclared, shapes)
        if len(doubtful) > _MOST_DOUBTFUL:
            raise ShapeError(f"Cannot tell which of {_listed(shapes, shapes)} have the batch axis. {_WAY_OUT}")
        for count in range(len(doubtful) + 1):
            for shared in itertools.combinations(doubtful, count):
                if reading := certain | with_axis.difference(shared):
                    yield reading


def _doubtful(positions: Sequence[int], shapes: Shapes) -> Mapped:
    inner_sizes = {size for shape in shapes.values() for size in shape[1:]}
    return frozenset(p for p in positions if shapes[p] in {(size,) * rank for size in inner_sizes for rank in (1, 2)})


def _of_one_length(mapped: Mapped, shapes: Shapes) -> Mapped:
    if len({shapes[position][0] for position in mapped}) > 1:
        raise ShapeError(f"Cannot map over {_listed(sorted(mapped), shapes)}: the leading axes differ in length")
    return mapped


def _listed(positions: Any, shapes: Shapes) -> str:
    return " and ".join(str(shapes[position]) for position in positions)


def _declared_rank(owner: Any, annotation: Any) -> int | None:
    """The number of axes in an annotation of a function's parameter, or of a class's field."""
    annotation = getattr(annotation, "__forward_arg__", annotation)
    if isinstance(annotation, str):
        type_parameters = {variable.__name__: variable for variable in getattr(owner, "__type_params__", ())}
        module = getattr(sys.modules.get(getattr(owner, "__module__", "")), "__dict__", {})
        try:
            annotation = eval(annotation, getattr(owner, "__globals__", module), type_parameters)
        except NameError:  # imported only for type checkers, or local to another function
            return None
    if expand(annotation) in (float, int, bool):
        return 0
    declared = read_declaration(annotation)
    return (
        None
        if declared is None or any(isinstance(size, VariadicDim) for size in declared.shape)
        else len(declared.shape)
    )
