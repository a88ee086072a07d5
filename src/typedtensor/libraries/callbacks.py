"""Functions as arguments, for the rows whose result is whatever such a function gives."""

import contextlib
from collections.abc import Callable, Mapping

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Unreadable
from typedtensor.libraries.parameters import Parameters
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import Callback, Value


def calling_back(signature: str, rule: Callable[..., Value], otherwise: "AnyRow | None" = None) -> AnyRow:
    """A row whose first parameter is a function. The rule is given its `call`, then the other arguments by name.

    Unlike a `Row` it is not remembered, as a lambda depends on its surroundings, and it is not tried case by case,
    as a lambda reports its own mistakes. A call that the rule cannot read goes to `otherwise`.
    """
    parameters = Parameters(signature)

    def row(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
        given = parameters.bind(args, kwargs) or {}
        function = given.pop(parameters.all[0].name, None)
        if isinstance(function, Callback):
            with contextlib.suppress(Unreadable):
                return rule(function.call, **given)
        return otherwise(args, kwargs) if otherwise else UNKNOWN

    return row
