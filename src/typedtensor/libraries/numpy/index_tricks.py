"""`r_`, `c_`, `mgrid` and `ogrid`, which make arrays when they are indexed; and `s_`, which keeps the index."""

import re
from functools import partial

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.libraries.elements import COMPLEX, kind, widest
from typedtensor.libraries.numpy.matrices import unless_matrix
from typedtensor.libraries.operands import as_array, may_be_none
from typedtensor.libraries.readers import read_data, read_number
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes.axes import pad_rank
from typedtensor.shapes.creation import grids, range_length
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims
from typedtensor.shapes.joining import concat
from typedtensor.values.kinds import Array, Element, Items, Number, Repeated, Sizes, Slice, Value

_DIRECTIVE = re.compile(r" *(-?\d) *(?:, *(\d) *(?:, *(-?\d) *)?)?")


def _parts(index: Value) -> tuple[Value, ...]:
    if isinstance(index, Items) and not index.is_list:
        return index.items
    if may_be_none(index) or isinstance(index, Sizes) or (isinstance(index, Repeated) and not index.is_list):
        raise Unreadable  # It may be a tuple of any length.
    return (index,)


def _count(span: Slice, case: Case) -> Dim:
    """An imaginary step is the number of points."""
    if isinstance(span.step, Number) and kind(span.step.element) == COMPLEX:
        return UNKNOWN if span.step.value is None else int(abs(span.step.value))
    start = 0 if span.start is None else read_number(span.start, case)
    step = 1 if span.step is None else read_number(span.step, case)
    return range_length(start, read_number(span.stop, case), step)


def _element(part: Value) -> Element:
    if not isinstance(part, Slice):
        return as_array(part).element
    element = widest(as_array(bound).element for bound in (part.start, part.stop, part.step) if bound is not None)
    return "float64" if kind(element) == COMPLEX else element


def _concatenate(index: Value, axis: int, least_rank: int, place: int, case: Case) -> Value:
    """Parts with too few axes get more, with their own starting at `place`. A leading string sets all three."""
    parts = _parts(index)
    if parts and isinstance(parts[0], str):
        directive = _DIRECTIVE.fullmatch(parts[0])
        if directive is None:
            raise Unreadable  # "r" and "c" ask for a matrix.
        settings = zip(directive.groups(), (axis, least_rank, place), strict=True)
        axis, least_rank, place = (int(given or default) for given, default in settings)
        case.reach(max(abs(axis) + 1, least_rank))
        parts = parts[1:]

    def widen(shape: Dims) -> Dims:
        missing = max(0, least_rank - len(shape))
        before = min(missing, place if place >= 0 else max(0, place + missing + 1))
        return pad_rank(shape, len(shape) + before) + (1,) * (missing - before)

    shapes = [(_count(part, case),) if isinstance(part, Slice) else read_data(part, case) for part in parts]
    return Array(concat(list(map(widen, shapes)), axis), widest(map(_element, parts)))


def _concatenator(axis: int, least_rank: int, place: int) -> AnyRow:
    rule = partial(_concatenate, axis=axis, least_rank=least_rank, place=place)
    return unless_matrix(Row("index: value", rule, takes_case=True))


def _grid(index: Value, sparse: bool, case: Case) -> Result:
    spans = [part for part in _parts(index) if isinstance(part, Slice)]
    if len(spans) < len(_parts(index)):
        raise Unreadable
    sizes, element = tuple(_count(span, case) for span in spans), widest(map(_element, spans))
    if isinstance(index, Slice):
        return Array(sizes, element)
    return [Array(grid, element) for grid in grids(sizes, sparse)] if sparse else Array((len(sizes), *sizes), element)


ROWS: dict[str, AnyRow] = {
    "s_.__getitem__": Row("index: value", lambda index: index),
    "index_exp.__getitem__": Row("index: value", lambda index: Items(_parts(index))),
    "r_.__getitem__": _concatenator(axis=0, least_rank=1, place=-1),
    "c_.__getitem__": _concatenator(axis=-1, least_rank=2, place=0),
    "mgrid.__getitem__": Row("index: value", partial(_grid, sparse=False), takes_case=True),
    "ogrid.__getitem__": Row("index: value", partial(_grid, sparse=True), takes_case=True),
}
