"""Compare mypy's errors and time with and without the plugin, on installed public packages.

    python benchmarks/corpus.py optuna xarray sklearn skimage

Every new error is printed with its line, to be judged by eye. A fault in the plugin makes the exit status 1.
"""

import argparse
import importlib.util
import linecache
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from mypy_runs import Job, run_together

FLAGS = ("--check-untyped-defs", "--ignore-missing-imports", "--show-column-numbers")


def copy_sources(package: str, folder: Path) -> int:
    """Copy a package's Python files, as mypy keeps quiet about installed ones. Gives their number of lines."""
    spec = importlib.util.find_spec(package)
    if spec is None or not spec.submodule_search_locations:
        raise SystemExit(f"{package} is not an installed package")
    root, lines = Path(spec.submodule_search_locations[0]), 0
    for source in (*root.rglob("*.py"), *root.rglob("*.pyi")):
        target = folder / package.replace(".", "_") / source.relative_to(root)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
        lines += source.read_bytes().count(b"\n")
    return lines


def errors_by_place(messages: list[str]) -> dict[tuple[str, str], str]:
    """Errors by position and code. Their wording may differ, as it spells out shapes."""
    errors = (message for message in messages if ": error: " in message)
    return {(message.partition(": error: ")[0], message.rpartition("  ")[2]): message for message in errors}


def show(heading: str, message: str, folder: Path) -> None:
    file, line, _ = message.split(":", 2)
    print(f"{heading} {message}\n        {linecache.getline(str(folder / file), int(line)).strip()}")


def compare(package: str, show_gone: bool) -> Counter[str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lines = copy_sources(package, folder)
        arguments = (*FLAGS, package.replace(".", "_"))
        bare, ours = run_together(Job(folder, arguments, plugin=False), Job(folder, arguments, plugin=True))
        before, after = errors_by_place(bare.messages), errors_by_place(ours.messages)
        new = [message for place, message in after.items() if place not in before]
        gone = [message for place, message in before.items() if place not in after]
        faults = [message for message in ours.messages if "typedtensor could not" in message]
        for heading, messages in (("new  ", new), ("fault", faults), ("gone ", gone * show_gone)):
            for message in messages:
                show(heading, message, folder)
    totals = Counter(lines=lines, new=len(new), gone=len(gone), faults=len(faults))
    totals.update(bare=round(1000 * bare.seconds), plugin=round(1000 * ours.seconds))
    summarise(package, totals)
    return totals


def summarise(name: str, totals: Counter[str]) -> None:
    print(
        f"{name}: {totals['lines']:,} lines, {totals['new']} new errors, {totals['gone']} gone,"
        f" {totals['faults']} faults; {totals['bare'] / 1000:.1f} s bare,"
        f" {totals['plugin'] / totals['bare']:.2f}x with the plugin",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", nargs="+")
    parser.add_argument("--gone", action="store_true", help="also print the errors that the plugin takes back")
    arguments = parser.parse_args()
    totals = sum((compare(package, arguments.gone) for package in arguments.packages), Counter[str]())
    summarise("all", totals)
    raise SystemExit(1 if totals["faults"] else 0)


if __name__ == "__main__":
    main()
