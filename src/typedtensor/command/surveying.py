"""Running mypy for `shapes`, and putting together its messages and the records, new and cached."""

import os
from collections import defaultdict

from mypy.build import BuildResult, build
from mypy.modulefinder import BuildSource
from mypy.util import decode_python_encoding

from typedtensor.command.hooks import RECORDING, Recording
from typedtensor.command.job import Job
from typedtensor.command.progress import Progress
from typedtensor.command.records import Record, Store
from typedtensor.command.report import File, Message, Report
from typedtensor.command.text import counted, with_plain_newlines


def survey(job: Job) -> Report:
    """Check the sources. Raises mypy's `CompileError` if one cannot be read or parsed."""
    options = job.options
    options.pretty = options.hide_error_codes = options.show_error_context = options.show_error_code_links = False
    options.output = None
    if getattr(options, "num_workers", 0):
        options.num_workers = 0  # The records are made in this process.
    recording = Recording({source.module for source in job.sources})
    RECORDING.set(recording)

    def status() -> str:
        checked = len(recording.modules.intersection(recording.cached) | recording.sessions.keys())
        stage = f"{checked} done, now {recording.latest}" if recording.latest else "reading imports"
        return f"Checking {counted(len(job.sources), 'file')}: {stage}"

    with Progress(status):
        result = build(job.sources, options, fscache=job.files)

    messages: defaultdict[str, list[Message]] = defaultdict(list)
    for message in map(Message.parse, result.errors):
        messages[message.path].append(message)
    by_file = {os.path.abspath(path): found for path, found in messages.items()}
    store = Store(options)
    states = [(source, result.graph.get(source.module)) for source in job.sources]
    files = [
        _file(job, source, state.xpath, by_file.pop(os.path.abspath(state.xpath), []), result, recording, store)
        for source, state in states
        if state is not None and not os.path.isdir(state.xpath)
    ]
    ignored = sum(state is not None and state.options.ignore_errors for _, state in states)
    others = [message for found in by_file.values() for message in found]
    return Report(sorted(files, key=lambda file: file.path), others, ignored)


def _file(
    job: Job,
    source: BuildSource,
    path: str,
    messages: list[Message],
    result: BuildResult,
    recording: Recording,
    store: Store,
) -> File:
    module = source.module
    record = Record() if module in result.manager.rechecked_modules else recording.stored[module]
    session, text = recording.sessions.get(module), ""
    if session is not None or record.labels or messages:
        text = source.text or decode_python_encoding(job.files.read(result.manager.maybe_swap_for_shadow_path(path)))
        text = with_plain_newlines(text)
    if session is not None:
        record = session.record(text.split("\n"))
    if module in recording.cached:
        store.save(module, record)
    return File(result.manager.errors.simplify_path(path), text, record, messages)
