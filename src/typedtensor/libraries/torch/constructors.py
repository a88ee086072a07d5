"""Functions that make tensors from sizes, ranges and other data."""

from collections.abc import Mapping
from functools import partial
from typing import Final

from typedtensor.libraries.cases import Case
from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.elements import INTEGER, ElementRule, kind
from typedtensor.libraries.operands import as_array, is_opaque, leaves
from typedtensor.libraries.readers import read_data, read_sizes
from typedtensor.libraries.torch.elements import FLOAT, promoted
from typedtensor.libraries.torch.row import TorchRow, overloaded
from typedtensor.shapes import creation
from typedtensor.shapes.axes import permute, require_rank, unchanged
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Dim, Dims, Pattern, Poly, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.sizes import exceeds, require_sizes
from typedtensor.values.kinds import SOME_INT, Array, Family, Items, Repeated, Sizes, Value

LEGACY_CLASSES: Final = {
    "Tensor FloatTensor DoubleTensor HalfTensor BFloat16Tensor cuda.FloatTensor cuda.HalfTensor": FLOAT,
    "LongTensor cuda.LongTensor": "int64",
    "IntTensor": "int32",
    "ShortTensor": "int16",
    "CharTensor": "int8",
    "ByteTensor": "uint8",
    "BoolTensor": "bool",
}


def _as_numbers(data: Value) -> Value:
    """In a list, a tensor of one element is a number whatever its rank."""
    if isinstance(data, Items):
        return Items(tuple(map(_as_numbers, data.items)))
    if isinstance(data, Repeated):
        return Repeated(_as_numbers(data.item), data.length)
    if not isinstance(data, Array) or data.family is not Family.TORCH:
        return data
    return Array(() if all(size == 1 for size in data.shape) else ANY_SHAPE, data.element)


def _convert(data: Value, case: Case) -> Pattern:
    if isinstance(data, Array):
        return data.shape
    return ANY_SHAPE if is_opaque(data) else read_data(_as_numbers(data), case)


def _legacy(args: Items, case: Case) -> Pattern:
    """`Tensor(2, 3)` takes sizes, and `Tensor([2, 3])` data. A tuple is data too, unless it is a `torch.Size`."""
    if len(args.items) != 1:
        return require_sizes(read_sizes(args, case)) or (0,)
    (only,) = args.items
    if isinstance(only, (int, Poly)) or only == SOME_INT:
        return require_sizes(read_sizes(args, case))
    is_tuple = isinstance(only, (Items, Repeated)) and not only.is_list
    if isinstance(only, Sizes) or (
        is_tuple and all(kind(as_array(leaf).element) in (None, INTEGER) for leaf in leaves(only))
    ):
        return ANY_SHAPE
    return ANY_SHAPE if isinstance(only, Array) and not only.shape else _convert(only, case)


def _arange(start: Dim | float | None, end: Dim | float | None, step: Dim | float | None) -> Dims:
    if end is None:
        start, end = 0, UNKNOWN if start is None else start
    return (creation.range_length(start or 0, end, 1 if step is None else step),)


def _spaced(start: Dims, end: Dims, steps: Dim) -> Dims:
    require_rank(start or end, "An end of a range", 0, 0)
    return require_sizes((steps,))


def _multinomial(shape: Dims, count: Dim, has_replacement: bool) -> Dims:
    require_rank(shape, "multinomial", 1, 2)
    if not has_replacement and exceeds(count, shape[-1]):
        raise ShapeError(f"Cannot draw {count} samples from {show(shape)} without replacement")
    return (*shape[:-1], count)


def _triangle_indices(is_lower: bool, rows: Dim, columns: Dim, offset: Dim) -> Dims:
    count = creation.lower_triangle_count if is_lower else creation.upper_triangle_count
    require_sizes((rows, columns))
    return 2, count(rows, columns, offset)


def _permuted(shape: Dims, layout: tuple[int, ...]) -> Dims:
    permute(shape, layout)
    return require_sizes(shape)


def _normal(mean: Dims, deviation: Dims, size: Dims | None) -> Dims:
    return broadcast(mean, deviation, operation="normal") if size is None else require_sizes(size)


