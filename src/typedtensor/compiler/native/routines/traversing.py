"""`elems`, `subtensor_elems`, `zip` and the folds, straight from a tensor's memory."""

import sys
import types
from typing import Final

from typedtensor.compiler.native.routines.c_api import (
    Py_DecRef,
    PyErr_CheckSignals,
    PyObject_GC_UnTrack,
    PyObject_GetAttr,
    PyObject_Vectorcall,
    PyTuple_New,
    PyType_GenericAlloc,
)
from typedtensor.compiler.native.routines.indexing import select_subtensor
from typedtensor.compiler.native.routines.objects import FLOAT64, discard, new_element, owned
from typedtensor.compiler.native.routines.views import (
    count_elements,
    element_size,
    have_one_shape,
    row_major_elements,
    view_tensor,
)
from typedtensor.compiler.native.routines.words import DECLINED, NULL, VIEW_WORDS, Word, stack_words
from typedtensor.runtime.dispatch.sizes import MOST_COPIED
from typedtensor.runtime.tensors.elems import Elems
from typedtensor.runtime.tensors.monoid import Monoid
from typedtensor.runtime.tensors.traversal_kernels import FOLD_MAP, FOLDL, FOLDR, MOST_UNROLLED

_CACHES_HASH: Final = sys.version_info >= (3, 14)
_STEPS_BETWEEN_SIGNALS: Final = 4096
_FOLDL_KERNELS: Word = FOLDL.kernels
_FOLDR_KERNELS: Word = FOLDR.kernels
_FOLD_MAP_KERNELS: Word = FOLD_MAP.kernels


def elems(args: Word, count: Word, keywords: Word) -> Word:
    return subtensor_elems(args, count, keywords) if count == 1 else DECLINED


def subtensor_elems(args: Word, count: Word, keywords: Word) -> Word:
    whole = stack_words(VIEW_WORDS)
    part = stack_words(VIEW_WORDS)
    if not count or keywords or not view_tensor(args[0], whole):
        return DECLINED
    elements = select_subtensor(whole, args + 8, count - 1, part) and row_major_elements(part, stack_words(MOST_COPIED))
    return _with_elements(_new_elems(count_elements(part)), elements, part.kind) if elements else DECLINED


def _new_elems(length: Word) -> Word:
    """An `Elems` to be filled with numbers, or pairs of them. It can be in no cycle, so the collector may ignore it."""
    result = PyType_GenericAlloc(Elems, length)
    if result:
        PyObject_GC_UnTrack(result)
        if _CACHES_HASH:
            result.tuple_items[-1] = -1  # The word before the items is the hash, and this is "not computed yet".
    return result


def _with_elements(result: Word, address: Word, kind: Word) -> Word:
    """Fill a new tuple, unless it is `NULL`, with the elements from this address on."""
    if not result:
        return NULL
    size = element_size(kind)
    for place in range(result.length):
        element = new_element(address + place * size, kind)
        if not element:
            return discard(result, NULL)
        result.tuple_items[place] = element
    return result


def zip_tensors(args: Word, count: Word, keywords: Word) -> Word:
    first = stack_words(VIEW_WORDS)
    second = stack_words(VIEW_WORDS)
    if count != 2 or keywords or not view_tensor(args[0], first) or not view_tensor(args[1], second):
        return DECLINED
    xs = row_major_elements(first, stack_words(MOST_COPIED))
    ys = row_major_elements(second, stack_words(MOST_COPIED))
    if not xs or not ys or not have_one_shape(first, second):
        return DECLINED
    pairs = _new_elems(count_elements(first))
    if not pairs:
        return NULL
    x_size = element_size(first.kind)
    y_size = element_size(second.kind)
    for place in range(pairs.length):
        pair = PyTuple_New(2)
        if not pair:
            return discard(pairs, NULL)
        PyObject_GC_UnTrack(pair)
        pairs.tuple_items[place] = pair
        pair.tuple_items[0] = new_element(xs + place * x_size, first.kind)
        pair.tuple_items[1] = pair.tuple_items[0] and new_element(ys + place * y_size, second.kind)
        if not pair.tuple_items[1]:
            return discard(pairs, NULL)
    return pairs


def foldl(args: Word, count: Word, keywords: Word) -> Word:
    return _fold_with_start(args, count, keywords, False)


