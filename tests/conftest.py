"""Golden files: generated source is compared with a stored copy, which `--update-golden` rewrites."""

import pytest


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
