"""`scipy.stats`: summaries and tests along an axis, which is the first unless the function says otherwise."""

from collections.abc import Sequence

from typedtensor.libraries.cases import Unreadable
from typedtensor.libraries.operands import is_scalar
from typedtensor.libraries.row import Result, Row
from typedtensor.libraries.scipy import distributions
from typedtensor.libraries.scipy.named_axes import by_axes, fit, table
from typedtensor.libraries.scipy.subpackage import describe
from typedtensor.shapes.axes import pad_rank, resolve_axes, unchanged
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.dims import UNKNOWN, Dims
from typedtensor.shapes.reductions import along, reduce
from typedtensor.values.kinds import Value

_TEST = ("statistic", "pvalue")
_FIRST = "axis: axes? = 0"
_ALL = "axis: axes?"
_KEEP = "keepdims: flag = False, **kwargs"


def _summary(shape: Dims, axes: Sequence[int] | None, keepdims: bool) -> Dims:
    if not shape:
        raise Unreadable
    return reduce(shape, axes, keepdims)


def _unpaired(samples: list[Dims], axes: Sequence[int] | None, keepdims: bool) -> Dims:
    """Samples may differ in length along the axis. Their other axes broadcast."""
    rank = max([1, *map(len, samples)])
    if axes is None:
        return (1,) * rank if keepdims else ()
    reduced = [reduce(pad_rank(sample, rank), axes, True) for sample in samples]
    return reduce(broadcast(*reduced, operation="the samples"), axes, keepdims)


def _groups(samples: list[Dims], axes: Sequence[int] | None, keepdims: bool) -> Result:
    if () in samples or len(set(map(len, samples))) > 1:
        raise Unreadable
    return [_unpaired(samples, axes, keepdims)] * 2


def _paired(first: Dims, second: Dims | None, axes: Sequence[int] | None, keepdims: bool) -> Dims:
    if axes is None or second is None:
        return _unpaired([first, second or ()], axes, keepdims)
    return _summary(broadcast(first, second, operation="paired samples"), axes, keepdims)


def _summarising(parameters: str) -> Row:
    return Row(f"{parameters}, *, {_KEEP}", _summary, "floating")


def _one_sample(parameters: str, names: tuple[str, ...] = _TEST) -> Row:
    element = "floating" if names == _TEST else None
    return Row(f"{parameters}, *, {_KEEP}", lambda *read: [_summary(*read)] * 2, element, names=names)


def _two_samples(parameters: str) -> Row:
    def rule(first: Dims, second: Dims, axes: Sequence[int] | None, keepdims: bool) -> Result:
        return [_unpaired([first, second], axes, keepdims)] * 2

    return Row(f"{parameters}, *, {_KEEP}", rule, "floating", names=_TEST)


def _pairs(parameters: str, names: tuple[str, ...] = _TEST) -> Row:
    return Row(f"{parameters}, *, {_KEEP}", lambda *read: [_paired(*read)] * len(names), "floating", names=names)


def _description(shape: Dims, axes: Sequence[int] | None) -> Result:
    each = _summary(shape, axes, False)
    return [UNKNOWN, UNKNOWN, each, each, each, each]


def _moment(shape: Dims, order: Dims, axes: Sequence[int] | None, keepdims: bool) -> Dims:
    if order:
        raise Unreadable
    return _summary(shape, axes, keepdims)


def _rank_correlation(first: Dims, second: Dims | None) -> Result:
    """More than two variables give matrices."""
    if second is None or len(first) != 1 or len(second) != 1:
        raise Unreadable
    return [(), ()]


def _box_cox(shape: Dims, power: Value) -> Result:
    if power is not None and not is_scalar(power):
        raise Unreadable
    return [shape, ()] if power is None else shape


def _standardised(shape: Dims, axes: Sequence[int] | None) -> Dims:
    resolve_axes(axes, shape)
    return shape


