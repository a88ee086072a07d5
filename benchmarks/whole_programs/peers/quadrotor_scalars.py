"""The quadrotor for Numba, written out in scalars: a step allocates nothing and inverts no matrix."""

import functools
import math

import numba
import numpy as np
from programs.quadrotor import DT, STEPS

from peers.quadrotor import DRAG, INERTIA, MASS, MIXER, RATE, SIZE, START, rotation_rows

UNMIXER, INVERSE_INERTIA = np.linalg.inv(MIXER), np.linalg.inv(INERTIA)


@numba.njit
def dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@numba.njit
def cross(a, b):
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@numba.njit
def unit(a):
    length = math.sqrt(dot(a, a))
    return a[0] / length, a[1] / length, a[2] / length


@numba.njit
def times(m, v):
    return dot(m[0], v), dot(m[1], v), dot(m[2], v)


@numba.njit
def mixed(m, row, v):
    return m[row, 0] * v[0] + m[row, 1] * v[1] + m[row, 2] * v[2] + m[row, 3] * v[3]


@numba.njit
def wanted_force(x, t, axis, up):
    swing, speed = SIZE[axis] * math.sin(RATE[axis] * t), SIZE[axis] * RATE[axis] * math.cos(RATE[axis] * t)
    return MASS * (-(RATE[axis] ** 2) * swing + 9.81 * up - 8 * (x[axis] - swing - up) - 4 * (x[3 + axis] - speed))


@numba.njit
def motor(index, wrench):
    return min(max(mixed(UNMIXER, index, wrench), 0.0), 6.0)


@numba.njit
def control(x, t):
    """The thrust and the torques that the motors give."""
    c1, c2, c3 = rotation_rows(-x[6], x[7], x[8], x[9])  # the columns
    force = wanted_force(x, t, 0, 0.0), wanted_force(x, t, 1, 0.0), wanted_force(x, t, 2, 1.0)
    b3 = unit(force)
    b2 = unit(cross(b3, (1.0, 0.0, 0.0)))
    b1, w = cross(b2, b3), (x[10], x[11], x[12])
    e = dot(b3, c2) - dot(c3, b2), dot(b1, c3) - dot(c1, b3), dot(b2, c1) - dot(c2, b1)
    turn = times(INERTIA, (-200 * e[0] - 40 * w[0], -200 * e[1] - 40 * w[1], -200 * e[2] - 40 * w[2]))
    spin = cross(w, times(INERTIA, w))
    wrench = dot(force, c3), turn[0] + spin[0], turn[1] + spin[1], turn[2] + spin[2]
    motors = motor(0, wrench), motor(1, wrench), motor(2, wrench), motor(3, wrench)
    return mixed(MIXER, 0, motors), mixed(MIXER, 1, motors), mixed(MIXER, 2, motors), mixed(MIXER, 3, motors)


@numba.njit
def dynamics(x, wrench, out):
    v, q, w = (x[3], x[4], x[5]), (x[7], x[8], x[9]), (x[10], x[11], x[12])
    up, drag = rotation_rows(-x[6], x[7], x[8], x[9])[2], DRAG * math.sqrt(dot(v, v))
    twist, spin = cross(q, w), cross(w, times(INERTIA, w))
    dw = times(INVERSE_INERTIA, (wrench[1] - spin[0], wrench[2] - spin[1], wrench[3] - spin[2]))
    for axis in range(3):
        out[axis] = v[axis]
        out[3 + axis] = (up[axis] * wrench[0] - drag * v[axis]) / MASS
        out[7 + axis] = 0.5 * (x[6] * w[axis] + twist[axis])
        out[10 + axis] = dw[axis]
    out[5] -= 9.81
    out[6] = -0.5 * dot(q, w)


@numba.njit
def fly(start):
    path, x, probe, slope, total = np.empty((STEPS, 13)), start.copy(), np.empty(13), np.empty(13), np.empty(13)
    for k in range(STEPS):
        wrench = control(x, k * DT)
        for i in range(13):
            probe[i], total[i] = x[i], 0.0
        for weight, reach in ((1.0, DT / 2), (2.0, DT / 2), (2.0, DT), (1.0, 0.0)):
            dynamics(probe, wrench, slope)
            for i in range(13):
                probe[i], total[i] = x[i] + reach * slope[i], total[i] + weight * slope[i]
        for i in range(13):
            x[i] += DT / 6 * total[i]
        length = math.sqrt(x[6] ** 2 + x[7] ** 2 + x[8] ** 2 + x[9] ** 2)
        for i in range(6, 10):
            x[i] /= length
        if x[2] < 0:
            x[2] = x[5] = 0.0
        for i in range(13):
            path[k, i] = x[i]
    return path


with_numba = functools.partial(fly, START)
