"""Functions that reshape, reorder, join, split and extend arrays."""

from collections.abc import Callable, Sequence
from functools import partial

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.libraries.elements import EACH, kind, promoted
from typedtensor.libraries.generalise import size_value
from typedtensor.libraries.numpy.matrices import unless_matrix
from typedtensor.libraries.operands import MOST_ITEMS, as_array
from typedtensor.libraries.readers import read_array, read_data, read_shape
from typedtensor.libraries.row import Result, Row, Several
from typedtensor.shapes import axes, editing, joining
from typedtensor.shapes.broadcasting import broadcast, broadcast_to
from typedtensor.shapes.dims import UNKNOWN, Dims, Pattern
from typedtensor.shapes.indexing import IndexItem, Picks
from typedtensor.shapes.reshaping import flatten, reshape
from typedtensor.shapes.sizes import require_sizes
from typedtensor.values.kinds import Array, Items, Repeated, Value


def _each(rule: Callable[[Dims], Dims]) -> Row:
    """A function of any number of arrays that gives one array for one, and a tuple for more."""
    return Row("*arys: operands", lambda shapes: rule(shapes[0]) if len(shapes) == 1 else list(map(rule, shapes)), EACH)


def _join(signature: str, rule: Callable[..., Dims]) -> AnyRow:
    return unless_matrix(Row(signature, rule, promoted))


def _squeeze(shape: Dims, named: Sequence[int] | None) -> Pattern:
    # A scalar may be squeezed along axis 0 or -1.
    return () if not shape and named in ((0,), (-1,)) else axes.squeeze(shape, named)


def _split(shape: Dims, cuts: Picks, axis: int, evenly: bool = True) -> Result:
    """Into so many parts, or at the given positions."""
    unknown_part = axes.replace_axis(shape, axis, UNKNOWN)
    if cuts.shape[:1] == (0,):
        return [shape]
    if axes.require_rank(cuts.shape, "The positions of a split", 0, 1):
        return joining.split_at(shape, cuts.known, axis) if cuts.is_known else Several(unknown_part, cuts.shape[0] + 1)
    count = cuts.total
    if isinstance(count, int) and count <= MOST_ITEMS:
        if evenly:
            return [joining.split_evenly(shape, count, axis)] * count
        return joining.split_nearly_evenly(shape, count, axis)
    return Several(joining.split_evenly(shape, count, axis) if evenly else unknown_part, count)


def _split_along(name: str, least_rank: int, axis: int) -> Row:
    def rule(shape: Dims, cuts: Picks) -> Result:
        return _split(axes.require_rank(shape, name, least_rank), cuts, min(axis, len(shape) - 1))

    return Row("ary: array, indices_or_sections: picks", rule, is_list=True)


def _unstack(shape: Dims, axis: int) -> Result:
    return Several(axes.replace_axis(shape, axis), shape[axis])


def _roll(shape: Dims, shifts: Dims, named: Sequence[int] | None) -> Dims:
    broadcast(axes.require_rank(shifts, "The shifts of roll", 0, 1), (len(named or [0]),), operation="roll")
    return axes.unchanged(shape, named)


def _flip(shape: Dims, named: Sequence[int] | None) -> Dims:
    axes.resolve_axes(named, shape)
    return shape


def _broadcast_shapes(shapes: Items, case: Case) -> Value:
    result = broadcast(*(read_shape(shape, case) for shape in shapes.items), operation="broadcast_shapes")
    return Items(tuple(map(size_value, result)))


def _insert(array: Value, where: IndexItem, values: Value, axis: int | None, case: Case) -> Dims:
    if kind(as_array(array).element) is None and isinstance(values, (Items, Repeated)):
        raise Unreadable  # A sequence may be a single record.
    return editing.insert(read_array(array, case), where, read_data(values, case), axis)


def _trim_zeros(data: Value, named: Sequence[int] | None, case: Case) -> Dims:
    if not isinstance(data, Array):
        raise Unreadable  # A list stays a list.
    shape = case.expand(data.shape)
    trimmed = axes.resolve_axes(named, shape)
    return tuple(UNKNOWN if axis in trimmed else size for axis, size in enumerate(shape))


_JOINED = "*, dtype, casting"
_SPLIT = "ary: array, indices_or_sections: picks, axis: axis = 0"

