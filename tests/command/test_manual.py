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
    assert project.run("check", "broken.py").stdout == transcript("check broken.py")


def test_shapes(project):
    expected = transcript("shapes distances.py")
    listing = expected.partition("\n\n")[0].splitlines()[1:]
    project.write("distances.py", "".join(line[7:].partition("#")[0].rstrip() + "\n" for line in listing))
    assert re.sub(r" +\n", "\n", project.run("shapes", "distances.py").stdout) == expected
