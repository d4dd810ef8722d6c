"""Private copies of the chassis and of the bodies under its wheels, which take the impulses of one tick."""

import numpy as np

from ..compute.jit import inline, routine
from ..compute.rotation import Mat3, apply
from ..compute.vec import Vec3, cross, load3, store3, vec3
from ..ports.inertia import mobility
from .records import CHASSIS, Fleet, Record, get, put


@inline
def reset(mover: Record, body: int, centre: Vec3, inverse_mass: float, inverse_inertia: Mat3, share: float) -> None:
    zero = vec3(0.0, 0.0, 0.0)
    mover.body, mover.share, mover.inverse_mass = body, share, share * inverse_mass
    for row in range(3):
        store3(mover.inverse_inertia, row, inverse_inertia[row] * share)
    put(mover.centre, centre)
    put(mover.velocity, zero)
    put(mover.spin, zero)
    put(mover.impulse, zero)
    put(mover.turning, zero)


@inline
def _inverse_inertia(mover: Record) -> Mat3:
    return load3(mover.inverse_inertia, 0), load3(mover.inverse_inertia, 1), load3(mover.inverse_inertia, 2)


@inline
def _mobility(mover: Record, point: Vec3, direction: Vec3) -> float:
    return mobility(mover.inverse_mass, _inverse_inertia(mover), point - get(mover.centre), direction)


@inline
def _velocity_at(mover: Record, point: Vec3) -> Vec3:
    return get(mover.velocity) + cross(get(mover.spin), point - get(mover.centre))


@routine
def push(mover: Record, point: Vec3, impulse: Vec3) -> None:
    turning = cross(point - get(mover.centre), impulse)
    put(mover.velocity, get(mover.velocity) + impulse * mover.inverse_mass)
    put(mover.spin, get(mover.spin) + apply(_inverse_inertia(mover), turning))
    put(mover.impulse, get(mover.impulse) + impulse)
    put(mover.turning, get(mover.turning) + turning)


@routine
def contact_mobility(movers: np.ndarray, wheel: Record, direction: Vec3) -> float:
    """The speed at which a unit impulse parts the chassis from the ground."""
    point = get(wheel.point)
    return _mobility(movers[CHASSIS], point, direction) + _mobility(movers[wheel.ground], point, direction)


@routine
def contact_velocity(movers: np.ndarray, wheel: Record) -> Vec3:
    """Of the chassis over the ground, where the wheel touches."""
    point = get(wheel.point)
    ground = get(wheel.ground_velocity) + _velocity_at(movers[wheel.ground], point)
    return _velocity_at(movers[CHASSIS], point) - ground


@inline
def exchange(movers: np.ndarray, wheel: Record, impulse: Vec3) -> None:
    """The chassis takes the impulse, and the ground its opposite."""
    push(movers[CHASSIS], get(wheel.point), impulse)
    if movers[wheel.ground].inverse_mass > 0:
        push(movers[wheel.ground], get(wheel.point), -impulse)


@inline
def wheel_impulse(wheel: Record) -> Vec3:
    """On the chassis, in the last substep."""
    traction = get(wheel.along) * wheel.traction[0] + get(wheel.across) * wheel.traction[1]
    return get(wheel.normal) * wheel.push + traction


@inline
def add_press(fleet: Fleet, car: Record, wheel: Record, impulse: Vec3, count: int) -> int:
    presses = fleet.presses
    presses.pieces[count, 0], presses.pieces[count, 1] = car.piece, wheel.piece
    store3(presses.point, count, get(wheel.point))
    store3(presses.normal, count, get(wheel.normal))
    store3(presses.impulse, count, impulse)
    return count + 1
