"""Checking files in several processes.

Each worker takes a whole package at a time, so that its modules are loaded once, and the largest goes first. When no
package is left, a worker takes the later half of another's files. One that holds too much is replaced, as ending a
process frees its memory far sooner than the collector would.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import multiprocessing
import signal
from collections import deque
from collections.abc import Iterator
from multiprocessing.connection import Connection, wait

from typedtensor.command.checking import FileChecker, Outcome, package_of, prepare_process, unchecked
from typedtensor.command.discovery import Sources


def check_in_workers(sources: Sources, observes: bool, count: int) -> Iterator[Outcome]:
    """Every file's outcome, in no fixed order. If a worker dies, its file has a fault and another takes its place."""
    by_package = itertools.groupby(sources.paths, functools.partial(package_of, sources.new_project()))
    packages = sorted((list(paths) for _, paths in by_package), key=len)
    stretches: list[deque[str]] = [deque() for _ in range(count)]
    busy: dict[Connection, _Worker] = {}

    def employ(worker: _Worker) -> None:
        is_idle = not worker.stretch and not worker.sent
        if is_idle and packages:
            worker.stretch += packages.pop()
        elif is_idle:
            longest = max(stretches, key=len)
            worker.stretch.extendleft([longest.pop() for _ in range((len(longest) + 1) // 2)])
        worker.send_more()
        if worker.sent:
            busy[worker.connection] = worker
        else:
            worker.stop()

    try:
        for stretch in stretches:
            employ(_Worker(sources, observes, stretch))
        while busy:
            ready = wait(list(busy))
            for worker in [worker for connection, worker in busy.items() if connection in ready]:
                del busy[worker.connection]
                try:
                    outcome: Outcome | None = worker.connection.recv()
                except (EOFError, ConnectionError):
                    path = worker.sent.popleft()
                    outcome = unchecked(path, f"the process that was checking it ended with {worker.stop()}")
                    worker = _Worker(sources, observes, worker.stretch)
                else:
                    if outcome is None:
                        worker.stop()
                        worker = _Worker(sources, observes, worker.stretch)
                    else:
                        worker.sent.popleft()
                employ(worker)
                if outcome is not None:
                    yield outcome
    finally:
        for worker in busy.values():
            worker.stop()


class _Worker:
    def __init__(self, sources: Sources, observes: bool, stretch: deque[str]) -> None:
        self.stretch = stretch
        self.sent: deque[str] = deque()
        """The file that it is checking, and perhaps the next, so that it need not wait for that."""
        self.connection, theirs = multiprocessing.Pipe()
        self._process = multiprocessing.Process(target=_serve, args=(theirs, sources, observes), daemon=True)
        self._process.start()
        theirs.close()

    def send_more(self) -> None:
        while len(self.sent) < min(2, len(self.stretch)):
            self.sent.append(self.stretch.popleft())
            with contextlib.suppress(ConnectionError):  # If it has died, reading from it will show that.
                self.connection.send(self.sent[-1])

    def stop(self) -> str:
        """End the process, take back the files that it was sent, and say how it ended."""
        self.stretch.extendleft(reversed(self.sent))
        self._process.kill()
        self._process.join()
        self.connection.close()
        status = self._process.exitcode or 0
        return f"signal {-status}" if status < 0 else f"status {status}"


def _serve(connection: Connection, sources: Sources, observes: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The main process answers it, and ends this one.
    prepare_process()
    checker, parent = FileChecker(sources, observes), multiprocessing.parent_process()
    assert parent is not None
    while parent.sentinel not in wait([connection, parent.sentinel]):
        path = connection.recv()
        connection.send(checker.check(path) if checker.has_room_for(path) else None)
