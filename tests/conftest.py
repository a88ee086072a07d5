"""What all tests share: golden files, and the switch that turns a missing oracle from a skip into a failure."""

import importlib.util
import os

import pytest

ORACLES = ("torch", "einops", "jaxtyping", "beartype", "scipy", "pandas", "PIL", "sklearn", "cv2")


def pytest_configure():
    missing = [package for package in ORACLES if importlib.util.find_spec(package) is None]
    if missing and os.environ.get("TYPEDTENSOR_REQUIRE_ORACLES"):
        raise pytest.UsageError(f"TYPEDTENSOR_REQUIRE_ORACLES is set, but these are not installed: {missing}")


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite the *.golden files from the current output")


@pytest.fixture
def golden(request):
    """`golden(name, text)` asserts that the text is that of `golden/<name>.golden` beside the test."""

    def compare(name, text):
        path = request.path.parent / "golden" / f"{name}.golden"
        if request.config.getoption("--update-golden"):
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
        assert text == path.read_text(encoding="utf-8"), f"{path.name} differs; --update-golden accepts the change"

    return compare
