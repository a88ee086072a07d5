"""Functions that make arrays from sizes, ranges and other data."""

from collections.abc import Mapping, Sequence
from functools import partial

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.libraries.elements import BOOLEAN, EACH, counted, inexact, kind, named_by, promoted, widened
from typedtensor.libraries.operands import as_array, is_opaque, is_scalar, length_of
from typedtensor.libraries.readers import read_data
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes import creation
from typedtensor.shapes.axes import length, pad_rank, require_rank, unchanged
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Dim, Dims
from typedtensor.shapes.sizes import clamp, require_sizes, same_size, sign
from typedtensor.values.kinds import Array, DType, Items, Repeated, Value

SCALAR_TYPES = {
    "bool": "bool bool_",
    "int8": "int8 byte",
    "int16": "int16 short",
    "int32": "int32 intc",
    "int64": "int64 int_ intp long longlong",
    "uint8": "uint8 ubyte",
    "uint16": "uint16 ushort",
    "uint32": "uint32 uintc",
    "uint64": "uint64 uint uintp ulong ulonglong",
    "float16": "float16 half",
    "float32": "float32 single",
    "float64": "float64 double",
    "float128": "float128 longdouble",
    "complex64": "complex64 csingle",
    "complex128": "complex128 cdouble",
    "complex256": "complex256 clongdouble",
}


def _convert(data: Value, dtype: Value, least_rank: int = 0, *, case: Case) -> Dims:
    """Unless the elements are to be numbers, a tuple may be one record, and ragged lists are an array of lists."""
    if dtype is not None and kind(named_by(dtype)) is None and isinstance(data, (Items, Repeated)):
        if not data.is_list:
            raise Unreadable
        if _regular_shape(data) is None:
            data = Array((length_of(data), ANY_AXES))
    return pad_rank(read_data(data, case), least_rank)


def _regular_shape(data: Value) -> Dims | None:
    """The shape of lists of scalars that are certain not to be ragged."""
    if not isinstance(data, (Items, Repeated)):
        return () if is_scalar(data) or isinstance(data, str) else None
    items = data.items if isinstance(data, Items) else (data.item,)
    inner, *others = {_regular_shape(item) for item in items} or {()}
    if not data.is_list or others or inner is None or UNKNOWN in inner:
        return None
    return (length_of(data), *inner)


def _like(prototype: Dims, shape: Dims | None) -> Dims:
    return prototype if shape is None else require_sizes(shape)


def _full(shape: Dims, fill: Value, dtype: Value, case: Case) -> Dims:
    """A fill value that is not made of numbers may be a single record or object."""
    is_plain = not is_opaque(fill) and (dtype is None or kind(named_by(dtype)) is not None)
    return creation.full(shape, read_data(fill, case) if is_plain else ())


def _arange(start: Dim | float | None, stop: Dim | float | None, step: Dim | float | None) -> Dims:
    if stop is None:
        start, stop = 0, UNKNOWN if start is None else start
    return (creation.range_length(start or 0, stop, 1 if step is None else step),)


def _linspace(start: Dims, stop: Dims, count: Dim, with_step: bool, axis: int) -> Result:
    samples = creation.spaced(start, stop, count, axis)
    if not with_step:
        return samples
    # With fewer than two samples, the step may be a lone NaN.
    return [samples, Array(broadcast(start, stop)) if sign(count - 1) == 1 or not start + stop else UNKNOWN]


def _logspace(start: Dims, stop: Dims, count: Dim, base: Dims, axis: int) -> Dims:
    return creation.spaced(broadcast(start, base, operation="logspace"), stop, count, axis)


def _from_stream(dtype: Value, count: Dim) -> Dims:
    if dtype is not None and kind(named_by(dtype)) is None:
        raise Unreadable  # A dtype with axes of its own is how rows are read.
    return (count if sign(count) in (0, 1) else UNKNOWN,)


def _from_iterable(items: Value, dtype: Value, count: Dim) -> Dims:
    if count == -1 and isinstance(items, (Items, Repeated)):
        count = length_of(items)
    return _from_stream(dtype, count)


def _indices(sizes: Dims, sparse: bool) -> Result:
    return creation.grids(require_sizes(sizes), sparse) if sparse else (len(sizes), *require_sizes(sizes))


def _triangle_indices(is_lower: bool, rows: Dim, offset: Dim, columns: Dim | None) -> Result:
    count = creation.lower_triangle_count if is_lower else creation.upper_triangle_count
    return [(count(clamp(rows), clamp(rows if columns is None else columns), offset),)] * 2


def _triangle_indices_from(is_lower: bool, shape: Dims, offset: Dim) -> Result:
    rows, columns = require_rank(shape, "The indices of a triangle", 2, 2)
    return _triangle_indices(is_lower, rows, offset, columns)


def diagonal_indices_from(shape: Dims) -> Sequence[Dims]:
    size = require_rank(shape, "The main diagonal", 2)[0]
    for other in shape:
        size = same_size(size, other, "find the main diagonal of {}", shape)
    return [(size,)] * len(shape)


