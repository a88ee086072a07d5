"""Plant one slip at a time in correct NumPy programs, and count how many of those that crash the checker finds."""

import argparse
import contextlib
import io
import random
import re
import signal
import tempfile
import warnings
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path
from typing import NamedTuple, NoReturn

from processes import run_module
from slips import Mutant, mutants

PROGRAMS = Path(__file__).parent / "programs"
TIME_LIMIT_SECONDS = 2
# NumPy has no exception class for shapes, so they are told from singular matrices and the like by their words.
SHAPE_FAILURE = re.compile(
    r"shape|dimension|broadcast|axis|axes|size|length|unpack|square|ind(ex|ices)|sequence|\d-?[dD]"
)


class Report(NamedTuple):
    """One error from the checker."""

    line: int
    message: str


Reports = defaultdict[str, set[Report]]


def time_out(*_: object) -> NoReturn:
    raise TimeoutError


def run(source: str) -> None:
    """Run a program as a script, silently and within the time limit."""
    signal.signal(signal.SIGALRM, time_out)
    signal.alarm(TIME_LIMIT_SECONDS)
    try:
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            exec(source, {"__name__": "__main__"})
    finally:
        signal.alarm(0)


def crashes_on_shapes(mutant: Mutant) -> bool:
    try:
        run(mutant.source)
    except (ValueError, IndexError) as error:
        return SHAPE_FAILURE.search(str(error)) is not None
    except Exception:  # a failed assertion, a wrong type or an endless loop
        return False
    return False


def crashing_mutants(source: str, count: int, seed: int) -> list[Mutant]:
    """Draw at most `count` slips that crash a program which runs without them."""
    run(source)
    candidates = list(mutants(source))
    random.Random(seed).shuffle(candidates)
    return sorted(islice(filter(crashes_on_shapes, candidates), count), key=lambda mutant: mutant.line)


def check(sources: list[str], with_mypy: bool) -> Reports:
    """Check all the programs in one run, of the command or of mypy with the plugin. Maps each source to its errors."""
    files = {f"program_{number}.py": source for number, source in enumerate(sources)}
    with tempfile.TemporaryDirectory() as folder:
        for name, source in files.items():
            Path(folder, name).write_text(source, encoding="utf-8")
        Path(folder, "mypy.ini").write_text("[mypy]\nplugins = typedtensor.plugin\n")
        errors = run_module(Path(folder), *(["mypy"] if with_mypy else ["typedtensor", "check"]), ".").errors
    reports: Reports = defaultdict(set)
    for path, line, message in errors:
        reports[files[path]].add(Report(line, message))
    return reports


def lines_of(reports: set[Report]) -> set[int]:
    """Errors are compared by line, as a slip may reword one that was there before."""
    return {report.line for report in reports}


def print_false_alarms(programs: dict[Path, str], checked: Reports) -> None:
    alarms = [(file, report) for file, source in programs.items() for report in sorted(checked[source])]
    for file, report in alarms:
        print(f"{file.name}:{report.line}: false alarm: {report.message}")
    print(f"False alarms: {len(alarms)}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", type=Path, nargs="*", default=[PROGRAMS], help="programs to run, or folders of them")
    parser.add_argument("--per-program", type=int, default=12, help="the most slips to plant in one program")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mypy", action="store_true", help="check with mypy and the plugin, not with the command")
    parser.add_argument("--misses", action="store_true", help="list the slips that were not found")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    files = [file for path in options.paths for file in (sorted(path.glob("*.py")) if path.is_dir() else [path])]
    programs = {file: file.read_text(encoding="utf-8-sig") for file in files}
    planted = [
        (file, mutant)
        for file, source in programs.items()
        for mutant in crashing_mutants(source, options.per_program, options.seed)
    ]
    if not planted:
        raise SystemExit("No slip crashes these programs: each must call its functions when run as a script.")
    checked = check([*programs.values(), *(mutant.source for _, mutant in planted)], options.mypy)

    found: Counter[str] = Counter()
    for file, mutant in planted:
        if lines_of(checked[mutant.source]) - lines_of(checked[programs[file]]):
            found[mutant.kind] += 1
        elif options.misses:
            print(f"{file.name}:{mutant.line}: missed {mutant.kind}: {mutant.before}  ->  {mutant.after}")
    for kind, total in Counter(mutant.kind for _, mutant in planted).most_common():
        print(f"{kind:20}{found[kind]:4} of {total}")
    print(
        f"Found {found.total()} of {len(planted)} slips ({found.total() / len(planted):.0%}) in {len(files)} programs"
    )
    print_false_alarms(programs, checked)


if __name__ == "__main__":
    main()
