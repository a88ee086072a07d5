"""Other ways to learn the shapes in a PyTorch program, as checkers that can be scored."""

import contextlib
import importlib
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from benchmarks.processes import Run, run_command
from benchmarks.real.recording import Span
from benchmarks.real.scoring import Claim, Errors
from benchmarks.real.truth import record_apart


class Pyrefly(NamedTuple):
    """Any error of its counts, as it has no code for shapes. It finds torch itself where this Python does."""

    environment: Path
    """Has pyrefly, pyrefly-torch-stubs, pyrefly-einops-stubs and pyrefly-shape-extensions."""
    name: str = "Pyrefly"

    def run(self, folder: Path, *arguments: str) -> Run:
        [stubs] = self.environment.glob("lib/python*/site-packages")
        (folder / "pyrefly.toml").write_text('search-path = ["."]\n')
        places = [f"--python-interpreter-path={sys.executable}", f"--site-packages-path={stubs}"]
        program = str(self.environment / "bin" / "pyrefly")
        return run_command(folder, program, "check", "--output-format=min-text", *places, *arguments)

    def claims(self, folder: Path, spans: Iterable[Span]) -> dict[Span, Claim]:
        by_line = {(span.path, span.line): span for span in spans}
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(shutil.copytree(folder, Path(scratch, folder.name)))
            for span in by_line.values():
                _reveal(copy / span.path, span)
            output = self.run(copy, "--min-severity=info").output
        revealed = re.findall(
            r"(?m)^ INFO (.+?):(\d+):\S+ revealed type: \w+\[\[([^|\n]*)\]\] \[reveal-type\]$", output
        )
        shapes = {(path, int(line)): f"({sizes})" for path, line, sizes in revealed}
        return {span: Claim(shapes[place]) for place, span in by_line.items() if place in shapes}

    def errors(self, folder: Path) -> Errors:
        found = re.findall(r"(?m)^ERROR (.+?):(\d+):\S+ (.*)$", self.run(folder).output)
        return {(path, int(line)): message for path, line, message in found}


def _reveal(file: Path, span: Span) -> None:
    """Put `reveal_type(...)` round an expression. No line moves."""
    lines = file.read_bytes().splitlines(keepends=True)
    for line, column, text in ((span.end_line, span.end_column, b")"), (span.line, span.column, b"reveal_type(")):
        lines[line - 1] = lines[line - 1][:column] + text + lines[line - 1][column:]
    file.write_bytes(b"".join(lines))


class MetaDevice:
    """Runs the program with tensors that have shapes and no elements. Its one error is the exception that ends it."""

    name = "the meta device"

    def __init__(self) -> None:
        importlib.import_module("torch._dynamo")  # Meta kernels import it, and each run is a fork of this process.

    def claims(self, folder: Path, spans: Iterable[Span]) -> dict[Span, Claim]:
        arrays = record_apart(folder, {}, _on_meta_device).arrays()
        return {span: Claim(seen=tuple(map(str, shapes))) for span, shapes in arrays.items()}

    def errors(self, folder: Path) -> Errors:
        error = record_apart(folder, {}, _on_meta_device).error
        if error is None:
            return {}
        path, _, line = error.rpartition(" ")[2].rpartition(":")
        return {(path, int(line)): error}


def _on_meta_device() -> contextlib.AbstractContextManager[object]:
    device: contextlib.AbstractContextManager[object] = importlib.import_module("torch").device("meta")
    return device
