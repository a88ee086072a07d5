"""The generated programs, with their operation counts. `pytest --update-golden` accepts a change."""

import operator

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import needs_llvmlite


@tt.unroll
def reflect(ray, normal):
    unused = np.exp(ray)  # noqa: F841
    return ray - 2 * (ray @ normal) / (normal @ normal) * normal, ray @ normal


CALLS = {
    "product": (operator.matmul, tt.ones((2, 3)), tt.ones((3, 2))),
    "transpose": (tt.matrix_transpose, tt.ones((2, 3))),
    "determinant": (tt.linalg.det, tt.eye(3)),
    "inverse": (tt.linalg.inv, tt.eye(3)),
    "cross": (tt.linalg.cross, tt.ones((3,)), tt.ones((3,))),
    "fused": (reflect, np.ones(3), np.ones(3)),
}


@needs_llvmlite
@pytest.mark.parametrize("name", CALLS)
def test_program(name, golden):
    golden(name, tt.show_kernel(*CALLS[name]))


def test_shared_steps_are_merged_and_dead_ones_dropped():
    source = tt.show_kernel(lambda v: [np.exp(v), (v + 1) * (v + 1)][1], np.ones(2))
    assert "# operations: 4\n" in source
    assert "exp" not in source


def test_a_call_without_a_kernel_says_so():
    with pytest.raises(tt.UnrollError, match="large enough for NumPy"):
        tt.show_kernel(tt.linalg.inv, tt.eye(100))
