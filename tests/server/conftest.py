"""Fixtures for the tests of the language server."""

import asyncio
import inspect

import pytest

NET = """\
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden = nn.Linear(16 * 36, 10)

    def forward(self, x):
        flat = x.flatten(1)
        scores = self.hidden(flat)
        return scores
"""
TRAIN = """\
import torch
from net import Net

out = Net()(torch.zeros(64, 16, 6, 6))
"""
_MOST_SECONDS = 120


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Run an `async def` test. The limit only keeps a server that hangs from hanging the tests."""
    if inspect.iscoroutinefunction(pyfuncitem.obj):
        arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters}
        asyncio.run(asyncio.wait_for(pyfuncitem.obj(**arguments), _MOST_SECONDS))
        return True


@pytest.fixture
def root(tmp_path):
    """A workspace with a model and its caller."""
    folder = tmp_path / "my pröject #1"
    (folder / ".git").mkdir(parents=True)
    (folder / "net.py").write_text(NET)
    (folder / "train.py").write_text(TRAIN)
    return folder
