"""Write docs/numpy-functions.md from NumPy's table."""

import textwrap
from collections.abc import Iterable
from pathlib import Path

from typedtensor.libraries.numpy import ATTRIBUTES, ROWS
from typedtensor.libraries.numpy.exemptions import EXEMPTIONS
from typedtensor.libraries.numpy.ufuncs import BINARY, UNARY

PAGE = Path(__file__).parent.parent / "docs" / "numpy-functions.md"

_INTRODUCTION = """\
# NumPy functions

<!-- Written by scripts/list_numpy_functions.py. Do not edit. -->

The checker works out the result shape of everything below, and rejects calls whose shapes cannot fit. Arguments may
be positional or keywords, and a nested list, a tuple, a scalar or a `Tensor` may stand wherever NumPy takes an array.
`out=` and `where=` are checked. Where a size depends on the data (`unique`, `nonzero`, a boolean mask), that axis is
unknown and the others are kept. Any other call keeps the type that NumPy's stubs give it, with an unknown shape.
"""
_UFUNC_METHODS = (
    "Each ufunc with one result has `at`; with two operands, also `reduce`, `accumulate`, `reduceat`, `outer`."
)


def _paragraph(names: Iterable[str], lead: str = "") -> str:
    return textwrap.fill(lead + ", ".join(f"`{name}`" for name in sorted(names)), 120, break_on_hyphens=False) + "\n"


def render() -> str:
    ufuncs = {name for names in (*UNARY, *BINARY) for name in names.split()}
    members: dict[str, list[str]] = {}
    for full_name in (*ROWS, *ATTRIBUTES):
        if full_name.split(".")[1] in ufuncs:
            continue
        owner, name = full_name.rsplit(".", 1)
        if name == "__getitem__" and owner != "numpy.ndarray":
            owner, name = f"{owner}[]".rsplit(".", 1)
        members.setdefault(owner, []).append(name)
    parts = [_INTRODUCTION, "## Ufuncs\n", _paragraph(ufuncs), _UFUNC_METHODS + "\n"]
    for owner, names in sorted(members.items()):
        parts += [f"## `{owner}`\n", _paragraph(names)]
    parts.append("## Names without a rule\n")
    parts += [_paragraph(names.split(), lead=f"{reason}: ") for reason, names in EXEMPTIONS.items()]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
