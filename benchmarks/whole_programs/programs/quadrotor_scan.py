"""The quadrotor's whole flight as one `scan`."""

import typedtensor as tt
from programs.quadrotor import DT, STEPS, Quadrotor, State
from typedtensor import L, Matrix


def run() -> Matrix[int, L[13], float]:
    quad = Quadrotor()

    def step(x: State, t: float) -> tuple[State, State]:
        x = quad.step(x, t, DT)
        return x, x

    return tt.scan(step, tt.zeros(13).at[6].set(1.0), tt.arange(STEPS) * DT)[1]
