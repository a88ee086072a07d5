"""Rows whose results are PyTorch's tensors, and the spellings that all of its functions accept."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Final

from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.elements import ElementRule
from typedtensor.libraries.parameters import Parameters
from typedtensor.libraries.row import Row
from typedtensor.libraries.torch.elements import same
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import Element, Family, Value

_NO_SAY_IN_SHAPES: Final = frozenset(
    "device generator layout memory_format non_blocking out pin_memory requires_grad".split()  # noqa: SIM905
)
"""Keywords that any row takes. An `out` is resized to fit the result."""
_NUMPY_SPELLINGS: Final = {
    "axis": "dim",
    "keepdims": "keepdim",
    "a": "input",
    "x": "input",
    "x1": "input",
    "x2": "other",
}
_WHOLE_SEQUENCES: Final = ("size", "shape", "dims", "repeats")
"""Keywords that give at once what `*args` gives one by one."""


@dataclass(frozen=True, eq=False)
class TorchRow(Row):
    """A row that also takes `dtype=`, `device=`, `out=` and the like, and `axis=` for `dim=`."""

    element: ElementRule | list[ElementRule] = same
    family: Family = Family.TORCH

    def __call__(self, args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
        named = {}
        for name, value in kwargs.items():
            if name in self._keywords:
                named[name] = value
            elif name in _WHOLE_SEQUENCES and "*" in self.signature.replace("*,", ""):
                args = (*args, value)
            elif name not in _NO_SAY_IN_SHAPES:
                named[_NUMPY_SPELLINGS.get(name, name)] = value
        return super().__call__(args, named)

    def _elements(self, given: Mapping[str, Value]) -> list[Element]:
        try:
            return super()._elements(given)
        except ShapeError:
            return [None]  # A list of unlike tensors need not be a mistake. The rule says whether it is.

    @functools.cached_property
    def parameters(self) -> Parameters:
        own = Parameters(self.signature)
        if any(parameter.name == "dtype" for parameter in own.all):
            return own
        is_closed = "*" in self.signature.replace("**kwargs", "")
        return Parameters(f"{self.signature}, dtype" if is_closed else f"{self.signature}, *, dtype")

    @functools.cached_property
    def _keywords(self) -> frozenset[str]:
        names = (parameter.name for parameter in self.parameters.all)
        return frozenset(name for name in names if f"*{name}" not in self.signature and name != "out")


def overloaded(choose: Callable[[tuple[Value, ...], Mapping[str, Value]], AnyRow | None]) -> AnyRow:
    """A function with several parameter lists. `choose` gives `None` if the arguments do not tell which is meant."""

    def row(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
        chosen = choose(args, kwargs)
        return UNKNOWN if chosen is None else chosen(args, kwargs)

    return row
