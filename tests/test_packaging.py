"""A built wheel, installed outside the checkout. Its dependencies are borrowed from this environment."""

import asyncio
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.server.editor import editing

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples" / "first_bug"
MODEL = ROOT / "examples" / "first_model" / "broken.py"
MODEL_ERROR = "Linear takes 400 features, but its input (64, 576) has 576"
ERROR = "broken.py:14: error: Cannot broadcast (N, K) / (N,): sizes K and N differ on axis -1  [shape]"


class Installation:
    def __init__(self, folder):
        self.folder = folder
        venv.create(folder, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
        self.programs, self.packages = Path(paths["scripts"]), Path(paths["purelib"])
        # A folder named here has its own .pth files ignored, and with them an editable install of the checkout.
        borrowed = {sysconfig.get_path(kind) for kind in ("purelib", "platlib")}
        (self.packages / "borrowed.pth").write_text("\n".join(borrowed))

    def run(self, program, *arguments, status=0):
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "MYPY"))}
        command = [self.programs / program, *arguments]
        run = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        assert run.returncode == status, run.stdout + run.stderr
        return run.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    wheels = tmp_path_factory.mktemp("wheels")
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={wheels}"]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    installation = Installation(tmp_path_factory.mktemp("environment"))
    installation.run("python", "-m", "installer", "--no-compile-bytecode", *wheels.glob("*.whl"))
    return installation


def test_the_library_runs_from_the_wheel(installed):
    program = "import typedtensor as tt; print(tt.__file__); print((tt.eye(2) @ tt.tensor([1.0, 2.0])).tolist())"
    location, result = installed.run("python", "-c", program).splitlines()
    assert Path(location).parent.samefile(installed.packages / "typedtensor")
    assert (installed.packages / "typedtensor" / "py.typed").is_file()
    assert result == "[1.0, 2.0]"


def test_the_plugin_does_not_import_numpy(installed):
    program = "import sys, typedtensor.plugin, typedtensor.plugin.session; print('numpy' in sys.modules)"
    assert installed.run("python", "-c", program) == "False\n"


def test_both_commands_work(installed):
    checked = installed.run("typedtensor", "check", EXAMPLES, status=1)
    assert ERROR in checked and "Found 1 error in 1 file (checked 2 source files)" in checked
    page = installed.run("typedtensor", "shapes", "--html", EXAMPLES / "repaired.py")
    assert "totals: (N, 1)" in page and "100%" in page and "--known:" in page


def test_every_file_of_the_package_is_in_the_wheel(installed):
    """The engine reads models and stubs that nothing imports."""

    def files(package):
        found = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        return {path.relative_to(package) for path in found if not path.name.startswith(".")}

    assert files(installed.packages / "typedtensor") == files(ROOT / "src" / "typedtensor")


def test_a_torch_model_is_followed(installed):
    assert MODEL_ERROR in installed.run("typedtensor", "check", MODEL, status=1)
    listing = installed.run("typedtensor", "shapes", MODEL, "--call", "Net()(torch.zeros(B, 3, 28, 28))", status=1)
    assert "(B, 400)" in listing


def test_the_server_works(installed, tmp_path):
    async def open_the_model():
        async with editing(tmp_path, server=[str(installed.programs / "typedtensor"), "server", "--stdio"]) as editor:
            editor.open("model.py", MODEL.read_text(encoding="utf-8"))
            return await editor.errors("model.py"), await editor.shown("model.py")

    errors, lines = asyncio.run(asyncio.wait_for(open_the_model(), 120))
    assert any(MODEL_ERROR in error.message for error in errors)
    assert any("(64, 576)" in line for line in lines)


def test_plain_mypy_loads_the_plugin(installed):
    config = f"--config-file={EXAMPLES / 'mypy.ini'}"
    assert ERROR in installed.run("python", "-m", "mypy", config, EXAMPLES / "broken.py", status=1)


def test_the_example_is_wrong_until_repaired(installed):
    assert "[1. 1. 1.]" not in installed.run("python", EXAMPLES / "broken.py")
    assert "[1. 1. 1.]" in installed.run("python", EXAMPLES / "repaired.py")
