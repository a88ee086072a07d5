"""These tests are skipped without PyTorch, unless the run insists on comparing with it."""

import importlib.util
import os

if os.environ.get("TYPEDTENSOR_REQUIRE_ORACLES") and importlib.util.find_spec("torch") is None:
    raise ModuleNotFoundError("TYPEDTENSOR_REQUIRE_ORACLES is set, but torch is not installed")
