"""The errors of `check` in the forms that other programs read. In all of them, lines and columns count from 1."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Final
from urllib.parse import quote

from typedtensor.command.messages import Message
from typedtensor.command.text import visible
from typedtensor.source.project import NOTEBOOK_SUFFIX
from typedtensor.version import __version__

_SARIF_SCHEMA: Final = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_CURRENT_FOLDER: Final = "SRCROOT"
_RULES: Final = {
    "shape": "Shapes that do not fit an operation or an annotation",
    "shape-index": "An index or axis that is out of range",
    "shape-order": "A reshape that mixes up axes which should have been moved",
    "shape-broadcast": "A broadcast that is probably not meant",
    "shape-doc": "Shapes that disagree with a docstring",
    "syntax": "A file that cannot be read or parsed",
    "call": "A given call that cannot be followed",
    "internal": "A fault in typedtensor",
}


def as_json(errors: Sequence[Message]) -> Iterator[str]:
    listed = [
        {**_json_message(error), "code": error.code, "notes": [_json_message(note) for note in error.notes]}
        for error in errors
    ]
    yield json.dumps(listed, indent=2) + "\n"


def _json_message(message: Message) -> dict[str, object]:
    cell, line = message.in_cell or (None, message.line)
    span = message.span
    return {
        "path": message.path,
        "cell": cell,
        "line": line,
        "column": span and span.column + 1,
        "end_line": span and span.end_line - message.line + line,
        "end_column": span and span.end_column + 1,
        "message": message.text,
    }


def as_github(errors: Sequence[Message]) -> Iterator[str]:
    """One workflow command for each error. Its notes are further lines of its text."""
    for error in errors:
        properties: dict[str, object] = {"title": f"typedtensor ({error.code})", "file": _in_workspace(error.path)}
        if _has_lines(error):
            properties["line"] = error.line
            if error.span:
                properties["endLine"] = error.span.end_line
            if error.span and error.span.end_line == error.line:  # GitHub takes columns only within one line.
                properties |= {"col": error.span.column + 1, "endColumn": error.span.end_column + 1}
        listed = ",".join(
            f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
            for name, value in properties.items()
        )
        lines = [f"{error.place}: {error.text}", *(f"{note.place}: {note}" for note in error.notes)]
        yield f"::error {listed}::" + "%0A".join(map(_escaped, lines)) + "\n"


def _in_workspace(path: str) -> str:
    """GitHub reads paths from the top of the repository, whatever folder a step runs in."""
    workspace, whole = os.environ.get("GITHUB_WORKSPACE"), Path(os.path.abspath(path))
    is_inside = workspace and whole.is_relative_to(workspace)
    return (whole.relative_to(workspace) if workspace and is_inside else Path(path)).as_posix()


def _escaped(text: str) -> str:
    return visible(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def as_sarif(errors: Sequence[Message]) -> Iterator[str]:
    codes = sorted({error.code or "" for error in errors})
    rules = [{"id": code, "shortDescription": {"text": _RULES[code]}} for code in codes]
    run = {
        "tool": {"driver": {"name": "typedtensor", "version": __version__, "rules": rules}},
        "originalUriBaseIds": {_CURRENT_FOLDER: {"uri": Path.cwd().as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": [
            {
                "ruleId": error.code,
                "ruleIndex": codes.index(error.code or ""),
                "level": "error",
                "message": _sarif_text(error),
                "locations": [_sarif_location(error)],
                "relatedLocations": [
                    {"id": number, **_sarif_location(note), "message": _sarif_text(note)}
                    for number, note in enumerate(error.notes, 1)
                ],
            }
            for error in errors
        ],
    }
    yield json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _sarif_text(message: Message) -> dict[str, str]:
    """Braces would be read as a placeholder, and `[text](1)` as a link."""
    cell = "Cell {}, line {}: ".format(*message.in_cell) if message.in_cell else ""
    text = visible(message.text).replace("{", "{{").replace("}", "}}")
    return {"text": cell + (text.replace("[", "\\[").replace("]", "\\]") if "](" in text else text)}


def _sarif_location(message: Message) -> dict[str, object]:
    path = Path(message.path)
    if path.is_absolute() or os.pardir in path.parts:
        artifact = {"uri": Path(os.path.abspath(path)).as_uri()}
    else:
        artifact = {"uri": quote(os.fsencode(path.as_posix())), "uriBaseId": _CURRENT_FOLDER}
    region = {"startLine": message.line if _has_lines(message) else 1}
    if (span := message.span) and _has_lines(message):
        region |= {"startColumn": span.column + 1, "endLine": span.end_line, "endColumn": span.end_column + 1}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _has_lines(message: Message) -> bool:
    """The lines of a notebook's code are not those of its file, so its text names the cell instead."""
    return not message.path.endswith(NOTEBOOK_SUFFIX)


FORMATS: Final[dict[str, Callable[[Sequence[Message]], Iterator[str]]]] = {
    "json": as_json,
    "github": as_github,
    "sarif": as_sarif,
}
