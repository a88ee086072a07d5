"""The comments that turn errors off and on: `# type: ignore[code]` and `# mypy: ...`, as mypy reads them."""

from __future__ import annotations

import io
import re
import tokenize
from typing import Final

_IGNORE: Final = re.compile(r"#[ \t]*type:[ \t]*ignore[ \t]*(?:\[([^]#\n]*)\][ \t]*)?(?:#|$)", re.MULTILINE)
_DIRECTIVE: Final = re.compile(r"^# mypy: (.*)", re.MULTILINE)
_SETTING: Final = re.compile(r'([\w-]+)\s*(?:=\s*(?:"([^"]*)"|([^,]*)))?')


class Comments:
    """One file's comments. An empty set of codes to ignore stands for all codes."""

    def __init__(self, text: str) -> None:
        self._ignores: dict[int, frozenset[str]] = {}
        self._file_ignores: list[frozenset[str]] = []
        self._switches: dict[str, set[str]] = {"enable_error_code": set(), "disable_error_code": set()}
        self._ignores_errors = False
        if _IGNORE.search(text):
            self._read_ignores(text)
        for directive in _DIRECTIVE.findall(text):
            for name, quoted, bare in _SETTING.findall(directive):
                self._read_setting(name.replace("-", "_"), (quoted or bare).strip())

    def ignores(self, line: int, code: str) -> bool:
        return line in self._ignores and _covers(self._ignores[line], code)

    def switch(self, code: str) -> bool | None:
        """Whether the whole file turns a code on or off. None if it does neither."""
        if self._ignores_errors or any(_covers(codes, code) for codes in self._file_ignores):
            return False
        if code in self._switches["enable_error_code"]:
            return True
        return False if code in self._switches["disable_error_code"] else None

    def _read_ignores(self, text: str) -> None:
        is_before_code = True
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type != tokenize.COMMENT:
                is_before_code &= token.type == tokenize.NL
            elif match := _IGNORE.match(token.string):
                codes = self._ignores[token.start[0]] = _codes(match[1] or "")
                if is_before_code:
                    self._file_ignores.append(codes)

    def _read_setting(self, name: str, value: str) -> None:
        if name in self._switches:
            self._switches[name] |= _codes(value)
        elif name in ("ignore_errors", "no_ignore_errors"):
            is_true = value.lower() in ("", "1", "yes", "true", "on")
            self._ignores_errors = is_true == (name == "ignore_errors")


def _codes(listed: str) -> frozenset[str]:
    return frozenset(listed.replace(",", " ").split())


def _covers(codes: frozenset[str], code: str) -> bool:
    return not codes or code in codes
