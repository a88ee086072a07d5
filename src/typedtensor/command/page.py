"""The report as one HTML page, with no script and nothing to fetch."""

import keyword
import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Final, TypeAlias

from typedtensor.command.labels import Knowledge, describe
from typedtensor.command.messages import Message
from typedtensor.command.report import File, Report, Suggestion, percentage
from typedtensor.command.text import counted, visible

MOST_SUGGESTIONS: Final = 20
MOST_OPEN_LINES: Final = 5_000
"""In a longer report the files start folded, so that the browser does not lay them all out."""

_TOKEN: Final = re.compile(
    r"(?P<comment>#.*)"
    r"""|(?P<string>(?P<long>\"\"\"|''')(?>[^"'\\]+|\\[\s\S]|.)*?(?P=long)|(?P<short>["'])(?>\\[\s\S]|.)*?(?P=short))"""
    rf"|(?P<keyword>\b(?:{'|'.join(keyword.kwlist)})\b)"
)
_Span: TypeAlias = tuple[int, int, str]
"""The first and the end column of part of a line, and the attributes of its element."""


def as_page(report: Report) -> Iterator[str]:
    """The page in pieces. It is all ASCII, so that it survives whatever encoding the output has."""
    return (visible(part).encode("ascii", "xmlcharrefreplace").decode() for part in _page(report))


def _page(report: Report) -> Iterator[str]:
    files = [file for file in report.files if file.is_worth_listing and file.source]
    anchors = {file.path: f"f{number}" for number, file in enumerate(files)}

    def link(target: Message | Suggestion) -> str:
        path, line, place = target.path, target.line, escape(target.place)
        return f'<a href="#{anchors[path]}-{line}">{place}</a>' if path in anchors else place

    style = Path(__file__).with_name("page.css").read_text("ascii")
    yield f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Array shapes</title><style>{style}</style></head><body>
<header><h1>Array shapes</h1><p class="share">{percentage(report.known, report.total)}</p>
<p>{report.share_in_words()}.<br>
<b class="{"error" if report.errors else Knowledge.KNOWN}">{report.errors_in_words()}.</b></p></header>
"""
    messages = [message for error in report.errors for message in (error, *error.notes)]
    yield from _table("Errors", [(link(said), _message(said, said)) for said in messages])
    yield from _table(
        "Annotate these first",
        [
            (link(place), escape(str(place)), counted(place.dependents, "expression"))
            for place in report.suggestions()[:MOST_SUGGESTIONS]
        ],
    )
    yield """<h2>Source</h2><p class="legend"><code class="known">(N, 3)</code> fully known
<code class="partial">(?, 3)</code> a size is unknown <code class="unknown">(...)</code> the axes are unknown.
Point at an array expression to see its shape.</p>
"""
    is_open = sum(file.source.count("\n") for file in files) <= MOST_OPEN_LINES
    for file in files:
        yield _file(file, anchors[file.path], is_open)
    yield "</body></html>\n"


def _table(heading: str, rows: list[tuple[str, ...]]) -> Iterator[str]:
    if rows:
        body = "".join(f"<tr><td>{'</td><td>'.join(cells)}</td></tr>\n" for cells in rows)
        yield f'<h2>{heading}</h2><table class="list">\n{body}</table>\n'


def _message(message: Message, error: Message) -> str:
    return f'<span class="{message.severity}">{escape(message.under(error))}</span>'


def _file(file: File, anchor: str, is_open: bool) -> str:
    lines = file.source.split("\n")
    spans = _spans(file, lines)
    labels: defaultdict[int, str] = defaultdict(str)
    for number, text, knowledge in file.labels:
        labels[number] += f'<span class="{knowledge}">{escape(text)}</span> '
    below: defaultdict[int, str] = defaultdict(str)
    for error in file.errors:
        for message in (error, *error.notes):
            cells = f'<td></td><td colspan="2">{_message(message, error)}</td>'
            below[error.line] += f'<tr class="said {message.severity}">{cells}</tr>\n'
    rows = [
        f'<tr id="{anchor}-{number}"><td>{number}</td><td>{_marked(line, spans.get(number, []))}</td>'
        f"<td>{labels.get(number, '')}</td></tr>\n{below.get(number, '')}"
        for number, line in enumerate(lines, 1)
    ]
    meter = f'<progress value="{file.known}" max="{file.total}"></progress>' if file.total else ""
    return (
        f'<details id="{anchor}"{" open" * is_open}><summary><b>{escape(file.path)}</b>'
        f'<span>{file.share_in_words()}{meter}</span></summary><table class="source">\n'
        f"{''.join(rows)}</table></details>\n"
    )


def _spans(file: File, lines: list[str]) -> dict[int, list[_Span]]:
    """The array expressions and the tokens to colour, by line."""
    spans: defaultdict[int, list[_Span]] = defaultdict(list)
    for line, column, end_line, end_column, array, knowledge in file.expressions:
        end = end_column if end_line == line else len(lines[line - 1])
        spans[line].append((column, end, f'class="array {knowledge}" data-shape="{escape(describe(array))}"'))
    line, line_start, position = 1, 0, 0
    for token in _TOKEN.finditer(file.source):
        line += file.source.count("\n", position, token.start())
        line_start = max(line_start, file.source.rfind("\n", position, token.start()) + 1)
        position, column = token.start(), token.start() - line_start
        for number, piece in enumerate(token[0].split("\n"), line):
            spans[number].append((column, column + len(piece), f'class="{token.lastgroup}"'))
            column = 0
    return spans


def _marked(line: str, spans: list[_Span]) -> str:
    """A line with its spans as nested elements."""
    if not spans:
        return escape(line)
    parts: list[str] = []
    ends, position = [len(line)], 0
    for start, end, attributes in [*sorted(spans, key=lambda span: (span[0], -span[1])), (len(line), 0, "")]:
        while len(ends) > 1 and ends[-1] <= start:
            parts += (escape(line[position : ends[-1]]), "</span>")
            position = ends.pop()
        if start < end <= ends[-1]:
            parts += (escape(line[position:start]), f"<span {attributes}>")
            position = start
            ends.append(end)
    return "".join(parts) + escape(line[position:])
