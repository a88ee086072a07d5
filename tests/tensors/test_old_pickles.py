"""Whatever release 0.1.0 could pickle opens whole, although its modules have moved."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import typedtensor as tt
from tests.tensors.stored_objects import objects

STORED = Path(__file__).with_name("objects_0_1_0.pickle")


@pytest.fixture(scope="module", params=["release 0.1.0", "this release"])
def stored(request):
    return pickle.loads(STORED.read_bytes() if request.param == "release 0.1.0" else pickle.dumps(objects()))


def test_functions_classes_and_types_are_todays(stored):
    now = objects()
    assert all(stored[kind] == now[kind] for kind in ("classes", "types", "monoid"))
    for kind in ("names", "linalg", "methods"):
        # `tt.clip` was the method.
        assert {name for name, value in stored[kind].items() if value != now[kind][name]} <= {"clip"}


def test_results_keep_their_class_and_values(stored):
    for old, new in zip(stored["results"], objects()["results"], strict=True):
        assert type(old) is type(new)
        for old_part, new_part in zip(old, new, strict=True):
            assert type(old_part) is type(new_part) and np.allclose(old_part, new_part)
    assert (type(stored["error"]), stored["error"].hint) == (tt.ShapeError, "hint")


def test_callables_still_work(stored):
    at, selection = stored["selections"]
    assert at[0].set(0.0).tolist() == selection.set(0.0).tolist() == [[0.0, 0.0], [1.0, 2.0]]
    assert stored["bound"][0]() == 6.0
    assert [function(tt.ones((1, 1))).item() for function in stored["unrolled"]] == [2.0, 3.0, 3.0, 2.0]


def test_a_pickle_may_be_the_first_to_import_the_library():
    program = "import pickle, sys; pickle.load(sys.stdin.buffer); assert 'typedtensor.compiler.backend' in sys.modules"
    for data in (STORED.with_name("format_1.pickle").read_bytes(), pickle.dumps(tt.ones(2))):
        subprocess.run([sys.executable, "-c", program], input=data, check=True)
