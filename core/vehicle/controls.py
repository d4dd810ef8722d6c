"""Sets a car's pedals, wheel and gear for a tick: as the artist keyed them, or as the driver sees fit."""

import math

from ..compute.jit import inline, routine
from ..compute.vec import clamp, cross, dot
from ..scene.colliders import Interval
from .drivetrain import choose_gear
from .ground import ackermann
from .pedals import feel_grip, work_pedals
from .records import Fleet, Record, get
from .steering import Motion, follow_progress, safe_speed, steer
from .tuning import CASTOR_TRAIL


@routine
def take_controls(fleet: Fleet, number: int, motion: Motion, span: Interval) -> None:
    car, before, after = fleet.cars[number], fleet.controls[0, number], fleet.controls[1, number]
    t, tick = (span.first + span.last) / 2, span.duration
    car.speed, car.asked_gear = dot(motion.velocity - get(car.ground_velocity), motion.forward), int(before.gear)
    car.handbrake = before.handbrake + (after.handbrake - before.handbrake) * t
    if car.is_trailer:
        car.brake = before.brake + (after.brake - before.brake) * t
        _follow_leader(fleet, car, motion, tick)
        return
    feel_grip(car, fleet.wheels, tick)
    target = before.speed + (after.speed - before.speed) * t
    slowing = (before.speed - after.speed) * math.copysign(1.0, target) * (span.last - span.first) / tick
    if before.driver and car.waypoint_count:
        follow_progress(car, fleet.waypoints, motion.centre)
        car.joined |= car.stray < 0.25 * car.wheelbase
        car.worst_stray = max(car.worst_stray, car.stray * car.joined)
        steer(car, fleet.waypoints, motion, target < 0, tick)
        safe, braking = safe_speed(car, fleet.waypoints, motion, target)
        if safe != target:
            target, slowing = safe, braking
    else:
        car.steering = before.steering + (after.steering - before.steering) * t
        if car.waypoint_count:  # so that the driver can take over
            follow_progress(car, fleet.waypoints, motion.centre)
    car.steering = clamp(car.steering, -car.max_steering, car.max_steering)
    if before.driver:
        work_pedals(car, fleet.wheels, motion, target, slowing, tick)
    else:
        car.throttle = before.throttle + (after.throttle - before.throttle) * t
        car.brake = before.brake + (after.brake - before.brake) * t
    choose_gear(car, tick)
    for index in range(car.first_wheel, car.end_wheel):
        fleet.wheels[index].steer = ackermann(car, fleet.wheels[index])


@inline
def _follow_leader(fleet: Fleet, car: Record, motion: Motion, tick: float) -> None:
    """A trailer brakes with the car that tows it. A wagon's front wheels castor: they turn to the way they go."""
    if car.leader >= 0:
        car.brake = max(car.brake, fleet.cars_before[car.leader].brake)
    velocity = motion.velocity - get(car.ground_velocity)
    yaw_rate = dot(motion.spin, cross(motion.forward, motion.left))
    for index in range(car.first_wheel, car.end_wheel):
        wheel = fleet.wheels[index]
        if wheel.ahead and wheel.touches:
            ahead = car.speed - yaw_rate * wheel.mount[1]
            aside = dot(velocity, motion.left) + yaw_rate * wheel.mount[0]
            travel_angle = math.atan2(aside * math.copysign(1.0, ahead), abs(ahead))
            wheel.steer += (travel_angle - wheel.steer) * min(
                math.hypot(ahead, aside) * tick / (CASTOR_TRAIL * wheel.radius), 1.0
            )
