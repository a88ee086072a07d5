"""Calls that are given on the command line or in the settings."""

import importlib.util
import sys
import types

import pytest

MODEL = """
    from torch import nn

    WIDTH = 8

    class Net(nn.Module):
        def __init__(self, classes):
            super().__init__()
            assert classes > 0
            self.scores = nn.Linear(12, classes)

        def forward(self, images):
            x = images.flatten(1)
            return self.scores(x)

    def add(a, b):
        return a + b

    if __name__ == "__main__":
        B = 5
"""


@pytest.fixture
def model(project):
    project.write("model.py", MODEL)
    return project


def labels(project, *arguments):
    return {label["line"]: label["text"] for label in project.report(*arguments)["files"][0]["labels"]}


def test_shapes_come_from_each_call(model):
    calls = ["--call", "Net(10)(torch.zeros(B, 3, 4))", "--call", " Net(WIDTH).eval()(\r\n torch.ones(2 * N, 12))"]
    found = labels(model, "model.py", *calls)
    assert found[12].endswith("seen (2 * N, 12) (B, 12)")
    assert found[13].endswith("seen (2 * N, 8) (B, 10)")
    assert max(found) == 13


def test_an_error_stands_at_the_definition(model):
    assert model.run("check", "model.py", "--call", "Net(10)(torch.zeros(B, 3, 5))")[:2] == (
        1,
        "model.py:5: error: Linear takes 12 features, but its input (B, 15) has 15  [shape]\n"
        "model.py:13: note: in Net.forward, at self.scores(x)\n"
        "model.py:5: note: for the call Net(10)(torch.zeros(B, 3, 5))\n"
        "model.py:9: note: 12 is set here\n"
        "model.py:13: note: a layer that takes 15 features would fit\n"
        "Found 1 error in 1 file (checked 1 source file)\n",
    )


@pytest.mark.parametrize(
    ("call", "errors"),
    [
        ("add(np.ones(N), np.ones(N))", []),
        ("add(np.ones(N), np.ones(K))", ["model.py:15"]),
        ("add(np.ones(WIDTH), np.ones(8))", []),
        ("add(*[np.ones(n) for n in (2, 3)])", ["model.py:15"]),
        ("(lambda x: add(x, x.T))(np.ones((N, N)))", []),
        ("add(x := np.ones((N, K)), x.T)", ["model.py:15"]),
        ("torch.ones(2) @ torch.ones(3)", ["model.py:1"]),
        ("Net(3).share_memory().to('cpu').forward(torch.ones(len('ab'), 12).pin_memory())", []),
    ],
)
def test_names(model, call, errors):
    assert model.errors("model.py", "--call", call) == errors


def test_type_variables_are_sizes_and_star_imports_hide_nothing(project):
    source = "from typing import TypeVar\nfrom missing import *\nN = TypeVar('N')\ndef f(x):\n    return x.T\n"
    project.write("a.py", source)
    assert labels(project, "a.py", "--call", "f(np.ones((N, K)))")[5].endswith("seen (K, N)")


@pytest.mark.parametrize(
    ("call", "objection"),
    [
        ("Nett(1)", "Nett is not defined in this module"),
        ("MLP(1)", "MLP is not defined in this module"),
        ("Net(*DIMS)", "DIMS is not defined in this module"),
        ("Net(classes)", "classes is not defined in this module"),
        ("Net(1).forwrd(1)", "Net(1) has no attribute forwrd"),
        ("Net()", "the arguments do not fit Net.__init__(self, classes)"),
        ("Net(1)(1, 2)", "the arguments do not fit Net.forward(self, images)"),
        ("Net(0)", "it raises an exception, or fails an assertion"),
    ],
)
def test_a_call_that_cannot_be_followed(model, call, objection):
    status, output, _ = model.run("check", "model.py", "--call", call)
    assert status == 2 and f"error: Cannot follow the call {call}: {objection}  [call]\n" in output


@pytest.mark.parametrize("call", ["Net(", "", "Net", "x = Net(1)", "Net(1); Net(2)", "Net(\0)", "(" * 500 + ")" * 500])
def test_a_bad_expression(model, call):
    status, output, complaint = model.run("shapes", "model.py", "--call", call)
    assert (status, output) == (2, "") and "Cannot read the call" in complaint


def test_nothing_is_run(model):
    assert model.run("check", "model.py", "--call", "open('made', 'w').write('x')").status == 0
    assert not (model.folder / "made").exists()


def test_a_call_is_for_one_file(model):
    model.write("other.py", "")
    assert "--call is for one file, but there are 2" in model.run("check", "--call", "Net(1)").complaint


def test_calls_in_the_settings(model, monkeypatch):
    model.write("my models/other.py", "def f(x):\n    return x[3]\n")
    table = '"model.py" = ["Net(1)(torch.ones(B, 5))"]\n"my models/other.py" = "f(np.ones(2))"\n'
    model.write("pyproject.toml", f"[tool.typedtensor.calls]\n{table}")
    assert model.errors() == model.errors("-j2") == ["model.py:5", "my models/other.py:1"]
    assert model.errors("model.py", "--call", "Net(1)(torch.ones(B, 12))") == []
    monkeypatch.chdir("my models")
    assert model.errors() == ["other.py:1"]


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ('calls = ["Net(1)"]', "calls must be a table from files to their calls"),
        ('calls."gone.py" = "Net(1)"', "calls names gone.py, which is not a file"),
        ('calls.model.py = "Net(1)"', 'a file in calls needs quotes, as in "model.py"'),
        ('calls."model.py" = [1]', "the calls of model.py must be a string or a list of strings"),
        ('calls."model.py" = "Net("', "Cannot read the call 'Net('"),
    ],
)
def test_mistaken_settings(model, setting, complaint):
    model.write("pyproject.toml", f"[tool.typedtensor]\n{setting}\n")
    assert complaint in model.run("check").complaint


def test_the_server_command(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "typedtensor.server", types.SimpleNamespace(main=lambda: 7))
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: object())
    assert project.run("server").status == project.run("server", "--stdio").status == 7
    assert "unrecognized arguments: --tcp" in project.run("server", "--tcp").complaint
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    status, output, complaint = project.run("server")
    assert (status, output) == (2, "") and "typedtensor[server]" in complaint
