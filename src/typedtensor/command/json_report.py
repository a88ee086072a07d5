"""The report as JSON."""

import json

from typedtensor.command.records import Knowledge
from typedtensor.command.report import File, Report, Suggestion


def as_json(report: Report) -> str:
    return json.dumps(
        {
            **_share(report.known, report.total),
            "errors": report.errors,
            "suggestions": [_suggestion(suggestion) for suggestion in report.suggestions()],
            "files": [_file(file) for file in report.files],
            "other_messages": [message._asdict() for message in report.other_messages],
        }
    )


def _share(known: int, total: int) -> dict[str, object]:
    return {"known": known, "total": total, "share": known / total if total else None}


def _file(file: File) -> dict[str, object]:
    return {
        "path": file.path,
        **_share(file.record.known, file.record.total),
        "labels": [{"line": line, "text": text} for line, text, _ in file.record.labels],
        "expressions": [
            {
                "line": line,
                "column": column,
                "end_line": end_line,
                "end_column": end_column,
                "shape": shape,
                "known": knowledge == Knowledge.KNOWN,
            }
            for line, column, end_line, end_column, shape, knowledge in file.record.expressions()
        ],
        "messages": [message._asdict() for message in file.messages],
    }


def _suggestion(suggestion: Suggestion) -> dict[str, object]:
    return {
        "path": suggestion.path,
        "line": suggestion.line,
        "kind": suggestion.origin.cause,
        "name": suggestion.origin.name,
        "text": str(suggestion),
        "expressions": suggestion.dependents,
    }
