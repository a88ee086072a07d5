"""The check for a reshape that stands where a transpose was meant."""

import ast
from collections.abc import Mapping

from typedtensor.engine.frame import Frame
from typedtensor.engine.results import SHAPE_ORDER
from typedtensor.libraries.description import Library
from typedtensor.libraries.operands import leaves
from typedtensor.shapes.dims import UNKNOWN, Pattern, show
from typedtensor.shapes.reordering import Transposition, meant_transposition
from typedtensor.source.scopes import nodes_in
from typedtensor.values.kinds import Array, Items, Value


def check_order(
    frame: Frame,
    node: ast.AST,
    library: Library,
    name: str,
    args: tuple[Value, ...],
    keywords: Mapping[str, Value],
    result: Array,
) -> None:
    if not args or type(array := args[0]) is not Array or frame.scope.module.is_model:
        return
    options = leaves(Items((*args[1:], *keywords.values())))
    if keywords.get("order", "C") != "C" or any(type(option) is str and option != "C" for option in options):
        return
    meant = meant_transposition(array.shape, result.shape, -1 in options)
    if meant is None or _lays_out_fresh_data(library, node) or _is_skewing(frame, array.shape, result.shape):
        return
    undone = _message(result.shape, array.shape)  # A reshape that undoes a mistake is not a second one.
    if all(failure.message != undone for failure in frame.run.result.failures):
        hint = _repair(array.shape, meant, result.shape, library.layouts[name])
        frame.report(node, SHAPE_ORDER, _message(array.shape, result.shape), hint)


def _message(shape: Pattern, target: Pattern) -> str:
    return f"Reshaping {show(shape)} to {show(target)} scrambles the elements, as it does not move axes"


def _repair(shape: Pattern, meant: Transposition, target: Pattern, permute: str) -> str:
    def reshape(sizes: Pattern) -> str:
        return f"reshape({', '.join('-1' if size is UNKNOWN else str(size) for size in sizes)})"

    steps = [reshape(meant.split)] * (meant.split != shape) + [f"{permute}{meant.order}"]
    return f"{'.'.join(steps + [reshape(target)] * (meant.transposed != target))} would move them"


def _is_skewing(frame: Frame, shape: Pattern, target: Pattern) -> bool:
    """Whether two neighbouring sizes are exchanged so as to drop some first rows, as for relative positions."""
    moved = [axis for axis, (old, new) in enumerate(zip(shape, target, strict=False)) if old != new]
    if len(shape) != len(target) or len(moved) != 2 or moved[1] != moved[0] + 1:
        return False
    simple = [part for part in frame.info.statements if isinstance(part, (ast.Assign, ast.Return))]
    simple.sort(key=lambda part: part.lineno)
    if frame.statement not in simple:
        return False
    place = simple.index(frame.statement)
    nearby = (part for statement in simple[max(place - 1, 0) : place + 2] for part in nodes_in(statement))
    return any(type(part) is ast.Slice and part.lower is not None and part.upper is None for part in nearby)


def _lays_out_fresh_data(library: Library, node: ast.AST) -> bool:
    """Whether the operand is made on the spot, with elements whose order means nothing yet."""
    while type(node) is ast.Call:
        called = getattr(node.func, "attr", getattr(node.func, "id", ""))
        if called in library.fills:
            return True
        receiver = getattr(node.func, "value", None)
        node = node.args[0] if node.args and type(receiver) is not ast.Call else receiver or node.func
    return False
