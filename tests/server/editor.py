"""An editor for the tests and benchmarks: pygls's own client, talking to the server in another process."""

from __future__ import annotations

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient

SERVER = (sys.executable, "-c", "from typedtensor.command import main; main()", "server")
EVERYTHING = types.Range(types.Position(0, 0), types.Position(10**6, 0))
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor(LanguageClient):
    def __init__(self, root: Path, encoding: str) -> None:
        super().__init__("editor", "1")
        self.root, self.encoding = root, encoding
        self.texts: dict[str, str] = {}
        self.published: dict[str, Sequence[types.Diagnostic]] = {}
        self.messages: list[str] = []
        self.registered: list[str] = []
        self.refreshes = self.edits = 0

        @self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def publish(params):
            self.published[params.uri] = params.diagnostics

        @self.feature(types.WINDOW_SHOW_MESSAGE)
        def show(params):
            self.messages.append(params.message)

        @self.feature(types.CLIENT_REGISTER_CAPABILITY)
        def register(params):
            self.registered += [registration.method for registration in params.registrations]

        @self.feature(types.WORKSPACE_INLAY_HINT_REFRESH)
        def refresh(params):
            self.refreshes += 1

    @property
    def process(self) -> asyncio.subprocess.Process:
        return self._server

    def uri(self, name: str) -> str:
        return (self.root / name).as_uri()

    def open(self, name: str, text: str | None = None) -> None:
        self.texts[name] = (self.root / name).read_text(encoding="utf-8") if text is None else text
        item = types.TextDocumentItem(self.uri(name), "python", self.edits, self.texts[name])
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def type(self, name: str, text: str) -> None:
        self.texts[name] = text
        self.edits += 1
        document = types.VersionedTextDocumentIdentifier(self.edits, self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def replace(self, name: str, old: str, new: str) -> None:
        assert old in self.texts[name]
        self.type(name, self.texts[name].replace(old, new, 1))

    def close(self, name: str) -> None:
        del self.texts[name]
        self.text_document_did_close(types.DidCloseTextDocumentParams(self._document(name)))

    def write(self, name: str, text: str | None) -> None:
        """Change, make or with None delete a file on disk, and say so if the server has asked to be told."""
        path = self.root / name
        kind = types.FileChangeType.Changed if path.exists() else types.FileChangeType.Created
        if text is None:
            kind = types.FileChangeType.Deleted
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        if self.registered:
            events = [types.FileEvent(self.uri(name), kind)]
            self.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams(events))

    async def settle(self) -> None:
        await self.protocol.send_request_async("typedtensor/wait", {})

    async def errors(self, name: str) -> Sequence[types.Diagnostic]:
        await self.settle()
        return self.published.get(self.uri(name), [])

    async def hints(self, name: str, span: types.Range = EVERYTHING) -> Sequence[types.InlayHint]:
        return await self.text_document_inlay_hint_async(types.InlayHintParams(self._document(name), span))

    async def shown(self, name: str) -> list[str]:
        """The lines that have hints, as they look with them."""
        await self.settle()
        hints = await self.hints(name)
        edits = [types.TextEdit(types.Range(h.position, h.position), " " * h.padding_left + h.label) for h in hints]
        lines = self.edited(name, edits).split("\n")
        return [lines[number].strip() for number in sorted({hint.position.line for hint in hints})]

    async def hover(self, name: str, at: str) -> str | None:
        """With the cursor at the start of some text."""
        await self.settle()
        *lines, start = self.texts[name][: self.texts[name].index(at)].split("\n")
        codec, width = _CODECS[self.encoding]
        cursor = types.Position(len(lines), len(start.encode(codec)) // width)
        found = await self.text_document_hover_async(types.HoverParams(self._document(name), cursor))
        return found and found.contents.value

    async def fixes(self, name: str) -> Sequence[types.CodeAction]:
        context = types.CodeActionContext(await self.errors(name))
        params = types.CodeActionParams(self._document(name), EVERYTHING, context)
        return await self.text_document_code_action_async(params)

    def edited(self, name: str, edits: Sequence[types.TextEdit]) -> str:
        text = self.texts[name]
        for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
            start, end = (self._offset(name, position) for position in (edit.range.start, edit.range.end))
            text = text[:start] + edit.new_text + text[end:]
        return text

    def quote(self, name: str, span: types.Range) -> str:
        return self.texts[name][self._offset(name, span.start) : self._offset(name, span.end)]

    def _offset(self, name: str, position: types.Position) -> int:
        lines = self.texts[name].split("\n")
        codec, width = _CODECS[self.encoding]
        start = lines[position.line].encode(codec)[: position.character * width].decode(codec)
        return sum(len(line) + 1 for line in lines[: position.line]) + len(start)

    def _document(self, name: str) -> types.TextDocumentIdentifier:
        return types.TextDocumentIdentifier(self.uri(name))


@contextlib.asynccontextmanager
async def editing(
    root: Path, encoding: str = "utf-16", is_plain: bool = False, server: Sequence[str] = SERVER
) -> AsyncIterator[Editor]:
    """A plain editor watches no files, and shows neither Markdown nor related information."""
    editor = Editor(root, encoding)
    await editor.start_io(*server)
    capabilities = types.ClientCapabilities(general=types.GeneralClientCapabilities(position_encodings=[encoding]))
    if not is_plain:
        capabilities.workspace = types.WorkspaceClientCapabilities(
            did_change_watched_files=types.DidChangeWatchedFilesClientCapabilities(dynamic_registration=True),
            inlay_hint=types.InlayHintWorkspaceClientCapabilities(refresh_support=True),
        )
        hover = types.HoverClientCapabilities(content_format=[types.MarkupKind.Markdown])
        notes = types.PublishDiagnosticsClientCapabilities(related_information=True)
        capabilities.text_document = types.TextDocumentClientCapabilities(hover=hover, publish_diagnostics=notes)
    try:
        answer = await editor.initialize_async(types.InitializeParams(capabilities, root_uri=root.as_uri()))
        assert answer.capabilities.position_encoding == encoding
        editor.initialized(types.InitializedParams())
        yield editor
        await editor.shutdown_async(None)
        editor.exit(None)
        assert await editor.process.wait() == 0
    finally:
        if editor.process.returncode is None:
            editor.process.kill()
        await editor.stop()
