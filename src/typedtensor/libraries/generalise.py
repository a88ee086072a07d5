"""What the results of all the cases of a call have in common."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from typedtensor.libraries.cases import Case, placeholder
from typedtensor.shapes.axes import count_axes
from typedtensor.shapes.dims import (
    ANY_AXES,
    ANY_SHAPE,
    UNKNOWN,
    Dim,
    Dims,
    Pattern,
    Poly,
    VariadicDim,
    show,
    substitute,
    symbol,
)
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.nesting import fixed
from typedtensor.values.kinds import SOME_INT, Array, Items, Repeated, Value

T = TypeVar("T")
Outcomes = Sequence[tuple[Case, T]]


def common_value(outcomes: Outcomes[Value]) -> Value:
    first = outcomes[0][1]
    if len(outcomes) == 1 and not outcomes[0][0].runs:
        return first
    if arrays := _all_of(Array, outcomes):
        elements = {array.element for _, array in arrays}
        shape = _common_shape([(case, array.shape) for case, array in arrays])
        return Array(shape, elements.pop() if len(elements) == 1 else None, arrays[0][1].family)
    if sequences := _all_of(Items, outcomes):
        return _common_items(sequences)
    if repeats := _all_of(Repeated, outcomes):
        item = common_value([(case, repeat.item) for case, repeat in repeats])
        return Repeated(item, _common_size([(case, repeat.length) for case, repeat in repeats]), repeats[0][1].is_list)
    sizes = [(case, value if isinstance(value, (int, Poly)) else UNKNOWN) for case, value in outcomes]
    if all(isinstance(value, (int, Poly)) or value == SOME_INT for _, value in outcomes):
        return size_value(_common_size(sizes))
    return first if all(value == first for _, value in outcomes) else UNKNOWN


def size_value(size: Dim) -> Value:
    """A size as a value: even an unknown one is known to be an integer."""
    return SOME_INT if size is UNKNOWN else size


def common_error(failures: Outcomes[ShapeError]) -> ShapeError:
    """The error that most cases end in, worded with the shapes as the program has them."""
    if len(failures) == 1 and not failures[0][0].expanded:
        return failures[0][1]
    # A run of one axis comes first, because axis numbers then count the places of the shape as it is written.
    ordered = sorted(failures, key=lambda failure: sum(pick != 1 for pick in failure[0].picks))
    # A case that fails only for its number of axes says less than one that has the right number, and still fails.
    ordered = [(case, error) for case, error in ordered if not _states_rank(str(error), case)] or ordered
    messages = [_reword(str(error), case) for case, error in ordered]
    message = Counter(messages).most_common(1)[0][0]
    case, error = ordered[messages.index(message)]
    return type(error)(message, error.hint and _reword(error.hint, case))


def _states_rank(text: str, case: Case) -> bool:
    return any(_stated_rank(sizes).search(text) for sizes in case.expanded)


def _stated_rank(sizes: Dims) -> re.Pattern[str]:
    return re.compile(rf"({re.escape(show(sizes))}(?:, which|: it)? has) {len(sizes)}\b(?: ax[ei]s)?")


def _reword(text: str, case: Case) -> str:
    for sizes, shape in case.expanded.items():
        least = sum(not isinstance(size, VariadicDim) for size in shape)
        text = _stated_rank(sizes).sub(rf"\1 at least {count_axes(least)}", text)
        text = text.replace(show(sizes), show(shape))
    for run, sizes in case.runs.items():
        if sizes:
            text = text.replace(", ".join(map(str, sizes)), str(run)).replace(f"({run},)", f"({run})")
            text = text.replace(" * ".join(map(str, sizes)), f"size({run})")
    return text


def _all_of(kind: type[T], outcomes: Outcomes[Value]) -> Outcomes[T]:
    matching = [(case, value) for case, value in outcomes if isinstance(value, kind)]
    return matching if len(matching) == len(outcomes) else []


def _common_items(outcomes: Outcomes[Items]) -> Value:
    first = outcomes[0][1]
    if all(len(sequence.items) == len(first.items) for _, sequence in outcomes):
        columns = ([(case, sequence.items[place]) for case, sequence in outcomes] for place in range(len(first.items)))
        return Items(tuple(map(common_value, columns)), first.is_list, first.names)
    item = common_value([(case, item) for case, sequence in outcomes for item in sequence.items])
    return Repeated(item, UNKNOWN, first.is_list)


def _common_shape(outcomes: Outcomes[Pattern]) -> Pattern:
    shapes = [(case, sizes) for case, shape in outcomes if (sizes := fixed(shape)) is not None]
    if len(shapes) < len(outcomes):
        return ANY_SHAPE
    fullest, example = max(shapes, key=_placeholder_count)
    for run, sizes in fullest.runs.items():
        if sizes and sizes[0] in example:
            start = example.index(sizes[0])
            after = len(example) - start - len(sizes)
            if all(_is_intact(run, case, shape, start, after) for case, shape in shapes):
                return (*_common_sizes(shapes, range(start)), run, *_common_sizes(shapes, range(-after, 0)))
    ranks = {len(shape) for _, shape in shapes}
    least = min(ranks)
    if len(ranks) == 1:
        return tuple(_common_sizes(shapes, range(least)))
    tail = _informative(_common_sizes(shapes, range(-1, -least - 1, -1)))
    return (*_informative(_common_sizes(shapes, range(least - len(tail)))), ANY_AXES, *reversed(tail))


def _is_intact(run: VariadicDim, case: Case, shape: Dims, before: int, after: int) -> bool:
    """Whether a shape is the run's axes with so many others before and after them."""
    sizes = case.runs.get(run, (UNKNOWN,))
    is_placed = len(shape) == before + len(sizes) + after and shape[before : before + len(sizes)] == sizes
    return is_placed and UNKNOWN not in sizes


def _common_sizes(shapes: Outcomes[Dims], axes: range) -> list[Dim]:
    return [_common_size([(case, shape[axis]) for case, shape in shapes]) for axis in axes]


def _informative(sizes: list[Dim]) -> list[Dim]:
    while sizes and sizes[-1] is UNKNOWN:
        sizes.pop()
    return sizes


def _common_size(outcomes: Outcomes[Dim]) -> Dim:
    """Guess from the case with the most axes, and check the guess against all."""
    if any(size is UNKNOWN for _, size in outcomes):
        return UNKNOWN
    fullest, example = max(outcomes, key=_placeholder_count)
    guess = _fold(fullest, example)
    if all(case.size(guess) == size for case, size in outcomes):
        return guess
    if any(len(case.repeats) != 1 for case, _ in outcomes):
        return UNKNOWN
    # It may be in proportion to the length of a sequence, which has been tried only at short lengths.
    repeats, length = fullest.repeats[0]
    each = guess // repeats
    return each * length if all(case.size(each) * case.repeats[0][0] == size for case, size in outcomes) else UNKNOWN


def _placeholder_count(outcome: tuple[Case, object]) -> int:
    return sum(size is not UNKNOWN for sizes in outcome[0].runs.values() for size in sizes)


def _fold(case: Case, size: Dim) -> Dim:
    """A guess at a size without placeholders, right if each run enters it as the product of its axes."""
    products: dict[object, Dim] = {
        placeholder(run, place): 1 if place else symbol(run)
        for run, sizes in case.runs.items()
        for place in range(len(sizes))
    }
    return substitute(size, lambda name: products.get(name, symbol(name))) if products else size
