"""Views: where the elements of a tensor or ndarray lie, described on the stack.

A view has the address `start`, the `kind` of its elements, its number of `axes`, and for each axis a size in `shape`
and a distance in bytes in `steps`. It owns nothing, and it is never empty.
"""

import sys
from typing import Final

import numpy as np

from typedtensor.compiler.native.routines.c_api import memmove
from typedtensor.compiler.native.routines.objects import BOOL, FLOAT32, FLOAT64, INT64
from typedtensor.compiler.native.routines.words import MOST_VIEW_AXES, NULL, VIEW_WORDS, Word, stack_words
from typedtensor.runtime.dispatch.sizes import MOST_COPIED
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.runtime.tensors.unit_vector import UnitVector

_SWAPPED: Final = ord(">" if sys.byteorder == "little" else "<")
_FLOAT64_LETTER, _FLOAT32_LETTER, _INT64_LETTER, _BOOL_LETTER = (
    ord(np.dtype(cls).char) for cls in (float, np.float32, np.int64, bool)
)


def view_tensor(tensor: Word, view: Word) -> Word:
    """Describe a tensor in `view`, and say whether that was possible. A user's subclass may behave otherwise."""
    if tensor.cls is not Tensor and tensor.cls is not UnitVector:
        return False
    packed = tensor.packed
    if not packed:
        return tensor.array and view_array(tensor.array, view)
    view.start = packed.elements
    view.kind = packed.form & 15
    view.axes = packed.form >> 4 & 15
    for axis in range(view.axes):
        view.shape[axis] = packed.form >> 8 + 10 * axis & 1023
    lay_out_rows(view)
    return True


def view_array(array: Word, view: Word) -> Word:
    """The same for an ndarray."""
    if array.cls is not np.ndarray or array.rank > MOST_VIEW_AXES:
        return False
    view.start = array.data
    view.kind = _kind_of(array.dtype)
    view.axes = array.rank
    for axis in range(array.rank):
        if not array.sizes[axis]:
            return False
        view.shape[axis] = array.sizes[axis]
        view.steps[axis] = array.strides[axis]
    return view.kind


def view_either(value: Word, view: Word) -> Word:
    return view_array(value, view) if value.cls is np.ndarray else view_tensor(value, view)


def _kind_of(dtype: Word) -> Word:
    if dtype.byte_order == _SWAPPED:
        return 0
    if dtype.letter == _FLOAT64_LETTER:
        return FLOAT64
    if dtype.letter == _INT64_LETTER:
        return INT64
    return FLOAT32 if dtype.letter == _FLOAT32_LETTER else BOOL if dtype.letter == _BOOL_LETTER else 0


def element_size(kind: Word) -> Word:
    return 1 if kind == BOOL else 4 if kind == FLOAT32 else 8


def count_elements(view: Word) -> Word:
    count = 1
    for axis in range(view.axes):
        count *= view.shape[axis]
    return count


def lay_out_rows(view: Word) -> None:
    """Give a view the steps of row-major order."""
    step = element_size(view.kind)
    axis = view.axes
    while axis:
        axis -= 1
        view.steps[axis] = step
        step *= view.shape[axis]


def is_row_major(view: Word) -> Word:
    step = element_size(view.kind)
    axis = view.axes
    while axis:
        axis -= 1
        if view.steps[axis] != step and view.shape[axis] != 1:
            return False
        step *= view.shape[axis]
    return True


def is_same(first: Word, second: Word, count: Word) -> Word:
    """Whether two runs of words, such as shapes, are equal."""
    place = 0
    while place < count and first[place] == second[place]:
        place += 1
    return place == count


def have_one_shape(first: Word, second: Word) -> Word:
    return first.axes == second.axes and is_same(first.shape, second.shape, first.axes)


def copy_view(source: Word, copy: Word) -> None:
    """Copy the description, not the elements."""
    memmove(copy, source, 8 * VIEW_WORDS)


def copy_elements(source: Word, target: Word, target_steps: Word) -> None:
    """Copy a view's elements to those that lie at the address `target`, with these steps."""
    if source.axes:
        _copy_along(0, source, source.start, target, target_steps)
    else:
        memmove(target, source.start, element_size(source.kind))


def _copy_along(axis: Word, view: Word, source: Word, target: Word, target_steps: Word) -> None:
    source_step = view.steps[axis]
    target_step = target_steps[axis]
    size = element_size(view.kind) if axis + 1 == view.axes else 0
    for _ in range(view.shape[axis]):
        if size == 8:
            target[0] = source[0]
        elif size == 4:
            target.half_word = source.half_word
        elif size == 1:
            target.byte = source.byte
        else:
            _copy_along(axis + 1, view, source, target, target_steps)
        source += source_step
        target += target_step


def copy_in_row_major_order(source: Word, target: Word) -> None:
    if is_row_major(source):
        memmove(target, source.start, count_elements(source) * element_size(source.kind))
        return
    ordered = stack_words(VIEW_WORDS)
    copy_view(source, ordered)
    lay_out_rows(ordered)
    copy_elements(source, target, ordered.steps)


def row_major_elements(view: Word, scratch: Word) -> Word:
    """The elements in place, or copied to `scratch`, which has `MOST_COPIED` words. `NULL` if neither will do."""
    if is_row_major(view):
        return view.start
    if count_elements(view) > MOST_COPIED:
        return NULL
    copy_in_row_major_order(view, scratch)
    return scratch
