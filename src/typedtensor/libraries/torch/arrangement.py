"""Laying a tensor's elements out in another shape."""

from collections.abc import Callable, Mapping, Sequence
from typing import Final

from typedtensor.libraries.cases import Case
from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.elements import EACH
from typedtensor.libraries.readers import read_shape, read_tensors
from typedtensor.libraries.row import Result
from typedtensor.libraries.torch.elements import COMPLEX_FLOAT, FLOAT
from typedtensor.libraries.torch.row import TorchRow, overloaded
from typedtensor.libraries.torch.tensor import shape_value
from typedtensor.shapes import axes, creation, editing
from typedtensor.shapes.axes import count_axes, insert_axis, replace_axis, require_rank, resolve_axes, resolve_axis
from typedtensor.shapes.broadcasting import broadcast, broadcast_to
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Dim, Dims, Pattern, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.indexing import Picks
from typedtensor.shapes.linalg import diagonal
from typedtensor.shapes.reshaping import flatten, reshape
from typedtensor.shapes.sizes import exceeds, is_inferred, magnitude, require_sizes, same_size
from typedtensor.values.kinds import Array, DType, Items, Value


def _reshape(shape: Dims, target: Dims) -> Dims:
    require_sizes(1 if size == -1 else size for size in target)
    return reshape(shape, target)


