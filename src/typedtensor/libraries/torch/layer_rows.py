"""The rows that only the models of layers call, as `torch._layers`.

A message that starts with "takes" is a sentence that lacks its subject. The engine puts the layer's name in front.
"""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Final

from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.elements import FLOATING, kind
from typedtensor.libraries.torch import functional
from typedtensor.libraries.torch.functional.rows import plain
from typedtensor.shapes import sequence_layers
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, Dim, Pattern, VariadicDim, show
from typedtensor.shapes.errors import ShapeError, ShapeIndexError
from typedtensor.shapes.layer_inputs import check_ending, check_size, size_at, with_rank
from typedtensor.values.joins import join_shapes
from typedtensor.values.kinds import FALSE, SOME_INT, TRUE, Array, Element, Family, Items, Number, Repeated, Value
from typedtensor.values.sequences import as_shape, as_size, from_shape, from_size, items_of, length_of

_NO_KEYWORDS: Final[Mapping[str, Value]] = {}

ROWS: Final[dict[str, AnyRow]] = {
    "recur": plain(
        "input: data, hidden: checked, cell: checked, batch_first: flag, features: size, width: size, projected: size, "
        "depth: size, both_ways: flag",
        sequence_layers.recur,
    ),
    "step": plain("input: data, hidden: checked, cell: checked, features: size, width: size", sequence_layers.step),
    "attend": plain(
        "query: data, key: checked, value: checked, padding: checked, mask: checked, batch_first: flag, "
        "is_averaged: flag, width: size, key_width: size, value_width: size, heads: size, added: size",
        sequence_layers.attend,
    ),
}


def _row(rule: Callable[..., Value]) -> None:
    """Models call these with positional arguments only."""
    ROWS[rule.__name__.lstrip("_")] = lambda args, _: rule(*args)


def _size(value: Value) -> Dim:
    size = as_size(value)
    return UNKNOWN if size is None else size


def _shape(value: Value) -> Pattern:
    """Whatever a layer is given is a tensor."""
    return value.shape if type(value) is Array else ANY_SHAPE


def _tensor(shape: Pattern, element: Element = None) -> Array:
    return Array(shape, element, Family.TORCH)


def _like(input: Value, shape: Pattern) -> Array:
    return _tensor(shape, input.element if type(input) is Array else None)


def _if(flag: Value, shape: Pattern) -> Value:
    """A weight that a layer has only if a flag is set. Its element type can change at any time, by `.to()`."""
    known = flag.value if type(flag) is Number else flag if type(flag) is int else False if flag is None else None
    return UNKNOWN if known is None else _tensor(shape) if known else None


def _joined(parts: Iterable[Value]) -> Pattern:
    """Sizes and tuples of sizes, end to end."""
    shape: list[Dim | VariadicDim] = []
    for part in parts:
        whole = as_shape(part)
        shape += whole if whole is not None else map(_size, part.items if type(part) is Items else (part,))
    return tuple(shape)


@_row
def _weight(is_there: Value, *sizes: Value) -> Value:
    return _if(is_there, _joined(sizes))


@_row
def _weights(has_bias: Value, *sizes: Value) -> Value:
    shape = tuple(map(_size, sizes))
    return Items((_tensor(shape), _if(has_bias, shape[:1])))


@_row
def _parameter(data: Value) -> Value:
    if type(data) is not Array:
        return _tensor((0,)) if data is None else UNKNOWN
    return _tensor(data.shape, FLOATING if kind(data.element) == FLOATING else data.element)


@_row
def _as_shape(sizes: Value) -> Value:
    shape = as_shape(sizes) if as_size(sizes) is None else (_size(sizes),)
    return from_shape(_joined([sizes])) if shape or type(sizes) is Items else from_shape(shape or ANY_SHAPE)


def _for_each_axis(rank: Value, value: Value) -> Value:
    if type(value) is Items:
        return Items(value.items)
    if type(value) is str or type(rank) is not int:
        return value if type(value) is str else UNKNOWN
    return Items((from_size(_size(value)),) * rank)


ROWS["per_axis"] = lambda args, _: _for_each_axis(*args)


def _check_division(count: Value, parts: str, total: Value, units: str) -> None:
    if type(count) is int and type(total) is int and count > 0 and total % count:
        raise ShapeError(f"cannot divide {total} {units} among {count} {parts}")


@_row
def _divides(count: Value, parts: str, total: Value, units: str) -> None:
    _check_division(count, parts, total, units)


@_row
def _kernel(
    rank: Value, is_transposed: Value, taken: Value, given: Value, groups: Value, has_bias: Value, *options: Value
) -> Value:
    """A convolution's weight and bias, and its kernel size and other options as tuples."""
    _check_division(groups, "groups", taken, "input channels")
    _check_division(groups, "groups", given, "output channels")
    spread = [_for_each_axis(rank, option) for option in options]
    first, second = (taken, given) if is_transposed == TRUE else (given, taken)
    channels = _size(first), _size(second) // _size(groups) if groups != 0 else UNKNOWN
    weight = _tensor((*channels, *_joined(spread[:1])) if spread[0] is not UNKNOWN else ANY_SHAPE)
    return Items((weight, _if(has_bias, (_size(given),)), *spread))


