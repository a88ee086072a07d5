"""Programs made of layers: what the engine says of them, which needs no PyTorch, and what they do when they are run."""

from pathlib import Path

import pytest

from tests.engine import marked

HEADER = """\
from collections import OrderedDict
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils import data
"""
PROGRAMS = marked.programs_in("modules", Path(__file__).parent)


@pytest.mark.parametrize("title", PROGRAMS)
def test_marks(tmp_path, title):
    marked.check_marks(tmp_path, HEADER + PROGRAMS[title])


@pytest.mark.parametrize("title", PROGRAMS)
def test_run(tmp_path, title):
    pytest.importorskip("torch")
    marked.verify(tmp_path, HEADER + PROGRAMS[title])
