"""The plugin as both commands load it. They share one cache, so `check` too must keep the records true."""

from __future__ import annotations

from contextvars import ContextVar
from typing import TYPE_CHECKING, Final

from mypy.options import Options
from mypy.plugin import Plugin, ReportConfigContext

from typedtensor.command.records import Record, Store
from typedtensor.plugin import __version__ as __version__  # mypy discards its cache when this changes.
from typedtensor.plugin.hooks import ShapePlugin

if TYPE_CHECKING:
    from typedtensor.command.recording import RecordingSession
    from typedtensor.plugin.internals import Checker
    from typedtensor.plugin.session import Session


class Recording:
    """What one run of `shapes` learns of the listed modules."""

    def __init__(self, modules: set[str]) -> None:
        self.modules = modules
        self.stored: dict[str, Record] = {}
        self.sessions: dict[str, RecordingSession] = {}
        self.cached: set[str] = set()
        """The modules that mypy has written a new cache entry for."""
        self.latest = ""
        """The module whose arrays were last looked at."""


RECORDING: Final[ContextVar[Recording | None]] = ContextVar("recording", default=None)
"""mypy makes the plugin itself, and gives it nothing but the options."""


class CommandPlugin(ShapePlugin):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._store, self._recording = Store(options), RECORDING.get()

    def report_config_data(self, context: ReportConfigContext) -> str | None:
        """mypy stores the answer when it caches a module, and checks the module again if the answer changes."""
        module, recording = context.id, self._recording
        if not context.is_check:
            self._store.discard(module)
            if recording is not None:
                recording.cached.add(module)
        elif recording is not None and module in recording.modules:
            record = self._store.load(module)
            if record is None:
                return "not recorded"
            recording.stored[module] = record
        return None

    def new_session(self, checker: Checker) -> Session:
        module, recording = checker.tree.fullname, self._recording
        if recording is None or module not in recording.modules:
            return super().new_session(checker)
        from typedtensor.command.recording import RecordingSession

        recording.latest = module
        session = recording.sessions[module] = RecordingSession(checker)
        return session


def plugin(version: str) -> type[Plugin]:
    return CommandPlugin
