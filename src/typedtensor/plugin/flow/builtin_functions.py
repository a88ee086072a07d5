"""What Python's built-in functions, and a few like them, do to sizes and sequences."""

import functools
from collections.abc import Callable, Sequence
from typing import Final, TypeAlias

from mypy.nodes import Context

from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.rows import apply_method
from typedtensor.plugin.flow.sequences import item_of, iterate, spread, visit_each
from typedtensor.plugin.lattice import (
    Stream,
    as_shape,
    as_size,
    from_shape,
    from_size,
    join_all,
    length_of,
    without_mutables,
)
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Dim, VariadicDim, maximum, minimum, product
from typedtensor.values.kinds import SOME_INT, Array, Family, Items, Number, Other, Repeated, Sizes, Slice, Value

Builtin: TypeAlias = Callable[[Frame, Context, Sequence[Value]], Value]


def range_bounds(arguments: Sequence[Value]) -> tuple[Dim, Dim, Dim]:
    """The first value of a `range`, its step and its length."""
    sizes = [UNKNOWN if (size := as_size(argument)) is None else size for argument in arguments]
    start, stop, step = (0, sizes[0], 1) if len(sizes) == 1 else (*sizes, UNKNOWN, UNKNOWN)[:2] + (*sizes[2:], 1)[:1]
    if not isinstance(step, int) or step == 0:
        return start, UNKNOWN, UNKNOWN
    length = ((stop - start if step > 0 else start - stop) + abs(step) - 1) // abs(step)
    return start, step, max(length, 0) if isinstance(length, int) else length


