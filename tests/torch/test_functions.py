"""Functions and methods against PyTorch itself, on a seeded sample of its own tests' calls and of slips in them."""

import collections
import random

import pytest

from tests.torch.samples import calls_of, hide, run, verdicts
from typedtensor.libraries.torch import ROWS

torch = pytest.importorskip("torch")

UNCHECKED_PIVOTS = {"lu_unpack", "lu_solve", "linalg.lu_solve", "linalg.ldl_solve"}
"""Given pivots that are out of range, these write outside their memory."""
DEPEND_ON_DATA = {"argwhere", "bincount", "masked_select", "nonzero", "unique", "unique_consecutive"}
INDICES = [
    "0", "-1", "3", ":", "1:", "::2", "None", "...", "True", "[0, 1]", "[True, False]",
    "torch.tensor(1)", "torch.zeros((2,), dtype=torch.long)", "torch.zeros((3, 1), dtype=torch.long)",
    "torch.ones((2,), dtype=torch.uint8)", "torch.ones((2, 3), dtype=torch.bool)", "::-1",
]  # fmt: skip


def has_row(name):
    return not name.startswith("nn.") and (f"torch.{name}" in ROWS or f"torch.Tensor.{name}" in ROWS)


@pytest.fixture(scope="module")
def calls():
    from torch.testing._internal.common_methods_invocations import op_db

    generator = random.Random(0)
    torch.manual_seed(0)
    operations = [each for each in op_db if has_row(each.name) and each.name not in UNCHECKED_PIVOTS]
    chosen = generator.sample(operations, 200)
    return [(each.name, call) for each in chosen for call in calls_of(each, generator, count=2)]


def judge(folder, calls):
    outcomes = verdicts(folder, calls)
    assert [
        (outcome, call) for outcome, call in zip(outcomes, calls, strict=True) if outcome in ("wrong", "false")
    ] == []
    return collections.Counter(outcomes)


def test_shapes_are_exact_and_slips_are_caught(calls, tmp_path):
    counts = judge(tmp_path, [call for name, call in calls if name not in DEPEND_ON_DATA])
    assert counts["exact"] > 0.97 * (counts["exact"] + counts["vague"]) > 500
    assert counts["caught"] > 0.85 * (counts["caught"] + counts["missed"]) > 100


def test_hidden_sizes_give_no_wrong_shape_and_no_false_alarm(calls, tmp_path):
    generator = random.Random(1)
    valid = [call for _, call in calls if call.shape is not None]
    assert judge(tmp_path, [hide(call, generator) for call in generator.sample(valid, 400)])["vague"]


def test_indexing(tmp_path):
    generator = random.Random(2)
    indices = (", ".join(generator.choices(INDICES, k=generator.randint(1, 4))) for _ in range(300))
    counts = judge(tmp_path, [call for index in indices for call in run(f"torch.zeros((2, 3, 2, 4))[{index}]")])
    assert counts["exact"] > 100
    assert counts["caught"] > 50


@pytest.mark.parametrize(
    "code",
    [
        "torch.Tensor(2, 3)",
        "torch.LongTensor([[1, 2]])",
        "torch.FloatTensor()",
        "torch.tensor([torch.zeros(1), torch.zeros(())])",
        "torch.zeros(2, 3).new(4, 5)",
        "torch.zeros(size=(2, 3)).sum(axis=1, keepdims=True)",
        "torch.zeros(2, 3).sum(())",
        "torch.zeros(2, 3).any(())",
        "torch.zeros(2, 3).std(False)",
        "torch.zeros(2, 3).max(1).indices",
        "torch.zeros(2, 3).squeeze(1)",
        "torch.zeros(1, 3, 1).squeeze(0, 2)",
        "torch.zeros(6).chunk(4)[-1]",
        "torch.cat([torch.tensor([]), torch.zeros(2, 3)], 1)",
        "torch.einsum('...i,i->', [torch.zeros(2, 3), torch.zeros(3)])",
        "torch.zeros(torch.zeros(2, 3, 4).shape[1:].numel())",
        "torch.zeros(torch.Size([2]) + (3,))",
        "torch.from_numpy(torch.zeros(2, 3).numpy().transpose(0, 1))",
        "torch.zeros(2 if torch.is_tensor(torch.ones(1)) and not torch.jit.is_scripting() else 3)",
    ],
)
def test_spellings(code, tmp_path):
    assert verdicts(tmp_path, run(code)) == ["exact"]
