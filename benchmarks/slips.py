"""The slips that people make in array code, as edits of one expression in a program."""

import ast
import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

Slip = Callable[[ast.expr], Iterator[ast.expr]]

REDUCTIONS = {"sum", "mean", "max", "min", "std", "var", "prod", "any", "all", "argmax", "argmin", "cumsum"}
STACKS = {"hstack": "vstack", "vstack": "hstack", "column_stack": "vstack", "dstack": "stack", "c_": "r_"}
TAKE_SIZES = {"zeros", "ones", "empty", "full", "reshape", "tile", "random", "normal", "standard_normal", "uniform"}


@dataclass(frozen=True)
class Mutant:
    """A program with one slip, on the same lines as the original."""

    kind: str
    line: int
    before: str
    after: str
    source: str


def called_name(node: ast.Call) -> str:
    """The last part of the callee's name: `sum` for both `np.sum(x)` and `x.sum()`."""
    return ast.unparse(node.func).rpartition(".")[2]


def lost_transpose(node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.Attribute(array, "T"):
            yield array
        case ast.Call(ast.Attribute(array, "transpose" | "swapaxes")) if ast.unparse(array) not in ("np", "numpy"):
            yield array


def lost_keepdims(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.Call) and any(keyword.arg == "keepdims" for keyword in node.keywords):
        yield ast.Call(node.func, node.args, [keyword for keyword in node.keywords if keyword.arg != "keepdims"])


def wrong_axis(node: ast.expr) -> Iterator[ast.expr]:
    if not isinstance(node, ast.Call):
        return
    axes = [keyword.value for keyword in node.keywords if keyword.arg == "axis"]
    if called_name(node) in REDUCTIONS:
        axes += node.args[-1:]
    for axis in axes:
        if (written := ast.unparse(axis)).lstrip("-").isdigit():
            wrong = ast.Constant({0: 1, -1: 0}.get(int(written), int(written) - 1))
            # Seeding deepcopy's memo makes it put the wrong axis in place of the right one.
            yield copy.deepcopy(node, {id(axis): wrong})


def swapped_operands(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
        yield ast.BinOp(node.right, node.op, node.left)


def lost_new_axis(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Tuple):
        kept = [item for item in node.slice.elts if not ast.unparse(item).endswith(("None", "newaxis"))]
        if len(kept) < len(node.slice.elts):
            yield ast.Subscript(node.value, ast.Tuple(kept))


def neighbours_swapped(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    for at, (first, second) in enumerate(pairwise(items)):
        if ast.dump(first) != ast.dump(second):
            yield [*items[:at], second, first, *items[at + 2 :]]


def swapped_sizes(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.Call) and called_name(node) in TAKE_SIZES:
        for argument in [*node.args, *(keyword.value for keyword in node.keywords)]:
            if isinstance(argument, ast.Tuple):
                for sizes in neighbours_swapped(argument.elts):
                    yield copy.deepcopy(node, {id(argument): ast.Tuple(sizes)})


def swapped_arguments(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.Call):
        for arguments in neighbours_swapped(node.args):
            yield ast.Call(node.func, arguments, node.keywords)


def wrong_stack(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.Attribute) and node.attr in STACKS:
        yield ast.Attribute(node.value, STACKS[node.attr])


SLIPS: tuple[Slip, ...] = (
    lost_transpose,
    lost_keepdims,
    wrong_axis,
    swapped_operands,
    lost_new_axis,
    swapped_sizes,
    swapped_arguments,
    wrong_stack,
)


def function_expressions(tree: ast.Module) -> Iterator[ast.expr]:
    """The expressions in functions and classes. The script at the end only drives them, on known sizes."""
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            yield from (node for node in ast.walk(statement) if isinstance(node, ast.expr))


def replaced(source: str, node: ast.expr, text: str) -> str:
    """Put `text` in the place of `node`, padded so that no later line moves."""
    assert node.end_lineno is not None
    lines = source.encode().splitlines(keepends=True)  # columns count bytes
    head = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
    tail = lines[node.end_lineno - 1][node.end_col_offset :] + b"".join(lines[node.end_lineno :])
    padding = "\n" * (node.end_lineno - node.lineno)
    return f"{head.decode()}({text}{padding}){tail.decode()}"


def mutants(source: str) -> Iterator[Mutant]:
    """Every program that is one slip away from `source`."""
    for node in function_expressions(ast.parse(source)):
        for slip in SLIPS:
            for text in map(ast.unparse, slip(node)):
                kind = slip.__name__.replace("_", " ")
                yield Mutant(kind, node.lineno, ast.unparse(node), text, replaced(source, node, text))
