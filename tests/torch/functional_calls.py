"""Calls of `torch.nn.functional`, drawn so that most are valid, and slips in them."""

import random
from typing import NamedTuple


class Operand(NamedTuple):
    """A tensor that is made when the call is run."""

    shape: tuple[int, ...]
    dtype: str = "float32"


class Call(NamedTuple):
    name: str
    """Without "torch."."""
    args: tuple
    kwargs: dict


def f(*shape):
    return Operand(shape)


def i(*shape):
    return Operand(shape, "int64")


def draw(rng: random.Random) -> list[Call]:
    """One call of each function."""
    calls = []

    def add(names, *args, prefix="nn.functional.", **kwargs):
        calls.extend(Call(prefix + name, args, kwargs) for name in names.split())

    def pick(*options):
        return rng.choice(options)

    def sizes(count, least=1, most=5):
        return tuple(rng.randint(least, most) for _ in range(count))

    def each(count, least, most):
        return pick(rng.randint(least, most), sizes(count, least, most))

    def flag():
        return pick(False, True)

    n, c, d, e, groups = *sizes(4), pick(1, 1, 2, 3)
    batch, lead = pick((n,), (n,), ()), sizes(rng.randint(0, 3))
    for rank in 1, 2, 3:
        space, kernel = sizes(rank, 3, 9), sizes(rank, 1, 3)
        x, stride, padding = f(*batch, c * groups, *space), each(rank, 1, 3), each(rank, 0, 1)
        weight, bias, dilation = f(d * groups, c, *kernel), pick(None, f(d * groups)), each(rank, 1, 2)
        add(f"conv{rank}d", x, weight, bias, stride, pick(padding, padding, "same", "valid"), dilation, groups)
        back, extra = f(c * groups, d, *kernel), each(rank, 0, 1)
        add(f"conv_transpose{rank}d", x, back, bias, stride, padding, extra, groups, dilation)
        options = [sizes(rank, 1, 2), sizes(rank, 0, 1), sizes(rank, 1, 2), flag(), (0,) * rank, groups]
        add("convolution", x, back if options[3] else weight, bias, *options, prefix="")
        add(f"max_pool{rank}d", x, kernel, pick(None, stride), padding, dilation, flag(), return_indices=flag())
        add(f"max_pool{rank}d", x, kernel, stride, padding, dilation, flag(), prefix="")
        add(f"avg_pool{rank}d", x, each(rank, 1, 4), stride, padding, ceil_mode=flag())
        add(f"lp_pool{rank}d", x, 2.0, kernel[0], pick(None, stride), flag())
        add(f"adaptive_avg_pool{rank}d", x, pick(1, each(rank, 1, 4), (None, 2, 1)[:rank] if rank > 1 else 2))
        add(f"adaptive_max_pool{rank}d", x, each(rank, 1, 4), return_indices=flag())
        target = pick(None, tuple(2 * size + pick(0, 1) for size in space))
        add(f"max_unpool{rank}d", x, i(*x.shape), 2, output_size=target)
        if rank > 1:
            how = pick({"output_size": each(rank, 1, 4)}, {"output_ratio": pick(0.5, 0.7)})
            add(f"fractional_max_pool{rank}d", x, kernel, return_indices=flag(), **how)
            add("grid_sample", f(n, c, *space), f(n, *kernel, rank), align_corners=False)
            add("affine_grid", f(n, rank, rank + 1), (n, c, *space), align_corners=False)
        add("pad", x, sizes(2 * rank, -1, 3), pick("constant", "reflect", "replicate", "circular"))
        how = pick({"size": each(rank, 1, 9)}, {"scale_factor": pick(2, 0.5, 1.7, (1.5,) * rank)})
        mode = pick("nearest", "area", ("linear", "bilinear", "trilinear")[rank - 1])
        add("interpolate upsample", f(n, c, *space), mode=mode, **how)
        add(f"dropout{rank}d", x)
    image, maps, any_shape = f(*batch, c, *sizes(2, 2, 6)), f(n, c, *sizes(rng.randint(0, 3))), f(*lead)
    add("unfold", image, each(2, 1, 3), each(2, 1, 2), each(2, 0, 1), each(2, 1, 2))
    add("fold", f(*batch, 4 * c, d * e), (2 * d, 2 * e), 2, stride=2)
    add("conv_tbc", f(d + 2, n, c), f(2, c, e), f(e), pick(0, 1))
    add("pixel_shuffle", f(*lead, c * groups**2, d, e), groups)
    add("pixel_unshuffle", f(*lead, c, d * groups, e * groups), groups)
    add("channel_shuffle", f(n, c * groups, d), groups)
    add("linear", f(*lead, c), f(d, c), pick(None, f(d)))
    add("linear", f(*lead, c), f(c))
    add("bilinear", f(*lead, c), f(*lead, d), f(e, c, d), pick(None, f(e)))
    add("embedding", i(*lead), f(c, d))
    add("embedding_bag", i(n, e), f(c, d))
    add("embedding_bag", i(e), f(c, d), i(n + 1), include_last_offset=flag())
    add("batch_norm instance_norm", maps, f(c), f(c), pick(None, f(c)), pick(None, f(c)), flag())
    add("batch_norm instance_norm", maps, None, f(c), f(c), f(c), flag(), 0.1, 0.1, False, prefix="")
    add("embedding", f(c, d), i(*lead), prefix="")
    add("group_norm", f(n, c * groups, *lead), groups, pick(None, f(c * groups)))
    normalized = sizes(pick(1, 1, 2))
    add("layer_norm rms_norm", f(*lead, *normalized), normalized, pick(None, f(*normalized)))
    add("local_response_norm", maps, 2)
    add("relu gelu silu elu sigmoid tanh softplus hardswish dropout logsigmoid", any_shape)
    add("softmax log_softmax softmin gumbel_softmax normalize glu", any_shape, dim=rng.randint(-2, 2))
    add("prelu", maps, f(pick(1, c)))
    add("one_hot", i(*lead), c)
    add("pairwise_distance", any_shape, any_shape, keepdim=flag())
    add("cosine_similarity", any_shape, any_shape, rng.randint(-2, 2))
    add("pdist", f(n, c))
    mask = pick(None, f(d, e), f(*lead, 1, e))
    add("scaled_dot_product_attention", f(*lead, d, c), f(*lead, e, c), f(*lead, e, n), mask)
    add("scaled_dot_product_attention", f(n, 2 * groups, d, c), f(n, 2, e, c), f(n, 2, e, c), enable_gqa=True)
    width, memory = c * groups, f(e, *batch, c * groups)
    weights = f(3 * width, width), None, None, None, flag(), 0.0, f(width, width), None
    masks = {"key_padding_mask": pick(None, f(*batch, e)), "attn_mask": pick(None, f(d, e), f(n * groups, d, e))}
    asked = {"need_weights": flag(), "average_attn_weights": flag()}
    query = f(d, *batch, width)
    add("multi_head_attention_forward", query, memory, memory, width, groups, *weights, **masks, **asked)
    add("xavier_uniform_ kaiming_normal_ orthogonal_ zeros_ normal_ eye_ dirac_", maps, prefix="nn.init.")

    how = pick({}, {"reduction": "none"}, {"reduction": "none"}, {"reduction": "sum"})
    old = pick(how, how, {"reduce": flag()}, {"size_average": flag(), **how})
    add("l1_loss mse_loss smooth_l1_loss kl_div poisson_nll_loss hinge_embedding_loss", any_shape, any_shape, **old)
    add("huber_loss soft_margin_loss", any_shape, any_shape, **how)
    weight = pick(None, f(*lead[-1:]))
    add("binary_cross_entropy binary_cross_entropy_with_logits", any_shape, any_shape, weight, **how)
    add("nll_loss cross_entropy", maps, i(n, *maps.shape[2:]), pick(None, f(c)), **old)
    add("nll_loss cross_entropy multi_margin_loss", f(*batch, c), i(*batch), **how)
    add("cross_entropy", maps, maps, **how)
    add("gaussian_nll_loss", any_shape, any_shape, pick(any_shape, f(*lead[:-1]), 0.5), **how)
    add("margin_ranking_loss triplet_margin_loss triplet_margin_with_distance_loss", *[any_shape] * 3, **how)
    add("cosine_embedding_loss", f(*batch, c), f(*batch, c), f(*batch), **how)
    add("multilabel_margin_loss", f(*batch, c), i(*batch, c), **how)
    add("multilabel_soft_margin_loss", any_shape, any_shape, weight, **how)
    add("ctc_loss", f(d, *batch, c), i(*batch, e), i(*batch), i(*batch), **how)
    return calls


