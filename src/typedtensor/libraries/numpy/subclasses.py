"""`np.matrix` and masked arrays, whose rules are those of plain arrays with the result's class and axes put right.

An operation that is not listed here has an unknown result.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Final

from typedtensor.libraries import AnyRow, find_attribute, find_row
from typedtensor.libraries.elements import kind
from typedtensor.libraries.numpy.ufuncs import BINARY, UNARY
from typedtensor.libraries.operands import as_array, is_opaque, is_scalar, leaves
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN
from typedtensor.shapes.nesting import fixed
from typedtensor.values.kinds import SUBCLASSES, TRUE, Array, Family, Items, Repeated, Value

Args = tuple[Value, ...]
Keywords = Mapping[str, Value]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ARITHMETIC: Final = _words("add sub mul truediv floordiv mod pow and or xor")
_OPERATORS: Final = frozenset(
    {f"__{side}{name}__" for name in _ARITHMETIC for side in ("", "r")}
    | _words("__eq__ __ne__ __lt__ __le__ __gt__ __ge__ __neg__ __pos__ __abs__ __invert__")
)
_IN_PLACE: Final = frozenset(f"__i{name}__" for name in _ARITHMETIC)
_UFUNCS: Final = frozenset(name for names in (*UNARY, *BINARY) for name in names.split() if "." not in name)
_PLAIN: Final = _words("array asarray ascontiguousarray asfortranarray shape ndim size dtype __len__ savetxt")
_REDUCTIONS: Final = _words("sum mean std var prod any all max min amax amin argmax argmin")
_KEEP_CLASS: Final = _words("T real imag transpose swapaxes astype conj clip asanyarray zeros_like ones_like")
_LAYOUTS: Final = _words("reshape ravel flatten cumsum cumprod copy")
_PRODUCTS: Final = _words("dot matmul __matmul__ __rmatmul__")
_JOINS: Final = _words("concatenate vstack hstack column_stack")
_SPREAD_MATRIX: Final = _words("kron linalg.inv linalg.pinv linalg.cholesky")
_SAME_IN_MA: Final = _words(
    "zeros ones empty arange concatenate stack vstack hstack column_stack where dot median average sum mean std var "
    "prod max min cumsum reshape ravel transpose abs sqrt log exp"
)


def _each_array(value: Value, change: Callable[[Array], Value]) -> Value:
    if isinstance(value, Items):
        return Items(tuple(_each_array(item, change) for item in value.items), value.is_list, value.names)
    if isinstance(value, Repeated):
        return Repeated(_each_array(value.item, change), value.length, value.is_list)
    return change(value) if isinstance(value, Array) else value


def _families(args: Args, kwargs: Keywords) -> set[Family]:
    found: list[Array] = []
    _each_array(Items((*args, *kwargs.values())), found.append)
    return {array.family for array in found} - {Family.NDARRAY}


def _apply(name: str, args: Args, kwargs: Keywords) -> Value:
    """The row for plain arrays, given the others as plain arrays."""

    def plain(array: Array) -> Value:
        return array if array.family not in SUBCLASSES else Array(array.shape, array.element)

    row = find_row(f"numpy.{name}") or find_attribute(f"numpy.{name}")
    named = {key: _each_array(value, plain) for key, value in kwargs.items()}
    return row(tuple(_each_array(value, plain) for value in args), named) if row else UNKNOWN


def _rank(value: Value) -> int | None:
    shape = None if is_opaque(value) else fixed(as_array(value).shape)
    return None if shape is None else len(shape)


def _matrix(value: Value, is_column: bool = False) -> Value:
    """A result as a matrix, which makes a row of one axis. A scalar stays one."""
    if not isinstance(value, Array) or _rank(value) not in (0, 1, 2):
        return UNKNOWN
    shape = value.shape if len(value.shape) != 1 else (*value.shape, 1) if is_column else (1, *value.shape)
    return Array(shape, value.element, Family.MATRIX) if shape else value


def _masked(value: Value) -> Value:
    """Only what is sure to have an axis is sure to be a masked array."""

    def change(array: Array) -> Value:
        if _rank(array) is None and len(array.shape) == 1:
            return UNKNOWN
        return Array(array.shape, array.element, Family.MASKED) if array.shape else array

    return _each_array(value, change)


def _times(left: Value, right: Value) -> Value:
    """`*` is the matrix product. A matrix on the left takes a vector for a row."""
    if _rank(left) is None or _rank(right) is None:
        return UNKNOWN
    right = _matrix(as_array(right))
    return UNKNOWN if right is UNKNOWN else _matrix(_apply("dot", (left, right), {}))


def _with_matrices(name: str, member: str, args: Args, kwargs: Keywords) -> Value:
    is_method = name != member
    if any(isinstance(arg, Array) and arg.family is Family.MATRIX and _rank(arg) != 2 for arg in args):
        return UNKNOWN  # It only stands for an operand of which nothing is known.
    if member in ("__mul__", "__rmul__"):
        return _times(*args) if member == "__mul__" else _times(*args[::-1])
    if member in ("__pow__", "__rpow__"):
        is_power = member == "__pow__" and getattr(args[0], "family", None) is Family.MATRIX and is_scalar(args[1])
        return _matrix(_apply("linalg.matrix_power", args, {})) if is_power else UNKNOWN
    if member == "__getitem__":
        index = args[1].items if isinstance(args[1], Items) and not args[1].is_list else ()
        return _matrix(_apply(name, args, kwargs), is_column=len(index) > 1 and is_scalar(index[1]))
    if member == "__iter__":
        return _each_array(_apply(name, args, kwargs), _matrix)
    if member in _REDUCTIONS and "keepdims" not in kwargs and len(args) <= 2:
        axis = args[1] if len(args) > 1 else kwargs.get("axis")
        if axis is not None and not isinstance(axis, int):
            return UNKNOWN
        return _matrix(_apply(name, args, kwargs if axis is None else {**kwargs, "keepdims": TRUE}))
    if name in ("ravel", "diag", "linalg.det", "ndarray.tolist", "ndarray.item"):
        return _apply(name, args, kwargs)
    is_layout = member in _JOINS or (member in _LAYOUTS and (is_method or member == "reshape"))
    if is_layout or any(member in names for names in (_OPERATORS, _UFUNCS, _KEEP_CLASS, _PRODUCTS, _SPREAD_MATRIX)):
        return _matrix(_apply(name, args, kwargs))
    return UNKNOWN


def _with_masks(name: str, member: str, args: Args, kwargs: Keywords) -> Value:
    is_kept = any(member in names for names in (_OPERATORS, _UFUNCS, _KEEP_CLASS, _REDUCTIONS, _LAYOUTS, _JOINS))
    if name in ("copy", "ndarray.__setitem__", "ndarray.argmax", "ndarray.argmin", "argmax", "argmin"):
        return _apply(name, args, kwargs)
    return _masked(_apply(name, args, kwargs)) if is_kept or member in ("__getitem__", "__iter__") else UNKNOWN


def with_subclasses(full_name: str, args: Args, kwargs: Keywords) -> Value:
    """What one of NumPy's operations gives when a matrix or a masked array is among its arguments."""
    if full_name in ROWS or full_name in ATTRIBUTES:
        return (ROWS.get(full_name) or ATTRIBUTES[full_name])(args, kwargs)
    return _inherited(full_name.removeprefix("numpy."), args, kwargs)


