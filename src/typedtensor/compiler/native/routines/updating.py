"""The three steps of `t.at[index].set(value)`, for a small tensor and a basic index."""

from typing import Final

from typedtensor.compiler.native.routines.allocation import copy_to_tensor, elements_of
from typedtensor.compiler.native.routines.c_api import PyType_GenericAlloc
from typedtensor.compiler.native.routines.constructing import store_number
from typedtensor.compiler.native.routines.indexing import select
from typedtensor.compiler.native.routines.objects import discard, owned
from typedtensor.compiler.native.routines.views import (
    copy_elements,
    copy_view,
    count_elements,
    have_one_shape,
    lay_out_rows,
    view_either,
    view_tensor,
)
from typedtensor.compiler.native.routines.words import DECLINED, NULL, VIEW_WORDS, Word, stack_words
from typedtensor.runtime.dispatch.sizes import MOST_ELEMENTS
from typedtensor.runtime.tensors.updating import At, Selection

# CPython lays slots out in alphabetical order. `At` has only the tensor.
_INDEX: Final = sorted(Selection.__slots__).index("_index")
_TENSOR: Final = sorted(Selection.__slots__).index("_tensor")


def at(args: Word, count: Word, keywords: Word) -> Word:
    if count != 1 or keywords:
        return DECLINED
    result = PyType_GenericAlloc(At, 0)
    if result:
        result.slots[0] = owned(args[0])
    return result


def selection(args: Word, count: Word, keywords: Word) -> Word:
    if count != 2 or keywords or args[0].cls is not At or not args[0].slots[0]:
        return DECLINED
    result = PyType_GenericAlloc(Selection, 0)
    if result:
        result.slots[_TENSOR] = owned(args[0].slots[0])
        result.slots[_INDEX] = owned(args[1])
    return result


def set_selection(args: Word, count: Word, keywords: Word) -> Word:
    if count != 2 or keywords or args[0].cls is not Selection:
        return DECLINED
    tensor = args[0].slots[_TENSOR]
    index = args[0].slots[_INDEX]
    whole = stack_words(VIEW_WORDS)
    if not tensor or not index or not view_tensor(tensor, whole) or count_elements(whole) > MOST_ELEMENTS:
        return DECLINED
    result = copy_to_tensor(whole)
    if not result:
        return NULL
    whole.start = elements_of(result)
    lay_out_rows(whole)
    part = stack_words(VIEW_WORDS)
    return result if select(whole, index, part) and _write(args[1], part) else discard(result, DECLINED)


def _write(value: Word, part: Word) -> Word:
    """Write a number, or an array of the part's shape and kind, and say whether the value was one of those."""
    source = stack_words(VIEW_WORDS)
    number = stack_words(1)
    if store_number(value, part.kind, number):
        copy_view(part, source)
        source.start = number
        for axis in range(source.axes):
            source.steps[axis] = 0
    elif not view_either(value, source) or source.kind != part.kind or not have_one_shape(source, part):
        return False
    copy_elements(source, part.start, part.steps)
    return True
