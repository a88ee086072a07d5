"""Finance: a Hamilton filter follows three market regimes through daily returns, and trades on the likeliest one."""

import math
from typing import NamedTuple

import numpy as np

import typedtensor as tt
from typedtensor import L, Vector

Vec3 = Vector[L[3], float]
TRANSITION = np.array([[0.98, 0.015, 0.005], [0.03, 0.95, 0.02], [0.02, 0.08, 0.9]])
MEANS, SPREADS, EXPOSURES = np.array([[6e-4, 0.0, -2e-3], [0.006, 0.012, 0.03], [1.0, 0.5, -0.25]])
RETURNS = 0.01 * np.random.default_rng(0).standard_t(5, 200_000)
FEE = 1e-4


class Book(NamedTuple):
    belief: Vec3
    exposure: float
    log_wealth: float
    log_likelihood: float


def run() -> Vector[int, float]:
    transition, means, spreads, exposures = map(tt.tensor, (TRANSITION, MEANS, SPREADS, EXPOSURES))

    def day(book: Book, change: float) -> tuple[Book, float]:
        density = tt.exp(-0.5 * ((change - means) / spreads) ** 2) / (spreads * math.sqrt(2 * math.pi))
        joint = (book.belief @ transition) * density
        evidence = joint.sum()
        belief = joint / evidence
        wealth = book.log_wealth + math.log1p(book.exposure * change)
        exposure = book.exposure
        if belief.max() > 0.7:  # sure enough to trade
            exposure = exposures[belief.argmax()]
            wealth -= FEE * abs(exposure - book.exposure)
        return Book(belief, exposure, wealth, book.log_likelihood + math.log(evidence)), wealth

    book, wealth = tt.scan(day, Book(tt.ones(3) / 3, 0.0, 0.0, 0.0), tt.tensor(RETURNS))
    return wealth.append(book.log_likelihood)
