"""Reading and writing by arrays of indices. NumPy's general indexing is slow where whole short rows are meant."""

import math
from typing import Any, Final

import numpy as np

from typedtensor.runtime.dispatch.routines import by_elements, with_routine
from typedtensor.runtime.tensors.aliases import NDArray

_MOST_COLUMNS: Final = 8
"""`np.add.at` is fast only on vectors, so rows up to this length are added a column at a time."""


def gather(array: NDArray, positions: NDArray) -> Any:
    """`array[positions]`."""
    # `take` would first copy the whole of a strided array.
    is_rows = positions.dtype.kind == "i" and positions.ndim and array.ndim and array.size and array.flags.c_contiguous
    return array.take(positions, 0) if is_rows else array[positions]


def scatter(array: NDArray, index: Any, values: NDArray, adds: bool) -> NDArray:
    """A copy of `array` with `values`, which have its dtype, set or added at `index`."""
    parts = index if type(index) is tuple else (index,)
    are_positions = all(type(part) is np.ndarray and part.dtype.kind == "i" and part.ndim for part in parts)
    if not (are_positions and 0 < len(parts) <= array.ndim and array.size) or array.dtype.hasobject:
        return scatter_anywhere(array, index, values, adds)
    leading, row = array.shape[: len(parts)], array.shape[len(parts) :]
    try:
        positions = np.ravel_multi_index(parts, leading) if parts[1:] else parts[0]
    except ValueError:  # A position is negative or out of range, or the parts do not broadcast.
        return scatter_anywhere(array, index, values, adds)
    width = math.prod(row)
    rows = np.ascontiguousarray(_spread(values, positions.shape + row)).reshape(-1, width)
    flat = np.ascontiguousarray(positions, np.int64).reshape(-1)
    return scatter_rows(rows, flat, array.reshape(-1, width), adds).reshape(array.shape)


def scatter_anywhere(array: NDArray, index: Any, values: NDArray, adds: bool) -> NDArray:
    """The same for any index."""
    result = array.copy()
    if adds:
        # `np.add.at` of NumPy 2.4 reads past the end of values that it has to broadcast.
        np.add.at(result, index, _spread(values, np.shape(array[index])))
        return result
    if array.dtype.hasobject and not isinstance(array[index], np.ndarray):
        # NumPy would store the whole array of values as the one selected object.
        values = values.reshape(())[()] if not values.ndim else np.broadcast_to(values, ())
    result[index] = values
    return result


def _spread(values: NDArray, shape: tuple[int, ...]) -> NDArray:
    """The values in this shape, broadcast as in an assignment."""
    if values.shape == shape:
        return values
    spread = np.empty(shape, values.dtype)
    spread[...] = values
    return spread


@with_routine("scattering.scatter_rows", by_elements)
def scatter_rows(rows: NDArray, positions: NDArray, matrix: NDArray, adds: bool) -> NDArray:
    """A copy of `matrix` with each row set or added at its position, in order."""
    result = matrix.copy()
    if not adds:
        result[positions] = rows
    elif matrix.shape[1] > _MOST_COLUMNS:
        np.add.at(result, positions, rows)
    else:
        for column in range(matrix.shape[1]):
            np.add.at(result[:, column], positions, rows[:, column])
    return result
