"""Score the checker on the examples in SciPy's docstrings, which are run once for their true shapes.

python -m benchmarks.scipy_examples FOLDER [SUBPACKAGE ...] [--misses]
"""

import argparse
import contextlib
import doctest
import importlib
import inspect
import multiprocessing
import signal
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.real.recording import Recorder
from benchmarks.real.scoring import Claim, Command, Verdict, judge
from benchmarks.real.truth import PLOTTING, TRUTH, Truth

SUBPACKAGES = {
    **{name: [name] for name in ("linalg", "fft", "fftpack", "special", "ndimage")},
    "signal": ["signal", "signal.windows"],
    "sparse": ["sparse", "sparse.linalg"],
    "spatial": ["spatial", "spatial.distance", "spatial.transform"],
    **{name: [name] for name in ("interpolate", "integrate", "optimize", "stats")},
}
MOST_CPU_SECONDS = 0.3
_REACHES_OUTSIDE = ("datasets", "urllib", "workers", "Pool", "timeit", "_npz", "tempfile", "open(", "backend")


def examples(subpackage: str) -> dict[str, str]:
    """The source of each public name's examples. Those that use the network, files or processes are left out."""
    found: dict[str, str] = {}
    for module in (importlib.import_module(f"scipy.{name}") for name in SUBPACKAGES[subpackage]):
        for name in module.__all__:
            member = getattr(module, name)
            text = "" if inspect.ismodule(member) else inspect.getdoc(member) or ""
            source = "".join(example.source for example in doctest.DocTestParser().get_examples(text))
            if source and not any(word in source for word in _REACHES_OUTSIDE):
                found.setdefault(source, f"{module.__name__.removeprefix('scipy.').replace('.', '_')}_{name}")
    return {name: f"import numpy as np\n{source}" for source, name in found.items()}


class _Grid(np.ndarray):
    """Holds axes of a plot. The recorder takes only plain arrays for arrays."""


def _axes(nrows: int = 1, ncols: int = 1, *_: object, **__: object) -> tuple[object, object]:
    """Stands in for `plt.subplots`, whose results the examples unpack."""
    grid = np.empty((nrows, ncols), object).view(_Grid)
    grid.fill(mock.MagicMock())
    return mock.MagicMock(), grid.item() if grid.size == 1 else grid.squeeze()


def _stop(*_: object) -> None:
    raise TimeoutError


def record(subpackage: str, folder: Path) -> None:
    """Write the examples that run quickly and without an error into a folder, with their shapes."""
    plotting = mock.MagicMock()
    plotting.pyplot.subplots = _axes
    sys.modules.update({name: plotting.pyplot if name.endswith("pyplot") else plotting for name in PLOTTING})
    signal.signal(signal.SIGVTALRM, _stop)
    folder.mkdir(parents=True, exist_ok=True)
    truth = Truth({}, [])
    for name, source in examples(subpackage).items():
        script = folder / f"{name}.py"
        script.write_text(source, encoding="utf-8")
        with contextlib.suppress(TimeoutError):
            signal.setitimer(signal.ITIMER_VIRTUAL, MOST_CPU_SECONDS)
            recording = Recorder(script).run()
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            if not recording.error:
                truth.arrays.update(recording.arrays())
                continue
        script.unlink()
    truth.save(folder)


def score(folder: Path) -> Iterator[tuple[str, Verdict]]:
    """A verdict on each array and each error, with the file that it is in."""
    truth, checker = Truth.load(folder), Command()
    claims = checker.claims(folder, truth.arrays)
    for span, shapes in truth.arrays.items():
        claim = claims.get(span, Claim())
        line = (folder / span.path).read_text(encoding="utf-8").split("\n")[span.line - 1].strip()
        yield span.path, Verdict(judge(claim, shapes), f"{line[:90]}: is {sorted(shapes)[:2]}, said {claim.always}")
    for (path, number), message in checker.errors(folder).items():
        yield path, Verdict("false", f"line {number}: {message}")


def _summary(name: str, counts: Counter[str]) -> str:
    arrays = counts.total() - counts["false"]
    share = f"{counts['exact']} of {arrays} exact ({counts['exact'] / arrays:.0%})"
    return f"{name:12} {share}, {counts['wrong']} wrong, {counts['false']} false"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the examples and their shapes are kept")
    parser.add_argument("subpackages", nargs="*", default=list(SUBPACKAGES))
    parser.add_argument("--misses", action="store_true", help="list each example's first miss, the costliest first")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    for subpackage in options.subpackages:
        folder = options.folder.resolve() / subpackage
        if not (folder / TRUTH).exists():
            # Examples change SciPy's and NumPy's settings, so they run in a process of their own.
            child = multiprocessing.get_context("fork").Process(target=record, args=(subpackage, folder))
            child.start()
            child.join()
        verdicts = list(score(folder))
        counts = Counter[str](verdict.outcome for _, verdict in verdicts)
        total += counts
        print(_summary(subpackage, counts), flush=True)
        misses = defaultdict(list)
        for path, verdict in verdicts:
            if verdict.outcome in ("wrong", "false"):
                print(f"  {verdict.outcome} {path}: {verdict.description}")
            elif verdict.outcome == "unknown" and options.misses:
                misses[path].append(verdict.description)
        for path, missed in sorted(misses.items(), key=lambda entry: -len(entry[1])):
            print(f"  {len(missed):3} {path}: {missed[0]}")
    print(_summary("all", total))


if __name__ == "__main__":
    main()