class _View(TorchRow):
    """`view` also takes a dtype, which may resize the last axis."""

    def __call__(self, args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
        dtype = args[1] if len(args) == 2 else kwargs.get("dtype")
        if not isinstance(dtype, DType):
            return super().__call__(args, kwargs)
        return _REINTERPRET(args[:1], {"dtype": dtype})


def _flatten(shape: Dims, start: int, end: int) -> Dims:
    first, last = resolve_axis(start, shape or (1,)), resolve_axis(end, shape or (1,))
    if first > last:
        raise ShapeError(f"Cannot flatten {show(shape)} from axis {start} to axis {end}, which comes before it")
    return (*shape[:first], product(shape[first : last + 1]), *shape[last + 1 :])


def unflatten(shape: Dims, axis: int, sizes: Dims) -> Dims:
    size = shape[resolve_axis(axis, shape)]
    try:
        return replace_axis(shape, axis, *_reshape((size,), require_rank(sizes, "unflatten", 1)))
    except ShapeError:
        raise ShapeError(f"Cannot unflatten axis {axis} of {show(shape)} to {show(sizes)}") from None


def _squeeze(shape: Dims, named: Sequence[int] | None) -> Pattern:
    """An axis of another size than 1 stays. Where that is not known, only the axes on either side are."""
    if named is None:
        return axes.squeeze(shape)
    chosen = [axis for axis in resolve_axes(named, shape or (1,)) if shape]
    doubtful = [axis for axis in chosen if shape[axis] != 1 and not differ(shape[axis], 1)]
    kept = [(axis, size) for axis, size in enumerate(shape) if axis not in chosen or size != 1]
    if not doubtful:
        return tuple(size for _, size in kept)
    before = (size for axis, size in kept if axis < min(doubtful))
    return (*before, ANY_AXES, *(size for axis, size in kept if axis > max(doubtful)))


def _transpose(shape: Dims, first: int, second: int) -> Dims:
    return axes.swap_axes(shape or (1,), first, second)[: len(shape)]


def _expand(shape: Dims, target: Dims) -> Dims:
    """-1 keeps a size. So may one that is not known, but only an axis of size 1 could tell."""
    added = len(target) - len(shape)
    if added >= 0:
        kept = zip(shape, target[added:], strict=True)
        target = (*target[:added], *(own if size == -1 or _is_kept(own, size) else size for own, size in kept))
    return broadcast_to(shape, require_sizes(target), "expand {} to {}")


def _is_kept(own: Dim, wanted: Dim) -> bool:
    return (wanted is UNKNOWN or is_inferred(wanted)) and differ(own, 1) and not differ(own, wanted)


def _repeat(shape: Dims, counts: Dims) -> Dims:
    if len(counts) < len(shape):
        raise ShapeError(f"Cannot repeat {show(shape)} by {show(counts)}: it has {count_axes(len(shape))}")
    return editing.tile(shape, counts)


def _repeat_interleave(shape: Dims, repeats: Picks | None, axis: int | None, total: Dim | None) -> Dims:
    if repeats is None:
        return (UNKNOWN,)
    result = editing.repeat(shape, repeats, axis)
    return result if total is None else replace_axis(result, axis or 0, total)


def _unfold(shape: Dims, axis: int, size: Dim, step: Dim) -> Dims:
    length = (shape or (1,))[resolve_axis(axis, shape or (1,))]
    if exceeds(size, length) or exceeds(1, step):
        raise ShapeError(f"Cannot slide a window of {size} by steps of {step} over axis {axis} of {show(shape)}")
    return (*(shape and replace_axis(shape, axis, (length - size) // step + 1)), size)


def _flip(shape: Dims, named: Sequence[int] | None) -> Dims:
    resolve_axes(named or (), shape or (1,))
    return shape


def _roll(shape: Dims, shifts: Dims, named: Sequence[int] | None) -> Dims:
    same_size(len(shifts), len(named or (0,)), "roll {}", shape, what="the numbers of shifts and axes")
    return shape if 0 in shape else axes.unchanged(shape, named)


def _diagonal_embedding(shape: Dims, offset: Dim, first: int, second: int) -> Dims:
    size = require_rank(shape, "diag_embed", 1)[-1] + magnitude(offset)
    return axes.move_axes((*shape[:-1], size, size), (-2, -1), (first, second))


def _as_complex(shape: Dims) -> Dims:
    same_size(require_rank(shape, "view_as_complex", 1)[-1], 2, "view {} as complex", shape, what="last sizes")
    return shape[:-1]


def _at_least(rule: Callable[[Dims], Dims]) -> TorchRow:
    def each(tensors: Items, case: Case) -> Result:
        shapes = list(map(rule, read_tensors(tensors, case)))
        return shapes[0] if len(tensors.items) == 1 and isinstance(tensors.items[0], Array) else shapes

    return TorchRow("*tensors: value", each, None, takes_case=True)


_REINTERPRET: Final = TorchRow("input: data", lambda shape: shape and (*shape[:-1], UNKNOWN))
_RESHAPE: Final = TorchRow("input: data, *shape: sizes", _reshape)
_SQUEEZE: Final = TorchRow("input: data, dim: axes?", _squeeze)
_SQUEEZE_SEVERAL: Final = TorchRow("input: data, *dims: order", _squeeze)

SHARED: dict[str, AnyRow] = {
    "reshape": _RESHAPE,
    "flatten": TorchRow("input: data, start_dim: axis = 0, end_dim: axis = -1", _flatten),
    "ravel": TorchRow("input: data", flatten),
    "unflatten": TorchRow("input: data, dim: axis, sizes: shape", unflatten),
    "squeeze squeeze_ squeeze_copy": overloaded(lambda args, _: _SQUEEZE_SEVERAL if len(args) > 2 else _SQUEEZE),
    "unsqueeze unsqueeze_ unsqueeze_copy": TorchRow(
        "input: data, dim: axis", lambda shape, axis: insert_axis(shape, axis, 1)
    ),
    "permute permute_copy": TorchRow(
        "input: data, *dims: order", lambda shape, order: axes.permute(shape, order or ())
    ),
    "transpose transpose_ transpose_copy swapdims swapdims_": TorchRow(
        "input: data, dim0: axis, dim1: axis", _transpose
    ),
    "swapaxes swapaxes_": TorchRow("input: data, axis0: axis, axis1: axis", _transpose),
    "t t_ t_copy": TorchRow("input: data", lambda shape: require_rank(shape, "t", 0, 2)[::-1]),
    "adjoint": TorchRow("input: data", lambda shape: shape and axes.matrix_transpose(shape)),
    "movedim moveaxis": TorchRow(
        "input: data, source: axes, destination: axes",
        lambda shape, *places: axes.move_axes(shape or (1,), *places)[: len(shape)],
    ),
    "rot90": TorchRow("input: data, k: turns = 1, dims: axes = (0,1)", axes.rotate),
    "flip": TorchRow("input: data, *dims: order", _flip),
    "fliplr": TorchRow("input: data", lambda shape: require_rank(shape, "fliplr", 2)),
    "flipud": TorchRow("input: data", lambda shape: require_rank(shape, "flipud", 1)),
    "roll": TorchRow("input: data, shifts: shape, dims: axes?", _roll),
    "broadcast_to expand_copy": TorchRow("input: data, *shape: sizes", _expand),
    "tile": TorchRow("input: data, *shape: sizes", editing.tile),
    "repeat_interleave": TorchRow(
        "input: data, repeats: picks?, dim: axis?, *, output_size: size?", _repeat_interleave
    ),
    "unfold unfold_copy": TorchRow("input: data, dimension: axis, size: size, step: size", _unfold),
    "tril triu tril_ triu_": TorchRow("input: data, diagonal", lambda shape: require_rank(shape, "A triangle", 2)),
    "diag": TorchRow("input: data, diagonal: size = 0", creation.diag),
    "diagflat": TorchRow("input: data, offset: size = 0", creation.diagonal_matrix),
    "diagonal diagonal_copy": TorchRow("input: data, offset: size = 0, dim1: axis = 0, dim2: axis = 1", diagonal),
    "diag_embed": TorchRow("input: data, offset: size = 0, dim1: axis = -2, dim2: axis = -1", _diagonal_embedding),
    "as_strided as_strided_ as_strided_copy": TorchRow(
        "input: pattern, size: shape, stride, storage_offset", lambda _, shape: require_sizes(shape)
    ),
    "as_strided_scatter": TorchRow("input: pattern, src, size, stride, storage_offset", axes.unchanged),
}
FUNCTIONS: dict[str, AnyRow] = {
    "view_copy": _RESHAPE,
    "resize_as_": TorchRow("input: pattern, the_template: condition", lambda _, shape: shape),
    "view_as_real": TorchRow("input: pattern", lambda shape: (*shape, 2), FLOAT),
    "view_as_complex": TorchRow("input: data", _as_complex, COMPLEX_FLOAT),
    "atleast_1d": _at_least(lambda shape: axes.pad_rank(shape, 1)),
    "atleast_2d": _at_least(lambda shape: axes.pad_rank(shape, 2)),
    "atleast_3d": _at_least(axes.at_least_3d),
    "broadcast_tensors": TorchRow("*tensors: operands", lambda shapes: [broadcast(*shapes)] * len(shapes), EACH),
    "broadcast_shapes": TorchRow(
        "*shapes: value",
        lambda shapes, case: shape_value(broadcast(*(read_shape(shape, case) for shape in shapes.items))),
        takes_case=True,
    ),
}
METHODS: dict[str, AnyRow] = {
    "view": _View(_RESHAPE.signature, _reshape),
    "view_as reshape_as": TorchRow("input: data, other: condition", reshape),
    "expand": TorchRow("input: data, *shape: sizes", _expand),
    "expand_as": TorchRow("input: data, other: condition", _expand),
    "repeat": TorchRow("input: data, *shape: sizes", _repeat),
    "resize_": TorchRow("input: pattern, *shape: sizes", lambda _, shape: require_sizes(shape)),
    "resize_as_": TorchRow("input: pattern, tensor: condition", lambda _, shape: shape),
    "sum_to_size": TorchRow(
        "input: data, *shape: sizes", lambda shape, target: broadcast_to(target, shape, "sum {1} to {0}")[:0] + target
    ),
}