def _open_mesh(sequences: Items, case: Case) -> Result:
    """A mask stands for the positions where it is true."""
    sizes = []
    for sequence in sequences.items:
        size = UNKNOWN if is_opaque(sequence) else length(read_data(sequence, case), "ix_")
        sizes.append(UNKNOWN if kind(as_array(sequence).element) in (None, BOOLEAN) else size)
    return creation.grids(tuple(sizes), sparse=True)


def _dtype(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    try:
        return DType(named_by(args[0])) if args else UNKNOWN
    except Unreadable:
        return args[0]  # A dtype with axes of its own stays as unreadable as its description.


_NEW = "dtype, order, *, device"
_LIKE = "dtype, order, subok, shape: shape?, *, device"
_SPACED = "start: data, stop: data, num: size = 50, endpoint"

ROWS: dict[str, AnyRow] = {
    "array": Row(
        "object: content, dtype: value = None, *, copy, order, subok, ndmin: int = 0", _convert, takes_case=True
    ),
    "asarray asanyarray asarray_chkfinite": Row(
        "a: content, dtype: value = None, order, *, device, copy", _convert, takes_case=True
    ),
    "ascontiguousarray asfortranarray": Row(
        "a: content, dtype: value = None", partial(_convert, least_rank=1), takes_case=True
    ),
    "require": Row("a: content, dtype: value = None, requirements", _convert, takes_case=True),
    "copy": Row("a: data, order, subok", unchanged),
    "from_dlpack": Row("x: data, *, device, copy", unchanged),
    "dtype": _dtype,
    **{names: Row("value: data = 0", unchanged, element) for element, names in SCALAR_TYPES.items()},
    "zeros ones empty": Row(f"shape: shape, {_NEW}", require_sizes, "float64"),
    "zeros_like ones_like": Row(f"a: array, {_LIKE}", _like),
    "empty_like": Row(f"prototype: array, {_LIKE}", _like),
    "full": Row("shape: shape, fill_value: content, dtype: value = None, order, *, device", _full, takes_case=True),
    "full_like": Row(
        "a: array, fill_value: value, dtype: value = None, order, subok, shape: shape?, *, device",
        lambda a, fill, dtype, shape, case: _full(_like(a, shape), fill, dtype, case),
        takes_case=True,
    ),
    "eye": Row(f"N: size, M: size?, k, {_NEW}", creation.eye, "float64"),
    "identity": Row("n: size, dtype", creation.eye, "float64"),
    "tri": Row(
        "N: size, M: size?, k, dtype", lambda n, m: creation.eye(clamp(n), None if m is None else clamp(m)), "float64"
    ),
    "arange": Row("start: number?, stop: number?, step: number?, dtype, *, device", _arange, promoted),
    "linspace": Row(f"{_SPACED}, retstep: flag = False, dtype, axis: axis = 0, *, device", _linspace, inexact),
    "logspace": Row(f"{_SPACED}, base: data = 10, dtype, axis: axis = 0", _logspace, widened(inexact)),
    "geomspace": Row(f"{_SPACED}, dtype, axis: axis = 0", creation.spaced, widened(inexact)),
    "fromiter": Row("iter: value, dtype: value, count: size = -1", _from_iterable),
    "frombuffer": Row("buffer, dtype: value = None, count: size = -1, offset", _from_stream, "float64"),
    "fromstring": Row("string, dtype: value = None, count: size = -1, *, sep", _from_stream, "float64"),
    "fromfile": Row("file, dtype: value = None, count, sep, offset", partial(_from_stream, count=UNKNOWN), "float64"),
    "diag": Row("v: array, k: size = 0", creation.diag),
    "diagflat": Row("v: array, k: size = 0", creation.diagonal_matrix),
    "tril triu": Row("m: data, k", creation.triangle),
    "vander": Row("x: data, N: size?, increasing", creation.vandermonde, widened(counted)),
    "bartlett blackman hamming hanning kaiser": Row("M: size, beta", creation.window, "float64"),
    "meshgrid": Row("*xi: operands, copy, sparse: flag = False, indexing: text = 'xy'", creation.meshgrid, EACH),
    "indices": Row("dimensions: shape, dtype, sparse: flag = False", _indices, "int64"),
    "ix_": Row("*args: value", _open_mesh, "integer", takes_case=True),
    "tril_indices": Row("n: size, k: size = 0, m: size?", partial(_triangle_indices, True), "int64"),
    "triu_indices": Row("n: size, k: size = 0, m: size?", partial(_triangle_indices, False), "int64"),
    "tril_indices_from": Row("arr: array, k: size = 0", partial(_triangle_indices_from, True), "int64"),
    "triu_indices_from": Row("arr: array, k: size = 0", partial(_triangle_indices_from, False), "int64"),
    "diag_indices": Row("n: size, ndim: int = 2", lambda n, ndim: [(clamp(n),)] * ndim, "int64"),
    "diag_indices_from": Row("arr: array", diagonal_indices_from, "int64"),
    "mask_indices": Row("n, mask_func, k", lambda: [(UNKNOWN,)] * 2, "int64"),
}
