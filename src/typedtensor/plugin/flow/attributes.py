"""The values of attributes that have no annotation, from what their class assigns to them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from mypy.maptype import map_instance_to_supertype
from mypy.nodes import TypeInfo, Var
from mypy.types import Instance, ProperType

from typedtensor.plugin.flow.exports import imported_value
from typedtensor.plugin.flow.survey import Scope, is_self
from typedtensor.plugin.lattice import join, substitute_in
from typedtensor.plugin.types.parameters import arguments_of
from typedtensor.plugin.types.sizes import read_shape, read_size, scope_of
from typedtensor.shapes.dims import UNKNOWN, Dim, Poly, Variable, VariadicDim, symbol
from typedtensor.values.kinds import Array, Items, Number, Other, Value

if TYPE_CHECKING:
    from typedtensor.plugin.flow.module import Module

_INITIALISERS: Final = ("__init__", "__post_init__")
_MAX_ROUNDS: Final = 4


class Attributes:
    """An attribute has the value that `__init__` gives it, as far as the module's other assignments keep that."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._classes: dict[TypeInfo, dict[str, Value]] = {}

    def value_of(self, instance: Instance, variable: Var) -> Value:
        info, survey = variable.info, self._module.survey
        if info.module_name != self._module.checker.tree.fullname:
            value = imported_value(self._module, variable)
        elif variable in survey.assignments:
            is_constant = survey.class_attributes[variable.name] == 1 and variable.name not in survey.attribute_stores
            value = self._module.top().seen_from_inside(variable) if is_constant else UNKNOWN
            return value if isinstance(value, Array) and _is_telling(value) else UNKNOWN
        else:
            if info not in self._classes:
                self._infer(info)
            value = self._classes[info].get(variable.name, UNKNOWN)
        return value if value is UNKNOWN else self._for_instance(value, map_instance_to_supertype(instance, info))

    def _for_instance(self, value: Value, instance: Instance) -> Value:
        """Replace the class's variables by an instance's sizes. Those of `__init__` alone mean nothing here."""
        arguments = dict(zip(map(scope_of, instance.type.defn.type_vars), arguments_of(instance), strict=False))

        def size_of(name: Variable | VariadicDim) -> Dim:
            if name.scope not in arguments:
                return UNKNOWN
            if isinstance(name, Variable):
                return read_size(arguments[name.scope])
            return symbol(name) if read_shape(arguments[name.scope]) == (name,) else UNKNOWN

        if isinstance(value, Other) and isinstance(value.about, Instance):
            return Other(self._module.instantiate(value.about, instance))
        if isinstance(value, Array) and isinstance(value.element, ProperType):
            value = Array(value.shape, None, value.family)  # mypy fills in what the type variable stands for.
        return substitute_in(value, size_of)

    def _infer(self, info: TypeInfo) -> None:
        values = self._classes[info] = {}
        writers = {name: methods for name in info.names if (methods := self._writers(info, name))}
        for initialiser in {method for methods in writers.values() for method in methods}:
            if initialiser.node.name in _INITIALISERS:
                stored = self._module.rehearse(initialiser).stored
                values.update({name: value for name, value in stored.items() if name in writers and _is_telling(value)})
        for _ in range(_MAX_ROUNDS):
            rewritten = [name for name, value in values.items() if len(writers[name]) > 1 and value is not UNKNOWN]
            before = dict(values)
            for method in dict.fromkeys(method for name in rewritten for method in writers[name]):
                for name, value in self._module.rehearse(method).stored.items():
                    if name in rewritten:
                        values[name] = join(values[name], value)
            if values == before:
                return
        values.update(dict.fromkeys(rewritten, UNKNOWN))

    def _writers(self, info: TypeInfo, name: str) -> list[Scope]:
        """The methods that assign an attribute; none if anything else may."""
        methods: dict[Scope, None] = {}
        for scope, receiver in self._module.survey.attribute_stores.get(name, ()):
            owner, function = scope.owner
            if not is_self(receiver) or owner is None:
                return []
            if owner is info and function is scope.function:
                methods[scope] = None
            elif owner.has_base(info.fullname) or info.has_base(owner.fullname):
                return []
        return list(methods)


def _is_telling(value: Value) -> bool:
    """Whether a first value says anything of later ones: flags, `None` and empty placeholders are set from outside."""
    if isinstance(value, Array):
        return 0 not in value.shape
    if isinstance(value, Items):
        return bool(value.items) and all(map(_is_telling, value.items))
    if isinstance(value, Number):
        return value.element != "bool" and value.value is None
    return value > 0 if isinstance(value, int) else isinstance(value, (Poly, Other))
