"""The operators, methods and attributes of sparse arrays and matrices."""

from collections.abc import Callable
from typing import Final

from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.elements import BOOLEAN, INTEGER, kind, named_by
from typedtensor.libraries.operands import as_array, as_size, is_scalar
from typedtensor.libraries.readers import read_index
from typedtensor.libraries.scipy.sparse.operands import common_element, dense_family, is_sparse, row, shape_of
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import UNKNOWN, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.indexing import index
from typedtensor.shapes.linalg import diagonal
from typedtensor.shapes.products import matmul
from typedtensor.values.kinds import SOME_INT, Array, DType, Family, Items, Slice, Value
from typedtensor.values.sequences import from_size


def _scaled(own: Array, other: Value) -> Value:
    return Array(shape_of(own), common_element(own, other), own.family) if is_scalar(other) else UNKNOWN


def _product(own: Array, other: Value, is_reflected: bool = False) -> Value:
    if is_scalar(other):
        return _scaled(own, other)
    shapes = shape_of(own), shape_of(other)
    shape = matmul(*(shapes[::-1] if is_reflected else shapes))
    if shape == (1,) and own.family is Family.SPARSE_ARRAY:
        return UNKNOWN  # In the COO format this is a scalar.
    family = dense_family(own) if as_array(other).family is Family.MATRIX else Family.NDARRAY
    return Array(shape, common_element(own, other), own.family if is_sparse(other) else family)


def _reflected_product(own: Array, other: Value) -> Value:
    return _product(own, other, is_reflected=True)


def _multiply(own: Array, other: Value) -> Value:
    shape = broadcast(shape_of(own), shape_of(other), operation="multiply")
    if own.shape == (1, 1) or (is_sparse(other) and as_array(other).family is not own.family):
        return UNKNOWN  # A single element only scales the other operand, which keeps its class.
    return Array(shape, common_element(own, other), own.family)


def _add(own: Array, other: Value) -> Value:
    if is_scalar(other):
        return _scaled(own, other)
    first, second = shape_of(own), shape_of(other)
    if not isinstance(other, Array):
        return UNKNOWN
    element = common_element(own, other)
    if not is_sparse(other):
        shape = broadcast(first, second)
        return (
            Array(shape, element, dense_family(own)) if other.family in (Family.NDARRAY, dense_family(own)) else UNKNOWN
        )
    if any(map(differ, first, second)):
        raise ShapeError(f"Sparse operands do not broadcast, and {show(first)} is not {show(second)}")
    return Array(tuple(map(merge, first, second)), element, own.family)


def _total(own: Array, axis: Value) -> Value:
    shape, element = shape_of(own), common_element(own)
    if axis is None:
        return Array((), element) if element else UNKNOWN
    if not isinstance(axis, int) or not -2 <= axis < 2:
        return UNKNOWN
    if own.family is Family.SPARSE_ARRAY:
        return Array((shape[1 - axis % 2],), element)
    return Array((shape[0], 1) if axis % 2 else (1, shape[1]), element, Family.MATRIX)


def _rank_of_index(part: Value) -> int | None:
    """0 for an integer, 1 for a vector of integers or flags, and `None` for a slice."""
    if isinstance(part, Slice):
        return None
    rank, own = len(shape_of(part)), kind(as_array(part).element)
    if is_sparse(part) or (rank, own) not in ((0, INTEGER), (1, INTEGER), (1, BOOLEAN)):
        raise Unreadable
    return rank


def _part(own: Array, key: Value, case: Case) -> Value:
    parts = key.items if isinstance(key, Items) and not key.is_list else (key,)
    ranks = [*map(_rank_of_index, parts), None][:2]
    if len(parts) not in (1, 2) or ranks == [1, 1]:
        return UNKNOWN
    shape = index(shape_of(own), read_index(key, case))
    if not shape:
        return UNKNOWN if kind(own.element) is None else Array((), own.element)
    if len(shape) == 1:
        if own.family is Family.SPARSE_ARRAY:
            return UNKNOWN
        shape = (1, *shape) if ranks[0] == 0 else (*shape, 1)
    return Array(shape, own.element, own.family)


def _unary(rule: Callable[[Array], Value], options: str = "") -> AnyRow:
    return row(f"self: value, {options}", rule)


def _binary(rule: Callable[[Array, Value], Value]) -> AnyRow:
    return row("self: value, other: value", rule)


def _compared(own: Array, other: Value) -> Value:
    return Array(shape_of(own), "bool", own.family) if is_scalar(other) else UNKNOWN


_TRANSPOSED: Final = _unary(lambda own: Array(shape_of(own)[::-1], own.element, own.family))
_SHARED: Final[dict[str, AnyRow]] = {
    "__matmul__ dot": _binary(_product),
    "__rmatmul__": _binary(_reflected_product),
    "__add__ __radd__ __sub__ __rsub__": _binary(_add),
    "__truediv__ __pow__ power": _binary(_scaled),
    "__eq__ __ne__ __lt__ __le__ __gt__ __ge__": _binary(_compared),
    "__getitem__": row("self: value, key: value", _part, takes_case=True),
    "multiply": _binary(_multiply),
    "transpose": _TRANSPOSED,
    "copy conj conjugate tocsr tocsc tocoo tolil todok todia tobsr asformat __neg__": _unary(
        lambda own: Array(shape_of(own), own.element, own.family), "option, copy, **kwargs"
    ),
    "__abs__ sqrt log1p": _unary(lambda own: Array(shape_of(own), common_element(own), own.family)),
    "astype": row(
        "self: value, dtype: value, casting, copy", lambda own, dtype: Array(shape_of(own), named_by(dtype), own.family)
    ),
    "toarray": _unary(lambda own: Array(shape_of(own), own.element), "order"),
    "todense": _unary(lambda own: Array(shape_of(own), own.element, dense_family(own)), "order"),
    "sum mean": row("self: value, axis: value?", _total),
    "diagonal": row(
        "self: value, k: value = 0", lambda own, offset: Array(diagonal(shape_of(own), as_size(offset)), own.element)
    ),
}
_ATTRIBUTES: Final[dict[str, AnyRow]] = {
    "T": _TRANSPOSED,
    "shape": _unary(lambda own: Items(tuple(map(from_size, shape_of(own))))),
    "ndim": _unary(lambda own: len(shape_of(own))),
    "nnz": _unary(lambda _: SOME_INT),
    "dtype": _unary(lambda own: DType(own.element)),
}


def _of_both_classes(table: dict[str, AnyRow]) -> dict[str, AnyRow]:
    return {
        f"{cls}.{name}": entry
        for cls in ("sparray", "spmatrix")
        for names, entry in table.items()
        for name in names.split()
    }


ROWS: Final[dict[str, AnyRow]] = {
    **_of_both_classes(_SHARED),
    "sparray.__mul__ sparray.__rmul__": _binary(_multiply),
    "spmatrix.__mul__": _binary(_product),
    "spmatrix.__rmul__": _binary(_reflected_product),
}
ATTRIBUTES: Final = _of_both_classes(_ATTRIBUTES)
