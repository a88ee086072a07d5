"""Score typedtensor, mypy and Pyrefly on random NumPy expressions whose true shapes come from running them.

exact   returning a valid expression as its true shape passes, and returning it as any near miss is rejected
caught  the expression raises in NumPy, and its line is reported
false   a valid expression is reported (for typedtensor, or its true shape is; for the plugin, only where bare mypy
        accepts it)
"""

import argparse
import random
import subprocess
import tempfile
from collections import Counter
from importlib.metadata import version
from itertools import islice, repeat
from pathlib import Path

from cases import Case
from everyday import everyday_cases
from interface import interface_cases
from scoring import Command, Mypy, Pyrefly, Reports, check, outcome

GENERATORS = {"everyday": everyday_cases, "interface": interface_cases}


def score(cases: list[Case], mypy_cache: Path | None, pyrefly: Path | None) -> dict[str, list[str]]:
    """Each checker's outcome for each case. With no cache, mypy is left out."""
    outcomes = {"typedtensor": list(map(outcome, cases, check(Command(), cases), repeat(Reports(used=False))))}
    if mypy_cache:
        bare = check(Mypy("bare", "", mypy_cache), cases)
        plugin = check(Mypy("plugin", "plugins = typedtensor.plugin", mypy_cache), cases)
        outcomes |= {"plugin": list(map(outcome, cases, plugin, bare)), "bare mypy": list(map(outcome, cases, bare))}
    if pyrefly:
        outcomes["Pyrefly"] = list(map(outcome, cases, check(Pyrefly(pyrefly.absolute()), cases)))
    return outcomes


def summary(outcomes: list[str]) -> str:
    counts = Counter(outcomes)
    invalid = counts["caught"] + counts["missed"]
    totals = {"exact": len(outcomes) - invalid, "caught": invalid, "false": len(outcomes) - invalid}
    return "   ".join(f"{name} {counts[name]}/{of} ({counts[name] / max(of, 1):.1%})" for name, of in totals.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=400, help="how many of each kind")
    parser.add_argument("--only", choices=GENERATORS)
    parser.add_argument("--without-mypy", action="store_true", help="leave out mypy and the plugin, which are slow")
    parser.add_argument("--pyrefly", type=Path, metavar="PYTHON", help="one with pyrefly and pyrefly-numpy-stubs")
    parser.add_argument("--misses", action="store_true", help="list the cases where typedtensor falls short")
    options = parser.parse_args()

    print(f"NumPy {version('numpy')}, mypy {version('mypy')}, seed {options.seed}", flush=True)
    if options.pyrefly:
        subprocess.run([options.pyrefly.with_name("pyrefly"), "--version"], check=True)
    with tempfile.TemporaryDirectory() as cache:
        for kind in [options.only] if options.only else GENERATORS:
            cases = list(islice(GENERATORS[kind](random.Random(options.seed)), options.cases))
            outcomes = score(cases, None if options.without_mypy else Path(cache), options.pyrefly)
            for checker, results in outcomes.items():
                print(f"{kind:10} {checker:12} {summary(results)}", flush=True)
            for case, result in zip(cases, outcomes["typedtensor"], strict=True):
                if options.misses and result not in ("exact", "caught"):
                    print(f"    {result:8} {case}", flush=True)


main()