def _meshgrid(shapes: list[Dims], indexing: str | None) -> list[Dims]:
    return creation.meshgrid([require_rank(shape, "meshgrid", 0, 1) for shape in shapes], False, indexing or "ij")


def _random_integers(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> AnyRow:
    return _BELOW if len(args) == 2 and "size" not in kwargs else _BETWEEN


def _sized(signature: str, element: ElementRule) -> TorchRow:
    return TorchRow(signature, require_sizes, element)


_BELOW: Final = _sized("high, size: shape", "int64")
_BETWEEN: Final = _sized("low, high, size: shape", "int64")

SHARED: dict[str, AnyRow] = {
    "multinomial": TorchRow("input: data, num_samples: size, replacement: flag = False", _multinomial, "int64"),
}
FUNCTIONS: dict[str, AnyRow] = {
    "zeros ones empty rand randn": _sized("*shape: sizes", FLOAT),
    "empty_strided": _sized("size: shape, stride", FLOAT),
    "empty_permuted": TorchRow("size: shape, physical_layout: axes", _permuted, FLOAT),
    "full": TorchRow("size: shape, fill_value: content", lambda shape, _: require_sizes(shape)),
    "randint": overloaded(_random_integers),
    "randperm": TorchRow("n: size", lambda count: require_sizes((count,)), "int64"),
    "normal": TorchRow("mean: data = 0, std: data = 1, size: shape?", _normal, FLOAT),
    "zeros_like ones_like empty_like rand_like randn_like": TorchRow("input: tensor", unchanged),
    "full_like": TorchRow("input: tensor, fill_value", unchanged),
    "randint_like": TorchRow("input: tensor, low, high", unchanged),
    "tensor as_tensor": TorchRow("data: content, dtype, device", _convert, promoted, takes_case=True),
    "asarray": TorchRow("obj: content, *, copy", _convert, promoted, takes_case=True),
    "from_numpy from_dlpack": TorchRow("ndarray: content", _convert, takes_case=True),
    "autograd.Variable": TorchRow("data: content, requires_grad, volatile", _convert, takes_case=True),
    "scalar_tensor": TorchRow("s", lambda: (), FLOAT),
    "eye": TorchRow("n: size, m: size?", creation.eye, FLOAT),
    "arange": TorchRow("start: number?, end: number?, step: number?", _arange, promoted),
    "linspace logspace": TorchRow("start: data, end: data, steps: size, base", _spaced, FLOAT),
    "bartlett_window blackman_window hamming_window hann_window kaiser_window": TorchRow(
        "window_length: size, *args, **kwargs", lambda size: require_sizes((size,)), FLOAT
    ),
    **{
        f"signal.windows.{name}": TorchRow("M: size, **kwargs", lambda size: require_sizes((size,)), FLOAT)
        for name in """bartlett blackman cosine exponential gaussian general_cosine general_hamming hamming hann kaiser
        nuttall""".split()  # noqa: SIM905
    },
    "tril_indices": TorchRow("row: size, col: size, offset: size = 0", partial(_triangle_indices, True), "int64"),
    "triu_indices": TorchRow("row: size, col: size, offset: size = 0", partial(_triangle_indices, False), "int64"),
    "meshgrid": TorchRow("*tensors: tensors, indexing: text?", _meshgrid, promoted),
    "vander": TorchRow("x: data, N: size?, increasing", creation.vandermonde),
    **{
        names: TorchRow("*shape: value", _legacy, element, takes_case=True) for names, element in LEGACY_CLASSES.items()
    },
}
METHODS: dict[str, AnyRow] = {
    "new_zeros new_ones new_empty": TorchRow("input: pattern, *shape: sizes", lambda _, shape: require_sizes(shape)),
    "new_full": TorchRow("input: pattern, size: shape, fill_value", lambda _, shape: require_sizes(shape)),
    "new_empty_strided": TorchRow("input: pattern, size: shape, stride", lambda _, shape: require_sizes(shape)),
    "new_tensor": TorchRow("input: pattern, data: value", lambda _, data, case: _convert(data, case), takes_case=True),
    "new": TorchRow("input: pattern, *shape: value", lambda _, args, case: _legacy(args, case), takes_case=True),
}
