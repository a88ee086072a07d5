"""Where native code finds things in the objects of CPython, NumPy and typedtensor."""

import ctypes
from collections.abc import Iterable

from typedtensor.compiler.program import DTYPES, DType
from typedtensor.runtime.storage import Storage

_WORD = 8

OBJECT_CLASS = 8
NUMBER_VALUE = 16  # of a Python float, and of NumPy's scalars
TUPLE_LENGTH = 16
LIST_ITEMS = 24
TUPLE_ITEMS = tuple.__basicsize__
BYTES_DATA = bytes.__basicsize__ - 1

# `PyArrayObject_fields` and `PyArray_Descr`, as fixed by NumPy 2's ABI.
ARRAY_DATA, ARRAY_RANK, ARRAY_SIZES, ARRAY_STRIDES, ARRAY_DTYPE, ARRAY_FLAGS = 16, 24, 32, 40, 56, 64
DTYPE_LETTER, DTYPE_ORDER = 25, 26

# CPython lays slots out in alphabetical order.
_SLOTS = {name: object.__basicsize__ + _WORD * index for index, name in enumerate(sorted(Storage.__slots__))}
TENSOR_ARRAY, TENSOR_PACKED = _SLOTS["_array"], _SLOTS["_packed"]
PACKED_ELEMENTS = BYTES_DATA + _WORD

HASH_FACTOR, HASH_SHIFT = 0x9E3779B97F4A7C15, 57
BUCKETS = 1 << (64 - HASH_SHIFT)


def form(dtype: DType, shape: tuple[int, ...]) -> int:
    """A small array's dtype and shape in one word, as runtime.ll describes it."""
    sizes = sum(size << (8 + 10 * axis) for axis, size in enumerate(shape))
    return sizes | len(shape) << 4 | DTYPES.index(dtype) + 1


def bucket(forms: Iterable[int]) -> int:
    """Where `dispatch` looks for kernels whose positional arrays have these forms."""
    mixed = 0
    for word in forms:
        mixed = (mixed + word) * HASH_FACTOR % 2**64
    return mixed >> HASH_SHIFT


def pointer(address: int) -> str:
    """An address as an LLVM constant."""
    return f"inttoptr (i64 {address} to ptr)"


# What a kernel returns in place of an object: "not my call", and "mine, but for the plain definition".
MISS_ADDRESS, PLAIN_ADDRESS = 1, 2
MISS, PLAIN = pointer(MISS_ADDRESS), pointer(PLAIN_ADDRESS)


def list_items(items: list[object]) -> int:
    """The address of a list's items, which holds as long as its length does."""
    return ctypes.c_size_t.from_address(id(items) + LIST_ITEMS).value


_word_at = ctypes.c_size_t.from_address


def data_address(array: object) -> int:
    """What `array.ctypes.data` gives, in a fraction of the time."""
    return _word_at(id(array) + ARRAY_DATA).value


def _field_of(owner: object, value: object) -> int:
    """The offset at which an object holds another."""
    words = (ctypes.c_size_t * (type(owner).__basicsize__ // _WORD)).from_address(id(owner))
    return _WORD * list(words).index(id(value))


FUNCTION_FIELDS = {name: _field_of(_field_of, getattr(_field_of, name)) for name in ("__code__", "__globals__")}
