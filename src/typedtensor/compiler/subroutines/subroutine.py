"""A call of a subroutine, and the small language that subroutines are written in.

A subroutine is a Python function of flat lists and integers: first its operands, then its results and its scratch
space, then sizes. It returns whether its results stand. It keeps to the part of Python that `native/subroutines.py`
translates, so that one source gives the same bits with and without llvmlite. Only `matmul` and elementwise
arithmetic are written twice: with NumPy, and as vector code.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeAlias

from typedtensor.compiler.program import DType

Floats: TypeAlias = list[float]
Integers: TypeAlias = list[int]


class Subroutine(NamedTuple):
    """A function with its sizes, and the length of each of its arrays."""

    function: Callable[..., bool]
    sizes: tuple[int, ...]
    operands: tuple[int, ...]
    results: tuple[tuple[DType, int], ...]
    scratch: int = 0  # how many floats it needs besides, as one more array

    @property
    def label(self) -> str:
        return "_".join([self.function.__name__, *map(str, self.sizes)])

    def split(self, elements: Sequence[Any]) -> list[Sequence[Any]]:
        """The operands, from all their elements in a row."""
        return [elements[start:stop] for start, stop in pairwise(accumulate(self.operands, initial=0))]

    def run(self, *elements: Any) -> tuple[bool, list[list[Any]]]:
        """Whether the results stand, and the results."""
        results = [[dtype.type(0).item()] * length for dtype, length in self.results]
        scratch = [[0.0] * self.scratch] if self.scratch else []
        try:
            return self.function(*self.split(elements), *results, *scratch, *self.sizes), results
        except (ArithmeticError, ValueError):  # where machine code goes on with NaN, and then fails its own test
            return False, results
