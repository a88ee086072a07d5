"""The programs of the benchmark: public packages, unchanged, each with a few lines that call it."""

import shutil
import tomllib
from pathlib import Path
from typing import NamedTuple

SCRIPT = "main.py"


class Program(NamedTuple):
    """One table of a file in `programs/`."""

    name: str
    needs: str
    """The package and any uncommon ones that it imports, as pinned requirements with spaces between."""
    main: str
    blank: tuple[str, ...] = ()
    """Packages whose `__init__.py` is emptied, as it imports things that the program does not need."""

    def lay_out(self, package: Path, folder: Path) -> Path:
        """Copy the unpacked package into the folder, put the script beside it, and give the script's path."""
        unneeded = shutil.ignore_patterns("*.dist-info", "*.libs", "*.so", "__pycache__", "bin", "tests")
        shutil.copytree(package, folder, ignore=unneeded, dirs_exist_ok=True)
        for name in self.blank:
            folder.joinpath(*name.split("."), "__init__.py").write_text("")
        (folder / SCRIPT).write_text(self.main, encoding="utf-8")
        return folder / SCRIPT


def read_programs() -> dict[str, Program]:
    """Every program, by the name of its file and table, such as "numpy_kalman"."""
    programs = [
        Program(f"{file.stem}_{name}", table["needs"], table["main"], tuple(table.get("blank", ())))
        for file in sorted(Path(__file__).with_name("programs").glob("*.toml"))
        for name, table in tomllib.loads(file.read_text(encoding="utf-8")).items()
    ]
    return {program.name: program for program in programs}
