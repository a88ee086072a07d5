"""`tt.tensor` of an ndarray, or of lists and tuples that hold numbers and tensors."""

from typing import Final

import numpy as np

from typedtensor.compiler.native.routines.allocation import allocate_tensor, copy_to_tensor, elements_of
from typedtensor.compiler.native.routines.c_api import Py_DecRef
from typedtensor.compiler.native.routines.objects import (
    FLOAT32,
    FLOAT64,
    INT64,
    is_only_keyword,
    items_of,
    read_integer,
)
from typedtensor.compiler.native.routines.views import (
    copy_in_row_major_order,
    count_elements,
    is_row_major,
    is_same,
    lay_out_rows,
    view_array,
    view_either,
)
from typedtensor.compiler.native.routines.words import (
    DECLINED,
    MOST_VIEW_AXES,
    NULL,
    VIEW_WORDS,
    Word,
    float_of_integer,
    single_of_float,
    stack_words,
)
from typedtensor.runtime.dispatch.sizes import MOST_COPIED

_LARGEST_EXACT_DOUBLE: Final = 2**53
_LARGEST_EXACT_SINGLE: Final = 2**24
_SINGLE_EXPONENT: Final = 0x7F800000
"""These bits are all set in a float32 that is infinite or NaN."""
_MOST_ELEMENTS: Final = 2**24
"""Lists may share their rows, so a shape read off the first items could even overflow."""


def tensor(args: Word, count: Word, keywords: Word) -> Word:
    """`tensor(data)`, also with `dtype=` and a class."""
    if count != 1 or (keywords and not is_only_keyword(keywords, "dtype")):
        return DECLINED
    dtype = args[1] if keywords else None
    wanted = _kind_named(dtype)
    if dtype is not None and not wanted:
        return DECLINED
    data = args[0]
    view = stack_words(VIEW_WORDS)
    if data.cls is np.ndarray:
        if not view_array(data, view) or (wanted and view.kind != wanted):
            return DECLINED
        # NumPy's copy of a large array keeps its layout.
        return copy_to_tensor(view) if count_elements(view) <= MOST_COPIED or is_row_major(view) else DECLINED
    if not items_of(data) or not _guess_view(data, view):
        return DECLINED
    view.kind = wanted or view.kind
    result = _filled(data, view)
    if result == DECLINED and not wanted and view.kind == INT64 and _holds_a_float(data, 0, view):
        view.kind = FLOAT64
        result = _filled(data, view)
    return result


def _kind_named(dtype: Word) -> Word:
    if dtype is float or dtype is np.float64:
        return FLOAT64
    return FLOAT32 if dtype is np.float32 else INT64 if dtype is int or dtype is np.int64 else 0


def _guess_view(data: Word, view: Word) -> Word:
    """Take the shape and the kind of element from the first items, and say whether the data may be numbers."""
    view.axes = 0
    while items_of(data):
        if view.axes == MOST_VIEW_AXES or not data.length:
            return False
        view.shape[view.axes] = data.length
        view.axes += 1
        if count_elements(view) > _MOST_ELEMENTS:
            return False
        data = items_of(data)[0]
    view.kind = INT64 if data.cls is int or data.cls is np.int64 else FLOAT64
    if view.kind == INT64 or _is_float(data):
        return True
    inner = stack_words(VIEW_WORDS)
    if not view_either(data, inner) or view.axes + inner.axes > MOST_VIEW_AXES or count_elements(inner) > MOST_COPIED:
        return False
    for axis in range(inner.axes):
        view.shape[view.axes + axis] = inner.shape[axis]
    view.axes += inner.axes
    view.kind = inner.kind
    return inner.kind == FLOAT64 or inner.kind == INT64


def _is_float(number: Word) -> Word:
    return number.cls is float or number.cls is np.float64


def _holds_a_float(data: Word, axis: Word, view: Word) -> Word:
    items = items_of(data)
    if not items or axis == view.axes:
        return _is_float(data)
    place = 0
    while place < data.length and not _holds_a_float(items[place], axis + 1, view):
        place += 1
    return place < data.length


def _filled(data: Word, view: Word) -> Word:
    result = allocate_tensor(view)
    if not result:
        return NULL
    lay_out_rows(view)
    if _fill(data, 0, view, elements_of(result)):
        return result
    Py_DecRef(result)
    return DECLINED


def _fill(data: Word, axis: Word, view: Word, target: Word) -> Word:
    """Store data that should have the view's shape from `axis` on, and say whether all of it was stored exactly."""
    items = items_of(data)
    if not items:
        inner = stack_words(VIEW_WORDS)
        if not view_either(data, inner) or inner.kind != view.kind or axis + inner.axes != view.axes:
            return False
        if not is_same(inner.shape, view.shape + 8 * axis, inner.axes):
            return False
        copy_in_row_major_order(inner, target)
        return True
    if axis == view.axes or data.length != view.shape[axis]:
        return False
    is_last = axis + 1 == view.axes
    kind = view.kind
    for place in range(data.length):
        if not (store_number(items[place], kind, target) if is_last else _fill(items[place], axis + 1, view, target)):
            return False
        target += view.steps[axis]
    return True


def store_number(number: Word, kind: Word, target: Word) -> Word:
    """Store a number as an element, and say whether it fitted. Only a float may be rounded, to a float32."""
    if kind == FLOAT64 and number.cls is float:
        target[0] = number.value
        return True
    return _store_converted(number, kind, target)


def _store_converted(number: Word, kind: Word, target: Word) -> Word:
    if kind == INT64:
        return read_integer(number, target)
    integer = stack_words(1)
    largest_exact = _LARGEST_EXACT_DOUBLE if kind == FLOAT64 else _LARGEST_EXACT_SINGLE
    if _is_float(number):
        bits = number.value
    elif read_integer(number, integer) and -largest_exact <= integer[0] <= largest_exact:
        bits = float_of_integer(integer[0])
    else:
        return False
    if kind == FLOAT64:
        target[0] = bits
    elif kind == FLOAT32:
        target.half_word = single_of_float(bits)
        return target.half_word & _SINGLE_EXPONENT != _SINGLE_EXPONENT  # It may have overflowed.
    return kind == FLOAT64
