"""Taking back those of mypy's own errors that the engine shows to be wrong, or reports itself.

mypy compares shapes as nested types. It cannot do arithmetic, follow a guard or let a variable change shape, and
NumPy's stubs often give it the wrong shape. So a failed comparison is made again with what the engine knows of each
value. Where the engine knows too little, the types are the same as before, and the error stays.
"""

import enum
import functools
from typing import Final

from mypy.maptype import map_instance_to_supertype
from mypy.nodes import (
    AssignmentStmt,
    CallExpr,
    Context,
    Expression,
    FuncDef,
    IfStmt,
    IndexExpr,
    MatchStmt,
    MemberExpr,
    NameExpr,
    RefExpr,
    ReturnStmt,
    Statement,
    Var,
)
from mypy.subtypes import find_member, is_subtype
from mypy.types import FunctionLike, Instance, Overloaded, Type, get_proper_type
from mypy.typevars import fill_typevars

from typedtensor.plugin import names
from typedtensor.plugin.bodies import Body, is_declared, store_key
from typedtensor.plugin.comparisons import Flow, Invocation, Locator
from typedtensor.plugin.corrected_types import CorrectedTypes
from typedtensor.plugin.internals import markers
from typedtensor.plugin.internals.checker import get_subexpressions
from typedtensor.plugin.internals.messages import Message, code_of, is_failed_comparison, is_failed_unpacking
from typedtensor.plugin.module import Module
from typedtensor.plugin.syntax import functions_of, source_of
from typedtensor.plugin.types.annotations import canonical
from typedtensor.plugin.types.parameters import holds_shapes, parts, states_sizes
from typedtensor.plugin.types.refining import read_tensor
from typedtensor.plugin.types.sizes import ANY, is_instance
from typedtensor.plugin.values import has_known_axes, has_known_sizes
from typedtensor.plugin.widen_variables import has_exact_sizes, without_sizes
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import Array, Number

_CODES: Final = {
    *("assignment", "return-value", "arg-type", "call-overload", "operator", "index", "type-var", "var-annotated"),
    *("list-item", "dict-item", "typeddict-item", "no-any-return", "override"),
}
_CONTAINER_MODULES: Final = ("builtins", "collections")
_MADE_FOR_EACH_CALL: Final = ("dataclasses.replace", "attr.evolve", "attrs.evolve")
"""The functions whose signature mypy works out from their first argument."""


class _Verdict(enum.Enum):
    """On one of the comparisons that an error may have come from."""

    PASSED = enum.auto()
    MISTAKEN = enum.auto()
    STANDS = enum.auto()


def is_mistaken(module: Module, error: Message) -> bool:
    code = code_of(error)
    if code == "unreachable":
        return error.column == markers.COLUMN
    if code == "misc" and is_failed_unpacking(error):
        return module.findings.fails_within(error)
    if error.severity != "error" or not (code in _CODES or (code == "misc" and is_failed_comparison(error))):
        return False
    found = module.statements_at(error.line, error.column)
    return any(_Review(module, body, statement, error).is_mistaken() for body, statement in found)


