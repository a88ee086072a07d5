"""Check millions of lines of public packages, tests included, and compare the cost with bare mypy's.

    python benchmarks/corpus.py FOLDER [--set torch | --packages NAME...] [--measure check mypy plugin scaling]

The packages are fetched once into FOLDER, which should lie outside the repository. No run has a cache, and the
checkers take turns. Every error is printed with its line, to be judged by eye.
A fault in the checker ends the run with a status other than 0.

check    `typedtensor check`
mypy     bare mypy with --check-untyped-defs
plugin   the same with the plugin, and the errors that it adds; processor time leaves out the plugin's second process
scaling  `typedtensor check` on ten renamed copies of the last package, against one
"""

import argparse
import linecache
import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from processes import Error, Run, install, module_command, run_in_turns, run_module

NUMPY_PACKAGES = {
    "astropy": "astropy==8.0.3",
    "sklearn": "scikit-learn==1.9.1",
    "statsmodels": "statsmodels==0.15.0",
    "matplotlib": "matplotlib==3.11.2",
    "xarray": "xarray==2026.9.0",
    "networkx": "networkx==3.6.1",
    "control": "control==0.10.2",
    "nibabel": "nibabel==5.5.0",
    "optuna": "optuna==5.1.0",
    "trimesh": "trimesh==5.2.6",
    "tensorly": "tensorly==0.10.0",
    "pytransform3d": "pytransform3d==3.18.0",
    "filterpy": "filterpy==2.0.0",
    "pywt": "pywavelets==1.9.0",
    "skimage": "scikit-image==0.26.0",
}
TORCH_PACKAGES = {
    "torchvision": "torchvision==0.29.1",
    "timm": "timm==1.1.0",
    "transformers": "transformers==5.27.1",
    "transformer_lens": "transformer-lens==4.5.0",
    "vit_pytorch": "vit-pytorch==1.26.14",
}
SETS = {"numpy": NUMPY_PACKAGES, "torch": TORCH_PACKAGES}
REQUIREMENTS = NUMPY_PACKAGES | TORCH_PACKAGES
"""What to install, by the name of the folder that it gives."""
MEASURES = ("check", "mypy", "plugin", "scaling")
SHARES = {"check": 2, "mypy": 6, "plugin": 7}
"""The time slices in each one's turn, so that they end at about the same time."""
MYPY_SETTINGS = (
    "[mypy]",
    "check_untyped_defs = True",
    "ignore_missing_imports = True",
    "explicit_package_bases = True",
)
MODULE_SETTINGS = ("[mypy-statsmodels.__init__]", "follow_imports = skip")
"""statsmodels imports its `__init__` by that name, and mypy stops at a file that is two modules."""
COPIES = 10


def lay_out(folder: Path, packages: list[str]) -> int:
    """Fetch the packages that the folder lacks. Gives the number of lines in them all."""
    if missing := [REQUIREMENTS[name] for name in packages if not (folder / name).is_dir()]:
        install(missing, folder)
    return sum(file.read_bytes().count(b"\n") for name in packages for file in (folder / name).rglob("*.py"))


def run_check(folder: Path, packages: list[str]) -> Run:
    return run_module(folder, "typedtensor", "check", *packages)


def mypy_command(config: Path, *settings: str) -> tuple[str, ...]:
    config.write_text("\n".join((*MYPY_SETTINGS, *settings, *MODULE_SETTINGS)))
    return module_command("mypy", f"--config-file={config}", f"--cache-dir={os.devnull}")


def run_rivals(folder: Path, packages: list[str], rivals: list[str]) -> dict[str, Run]:
    with tempfile.TemporaryDirectory() as scratch:
        commands = {
            "check": module_command("typedtensor", "check"),
            "mypy": mypy_command(Path(scratch, "bare.ini")),
            "plugin": mypy_command(Path(scratch, "plugin.ini"), "plugins = typedtensor.plugin"),
        }
        runs = run_in_turns(folder, {(*commands[name], *packages): SHARES[name] for name in rivals})
    return dict(zip(rivals, runs, strict=True))


def copy_renamed(package: Path, target: Path) -> None:
    """Copy a package's source under another name, so that the copy imports only itself."""
    for file in package.rglob("*.py"):
        copy = target / file.relative_to(package)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(re.sub(rf"\b{package.name}\b".encode(), target.name.encode(), file.read_bytes()))


def measure_scaling(package: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        names = [f"{package.name}{number}" for number in range(COPIES)]
        for name in names:
            copy_renamed(package, Path(scratch, name))
        one, many = run_check(Path(scratch), names[:1]), run_check(Path(scratch), names)
    print_cost(f"{package.name}, one copy", one)
    print_cost(f"{package.name}, {COPIES} copies", many, ("one", one))


def print_errors(errors: Iterable[Error], folder: Path) -> None:
    for path, line, message in errors:
        print(f"{path}:{line}: {message}\n        {linecache.getline(str(folder / path), line).strip()}")


def print_cost(title: str, run: Run, peer: tuple[str, Run] | None = None) -> None:
    text = (
        f"{title}: {run.seconds:.1f} s, {run.processor_seconds:.1f} s of processor time, {run.peak_bytes / 1e6:.0f} MB"
    )
    if peer:
        name, other = peer
        clock, processor = run.seconds / other.seconds, run.processor_seconds / other.processor_seconds
        text += f"; against {name}, {clock:.2f}x by the clock and {processor:.2f}x in processor time"
    print(f"{text}; {len(run.errors)} errors", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    chosen = parser.add_mutually_exclusive_group()
    chosen.add_argument("--set", choices=SETS, default="numpy", help="the packages that use this library")
    chosen.add_argument("--packages", nargs="+", choices=REQUIREMENTS, metavar="NAME")
    parser.add_argument("--measure", nargs="*", choices=MEASURES, default=["check", "mypy", "scaling"])
    options = parser.parse_args()
    folder, packages, measures = options.folder.resolve(), options.packages or list(SETS[options.set]), options.measure
    print(f"{lay_out(folder, packages):,} lines in {len(packages)} packages", flush=True)
    rivals = [name for name in SHARES if name in measures or (name == "mypy" and "plugin" in measures)]
    checked, bare, ours = map(run_rivals(folder, packages, rivals).get, SHARES)
    if checked:
        print_errors(checked.errors, folder)
        print_cost("typedtensor check", checked)
    if "scaling" in measures:
        measure_scaling(folder / packages[-1])
    if bare:
        print_cost("bare mypy", bare, checked and ("check", checked))
    if bare and ours:
        # Errors are compared by line, as the plugin may reword one by spelling out its shapes.
        before = {(error.path, error.line) for error in bare.errors}
        print_errors((error for error in ours.errors if (error.path, error.line) not in before), folder)
        print_cost("mypy with the plugin", ours, ("bare mypy", bare))


if __name__ == "__main__":
    main()
