"""Score the checker on public packages, each called from a few lines of script, against what really happens.

    python -m benchmarks.real FOLDER [PREFIX...] [--pyrefly ENV] [--meta]

The programs are fetched and run once, and kept in FOLDER, which should lie outside the repository.

exact   an array that is assigned or returned is given each shape that it really had
        (of one that had more than eight shapes, the rank and the sizes that never changed)
wrong   the shape that is said to hold on every run contradicts one that it really had
false   errors in the unchanged programs
caught  a one-token slip that crashes the program draws a new error

The flags score other ways to check PyTorch code as well. A wrong shape or a false error of typedtensor's makes
the exit status 1.
"""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.processes import install
from benchmarks.real.catalogue import Program, read_programs
from benchmarks.real.peers import MetaDevice, Pyrefly
from benchmarks.real.scoring import Checker, Command, score
from benchmarks.real.truth import TRUTH, find_truth


def prepare(program: Program, root: Path) -> Path:
    """Fetch and run a program, unless that was done before. Gives its folder."""
    folder, package = root / program.name, root / ".packages" / program.needs
    if not (folder / TRUTH).exists():
        if not package.exists():
            install(program.needs.split(), package)
        program.lay_out(package, folder)
        find_truth(folder).save(folder)
    return folder


def summary(name: str, counts: Counter[str]) -> str:
    def share(part: str, *others: str) -> str:
        total = sum(counts[outcome] for outcome in (part, *others))
        return f"{part} {counts[part]:4} of {total:4} ({counts[part] / max(total, 1):4.0%})"

    faults = f"wrong {counts['wrong']}   false {counts['false']}"
    return f"{name:32}{share('exact', 'unknown', 'wrong')}   {share('caught', 'missed')}   {faults}"


def report(checker: Checker, folders: list[Path], listed: tuple[str, ...] = ()) -> Counter[str]:
    """Print a checker's score on each program, with the verdicts whose outcomes are listed. Gives the totals."""
    totals: Counter[str] = Counter()
    for folder in folders:
        verdicts = list(score(folder, checker))
        totals += (counts := Counter[str](verdict.outcome for verdict in verdicts))
        print(summary(folder.name, counts), flush=True)
        for outcome, description in verdicts:
            if outcome in listed:
                print(f"    {outcome:8}{description}")
    print(summary(f"all, by {checker.name}", totals), end="\n\n")
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("prefixes", nargs="*", default=[""], help="of the programs' names, such as numpy")
    parser.add_argument("--misses", action="store_true", help="also list unknown shapes and missed slips")
    parser.add_argument("--pyrefly", type=Path, metavar="ENV", help="a virtual environment with Pyrefly and its stubs")
    parser.add_argument("--meta", action="store_true", help="run each program on torch's meta device")
    options = parser.parse_args()
    programs = read_programs()
    chosen = [program for name, program in programs.items() if name.startswith(tuple(options.prefixes))]
    if not chosen:
        parser.error(f"no program's name starts that way; there are {', '.join(programs)}")
    listed = ("wrong", "false", "unknown", "missed") if options.misses else ("wrong", "false")
    folders = [prepare(program, options.folder.resolve()) for program in chosen]
    totals = report(Command(), folders, listed)
    if options.pyrefly:
        report(Pyrefly(options.pyrefly.absolute()), folders)
    if options.meta:
        report(MetaDevice(), folders)
    raise SystemExit(1 if totals["wrong"] or totals["false"] else 0)


if __name__ == "__main__":
    main()
