"""The air, and its velocity at a point and a time: steady wind, gusts, turbulence and whirlwinds."""

import numpy as np

from ..compute.jit import inline, kernel
from ..compute.vec import Vec3, cross, like, load3, store3
from ..domain import Inputs
from ..ports.medium import Samples
from .effectors import AXIS, Effectors, eddies_at, falloff_at, from_shape, make_effectors, vector_of
from .fields import POINT, TURBULENCE, VORTEX, WIND, ForceFields

AIR_DENSITY = 1.2  # kg/m³


class Air:
    """The air at one moment, as a `Medium`. It is everywhere, and nothing that moves through it disturbs it."""

    density = AIR_DENSITY

    def __init__(self, fields: ForceFields, time: float = 0.0) -> None:
        self._effectors, self._time = make_effectors(fields), float(time)
        self.blows = bool(self._effectors.blows)

    def velocities(self, points: np.ndarray) -> np.ndarray:
        """(n, 3) m/s at (n, 3) points."""
        velocities = np.zeros((len(points), 3))
        if self.blows:
            _sample(self._effectors, np.ascontiguousarray(points, float), self._time, velocities)
        return velocities

    def sample(self, points: np.ndarray) -> Samples:
        return Samples(np.full(len(points), np.inf), np.ones(len(points)), self.velocities(points))

    def push(self, points: np.ndarray, impulses: np.ndarray) -> None:
        """The air takes no reaction."""


@inline
def air_velocity(effectors: Effectors, point: Vec3, time: float) -> Vec3:
    """At one point in world space, or at eight."""
    total = like(point, 0)
    for field in range(len(effectors.rows)):
        row, axis = effectors.rows[field], vector_of(effectors, field, AXIS, point)
        if row.kind in (WIND, TURBULENCE):
            velocity = axis * like(point.x, row.speed if row.kind == WIND else 0.0)
            if row.has_eddies:
                swing = row.speed * (row.gusts if row.kind == WIND else 1.0)
                velocity += eddies_at(effectors, field, point, time) * like(point.x, swing)
        elif row.kind == VORTEX and row.shape != POINT:
            velocity = cross(axis, from_shape(effectors, field, point)) * like(point.x, row.strength)
        else:
            continue
        total += velocity * falloff_at(effectors, field, point)
    return total


@kernel
def _sample(effectors: Effectors, points: np.ndarray, time: float, velocities: np.ndarray) -> None:
    for index in range(len(points)):
        store3(velocities, index, air_velocity(effectors, load3(points, index), time))


def warm_up() -> None:
    _sample(make_effectors(Inputs().fields), np.zeros((1, 3)), 0.0, np.zeros((1, 3)))
