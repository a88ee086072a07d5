"""The operands and results of `scipy.sparse`. Only sparse arrays with two axes are described."""

from collections.abc import Callable

from typedtensor.libraries.cases import Unreadable
from typedtensor.libraries.elements import FLOATING, kind
from typedtensor.libraries.operands import as_array, is_opaque, is_scalar, leaves
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes.dims import Dims
from typedtensor.shapes.nesting import fixed
from typedtensor.values.kinds import SPARSE, Array, Element, Family, Value


def row(signature: str, rule: Callable[..., Result], takes_case: bool = False) -> Row:
    """A row whose rule gives whole values, as their classes depend on those of the operands."""
    return Row(signature, rule, None, takes_case=takes_case)


def is_sparse(value: Value) -> bool:
    return isinstance(value, Array) and value.family in SPARSE


def known_shape(value: Value) -> Dims | None:
    """The shape of a sparse array with two axes, or of a dense operand with at most two."""
    if is_sparse(value):
        shape = fixed(as_array(value).shape)
        return shape if shape is not None and len(shape) == 2 else None
    if any(is_opaque(leaf) or is_sparse(leaf) for leaf in leaves(value)):
        return None
    array = as_array(value)
    shape = fixed(array.shape) if array.family in (Family.NDARRAY, Family.MATRIX) else None
    return shape if shape is not None and len(shape) <= 2 else None


def shape_of(value: Value, least_rank: int = 0) -> Dims:
    """The same, where the result is unknown without it."""
    shape = known_shape(value)
    if shape is None or len(shape) < least_rank:
        raise Unreadable
    return shape


def common_element(*values: Value) -> Element:
    """It is known only where real operands meet an array of "float64"."""
    arrays = [as_array(value) for value in values]
    is_real = all((own := kind(array.element)) is not None and own <= FLOATING for array in arrays)
    is_wide = any(array.element == "float64" and not is_scalar(array) for array in arrays)
    return "float64" if is_real and is_wide else None


def dense_family(sparse: Array) -> Family:
    """Dense results of a sparse matrix are `np.matrix`."""
    return Family.MATRIX if sparse.family is Family.SPARSE_MATRIX else Family.NDARRAY