class _Review:
    def __init__(self, module: Module, body: Body, statement: Statement, error: Message) -> None:
        self._module, self._findings, self._body = module, module.findings, body
        self._statement, self._error, self._code = statement, error, code_of(error)
        self._types = CorrectedTypes(module, body)

    def is_mistaken(self) -> bool:
        statement = self._statement
        if self._code == "var-annotated":
            return isinstance(statement, AssignmentStmt) and isinstance(self._findings.value(statement.rvalue), Array)
        if self._code == "override":
            return any(map(self._overrides_once_simplified, functions_of(statement)))
        if self._code == "no-any-return":
            return isinstance(statement, ReturnStmt) and statement.expr is not None and self._is_known(statement.expr)
        if self._code in ("misc", "index", "operator", "call-overload") and self._findings.fails_at(self._error):
            return True
        found = list(Locator(self._module, self._body, statement, self._error).comparisons())
        verdicts = {self._flow(c) if isinstance(c, Flow) else self._invocation(c, len(found) == 1) for c in found}
        return _Verdict.MISTAKEN in verdicts and _Verdict.STANDS not in verdicts

    def _is_known(self, result: Expression) -> bool:
        """Whether a result that is `Any` to mypy was checked by the engine, or lost to a mistake that it reports."""
        function, signature, value = self._body.function, self._body.signature, self._findings.value(result)
        if function is None or signature is None or not states_sizes(signature):
            return False
        if value is UNKNOWN:
            return self._findings.fails_between(function.line, result.line) or self._is_ruled_out
        declared = self._body.returned_type or ANY
        if isinstance(value, Number) or (isinstance(value, Array) and not value.shape):
            scalar = self._module.elements.of_tensor(value.element)
            return scalar is not None and is_subtype(scalar, declared)
        return isinstance(value, Array) and holds_shapes(declared)

    def _is_excused(self, node: Context) -> bool:
        """Whether shapes do not matter at a node: one mistake gives one error, and code that cannot run gives none."""
        findings, function = self._findings, self._body.function
        if findings.fails_within(node):
            return True
        if findings.was_run(node):
            is_array = (
                isinstance(node, Expression)
                and isinstance(typ := self._types.own(node), Instance)
                and states_sizes(typ)
            )
            is_lost = is_array and findings.value(node) is UNKNOWN
            return is_lost and function is not None and findings.fails_between(function.line, node.line)
        return self._is_ruled_out

    @functools.cached_property
    def _is_ruled_out(self) -> bool:
        """Whether the engine did not run the statement, and had tested a shape before it."""
        if any(map(self._findings.was_run, get_subexpressions(self._statement))):
            return False
        earlier = (each for each in self._body.statements if each.line < self._statement.line)
        tests = (
            each.expr[0] if isinstance(each, IfStmt) else each.subject
            for each in earlier
            if isinstance(each, (IfStmt, MatchStmt))
        )
        return any(self._module.is_measured(test, self._body) for test in tests)

    def _overrides_once_simplified(self, method: FuncDef) -> bool:
        """Whether a method fits those it overrides, given that `Add[L[2], L[1]]` in a base class is `L[3]`."""
        this = fill_typevars(method.info) if method.info else None
        if not isinstance(this, Instance):
            return False
        owners = [map_instance_to_supertype(this, base) for base in this.type.mro if method.name in base.names]
        stated = [find_member(method.name, owner, this) or ANY for owner in owners]
        own, *inherited = [canonical(typ, self._module.checker.modules) for typ in stated]
        has_arithmetic = any(
            is_instance(part, name) for typ in stated for part in parts(typ) for name in names.ARITHMETIC
        )
        return has_arithmetic and all(is_subtype(own, typ, ignore_pos_arg_names=True) for typ in inherited)

    def _flow(self, flow: Flow) -> _Verdict:
        types, (source, expected, target) = self._types, flow
        if is_subtype(types.own(source), expected):
            return _Verdict.PASSED
        if self._is_excused(source) or (target and self._findings.fails_within(target)):
            fits = is_subtype(types.shapeless(source), self._body.erase(expected))
        else:
            fits = types.fits(source, expected)
        return _Verdict.MISTAKEN if fits or (target and self._may_rebind(target, source, expected)) else _Verdict.STANDS

    def _may_rebind(self, target: Expression, source: Expression, first: Type) -> bool:
        """Whether a variable may go from the type of its first value to one that has other sizes."""
        variable, new = self._variable(target), self._types.corrected(source)
        if variable is None or not self._body.may_change_shape(variable) or not self._is_followed(source):
            return False
        if all(read_tensor(typ, self._module.elements) for typ in (new, first)):
            return True
        return is_subtype(without_sizes(new, self._body), without_sizes(first, self._body))

    def _variable(self, target: Expression) -> Var | None:
        owner = self._module.checker.type_of(receiver) if (receiver := getattr(target, "expr", None)) else None
        symbol = owner.type.get(getattr(target, "name", "")) if isinstance(owner, Instance) else None
        return symbol.node if symbol and isinstance(symbol.node, Var) else self._body.variable(target)

    def _is_followed(self, value: Expression) -> bool:
        """Whether the engine goes on checking a value for which mypy's type will be wrong, or never reaches it."""
        if not self._findings.was_run(value):
            return True
        typ, known = self._types.own(value), self._findings.value(value)
        return not states_sizes(typ) or has_exact_sizes(typ) or isinstance(known, Array) or has_known_sizes(known)

    def _invocation(self, invocation: Invocation, is_only_one: bool) -> _Verdict:
        call = invocation.node if isinstance(invocation.node, CallExpr) else None
        own = [self._callee_type(invocation), *map(self._types.own, invocation.arguments)]
        corrected = self._corrected_operands(invocation, own)
        # The result has the type that was wanted of it, which mypy may have held the arguments to.
        is_about_argument = invocation.has_failed or self._code in ("arg-type", "return-value")
        wanted = self._types.own(call) if call and is_about_argument else None
        still_wanted: Type | None = wanted
        if call and wanted and states_sizes(wanted) and self._gives(call, wanted):
            still_wanted = self._body.erase(wanted)

        def is_accepted(operands: list[Type], result: Type | None) -> bool:
            return self._module.checker.accepts(operands[0], invocation.method, operands[1:], call, result)

        if invocation.has_failed:
            is_checked = self._is_excused(invocation.node) or self._is_computed_by_row(invocation, own[0])
            return _Verdict.MISTAKEN if is_checked and is_accepted(corrected, still_wanted) else _Verdict.STANDS
        if still_wanted is wanted and list(map(get_proper_type, own)) == list(map(get_proper_type, corrected)):
            # Trying NumPy's long lists of overloads again is slow, and most errors have nothing to do with shapes.
            return _Verdict.PASSED if not is_only_one and is_accepted(own, wanted) else _Verdict.STANDS
        if not is_accepted(corrected, still_wanted):
            return _Verdict.STANDS
        is_mistaken = not is_accepted(own, wanted) or (is_only_one and self._is_blamed_for_inner_call(invocation))
        return _Verdict.MISTAKEN if is_mistaken else _Verdict.PASSED

    def _is_blamed_for_inner_call(self, invocation: Invocation) -> bool:
        """mypy 1.18 finds no overload for a call if one inside its arguments fails, here by mistake."""
        if self._code != "arg-type" or not isinstance(get_proper_type(self._callee_type(invocation)), Overloaded):
            return False
        calls = (part for each in invocation.arguments for part in get_subexpressions(each) if type(part) is CallExpr)
        verdicts = {self._invocation(Invocation(call, call.callee, None, call.args, False), False) for call in calls}
        return _Verdict.MISTAKEN in verdicts and _Verdict.STANDS not in verdicts

    def _corrected_operands(self, invocation: Invocation, own: list[Type]) -> list[Type]:
        """The types of the callee or receiver, and then of the arguments."""
        types, (node, callee, method, arguments, _) = self._types, invocation
        if self._is_inferred_container(callee) and all(map(self._is_followed, arguments)):
            return [without_sizes(typ, self._body) for typ in (own[0], *map(types.corrected, arguments))]
        if self._findings.fails_within(node) or self._is_ruled_out:
            return [self._body.erase(own[0]), *map(types.shapeless, arguments)]
        if self._is_computed_by_row(invocation, own[0]):
            return [self._body.erase(own[0]) if method else own[0], *map(types.shapeless, arguments)]
        given = (
            types.shapeless(each) if types.was_compared(each) or self._is_excused(each) else types.corrected(each)
            for each in arguments
        )
        return [types.corrected(callee) if method else own[0], *given]

    def _gives(self, call: CallExpr, wanted: Type) -> bool:
        """Whether the engine has the last word on the shape of a call's result."""
        types = self._types
        return self._is_excused(call) or (types.is_covered(call) and types.fits(call, wanted))

    def _callee_type(self, invocation: Invocation) -> Type:
        """As it was before the call: mypy keeps a function's type with its variables solved."""
        callee = invocation.callee
        if invocation.method is not None or getattr(callee, "fullname", "") in _MADE_FOR_EACH_CALL:
            return self._types.own(callee)
        if (variable := self._body.variable(callee)) is not None:
            declared = get_proper_type(variable.type)
            return declared if isinstance(declared, (FunctionLike, Instance)) else self._types.own(callee)
        is_definition = isinstance(callee, (RefExpr, IndexExpr))
        return self._module.checker.unsolved_type_of(callee) if is_definition else self._types.own(callee)

    def _is_computed_by_row(self, invocation: Invocation, callee: Type) -> bool:
        """Whether this is one of NumPy's operations, and the engine knows what comes of it."""
        is_numpy = is_instance(callee, names.NDARRAY) or getattr(invocation.callee, "fullname", "").startswith("numpy.")
        return is_numpy and has_known_axes(self._findings.value(invocation.node))

    def _is_inferred_container(self, receiver: Expression) -> bool:
        """Whether this is a list or the like that has the type of its first item only because it was the first."""
        variable, typ = self._variable(receiver), self._types.own(receiver)
        if variable is None or is_declared(variable) or not isinstance(receiver, (NameExpr, MemberExpr)):
            return False
        key = store_key(receiver)
        sources = [source_of(*store) for store in self._body.stores.get(key) or self._module.stores.get(key) or ()]
        is_container = isinstance(typ, Instance) and typ.type.module_name in _CONTAINER_MODULES
        return is_container and not any(isinstance(source, RefExpr) for source in sources)
