"""Functions that join, split and rearrange tensors. Results share storage wherever NumPy's would."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from typedtensor.runtime.dispatch.routines import by_pieces, with_routine
from typedtensor.runtime.tensors.aliases import AnyTensor, Axis, Data, Int, Ints, Operand, S, T
from typedtensor.runtime.tensors.conversion import to_argument, to_indices
from typedtensor.runtime.tensors.elements import as_gathered
from typedtensor.runtime.tensors.explaining import explained
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.runtime.tensors.wrapping import as_result, as_tensor, compact


@with_routine("joining.concat", by_pieces)
@explained("concat")
def concat(arrays: Sequence[AnyTensor], /, axis: Int | None = 0) -> AnyTensor:
    """The tensors joined along an axis that they have; with `axis=None`, their elements as one vector."""
    return as_gathered(compact(np.concatenate([x._array for x in arrays], axis)), arrays)


@with_routine("joining.stack", by_pieces)
@explained("stack")
def stack(arrays: Sequence[AnyTensor | Operand], /, axis: Int = 0) -> AnyTensor:
    """Tensors of one shape, or numbers, joined along a new axis."""
    operands = [to_argument(x) for x in arrays]
    return as_gathered(compact(np.stack(operands, axis)), operands)


@explained("unstack")
def unstack(x: AnyTensor, /, *, axis: Int = 0) -> tuple[Any, ...]:
    """The subtensors along an axis; for a vector, its elements."""
    return tuple(map(as_result, np.moveaxis(x._array, int(axis), 0)))


@explained("block")
def block(blocks: list[Any], /) -> AnyTensor:
    """A block matrix from a list of rows of tensors. Deeper lists join further axes, as in `numpy.block`."""
    arrays = _block_arrays(blocks)
    return as_gathered(np.block(arrays), _leaves(arrays))


def _block_arrays(blocks: object) -> Any:
    if isinstance(blocks, tuple):
        raise TypeError("block takes nested lists, not tuples")
    return [_block_arrays(item) for item in blocks] if isinstance(blocks, list) else to_argument(blocks)


def _leaves(blocks: object) -> Iterator[object]:
    if isinstance(blocks, list):
        for item in blocks:
            yield from _leaves(item)
    else:
        yield blocks


@explained("broadcast_to")
def broadcast_to(x: Tensor[Any, T], /, shape: Ints) -> Tensor[Any, T]:
    """`x` repeated along new leading axes and those of size 1."""
    return as_tensor(np.broadcast_to(x._array, to_indices(shape)))


@explained("broadcast_arrays")
def broadcast_arrays(*arrays: AnyTensor) -> tuple[AnyTensor, ...]:
    """Each tensor in the shape that they all broadcast to."""
    shape = np.broadcast_shapes(*[x._array.shape for x in arrays])
    return tuple([x if x._array.shape == shape else as_tensor(np.broadcast_to(x._array, shape)) for x in arrays])


@explained("expand_dims")
def expand_dims(x: Tensor[Any, T], /, axis: Axis = 0) -> Tensor[Any, T]:
    """With new axes of size 1 at these positions of the result."""
    return as_tensor(np.expand_dims(x._array, axis))


@explained("permute_dims")
def permute_dims(x: Tensor[Any, T], /, axes: Sequence[Int]) -> Tensor[Any, T]:
    """The axes in the given order."""
    return as_tensor(x._array.transpose(axes))


@explained("moveaxis")
def moveaxis(x: Tensor[Any, T], source: Axis, destination: Axis, /) -> Tensor[Any, T]:
    """With some axes moved, and the others in their old order."""
    return as_tensor(np.moveaxis(x._array, source, destination))


@explained("flip")
def flip(x: Tensor[S, T], /, axis: Axis | None = None) -> Tensor[S, T]:
    """Reversed along some axes; by default along all."""
    return as_tensor(np.flip(x._array, to_indices(axis)))


@explained("roll")
def roll(x: Tensor[S, T], /, shift: Axis, axis: Axis | None = None) -> Tensor[S, T]:
    """Shifted along some axes, with what leaves one end entering the other."""
    return as_tensor(np.roll(x._array, shift, axis))


@explained("tile")
def tile(x: Tensor[Any, T], repetitions: Ints, /) -> Tensor[Any, T]:
    """The whole of `x` repeated along each axis."""
    return as_tensor(np.tile(x._array, to_indices(repetitions)))


@explained("take_along_axis")
def take_along_axis(x: Tensor[Any, T], indices: Data, /, axis: Int = -1) -> Tensor[Any, T]:
    """For each lane along `axis`, the elements at that lane's indices, as `argsort` gives them."""
    return as_tensor(np.take_along_axis(x._array, to_argument(indices), int(axis)))
