"""Write the pages in docs/ that list what the checker knows of each library, from the libraries' tables."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from typedtensor.libraries import library_of
from typedtensor.libraries.numpy.exemptions import EXEMPTIONS
from typedtensor.libraries.numpy.ufuncs import BINARY, UNARY
from typedtensor.libraries.scipy import SUBPACKAGES

DOCS = Path(__file__).parent.parent / "docs"

_PRIVATE = re.compile(r"\._[^_]")
_GENERATED = "<!-- Written by scripts/list_functions.py. Do not edit. -->\n"
_ABOUT_NUMPY = """\
The checker works out the result shape of everything below, and rejects calls whose shapes cannot fit. Arguments may
be positional or keywords, and a nested list, a tuple, a scalar or a `Tensor` may stand wherever NumPy takes an array.
`out=` and `where=` are checked. Where a size depends on the data (`unique`, `nonzero`, a boolean mask), that axis is
unknown and the others are kept. Any other call keeps the type that NumPy's stubs give it, with an unknown shape.
"""
_UFUNC_METHODS = """\
Each ufunc with one result has `at`; with two operands, also `reduce`, `accumulate`, `reduceat`, `outer`.
"""
_ABOUT_TORCH = """\
The checker works out the result shape of everything below, and rejects calls whose shapes cannot fit. Any other call
has an unknown result, which fits everything. [pytorch.md](pytorch.md) shows how a model is checked.
"""
_ABOUT_SCIPY = """\
The checker has rules for everything below. Any other call has an unknown result, which fits everything.
[science.md](science.md) says more.
"""


def _names_in(package: str) -> set[str]:
    """Every public function, method, attribute and class that a library describes."""
    library = library_of(package)
    assert library is not None, f"{package} is not a library"
    return {name for name in (*library.rows, *library.attributes, *library.models) if not _PRIVATE.search(name)}


def _paragraph(names: Iterable[str], lead: str = "") -> str:
    return textwrap.fill(lead + ", ".join(f"`{name}`" for name in sorted(names)), 120, break_on_hyphens=False) + "\n"


def _sections(full_names: Iterable[str]) -> Iterator[str]:
    """A heading and a paragraph for each module or class."""
    members: dict[str, list[str]] = {}
    for full_name in full_names:
        owner, name = full_name.rsplit(".", 1)
        if name == "__getitem__" and owner not in ("numpy.ndarray", "torch.Tensor"):
            owner, name = f"{owner}[]".rsplit(".", 1)
        members.setdefault(owner, []).append(name)
    for owner, names in sorted(members.items()):
        yield from (f"## `{owner}`\n", _paragraph(names))


def _numpy_page() -> Iterator[str]:
    ufuncs = {name for names in (*UNARY, *BINARY) for name in names.split()}
    yield from ("# NumPy functions\n", _GENERATED, _ABOUT_NUMPY, "## Ufuncs\n", _paragraph(ufuncs), _UFUNC_METHODS)
    yield from _sections(name for name in _names_in("numpy") if name.split(".")[1] not in ufuncs)
    yield "## Names without a rule\n"
    yield from (_paragraph(names.split(), lead=f"{reason}: ") for reason, names in EXEMPTIONS.items())


def _torch_page() -> Iterator[str]:
    yield from ("# PyTorch and einops functions\n", _GENERATED, _ABOUT_TORCH)
    yield from _sections(_names_in("torch"))
    yield from _sections(_names_in("einops"))


def _scipy_page() -> Iterator[str]:
    yield from ("# SciPy functions\n", _GENERATED, _ABOUT_SCIPY)
    for subpackage in sorted(SUBPACKAGES):
        yield from _sections(_names_in(f"scipy.{subpackage}"))


PAGES = {
    DOCS / "scipy-functions.md": _scipy_page,
    DOCS / "numpy-functions.md": _numpy_page,
    DOCS / "torch-functions.md": _torch_page,
}


def render(page: Path) -> str:
    return "\n".join(PAGES[page]())


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(render(page), encoding="utf-8")
