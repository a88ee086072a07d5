"""The rows of einops. Those whose names start with an underscore are not einops's own, and serve the models."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Final

from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.elements import ElementRule, counted, promoted, same
from typedtensor.libraries.generalise import size_value
from typedtensor.libraries.operands import as_items, as_size, leaves
from typedtensor.libraries.readers import read_data, read_operands, read_shape, read_size
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes import regrouping
from typedtensor.shapes.axis_patterns import ELLIPSIS, Side, parse_packing, parse_side, split_at_arrow
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Dim, Dims, Pattern, product
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import Array, Family, Items, Repeated, Value

_SIZES: Final = "_sizes"
"""The parameter that gathers the keywords which give the sizes of axes. No axis can have this name."""
_REDUCTIONS: Final[dict[Value, ElementRule]] = {
    **dict.fromkeys(("min", "max", "mean"), same),
    **dict.fromkeys(("sum", "prod"), counted),
    **dict.fromkeys(("any", "all"), "bool"),
}


def _given(sizes: Value, case: Case) -> dict[str, Dim]:
    pairs = [pair.items for pair in as_items(sizes) or () if isinstance(pair, Items)]
    given = {str(name): read_size(size, case) for name, size in pairs}
    return {name: UNKNOWN if isinstance(size, int) and size < 0 else size for name, size in given.items()}


def _operand(tensor: Value, pattern: str, case: Case) -> Dims:
    """The shape of an array, or of a list of them once it is stacked."""
    if isinstance(tensor, (Items, Repeated)) and not tensor.is_list:
        raise Unreadable
    case.reach(len(pattern.partition("->")[0].replace("(", " (").replace(")", ") ").split()))
    return read_data(tensor, case)


def _transform(operation: str, tensor: Value, pattern: str, sizes: Value, case: Case) -> Dims:
    return regrouping.transform(_operand(tensor, pattern, case), pattern, operation, _given(sizes, case))


def _reduce(tensor: Value, pattern: str, reduction: Value, sizes: Value, case: Case) -> Dims:
    return _transform(_operation(reduction, pattern), tensor, pattern, sizes, case)


def _operation(reduction: Value, pattern: str) -> str:
    if reduction in ("rearrange", "repeat", "mix"):
        return str(reduction)
    if isinstance(reduction, str) and reduction not in _REDUCTIONS:
        names = ", ".join(f'"{name}"' for name in _REDUCTIONS)
        raise ShapeError(f'Cannot reduce by "{pattern}": "{reduction}" is none of {names}')
    return "reduce"


def _checked(pattern: str, operation: Value, sizes: Value, case: Case) -> str:
    """The pattern of a layer, which is read when the layer is made."""
    regrouping.read_transform(pattern, _operation(operation, pattern), _given(sizes, case))
    return pattern


def _weight_axes(text: str) -> list[str]:
    with regrouping.attempting(f'make a weight of "{text}"'):
        return parse_side(text).names


def _weight_shape(text: str, sizes: Value, case: Case) -> Items:
    given = _given(sizes, case)
    for name in _weight_axes(text):
        if name not in given:
            raise ShapeError(f'Cannot make a weight of "{text}": the size of {name} is not given')
    return Items(tuple(size_value(given[name]) for name in _weight_axes(text)))


def _bias_shape(pattern: str, text: str, sizes: Value, case: Case) -> Items:
    """It broadcasts against the output before that has its axes merged."""
    given, named = _given(sizes, case), _weight_axes(text)
    output = [name for name in regrouping.read_transform(pattern, "mix", given)[1].names if name != ELLIPSIS]
    return Items(tuple(size_value(given.get(name, UNKNOWN)) if name in named else 1 for name in output))


def _mix(tensor: Value, pattern: str, weight: str, sizes: Value, case: Case) -> Dims:
    return regrouping.mix(_operand(tensor, pattern, case), pattern, _weight_axes(weight), _given(sizes, case))


def _named_sizes(tensor: Value, pattern: str, case: Case) -> Items:
    sizes = regrouping.named_sizes(_operand(tensor, pattern, case), pattern)
    return Items(tuple(Items((name, size_value(size))) for name, size in sizes.items()))


def _einsum(tensors: Value, pattern: str, case: Case, is_torch: bool) -> Dims:
    """Unknown operands are given the ranks in the pattern, or several of them would make too many cases."""
    sides, operands = regrouping.read_einsum(pattern)[0], as_items(tensors) or ()
    shapes = []
    for place, operand in enumerate(operands):
        side = sides[min(place, len(sides) - 1)]
        case.reach(len(side.groups))
        is_unknown = not isinstance(operand, Array) or operand.shape == (ANY_AXES,)
        shapes.append(case.expand(_shape_of(side, {})) if is_unknown else read_data(operand, case))
    return regrouping.einsum_by_words(pattern, shapes, sums_ellipsis=is_torch)


def _pack(tensors: Value, pattern: str, case: Case) -> Result:
    case.reach(len(pattern.split()))
    shapes = read_operands(tensors, case)
    if not shapes:
        raise Unreadable
    packed, starred = regrouping.pack(shapes, pattern)
    return [packed, Items(tuple(Items(tuple(map(size_value, shape))) for shape in starred), is_list=True)]


def _unpack(tensor: Value, packed_shapes: Value, pattern: str, case: Case) -> Result:
    parts = as_items(packed_shapes)
    if parts is None:
        raise Unreadable
    return regrouping.unpack(_operand(tensor, pattern, case), [read_shape(part, case) for part in parts], pattern)


@functools.cache
def _in_family(row: Row, family: Family, element: ElementRule) -> Row:
    return dataclasses.replace(row, family=family, element=element)


def _family_of(operands: Value) -> Family | None:
    parts = (leaf.item if isinstance(leaf, Repeated) else leaf for leaf in leaves(operands))
    family = next((part.family for part in parts if isinstance(part, Array)), None)
    return Family.TENSOR if family is Family.UNIT_VECTOR else family


def _function(
    signature: str, rule: Callable[..., Result], element: ElementRule = same, is_list: bool = False
) -> AnyRow:
    """A row whose result is of the family of its first argument. Where that is not known, it only finds errors."""
    row = Row(signature, rule, takes_case=True, is_list=is_list)

    def call(args: tuple[Value, ...], keywords: Mapping[str, Value]) -> Value:
        names = [parameter.name for parameter in row.parameters.all]
        if _SIZES in names:
            # A name that a positional argument has taken is free for an axis.
            own = {name: value for name, value in keywords.items() if name in names[len(args) :]}
            keywords = own | {_SIZES: Items(tuple(Items(pair) for pair in keywords.items() if pair[0] not in own))}
        given = row.parameters.bind(args, keywords)
        if given is None:
            return UNKNOWN
        family = _family_of(given[names[0]])
        made = _REDUCTIONS.get(given["reduction"]) if "reduction" in given else element
        result = _in_family(row, family or Family.NDARRAY, made)(args, keywords)
        return UNKNOWN if family is None and any(isinstance(leaf, Array) for leaf in leaves(result)) else result

    return call


_EINSUMS: Final = {
    is_torch: _function("tensors: contents, pattern: text", functools.partial(_einsum, is_torch=is_torch), promoted)
    for is_torch in (False, True)
}


def _call_einsum(args: tuple[Value, ...], keywords: Mapping[str, Value]) -> Value:
    tensors = Items(args[:-1])
    return _EINSUMS[_family_of(tensors) is not Family.NDARRAY]((tensors, *args[-1:]), keywords)


def _as_numpy(args: tuple[Value, ...], keywords: Mapping[str, Value]) -> Value:
    tensor = args[0] if args else keywords.get("tensor")
    return Array(tensor.shape, tensor.element) if isinstance(tensor, Array) else Array((ANY_AXES,))


_TRANSFORM: Final = f"tensor: content, pattern: text, {_SIZES}: value"
ROWS: Final[dict[str, AnyRow]] = {
    "rearrange": _function(_TRANSFORM, functools.partial(_transform, "rearrange")),
    "repeat": _function(_TRANSFORM, functools.partial(_transform, "repeat")),
    "reduce": _function(f"tensor: content, pattern: text, reduction: value, {_SIZES}: value", _reduce),
    "einsum": _call_einsum,
    "pack": _function("tensors: contents, pattern: text", _pack, promoted),
    "unpack": _function("tensor: content, packed_shapes: value, pattern: text", _unpack, is_list=True),
    "asnumpy": _as_numpy,
    "_checked": _function(f"_pattern: text, _operation: value, {_SIZES}: value", _checked),
    "_weight_shape": _function(f"_axes: text, {_SIZES}: value", _weight_shape),
    "_bias_shape": _function(f"_pattern: text, _axes: text, {_SIZES}: value", _bias_shape),
    "_mix": _function(f"_input: content, _pattern: text, _weight: text, {_SIZES}: value", _mix),
    "_named_sizes": _function("tensor: content, pattern: text", _named_sizes),
}


def _shape_of(side: Side, keywords: Mapping[str, Value]) -> Pattern:
    """What one side of a pattern says of a shape by itself."""
    sizes = [
        product(part if isinstance(part, int) else as_size(keywords.get(part)) for part in group)
        for group in side.groups
    ]
    return (*sizes[: len(side.head)], *[ANY_AXES] * side.has_ellipsis, *sizes[len(side.head) :])


def operand_shapes(name: str, args: tuple[Value, ...], keywords: Mapping[str, Value]) -> list[Pattern]:
    """What the pattern of a call says of the shapes of its first arguments."""
    pattern = keywords.get("pattern", next((value for value in args if isinstance(value, str)), None))
    if not isinstance(pattern, str):
        return []
    try:
        if name in ("einops.rearrange", "einops.reduce", "einops.repeat"):
            return [_shape_of(parse_side(split_at_arrow(pattern)[0]), keywords)]
        if name == "einops.einsum":
            return [_shape_of(side, {}) for side in regrouping.read_einsum(pattern)[0]]
        if name == "einops.unpack":
            return [(UNKNOWN,) * (sum(parse_packing(pattern)) + 1)]
    except ShapeError:
        return []  # The row reports it.
    return []
