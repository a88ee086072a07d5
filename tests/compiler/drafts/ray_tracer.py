"""Graphics: rays hit spheres and a chequered floor, with shadows and one reflection."""

import math
from dataclasses import dataclass

import numpy as np

import typedtensor as tt


@dataclass
class Sphere:
    centre: np.ndarray
    radius: float
    colour: np.ndarray
    shine: float = 0.0

    def intersect(self, origin, direction):
        offset = origin - self.centre
        b = offset @ direction
        discriminant = b * b - offset @ offset + self.radius**2
        if discriminant < 0:
            return math.inf
        t = -b - math.sqrt(discriminant)
        return t if t > 1e-6 else math.inf


SCENE = [
    Sphere(np.array([0.0, 0.0, 4.0]), 1.0, np.array([1.0, 0.2, 0.2]), 0.4),
    Sphere(np.array([1.8, -0.4, 3.5]), 0.6, np.array([0.2, 1.0, 0.2])),
    Sphere(np.array([-1.6, -0.5, 3.0]), 0.5, np.array([0.2, 0.3, 1.0]), 0.7),
]
LIGHT = np.array([1.0, 2.0, -1.0]) / math.sqrt(6)
SKY = np.array([0.6, 0.8, 1.0])


def nearest(origin, direction):
    best, hit = math.inf, None
    for sphere in SCENE:
        t = sphere.intersect(origin, direction)
        if t < best:
            best, hit = t, sphere
    return best, hit


def shade(origin, direction, depth):
    t, sphere = nearest(origin, direction)
    if sphere is None:
        if direction[1] >= 0:
            return SKY
        point = origin + (-1 - origin[1]) / direction[1] * direction
        is_white = (math.floor(point[0]) + math.floor(point[2])) % 2 == 0
        colour, normal, shine = np.full(3, 0.9 if is_white else 0.2), np.array([0.0, 1.0, 0.0]), 0
    else:
        point = origin + t * direction
        colour, normal, shine = sphere.colour, (point - sphere.centre) / sphere.radius, sphere.shine
    is_shadowed = any(other.intersect(point, LIGHT) < math.inf for other in SCENE)
    colour = colour * (0.1 + (0 if is_shadowed else max(normal @ LIGHT, 0)))
    if depth > 0 and shine > 0:
        colour = (1 - shine) * colour + shine * shade(point, direction - 2 * (direction @ normal) * normal, depth - 1)
    return colour


@tt.unroll
def pixel(x: float, y: float):
    direction = np.array([x, y, 1.0])
    return np.clip(shade(np.zeros(3), direction / np.linalg.norm(direction), 1), 0, 1)


def run(size=20):
    x, y = np.meshgrid(np.linspace(-0.71, 0.7, size), np.linspace(0.5, -0.51, size))
    return pixel.batched(x.ravel(), y.ravel())
