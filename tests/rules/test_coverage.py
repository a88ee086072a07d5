"""The table covers NumPy's public names, spells their parameters as NumPy does, and is documented."""

import contextlib
import inspect
import subprocess
import sys
from random import Random

import numpy as np

from tests.rules import samples
from tests.rules.oracle import parse
from tests.rules.prediction import Prediction
from tests.rules.templates import TEMPLATES
from typedtensor.libraries.numpy import ATTRIBUTES, LIBRARY, ROWS
from typedtensor.libraries.numpy.exemptions import EXEMPTIONS
from typedtensor.libraries.numpy.ndarray import MEMBERS
from typedtensor.libraries.row import Row
from typedtensor.runtime.describe import describe
from typedtensor.shapes.errors import ShapeError

OWNERS = {
    "numpy": np,
    "numpy.ndarray": np.ndarray,
    "numpy.linalg": np.linalg,
    "numpy.fft": np.fft,
    "numpy.emath": np.emath,
    "numpy.random": np.random,
    "numpy.random.Generator": np.random.Generator,
    "numpy.random.RandomState": np.random.RandomState,
    "numpy.lib.stride_tricks": np.lib.stride_tricks,
}
PUBLIC = {
    f"{prefix}.{name}": getattr(owner, name)
    for prefix, owner in OWNERS.items()
    for name in dir(owner)
    if not name.startswith("_") and not inspect.ismodule(getattr(owner, name))
}
EXEMPT = {f"numpy.{name}" for names in EXEMPTIONS.values() for name in names.split()}


def test_every_public_name_has_a_row_or_a_reason():
    covered = {name.removesuffix(".__getitem__") for name in LIBRARY.rows} | set(ATTRIBUTES)
    assert sorted(PUBLIC.keys() - covered - EXEMPT) == []
    assert sorted(covered & EXEMPT) == []


def test_every_ufunc_has_rows_for_its_methods():
    for name, ufunc in PUBLIC.items():
        if isinstance(ufunc, np.ufunc) and ufunc.nout == 1 and ufunc.signature is None:
            methods = ["at", "reduce", "accumulate", "reduceat", "outer"] if ufunc.nin == 2 else ["at"]
            assert [method for method in methods if f"{name}.{method}" not in ROWS] == [], name


def test_every_row_has_a_template():
    reached = set()
    for templates in TEMPLATES.values():
        for template in templates:
            statement, names, _ = parse(template.source)
            random = Random(0)
            for _ in range(2):
                objects = samples.draw(random, names, (3,))
                prediction = Prediction({name: describe(obj) for name, obj in objects.items()})
                with contextlib.suppress(ShapeError):
                    prediction.visit(statement)
                reached |= prediction.rows
    assert sorted({*ROWS, *ATTRIBUTES} - reached) == []


def test_parameters_are_named_and_ordered_as_in_numpy():
    faults = []
    for name, row in ROWS.items():
        try:
            theirs = list(inspect.signature(PUBLIC[name]).parameters.values())
        except (KeyError, ValueError):
            continue
        for place, parameter in enumerate(theirs if isinstance(row, Row) else []):
            if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                ours = [own.name for own in row.parameters.all]
                if parameter.name not in (
                    ours if parameter.kind == parameter.KEYWORD_ONLY else ours[place : place + 1]
                ):
                    faults.append(f"{name}({parameter.name})")
    # These change the result in ways that no rule follows, so a call with one is not meant to fit its row.
    unfollowed = ("(like)", "(self)", "(ndmax)", "(axes)")
    unusable = [f"numpy.{name}({key})" for name in ("matmul", "matvec", "vecmat") for key in ("axis", "keepdims")]
    assert [fault for fault in faults if not fault.endswith(unfollowed) and fault not in unusable] == []


def test_tables_load_on_demand_and_without_numpy():
    program = """
import sys
from typedtensor.libraries import find_row
assert find_row("os.getcwd") is None and "typedtensor.libraries.numpy" not in sys.modules
assert find_row("numpy.sum") is not None and "numpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_every_public_attribute_of_an_ndarray_is_known_to_be_there():
    assert {name for name in dir(np.ndarray) if not name.startswith("_")} <= MEMBERS
