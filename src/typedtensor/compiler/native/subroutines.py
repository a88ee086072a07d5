"""Subroutines as machine code: a translation to LLVM of the small part of Python that they are written in.

A variable keeps the type of its first value: `int`, `float` or `bool`. Nothing converts between them. Loops run over
`range` upwards. Subroutines may call one another, and read the numbers of their module.
"""

import ast
import functools
import inspect
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from typedtensor.compiler.native import layout
from typedtensor.compiler.native.jit import Library, simplified
from typedtensor.compiler.native.llvm_text import Block, literal
from typedtensor.compiler.scalar_ops import OPS
from typedtensor.compiler.subroutines import arrays, systems
from typedtensor.compiler.subroutines.subroutine import Floats, Integers

_TYPES: dict[object, str] = {int: "i64", float: "double", bool: "i1", Floats: "ptr", Integers: "ptr"}
_BINARY = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
_COMPARISONS = {ast.Lt: "lt", ast.LtE: "le", ast.Eq: "eq", ast.NotEq: "ne", ast.Gt: "lt", ast.GtE: "le"}
_ONLY_MOVE = (arrays.gather, arrays.take)
"""Vectorising these would take longer than it could save."""


class _Value(NamedTuple):
    type: str
    text: str

    def __str__(self) -> str:
        return f"{self.type} {self.text}"


def subroutine_call(function: Callable[..., bool], arrays: Sequence[str], sizes: Sequence[int | str]) -> str:
    """The instruction that calls a subroutine, which is compiled once for all sizes. The caller holds `LOCK`."""
    arguments = [*(f"ptr {array}" for array in arrays), *(f"i64 {size}" for size in sizes)]
    return f"call i1 {layout.pointer(_address(function))}({', '.join(arguments)})"


@functools.cache
def _address(function: Callable[..., bool]) -> int:
    name = function.__name__
    if function is systems.matmul:
        source = Path(__file__).with_name("matmul.ll").read_text()
    elif name in arrays.ELEMENTWISE:
        template = Template(Path(__file__).with_name("elementwise.ll").read_text())
        source = template.substitute(NAME=name, INSTRUCTION=OPS[name].on_floats)
    elif function in _ONLY_MOVE:
        source = simplified(_translated(function))
    else:
        return Library(_translated(function), [name], {}, optimise=True).addresses[name]
    return Library(source, [name], {}).addresses[name]


def _translated(function: Callable[..., bool]) -> str:
    """A subroutine and all that it calls."""
    texts: dict[Callable[..., Any], str] = {}
    pending = [function]
    while pending:
        if (current := pending.pop()) not in texts:
            translation = _Translation(current, "" if current is function else "internal")
            texts[current] = translation.text
            pending += translation.callees
    return "".join(texts.values())


