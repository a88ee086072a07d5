"""The expressions directly inside a statement or another expression, in the order of their evaluation."""

from collections.abc import Iterable, Iterator
from typing import Final

from mypy import nodes
from mypy.nodes import CallExpr, Context, Expression, IndexExpr, LambdaExpr, OpExpr, TempNode

_FIELDS: Final[dict[type, tuple[str, ...]]] = {
    **dict.fromkeys((nodes.ListExpr, nodes.TupleExpr, nodes.SetExpr, nodes.DictExpr), ("items",)),
    **dict.fromkeys((nodes.ListComprehension, nodes.SetComprehension), ("generator",)),
    **dict.fromkeys(
        (
            *(nodes.MemberExpr, nodes.StarExpr, nodes.UnaryExpr, nodes.CastExpr, nodes.AssertTypeExpr),
            *(nodes.RevealExpr, nodes.AwaitExpr, nodes.YieldExpr, nodes.YieldFromExpr),
            *(nodes.ExpressionStmt, nodes.ReturnStmt, nodes.RaiseStmt, nodes.IfStmt, nodes.WhileStmt),
            *(nodes.ForStmt, nodes.WithStmt),
        ),
        ("expr",),
    ),
    nodes.CallExpr: ("callee", "args"),
    nodes.IndexExpr: ("base", "index"),
    nodes.SliceExpr: ("begin_index", "end_index", "stride"),
    nodes.OpExpr: ("left", "right"),
    nodes.ComparisonExpr: ("operands",),
    nodes.ConditionalExpr: ("cond", "if_expr", "else_expr"),
    nodes.AssignmentExpr: ("value",),
    nodes.GeneratorExpr: ("condlists", "left_expr"),
    nodes.DictionaryComprehension: ("condlists", "key", "value"),
    nodes.AssignmentStmt: ("rvalue",),
    nodes.OperatorAssignmentStmt: ("lvalue", "rvalue"),
    nodes.AssertStmt: ("expr", "msg"),
    nodes.MatchStmt: ("subject", "guards"),
}


def parts_of(node: Context) -> list[Expression]:
    """Left out are the targets of assignments, the sequences of comprehensions, and whatever spells a type."""
    if isinstance(node, CallExpr | IndexExpr | OpExpr) and node.analyzed is not None:
        return parts_of(node.analyzed)
    if isinstance(node, LambdaExpr):
        return [node.expr()]
    return list(_flattened(getattr(node, field) for field in _FIELDS.get(type(node), ())))


def _flattened(items: Iterable[object]) -> Iterator[Expression]:
    for item in items:
        if isinstance(item, list | tuple):
            yield from _flattened(item)
        elif isinstance(item, Expression) and not isinstance(item, TempNode):
            yield item
