"""Splitting, merging, adding and removing axes as a pattern such as "b (h d) -> b h d" says."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from typedtensor.shapes.axes import count_axes
from typedtensor.shapes.axis_patterns import (
    ELLIPSIS,
    Group,
    Side,
    parse_packing,
    parse_side,
    parse_transform,
    spell,
    split_at_arrow,
)
from typedtensor.shapes.broadcasting import broadcast_sizes
from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, product, show
from typedtensor.shapes.einsum import Term, contract
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.reshaping import reshape
from typedtensor.shapes.sizes import exceeds


@contextmanager
def attempting(attempt: str) -> Iterator[None]:
    """Say of any refusal what was being tried. `attempt` follows "Cannot"."""
    try:
        yield
    except ShapeError as error:
        raise ShapeError(f"Cannot {attempt}: {error}", error.hint) from None


def read_transform(pattern: str, operation: str, given: Mapping[str, Dim]) -> tuple[Side, Side]:
    with attempting(f'{operation} by "{pattern}"'):
        return parse_transform(pattern, operation, tuple(given))


def transform(shape: Dims, pattern: str, operation: str, given: Mapping[str, Dim]) -> Dims:
    """The left side names the sizes of the shape, and the right side makes a shape of them."""
    left, right = read_transform(pattern, operation, given)
    with attempting(f'{operation} {show(shape)} by "{pattern}"'):
        return _compose(right, *_decompose(shape, left, given))


def mix(shape: Dims, pattern: str, weight: Sequence[str], given: Mapping[str, Dim]) -> Dims:
    """The same, through a product with a weight that has these axes. As in any einsum, a size of 1 stretches."""
    left, right = read_transform(pattern, "mix", given)
    with attempting(f'mix {show(shape)} by "{pattern}"'):
        is_regrouped = any(len(group) != 1 for group in left.groups)
        sizes, batch = _decompose(shape, left, given if is_regrouped else {})
        for name in weight:
            size = broadcast_sizes(sizes.get(name, 1), given.get(name, UNKNOWN))
            if size is None:
                raise ShapeError(f"{name} is {sizes[name]}, but {given[name]} in the weight")
            sizes[name] = size
        return _compose(right, {**given, **sizes}, batch)


def named_sizes(shape: Dims, pattern: str) -> dict[str, Dim]:
    """The size of each axis that a pattern such as "b _ h w" names."""
    with attempting(f'parse {show(shape)} as "{pattern}"'):
        side = parse_side(pattern, allows_blanks=True)
        if any(len(group) > 1 for group in side.groups):
            raise ShapeError("axes cannot be grouped here")
        axes, _ = _line_up(shape, side)
        sizes: dict[str, Dim] = {}
        for axis, group in axes:
            sizes |= _split(shape, axis, group, {})
    return {name: size for name, size in sizes.items() if name not in ("_", ELLIPSIS)}


def _line_up(shape: Dims, side: Side) -> tuple[list[tuple[int, Group]], Dims]:
    """Each group with its axis, and the sizes that the ellipsis covers."""
    spare = len(shape) - len(side.groups)
    if spare < 0 or (spare and not side.has_ellipsis):
        least = "at least " * side.has_ellipsis
        raise ShapeError(f"the pattern takes {least}{count_axes(len(side.groups))}, not {len(shape)}")
    start = len(side.head)
    return [*enumerate(side.head), *enumerate(side.tail, start + spare)], shape[start : start + spare]


def _decompose(shape: Dims, side: Side, given: Mapping[str, Dim]) -> tuple[dict[str, Dim], Dims]:
    axes, batch = _line_up(shape, side)
    sizes = dict(given)
    for axis, group in axes:
        sizes |= _split(shape, axis, group, given)
    return sizes, batch


def _split(shape: Dims, axis: int, group: Group, given: Mapping[str, Dim]) -> dict[str, Dim]:
    """What the size of one axis says of the names in its group."""
    size, names = shape[axis], [part for part in group if isinstance(part, str)]
    sought = [name for name in names if name not in given] or [name for name in names if given[name] is UNKNOWN][:1]
    known = product(part if isinstance(part, int) else given[part] for part in group if part not in sought)
    if not sought:
        if differ(size, known):
            wanted = f"{spell(group)} = {known}" if names else known
            raise ShapeError(f"axis {axis} is {size}, not {wanted}")
        return {names[0]: merge(size, known)} if len(group) == len(names) == 1 else {}
    try:
        return {sought[0]: size if known == 1 else reshape((size,), (known, -1))[1]}
    except ShapeError:
        factors = " * ".join(str(part) for part in group if part not in sought)
        divisor = known if factors == str(known) else f"{factors} = {known}"
        raise ShapeError(f"axis {axis}, {spell(group)}, is {size}, which does not divide by {divisor}") from None


def _compose(side: Side, sizes: Mapping[str, Dim], batch: Dims) -> Dims:
    factors = {**sizes, ELLIPSIS: product(batch)}
    merged = [product(part if isinstance(part, int) else factors[part] for part in group) for group in side.groups]
    start = len(side.head)
    return (*merged[:start], *(batch if side.has_ellipsis else ()), *merged[start:])


def read_einsum(pattern: str) -> tuple[list[Side], Side]:
    """The operands and the output of an einsum whose labels are words, with spaces between them."""
    with attempting(f'apply einsum "{pattern}"'):
        left, right = split_at_arrow(pattern)
        operands = [parse_side(text, allows_blanks=True, allows_repeats=True) for text in left.split(",")]
        output = parse_side(right, allows_blanks=True)
        for group in (group for side in (*operands, output) for group in side.groups):
            if len(group) != 1 or isinstance(group[0], int):
                raise ShapeError(f"{spell(group)} is not the name of one axis")
        for name in output.names:
            if name != ELLIPSIS and not any(name in side.names for side in operands):
                raise ShapeError(f"the output's {name} is in no operand")
    return operands, output


def einsum_by_words(pattern: str, shapes: Sequence[Dims], sums_ellipsis: bool) -> Dims:
    operands, output = read_einsum(pattern)
    return contract(pattern, [_term(side) for side in operands], _term(output), shapes, sums_ellipsis)


def _term(side: Side) -> Term:
    head, tail = tuple(map(spell, side.head)), tuple(map(spell, side.tail))
    middle = (ELLIPSIS,) * side.has_ellipsis
    return Term(" ".join((*head, *middle, *tail)), head, side.has_ellipsis, tail)


def pack(shapes: Sequence[Dims], pattern: str) -> tuple[Dims, list[Dims]]:
    """Flatten the axes of each shape that the star stands for, and join along them. Also gives what they were."""
    with attempting(f'pack {" and ".join(map(show, dict.fromkeys(shapes))) or "nothing"} by "{pattern}"'):
        before, after = parse_packing(pattern)
        names = [name for name in pattern.split() if name != "*"]
        kept: Dims = (UNKNOWN,) * len(names)
        starred = []
        for shape in shapes:
            if len(shape) < len(names):
                raise ShapeError(f"the pattern takes at least {count_axes(len(names))}, not {len(shape)}")
            own = shape[:before] + shape[len(shape) - after :]
            for name, known, size in zip(names, kept, own, strict=True):
                if differ(known, size):
                    raise ShapeError(f"{name} is both {known} and {size}")
            kept = tuple(map(merge, kept, own))
            starred.append(shape[before : len(shape) - after])
    return (*kept[:before], sum(map(product, starred)), *kept[before:]), starred


def unpack(shape: Dims, parts: Sequence[Dims], pattern: str) -> list[Dims]:
    """Cut the star's axis into pieces of these shapes. One size among them may be -1, for what is left."""
    with attempting(f'unpack {show(shape)} by "{pattern}"'):
        before, after = parse_packing(pattern)
        if len(shape) != before + 1 + after:
            raise ShapeError(f"the pattern takes {count_axes(before + 1 + after)}, not {len(shape)}")
        open_parts = [part for part in parts if -1 in part]
        if len(open_parts) > 1:
            raise ShapeError("only one size can be left open")
        total = sum(product(part) for part in parts if -1 not in part)
        if parts and (exceeds(total, shape[before]) if open_parts else differ(total, shape[before])):
            raise ShapeError(f"axis {before} is {shape[before]}, but the packed shapes hold {total}")
        filled = [reshape((shape[before] - total,), part) if -1 in part else part for part in parts]
    return [(*shape[:before], *part, *shape[before + 1 :]) for part in filled]
