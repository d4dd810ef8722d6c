"""Where a tyre touches: the velocity across that point, and impulses on the chassis and the ground."""

from ..compute.jit import inline, routine
from ..compute.vec import Vec3, cross
from ..rigid.constraints.scalar import SolverBodies, inverse_effective_mass, push, velocities
from .records import Record, get


@inline
def _velocity_at(bodies: SolverBodies, row: int, arm: Vec3) -> Vec3:
    linear, angular = velocities(bodies, row)
    return linear + cross(angular, arm)


@inline
def ground_velocity(bodies: SolverBodies, wheel: Record) -> Vec3:
    if wheel.ground_row:
        return _velocity_at(bodies, wheel.ground_row, get(wheel.ground_arm))
    return get(wheel.ground_velocity)


@routine
def contact_velocity(bodies: SolverBodies, wheel: Record) -> Vec3:
    """Of the chassis over the ground."""
    return _velocity_at(bodies, wheel.row, get(wheel.arm)) - ground_velocity(bodies, wheel)


@routine
def contact_inverse_mass(bodies: SolverBodies, wheel: Record, direction: Vec3) -> float:
    """The inverse effective mass of chassis and ground, along a direction."""
    inverse_mass = inverse_effective_mass(bodies, wheel.row, get(wheel.arm), direction)
    if wheel.ground_row:
        inverse_mass += inverse_effective_mass(bodies, wheel.ground_row, get(wheel.ground_arm), direction)
    return inverse_mass


@routine
def exchange(bodies: SolverBodies, wheel: Record, impulse: Vec3) -> None:
    """The chassis takes the impulse, and the ground its opposite."""
    push(bodies, wheel.row, get(wheel.arm), impulse)
    if wheel.ground_row:
        push(bodies, wheel.ground_row, get(wheel.ground_arm), -impulse)


@inline
def traction_of(wheel: Record) -> Vec3:
    return get(wheel.along) * wheel.traction[0] + get(wheel.across) * wheel.traction[1]


@inline
def impulse_of(wheel: Record) -> Vec3:
    return get(wheel.normal) * wheel.normal_impulse + traction_of(wheel)
