"""Whole programs, ours and public packages called from a few lines, against their own runs."""

import importlib.metadata
import os
import shutil
from pathlib import Path

import pytest

from benchmarks.real.catalogue import read_programs
from benchmarks.real.recording import Recorder
from tests.soundness.claims import audit

ROOT = Path(__file__).resolve().parents[2]
OURS = [
    *sorted(ROOT.glob("benchmarks/programs/*.py")),
    # Recording is a side effect, which the functions that orbits.py compiles for its batches may not have.
    *(script for script in sorted(ROOT.glob("examples/*.py")) if script.name != "orbits.py"),
    ROOT / "examples/first_bug/repaired.py",
    ROOT / "examples/tomography/reconstruct.py",
]
REQUIREMENTS = Path(__file__).with_name("requirements.txt")
PUBLIC = [program for program in read_programs().values() if program.needs in REQUIREMENTS.read_text().splitlines()]


def check_against_run(script):
    recording = Recorder(script).run()
    assert recording.error is None
    outcome = audit(script.parent, recording)
    assert not outcome.problems, "\n".join(outcome.problems)
    assert outcome.ranked >= outcome.arrays / 4 > 0


def copy_installed(requirement, folder):
    """Copy the source of an installed package, which only CI is sure to have."""
    name, version = requirement.split("==")
    found = [package for package in importlib.metadata.distributions(name=name) if package.version == version]
    if not found:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"needs {requirement}: pip install --no-deps -r {REQUIREMENTS.relative_to(ROOT)}")
    for file in found[0].files:
        if file.suffix == ".py" and ".." not in file.parts:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file.locate(), folder / file)


@pytest.mark.parametrize("script", OURS, ids=lambda script: script.relative_to(ROOT).as_posix())
def test_our_program(script):
    check_against_run(script)


@pytest.mark.parametrize("program", PUBLIC, ids=lambda program: program.name)
def test_public_package(program, tmp_path):
    copy_installed(program.needs, tmp_path / "package")
    check_against_run(program.lay_out(tmp_path / "package", tmp_path.resolve() / "program"))


def test_every_requirement_has_a_program():
    pinned = {line for line in REQUIREMENTS.read_text().splitlines() if not line.startswith("#")}
    assert {program.needs for program in PUBLIC} == pinned
