"""What Python can ask of an object gets the real object's answer in a trace, or the plain function runs."""

import collections
import collections.abc
import copy
import dataclasses
import enum
import numbers
import operator
import types
import warnings

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import assert_compiled, assert_same, expect_cliff


class Body:
    """A body."""

    limit = None

    def __init__(self, mass):
        self.mass = mass

    def pull(self):
        return self.mass


BODIES = [Body(1.0), Body(2.0), Body(4.0)]
CHARGES = {BODIES[0]: 3.0, Body: 5.0, (1, BODIES[1]): 7.0}
V = np.array([1.0, -2.0])
VALUES = [V, tt.tensor(V), 1.5, 2, True, np.float64(1), np.float32(1), np.int32(3), {"a": 1.0}, [1.0], (1.0,), {1, 2}]
VALUES += [frozenset([1]), collections.OrderedDict(a=1), BODIES[0], BODIES[0].pull, Body, types.SimpleNamespace(a=1.0)]


def matched(x):
    match x:
        case bool():
            return "bool"
        case float(value):
            return value
        case np.floating() | np.integer():
            return "numpy scalar"
        case np.ndarray() | tt.Tensor():
            return x.ndim
        case numbers.Real():
            return "real"
        case dict(a=1) | {"a": 1.0}:
            return "dict"
        case [first]:
            return first
        case set():
            return "set"
        case Body(mass=mass):
            return mass
        case collections.abc.Iterable():
            return "iterable"
    return None


def has_shape(x):
    try:
        return x.shape
    except AttributeError:
        return None


NAMES = ["shape", "dtype", "nodes", "_real", "__len__", "__iter__", "__setitem__", "__matmul__", "items", "add", "mass"]
CLASSES = [float, int, np.ndarray, np.generic, dict, list, set, frozenset, numbers.Number, collections.abc.Sized]


@pytest.mark.parametrize(
    "question",
    [
        matched,
        has_shape,
        lambda x: [hasattr(x, name) for name in NAMES],
        lambda x: (getattr(x, "ndim", -1), getattr(x, "concrete", None), callable(x), type(x).__name__),
        lambda x: [isinstance(x, cls) for cls in CLASSES] + [type(x) is cls for cls in CLASSES],
    ],
)
def test_classes_and_attributes_are_those_of_the_real_value(question):
    for value in VALUES:
        assert_compiled(question, [(value,)])


@pytest.mark.parametrize(
    "function",
    [
        lambda me, others: sum(body.mass for body in others if body != me),
        lambda me, others: (me in others, others.index(me), others.count(me), len({me, *others})),
        lambda me, others: [operator.is_(me, body) for body in others],
        lambda me, others: {body: body.mass for body in others}[me],
        lambda me, others: (CHARGES.get(me, 0.0), CHARGES[type(me)], CHARGES.get((1, me))),
        lambda me, others: (me, others) == (others[0], [*others]),
    ],
)
def test_one_object_reached_by_two_paths_is_equal_to_itself(function):
    unrolled = tt.unroll(function)
    for me in BODIES * 2:
        assert_same(unrolled(me, BODIES), function(me, BODIES))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.__class__.__name__,
        lambda x: x.__class__ is float,
        lambda x: x.__doc__,
        lambda x: getattr(x, "__module__", None),
        lambda x: len(type(x).__mro__),
        lambda x: (str(x)[:3], f"{x}"[:3]),
        lambda x: list(reversed(x)),
        lambda x: x == copy.copy(x),
    ],
)
def test_introspection_is_right_or_refused(function):
    def answer(call, value):
        try:
            return call(value)
        except tt.UnrollError:
            return ...
        except (TypeError, LookupError, AttributeError) as error:
            return type(error)

    for value in VALUES:
        with warnings.catch_warnings(record=True, action="always") as caught:
            actual = answer(tt.unroll(function), value)
        assert not any("fault of typedtensor" in str(warning.message) for warning in caught), value
        if actual is not ...:
            assert_same(actual, answer(function, value))


def test_classes_may_change(monkeypatch):
    class Vector:
        pass

    def function(v, flag):
        return (v if Body.limit is None else np.minimum(v, Body.limit)) * (2 if flag else 3)

    unrolled, flag = tt.unroll(function), Vector()
    for change in (
        lambda: None,
        lambda: monkeypatch.setattr(Body, "limit", 0.5),
        lambda: setattr(Vector, "__len__", lambda _: 0),
    ):
        change()
        assert_same(unrolled(V, flag), function(V, flag))


def test_the_code_of_the_function_itself_may_be_replaced():
    def function(v):
        return v

    (unrolled := tt.unroll(function))(V)
    function.__code__ = (lambda v: -v).__code__
    assert_same(unrolled(V), -V)


@pytest.mark.parametrize(
    "write",
    [
        lambda x: list.append(x[0], 1),
        lambda x: x[1].add(3),
        lambda x: set.add(x[1], 3),
        lambda x: x[2].move_to_end("a"),
    ],
)
def test_no_write_to_an_outside_container_is_lost(write):
    with pytest.raises(tt.UnrollError):
        tt.unroll(write)(([], {1}, collections.OrderedDict(a=1, b=2)))


def test_state_on_an_enum_or_an_exception_is_refused():
    class Mode(enum.Enum):
        FAST = 1

    class Failure(Exception):
        limit = 1.0

    Mode.FAST.gain = 2.0
    for function in (lambda v: v * Mode.FAST.gain, lambda v: v * Failure.limit):
        with pytest.raises(tt.UnrollError):
            tt.unroll(function)(V)


def test_a_new_closure_for_each_call_needs_no_new_kernel():
    calls = [(lambda v, shift=shift: v * gain + shift, V) for gain in [2.0] for shift in (1.0, 2.0)]  # noqa: B023
    assert_compiled(lambda f, v: f(f(v)), calls)


def through_a_cast(m):
    a = m.copy()
    b, c = np.float64(a), a.conj()
    b *= 2
    c += 1
    return a


def test_writes_go_through_where_numpy_makes_a_view():
    assert_compiled(through_a_cast, [(np.ones((2, 2)),)])


@pytest.mark.parametrize("make", [np.zeros_like, np.sin, np.copy, lambda m: np.concatenate([m, m])])
def test_a_write_that_depends_on_the_layout_of_an_argument_is_left_to_numpy(make):
    def function(m):
        made = make(m)
        made.ravel()[0] = 7
        return made

    unrolled, m = tt.unroll(function), np.ones((2, 3))
    with expect_cliff("depending on their memory layout"):
        for layout in (m, np.asfortranarray(m)):
            assert_same(unrolled(layout), function(layout))


def test_python_numbers_adapt_to_float32_only_where_they_do_in_numpy():
    def function(x, s, y):
        return max(s, 0.1) * y, np.linspace(x[0], 2.0, 3), np.add.outer(x, y), x * min(y, s)

    assert_compiled(function, [(np.ones(3, np.float32), np.float32(s), 3.0) for s in (0, 1, 5)])


@dataclasses.dataclass(frozen=True)
class Settings:
    gain: float
    steps: int = 2


def test_a_dataclass_is_replaced_and_compared():
    def function(settings):
        return dataclasses.replace(settings, gain=settings.gain * 2), settings == Settings(1.0)

    assert_compiled(function, [(Settings(1.0),), (Settings(3.0, 5),)])
