"""Functions that apply a function of the caller's."""

from typedtensor.libraries import AnyRow
from typedtensor.libraries.callbacks import calling_back
from typedtensor.libraries.cases import Unreadable
from typedtensor.libraries.elements import kind, named_by
from typedtensor.libraries.operands import as_array, as_items, as_shape, is_opaque, may_be_any_object
from typedtensor.libraries.row import Row
from typedtensor.shapes.axes import insert_axis, resolve_axis
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Dims, Pattern
from typedtensor.shapes.nesting import fixed
from typedtensor.shapes.sizes import require_sizes
from typedtensor.values.kinds import Array, Items, Value


def _fixed(pattern: Pattern) -> Dims:
    shape = fixed(pattern)
    if shape is None:
        raise Unreadable
    return shape


def _array(value: Value) -> Array:
    if is_opaque(value) or may_be_any_object(value):
        raise Unreadable
    return as_array(value)


def _in_place_of(axis: int, shape: Dims, result: Pattern = (ANY_AXES,)) -> Pattern:
    axis = resolve_axis(axis, shape)
    return (*shape[:axis], *result, *shape[axis + 1 :])


def _along_axis(call: AnyRow, /, axis: Value, arr: Value, args: Items, **keywords: Value) -> Value:
    """What the function makes of one line of the array takes the place of that axis."""
    if not isinstance(axis, int):
        raise Unreadable
    array = _array(arr)
    shape = _fixed(array.shape)
    result = _array(call((Array((shape[resolve_axis(axis, shape)],), array.element), *args.items), keywords))
    return Array(_in_place_of(axis, shape, result.shape), result.element)


def _over_axes(call: AnyRow, /, a: Value, axes: Value) -> Value:
    """Each axis in turn is handed to the function, and put back if that removes it."""
    array = _array(a)
    for named in as_items(axes) or (axes,):
        if not isinstance(named, int):
            raise Unreadable
        rank = len(_fixed(array.shape))
        axis = named + rank if named < 0 else named
        result = _array(call((Array(array.shape, array.element), axis), {}))
        shape = _fixed(result.shape)
        array = Array(shape if len(shape) == rank else insert_axis(shape, axis, 1), result.element)
    return array


def _from_function(call: AnyRow, /, shape: Value, dtype: Value = "float", **keywords: Value) -> Value:
    """The function is called once, with a whole grid of coordinates for each axis."""
    sizes, element = require_sizes(_fixed(as_shape(shape))), named_by(dtype)
    if kind(element) is None or "like" in keywords:
        raise Unreadable
    return call((Array(sizes, element),) * len(sizes), keywords)


_ALONG_AXIS = "func1d, axis: axis, arr: array, *args, **kwargs"

ROWS: dict[str, AnyRow] = {
    "apply_along_axis": calling_back(_ALONG_AXIS, _along_axis, otherwise=Row(_ALONG_AXIS, _in_place_of, None)),
    "apply_over_axes": calling_back(
        "func, a: value, axes: value",
        _over_axes,
        otherwise=Row("func, a: array, axes", lambda shape: (UNKNOWN,) * len(shape), None),
    ),
    "fromfunction": calling_back("function, shape: value, *, dtype, **kwargs", _from_function),
}
