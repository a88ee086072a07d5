"""The examples of the manual's PyTorch page do what the checker says of them."""

import runpy
import warnings

import pytest

from tests.checker.running import marks
from tests.test_docs import ROOT, TORCH_PAGE, program_of

pytest.importorskip("torch")
pytest.importorskip("einops")
pytest.importorskip("jaxtyping")

FIRST_MODEL = ROOT / "examples" / "first_model"


def test_the_page_runs_and_each_of_its_mistakes_raises_or_warns(tmp_path):
    path = tmp_path / "pytorch_page.py"
    path.write_text(program_of(TORCH_PAGE), encoding="utf-8")
    with warnings.catch_warnings(action="error", category=UserWarning):
        mistakes = [value for name, value in runpy.run_path(str(path)).items() if name.startswith("wrong_")]
        for mistake in mistakes:
            with pytest.raises((RuntimeError, UserWarning)):
                mistake()
    assert 0 < len(mistakes) <= len(marks(path))


def test_the_first_model_fails_and_its_repair_runs(capsys):
    with pytest.raises(RuntimeError, match="64x576 and 400x120"):
        runpy.run_path(str(FIRST_MODEL / "broken.py"), run_name="__main__")
    runpy.run_path(str(FIRST_MODEL / "repaired.py"), run_name="__main__")
    assert capsys.readouterr().out.startswith("The loss before training: 2.")
