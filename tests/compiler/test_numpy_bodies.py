"""Bodies written in NumPy, `math` and typedtensor trace to programs that give what the plain function gives."""

import copy
import functools
import math
import operator
import re
from math import cos

import numpy as np
import pytest
from numpy.linalg import norm

import typedtensor as tt
from tests.compiler.comparing import assert_same, assert_unrolls
from tests.tensors.calls import TEMPLATES, calls
from typedtensor import L, Matrix, Vector
from typedtensor.compiler.interpreting import Interpreter
from typedtensor.compiler.tracing.trace import Untraceable, trace

# Each group is traced as one function of a (3, 3) matrix `m`, a vector `v` in (0.1, 0.9), and a float `t`.
NUMPY_GROUPS = {
    "arithmetic": """
        m + v; 2 - m; m * t; 1 / v; -m; +v; abs(m); m**2; v**0.5; v**-1; v**t; 2.0**v; v**3; m % 0.3; m // -0.3; t + 1
        t * v[0]; t**2; t / 3; -t % 0.2; np.float32(t) * 2; np.float64(v[1]); float(v[0]) * t; v * np.arange(3)
        [1, 2, 3] * v; np.add(m, v, out=np.zeros((3, 3))); np.multiply.outer(v, v); m.astype(np.float32)
        v.astype(float)
    """,
    "functions": """
        np.sin(v); np.cos(t); np.tan(v); np.arcsin(v); np.arccos(v); np.arctan(m); np.arctan2(m, v); np.exp(v)
        np.log(v); np.sinh(v); np.cosh(v); np.tanh(v); np.arcsinh(v); np.arccosh(v + 1); np.arctanh(v); np.log1p(v)
        np.expm1(v); np.log2(v); np.log10(v); np.exp2(v); np.cbrt(m); np.hypot(v, t); np.sqrt(v); np.square(m)
        np.sign(m); np.sinc(v); np.floor(m); np.ceil(m); np.trunc(m); np.rint(m); m.round(2); np.deg2rad(v)
        np.degrees(t); np.copysign(v, m); np.logaddexp(m, v); np.fmod(m, v); np.reciprocal(v); np.nan_to_num(v)
        np.polyval([1, 2, t], v); np.signbit(m)
    """,
    "math": """
        math.sin(t); cos(v[0]); math.atan2(v[0], t); math.sqrt(t); math.hypot(*v); math.log(t, 2); math.exp(t) * math.pi
        math.radians(t); math.fabs(m[0, 0]); math.pow(t, 1.5); math.copysign(1, m[0, 1]); math.dist(v, m[0])
        math.erf(t); math.isfinite(t); math.isclose(t, 0.7); math.prod(v); math.sqrt(2) * v; math.floor(2.5) * t; sum(v)
        abs(t); max(t, 0.5); min(v); max(-1.0, min(1.0, t * 3)); pow(t, 2); functools.reduce(operator.mul, v)
        float(t > 0)
    """,
    "choices": """
        np.where(m > 0, m, 0); np.where(v < 0.5, 1, -1) * v; np.clip(m, -0.5, t); m.clip(min=0); np.clip(t, 0, np.inf)
        np.minimum(m, v); np.maximum(v, 0.5); (m > 0) & (m < t); ~(m >= v) | (m == 0); (m > 0) * m; (m > 0).sum()
        np.any(m > 1); (m != 0).all(axis=0); np.logical_not(m); np.isclose(v, v); np.allclose(m, m.T); np.isnan(v)
        (t > 0) - (t < 0); m.argmax(); m.argmin(axis=1); int(t > 0.5); t > 0.5; v[0] > 0.5
    """,
    "reductions": """
        m.sum(); m.sum(0); np.sum(m, axis=(0, 1), keepdims=True); m.prod(1); m.mean(); np.mean(m, -1); m.max(); m.min(0)
        m.var(); m.std(0, ddof=1); np.cumsum(v); m.cumprod(1); m.trace(); np.linalg.trace(m); np.diff(m, axis=0)
        norm(v); norm(m); norm(m, axis=1, keepdims=True); norm(v, 1); norm(v, np.inf); norm(v, 3); norm(m, 1)
        norm(m, np.inf); np.linalg.vector_norm(m, axis=0); np.linalg.matrix_norm(m); np.add.reduce(m); np.sum([t, v[0]])
        norm([t, t]); np.cumulative_sum(v); np.cumulative_prod(m, axis=-1, include_initial=True)
        np.cumulative_sum(v, dtype=np.float32, include_initial=True)
    """,
    "products": """
        m @ m; m @ v; v @ m; v @ v; np.stack([m, m.T]) @ m; m.dot(v); np.dot(m, m); np.dot(t, v); np.inner(m, m)
        np.outer(v, v); np.vdot(m, m); np.vecdot(m, v); np.matvec(m, v); np.vecmat(v, m); np.cross(v, m[0])
        np.cross(m, v); np.cross(v, [0, 0, 1]); np.kron(m[:2], v); np.tensordot(m, m); np.tensordot(m, v, (0, 0))
        np.linalg.multi_dot([m, m, v]); np.linalg.matrix_power(m, 5); np.linalg.matrix_power(m, 0)
    """,
    "odds and ends": """
        np.atleast_2d(v, [1.0, 2.0]); np.meshgrid(v, m[0]); divmod(m, 0.3); divmod(2, t); np.linalg.slogdet(m)
        np.select([m > 1, m < 0], [m, -m], t); np.array_equal(m, m.T)
        np.count_nonzero(m > 0); np.average(v, weights=v); v * np.int8(2); v + np.ones(3, np.int32); np.pad(m, (1, 2))
    """,
    "einsum": """
        np.einsum("ij,jk->ki", m, m); np.einsum("ii", m); np.einsum("ii->i", m); np.einsum("ba", m)
        np.einsum("i,ij,j", v, m, v); np.einsum("...i,i->...", m, v); np.einsum("i,j", v, v); np.einsum("ij->j", m)
    """,
    "linear algebra": """
        np.linalg.inv(m); np.linalg.det(m); np.linalg.solve(m, v); np.linalg.solve(m, m.T); np.linalg.inv(m[:1, :1])
        np.linalg.cholesky(m @ m.T); np.linalg.cholesky(m @ m.T, upper=True); np.linalg.det(np.stack([m, 2 * m]))
        np.linalg.matrix_power(m, -1); np.linalg.pinv(np.eye(3) * 2) @ v
    """,
    "building": """
        np.array([[t, -v[0]], [v[1], 1]]); np.array([v, m[0]]); np.asarray(v); np.array(t)
        np.array([t, 1], dtype=float); np.array([t, t], np.float32); np.full((2, 2), t); np.zeros_like(m)
        np.ones_like(v); np.full_like(v, t); np.eye(3); np.concatenate([v, [1]]); np.stack([v, v], 1)
        np.hstack([m, v[:, None]]); np.vstack([m, [0, 0, 1]]); np.append(v, m)
        np.block([[m, v[:, None]], [np.zeros((1, 3)), 1]]); np.column_stack([v, m]); np.r_[v, 1, t]; np.c_[m, v]
        np.diag(v); np.diag([t, 1]); np.triu(m); np.pad(v, 1); np.insert(v, 1, t); np.delete(m, 0, 1)
        np.linspace(0, t, 4)
    """,
    "rearranging": """
        m.T; m.mT; m.reshape(9); m.reshape(1, -1); m.ravel(); m.flatten("F"); m[::-1, 1]; m[[0, 2]]
        m[np.arange(3), [2, 1, 0]]; v[np.array([True, False, True])]; m[None, ..., 0]; m.diagonal(); np.roll(v, 1)
        np.flip(m); np.tile(v, 2); v.repeat(2); np.split(v, [1]); m.copy(); copy.deepcopy(m); v.tolist(); v[0].item()
        list(m); m[np.ix_([0, 1], [1, 2])]; m.shape; len(v); m.size; np.ndim(t); np.isscalar(t); m.dtype
        isinstance(m, np.ndarray); type(t) is float; m.real
    """,
}

