"""The time from an edit until the language server's errors and hints arrive, beside dmypy's and a cold `check`'s.

    python -m benchmarks.editing FOLDER [--python FILE] [--edits 1000]

The workspace is torchvision's DenseNet with its driver, from the FOLDER of `benchmarks.real`, and as much of
scikit-learn's source as makes 100,000 lines. Both torch and scikit-learn must be installed for `--python`. Each edit
puts a wrong size into the model's last layer, or takes it out, and so changes the driver's errors. Needs Linux.
"""

import argparse
import asyncio
import contextlib
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from mypy.dmypy.client import request

from benchmarks.processes import run_command, run_module
from benchmarks.real.__main__ import prepare
from benchmarks.real.catalogue import SCRIPT, read_programs
from benchmarks.timing import duration, print_table
from tests.server.editor import Editor, editing

PROGRAM, MODEL = "torch_densenet", "torchvision/models/densenet.py"
LAYER = "nn.Linear(num_features, num_classes)"
LINES = 100_000
ROUNDS = 10
SERVER = "typedtensor server"


def lay_out(source: Path, folder: Path, python: str) -> int:
    """Make the workspace, and count its lines."""
    shutil.copytree(source, folder)
    (folder / "pyproject.toml").write_text(f"[tool.typedtensor]\npython-executable = {json.dumps(python)}\n")
    finding = "import importlib.util; print(importlib.util.find_spec('sklearn').origin)"
    package = Path(run_command(folder, python, "-c", finding).output.strip()).parent
    lines = sum(path.read_bytes().count(b"\n") for path in folder.rglob("*.py"))
    for path in sorted(package.rglob("*.py")):
        if lines < LINES and "tests" not in path.parts:
            copy = folder / "learning" / path.relative_to(package)
            copy.parent.mkdir(parents=True, exist_ok=True)
            lines += shutil.copyfile(path, copy).read_bytes().count(b"\n")
    return lines


def edited(text: str, number: int) -> str:
    """No two are alike. The odd ones are wrong."""
    return text.replace(LAYER, f"nn.Linear(num_features + {number * (number % 2)}, num_classes)  # {number}")


def processor_seconds(pid: int) -> float:
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@contextlib.contextmanager
def timed(times: list[tuple[float, float]], pid: int) -> Iterator[None]:
    """Add a process's processor time, and the time by the clock."""
    used, started = processor_seconds(pid), time.perf_counter()
    yield
    times.append((processor_seconds(pid) - used, time.perf_counter() - started))


@contextlib.contextmanager
def daemon(folder: Path, python: str, has_plugin: bool) -> Iterator[tuple[str, int]]:
    """The status file and process of a dmypy that has checked the workspace."""
    status, config = (str(folder.parent / f"{has_plugin}.{suffix}") for suffix in ("json", "ini"))
    Path(config).write_text("[mypy]\n" + "plugins = typedtensor.plugin\n" * has_plugin)
    flags = f"--config-file={config}", f"--python-executable={python}", "--check-untyped-defs"
    run_module(folder, "mypy.dmypy", "--status-file", status, "start", "--", *flags)
    try:
        yield status, json.loads(Path(status).read_text())["pid"]
    finally:
        run_module(folder, "mypy.dmypy", "--status-file", status, "kill")


def ask(status: str) -> None:
    """Have dmypy check the workspace. Its client is called in this process, so its start-up does not count."""
    answer = request(status, "check", files=["."], export_types=False)
    if answer.get("status") not in (0, 1):
        raise SystemExit(f"dmypy failed: {answer}")


async def edit(editor: Editor, text: str, number: int) -> None:
    editor.type(MODEL, edited(text, number))
    hints, errors = await editor.hints(MODEL), await editor.errors(SCRIPT)
    if not hints or len(errors) != number % 2:
        raise SystemExit(f"Edit {number} gave {len(hints)} hints, and the errors {errors}")


async def compare(editor: Editor, text: str, python: str) -> None:
    folder, times = editor.root, defaultdict(list)
    with daemon(folder, python, True) as with_plugin, daemon(folder, python, False) as bare:
        daemons = {"dmypy with the plugin": with_plugin, "dmypy alone": bare}
        await asyncio.gather(*(asyncio.to_thread(ask, status) for status, _ in daemons.values()))
        for number in range(1, ROUNDS + 1):
            with timed(times[SERVER], editor.process.pid):
                await edit(editor, text, number)
            (folder / MODEL).write_text(edited(text, number))
            for name, (status, pid) in daemons.items():
                with timed(times[name], pid):
                    ask(status)
            for name, files in {"the model": [MODEL], "the model and its driver": [MODEL, SCRIPT]}.items():
                run = run_module(folder, "typedtensor", "check", *files)
                times[f"cold check of {name}"].append((run.processor_seconds, run.seconds))
    medians = {name: [statistics.median(kind) for kind in zip(*both, strict=True)] for name, both in times.items()}
    rows = [
        (name, duration(used), f"{medians[SERVER][0] / used:.2f}", duration(seconds))
        for name, (used, seconds) in medians.items()
    ]
    print_table(("checker", "processor time", "the server's share", "by the clock"), rows)


async def measure(folder: Path, python: str, edits: int) -> None:
    text = (folder / MODEL).read_text()
    async with editing(folder) as editor:
        editor.open(MODEL)
        await editor.settle()
        print(f"The first check of the workspace: {duration(processor_seconds(editor.process.pid))}", flush=True)
        await compare(editor, text, python)
        for number in range(1, edits + 1):
            await edit(editor, text, number)
            if number == 1 or number % max(edits // 10, 1) == 0:
                print(f"After {number:,} edits: {resident_bytes(editor.process.pid) / 1e6:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", default=sys.executable, metavar="FILE")
    parser.add_argument("--edits", type=int, default=1000)
    options = parser.parse_args()
    source = prepare(read_programs()[PROGRAM], options.folder.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "workspace")
        print(f"{lay_out(source, folder, options.python):,} lines", flush=True)
        asyncio.run(measure(folder, options.python, options.edits))


if __name__ == "__main__":
    main()
