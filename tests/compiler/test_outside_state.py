"""Whatever an unrolled function reads from outside may change between calls, and the result must follow."""

import dataclasses
import enum
import functools
import sys
import types
from typing import NamedTuple

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import assert_same, assert_unrolls, needs_llvmlite
from typedtensor import L, Vector
from typedtensor.compiler.limits import MOST_KERNELS

THIS = sys.modules[__name__]
V = np.array([1.0, 2.0, 4.0])

GAIN = 2.0
COUNT = 2
WEIGHTS = np.array([1.0, 0.5, 0.25])
ORDER = np.array([2, 1, 0])
MISSING = object()


def scaled(v):
    return v * GAIN


def assert_follows(function, *changes, args=(V,), kernels=None):
    """After each change the result is new, and is what the plain function now gives."""
    assert_unrolls(function, *args)
    unrolled = tt.unroll(function)
    previous = unrolled(*args)
    for change in changes:
        change()
        expected = function(*args)
        assert not np.array_equal(expected, previous)
        assert_same(previous := unrolled(*args), expected)
    if kernels and unrolled.table:
        assert len(unrolled.compiled) == kernels


@pytest.fixture
def rebind(monkeypatch):
    return lambda name, value: lambda: monkeypatch.setattr(THIS, name, value, raising=False)


def test_a_global_float_is_an_input(rebind):
    assert_follows(scaled, rebind("GAIN", 3.0), rebind("GAIN", -1.5), kernels=1)


def test_a_global_may_change_its_type(rebind):
    assert_follows(scaled, rebind("GAIN", 3), rebind("GAIN", WEIGHTS), rebind("GAIN", np.ones((2, 1))))


def test_a_global_that_decides_a_branch_or_a_count(rebind):
    def repeated(v):
        for _ in range(COUNT):
            v = v * v if GAIN > 0 else v + int(GAIN)
        return v

    assert_follows(repeated, rebind("COUNT", 1), rebind("GAIN", -3.0), rebind("GAIN", -4.0))


def test_arrays_changed_in_place():
    weights, order = WEIGHTS.copy(), ORDER.copy()
    changes = (lambda: weights.fill(3.0), lambda: order.sort(), lambda: weights.__setitem__(0, 7.0))
    assert_follows(lambda v: v[order] * weights, *changes, kernels=1)


def test_a_constant_array_may_go_through_any_numpy_function():
    matrix = np.diag([1.0, 2.0, 3.0])
    assert_follows(lambda v: np.linalg.pinv(matrix) @ v, lambda: np.fill_diagonal(matrix, 5))


def test_a_helper_and_its_globals(rebind):
    assert_follows(lambda v: scaled(v) + 1, rebind("GAIN", 5.0), rebind("scaled", lambda v: -v))


def test_a_helper_whose_code_or_defaults_are_replaced():
    def helper(v, shift=1.0, *, scale=2.0):
        return (v + shift) * scale

    assert_follows(
        lambda v: helper(v),
        lambda: setattr(helper, "__defaults__", (5.0,)),
        lambda: helper.__kwdefaults__.update(scale=3.0),
        lambda: setattr(helper, "__code__", (lambda v, shift, *, scale: v - shift).__code__),
    )


def test_a_builtin_that_becomes_shadowed(rebind):
    assert_follows(lambda v: abs(-v), rebind("abs", lambda v: v))


def test_a_closure():
    shift = 1.0

    def move():
        nonlocal shift
        shift += 1

    assert_follows(lambda v: v + shift, move, move, kernels=1)


def test_a_module_attribute_and_a_local_import(monkeypatch):
    config = types.ModuleType("unrolled_config")
    config.gain = 2.0
    monkeypatch.setitem(sys.modules, config.__name__, config)

    def body(v):
        from unrolled_config import gain

        return v * gain + getattr(config, "shift", 0)

    assert_follows(body, lambda: setattr(config, "gain", 3.0), lambda: setattr(config, "shift", 1))


def test_dicts_and_lists():
    settings = {"gain": 2.0, "stages": [1.0, 2.0]}
    assert_follows(
        lambda v: v * settings["gain"] + sum(settings["stages"]) + settings.get("shift", 0) + len(settings),
        lambda: settings.update(gain=3.0),
        lambda: settings["stages"].append(4.0),
        lambda: settings.update(shift=1.0),
        lambda: settings.update(other=None),
    )


def test_attributes_methods_and_properties(rebind):
    class Base:
        bias = 1.0

        def apply(self, v):
            return v * self.gain + self.bias

    class Model(Base):
        def __init__(self):
            self.inner = types.SimpleNamespace(gain=2.0)

        @property
        def gain(self):
            return self.inner.gain * GAIN

        def __call__(self, v):
            return super().apply(v) + self.apply(v)

    model = Model()
    assert_follows(
        lambda v: model(v),
        lambda: setattr(model.inner, "gain", 3.0),
        rebind("GAIN", 7.0),
        lambda: setattr(Base, "bias", 2.0),
        lambda: setattr(Model, "bias", 3.0),
        lambda: setattr(model, "bias", 4.0),
        lambda: setattr(Model, "apply", lambda self, v: v),
        lambda: setattr(model, "apply", lambda v: -v),
    )


