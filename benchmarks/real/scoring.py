"""Holding what a checker says of a program against the truth about it."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from benchmarks.processes import run_module
from benchmarks.real.recording import Shape, Span
from benchmarks.real.truth import Truth

MOST_SHAPES_COMPARED = 8

Sizes = tuple[int | None, ...]
"""A claimed shape of known rank, with `None` for each size that is not a number."""


class Verdict(NamedTuple):
    outcome: Literal["exact", "unknown", "wrong", "false", "caught", "missed"]
    description: str


class Claim(NamedTuple):
    """The printed shape that holds on every run, and those seen in followed calls."""

    always: str = "(...)"
    seen: tuple[str, ...] = ()


Errors = dict[tuple[str, int], str]
"""Messages, by file and line."""


class Checker(Protocol):
    @property
    def name(self) -> str: ...

    def claims(self, folder: Path, spans: Iterable[Span]) -> dict[Span, Claim]:
        """What it says of these expressions, and perhaps of others."""

    def errors(self, folder: Path) -> Errors: ...


class Command:
    """`typedtensor shapes` and `typedtensor check`."""

    name = "typedtensor"

    def claims(self, folder: Path, spans: Iterable[Span]) -> dict[Span, Claim]:
        claims = {}
        for file in json.loads(run_module(folder, "typedtensor", "shapes", ".", "--json").output)["files"]:
            path = file["path"].removeprefix("./")
            lines = (folder / path).read_text(encoding="utf-8-sig").split("\n")
            for found in file["expressions"]:
                # The report counts columns in characters.
                start = len(lines[found["line"] - 1][: found["column"]].encode())
                end = len(lines[found["end_line"] - 1][: found["end_column"]].encode())
                span = Span(path, found["line"], start, found["end_line"], end)
                claims[span] = Claim(found["shape"], tuple(found.get("seen", ())))
        return claims

    def errors(self, folder: Path) -> Errors:
        found = run_module(folder, "typedtensor", "check", ".").errors
        return {(path, line): message for path, line, message in found}


def score(source: Path, checker: Checker) -> Iterator[Verdict]:
    """A verdict on each array, each error in the unchanged program, and each slip."""
    truth = Truth.load(source)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(source, Path(scratch, source.name)))
        claims = checker.claims(folder, truth.arrays)
        for span, shapes in truth.arrays.items():
            claim = claims.get(span, Claim())
            said = " ".join((claim.always, *claim.seen))
            yield Verdict(judge(claim, shapes), f"{span.path}:{span.line}: is {sorted(shapes)[:4]}, said {said}")
        false = checker.errors(folder)
        for (path, line), message in false.items():
            yield Verdict("false", f"{path}:{line}: {message}")
        for slip in truth.slips:
            (folder / slip.span.path).write_text(slip.applied(source), encoding="utf-8")
            description = f"{slip.span.path}:{slip.span.line}: {slip.new} raises {slip.error}"
            yield Verdict("caught" if checker.errors(folder).keys() - false.keys() else "missed", description)
            shutil.copy(source / slip.span.path, folder / slip.span.path)


def judge(claim: Claim, shapes: set[Shape]) -> Literal["exact", "unknown", "wrong"]:
    always = parse_shape(claim.always)
    if always is not None and not all(_allows(always, shape) for shape in shapes):
        return "wrong"
    claimed = [sizes for sizes in (always, *map(parse_shape, claim.seen)) if sizes is not None]
    wanted: set[Sizes] = set(shapes) if len(shapes) <= MOST_SHAPES_COMPARED else _constant_sizes(shapes)
    return "exact" if all(any(_allows(shape, sizes) for sizes in claimed) for shape in wanted) else "unknown"


def parse_shape(text: str) -> Sizes | None:
    """The sizes in a printed shape, or `None` if its rank is open."""
    inner, replacements = text.strip()[1:-1], 1
    while replacements:
        inner, replacements = re.subn(r"\([^()]*\)", "_", inner)
    parts = [part.strip() for part in inner.split(",") if part.strip()]
    if any(part.startswith(("...", "*")) for part in parts):
        return None
    return tuple(int(part) if part.isdigit() else None for part in parts)


def _allows(general: Sizes, special: Sizes) -> bool:
    return len(general) == len(special) and all(a in (None, b) for a, b in zip(general, special, strict=True))


def _constant_sizes(shapes: set[Shape]) -> set[Sizes]:
    """For each rank, the sizes that all the shapes of that rank share."""
    by_rank = [[shape for shape in shapes if len(shape) == rank] for rank in set(map(len, shapes))]
    return {tuple(axis[0] if len(set(axis)) == 1 else None for axis in zip(*alike, strict=True)) for alike in by_rank}