ROWS: dict[str, AnyRow] = {
    "reshape": Row("a: array, shape: shape, order, *, copy", reshape),
    "ndarray.reshape": Row("self: array, *shape: sizes, order, copy", reshape),
    "ravel ndarray.ravel ndarray.flatten": Row("a: data, order", flatten),
    "resize": Row("a: data, new_shape: shape", lambda _, shape: require_sizes(shape)),
    "transpose permute_dims": Row("a: array, axes: axes?", axes.permute),
    "ndarray.transpose": Row("self: array, *axes: order", axes.permute),
    "matrix_transpose linalg.matrix_transpose": Row("x: array", axes.matrix_transpose),
    "swapaxes ndarray.swapaxes": Row("a: array, axis1: axis, axis2: axis", axes.swap_axes),
    "moveaxis": Row("a: array, source: axes, destination: axes", axes.move_axes),
    "rollaxis": Row("a: array, axis: axis, start: axis = 0", axes.roll_axis),
    "rot90": Row("m: array, k: turns = 1, axes: axes = (0,1)", axes.rotate),
    "expand_dims": Row("a: data, axis: axes", axes.expand_dims),
    "squeeze ndarray.squeeze": Row("a: array, axis: axes?", _squeeze),
    "atleast_1d": _each(partial(axes.pad_rank, rank=1)),
    "atleast_2d": _each(partial(axes.pad_rank, rank=2)),
    "atleast_3d": _each(axes.at_least_3d),
    "flip": Row("m: array, axis: axes?", _flip),
    "fliplr": Row("m: array", lambda shape: axes.require_rank(shape, "fliplr", 2)),
    "flipud": Row("m: array", lambda shape: axes.require_rank(shape, "flipud", 1)),
    "roll": Row("a: array, shift: condition, axis: axes?", _roll),
    "broadcast_to": Row("array: data, shape: shape, subok", lambda shape, to: broadcast_to(shape, require_sizes(to))),
    "broadcast_arrays": Row(
        "*args: operands, subok", lambda shapes: [broadcast(*shapes, operation="broadcast_arrays")] * len(shapes), EACH
    ),
    "broadcast_shapes": Row("*args: value", _broadcast_shapes, takes_case=True),
    "concatenate concat": _join(f"arrays: arrays, axis: axis? = 0, out, {_JOINED}", joining.concat),
    "stack": Row(f"arrays: arrays, axis: axis = 0, out, {_JOINED}", joining.stack, promoted),
    "vstack row_stack": _join(f"tup: arrays, {_JOINED}", joining.vstack),
    "hstack": _join(f"tup: arrays, {_JOINED}", joining.hstack),
    "dstack": Row("tup: arrays", joining.dstack, promoted),
    "column_stack": _join("tup: arrays", joining.column_stack),
    "block": Row("arrays: blocks", joining.block, promoted),
    "append": _join("arr: data, values: data, axis: axis?", lambda a, b, axis: joining.concat([a, b], axis, "append")),
    "split": Row(_SPLIT, _split, is_list=True),
    "array_split": Row(_SPLIT, partial(_split, evenly=False), is_list=True),
    "vsplit": _split_along("vsplit", least_rank=2, axis=0),
    "hsplit": _split_along("hsplit", least_rank=1, axis=1),
    "dsplit": _split_along("dsplit", least_rank=3, axis=2),
    "unstack": Row("x: array, *, axis: axis = 0", _unstack),
    "repeat ndarray.repeat": Row("a: array, repeats: picks, axis: axis?", editing.repeat),
    "tile": Row("A: data, reps: shape", editing.tile),
    "pad": Row("array: data, pad_width: widths, mode, **kwargs", editing.pad),
    "delete": Row("arr: array, obj: positions, axis: axis?", editing.delete),
    "insert": Row("arr: content, obj: positions, values: value, axis: axis?", _insert, takes_case=True),
    "trim_zeros": Row("filt: content, trim, axis: axes?", _trim_zeros, takes_case=True),
    "packbits": Row("a: data, axis: axis?, bitorder", editing.pack_bits, "uint8"),
    "unpackbits": Row("a: data, axis: axis?, count: size?, bitorder", editing.unpack_bits, "uint8"),
    "lib.stride_tricks.sliding_window_view": Row(
        "x: data, window_shape: shape, axis: axes?, *, subok, writeable", editing.sliding_windows
    ),
    "lib.stride_tricks.as_strided": Row(
        "x: data, shape: shape?, strides, subok, writeable, *, check_bounds",
        lambda own, shape: own if shape is None else require_sizes(shape),
    ),
}
