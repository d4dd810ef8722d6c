"""Before a chassis is solved it is woken or left asleep, gets its loads, and finds its ground."""

from typing import Any

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel
from ..compute.rotation import unrotate
from ..compute.vec import add3, dot, length, load3, maximum
from ..geometry.bvh import load_box
from ..ports.bodies import DYNAMIC, Bodies, Loads, keep_awake, velocity_at
from ..rigid.collision.filters import is_ignored
from ..rigid.collision.placement import convex_of, narrow, orientation_of
from ..rigid.collision.tree import first_hull, next_hull
from ..rigid.shapes.convex import distance_to
from ..scene.air import air_velocity
from ..scene.effectors import Effectors
from .ground import Pose, body_pose, modelled_hub
from .records import Fleet, Record, get, put
from .tuning import IDLE, LONGEST_DIVE, WAKING_SPIN, WAKING_WIND


@kernel
def begin_tick(
    fleet: Fleet,
    bodies: Bodies,
    body_of: np.ndarray,
    loads: Loads,
    fields: Effectors,
    time: float,
    stirred: np.ndarray,
    tick: float,
) -> None:
    """`stirred` has boxes around the colliders that move."""
    for number in range(len(fleet.cars)):
        car = fleet.cars[number]
        body = int64(body_of[car.piece])
        put(car.wind, air_velocity(fields, load3(bodies.centre, body), time))
        if not bodies.awake[body]:
            car.speed = 0.0
            for index in range(car.first_wheel, car.end_wheel):
                fleet.wheels[index].rim_speed = 0.0
        if _is_busy(fleet, number) or (not bodies.awake[body] and _is_shaken(fleet, car, bodies, body_of, stirred)):
            keep_awake(bodies, body)
        _add_loads(car, bodies, body, loads, fleet.gravity, tick)


@inline
def _is_busy(fleet: Fleet, number: int) -> bool:
    """Whether it must stay awake, even if it does not move."""
    car, before, after = fleet.cars[number], fleet.controls[0, number], fleet.controls[1, number]
    busy, weight = car.throttle > 0 or car.revs > 1.01 * IDLE * car.max_revs, 0.0
    for index in range(car.first_wheel, car.end_wheel):
        wheel = fleet.wheels[index]
        busy |= abs(wheel.rim_speed) > WAKING_SPIN * wheel.radius or wheel.skid > 0
        weight += wheel.preload
    busy |= max(car.drag, car.side_drag) * length(get(car.wind)) ** 2 > WAKING_WIND * weight
    pedals = (before.throttle, before.brake, before.handbrake) != (after.throttle, after.brake, after.handbrake)
    others = (before.driver, before.steering, before.speed, before.gear)
    return bool(busy or pedals or others != (after.driver, after.steering, after.speed, after.gear))


@inline
def _is_shaken(fleet: Fleet, car: Record, bodies: Bodies, body_of: np.ndarray, stirred: np.ndarray) -> bool:
    """Whether the ground moves at one of its tyres."""
    is_shaken = False
    for index in range(car.first_wheel, car.end_wheel):
        wheel = fleet.wheels[index]
        if wheel.touches and wheel.piece >= 0:
            ground = body_of[wheel.piece]
            is_shaken |= bodies.awake[ground] or (bodies.still_time[ground] == 0 and bodies.mode[ground] == DYNAMIC)
        for box in range(len(stirred)):
            low, high = load_box(stirred, box)
            is_shaken |= length(maximum(maximum(low - get(wheel.point), get(wheel.point) - high), 0)) < wheel.radius
    return is_shaken


@inline
def _add_loads(car: Record, bodies: Bodies, body: int, loads: Loads, gravity: np.ndarray, tick: float) -> None:
    """Drag is implicit, so that it can never turn a light car round."""
    pose, velocity = body_pose(bodies, car, body), load3(bodies.velocity, body) - get(car.wind)
    sideways = pose.left * dot(velocity, pose.left)
    for part, drag in (
        (velocity - sideways, car.drag * length(velocity)),
        (sideways, car.side_drag * length(velocity)),
    ):
        add3(loads.force, body, part * (-drag / (1 + drag * tick / car.mass)))
    if 0 < car.air_time < LONGEST_DIVE:  # the Dive in Jumps assist: real gravity exerts no torque in flight
        add3(loads.torque, body, pose.left * (-car.dive * car.gravity_scale * dot(load3(gravity, ()), pose.up)))


@kernel
def remember(fleet: Fleet) -> None:
    """Keeps the state in which the step begins, so that it can be solved again."""
    for number in range(len(fleet.cars)):
        fleet.cars_before[number] = fleet.cars[number]
    for index in range(len(fleet.wheels)):
        fleet.wheels_before[index], fleet.press_counts[index] = fleet.wheels[index], 0


@kernel
def tie_to_ground(fleet: Fleet, scene: Any, duration: float, ties: np.ndarray) -> int:
    """Lists a tie for each wheel, and one to each body that it may meet, which wakes. The count may exceed the room."""
    bodies, count = scene.bodies, int64(0)
    for car in fleet.cars:
        body = int64(scene.pieces.body[car.piece])
        pose = body_pose(bodies, car, body)
        for index in range(car.first_wheel, car.end_wheel if bodies.awake[body] else 0):
            count = _add_tie(ties, count, body, int64(-1))
            count = _tie_wheel(scene, car, fleet.wheels[index], pose, duration, ties, count)
    return count


@inline
def _add_tie(ties: np.ndarray, count: int, body: int, other: int) -> int:
    if count < len(ties):
        ties[count, 0], ties[count, 1] = body, other
    return count + 1


@inline
def _tie_wheel(
    scene: Any, car: Record, wheel: Record, pose: Pose, duration: float, ties: np.ndarray, count: int
) -> int:
    bodies, shapes, body = scene.bodies, scene.shapes, int64(scene.pieces.body[car.piece])
    hub = modelled_hub(pose, wheel) + pose.up * (0.5 * (wheel.highest + wheel.lowest))
    travel = velocity_at(bodies, body, hub) * (0.5 * duration)
    reach = 1.1 * wheel.radius + 0.5 * (wheel.highest - wheel.lowest) + 1.5 * length(travel)
    low, high = narrow(hub + travel - reach), narrow(hub + travel + reach)
    number, node, pending = first_hull(scene.tree, low, high, body)
    while number >= 0:
        hull = shapes.hulls[number]
        other, point = int64(hull.body), unrotate(orientation_of(hull), narrow(hub + travel - load3(hull.position, ())))
        if (
            (bodies.mode[other] == DYNAMIC or bodies.awake[other])
            and not is_ignored(shapes.ignored, scene.uids[car.piece], hull.uid)
            and distance_to(convex_of(shapes, hull), point)[0] < reach + length(load3(hull.travel, ())) + hull.swing
        ):
            count = _add_tie(ties, count, body, other)
            if not bodies.awake[other]:
                keep_awake(bodies, other)
        number, node, pending = next_hull(scene.tree, low, high, body, node, pending)
    return count
