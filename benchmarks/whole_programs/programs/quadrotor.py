"""A quadrotor tracks a figure of eight under a geometric controller: RK4, 20,000 steps of 1 ms."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import typedtensor as tt
from typedtensor import L, Matrix, Vector
from typedtensor.linalg import cross, inv, normalize, solve

N = TypeVar("N", bound=int)
Vec3 = Vector[L[3], float]
Vec4 = Vector[L[4], float]
Mat3 = Matrix[L[3], L[3], float]
State = Vector[L[13], float]  # position, velocity, quaternion, body rates
STEPS, DT = 20_000, 1e-3
UP = tt.tensor([0.0, 0.0, 1.0])


def rotation(q: Vec4) -> Mat3:
    w, x, y, z = q
    return tt.tensor(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
            [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
            [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
        ]
    )


def rk4(f: Callable[[Vector[N, float]], Vector[N, float]], x: Vector[N, float], dt: float) -> Vector[N, float]:
    k1 = f(x)
    k2 = f(x + dt / 2 * k1)
    k3 = f(x + dt / 2 * k2)
    k4 = f(x + dt * k3)
    return x + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


def reference(t: float) -> tuple[Vec3, Vec3, Vec3]:
    size, rate = tt.tensor([2.0, 1.0, 0.3]), tt.tensor([0.5, 1.0, 0.25])
    return size * tt.sin(rate * t) + UP, size * rate * tt.cos(rate * t), -size * rate**2 * tt.sin(rate * t)


@dataclass
class Quadrotor:
    mass: float = 1.0
    drag: float = 0.05
    inertia: Mat3 = field(default_factory=lambda: tt.diag(tt.tensor([0.01, 0.01, 0.02])))
    mixer: Matrix[L[4], L[4], float] = field(
        default_factory=lambda: tt.tensor(
            [[1, 1, 1, 1], [0, 0.2, 0, -0.2], [-0.2, 0, 0.2, 0], [0.02, -0.02, 0.02, -0.02]]
        )
    )

    def dynamics(self, x: State, motors: Vec4) -> State:
        v, q, w = x[3:6], x[6:10], x[10:]
        wrench = self.mixer @ motors
        a = (rotation(q)[:, 2] * wrench[0] - self.drag * tt.linalg.norm(v) * v) / self.mass - 9.81 * UP
        dq = 0.5 * tt.tensor([-q[1:] @ w, *(q[0] * w + cross(q[1:], w))])
        dw = solve(self.inertia, wrench[1:] - cross(w, self.inertia @ w))
        return tt.concat([v, a, dq, dw])

    def control(self, x: State, t: float) -> Vec4:
        p, v, r, w = x[:3], x[3:6], rotation(x[6:10]), x[10:]
        p_ref, v_ref, a_ref = reference(t)
        force = self.mass * (a_ref + 9.81 * UP - 8 * (p - p_ref) - 4 * (v - v_ref))
        b3 = normalize(force)
        b2 = normalize(cross(b3, tt.tensor([1.0, 0.0, 0.0])))
        wanted = tt.stack([cross(b2, b3), b2, b3], axis=1)
        e = 0.5 * (wanted.T @ r - r.T @ wanted)
        torque = self.inertia @ (-400 * tt.tensor([e[2, 1], e[0, 2], e[1, 0]]) - 40 * w) + cross(w, self.inertia @ w)
        return (inv(self.mixer) @ torque.prepend(force @ r[:, 2])).clip(0.0, 6.0)

    @tt.unroll
    def step(self, x: State, t: float, dt: float) -> State:
        motors = self.control(x, t)
        x = rk4(lambda s: self.dynamics(s, motors), x, dt)
        x = x.at[6:10].set(normalize(x[6:10]))
        if x[2] < 0:  # the ground
            x = x.at[2].set(0.0).at[5].set(0.0)
        return x


def run(steps: int = STEPS, dt: float = DT) -> Matrix[int, L[13], float]:
    quad = Quadrotor()
    x: State = tt.zeros((13,)).at[6].set(1.0)
    log = []
    for k in range(steps):
        x = quad.step(x, k * dt, dt)
        log.append(x)
    return tt.stack(log)
