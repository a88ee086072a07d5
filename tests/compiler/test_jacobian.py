"""`tt.jacobian` against a complex step, or against central differences where a function has no complex form."""

import math
import pickle
from typing import NamedTuple

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import assert_compiled, assert_same, expect_cliff, needs_llvmlite
from typedtensor.compiler.scalar_ops import OPS

RNG = np.random.default_rng(0)
X = np.array([0.3, 0.55, 0.8])
A = RNG.normal(size=(4, 3))


def complex_step(f, x):
    columns = [np.imag(f(x + 1e-30j * unit.reshape(x.shape))) * 1e30 for unit in np.eye(x.size)]
    return np.stack(columns, -1).reshape(np.shape(columns[0]) + x.shape)


def differences(f, x):
    steps = [1e-6 * unit.reshape(x.shape) for unit in np.eye(x.size)]
    columns = [(f(x + step) - f(x - step)) / 2e-6 for step in steps]
    return np.stack(columns, -1).reshape(np.shape(columns[0]) + x.shape)


UNARY = "sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arctanh exp exp2 expm1 log log2 log10 log1p sqrt"
ANALYTIC = [
    lambda x: np.stack([getattr(np, name)(x) for name in UNARY.split()]),
    lambda x: np.arccosh(1 + x) - x ** x[::-1] + 2**x / x**3 - x**-2.5,
    lambda x: np.linalg.solve(np.outer(x, x) + np.diag(x), np.cross(x, A[0])),
    lambda x: np.linalg.det(A.T @ np.diag(np.append(x, 1)) @ A),
    lambda x: np.linalg.inv(np.outer(x, A[1]) + np.eye(3)),
    lambda x: np.tanh(np.outer(np.arange(40) / 40, A[0]) @ x) @ np.cos(np.outer(np.arange(40), np.arange(30))),
    lambda x: np.array([x.prod(), x.mean(), 1.0, *np.cumsum(x)]),
]


def branching(x):
    total = x[0]
    for element in x:
        if element > 0.5:
            total = total * math.sqrt(element - 0.5)
    return total + x[x.argmax()] * max(x[0], 0) + math.erf(x[1]) - math.erfc(x[2])


def scattered(x):
    sums = np.zeros(2)
    np.add.at(sums, (x > 0.5).astype(int), x**2)
    return sums


def polar(x):
    u, _, vh = np.linalg.svd(A * x, full_matrices=False)
    return u @ vh


OTHERS = [
    lambda x: np.arctan2(x, x[::-1]) + np.hypot(x, 2 * x[0]) + np.cbrt(x) + abs(x - 0.5) + np.copysign(x, -1),
    lambda x: x % 0.25 + 2 % x + np.floor(x * 3) + np.clip(x, 0.4, 0.7) + np.sort(-x) + np.linalg.norm(x),
    lambda x: np.linalg.cholesky(np.outer(x, x) + np.eye(3)),
    lambda x: np.linalg.eigh((A * x).T @ A)[1] ** 2 * np.linalg.eigvalsh((A * x).T @ A),
    lambda x: np.linalg.svdvals((A * x).T),
    lambda x: np.concatenate(np.linalg.qr(A * x + x[0])),
    lambda x: np.linalg.pinv(A * x + x[0]),
    lambda x: np.linalg.pinv(np.eye(3) + np.outer(x - X, A[0])),
    lambda x: np.linalg.lstsq(A + x, A @ x**2)[0],
    *(branching, scattered, polar),
]


@pytest.mark.parametrize("f", ANALYTIC)
def test_against_a_complex_step(f):
    assert_same(tt.jacobian(f)(X), complex_step(f, X), tolerance=1e-12)


@pytest.mark.parametrize("f", OTHERS)
def test_against_differences(f):
    assert_same(tt.jacobian(f)(X), differences(f, X), tolerance=1e-7)


def test_every_operation_on_floats_has_a_derivative():
    on_floats = {name for name, op in OPS.items() if op.on_floats and not op.compares}
    assert all(len(OPS[name].partials) == OPS[name].python.count("{") for name in on_floats)


