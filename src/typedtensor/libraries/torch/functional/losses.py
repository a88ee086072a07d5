"""Loss functions."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from typedtensor.libraries.cases import Case
from typedtensor.libraries.elements import FLOATING, kind
from typedtensor.libraries.readers import read_data, read_flag
from typedtensor.libraries.row import Result, Row
from typedtensor.libraries.torch.functional.rows import Rule, named
from typedtensor.shapes import features, losses
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Dims
from typedtensor.values.kinds import Array, Value

_PAIR = "input: data, target: condition"
_LEGACY = "size_average, reduce, reduction"
_CLASSES = "weight: checked?, size_average, ignore_index, reduce, reduction"
_TRIPLET = "anchor: data, positive: data, negative: data"


def _loss(names: str, signature: str, rule: Rule) -> dict[str, Row]:
    """Rows for a rule that gives the loss of each sample. The parameters that say how to reduce it are read here."""
    entries = signature.split(", ")
    options = [entry for entry in entries if entry in _LEGACY.split(", ")]
    entries = [
        f"{entry}: value = {'mean' if entry == 'reduction' else None!r}" if entry in options else entry
        for entry in entries
    ]
    read = [entry.partition(":")[0] for entry in entries if ":" in entry]

    def reduced(name: str, *arguments: Any, case: Case) -> Result:
        given = dict(zip(read, arguments, strict=True))
        how = {option: given.pop(option) for option in options}
        each = rule(name, *given.values(), **({"case": case} if rule in _WITH_CASE else {}))
        return each if _keeps_each(how, case) else ()

    rows = named(names, ", ".join(entries), reduced)
    return {name: dataclasses.replace(row, takes_case=True) for name, row in rows.items()}


def _keeps_each(how: Mapping[str, Value], case: Case) -> bool:
    """`reduce` and `size_average` are older options, which override `reduction` if either is given."""
    keeps = how["reduction"] == "none" if isinstance(how["reduction"], str) else case.choose(False, True)
    if how.get("reduce") is not None:
        return not read_flag(how["reduce"], case)
    return keeps and (how.get("size_average") is None or (how["size_average"] is UNKNOWN and case.choose(False, True)))


def _cross_entropy(name: str, shape: Dims, target: Value, weight: Dims | None, *, case: Case) -> Dims:
    """A target of floats holds probabilities, and one of integers the indices of classes."""
    own_kind = kind(target.element) if isinstance(target, Array) else None
    sizes = read_data(target, case)
    is_alike = features.may_equal(shape, sizes)
    are_indices = (case.choose(True, False) if is_alike else True) if own_kind is None else own_kind != FLOATING
    return losses.by_class(name, shape, sizes, weight, are_indices or len(sizes) != len(shape))


def _linear_cross_entropy(
    name: str, shape: Dims, matrix: Dims, target: Value, bias: Dims | None, weight: Dims | None, *, case: Case
) -> Dims:
    features.take_size(
        name, features.take_rank(name, shape, 1, 2), -1, features.take_rank(name, matrix, 2)[-1], "features"
    )
    features.take_shape(name, bias, "linear_bias", matrix[:-1])
    return _cross_entropy(name, (*shape[:-1], *matrix[:-1]), target, weight, case=case)


def _triplet_with_distance(name: str, anchor: Dims, positive: Dims, negative: Dims, is_custom: bool) -> Result:
    return ANY_SHAPE if is_custom else losses.triplet(name, anchor, positive, negative)


_WITH_CASE: tuple[Rule, ...] = (_cross_entropy, _linear_cross_entropy)

ROWS = {
    **_loss("l1_loss mse_loss", f"{_PAIR}, {_LEGACY}, weight: checked?", losses.elementwise),
    **_loss("smooth_l1_loss", f"{_PAIR}, {_LEGACY}, beta", losses.elementwise),
    **_loss("huber_loss", f"{_PAIR}, reduction, delta, weight: checked?", losses.elementwise),
    **_loss("kl_div", f"{_PAIR}, {_LEGACY}, log_target", losses.elementwise),
    **_loss("poisson_nll_loss", f"{_PAIR}, log_input, full, size_average, eps, reduce, reduction", losses.elementwise),
    **_loss("hinge_embedding_loss", f"{_PAIR}, margin, {_LEGACY}", losses.elementwise),
    **_loss("soft_margin_loss", f"{_PAIR}, {_LEGACY}", losses.stretching_target),
    **_loss("binary_cross_entropy", f"{_PAIR}, weight: checked?, {_LEGACY}", losses.matching),
    **_loss(
        "binary_cross_entropy_with_logits",
        f"{_PAIR}, weight: checked?, {_LEGACY}, pos_weight: checked?",
        losses.matching,
    ),
    **_loss("nll_loss", f"{_PAIR}, {_CLASSES}", losses.by_class),
    **_loss("cross_entropy", f"input: data, target: value, {_CLASSES}, label_smoothing", _cross_entropy),
    **_loss(
        "linear_cross_entropy",
        "input: data, linear_weight: data, target: value, *, linear_bias: checked?, weight: checked?, reduction, "
        "ignore_index, label_smoothing, options",
        _linear_cross_entropy,
    ),
    **_loss("gaussian_nll_loss", f"{_PAIR}, var: checked, full, eps, reduction", losses.gaussian),
    **_loss("margin_ranking_loss", f"input1: data, input2: data, target: condition, margin, {_LEGACY}", losses.ranking),
    **_loss(
        "cosine_embedding_loss", f"input1: data, input2: data, target: condition, margin, {_LEGACY}", losses.cosine
    ),
    **_loss("multi_margin_loss", f"{_PAIR}, p, margin, weight: checked?, {_LEGACY}", losses.multi_margin),
    **_loss("multilabel_margin_loss", f"{_PAIR}, {_LEGACY}", losses.multilabel_margin),
    **_loss("multilabel_soft_margin_loss", f"{_PAIR}, weight: condition?, {_LEGACY}", losses.multilabel_soft_margin),
    **_loss("triplet_margin_loss", f"{_TRIPLET}, margin, p, eps, swap, {_LEGACY}", losses.triplet),
    **_loss(
        "triplet_margin_with_distance_loss",
        f"{_TRIPLET}, *, distance_function: given = None, margin, swap, reduction",
        _triplet_with_distance,
    ),
    **_loss(
        "ctc_loss",
        "log_probs: data, targets: checked, input_lengths: checked, target_lengths: checked, blank, reduction, "
        "zero_infinity",
        losses.connectionist,
    ),
}
WARNINGS = named("huber_loss l1_loss mse_loss smooth_l1_loss", f"{_PAIR}, *options, **kwargs", losses.refuse_pairing)
"""The losses that broadcast their operands, and warn when they do."""
