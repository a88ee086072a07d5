"""Taking back mypy's own errors where they are only about shapes.

mypy compares shapes as nested types. It cannot do arithmetic, follow a guard or let a variable change shape, and
NumPy's stubs often give it the wrong shape. So an error that goes away when all shapes are made unknown is
dropped: the interpreter has compared those shapes itself.
"""

import enum
import re
from collections.abc import Iterator, Sequence
from typing import Final

from mypy.errorcodes import ARG_TYPE
from mypy.errors import ErrorInfo
from mypy.maptype import map_instance_to_supertype
from mypy.nodes import AssignmentStmt, Expression, FuncDef, ReturnStmt, TempNode
from mypy.subtypes import find_member, is_subtype
from mypy.types import AnyType, Instance, ProperType, Type, UnionType, get_proper_type
from mypy.typevars import fill_typevars

from typedtensor.plugin import names
from typedtensor.plugin.comparisons import Comparison, Flow, Invocation, Locator, span
from typedtensor.plugin.flow.frame import Finding, Frame
from typedtensor.plugin.flow.loosening import is_measurement
from typedtensor.plugin.flow.objects import arguments_as, returned_type
from typedtensor.plugin.flow.survey import functions_of
from typedtensor.plugin.lattice import as_shape, as_size
from typedtensor.plugin.types.annotations import canonical
from typedtensor.plugin.types.parameters import holds_shapes, is_about_sizes, parts
from typedtensor.plugin.types.sizes import ANY, is_instance
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN
from typedtensor.values.kinds import Array, Family, Items, Value

_CODES: Final = {
    *("assignment", "return-value", "arg-type", "call-overload", "operator", "index", "type-var", "var-annotated"),
    *("list-item", "dict-item", "typeddict-item", "no-any-return", "override"),
}
_MISC: Final = (
    "Cannot infer",
    "Invalid self argument",
    "Incompatible types in",
    "List comprehension has",
    "Generator has",
    "Value expression in dictionary",
    "Tuple index out of range",
)
"""How the errors start that have the code `misc`, and that a shape can cause."""
_UNSOLVED: Final = ("Cannot infer", "Invalid self", "Value of type variable")
_KNOWN_SHAPE: Final = re.compile(r"ndarray\[(?!tuple\[Any, \.\.\.\]|Any)|Tensor|Literal\[|dtype\[floating\[Any")
_TENSORS: Final = (Family.TENSOR, Family.UNIT_VECTOR)


class Cause(enum.Enum):
    """Why a comparison of types fails."""

    NONE = enum.auto()
    SHAPES = enum.auto()
    OTHER = enum.auto()


def shape_complaints(frame: Frame, findings: Sequence[Finding]) -> Iterator[ErrorInfo]:
    reported = {span(found.where) for found in findings}
    for error in frame.module.messages_in(frame.scope):
        code = error.code.code if error.code else ""
        if error.severity == "error" and (code in _CODES or (code == "misc" and error.message.startswith(_MISC))):
            is_said_twice = code in ("misc", "index", "operator", "call-overload") and span(error) in reported
            if is_said_twice or _Judge(frame, error).is_about_shapes(code):
                yield error


