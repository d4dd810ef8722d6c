"""Sets a car's pedals, wheel and gear for a tick: as the artist keyed them, or as the driver sees fit."""

import math

from ..compute.jit import routine
from ..compute.vec import clamp, dot
from .drivetrain import choose_gear
from .ground import ackermann
from .pedals import feel_grip, work_pedals
from .records import Fleet
from .steering import Motion, follow_progress, safe_speed, steer


@routine
def take_controls(fleet: Fleet, number: int, motion: Motion, share: float, tick: float, frame_time: float) -> None:
    car, before, after = fleet.cars[number], fleet.controls[0, number], fleet.controls[1, number]
    car.speed, car.asked_gear = dot(motion.velocity, motion.forward), int(before.gear)
    car.handbrake = before.handbrake + (after.handbrake - before.handbrake) * share
    feel_grip(car, fleet.wheels, tick)
    target = before.speed + (after.speed - before.speed) * share
    slowing = (before.speed - after.speed) * math.copysign(1.0, target) / frame_time
    if before.driver and car.waypoint_count:
        follow_progress(car, fleet.waypoints, motion.centre)
        car.joined |= car.stray < 0.25 * car.wheelbase
        car.worst_stray = max(car.worst_stray, car.stray * car.joined)
        steer(car, fleet.waypoints, motion, target < 0, tick)
        safe, braking = safe_speed(car, fleet.waypoints, motion, target)
        if safe != target:
            target, slowing = safe, braking
    else:
        car.steering = before.steering + (after.steering - before.steering) * share
        if car.waypoint_count:  # so that the driver can take over
            follow_progress(car, fleet.waypoints, motion.centre)
    car.steering = clamp(car.steering, -car.max_steering, car.max_steering)
    if before.driver:
        work_pedals(car, fleet.wheels, motion, target, slowing, tick)
    else:
        car.throttle = before.throttle + (after.throttle - before.throttle) * share
        car.brake = before.brake + (after.brake - before.brake) * share
    choose_gear(car, tick)
    for index in range(car.first_wheel, car.end_wheel):
        fleet.wheels[index].steer = ackermann(car, fleet.wheels[index])
