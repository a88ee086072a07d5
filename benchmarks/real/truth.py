"""The truth about a program: the shapes of its arrays, and one-token slips that crash it. Kept in `truth.json`."""

import ast
import contextlib
import json
import multiprocessing
import random
import re
import resource
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from benchmarks.real.catalogue import SCRIPT
from benchmarks.real.recording import Recorder, Recording, Shape, Span, span_of
from benchmarks.slips import token_slips

TRUTH = "truth.json"
SLIPS_KEPT, SLIPS_TRIED = 5, 60
MOST_BYTES = 2 * 2**30  # A slip may make a layer enormous.
PLOTTING = ("matplotlib", "matplotlib.pyplot", "matplotlib.patches", "mpl_toolkits", "mpl_toolkits.mplot3d")
# No library has an exception class for shapes, so they are told from other failures by their words.
ABOUT_SHAPES = re.compile(r"(?i)size|shape|dim|channels|elements|ax[ie]s|broadcast|subscript|indices|unpack|square")
ABOUT_VALUES = re.compile(r"dtype|expected scalar|Boolean value|single memory|index out of range in self|zero-size")
OTHER_EXCEPTIONS = ("TypeError", "AttributeError", "NameError", "KeyError")

Setting = Callable[[], contextlib.AbstractContextManager[object]]
"""Makes the context that a program runs in."""


class Slip(NamedTuple):
    """New text for a span within one line, and the exception that it causes."""

    span: Span
    new: str
    error: str = ""

    def applied(self, folder: Path) -> str:
        lines = (folder / self.span.path).read_bytes().splitlines()
        line = lines[self.span.line - 1]
        lines[self.span.line - 1] = line[: self.span.column] + self.new.encode() + line[self.span.end_column :]
        return b"\n".join(lines).decode("utf-8-sig") + "\n"


class Truth(NamedTuple):
    arrays: dict[Span, set[Shape]]
    slips: list[Slip]

    def save(self, folder: Path) -> None:
        arrays = [{"path": at.path, "span": at[1:], "shapes": sorted(shapes)} for at, shapes in self.arrays.items()]
        slips = [{"path": at.path, "span": at[1:], "new": new, "error": error} for at, new, error in self.slips]
        (folder / TRUTH).write_text(json.dumps({"shapes": arrays, "slips": slips}) + "\n")

    @classmethod
    def load(cls, folder: Path) -> "Truth":
        saved = json.loads((folder / TRUTH).read_text())
        return cls(
            {Span(array["path"], *array["span"]): set(map(tuple, array["shapes"])) for array in saved["shapes"]},
            [Slip(Span(slip["path"], *slip["span"]), slip["new"], slip["error"]) for slip in saved["slips"]],
        )


def find_truth(folder: Path) -> Truth:
    """Run the program in a folder, delete the modules that it does not import, and try slips in the others."""
    recording = record_apart(folder, {})
    if recording.error:
        raise SystemExit(f"{folder.name} does not run: {recording.error}")
    for file in [*folder.rglob("*.py"), *folder.rglob("*.pyi")]:
        if file.relative_to(folder).as_posix() not in recording.files:
            file.unlink()
    candidates = list(_slips_in_lines_that_ran(folder, recording))
    random.Random(folder.name).shuffle(candidates)
    kept: dict[tuple[str, int], Slip] = {}
    for slip in candidates[:SLIPS_TRIED]:
        if len(kept) < SLIPS_KEPT and (line := (slip.span.path, slip.span.line)) not in kept:
            error = record_apart(folder, {slip.span.path: slip.applied(folder)}).error
            if error and _is_about_shapes(error):
                kept[line] = slip._replace(error=error)
    return Truth(recording.arrays(), list(kept.values()))


def _slips_in_lines_that_ran(folder: Path, recording: Recording) -> Iterator[Slip]:
    ran = {(span.path, line) for span in recording.results for line in range(span.line, span.end_line + 1)}
    for path in sorted({SCRIPT, *(span.path for span in recording.arrays())}):
        for node, new in token_slips(ast.parse((folder / path).read_bytes())):
            if (path, node.lineno) in ran and node.lineno == node.end_lineno:
                yield Slip(span_of(path, node), new)


def _is_about_shapes(error: str) -> bool:
    kind, _, message = error.rpartition(" at ")[0].partition(": ")
    return kind not in OTHER_EXCEPTIONS and bool(ABOUT_SHAPES.search(message)) and not ABOUT_VALUES.search(message)


def record_apart(folder: Path, edits: dict[str, str], setting: Setting = contextlib.nullcontext) -> Recording:
    """Record in a child process, as a slip may spoil a library's state."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        try:
            return child.submit(_record_without_plots, folder, edits, setting).result()
        except BrokenProcessPool:
            return Recording(error="the process died")


def _record_without_plots(folder: Path, edits: dict[str, str], setting: Setting) -> Recording:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    sys.modules.update({name: mock.MagicMock() for name in PLOTTING})
    with setting():
        return Recorder(folder / SCRIPT, edits).run()
