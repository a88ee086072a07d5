"""Which arguments of a batched call have the leading axis."""

import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from typedtensor.runtime.tensors.declarations import expand, read_declaration
from typedtensor.shapes.dims import VariadicDim
from typedtensor.shapes.errors import ShapeError

Shapes = Mapping[int, tuple[int, ...]]
"""The shapes of a call's arrays, by their position among its positional and then its keyword arguments."""

Mapped = frozenset[int]

_WAY_OUT = 'Annotate the parameters with their shapes, or name those with the axis: f.batched_over("x", "y")(...)'
_MOST_DOUBTFUL = 6


def parameters_of(function: Callable[..., Any], positional: int, keywords: Sequence[str]) -> list[inspect.Parameter]:
    """The parameter that each argument of a call goes to."""
    signature = inspect.signature(function)
    bound = signature.bind(*range(positional), **{name: positional + index for index, name in enumerate(keywords)})
    parameters = {}
    for name, given in bound.arguments.items():
        positions = given.values() if isinstance(given, dict) else given if isinstance(given, tuple) else [given]
        parameters.update(dict.fromkeys(positions, signature.parameters[name]))
    return [parameters[position] for position in sorted(parameters)]


def named(parameters: Sequence[inspect.Parameter], shapes: Shapes, names: Sequence[str]) -> Mapped:
    """The arguments given to the parameters with these names."""
    mapped = frozenset(position for position in shapes if parameters[position].name in names)
    missing = set(names) - {parameters[position].name for position in mapped}
    if missing or not names:
        raise TypeError(f"batched_over needs the names of parameters that are given arrays, not {sorted(missing)}")
    return _of_one_length(mapped, shapes)


def inferred(
    function: Callable[..., Any], parameters: Sequence[inspect.Parameter], shapes: Shapes, rate: Callable[[Mapped], int]
) -> Mapped:
    """The one reading that annotations and shapes allow. `rate` is 0 for one under which the function fails."""
    ranks = {position: _declared_rank(function, parameters[position]) for position in shapes}
    for position, rank in ranks.items():
        if rank is not None and len(shapes[position]) not in (rank, rank + 1):
            name = parameters[position].name
            raise ShapeError(f"{name} is declared with {rank} axes, so {shapes[position]} is neither one nor a batch")
    certain = frozenset(position for position, rank in ranks.items() if rank == len(shapes[position]) - 1)
    undeclared = [position for position, rank in ranks.items() if rank is None]
    # Small matrix code rarely has an operand of three axes, so sharing one would more often hide a wrong length.
    certain |= {position for position in undeclared if len(shapes[position]) > 2}
    undeclared = [position for position in undeclared if position not in certain]
    readings = list(_readings(certain, undeclared, shapes))
    if not readings:
        raise ShapeError("No argument has a leading axis to map over")
    if len(readings) > 1 or len(readings[0]) < len(shapes):
        # A vector or square matrix whose size recurs in the call may well be one operand; anything else is a batch.
        ratings = {reading: (rate(reading), bool(reading - _doubtful(undeclared, shapes))) for reading in readings}
        best = max(ratings.values(), key=lambda rating: (bool(rating[0]), rating[1], rating[0]))
        readings = [reading for reading in readings if ratings[reading] == best]
        if not best[0]:
            _of_one_length(frozenset(shapes) - _doubtful(undeclared, shapes) or frozenset(shapes), shapes)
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


def _declared_rank(function: Callable[..., Any], parameter: inspect.Parameter) -> int | None:
    annotation = parameter.annotation
    if isinstance(annotation, str):
        original = inspect.unwrap(function)
        type_parameters = {variable.__name__: variable for variable in getattr(original, "__type_params__", ())}
        try:
            annotation = eval(annotation, getattr(original, "__globals__", {}), type_parameters)
        except NameError:  # imported only for type checkers, or local to another function
            return None
    if expand(annotation) in (float, int):
        return 0
    declared = read_declaration(annotation)
    return (
        None
        if declared is None or any(isinstance(size, VariadicDim) for size in declared.shape)
        else len(declared.shape)
    )