def _inherited(name: str, args: Args, kwargs: Keywords) -> Value:
    member, families = name.removeprefix("ndarray."), _families(args, kwargs)
    if member in _PLAIN and "subok" not in kwargs:
        return _apply(name, args, kwargs)
    deciding = args[:1]  # The arguments that the result takes its class from.
    if member in _JOINS:
        deciding = args[0].items if args and isinstance(args[0], Items) else ()
    elif any(member in names for names in (_OPERATORS, _UFUNCS, _PRODUCTS, _SPREAD_MATRIX)):
        deciding = args
    is_decided = any(isinstance(value, Array) and value.family in SUBCLASSES for value in deciding)
    if not is_decided or len(families) > 1 or kwargs.keys() & {"out", "subok"}:
        return UNKNOWN
    return (_with_matrices if Family.MATRIX in families else _with_masks)(name, member, args, kwargs)


def _first(args: Args, kwargs: Keywords, *names: str) -> Value:
    return args[0] if args else next((kwargs[name] for name in names if name in kwargs), UNKNOWN)


def _new_matrix(args: Args, kwargs: Keywords) -> Value:
    data, dtype = _first(args, kwargs, "data"), args[1] if len(args) > 1 else kwargs.get("dtype")
    if isinstance(data, str):
        rows = [row.replace(",", " ").split() for row in data.replace("[", "").replace("]", "").split(";")]
        return Array((len(rows), len(rows[0])), None, Family.MATRIX)
    array = _apply("array", (data, dtype), {"ndmin": 2})
    return _matrix(array) if _rank(array) == 2 else Array((UNKNOWN, UNKNOWN), None, Family.MATRIX)


def _from_blocks(args: Args, kwargs: Keywords) -> Value:
    blocks = _first(args, kwargs, "obj")
    if isinstance(blocks, Items) and all(_rank(block) == 2 for block in leaves(blocks)):
        rows = blocks.items if all(isinstance(row, Items) for row in blocks.items) else (blocks,)
        return _matrix(_apply("vstack", (Items(tuple(_apply("hstack", (row,), {}) for row in rows)),), {}))
    return Array((UNKNOWN, UNKNOWN), None, Family.MATRIX)


def _through(name: str, finish: Callable[[Value], Value] = lambda value: value) -> AnyRow:
    """A member that is one of NumPy's functions of the receiver alone."""
    return lambda args, kwargs: finish(_apply(name, args[:1], {})) if args else UNKNOWN


