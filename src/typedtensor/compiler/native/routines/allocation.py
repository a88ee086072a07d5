"""New tensors and ndarrays in the shape of a view. Each function returns `NULL` if memory has run out."""

import numpy as np

from typedtensor.compiler.native.routines.c_api import Py_DecRef, PyArray_NewFromDescr, PyType_GenericAlloc, new_tensor
from typedtensor.compiler.native.routines.objects import KIND_DTYPES, owned
from typedtensor.compiler.native.routines.views import copy_in_row_major_order, count_elements, element_size
from typedtensor.compiler.native.routines.words import NULL, Word
from typedtensor.runtime.dispatch.sizes import MOST_AXES, MOST_COPIED
from typedtensor.runtime.tensors.tensor import Tensor

_POOLS: Word = [None] * 2 * (MOST_COPIED + 1)
"""For each size in words, the last two packed tensors. `new_tensor` fills one again if nothing else refers to it."""


def allocate_tensor(view: Word) -> Word:
    """A row-major tensor for the caller to fill at `elements_of` it. This may run the garbage collector."""
    count = count_elements(view)
    if count > MOST_COPIED or view.axes > MOST_AXES:
        return tensor_of(allocate_array(view))
    form = view.kind | view.axes << 4
    for axis in range(view.axes):
        form |= view.shape[axis] << 8 + 10 * axis
    words = count * element_size(view.kind) + 7 >> 3
    tensor = new_tensor(Tensor, form, 8 + 8 * words, _POOLS.list_items + 16 * words)
    if tensor:
        tensor.packed.form = form  # One from the pool may have had another shape.
    return tensor


def elements_of(tensor: Word) -> Word:
    return tensor.packed.elements if tensor.packed else tensor.array.data


def allocate_array(view: Word) -> Word:
    dtype = owned(KIND_DTYPES.tuple_items[view.kind])
    return PyArray_NewFromDescr(np.ndarray, dtype, view.axes, view.shape, NULL, NULL, 0, NULL)


def tensor_of(array: Word) -> Word:
    """The tensor of an ndarray, or of `NULL`. It takes over the reference."""
    tensor = array and PyType_GenericAlloc(Tensor, 0)
    if tensor:
        tensor.array = array
    else:
        Py_DecRef(array)
    return tensor


def copy_to_tensor(view: Word) -> Word:
    tensor = allocate_tensor(view)
    if tensor:
        copy_in_row_major_order(view, elements_of(tensor))
    return tensor
