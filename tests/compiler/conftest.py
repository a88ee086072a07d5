import warnings

import pytest

import typedtensor as tt


@pytest.fixture(autouse=True)
def no_unexpected_cliffs():
    """A test that means a function to run as plain Python has to say so."""
    with warnings.catch_warnings(action="error", category=tt.UnrollWarning):
        yield
