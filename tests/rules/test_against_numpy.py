"""Every row against NumPy itself. Set RULE_SAMPLES for a longer run."""

import os
from random import Random

import numpy as np
import pytest

from tests.rules import samples
from tests.rules.oracle import Comparison, parse, run
from tests.rules.prediction import Lost, Prediction
from tests.rules.templates import NOT_IN_EVERY_VERSION, TEMPLATES
from typedtensor.runtime.describe import describe
from typedtensor.shapes.errors import ShapeError

SAMPLES = int(os.environ.get("RULE_SAMPLES", "8"))


def predict(source, values):
    try:
        return Prediction(values).visit(parse(source)[0])
    except ShapeError as error:
        return error


def fault(source, values, outcome, meanings, exact=False, strict=False):
    """What is wrong with the table's prediction, if anything."""
    try:
        predicted = predict(source, values)
    except Lost:
        return None
    comparison = Comparison(meanings)
    if isinstance(outcome, Exception):
        problem = strict and not isinstance(predicted, ShapeError) and "missed an error"
    elif isinstance(predicted, ShapeError):
        problem = "false alarm"
    elif not comparison.allows(predicted, outcome):
        problem = "wrong"
    else:
        problem = exact and not comparison.is_exact and "incomplete"
    actual = outcome if isinstance(outcome, Exception) else describe(outcome)
    return problem and f"{problem}: {source} with {values} gave {predicted!r}, but NumPy {actual!r}"


def concrete_faults(template, random):
    """With every size known, and with some of that knowledge taken away."""
    source, names = template.source, parse(template.source)[1]
    has_zeros = random.random() < 0.15
    objects = samples.draw(random, names, (0, *samples.SMALL[:3]) if has_zeros else samples.SMALL)
    outcome = run(source, objects)
    values = {name: describe(obj) for name, obj in objects.items()}
    yield fault(source, values, outcome, {}, template.exact and not has_zeros, template.strict and not has_zeros)
    if has_zeros or isinstance(outcome, Exception):
        return
    yield fault(source, {name: samples.blurred(random, obj) for name, obj in objects.items()}, outcome, {})


def symbolic_faults(template, random):
    """With variables for some sizes, and with `*Batch` for some axes."""
    source = template.source
    objects = samples.draw(random, parse(source)[1], (2, 3, *samples.VARIABLES, *samples.VARIABLES))
    outcome = run(source, objects)
    meanings = {variable: size for size, variable in samples.VARIABLES.items()}
    values = {name: samples.with_variables(obj) for name, obj in objects.items()}
    yield fault(source, values, outcome, meanings, template.exact)
    if not isinstance(outcome, Exception):
        values = {name: samples.with_batch(random, obj, meanings) for name, obj in objects.items()}
        problem = fault(source, values, outcome, meanings)
        # A run stands for every size, so one that fits only by luck is rightly refused.
        yield None if problem and problem.startswith("false alarm") else problem


def inferred_faults(template, random):
    """With inferred variables for sizes that are small, and often equal or 1."""
    objects = samples.draw(random, parse(template.source)[1], samples.SMALL)
    meanings = {}
    values = {name: samples.with_inferred(random, obj, meanings) for name, obj in objects.items()}
    yield fault(template.source, values, run(template.source, objects), meanings)


def dtype_faults(template, random):
    """With other dtypes, which NumPy may well refuse."""
    drawn = samples.draw(random, parse(template.source)[1], samples.SMALL)
    objects = {name: samples.retyped(random, obj) for name, obj in drawn.items()}
    values = {name: describe(obj) for name, obj in objects.items()}
    yield fault(template.source, values, run(template.source, objects), {})


def faults_of(template):
    random = Random(template.source)
    for _ in range(max(1, SAMPLES // min(template.siblings, 8))):
        yield from filter(None, concrete_faults(template, random))
        yield from filter(None, symbolic_faults(template, random))
        yield from filter(None, inferred_faults(template, random))
        yield from filter(None, dtype_faults(template, random))


@pytest.mark.parametrize("name", TEMPLATES)
def test_rows_agree_with_numpy(name):
    if name in NOT_IN_EVERY_VERSION and not hasattr(np, name):
        pytest.skip("not in this version of NumPy")
    faults = [problem for template in TEMPLATES[name] for problem in faults_of(template)]
    assert not faults, "\n".join(faults[:10])
