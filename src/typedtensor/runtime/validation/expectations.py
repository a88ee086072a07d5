"""What an annotation expects of a value at run time: arrays, sizes, and the containers and unions that hold them."""

from __future__ import annotations

import functools
import itertools
import numbers
import types
import typing
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, TypeGuard, TypeVar, get_args, get_origin

import numpy as np

from typedtensor.runtime.storage import Storage
from typedtensor.runtime.tensors.aliases import NDArray, T
from typedtensor.runtime.tensors.declarations import (
    Declaration,
    expand,
    is_unpacked,
    read_declaration,
    read_shape,
    read_size,
)
from typedtensor.runtime.tensors.wrapping import element_class
from typedtensor.runtime.validation.array_likes import AnyArray, AnySequence, Shape_co
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Dim, Pattern, Poly, Variable, VariadicDim, symbol, variables_of
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.nesting import nest
from typedtensor.shapes.unify import Solver, split

Source: TypeAlias = tuple[str, str]
"""The text before and after the place where an index goes, as in 'Argument "xs' and '" of "f"'."""
Sighting: TypeAlias = "tuple[Shaped | Sized, Source, Any]"
"""A declared shape or size, where it was met, and the value that it had."""

_MOST_AXES = 64


class Expectation(Protocol):
    def observe(self, value: Any, source: Source, seen: list[Sighting]) -> None:
        """Raise `TypeError` for a value of the wrong kind, and add its shapes and sizes to `seen`."""


@functools.lru_cache(maxsize=4096)
def agree(seen: tuple[Sighting, ...]) -> None:
    """Raise `ShapeError` unless one value for each dimension variable fits all that was seen."""
    # Most signatures have only numbers and plain variables, and most calls fit: those need no solver.
    sizes: dict[object, object] = {}
    if all(expectation.binds(actual, sizes) for expectation, _, actual in seen):
        return
    solver = Solver()
    for expectation, source, actual in seen:
        expectation.match(solver, actual, "".join(source))
    solver.finish()


def _key(size: Dim | VariadicDim) -> object:
    """A number or `UNKNOWN` as it is, a plain variable as itself, and arithmetic as None."""
    if not isinstance(size, Poly):
        return size
    name = next(variables_of(size))
    return name if isinstance(name, Variable) and size == symbol(name) else None


def _binds(key: object, size: int, sizes: dict[object, object]) -> bool:
    return sizes.setdefault(key, size) == size if type(key) is Variable else key is UNKNOWN or key == size


class Shaped:
    """A tuple of sizes."""

    def __init__(self, shape: Pattern) -> None:
        self.shape = shape
        self._head, self._run, self._tail = split(shape)
        self._keys = [_key(size) for size in (*self._head, *self._tail)]

    def binds(self, actual: tuple[int, ...], sizes: dict[object, object]) -> bool:
        """Whether it is plain that the shape fits, given the variables' `sizes` so far, to which this adds."""
        if len(actual) < len(self._keys):
            return False
        if self._run is not None:
            start, stop = len(self._head), len(actual) - len(self._tail)
            actual, run = actual[:start] + actual[stop:], actual[start:stop]
            if self._run.name and sizes.setdefault(self._run, run) != run:
                return False
        return len(actual) == len(self._keys) and all(map(_binds, self._keys, actual, itertools.repeat(sizes)))

    def observe(self, value: Any, source: Source, seen: list[Sighting]) -> None:
        if isinstance(value, tuple) and all(isinstance(size, numbers.Integral) for size in value):
            seen.append((self, source, tuple(map(int, value))))

    def match(self, solver: Solver, actual: Pattern, source: str) -> None:
        solver.match(self.shape, actual, source)


class Sized:
    """An integer that is a size, as in `n: N`."""

    def __init__(self, size: Dim) -> None:
        self.size = size
        self._key = _key(size)

    def binds(self, actual: int, sizes: dict[object, object]) -> bool:
        return _binds(self._key, actual, sizes)

    def observe(self, value: Any, source: Source, seen: list[Sighting]) -> None:
        if isinstance(value, int | np.integer):
            seen.append((self, source, int(value)))

    def match(self, solver: Solver, actual: int, source: str) -> None:
        solver.match_size(self.size, actual, source)


