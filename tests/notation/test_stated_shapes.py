"""The spellings of shapes in docstrings, and those from which nothing may be taken."""

import ast

import pytest

from typedtensor.notation.docstrings import read_docstring
from typedtensor.notation.stated_shapes import read_entry
from typedtensor.shapes.dims import show


def shown(stated):
    return stated and " | ".join([*map(show, stated.shapes), *sorted(stated.others)])


@pytest.mark.parametrize(
    ("written", "meaning"),
    [
        ("array-like of shape (n_samples, n_features)", "(n_samples, n_features)"),
        ("{array-like, sparse matrix} of shape (n, d), default=None", "(n, d)"),
        ("ndarray or sparse matrix of shape (n, d)", "(n, d)"),
        ("array-like of shape (n,) or (n, k)", "(n,) | (n, k)"),
        ("ndarray of shape (`n_features_in_`,), dtype={np.float32, np.float64}", "(n_features_in_,)"),
        ("float or array-like of shape (n,)", "(n,) | float"),
        ("{'auto', 'full'} or ndarray of shape (k, d)", "(k, d) | text"),
        ("(M, N) array_like", "(M, N)"),
        ("(M,) or (M, N) array_like, optional", "(M,) | (M, N)"),
        ("(N,) array_like, bool", "(N,)"),
        ("`numpy.ndarray`, shape (n + 1,)", "(n + 1,)"),
        ("ndarray with shape (n, k) or None", "(n, k) | none"),
        ("2-D array, shape(bs, bs)", "(bs, bs)"),
        ("array_like (1-D)", "(?,)"),
        ("1-D or 2-D array", None),
        ("array, shape (..., 3)", "(..., 3)"),
        ("array-like, shape (3,), optional (default: [0, 0, 0])", "(3,)"),
        ("numpy.array(dim_x, 1)", "(dim_x, 1)"),
        ("np.array((n,dim_x,1))", "(n, dim_x, 1)"),
        ("np.array, of size (2n+1, n)", "(?, n)"),
        ("int (optional)", "int"),
        ("int >= 1", "int"),
        ("float range [0,1]", "float"),
        ("Nx3 array", "(N, 3)"),
        ("ndarray 3x3 or None", "(3, 3) | none"),
        ("3-vector", "(3,)"),
        ("array of 3x3 blocks", None),
        ("3x3 or 4x4 array", None),
        ("str, 640x480", None),
        ("list of ndarray of shape (n,)", None),
        ("ndarray of shape (n,) or list of ndarray", None),
        ("ndarray of shape (n,) or", None),
        ("ndarray of shape (n,) or ndarray", None),
        ("ndarray of shape (n, d) if metric is given", None),
        ("ndarray of shape (n, [k])", None),
        ("sparse matrix of shape (n, d)", None),
        ("tuple of shape (2,)", None),
        ("LinearOperator, shape (n, m)", None),
        ("function(ndarray)", None),
        ("np.array([1, 2])", None),
        ("ndarray (float)", None),
        ("numpy.array()", None),
        ("(int, int)", None),
        ("(low, high)", None),
        ("array of shape (" + "n, " * 5000 + ")", None),
    ],
    ids=lambda text: str(text)[:60],
)
def test_type(written, meaning):
    assert shown(read_entry(written, "")) == meaning


@pytest.mark.parametrize(
    ("written", "description", "meaning"),
    [
        ("np.ndarray", "Points of shape (n, 2).", "(n, 2)"),
        ("Tensor", "(B, T) tokens.", "(B, T)"),
        ("", "Tensor, shape [rows, steps] or [steps, rows]", "(rows, steps) | (steps, rows)"),
        ("Tensor", "A list of tensors of shape (B, T).", None),
        ("Tensor", "Of shape (B, T), or (T,) when unbatched.", None),
        ("Tensor", "The mask. It applies to scores of shape (B, T).", None),
        ("", "(width, height) of the picture.", None),
        ("", "The output size (h, w).", None),
        ("Callable", "Gives an array of shape (n,).", None),
    ],
)
def test_description(written, description, meaning):
    assert shown(read_entry(written, description)) == meaning


@pytest.mark.parametrize(
    "docstring",
    [
        "Parameters\n----------\na, b : array of \\\n    shape (n,)\n\nReturns\n-------\nc : (n, n) ndarray",
        "Args:\n    a (ndarray): Of shape (n,).\n    b (ndarray): Of shape (n,).\n\nReturns:\n    Of shape (n, n).",
    ],
)
def test_sections(docstring):
    found = read_docstring(ast.parse(f'def f(a, b):\n r"""Title.\n\n{docstring}\n"""').body[0])
    assert {name: shown(stated) for name, stated in found.parameters.items()} == {"a": "(n,)", "b": "(n,)"}
    assert list(map(shown, found.results)) == ["(n, n)"]


def test_a_section_that_does_not_parse_states_nothing():
    assert read_docstring(ast.parse('def f(a):\n """Title.\n\n Args:\n  no colon\n """').body[0]).parameters == {}
