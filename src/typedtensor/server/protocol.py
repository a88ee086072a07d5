"""The requests and notifications of the Language Server Protocol that are served."""

from __future__ import annotations

import asyncio
import contextlib
import functools
from collections.abc import Callable
from typing import Any, Final

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from typedtensor.command.discovery import SUFFIXES
from typedtensor.server.addresses import Addresses
from typedtensor.server.documents import SOURCE, Document, Documents
from typedtensor.server.folders import SETTINGS_FILES
from typedtensor.server.hints import hints_in, hover_at
from typedtensor.server.positions import Positions
from typedtensor.server.repairs import repairs_for
from typedtensor.server.snapshots import FileShapes, Snapshot
from typedtensor.server.worker import Worker
from typedtensor.source.project import NOTEBOOK_SUFFIX
from typedtensor.version import __version__

WAIT: Final = "typedtensor/wait"
"""A request of our own, which is answered once every file is checked and its diagnostics have been sent."""
_PATIENCE_SECONDS: Final = 1.0
"""How long a request waits for the latest text to be checked, before it is answered from older results."""
_WATCHERS: Final = (
    *(types.FileSystemWatcher(f"**/*{suffix}", types.WatchKind.Change) for suffix in SUFFIXES),
    *(types.FileSystemWatcher(f"**/{name}", types.WatchKind.Change) for name in SETTINGS_FILES),
    # A folder that is moved is reported as one path.
    types.FileSystemWatcher("**/*", types.WatchKind.Create | types.WatchKind.Delete),
)


class ShapeServer(LanguageServer):
    def __init__(self) -> None:
        # Whole texts are asked for, as pygls applies partial edits wrongly after a form feed or U+2028.
        super().__init__(SOURCE, __version__, types.TextDocumentSyncKind.Full)
        self.was_shut_down = False
        self._taken = 0
        """How many changes the latest results take in."""
        self._waiting: frozenset[str] = frozenset()
        self._news = asyncio.Event()
        for method, handler in _HANDLERS.items():
            self.feature(method, _OPTIONS.get(method))(handler)

    def start_checking(self) -> None:
        loop = asyncio.get_running_loop()

        def in_loop(action: Callable[..., None]) -> Callable[..., None]:
            def call(*arguments: object) -> None:
                with contextlib.suppress(RuntimeError):  # The loop is closed, and the process is ending.
                    loop.call_soon_threadsafe(action, *arguments)

            return call

        self.is_watched = self.can("workspace.did_change_watched_files.dynamic_registration")
        shows_notes = self.can("text_document.publish_diagnostics.related_information")
        self.documents = Documents(self.workspace.position_codec, bool(shows_notes))
        self.worker = Worker(in_loop(self._take), in_loop(self._complain), polls=not self.is_watched)
        self.read_folders()

    def read_folders(self) -> None:
        uris = [folder.uri for folder in self.workspace.folders.values()] or [self.workspace.root_uri or ""]
        addresses = self.documents.addresses = Addresses(uris)
        self.worker.change(lambda analysis: analysis.rescan(addresses.folders))

    def can(self, capability: str) -> Any:
        """What the editor has declared under a dotted name, or None."""
        declared: Any = self.client_capabilities
        return functools.reduce(lambda part, name: getattr(part, name, None), capability.split("."), declared)

    def set_document(self, document: Document) -> None:
        path = self.documents.addresses.path_of(document.uri)
        if path and not path.endswith(NOTEBOOK_SUFFIX):
            self.documents.open[path] = document
            self.worker.change(lambda analysis: analysis.edit(path, document.text), key=path)

    async def checked(self, path: str | None) -> None:
        """Return when the results for a file, or with None for all, take in every change."""
        while self._taken < self.worker.changes or (path in self._waiting if path else self._waiting):
            await self._news.wait()

    async def open_path(self, uri: str) -> str | None:
        """The path of an open file, once its results have arrived or have been waited for in vain."""
        path = self.documents.addresses.path_of(uri)
        if path in self.documents.open:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.checked(path), _PATIENCE_SECONDS)
        return path if path in self.documents.open else None

    async def shapes_of(self, uri: str) -> tuple[FileShapes, Positions] | None:
        path = await self.open_path(uri)
        if path is None or (shapes := self.documents.shapes.get(path)) is None:
            return None
        return shapes, self.documents.positions(path, shapes.files[path].text)

    def _take(self, snapshot: Snapshot, taken: int) -> None:
        if self.was_shut_down:
            return
        has_new_shapes = self.documents.take_shapes(snapshot)
        if taken == self.worker.changes:
            for news in self.documents.take_problems(snapshot):
                self.text_document_publish_diagnostics(news)
        self._taken, self._waiting = taken, snapshot.waiting
        self._news.set()
        self._news.clear()
        if has_new_shapes and self.can("workspace.inlay_hint.refresh_support"):
            self.workspace_inlay_hint_refresh(None)

    def _complain(self, text: str) -> None:
        self.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"{SOURCE}: {text}"))


