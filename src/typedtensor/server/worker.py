"""The thread that checks, so that the one that answers the editor never waits for the engine."""

from __future__ import annotations

import queue
import threading
import time
import traceback
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future
from typing import Final, TypeAlias, TypeVar

from typedtensor.server.analysis import Analysis
from typedtensor.server.snapshots import Snapshot

T = TypeVar("T")
Job: TypeAlias = Callable[[Analysis], object]

_REPORT_SECONDS: Final = 0.3
"""While files are waiting, what is known so far is reported this often."""
_TYPING_SECONDS: Final = 0.3
"""A file's check cannot be interrupted, so those that no open file needs wait for a pause in the typing."""
_POLL_SECONDS: Final = 2.0
_POLL_SHARE: Final = 0.02
"""The most of its time that the thread spends on looking for changes, if the editor does not report them."""


class Worker:
    """`report` is given each snapshot with the number of changes that it takes in. It is called in the thread."""

    def __init__(self, report: Callable[[Snapshot, int], None], complain: Callable[[str], None], polls: bool) -> None:
        self._report, self._complain, self._polls = report, complain, polls
        self._jobs: queue.SimpleQueue[tuple[Hashable, Job, int]] = queue.SimpleQueue()
        self._noticed: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._analysis = Analysis()
        self.changes = self._taken = 0
        """How many changes have been submitted."""
        self._is_reported = True
        self._report_at = self._resume_at = self._poll_at = 0.0
        self._pause: float | None = None
        self._complaints: tuple[str, ...] = ()
        threading.Thread(target=self._run, name="checker", daemon=True).start()

    def change(self, job: Job, key: Hashable = None) -> None:
        """Of the changes with one key that are still waiting, only the last is made."""
        self.changes += 1
        self._jobs.put((object() if key is None else key, job, self.changes))

    def notice(self, paths: Iterable[str]) -> None:
        """Have changes on disk taken in. A burst of them, as from a checkout, is taken in at once."""
        for path in paths:
            self._noticed.put(path)
        self.change(lambda analysis: analysis.notice(self._take_noticed()), key=self._noticed)

    def ask(self, question: Callable[[Analysis], T]) -> Future[T]:
        answer: Future[T] = Future()

        def job(analysis: Analysis) -> None:
            if answer.set_running_or_notify_cancel():
                try:
                    answer.set_result(question(analysis))
                except Exception as error:
                    answer.set_exception(error)

        self._jobs.put((answer, job, self.changes))
        return answer

    def _run(self) -> None:
        while True:
            self._pause = None  # If the step fails, it is not tried again until something changes.
            self._guarded(self._step)
            for job in self._take_jobs():
                self._guarded(job)

    def _guarded(self, job: Job) -> None:
        try:
            job(self._analysis)
        except Exception as error:
            traceback.print_exc()
            self._complain(f"A fault in typedtensor, not in your code: {type(error).__name__}: {error}")

    def _step(self, analysis: Analysis) -> None:
        """Check a file or look at the disk, if either is due, and report."""
        was_urgent, start = analysis.is_urgent(), time.monotonic()
        if was_urgent or (not analysis.is_finished and start >= self._resume_at):
            self._is_reported = False
            analysis.check_next()
        elif self._polls and analysis.is_finished and start >= self._poll_at:
            self._poll_at, before = start + _POLL_SECONDS, analysis.folders
            analysis.rescan()
            self._poll_at = max(self._poll_at, start + (time.monotonic() - start) / _POLL_SHARE)
            self._is_reported &= analysis.folders == before
        for complaint in analysis.folders.complaints:
            if complaint not in self._complaints:
                self._complain(complaint)
        self._complaints = analysis.folders.complaints
        is_turning_point = not analysis.is_urgent() and (was_urgent or start < self._resume_at)
        is_due = analysis.is_finished or is_turning_point or time.monotonic() >= self._report_at
        if is_due and not self._is_reported and self._jobs.empty():
            self._is_reported = True
            self._report(analysis.snapshot(), self._taken)
            self._report_at = time.monotonic() + _REPORT_SECONDS
        self._pause = self._idle_seconds()

    def _take_jobs(self) -> list[Job]:
        jobs: dict[Hashable, Job] = {}
        try:
            key, job, number = self._jobs.get(timeout=self._pause)
            while True:
                jobs.pop(key, None)
                jobs[key] = job
                if number > self._taken:
                    self._note_change(number)
                key, job, number = self._jobs.get_nowait()
        except queue.Empty:
            return list(jobs.values())

    def _take_noticed(self) -> set[str]:
        return {self._noticed.get() for _ in range(self._noticed.qsize())}

    def _note_change(self, number: int) -> None:
        now = time.monotonic()
        self._taken, self._is_reported = number, False
        self._report_at, self._resume_at = now + _REPORT_SECONDS, now + _TYPING_SECONDS

    def _idle_seconds(self) -> float | None:
        if self._analysis.is_finished:
            return max(self._poll_at - time.monotonic(), 0) if self._polls else None
        return 0 if self._analysis.is_urgent() else max(self._resume_at - time.monotonic(), 0)
