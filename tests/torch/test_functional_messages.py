"""What is said of calls of `torch.nn.functional`, and what is known of vague inputs. This needs no PyTorch."""

import pytest

from tests.engine.marked import check, observation_at, write
from typedtensor.shapes.dims import show

START = "import torch.nn.functional as F\nfrom torch import zeros\ndef f(x, n: int):\n    "
ERRORS = {
    "F.linear(zeros(64, 576), zeros(120, 400))": (
        "linear takes 400 features, but its input (64, 576) has 576",
        "in_features=576 would fit",
    ),
    "F.conv2d(zeros(8, 28, 28, 3), zeros(6, 3, 5, 5))": (
        "conv2d takes 3 channels, but its input (8, 28, 28, 3) has 28",
        "in_channels=28 would fit, or permute(0, 3, 1, 2) would give (8, 3, 28, 28)",
    ),
    "F.conv2d(F.conv2d(x, zeros(6, 3, 5, 5)), zeros(4, 8, 3, 3))": (
        "conv2d takes 8 channels, but its input (..., 6, ?, ?) has 6",
        "in_channels=6 would fit",
    ),
    "F.max_pool2d(zeros(n, 4, 1, 1), 2)": (
        "max_pool2d has a window of 2, but its input (n, 4, 1, 1) has 1 on axis 2",
        None,
    ),
    "F.cross_entropy(zeros(4, 7, 10), zeros(4, 7).long())": (
        "cross_entropy takes a target (4, 10) for its input (4, 7, 10), but the target is (4, 7)",
        "The classes belong on axis 1: movedim(-1, 1) on the input would put them there",
    ),
    "try: F.mse_loss(zeros(n, 1), zeros(n))\n    except Exception: pass": (
        "mse_loss broadcasts its input (n, 1) and its target (n,) to (n, n)",
        "squeeze(1) on the input would give (n,)",
    ),
}
SHAPES = {
    "F.linear(x, zeros(4, 5), x)": "(..., 4)",
    "F.embedding(x, zeros(100, 8))": "(..., 8)",
    "F.adaptive_avg_pool2d(F.conv2d(x, zeros(6, 3, 5, 5)), 1)": "(..., 6, 1, 1)",
    "F.max_pool1d(F.conv1d(zeros(2, 3, n), zeros(8, 3, 3), stride=2, padding=1), 3, 2, 1)": "(2, 8, (n + 3) // 4)",
    "F.interpolate(zeros(2, 3, n), scale_factor=0.5)": "(2, 3, n // 2)",
    "F.cross_entropy(x, x)": "()",
    "F.mse_loss(zeros(n, 3), zeros(3), reduction='none')": "(n, 3)",
    "F.mse_loss(zeros(1, 1), zeros(1))": "()",
}


@pytest.mark.parametrize("code", ERRORS)
def test_message_and_hint(tmp_path, code):
    _, (error,) = check(tmp_path, write(tmp_path, START + code))
    assert (error.code, error.message, error.failure.hint) == ("shape", *ERRORS[code])


@pytest.mark.parametrize("code", SHAPES)
def test_what_is_known(tmp_path, code):
    (path,) = write(tmp_path, START + code)
    results, errors = check(tmp_path, [path])
    assert not errors
    last_line = len(path.read_text(encoding="utf-8").splitlines())
    assert show(observation_at(results[path], last_line).values[0].shape) == SHAPES[code]
