"""`t[index]` for integers, slices and `None`, and iteration over a small tensor."""

from typedtensor.compiler.native.routines.allocation import copy_to_tensor, tensor_of
from typedtensor.compiler.native.routines.c_api import (
    PyErr_Clear,
    PyObject_GetItem,
    PyObject_GetIter,
    PySlice_AdjustIndices,
    PySlice_Unpack,
    PyTuple_New,
)
from typedtensor.compiler.native.routines.objects import discard, new_element, read_integer
from typedtensor.compiler.native.routines.views import count_elements, view_tensor
from typedtensor.compiler.native.routines.words import DECLINED, MOST_VIEW_AXES, NULL, VIEW_WORDS, Word, stack_words
from typedtensor.runtime.dispatch.sizes import MOST_COPIED


def get_item(args: Word, count: Word, keywords: Word) -> Word:
    whole = stack_words(VIEW_WORDS)
    part = stack_words(VIEW_WORDS)
    if count != 2 or keywords or not view_tensor(args[0], whole) or not select(whole, args[1], part):
        return DECLINED
    if count_elements(part) <= MOST_COPIED:
        return _element_or_copy(part)
    return tensor_of(PyObject_GetItem(args[0].array, args[1])) if args[0].array else DECLINED


def _element_or_copy(part: Word) -> Word:
    return copy_to_tensor(part) if part.axes else new_element(part.start, part.kind)


def select(whole: Word, index: Word, part: Word) -> Word:
    """Describe `whole[index]` in `part`, and say whether the index was a valid basic one that selects something."""
    count = index.length if index.cls is tuple else 1
    position = stack_words(1)
    _begin(part, whole)
    axis = 0
    for place in range(count):
        item = index.tuple_items[place] if index.cls is tuple else index
        if item is None:
            is_valid = _add_axis(part, 1, 0)
        elif axis == whole.axes:
            is_valid = False
        elif item.cls is slice:
            is_valid = _add_slice(part, item, whole.shape[axis], whole.steps[axis])
        else:
            is_valid = read_integer(item, position) and _move_to(part, position[0], whole, axis)
        if not is_valid:
            return False
        axis += item is not None
    return _add_remaining_axes(part, whole, axis)


def select_subtensor(whole: Word, positions: Word, count: Word, part: Word) -> Word:
    """The same for the index that is these `count` objects, which must all be integers."""
    position = stack_words(1)
    _begin(part, whole)
    for axis in range(count):
        if axis == whole.axes or not (
            read_integer(positions[axis], position) and _move_to(part, position[0], whole, axis)
        ):
            return False
    return _add_remaining_axes(part, whole, count)


def _begin(part: Word, whole: Word) -> None:
    part.start = whole.start
    part.kind = whole.kind
    part.axes = 0


def _move_to(part: Word, position: Word, whole: Word, axis: Word) -> Word:
    if position < 0:
        position += whole.shape[axis]
    part.start += position * whole.steps[axis]
    return 0 <= position < whole.shape[axis]


def _add_axis(part: Word, size: Word, step: Word) -> Word:
    if part.axes == MOST_VIEW_AXES:
        return False
    part.shape[part.axes] = size
    part.steps[part.axes] = step
    part.axes += 1
    return True


def _add_remaining_axes(part: Word, whole: Word, axis: Word) -> Word:
    while axis < whole.axes and _add_axis(part, whole.shape[axis], whole.steps[axis]):
        axis += 1
    return axis == whole.axes


def _add_slice(part: Word, cut: Word, size: Word, step: Word) -> Word:
    # Any other bound has an `__index__`, which could run Python code.
    for place in range(3):
        if cut.slots[place] is not None and cut.slots[place].cls is not int:
            return False
    bounds = stack_words(3)
    if PySlice_Unpack(cut, bounds, bounds + 8, bounds + 16) < 0:
        PyErr_Clear()
        return False
    length = PySlice_AdjustIndices(size, bounds, bounds + 8, bounds[2])
    part.start += bounds[0] * step
    return length and _add_axis(part, length, bounds[2] * step)


def iterate(args: Word, count: Word, keywords: Word) -> Word:
    whole = stack_words(VIEW_WORDS)
    if count != 1 or keywords or not view_tensor(args[0], whole):
        return DECLINED
    if not whole.axes or count_elements(whole) > MOST_COPIED:
        return DECLINED
    part = stack_words(VIEW_WORDS)
    _begin(part, whole)
    _add_remaining_axes(part, whole, 1)
    items = PyTuple_New(whole.shape[0])
    if not items:
        return NULL
    for place in range(whole.shape[0]):
        part.start = whole.start + place * whole.steps[0]
        items.tuple_items[place] = _element_or_copy(part)
        if not items.tuple_items[place]:
            return discard(items, NULL)
    return discard(items, PyObject_GetIter(items))