def _range(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    """A list, since that is how NumPy takes a range: as an index, a tuple would mean several axes."""
    start, step, length = range_bounds(arguments)
    if isinstance(length, int) and length <= 8:  # Short enough to be a permutation of axes.
        return Items(tuple(from_size(start + step * place) for place in range(length)), is_list=True)
    return Repeated(SOME_INT, length, is_list=True)


def _len(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    value = arguments[0]
    if isinstance(value, Array):
        return from_size(UNKNOWN if (size := as_size(apply_method(frame, where, value, "__len__"))) is None else size)
    return from_size(length_of(value)) if isinstance(value, (Items, Repeated)) else SOME_INT


def _collect(as_list: bool, frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    if isinstance(arguments[0], Sizes) and not as_list:
        return arguments[0]
    sequence = iterate(frame, where, arguments[0])
    if isinstance(sequence, Items):
        return Items(sequence.items, as_list)
    return UNKNOWN if sequence is None else Repeated(sequence.item, sequence.length, as_list)


def _sorted(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    sequence = iterate(frame, where, arguments[0])
    return UNKNOWN if sequence is None else Repeated(item_of(sequence), length_of(sequence), is_list=True)


def _reversed(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    sequence = iterate(frame, where, arguments[0])
    if isinstance(sequence, Items):
        sequence = Items(sequence.items[::-1])
    return UNKNOWN if sequence is None else Other(Stream(sequence))


def _enumerate(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    sequence = iterate(frame, where, arguments[0])
    length = UNKNOWN if sequence is None else length_of(sequence)
    return Other(Stream(Repeated(Items((SOME_INT, visit_each(frame, sequence))), length)))


def _zip(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    sequences = [iterate(frame, where, argument) for argument in arguments]
    lengths = [UNKNOWN if sequence is None else length_of(sequence) for sequence in sequences]
    return Other(
        Stream(
            Repeated(
                Items(tuple(visit_each(frame, sequence) for sequence in sequences)), functools.reduce(minimum, lengths)
            )
        )
    )


def _ndindex(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    shape = as_shape(arguments[0]) or as_shape(Items(tuple(arguments)))
    if shape is None:
        return UNKNOWN
    index = from_shape(tuple(ANY_AXES if isinstance(dim, VariadicDim) else UNKNOWN for dim in shape))
    return Other(Stream(Repeated(index, product(shape))))


def _extreme(choose: Callable[[Dim, Dim], Dim], frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    sequence = iterate(frame, where, arguments[0]) if len(arguments) == 1 else Items(tuple(arguments))
    sizes = [as_size(item) for item in spread(sequence) or (UNKNOWN,)]
    if None in sizes:
        return item_of(sequence)
    return from_size(functools.reduce(choose, [size for size in sizes if size is not None]))


def _sum(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    sequence = iterate(frame, where, arguments[0])
    if len(arguments) > 1 or sequence is None:
        return UNKNOWN
    sizes = [as_size(item) for item in spread(sequence) or (item_of(sequence), SOME_INT)]
    if None not in sizes:
        return from_size(functools.reduce(lambda a, b: a + b, [size for size in sizes if size is not None]))
    item = item_of(sequence)
    if isinstance(item, Number) and isinstance(item.element, str):
        return Number("int64" if item.element == "bool" else item.element)
    is_fixed = isinstance(item, Array) and item.family is Family.NDARRAY and UNKNOWN not in item.shape
    return Array(item.shape) if is_fixed and isinstance(item, Array) else UNKNOWN


def _prod(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    shape = as_shape(arguments[0]) if len(arguments) == 1 else None
    return UNKNOWN if shape is None else from_size(product(shape))


def _int(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    value = arguments[0]
    if isinstance(value, Number) and isinstance(value.value, (float, int)) and abs(value.value) < 2**53:
        return int(value.value)
    return value if as_size(value) is not None else _scalar("int", "int64", frame, where, arguments)


def _scalar(function: str, element: str, frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    if isinstance(arguments[0], Array):
        apply_method(frame, where, arguments[0], f"__{function}__")
    return Number(element)


def _abs(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    value = arguments[0]
    if isinstance(value, Array):
        return apply_method(frame, where, value, "__abs__")
    if isinstance(value, Number) and isinstance(value.element, str):
        return Number({"complex128": "float64", "bool": "int64"}.get(value.element, value.element))
    return UNKNOWN if (size := as_size(value)) is None else from_size(maximum(size, -size))


def _round(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    if isinstance(arguments[0], Number) or as_size(arguments[0]) is not None:
        return SOME_INT if len(arguments) == 1 else join_all([arguments[0], SOME_INT])
    return UNKNOWN


def _divmod(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    if len(arguments) != 2:
        return UNKNOWN
    if isinstance(arguments[0], Array):
        return apply_method(frame, where, arguments[0], "__divmod__", arguments[1])
    dividend, divisor = map(as_size, arguments)
    if dividend is None or divisor is None or divisor == 0:
        return UNKNOWN
    return Items((from_size(dividend // divisor), from_size(dividend % divisor)))


def _copy(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    """A copy, or a wrapper that keeps a function's signature."""
    return without_mutables(arguments[0])


def _slice(frame: Frame, where: Context, arguments: Sequence[Value]) -> Value:
    return Slice(None, arguments[0], None) if len(arguments) == 1 else Slice(*(*arguments, None)[:3])


BUILTINS: Final[dict[str, Builtin]] = {
    "builtins.range": _range,
    "builtins.len": _len,
    "builtins.tuple": functools.partial(_collect, False),
    "builtins.list": functools.partial(_collect, True),
    "builtins.sorted": _sorted,
    "builtins.reversed": _reversed,
    "builtins.enumerate": _enumerate,
    "builtins.zip": _zip,
    "builtins.min": functools.partial(_extreme, minimum),
    "builtins.max": functools.partial(_extreme, maximum),
    "builtins.sum": _sum,
    "builtins.int": _int,
    "builtins.float": functools.partial(_scalar, "float", "float64"),
    "builtins.complex": functools.partial(_scalar, "complex", "complex128"),
    "builtins.bool": functools.partial(_scalar, "bool", "bool"),
    "builtins.abs": _abs,
    "builtins.round": _round,
    "builtins.divmod": _divmod,
    "builtins.slice": _slice,
    "copy.copy": _copy,
    "copy.deepcopy": _copy,
    "math.prod": _prod,
    "typedtensor.checked": _copy,
    "typedtensor.unroll": _copy,
    "numpy.ndindex": _ndindex,
}
"""Each takes at least one positional argument."""

HARMLESS_KEYWORDS: Final = {"builtins.sorted", "builtins.enumerate", "builtins.zip"}
"""The built-ins whose keyword arguments do not change what is known of the result."""
