"""`np.asarray(t)`, `np.array(t)`, `t.numpy()` and `t.tolist()`."""

import numpy as np

from typedtensor.compiler.native.routines.allocation import allocate_array
from typedtensor.compiler.native.routines.c_api import PyArray_NewFromDescr, PyArray_SetBaseObject, PyList_New
from typedtensor.compiler.native.routines.objects import (
    FLOAT32,
    KIND_DTYPES,
    TRUE,
    discard,
    is_only_keyword,
    new_element,
    owned,
)
from typedtensor.compiler.native.routines.views import copy_in_row_major_order, is_row_major, view_tensor
from typedtensor.compiler.native.routines.words import DECLINED, NULL, VIEW_WORDS, Word, stack_words


def to_array(args: Word, count: Word, keywords: Word) -> Word:
    """`__array__()` and `__array__(copy=True)`."""
    view = stack_words(VIEW_WORDS)
    if count != 1 or not view_tensor(args[0], view):
        return DECLINED
    if not keywords:
        return _read_only_view(args[0], view)
    if not is_only_keyword(keywords, "copy") or args[1] != TRUE or not is_row_major(view):
        return DECLINED
    copy = allocate_array(view)
    if copy:
        copy_in_row_major_order(view, copy.data)
    return copy


def to_view(args: Word, count: Word, keywords: Word) -> Word:
    return DECLINED if keywords else to_array(args, count, keywords)


def _read_only_view(tensor: Word, view: Word) -> Word:
    """Its base is the tensor, which has no buffer, so NumPy refuses to make it writable."""
    dtype = owned(KIND_DTYPES.tuple_items[view.kind])
    array = PyArray_NewFromDescr(np.ndarray, dtype, view.axes, view.shape, view.steps, view.start, 0, NULL)
    if array:
        PyArray_SetBaseObject(array, owned(tensor))  # It cannot fail for a new array.
    return array


def to_list(args: Word, count: Word, keywords: Word) -> Word:
    view = stack_words(VIEW_WORDS)
    # In a list a float32 is a Python float, which `new_element` does not make of it.
    if count != 1 or keywords or not view_tensor(args[0], view) or not view.axes or view.kind == FLOAT32:
        return DECLINED
    return _list_along(0, view, view.start)


def _list_along(axis: Word, view: Word, address: Word) -> Word:
    result = PyList_New(view.shape[axis])
    if not result:
        return NULL
    is_last = axis + 1 == view.axes
    for place in range(view.shape[axis]):
        item = new_element(address, view.kind) if is_last else _list_along(axis + 1, view, address)
        if not item:
            return discard(result, NULL)
        result.list_items[place] = item
        address += view.steps[axis]
    return result
