"""A function's source, cut into statements that can each be run, and run again, by themselves.

Each piece is compiled as a closure over the function's variables, with the lines and columns of the original.
"""

import __future__

import ast
import copy
import dis
import functools
import inspect
import linecache
import types
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Definition = ast.FunctionDef | ast.Lambda

RESULT, ITEM = "<result>", "<item>"
"""Variables that no source can name: what the function returns, and the next item of a loop."""
MERGED, TRUTH, BLOCK, NESTED, ITSELF = HOOKS = ("<merged>", "<truth>", "<block>", "<nested>", "<itself>")
"""Variables for the interpreter's functions, which the pieces call."""

_FUTURE_FLAGS = __future__.annotations.compiler_flag
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


@dataclass(eq=False)
class Piece:
    """A statement without branches and loops of its own, or the head of one that has. It may return a jump's name."""

    loads: set[str]
    code: types.CodeType = field(init=False)


@dataclass(eq=False)
class Statement:
    """`kind` is "if", "while", "for", "raise" or "simple". `head` runs it, or gives its condition or its iterable."""

    kind: str
    line: int
    head: Piece
    body: list["Statement"] = field(default_factory=list)
    orelse: list["Statement"] = field(default_factory=list)
    target: Piece | None = None


@functools.lru_cache(maxsize=512)
def _body_of(code: types.CodeType, _file: str) -> "Body | None":
    source = "".join(linecache.getlines(code.co_filename))
    try:
        found = _find_definition(code, source)
        return found and Body(*found, code)
    except (SyntaxError, ValueError):
        return None


def body_of(function: types.FunctionType) -> "Body | None":
    """The pieces of a function. None for a generator, and unless its source can be read and gives its very code."""
    code = function.__code__
    return None if code.co_flags & _SUSPENDS else _body_of(code, code.co_filename)


@functools.lru_cache(maxsize=8)
def _parsed(source: str) -> ast.Module:
    return ast.parse(source)


@functools.lru_cache(maxsize=8)
def _compiled(source: str, only: int | None, flags: int) -> list[types.CodeType]:
    module = _parsed(source) if only is None else ast.Module([_parsed(source).body[only]], [])
    return list(nested_code(compile(module, "", "exec", flags, dont_inherit=True)))


