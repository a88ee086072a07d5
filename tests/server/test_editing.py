"""What an editor is shown, through a real client and a server in another process."""

import asyncio
import json
import sys

import pytest
from lsprotocol import types

from tests.server.editor import editing

HINTS = [
    "def forward(self, x: (64, 16, 6, 6)):",
    "flat: (64, 576) = x.flatten(1)",
    "scores: (64, 10) = self.hidden(flat)",
]
TOO_FEW = "Linear takes 400 features, but its input (64, 576) has 576"
NUMPY = "import numpy as np\n"


def messages(diagnostics):
    return [diagnostic.message for diagnostic in diagnostics]


async def test_a_model_and_its_caller(root):
    link = root.with_name("a link")
    link.symlink_to(root)
    async with editing(link) as editor:
        editor.open("net.py")
        assert await editor.shown("net.py") == HINTS
        assert editor.refreshes
        line = types.Range(types.Position(10, 0), types.Position(11, 0))
        assert [hint.label for hint in await editor.hints("net.py", line)] == [": (64, 576)"]
        assert await editor.hover("net.py", "flatten") == (
            "`x.flatten(1)` has the shape `(64, 576)` in the calls that were followed\n\n"
            f"- `(64, 576)` from `Net()(torch.zeros(64, 16, 6, 6))` at [train.py:4]({editor.uri('train.py')}#L4)"
        )
        assert await editor.hover("net.py", "class") is None

        editor.replace("net.py", "16 * 36", "16 * 25")
        [error] = await editor.errors("train.py")
        assert (error.message, error.code, error.range.start.line) == (TOO_FEW, "shape", 3)
        notes = [(note.message, editor.quote("net.py", note.location.range)) for note in error.related_information]
        assert notes[:2] == [
            ("in Net.forward, at self.hidden(flat)", "self.hidden(flat)"),
            ("400 is set here", "nn.Linear(16 * 25, 10)"),
        ]
        assert {note.location.uri for note in error.related_information} == {editor.uri("net.py")}

        editor.close("net.py")  # Without saving.
        assert not await editor.errors("train.py")

        editor.open("net.py")
        editor.open("train.py")
        for batch in range(1, 40):
            editor.type("train.py", f"import torch, net\nnet.Net()(torch.zeros({batch}, 576))\n")
        assert "flat: (39, 576) = x.flatten(1)" in await editor.shown("net.py")
        assert not editor.messages


async def test_half_typed_code_keeps_what_was_known(root):
    async with editing(root) as editor:
        editor.open("net.py")
        editor.type("net.py", editor.texts["net.py"] + "bad = torch.zeros(2) + torch.zeros(3)\n")
        assert len(await editor.errors("net.py")) == 1
        editor.replace("net.py", "class Net", "def unfinished(\n\nclass Net")
        assert await editor.shown("net.py") == HINTS
        shape, syntax = await editor.errors("net.py")
        assert (editor.quote("net.py", shape.range), syntax.code) == ("torch.zeros(2) + torch.zeros(3)", "syntax")
        editor.replace("net.py", "x.flatten(1)", "x.flatten(")
        editor.replace("net.py", "zeros(3)", "zeros(")
        assert await editor.shown("net.py") == [HINTS[0], HINTS[2]]
        assert [error.code for error in await editor.errors("net.py")] == ["syntax"]

        editor.open("new.py", "x = (")
        assert await editor.shown("new.py") == []
        editor.type("new.py", NUMPY + "x = np.eye(2)")
        assert await editor.shown("new.py") == ["x: (2, 2) = np.eye(2)"]
        assert not await editor.errors("new.py") and not editor.messages


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_positions(root, encoding):
    text = (
        "\ufeffimport numpy as np; é = np.ones(2)\r\n\x0c\r\n# a\u2028b\r\n"
        "s = '😀日本'; 变量 = np.ones((3, 4)); t = '😀'; u = 变量 - 变量.sum(1)\r\n"
    )
    async with editing(root, encoding) as editor:
        editor.open("a.py", text)
        first, second = await editor.shown("a.py")
        assert "é: (2,) = np" in first and "变量: (3, 4) = np" in second
        [error] = await editor.errors("a.py")
        assert editor.quote("a.py", error.range) == "变量 - 变量.sum(1)"
        assert await editor.hover("a.py", "变量.sum") == "`变量` has the shape `(3, 4)`"
        assert await editor.hover("a.py", ".sum") == "`变量.sum(1)` has the shape `(3,)`"
        fixed = [editor.edited("a.py", fix.edit.changes[editor.uri("a.py")]) for fix in await editor.fixes("a.py")]
        assert fixed == [text.replace("sum(1)", new) for new in ("sum(1, keepdims=True)", "sum(1)[:, None]")]


