"""Linear maps, norms, embeddings, activations, dropouts, distances and attention."""

import functools
from collections.abc import Mapping

from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.elements import FLOATING, INTEGER, kind, promoted
from typedtensor.libraries.row import Result
from typedtensor.libraries.torch.functional.rows import named, plain
from typedtensor.shapes import attention, features
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, Pattern
from typedtensor.shapes.features import take_rank
from typedtensor.values.kinds import Array, Value

_ELEMENTWISE = """
    alpha_dropout celu celu_ dropout elu elu_ gelu hardshrink hardsigmoid hardswish hardtanh hardtanh_ leaky_relu
    leaky_relu_ logsigmoid mish relu relu6 relu_ rrelu rrelu_ selu selu_ silu softplus softshrink threshold threshold_
"""
_STATISTICS = "running_mean: checked?, running_var: checked?, weight: checked?, bias: checked?"
_WEIGHTS_FIRST = "weight: checked?, bias: checked?, running_mean: checked?, running_var: checked?"
_MULTI_HEAD = (
    "query: data, key: data, value: data, embed_dim_to_check: size, num_heads: size, "
    "in_proj_weight: checked, in_proj_bias: checked, "
    "bias_k: given, bias_v, add_zero_attn: flag, dropout_p, out_proj_weight: checked, out_proj_bias: checked, "
    "training, key_padding_mask: checked?, need_weights: flag = True, attn_mask: checked?, "
    "use_separate_proj_weight: flag = False, q_proj_weight, k_proj_weight: checked?, v_proj_weight: checked?, "
    "static_k: value = None, static_v: value = None, average_attn_weights: flag = True, is_causal"
)

_BAGS = plain(
    "input: condition, weight: data, offsets: condition?, max_norm, norm_type, scale_grad_by_freq, mode, sparse, "
    "per_sample_weights: checked?, include_last_offset: flag = False, padding_idx",
    functools.partial(features.embedding_bag, "embedding_bag"),
)


