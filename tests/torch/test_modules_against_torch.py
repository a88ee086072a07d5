"""Every layer of `torch.nn` against PyTorch, on its own test samples and on drawn ones, with slips made in them."""

import ast
import contextlib
import inspect
import random
import warnings
from collections import Counter
from pathlib import Path

import pytest

from tests.torch import samples
from typedtensor.libraries.torch.layers import ALIASES, MODELS

DRAWN = """
    LazyLinear(a)(z(b, c)) | LazyConv2d(a, 2)(z(2, b, 5, 6)) | LazyConvTranspose1d(a, 3, 2)(z(b, c))
    LazyBatchNorm1d()(z(2, a, b)) | LazyInstanceNorm2d()(z(2, a, 3, 4)) | Flatten(0, 1)(z(a, b, c))
    Unflatten(1, (a, b))(z(2, a * b)) | Identity(a)(z(b)) | Dropout(0.1)(z(a, b)) | Dropout1d()(z(a, b))
    Dropout2d()(z(a, b, c, 2)) | AlphaDropout()(z(a)) | Upsample(scale_factor=a)(z(1, b, c, 2))
    UpsamplingBilinear2d((a, b))(z(1, 2, 3, 4)) | UpsamplingNearest2d(scale_factor=1.5)(z(1, a, b, c))
    PixelShuffle(2)(z(1, 4 * a, b, c)) | PixelUnshuffle(2)(z(1, a, 2 * b, 4)) | ChannelShuffle(a)(z(1, a * b, 2, 2))
    Unfold(2, stride=a)(z(1, b, 5, 6)) | Fold((4, 5), 2)(z(1, 4 * a, 12)) | CosineSimilarity(1)(z(a, b), z(a, b))
    PairwiseDistance(keepdim=True)(z(a, b), z(a, b)) | EmbeddingBag(5, a)(z(b, c).long())
    Embedding.from_pretrained(z(a, b))(z(c).long()) | MaxUnpool1d(2)(z(1, a, b), z(1, a, b).long())
    ConvTranspose2d(a, b, 3, 2)(z(1, a, 4, 4), output_size=(10, 9)) | Conv2d(2 * a, 4, (1, 3), groups=2).weight
    ConvTranspose1d(2 * a, 4, b, groups=2).weight | LSTM(a, b, 2, bidirectional=True).weight_ih_l1
    LSTM(a, 6, 2, proj_size=b)(z(4, c, a), (z(2, c, b), z(2, c, 6)))[1] | GRUCell(a, b).weight_hh
    GRU(a, b, 2, True, True)(z(c, 4, a), z(2, c, b)) | RNN(a, b, 1, "relu", bidirectional=True)(z(c, a))
    MultiheadAttention(4, 2, kdim=a, vdim=b, add_bias_kv=True)(z(3, c, 4), z(5, c, a), z(5, c, b), z(c, 5))
    MultiheadAttention(4, 2, batch_first=True)(z(a, b, 4), z(a, c, 4), z(a, c, 4), None, True, z(2 * a, b, c), False)
    TransformerDecoder(nn.TransformerDecoderLayer(4, 2, 8), 2)(z(a, b, 4), z(c, b, 4), z(a, a))
    Transformer.generate_square_subsequent_mask(a) | AdaptiveLogSoftmaxWithLoss(8, 9, [3])(z(a, 8), z(a).long())
    TripletMarginLoss(reduce=False)(z(a, b), z(a, b), z(a, b)) | LayerNorm([a, b]).bias | SyncBatchNorm(a).running_var
"""


def calls_of_samples(info, draw, count):
    import torch

    with warnings.catch_warnings(action="ignore"):
        inputs = info.module_inputs_func(info, device="cpu", dtype=torch.float32, requires_grad=False, training=True)
    for sample in draw.sample(inputs, min(count, len(inputs))):
        try:
            made, given = (
                samples.arguments_of(part.args, part.kwargs)
                for part in (sample.constructor_input, sample.forward_input)
            )
        except samples.Unwritable:
            continue
        yield f"torch.nn.{info.module_cls.__name__}({made})({given})"


def drawn_calls(draw):
    for template in (part.strip() for line in DRAWN.strip().splitlines() for part in line.split("|")):
        sizes = {name: draw.randint(2, 5) for name in "abc"}
        tree = ast.parse(f"nn.{template}", mode="eval")
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "z":
                shape = tuple(eval(ast.unparse(size), sizes) for size in node.args)
                node.func, node.args = ast.Name("torch.zeros"), [ast.Name(str(shape))]
            elif isinstance(node, ast.Name):
                node.id = str({**sizes, "nn": "torch.nn"}.get(node.id, node.id))
        yield ast.unparse(tree)


def all_calls(draw, count, slips):
    from torch.testing._internal.common_modules import module_db

    codes = [*(code for info in module_db for code in calls_of_samples(info, draw, count)), *drawn_calls(draw)]
    calls = []
    for code in codes:
        valid = [call for call in samples.run(code) if call.shape is not None]
        slipped = [samples.mutate(code, draw) for _ in range(slips if valid else 0)]
        calls += valid
        for each in filter(can_run, slipped):
            with contextlib.suppress(ZeroDivisionError, AttributeError):
                calls += samples.run(each)
    return list(dict.fromkeys(calls))


def can_run(code):
    """Some of PyTorch's kernels crash the process on sizes that it fails to check."""
    return not any(name in code for name in ("CTCLoss", "MaxUnpool", "Fractional", "EmbeddingBag"))


def test_layers_agree_with_torch(tmp_path):
    pytest.importorskip("torch")
    draw = random.Random(0)
    calls = all_calls(draw, count=2, slips=2)
    hidden = [samples.hide(call, draw) for call in draw.sample(calls, 150) if call.shape is not None]
    outcomes = samples.verdicts(tmp_path, calls + hidden)
    assert not [pair for pair in zip(calls + hidden, outcomes, strict=True) if pair[1] in ("wrong", "false")]
    counts = Counter(outcomes[: len(calls)])
    assert counts["exact"] > 50 * counts["vague"] and counts["caught"] > 9 * counts["missed"], counts


def test_every_layer_has_a_model():
    torch = pytest.importorskip("torch")
    layers = {name for name in torch.nn.modules.__all__ if issubclass(getattr(torch.nn, name), torch.nn.Module)}
    assert {name for name in layers if f"torch.nn.{name}" not in MODELS} == {"Container"}


def test_constructors_take_their_arguments_in_order():
    torch = pytest.importorskip("torch")
    compared = 0
    for path in set(MODELS.values()):
        for cls in ast.parse(Path(path).read_text(encoding="utf-8")).body:
            real = getattr(torch.nn, getattr(cls, "name", ""), None) if isinstance(cls, ast.ClassDef) else None
            for method in cls.body if real else ():
                if getattr(method, "name", "") in ("__init__", "forward"):
                    own = [parameter.arg for parameter in method.args.args]
                    theirs = list(inspect.signature(getattr(real, method.name)).parameters)
                    if "args" not in theirs and cls.name not in ("LinearCrossEntropyLoss", "RNNBase", "RNNCellBase"):
                        assert own == theirs[: len(own)], cls.name
                        compared += 1
    assert compared > 100


def test_every_name_leads_to_a_definition():
    for name, path in MODELS.items():
        tree = ast.parse(Path(path).read_text(encoding="utf-8"))
        bound = {getattr(node, "name", getattr(node, "id", "")) for node in ast.walk(tree)}
        assert name.rpartition(".")[2] in bound, name
    for target in ALIASES.values():
        assert any(name == target or name.startswith(f"{target}.") for name in MODELS), target
