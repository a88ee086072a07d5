"""Plain hints are often loose, so no error rests on one alone."""

from typedtensor.engine.checker import Engine
from typedtensor.source.project import Project

HINTED = """\
import numpy as np
def tail(source, x) -> float:
    return source.survival(x)
def smaller(source):
    least = np.minimum(tail(source, 1), 2 * tail(source, 2))
    assert least.shape == (2,)
    least[1]
def wrong(source):
    np.ones(3) * tail(source, 1) + np.ones(4)
"""


def test_a_float_may_be_an_array_but_hides_no_other_mistake(tmp_path):
    path = tmp_path / "main.py"
    path.write_text(HINTED)
    project = Project()
    failures = Engine(project).check(project.file(path)).failures
    assert [failure.steps[0].place.line for failure in failures] == [9]