async def test_quick_fixes(root):
    cases = {
        "x = torch.ones(3, 4)\nm = x.mean(dim=1,)\nx -= m": [
            ("dim=1,", "dim=1, keepdim=True,"),
            ("-= m", "-= m[:, None]"),
        ],
        "y = -torch.ones(3) * torch.ones(3, 4)": [("-torch.ones(3)", "(-torch.ones(3))[:, None]")],
        "f = nn.Linear(8, 8)\ny = f(torch.ones(2, 5))": [("(8, 8)", "(5, 8)")],
        "f = nn.Conv2d(out_channels=4, in_channels=4, kernel_size=3)\nf(torch.ones(1, 3, 8, 8))": [
            ("in_channels=4", "in_channels=3")
        ],
        # The other size would break the first call.
        "f = nn.Linear(8, 2)\nf(torch.ones(2, 8))\nf(torch.ones(2, 5))": [],
        "y = torch.ones(3) + torch.ones(5)": [],
    }
    async with editing(root) as editor:
        editor.open("a.py", "")
        for code, changes in cases.items():
            text = f"import torch\nfrom torch import nn\n{code}\n"
            editor.type("a.py", text)
            fixed = [editor.edited("a.py", fix.edit.changes[editor.uri("a.py")]) for fix in await editor.fixes("a.py")]
            assert fixed == [text.replace(*change) for change in changes]
            assert len(await editor.errors("a.py")) == 1

        editor.open("net.py")
        editor.replace("net.py", "16 * 36", "16 * 25")
        editor.open("train.py")
        for name in ("train.py", "net.py"):  # At the error, and at the lines that its notes name.
            [fix] = await editor.fixes(name)
            assert fix.title == "Change 16 * 25 to 576 in nn.Linear(16 * 25, 10)"
        editor.type("net.py", editor.edited("net.py", fix.edit.changes[editor.uri("net.py")]))
        assert not await editor.errors("train.py")


async def test_files_and_settings_on_disk(root):
    net, train = (root / "net.py").read_text(), (root / "train.py").read_text()
    async with editing(root) as editor:
        await editor.settle()
        editor.write("net.py", net.replace("16 * 36", "400"))
        assert messages(await editor.errors("train.py")) == [TOO_FEW]
        editor.write("net.py", None)
        assert not await editor.errors("train.py")
        editor.write("net/__init__.py", net.replace("16 * 36", "400"))
        assert messages(await editor.errors("train.py")) == [TOO_FEW]

        editor.write("pyproject.toml", "[tool.typedtensor]\ndisable-error-code = 'shape'")
        assert not await editor.errors("train.py")
        editor.write("pyproject.toml", "[tool.typedtensor]\nexclde = 'train'")
        assert await editor.errors("train.py")
        assert len(editor.messages) == 1 and "there is no setting 'exclde'" in editor.messages[0]
        editor.write("pyproject.toml", "[tool.typedtensor]\nexclude = 'train'")
        assert not await editor.errors("train.py")

        editor.open("net/__init__.py", net)
        editor.write("pyproject.toml", "[tool.typedtensor.calls]\n'net/__init__.py' = ['Net()(torch.ones(B, 576))']")
        editor.write("train.py", None)
        assert "scores: (B, 10) = self.hidden(flat)" in await editor.shown("net/__init__.py")
        editor.write("pyproject.toml", "[tool.typedtensor.calls]\n'net/__init__.py' = ['missing(1)']")
        assert [error.code for error in await editor.errors("net/__init__.py")] == ["call"]
        editor.write("pyproject.toml", None)

        cells = [{"cell_type": "code", "source": source} for source in ("%time 1", train)]
        editor.write("study.ipynb", json.dumps({"cells": cells}))
        assert await editor.shown("net/__init__.py") == HINTS
        assert r"[study.ipynb:cell\_2:4]" in await editor.hover("net/__init__.py", "flatten")
        editor.replace("net/__init__.py", "16 * 36", "400")
        assert messages(await editor.errors("study.ipynb")) == [f"cell 2, line 4: {TOO_FEW}"]


async def test_a_plain_editor_in_an_empty_folder(tmp_path):
    text = NUMPY + (
        "def f(a, b):\n"
        '    """Do it.\n\n    Parameters\n    ----------\n    a : ndarray of shape (n, d)\n    """\n'
        "    c = a.T\n    e = np.exp(b)\n"
    )
    async with editing(tmp_path, is_plain=True) as editor:
        editor.open("a.py", text)
        assert await editor.shown("a.py") == ["def f(a: (n, d), b):", "c: (d, n) = a.T"]
        assert await editor.hover("a.py", "exp(") == (
            "The shape of np.exp(b) is not known\n\nWhat is unknown comes from:\n\n- the parameter b of f, at a.py:2"
        )
        editor.write(
            "b.py", NUMPY + "def f(x):\n    x + np.ones(3)\nf(np.ones(2))"
        )  # The server is not told, and has to look.
        while not await editor.errors("b.py"):
            await asyncio.sleep(0.05)
        assert messages(await editor.errors("b.py"))[0].endswith("\nb.py:3: in f, at x + np.ones(3)")
        assert not editor.messages and not editor.refreshes


async def test_faults_are_shown(root):
    breaking = """
import sys
from typedtensor.engine.checker import Engine
from typedtensor.server import main
from typedtensor.server.analysis import Analysis

check = Engine.check
Engine.check = lambda self, file, *a, **k: 1 / 0 if "boom" in file.text else check(self, file, *a, **k)
Analysis.close = lambda self, path: [][0]
sys.exit(main())
"""
    async with editing(root, server=(sys.executable, "-c", breaking)) as editor:
        editor.open("net.py")
        editor.open("a.py", "boom = 1")
        [fault] = await editor.errors("a.py")
        assert fault.code == "internal" and "ZeroDivisionError" in fault.message
        editor.close("a.py")
        assert await editor.shown("net.py") == HINTS
        assert len(editor.messages) == 1 and "IndexError" in editor.messages[0]
