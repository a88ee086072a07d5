"""What checkers make of tensor code: generated programs, the examples, and mypy and Pyright without the plugin."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import typedtensor as tt
from tests.checker.running import differences, marks, run_mypy
from tests.tensors.calls import TEMPLATES, calls
from tests.tensors.test_agreement import DATA_DEPENDENT, PLAIN

DRAWS = 4
EXAMPLES = Path(__file__).parents[2] / "examples"
WITHOUT_PLUGIN = Path(__file__).parent / "programs" / "without_plugin.py"
GENERIC = WITHOUT_PLUGIN.with_name("generic_results.py")
HEADER = """\
from typing import Any, assert_type
import numpy as np
import typedtensor as tt
from typedtensor import Elems, L, Shape, Tensor, UnitVector
"""


def element_type(dtype):
    scalar = np.dtype(dtype.str).type
    return PLAIN[scalar].__name__ if scalar in PLAIN else f"np.{scalar.__name__}"


def tensor_type(shape, dtype):
    sizes = ", ".join(f"L[{size}]" for size in shape)
    return f"Tensor[Shape[{sizes or '()'}], {element_type(dtype)}]"


def assertions(name, result, call):
    """Lines that hold if the static type of the expression `name` is that of the value it came to."""
    if isinstance(result, tt.Elems):
        items = assertions(f"{name}[0]", result[0], call) if result else []
        return [f"assert_type(len({name}), L[{len(result)}])", *items]
    if isinstance(result, tuple):
        return [line for place, item in enumerate(result) for line in assertions(f"{name}[{place}]", item, call)]
    if isinstance(result, tt.UnitVector):
        return [f"assert_type({name}, UnitVector[L[{len(result)}], {element_type(result.dtype)}])"]
    if isinstance(result, tt.Tensor) and any(word in call.text for word in DATA_DEPENDENT):
        element = f"assert_type(tt.unique_values({name})[0], {element_type(result.dtype)})"
        return [f"assert_type({name}.ndim, L[{result.ndim}])", element]
    if isinstance(result, tt.Tensor):
        return [f"assert_type({name}, {tensor_type(result.shape, result.dtype)})"]
    if re.match(r"len\(|a\.(shape|ndim|size|element_strides)$", call.text):
        return [f"assert_type({name}, L[{result}])"]
    return [f"assert_type({name}, {element_type(np.asarray(result).dtype)})"]


def function_of(call):
    """The call in a function of its operands, with its type asserted or its error marked."""
    result, expected = call.run(), call.expected()
    assert isinstance(result, Exception) == isinstance(expected, Exception), call
    if not isinstance(result, Exception):
        body = assertions(f"({call.text})", result, call)
    elif isinstance(predicted := call.predicted(), tt.ShapeError):
        is_index = isinstance(predicted, IndexError)
        body = [f"{call.text}  # error: {result}  [{'shape-index' if is_index else 'shape'}]"]
    else:
        return None  # The elements are at fault, not the shapes.
    return function_with(call, body)


def function_with(call, body):
    parameters = ", ".join(f"{name}: {tensor_type(array.shape, array.dtype)}" for name, array in call.arrays.items())
    if "Declared" in call.text:
        body = [line.replace("Declared", tensor_type(call.arrays["a"].shape, np.dtype(float))) for line in body]
    return f"({parameters}) -> None:\n" + "".join(f"    {line}\n" for line in body or ["pass"])


def generated_program(draws):
    return program_of(function_of(call) for template in TEMPLATES for call in calls(template, draws))


def program_of(functions):
    return HEADER + "".join(f"def case_{number}{text}" for number, text in enumerate(functions) if text)


@pytest.fixture(scope="module")
def correct_calls(tmp_path_factory):
    """A program with one call of each template that succeeds, and no claim about its type."""
    working = (next(call for call in calls(text, 20) if not isinstance(call.run(), Exception)) for text in TEMPLATES)
    path = tmp_path_factory.mktemp("programs") / "correct_calls.py"
    path.write_text(program_of(function_with(call, [f"print({call.text})"]) for call in working))
    return path


def test_static_types_agree_with_the_runtime_and_numpy(tmp_path):
    program = tmp_path / "generated.py"
    program.write_text(generated_program(DRAWS))
    assert len(marks(program)) > 100
    assert differences(program, run_mypy("--strict", program)) == []


@pytest.mark.parametrize(
    ("example", "output"),
    [
        ("kalman", "velocity: [2.0, -1.0]\n"),
        ("camera", "pixels: [[320.0, 240.0], [320.0, 240.0], [220.0, 240.0], [320.0, 140.0]]\n"),
        ("attention", "shape: (3, 5, 8)\ncausal: True\n"),
        (
            "robot_arm",
            "path of length 3.128; joint 0 moves most; dexterity at the end 2.361\n"
            "final angles [90.0, -56.2, 89.0, 45.3]\n",
        ),
        (
            "tomography/reconstruct",
            "filtered: error 17.8%, worst at (14, 5)\niterated: error 9.7%, worst at (14, 5)\n",
        ),
        (
            "orbits",
            "the plane turns 0.99 degrees a day, and the Sun 0.99\n"
            "spread after one orbit: 0.02 km up, 12.77 km along, 0.01 km across\n",
        ),
    ],
)
def test_example_runs_and_has_no_escape_hatch(example, output, capsys, monkeypatch):
    path = EXAMPLES / f"{example}.py"
    monkeypatch.syspath_prepend(path.parent)
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out == output
    assert not re.search(r"\bcast\b|\bignore\b|\bAny\b", path.read_text())


CORRECT = [EXAMPLES / f"{name}.py" for name in ("kalman", "camera", "attention")]
NEED_THE_PLUGIN = [EXAMPLES / "robot_arm.py", EXAMPLES / "orbits.py", *sorted(EXAMPLES.glob("tomography/*.py"))]


def test_strict_mypy_accepts_the_examples_and_finds_the_marked_lines():
    messages = run_mypy("--strict", *CORRECT, *NEED_THE_PLUGIN, WITHOUT_PLUGIN, GENERIC)
    assert_only_marks(messages)
    assert [fault for path in NEED_THE_PLUGIN for fault in differences(path, messages)] == []


def test_so_does_mypy_without_the_plugin(correct_calls):
    # A product of two computed shapes may be a number or a tensor, and so is Any.
    messages = run_mypy("--strict", "--no-warn-return-any", *CORRECT, WITHOUT_PLUGIN, correct_calls, plugin=False)
    assert_only_marks(messages)
    assert differences(correct_calls, messages) == []


def assert_only_marks(messages):
    assert [fault for path in (*CORRECT, WITHOUT_PLUGIN, GENERIC) for fault in differences(path, messages)] == []


def test_so_does_pyright(tmp_path, correct_calls):
    pytest.importorskip("basedpyright")
    config = tmp_path / "pyrightconfig.json"
    config.write_text('{"typeCheckingMode": "standard"}')
    options = ["--outputjson", "--project", config, "--pythonpath", sys.executable]
    run = subprocess.run(
        [sys.executable, "-m", "basedpyright", *options, *CORRECT, WITHOUT_PLUGIN, correct_calls], capture_output=True
    )
    reports = json.loads(run.stdout)["generalDiagnostics"]
    places = {(Path(report["file"]).name, report["range"]["start"]["line"] + 1) for report in reports}
    assert places == {(mark.file, mark.line) for mark in marks(WITHOUT_PLUGIN)}
