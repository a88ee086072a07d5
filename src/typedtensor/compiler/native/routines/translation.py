"""From a routine's Python source to LLVM's language.

The subset: assignment, `if`, `while`, `for` over a `range`, `break`, `return`, integer arithmetic, comparisons, `and`,
`or`, `not`, and calls by position. Every value is a `words.Word`. `//` rounds towards zero, and `is` is `==`.
"""

import ast
import builtins
import functools
import inspect
import itertools
import sys
import types
from collections.abc import Callable, Container, Mapping
from typing import Any, Final

from typedtensor.compiler.native.routines import c_api
from typedtensor.compiler.native.routines.words import FIELDS, Field, stack_words

_ARITHMETIC: Final = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.FloorDiv: "sdiv"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.LShift: "shl", ast.RShift: "lshr"},
}
_COMPARISONS: Final = {
    **{ast.Eq: "eq", ast.Is: "eq", ast.NotEq: "ne", ast.IsNot: "ne"},
    **{ast.Lt: "slt", ast.LtE: "sle", ast.Gt: "sgt", ast.GtE: "sge"},
}
_EXTERNAL_RESULTS: Final = {None: "void", "CInt": "i32"}
_MOST_INLINED_LINES: Final = 8


class Module:
    """A function and all that it calls, less those whose symbols are `compiled` already.

    `bindings` take the place of the globals with those names.
    """

    def __init__(self, root: Callable[..., Any], bindings: Mapping[str, object], compiled: Container[str]) -> None:
        self.bindings, self._compiled = bindings, compiled
        self.exports: list[str] = []
        self.objects: list[object] = []  # Their addresses are in the code, so they must outlive it.
        self._parts: dict[object, str] = {None: "declare i64 @PyFloat_FromDouble(double)"}
        self._root = root
        self.root_name = self.name_of(root)
        self.text = "\n".join(self._parts.values())

    def name_of(self, function: Any) -> str:
        """The function's symbol. On first use this adds its declaration or definition."""
        is_external = function.__module__ == c_api.__name__
        # The prefix keeps LLVM from taking a function of the C library for the one that it knows.
        name = f"{'c' if is_external else function.__module__.rpartition('.')[2]}.{function.__name__}"
        if function not in self._parts:
            self._parts[function] = ""  # It may call itself.
            exists = is_external or (name in self._compiled and function is not self._root)
            self._parts[function] = self._declaration(function, name) if exists else self._body(function, name)
        return name

    def _declaration(self, function: Any, name: str) -> str:
        return f"declare {_result_type(function)} @{name}({', '.join(['i64'] * function.__code__.co_argcount)})"

    def _body(self, function: Any, name: str) -> str:
        node = _definitions(function.__module__)[function.__name__]
        statements = node.body[1:] if ast.get_docstring(node) else node.body
        parameters = [parameter.arg for parameter in node.args.args]
        body = vars(function).get("instructions") or _Function(self, function, parameters, statements).text
        is_short = not statements or (node.end_lineno or 0) - statements[0].lineno < _MOST_INLINED_LINES
        signature = ", ".join(f"i64 %{parameter}" for parameter in parameters)
        if is_short and function is not self._root:
            return f"define private i64 @{name}({signature}) nounwind alwaysinline {{\n{body}\n}}"
        self.exports.append(name)
        return f"define i64 @{name}({signature}) nounwind {{\n{body}\n}}"


def _result_type(function: Any) -> str:
    is_external = function.__module__ == c_api.__name__
    return _EXTERNAL_RESULTS.get(function.__annotations__["return"], "i64") if is_external else "i64"


@functools.cache
def _definitions(module: str) -> dict[str, ast.FunctionDef]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}


