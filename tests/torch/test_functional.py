"""The rows of `torch.nn.functional` against PyTorch itself, also with some of each call hidden from them."""

import random
import warnings

import pytest

from tests.torch import samples
from tests.torch.functional_calls import Operand, draw, slip, with_one_changed
from typedtensor.libraries import find_row
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, substitute, variable
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import FALSE, TRUE, Array, Family, Items, Number

RAISES = "raises"


def run(torch, call):
    """The shape of the result, a list for several, or `RAISES`."""

    def make(value):
        if not isinstance(value, Operand):
            return value
        return torch.full(value.shape, 0.5).to(getattr(torch, value.dtype))

    def shapes(result):
        return [*map(shapes, result)] if isinstance(result, tuple) else None if result is None else (*result.shape,)

    function = torch
    for part in call.name.split("."):
        function = getattr(function, part)
    with warnings.catch_warnings(action="ignore"):
        try:
            return shapes(function(*map(make, call.args), **{key: make(value) for key, value in call.kwargs.items()}))
        except (RuntimeError, ValueError, IndexError, AssertionError, TypeError):
            return RAISES


def as_value(given):
    if isinstance(given, Operand):
        return Array(given.shape, given.dtype, Family.TORCH)
    if isinstance(given, tuple):
        return Items(tuple(map(as_value, given)))
    if isinstance(given, bool):
        return TRUE if given else FALSE
    return Number("float64", given) if isinstance(given, float) else given


def predict(call):
    def shapes(value):
        return [*map(shapes, value.items)] if isinstance(value, Items) else getattr(value, "shape", value)

    keywords = {key: as_value(value) for key, value in call.kwargs.items()}
    try:
        return shapes(find_row(f"torch.{call.name}")(tuple(map(as_value, call.args)), keywords))
    except ShapeError:
        return RAISES


def allows(claim, truth):
    """Whether a claim holds. Each variable is named after the size that it stands for."""
    if claim is UNKNOWN or claim == truth:
        return True
    if type(claim) is not type(truth) or claim == RAISES:
        return False
    if isinstance(claim, list):
        return len(claim) == len(truth) and all(map(allows, claim, truth))
    if ANY_AXES in claim:
        place = claim.index(ANY_AXES)
        claim = claim[:place] + (UNKNOWN,) * (len(truth) - len(claim) + 1) + claim[place + 1 :]
    sizes = [substitute(size, lambda name: int(name.name[1:])) for size in claim]
    return len(sizes) == len(truth) and all(size in (UNKNOWN, true) for size, true in zip(sizes, truth, strict=True))


def hide(call, rng):
    """The call with an argument unknown, or with some of a tensor's sizes unknown or named."""

    def vague(value):
        if not isinstance(value, Operand) or rng.random() < 0.2:
            return UNKNOWN
        if rng.random() < 0.4:
            return Operand((ANY_AXES, *value.shape[rng.randint(0, len(value.shape)) :]), None)
        sizes = (rng.choice((size, UNKNOWN, variable(f"n{size}", "?"))) for size in value.shape)
        return value._replace(shape=tuple(sizes))

    return with_one_changed(call, rng, vague, lambda value: True)


def outcomes(torch, seeds):
    for rng in map(random.Random, seeds):
        for call in draw(rng):
            for variant in call, slip(call, rng):
                yield variant, run(torch, variant)


@pytest.fixture(scope="module")
def truths():
    return list(outcomes(pytest.importorskip("torch"), range(10)))


def test_valid_calls_have_their_exact_shapes(truths):
    valid = [(call, truth, predict(call)) for call, truth in truths if truth != RAISES]
    assert not [outcome for outcome in valid if not allows(outcome[2], outcome[1])]
    assert sum(claim == truth for _, truth, claim in valid) >= 0.99 * len(valid)


def test_invalid_calls_are_caught(truths):
    caught = [predict(call) == RAISES for call, truth in truths if truth == RAISES]
    assert sum(caught) >= 0.95 * len(caught) > 100


def test_what_is_hidden_leads_to_no_false_claim(truths):
    rng = random.Random(0)
    hidden = [(hide(call, rng), truth) for call, truth in truths if truth != RAISES]
    assert not [(call, truth, claim) for call, truth in hidden if not allows(claim := predict(call), truth)]


def test_pytorchs_own_samples(tmp_path):
    torch = pytest.importorskip("torch")
    from torch.testing._internal.common_methods_invocations import op_db

    rng = random.Random(0)
    operations = [operation for operation in op_db if operation.name.startswith("nn.functional.")]
    calls = [call for operation in operations for call in samples.calls_of(operation, rng, count=2)]
    verdicts = samples.verdicts(tmp_path, calls)
    assert not [call for call, verdict in zip(calls, verdicts, strict=True) if verdict == "wrong"]
    for call, verdict in zip(calls, verdicts, strict=True):
        if verdict == "false":  # A call that runs may be reported only if PyTorch itself warns of it.
            with pytest.warns(UserWarning, match="incorrect results due to broadcasting"):
                eval(call.code, {"torch": torch})
    assert verdicts.count("vague") <= 0.03 * verdicts.count("exact")
    assert verdicts.count("missed") <= 0.2 * verdicts.count("caught")