class _Judge:
    def __init__(self, frame: Frame, error: ErrorInfo) -> None:
        self._frame, self._types, self._error = frame, frame.types, error
        self._locator = Locator(frame, error)

    def is_about_shapes(self, code: str) -> bool:
        statement = self._locator.statement
        if code == "var-annotated":
            return isinstance(statement, AssignmentStmt) and isinstance(self._frame.values.get(statement.rvalue), Array)
        if code == "override":
            return any(map(self._overrides_once_simplified, functions_of(statement)))
        if code == "no-any-return":  # The stubs gave up on a value that has been checked, or a mistake lost it.
            declared = returned_type(self._frame.scope.function)
            value = (
                self._frame.values.get(statement.expr) if isinstance(statement, ReturnStmt) and statement.expr else None
            )
            is_checked = isinstance(value, Array) and declared is not None and is_about_sizes(declared)
            return is_checked or bool(self._frame.findings)
        if not self._is_shape_annotated() and not _may_be_about_shapes(self._error.message):
            return False
        comparisons = list(self._locator.comparisons())
        if code == "call-overload" and all(map(self._gives_numpy_no_shapes, comparisons)):
            return False  # Trying its long lists of overloads again is slow.
        causes = {self._flow(each) if isinstance(each, Flow) else self._invocation(each) for each in comparisons}
        return Cause.SHAPES in causes and Cause.OTHER not in causes

    def _gives_numpy_no_shapes(self, comparison: Comparison) -> bool:
        """Whether this is a call of one of NumPy's functions with no array and no size among its arguments."""
        if isinstance(comparison, Flow) or comparison.call is None:
            return False
        return getattr(comparison.call.callee, "fullname", "").startswith("numpy.") and not any(
            self._frame.is_measured(argument) or holds_shapes(typ := self._type(argument)) or is_about_sizes(typ)
            for argument in comparison.arguments
        )

    def _overrides_once_simplified(self, method: FuncDef) -> bool:
        """Whether a method fits those it overrides, given that `Add[L[2], L[1]]` in a base class is `L[3]`."""
        this = fill_typevars(method.info) if method.info else None
        if not isinstance(this, Instance):
            return False
        owners = [map_instance_to_supertype(this, base) for base in this.type.mro if method.name in base.names]
        stated = [find_member(method.name, owner, this) or ANY for owner in owners]
        own, *inherited = [canonical(typ, self._frame.checker.modules) for typ in stated]
        has_arithmetic = any(
            is_instance(part, name) for typ in stated for part in parts(typ) for name in names.ARITHMETIC
        )
        return has_arithmetic and all(is_subtype(own, typ, ignore_pos_arg_names=True) for typ in inherited)

    def _type(self, expression: Expression) -> Type:
        return expression.type if isinstance(expression, TempNode) else self._frame.checker.type_of(expression) or ANY

    def _shapeless(self, expression: Expression) -> Type:
        """An expression's type without shapes. Integers measured off an array are literals, if they are known."""
        value = self._frame.values.get(expression, UNKNOWN)
        sizes = value.items if isinstance(value, Items) and not value.is_list else (value,)
        if sizes and all(isinstance(size, int) for size in sizes) and self._frame.is_measured(expression):
            return self._types.write(value)
        typ = get_proper_type(self._types.erase_integers(self._type(expression)))
        return self._despite_the_stubs(typ, value) if self._is_shape_annotated() else typ

    def _despite_the_stubs(self, typ: ProperType, value: Value) -> Type:
        """NumPy's stubs may lose a float's precision, or mistake a scalar for an array or the reverse."""
        instance = self._types.sizes.instance
        if isinstance(value, Array) and value.shape == () and is_instance(typ, names.NDARRAY):
            wants_array = self._error.message.count("ndarray[") > 1
            return typ if wants_array else _scalar_of(typ)
        has_axes = isinstance(value, Array) and value.family is Family.NDARRAY and value.shape not in ((), ANY_SHAPE)
        if has_axes and not is_instance(typ, names.NDARRAY):
            members = typ.items if isinstance(typ, UnionType) else []
            arrays = [member for member in members if is_instance(member, names.NDARRAY)]
            return UnionType.make_union(arrays or [instance(names.NDARRAY, ANY, ANY)])
        return (
            instance(names.NDARRAY, ANY, instance("numpy.dtype", instance("numpy.float64")))
            if _is_some_float(typ)
            else typ
        )

    def _is_shape_annotated(self) -> bool:
        function = self._frame.scope.function
        return function is not None and function.type is not None and is_about_sizes(function.type)

    def _flow(self, flow: Flow) -> Cause:
        actual = self._type(flow.source)
        if is_subtype(actual, flow.expected):
            return Cause.NONE
        if flow.is_rebinding and self._may_rebind(actual, flow.expected):
            return Cause.SHAPES
        fits = is_subtype(self._shapeless(flow.source), self._types.erase_integers(flow.expected))
        return Cause.SHAPES if fits else Cause.OTHER

    def _may_rebind(self, actual: Type, first: Type) -> bool:
        """Whether a variable may go from its first type to one that differs in more than a shape."""
        new, old = self._types.read.declared(actual), self._types.read.declared(first)
        if isinstance(new, Array) and isinstance(old, Array):
            return new.family in _TENSORS and old.family in _TENSORS
        are_alike = any(None not in (read(new), read(old)) for read in (as_size, as_shape))
        return are_alike and is_measurement(get_proper_type(first))

    def _invocation(self, invocation: Invocation) -> Cause:
        accepts, erase, call = self._frame.checker.accepts, self._types.erase_integers, invocation.call
        callee = _resolve(invocation.callee, invocation.method)
        erased = _resolve(self._types.erase(invocation.callee), invocation.method)
        if callee is None or erased is None:
            return Cause.OTHER
        # The result has the type that was wanted of it, which mypy may have held the arguments to.
        result = self._type(call) if call is not None and self._error.code == ARG_TYPE else None
        if not accepts(erase(erased), list(map(self._shapeless, invocation.arguments)), call, result and erase(result)):
            return Cause.OTHER
        # Where mypy could not solve a call, or bind its receiver, it left no signature that fails again.
        if self._error.message.startswith(_UNSOLVED) and holds_shapes(invocation.callee):
            return Cause.SHAPES
        return (
            Cause.NONE if accepts(callee, list(map(self._type, invocation.arguments)), call, result) else Cause.SHAPES
        )


def _may_be_about_shapes(message: str) -> bool:
    """A quick way out for the many errors in which every array is of unknown shape already."""
    return "ndarray[" not in message or bool(_KNOWN_SHAPE.search(message))


def _resolve(callee: Type, method: str | None) -> Type | None:
    receiver = get_proper_type(callee)
    if method is None:
        return callee
    return find_member(method, receiver, receiver) if isinstance(receiver, Instance) else None


def _scalar_of(array: Type) -> ProperType:
    dtype = (arguments_as(array, names.NDARRAY) or (ANY,))[-1]
    return get_proper_type((arguments_as(dtype, "numpy.dtype") or (ANY,))[0])


def _is_some_float(array: Type) -> bool:
    """Whether this is an ndarray of `floating[Any]`, as NumPy's stubs give where they lose the precision."""
    scalar = _scalar_of(array)
    if isinstance(scalar, UnionType):  # `floating[Any] | Any`, of an operation whose overloads were ambiguous.
        known = [member for member in map(get_proper_type, scalar.items) if not isinstance(member, AnyType)]
        scalar = known[0] if len(known) == 1 else scalar
    is_floating = isinstance(scalar, Instance) and scalar.type.fullname == "numpy.floating"
    return is_floating and isinstance(scalar, Instance) and isinstance(get_proper_type(scalar.args[0]), AnyType)
