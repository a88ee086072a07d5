"""The distributions of one variable in `scipy.stats`. Their methods broadcast a point with the parameters.

A frozen distribution is the name `rv_frozen` with its parameters bound to it.
"""

from collections.abc import Iterator, Mapping
from typing import Final

from typedtensor.libraries.cases import Unreadable
from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.parameters import Parameters
from typedtensor.libraries.row import Row
from typedtensor.shapes.broadcasting import broadcast, broadcast_to
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import UNKNOWN, Dims
from typedtensor.values.kinds import External, Items, Value

_CONTINUOUS: Final = {
    "a": "alpha dgamma erlang gamma invgamma kappa3 powerlaw skewcauchy skewnorm",
    "": (
        "anglit arcsine cauchy cosine expon gibrat gumbel_l gumbel_r halfcauchy halflogistic halfnorm hypsecant "
        "kstwobign landau laplace levy levy_l logistic maxwell moyal norm rayleigh semicircular uniform wald"
    ),
    "chi": "argus",
    "a, b": "beta betaprime jf_skew_t johnsonsb johnsonsu loguniform norminvgauss reciprocal truncnorm",
    "c": (
        "bradford dweibull fatiguelife fisk foldcauchy foldnorm genextreme genhalflogistic genlogistic genpareto "
        "gompertz invweibull loggamma loglaplace lomax powernorm rdist triang weibull_max weibull_min wrapcauchy"
    ),
    "c, d": "burr burr12 trapezoid",
    "df": "chi chi2 t",
    "beta, m": "crystalball",
    "u, s, a, b": "dpareto_lognorm",
    "K": "exponnorm",
    "b": "exponpow pareto rice truncexpon",
    "a, c": "exponweib gengamma",
    "dfn, dfd": "f",
    "a, b, c, z": "gausshyper",
    "a, b, c": "genexpon",
    "p, a, b": "genhyperbolic",
    "p, b": "geninvgauss",
    "beta": "gennorm halfgennorm",
    "mu": "invgauss recipinvgauss",
    "n": "irwinhall ksone kstwo",
    "h, k": "kappa4",
    "kappa": "laplace_asymmetric vonmises_line vonmises",
    "alpha, beta": "levy_stable",
    "s": "lognorm",
    "k, s": "mielke",
    "nu": "nakagami",
    "dfn, dfd, nc": "ncf",
    "df, nc": "nct ncx2",
    "skew": "pearson3",
    "c, s": "powerlognorm",
    "rho": "rel_breitwigner",
    "k, df": "studentized_range",
    "b, c": "truncpareto",
    "c, a, b": "truncweibull_min",
    "lam": "tukeylambda",
}
"""By the names of their parameters, other than `loc` and `scale`."""
_DISCRETE: Final = {
    "p": "bernoulli geom logser",
    "n, a, b": "betabinom betanbinom",
    "n, p": "binom nbinom",
    "lambda_, N": "boltzmann",
    "a": "dlaplace zipf",
    "M, n, N": "hypergeom",
    "M, n, N, odds": "nchypergeom_fisher nchypergeom_wallenius",
    "M, n, r": "nhypergeom",
    "lambda_": "planck",
    "mu": "poisson",
    "low, high": "randint",
    "mu1, mu2": "skellam",
    "alpha": "yulesimon",
    "a, n": "zipfian",
}


def _together(parameters: list[Dims], *points: Dims) -> Dims:
    return broadcast(*points, *parameters, operation="a distribution")


def _drawn(parameters: list[Dims], size: Dims | None) -> Dims:
    """Parameters lose their leading axes of size 1."""
    shape = _together(parameters)
    while len(shape) > len(size or ()) and not differ(shape[0], 1):
        if size is None and shape[0] != 1:
            raise Unreadable
        shape = shape[1:]
    return shape if size is None else broadcast_to(shape, size, "draw with parameters {} a sample of size {}")


def _at(point: str) -> Row:
    return Row(f"parameters: operands, {point}: data", _together, "float64")


_METHODS: Final = {
    "pdf logpdf cdf logcdf sf logsf": _at("x"),
    "pmf logpmf": _at("k"),
    "ppf isf": _at("q"),
    "mean median var std entropy": Row("parameters: operands", _together, "float64"),
    "interval": Row("parameters: operands, confidence: data", lambda *shapes: [_together(*shapes)] * 2, "float64"),
    "support": Row("parameters: operands", lambda parameters: [_together(parameters)] * 2, None),
    "stats": Row(
        "parameters: operands, moments: text = 'mv'",
        lambda shapes, moments: [_together(shapes)] * len(moments) if len(moments) > 1 else _together(shapes),
        "float64",
    ),
}
"""Those of a frozen distribution."""


def _unfrozen(method: Row, parameters: list[str]) -> AnyRow:
    """The same method, with the distribution's parameters after its point and before its options."""
    own = method.parameters.all[1:]
    points = [parameter.name for parameter in own if parameter.required]
    options = [parameter.name for parameter in own if not parameter.required]
    signature = ", ".join((*points, *parameters, *options))

    def row(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
        given = Parameters(signature).bind(args, kwargs)
        if given is None:
            return UNKNOWN
        return method((Items(tuple(given.pop(name) for name in parameters if name in given)),), given)

    return row


def _freezing(kind: str) -> AnyRow:
    return lambda args, kwargs: External(f"scipy.stats.{kind}", (Items((*args, *kwargs.values())),))


def _rows(kind: str, families: Mapping[str, str], placing: list[str], element: str) -> Iterator[tuple[str, AnyRow]]:
    methods = {**_METHODS, "rvs": Row("parameters: operands, size: shape?, random_state", _drawn, element)}
    for names, method in methods.items():
        yield " ".join(f"{kind}.{name}" for name in names.split()), method
    for shapes, family in families.items():
        yield family, _freezing(kind)
        for names, method in methods.items():
            full_names = " ".join(f"{member}.{name}" for member in family.split() for name in names.split())
            yield full_names, _unfrozen(method, [*shapes.replace(",", "").split(), *placing])


ROWS: Final = {
    **dict(_rows("_continuous_frozen", _CONTINUOUS, ["loc", "scale"], "float64")),
    **dict(_rows("_discrete_frozen", _DISCRETE, ["loc"], "integer")),
}
