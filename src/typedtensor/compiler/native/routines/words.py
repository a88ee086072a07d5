"""The vocabulary of routines: machine words, the fields that they point to, and single instructions."""

from collections.abc import Callable
from typing import Any, Final, NamedTuple, TypeAlias, TypeVar

from typedtensor.compiler.native import layout

Word: TypeAlias = Any
"""The only type in a routine: a signed 64-bit integer, an address, or the bits of a float.

`word[i]` is the `i`th word at an address, and `word.name` the field of that name in `FIELDS`. A global that is no
integer, such as `float` or `None`, stands for the address of that object.
"""
Function = TypeVar("Function", bound=Callable[..., Any])

NULL: Final = 0
"""No object. Returned to CPython, it means that an exception is set."""
DECLINED: Final = 1
"""In place of an object: this call is left to the Python definition."""

MOST_VIEW_AXES: Final = 8
VIEW_WORDS: Final = 3 + 2 * MOST_VIEW_AXES


class Field(NamedTuple):
    offset: int
    bits: int | None = 64
    """None for an array that lies in the structure itself: reading it gives its address."""


FIELDS: Final = {
    # Any object, a float or NumPy scalar, a tuple or list
    "references": Field(0),
    "cls": Field(layout.OBJECT_CLASS),
    "value": Field(layout.NUMBER_VALUE),
    "length": Field(16),
    "tuple_items": Field(layout.TUPLE_ITEMS, None),
    "list_items": Field(layout.LIST_ITEMS),
    # An ndarray and its dtype
    "data": Field(layout.ARRAY_DATA),
    "rank": Field(layout.ARRAY_RANK, 32),
    "sizes": Field(layout.ARRAY_SIZES),
    "strides": Field(layout.ARRAY_STRIDES),
    "dtype": Field(layout.ARRAY_DTYPE),
    "letter": Field(layout.DTYPE_LETTER, 8),
    "byte_order": Field(layout.DTYPE_ORDER, 8),
    # A tensor, and the bytes object in which it may keep its elements
    "array": Field(layout.TENSOR_ARRAY),
    "packed": Field(layout.TENSOR_PACKED),
    "form": Field(layout.BYTES_DATA),
    "elements": Field(layout.PACKED_ELEMENTS, None),
    # The slots of any other Python object
    "slots": Field(object.__basicsize__, None),
    # A view: see views.py
    "start": Field(0),
    "kind": Field(8),
    "axes": Field(16),
    "shape": Field(24, None),
    "steps": Field(24 + 8 * MOST_VIEW_AXES, None),
    # Elements narrower than a word
    "half_word": Field(0, 32),
    "byte": Field(0, 8),
}


def stack_words(count: int) -> Word:
    """The address of so many words, which last until the calling function returns. `count` is a constant."""


def instructions(text: str) -> Callable[[Function], Function]:
    """Give a function its body in LLVM's language."""

    def decorate(function: Function) -> Function:
        vars(function)["instructions"] = text
        return function

    return decorate


@instructions("%real = sitofp i64 %integer to double\n%bits = bitcast double %real to i64\nret i64 %bits")
def float_of_integer(integer: Word) -> Word:
    """The bits of the nearest float."""


@instructions(
    """%real = bitcast i64 %bits to double
    %single = fptrunc double %real to float
    %half = bitcast float %single to i32
    %word = zext i32 %half to i64
    ret i64 %word"""
)
def single_of_float(bits: Word) -> Word:
    """The bits of the nearest float32."""


@instructions(
    """%left = bitcast i64 %first to double
    %right = bitcast i64 %second to double
    %sum = fadd double %left, %right
    %bits = bitcast double %sum to i64
    ret i64 %bits"""
)
def add_floats(first: Word, second: Word) -> Word:
    """The bits of the sum of two floats."""


@instructions("%real = bitcast i64 %bits to double\n%new = call i64 @PyFloat_FromDouble(double %real)\nret i64 %new\n")
def new_float(bits: Word) -> Word:
    """A Python float."""