def test_an_arm_that_is_not_taken_adds_nothing():
    def sinc(t):
        return 1 - t * t / 6 if abs(t) < 1e-4 else math.sin(t) / t

    assert [tt.jacobian(sinc)(t) for t in (0.0, math.pi)] == pytest.approx([0, -1 / math.pi])
    assert tt.jacobian(tt.jacobian(sinc))(0.0) == pytest.approx(-1 / 3)


def test_at_points_where_a_formula_changes_but_the_function_is_smooth():
    slopes = tt.jacobian(lambda t: (np.logaddexp(t, 0.0), t % 6.0, (t - 6.0) % 6.0, t**1.5, np.sinc(t)))(0.0)
    assert slopes == pytest.approx((0.5, 1, 1, 0, 0))
    assert_same(tt.jacobian(lambda x: np.linalg.qr(np.eye(3) + np.outer(x, X))[1] ** 2)(0 * X).sum((0, 1)), 2 * X)


class Both(NamedTuple):
    scaled: tt.Tensor
    total: float


def test_tensors_containers_and_several_arguments():
    def f(m, v, gain=2.0):
        return Both(m @ v * gain, v.sum())

    m, v = tt.tensor(A), tt.tensor(X)
    assert_same(tt.jacobian(f, 1)(m, v, gain=3.0), Both(m * 3, tt.ones((3,))))
    by_m, by_gain = tt.jacobian(f, argnums=(0, 2))(m, v, 1.0).scaled
    assert_same((by_m, by_gain), (tt.tensor(np.einsum("ij,k->ijk", np.eye(4), X)), m @ v))
    assert_same(tt.jacobian(lambda x: x * x)(X.astype(np.float32)), np.diag(2 * X).astype(np.float32))
    assert_same(tt.jacobian(lambda x: x * x)(np.arange(2)), np.diag([0.0, 2.0]))


def test_inside_an_unrolled_function_only_the_argument_varies():
    def body(x):
        slope = tt.jacobian(np.sin)(x)
        return tt.jacobian(lambda z: slope @ z * x)(x), tt.jacobian(lambda z: z * z)(np.zeros(2))

    assert_compiled(body, [(X,)])
    assert_same(tt.unroll(body)(X)[0], np.diag(np.cos(X) * X))


def test_a_hessian():
    assert_same(
        tt.jacobian(tt.jacobian(lambda x: np.exp(x @ x / 2)))(X), np.exp(X @ X / 2) * (np.eye(3) + np.outer(X, X))
    )


@needs_llvmlite
def test_closures_of_one_line_share_a_kernel():
    derivatives = [tt.jacobian(lambda x, gain=gain: x * gain * gain) for gain in (1.0, 2.0, 3.0)]
    assert [derivative(1.0) for derivative in derivatives] == [1, 4, 9]
    assert len(derivatives[0].func.compiled) == 1


def test_a_batch_of_derivatives():
    points = RNG.normal(size=(5, 3))
    assert_same(tt.jacobian(polar).batched(points), np.stack([tt.jacobian(polar)(x) for x in points]), tolerance=0)
    assert_same(pickle.loads(pickle.dumps(tt.jacobian(polar)))(X), tt.jacobian(polar)(X))


def test_where_there_is_no_derivative():
    with pytest.raises(ValueError, match=r"domain|positive"):
        tt.jacobian(lambda t: math.log(t))(-1.0)
    with pytest.raises(np.linalg.LinAlgError):
        tt.jacobian(np.linalg.inv)(np.ones((2, 2)))
    assert tt.jacobian(lambda t: np.sqrt(t))(0.0) == math.inf
    with pytest.raises(TypeError, match="not by a str"):
        tt.jacobian(lambda name: 1.0)("x")
    with pytest.raises(TypeError, match="positional argument 1, and the call has 1"):
        tt.jacobian(lambda x: x, 1)(1.0)
    with pytest.raises(tt.UnrollError, match=r"test_jacobian.py:\d+: Cannot unroll the Jacobian of <lambda>.*eigvals"):
        tt.jacobian(lambda m: np.linalg.eigvals(m))(np.eye(2))


def test_a_derivative_that_is_too_large_for_a_kernel():
    with expect_cliff(r"the Jacobian of <lambda> runs as plain Python .*shape \(80, 80\)"):
        assert_same(tt.jacobian(lambda x: x * x)(np.ones(80)), 2 * np.eye(80))
