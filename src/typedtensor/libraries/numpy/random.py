"""`numpy.random`: its functions, and the methods of `RandomState` and `Generator`."""

from dataclasses import replace

from typedtensor.libraries import AnyRow
from typedtensor.libraries.outputs import stretched
from typedtensor.libraries.row import Row
from typedtensor.shapes import sampling
from typedtensor.shapes.axes import require_rank, resolve_axis, unchanged
from typedtensor.shapes.dims import UNKNOWN, Dims
from typedtensor.shapes.indexing import Picks
from typedtensor.shapes.sizes import require_sizes


def _draw(*shapes: Dims | None) -> Dims:
    *parameters, size = shapes
    return sampling.draw([shape for shape in parameters if shape is not None], size)


def _distribution(parameters: str, element: str = "float64", options: str = "") -> Row:
    """Parameters that broadcast, then `size`. Those that may be left out end in "?"."""
    declared = [f"{name.rstrip('?')}: data{'?' * name.endswith('?')}" for name in parameters.split()]
    # Without a size, an `out` decides how much is drawn.
    return Row(", ".join([*declared, "size: shape?", options]), _draw, element, out=stretched)


def _integers(low: Dims, high: Dims | None, size: Dims | None) -> Dims:
    """Unlike other parameters, bounds may be larger than the size, as long as they broadcast with it."""
    if size is not None and any(dim in (0, UNKNOWN) for dim in size):
        return size  # They are not looked at if nothing is drawn.
    bounds = _draw(low, high, size, None)
    return bounds if size is None else require_sizes(size)


def _legacy_choice(pool: Picks, size: Dims | None, with_replacement: bool, weights: Dims | None) -> Dims:
    require_rank(pool.shape, "choice", 0, 1)
    return sampling.choice(pool, size, with_replacement, weights)


def _shuffle(shape: Dims, axis: int) -> None:
    if 0 not in shape:
        resolve_axis(axis, shape)


_CHOICE = "a: pool, size: shape?, replace: flag = True, p: data?"
_FILLED = "dtype, out"

_SHARED = {
    "beta": _distribution("a b"),
    "binomial negative_binomial": _distribution("n p", "int64"),
    "chisquare standard_t": _distribution("df"),
    "exponential rayleigh": _distribution("scale?"),
    "f": _distribution("dfnum dfden"),
    "gamma": _distribution("shape scale?"),
    "geometric logseries": _distribution("p", "int64"),
    "gumbel laplace logistic normal": _distribution("loc? scale?"),
    "hypergeometric": _distribution("ngood nbad nsample", "int64"),
    "lognormal": _distribution("mean? sigma?"),
    "noncentral_chisquare": _distribution("df nonc"),
    "noncentral_f": _distribution("dfnum dfden nonc"),
    "pareto power weibull": _distribution("a"),
    "poisson": _distribution("lam?", "int64"),
    "random standard_normal standard_cauchy": _distribution("", options=_FILLED),
    "standard_exponential": _distribution("", options="dtype, method, out"),
    "standard_gamma": _distribution("shape", options=_FILLED),
    "triangular": _distribution("left mode right"),
    "uniform": _distribution("low? high?"),
    "vonmises": _distribution("mu kappa"),
    "wald": _distribution("mean scale"),
    "zipf": _distribution("a", "int64"),
    "dirichlet": Row("alpha: data, size: shape?", sampling.draw_vectors, "float64"),
    "multivariate_normal": Row(
        "mean: data, cov: data, size: shape?, check_valid, tol, *, method", sampling.multivariate_normal, "float64"
    ),
    "shuffle": Row("x: array, axis: axis = 0", _shuffle),
    "permutation": Row("x: pool, axis: axis = 0", sampling.permutation),
}
_INTEGERS = Row("low: data, high: data?, size: shape?, dtype, endpoint", _integers, "int64")
_LEGACY = _SHARED | {
    "rand randn": Row("*args: shape", require_sizes, "float64"),
    "random_sample": _distribution(""),
    "randint random_integers": _INTEGERS,
    "choice": Row(_CHOICE, _legacy_choice),
    "multinomial": Row("n, pvals: data, size: shape?", sampling.draw_vectors, "int64"),
}
_MODERN = _SHARED | {
    "integers": _INTEGERS,
    "choice": Row(f"{_CHOICE}, axis: axis = 0, shuffle", sampling.choice),
    "multinomial": Row("n: data, pvals: data, size: shape?", sampling.multinomial, "int64"),
    "permuted": Row("x: data, *, axis: axis?, out", unchanged),
    "multivariate_hypergeometric": Row("colors: data, nsample, size: shape?, method", sampling.draw_vectors, "int64"),
}


def _methods(owner: str, rows: dict[str, Row]) -> dict[str, AnyRow]:
    methods = {names: replace(row, signature=f"self, {row.signature}") for names, row in rows.items()}
    return {f"random.{owner}.{name}": row for names, row in methods.items() for name in names.split()}


ROWS: dict[str, AnyRow] = {
    **{f"random.{name}": row for names, row in _LEGACY.items() for name in names.split()},
    "random.ranf random.sample": _distribution(""),
    **_methods("RandomState", _LEGACY | {"tomaxint": _distribution("", "int64")}),
    **_methods("Generator", _MODERN),
}
