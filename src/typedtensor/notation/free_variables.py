"""Turning the variables of a declared type into ones that are to be solved for."""

from collections.abc import Iterable
from typing import Final

from typedtensor.notation import forms
from typedtensor.notation.axis_strings import argument_expression, is_axis_name
from typedtensor.notation.forms import ANYTHING, Declared, ShapeType, SizeType, TypeParameter
from typedtensor.notation.substitution import Bindings
from typedtensor.shapes.dims import Variable, VariadicDim, symbol

_FREE: Final = "'"
"""Ends the scope of a variable that is to be solved for, as the caller may have values that use the same `TypeVar`."""


def free_variables(types: Iterable[Declared], mark: str = _FREE) -> dict[str, Declared]:
    """Bindings that turn each variable of some types into one that a `Conformer` solves for.

    With an empty `mark`, each stands for itself.
    """
    free: dict[str, Declared] = {}
    for part in (part for declared in types for part in forms.parts(declared)):
        for name in forms.own_variables(part):
            if isinstance(part, TypeParameter):
                free[name.scope] = TypeParameter(Variable(name.name, name.scope + mark), part.bound)
            elif isinstance(name, Variable):
                free.setdefault(name.scope, SizeType(symbol(Variable(name.name, name.scope + mark))))
            elif name.name:
                free.setdefault(name.scope, ShapeType((VariadicDim(name.name, name.scope + mark),)))
    return free


def is_free(name: Variable | VariadicDim) -> bool:
    return name.scope.endswith(_FREE)


def new_names(declared: Declared, bindings: Bindings) -> Bindings:
    """Free variables for the names of axes in a type that nothing has bound so far."""
    return {
        scope: free
        for scope, free in free_variables([declared]).items()
        if is_axis_name(scope) and bindings.get(scope, ANYTHING) == ANYTHING and argument_expression(scope) is None
    }
