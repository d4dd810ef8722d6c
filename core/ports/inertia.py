"""Sums of inertia tensors, and effective masses, inside kernels."""

from ..compute.jit import inline
from ..compute.rotation import Mat3, apply
from ..compute.vec import Vec3, cross, dot, vec3


@inline
def plus(a: Mat3, b: Mat3) -> Mat3:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def scaled(m: Mat3, factor: float) -> Mat3:
    return m[0] * factor, m[1] * factor, m[2] * factor


@inline
def point_inertia(arm: Vec3, mass: float) -> Mat3:
    """m (|r|² - r rᵀ): the parallel axis theorem."""
    square, moment = dot(arm, arm) * mass, arm * mass
    return vec3(square, 0, 0) - moment * arm.x, vec3(0, square, 0) - moment * arm.y, vec3(0, 0, square) - moment * arm.z


@inline
def inverse_mass_along(inverse_mass: float, inverse_inertia: Mat3, arm: Vec3, direction: Vec3) -> float:
    """The inverse effective mass: the speed that a point gains from a unit impulse on it along a unit direction."""
    lever = cross(arm, direction)
    return inverse_mass + dot(lever, apply(inverse_inertia, lever))