class ArrayOf(Shaped):
    """A tensor or an ndarray."""

    def __init__(self, declared: Declaration) -> None:
        super().__init__(declared.shape)
        self.cls, self.element = declared.cls, declared.element
        self._accepted: np.dtype[Any] | None = None

    def observe(self, value: Any, source: Source, seen: list[Sighting]) -> None:
        if isinstance(value, self.cls):
            array: Any = value._array if isinstance(value, Storage) else value
        elif isinstance(value, numbers.Number | np.generic) and self._is_only_a_batch():
            array = np.asarray(value)  # Reducing `(*Batch, N)` gives an element when the batch has no axes.
        else:
            raise TypeError(f"{''.join(source)} is {type(value).__name__}, expected {self.cls.__name__}")
        if array.dtype is not self._accepted:
            self._check_elements(array, source)
        seen.append((self, source, array.shape))

    def _is_only_a_batch(self) -> bool:
        return len(self.shape) == 1 and isinstance(self.shape[0], VariadicDim) and bool(self.shape[0].name)

    def _check_elements(self, array: NDArray, source: Source) -> None:
        wanted = self.element
        if wanted is None or issubclass(np.dtype(array.dtype.str).type, wanted):
            found = set()
        elif array.dtype.kind == "O":
            # An integer is a fraction too, and exact arithmetic leaves some among them.
            allowed = (wanted, int) if issubclass(wanted, numbers.Rational) else wanted
            found = {kind for kind in set(map(type, array.flat)) if not issubclass(kind, allowed)}
        else:
            found = {element_class(array)} - {wanted}
        if wanted is not None and found:
            names = " and ".join(sorted(kind.__name__ for kind in found))
            raise TypeError(f"{''.join(source)} has elements of {names}, expected {wanted.__name__}")
        if array.dtype.kind != "O":
            self._accepted = array.dtype


class LikeArray(Shaped):
    """An array of any library, or nested sequences."""

    def observe(self, value: Any, source: Source, seen: list[Sighting]) -> None:
        if not (_is_nested(value) or hasattr(value, "shape") or isinstance(value, numbers.Number)):
            raise TypeError(f"{''.join(source)} is {type(value).__name__}, expected an array, a list or a tuple")
        try:
            seen.append((self, source, _nested_shape(value, _MOST_AXES)))
        except ShapeError as error:
            raise ShapeError(f"{''.join(source)} has no shape. {error}") from None


