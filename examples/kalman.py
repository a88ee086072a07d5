"""A Kalman filter for any number of states and measurements, tracking a point that moves at constant velocity."""

from __future__ import annotations

import random
from dataclasses import dataclass
from typing import Generic, TypeVar

import typedtensor as tt
from typedtensor import L, Matrix, Vector

N = TypeVar("N", bound=int)  # states
M = TypeVar("M", bound=int)  # measurements


@dataclass(frozen=True)
class Estimate(Generic[N]):
    mean: Vector[N, float]
    covariance: Matrix[N, N, float]


@dataclass(frozen=True)
class KalmanFilter(Generic[N, M]):
    transition: Matrix[N, N, float]
    process_noise: Matrix[N, N, float]
    observation: Matrix[M, N, float]
    sensor_noise: Matrix[M, M, float]

    def predict(self, estimate: Estimate[N]) -> Estimate[N]:
        covariance = self.transition @ estimate.covariance @ self.transition.T + self.process_noise
        return Estimate(self.transition @ estimate.mean, covariance)

    def update(self, estimate: Estimate[N], measured: Vector[M, float]) -> Estimate[N]:
        surprise = measured - self.observation @ estimate.mean
        spread = self.observation @ estimate.covariance @ self.observation.T + self.sensor_noise
        gain = tt.linalg.solve(spread, self.observation @ estimate.covariance).T
        kept = tt.eye(len(estimate.mean)) - gain @ self.observation
        # Joseph's form keeps the covariance symmetric and positive under rounding.
        covariance = kept @ estimate.covariance @ kept.T + gain @ self.sensor_noise @ gain.T
        return Estimate(estimate.mean + gain @ surprise, covariance)


def constant_velocity(step: float, sensor_deviation: float) -> KalmanFilter[L[4], L[2]]:
    """The state is a position and a velocity in the plane, of which the position is measured."""
    one, zero = tt.eye(2), tt.zeros((2, 2))
    return KalmanFilter(
        transition=tt.block([[one, step * one], [zero, one]]),
        process_noise=1e-6 * tt.eye(4),
        observation=tt.block([[one, zero]]),
        sensor_noise=sensor_deviation**2 * one,
    )


def main() -> None:
    noise = random.Random(0)
    velocity = tt.tensor([2.0, -1.0])
    tracker = constant_velocity(step=0.1, sensor_deviation=0.5)
    estimate = Estimate(tt.zeros((4,)), 100.0 * tt.eye(4))
    for tick in range(1, 201):
        measured = 0.1 * tick * velocity + tt.tensor([noise.gauss(0, 0.5), noise.gauss(0, 0.5)])
        estimate = tracker.update(tracker.predict(estimate), measured)
    print("velocity:", estimate.mean[2:].round(1).tolist())


if __name__ == "__main__":
    main()
