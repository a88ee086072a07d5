"""Einstein summation."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from typedtensor.shapes.axes import count_axes
from typedtensor.shapes.broadcasting import broadcast, broadcast_sizes
from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import Dim, Dims, show
from typedtensor.shapes.errors import ShapeError

_TERM = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")


class Term(NamedTuple):
    """The labels of one array, around its ellipsis if it has one."""

    text: str
    head: tuple[str, ...]
    has_ellipsis: bool
    tail: tuple[str, ...]

    @property
    def labels(self) -> tuple[str, ...]:
        return self.head + self.tail


def einsum(subscripts: str, shapes: Sequence[Dims]) -> Dims:
    """Each label stands for one size, and `...` for axes that broadcast."""
    return contract(subscripts, *_parse(subscripts), shapes)


def contract(
    subscripts: str, terms: Sequence[Term], output: Term, shapes: Sequence[Dims], sums_ellipsis: bool = False
) -> Dims:
    """The same for subscripts that have been read. `sums_ellipsis` lets the output leave out the axes of `...`."""
    if len(terms) != len(shapes):
        raise _refusal(subscripts, f"it names {len(terms)} operands, but is given {len(shapes)}")
    sizes: dict[str, Dim] = {}
    sources: dict[str, Dims] = {}
    batches = []
    for term, shape in zip(terms, shapes, strict=True):
        own, batch = _label_axes(subscripts, term, shape)
        batches.append(batch)
        for label, size in own.items():
            known = sizes.get(label, 1)
            stretched = broadcast_sizes(known, size)
            if stretched is None:
                reason = f"{label} is {known} in {show(sources[label])}, but {size} in {show(shape)}"
                raise _refusal(subscripts, reason)
            if stretched != known or label not in sizes:
                sizes[label], sources[label] = stretched, shape
    batch = broadcast(*batches, operation=f'the "..." of einsum "{subscripts}"')
    if sums_ellipsis and not output.has_ellipsis:
        batch = ()
    if batch and not output.has_ellipsis:
        raise _refusal(subscripts, f'the output has no "..." for the axes {show(batch)}')
    return (*(sizes[label] for label in output.head), *batch, *(sizes[label] for label in output.tail))


def _label_axes(subscripts: str, term: Term, shape: Dims) -> tuple[dict[str, Dim], Dims]:
    """The size of each label in one operand, and the axes that its ellipsis covers."""
    spare = len(shape) - len(term.labels)
    if spare < 0 or (spare and not term.has_ellipsis):
        named = f'"{term.text}" names {count_axes(len(term.labels))}'
        raise _refusal(subscripts, f"{named}, but {show(shape)} has {len(shape)}")
    start = len(term.head)
    sizes: dict[str, Dim] = {}
    for label, size in zip(term.labels, shape[:start] + shape[start + spare :], strict=True):
        known = sizes.get(label, size)
        if differ(known, size):
            raise _refusal(subscripts, f"{label} is both {known} and {size} in {show(shape)}")
        sizes[label] = merge(known, size)
    return sizes, shape[start : start + spare]


@functools.lru_cache(maxsize=256)
def _parse(subscripts: str) -> tuple[list[Term], Term]:
    inputs, arrow, written = subscripts.replace(" ", "").partition("->")
    terms = [_parse_term(subscripts, text) for text in inputs.split(",")]
    labels = [label for term in terms for label in term.labels]
    if not arrow:
        return terms, Term("", (), True, tuple(sorted(label for label in set(labels) if labels.count(label) == 1)))
    output = _parse_term(subscripts, written)
    for label in output.labels:
        if label not in labels:
            raise _refusal(subscripts, f"the output's {label} is in no operand")
        if output.labels.count(label) > 1:
            raise _refusal(subscripts, f"the output names {label} twice")
    return terms, output


def _parse_term(subscripts: str, text: str) -> Term:
    match = _TERM.fullmatch(text) if len(text) < 100 else None
    if match is None:
        raise _refusal(subscripts, f'"{text}" is not a run of letters with at most one "..."')
    return Term(text, tuple(match[1]), bool(match[2]), tuple(match[3]))


def _refusal(subscripts: str, reason: str) -> ShapeError:
    return ShapeError(f'Cannot apply einsum "{subscripts}": {reason}')
