"""The names of the array libraries that mean something only in annotations."""

from typing import Final

from typedtensor.values.kinds import Element, Family

SHAPED_ALIASES: Final = {"typedtensor.Array": Family.NDARRAY}
"""Other names for an array class, which take a shape and an element type as it does."""
ARRAY_LIKE: Final = "typedtensor.ArrayLike"
TELL_SEQUENCES_APART: Final = (".__getitem__", ".__setitem__", ".at", ".block", ".bmat", ".histogramdd")
"""The endings of the operations for which a list or a tuple does not mean what an array of it does."""
SHAPELESS_ALIASES: Final = {
    "numpy.typing.NDArray": Family.NDARRAY,
    **{f"torch.{name}Tensor": Family.TORCH for name in ("Bool", "Byte", "Double", "Float", "Half", "Int", "Long")},
}
"""Those that take only an element type."""
FIXED_RANKS: Final = {
    "typedtensor.Vector": (Family.TENSOR, 1),
    "typedtensor.Matrix": (Family.TENSOR, 2),
    "typedtensor.UnitVector": (Family.UNIT_VECTOR, 1),
    "typedtensor.Elems": (Family.ELEMS, 1),
}
"""Those that take a size for each of so many axes, and then an element type."""
OTHER_ARRAYS: Final = frozenset(f"numpy.{name}" for name in ("ma.MaskedArray", "matrix", "memmap", "recarray"))
"""Array classes that have no rules."""
SCALAR_TEST: Final = "numpy.isscalar"
ELEMENT_WRAPPERS: Final = frozenset({"numpy.dtype"})
ABSTRACT_SCALARS: Final[dict[str, Element]] = {
    **dict.fromkeys(("numpy.integer", "numpy.signedinteger", "numpy.unsignedinteger"), "integer"),
    "numpy.floating": "floating",
    "numpy.complexfloating": "complexfloating",
}
SHAPED_BY_TYPE: Final = frozenset((Family.TENSOR, Family.UNIT_VECTOR, Family.ELEMS))
"""The arrays whose shapes are part of their types."""
SCALAR_FAMILY: Final = Family.NDARRAY
"""The arrays whose elements are numbers of their own library's, and whose other element types are all alike."""
