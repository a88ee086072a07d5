"""einops, whose functions take the arrays of any library and give back arrays of the same one."""

import os

from typedtensor.libraries.description import Library
from typedtensor.libraries.einops import functions

_MODELS = os.path.join(os.path.dirname(__file__), "models.py")
_PUBLIC = ("rearrange", "reduce", "repeat", "einsum", "parse_shape", "asnumpy")

LIBRARY = Library(
    {f"einops.{name}": row for name, row in functions.ROWS.items()},
    aliases={
        "einops.einops": "einops",
        "einops.packing": "einops",
        **{f"einops.einops.{name}": f"einops.{name}" for name in _PUBLIC},
        **{f"einops.packing.{name}": f"einops.{name}" for name in ("pack", "unpack")},
    },
    raises=lambda _: frozenset(("EinopsError", "RuntimeError", "ValueError")),
    models={
        "einops.parse_shape": _MODELS,
        **{f"einops.layers.torch.{name}": _MODELS for name in ("Rearrange", "Reduce", "EinMix")},
    },
    operand_shapes=functions.operand_shapes,
)