def _initialize(ls: ShapeServer, params: types.InitializeParams) -> None:
    ls.start_checking()


def _initialized(ls: ShapeServer, params: types.InitializedParams) -> None:
    if ls.is_watched:
        options = types.DidChangeWatchedFilesRegistrationOptions(_WATCHERS)
        watching = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        ls.client_register_capability(types.RegistrationParams([watching]))


def _shutdown(ls: ShapeServer, params: None) -> None:
    ls.was_shut_down = True


def _did_open(ls: ShapeServer, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    ls.set_document(Document(item.uri, item.version, item.text))


def _did_change(ls: ShapeServer, params: types.DidChangeTextDocumentParams) -> None:
    item = params.text_document
    ls.set_document(Document(item.uri, item.version, ls.workspace.get_text_document(item.uri).source))


def _did_close(ls: ShapeServer, params: types.DidCloseTextDocumentParams) -> None:
    path = ls.documents.addresses.path_of(params.text_document.uri)
    if path and ls.documents.open.pop(path, None):
        ls.worker.change(lambda analysis: analysis.close(path), key=path)


def _did_change_files(ls: ShapeServer, params: types.DidChangeWatchedFilesParams) -> None:
    paths = [path for change in params.changes if (path := ls.documents.addresses.path_of(change.uri))]
    ls.worker.notice(paths)


def _did_change_folders(ls: ShapeServer, params: types.DidChangeWorkspaceFoldersParams) -> None:
    ls.read_folders()


async def _inlay_hints(ls: ShapeServer, params: types.InlayHintParams) -> list[types.InlayHint]:
    found = await ls.shapes_of(params.text_document.uri)
    return list(hints_in(*found, params.range)) if found else []


async def _hover(ls: ShapeServer, params: types.HoverParams) -> types.Hover | None:
    found = await ls.shapes_of(params.text_document.uri)
    is_markdown = types.MarkupKind.Markdown in (ls.can("text_document.hover.content_format") or ())
    return hover_at(*found, params.position, ls.documents.addresses, is_markdown) if found else None


async def _code_actions(ls: ShapeServer, params: types.CodeActionParams) -> list[types.CodeAction]:
    kind, only = types.CodeActionKind.QuickFix, params.context.only
    path = await ls.open_path(params.text_document.uri) if not only or kind in only else None
    near = ls.documents.touching(path, params.range) if path else {}
    repairs = await asyncio.wrap_future(ls.worker.ask(lambda analysis: repairs_for(analysis, near))) if near else []
    return [
        types.CodeAction(
            repair.title, kind, [near[repair.problem]] if repair.problem.place.path == path else None, edit=edit
        )
        for repair in repairs
        if (edit := ls.documents.edit_of(repair))
    ]


async def _wait(ls: ShapeServer, params: object = None) -> bool:
    await ls.checked(None)
    return True


_HANDLERS: Final[dict[str, Callable[..., object]]] = {
    types.INITIALIZE: _initialize,
    types.INITIALIZED: _initialized,
    types.SHUTDOWN: _shutdown,
    types.TEXT_DOCUMENT_DID_OPEN: _did_open,
    types.TEXT_DOCUMENT_DID_CHANGE: _did_change,
    types.TEXT_DOCUMENT_DID_CLOSE: _did_close,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES: _did_change_files,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: _did_change_folders,
    types.TEXT_DOCUMENT_INLAY_HINT: _inlay_hints,
    types.TEXT_DOCUMENT_HOVER: _hover,
    types.TEXT_DOCUMENT_CODE_ACTION: _code_actions,
    WAIT: _wait,
}
_OPTIONS: Final = {types.TEXT_DOCUMENT_CODE_ACTION: types.CodeActionOptions([types.CodeActionKind.QuickFix])}
