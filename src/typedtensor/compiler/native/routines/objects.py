"""Reading Python's integers, sequences and keyword arguments, and making objects of elements."""

from typing import Final

import numpy as np

from typedtensor.compiler.native.routines.c_api import (
    Py_DecRef,
    Py_IncRef,
    PyArray_Scalar,
    PyLong_AsLongLongAndOverflow,
    PyLong_FromLongLong,
)
from typedtensor.compiler.native.routines.words import NULL, Word, new_float, stack_words
from typedtensor.compiler.program import DTYPES

KIND_DTYPES: Word = (None, *DTYPES)
"""The dtype of each kind of element. Kinds are numbered as in a packed tensor's form."""
FLOAT64, FLOAT32, INT64, BOOL = (1 + DTYPES.index(np.dtype(cls)) for cls in (float, np.float32, np.int64, bool))
TRUE: Final = id(True)
FALSE: Final = id(False)


def read_integer(number: Word, result: Word) -> Word:
    """Whether this is an `int` or `np.int64` that fits a word. If so, `result[0]` is its value."""
    if number.cls is int:
        overflow = stack_words(1)
        result[0] = PyLong_AsLongLongAndOverflow(number, overflow)
        return not overflow.half_word
    if number.cls is np.int64:
        result[0] = number.value
    return number.cls is np.int64


def items_of(sequence: Word) -> Word:
    """The items of a list or tuple; `NULL` for anything else. A list's may move whenever an object is allocated."""
    if sequence.cls is list:
        return sequence.list_items
    return sequence.tuple_items if sequence.cls is tuple else NULL


def is_only_keyword(keywords: Word, name: Word) -> Word:
    return keywords and keywords.length == 1 and keywords.tuple_items[0] is name


def owned(borrowed: Word) -> Word:
    Py_IncRef(borrowed)
    return borrowed


def discard(unfinished: Word, verdict: Word) -> Word:
    """Release an object, and give `verdict`."""
    Py_DecRef(unfinished)
    return verdict


def new_element(address: Word, kind: Word) -> Word:
    """The element at this address, as indexing a tensor gives it."""
    if kind == FLOAT64:
        return new_float(address[0])
    if kind == INT64:
        return PyLong_FromLongLong(address[0])
    if kind == BOOL:
        return owned(TRUE if address.byte else FALSE)
    return PyArray_Scalar(address, KIND_DTYPES.tuple_items[kind], NULL)