TENSOR_GROUPS = {
    "operators": """
        m + v; 2 * m; m / t; -m; abs(m); m**2; m @ m; m @ v; v @ v; m.T; m[0]; m[1, 2]; v[0] * m; m > 0
        np.float64(2) * v; tt.sin(v); tt.sqrt(t); tt.atan2(v, t); tt.maximum(m, 0); tt.where(m > 0, m, t); m.clip(0, 1)
        np.asarray(m) @ v; m.sum(); tt.mean(m, axis=0); m.max(1, keepdims=True); m.std(); m.argmax(); m.shape; len(v)
        list(v); v.tolist(); tt.cumulative_sum(m, 0, include_initial=True); tt.cumulative_prod(v); tt.meshgrid(v, m[0])
        tt.broadcast_arrays(v, m)
    """,
    "linalg": """
        tt.linalg.inv(m); tt.linalg.det(m); tt.linalg.solve(m, v); tt.linalg.cross(v, m[0]); tt.linalg.dot(v, v)
        tt.linalg.norm(v); tt.linalg.norm(m, axis=1); tt.linalg.normalize(v); tt.linalg.squared_norm(v)
        tt.linalg.trace(m); tt.linalg.outer(v, v); tt.linalg.cholesky(m @ m.T + tt.eye(3)); tt.linalg.to_homogeneous(v)
        tt.linalg.minor(m, 0, 1); tt.linalg.from_homogeneous(v); tt.linalg.adjugate(m); tt.linalg.matrix_power(m, 2)
        tt.einsum("ij,j", m, v)
    """,
    "building": """
        tt.tensor([[t, 1], [0, v[0]]]); Vector[L[2], float]([t, 2]); Matrix[L[1], L[2], float].from_flat([t, v[0]])
        tt.zeros((2, 2)).at[0, 1].set(t); m.at[0].set(v); tt.full((2,), t); tt.concat([v, v]); tt.stack([v, v])
        tt.diag(v); v.append(1.0); m.remove(0); m.reshape((9,)); tt.zeros_like(m); tt.generate((2,), lambda i: i * t)
        m.astype(np.float32); tt.block([[m, m]]); tt.permute_dims(m, (1, 0)); tt.expand_dims(v, axis=0)
        isinstance(m, tt.Tensor)
    """,
    "traversals": """
        m.map(lambda x: x * t); v.zip_with(v, operator.mul); v.foldr(operator.sub, 0.0); m.foldl(max); v.elems()
        v.zip(v); m.fold_map(abs, tt.Monoid(0.0, operator.add)); m.subtensor_elems(1)
    """,
}


