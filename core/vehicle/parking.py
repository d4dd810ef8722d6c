"""A car that stands still sleeps like any body. Its wheels go on watching the ground, and bearing its weight."""

import math
from typing import Any

from numba import int64

from ..compute.jit import inline
from ..compute.vec import add3, cross, length, load3
from ..ports.bodies import Loads, keep_awake
from .drivetrain import IDLE
from .ground import HEADROOM, Pose, probe
from .movers import add_press, wheel_impulse
from .records import Fleet, Record, get

_STILL = 1e-4  # wheel radii by which the ground may change under a sleeping car
_TURNING = 0.02  # rad/s of a wheel
_GALE = 0.05  # of its weight: a wind that pushes harder keeps it awake


@inline
def is_busy(fleet: Fleet, number: int) -> bool:
    """Whether it must stay awake, even if it does not move."""
    car, before, after = fleet.cars[number], fleet.controls[0, number], fleet.controls[1, number]
    busy, weight = car.throttle > 0 or car.revs > 1.01 * IDLE * car.max_revs, 0.0
    for index in range(car.first_wheel, car.end_wheel):
        wheel = fleet.wheels[index]
        busy |= abs(wheel.rim_speed) > _TURNING * wheel.radius or wheel.skid > 0
        weight += wheel.preload
    busy |= max(car.drag, car.side_drag) * length(get(car.wind)) ** 2 > _GALE * weight
    pedals = (before.throttle, before.brake, before.handbrake) != (after.throttle, after.brake, after.handbrake)
    others = (before.driver, before.steering, before.speed, before.gear)
    return bool(busy or pedals or others != (after.driver, after.steering, after.speed, after.gear))


@inline
def sleeps_on(fleet: Fleet, scene: Any, number: int, pose: Pose, share: float) -> bool:
    """Wakes it if its controls, the wind or the ground call for that."""
    car, bodies = fleet.cars[number], scene.bodies
    body = int64(scene.pieces.body[car.piece])
    was_parked, car.is_parked = car.is_parked, not bodies.awake[body] and bodies.still_time[body] > 0
    if not car.is_parked:
        return False
    is_stirred = is_busy(fleet, number)
    for index in range(car.first_wheel, car.end_wheel):
        wheel = fleet.wheels[index]
        lift, hit = probe(scene, car, wheel, pose, share, wheel.highest + HEADROOM * wheel.radius)
        lift = max(lift, wheel.lowest)
        if not was_parked:
            wheel.parked_lift, wheel.rim_speed, car.speed = lift, 0.0, 0.0
        is_stirred |= abs(lift - wheel.parked_lift) > _STILL * wheel.radius
        if hit.distance < math.inf:
            is_stirred |= length(hit.velocity) > 0 or (hit.body >= 0 and bodies.awake[hit.body])
    if is_stirred:
        car.is_parked = False
        keep_awake(bodies, body)
    return not is_stirred


@inline
def stand(fleet: Fleet, scene: Any, loads: Loads, car: Record, tick: float, pressed: int) -> int:
    """Repeats the wheels' last forces, which hold it up if it is struck in this tick. Returns the number of presses."""
    for index in range(car.first_wheel, car.end_wheel):
        wheel = fleet.wheels[index]
        if wheel.touches and wheel.push > 0:
            force, body = wheel_impulse(wheel) * (wheel.load / wheel.push), int64(scene.pieces.body[car.piece])
            add3(loads.force, body, force)
            add3(loads.torque, body, cross(get(wheel.point) - load3(scene.bodies.centre, body), force))
            if wheel.piece >= 0:
                pressed = add_press(fleet, car, wheel, force * tick, pressed)
    return pressed
