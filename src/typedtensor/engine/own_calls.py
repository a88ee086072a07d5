"""Calling a function that nothing is seen to call, with what its annotations and defaults say of its parameters."""

from typedtensor.engine import contracts
from typedtensor.engine.following import has_contract
from typedtensor.engine.frame import Frame
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.source.scopes import parameters_of
from typedtensor.values.kinds import LOST, Number, Repeated, Untracked, Value
from typedtensor.values.objects import ABSENT, Entries, Function, Instance, Scope


def own_frame(
    frame: Frame, function: Function, receiver: Value = ABSENT, caller: Frame | None = None, rank: int | None = None
) -> Frame:
    """A frame for the function. With a `rank`, each `*Batch` in its signature is that many axes."""
    run, node = frame.run, function.node
    scope = Scope({}, node, function.scope)
    scope.owner = run.heap
    own = type(frame)(run, scope, function, caller, None)
    given: dict[str, Value] = {}
    for parameter in parameters_of(node):
        reasons = (contracts.parameter_reason(function, parameter),) if run.modules.explains else ()
        default = function.defaults.get(parameter.arg)
        is_number = type(default) is Number and default.element == "float64"
        given[parameter.arg] = Untracked(reasons, "number" if is_number else "") if reasons or is_number else LOST
    if node.args.vararg is not None:
        given[node.args.vararg.arg] = Repeated(given[node.args.vararg.arg], UNKNOWN)
    if node.args.kwarg is not None:
        given[node.args.kwarg.arg] = run.new_dict(Entries({}, given[node.args.kwarg.arg]))
    first = next(iter(given), None) if receiver is not ABSENT and (node.args.args or node.args.posonlyargs) else None
    if first is not None:
        given[first] = receiver
    own.given = given
    scope.slots.update(given)
    if has_contract(own, function):
        if caller is not None and type(receiver) is Instance:
            declared = contracts.assumed_values(own, function, receiver)
        else:
            declared = contracts.parameter_values(own, function, rank)
        for name, value in declared.items():
            if name != first and not (type(value) is Untracked and not value.hint and name in given):
                given[name] = value
        scope.slots.update(given)
    if run.docstrings is not None:
        given.update(run.docstrings.parameter_values(own, function, given))
        scope.slots.update(given)
    return own
