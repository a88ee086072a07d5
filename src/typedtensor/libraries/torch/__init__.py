"""PyTorch's table. Each module maps names, given without "torch." and several to a key, to their rows.

`FUNCTIONS` are in `torch`, `METHODS` belong to a tensor, and `SHARED` are both.
"""

import math
from collections.abc import Mapping
from typing import TypeVar

from typedtensor.libraries.description import Library
from typedtensor.libraries.torch import (
    arrangement,
    constructors,
    fourier,
    functional,
    indexing,
    joining,
    layer_rows,
    layers,
    linear_algebra,
    pointwise,
    products,
    reductions,
    tensor,
)
from typedtensor.libraries.torch.elements import DTYPES
from typedtensor.values.kinds import SOME_FLOAT, SOME_INT, Family, Number, Value

T = TypeVar("T")


def _named(prefix: str, *sections: Mapping[str, T]) -> dict[str, T]:
    return {f"{prefix}.{name}": row for section in sections for names, row in section.items() for name in names.split()}


_WITH_METHODS = (arrangement, constructors, indexing, pointwise, tensor)
_MODULES = (*_WITH_METHODS, fourier, joining, linear_algebra, products, reductions)
_SHARED = [module.SHARED for module in _MODULES]
ROWS = {
    **_named("torch._layers", layer_rows.ROWS),
    **_named("torch.nn.functional", functional.ROWS),
    **_named("torch.nn.init", functional.INIT_ROWS),
    **_named("torch", functional.TOP_LEVEL_ROWS),
    **_named("torch", *_SHARED, *(module.FUNCTIONS for module in _MODULES)),
    **_named("torch.Tensor", *_SHARED, *(module.METHODS for module in _WITH_METHODS)),
}
_CONSTANTS: dict[str, Value] = {
    "newaxis": None,
    "pi": Number("float64", math.pi),
    "e": Number("float64", math.e),
    "inf": Number("float64", math.inf),
    "nan finfo().eps finfo().max finfo().min finfo().resolution finfo().tiny finfo().smallest_normal": SOME_FLOAT,
    "iinfo().min iinfo().max iinfo().bits finfo().bits": SOME_INT,
}
_RESHAPERS = "addbmm_ as_strided_ data resize_ resize_as_ set_ squeeze_ swapaxes_ swapdims_ t_ transpose_ unsqueeze_"
_RAISED = frozenset(("RuntimeError", "IndexError", "ValueError", "TypeError"))

LIBRARY = Library(
    ROWS,
    _named("torch.Tensor", tensor.ATTRIBUTES),
    array_classes={"torch.Tensor": Family.TORCH},
    dtypes=_named("torch", DTYPES),
    constants=_named("torch", _CONSTANTS),
    aliases=layers.ALIASES,
    models=layers.MODELS,
    exact=_named("torch", tensor.EXACT),
    warnings=_named("torch.nn.functional", functional.WARNINGS),
    objects={"torch.finfo": "torch.finfo", "torch.iinfo": "torch.iinfo"},
    reshapers=frozenset({"torch.as_strided_", "torch.resize_as_", *_named("torch.Tensor", {_RESHAPERS: None})}),
    resizes_out=True,
    asserts=frozenset({"torch._assert"}),
    loaders=frozenset({"torch.load", "torch.from_file"}),
    assertions=("torch.testing.", "torch._check"),
    layouts=_named("torch", {"reshape Tensor.reshape Tensor.reshape_as Tensor.view Tensor.view_as": "permute"}),
    fills=frozenset({"arange", "empty", "full", "linspace", "ones", "rand", "randint", "randn", "zeros"}),
    inserts_axis=frozenset({"reshape", "view", "unsqueeze", "atleast_2d", "vstack"}),
    raises=lambda _: _RAISED,
)
