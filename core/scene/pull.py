"""What Force, Vortex, Drag and Harmonic fields do: Blender's laws for a particle of 1 kg, applied to any mass."""

import numpy as np

from ..compute.jit import inline, kernel
from ..compute.vec import Real, Vec3, cross, length, like, load3, maximum, normalized, select, sqrt, store3
from .effectors import AXIS, Effectors, falloff_at, from_shape, make_effectors, strength_at, vector_of
from .fields import DRAG, FORCE, HARMONIC, POINT, TURBULENCE, VORTEX, WIND, ForceFields

_VORTEX_DAMPING = 1.0  # 1/s at which things take on its motion


@inline
def field_pull(effectors: Effectors, point: Vec3, velocity: Vec3, time: float, step: float) -> tuple[Vec3, Real]:
    """At one point in world space, or at eight: a pull in m/s² and a rate in 1/s. dv/dt = pull - rate × v.

    The rate is never negative. `step` is the time in s for which the pull will be held: a spring too stiff for it is
    softened until it is stable.
    """
    zero = like(point.x, 0)
    pull, rate, square = like(point, 0), zero, like(zero, step * step)
    for field in range(len(effectors.rows)):
        row = effectors.rows[field]
        if row.kind in (WIND, TURBULENCE):
            continue
        falloff, away = falloff_at(effectors, field, point), from_shape(effectors, field, point)
        strength, distance = strength_at(effectors, field, point, time), length(away)
        felt, damping = strength * falloff, like(zero, row.damping) * falloff
        if row.kind == FORCE:
            if row.is_gravitational:  # s / d², but never so much that it carries a thing past the centre in a step
                felt *= distance / maximum(distance * distance * distance, abs(felt) * square + like(zero, 1e-30))
            pull += normalized(away) * felt
        elif row.kind == VORTEX:
            around = cross(vector_of(effectors, field, AXIS, point), away)
            if row.shape == POINT:
                pull += normalized(around) * (felt * distance)
            else:  # it draws things to its own speed, and holds them on their circles
                pull += around * (felt * like(zero, _VORTEX_DAMPING)) - away * _softened(felt * felt, square)
                damping += select(falloff > zero, like(zero, _VORTEX_DAMPING), zero)
        elif row.kind == DRAG:
            damping += maximum(felt, zero) * length(velocity)
        elif row.kind == HARMONIC:
            pull -= normalized(away) * ((distance - like(zero, row.size)) * _softened(felt, square))
            damping = select(falloff > zero, like(zero, 2 * row.damping) * sqrt(abs(strength)), zero)
        rate += damping
    return pull, rate


@inline
def _softened(stiffness: Real, step_squared: Real) -> Real:
    return stiffness / (like(stiffness, 1) + like(stiffness, 0.5) * abs(stiffness) * step_squared)


def field_pulls(
    fields: ForceFields, points: np.ndarray, velocities: np.ndarray, time: float, step: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """`field_pull` for (n, 3) points and velocities."""
    effectors, pulls, rates = make_effectors(fields), np.zeros((len(points), 3)), np.zeros(len(points))
    if effectors.pulls:
        points, velocities = np.ascontiguousarray(points, float), np.ascontiguousarray(velocities, float)
        _sample(effectors, points, velocities, float(time), float(step), pulls, rates)
    return pulls, rates


@kernel
def _sample(
    effectors: Effectors,
    points: np.ndarray,
    velocities: np.ndarray,
    time: float,
    step: float,
    pulls: np.ndarray,
    rates: np.ndarray,
) -> None:
    for index in range(len(points)):
        pull, rates[index] = field_pull(effectors, load3(points, index), load3(velocities, index), time, step)
        store3(pulls, index, pull)
