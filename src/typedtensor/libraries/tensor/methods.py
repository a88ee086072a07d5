"""The attributes and methods of `Tensor` and `Elems`, with the functions that are the same as a method."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Case
from typedtensor.libraries.generalise import size_value
from typedtensor.libraries.numpy import ndarray
from typedtensor.libraries.operands import as_array, is_scalar
from typedtensor.libraries.readers import read_index, read_written
from typedtensor.libraries.row import Row, Several
from typedtensor.libraries.tensor import promotion
from typedtensor.libraries.tensor.constructors import after_writing, count_of
from typedtensor.libraries.tensor.row import ElementRow, ReductionRow, TensorRow, as_element
from typedtensor.shapes import axes, editing, indexing, reductions, reshaping, subtensors
from typedtensor.shapes.declaring import require_count
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, Pattern, product
from typedtensor.shapes.indexing import IndexItem
from typedtensor.values.kinds import Array, Family, Items, Number, Repeated, Slice, Value

_INDEXED = ElementRow("self: array, index: index", indexing.index)
_SLICED = TensorRow(_INDEXED.signature, _INDEXED.rule)


def _get(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """As in NumPy, an index with an ellipsis always gives a tensor."""
    index = args[-1] if args else UNKNOWN
    has_ellipsis = index is ... or (isinstance(index, Items) and ... in index.items)
    return (_SLICED if has_ellipsis else _INDEXED)(args, kwargs)


def _updating(row: AnyRow) -> AnyRow:
    """Whatever the index is, an update has the shape of the tensor that it updates."""

    def update(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
        row(args, kwargs)
        return after_writing(args[0], args[-1]) if args and isinstance(args[0], Array) else UNKNOWN

    return update


def _set(receiver: Value, items: Sequence[IndexItem], value: Value, case: Case) -> Dims:
    tensor = as_array(receiver)
    written = case.expand(value.shape) if isinstance(value, Array) else read_written(value, tensor.element, case)
    return indexing.assign_at(case.expand(tensor.shape), items, written)


def _add(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    result = _SET(args, kwargs)
    return replace(result, element="int64") if isinstance(result, Array) and result.element == "bool" else result


def _set_elems(shape: Dims, items: Sequence[IndexItem], elements: Value) -> Pattern:
    return require_count(indexing.index(shape, items), count_of(elements))


def _extend(receiver: Value, sub: Value, axis: int, operation: str, case: Case) -> Dims:
    tensor = as_array(receiver)
    shape = case.expand(tensor.shape)
    if sub is UNKNOWN or not (isinstance(sub, (Array, Items, Repeated)) or is_scalar(sub)):
        return subtensors.extend(shape, reductions.reduce(shape, (axis,)), axis, operation)
    return subtensors.extend(shape, case.expand(as_array(sub).shape), axis, operation)


def _extending(operation: str) -> AnyRow:
    def rule(receiver: Value, sub: Value, axis: int, case: Case) -> Dims:
        return _extend(receiver, sub, axis, operation, case)

    return TensorRow("self: content, sub: content, axis: axis = 0", rule, promotion.extended, takes_case=True)


def _fold(shape: Dims, has_start: bool) -> Value:
    if not has_start:
        subtensors.require_elements(shape)
    return UNKNOWN


def _folding(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    return _FOLD((*args[:1], int(len(args) > 2 or "z" in kwargs)), {})


def _elems_size(receiver: Value) -> Dim:
    return count_of(receiver) if isinstance(receiver, Array) else UNKNOWN


def _elems_item(receiver: Value, index: Value, case: Case) -> Value:
    if not isinstance(receiver, Array) or not (isinstance(index, Slice) or is_scalar(index)):
        return UNKNOWN
    if isinstance(index, (Number, Array)):
        index = Number("int64")  # Unlike a tensor, a tuple takes a boolean for a position.
    shape = indexing.index((_elems_size(receiver),), read_index(index, case))
    return replace(receiver, shape=shape) if shape else as_element(Array((), receiver.element))


def _elems_iterate(receiver: Value) -> Value:
    element = receiver.element if isinstance(receiver, Array) else None
    return Repeated(as_element(Array((), element)), _elems_size(receiver))


def _strides(shape: Dims) -> Value:
    return Items(tuple(size_value(product(shape[axis + 1 :])) for axis in range(len(shape))))


_SET = _updating(Row("self: content, index: index, value: value", _set, takes_case=True))
_RESHAPE = TensorRow("self: array, *shape: sizes", reshaping.reshape)
_FOLD = Row("self: array, has_start: flag", _fold)
_REDUCED = "self: array, axis: axes?, *, keepdims: flag = False"

ROWS: dict[str, AnyRow] = {
    "Tensor.__getitem__": _get,
    "Tensor.__len__": Row("self: array", lambda shape: size_value(axes.require_rank(shape, "len", 1)[0])),
    "Tensor.__iter__": ElementRow(
        "self: array", lambda shape: Several(axes.require_rank(shape, "Iteration", 1)[1:], shape[0])
    ),
    "Tensor.item": ElementRow("self: array", subtensors.only_element),
    "Tensor.numpy": Row("self: pattern", lambda shape: shape),
    "Tensor.tolist": ndarray.ROWS["ndarray.tolist"],
    "Tensor.at.set": _SET,
    "Tensor.at.add": _add,
    "Tensor.at.set_elems": _updating(Row("self: array, index: index, elements: value", _set_elems)),
    "Tensor.at.map": _updating(Row("self: array, index: index, f", indexing.index)),
    "Tensor.elems": Row("self: pattern", lambda shape: (product(shape),), family=Family.ELEMS),
    "Tensor.subtensor_elems": Row("self: array, *index: sizes", subtensors.elements_at, family=Family.ELEMS),
    "Tensor.zip": Row(
        "self: pattern, other: pattern", lambda *both: (product(subtensors.zipped(*both)),), None, Family.ELEMS
    ),
    "Tensor.zip_with": TensorRow("self: pattern, other: pattern, f", subtensors.zipped, None),
    "Tensor.map": TensorRow("self: pattern, f", axes.unchanged, None),
    "Tensor.foldl Tensor.foldr": _folding,
    "reshape Tensor.reshape": lambda args, kwargs: _RESHAPE((*args, *kwargs.values()), {}),
    "Tensor.flatten Tensor.ravel": TensorRow("self: pattern", lambda shape: (product(shape),)),
    "Tensor.transpose": TensorRow("self: array, *axes: order", axes.permute),
    "Tensor.swapaxes": TensorRow("self: array, axis1: axis, axis2: axis", axes.swap_axes),
    "squeeze Tensor.squeeze": TensorRow.like("squeeze"),
    "repeat Tensor.repeat": TensorRow("self: array, repeats: picks, axis: axis?", editing.repeat),
    "take Tensor.take": TensorRow("self: array, indices: picks, axis: axis?", indexing.take),
    "Tensor.diagonal": TensorRow.like("diagonal"),
    "Tensor.trace": ElementRow.like("trace", promotion.summed),
    "Tensor.cumsum Tensor.cumprod": TensorRow.like("cumsum", promotion.summed),
    "Tensor.dot": ElementRow.like("dot", promotion.joined),
    "Tensor.prepend": _extending("prepend"),
    "Tensor.append": _extending("append"),
    "Tensor.remove": TensorRow("self: array, index: size, axis: axis = 0", subtensors.remove),
    "sum prod Tensor.sum Tensor.prod": ReductionRow.like("sum", promotion.summed),
    "max min Tensor.max Tensor.min": ReductionRow.like("max"),
    "mean Tensor.mean": ReductionRow(_REDUCED, reductions.reduce, promotion.divided),
    "var std Tensor.var Tensor.std": ReductionRow(f"{_REDUCED}, correction", reductions.reduce, promotion.spread),
    "all any Tensor.all Tensor.any": ReductionRow.like("all", "bool"),
    "count_nonzero": ReductionRow.like("count_nonzero", "int64"),
    "argmax argmin Tensor.argmax Tensor.argmin": ReductionRow.like("argmax", "int64"),
    "Elems.__getitem__": Row("self: value, index: value", _elems_item, takes_case=True),
    "Elems.__len__": Row("self: value", lambda receiver: size_value(_elems_size(receiver))),
    "Elems.__iter__": Row("self: value", _elems_iterate),
}

ATTRIBUTES: dict[str, AnyRow] = {
    **{f"Tensor.{name}": ndarray.ATTRIBUTES[f"ndarray.{name}"] for name in ("shape", "ndim", "size", "dtype")},
    "Tensor.element_strides": Row("self: array", _strides),
    "Tensor.T": TensorRow("self: array", axes.permute),
    "Tensor.mT": TensorRow("self: array", axes.matrix_transpose),
    "Tensor.real Tensor.imag": TensorRow("self: pattern", axes.unchanged, promotion.magnitude),
}