def _is_nested(value: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _nested_shape(value: Any, most_axes: int) -> Pattern:
    """Nothing is converted, as a tensor may be on another device."""
    if not _is_nested(value):
        return tuple(getattr(value, "shape", ()))
    if not most_axes:
        raise ShapeError(f"It is nested more than {_MOST_AXES} deep")
    if isinstance(value, range) or set(map(type, value)) <= {int, float}:
        return (len(value),)
    return nest([_nested_shape(item, most_axes - 1) for item in value])


class Each:
    """A collection of like items, or the values of a mapping. An iterator is left alone, as looking would use it up."""

    def __init__(self, item: Expectation) -> None:
        self.item = item

    def observe(self, value: Any, source: Source, seen: list[Sighting]) -> None:
        if isinstance(value, Collection):
            for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
                self.item.observe(item, _at(source, key), seen)


class Fields:
    """A tuple of unlike items."""

    def __init__(self, fields: Sequence[Expectation | None]) -> None:
        self.fields = fields

    def observe(self, value: Any, source: Source, seen: list[Sighting]) -> None:
        if not isinstance(value, tuple) or len(value) != len(self.fields):
            found = f"a tuple of {len(value)}" if isinstance(value, tuple) else type(value).__name__
            raise TypeError(f"{''.join(source)} is {found}, expected a tuple of {len(self.fields)}")
        for place, (field, item) in enumerate(zip(self.fields, value, strict=True)):
            if field is not None:
                field.observe(item, _at(source, place), seen)


class OneOf:
    """A union. The first member that the value fits by itself is the one that binds variables."""

    def __init__(self, members: Sequence[Expectation], others: Sequence[Any]) -> None:
        self.members = members
        classes = [get_origin(other) or other for other in others]
        self._other_classes = tuple(_runtime_class(cls) for cls in classes)

    def observe(self, value: Any, source: Source, seen: list[Sighting]) -> None:
        is_array = isinstance(value, Storage | np.ndarray)
        if not is_array and isinstance(value, self._other_classes):
            return
        failures: list[Exception] = []
        for member in self.members:
            found: list[Sighting] = []
            try:
                member.observe(value, source, found)
                agree(tuple(found))
            except (TypeError, ShapeError) as failure:
                failures.append(failure)
            else:
                seen += found
                return
        if not isinstance(value, self._other_classes):
            raise next((failure for failure in failures if isinstance(failure, ShapeError)), failures[0])


def _runtime_class(annotation: Any) -> type:
    """A class that every value of the annotation is an instance of."""
    if annotation is None:
        return types.NoneType
    if annotation in (float, complex):
        return numbers.Complex
    is_plain = isinstance(annotation, type) and annotation is not Any and not typing.is_typeddict(annotation)
    return annotation if is_plain and not getattr(annotation, "_is_protocol", False) else object


def _at(source: Source, key: object) -> Source:
    return f"{source[0]}[{key!r}]", source[1]


def expectation_of(annotation: Any, inside: tuple[Any, ...] = ()) -> Expectation | None:
    """None if the annotation says nothing of shapes. `inside` holds the enclosing ones: an alias may recur."""
    if annotation in inside:
        return None
    inside, annotation = (*inside, annotation), expand(annotation)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if (declared := read_declaration(annotation)) is not None:
        return ArrayOf(declared)
    if origin in (AnyArray, AnySequence):
        return LikeArray(ANY_SHAPE if arguments[0] is Shape_co else read_shape(arguments[0]))
    if isinstance(annotation, TypeVar):
        return _expectation_of_variable(annotation, inside)
    if isinstance(size := read_size(annotation), Poly):
        return Sized(size)
    if origin is typing.Union or origin is types.UnionType:
        members = [(member, expectation_of(member, inside)) for member in arguments]
        shaped = [expectation for _, expectation in members if expectation is not None]
        others = [expand(member) for member, expectation in members if expectation is None]
        return OneOf(shaped, others) if shaped else None
    if origin is tuple and ... not in arguments:
        if any(map(is_unpacked, arguments)):
            shape = read_shape(annotation)
            return Shaped(shape) if set(shape) - {UNKNOWN, *ANY_SHAPE} else None
        fields = [expectation_of(field, inside) for field in arguments]
        return Fields(fields) if any(fields) else None
    if isinstance(origin, type) and arguments and (issubclass(origin, Collection) or issubclass(Collection, origin)):
        item = expectation_of(arguments[0 if origin is tuple else -1], inside)
        return item and Each(item)
    return None


def _expectation_of_variable(variable: TypeVar, inside: tuple[Any, ...]) -> Expectation | None:
    bound = expand(variable.__bound__)
    if bound is int:
        return Sized(read_size(variable))
    if (get_origin(bound) or bound) is tuple:
        return Shaped(read_shape(variable))
    return expectation_of(bound, inside)


def is_shaped(value: object, array_type: type[T], /) -> TypeGuard[T]:
    """Whether `value` is a tensor or ndarray with the shape and element type that `array_type` declares."""
    expectation = _array_expectation(typing.cast(Any, array_type))
    seen: list[Sighting] = []
    try:
        expectation.observe(value, ("The value", ""), seen)
        agree(tuple(seen))
    except (TypeError, ShapeError):
        return False
    return isinstance(value, expectation.cls)


@functools.lru_cache(maxsize=1024)
def _array_expectation(array_type: Any) -> ArrayOf:
    declared = read_declaration(array_type)
    if declared is None:
        raise TypeError(f"is_shaped takes a tensor or ndarray type, not {array_type!r}")
    return ArrayOf(declared)
