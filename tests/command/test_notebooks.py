"""Notebooks: cells in order, IPython's syntax passed over, and errors placed by cell and line."""

import json

import pytest

IMPORT = "import numpy as np\n"
MISTAKE = "np.zeros((2, 3)) + np.ones(4)"


def code(source, count=None, **metadata):
    return {"cell_type": "code", "execution_count": count, "metadata": metadata, "source": source.splitlines(True)}


def write(project, *cells, name="study.ipynb", **metadata):
    project.write(name, json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4}).encode())


def test_an_error_is_placed_by_cell_and_line(project):
    prose = {"cell_type": "markdown", "source": ["# Title"]}
    helper = code("def shift(x):\r\n    return x + np.ones(4)")
    write(project, prose, code(IMPORT), code(""), helper, code("x = np.zeros(3)\n\nshift(x)"))
    lines = project.run("check", ".").output.splitlines()
    assert lines[0].startswith("study.ipynb:cell_5:3: error: Cannot broadcast (3,) + (4,)")
    assert lines[1].startswith("study.ipynb:cell_4:2: note: in shift")
    message = project.report(".")["files"][0]["messages"][0]
    assert (message["cell"], message["cell_line"]) == (5, 3)
    assert "x: (3,)" in project.run("shapes", ".").output


@pytest.mark.parametrize(
    "magic",
    [
        "%matplotlib inline",
        "!echo it's (open",
        "!pip install \\\n  numpy",
        "pip install numpy",
        "files = !ls",
        "np.zeros?",
        "?np.zeros",
        "for _ in range(2):\n    !ls",
        "%timeit np.ones(2) + np.ones(3)",
        "%load_ext autoreload\n%autoreload 2\ntext = ('%d'\n% 3)",
        "%%time",
        "await ready()",
    ],
)
def test_magics_are_passed_over(project, magic):
    write(project, code(IMPORT), code(f"{magic}\n{MISTAKE}"))
    assert project.errors(".") == [f"study.ipynb:cell_2:{magic.count(chr(10)) + 2}"]


def test_only_the_magics_that_run_python_are_checked(project):
    write(project, code(IMPORT), code(f"%%bash\n{MISTAKE}\nfi"), code("%time x = np.zeros(2)"), code("x[2]"))
    assert project.errors(".") == ["study.ipynb:cell_4:1"]


def test_a_script_that_is_run_may_set_any_variable(project):
    write(project, code(f"{IMPORT}x = np.zeros(2)"), code("%run other.py"), code("x[2]"))
    assert project.errors(".") == []


def test_cells_that_redefine_things_are_read_in_order(project):
    cells = ["def make(): return np.zeros(n)\nn = 2", "make() + np.ones(2)", "n = 3", "make() + np.ones(3)"]
    cells += ["if __name__ == '__main__':\n    make()[2]", "def make(): return np.zeros(1)", "make()[2]"]
    write(project, code(IMPORT, 1), *(code(source, count) for count, source in enumerate(cells, 2)))
    assert project.errors(".") == ["study.ipynb:cell_8:1"]


def test_what_depends_on_the_order_is_unknown_if_cells_were_run_out_of_order(project):
    first = code(f"{IMPORT}x = np.zeros(2)\nrows = [x]\nfixed = np.zeros(2)", 1)
    uses = code("x + np.ones(3)\nnp.array(rows)[1]\nfixed[2]", 3)
    write(project, first, uses, code("x = np.zeros(3)\nrows.append(rows[0])", 2))
    assert project.errors(".") == ["study.ipynb:cell_2:3"]


def test_a_cell_may_be_meant_to_fail_or_be_ignored(project):
    write(project, code(IMPORT), code(MISTAKE, tags=["raises-exception"]), code(f"{MISTAKE}  # type: ignore[shape]"))
    assert project.errors(".") == []


def test_a_notebook_imports_the_modules_beside_it(project):
    project.write("work/shapes_of.py", f"{IMPORT}def make(): return np.zeros(2)\n")
    write(project, code("from shapes_of import make\nmake()[2]"), name="work/my study.ipynb")
    assert project.errors(".") == ["work/my study.ipynb:cell_1:2"]


def test_a_notebook_in_another_language_has_nothing_to_check(project):
    write(project, code("x <- c(1, 2) %*% y"), kernelspec={"language": "R"})
    assert project.run("check", ".").status == 0


@pytest.mark.parametrize("command", ["check", "shapes"])
@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("{", "bad.ipynb:1: error: Cannot read the notebook, which is not JSON"),
        ('{"worksheets": []}', "bad.ipynb:1: error: Cannot read the notebook, which is not in nbformat 4"),
        ("[1]", "bad.ipynb:1: error: Cannot read the notebook, which is not in nbformat 4"),
        (json.dumps({"cells": [code("x = 1"), code("y = 2\ndef (:")]}), "bad.ipynb:cell_2:2: error: invalid syntax"),
    ],
)
def test_a_notebook_that_cannot_be_read_is_refused_by_name(project, command, content, complaint):
    project.write("bad.ipynb", content.encode())
    run = project.run(command, ".")
    assert run.status == 2 and complaint in run.output


def test_a_notebook_anywhere_in_the_project_may_change_a_packages_setting(project):
    project.write("src/robot/__init__.py", "")
    project.write("src/robot/arm.py", IMPORT + "JOINTS = 0\ndef rest():\n    return np.zeros(JOINTS) + np.ones(4)")
    project.write("notes/broken.py", "import robot.arm as JOINTS (")
    assert project.errors("src") == ["src/robot/arm.py:4"]
    write(project, code("%matplotlib inline\nimport robot.arm"), code("robot.arm.JOINTS = 4"), name="notes/a.ipynb")
    assert project.errors("src") == []
