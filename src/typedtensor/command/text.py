"""The user's text made safe to show, and measured."""

import re
import unicodedata
from typing import Final

# Control characters but the tab and the line feed, line separators, what reorders text, and undecodable bytes.
_UNSAFE: Final = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PRINTABLE_ASCII: Final = bytes(range(0x20, 0x7F)) + b"\t\n"


def visible(text: str) -> str:
    """Text with an escape in place of each character that a terminal or a browser would act on."""
    if text.isascii() and not text.encode().translate(None, _PRINTABLE_ASCII):  # Several times faster than a search.
        return text
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def width(text: str) -> int:
    """The number of cells that a terminal gives to some text."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