class _Function:
    """The `text` of one function's body. Variables live on the stack, until LLVM moves them to registers."""

    def __init__(self, module: Module, function: Any, parameters: list[str], statements: list[ast.stmt]) -> None:
        self._module = module
        self._globals = vars(builtins) | function.__globals__ | dict(module.bindings)
        self._numbers = itertools.count()
        self._stack: list[str] = []
        self._lines: list[str] = []
        self._loop_ends: list[str] = []
        self._variables = {name: self._reserve(1) for name in function.__code__.co_varnames}
        for name in parameters:
            self._store(f"%{name}", self._variables[name])
        self._block(statements)
        self.text = "\n".join([*self._stack, *self._lines, "ret i64 0"])

    def _block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign([target], value):
                self._store(self._value(value), *self._place(target))
            case ast.AugAssign(target, operator, value):
                self._store(self._value(ast.BinOp(target, operator, value)), *self._place(target))
            case ast.Expr(value):
                self._value(value)
            case ast.Return(value):
                self._leave(f"ret i64 {self._value(value) if value else 0}")
            case ast.Break():
                self._leave(f"br label %{self._loop_ends[-1]}")
            case ast.If(test, body, otherwise):
                self._choose(self._value(test), lambda: self._block(body), lambda: self._block(otherwise))
            case ast.While(test, body, []):
                self._loop(lambda: self._value(test), body)
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), [count]), body, []):
                self._count(self._variables[name], self._value(count), body)
            case _:
                raise SyntaxError(f"A routine cannot hold `{ast.unparse(node)}`")

    def _count(self, variable: str, count: str, body: list[ast.stmt]) -> None:
        def advance() -> str:
            position = self._emit(f"add i64 {self._load(variable)}, 1")
            self._store(position, variable)
            return self._compare("slt", position, count)

        self._store("-1", variable)
        self._loop(advance, body)

    def _loop(self, test: Callable[[], str], body: list[ast.stmt]) -> None:
        head, inside, end = self._labels(3)
        self._lines += [f"br label %{head}", f"{head}:"]
        self._branch(test(), inside, end)
        self._loop_ends.append(end)
        self._block(body)
        self._loop_ends.pop()
        self._lines += [f"br label %{head}", f"{end}:"]

    def _choose(self, test: str, if_true: Callable[[], None], if_false: Callable[[], None]) -> None:
        yes, no, end = self._labels(3)
        self._branch(test, yes, no)
        if_true()
        self._lines += [f"br label %{end}", f"{no}:"]
        if_false()
        self._lines += [f"br label %{end}", f"{end}:"]

    def _either(self, test: str, if_true: ast.expr | str, if_false: ast.expr | str) -> str:
        """The value of one of two expressions, of which only that one is evaluated."""
        result = self._reserve(1)

        def take(arm: ast.expr | str) -> None:
            self._store(arm if isinstance(arm, str) else self._value(arm), result)

        self._choose(test, lambda: take(if_true), lambda: take(if_false))
        return self._load(result)

    def _value(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(value):
                return self._constant(value)
            case ast.Name() | ast.Attribute() if self._is_global(node):
                return self._constant(self._global(node))
            case ast.Attribute(owner, name) if FIELDS[name].bits is None:
                return self._emit(f"add i64 {self._value(owner)}, {FIELDS[name].offset}")
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return self._load(*self._place(node))
            case ast.BinOp(left, operator, right):
                return self._emit(f"{_ARITHMETIC[type(operator)]} i64 {self._value(left)}, {self._value(right)}")
            case ast.UnaryOp(ast.USub(), operand):
                return self._emit(f"sub i64 0, {self._value(operand)}")
            case ast.UnaryOp(ast.Not(), operand):
                return self._compare("eq", self._value(operand), "0")
            case ast.Compare(left, operators, rights):
                # Unlike Python, this evaluates all the operands of a chain.
                operands = itertools.pairwise(map(self._value, [left, *rights]))
                tests = [self._compare(_COMPARISONS[type(op)], *next(operands)) for op in operators]
                return functools.reduce(lambda first, second: self._emit(f"and i64 {first}, {second}"), tests)
            case ast.BoolOp(operator, [first, *others]):
                value, rest = self._value(first), ast.BoolOp(operator, others) if others[1:] else others[0]
                return self._either(value, *((rest, value) if isinstance(operator, ast.And) else (value, rest)))
            case ast.IfExp(test, if_true, if_false):
                return self._either(self._value(test), if_true, if_false)
            case ast.Call(function, arguments, []):
                return self._call(self._global(function), [self._value(argument) for argument in arguments])
        raise SyntaxError(f"A routine cannot hold `{ast.unparse(node)}`")

    def _call(self, function: Any, arguments: list[str]) -> str:
        if function is stack_words:
            return self._emit(f"ptrtoint ptr {self._reserve(int(arguments[0]))} to i64")
        if len(arguments) != function.__code__.co_argcount:
            raise SyntaxError(f"{function.__name__} takes {function.__code__.co_argcount} arguments")
        result = _result_type(function)
        call = f"call {result} @{self._module.name_of(function)}({', '.join(f'i64 {each}' for each in arguments)})"
        if result == "void":
            self._lines.append(call)
            return "0"
        return self._emit(call) if result == "i64" else self._emit(f"sext i32 {self._emit(call)} to i64")

    def _is_global(self, node: ast.expr) -> bool:
        """Whether this is a global name, or an attribute of a module."""
        if isinstance(node, ast.Attribute):
            return self._is_global(node.value) and isinstance(self._global(node.value), types.ModuleType)
        return isinstance(node, ast.Name) and node.id not in self._variables

    def _global(self, node: Any) -> Any:
        return (
            getattr(self._global(node.value), node.attr) if isinstance(node, ast.Attribute) else self._globals[node.id]
        )

    def _constant(self, value: object) -> str:
        if isinstance(value, int):
            return str(int(value))
        # CPython interns the names of attributes and keywords, so their addresses can be compared.
        self._module.objects.append(sys.intern(value) if isinstance(value, str) else value)
        return str(id(self._module.objects[-1]))

    def _place(self, node: ast.expr) -> tuple[str, int]:
        """The pointer to what can be assigned to, and its width in bits."""
        match node:
            case ast.Name(name):
                return self._variables[name], 64
            case ast.Attribute(owner, name):
                field = FIELDS[name]
                address = self._emit(f"add i64 {self._value(owner)}, {field.offset}")
            case ast.Subscript(owner, index):
                field = Field(0)
                address = self._value(ast.BinOp(owner, ast.Add(), ast.BinOp(index, ast.Mult(), ast.Constant(8))))
            case _:
                raise SyntaxError(f"A routine cannot assign to `{ast.unparse(node)}`")
        return self._emit(f"inttoptr i64 {address} to ptr"), field.bits or 64

    # NumPy's elements need not be aligned.
    def _load(self, pointer: str, bits: int = 64) -> str:
        value = self._emit(f"load i{bits}, ptr {pointer}, align 1")
        return value if bits == 64 else self._emit(f"zext i{bits} {value} to i64")

    def _store(self, value: str, pointer: str, bits: int = 64) -> None:
        narrowed = value if bits == 64 else self._emit(f"trunc i64 {value} to i{bits}")
        self._lines.append(f"store i{bits} {narrowed}, ptr {pointer}, align 1")

    def _compare(self, predicate: str, left: str, right: str) -> str:
        return self._emit(f"zext i1 {self._emit(f'icmp {predicate} i64 {left}, {right}')} to i64")

    def _branch(self, test: str, yes: str, no: str) -> None:
        self._lines += [f"br i1 {self._emit(f'icmp ne i64 {test}, 0')}, label %{yes}, label %{no}", f"{yes}:"]

    def _leave(self, terminator: str) -> None:
        self._lines += [terminator, f"{self._labels(1)[0]}:"]

    def _labels(self, count: int) -> list[str]:
        return [f"block.{next(self._numbers)}" for _ in range(count)]

    def _reserve(self, words: int) -> str:
        name = f"%stack.{next(self._numbers)}"
        self._stack.append(f"{name} = alloca [{words} x i64]")
        return name

    def _emit(self, instruction: str) -> str:
        name = f"%value.{next(self._numbers)}"
        self._lines.append(f"{name} = {instruction}")
        return name
