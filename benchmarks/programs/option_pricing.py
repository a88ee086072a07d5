"""Monte Carlo prices of options on a basket of correlated assets."""

from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

import numpy as np

from typedtensor import Add

A = TypeVar("A", bound=int)
P = TypeVar("P", bound=int)
T = TypeVar("T", bound=int)
K = TypeVar("K", bound=int)
F = np.dtype[np.float64]


@dataclass
class Market(Generic[A]):
    spot: np.ndarray[tuple[A], F]
    covariance: np.ndarray[tuple[A, A], F]
    rate: float = 0.03
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def paths(self, count: P, steps: T, dt: float) -> np.ndarray[tuple[P, Add[T, Literal[1]], A], F]:
        (assets,) = self.spot.shape
        shocks = self.rng.standard_normal((count, steps, assets)) @ np.linalg.cholesky(self.covariance).T
        increments = (self.rate - np.diag(self.covariance) / 2) * dt + np.sqrt(dt) * shocks
        log_returns = np.concatenate([np.zeros((count, 1, assets)), increments.cumsum(axis=1)], axis=1)
        return self.spot * np.exp(log_returns)


def calibrate(prices: np.ndarray[tuple[T, A], F], periods: int = 252) -> Market[A]:
    returns = np.diff(np.log(prices), axis=0)
    returns -= returns.mean(axis=0)
    return Market(prices[-1], periods * returns.T @ returns / (len(returns) - 1))


def asian_calls(
    paths: np.ndarray[tuple[P, T, A], F], weights: np.ndarray[tuple[A], F], strikes: np.ndarray[tuple[K], F]
) -> dict[str, np.ndarray[tuple[K], F]]:
    average = (paths @ weights).mean(axis=1)
    payoffs = np.maximum(average[:, None] - strikes, 0)
    return {"price": payoffs.mean(axis=0), "error": payoffs.std(axis=0, ddof=1) / np.sqrt(len(paths))}


def american_put(basket: np.ndarray[tuple[P, T], F], strike: float, discount: float) -> float:
    """Price by regressing the value of waiting on the basket's level."""
    exercise = np.maximum(strike - basket, 0)
    value = exercise[:, -1].copy()
    for t in range(basket.shape[1] - 2, 0, -1):
        value *= discount
        live = np.flatnonzero(exercise[:, t])
        if live.size < 4:
            continue
        level = basket[live, t] / strike
        design = np.column_stack([level**power for power in range(3)])
        beta, *_ = np.linalg.lstsq(design, value[live])
        stop = live[exercise[live, t] > design @ beta]
        value[stop] = exercise[stop, t]
    return discount * float(value.mean())


def drawdowns(paths: np.ndarray[tuple[P, T, A], F]) -> np.ndarray[tuple[A], F]:
    falls = 1 - paths / np.maximum.accumulate(paths, axis=1)
    return np.quantile(falls.max(axis=1), 0.95, axis=0)


if __name__ == "__main__":
    history = 100 * np.exp(0.01 * np.random.default_rng(1).normal(size=(60, 4)).cumsum(axis=0))
    futures = calibrate(history).paths(300, 12, 1 / 12)
    equal = np.full(4, 0.25)
    quotes = asian_calls(futures, equal, np.linspace(80, 105, 6))
    assert quotes["price"].shape == (6,) and np.all(np.diff(quotes["price"]) <= 0)
    assert 0 < american_put(futures @ equal, 100.0, 0.9975) < 20
    assert drawdowns(futures).shape == (4,)
