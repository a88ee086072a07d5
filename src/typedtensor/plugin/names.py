"""Full names that the plugin knows, and the public name of a library's function."""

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

OURS: Final = "typedtensor."
LIBRARIES: Final = ("numpy.", OURS)

# Where one function has several public names the first of these wins, so the more specific come first.
_PUBLIC_MODULES: Final = {
    "numpy.linalg.": ("numpy.linalg",),
    "numpy.fft.": ("numpy.fft",),
    "numpy.random.": ("numpy.random",),
    "numpy.": ("numpy", "numpy.lib.stride_tricks", "numpy.lib.scimath"),
    OURS: ("typedtensor", "typedtensor.linalg"),
}
_MODULE_ALIASES: Final = {"numpy.lib.scimath": "numpy.emath"}


def member_name(module: str, name: str) -> str:
    """The table's spelling of `module.name`."""
    return f"{_MODULE_ALIASES.get(module, module)}.{name}"


def public_name(node: SymbolNode, modules: dict[str, MypyFile]) -> str | None:
    """The name that users import a definition by. Private modules move between releases; these do not."""
    fullname = node.fullname
    candidates = next((found for prefix, found in _PUBLIC_MODULES.items() if fullname.startswith(prefix)), ())
    for module in candidates:
        symbol = modules[module].names.get(node.name) if module in modules else None
        if symbol is not None and symbol.node is node:
            return member_name(module, node.name)
    return None


def lookup(fullname: str, modules: dict[str, MypyFile]) -> SymbolNode | None:
    """A module's member, or a class's, inherited ones included."""
    owner, _, name = fullname.rpartition(".")
    if owner in modules:
        symbol = modules[owner].names.get(name)
    else:
        info = lookup(owner, modules) if owner else None
        symbol = info.get(name) if isinstance(info, TypeInfo) else None
    return symbol.node if symbol else None