def foldr(args: Word, count: Word, keywords: Word) -> Word:
    return _fold_with_start(args, count, keywords, True)


def _fold_with_start(args: Word, count: Word, keywords: Word, is_from_right: Word) -> Word:
    """`foldl(f, z)` or `foldr(f, z)`. Without `z`, the element at which the fold begins takes its place."""
    view = stack_words(VIEW_WORDS)
    if not 2 <= count <= 3 or keywords or not view_tensor(args[0], view):
        return DECLINED
    elements = row_major_elements(view, stack_words(MOST_COPIED))
    if not elements:
        return DECLINED
    length = count_elements(view)
    size = element_size(view.kind)
    if count == 3:
        start = owned(args[2])
    else:
        length -= 1
        start = new_element(elements + length * size if is_from_right else elements, view.kind)
        elements += 0 if is_from_right else size
    if not start:
        return NULL
    if args[1].cls is not types.FunctionType:
        return _fold(elements, length, view.kind, NULL, args[1], start, is_from_right)
    return _fold_in_python(elements, length, view.kind, NULL, args[1], start, is_from_right)


def fold_map(args: Word, count: Word, keywords: Word) -> Word:
    view = stack_words(VIEW_WORDS)
    if count != 3 or keywords or args[2].cls is not Monoid or not view_tensor(args[0], view):
        return DECLINED
    elements = row_major_elements(view, stack_words(MOST_COPIED))
    if not elements:
        return DECLINED
    empty = PyObject_GetAttr(args[2], "empty")
    combine = empty and PyObject_GetAttr(args[2], "combine")
    if not combine:
        return discard(empty, NULL)
    length = count_elements(view)
    if args[1].cls is not types.FunctionType and combine.cls is not types.FunctionType:
        return discard(combine, _fold(elements, length, view.kind, args[1], combine, empty, True))
    return discard(combine, _fold_in_python(elements, length, view.kind, args[1], combine, empty, True))


def _fold_in_python(
    elements: Word, length: Word, kind: Word, f: Word, combine: Word, total: Word, is_from_right: Word
) -> Word:
    """`_fold` by a written-out fold, as CPython calls a Python function much faster from Python than from here."""
    if length > MOST_UNROLLED:
        return discard(total, DECLINED)
    arguments = stack_words(4)
    arguments[0] = _with_elements(PyTuple_New(length), elements, kind)
    if not arguments[0]:
        return discard(total, NULL)
    arguments[1] = f or combine
    arguments[2] = total
    arguments[3] = combine
    kernels = _FOLD_MAP_KERNELS if f else _FOLDR_KERNELS if is_from_right else _FOLDL_KERNELS
    kernel = owned(kernels.list_items[length])  # Its first call replaces it in the list.
    result = PyObject_Vectorcall(kernel, arguments, 4 if f else 3, NULL)
    Py_DecRef(kernel)
    Py_DecRef(arguments[0])
    return discard(total, result)


def _fold(elements: Word, length: Word, kind: Word, f: Word, combine: Word, total: Word, is_from_right: Word) -> Word:
    """Combine `total`, whose reference this takes over, with each element, or with `f` of it unless `f` is `NULL`."""
    step = -element_size(kind) if is_from_right else element_size(kind)
    address = elements - (length - 1) * step if is_from_right else elements
    arguments = stack_words(2)
    element = NULL
    for place in range(length):
        element = _next_element(element, address + place * step, kind)
        arguments[0] = element
        operand = PyObject_Vectorcall(f, arguments, 1, NULL) if f and element else element
        if not operand:
            return discard(element, discard(total, NULL))
        arguments[is_from_right] = total
        arguments[1 - is_from_right] = operand
        total = discard(total, PyObject_Vectorcall(combine, arguments, 2, NULL))
        if f:
            Py_DecRef(operand)
        if not total or (not place + 1 & _STEPS_BETWEEN_SIGNALS - 1 and PyErr_CheckSignals()):
            return discard(element, discard(total, NULL))
    return discard(element, total)


def _next_element(previous: Word, address: Word, kind: Word) -> Word:
    """Replace one element's object by the next one's. A float that nobody else has kept is simply overwritten."""
    if kind == FLOAT64 and previous and previous.references == 1:
        previous.value = address[0]
        return previous
    Py_DecRef(previous)
    return new_element(address, kind)
