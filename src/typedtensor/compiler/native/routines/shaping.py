"""Small tensors of a given shape: `zeros`, `ones`, `eye` and `reshape`."""

import struct
from typing import Final

from typedtensor.compiler.native.routines.allocation import allocate_tensor, copy_to_tensor, elements_of
from typedtensor.compiler.native.routines.objects import FLOAT64, items_of, read_integer
from typedtensor.compiler.native.routines.views import count_elements, is_row_major, lay_out_rows, view_tensor
from typedtensor.compiler.native.routines.words import DECLINED, VIEW_WORDS, Word, stack_words
from typedtensor.runtime.dispatch.sizes import MOST_AXES, MOST_COPIED

_ONE: Final[int] = struct.unpack("q", struct.pack("d", 1.0))[0]


def zeros(args: Word, count: Word, keywords: Word) -> Word:
    view = stack_words(VIEW_WORDS)
    return _filled(view, 0) if count == 1 and not keywords and _read_shape(args, 1, view) else DECLINED


def ones(args: Word, count: Word, keywords: Word) -> Word:
    view = stack_words(VIEW_WORDS)
    return _filled(view, _ONE) if count == 1 and not keywords and _read_shape(args, 1, view) else DECLINED


def eye(args: Word, count: Word, keywords: Word) -> Word:
    view = stack_words(VIEW_WORDS)
    if count != 1 or keywords or args[0].cls is not int or not _read_shape(args, 1, view):
        return DECLINED
    side = view.shape[0]
    view.shape[1] = side
    view.axes = 2
    result = _filled(view, 0)
    if result and result != DECLINED:
        for place in range(side):
            elements_of(result)[place * (side + 1)] = _ONE
    return result


def _filled(view: Word, bits: Word) -> Word:
    for axis in range(view.axes):
        if view.shape[axis] < 0:
            return DECLINED
    count = count_elements(view)
    if count > MOST_COPIED:
        return DECLINED
    view.kind = FLOAT64
    result = allocate_tensor(view)
    if result:
        elements = elements_of(result)
        for place in range(count):
            elements[place] = bits
    return result


def reshape(args: Word, count: Word, keywords: Word) -> Word:
    view = stack_words(VIEW_WORDS)
    if count < 2 or keywords or not view_tensor(args[0], view) or not is_row_major(view):
        return DECLINED
    total = count_elements(view)
    if total > MOST_COPIED or not _read_shape(args + 8, count - 1, view):
        return DECLINED
    open_axes = 0
    for axis in range(view.axes):
        if view.shape[axis] == -1:
            view.shape[axis] = 1
            open_axes += 1
            open_axis = axis
    if open_axes == 1:
        view.shape[open_axis] = total // count_elements(view)
    if open_axes > 1 or count_elements(view) != total:
        return DECLINED
    lay_out_rows(view)
    return copy_to_tensor(view)


def _read_shape(arguments: Word, count: Word, view: Word) -> Word:
    """Give a view the shape that is these arguments, or their one tuple or list. Sizes must be small, or -1."""
    if count == 1 and items_of(arguments[0]):
        count = arguments[0].length
        arguments = items_of(arguments[0])
    if count > MOST_AXES:
        return False
    view.axes = count
    for axis in range(count):
        if not read_integer(arguments[axis], view.shape + 8 * axis):
            return False
        if not (0 < view.shape[axis] <= MOST_COPIED or view.shape[axis] == -1):
            return False
    return True
