"""What cannot be straight-line code is refused, with its line and a way out, or runs as the plain function."""

import inspect
import random
import time

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import assert_same, expect_cliff

RNG = np.random.default_rng(0)
BUFFER = np.zeros(3)
LOG = []
CALLS = 0


class Box:
    value = 0.0


BOX = Box()


def masks_in_a_helper(v):
    return [masks(v)]


def hides_the_refusal(v):
    try:
        return v[v > 0]  # refused
    except BaseException:
        return v


def masks_on_every_path(v):
    if v[0] > 5:
        raise ValueError
    return v[v > 0]  # refused


def assigns_an_element(v):
    v[0] = 1.0  # refused


def adds_in_place(v):
    v += 1  # refused


def writes_through_a_view(v):
    np.asarray(v).reshape(3, 1).T[0, 0] = 0  # refused


def writes_to_out(v):
    return np.sin(v, out=BUFFER)  # refused


def masks(v):
    return v[v > 0]  # refused


def finds_eigenvalues(v):
    return np.linalg.eigvals(np.diag(v))  # refused


def finds_eigenvalues_of_a_tensor(v):
    return tt.linalg.eigvals(tt.diag(tt.tensor(v)))  # refused


def masks_a_tensor(v):
    return tt.tensor(v)[v > 0]  # refused


def counts_to_an_element(v):
    return [v for _ in range(int(v[0]))]  # refused


def draws(v):
    return v + RNG.normal(size=3)  # refused


def draws_globally(v):
    return v + np.random.rand()  # refused


def draws_from_a_new_generator(v):
    return v + np.random.default_rng().random()  # refused


def draws_in_python(v):
    return v * random.uniform(0, 1)  # refused


def reads_the_clock(v):
    return v * time.time()  # refused


def prints(v):
    print("hello")  # refused


def appends(v):
    LOG.append(v)  # refused


def sets_an_attribute(v):
    BOX.value = v  # refused


def sets_a_class_attribute(v):
    Box.value = v  # refused


def counts(v):
    global CALLS
    CALLS += 1  # refused


def formats(v):
    return f"{v}"  # refused


def uses_complex_numbers(v):
    return v * 1j  # refused


REFUSALS = {
    "writes to an array .* Write to a .copy": [assigns_an_element, adds_in_place, writes_through_a_view, writes_to_out],
    "indexed by a traced mask. Choose elements with np.where": [masks, hides_the_refusal, masks_on_every_path],
    "indexed by a traced mask. Choose elements with tt.where": [masks_a_tensor],
    "numpy.linalg.eigvals is not supported on traced values. Do that outside": [finds_eigenvalues],
    ": tt.linalg.eigvals is not supported": [finds_eigenvalues_of_a_tensor],
    "used as a count": [counts_to_an_element],
    "random draw .* pass the numbers in": [draws, draws_globally, draws_from_a_new_generator, draws_in_python],
    "Using (time|print) is not supported": [reads_the_clock, prints],
    "would happen only once. Return the new value": [appends, sets_an_attribute, sets_a_class_attribute, counts],
    "cannot be turned into text": [formats],
    "dtype complex128": [uses_complex_numbers],
}


def refused_line(function):
    lines, first = inspect.getsourcelines(function)
    return next(first + index for index, line in enumerate(lines) if line.endswith("# refused\n"))


@pytest.mark.parametrize(("function", "message"), [(f, message) for message in REFUSALS for f in REFUSALS[message]])
def test_the_error_names_the_line_and_nothing_has_happened(function, message):
    v, unrolled = np.array([1.0, 2.0, 3.0]), tt.unroll(function)
    for _ in range(2):
        with pytest.raises(tt.UnrollError, match=message) as raised:
            unrolled(v)
        assert str(raised.value).startswith(f"{__file__}:{refused_line(function)}: Cannot unroll {function.__name__}")
    assert (v.tolist(), BUFFER.tolist(), LOG, CALLS, BOX.value) == ([1, 2, 3], [0, 0, 0], [], 0, 0)


def test_the_line_may_be_in_a_helper():
    with pytest.raises(tt.UnrollError, match=f":{refused_line(masks)}: "):
        tt.unroll(masks_in_a_helper)(np.ones(3))


def test_the_line_is_the_users_when_the_fault_is_in_another_package():
    def draws_with_gauss(v):
        return v * random.gauss(0, 1)  # refused

    with pytest.raises(tt.UnrollError, match=f":{refused_line(draws_with_gauss)}: .*in its call into random"):
        tt.unroll(draws_with_gauss)(np.ones(3))


def test_a_long_loop_runs_as_the_plain_function():
    def halved(t):
        for _ in range(100_000):
            t = t / 2 + 1
        return t

    with expect_cliff("halved runs as plain Python .*too long to repay"):
        assert tt.unroll(halved)(0.5) == 2


@pytest.mark.parametrize(
    ("function", "argument", "error"),
    [
        (lambda m: m @ m, np.ones((2, 3)), ValueError),
        (lambda m: m @ m, tt.ones((2, 3)), tt.ShapeError),
        (lambda m: m[5], np.ones(3), IndexError),
        (lambda m: np.linalg.inv(m), np.ones((2, 3)), np.linalg.LinAlgError),
        (lambda m: m.nothing, np.ones(3), AttributeError),
        (lambda: 0, np.ones(3), TypeError),
    ],
)
def test_a_faulty_call_raises_what_the_plain_function_raises(function, argument, error):
    with pytest.raises(error) as raised:
        tt.unroll(function)(argument)
    assert type(raised.value) is error


@pytest.mark.parametrize(
    "argument",
    [
        np.ones((70, 70)),
        np.ones((0, 0)),
        np.ones((1,) * 7),
        np.eye(2, dtype=np.float16),
        np.eye(2) * 1j,
        np.ma.array(np.eye(2), mask=np.eye(2)),
    ],
    ids=["large", "empty", "many axes", "float16", "complex", "subclass"],
)
def test_other_arrays_run_as_the_plain_function(argument):
    unrolled = tt.unroll(lambda m: m @ m + m)
    with expect_cliff(r"<lambda> runs as plain Python \(test_refusals.py:\d+\)"):
        for _ in range(2):
            assert_same(unrolled(argument), argument @ argument + argument, tolerance=0)
            assert_same(unrolled(m=argument), argument @ argument + argument, tolerance=0)
    assert unrolled(m=np.eye(2)).trace() == 4 and all(kernel.plan.program for kernel in unrolled.compiled[-1:])


def test_only_functions_can_be_unrolled():
    with pytest.raises(TypeError, match="directly above the `def`"):
        tt.unroll(staticmethod(masks))