@_row
def _linear(input: Value, weight: Value, bias: Value) -> Value:
    if len(_shape(weight)) == 2:
        check_size(_shape(input), -1, size_at(_shape(weight), 1), "features")
    return functional.ROWS["linear"]((input, weight, bias), _NO_KEYWORDS)


@_row
def _embedding(input: Value, weight: Value) -> Value:
    return _tensor((*_shape(input), size_at(_shape(weight), -1)))


def _run_convolution(name: str, channels: Dim, input: Value, weight: Value, bias: Value, *options: Value) -> Value:
    rank = options[0]
    if type(rank) is not int:
        return UNKNOWN
    with_rank(_shape(input), (rank + 1, rank + 2))
    check_size(_shape(input), -rank - 1, channels, "channels")
    return functional.ROWS[f"{name}{rank}d"]((input, weight, bias, *options[1:]), _NO_KEYWORDS)


@_row
def _convolve(input: Value, weight: Value, *options: Value) -> Value:
    return _run_convolution("conv", size_at(_shape(weight), 1) * _size(options[-1]), input, weight, *options)


@_row
def _convolve_transposed(input: Value, weight: Value, *options: Value) -> Value:
    return _run_convolution("conv_transpose", size_at(_shape(weight), 0), input, weight, *options)


@_row
def _resized(output: Value, rank: Value, wanted: Value) -> Value:
    """The result of a transposed convolution that is told its last sizes."""
    shape, sizes = _shape(output), as_shape(wanted) or ANY_SHAPE
    if type(rank) is not int or any(isinstance(size, VariadicDim) for size in shape[-rank:]):
        return UNKNOWN
    return _like(output, (*shape[:-rank], *(size_at(sizes, axis) for axis in range(-rank, 0))))


@_row
def _channels(input: Value, ranks: Value, axis: Value = None, *weights: Value) -> Value:
    """The input, if it has one of these ranks and as many channels as each weight has items."""
    shape = _shape(input)
    if type(ranks) is Items:
        shape = with_rank(shape, tuple(rank for rank in ranks.items if type(rank) is int))
    for weight in weights if type(axis) is int else ():
        if type(weight) is Array and len(weight.shape) == 1 and type(axis) is int:
            check_size(shape, axis, size_at(weight.shape, 0), "channels")
    return _like(input, shape)


@_row
def _ends_in(input: Value, ending: Value) -> Value:
    check_ending(_shape(input), as_shape(ending) or ANY_SHAPE)
    return _like(input, _shape(input))


@_row
def _along(input: Value, axis: Value) -> Value:
    shape = _shape(input)
    if type(axis) is int and not any(isinstance(size, VariadicDim) for size in shape):  # noqa: SIM102
        if not -max(len(shape), 1) <= axis < max(len(shape), 1):
            raise ShapeIndexError(f"works along axis {axis}, which its input {show(shape)} does not have")
    return _like(input, shape)


@_row
def _size_along(input: Value, axis: Value) -> Value:
    return from_size(size_at(_shape(input), axis)) if type(axis) is int else SOME_INT


@_row
def _pad_sequences(sequences: Value, batch_first: Value) -> Value:
    if not isinstance(sequences, (Items, Repeated)) or not items_of(sequences) or batch_first not in (TRUE, FALSE):
        return UNKNOWN
    shapes = [_shape(item) for item in items_of(sequences)]
    if any(not shape or isinstance(shape[0], VariadicDim) for shape in shapes):
        return UNKNOWN
    lengths = {size_at(shape, 0) for shape in shapes}
    known = [length for length in lengths if isinstance(length, int)]
    longest = max(known) if len(known) == len(lengths) else lengths.pop() if len(lengths) == 1 else UNKNOWN
    sizes = (length_of(sequences), longest) if batch_first == TRUE else (longest, length_of(sequences))
    return _like(items_of(sequences)[0], (*sizes, *functools.reduce(join_shapes, (shape[1:] for shape in shapes))))


@_row
def _equally_long(tensors: Value) -> None:
    shapes = [_shape(item) for item in tensors.items] if type(tensors) is Items else []
    for shape in shapes[1:]:
        if differ(size_at(shapes[0], 0), size_at(shape, 0)):
            raise ShapeError(f"TensorDataset needs tensors of one length, but has {show(shapes[0])} and {show(shape)}")


@_row
def _batch_size(total: Value, wanted: Value, drops_last: Value, inferred: Value) -> Value:
    """The size that every batch has, or else one that is not known, as the last batch may be short."""
    if as_size(wanted) not in (None, UNKNOWN) and (drops_last == TRUE or wanted == 1):
        return wanted
    if type(total) is int and type(wanted) is int and total > 0 < wanted:
        return wanted if total % wanted == 0 else total if total < wanted and drops_last == FALSE else inferred
    return inferred


@_row
def _is_stacked(sample: Value) -> Value:
    return TRUE if isinstance(sample, (Array, Number)) or as_size(sample) is not None else FALSE


@_row
def _stacked(sample: Value, count: Value) -> Value:
    if type(sample) is Array:
        is_other = sample.family is not Family.TORCH and not sample.shape and kind(sample.element) is None
        return UNKNOWN if is_other else _like(sample, (_size(count), *sample.shape))
    if type(sample) is Number and sample.is_hinted:
        return _tensor((_size(count), ANY_AXES))
    return _tensor((_size(count),))
