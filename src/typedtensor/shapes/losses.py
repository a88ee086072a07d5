"""Loss functions, before they are reduced to one number. Names and absent parameters are as in `features`."""

import itertools

from typedtensor.shapes.broadcasting import broadcast, broadcast_to
from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import Dims, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.features import distance, may_equal, take_rank, take_shape, take_size


def elementwise(name: str, shape: Dims, target: Dims, weight: Dims | None = None) -> Dims:
    take_shape(name, weight, "weight", shape)
    return broadcast(shape, target, operation=name)


def refuse_pairing(name: str, shape: Dims, target: Dims) -> Dims:
    """Object to a broadcast that stretches both operands, and so compares every prediction with every target."""
    pairs = list(itertools.zip_longest(reversed(shape), reversed(target), fillvalue=1))
    is_mutual = all(any(pair[side] == 1 != pair[1 - side] for pair in pairs) for side in (0, 1))
    if is_mutual and not may_equal(shape, target):
        result = show(broadcast(shape, target, operation=name))
        message = f"{name} broadcasts its input {show(shape)} and its target {show(target)} to {result}"
        raise ShapeError(message, _squeezing(shape, target))
    return shape


def _squeezing(shape: Dims, target: Dims) -> str | None:
    for role, long, short in ("input", shape, target), ("target", target, shape):
        for axis in reversed(range(len(long))):
            if long[axis] == 1 and may_equal(rest := long[:axis] + long[axis + 1 :], short):
                return f"squeeze({axis}) on the {role} would give {show(rest)}"
    return None


def _take_target(name: str, shape: Dims, target: Dims, wanted: Dims, hint: str | None = None) -> Dims:
    if not may_equal(target, wanted):
        message = f"{name} takes a target {show(wanted)} for its input {show(shape)}, but the target is {show(target)}"
        raise ShapeError(message, hint or _squeezing(wanted if wanted == shape else (), target))
    return tuple(map(merge, wanted, target))


def matching(name: str, shape: Dims, target: Dims, *weights: Dims | None) -> Dims:
    """The target has the input's very shape."""
    shape = _take_target(name, shape, target, shape)
    for weight in weights:
        if weight is not None:
            broadcast_to(weight, shape, f"apply the weight {{}} of {name} to {{}}")
    return shape


def stretching_target(name: str, shape: Dims, target: Dims) -> Dims:
    return broadcast_to(target, shape, f"broadcast the target {{}} of {name} to its input {{}}")


def by_class(name: str, shape: Dims, target: Dims, weight: Dims | None, are_indices: bool = True) -> Dims:
    """The input is `(batch, classes, ...)` or `(classes,)`. The target holds indices, or else probabilities."""
    axis = min(1, len(take_rank(name, shape, 1)) - 1)
    if weight is not None:
        take_size(name, shape, axis, product(weight), "classes")
    wanted = shape[:axis] + shape[axis + 1 :]
    if not are_indices:
        _take_target(name, shape, target, shape)
        return wanted
    if len(shape) == 1 and may_equal(target, (1,)):
        return ()
    hint = None
    if len(shape) > 2 and may_equal(shape[:-1], target):
        hint = "The classes belong on axis 1: movedim(-1, 1) on the input would put them there"
    elif len(target) > 1 and target[1] == 1 and may_equal(target[:1] + target[2:], wanted):
        hint = f"squeeze(1) on the target would give {show(wanted)}"
    return _take_target(name, shape, target, wanted, hint)


def gaussian(name: str, shape: Dims, target: Dims, variance: Dims | None) -> Dims:
    """The variance has the input's shape, or that without its last axis, or with a 1 on one axis."""
    if variance is not None:
        shared = ((*shape[:axis], 1, *shape[axis + 1 :]) for axis in range(len(shape)))
        if not any(may_equal(variance, allowed) for allowed in (shape, shape[:-1], *shared)) and 0 not in variance:
            take_shape(name, variance, "var", shape, shape[:-1])
    return broadcast(shape, target, operation=name)


def ranking(name: str, first: Dims, second: Dims, target: Dims) -> Dims:
    take_rank(name, second, len(first), len(first), "second input")
    take_rank(name, target, len(first), len(first), "target")
    return broadcast(first, second, target, operation=name)


def cosine(name: str, first: Dims, second: Dims, target: Dims) -> Dims:
    rank = len(take_rank(name, target, 0, 1, "target")) + 1
    take_rank(name, first, rank, rank, "first input")
    take_rank(name, second, rank, rank, "second input")
    return broadcast(distance(name, first, second), target, operation=name)


def triplet(name: str, anchor: Dims, positive: Dims, negative: Dims) -> Dims:
    take_rank(name, positive, len(anchor), len(anchor), "positive")
    take_rank(name, negative, len(anchor), len(anchor), "negative")
    return broadcast(distance(name, anchor, positive), distance(name, anchor, negative), operation=name)


def multi_margin(name: str, shape: Dims, target: Dims, weight: Dims | None) -> Dims:
    samples, classes = (1, 1, *take_rank(name, shape, 0, 2))[-2:]
    take_shape(name, weight, "weight", (classes,))
    if len(target) > 1 or differ(product(target), samples):
        _take_target(name, shape, target, shape[:-1])
    return (samples,) if target else ()


def multilabel_margin(name: str, shape: Dims, target: Dims) -> Dims:
    _take_target(name, take_rank(name, shape, 0, 2) or (1,), target or (1,), shape or (1,))
    return shape[:-1]


def multilabel_soft_margin(name: str, shape: Dims, target: Dims, weight: Dims | None) -> Dims:
    axis = len(take_rank(name, shape, 1)) - 1
    terms = broadcast(shape, target, weight or (), operation=name)
    return terms[:axis] + terms[axis + 1 :]


def connectionist(name: str, shape: Dims, targets: Dims | None, *lengths: Dims | None) -> Dims:
    """The input is `(time, batch, classes)` or unbatched, and there is one length of each kind for each sample."""
    batch = take_rank(name, shape, 2, 3)[1:-1]
    if targets is not None and len(take_rank(name, targets, 0, 2, "targets")) == 2:
        take_size(name, targets, 0, product(batch), "samples", role="targets")
    for role, given in zip(("input_lengths", "target_lengths"), lengths, strict=True):
        if given is not None and differ(product(given), product(batch)):
            take_shape(name, given, role, batch)
    return batch
