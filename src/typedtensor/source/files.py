"""A module's text and syntax tree, which are read when they are first needed."""

from __future__ import annotations

import ast
import warnings
from importlib.util import decode_source


class SourceError(Exception):
    """A file that cannot be read, or does not parse."""

    def __init__(self, path: str, line: int, message: str) -> None:
        super().__init__(path, line, message)
        self.path, self.line, self.message = path, line, message

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


class SourceFile:
    """One module. A namespace package has its first folder for a path, and no text."""

    def __init__(
        self, path: str, name: str, folders: tuple[str, ...] = (), is_installed: bool = False, text: str | None = None
    ) -> None:
        self.path, self.name = path, name
        self.folders = folders
        """Where its submodules are, if it is a package."""
        self.is_package = bool(folders)
        self.is_installed = is_installed
        """Whether it is outside the user's project: in site-packages, and not asked for."""
        self.stub: SourceFile | None = None
        """The `.pyi` beside it."""
        self._text = text if text is None else with_plain_newlines(text)
        self._tree: ast.Module | SourceError | None = None

    def __repr__(self) -> str:
        return f"SourceFile({self.path!r}, {self.name!r})"

    @property
    def is_namespace(self) -> bool:
        return self.path in self.folders

    @property
    def is_test(self) -> bool:
        """A guess, from its name, that no other module imports it. Only speed and memory may depend on this."""
        return "test" in self.name.rpartition(".")[2]

    @property
    def text(self) -> str:
        """Decoded as Python would, with "\\n" for every line ending. Raises `SourceError`."""
        if self._text is None:
            self._text = _read(self.path)
        return self._text

    @property
    def tree(self) -> ast.Module:
        """Raises `SourceError`."""
        if self._tree is None:
            try:
                self._tree = self._parse()
            except SourceError as error:
                self._tree = error
        if isinstance(self._tree, SourceError):
            raise self._tree.with_traceback(None)
        return self._tree

    def borrow_tree(self) -> ast.Module:
        """The same as `tree`, but one that has to be made is not kept."""
        return self._parse() if self._tree is None else self.tree

    def _parse(self) -> ast.Module:
        return parse(self.text, self.path)

    def locate(self, line: int) -> tuple[int | None, int]:
        """The cell that a line of `text` is in, if this is a notebook, and its line there."""
        return None, line

    def release_tree(self) -> None:
        """Parse the text again if the tree is needed again."""
        self._tree = None

    @property
    def parsed_size(self) -> int:
        """The number of characters for which a tree is held."""
        return len(self.text) if isinstance(self._tree, ast.Module) else 0


def with_plain_newlines(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return decode_source(file.read())
    except OSError as error:
        raise SourceError(path, 1, f"Cannot read the file: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SourceError(path, line, f"Cannot decode the file as {error.encoding}: {error.reason}") from None
    except (SyntaxError, LookupError) as error:
        raise SourceError(path, 1, f"Cannot decode the file: {error}") from None


def parse(text: str, path: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, path)
    except SyntaxError as error:
        raise SourceError(path, error.lineno or 1, error.msg) from None
    except ValueError as error:
        raise SourceError(path, 1, str(error)) from None
    except (RecursionError, MemoryError):
        raise SourceError(path, 1, "Nested too deeply for Python's parser") from None


def parse_call(text: str) -> ast.expr:
    """A call that the user has given as text. Raises `SourceError`."""
    tree = parse(with_plain_newlines(text).strip(), "")
    match tree.body:
        case [ast.Expr(expression)] if any(type(node) is ast.Call for node in ast.walk(expression)):
            return expression
    raise SourceError("", 1, "it must be one expression that calls something")
