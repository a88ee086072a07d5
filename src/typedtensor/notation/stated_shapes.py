"""The type of a docstring's entry, such as `{array-like, sparse matrix} of shape (n, d) or None`.

This is prose. If any of its alternatives is not understood, nothing is taken from it.
"""

import functools
import re
from collections.abc import Iterator
from typing import Final, Literal, NamedTuple

from typedtensor.notation.axis_strings import read_size
from typedtensor.notation.forms import limited
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Dim, Pattern, VariadicDim

_LONGEST: Final = 400


class Stated(NamedTuple):
    """What a value is said to be: an array of one of the `shapes`, or one of the `others`."""

    shapes: tuple[Pattern, ...] = ()
    others: frozenset[Literal["none", "int", "float", "text"]] = frozenset()
    classes: frozenset[Literal["array", "tensor", "foreign"]] = frozenset()
    """What the array is called. A sparse matrix or a data frame is "foreign"."""


_MARKUP: Final = re.compile(r":\w+:(?=`)|[`~\\]")
_REMARK: Final = re.compile(
    r"[,;(]?\s*\b(?:optional|defaults?)\b(?!\[).*|,?\s*\bdtype\s*=\s*(?:\{[^}]*\}|[\w.]+)", re.I
)
_SEPARATOR: Final = re.compile(r",\s*or\b|\bor\b|[,|]|[(\[{]|[)\]}]")
_ARRAY: Final = re.compile(r"(?:\b|nd)array(?:[-_ ]?like)?\b", re.I)
_TENSOR: Final = re.compile(r"tensor\b", re.I)
_FOREIGN: Final = re.compile(r"sparse|matrix|data ?frame|series|\blist\b|\bsequence\b|\btuple\b", re.I)
_NOT_ONE_ARRAY: Final = re.compile(
    r"\b(?:list|tuple|sequence|iterable)s?(?: of(?! shape)|\[)|(?:arrays|tensors|matrices)\b"
    r"|\bof \S*(?:array|tensor)|\b(?:dict|mapping|callable|function|generator|each|if|when|unless|same|broadcast\w*)\b",
    re.I,
)
_AXES: Final = r"\(\([^()\[\]]*\)\)|\((?:[^()\[\]]|\([^()]*\))*\)"
_SHAPE: Final = re.compile(rf"\b(?:shape|size)d?(?: of| is)?[\s:=]*({_AXES}|\[[^\[\]]*\])", re.I)
_BARE_SHAPE: Final = re.compile(rf"(?:^|array|like|tensor)(?: of)?\s*({_AXES})", re.I)
_MORE_SHAPES: Final = re.compile(rf"(?:,? or (?:{_AXES}|\[[^\[\]]*\]))*")
_RANK: Final = re.compile(r"\b(\d)[- ]?(?:d|dimensional)\b", re.I)
_CROSS: Final = r"\(?((?:[1-9]\d*|[A-Zmnk])(?:x(?:\d+|[A-Zmnk]))+)\)?"
_CLASS: Final = r"((?:\w+\.)?(?:(?:nd)?array(?:[-_ ]like)?|[tT]ensor))"
_CROSSED: Final = re.compile(
    rf"^(?:{_CROSS} (?:\w+ )?{_CLASS}|{_CLASS},? (?:(?:of )?(?:shape|size) )?{_CROSS})(?=$| or)"
)
_VECTOR: Final = re.compile(r"^(\d+|[A-Zmnk])-vector(?=$| or)")
_BOUNDS: Final = re.compile(r"^(int|float),? ?(?:[<>]=? ?[-\d.]+|(?:range|in) [\[(][^\])]*[\])])$")
_ELEMENT: Final = re.compile(r"(?:np\.|numpy\.)?(?:u?int|float|complex|bool|double|str|object)\d*|\d-?[dD]")
_OTHERS: Final[dict[str, Literal["none", "int", "float", "text"]]] = {
    "none": "none",
    **dict.fromkeys(("int", "integer"), "int"),
    **dict.fromkeys(("float", "scalar", "number", "double"), "float"),
    **dict.fromkeys(("str", "string"), "text"),
}


def read_entry(written: str, description: str) -> Stated | None:
    """What an entry states in its type, or failing that at the start of its description."""
    written = _REMARK.sub("", _plain(written)).strip(" .,") if len(written) <= _LONGEST else "?"
    stated = _read_type(_in_usual_words(written))
    if stated is None and (shapes := _described(_plain(description[:_LONGEST]), bool(_classes(written)))):
        return _read_type(f"{written}, shape {shapes}" if written else f"shape {shapes}")
    return stated


def _in_usual_words(written: str) -> str:
    """Spell "3x3 array" and "3-vector" with "shape", and drop the bounds from "int >= 1"."""
    written = _CROSSED.sub(lambda m: f"{m[2] or m[3]} of shape ({(m[1] or m[4]).replace('x', ', ')})", written)
    return _BOUNDS.sub(r"\1", _VECTOR.sub(r"array-like of shape (\1,)", written))


