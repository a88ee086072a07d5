"""Which of the files in `models/` describes each of PyTorch's classes, and the other names that they go by."""

import os
from typing import Final

_LAYERS: Final = {
    "activations": """
        Hardsigmoid Hardswish LogSigmoid Mish SELU Softsign Tanhshrink AlphaDropout FeatureAlphaDropout Dropout2d
        Dropout3d Dropout1d ELU CELU Softplus Hardshrink Softshrink RReLU Hardtanh Threshold LogSoftmax Softmin GLU
        Softmax2d PReLU
    """,
    "attention": "MultiheadAttention",
    "containers": "Sequential ModuleList",
    "convolutions": "_ConvNd Conv1d Conv2d Conv3d",
    "dense": """
        Linear LayerNorm Embedding _DropoutNd Identity Dropout ReLU ReLU6 SiLU Sigmoid Tanh GELU LeakyReLU Softmax
        Flatten
    """,
    "lazy": """
        LazyLinear LazyConv1d LazyConv2d LazyConv3d LazyConvTranspose1d LazyConvTranspose2d LazyConvTranspose3d
        LazyBatchNorm1d LazyBatchNorm2d LazyBatchNorm3d LazyInstanceNorm1d LazyInstanceNorm2d LazyInstanceNorm3d
    """,
    "losses": """
        _Loss _WeightedLoss L1Loss MSELoss SmoothL1Loss HuberLoss NLLLoss CrossEntropyLoss BCELoss BCEWithLogitsLoss
        KLDivLoss
    """,
    "mappings": "ModuleDict ParameterDict ParameterList",
    "module": "Module",
    "norms": """
        _NormBase _BatchNorm BatchNorm1d BatchNorm2d BatchNorm3d SyncBatchNorm _InstanceNorm InstanceNorm1d
        InstanceNorm2d InstanceNorm3d GroupNorm RMSNorm LocalResponseNorm CrossMapLRN2d
    """,
    "padding": """
        ConstantPad1d ConstantPad2d ConstantPad3d ZeroPad1d ZeroPad2d ZeroPad3d ReflectionPad1d ReflectionPad2d
        ReflectionPad3d ReplicationPad1d ReplicationPad2d ReplicationPad3d CircularPad1d CircularPad2d CircularPad3d
    """,
    "pairs": "Bilinear CosineSimilarity PairwiseDistance EmbeddingBag AdaptiveLogSoftmaxWithLoss",
    "pools": """
        _MaxPoolNd _AvgPoolNd _AdaptiveAvgPoolNd _AdaptiveMaxPoolNd AvgPool1d AvgPool2d AvgPool3d MaxPool1d MaxPool2d
        MaxPool3d AdaptiveAvgPool1d AdaptiveAvgPool2d AdaptiveAvgPool3d AdaptiveMaxPool1d AdaptiveMaxPool2d
        AdaptiveMaxPool3d
    """,
    "rare_losses": """
        NLLLoss2d SoftMarginLoss MultiLabelMarginLoss MultiLabelSoftMarginLoss MultiMarginLoss HingeEmbeddingLoss
        CosineEmbeddingLoss MarginRankingLoss TripletMarginLoss TripletMarginWithDistanceLoss PoissonNLLLoss
        GaussianNLLLoss CTCLoss LinearCrossEntropyLoss
    """,
    "rare_pools": """
        LPPool1d LPPool2d LPPool3d MaxUnpool1d MaxUnpool2d MaxUnpool3d FractionalMaxPool2d FractionalMaxPool3d
    """,
    "recurrent": "RNNBase RNN GRU LSTM RNNCellBase RNNCell GRUCell LSTMCell",
    "resizing": """
        Upsample UpsamplingNearest2d UpsamplingBilinear2d PixelShuffle PixelUnshuffle ChannelShuffle Unflatten Unfold
        Fold
    """,
    "transformers": """
        TransformerEncoderLayer TransformerDecoderLayer TransformerEncoder TransformerDecoder Transformer
    """,
    "transposed": "_ConvTransposeNd ConvTranspose1d ConvTranspose2d ConvTranspose3d",
}
"""By file, the classes of `torch.nn`."""
_OTHERS: Final = {
    "data": """
        utils.data.ConcatDataset utils.data.DataLoader utils.data.Dataset utils.data.IterableDataset utils.data.Subset
        utils.data.TensorDataset utils.data.default_collate utils.data.random_split
    """,
    "derivatives": "autograd.functional.hessian autograd.functional.jacobian autograd.grad func.jacrev",
    "distributions": """
        distributions.Bernoulli distributions.Beta distributions.Categorical distributions.Cauchy
        distributions.Dirichlet distributions.Exponential distributions.Gamma distributions.Gumbel
        distributions.Independent distributions.Laplace distributions.LogNormal distributions.MultivariateNormal
        distributions.Normal distributions.OneHotCategorical distributions.Poisson distributions.Uniform
        distributions.kl_divergence
    """,
    "module": "autocast inference_mode nn.Buffer nn.Parameter no_grad",
    "recurrent": """
        nn.utils.rnn.PackedSequence nn.utils.rnn.pack_padded_sequence nn.utils.rnn.pack_sequence
        nn.utils.rnn.pad_packed_sequence nn.utils.rnn.pad_sequence
    """,
    "transformers": "nn._get_clones",
    "vectorising": "vmap",
    "wrappers": """
        amp.custom_fwd ao.nn.quantized.FloatFunctional autograd.Function compile jit.annotate jit.ignore jit.script
        nn.DataParallel nn._ntuple nn._pair nn._quadruple nn._single nn._triple nn.parallel.DistributedDataParallel
        nn.utils.skip_init nn.utils.weight_norm utils.checkpoint.checkpoint utils.checkpoint.checkpoint_sequential
    """,
}
_SUBMODULES: Final = """
    activation adaptive batchnorm channelshuffle container conv distance dropout flatten fold instancenorm linear loss
    module normalization padding pixelshuffle pooling rnn sparse transformer upsampling utils
"""
_ALIASES: Final = {
    "amp.custom_fwd": "amp.custom_bwd compiler.disable _dynamo.disable cuda.amp.custom_bwd cuda.amp.custom_fwd",
    "ao.nn.quantized": "nn.quantized",
    "autocast": "amp.autocast cpu.amp.autocast cuda.amp.autocast set_grad_enabled autograd.set_grad_enabled",
    "autograd.Function": "autograd.function.Function",
    "func.jacrev": "func.jacfwd",
    "jit.script": """
        autograd.function.once_differentiable compiler.allow_in_graph fx.wrap jit.export jit.script_if_tracing
        jit.trace jit.unused
    """,
    "nn": " ".join(["nn.modules nn.parameter", *(f"nn.modules.{name}" for name in _SUBMODULES.split())]),
    "nn.DataParallel": "nn.parallel.DataParallel",
    "nn.parallel": "nn.parallel.distributed",
    "nn.utils.weight_norm": """
        nn.utils.parametrizations.orthogonal nn.utils.parametrizations.spectral_norm
        nn.utils.parametrizations.weight_norm nn.utils.remove_spectral_norm nn.utils.remove_weight_norm
        nn.utils.spectral_norm
    """,
    "distributions": """
        distributions.bernoulli distributions.beta distributions.categorical distributions.dirichlet
        distributions.independent distributions.kl distributions.multivariate_normal distributions.normal
        distributions.uniform
    """,
    "no_grad": "autograd.no_grad enable_grad",
    "vmap": "func.vmap",
    "utils.data": "utils.data.dataloader utils.data.dataset",
}
_FOLDER: Final = os.path.join(os.path.dirname(__file__), "models")

MODELS: Final = {
    f"{package}.{name}": f"{_FOLDER}{os.sep}{file}.py"
    for package, files in (("torch.nn", _LAYERS), ("torch", _OTHERS))
    for file, names in files.items()
    for name in names.split()
}
ALIASES: Final = {f"torch.{alias}": f"torch.{name}" for name, others in _ALIASES.items() for alias in others.split()}