@dataclasses.dataclass(slots=True)
class Filter:
    transition: np.ndarray
    step: float

    @tt.unroll
    def predict(self, state):
        return self.transition @ state * self.step


def test_a_method_serves_every_instance_with_one_kernel():
    for step in (1.0, 2.0, 3.0):
        assert_same(Filter(np.eye(3) * step, step).predict(V), V * step**2)
    assert len(Filter.predict.compiled) <= 1


def test_partials_bound_methods_and_other_unrolled_functions(rebind):
    model, inner = Filter(np.eye(3), 1.0), tt.unroll(scaled)
    predict, shift = model.predict, functools.partial(np.add, WEIGHTS)
    assert_follows(lambda v: shift(inner(predict(v))), lambda: setattr(model, "step", 2.0), rebind("GAIN", 5.0))


def test_identity_is_that_of_the_real_objects():
    unrolled = tt.unroll(lambda a, b=MISSING: a if b is MISSING else a * 2 if a is b else a - b)
    for _ in range(2):
        assert_same(unrolled(V), V)
        assert_same(unrolled(V, V), V * 2)
        assert_same(unrolled(V, V.copy()), V * 0)


class Mode(enum.Enum):
    ADD, SUBTRACT = "add", "subtract"


def test_other_arguments_are_constants():
    def body(v, times, *, mode=Mode.ADD, name=None, flip=False, axes=(0,)):
        v = v[::-1] if flip else v
        return (v + times if mode is Mode.ADD else v - times).sum(axes), name

    unrolled = tt.unroll(body)
    for times in (1, 2, True, np.int64(3), 2.5):
        for options in ({}, {"mode": Mode.SUBTRACT}, {"flip": True, "name": "x"}, {"name": "y", "axes": ()}):
            assert_same(unrolled(V, times, **options), body(V, times, **options))
    assert_same(unrolled(times=1, v=V), body(V, 1))


@needs_llvmlite
def test_float_arguments_do_not_recompile():
    unrolled = tt.unroll(lambda v, t, pair: v * t + pair[0] * pair[1])
    for t in np.linspace(0, 1, 5).tolist():
        assert_same(unrolled(V, t, (t, 2.0)), V * t + t * 2)
    assert len(unrolled.compiled) == 1


@needs_llvmlite
def test_a_constant_that_keeps_changing_ends_in_the_plain_function():
    unrolled = tt.unroll(lambda t, text: t * len(text))
    with pytest.warns(tt.UnrollWarning, match="64 kernels, and its shapes or constants keep changing"):
        assert [unrolled(0.5, "x" * n) for n in range(MOST_KERNELS + 5)] == [0.5 * n for n in range(MOST_KERNELS + 5)]
    assert len(unrolled.compiled) == MOST_KERNELS


class State(NamedTuple):
    position: np.ndarray
    speed: float

    def advanced(self):
        return self._replace(position=self.position + self.speed * GAIN)


@dataclasses.dataclass(frozen=True)
class Pose:
    origin: np.ndarray

    def __post_init__(self):
        object.__setattr__(self, "origin", self.origin * 2)

    def __add__(self, other):
        return Pose(self.origin + other.origin)


def test_containers_as_arguments_and_results(rebind):
    def body(state, pose):
        return state.advanced(), {"pose": pose + Pose(state.position), "all": [state.speed, None]}

    assert_unrolls(body, State(V, 1.0), Pose(V))
    assert_follows(lambda state: state.advanced().position, rebind("GAIN", 3.0), args=(State(V, 1.0),))


def test_each_call_returns_arrays_of_its_own():
    unrolled = tt.unroll(lambda v: (np.eye(2), v + 1))
    for part in unrolled(V):
        part[...] = 9
    assert_same(unrolled(V), (np.eye(2), V + 1))


def test_checked_functions_are_checked_when_traced():
    @tt.checked
    def double(v: Vector[L[3], float]) -> Vector[L[3], float]:
        return v * GAIN

    assert_unrolls(double, tt.tensor(V))
    with pytest.raises(tt.ShapeError):
        tt.unroll(double)(tt.ones((2,)))


def test_globals_are_followed_as_they_move_within_their_dict():
    names = {"first": 0, "second": 0, "gain": 2.0, "other": 5.0, "np": np}
    exec("def body(v):\n    return np.sin(v) * gain", names)
    del names["first"]

    def reinsert():
        del names["gain"]
        names["gain"] = 3.0

    def grow():
        names.update({f"name{index}": 7.0 for index in range(100)}, gain=4.0)

    assert_follows(names["body"], lambda: names.update(gain=2.5), reinsert, grow, kernels=1)
