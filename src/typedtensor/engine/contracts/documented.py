"""What docstrings say of parameters, results and attributes, in a run that reads them.

A docstring only fills in: a value whose number of axes is known stays as it is. A name such as `n_samples` is the
name of an axis, as in a jaxtyping string.
"""

import ast
from collections.abc import Iterator, Mapping

from typedtensor.engine.contracts.checks import Claim, check
from typedtensor.engine.contracts.conformance import Conformer
from typedtensor.engine.contracts.description import value_of
from typedtensor.engine.frame import Frame
from typedtensor.libraries import has_one_family, likely_family
from typedtensor.libraries.type_names import SCALAR_FAMILY
from typedtensor.notation.axis_strings import read_size
from typedtensor.notation.docstrings import UNDOCUMENTED, Documentation, read_docstring
from typedtensor.notation.forms import ANYTHING, ArrayType, Declared, SizeType, TupleType, union_of, variables_in
from typedtensor.notation.free_variables import free_variables
from typedtensor.notation.stated_shapes import Stated
from typedtensor.notation.substitution import Bindings, substitute
from typedtensor.shapes.dims import ANY_SHAPE, AXIS_SCOPE, UNKNOWN
from typedtensor.shapes.unify import Mismatch
from typedtensor.values.array_likes import converted
from typedtensor.values.joins import members_of
from typedtensor.values.kinds import SOME_INT, SOME_TEXT, Array, Family, Items, Number, Reason, Untracked, Value
from typedtensor.values.objects import ABSENT, Class, Function, Instance, Module
from typedtensor.values.sequences import from_size


class Docstrings:
    """A run has one of these if it reads docstrings."""

    def __init__(self) -> None:
        self._read: dict[ast.AST, Documentation] = {}

    def states_shapes(self, function: Function) -> bool:
        return any(stated.shapes for stated in self._parameters(function).values())

    def parameter_values(self, frame: Frame, function: Function, given: Mapping[str, Value]) -> dict[str, Value]:
        """For a function's own run, the values of those parameters of which only the docstring tells."""
        values: dict[str, Value] = {}
        axes, arguments = self._names_of_axes(function), function.node.args
        gathering = [parameter.arg for parameter in (arguments.vararg, arguments.kwarg) if parameter]
        for name, stated in self._parameters(function).items():
            if name not in given or name in gathering or not _is_open(given[name]):
                continue
            if not stated.shapes and stated.others - {"none"} == {"int"} and type(given[name]) is Untracked:
                size = from_size(read_size(name)) if AXIS_SCOPE + name in axes else frame.run.new_size(name)
                value = frame.run.join(size, None) if "none" in stated.others else size
            else:
                value = _filled(frame, function.scope.module, stated, given[name], {})
            default = function.defaults.get(name, ABSENT)
            is_scalar = isinstance(default, (int, Number))
            is_outside = default is None or type(default) is str or (is_scalar and stated.shapes)
            values[name] = frame.run.join(value, default) if is_outside else value
        return values

    def result(self, frame: Frame, function: Function, given: Mapping[str, Value], value: Value) -> Value:
        """The result of a call, filled in with the sizes that its arguments give to the docstring's names."""
        parts = value.items if type(value) is Items else (value,)
        if not any(map(_is_open, parts)) or not frame.run.is_reachable:
            return value
        results, module = self._results(frame, function), function.scope.module
        if not any(results) or (type(value) is not Untracked and len(parts) != len(results)):
            return value
        conformer, types = Conformer(frame), [_declared(stated) for stated in results]
        claims = [(_declared(stated), given.get(name)) for name, stated in self._parameters(function).items()]
        free = free_variables([*types, *(declared for declared, _ in claims)])
        claims += [
            (size, given.get(scope.removeprefix(AXIS_SCOPE))) for scope, size in free_variables(types, "").items()
        ]
        try:
            for declared, argument in claims:
                conformer.meet(substitute(declared, free), argument, "Argument")
            conformer.finish()
        except Mismatch:
            return value  # The docstring does not describe this call.
        sizes = {scope: conformer.solved(name) for scope, name in free.items()}
        for scope, name in variables_in(*types).items():
            if scope and sizes[scope] == ANYTHING:
                sizes[scope] = SizeType(frame.run.new_size(name.name))
        pairs = zip(results, parts * len(results) if type(value) is Untracked else parts, strict=True)
        filled = [_filled(frame, module, stated, part, sizes) if stated else part for stated, part in pairs]
        return filled[0] if len(filled) == 1 else Items(tuple(filled))

    def attribute(self, frame: Frame, instance: Instance, name: str, value: Value) -> Value:
        """An attribute of an instance that no call was seen to make."""
        for cls in instance.cls.mro if not instance.is_exact and _is_open(value) else ():
            if stated := self._of(cls).attributes.get(name):
                return _filled(frame, cls.scope.module, stated, value, {})
        return value

    def check_return(self, frame: Frame, function: Function, node: ast.AST, value: Value) -> None:
        """A name that no parameter has may be any size. A scalar, or an empty placeholder, passes."""
        types = tuple(map(_declared, self._results(frame, function)))
        if types and not (type(value) is Array and value.shape in ((), (0,))):
            declared = types[0] if len(types) == 1 else TupleType(types)
            stated = (stated for name, stated in self._parameters(function).items() if name in frame.given)
            bound = variables_in(*map(_declared, stated))
            free = {scope: name for scope, name in free_variables(types).items() if scope not in bound}
            check(frame, [Claim(substitute(declared, free), value, "Return value")], node)

    def _of(self, owner: Function | Class | None) -> Documentation:
        if owner is None:
            return UNDOCUMENTED
        if owner.node not in self._read:
            self._read[owner.node] = read_docstring(owner.node)
        return self._read[owner.node]

    def _parameters(self, function: Function) -> dict[str, Stated]:
        own = self._of(function).parameters
        return self._of(function.cls).parameters | own if function.name == "__init__" else own

    def _names_of_axes(self, function: Function) -> set[str]:
        """The scopes of the names in the shapes that a function and its class state."""
        attributes, results = self._of(function.cls).attributes, self._of(function).results
        return set(
            variables_in(*map(_declared, (*self._parameters(function).values(), *attributes.values(), *results)))
        )

    def _results(self, frame: Frame, function: Function) -> tuple[Stated | None, ...]:
        """None unless the code returns as many values as are listed: some may be returned only on request."""
        results, info = self._of(function).results, frame.run.info_of(function.node)
        returned = [part.value for part in info.statements if type(part) is ast.Return] if results else []
        counts = {len(value.elts) if type(value) is ast.Tuple else 1 for value in returned}
        return results if (counts or {1}) == {len(results)} and not info.is_generator else ()


