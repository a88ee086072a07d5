"""Reading, adding and removing the messages of one module, and recognising mypy's own by their wording."""

from collections.abc import Callable, Iterable, Sequence
from typing import Final, TypeAlias

from mypy.errorcodes import ErrorCode
from mypy.errors import ErrorInfo, Errors
from mypy.nodes import FuncDef, FuncItem, MypyFile, TypeInfo
from mypy.scope import Scope

Message: TypeAlias = ErrorInfo
Scopes: TypeAlias = Sequence[MypyFile | TypeInfo | FuncItem]
"""A module, and the classes and functions in it down to some code."""
Span: TypeAlias = tuple[int, int, int | None, int | None]

WHOLE_FILE: Final[Span] = (-1, -1, None, None)
_REVEALED: Final = "Revealed type"
_FAILED_UNPACKINGS: Final = ("Too many values to unpack", "Need more than")
_FAILED_COMPARISONS: Final = (
    "Cannot infer",
    "Invalid self argument",
    "Incompatible types in",
    "List comprehension has",
    "Generator has",
    "Value expression in dictionary",
    "Tuple index out of range",
)


def code_of(message: Message) -> str:
    return message.code.code if message.code else ""


def is_reveal(message: Message) -> bool:
    return message.message.startswith(_REVEALED)


def revealed(typ: str) -> str:
    return f'{_REVEALED} is "{typ}"'


def is_failed_unpacking(message: Message) -> bool:
    return message.message.startswith(_FAILED_UNPACKINGS)


def is_failed_comparison(message: Message) -> bool:
    """Whether an error that has only the code `misc` comes of comparing two types."""
    return message.message.startswith(_FAILED_COMPARISONS)


class Messages:
    """Those of the module that mypy is working on now."""

    def __init__(self, errors: Errors, tree: MypyFile) -> None:
        self._errors, self._path, self._module = errors, tree.path, tree.fullname

    def is_enabled(self, code: ErrorCode) -> bool:
        return self._errors.is_error_code_enabled(code)

    def all(self) -> list[Message]:
        return list(self._errors.error_info_map.get(self._path, ()))

    def add(self, span: Span, code: ErrorCode, error: str, notes: Iterable[str] = (), within: Scopes = ()) -> None:
        """After any edit the daemon checks again the function that an error is `within`, or else the top level."""
        function = next((scope for scope in within if isinstance(scope, FuncDef)), None)
        owner = function.info or None if function else None
        errors, (line, column, end_line, end_column) = self._errors, span
        current, errors.scope = errors.scope, Scope()
        try:
            with errors.scope.saved_scope((self._module, owner, function)):
                for severity, text in (("error", error), *(("note", note) for note in notes)):
                    errors.report(line, column, text, code, severity=severity, end_line=end_line, end_column=end_column)
        finally:
            errors.scope = current

    def is_of_top_level(self, message: Message) -> bool:
        return message.target == self._module

    def reword(self, message: Message, text: str) -> None:
        message.message = text

    def remove(self, is_unwanted: Callable[[Message], bool]) -> None:
        """Take back messages, and the notes that follow them."""
        kept, place = [], None
        for message in self.all():
            if is_unwanted(message):
                place = (message.line, message.column)
            elif message.severity != "note" or (message.line, message.column) != place or is_reveal(message):
                place = None
                kept.append(message)
        if kept:
            self._errors.error_info_map[self._path] = kept
        else:
            self._errors.error_info_map.pop(self._path, None)

    def use_ignore(self, line: int, code: ErrorCode) -> None:
        """Record that the `# type: ignore` on a line silenced an error."""
        self._errors.used_ignored_lines[self._path][line].append(code.code)
