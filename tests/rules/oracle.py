"""Running a template with NumPy, and holding a prediction against what came out."""

import ast
import copy
import functools
import math
import warnings

import numpy as np

from tests.rules.prediction import MODULES
from typedtensor.libraries.elements import exact, kind
from typedtensor.runtime.describe import element_of
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Poly, VariadicDim, substitute
from typedtensor.shapes.unify import split
from typedtensor.values.kinds import Array, DType, Items, Number, Repeated, Sizes

_GENERATORS = {"rng": np.random.default_rng(0), "state": np.random.RandomState(0)}


@functools.cache
def parse(source):
    """A template's statement, the names in it, and code that leaves its outcome in `result`."""
    statement = ast.parse(source).body[0]
    if isinstance(statement, ast.Expr):
        program = f"result = {source}"
    else:
        program = f"{source}; result = {statement.target.id if isinstance(statement, ast.AugAssign) else None}"
    names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
    return statement, names, compile(program, source, "exec")


def run(source, variables):
    """What NumPy gives, or the exception that it raises."""
    scope = {**MODULES, **_GENERATORS, **{name: copy.copy(value) for name, value in variables.items()}}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            exec(parse(source)[2], scope)
        except Exception as error:
            return error
    return scope["result"]


def allows_element(claimed, actual):
    return claimed is None or (kind(claimed) == kind(actual) and exact(claimed) in (None, actual))


class Comparison:
    """Whether a value allows an object, given what the variables and runs stand for. `is_exact` says if fully."""

    def __init__(self, meanings):
        self.meanings = meanings
        self.is_exact = True

    def allows(self, value, obj):
        if value is UNKNOWN:
            self.is_exact = False
            return True
        if isinstance(value, Array | Number):
            if not isinstance(obj, np.ndarray | np.generic | int | float | complex) or isinstance(obj, np.matrix):
                return False
            actual = np.asarray(obj)
            return allows_element(value.element, element_of(actual.dtype)) and self.allows_shape(
                getattr(value, "shape", ()), actual.shape
            )
        if isinstance(value, Items):
            return (
                isinstance(obj, list if value.is_list else tuple)
                and value.names == getattr(obj, "_fields", ())
                and len(obj) == len(value.items)
                and all(map(self.allows, value.items, obj))
            )
        if isinstance(value, Repeated):
            is_sequence = isinstance(obj, list | tuple) and self.allows_size(value.length, len(obj))
            return is_sequence and all(self.allows(value.item, item) for item in obj)
        if isinstance(value, Sizes):
            return self.allows_shape(value.shape, obj)
        if isinstance(value, DType):
            return allows_element(value.element, element_of(obj))
        return obj is None if value is None else self.allows_size(value, obj)

    def allows_shape(self, pattern, shape):
        head, run, tail = split(pattern)
        if run == ANY_AXES:
            self.is_exact = False
            middle = shape[len(head) : len(shape) - len(tail)]
        else:
            middle = self.meanings[run] if run else ()
        sizes = (*head, *middle, *tail)
        return len(sizes) == len(shape) and all(map(self.allows_size, sizes, shape))

    def allows_size(self, dim, size):
        is_symbolic = isinstance(dim, Poly)
        if is_symbolic:
            dim = substitute(
                dim,
                lambda name: math.prod(self.meanings[name]) if isinstance(name, VariadicDim) else self.meanings[name],
            )
        self.is_exact &= dim is not UNKNOWN
        # A variable is taken to be large enough for what is cut off it, and if it is not, nothing is left.
        return dim is UNKNOWN or dim == size or (is_symbolic and dim < size == 0)
