"""The shapes that an editor shows after the names that are assigned, and on hover."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

from lsprotocol import types

from typedtensor.command.labels import MOST_SEEN, Knowledge, describe, knowledge_of, seen_shapes
from typedtensor.command.report import Suggestion
from typedtensor.engine.expression_shapes import ExpressionShape
from typedtensor.server.addresses import Addresses
from typedtensor.server.positions import Positions
from typedtensor.server.snapshots import FileShapes
from typedtensor.shapes.dims import ANY_SHAPE, show
from typedtensor.source.positions import Lines
from typedtensor.source.project import NOTEBOOK_SUFFIX

_PUNCTUATION: Final = re.compile(r"[\\`*_\[\]<>&!|~$#]")
_ANNOTATED: Final = re.compile(r"\w+\s*:")


def hints_in(shapes: FileShapes, positions: Positions, wanted: types.Range) -> Iterator[types.InlayHint]:
    for array in shapes.arrays:
        if not array.is_target or not (label := _label(array)):
            continue
        _, line, column, end_line, end_column = array.place
        end = positions.position(end_line, end_column)
        if end is not None and wanted.start <= end <= wanted.end:
            text = positions.lines.line(line)
            is_annotated = bool(_ANNOTATED.match(text, positions.lines.characters(line, column)))
            label = label if is_annotated else f": {label}"
            yield types.InlayHint(end, label, types.InlayHintKind.Type, padding_left=is_annotated)


def _label(array: ExpressionShape) -> str:
    if describe(array) != show(array.shape):  # The calls tell more than the shape does.
        seen = [shape for shape in seen_shapes(array) if shape != show(ANY_SHAPE)]
        return " | ".join(seen[:MOST_SEEN] + ["\u2026"] * (len(seen) > MOST_SEEN))
    return "" if array.shape == ANY_SHAPE else show(array.shape)


def hover_at(
    shapes: FileShapes, positions: Positions, cursor: types.Position, addresses: Addresses, is_markdown: bool
) -> types.Hover | None:
    """For the innermost array expression around the cursor."""
    spans = ((positions.range(array.place), array) for array in shapes.arrays)
    around = [(span, array) for span, array in spans if span and span.start <= cursor < span.end]
    if not around:
        return None
    span, array = max(around, key=lambda found: (found[0].start, -found[0].end.line, -found[0].end.character))
    text = "\n\n".join(_Writer(shapes, addresses, is_markdown).paragraphs(array))
    kind = types.MarkupKind.Markdown if is_markdown else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, text), span)


class _Writer:
    def __init__(self, shapes: FileShapes, addresses: Addresses, is_markdown: bool) -> None:
        self._files, self._addresses, self._is_markdown = shapes.files, addresses, is_markdown

    def paragraphs(self, array: ExpressionShape) -> Iterator[str]:
        name = self._code(Lines(self._files[array.place.path].text).quote(*array.place[1:]))
        shape, label = show(array.shape), _label(array)
        if not label:
            yield f"The shape of {name} is not known"
        elif label == shape:
            yield f"{name} has the shape {self._code(shape)}"
        else:
            in_general = f", and {self._code(shape)} in any" if array.shape != ANY_SHAPE else ""
            yield f"{name} has the shape {self._code(label)} in the calls that were followed{in_general}"
        if array.seen:
            yield "\n".join(
                f"- {self._code(show(seen))} from {self._code(Lines(self._files[call.path].text).quote(*call[1:]))}"
                f" at {self._link(call.path, call.line)}"
                for seen, call in array.seen.items()
            )
        if array.reasons and label in ("", shape) and knowledge_of(array.shape) is not Knowledge.KNOWN:
            yield "What is unknown comes from:"
            yield "\n".join(
                f"- the {Suggestion(reason.path, reason._replace(name=self._code(reason.name)), 1, None)}"
                + (f", at {self._link(reason.path, reason.line)}" if reason.path else "")
                for reason in array.reasons
            )

    def _code(self, text: str) -> str:
        if not self._is_markdown:
            return text
        fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
        return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"

    def _link(self, path: str, line: int) -> str:
        text = self._addresses.place_of(self._files[path], line)
        if not self._is_markdown:
            return text
        escaped = _PUNCTUATION.sub(r"\\\g<0>", text)
        anchor = "" if path.endswith(NOTEBOOK_SUFFIX) else f"#L{line}"
        return f"[{escaped}]({self._addresses.uri_of(path)}{anchor})"
