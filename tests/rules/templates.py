"""The calls of `templates.txt`, with the names filled in."""

import re
from pathlib import Path
from typing import NamedTuple

from typedtensor.libraries.numpy.constructors import SCALAR_TYPES
from typedtensor.libraries.numpy.ufuncs import BINARY, UNARY

NOT_IN_EVERY_VERSION = {"minmax", "top_k", "row_stack"}


class Template(NamedTuple):
    source: str
    exact: bool
    strict: bool
    siblings: int
    """How many names share this line, and so its rule."""


def _groups():
    unary, binary = (
        {name: element for names, element in table.items() for name in names.split() if not isinstance(element, list)}
        for table in (UNARY, BINARY)
    )
    integer = re.compile("bitwise|invert|shift|gcd|lcm")
    comparisons = [name for name in binary if binary[name] == "bool"]
    return {
        "float unary": [name for name in unary if not integer.search(name) and name != "isnat"],
        "integer unary": list(filter(integer.search, unary)),
        "float binary": [name for name in binary if not integer.search(name) and name not in [*comparisons, "ldexp"]],
        "integer binary": list(filter(integer.search, binary)),
        "comparisons": comparisons,
        "scalar types": " ".join(SCALAR_TYPES.values()).split(),
    }


def _spellings(call, name):
    call = re.sub(r"\bF\b", name, call)
    owners = {"G": ["np.random", "state", "rng"], "H": ["np.random", "state"]}.get(call.partition(".")[0])
    return [call] if owners is None else [owner + call[1:] for owner in owners]


def _read():
    groups, templates = _groups(), {}
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        heading, _, calls = line.rpartition(" | ")
        names = groups.get(heading.strip("{}")) or heading.split()
        for name in names:
            for call in calls.split("; "):
                bare = call.rstrip(" ~!")
                marks = call[len(bare) :]
                for source in _spellings(bare, name):
                    template = Template(source, "~" not in marks, "!" not in marks, len(names))
                    templates.setdefault(name, []).append(template)
    return templates


TEMPLATES = _read()
"""The templates of each name."""
