"""What the table says of a template: a small stand-in for the plugin, which knows only expressions."""

import ast
import os

import numpy as np

from typedtensor.libraries import find_attribute, find_row
from typedtensor.runtime.describe import describe
from typedtensor.shapes.dims import UNKNOWN, Poly
from typedtensor.values.kinds import SOME_INT, Array, Callback, Items, Repeated, Sizes, Slice

MODULES = {"np": np, "os": os}
_OWNERS = {"np": "numpy", "rng": "numpy.random.Generator", "state": "numpy.random.RandomState"}
_BUILTINS = {"list": "iter", **{name: name for name in ("len", "abs", "int", "float", "complex", "bool")}}
_OPERATORS = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift", ast.BitAnd: "and", ast.BitOr: "or"},
    **{ast.BitXor: "xor", ast.MatMult: "matmul", ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
    **{ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
}


class Lost(Exception):
    """The call cannot be spelled out, so the plugin would not consult the table."""


class Prediction(ast.NodeVisitor):
    """`visit` gives the value of a statement or expression; `rows` collects the names that were looked up."""

    def __init__(self, variables):
        self.variables = variables
        self.rows = set()

    def apply(self, name, *args, find=find_row, **kwargs):
        self.rows.add(name)
        return find(name)(args, kwargs)

    def method(self, name, receiver, *args, **kwargs):
        if not isinstance(receiver, Array):
            return UNKNOWN
        return self.apply(f"numpy.ndarray.{name}", receiver, *args, **kwargs)

    def operator(self, name, left, right):
        if isinstance(left, Array):
            return self.method(f"__{name}__", left, right)
        if isinstance(left, Items) and isinstance(right, int):
            return Items(left.items * right, left.is_list)
        return self.method(f"__r{name}__", right, left) if left is not UNKNOWN else UNKNOWN

    def spread(self, nodes):
        values = []
        for node in nodes:
            value = self.visit(node.value if isinstance(node, ast.Starred) else node)
            if isinstance(node, ast.Starred) and not isinstance(value, Items | Sizes):
                raise Lost
            values += value.items if isinstance(node, ast.Starred) and isinstance(value, Items) else [value]
        return values

    def generic_visit(self, node):
        return describe(eval(ast.unparse(node), dict(MODULES)))

    def visit_Expr(self, node):
        return self.visit(node.value)

    def visit_Name(self, node):
        return self.variables[node.id] if node.id in self.variables else self.generic_visit(node)

    def visit_Lambda(self, node):
        def call(args, kwargs):
            names = [parameter.arg for parameter in node.args.args]
            return Prediction(self.variables | dict(zip(names, args, strict=True))).visit(node.body)

        return Callback(call)

    def visit_List(self, node):
        return Items(tuple(self.spread(node.elts)), is_list=True)

    def visit_Tuple(self, node):
        return Items(tuple(self.spread(node.elts)))

    def visit_Slice(self, node):
        return Slice(*(bound and self.visit(bound) for bound in (node.lower, node.upper, node.step)))

    def visit_BinOp(self, node):
        return self.operator(_OPERATORS[type(node.op)], self.visit(node.left), self.visit(node.right))

    def visit_Compare(self, node):
        return self.method(f"__{_OPERATORS[type(node.ops[0])]}__", *self.spread([node.left, *node.comparators]))

    def visit_UnaryOp(self, node):
        operand = self.visit(node.operand)
        return -operand if isinstance(operand, int) else self.method(f"__{_OPERATORS[type(node.op)]}__", operand)

    def visit_AugAssign(self, node):
        return self.method(f"__i{_OPERATORS[type(node.op)]}__", *self.spread([node.target, node.value]))

    def visit_Assign(self, node):
        return self.method("__setitem__", *self.spread([node.targets[0].value, node.targets[0].slice, node.value]))

    def visit_Attribute(self, node):
        if ast.unparse(node.value) in MODULES:
            value, row = self.generic_visit(node), find_row(f"numpy.{node.attr}")
            return Callback(row) if value is UNKNOWN and row else value
        owner = self.visit(node.value)
        if isinstance(owner, Items):
            return owner.items[owner.names.index(node.attr)]
        return UNKNOWN if owner is UNKNOWN else self.apply(f"numpy.ndarray.{node.attr}", owner, find=find_attribute)

    def visit_Subscript(self, node):
        index, spelled = self.visit(node.slice), ast.unparse(node.value)
        if spelled.startswith("np.") and isinstance(node.value, ast.Attribute):
            return self.apply(f"numpy.{node.value.attr}.__getitem__", index)
        if spelled.endswith(".flat"):
            return self.method("flat.__getitem__", self.visit(node.value.value), index)
        owner = self.visit(node.value)
        if isinstance(owner, Items):
            if isinstance(index, int):
                return owner.items[index]
            return Items(owner.items[index.start : index.stop : index.step])
        if isinstance(owner, Repeated):
            return owner.item
        return self.method("__getitem__", owner, index)

    def visit_Call(self, node):
        args = self.spread(node.args)
        kwargs = {keyword.arg: self.visit(keyword.value) for keyword in node.keywords}
        spelled = ast.unparse(node.func)
        root, _, rest = spelled.partition(".")
        if root in _OWNERS and "(" not in rest:
            return self.apply(f"{_OWNERS[root]}.{rest}", *[UNKNOWN] * (root != "np"), *args, **kwargs)
        if isinstance(node.func, ast.Attribute):
            return self.method(node.func.attr, self.visit(node.func.value), *args, **kwargs)
        if spelled == "range":
            return Repeated(SOME_INT, args[0] if isinstance(args[0], int | Poly) else UNKNOWN)
        if spelled == "divmod":
            return self.operator(spelled, *args)
        return self.method(f"__{_BUILTINS[spelled]}__", *args) if spelled in _BUILTINS else self.generic_visit(node)
