"""Small tensor operations: NumPy's results, and the same bits before and after they are compiled."""

import itertools
import operator
import pickle
from fractions import Fraction

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import assert_same, needs_llvmlite, outcome, when_compiled
from typedtensor import linalg
from typedtensor.compiler.interpreting import plan_operation
from typedtensor.runtime.dispatch import operations
from typedtensor.runtime.dispatch.operations import Operation

pytestmark = needs_llvmlite

Tensor = tt.Tensor
# For each operation, its arguments: `m` is a (3, 3) positive definite matrix and `v` a vector.
CALLS = {
    **{f"Tensor.__{name}__": "m, v" for name in ("add", "sub", "mul", "truediv", "matmul")},
    **{"Tensor.__radd__": "v, 2", "Tensor.__rsub__": "v, 0.1", "Tensor.__rmul__": "v, np.float64(3)"},
    **{"Tensor.__rtruediv__": "m, 3", "Tensor.__rmatmul__": "m, np.asarray(m)"},
    **{f"Tensor.{name}": "m" for name in ("__neg__", "__abs__", "T.fget", "mT.fget", "sum", "prod", "max", "std")},
    **{f"Tensor.{name}": "m, 0" for name in ("min", "mean", "var")},
    **{f"tt.{name}": "v" for name in ("abs", "negative", "sqrt", "square")},
    **{f"tt.{name}": "v, m" for name in ("add", "subtract", "multiply", "divide")},
    **{f"linalg.{name}": "m" for name in ("det", "inv", "cholesky", "trace", "matrix_transpose", "matrix_norm")},
    **{f"linalg.{name}": "m, v" for name in ("solve", "solve_triangular", "matmul", "vecdot", "cross", "kron")},
    **{f"linalg.{name}": "v, m[:, 1]" for name in ("dot", "outer")},
    **{f"linalg.{name}": "v" for name in ("norm", "vector_norm", "squared_norm", "normalize")},
    **{f"linalg.{name}": "m.T" for name in ("to_homogeneous", "from_homogeneous")},
}


def fresh(operation):
    """The same operation, with no history."""
    return Operation(operation.definition, operation.is_exact)


def test_every_accelerated_operation_is_listed():
    members = [getattr(owner, name) for owner in (Tensor, tt, linalg) for name in dir(owner)]
    found = {getattr(member, "fget", member) for member in members if isinstance(member, Operation | property)}
    assert {member for member in found if isinstance(member, Operation)} == {eval(name) for name in CALLS}


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", CALLS)
def test_the_first_call_and_the_kernel_give_the_same_bits(name, dtype, monkeypatch):
    monkeypatch.setattr(operations, "CALLS_BEFORE_COMPILING", 3)
    rng, operation = np.random.default_rng(1), fresh(eval(name))
    root = rng.normal(size=(3, 3))
    m, v = (tt.tensor(array.astype(dtype)) for array in (root @ root.T + np.eye(3), rng.uniform(1, 2, 3)))
    args = eval(f"({CALLS[name]},)", {"m": m, "v": v, "np": np})
    first = operation(*args)
    assert_same(first, operation.definition(*args), tolerance=0 if operation.is_exact else None)
    for _ in range(4):
        assert_same(operation(*args), first, tolerance=0)
    assert operation.compiled
    assert plan_operation(operation, args, {}).program


@pytest.mark.parametrize("seed", range(10))
def test_products_of_any_shapes_and_layouts_agree_with_numpy(seed):
    rng, product = np.random.default_rng(seed), fresh(tt.matmul)
    rows, inner, columns = rng.integers(1, 11, 3)
    a, b = rng.normal(size=(rows, inner)), rng.normal(size=(inner, columns))
    first = product(tt.tensor(a), tt.tensor(b))
    assert_same(first, tt.tensor(a @ b))
    strided, reversed_rows = tt.tensor(np.repeat(a, 2, 1))[:, ::2], tt.tensor(b[::-1])[::-1]
    assert_same(when_compiled(product, strided, reversed_rows), first, tolerance=0)


def test_a_kernel_leaves_other_calls_to_the_definition():
    v = tt.tensor([1.0, 2.0])
    when_compiled(operator.mul, v, v)
    when_compiled(operator.mul, v, 3)
    for other in (tt.tensor([1, 2]), tt.ones((2000, 2)), tt.ones((0, 2)), [1, 2], 1j, True, 2**53 + 1, 10**30):
        assert_same(v * other, Tensor.__mul__.definition(v, other), tolerance=0)
    with pytest.raises(tt.ShapeError):
        when_compiled(operator.mul, v, tt.ones((3,)))
    with pytest.raises(TypeError):
        v * "text"


def test_keywords_choose_their_own_kernels():
    m = tt.tensor([[1.0, 2.0], [3.0, 4.0]])
    for options in ({}, {"axis": 0}, {"axis": 1}, {"axis": (0, 1)}, {"keepdims": True}, {"axis": 0, "keepdims": True}):
        assert np.array_equal(when_compiled(m.sum, **options), np.asarray(m).sum(**options))


def test_results_that_are_held_in_any_way_never_change():
    v = tt.tensor([1.0, 2.0])
    when_compiled(operator.add, v, 1.0)
    holders = [v + 1.0, np.asarray(v + 2.0), (v + 3.0)[::-1], (v + 4.0).elems(), np.from_dlpack(v + 5.0)]
    assert [(v + float(shift)).elems() for shift in range(5)] == [(1 + shift, 2 + shift) for shift in range(5)]
    assert [list(held) for held in holders] == [[2, 3], [3, 4], [5, 4], [5, 6], [6, 7]]


def test_a_result_is_an_ordinary_tensor():
    result = when_compiled(operator.neg, tt.tensor([[1.0, 2.0]]))
    assert (type(result), result.shape, result[0, 1]) == (Tensor, (1, 2), -2.0)
    assert pickle.loads(pickle.dumps(result)).equals(result)
    with pytest.raises(ValueError, match="WRITEABLE"):
        np.asarray(result).setflags(write=True)


def test_operations_pickle_by_name():
    assert pickle.loads(pickle.dumps(linalg.inv)) is linalg.inv


@pytest.mark.parametrize("operation", [tt.sum, tt.negative])
def test_the_record_of_calls_is_bounded(operation, monkeypatch):
    monkeypatch.setattr(operations, "MOST_KINDS", 4)
    operation = fresh(operation)
    vectors = [tt.tensor(np.random.default_rng(size).normal(size=size)) for size in range(20, 28)]
    firsts = [operation(vector) for vector in vectors]
    assert_same([when_compiled(operation, vector) for vector in vectors], firsts, tolerance=0)
    assert len(operation.compiled) == 4


@pytest.mark.parametrize(
    "name", [name for name in CALLS if hasattr(getattr(eval(name), "definition", None), "shortcut")]
)
def test_operands_without_a_kernel_get_what_the_definition_gives(name):
    operation = fresh(eval(name))
    operation.kernels()
    large = np.arange(1.0, 90_001.0).reshape(300, 300)
    tensors = [*map(tt.tensor, (large, large[0], [[1, 2], [3, 4]], [Fraction(1, 3)], 5)), tt.ones((2000,))]
    others = [()] if operation.definition.shortcut.is_unary else [(other,) for other in (*tensors, 2, 0.5, True, "x")]
    for tensor, rest in itertools.product(tensors, others):
        expected, _ = outcome(operation.definition, tensor, *rest)
        actual, _ = outcome(operation, tensor, *rest)
        assert actual.equals(expected) if isinstance(expected, Tensor) else actual == expected
        assert type(actual) is type(expected)
    assert np.array_equal(tensors[0], large)
