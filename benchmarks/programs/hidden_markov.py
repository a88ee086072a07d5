"""A discrete hidden Markov model: smoothing, Viterbi decoding and Baum-Welch training."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

S = TypeVar("S", bound=int)
V = TypeVar("V", bound=int)
T = TypeVar("T", bound=int)
Real = np.dtype[np.float64]
Whole = np.dtype[np.int64]


@dataclass
class HMM(Generic[S, V]):
    start: np.ndarray[tuple[S], Real]
    transition: np.ndarray[tuple[S, S], Real]
    emission: np.ndarray[tuple[S, V], Real]

    @property
    def n_states(self) -> int:
        return len(self.start)

    def forward(self, obs: np.ndarray[tuple[T], Whole]) -> tuple[np.ndarray[tuple[T, S], Real], float]:
        alpha = np.zeros((len(obs), self.n_states))
        belief, log_likelihood = self.start, 0.0
        for t, symbol in enumerate(obs):
            belief = belief * self.emission[:, symbol]
            log_likelihood += np.log(belief.sum())
            alpha[t] = belief / belief.sum()
            belief = alpha[t] @ self.transition
        return alpha, log_likelihood

    def backward(self, obs: np.ndarray[tuple[T], Whole]) -> np.ndarray[tuple[T, S], Real]:
        beta = np.ones((obs.size, self.start.size))
        for t in reversed(range(obs.size - 1)):
            beta[t] = self.transition @ (self.emission[:, obs[t + 1]] * beta[t + 1])
        return beta / beta.sum(axis=1, keepdims=True)

    def viterbi(self, obs: np.ndarray[tuple[T], Whole]) -> list[int]:
        evidence = np.log(self.emission[:, obs]).T
        score = np.log(self.start) + evidence[0]
        pointers = []
        for row in evidence[1:]:
            candidates = score[:, None] + np.log(self.transition)
            pointers.append(candidates.argmax(axis=0))
            score = candidates.max(axis=0) + row
        path = [int(score.argmax())]
        while pointers:
            path.append(int(pointers.pop()[path[-1]]))
        return path[::-1]

    def train(self, obs: np.ndarray[tuple[T], Whole]) -> None:
        alpha, _ = self.forward(obs)
        beta = self.backward(obs)
        gamma = alpha * beta
        gamma /= gamma.sum(axis=1, keepdims=True)
        xi = alpha[:-1, :, None] * self.transition * (self.emission[:, obs[1:]].T * beta[1:])[:, None, :]
        xi /= xi.sum(axis=(1, 2), keepdims=True)
        seen = obs[:, None] == np.arange(self.emission.shape[1])
        self.start = gamma[0]
        self.transition = xi.sum(axis=0) / gamma[:-1].sum(axis=0)[:, None]
        self.emission = gamma.T @ seen / gamma.sum(axis=0)[:, None]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    model = HMM(rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(3), 3), rng.dirichlet(np.ones(5), 3))
    symbols = rng.integers(0, 5, size=37)
    before = model.forward(symbols)[1]
    model.train(symbols)
    assert model.forward(symbols)[1] > before
    assert len(model.viterbi(symbols)) == 37