LIBRARY = describe(
    "stats",
    {
        "gmean hmean gstd": _summarising(f"a: array, {_FIRST}"),
        "skew kurtosis sem variation": _summarising(f"a: array, {_FIRST}, _second, _third"),
        "pmean": _summarising(f"a: array, p, {_FIRST}"),
        "trim_mean": _summarising(f"a: array, proportiontocut, {_FIRST}"),
        "tmean": _summarising(f"a: array, limits, inclusive, {_ALL}"),
        "tvar tstd tsem": _summarising(f"a: array, limits, inclusive, {_FIRST}, ddof"),
        "circmean circstd circvar": _summarising(f"samples: array, high, low, {_ALL}"),
        "iqr": _summarising(f"x: array, {_ALL}, rng, scale"),
        "median_abs_deviation": _summarising(f"x: array, {_FIRST}"),
        "differential_entropy": _summarising(f"values: array, {_FIRST}"),
        "moment": Row(f"a: array, order: condition = 1, {_FIRST}, *, keepdims: flag = False", _moment, "floating"),
        "entropy": Row(f"pk: array, qk: data?, base, {_FIRST}, *, {_KEEP}", _paired, "floating"),
        "mode": _one_sample(f"a: array, {_FIRST}, nan_policy", ("mode", "count")),
        "describe": Row(
            f"a: array, {_FIRST}, ddof, bias, nan_policy",
            _description,
            "floating",
            names=("nobs", "minmax", "mean", "variance", "skewness", "kurtosis"),
        ),
        "zscore gzscore": Row(f"a: array, {_FIRST}, ddof, nan_policy", _standardised, "floating"),
        "rankdata": Row("a: data, method, *, axis: axis?, nan_policy", along, None),
        "false_discovery_control": Row("ps: data, *, method", unchanged, "floating"),
        "boxcox yeojohnson": Row("x: array, lmbda: value = None", _box_cox, "floating"),
        "normaltest skewtest kurtosistest": _one_sample(f"a: array, {_FIRST}, nan_policy"),
        "shapiro jarque_bera": _one_sample(f"x: array, {_ALL}"),
        "ttest_1samp": _two_samples(f"a: array, popmean: data, {_FIRST}"),
        "ttest_ind": _two_samples(f"a: array, b: array, {_FIRST}"),
        "mannwhitneyu": _two_samples(f"x: array, y: array, use_continuity, alternative, {_FIRST}"),
        "ranksums ansari brunnermunzel": _two_samples(f"x: array, y: array, alternative, {_FIRST}"),
        "ks_2samp": _two_samples(f"data1: array, data2: array, alternative, method, {_FIRST}"),
        "f_oneway kruskal levene bartlett fligner friedmanchisquare": Row(
            f"*samples: operands, {_FIRST}, {_KEEP}", _groups, "floating", names=_TEST
        ),
        "ttest_rel": _pairs(f"a: array, b: array, {_FIRST}"),
        "wilcoxon": _pairs(f"x: array, y: data?, zero_method, correction, alternative, method, {_FIRST}"),
        "pearsonr pointbiserialr": _pairs(f"x: data, y: data, {_FIRST}"),
        "kendalltau": _pairs(f"x: data, y: data, {_ALL}"),
        "linregress": _pairs(
            f"x: data, y: data, alternative, {_FIRST}", ("slope", "intercept", "rvalue", "pvalue", "stderr")
        ),
        "spearmanr": Row("a: data, b: data?, **kwargs", _rank_correlation, "floating", names=_TEST),
        "chi2_contingency": by_axes(
            "chi2_contingency: observed[*table], correction, lambda_ -> | | | *table",
            ["float64", "float64", "int64", "float64"],
            (*_TEST, "dof", "expected_freq"),
        ),
        **table(
            "wasserstein_distance energy_distance: u_values[u], v_values[v], u_weights[u]?, v_weights[v]? ->",
            "percentileofscore: a[*a], score[*score], kind, nan_policy -> *score",
        ),
        "_fit": fit,
        **distributions.ROWS,
    },
    {"multivariate_normal gaussian_kde dirichlet ortho_group special_ortho_group": "densities"},
)