def _plain(text: str) -> str:
    return " ".join(_MARKUP.sub("", text).split())


def _described(description: str, is_array: bool) -> str:
    """The shapes in "Points of shape (n, 2) or (2,)." Nothing if the text goes on to qualify them."""
    found = _SHAPE.search(description) or re.match(rf"(?=[^)]*,)({_AXES})", description)
    if found is None or not (is_array or found[0].lower().startswith("shape") or _classes(description)):
        return ""
    if ". " in description[: found.start()] or _NOT_ONE_ARRAY.search(description[: found.start()]):
        return ""
    more = _MORE_SHAPES.match(description, found.end())
    assert more is not None
    rest = description[more.end() :]
    is_qualified = _SHAPE.search(rest) or re.search(r"\b(?:or|if|when|unless|also)\b", rest, re.I)
    return "" if is_qualified else found[1] + more[0].replace(" or ", " or shape ")


@functools.lru_cache(maxsize=4096)
def _read_type(text: str) -> Stated | None:
    shapes: list[Pattern] = []
    others: set[Literal["none", "int", "float", "text"]] = set()
    waiting: list[str] = []  # Classes that share a later shape, as in "list or ndarray, shape (n,)".
    for part in _alternatives(text):
        if part.lower() in _OTHERS or re.fullmatch(r"\{?\s*['\"].*", part):
            others.add(_OTHERS.get(part.lower(), "text"))
        elif _NOT_ONE_ARRAY.search(part):
            return None
        elif found := _SHAPE.search(part) or _BARE_SHAPE.search(part) or (shapes and re.match(r"(\[.*\])$", part)):
            named = part.replace(found[0] if found.re is _SHAPE else found[1], "")
            is_array = _classes(named) or re.fullmatch(r"\W*(?:of|with)?\W*", named)
            shape = _read_shape(found[1], is_announced=found.re is _SHAPE) or _ranked(part)
            if shape is None or not is_array:
                return None
            shapes.append(shape)
            waiting.clear()
        elif _classes(part):
            waiting.append(part)
        elif not (shapes and _ELEMENT.fullmatch(part)):
            return None
    for part in waiting:
        if (shape := _ranked(part)) is None or len(_RANK.findall(text)) != len(waiting):
            return None
        shapes.append(shape)
    classes = _classes(text)
    is_unnamed = shapes and not classes and "shape" not in text.lower()  # "(low, high)" may well be a tuple.
    if classes == {"foreign"} or is_unnamed or not (shapes or others):
        return None
    return Stated(tuple(dict.fromkeys(shapes)), frozenset(others), classes)


def _classes(text: str) -> frozenset[Literal["array", "tensor", "foreign"]]:
    text = re.sub(r"sparse[ .-]?array", "sparse", text)
    patterns: dict[Literal["array", "tensor", "foreign"], re.Pattern[str]]
    patterns = {"array": _ARRAY, "tensor": _TENSOR, "foreign": _FOREIGN}
    return frozenset(name for name, pattern in patterns.items() if pattern.search(text))


def _alternatives(text: str) -> Iterator[str]:
    """The parts between commas and "or", outside all brackets."""
    depth = start = 0
    for found in _SEPARATOR.finditer(text):
        if found[0] in "([{":
            depth += 1
        elif found[0] in ")]}":
            depth -= 1
        elif not depth:
            yield text[start : found.start()].strip()
            start = found.end()
    yield text[start:].strip()


def _ranked(text: str) -> Pattern | None:
    """The shape of a "2-D array"."""
    ranks = _RANK.findall(text)
    return (UNKNOWN,) * int(ranks[0]) if len(ranks) == 1 and not re.search(r"least|most|\bto\b", text) else None


def _read_shape(bracketed: str, is_announced: bool) -> Pattern | None:
    """Unless the word "shape" announces them, brackets may hold a remark or an element type."""
    inside = bracketed[2:-2] if re.fullmatch(r"\(\([^()]*\)\)", bracketed) else bracketed[1:-1]
    axes = [axis.strip() for axis in re.split(r",(?![^()]*\))| x ", inside.strip().removesuffix(","))]
    is_remark = "[" in inside or (len(axes) == 1 and "," not in inside and not is_announced and " " in axes[0])
    if is_remark or not all(axes) or any(map(_ELEMENT.fullmatch, axes)):
        return None
    return limited(tuple(map(_read_axis, axes)))


def _read_axis(text: str) -> Dim | VariadicDim:
    if text.startswith("*") or ".." in text or "…" in text or text.endswith((".shape", "_shape", "_dims")):
        return ANY_AXES
    return UNKNOWN if text in ("None", "any", "_") else read_size(text)
