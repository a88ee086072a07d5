"""A second process that runs the engine on a large build's files while mypy is busy with their types.

It leaves each result in a folder of its own, and takes the files in the order given, unless one is asked for. Whatever
it fails to give, the plugin works out itself.
"""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Final, NamedTuple

from typedtensor.source.project import Project

if TYPE_CHECKING:
    from typedtensor.plugin.engine_runs import Checked

_HELD_BLOCKS: Final = 30_000_000
"""Blocks of memory, of some 100 bytes. mypy goes to and fro between packages, so several must fit."""
_FILES_BETWEEN_WEIGHINGS: Final = 32
_SECONDS_BETWEEN_LOOKS: Final = 0.001


class _Job(NamedTuple):
    new_project: Callable[[], Project]
    paths: list[str]
    reads_docstrings: bool
    folder: str
    installation: str


class Forerunner:
    """`new_project` must be picklable."""

    def __init__(self, new_project: Callable[[], Project], paths: list[str], reads_docstrings: bool) -> None:
        self._numbers = {path: number for number, path in enumerate(paths)}
        self._reads_docstrings = reads_docstrings
        folder = tempfile.TemporaryDirectory(prefix="typedtensor-", ignore_cleanup_errors=True)
        self._folder = Path(folder.name)
        command = [sys.executable, "-P", "-m", __name__]
        quiet = subprocess.DEVNULL
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)
        weakref.finalize(self, _stop, self._process, folder)
        self._send(_Job(new_project, paths, reads_docstrings, folder.name, __file__))

    def hasten(self, path: str) -> None:
        """Have a file checked before those that have not been asked for."""
        if path in self._numbers and not self._result_of(path).exists():
            self._send(self._numbers[path])

    def take(self, path: str, reads_docstrings: bool) -> Checked | None:
        """Wait for a file's result. Each is given once."""
        if path not in self._numbers or reads_docstrings != self._reads_docstrings:
            return None
        self.hasten(path)
        result = self._result_of(path)
        del self._numbers[path]
        while not result.exists():
            if self._process.poll() is not None:
                return None
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        checked: Checked | None = pickle.loads(result.read_bytes())
        return checked

    def _result_of(self, path: str) -> Path:
        return self._folder / str(self._numbers[path])

    def _send(self, message: _Job | int) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):  # `take` finds that the process has ended.
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()


def _stop(process: subprocess.Popen[bytes], folder: tempfile.TemporaryDirectory[str]) -> None:
    process.kill()
    process.communicate()
    folder.cleanup()


def _serve(orders: IO[bytes]) -> None:
    import signal

    from typedtensor.plugin.engine_runs import EngineRuns

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # It ends when mypy does.
    gc.disable()
    job: _Job = pickle.load(orders)
    if job.installation != __file__:  # mypy has found another copy of typedtensor than this process has.
        return
    asked = queue.SimpleQueue[int]()
    threading.Thread(target=_listen, args=(orders, asked, job.folder)).start()
    try:
        runs = EngineRuns(job.new_project())
        for count, number in enumerate(_in_order(len(job.paths), asked), 1):
            try:
                result = pickle.dumps(runs.check(job.paths[number], job.reads_docstrings))
            except Exception:  # The plugin then meets the same fault, and reports it.
                result, runs = pickle.dumps(None), EngineRuns(job.new_project())
            draft = Path(job.folder, "draft")
            draft.write_bytes(result)
            draft.replace(draft.with_name(str(number)))
            if count % _FILES_BETWEEN_WEIGHINGS == 0 and sys.getallocatedblocks() > _HELD_BLOCKS:
                runs = EngineRuns(job.new_project())
                gc.collect()
    except BaseException:
        os._exit(1)  # Or mypy would wait for it.


def _in_order(count: int, asked: queue.SimpleQueue[int]) -> Iterator[int]:
    left = dict.fromkeys(reversed(range(count)), True)
    while left:
        if asked.empty():
            yield left.popitem()[0]
        elif left.pop(number := asked.get(), False):
            yield number


def _listen(orders: IO[bytes], asked: queue.SimpleQueue[int], folder: str) -> None:
    """mypy ends without running any clean-up, which closes this pipe."""
    import shutil

    with contextlib.suppress(EOFError):
        while True:
            asked.put(pickle.load(orders))
    shutil.rmtree(folder, ignore_errors=True)
    shutil.rmtree(folder, ignore_errors=True)  # A last result may have come in between.
    os._exit(0)


if __name__ == "__main__":
    _serve(sys.stdin.buffer)
