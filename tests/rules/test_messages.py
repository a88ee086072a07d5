"""The wording of errors and of their hints."""

import pytest

from tests.rules.notation import ANY, BATCH, K, M, N, outcome
from typedtensor.shapes.errors import ShapeError, ShapeIndexError
from typedtensor.values.kinds import Array

KEEPDIMS = "; if it comes from a reduction, pass keepdims=True"
# fmt: off
MISTAKES = [
    ("a @ b", (M, N), (M, N), "Cannot multiply (M, N) @ (M, N): inner sizes N and M differ",
     "Transposing the right operand would give (M, M)"),
    ("a @ b", (M, N), (M, K), "Cannot multiply (M, N) @ (M, K): inner sizes N and M differ",
     "Transposing the left operand would give (N, K)"),
    ("a @ b", (M, N), (K, M), "Cannot multiply (M, N) @ (K, M): inner sizes N and K differ",
     "Swapping the operands would give (K, N)"),
    ("a @ b", (3, 4), (3,), "Cannot multiply (3, 4) @ (3,): inner sizes 4 and 3 differ",
     "Appending a homogeneous coordinate to the vector would give (3,)"),
    ("a @ b", (BATCH, K), (N, K), "Cannot multiply (*Batch, K) @ (N, K): inner sizes K and N differ",
     "Transposing the right operand would give (*Batch, N)"),
    ("a @ b", (2, 3, 4), (5, 4, 3),
     "Cannot multiply (2, 3, 4) @ (5, 4, 3): leading axes (2,) and (5,) do not broadcast", None),
    ("a - b", (M, N), (M,), "Cannot broadcast (M, N) - (M,): sizes N and M differ on axis -1",
     "Indexing (M,) with [:, None] would give (M, 1)" + KEEPDIMS),
    ("a * b", (3, M, N), (3,), "Cannot broadcast (3, M, N) * (3,): sizes N and 3 differ on axis -1",
     "Indexing (3,) with [:, None, None] would give (3, 1, 1)" + KEEPDIMS),
    ("np.maximum(a, b)", (M, N), (N, M),
     "Cannot broadcast (M, N) with (N, M) in maximum: sizes N and M differ on axis -1",
     "Transposing the right operand would give (M, N)"),
    ("a + b", (ANY, 3), (4,), "Cannot broadcast (..., 3) + (4,): sizes 3 and 4 differ on axis -1", None),
    ("a += b", (N,), (M, N), "Cannot update (N,) += (M, N): the target has 1 axis, not 2", None),
    ("a[1:] = b", (N,), (N,), "Cannot assign (N,) to (N - 1,): sizes N and N - 1 differ on axis -1", None),
    ("np.hstack([a, b])", (N, 3), (N,), "Cannot hstack (N, 3) and (N,) along axis 1: ranks 2 and 1 differ",
     "column_stack would give (N, 4)"),
    ("np.concatenate([a, b])", (N, 3), (N, 2),
     "Cannot concatenate (N, 3) and (N, 2) along axis 0: sizes 3 and 2 differ on axis 1",
     "Joining along axis 1 would give (N, 5)"),
    ("np.stack([a, b])", (N,), (M,), "Cannot stack (N,) and (M,): sizes N and M differ on axis 0", None),
    ("a.sum(axis=2)", (M, N), (), "Axis 2 is out of range for (M, N), which has 2 axes", None),
    ("a.reshape(3, -1)", (4,), (), "Cannot reshape (4,) to (3, -1): 4 elements do not divide by 3", None),
    ("a.reshape(*a.shape[:1], 3)", (N, 4), (), "Cannot reshape (N, 4) to (N, 3): element counts 4 * N and 3 * N differ",
     None),
    ("np.array([[1, 2], [3]])", (), (), "Ragged nesting: item 0 has shape (2,), but item 1 has (1,)", None),
    ("np.linalg.inv(a)", (M, N), (), "inv needs a square matrix, but in (M, N) sizes M and N differ", None),
    ("np.einsum('ij,jk', a, b)", (M, N), (M, N),
     'Cannot apply einsum "ij,jk": j is N in (M, N), but M in (M, N)', None),
    ("np.split(a, 2)", (5,), (), "Cannot split axis 0 of (5,) into 2 equal parts", "array_split allows unequal parts"),
    ("a.sum(0, out=b)", (M, N), (M,),
     "Cannot write a result of (N,) to an out of (M,): sizes N and M differ on axis 0", None),
]
BAD_INDICES = [
    ("a[2]", (2, 3, 4), "Index 2 is out of range for axis 0 of (2, 3, 4)"),
    ("a[0, -4]", (2, 3, 4), "Index -4 is out of range for axis 1 of (2, 3, 4)"),
    ("a[..., 5]", (BATCH, 3), "Index 5 is out of range for axis 1 of (*Batch, 3)"),
    ("a[len(a)]", (N,), "Index N is out of range for axis 0 of (N,)"),
    ("a[:, :, :3]", (M, N), "Too many indices for (M, N): it has 2 axes, not 3"),
    ("a[:, m]", (M, N), "Cannot index (M, N) with a mask of (M,): sizes N and M differ on axis 1"),
    ("a[[0, 1], [0, 1, 2]]", (M, N), "Cannot index (M, N) with arrays of (2,) and (3,): they do not broadcast"),
]
# fmt: on


@pytest.mark.parametrize(("source", "a", "b", "message", "hint"), MISTAKES)
def test_a_mistake_names_its_shapes_and_repair(source, a, b, message, hint):
    error = outcome(source, a=a, b=b)
    assert (type(error), str(error), error.hint) == (ShapeError, message, hint)


@pytest.mark.parametrize(("source", "a", "message"), BAD_INDICES)
def test_a_bad_index_is_an_index_error(source, a, message):
    error = outcome(source, a=a, m=Array((M,), "bool"))
    assert (type(error), str(error)) == (ShapeIndexError, message)