def _in_ma(name: str, args: Args, kwargs: Keywords) -> Value:
    if _families(args, kwargs) - {Family.MASKED} or UNKNOWN in leaves(Items(args)):
        return UNKNOWN  # A masked matrix keeps the rules of a matrix.
    return _masked(_apply(name, args, kwargs))


def _new_masked(place: int, args: Args, kwargs: Keywords) -> Value:
    """The data is the argument at `place`."""
    if len(args) > 3 or kwargs.keys() - {"data", "a", "x", "mask", "dtype", "copy", "fill_value", "value"}:
        return UNKNOWN
    data = _first(args[place:], kwargs, "data", "a", "x")
    return _in_ma("asarray", (data, kwargs.get("dtype")), {}) if not is_scalar(data) else UNKNOWN


def _new_array(args: Args, kwargs: Keywords) -> Value:
    """`np.ma.array` takes a dtype second, where `masked_array` takes a mask second and a dtype third."""
    if len(args) > 2:
        return UNKNOWN
    return _new_masked(0, args[:1], {"dtype": args[1], **kwargs} if len(args) == 2 else kwargs)


def _mask(args: Args, kwargs: Keywords) -> Value:
    """It is one `False` if nothing is masked, so its shape depends on the data."""
    return UNKNOWN if not args or kind(as_array(args[0]).element) is None else Array(ANY_SHAPE, "bool")


def _unmasked(change: Callable[[Array], Value]) -> AnyRow:
    def row(args: Args, kwargs: Keywords) -> Value:
        array = _first(args, kwargs, "a", "x", "arr")
        return (
            change(array) if isinstance(array, Array) and array.family in (Family.MASKED, Family.NDARRAY) else UNKNOWN
        )

    return row


def _members(family: Family, names: frozenset[str]) -> dict[str, AnyRow]:
    return {f"{family}.{name}": partial(_inherited, f"ndarray.{name}") for name in names}


_ATTRIBUTE_NAMES: Final = _words("T real imag shape ndim size dtype")
_METHODS: Final = (_OPERATORS | _LAYOUTS | _REDUCTIONS - {"amax", "amin"}) | _words(
    "transpose swapaxes astype conj clip __len__ __iter__ __getitem__"
)
_DATA: Final = _unmasked(lambda array: Array(array.shape, array.element))
_COMPRESSED: Final = _unmasked(lambda array: Array((UNKNOWN,), array.element))
_MATRIX_VIEWS: Final = {
    "A": _through("asarray"),
    "A1": _through("ravel"),
    "H": _through("transpose", _matrix),
    "I": _through("linalg.pinv", _matrix),
}

ROWS: Final[dict[str, AnyRow]] = {
    **_members(Family.MATRIX, _METHODS | _words("dot __matmul__ __rmatmul__ tolist item")),
    **_members(Family.MASKED, _METHODS | {"__setitem__"}),
    **{f"{family}.{name}": lambda args, _: args[0] for family in SUBCLASSES for name in _IN_PLACE},
    **{f"numpy.matrix.get{name}": row for name, row in _MATRIX_VIEWS.items()},
    **dict.fromkeys(("numpy.matrix", "numpy.asmatrix"), _new_matrix),
    "numpy.bmat": _from_blocks,
    **{f"numpy.ma.{name}": partial(_in_ma, name) for name in _SAME_IN_MA},
    **{
        f"numpy.ma.masked_{name}": partial(_new_masked, 0)
        for name in _words("invalid equal not_equal greater greater_equal less less_equal inside outside values")
    },
    "numpy.ma.masked_where": partial(_new_masked, 1),
    **dict.fromkeys(
        ("numpy.ma.masked_array", "numpy.ma.MaskedArray"),
        lambda args, kwargs: _new_masked(0, args, kwargs) if len(args) < 3 else UNKNOWN,
    ),
    **dict.fromkeys(("numpy.ma.array", "numpy.ma.asarray"), _new_array),
    **dict.fromkeys(("numpy.ma.filled", "numpy.ma.getdata", f"{Family.MASKED}.filled"), _DATA),
    **dict.fromkeys(("numpy.ma.compressed", f"{Family.MASKED}.compressed"), _COMPRESSED),
    "numpy.ma.getmask": _mask,
    "numpy.ma.getmaskarray": _unmasked(
        lambda array: Array(array.shape, None if kind(array.element) is None else "bool")
    ),
}
ATTRIBUTES: Final[dict[str, AnyRow]] = {
    **_members(Family.MATRIX, _ATTRIBUTE_NAMES),
    **_members(Family.MASKED, _ATTRIBUTE_NAMES),
    **{f"numpy.matrix.{name}": row for name, row in _MATRIX_VIEWS.items()},
    f"{Family.MASKED}.data": _DATA,
    f"{Family.MASKED}.mask": _mask,
}
