"""Set up a virtual environment for this checkout and work in it. Needs nothing but Python 3.11 or newer.

    python scripts/dev.py demo            check two examples with shape mistakes, and list a model's shapes
    python scripts/dev.py test [ARGS]     run the tests; ARGS go to pytest
    python scripts/dev.py setup           only set up
    python scripts/dev.py vsix            test and build the VS Code extension; needs Node.js 20 or newer

The environment is .venv, or the folder named by TYPEDTENSOR_VENV.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
EXTENSION = ROOT / "editors" / "vscode"
VENV = Path(os.environ.get("TYPEDTENSOR_VENV", ROOT / ".venv")).absolute()
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def set_up() -> None:
    """Install the checkout and its tools, unless that was done since pyproject.toml last changed."""
    stamp = VENV / "typedtensor-installed"
    wanted = os.fsencode(ROOT) + b"\n" + (ROOT / "pyproject.toml").read_bytes()
    if PYTHON.exists() and stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {VENV}", flush=True)
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", ".[native,dev]"]
    for command in ([sys.executable, "-m", "venv", VENV], install):
        if subprocess.call(command, cwd=ROOT):
            sys.exit(f"Setting up failed at: {shlex.join(map(str, command))}")
    stamp.write_bytes(wanted)


def show(heading: str, *arguments: str, status: int = 0) -> None:
    """One step of the demonstration, which must end with this status."""
    print(f"\n== {heading}\n$ python {shlex.join(arguments)}", flush=True)
    actual = subprocess.call([PYTHON, *arguments], cwd=EXAMPLES)
    if actual != status:
        sys.exit(f"That step should have ended with status {status}, not {actual}")


def demo() -> None:
    print(f"In {EXAMPLES}")
    check, shapes = ("-m", "typedtensor", "check"), ("-m", "typedtensor", "shapes")
    show("A PyTorch model with no annotations, checked without torch", *check, "first_model/broken.py", status=1)
    show("The shapes of its repair", *shapes, "first_model/repaired.py")
    show("This softmax runs, and its answer is wrong", "first_bug/broken.py")
    show("With shapes in its signature, the checker says why", *check, "first_bug/broken.py", status=1)


def build_extension() -> None:
    npm = shutil.which("npm")
    if npm is None:
        sys.exit("Building the extension needs npm, which comes with Node.js")
    for arguments in (["install", "--no-audit", "--no-fund"], ["test"], ["run", "package"]):
        if subprocess.call([npm, *arguments], cwd=EXTENSION, env={**os.environ, "PYTHON": sys.executable}):
            sys.exit(f"Building the extension failed at: npm {shlex.join(arguments)}")


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (nothing has checked the version yet)
        sys.exit("typedtensor needs Python 3.11 or newer")
    job, *arguments = sys.argv[1:] or [""]
    if job not in ("demo", "test", "setup", "vsix") or (arguments and job != "test"):
        print(__doc__)
        return 0 if job in ("-h", "--help") else 2
    if job == "vsix":
        build_extension()
        return 0
    set_up()
    if job == "demo":
        demo()
    return subprocess.call([PYTHON, "-m", "pytest", "-n", "auto", *arguments], cwd=ROOT) if job == "test" else 0


if __name__ == "__main__":
    sys.exit(main())
