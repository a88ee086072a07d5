"""The slips that people make in array code, as edits of one expression in a program."""

import ast
import copy
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

Slip = Callable[[ast.expr], Iterator[ast.expr]]

REDUCTIONS = {"sum", "mean", "max", "min", "std", "var", "prod", "any", "all", "argmax", "argmin", "cumsum"}
STACKS = {"hstack": "vstack", "vstack": "hstack", "column_stack": "vstack", "dstack": "stack", "c_": "r_"}
TAKE_SIZES = {"zeros", "ones", "empty", "full", "reshape", "tile", "random", "normal", "standard_normal", "uniform"}
TAKE_NO_SIZES = {"range", "print", "super", "isinstance", "len"}
AXIS_FLAGS = {"keepdims", "keepdim", "batch_first"}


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


def elementwise_product(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
        yield ast.BinOp(node.left, ast.Mult(), node.right)


def swapped_indices(node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.Subscript(array, ast.Tuple([row, column])):
            yield ast.Subscript(array, ast.Tuple([column, row]))


def wrong_arguments(call: ast.Call) -> Iterator[tuple[ast.expr, str]]:
    """A number that is one off, one argument's name for another's, a flipped flag, or a pattern out of order."""
    names = sorted({ast.unparse(argument) for argument in call.args if isinstance(argument, ast.Name | ast.Attribute)})
    for argument in [*call.args, *(keyword.value for keyword in call.keywords)]:
        parts = [argument.left, argument.right] if isinstance(argument, ast.BinOp) else [argument]
        for part in argument.elts if isinstance(argument, ast.Tuple) else parts:
            text = ast.unparse(part)
            if re.fullmatch(r"-?\d+", text):
                yield part, str(int(text) + (-1 if text.startswith("-") else 1))
            elif text in names and len(names) > 1:
                yield part, names[names.index(text) - 1]
            elif isinstance(part, ast.Constant) and isinstance(part.value, str) and "->" in part.value:
                inputs, _, output = part.value.partition("->")
                axes = re.findall(r"\([^)]*\)|\S+", output)
                yield part, repr(f"{inputs}-> {' '.join([*axes[:-2], *reversed(axes[-2:])])}")
    for keyword in call.keywords:
        if keyword.arg in AXIS_FLAGS and ast.unparse(keyword.value) == "True":
            yield keyword.value, "False"


def token_slips(tree: ast.AST) -> Iterator[tuple[ast.expr, str]]:
    """Slips of about one token, which suit any array library: each node, with the text that takes its place."""
    for node in ast.walk(tree):
        if isinstance(node, ast.expr):
            for slip in (lost_transpose, swapped_operands, elementwise_product, swapped_indices):
                yield from ((node, f"({ast.unparse(new)})") for new in slip(node))
        if isinstance(node, ast.Call) and ast.unparse(node.func) not in TAKE_NO_SIZES:
            yield from wrong_arguments(node)
