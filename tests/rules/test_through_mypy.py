"""The templates as programs: every name and calling form reaches its row. Set RULE_PROGRAMS to check more of them."""

import os
import re
from random import Random

import numpy as np

from tests.checker.running import run_mypy
from tests.rules import samples
from tests.rules.oracle import parse, run
from tests.rules.templates import NOT_IN_EVERY_VERSION, TEMPLATES

PROGRAMS = int(os.environ.get("RULE_PROGRAMS", "80"))
HEADER = [
    "import os",
    "from typing import Any, Literal as L",
    "import numpy as np",
    "rng = np.random.default_rng()",
    "state = np.random.RandomState()",
]


def annotation(shape, dtype="Any"):
    return f"np.ndarray[tuple[{', '.join(f'L[{size}]' for size in shape) or '()'}], {dtype}]"


def probes(template, random):
    """Functions that hold the template, each with whether it must draw a shape error."""
    objects = samples.draw(random, parse(template.source)[1], samples.SMALL)
    outcome = run(template.source, objects)
    arrays = {name: obj for name, obj in objects.items() if isinstance(obj, np.ndarray)}
    parameters = ", ".join(f"{name}: {annotation(a.shape, f'np.dtype[np.{a.dtype}]')}" for name, a in arrays.items())
    constants = "".join(f"{name} = {obj}; " for name, obj in objects.items() if name not in arrays)
    source = template.source
    if not isinstance(outcome, Exception) or template.strict:
        yield f"def _({parameters}) -> None: {constants}{source}", isinstance(outcome, Exception)
    if isinstance(outcome, tuple | list) and outcome and not source.startswith("list"):
        source, outcome = f"({source})[-1]", outcome[-1]
    if type(outcome) is np.ndarray and outcome.ndim and template.exact and not re.search(r" \S+= ", source):
        for shape in (outcome.shape, (*outcome.shape[:-1], outcome.shape[-1] + 1)):
            yield f"def _({parameters}) -> {annotation(shape)}: {constants}return {source}", shape != outcome.shape


def test_templates_reach_their_rows(tmp_path):
    random = Random(0)
    templates = [template for name, own in TEMPLATES.items() if name not in NOT_IN_EVERY_VERSION for template in own]
    chosen = random.sample(templates, min(PROGRAMS, len(templates)))
    cases = [probe for template in chosen for probe in probes(template, random)]
    lines = [line.replace("def _", f"def case{number}") for number, (line, _) in enumerate(cases)]
    program = tmp_path / "program.py"
    program.write_text("\n".join(HEADER + lines) + "\n")
    messages = run_mypy(program)
    rejected = {m.line - len(HEADER) - 1 for m in messages if re.search(r"\[shape(-index)?\]$", m.text)}
    faults = [
        f"{'missed' if is_wrong else 'false alarm'}: {lines[number]}"
        for number, (_, is_wrong) in enumerate(cases)
        if is_wrong != (number in rejected)
    ]
    assert not faults, "\n".join(faults)
