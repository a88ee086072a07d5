"""The entries of a numpydoc or Google docstring that say something of a shape or a number."""

import ast
import re
from typing import Final, NamedTuple

import docstring_parser

from typedtensor.notation.stated_shapes import Stated, read_entry

_UNDERLINED: Final = re.compile(r"^\s*(?:Parameters|Returns|Attributes)\s*\n\s*---", re.MULTILINE)
_TITLED: Final = re.compile(r"^\s*(?:Args|Arguments|Parameters|Params|Returns|Attributes):\s*$", re.MULTILINE)


class Documentation(NamedTuple):
    parameters: dict[str, Stated]
    attributes: dict[str, Stated]
    results: tuple[Stated | None, ...]
    """One for each entry under "Returns". Several are the items of a tuple."""


UNDOCUMENTED: Final = Documentation({}, {}, ())


def read_docstring(definition: ast.AST) -> Documentation:
    text = ast.get_docstring(definition) if isinstance(definition, (ast.FunctionDef, ast.ClassDef)) else None
    if not text or not (_UNDERLINED.search(text) or _TITLED.search(text)):
        return UNDOCUMENTED
    styles = docstring_parser.DocstringStyle
    # The parser strips the indentation that all lines but the first share, so the first is left empty.
    text = "\n" + re.sub(r"\\\n\s*", " ", text)
    try:
        parsed = docstring_parser.parse(text, styles.NUMPYDOC if _UNDERLINED.search(text) else styles.GOOGLE)
    except docstring_parser.ParseError:
        return UNDOCUMENTED
    parameters: dict[str, Stated] = {}
    attributes: dict[str, Stated] = {}
    for entry in parsed.params:
        if stated := read_entry(entry.type_name or "", entry.description or ""):
            section = attributes if entry.args[0] == "attribute" else parameters
            section.update((name.strip(" `"), stated) for name in entry.arg_name.split(","))
    returned = [entry for entry in parsed.many_returns if not entry.is_generator]
    if any("," in (entry.return_name or "") for entry in returned):
        returned = []
    results = tuple(read_entry(entry.type_name or "", entry.description or "") for entry in returned)
    return Documentation(parameters, attributes, results)