def _is_open(value: Value) -> bool:
    """Whether nothing is known of a value's axes."""
    present = [member for member in members_of(value) if member is not None]
    if len(present) != 1:
        return False
    array = converted(present[0]) or present[0]
    return type(array) is Untracked or (type(array) is Array and array.shape == ANY_SHAPE)


def _declared(stated: Stated | None) -> Declared:
    """A type that arrays of the stated shapes fit."""
    shapes = stated.shapes if stated else ()
    return union_of(tuple(ArrayType(shape, ANYTHING, SCALAR_FAMILY) for shape in shapes))


def _filled(frame: Frame, module: Module, stated: Stated, value: Value, sizes: Bindings) -> Value:
    if not _is_open(value):
        return value
    array = next((member for member in members_of(value) if type(member) is Array), None)
    if array is not None and not (stated.shapes and stated.others <= {"none", "text"}):
        return value  # An array of unknown shape may be a scalar.
    members = list(_arrays(frame, module, stated, array, sizes))
    if len(members) < len(stated.shapes):
        return value
    if array is None:
        number = Number("float64", None, is_hinted=not stated.shapes)
        others: dict[str, Value] = {"none": None, "int": SOME_INT, "float": number, "text": SOME_TEXT}
        members += [others[other] for other in sorted(stated.others)]
    if all(member is None for member in members):
        return value
    return frame.run.join_all([*members, None] if None in members_of(value) else members)


def _arrays(frame: Frame, module: Module, stated: Stated, known: Array | None, sizes: Bindings) -> Iterator[Value]:
    """One for each stated shape, unless it cannot be told whose arrays they are."""
    imported = frame.run.changes_of(module).imported
    family: Family | None = known.family if known else likely_family(imported)
    if known is None and "tensor" not in stated.classes and "array" in stated.classes:
        family = SCALAR_FAMILY
    elif family is None or (known is None and family is SCALAR_FAMILY and stated.classes == {"tensor"}):
        return
    is_named = stated.classes in ({"array"}, {"tensor"})
    is_assumed = known is None and not is_named and (bool(stated.classes) or not has_one_family(imported))
    for shape in stated.shapes:
        reason = Reason("expression", "a size that the docstring leaves open", module.path, 1)
        array = value_of(frame, substitute(ArrayType(shape, ANYTHING, family), sizes), reason)
        assert isinstance(array, Array)
        reasons = known.history.reasons if known and UNKNOWN in array.shape else ()
        history = array.history._replace(reasons=reasons, is_assumed=is_assumed)
        yield Array(array.shape, known and known.element, family, history)
