"""Attention with several heads."""

from typing import Any

from torch import _layers

from typedtensor.libraries.intrinsics import ANYTHING
from typedtensor.libraries.torch.models.dense import Linear
from typedtensor.libraries.torch.models.module import Weighted


class MultiheadAttention(Weighted):
    q_proj_weight = k_proj_weight = v_proj_weight = bias_k = bias_v = _qkv_same_embed_dim = ANYTHING

    def __init__(
        self,
        embed_dim: Any,
        num_heads: Any,
        dropout: Any = 0.0,
        bias: Any = True,
        add_bias_kv: Any = False,
        add_zero_attn: Any = False,
        kdim: Any = None,
        vdim: Any = None,
        batch_first: Any = False,
        *_: Any,
        **__: Any,
    ) -> None:
        _layers.divides(num_heads, "heads", embed_dim, "features")
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.dropout, self.batch_first, self.add_zero_attn = dropout, batch_first, add_zero_attn
        self.kdim, self.vdim = embed_dim if kdim is None else kdim, embed_dim if vdim is None else vdim
        self._added_keys = (1 if add_bias_kv else 0) + (1 if add_zero_attn else 0)
        self.in_proj_weight, self.in_proj_bias = _layers.weights(bias, 3 * embed_dim, embed_dim)
        if self.kdim != embed_dim or self.vdim != embed_dim:
            self.in_proj_weight = None
        self.out_proj = Linear(embed_dim, embed_dim, bias)

    def forward(
        self,
        query: Any,
        key: Any,
        value: Any,
        key_padding_mask: Any = None,
        need_weights: Any = True,
        attn_mask: Any = None,
        average_attn_weights: Any = True,
        is_causal: Any = False,
    ) -> Any:
        # With the hint, a mask may never be looked at.
        mask = None if is_causal and not need_weights and key_padding_mask is None else attn_mask
        sizes = self.embed_dim, self.kdim, self.vdim, self.num_heads, self._added_keys
        output, weights = _layers.attend(
            query, key, value, key_padding_mask, mask, self.batch_first, average_attn_weights, *sizes
        )
        return output, weights if need_weights else None
