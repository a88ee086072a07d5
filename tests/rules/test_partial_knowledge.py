"""What is kept of a shape when variables, `*Batch` and unknowns are in play."""

import pytest

from tests.rules.notation import ANY, BATCH, OTHER, SOME, K, M, N, outcome, said
from typedtensor.libraries import find_row
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import SOME_INT, Array, Number, Repeated, Sizes

OBJECTS = Array((N,), "object")
UNTYPED = Array((N,))


@pytest.mark.parametrize(
    ("source", "arguments", "expected"),
    [
        ("a + b", {"a": (SOME,), "b": (3,)}, "(3,)"),
        ("a + b", {"a": (SOME,), "b": (1,)}, "(?,)"),
        ("a + b", {"a": (SOME,), "b": (N,)}, "(N,)"),
        ("a[1:]", {"a": (N,)}, "(N - 1,)"),
        ("a[1:-1]", {"a": (N,)}, "(N - 2,)"),
        ("a[::2]", {"a": (N,)}, "((N + 1) // 2,)"),
        ("a[:2]", {"a": (N,)}, "(min(N, 2),)"),
        ("a[:0:-1]", {"a": (N,)}, "(N - 1,)"),
        ("a[k:]", {"a": (N,), "k": K}, "(N - K,)"),
        ("a[:k]", {"a": (2 * K,), "k": K}, "(K,)"),
        ("a[:k]", {"a": (10,), "k": K}, "(?,)"),
        ("a - a[:1]", {"a": (N, 3)}, "(N, 3)"),
        ("a * a[k:j]", {"a": (N,), "k": K, "j": K + 1}, "(N,)"),
        ("a[3]", {"a": (N,)}, "()"),
        ("a.squeeze()", {"a": (N, 1)}, "(N,)"),
        ("a.squeeze()", {"a": (SOME, 1)}, "(...)"),
        ("a.reshape(n, 0)", {"a": (0,), "n": SOME_INT}, "(?, 0)"),
        ("a @ b + c", {"a": (BATCH, N), "b": (N, K), "c": (K,)}, "(*Batch, K)"),
        ("a.reshape(-1, n)", {"a": (BATCH, N), "n": N}, "(size(*Batch), N)"),
        ("a.reshape(-1, n).reshape(a.shape)", {"a": (BATCH, N), "n": N}, "(*Batch, N)"),
        ("a.reshape(s, 2, 3)", {"a": (BATCH, 6), "s": Sizes((BATCH,))}, "(*Batch, 2, 3)"),
        ("a / a.sum(-1, keepdims=True)", {"a": (BATCH, N)}, "(*Batch, N)"),
        ("a[None, ..., 0]", {"a": (BATCH, N)}, "(1, *Batch)"),
        ("a.T", {"a": (BATCH, N)}, "(N, ...)"),
        ("a + b", {"a": (BATCH, N), "b": (3, N)}, "(..., 3, N)"),
        ("a + b", {"a": (BATCH, N), "b": (OTHER, N)}, "(..., N)"),
        ("a + b", {"a": (BATCH,), "b": (2, 1)}, "(..., 2, ?)"),
        ("a.reshape(-1, 3)", {"a": (ANY,)}, "(?, 3)"),
        ("a.ravel()", {"a": (ANY,)}, "(?,)"),
        ("a.sum()", {"a": (ANY,)}, "()"),
        ("a @ b", {"a": (ANY,), "b": (3, 4)}, "(..., 4)"),
        ("a[:, None]", {"a": (ANY,)}, "(?, 1, ...)"),
        ("a.transpose(5, 4, 3, 2, 1, 0)", {"a": (ANY,)}, "(?, ?, ?, ?, ?, ?)"),
        ("np.pad(a, [(1, 1)] * 6)", {"a": (ANY,)}, "(?, ?, ?, ?, ?, ?)"),
        ("np.einsum('abcdefg->g', a)", {"a": (ANY,)}, "(?,)"),
        ("np.gradient(a, 1, 1, 1, 1, 1, 1)[0]", {"a": (ANY,)}, "(?, ?, ?, ?, ?, ?)"),
        ("np.vstack([a, a, a, a, a, b])", {"a": (ANY,), "b": (2, 3)}, "(?, 3)"),
        ("a.sum(i)", {"a": (3, 3), "i": SOME_INT}, "(3,)"),
        ("a.sum(0, keepdims=t)", {"a": (M, N), "t": Number("bool")}, "(..., N)"),
        ("np.stack(xs)", {"xs": Repeated(Array((BATCH, 3)), N)}, "(N, *Batch, 3)"),
        ("np.concatenate(xs)", {"xs": Repeated(Array((K, 3)), N)}, "(K * N, 3)"),
        ("np.column_stack(xs)", {"xs": Repeated(Array((K,)), UNKNOWN)}, "(K, ?)"),
        ("np.array([x, x])", {"x": UNKNOWN}, "(2, ...)"),
        ("np.array([[1, 2]], dtype=x)", {"x": UNKNOWN}, "(1, 2)"),
        ("np.array([(1, 2)], dtype=x)", {"x": UNKNOWN}, "(1, ...)"),
        ("a + x", {"a": (3,), "x": UNKNOWN}, "?"),
        ("np.vstack([a, x])", {"a": (2, 3), "x": UNKNOWN}, "?"),
        ("np.hstack([a, x])", {"a": (3,), "x": UNKNOWN}, "(?,)"),
        ("np.exp(x)", {"x": UNKNOWN}, "?"),
        ("a.sum() * [1, 2]", {"a": Array((3,), "int64")}, "?"),
        ("a.view(np.uint8)", {"a": (N, 3)}, "(N, 24)"),
        ("a.view(complex)", {"a": (2 * N,)}, "(N,)"),
        ("(a * 2.0).view(np.uint8)", {"a": Array((N, 3), "float32")}, "(N, ?)"),
        ("a[0] = [1, 2]", {"a": Array((3,), "bool")}, "None"),
        ("np.polyder(a)", {"a": (3, 2)}, "(?, ?)"),
        ("a[0]", {"a": OBJECTS}, "?"),
        ("np.concatenate(a)", {"a": OBJECTS}, "(...)"),
        ("np.vstack(a)", {"a": UNTYPED}, "(...)"),
        ("a[0][1]", {"a": UNTYPED}, "?"),
        ("a[0] @ a[1]", {"a": UNTYPED}, "?"),
    ],
)
def test_result(source, arguments, expected):
    assert said(source, **arguments) == expected


