"""What only an `ndarray` does: indexing, iteration, conversion, and its attributes."""

from collections.abc import Mapping, Sequence

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.libraries.elements import BOOLEAN, PYTHON_SCALARS, bits, kind, named_by, real
from typedtensor.libraries.generalise import size_value
from typedtensor.libraries.operands import as_array, may_be_any_object
from typedtensor.libraries.readers import read_array, read_pattern, read_written
from typedtensor.libraries.row import Result, Row, Several
from typedtensor.shapes import indexing
from typedtensor.shapes.axes import matrix_transpose, permute, require_rank, resolve_axes, unchanged
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.indexing import IndexItem
from typedtensor.shapes.nesting import fixed
from typedtensor.shapes.reshaping import reinterpret
from typedtensor.shapes.sizes import require_sizes
from typedtensor.values.kinds import SOME_INT, Array, DType, Items, Number, Repeated, Sizes, Value


def _container(receiver: Value, case: Case) -> Dims:
    """One element of an array that may not hold numbers may be a record or a list, with items of its own."""
    if may_be_any_object(receiver):
        raise Unreadable
    return read_array(receiver, case)


def _get(receiver: Value, items: Sequence[IndexItem], case: Case) -> Dims:
    return indexing.index(_container(receiver, case), items)


def _set(receiver: Value, items: Sequence[IndexItem], value: Value, case: Case) -> None:
    shape, element = _container(receiver, case), as_array(receiver).element
    if kind(element) is None and not indexing.index(shape, items):
        return  # One object or record may be anything.
    is_one_number = len(items) == len(shape) and all(isinstance(item, Dim) for item in items)
    # A boolean element takes the truth of whatever it is given.
    takes_truth = is_one_number and kind(element) == BOOLEAN
    written = () if takes_truth and not isinstance(value, Array) else read_written(value, element, case)
    indexing.assign_at(shape, items, written)
    if written and is_one_number and not takes_truth:
        raise ShapeError(f"Cannot assign {show(written)} to one element of {show(shape)}")


def _length(receiver: Value, case: Case) -> Value:
    return size_value(require_rank(_container(receiver, case), "len", 1)[0])


def _iterate(receiver: Value, case: Case) -> Result:
    shape = require_rank(_container(receiver, case), "Iteration", 1)
    return Several(shape[1:], shape[0])


def _scalar(receiver: Value) -> Value:
    """An element as a Python number."""
    own_kind = kind(as_array(receiver).element)
    return UNKNOWN if own_kind is None else Number(PYTHON_SCALARS[own_kind])


def _item(receiver: Value, positions: Dims, case: Case) -> Value:
    shape = read_array(receiver, case)
    if not positions and differ(product(shape), 1):
        raise ShapeError(f"Cannot take the only item of {show(shape)}: it has {product(shape)} elements")
    if len(positions) == 1:
        indexing.index((product(shape),), positions)
    elif positions:
        indexing.index(require_rank(shape, "item with these indices", len(positions), len(positions)), positions)
    return _scalar(receiver)


def _as_number(name: str, element: str) -> Row:
    def rule(receiver: Value, case: Case) -> Value:
        require_rank(_container(receiver, case), f"{name}()", 0, 0)
        return Number(element)

    return Row("self: value", rule, takes_case=True)


def _truth(shape: Dims) -> Value:
    if differ(product(shape), 1):
        raise ShapeError(f"Cannot take the truth of {show(shape)}: it has {product(shape)} elements", "Use any or all")
    return Number("bool")


def _to_list(receiver: Value, case: Case) -> Value:
    nested = _scalar(receiver)
    for size in reversed(read_array(receiver, case)):
        nested = Repeated(nested, size, is_list=True)
    return nested


def _save_text(shape: Dims) -> None:
    require_rank(shape, "savetxt", 1, 2)


