"""`scipy.special`: ufuncs, other functions that broadcast their arguments, and tables of zeros and nodes."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Final

from typedtensor.libraries import AnyRow
from typedtensor.libraries.elements import ElementRule
from typedtensor.libraries.outputs import stretched
from typedtensor.libraries.row import Result, Row
from typedtensor.libraries.scipy.elements import ALWAYS_COMPLEX, COMPUTED
from typedtensor.libraries.scipy.subpackage import describe
from typedtensor.shapes.axes import unchanged
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims
from typedtensor.shapes.reductions import reduce

UFUNCS: Final = {
    (1, 1): """
        bei beip ber berp cbrt cosdg cosm1 cotdg dawsn digamma ellipe ellipk ellipkm1 entr erf erfc erfcinv erfcx erfi
        erfinv exp1 exp10 exp2 expi expit expm1 exprel gamma gammaln gammasgn i0 i0e i1 i1e it2struve0 itmodstruve0
        itstruve0 j0 j1 k0 k0e k1 k1e kei keip ker kerp kolmogi kolmogorov log1p log_expit log_ndtr loggamma logit
        ndtr ndtri ndtri_exp psi rgamma round sindg spence tandg wofz wrightomega y0 y1 zetac
    """,
    (1, 2): "fresnel it2i0k0 it2j0y0 iti0k0 itj0y0 modfresnelm modfresnelp shichi sici",
    (1, 4): "airy airye itairy kelvin",
    (2, 1): """
        agm beta betaln binom boxcox boxcox1p chdtr chdtrc chdtri chdtriv ellipeinc ellipkinc elliprc eval_chebyc
        eval_chebys eval_chebyt eval_chebyu eval_hermite eval_hermitenorm eval_laguerre eval_legendre eval_sh_chebyt
        eval_sh_chebyu eval_sh_legendre expn gammainc gammaincc gammainccinv gammaincinv hankel1 hankel1e hankel2
        hankel2e huber hyp0f1 inv_boxcox inv_boxcox1p iv ive jn jv jve kl_div kn kv kve mathieu_a mathieu_b modstruve
        owens_t pdtr pdtrc pdtri pdtrik poch powm1 pseudo_huber rel_entr smirnov smirnovi stdtr stdtridf stdtrit
        struve tklmbda xlog1py xlogy yn yv yve
    """,
    (2, 2): "pbdv pbvv pbwa",
    (2, 4): "ellipj",
    (3, 1): """
        bdtr bdtrc bdtri bdtrik bdtrin besselpoly betainc betaincc betainccinv betaincinv btdtria btdtrib chndtr
        chndtridf chndtrinc chndtrix elliprd elliprf elliprg eval_gegenbauer eval_genlaguerre fdtr fdtrc fdtri
        fdtridfd gdtr gdtrc gdtria gdtrib gdtrix hyp1f1 hyperu log_wright_bessel lpmv nbdtr nbdtrc nbdtri nbdtrik
        nbdtrin nctdtr nctdtridf nctdtrinc nctdtrit nrdtrimn nrdtrisd obl_cv pro_cv radian voigt_profile wright_bessel
    """,
    (3, 2): "mathieu_cem mathieu_modcem1 mathieu_modcem2 mathieu_modsem1 mathieu_modsem2 mathieu_sem",
    (4, 1): "elliprj eval_jacobi eval_sh_jacobi hyp2f1 ncfdtr ncfdtri ncfdtridfd ncfdtridfn ncfdtrinc",
    (4, 2): "obl_ang1 obl_rad1 obl_rad2 pro_ang1 pro_rad1 pro_rad2",
    (5, 2): "obl_ang1_cv obl_rad1_cv obl_rad2_cv pro_ang1_cv pro_rad1_cv pro_rad2_cv",
}
"""By their numbers of operands and of results."""
_COMPLEX_VALUED: Final = ("hankel", "wofz", "modfresnel", "kelvin", "h1vp", "h2vp", "lambertw")
_BROADCASTING: Final = {
    "sinc softplus": "x: array",
    "diric": "x: array, n: array",
    "polygamma": "n: array, x: array",
    "zeta": "x: array, q: array?, out",
    "assoc_laguerre": "x: array, n: array, k: array?",
    "jvp yvp ivp kvp h1vp h2vp": "v: array, z: array, n",
    "spherical_jn spherical_yn spherical_in spherical_kn": "n: array, z: array, derivative",
    "lambertw": "z: array, k: array?, tol",
    "multigammaln": "a: array, d",
}
_QUADRATURES: Final = {
    "n: size": "legendre chebyt chebyu chebyc chebys laguerre hermite hermitenorm sh_legendre sh_chebyt sh_chebyu",
    "n: size, alpha": "genlaguerre gegenbauer",
    "n: size, alpha, beta": "jacobi",
    "n: size, p1, q1": "sh_jacobi",
}


def _elementwise(operation: str, results: int, *shapes: Dims | None) -> Result:
    shape = broadcast(*(shape for shape in shapes if shape is not None), operation=operation)
    return shape if results == 1 else [shape] * results


def _element(name: str) -> ElementRule:
    return ALWAYS_COMPLEX if name.startswith(_COMPLEX_VALUED) else COMPUTED


def _elementwise_rows() -> Iterator[tuple[str, AnyRow]]:
    for (operands, results), names in UFUNCS.items():
        inputs = ", ".join(f"x{place}: array" for place in range(operands))
        signature = f"{inputs}, {'out, *' if results == 1 else '*, out'}, where: condition?, dtype"
        for name in names.split():
            yield name, Row(signature, partial(_elementwise, name, results), _element(name), out=stretched)
    for names, signature in _BROADCASTING.items():
        for name in names.split():
            yield name, Row(signature, partial(_elementwise, name, 1), _element(name), out=stretched)


def _log_sum(shape: Dims, axes: Sequence[int] | None, weights: Dims | None, keepdims: bool, sign: bool) -> Result:
    total = reduce(broadcast(shape, weights or (), operation="logsumexp") or (1,), axes, keepdims)
    return [total, total] if sign else total


def _softmax(shape: Dims, axes: Sequence[int] | None) -> Dims:
    return shape and unchanged(shape, axes)


def _counting(operation: str, *shapes: Dims) -> Result:
    """Of scalars, the result may be one of Python's own integers."""
    return broadcast(*shapes, operation=operation) or UNKNOWN


