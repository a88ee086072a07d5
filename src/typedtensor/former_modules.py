"""The modules that pickles of earlier releases name. A pickle finds a function or class by its module and name."""

import functools
import importlib
import sys
import types
from typing import Final

_FORMER: Final = {
    "typedtensor.tensors": "creation elementwise elems exchange manipulation methods_as_functions monoid operators "
    "rearranging reductions scanning searching showing tensor tensor_type traversing unit_vector updating",
    "typedtensor.linalg": "decompositions products solving vectors",
    "typedtensor.boundary": "checking expectations",
    "typedtensor.kernels": "unrolling",
}

_HOMES: Final = {
    "restore": "typedtensor.runtime.tensors.tensor",
    "TensorType": "typedtensor.runtime.tensors.tensor_type",
    "Exchange": "typedtensor.runtime.tensors.exchange",
    "Operators": "typedtensor.runtime.tensors.operators",
    "Rearrangements": "typedtensor.runtime.tensors.rearranging",
    "Reductions": "typedtensor.runtime.tensors.reductions",
    "Traversals": "typedtensor.runtime.tensors.traversing",
    **dict.fromkeys(("At", "Selection"), "typedtensor.runtime.tensors.updating"),
    **dict.fromkeys(("UniqueAll", "UniqueCounts", "UniqueInverse"), "typedtensor.runtime.tensors.searching"),
    **dict.fromkeys(("QR", "SVD", "Eigen", "SignedLog"), "typedtensor.runtime.linalg.decompositions"),
    **dict.fromkeys(("BoundUnrolled", "_restore", "_run_batch_over"), "typedtensor.compiler.unrolling"),
}
"""Where the names that are not public live now."""


def alias_former_modules(package: str) -> None:
    """Make the former modules of `package` importable. Python looks in `sys.modules` once it has imported a parent."""
    for name in _FORMER[package].split():
        alias = sys.modules[f"{package}.{name}"] = types.ModuleType(f"{package}.{name}")
        vars(alias)["__getattr__"] = functools.partial(_find, package)


def _find(package: str, name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    homes = [_HOMES[name]] if name in _HOMES else [package, "typedtensor"]
    for home in map(importlib.import_module, homes):
        if hasattr(home, name):
            return getattr(home, name)
    raise AttributeError(f"typedtensor has no {name!r}")