def nested_code(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from nested_code(constant)


def _find_definition(code: types.CodeType, source: str) -> tuple[Definition, str] | None:
    """The definition and the name of the class around it. A notebook compiles each statement of a cell alone."""
    for index, statement in enumerate(_parsed(source).body):
        found = [pair for pair in _definitions(statement, "") if _defines(pair[0], code)]
        if len(found) == 1:
            flags = code.co_flags & _FUTURE_FLAGS
            return found[0] if any(code in _compiled(source, only, flags) for only in (None, index)) else None
    return None


def _definitions(node: ast.AST, class_name: str) -> Iterator[tuple[Definition, str]]:
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        yield node, class_name
    for child in ast.iter_child_nodes(node):
        yield from _definitions(child, node.name if isinstance(node, ast.ClassDef) else class_name)


def _defines(node: Definition, code: types.CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        return (node.name, min([node.lineno, *(part.lineno for part in node.decorator_list)])) == (
            code.co_name,
            code.co_firstlineno,
        )
    if (code.co_name, code.co_firstlineno) != ("<lambda>", node.lineno):
        return False
    # Of several lambdas on one line, the one whose body has the extent of the code's instructions.
    spans = [span for span in code.co_positions() if None not in span and any(span[2:])]
    body = node.body
    return (body.lineno, body.end_lineno, body.col_offset, body.end_col_offset) in spans


class Body:
    """The `statements` of a function, and the `variables` that they share. `binder` gives its `parameters`."""

    def __init__(self, definition: Definition, class_name: str, code: types.CodeType) -> None:
        global_names = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
        own = [name for name in dict.fromkeys(code.co_varnames + code.co_cellvars) if name not in global_names]
        self.variables = [*own, RESULT, ITEM, *HOOKS]
        self.private = [name for name in own if name not in code.co_cellvars]  # which no closure can see
        self.blocks: list[list[Statement]] = []  # the insides of `with`, `try` and `match`
        self._nested: list[ast.FunctionDef] = []
        self._nested_bodies: dict[int, Body] = {}
        self._class_name, self.file = class_name, code.co_filename
        self._names = {*self.variables, *code.co_freevars}
        self._pieces: list[tuple[Piece, ast.FunctionDef]] = []

        arguments = copy.deepcopy(definition.args)
        arguments.defaults, arguments.kw_defaults = [], [None] * len(arguments.kwonlyargs)
        parameters = [*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
        for parameter in filter(None, parameters):
            parameter.annotation = None
        self.parameters = [self._mangled(parameter.arg) for parameter in filter(None, parameters)]
        self._first_parameter = self.parameters[0] if self.parameters and "__class__" in code.co_freevars else None
        listed = ast.Tuple([_name(name) for name in self.parameters], ast.Load())
        self.binder = self._piece([ast.Return(listed)], definition, arguments)

        if isinstance(definition, ast.Lambda):
            self.statements = self._block([ast.copy_location(ast.Return(definition.body), definition.body)])
        else:
            self.statements = self._block(definition.body)
        self._compile(code)

    def nested_body(self, index: int, code: types.CodeType) -> "Body | None":
        """The pieces of a function that this one defines."""
        if index not in self._nested_bodies and not code.co_flags & _SUSPENDS:
            self._nested_bodies[index] = Body(self._nested[index], self._class_name, code)
        return self._nested_bodies.get(index)

    def _mangled(self, name: str) -> str:
        is_private = name.startswith("__") and not name.endswith("__") and self._class_name.strip("_")
        return f"_{self._class_name.lstrip('_')}{name}" if is_private else name

    def _block(self, nodes: list[ast.stmt]) -> list[Statement]:
        return [self._statement(node) for node in nodes if not isinstance(node, ast.Global | ast.Nonlocal | ast.Pass)]

    def _statement(self, node: ast.stmt) -> Statement:
        if isinstance(node, ast.If | ast.While):
            # The piece merges the paths of the test itself, once they have been reduced to bools.
            test = _call(TRUTH, _Expressions(self._first_parameter).generic_visit(copy.deepcopy(node.test)))
            head, kind = self._piece([ast.Return(test)], node.test), "if" if isinstance(node, ast.If) else "while"
            return Statement(kind, node.lineno, head, self._block(node.body), self._block(node.orelse))
        if isinstance(node, ast.For):
            head = self._piece([ast.Return(self._expression(node.iter))], node.iter)
            target = self._piece([ast.Assign([self._expression(node.target)], _name(ITEM))], node.target)
            return Statement("for", node.lineno, head, self._block(node.body), self._block(node.orelse), target)
        kind = "raise" if isinstance(node, ast.Raise) else "simple"
        return Statement(kind, node.lineno, self._piece(self._simple(node), node))

    def _simple(self, node: ast.stmt) -> list[ast.stmt]:
        match node:
            case ast.Return(value=value):
                result = ast.Assign([_name(RESULT, ast.Store())], self._expression(value or ast.Constant(None)))
                return [result, ast.Return(ast.Constant("return"))]
            case ast.Break() | ast.Continue():
                return [ast.Return(ast.Constant(type(node).__name__.lower()))]
            case ast.AnnAssign(target=target, value=value):  # which Python allows only for a function's own variables
                return [self._expression(ast.Assign([target], value)) if value else ast.Pass()]
            case ast.FunctionDef():
                self._nested.append(node)
                node = copy.copy(node)
                node.decorator_list = [*node.decorator_list, _call(NESTED, ast.Constant(len(self._nested) - 1))]
                return [node]
            case ast.With() | ast.Try() | ast.Match():
                return [self._with_blocks(node)]
        return [self._expression(node)]

    def _with_blocks(self, node: Any) -> Any:
        """Python runs the statement, and calls back for each block inside it."""
        node = copy.copy(node)
        for name, value in ast.iter_fields(node):
            if name in ("body", "orelse", "finalbody") and value:
                statements = self._block(value)
                self.blocks.append(statements)
                jump = ast.NamedExpr(_name("<jump>", ast.Store()), _call(BLOCK, ast.Constant(len(self.blocks) - 1)))
                setattr(node, name, [ast.If(jump, [ast.Return(_name("<jump>"))], [])])
            elif name in ("handlers", "cases"):
                setattr(node, name, [self._with_blocks(part) for part in value])
        return node

    def _expression(self, node: ast.AST) -> Any:
        return _Expressions(self._first_parameter).visit(copy.deepcopy(node))

    def _piece(self, body: list[ast.stmt], origin: ast.AST, arguments: ast.arguments | None = None) -> Piece:
        nodes = [node for statement in body for node in ast.walk(statement)]
        mentions = [getattr(node, key, None) for node in nodes for key in ("id", "name", "asname", "rest")]
        names = {self._mangled(name.partition(".")[0]) for name in mentions if isinstance(name, str)} & self._names
        read = [node.target if isinstance(node, ast.AugAssign) else node for node in nodes if not _is_store(node)]
        piece = Piece({self._mangled(node.id) for node in read if isinstance(node, ast.Name)} & self._names)
        declared: list[ast.stmt] = [ast.Nonlocal(sorted(names))] if names and not arguments else []
        function = _function(f"<piece {len(self._pieces)}>", arguments or _parameters([]), declared + body)
        self._pieces.append((piece, ast.fix_missing_locations(ast.copy_location(function, origin))))
        return piece

    def _compile(self, code: types.CodeType) -> None:
        outer: ast.stmt = _function("<outer>", _parameters(sorted(self._names)), [node for _, node in self._pieces])
        if self._class_name:  # for the mangling of private names
            wrapper: Any = ast.parse("class _: pass").body[0]
            wrapper.name, wrapper.body, outer = self._class_name, [outer], wrapper
        module = ast.fix_missing_locations(ast.Module([outer], []))
        compiled = compile(module, self.file, "exec", code.co_flags & _FUTURE_FLAGS, dont_inherit=True)
        by_name = {part.co_name: part for part in nested_code(compiled)}
        for piece, node in self._pieces:
            piece.code = by_name[node.name].replace(co_name=code.co_name, co_qualname=code.co_qualname)


class _Expressions(ast.NodeTransformer):
    """Has each expression that can branch merge its own paths, so that ten of them in a statement are not 1,024."""

    def __init__(self, first_parameter: str | None) -> None:
        self._first_parameter = first_parameter

    def _merged(self, node: ast.expr) -> ast.AST:
        self.generic_visit(node)
        is_plain = (isinstance(node, ast.Compare) and len(node.ops) == 1) or (
            isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.Not)
        )
        if is_plain or any(isinstance(part, ast.NamedExpr | ast.Yield | ast.YieldFrom) for part in ast.walk(node)):
            return node
        return ast.copy_location(_call(MERGED, ast.Lambda(_parameters([]), node)), node)

    visit_IfExp = visit_BoolOp = visit_Compare = visit_UnaryOp = _merged

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, ast.Compare) and any(isinstance(op, ast.Is | ast.IsNot) for op in node.ops):
            operands = [node.left, *node.comparators]
            if not any(isinstance(operand, ast.Constant) for operand in operands):
                operands = [_call(ITSELF, operand) for operand in operands]
                node.left, node.comparators = operands[0], operands[1:]
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and node.func.id == "super" and not node.args and self._first_parameter:
            node.args = [_name("__class__"), _name(self._first_parameter)]
        return self.generic_visit(node)


def _is_store(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)


def _name(name: str, context: ast.expr_context | None = None) -> ast.Name:
    return ast.Name(name, context or ast.Load())


def _call(hook: str, argument: Any) -> ast.Call:
    return ast.Call(_name(hook), [argument], [])


def _parameters(names: list[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def _function(name: str, arguments: ast.arguments, body: list[Any]) -> ast.FunctionDef:
    function = ast.parse("def _(): pass").body[0]  # whose fields differ between versions of Python
    assert isinstance(function, ast.FunctionDef)
    function.name, function.args, function.body = name, arguments, body
    return function
