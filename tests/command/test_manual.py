"""The transcripts in docs/command.md are what the commands print."""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "command.md").read_text(encoding="utf-8")


def transcript(command):
    return re.search(rf"\$ typedtensor {command}\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_check(project):
    shutil.copy(ROOT / "examples" / "first_bug" / "broken.py", project.folder)
    assert project.run("check", "broken.py").output == transcript("check broken.py")


def test_shapes(project):
    expected = transcript("shapes distances.py")
    listing = expected.partition("\n\n")[0].splitlines()[1:]
    project.write("distances.py", "".join(line[7:].partition("#")[0].rstrip() + "\n" for line in listing))
    assert re.sub(r" +\n", "\n", project.run("shapes", "distances.py").output) == expected


def test_an_error_in_a_followed_call(project):
    for name, source in re.findall(r"```python\n# (\S+)\n(.*?)```", MANUAL, re.DOTALL):
        project.write(name, f"# {name}\n{source}")
    assert project.run("check", "train.py").output == transcript("check train.py")


def test_the_settings(project):
    project.write("pyproject.toml", re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1])
    project.write("src/old/a.py", "def (:")
    project.write("src/a.py", "import numpy as np\nnp.ones((4, 1)) - np.ones(4)\n")
    assert project.errors() == ["src/a.py:2"]


def test_calls(project):
    project.write("net.py", re.search(r"```python\n(# net.py\n.*?)```", MANUAL, re.DOTALL)[1])
    call = re.search(r'--call "(.*)"', MANUAL)[1]
    assert project.run("check", "net.py", "--call", call).output == transcript('check net.py --call "[^"]*"')
    project.write("pyproject.toml", re.search(r"```toml\n(\[tool.typedtensor.calls.*?)```", MANUAL, re.DOTALL)[1])
    status, output, _ = project.run("shapes")
    assert status == 0 and "(B, 10)" in output
