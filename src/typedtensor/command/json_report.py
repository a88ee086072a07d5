"""The report as JSON."""

import json

from typedtensor.command.labels import Knowledge, seen_shapes
from typedtensor.command.messages import Message
from typedtensor.command.report import File, Report, Suggestion
from typedtensor.shapes.dims import show


def as_json(report: Report) -> str:
    return json.dumps(
        {
            **_share(report.known, report.total),
            "errors": len(report.errors),
            "suggestions": [_suggestion(suggestion) for suggestion in report.suggestions()],
            "files": [_file(file) for file in report.files],
            "other_messages": _messages(report.other_errors),
        }
    )


def _share(known: int, total: int) -> dict[str, object]:
    return {"known": known, "total": total, "share": known / total if total else None}


def _file(file: File) -> dict[str, object]:
    return {
        "path": file.path,
        **_share(file.known, file.total),
        "labels": [{"line": line, "text": text} for line, text, _ in file.labels],
        "expressions": [
            {
                "line": line,
                "column": column,
                "end_line": end_line,
                "end_column": end_column,
                "shape": show(array.shape),
                "seen": seen_shapes(array),
                "known": knowledge == Knowledge.KNOWN,
            }
            for line, column, end_line, end_column, array, knowledge in file.expressions
        ],
        "messages": _messages(file.errors),
    }


def _messages(errors: list[Message]) -> list[dict[str, object]]:
    return [
        {"path": said.path, "line": said.line, "severity": said.severity, "text": said.text, "code": said.code}
        | ({"cell": said.in_cell[0], "cell_line": said.in_cell[1]} if said.in_cell else {})
        for error in errors
        for said in (error, *error.notes)
    ]


def _suggestion(suggestion: Suggestion) -> dict[str, object]:
    return {
        "path": suggestion.path,
        "line": suggestion.line,
        "kind": suggestion.reason.kind,
        "name": suggestion.reason.name,
        "text": str(suggestion),
        "expressions": suggestion.dependents,
    }