def function_of(group):
    expressions = [expression for line in group.strip().splitlines() for expression in line.strip().split("; ")]
    names = {"copy": copy, "functools": functools, "math": math, "operator": operator, "cos": cos, "norm": norm}
    names |= {"np": np, "tt": tt, "L": L, "Matrix": Matrix, "Vector": Vector}
    return eval("lambda m, v, t: (" + ",\n".join(expressions) + ")", names)


def operands(dtype):
    rng = np.random.default_rng(3)
    return rng.normal(size=(3, 3)).astype(dtype), rng.uniform(0.1, 0.9, 3).astype(dtype), 0.7


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("group", NUMPY_GROUPS)
def test_numpy(group, dtype):
    assert_unrolls(function_of(NUMPY_GROUPS[group]), *operands(dtype))


@pytest.mark.parametrize("group", TENSOR_GROUPS)
def test_tensors(group):
    m, v, t = operands(np.float64)
    assert_unrolls(function_of(TENSOR_GROUPS[group]), tt.tensor(m), tt.tensor(v), t)


def test_local_arrays_are_written_through_their_views():
    def transform(rotation, shift, t):
        matrix = np.eye(4)
        corner = matrix[:3, :3]
        corner[...] = rotation
        matrix[:3, 3] = shift
        before = matrix[0, 3]
        matrix[0, 3] += t
        corner *= 2
        matrix.T[0, 1] = 5
        filled = np.empty((2, 2))
        filled.fill(t)
        np.fill_diagonal(filled, shift[:2])
        counts = np.arange(3)
        counts[0] = 2
        return matrix, before, filled, shift[counts]

    assert_unrolls(transform, *operands(np.float64))


def test_a_sum_of_negative_zeros_is_positive_as_in_numpy():
    def angles(v, zeros):
        return np.arctan2((v * zeros).sum(), -1.0), np.arctan2(np.stack([v, v]) @ zeros, -1.0)

    assert_unrolls(angles, np.array([-1.0, -2.0]), np.zeros(2))


def test_a_reshape_copies_where_numpy_must():
    def flattened(m):
        doubled = m.copy().T
        doubled.ravel()[0] = np.ascontiguousarray(doubled)[1, 1] = 0
        return doubled

    assert_unrolls(flattened, operands(np.float64)[0])


@pytest.mark.filterwarnings("ignore")
def test_no_public_operation_unrolls_to_a_wrong_program():
    programs = 0
    for call in (call for template in TEMPLATES for call in calls(template, 2)):
        if re.search(r"\b(eigh|svd)\(", call.text):  # Their vectors may have other signs.
            continue
        names = call._names()
        inputs = [name for name, array in call.arrays.items() if array.dtype.kind == "f"]
        function, args = eval(f"lambda {', '.join(inputs)}: [{call.text}]", names), tuple(map(names.get, inputs))
        try:
            result = Interpreter(trace(function, args, {})).run(args)
        except Untraceable:
            continue
        if result is not None:
            assert_same(result, function(*args), tolerance=1e-4)
            programs += 1
    assert programs > len(TEMPLATES) / 2


def test_slices_may_be_empty():
    def factored(m, v):
        a, y = m.copy(), np.zeros(3)
        for k in range(3):
            a[k + 1 :, k] /= a[k, k]
            a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k, k + 1 :])
            y[k] = v[k] - a[k, :k] @ y[:k] - v[:k].sum()
        return a, y, np.concatenate([v[:0], v]), v[3:] * v[0], tt.tensor(v)[:0]

    assert_unrolls(factored, *operands(np.float64)[:2])