class _Translation(Block):
    """The `text` of one function. Its variables live on the stack until LLVM's optimiser moves them to registers."""

    def __init__(self, function: Callable[..., Any], linkage: str) -> None:
        super().__init__()
        self.callees: list[Callable[..., Any]] = []
        self._globals, self._hints = function.__globals__, inspect.get_annotations(function)
        self._variables: dict[str, str] = {}
        self._loop_exits: list[str] = []
        parameters = []
        for name in inspect.signature(function).parameters:
            kind = _TYPES[self._hints[name]]
            parameters.append(f"{kind} {'noalias ' * (kind == 'ptr')}%{name}.given")
            self._assign(ast.Name(name), _Value(kind, f"%{name}.given"))
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
        assert isinstance(definition, ast.FunctionDef)
        self._run(definition.body[bool(ast.get_docstring(definition)) :])
        header = f"define {linkage} {_TYPES[self._hints['return']]} @{function.__name__}({', '.join(parameters)}) {{"
        stack = [f"  %{name}.at = alloca {kind}" for name, kind in self._variables.items()]
        self.text = "\n".join([header, *stack, *self.lines, "  unreachable", "}", ""])

    def _run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            match statement:
                case ast.Assign(targets=[target], value=value):
                    self._assign(target, self._value(value))
                case ast.AugAssign(target=target, op=op, value=value):
                    self._assign(target, self._value(ast.BinOp(target, op, value)))
                case ast.Expr(value=value):
                    self._value(value)
                case ast.Return(value=ast.expr() as value):
                    self._leave(f"ret {self._value(value)}")
                case ast.Break():
                    self._leave(f"br label %{self._loop_exits[-1]}")
                case ast.If(test=test, body=body, orelse=orelse):
                    self._branch(self._value(test), lambda: self._run(body), lambda: self._run(orelse))
                case ast.For(target=target, iter=ast.Call(func=ast.Name(id="range"), args=bounds), body=body):
                    self._loop(target, [_Value("i64", "0"), *map(self._value, bounds)][-2:], body)
                case _:
                    raise SyntaxError(f"A subroutine cannot contain {ast.unparse(statement)}")

    def _leave(self, terminator: str) -> None:
        self.do(terminator)
        self.start(self.label())

    def _branch(self, test: _Value, *arms: Callable[[], object]) -> None:
        labels, end = [self.label() for _ in arms], self.label()
        self.do(f"br {test}, label %{labels[0]}, label %{labels[1]}")
        for label, arm in zip(labels, arms, strict=True):
            self.start(label)
            arm()
            self.do(f"br label %{end}")
        self.start(end)

    def _loop(self, target: ast.expr, bounds: list[_Value], body: list[ast.stmt]) -> None:
        head, inside, end = self.label(), self.label(), self.label()
        self._assign(target, bounds[0])
        self.do(f"br label %{head}")
        self.start(head)
        index = self._value(target)
        self.do(f"br i1 {self.emit(f'icmp slt {index}, {bounds[1].text}')}, label %{inside}, label %{end}")
        self.start(inside)
        self._loop_exits.append(end)
        self._run(body)
        self._loop_exits.pop()
        self._assign(target, _Value("i64", self.emit(f"add nsw {index}, 1")))
        self.do(f"br label %{head}")
        self.start(end)

    def _assign(self, target: ast.expr, value: _Value) -> None:
        if isinstance(target, ast.Name):
            self._variables.setdefault(target.id, value.type)
        kind, address = self._location(target)
        assert kind == value.type, ast.unparse(target)
        self.do(f"store {value}, ptr {address}, align 1")

    def _location(self, target: ast.expr) -> tuple[str, str]:
        if isinstance(target, ast.Name):
            return self._variables[target.id], f"%{target.id}.at"
        assert isinstance(target, ast.Subscript) and isinstance(target.value, ast.Name)
        kind = "double" if self._hints[target.value.id] == Floats else "i64"
        array, index = self._value(target.value), self._value(target.slice)
        return kind, self.emit(f"getelementptr inbounds {kind}, {array}, {index}")

    def _value(self, expression: ast.expr) -> _Value:
        if not any(isinstance(part, ast.Name) and part.id in self._variables for part in ast.walk(expression)):
            number = eval(ast.unparse(expression), self._globals)
            return _Value(_TYPES[type(number)], literal(number))
        match expression:
            case ast.Name() | ast.Subscript():
                kind, address = self._location(expression)
                return _Value(kind, self.emit(f"load {kind}, ptr {address}, align 1"))
            case ast.BinOp(left=left, op=op, right=right):
                return self._operation(_BINARY[type(op)], left, right)
            case ast.Compare(left=left, ops=[comparison], comparators=[right]):
                operands = (right, left) if isinstance(comparison, ast.Gt | ast.GtE) else (left, right)
                return self._operation(_COMPARISONS[type(comparison)], *operands)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._operation("neg", operand)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self._operation("xor", operand, ast.Constant(True))
            case ast.BoolOp(op=ast.And(), values=[first, *others]):
                return self._choice(first, _joined(ast.And(), others), ast.Constant(False))
            case ast.BoolOp(op=ast.Or(), values=[first, *others]):
                return self._choice(first, ast.Constant(True), _joined(ast.Or(), others))
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return self._choice(test, body, orelse)
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._operation(name, *arguments) if name in OPS else self._call(name, arguments)
        raise SyntaxError(f"A subroutine cannot contain {ast.unparse(expression)}")

    def _operation(self, op: str, *operands: ast.expr) -> _Value:
        values = [self._value(operand) for operand in operands]
        kind = values[0].type
        return _Value("i1" if OPS[op].compares else kind, self.operation(op, kind, [value.text for value in values]))

    def _choice(self, test: ast.expr, *choices: ast.expr) -> _Value:
        chosen = ast.Name(self.label())
        self._branch(self._value(test), *(lambda c=c: self._assign(chosen, self._value(c)) for c in choices))
        return self._value(chosen)

    def _call(self, name: str, arguments: list[ast.expr]) -> _Value:
        self.callees.append(callee := self._globals[name])
        kind = _TYPES[inspect.get_annotations(callee)["return"]]
        return _Value(kind, self.emit(f"call {kind} @{name}({', '.join(str(self._value(a)) for a in arguments)})"))


def _joined(op: ast.boolop, values: list[ast.expr]) -> ast.expr:
    return values[0] if len(values) == 1 else ast.BoolOp(op, values)