def _view(receiver: Value, dtype: Value, case: Case) -> Dims:
    """The argument may also be a subclass, which looks like no dtype."""
    shape = read_array(receiver, case)
    if dtype is None:
        return shape
    if kind(named_by(dtype)) is None:
        raise Unreadable
    return reinterpret(shape, bits(as_array(receiver).element) or UNKNOWN, bits(named_by(dtype)) or UNKNOWN)


def _shape(receiver: Value, case: Case) -> Value:
    shape = read_pattern(receiver, case)
    sizes = fixed(shape)
    return Sizes(shape) if sizes is None else Items(tuple(map(size_value, sizes)))


def _size(shape: Dims, axes: Sequence[int] | None = None) -> Value:
    return size_value(product(shape[axis] for axis in resolve_axes(axes, shape)))


def _dtype(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    return DType(args[0].element) if args and isinstance(args[0], Array) else UNKNOWN


_SHAPE = Row("a: value", _shape, takes_case=True)
_RANK = Row("a: array", len)

ROWS: dict[str, AnyRow] = {
    "ndarray.__getitem__": Row("self: content, index: index", _get, takes_case=True),
    "ndarray.__setitem__": Row("self: value, index: index, value: value", _set, takes_case=True),
    "ndarray.flat.__getitem__": Row(
        "self: array, index: index", lambda shape, items: indexing.index((product(shape),), items)
    ),
    "ndarray.__len__": Row("self: value", _length, takes_case=True),
    "ndarray.__iter__": Row("self: content", _iterate, takes_case=True),
    "ndarray.item": Row("self: value, *args: sizes", _item, takes_case=True),
    "ndarray.__int__": _as_number("int", "int64"),
    "ndarray.__float__": _as_number("float", "float64"),
    "ndarray.__complex__": _as_number("complex", "complex128"),
    "ndarray.__bool__": Row("self: array", _truth),
    "ndarray.tolist": Row("self: value", _to_list, takes_case=True),
    "astype ndarray.astype": Row("x: pattern, dtype, order, casting, subok, copy, *, device", unchanged),
    "ndarray.copy ndarray.__copy__": Row("self: pattern, order", unchanged),
    "ndarray.byteswap": Row("self: pattern, inplace", unchanged),
    "ndarray.to_device": Row("self: pattern, device, *, stream", unchanged),
    "ndarray.getfield": Row("self: pattern, dtype, offset", unchanged),
    "ndarray.view": Row("self: content, dtype: value = None", _view, takes_case=True),
    "ndarray": Row("shape: shape, dtype, buffer, offset, strides, order", require_sizes, "float64"),
    "savetxt": Row("fname, X: data, fmt, delimiter, newline, header, footer, comments, encoding", _save_text),
    "shape": _SHAPE,
    "ndim": _RANK,
    "size": Row("a: array, axis: axes?", _size),
}
ATTRIBUTES: dict[str, AnyRow] = {
    "ndarray.T": Row("self: array", permute),
    "ndarray.mT": Row("self: array", matrix_transpose),
    "ndarray.real ndarray.imag": Row("self: pattern", unchanged, real),
    "ndarray.shape": _SHAPE,
    "ndarray.ndim": _RANK,
    "ndarray.size": Row("self: array", _size),
    "ndarray.strides": Row("self: array", lambda shape: Items((SOME_INT,) * len(shape))),
    "ndarray.dtype": _dtype,
}
MEMBERS = frozenset(
    """
    T all any argmax argmin argpartition argsort astype base byteswap choose clip compress conj conjugate copy
    ctypes cumprod cumsum data device diagonal dot dtype dump dumps fill flags flat flatten getfield imag item
    itemset itemsize mT max mean min nbytes ndim newbyteorder nonzero partition prod ptp put ravel real repeat
    reshape resize round searchsorted setfield setflags shape size sort squeeze std strides sum swapaxes take
    to_device tobytes tofile tolist tostring trace transpose var view
    """.split()  # noqa: SIM905
)
