"""Concrete calls drawn from the templates, and what the runtime, the table and NumPy each make of one."""

import ast
import random
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import typedtensor as tt
from tests.tensors.drawing import Draw
from typedtensor.libraries import find_attribute, find_row
from typedtensor.runtime.describe import describe
from typedtensor.runtime.tensors import elementwise
from typedtensor.values.kinds import Array, Family

_OPERATORS = {
    **{"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow", "@": "matmul"},
    **{"&": "and", "|": "or", "^": "xor", "<<": "lshift", ">>": "rshift"},
}
_COMPARISONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
_UNARY_OPERATORS = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}


def _ufuncs(inputs):
    names = [name for name in tt.__all__ if name.islower() and hasattr(elementwise, name) and name != "reciprocal"]
    return [name for name in names if getattr(getattr(np, name), "nin", name in ("real", "imag")) == inputs]


_FAMILIES = {
    "{operator}": [symbol for symbol in _OPERATORS if symbol != "@"],
    "{comparison}": list(_COMPARISONS),
    "{unary}": _ufuncs(1),
    "{binary}": _ufuncs(2),
    "{reduction}": ["sum", "prod", "max", "min", "mean", "var", "std", "all", "any"],
    "{search}": ["argmax", "argmin"],
}


def _templates():
    for line in Path(__file__).with_name("templates.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            field = next((field for field in _FAMILIES if field in line), None)
            yield from [line.replace(field, member) for member in _FAMILIES[field]] if field else [line]


TEMPLATES = list(dict.fromkeys(_templates()))


@dataclass
class Call:
    """An expression on tensors, the same on arrays, and the arrays that their names stand for."""

    text: str
    oracle: str
    arrays: dict

    def __str__(self):
        operands = ", ".join(f"{name}: {array.dtype}{list(array.shape)}" for name, array in self.arrays.items())
        return f"{self.text} with {operands}"

    def run(self):
        """The runtime's result, or its exception."""
        return _outcome(self.text, self._names())

    def expected(self):
        """NumPy's."""
        return _outcome(self.oracle, {**_ORACLE_NAMES, **self.arrays})

    def predicted(self):
        """The row's."""
        name, args, kwargs = self.row_call()
        names = self._names()
        values = [_described(eval(argument, names)) for argument in args]
        keywords = {key: _described(eval(argument, names)) for key, argument in kwargs.items()}
        try:
            return (find_row(name) or find_attribute(name))(tuple(values), keywords)
        except tt.ShapeError as error:
            return error

    def row_call(self):
        """The name of the row, and the text of its arguments."""
        name, args, keywords = _dissect(ast.parse(self.text, mode="eval").body)
        # Written as an index, an argument may hold slices.
        texts = [ast.unparse(ast.Subscript(ast.Name("np.s_"), argument)) for argument in args]
        return f"typedtensor.{name}", texts, {keyword.arg: ast.unparse(keyword.value) for keyword in keywords}

    def _names(self):
        names = {"tt": tt, "np": np} | {name: tt.tensor(array) for name, array in self.arrays.items()}
        if "Declared" in self.text:
            names["Declared"] = tt.Tensor[tt.Shape[*(tt.L[size] for size in self.arrays["a"].shape)], float]
        return names


def calls(template, count):
    """Seeded calls of a template."""
    rng = random.Random(template)
    text, _, oracle = template.partition(" => ")
    for _ in range(count):
        draw = Draw(rng)
        constants = draw.constants()
        arrays = {name: draw.operand(name) for name in dict.fromkeys(re.findall(r"(?<![.{\w\"])[a-z]+\b", template))}
        arrays = {name: array for name, array in arrays.items() if array is not None}
        if "Declared" in text:
            arrays = {name: array.real.astype(float) for name, array in arrays.items()}
        yield Call(text.format(**constants), (oracle or text).format(**constants), arrays)


def _outcome(text, names):
    with warnings.catch_warnings(action="ignore"):
        try:
            return eval(text, names)
        except (ValueError, IndexError, TypeError, ArithmeticError) as error:
            return error


def _described(value):
    if isinstance(value, tt.Elems):
        return Array((len(value),), describe(tt.tensor(value[:1])).element if value else None, Family.ELEMS)
    if getattr(value, "__origin__", None) is tt.Tensor:
        return Array(tuple(size.__args__[0] for size in value.__args__[0].__args__), "float64", Family.TENSOR)
    return describe(value)


def _dissect(node):
    match node:
        case ast.Attribute(receiver, name):
            return f"Tensor.{name}", [receiver], []
        case ast.Subscript(receiver, index):
            return f"{_class_of(receiver)}.__getitem__", [receiver, index], []
        case ast.UnaryOp(operator, operand):
            return f"Tensor.__{_UNARY_OPERATORS[type(operator)]}__", [operand], []
        case ast.BinOp(left, _, right):
            symbol = ast.unparse(ast.BinOp(ast.Name("x"), node.op, ast.Name("y"))).split()[1]
            return _binary(_OPERATORS[symbol], left, right)
        case ast.Compare(left, _, [right]):
            return f"Tensor.__{_COMPARISONS[ast.unparse(node).split()[1]]}__", [left, right], []
        case ast.Call(ast.Name("divmod"), [left, right]):
            return _binary("divmod", left, right)
        case ast.Call(ast.Name("Declared"), args):
            return "Tensor.__new__", [node.func, *args], []
        case ast.Call(ast.Name(builtin), args):
            return f"{_class_of(args[0])}.__{builtin}__", args, []
        case ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(receiver, "at"), index), name), args):
            return f"Tensor.at.{name}", [receiver, index, *args], []
        case ast.Call(function, args, keywords) if ast.unparse(function).startswith("tt."):
            return ast.unparse(function).removeprefix("tt."), args, keywords
        case ast.Call(ast.Attribute(receiver, name), args, keywords):
            return f"Tensor.{name}", [receiver, *args], keywords
    raise AssertionError(ast.unparse(node))


def _binary(name, left, right):
    if isinstance(left, ast.Name):
        return f"Tensor.__{name}__", [left, right], []
    return f"Tensor.__r{name}__", [right, left], []


def _class_of(receiver):
    return "Tensor" if isinstance(receiver, ast.Name) else "Elems"


def _need(condition, result=True):
    """Where tensors are stricter than NumPy."""
    if not condition:
        raise ValueError("refused")
    return result


def _assigned(array, index, value):
    copy = array.copy()
    copy[index] = value
    return copy


def _added(array, index, value):
    total = array.astype(int if array.dtype == bool else array.dtype)
    np.add.at(total, index, _assigned(np.array(total[index]), ..., value))
    return total


def _least_squares(matrix, right):
    solution, residuals, rank, singular_values = np.linalg.lstsq(matrix, right)
    return solution, residuals, int(rank), singular_values


def _block_diagonal(*blocks):
    first, second = (np.atleast_2d(_need(np.ndim(block) <= 2, block)) for block in blocks)
    corner = np.zeros((len(first), second.shape[1]), bool)
    return np.block([[first, corner], [np.zeros((len(second), first.shape[1]), bool), second]])


def _exactly(source, floats):
    return np.rint(floats).astype(int)[()] if source.dtype.kind in "biu" else floats


def _without(array, row, column):
    return np.delete(np.delete(array, row, -2), column, -1)


_ORACLE_NAMES = {"tt": np, "np": np, "need": _need, "assigned": _assigned, "exactly": _exactly, "without": _without}
_ORACLE_NAMES |= {"added": _added, "least_squares": _least_squares, "block_diagonal": _block_diagonal}