def with_one_changed(call: Call, rng: random.Random, change, is_wanted) -> Call:
    """The call with `change` applied to one of the arguments that are wanted."""
    given = {**dict(enumerate(call.args)), **call.kwargs}
    if keys := [key for key, value in given.items() if is_wanted(value)]:
        key = rng.choice(keys)
        given[key] = change(given[key])
    args = tuple(given[place] for place in range(len(call.args)))
    return Call(call.name, args, {key: given[key] for key in call.kwargs})


def slip(call: Call, rng: random.Random) -> Call:
    """The call with a size or a number changed, or an axis added, dropped or moved."""

    def change_sizes(sizes):
        sizes, place = list(sizes), rng.randrange(len(sizes) or 1)
        match rng.randrange(6) if sizes else 0:
            case 0:
                sizes.insert(rng.randint(0, len(sizes)), rng.choice((1, 2)))
            case 1:
                del sizes[place]
            case 2:
                sizes.append(sizes.pop(place))
            case 3:
                sizes[place] = 1
            case _:
                sizes[place] = (sizes[place] or 0) + 1
        return tuple(sizes)

    def change(value):
        if isinstance(value, Operand):
            return value._replace(shape=change_sizes(value.shape))
        return value + 1 if isinstance(value, int) else change_sizes(value)

    return with_one_changed(call, rng, change, lambda value: type(value) in (Operand, int, tuple))
