"""Small programs that use SciPy's solvers, geometry and statistics, checked against their marks and run."""

import runpy
from pathlib import Path

import pytest

from tests.engine.marked import check_marks, programs_in

PROGRAMS = programs_in("solvers", Path(__file__).parent)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("title", PROGRAMS)
def test_marks_hold_and_only_marked_programs_raise(title, tmp_path):
    pytest.importorskip("scipy")
    (path,), errors = check_marks(tmp_path, PROGRAMS[title])
    if errors:
        with pytest.raises((ValueError, RuntimeError)):
            runpy.run_path(str(path))
    else:
        runpy.run_path(str(path))