def _nodes(count: Dim, with_total: bool) -> Result:
    return [(count,), (count,), ()] if with_total else [(count,), (count,)]


ROWS: dict[str, AnyRow] = {
    **dict(_elementwise_rows()),
    "softmax log_softmax": Row("x: data, axis: axes?", _softmax, COMPUTED),
    "logsumexp": Row(
        "a: data, axis: axes?, b: data?, keepdims: flag = False, return_sign: flag = False", _log_sum, COMPUTED
    ),
    "factorial factorial2": Row("n: data, exact, extend", partial(_counting, "factorial"), None),
    "factorialk": Row("n: data, k, exact, extend", partial(_counting, "factorialk"), None),
    "comb perm": Row("N: data, k: data, **kwargs", partial(_counting, "comb"), None),
    "stirling2": Row("N: data, K: data, *, exact", partial(_counting, "stirling2"), None),
    **{
        f"roots_{name}": Row(f"{signature}, mu: flag = False", _nodes, "float64")
        for signature, names in _QUADRATURES.items()
        for name in names.split()
    },
    "jn_zeros jnp_zeros yn_zeros ynp_zeros": Row("n, nt: size", lambda count: (count,), "float64"),
    "jnyn_zeros": Row("n, nt: size", lambda count: [(count,)] * 4, "float64"),
    "ai_zeros bi_zeros": Row("nt: size", lambda count: [(count,)] * 4, "float64"),
    "y0_zeros y1_zeros y1p_zeros": Row("nt: size, complex", lambda count: [(count,)] * 2, "complex128"),
    "erf_zeros fresnelc_zeros fresnels_zeros": Row("nt: size", lambda count: (count,), "complex128"),
    "ber_zeros bei_zeros ker_zeros kei_zeros berp_zeros beip_zeros kerp_zeros keip_zeros": Row(
        "nt: size", lambda count: (count,), "float64"
    ),
    "bernoulli euler": Row("n: size", lambda order: (order + 1,), "float64"),
}

LIBRARY = describe("special", ROWS)
