"""What can be told of a loop from its syntax."""

from mypy.nodes import (
    AssignmentExpr,
    Block,
    BreakStmt,
    CallExpr,
    ContinueStmt,
    ExpressionStmt,
    ForStmt,
    MemberExpr,
    RaiseStmt,
    ReturnStmt,
    Var,
    WhileStmt,
)
from mypy.server.subexpr import get_subexpressions

from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.state import State
from typedtensor.plugin.flow.survey import targets_of, variable_of, walk
from typedtensor.plugin.lattice import holds_mutables, length_of
from typedtensor.shapes.dims import UNKNOWN, Dim
from typedtensor.values.kinds import Items, Repeated


def can_leave_early(body: Block) -> bool:
    return any(isinstance(statement, (BreakStmt, ContinueStmt, ReturnStmt, RaiseStmt)) for statement in walk(body.body))


def _changed_by(loop: ForStmt | WhileStmt, state: State) -> list[Var]:
    """The variables that are known before a loop, and that it may change."""
    parts = get_subexpressions(loop)
    assigned = {variable_of(target) for statement in walk([loop]) for target in targets_of(statement)}
    assigned.update(variable_of(part.target) for part in parts if isinstance(part, AssignmentExpr))
    return [
        variable
        for variable in {variable_of(part) for part in parts} | assigned
        if variable is not None
        and (value := state.variables.get(variable, UNKNOWN)) is not UNKNOWN
        and (variable in assigned or holds_mutables(value))
    ]


def is_stable(frame: Frame, loop: ForStmt | WhileStmt, head: State, widened: State | None) -> bool:
    """Whether `head` holds at the start of every round: by a rehearsal's result, or because nothing can change it."""
    if widened is None:
        return not head.attributes and not frame.survey.reshapes and not _changed_by(loop, head)
    return head.attributes == widened.attributes and all(
        (now := widened.variables[variable]) is value or now == value for variable, value in head.variables.items()
    )


def havoc(loop: ForStmt | WhileStmt, head: State) -> State:
    """A state that holds in every round, as it knows nothing of what the loop changes."""
    state = head.copy()
    state.variables.update(dict.fromkeys(_changed_by(loop, head), UNKNOWN))
    state.attributes = {}
    return state


def add_appended(frame: Frame, body: Block, before: State, rounds: Dim) -> None:
    """After a loop that appends to a list once in each round, and does nothing else to it, its length is known."""
    uses = None
    for statement in body.body:
        call = statement.expr if isinstance(statement, ExpressionStmt) else None
        if isinstance(call, CallExpr) and isinstance(call.callee, MemberExpr) and call.callee.name == "append":
            uses = uses or [variable_of(part) for part in get_subexpressions(body)]
            variable = variable_of(call.callee.expr)
            if variable is not None and uses.count(variable) == 1:
                old, new = before.variables.get(variable), frame.state.variables.get(variable)
                if isinstance(old, (Items, Repeated)) and isinstance(new, Repeated):
                    frame.bind(variable, Repeated(new.item, length_of(old) + rounds, is_list=True))
