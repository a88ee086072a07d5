"""The variables of a module or a call, for code that reaches them other than by name."""

from typing import Final

from typedtensor.engine.run import Run
from typedtensor.values.kinds import LOST, External, Value
from typedtensor.values.objects import Class, Function, Import, Module, Scope, TypeVariable

_DEFINITIONS: Final = (Function, Class, Import, Module, External, TypeVariable)


def data_in(scope: Scope) -> dict[str, Value]:
    """The variables that hold data, as opposed to definitions and imports."""
    return {name: value for name, value in scope.slots.items() if type(name) is str and type(value) not in _DEFINITIONS}


def forget_data(run: Run, scope: Scope, may_rebind: bool = True) -> None:
    """Their objects may be changed, and if it `may_rebind`, so may the variables themselves."""
    run.impurities += 1
    run.pure_calls.clear()
    for name, value in data_in(scope).items():
        run.escape(value)
        if may_rebind and not name.startswith("__"):
            run.heap.write(scope, name, LOST)
