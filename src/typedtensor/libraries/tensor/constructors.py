"""Functions and classes that make tensors."""

from collections.abc import Mapping
from dataclasses import replace

from typedtensor.libraries import AnyRow
from typedtensor.libraries.elements import EACH, exact, kind, named_by, same
from typedtensor.libraries.operands import as_array
from typedtensor.libraries.tensor.promotion import counted, divided, promote, written
from typedtensor.libraries.tensor.row import TensorRow
from typedtensor.shapes import creation
from typedtensor.shapes.axes import require_rank, unchanged
from typedtensor.shapes.declaring import fill_declared, fit_declared
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, Pattern, VariadicDim
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.sizes import require_sizes
from typedtensor.values.kinds import Array, Element, Family, Items, Repeated, Value


def element_of_data(data: Value) -> Element:
    if isinstance(data, Items):
        return promote(map(element_of_data, dict.fromkeys(data.items)))
    if isinstance(data, Repeated):
        return "float64" if data.length == 0 else element_of_data(data.item)
    return None if isinstance(data, str) else as_array(data).element


def _tensor(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    if len(args) != 1:
        return UNKNOWN
    dtype = kwargs.get("dtype")
    element = element_of_data(args[0]) if dtype is None else named_by(dtype)
    return Array(as_array(args[0]).shape, exact(element), Family.TENSOR)


def after_writing(tensor: Array, values: Value) -> Array:
    """A tensor like this one, with the element type that it has once `values` are written to it."""
    try:
        element = written(tensor.element, element_of_data(values))
    except ShapeError:
        element = tensor.element  # Ragged values may be the elements of a tensor of sequences.
    return replace(tensor, element=element, family=Family.TENSOR)


def _full_like(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    result = _FULL_LIKE(args, kwargs)
    _, fill_value, dtype = (*args, None, None, None)[:3]
    if not isinstance(result, Array) or kwargs.get("dtype", dtype) is not None:
        return result
    return after_writing(result, kwargs.get("fill_value", fill_value))


def _declared(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """`Block(data)`. Elements of a class may be sequences, so then the data's shape cannot be read off it."""
    if not args or not isinstance(declared := args[0], Array):
        return UNKNOWN
    data = args[1] if len(args) > 1 else kwargs.get("data", UNKNOWN)
    if kind(declared.element) is not None or (isinstance(data, Array) and data.family is not Family.ELEMS):
        fit_declared(declared.shape, as_array(data).shape)
    return declared


def count_of(items: Value) -> Dim:
    """How many items an iterable has."""
    if isinstance(items, Array) and items.shape and not isinstance(items.shape[0], VariadicDim):
        return items.shape[0]
    return len(items.items) if isinstance(items, Items) else items.length if isinstance(items, Repeated) else UNKNOWN


def _from_flat(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    if len(args) != 2 or not isinstance(declared := args[0], Array):
        return UNKNOWN
    filled = fill_declared(declared.shape, count_of(args[1]))
    # A variable stays as it was declared; only an unknown size is worked out.
    return replace(declared, shape=filled) if UNKNOWN in declared.shape else declared


def _unzip(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    each = _from_flat(args, kwargs)
    return each if each is UNKNOWN else Items((each, each))


def _arange(start: Dim | float, stop: Dim | float | None, step: Dim | float) -> Dims:
    return (creation.range_length(0, start, step) if stop is None else creation.range_length(start, stop, step),)


def _triangle(shape: Dims) -> Pattern:
    return require_rank(shape, "A triangle", 2)


_FULL_LIKE = TensorRow("x: array, fill_value: condition, dtype", creation.full)
_DIAGONAL = "n_rows: size, n_cols: size?, k, *, dtype"

ROWS: dict[str, AnyRow] = {
    "tensor asarray": _tensor,
    "from_dlpack": TensorRow("x: data", unchanged),
    "Tensor.__new__": _declared,
    "Tensor.from_flat": _from_flat,
    "Tensor.unzip": _unzip,
    "zeros ones": TensorRow("shape: shape, dtype", require_sizes, "float64"),
    "full": TensorRow("shape: shape, fill_value: data, dtype", creation.full),
    "zeros_like ones_like": TensorRow("x: pattern, dtype", unchanged),
    "full_like": _full_like,
    "eye": TensorRow(_DIAGONAL, creation.eye, "float64"),
    "sequence": TensorRow(
        "shape: shape, start: content = 0, step: content = 1", lambda shape, *_: require_sizes(shape), counted
    ),
    "generate": TensorRow("shape: shape, f", require_sizes, None),
    "arange": TensorRow("start: number, stop: number?, step: number = 1, *, dtype", _arange, counted),
    "linspace": TensorRow("start: data, stop: data, num: size, *, dtype, endpoint", creation.spaced, divided),
    "meshgrid": TensorRow(
        "*arrays: operands, indexing: text = 'xy'", lambda shapes, how: creation.meshgrid(shapes, False, how), EACH
    ),
    "tril triu": TensorRow("x: array, k", _triangle),
    "diag": TensorRow("x: array, k: size = 0", creation.diag, same),
}
