"""`torch.nn.functional`, its twins in `torch` itself, and `torch.nn.init`. Names are without those prefixes."""

from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.torch.functional import features, initialisers, losses, spatial

_TWINS = """
    adaptive_avg_pool1d alpha_dropout avg_pool1d bilinear celu celu_ channel_shuffle conv1d conv2d conv3d conv_tbc
    conv_transpose1d conv_transpose2d conv_transpose3d cosine_similarity dropout group_norm hardshrink layer_norm
    max_pool1d max_pool1d_with_indices max_pool2d max_pool3d native_channel_shuffle pairwise_distance pdist
    pixel_shuffle pixel_unshuffle prelu rms_norm rrelu rrelu_ selu selu_ threshold threshold_
"""

ROWS: dict[str, AnyRow] = {**features.ROWS, **spatial.ROWS, **losses.ROWS}
TOP_LEVEL_ROWS = {**{name: ROWS[name] for name in _TWINS.split()}, **features.TOP_LEVEL_ROWS, **spatial.TOP_LEVEL_ROWS}
INIT_ROWS = initialisers.ROWS
WARNINGS = losses.WARNINGS
