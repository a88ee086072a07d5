"""Over every public operation, the runtime, its table row and NumPy agree on values, shapes, elements and errors."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import typedtensor as tt
from tests.tensors.calls import TEMPLATES, calls
from typedtensor.libraries.tensor import ATTRIBUTES, ROWS
from typedtensor.runtime.describe import describe
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import Array, Family, Items, Number, Repeated

DRAWS = 20
PLAIN = {np.float64: float, np.int64: int, np.bool_: bool, np.complex128: complex}
DATA_DEPENDENT = ("[mask]", "nonzero(a)", "unique_", "lstsq")
CALLBACK_DECIDES = ("zip", ".map(", ".fold", "generate", ".elems()[")

WITHOUT_ROW = {
    "no operation on tensors": "checked is_shaped jacobian scan show_kernel unroll",
    "its signature says all": "Tensor.equals Tensor.fold_map Tensor.tobytes Tensor.at Tensor.__contains__",
    "gives a Python scalar": "Tensor.__bool__ Tensor.__int__ Tensor.__float__ Tensor.__complex__",
    "a protocol that libraries call": (
        "Tensor.__array__ Tensor.__array_function__ Tensor.__array_struct__ Tensor.__dlpack__ Tensor.__dlpack_device__ "
        "Tensor.__class_getitem__ Tensor.__get_pydantic_core_schema__ Tensor.__copy__ Tensor.__reduce__ Tensor.__repr__"
    ),
    "gives text or bytes": "Tensor.__format__ Tensor.__bytes__",
}
TESTED_BY_NAME = {"Tensor.__iter__", "Elems.__iter__", "Tensor.tolist", "Tensor.numpy", "Tensor.dtype"}


def assert_same_value(result, expected):
    if isinstance(expected, tuple):
        assert isinstance(result, tuple)
        for item, wanted in zip(result, expected, strict=True):
            assert_same_value(item, wanted)
        return
    expected = np.asarray(expected)
    if not isinstance(result, tt.Tensor):
        assert type(result) is PLAIN.get(np.dtype(expected.dtype.str).type, expected.dtype.type)
    assert (np.shape(result), np.asarray(result).dtype) == (expected.shape, expected.dtype)
    tolerance = np.finfo(expected.dtype).eps * 100 if expected.dtype.kind in "fc" else 0
    scale = abs(expected[np.isfinite(expected)]).max(initial=0) if tolerance else 0
    np.testing.assert_allclose(np.asarray(result), expected, rtol=tolerance, atol=tolerance * scale)


def assert_describes(value, result, text):
    if isinstance(value, Items | Repeated):
        items = value.items if isinstance(value, Items) else [value.item] * value.length
        assert getattr(result, "_fields", ()) == getattr(value, "names", ())
        for item, part in zip(items, result, strict=True):
            assert_describes(item, part, text)
    elif isinstance(value, Array) and value.family is Family.ELEMS:
        assert type(result) is tt.Elems and value.shape == (len(result),)
        if result and "zip" not in text:
            assert value.element == np.asarray(result).dtype.name
    elif isinstance(value, Array):
        actual = describe(result)
        assert value.family is actual.family
        assert value.element == actual.element or (value.element is None and _mentions(text, CALLBACK_DECIDES))
        for size, real in zip(value.shape, actual.shape, strict=True):
            assert size == real or (size is UNKNOWN and _mentions(text, DATA_DEPENDENT))
    elif isinstance(value, Number):
        assert not isinstance(result, tt.Tensor) and value.element == np.asarray(result).dtype.name
    else:
        assert value == result or (value is UNKNOWN and _mentions(text, CALLBACK_DECIDES))


def _mentions(text, words):
    return any(word in text for word in words)


def check_call(call):
    """Whether the call succeeded, once all three have agreed on that."""
    result, expected, predicted = call.run(), call.expected(), call.predicted()
    if isinstance(predicted, tt.ShapeError):
        assert isinstance(expected, Exception), predicted
        assert isinstance(result, type(predicted)) and (str(result), result.hint) == (str(predicted), predicted.hint)
        assert isinstance(result, IndexError) or not isinstance(expected, np.exceptions.AxisError)
    elif isinstance(expected, Exception):
        # What is left is a fault of elements: their type, or an index tensor's values.
        assert isinstance(result, Exception), expected
        assert isinstance(expected, TypeError | ArithmeticError) or _mentions(
            call.text, ("zeros", "positions", "take")
        ), expected
    else:
        assert not isinstance(result, Exception), result
        assert_same_value(result, expected)
        assert_describes(predicted, result, call.text)
    return not isinstance(result, Exception)


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda template: template.partition(" => ")[0])
def test_runtime_row_and_numpy_agree(template):
    successes = 0
    for call in calls(template, DRAWS):
        try:
            successes += check_call(call)
        except Exception as failure:
            failure.add_note(str(call))
            raise
    assert successes


def public_operations():
    for prefix, module in (("", tt), ("linalg.", tt.linalg)):
        for name in module.__all__:
            if inspect.isroutine(value := getattr(module, name)) or hasattr(value, "__wrapped__"):
                yield prefix + name
    for base in tt.Tensor.__mro__:
        for name, member in vars(base).items() if base.__module__.startswith("typedtensor") else ():
            is_public = not name.startswith("_") or (name.endswith("__") and "annotate" not in name)
            if is_public and (callable(member) or isinstance(member, property | classmethod)):
                yield f"Tensor.{name}"


def test_every_public_operation_has_a_row_or_a_reason():
    with_row = {name.removeprefix("typedtensor.") for name in (*ROWS, *ATTRIBUTES)}
    excused = set(" ".join(WITHOUT_ROW.values()).split())
    assert set(public_operations()) - with_row - excused == set()
    assert with_row & excused == set()


def test_every_row_has_a_template():
    called = {next(calls(template, 1)).row_call()[0] for template in TEMPLATES}
    missing = {name.removeprefix("typedtensor.") for name in {*ROWS, *ATTRIBUTES} - called}
    # A method that is a function too is one object and one row.
    missing = {name for name in missing if not called & {f"typedtensor.Tensor.{name}", f"typedtensor.{name[7:]}"}}
    assert missing == TESTED_BY_NAME


def test_the_manual_names_everything_public():
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", manual))))
    public = {*tt.__all__, *tt.linalg.__all__, *dir(tt.Tensor)}
    assert {name for name in public - named if not name.startswith("_")} == set()
