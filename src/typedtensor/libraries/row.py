"""A row: a function's parameter list, its shape rule, and how its element type follows."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from typedtensor.libraries.cases import Case, Unreadable, all_cases
from typedtensor.libraries.elements import EACH, ElementRule, kind, named_by, same
from typedtensor.libraries.generalise import common_error, common_value
from typedtensor.libraries.operands import as_array, as_items, leaves, may_be_any_object, may_be_none
from typedtensor.libraries.outputs import Fit, exactly, outputs, write_to
from typedtensor.libraries.parameters import Parameter, Parameters
from typedtensor.libraries.readers import READERS, Role
from typedtensor.shapes.dims import UNKNOWN, Dim, Pattern, Poly
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.nesting import fixed
from typedtensor.values.kinds import Array, Element, Family, Items, Number, Repeated, Value


@dataclass(frozen=True, slots=True)
class Several:
    """Arrays of one shape, `count` of them."""

    shape: Pattern
    count: Dim


Result: TypeAlias = "Pattern | Sequence[Result] | Several | Value"
"""What a rule gives: a tuple is an array's shape, a list holds several results, and a value stands for itself."""


@dataclass(frozen=True, eq=False)
class Row:
    """`Row("a: array, axis: axes?, dtype, out, keepdims: flag = False", reduce, counted)`.

    The rule is given the parameters that name a reader (see `readers`), in order. If it wants to make choices of its
    own it takes `case=` as well, and says so with `takes_case`. A `dtype` argument overrides `element`. An `out`
    argument does too, and must fit the result in the way that the row's `out` says. For several results,
    `element` may be a list, `names` makes them a named tuple and `is_list` a list.
    """

    signature: str
    rule: Callable[..., Result]
    element: ElementRule | list[ElementRule] = same
    family: Family = Family.NDARRAY
    names: tuple[str, ...] = ()
    is_list: bool = False
    takes_case: bool = False
    out: Fit = exactly

    def __call__(self, args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
        result = _remembered(self, args, tuple(kwargs.items()))
        if isinstance(result, ShapeError):
            raise type(result)(str(result), result.hint)
        return result

    @functools.cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.signature)

    @functools.cached_property
    def _read(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters.all if parameter.reader]

    def evaluate(self, given: Mapping[str, Value]) -> Value | ShapeError:
        """Run the rule in every case. It is an error only if all of them are."""
        results: list[tuple[Case, Value]] = []
        failures: list[tuple[Case, ShapeError]] = []
        if self._is_overridden(given):
            return UNKNOWN
        try:
            elements = self._elements(given)
        except ShapeError as ragged:
            return ragged

        def attempt(case: Case) -> None:
            try:
                results.append((case, self._as_value(self._apply(given, case), elements)))
            except ShapeError as error:
                failures.append((case, error.with_traceback(None)))  # A traceback would be a reference cycle.

        for case in all_cases():
            attempt(case)
            if results and results[-1][1] in (None, UNKNOWN):
                return results[-1][1]  # No other case can add to that.
        if not results:
            if any(may_be_any_object(leaf) for value in given.values() for leaf in leaves(value)):
                return UNKNOWN
            return common_error(failures)
        # The call is not a mistake, so its result must allow for a `*Batch` whose sizes happen to fit.
        for case, _ in failures.copy():
            if any(case.runs.values()):
                attempt(Case(case.picks, vague=True))
        return common_value(results)

    def _is_overridden(self, given: Mapping[str, Value]) -> bool:
        """Whether NumPy is given one of PyTorch's tensors where that decides the class of the result."""
        if self.family is not Family.NDARRAY:
            return False
        deciding = (given.get(parameter.name) for parameter in self._read if parameter.reader in ("array", "pattern"))
        return any(type(value) is Array and value.family is Family.TORCH for value in deciding)

    def _apply(self, given: Mapping[str, Value], case: Case) -> Result:
        arguments = [_read(parameter, given.get(parameter.name, parameter.default), case) for parameter in self._read]
        result = self.rule(*arguments, case=case) if self.takes_case else self.rule(*arguments)
        if given.get("out") is None:
            return result
        first = result[0] if isinstance(result, list) else result
        shape = fixed(first) if isinstance(first, tuple) else None
        if shape is None:
            return UNKNOWN
        shape = write_to(given["out"], shape, self.out, case)
        return [shape] * len(result) if isinstance(result, list) else shape

    def _elements(self, given: Mapping[str, Value]) -> list[Element]:
        """The element type of each result; the last one stands for any further results."""
        if (out := given.get("out")) is not None:
            return [array.element if isinstance(array, Array) else None for array in outputs(out)] or [None]
        if (dtype := given.get("dtype")) is not None:
            return [named_by(dtype)]
        if self.element == EACH:
            return [as_array(item).element for item in as_items(given[self._read[0].name]) or ()] or [None]
        rules = self.element if isinstance(self.element, list) else [self.element]
        operands = self._operands(given) if any(map(callable, rules)) else []
        return [rule(operands) if callable(rule) else rule for rule in rules]

    def _operands(self, given: Mapping[str, Value]) -> list[Array | Number]:
        values: list[Value] = []
        for parameter in self._read:
            value, role = given.get(parameter.name, parameter.default), READERS[parameter.reader].role
            if value is not None and role is not Role.OPTION:
                values += leaves(value) if role is Role.OPERANDS else [value]
        return [_operand(value) for value in values]

    def _as_value(self, result: Result, elements: Sequence[Element]) -> Value:
        if isinstance(result, tuple):
            element = elements[0]
            if not result and self.family is Family.NDARRAY and element is not None and kind(element) is None:
                return UNKNOWN  # NumPy hands out the object itself, which may well be an array.
            return Array(result, element, self.family)
        if isinstance(result, Several):
            return Repeated(self._as_value(result.shape, elements), result.count, self.is_list)
        if isinstance(result, Sequence) and not isinstance(result, str):
            items = (self._as_value(item, elements[place:] or elements[-1:]) for place, item in enumerate(result))
            return Items(tuple(items), self.is_list, self.names)
        return result


def _read(parameter: Parameter, value: Value, case: Case) -> object:
    if parameter.optional and (value is None or (may_be_none(value) and case.choose(False, True))):
        return None
    return READERS[parameter.reader].read(value, case)


def _operand(value: Value) -> Array | Number:
    if isinstance(value, (int, Poly)):
        return Number("int64")
    return value if isinstance(value, Number) else as_array(value)


@functools.lru_cache(maxsize=16384)
def _remembered(row: Row, args: tuple[Value, ...], keywords: tuple[tuple[str, Value], ...]) -> Value | ShapeError:
    given = row.parameters.bind(args, dict(keywords))
    try:
        result = UNKNOWN if given is None else row.evaluate(given)
    except Unreadable:
        return UNKNOWN
    if isinstance(result, ShapeError):
        result.__context__ = result.__traceback__ = None  # Either would keep a caller's frames alive.
    return result
