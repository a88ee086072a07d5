"""Where arrays come from, against the real libraries.

`sources.txt` has sections, titled by the modules that they need. Lines before `---` set a section up. Each line after
it is an expression, perhaps after statements and "; ". The engine must know its shape and class, or find the error that
it raises. After `~` stands what the engine is to know instead, where that is less.
N, M and K are sizes drawn at random.
"""

import ast
import re
import warnings
from pathlib import Path
from random import Random

import numpy as np
import pytest

from tests.engine.marked import HEADER, check, write
from typedtensor.engine.results import place_of
from typedtensor.libraries import library_of
from typedtensor.shapes.dims import UNKNOWN, Poly, show
from typedtensor.shapes.unify import fits
from typedtensor.values.joins import members_of
from typedtensor.values.kinds import Array, Family

_PARTS = re.split(r"^### (.*)\n", Path(__file__).with_name("sources.txt").read_text(encoding="utf-8"), flags=re.M)
SECTIONS = dict(zip(_PARTS[1::2], _PARTS[2::2], strict=True))
CLASSES = {Family.MATRIX: np.matrix, Family.MASKED: np.ma.MaskedArray}


def sweep(setup, lines):
    """A section whose claims need only be true."""
    return f"{setup}\n---\n" + "".join(f"{line}  ~ any\n" for line in lines)


_NAMES = sorted({name.rpartition(".")[2] for name in library_of("numpy").rows if name.count(".") == 1} & {*dir(np.ma)})
_NAMES.remove("dstack")  # NumPy crashes if it is given a matrix.
_CALLS = ("np.F(a)", "np.F(a, axis=0)", "np.F(a, a)", "np.F([a, a])", "a.F()", "a.F(1)")
for _maker in ("np.matrix", "np.ma.masked_invalid"):
    SECTIONS[f"numpy: every function of {_maker}"] = sweep(
        f"a = {_maker}(ones((2, 3)))", (call.replace("F", name) for name in _NAMES for call in _CALLS)
    )
SECTIONS["sklearn: every estimator"] = sweep(
    "X, y = np.random.default_rng(0).random((30, 3)), np.arange(30) % 2",
    (
        f"from {name.rpartition('.')[0]} import {name.rpartition('.')[2]} as E; E().fit(X, y).{method}(X[:N])"
        for name, path in library_of("sklearn").models.items()
        if path.endswith("estimators.py")
        for method in ("predict", "predict_proba", "transform")
    ),
)


def disagreement(claim, errors, truth, expected):
    if isinstance(truth, Exception):
        return None if errors or expected == "any" else f"missed {truth!r}"
    if errors:
        return f"false alarm: {errors}"
    if not isinstance(claim, Array):
        return None if expected in ("unknown", "any") else f"unknown, but is {np.shape(truth)}"
    vague = tuple(UNKNOWN if isinstance(size, Poly) else size for size in claim.shape)
    family = next((family for family, cls in CLASSES.items() if isinstance(truth, cls)), Family.NDARRAY)
    is_other_element = claim.element in np.sctypeDict and claim.element != np.asarray(truth).dtype.name
    if not fits(vague, np.shape(truth)) or (np.shape(truth) and (claim.family is not family or is_other_element)):
        return f"wrong: {claim}, but is {family} {np.shape(truth)} {np.asarray(truth).dtype}"
    is_expected = expected == "any" or show(claim.shape) == (expected or show(np.shape(truth)))
    return None if is_expected else f"knows {show(claim.shape)}"


def run(code, names):
    *statements, last = code.split("; ")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec("\n".join(statements), names)
        try:
            return eval(last, names)
        except Exception as error:
            return error


@pytest.mark.parametrize("title", SECTIONS)
def test_claims_hold(title, tmp_path, monkeypatch):
    for module in title.partition(":")[0].split():
        pytest.importorskip(module)
    monkeypatch.chdir(tmp_path)
    sizes = dict(zip("NMK", Random(title).sample(range(5, 12), 3), strict=True))
    setup, lines = re.sub(r"\b[NMK]\b", lambda name: str(sizes[name[0]]), SECTIONS[title]).split("---\n")
    cases = [line.partition("  ~ ")[::2] for line in lines.splitlines() if line]
    indented = "".join(f"    {line}\n" for line in setup.splitlines())
    program = "".join(f"def case{number}():\n{indented}    {code}\n" for number, (code, _) in enumerate(cases))
    (path,) = write(tmp_path, program)
    results, errors = check(tmp_path, [path])
    functions = [node for node in ast.parse(path.read_text(encoding="utf-8")).body if isinstance(node, ast.FunctionDef)]

    faults = []
    for function, (code, expected) in zip(functions, cases, strict=True):
        names = {}
        run(f"{HEADER}{setup}; None", names)
        seen = results[path].observations.get(place_of(str(path), function.body[-1].value))
        claims = [one for value in (seen.values if seen else ()) for one in members_of(value) if one is not None]
        found = [error.message for error in errors if function.lineno <= error.place.line <= function.end_lineno]
        if fault := disagreement(claims[0] if len(claims) == 1 else None, found, run(code, names), expected):
            faults.append(f"{code}: {fault}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    "code", ["np.loadtxt('a', ndmin=2)", "cv2.imread('a')[0]", "np.asarray(Image.open('a').convert('L'))"]
)
def test_a_file_is_the_reason_for_its_sizes(code, tmp_path):
    (path,) = write(tmp_path, f"import cv2\nfrom PIL import Image\n{code}\n")
    results, _ = check(tmp_path, [path])
    last = ast.parse(path.read_text(encoding="utf-8")).body[-1].value
    reasons = results[path].observations[place_of(str(path), last)].reasons
    assert [(reason.kind, reason.line) for reason in reasons] == [("load", last.lineno)]


def test_a_library_is_checked_by_its_own_source(tmp_path):
    package = tmp_path / "sklearn"
    package.mkdir()
    (package / "__init__.py").write_text("")
    (package / "datasets.py").write_text("import numpy as np\ndef make_moons():\n    return np.ones(2), np.ones(3)\n")
    (package / "use.py").write_text("from sklearn.datasets import make_moons\nX, y = make_moons()\nX + y\n")
    _, (error,) = check(tmp_path, [package / "use.py"])
    assert "(2,)" in error.message


def test_the_constants_of_opencv():
    cv2 = pytest.importorskip("cv2")
    constants = library_of("cv2").constants
    assert constants == {name: getattr(cv2, name.removeprefix("cv2.")) for name in constants}
