"""Score a checker by which lines it reports. No printed type is read, so every checker is measured alike."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cases import SYMBOLS, Case, Dims

CASES_PER_FILE = 100


class _ReadsTypingShapes:
    """A checker for which a shape is a tuple of literals and type variables."""

    def preamble(self) -> list[str]:
        return [f'{symbol} = TypeVar("{symbol}", bound=int)' for symbol in SYMBOLS]

    def spell(self, dims: Dims) -> str:
        return f"tuple[{', '.join(dim if isinstance(dim, str) else f'Literal[{dim}]' for dim in dims)}]"


class Command(_ReadsTypingShapes):
    name = "typedtensor"

    def command(self, folder: Path) -> list[str]:
        return [sys.executable, "-m", "typedtensor", "check"]


@dataclass
class Mypy(_ReadsTypingShapes):
    name: str
    plugins: str
    cache: Path

    def command(self, folder: Path) -> list[str]:
        (folder / "mypy.ini").write_text(f"[mypy]\n{self.plugins}\n")
        return [sys.executable, "-m", "mypy", f"--cache-dir={self.cache / self.name}"]


class Pyrefly(NamedTuple):
    python: Path
    """Pyrefly's stubs shadow NumPy's, so it has an environment of its own."""
    name: str = "pyrefly"

    def preamble(self) -> list[str]:
        return ["from shape_extensions import IntVar", *(f'{symbol} = IntVar("{symbol}")' for symbol in SYMBOLS)]

    def spell(self, dims: Dims) -> str:
        return f"[{', '.join(map(str, dims))}]"

    def command(self, folder: Path) -> list[str]:
        (folder / "pyrefly.toml").write_text(f'python-interpreter-path = "{self.python.as_posix()}"\n')
        return [str(self.python.with_name("pyrefly")), "check", "--output-format=min-text"]


Checker = Command | Mypy | Pyrefly


class Reports(NamedTuple):
    """Whether a checker objected to each way of using one expression."""

    used: bool
    as_true_shape: bool = False
    as_every_near_miss: bool = False


def _near_misses(dims: Dims) -> Iterator[Dims]:
    for axis, dim in enumerate(dims):
        yield (*dims[:axis], dim + 1 if isinstance(dim, int) else 97, *dims[axis + 1 :])
    yield (*dims, 2)


def _probes(checker: Checker, case: Case) -> Iterator[tuple[str, str]]:
    """The end of a signature and a body: using the expression, then returning it as its shape and as wrong ones."""
    parameters = [
        f"{name}: np.ndarray[{checker.spell(dims)}, np.dtype[np.{dtype}]]"
        for name, (dtype, dims) in case.parameters.items()
    ]
    signature = f"({', '.join(parameters + ['rng: np.random.Generator'] * ('rng.' in case.expression))})"
    yield f"{signature} -> None", f"print({case.expression})"
    for dims in (case.shape, *_near_misses(case.shape)) if case.shape else ():
        yield f"{signature} -> np.ndarray[{checker.spell(dims)}, Any]", f"return {case.expression}"


def _reported_lines(checker: Checker, files: dict[str, list[str]]) -> set[tuple[str, int]]:
    with tempfile.TemporaryDirectory() as scratch:
        for name, lines in files.items():
            Path(scratch, name).write_text("\n".join(lines) + "\n")
        run = subprocess.run([*checker.command(Path(scratch)), *files], cwd=scratch, capture_output=True, text=True)
    errors = re.findall(r"(?m)^(?:ERROR |(?=\S+ error: ))(\w+\.py):(\d+)", run.stdout)
    if run.returncode != bool(errors):
        raise SystemExit(f"{checker.name} failed:\n{run.stdout[-3000:]}{run.stderr[-3000:]}")
    return {(name, int(line)) for name, line in errors}


def check(checker: Checker, cases: list[Case]) -> list[Reports]:
    imports = ["from __future__ import annotations", "from typing import Any, Literal, TypeVar", "import numpy as np"]
    files: dict[str, list[str]] = {}
    places: list[list[tuple[str, int]]] = [[] for _ in cases]
    for index, case in enumerate(cases):
        name = f"cases{index // CASES_PER_FILE}.py"
        lines = files.setdefault(name, imports + checker.preamble())
        for signature, body in _probes(checker, case):
            lines += [f"def probe{len(lines)}{signature}:", f"    {body}"]
            places[index].append((name, len(lines)))
    reported = _reported_lines(checker, files)
    objections = [[place in reported for place in probes] for probes in places]
    return [Reports(*seen[:2], as_every_near_miss=all(seen[2:])) for seen in objections]


def outcome(case: Case, reports: Reports, without_plugin: Reports | None = None) -> str:
    """A plugin answers for the errors that it adds, a wrong shape among them; a checker, for rejecting valid code."""
    if case.shape is None:
        return "caught" if reports.used else "missed"
    if without_plugin is None:
        is_false = reports.used
    else:
        is_false = reports.used > without_plugin.used or reports.as_true_shape > without_plugin.as_true_shape
    if is_false:
        return "false"
    return "exact" if reports.as_every_near_miss and not reports.as_true_shape else "inexact"