def _embedding_bag(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """The weight may also come before the indices, as it did in early releases."""
    kinds = [kind(operand.element) if isinstance(operand, Array) else None for operand in args[:2]]
    is_swapped = len(kinds) == 2 and (kinds[0] == FLOATING or kinds[1] == INTEGER)
    return _BAGS((args[1], args[0], *args[2:]) if is_swapped else args, kwargs)


def unchanged(shape: Pattern) -> Pattern:
    return shape


def _multi_head(
    name: str,
    query: Dims,
    key: Dims,
    value: Dims,
    width: Dim,
    heads: Dim,
    in_weight: Dims | None,
    in_bias: Dims | None,
    adds_bias: bool,
    adds_zeros: bool,
    out_weight: Dims | None,
    out_bias: Dims | None,
    padding_mask: Dims | None,
    needs_weights: bool,
    mask: Dims | None,
    are_separate: bool,
    key_weight: Dims | None,
    value_weight: Dims | None,
    static_key: Value,
    static_value: Value,
    averages: bool,
) -> Result:
    widths = [(weight or (UNKNOWN,))[-1] if are_separate else width for weight in (key_weight, value_weight)]
    if not are_separate:
        features.take_shape(name, in_weight, "in_proj_weight", (3 * width, width))
        if in_bias is not None:
            features.linear(name, (width,), (3 * width, width), in_bias[-1:])
    features.take_shape(name, out_weight, "out_proj_weight", (UNKNOWN, width))
    if static_key is not None or static_value is not None:
        key = value = (UNKNOWN,) * len(query)
    result, weights = attention.attend_with_heads(
        name, (query, key, value), (width, *widths), heads, padding_mask, mask
    )
    weights = (*weights[: -3 if averages else -2], weights[-2], weights[-1] + adds_bias + adds_zeros)
    _, outputs = features.linear(name, (UNKNOWN, width), out_weight or (UNKNOWN, width), out_bias)
    return [(*result[:-1], outputs), weights if needs_weights else None]


ROWS: dict[str, AnyRow] = {
    **dict.fromkeys(_ELEMENTWISE.split(), plain("input: kept, *options, **kwargs", unchanged)),
    **dict.fromkeys(("sigmoid", "softsign", "tanh", "tanhshrink"), plain("input: kept", unchanged, "floating")),
    **dict.fromkeys(
        ("dropout2d", "dropout3d", "feature_alpha_dropout"), plain("input: kept, p, training, inplace", unchanged)
    ),
    **dict.fromkeys(
        ("softmax", "softmin", "log_softmax"), plain("input: data, dim: axis?, _stacklevel, dtype", features.along)
    ),
    "gumbel_softmax": plain("logits: data, tau, hard, eps, dim: axis = -1", features.along),
    "normalize": plain("input: data, p, dim: axes? = 1, eps, out", lambda x, axes: features.along(x, *axes or ())),
    "one_hot": plain("tensor: data, num_classes: size = -1", features.one_hot, "int64"),
    **named("dropout1d", "input: data, p, training, inplace", lambda name, shape: take_rank(name, shape, 2, 3)),
    **named("glu", "input: data, dim: axis = -1", features.gated),
    **named("prelu", "input: data, weight: checked", features.prelu),
    **named("linear", "input: data, weight: data, bias: checked?", features.linear),
    **named("bilinear", "input1: data, input2: data, weight: data, bias: checked?", features.bilinear),
    **named(
        "embedding",
        "input: condition, weight: data, padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse",
        features.embedding,
    ),
    "embedding_bag": _embedding_bag,
    **named("batch_norm", f"input: data, {_STATISTICS}, training: flag = False, momentum, eps", features.batch_norm),
    **named(
        "instance_norm",
        f"input: data, {_STATISTICS}, use_input_stats: flag = True, momentum, eps",
        features.instance_norm,
    ),
    **named(
        "group_norm",
        "input: data, num_groups: size, weight: checked?, bias: checked?, eps, cudnn_enabled",
        features.group_norm,
    ),
    **named(
        "layer_norm",
        "input: data, normalized_shape: shape, weight: checked?, bias: checked?, eps, cudnn_enable",
        features.layer_norm,
    ),
    **named("rms_norm", "input: data, normalized_shape: shape, weight: checked?, eps", features.layer_norm),
    **named("local_response_norm", "input: data, size, alpha, beta, k", lambda name, x: take_rank(name, x, 3)),
    **named("pairwise_distance", "x1: data, x2: data, p, eps, keepdim: flag = False", features.distance, "floating"),
    **named(
        "cosine_similarity",
        "x1: data, x2: data, dim: axis = 1, eps",
        lambda name, first, second, axis: features.distance(name, first, second, axis=axis),
        promoted,
    ),
    **named("pdist", "input: data, p", features.all_distances),
    **named(
        "scaled_dot_product_attention",
        "query: data, key: data, value: data, attn_mask: checked?, dropout_p, is_causal, scale, "
        "enable_gqa: flag = False",
        attention.attend,
    ),
    **named("multi_head_attention_forward", _MULTI_HEAD, _multi_head),
}
TOP_LEVEL_ROWS = {
    **dict.fromkeys(("feature_dropout", "feature_alpha_dropout"), plain("input: kept, p, train", unchanged)),
    **named(
        "batch_norm",
        f"input: data, {_WEIGHTS_FIRST}, training: flag, momentum, eps, cudnn_enabled",
        features.batch_norm,
    ),
    **named(
        "instance_norm",
        f"input: data, {_WEIGHTS_FIRST}, use_input_stats, momentum, eps, cudnn_enabled",
        functools.partial(features.instance_norm, measures=False),
    ),
    **named(
        "embedding",
        "weight: data, indices: condition, padding_idx, scale_grad_by_freq, sparse",
        lambda name, weight, indices: features.embedding(name, indices, weight),
    ),
}
"""Those in `torch` itself that have other parameters than in `torch.nn.functional`."""
