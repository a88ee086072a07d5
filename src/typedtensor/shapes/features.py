"""Layers of neural networks that work on features or channels: linear maps, norms, embeddings and activations.

Each rule takes the operation's name, which begins its messages so that a layer's name can be put in its place.
A parameter such as a bias is `None` if it is absent or nothing is known of it.
"""

from typedtensor.shapes.axes import count_axes, resolve_axis
from typedtensor.shapes.broadcasting import broadcast, broadcast_to
from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, product, show
from typedtensor.shapes.errors import ShapeError


def take_rank(name: str, shape: Dims, least: int, most: int | None = None, role: str = "input") -> Dims:
    """The shape itself, if it has from `least` to `most` axes."""
    if least <= len(shape) and (most is None or len(shape) <= most):
        return shape
    if most is None:
        wanted = f"at least {count_axes(least)}"
    else:
        wanted = count_axes(most) if least == most else f"{least} {'or' if most == least + 1 else 'to'} {most} axes"
    raise ShapeError(f"{name} takes {wanted}, but its {role} {show(shape)} has {len(shape)}")


def take_size(
    name: str, shape: Dims, axis: int, wanted: Dim, unit: str, setting: str = "", role: str = "input"
) -> Dims:
    """The shape, with the size that an axis must have. `setting` is the argument that sets it, for the hint."""
    axis %= len(shape)
    if not differ(shape[axis], wanted):
        return (*shape[:axis], merge(shape[axis], wanted), *shape[axis + 1 :])
    hints = [f"{setting}={shape[axis]} would fit"] if setting else []
    if wanted != 1 and wanted in shape[1:]:
        order = list(range(len(shape)))
        order.insert(axis, order.pop(shape.index(wanted, 1)))
        hints.append(f"permute{tuple(order)} would give {show(tuple(shape[place] for place in order))}")
    amount = f"{wanted} {unit.removesuffix('s') if wanted == 1 else unit}"
    raise ShapeError(
        f"{name} takes {amount}, but its {role} {show(shape)} has {shape[axis]}", ", or ".join(hints) or None
    )


def take_shape(name: str, shape: Dims | None, role: str, *allowed: Dims) -> None:
    """Demand that an argument has one of these shapes."""
    if shape is not None and not any(may_equal(shape, wanted) for wanted in allowed):
        wanted = " or ".join(map(show, allowed))
        raise ShapeError(f"{name} needs its {role} to be {wanted}, but it is {show(shape)}")


def may_equal(first: Dims, second: Dims) -> bool:
    return len(first) == len(second) and not any(map(differ, first, second))


def divide_evenly(name: str, size: Dim, parts: Dim, what: str) -> Dim:
    """`size // parts`, where no remainder is allowed. `what` follows the size in the message."""
    remainder = size % parts if parts != 0 else 1
    if isinstance(remainder, int) and remainder:
        raise ShapeError(f"{name} cannot divide {size} {what} by {parts}")
    return size // parts


def linear(name: str, shape: Dims, weight: Dims, bias: Dims | None) -> Dims:
    take_rank(name, shape, 1)
    take_rank(name, weight, 1, 2, "weight")
    take_size(name, shape, -1, weight[-1], "features", "in_features")
    result = (*shape[:-1], *weight[:-1])
    if bias is not None and len(weight) == 2:
        broadcast_to(bias, result, f"add the bias {{}} of {name} to {{}}")
    return result


def bilinear(name: str, first: Dims, second: Dims, weight: Dims, bias: Dims | None) -> Dims:
    outputs, left, right = take_rank(name, weight, 3, 3, "weight")
    take_size(name, take_rank(name, first, 1), -1, left, "features", "in1_features", "first input")
    take_size(name, take_rank(name, second, 1), -1, right, "features", "in2_features", "second input")
    take_shape(name, second, "second input", (*first[:-1], right))
    take_shape(name, bias and bias[:1], "bias", (outputs,))
    return broadcast((*map(merge, first[:-1], second), outputs), bias if bias and len(bias) > 1 else (), operation=name)


def embedding(name: str, indices: Dims, weight: Dims) -> Dims:
    return (*indices, take_rank(name, weight, 2, 2, "weight")[1])


