"""The opt-in check for a column `(N, 1)` that meets a flat `(N,)` and silently gives `(N, N)`."""

import ast

from typedtensor.engine.frame import Frame
from typedtensor.engine.results import SHAPE_BROADCAST
from typedtensor.libraries.description import AnyRow, Library
from typedtensor.shapes.dims import UNKNOWN, Dims, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import Array, Value


def check_broadcast(
    frame: Frame, node: ast.AST, library: Library, row: AnyRow, operands: tuple[Value, ...], result: Array
) -> None:
    first, second = operands
    if not (isinstance(first, Array) and isinstance(second, Array)):
        return
    flat, column = sorted((first, second), key=lambda array: len(array.shape))
    if len(flat.shape) != 1 or flat.shape[0] in (1, UNKNOWN) or column.shape != (*flat.shape, 1):
        return
    if result.shape != flat.shape * 2 or not _broadcasts(row, first, second):
        return
    if not any(_inserts_axis(library, part) for part in ast.walk(_operand(node, 0 if column is first else 1))):
        frame.report(
            node,
            SHAPE_BROADCAST,
            f"Broadcasting {show(first.shape)} with {show(second.shape)} gives {show(result.shape)}",
            f"Indexing the column with [:, 0] would give {show(flat.shape)}",
        )


def _operand(node: ast.AST, place: int) -> ast.AST:
    if type(node) is ast.BinOp:
        return (node.left, node.right)[place]
    return node.args[place] if type(node) is ast.Call and len(node.args) == 2 else node


def _broadcasts(row: AnyRow, first: Array, second: Array) -> bool:
    """Whether this is an elementwise operation, and not one such as `outer` that pairs all elements on purpose."""

    def sample(array: Array, shape: Dims) -> Array:
        return Array(shape, array.element, array.family)

    try:
        result = row((sample(first, (2, 1, 4)), sample(second, (3, 4))), {})
    except ShapeError:
        return False
    return isinstance(result, Array) and result.shape == (2, 3, 4)


def _inserts_axis(library: Library, part: ast.AST) -> bool:
    if type(part) is ast.Subscript:
        indices = part.slice.elts if type(part.slice) is ast.Tuple else [part.slice]
        return any(ast.unparse(index).rpartition(".")[2] in ("None", "newaxis") for index in indices)
    if type(part) is ast.Call:
        name = getattr(part.func, "attr", getattr(part.func, "id", ""))
        return name in library.inserts_axis or any(given.arg in ("keepdims", "keepdim") for given in part.keywords)
    return False
