"""The common distributions. One has a shape for its batch, and one for each event that it draws."""

from typing import Any

import torch

from typedtensor.libraries.intrinsics import ANYTHING, Unlisted, surely


def _spread(*parameters: Any) -> Any:
    """The parameters as tensors of one shape."""
    return torch.broadcast_tensors(*[torch.as_tensor(parameter) for parameter in parameters])


class _Distribution(Unlisted):
    _dtype = ANYTHING

    def _describe(self, batch_shape: Any, event_shape: Any = ()) -> None:
        self.batch_shape, self.event_shape = batch_shape, event_shape

    def sample(self, sample_shape: Any = ()) -> Any:
        return torch.empty((*sample_shape, *self.batch_shape, *self.event_shape), dtype=self._dtype)

    rsample = sample

    def log_prob(self, value: Any) -> Any:
        spread = torch.empty((*self.batch_shape, *self.event_shape), dtype=ANYTHING) + value
        if not surely(len(self.event_shape) >= 0):
            return ANYTHING
        for _ in self.event_shape:
            spread = spread.sum(-1)
        return spread

    def entropy(self) -> Any:
        return torch.empty(self.batch_shape, dtype=ANYTHING)

    @property
    def mean(self) -> Any:
        return torch.empty((*self.batch_shape, *self.event_shape), dtype=ANYTHING)

    mode = stddev = variance = mean


class _Placed(_Distribution):
    def __init__(self, loc: Any, scale: Any, validate_args: Any = None) -> None:
        self.loc, self.scale = _spread(loc, scale)
        self._describe(self.loc.shape)

    def cdf(self, value: Any) -> Any:
        return self.log_prob(value)

    icdf = cdf


class Normal(_Placed): ...


class Laplace(_Placed): ...


class Cauchy(_Placed): ...


class Gumbel(_Placed): ...


class LogNormal(_Placed): ...


class Uniform(_Distribution):
    def __init__(self, low: Any, high: Any, validate_args: Any = None) -> None:
        self.low, self.high = _spread(low, high)
        self._describe(self.low.shape)


class Beta(_Distribution):
    def __init__(self, concentration1: Any, concentration0: Any, validate_args: Any = None) -> None:
        self._describe(_spread(concentration1, concentration0)[0].shape)


class Gamma(_Distribution):
    def __init__(self, concentration: Any, rate: Any, validate_args: Any = None) -> None:
        self.concentration, self.rate = _spread(concentration, rate)
        self._describe(self.rate.shape)


class _Rated(_Distribution):
    def __init__(self, rate: Any, validate_args: Any = None) -> None:
        self.rate = torch.as_tensor(rate)
        self._describe(self.rate.shape)


class Exponential(_Rated): ...


class Poisson(_Rated): ...


class Bernoulli(_Distribution):
    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        self.probs = self.logits = torch.as_tensor(logits if probs is None else probs)
        self._describe(self.probs.shape)


class Categorical(_Distribution):
    _dtype = torch.int64

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        self.probs = self.logits = torch.as_tensor(logits if probs is None else probs)
        self._describe(self.probs.shape[:-1])


class OneHotCategorical(_Distribution):
    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        self.probs = self.logits = torch.as_tensor(logits if probs is None else probs)
        self._describe(self.probs.shape[:-1], (self.probs.shape[-1],))


class Dirichlet(_Distribution):
    def __init__(self, concentration: Any, validate_args: Any = None) -> None:
        self.concentration = torch.as_tensor(concentration)
        self._describe(self.concentration.shape[:-1], (self.concentration.shape[-1],))


class MultivariateNormal(_Distribution):
    def __init__(
        self,
        loc: Any,
        covariance_matrix: Any = None,
        precision_matrix: Any = None,
        scale_tril: Any = None,
        validate_args: Any = None,
    ) -> None:
        matrix = covariance_matrix if covariance_matrix is not None else scale_tril
        matrix = precision_matrix if matrix is None else matrix
        loc = torch.as_tensor(loc)
        batch_shape = _spread(loc.sum(-1), torch.as_tensor(matrix).sum((-2, -1)))[0].shape
        self._describe(batch_shape, (loc.shape[-1],))
        self.loc = self.mean


class Independent(_Distribution):
    def __init__(self, base_distribution: Any, reinterpreted_batch_ndims: Any, validate_args: Any = None) -> None:
        self.base_dist = base_distribution
        shape = base_distribution.batch_shape
        kept = len(shape) - reinterpreted_batch_ndims
        self._describe(shape[:kept], (*shape[kept:], *base_distribution.event_shape))

    def sample(self, sample_shape: Any = ()) -> Any:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Any = ()) -> Any:
        return self.base_dist.rsample(sample_shape)


def kl_divergence(p: Any, q: Any) -> Any:
    """A program may register a rule of its own for any other pair."""
    is_known = surely(isinstance(p, (Normal, Categorical, Bernoulli, MultivariateNormal))) and surely(
        type(p) is type(q)
    )
    return p.entropy() + q.entropy() if is_known else ANYTHING
