"""Where a Python interpreter finds installed packages. None of them is imported."""

from __future__ import annotations

import ast
import os
import sys
from typing import Final, NamedTuple

from typedtensor.source.files import SourceError, SourceFile

_QUERY: Final = "import os, sys; print(ascii((sys.path[not getattr(sys.flags, 'safe_path', 0):], os.__file__)))"
_QUERY_SECONDS: Final = 60


class InterpreterError(Exception):
    """A Python executable that does not tell its search path."""


class Environment(NamedTuple):
    folders: tuple[str, ...]
    """`sys.path`, without the script's folder and the standard library."""


def running_environment() -> Environment:
    return _environment(sys.path[not sys.flags.safe_path :], os.__file__)


def environment_of(executable: str) -> Environment:
    """Ask another interpreter. Raises `InterpreterError`."""
    import subprocess

    try:
        done = subprocess.run(
            [executable, "-c", _QUERY], stdin=subprocess.DEVNULL, capture_output=True, timeout=_QUERY_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InterpreterError(f"cannot run {executable}: {getattr(error, 'strerror', error)}") from None
    try:
        return _environment(*ast.literal_eval(done.stdout.splitlines()[-1].decode()))
    except (IndexError, SyntaxError, TypeError, ValueError):
        said = done.stderr.decode(errors="replace").strip()
        raise InterpreterError(f"{executable} is not a working Python interpreter. {said}".strip()) from None


def _environment(search_path: list[str], os_module: str) -> Environment:
    standard = os.path.dirname(os_module)
    folders = dict.fromkeys(map(os.path.abspath, search_path))
    return Environment(tuple(f for f in folders if f != standard and os.path.basename(f) != "lib-dynload"))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_site_folder(folder: str) -> bool:
    return os.path.basename(folder) in ("site-packages", "dist-packages")


def editable_modules(folder: str, names: frozenset[str]) -> dict[str, str]:
    """The modules that import hooks in a site folder redirect, each with its folder, or its file less the suffix.

    Most editable installs extend `sys.path`. Those of setuptools and of the `editables` package may use a hook.
    """
    paths: dict[str, str] = {}
    for name in sorted(names):
        if name.startswith(("__editable__", "_editable_impl_")) and name.endswith(".py"):
            try:
                paths |= _redirections(SourceFile(os.path.join(folder, name), name).tree)
            except SourceError:
                continue  # Python cannot load the hook either.
    return {name: path.removesuffix(".py").removesuffix(os.sep + "__init__") for name, path in paths.items()}


def _redirections(hook: ast.Module) -> dict[str, str]:
    paths: dict[str, str] = {}
    for statement in hook.body:
        match statement:
            case (
                ast.Assign(targets=[ast.Name("MAPPING")], value=ast.Dict() as table)
                | ast.AnnAssign(target=ast.Name("MAPPING"), value=ast.Dict() as table)
            ):
                paths |= ast.literal_eval(table)
            case ast.Expr(ast.Call(ast.Attribute(attr="map_module"), [ast.Constant(str(name)), ast.Constant(str(to))])):
                paths[name] = to
    return paths