def embedding_bag(
    name: str, indices: Dims, weight: Dims, offsets: Dims | None, sample_weights: Dims | None, has_last_offset: bool
) -> Dims:
    """One row for each bag: a row of `indices`, or the stretch of it from one offset to the next."""
    take_rank(name, indices, 1, 2)
    take_shape(name, sample_weights, "per_sample_weights", indices)
    width = take_rank(name, weight, 2, 2, "weight")[1]
    if (offsets is None) != (len(indices) == 2):
        needs = "needs" if offsets is None else "takes no"
        raise ShapeError(f"{name} {needs} offsets when its input is {show(indices)}")
    return (indices[0] if offsets is None else take_rank(name, offsets, 1, 1, "offsets")[0] - has_last_offset, width)


def _per_channel(name: str, shape: Dims, setting: str, *parameters: Dims | None) -> Dims:
    take_rank(name, shape, 2)
    for parameter in parameters:
        if parameter is not None:
            shape = take_size(name, shape, 1, product(parameter), "channels", setting)
    return shape


def _require_several(name: str, shape: Dims, count: Dim, what: str) -> None:
    if count == 1:
        raise ShapeError(f"{name} needs more than 1 value {what}, but its input is {show(shape)}")


def batch_norm(
    name: str, shape: Dims, mean: Dims | None, var: Dims | None, weight: Dims | None, bias: Dims | None, training: bool
) -> Dims:
    if 0 in shape:
        return shape
    shape = _per_channel(name, shape, "num_features", mean, var, weight, bias)
    if training:
        _require_several(name, shape, shape[0] * product(shape[2:]), "per channel when training")
    return shape


def instance_norm(
    name: str, shape: Dims, mean: Dims | None, var: Dims | None, weight: Dims | None, bias: Dims | None, measures: bool
) -> Dims:
    if 0 in shape:
        return shape
    shape = _per_channel(name, shape, "num_features", mean, var, weight, bias)
    if measures:
        _require_several(name, shape, product(shape[2:]), "per channel of each sample")
    return shape


def group_norm(name: str, shape: Dims, groups: Dim, weight: Dims | None, bias: Dims | None) -> Dims:
    shape = _per_channel(name, shape, "num_channels", weight, bias)
    divide_evenly(name, shape[1], groups, f"channels of {show(shape)}")
    return shape


def layer_norm(name: str, shape: Dims, normalized: Dims, weight: Dims | None, bias: Dims | None = None) -> Dims:
    take_rank(name, normalized, 1, role="normalized_shape")
    take_shape(name, weight, "weight", normalized)
    take_shape(name, bias, "bias", normalized)
    if len(normalized) == 1:
        return take_size(name, take_rank(name, shape, 1), -1, normalized[0], "features", "normalized_shape")
    last = shape[-len(normalized) :]
    if not may_equal(last, normalized):
        message = f"{name} takes an input that ends in {show(normalized)}, but its input is {show(shape)}"
        raise ShapeError(message, f"normalized_shape={show(last)} would fit" if last else None)
    return (*shape[: -len(normalized)], *map(merge, last, normalized))


def along(shape: Dims, *axes: int | None) -> Dims:
    """An operation such as softmax, which keeps the shape. A scalar counts as having one axis."""
    for axis in axes:
        if axis is not None:
            resolve_axis(axis, shape or (1,))
    return shape


def gated(name: str, shape: Dims, axis: int) -> Dims:
    """One half of an axis gates the other."""
    axis = resolve_axis(axis, take_rank(name, shape, 1))
    half = divide_evenly(name, shape[axis], 2, f"items on axis {axis} of {show(shape)}")
    return (*shape[:axis], half, *shape[axis + 1 :])


def prelu(name: str, shape: Dims, weight: Dims | None) -> Dims:
    slopes = UNKNOWN if weight is None else product(take_rank(name, weight, 0, 1, "weight"))
    if not differ(slopes, 1):
        return shape
    return take_size(name, take_rank(name, shape, 2), 1, slopes, "channels", "num_parameters")


def one_hot(shape: Dims, classes: Dim) -> Dims:
    return (*shape, UNKNOWN if classes == -1 else classes)


def distance(name: str, first: Dims, second: Dims, keep: bool = False, axis: int = -1) -> Dims:
    """A measure of two operands along one axis of the shape that they broadcast to."""
    shape = broadcast(first, second, operation=name)
    axis = resolve_axis(axis, shape or (1,))
    return (*shape[:axis], *(1,) * keep, *shape[axis + 1 :]) if shape else ()


def all_distances(name: str, shape: Dims) -> Dims:
    """One distance for each pair of rows."""
    rows = take_rank(name, shape, 2, 2)[0]
    return (rows * (rows - 1) // 2,)
