"""Making sparse arrays and matrices, from data or from each other."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final

from typedtensor.libraries.cases import Unreadable
from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.elements import named_by
from typedtensor.libraries.operands import as_array, as_items, as_size, is_scalar
from typedtensor.libraries.scipy.sparse.operands import common_element, is_sparse, known_shape, row, shape_of
from typedtensor.shapes import joining
from typedtensor.shapes.creation import diagonal_matrix
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims
from typedtensor.shapes.products import kron
from typedtensor.values.kinds import TRUE, Array, Element, Family, Items, Repeated, Value

_ANY_MATRIX: Final[Dims] = (UNKNOWN, UNKNOWN)
_MATRIX: Final = Family.SPARSE_MATRIX
_ARRAY: Final = Family.SPARSE_ARRAY


def _pair(value: Value) -> Dims | None:
    """The two sizes of a `shape` argument."""
    return tuple(map(as_size, value.items)) if isinstance(value, Items) and len(value.items) == 2 else None


def _made(family: Family, shape: Dims | None, dtype: Value, element: Element = "float64") -> Value:
    """Without a shape, a matrix is still sure to have two axes."""
    if shape is None and family is _ARRAY:
        return UNKNOWN
    return Array(shape or _ANY_MATRIX, element if dtype is None else named_by(dtype), family)


def _from_data(family: Family, data: Value, shape: Value, dtype: Value) -> Value:
    if isinstance(data, Items) and not data.is_list:
        if any(map(is_scalar, data.items)):
            return _made(family, _pair(data) if shape is None else None, dtype)
        values = data.items[0] if data.items else UNKNOWN
        return _made(family, _pair(shape), dtype, None if known_shape(values) is None else as_array(values).element)
    own = None if shape is not None or (isinstance(data, Repeated) and not data.is_list) else known_shape(data)
    if not own or (len(own) == 1 and family is _ARRAY):
        return _made(family, None, dtype, None)
    return _made(family, (1, *own)[-2:], dtype, as_array(data).element)


def _eye(family: Family, rows: Value, columns: Value, dtype: Value) -> Value:
    size = as_size(rows)
    return _made(family, (size, size if columns is None else as_size(columns)), dtype)


def _from_diagonals(family: Family, diagonals: Value, offsets: Value, shape: Value, dtype: Value) -> Value:
    """Without a shape, the first diagonal gives the size."""
    if shape is not None:
        return _made(family, _pair(shape) or _ANY_MATRIX, dtype, None)
    if not is_scalar(offsets):
        diagonals, offsets = ((as_items(value) or (UNKNOWN,))[0] for value in (diagonals, offsets))
    first = known_shape(diagonals)
    sizes = diagonal_matrix(first, offsets) if first and len(first) == 1 and isinstance(offsets, int) else _ANY_MATRIX
    return _made(family, sizes, dtype, None)


def _combined(rule: Callable[[list[Dims]], Dims], blocks: Value, dtype: Value = None) -> Value:
    """One sparse array among the blocks makes the result an array."""
    items = None if isinstance(blocks, Array) else as_items(blocks)
    if items is None or not any(map(is_sparse, items)):
        raise Unreadable
    shape = rule([shape_of(item, least_rank=2) for item in items])
    family = _ARRAY if any(as_array(item).family is _ARRAY for item in items) else _MATRIX
    return _made(family, shape, dtype, common_element(*items))


def _along_diagonal(shapes: Sequence[Dims]) -> Dims:
    rows: Dim = 0
    columns: Dim = 0
    for height, width in shapes:
        rows, columns = rows + height, columns + width
    return rows, columns


def _kron(left: Value, right: Value) -> Value:
    return _combined(lambda shapes: kron(*shapes), Items((left, right)))


def _from_bands(rows: Value, columns: Value) -> Value:
    return _made(_MATRIX, _pair(rows) if columns is None else (as_size(rows), as_size(columns)), None, None)


def _triangle(matrix: Value) -> Value:
    return _combined(lambda shapes: shapes[0], Items((matrix,)))


def _issparse(value: Value) -> Value:
    return TRUE if is_sparse(value) else UNKNOWN


_DATA: Final = "arg1: value, shape: value?, dtype: value?, copy, blocksize, *, maxprint"
_DIAGONALS: Final = "diagonals: value, offsets: value = 0, shape: value?, format, dtype: value?"
_BLOCKS: Final = "blocks: value, format, dtype: value?"
_EYE: Final = "m: value, n: value?, k, dtype: value?, format"
_FORMATS: Final = ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")

ROWS: Final[dict[str, AnyRow]] = {
    " ".join(f"{name}_matrix" for name in _FORMATS): row(_DATA, partial(_from_data, _MATRIX)),
    " ".join(f"{name}_array" for name in _FORMATS): row(_DATA, partial(_from_data, _ARRAY)),
    "eye": row(_EYE, partial(_eye, _MATRIX)),
    "eye_array": row(_EYE, partial(_eye, _ARRAY)),
    "identity": row("n: value, dtype: value?, format", lambda size, dtype: _eye(_MATRIX, size, None, dtype)),
    "random rand": row("m: value, n: value, density, format, dtype: value?, rng, **kwargs", partial(_eye, _MATRIX)),
    "random_array": row(
        "shape: value, *, dtype: value?, **kwargs", lambda shape, dtype: _made(_ARRAY, _pair(shape), dtype)
    ),
    "diags": row(_DIAGONALS, partial(_from_diagonals, _MATRIX)),
    "diags_array": row(_DIAGONALS, partial(_from_diagonals, _ARRAY)),
    "spdiags": row("data, diags, m: value?, n: value?, format", _from_bands),
    "tril triu": row("A: value, k, format", _triangle),
    "hstack": row(_BLOCKS, partial(_combined, joining.hstack)),
    "vstack": row(_BLOCKS, partial(_combined, joining.vstack)),
    "block_diag": row("mats: value, format, dtype: value?", partial(_combined, _along_diagonal)),
    "kron": row("A: value, B: value, format", _kron),
    "issparse": row("x: value", _issparse),
}