@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        ("a + b", {"a": (N,), "b": (M,)}),
        ("a + b", {"a": (N,), "b": (3,)}),
        ("a + a[1:]", {"a": (N,)}),
        ("a[:2] + b", {"a": (N,), "b": (3,)}),
        ("a.view(complex)", {"a": (N, 3)}),
        ("np.polyder(a)", {"a": (4, 4)}),
        ("a[:2][2]", {"a": (N,)}),
        ("a.reshape(s, 2, 4)", {"a": (BATCH, 6), "s": Sizes((BATCH,))}),
        ("a.reshape(n, 5)", {"a": (12,), "n": SOME_INT}),
        ("a @ b", {"a": (ANY, 3), "b": (4, 4)}),
        ("np.linalg.inv(a)", {"a": (ANY, 3, 4)}),
        ("np.concatenate([a, b], i)", {"a": (2, 3), "b": (4, 5), "i": SOME_INT}),
    ],
)
def test_error(source, arguments):
    assert isinstance(outcome(source, **arguments), ShapeError)


@pytest.mark.parametrize("name", ["tensor", "exp"])
def test_a_tensor_is_not_typed_by_a_guess_at_an_arrays_width(name):
    scaled = outcome("a * 2.0", a=Array((3,), "float32"))
    assert find_row(f"typedtensor.{name}")((scaled,), {}).element is None
