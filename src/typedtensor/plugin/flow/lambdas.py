"""The bodies of lambdas."""

from collections.abc import Sequence

from mypy.nodes import LambdaExpr
from mypy.server.subexpr import get_subexpressions

from typedtensor.plugin.flow.frame import Frame, evaluates
from typedtensor.plugin.flow.survey import variable_of
from typedtensor.plugin.lattice import without_mutables
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import Value


@evaluates(LambdaExpr)
def _lambda(frame: Frame, function: LambdaExpr) -> Value:
    lambda_result(frame, function, ())
    return UNKNOWN


def lambda_result(frame: Frame, function: LambdaExpr, arguments: Sequence[Value]) -> Value:
    """What a lambda returns when its first parameters have these values."""
    before, failed = frame.state, frame.has_failed
    variables = {variable for part in get_subexpressions(function.body) if (variable := variable_of(part))}
    captured = [variable for variable in variables if variable in before.variables]
    for variable in captured:
        frame.bind(variable, without_mutables(before.variables[variable]))
    frame.state = before.scratch()
    frame.state.counters, frame.state.attributes = {}, {}
    # The body runs later, when a reassigned variable may have any of its values.
    frame.state.variables.update(dict.fromkeys(filter(frame.survey.is_reassigned, captured), UNKNOWN))
    for place, parameter in enumerate(function.arguments):
        is_given = place < len(arguments) and parameter.kind.is_positional()
        frame.state.variables[parameter.variable] = arguments[place] if is_given else UNKNOWN
    result = frame.evaluate(function.expr())
    frame.state = before
    frame.excuse_failures(failed)
    return result
