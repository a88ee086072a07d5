"""Programs as people first write them run unchanged and compiled, and give what they give without compilation."""

import importlib

import pytest

from tests.compiler.comparing import assert_same
from typedtensor.compiler.specialising import compiling_nothing


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["ray_tracer", "drug_model", "bond_desk"])
def test_draft(name):
    run = importlib.import_module(f"tests.compiler.drafts.{name}").run
    with compiling_nothing():
        expected = run()
    assert_same(run(), expected, tolerance=1e-8)
