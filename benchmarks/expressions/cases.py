"""An expression with typed parameters, and its true shape, found by running NumPy."""

import random
import re
import warnings
from typing import NamedTuple

import numpy as np

Dims = tuple[int | str, ...]
SYMBOLS = "BMNK"
LITERALS = (1, 2, 2, 3, 3, 3, 4, 4, 6)
# Odd, even and mixed, in different orders, and never a literal: what holds at all three is taken to hold always.
ASSIGNMENTS = [dict(zip(SYMBOLS, row, strict=True)) for row in ((5, 7, 9, 11), (14, 12, 10, 8), (11, 5, 12, 7))]
FILLINGS = ("random", "zeros", "ones", "diagonal")
MOST_ELEMENTS = 4000


class Parameter(NamedTuple):
    dtype: str
    dims: Dims


class Case(NamedTuple):
    parameters: dict[str, Parameter]
    expression: str
    shape: Dims | None
    """None when NumPy raises."""

    def __str__(self) -> str:
        used = ", ".join(f"{name}: {dtype}{list(dims)}" for name, (dtype, dims) in self.parameters.items())
        return f"{self.expression}  ->  {'raises' if self.shape is None else list(self.shape)}  where {used}"


def draw_sizes(rng: random.Random) -> list[int | str]:
    """A few sizes to build related shapes from. One set in three has symbols."""
    symbolic = rng.random() < 1 / 3
    return [rng.choice(SYMBOLS) if symbolic and rng.random() < 0.7 else rng.choice(LITERALS) for _ in range(3)]


def draw_dims(rng: random.Random, sizes: list[int | str]) -> Dims:
    return tuple(rng.choices(sizes, k=rng.choice((1, 1, 2, 2, 2, 3))))


def _array(dtype: str, shape: tuple[int, ...], filling: str, rng: np.random.Generator) -> np.ndarray:
    if filling == "random":
        numbers = rng.uniform(0.1, 1.9, shape)
        return numbers > 1 if dtype == "bool" else numbers.astype(dtype)
    if filling == "diagonal":  # Positive definite where it is square.
        return (np.ptp(np.indices(shape)[-2:], axis=0) == 0).astype(dtype)
    return np.full(shape, filling == "ones", dtype)


def evaluate(parameters: dict[str, Parameter], expression: str, sizes: dict[str, int], filling: str) -> object:
    """The value of the expression, or the exception that it raises."""
    np.random.seed(0)
    names = {"np": np, "rng": np.random.default_rng(0)}
    for name, (dtype, dims) in parameters.items():
        names[name] = _array(dtype, tuple(sizes.get(dim, dim) for dim in dims), filling, names["rng"])
    # LAPACK prints complaints when it is handed NaN, so a filling that makes one ends there.
    with warnings.catch_warnings(action="ignore"), np.errstate(invalid="raise"):
        try:
            return eval(expression, names)
        except Exception as error:
            return error


def judge(parameters: dict[str, Parameter], expression: str) -> Case | None:
    """The case with its verdict. None when that depends on the data, or on the symbols other than as a plain axis."""
    used = compile(expression, "<case>", "eval").co_names
    parameters = {name: parameter for name, parameter in parameters.items() if name in used}
    symbolic = any(isinstance(dim, str) for _, dims in parameters.values() for dim in dims)
    shapes = []
    for sizes in ASSIGNMENTS if symbolic else ASSIGNMENTS[:1]:
        outcomes = [evaluate(parameters, expression, sizes, filling) for filling in FILLINGS]
        results = [outcome for outcome in outcomes if not isinstance(outcome, Exception)]
        if not results and all(map(_may_be_shape_error, outcomes)):
            shapes.append(None)
        elif all(map(_is_plain_array, results)) and len({result.shape for result in results}) == 1:
            shapes.append(results[0].shape)
        else:
            return None
    if not any(shapes):
        return Case(parameters, expression, None)
    if not all(shapes) or len(set(map(len, shapes))) > 1:
        return None
    dims = tuple(map(_name_size, zip(*shapes, strict=True)))
    return None if None in dims else Case(parameters, expression, dims)


def _may_be_shape_error(error: Exception) -> bool:
    return isinstance(error, ValueError | IndexError) and not re.search("Singular|definite|converge", str(error))


def _is_plain_array(value: object) -> bool:
    return type(value) is np.ndarray and value.ndim > 0 and value.size <= MOST_ELEMENTS


def _name_size(seen: tuple[int, ...]) -> int | str | None:
    if len(set(seen)) == 1:
        return seen[0]
    return next((symbol for symbol in SYMBOLS if seen == tuple(sizes[symbol] for sizes in ASSIGNMENTS)), None)
