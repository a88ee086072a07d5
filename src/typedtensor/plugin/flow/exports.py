"""Passing the shapes of a module's unannotated ndarrays on to the modules that import it.

A shape rides in the `extra_attrs` of the variable's type. There it changes nothing that mypy infers, yet it is
cached, and mypy rechecks the importers when it changes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy.nodes import ClassDef, Var
from mypy.types import ExtraAttrs, Instance, get_proper_type
from mypy.typevars import fill_typevars

from typedtensor.plugin import names
from typedtensor.plugin.flow.objects import is_declared
from typedtensor.plugin.types.sizes import is_instance, read_shape
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN
from typedtensor.values.kinds import Array, Family, Value

if TYPE_CHECKING:
    from typedtensor.plugin.flow.module import Module


def export_shapes(module: Module) -> None:
    for symbol in module.checker.tree.names.values():
        if isinstance(variable := symbol.node, Var) and variable in module.survey.assignments and _is_plain(variable):
            _attach(module, variable, module.top().seen_from_inside(variable))
    for statement in module.survey.top.statements:
        if isinstance(statement, ClassDef):
            for name, symbol in statement.info.names.items():
                if isinstance(variable := symbol.node, Var) and _is_plain(variable):
                    this = fill_typevars(statement.info)
                    if isinstance(this, Instance) and name not in module.survey.maybe_reshaped:
                        _attach(module, variable, module.attributes.value_of(this, variable))


def imported_value(module: Module, variable: Var) -> Value:
    """What another module found of one of its variables, unless this one assigns or reshapes it too."""
    typ, survey = get_proper_type(variable.type), module.survey
    shape = typ.extra_attrs.attrs.get(_key(variable)) if isinstance(typ, Instance) and typ.extra_attrs else None
    if shape is None or variable.name in survey.attribute_stores or variable.name in survey.maybe_reshaped:
        return UNKNOWN
    return Array(read_shape(shape))


def _is_plain(variable: Var) -> bool:
    return not is_declared(variable) and is_instance(variable.type, names.NDARRAY)


def _key(variable: Var) -> str:
    """The type passes to other variables, by `y = x.T` for one, so the shape says whose it is."""
    return f"<shape of {variable.fullname}>"


def _attach(module: Module, variable: Var, value: Value) -> None:
    typ = get_proper_type(variable.type)
    if isinstance(typ, Instance):
        variable.type = marked = typ.copy_modified()
        marked.extra_attrs = None
        if isinstance(value, Array) and value.family is Family.NDARRAY and value.shape not in (ANY_SHAPE, (0,)):
            marked.extra_attrs = ExtraAttrs({_key(variable): module.types.sizes.shape(value.shape)}, set(), None)
