"""The full names that the plugin knows, and looking names up in mypy's modules."""

from typing import Final

from mypy.nodes import MypyFile, SymbolNode, TypeInfo

NDARRAY: Final = "numpy.ndarray"
TENSOR: Final = "typedtensor.runtime.tensors.tensor.Tensor"
UNIT_VECTOR: Final = "typedtensor.runtime.tensors.unit_vector.UnitVector"
ELEMS: Final = "typedtensor.runtime.tensors.elems.Elems"
TENSOR_CLASSES: Final = (TENSOR, UNIT_VECTOR, ELEMS)

ADD: Final = "typedtensor.runtime.tensors.dimensions.Add"
SUB: Final = "typedtensor.runtime.tensors.dimensions.Sub"
MUL: Final = "typedtensor.runtime.tensors.dimensions.Mul"
FLOOR_DIV: Final = "typedtensor.runtime.tensors.dimensions.FloorDiv"
SIZE: Final = "typedtensor.runtime.tensors.dimensions.Size"
ARITHMETIC: Final = frozenset((ADD, SUB, MUL, FLOOR_DIV, SIZE))

TEXT_PATH: Final = "<string>"
"""The path of a program that is given to mypy with `-c`."""

OURS: Final = "typedtensor."
LIBRARIES: Final = ("numpy.", OURS)
OPERATIONS: Final = ("typedtensor.runtime.tensors.", "typedtensor.runtime.linalg.")
"""The packages that define the operations on tensors."""

_PUBLIC_MODULES: Final = ("typedtensor", "typedtensor.linalg")


def public_name(fullname: str, modules: dict[str, MypyFile]) -> str | None:
    """The name that users import one of typedtensor's functions by, which is that of its row."""
    node, name = lookup(fullname, modules), fullname.rpartition(".")[2]
    candidates = (f"{module}.{name}" for module in _PUBLIC_MODULES)
    return next((public for public in candidates if node and lookup(public, modules) is node), None)


def lookup(fullname: str, modules: dict[str, MypyFile]) -> SymbolNode | None:
    """A module's member, or a class's, inherited ones included."""
    owner, _, name = fullname.rpartition(".")
    if owner in modules:
        symbol = modules[owner].names.get(name)
    else:
        info = lookup(owner, modules) if owner else None
        symbol = info.get(name) if isinstance(info, TypeInfo) else None
    return symbol.node if symbol else None
