"""These tests are skipped without the libraries that they compare with, unless the run insists on them."""

import importlib.util
import os

if os.environ.get("TYPEDTENSOR_REQUIRE_ORACLES"):
    for package in ("scipy", "pandas", "PIL", "sklearn"):
        if importlib.util.find_spec(package) is None:
            raise ModuleNotFoundError(f"TYPEDTENSOR_REQUIRE_ORACLES is set, but {package} is not installed")
