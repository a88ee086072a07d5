"""Sparse arrays and matrices, against SciPy itself on seeded random shapes and formats."""

import ast
import os
import random
import re

import pytest

from tests.engine.marked import check, write
from typedtensor.engine.results import place_of
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import Array, Family

np = pytest.importorskip("numpy")
sparse = pytest.importorskip("scipy.sparse")

ROUNDS = int(os.environ.get("SCIPY_ROUNDS", "8"))
IMPORTS = "import numpy as np\nimport scipy.sparse as sp\nfrom scipy.sparse import linalg\n"
# S and T are sparse, Q is invertible too, d is dense, v is a vector, F is the class of a format, m and n are sizes.
CALLS = """\
S @ T; S @ d; d @ S; S * T; S * d; d * S; S.dot(d); S.dot(T); S.multiply(d); S.multiply(T); S + T; S - T; S + d; d - S
S * 2; 2.0 * S; S / 2; Q ** 2; -S; abs(S); S > 0; S.T; S.transpose(); S.toarray(); S.todense(); S.tolil(); S.astype(int)
S.sum(); S.sum(axis=i); S.mean(i); S.diagonal(); S.diagonal(i); np.zeros(S.shape)
S.tocsr()[i]; S.tolil()[:, i]; S.tocsc()[i, i]; S.tocsr()[m:, :n]; S.todok()[[0, 0, i]]; S.tocsr()[i, [0, 0]]
S.tolil()[[0, 0], i]; S.tocsr()[:, np.arange(n) >= 0]
F(d); F(S); F((m, n)); F([[1, 2, 3]]); sp.coo_array(([1.0], ([0], [0])), shape=(m, n))
sp.eye(m); sp.eye_array(m, n); sp.identity(n); sp.random(m, n); sp.random_array((m, n)); sp.diags(v, i)
sp.diags_array([v, v[1:]], offsets=[0, 1]); sp.diags([1.0, 2.0], [0, 1], shape=(m, n))
sp.spdiags(np.ones(4), 0, m, n); sp.tril(S)
sp.hstack([S, T]); sp.vstack((S, T)); sp.hstack([S, d]); sp.kron(S, T); sp.kron(d, S); sp.block_diag([S, T, d])
linalg.spsolve(Q, d); linalg.spsolve(Q, S); linalg.cg(Q, d)[0]; linalg.gmres(Q, v)[0]; linalg.inv(Q)
linalg.eigsh(sp.diags(np.arange(1.0, 7)), k=m)[1]; linalg.svds(sp.random(6, 5, density=1), k=m)[i]
""".replace("\n", "; ").split("; ")[:-1]


def operands(draw):
    """Source text for each letter. Sizes are often alike, so that many calls succeed."""
    usual = draw.choice((2, 3))

    def size():
        return draw.choice((usual, usual, usual, usual, 1, 4))

    def cls():
        name = draw.choice(("csr", "csc", "coo", "lil", "dok", "dia", "bsr"))
        return f"sp.{name}_{draw.choice(('array', 'matrix'))}"

    dense = f"np.ones({(size(), size())})"
    return {
        **{name: f"{cls()}(np.ones({(size(), size())}))" for name in "ST"},
        "Q": f"{cls()}(np.eye({size()}))",
        "d": draw.choice((dense, f"np.asmatrix({dense})", f"np.ones({size()})")),
        "v": f"np.ones({size()})",
        "F": cls(),
        "i": str(draw.choice((0, 1, -1))),
        **{name: str(size()) for name in "mn"},
    }


def family_of(value):
    classes = {sparse.sparray: Family.SPARSE_ARRAY, sparse.spmatrix: Family.SPARSE_MATRIX, np.matrix: Family.MATRIX}
    return next((family for cls, family in classes.items() if isinstance(value, cls)), Family.NDARRAY)


def checked(folder, body):
    (path,) = write(folder, IMPORTS + body)
    results, errors = check(folder, [path])
    return results[path], {error.place[1]: error.message for error in errors}, ast.parse(path.read_bytes()).body


@pytest.mark.filterwarnings("ignore")
def test_no_call_that_runs_is_refused_or_given_a_wrong_shape_or_class(tmp_path):
    draw, names, sources = random.Random(0), {}, []
    for call in CALLS * ROUNDS:
        given = operands(draw)
        sources.append(re.sub(r"(?<!\.)\b[STQdvFimn]\b", lambda letter, given=given: given[letter[0]], call))
    body = "".join(f"def call{number}():\n    return {source}\n" for number, source in enumerate(sources))
    result, refused, statements = checked(tmp_path, body)
    exec(IMPORTS, names)
    wrong, ran, exact = [], 0, 0
    for function, source in zip(statements[-len(sources) :], sources, strict=True):
        node = function.body[0].value
        try:
            true = eval(source, names)
        except (ValueError, IndexError, TypeError, NotImplementedError):
            continue
        ran += 1
        if node.lineno in refused:
            wrong.append((source, refused[node.lineno]))
        for value in result.observations[place_of(result.path, node)].values:
            if isinstance(value, Array):
                exact += value.shape == true.shape
                fits = len(value.shape) == true.ndim and all(
                    size in (UNKNOWN, actual) for size, actual in zip(value.shape, true.shape, strict=True)
                )
                if not fits or value.family is not family_of(true) or value.element not in (None, true.dtype.name):
                    wrong.append((source, value, true.shape, type(true), true.dtype))
    assert not wrong, "\n".join(map(str, wrong))
    assert exact > 0.85 * ran


@pytest.mark.parametrize(
    "mistake", ["S @ np.ones(3)", "S * S", "np.ones(4) @ S", "S + S.T", "sp.vstack([S, S.T])", "linalg.inv(S)"]
)
def test_a_mistake_is_reported(mistake, tmp_path):
    _, refused, statements = checked(tmp_path, f"S = sp.csr_matrix((3, 4))\n{mistake}\n")
    assert list(refused) == [statements[-1].lineno]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "program",
    [
        "alias = S\nS.resize((3, 5))\nalias @ np.ones(5)\nS @ np.ones(5)",
        "S.shape = (4, 3)\nS @ np.ones(3)",
        "x = np.ones((2, 3))\nx *= S\nx @ np.ones(4)",
        "x = np.ones((3, 4))\nx += S\nx * np.ones((4, 2))",
        "np.asarray(S).reshape(1)\nnp.array([S, S.T]).reshape(2)",
        "x = S.toarray() if hasattr(S, 'toarray') else S\nx * np.ones((3, 4))",
        "x = S.toarray() if sp.issparse(S) else S\nx * np.ones((3, 4))",
        "def f(x: np.ndarray) -> np.ndarray:\n    return x.T\nf(S) * np.ones(3)",
        "sp.csr_array(np.ones((3, 1))).multiply(np.ones(3))",
    ],
)
def test_a_program_that_runs_is_accepted(program, tmp_path):
    body = f"S = sp.lil_matrix((3, 4))\n{program}\n"
    exec(IMPORTS + body, {})
    assert checked(tmp_path, body)[1] == {}
