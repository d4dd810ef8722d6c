"""The driver's path following: the steering, and the speed that the route's bends allow. Once a tick."""

import math
from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, routine
from ..compute.vec import Vec3, clamp, cross, dot, length
from .records import Record
from .tuning import (
    ANTICIPATION,
    INTEGRAL_TIME,
    LOCK_TO_LOCK,
    LOOK_AHEAD,
    MOST_TRIM,
    STEEPEST_APPROACH,
    USABLE_GRIP,
    YAW_DAMPING,
)


class Motion(NamedTuple):
    """Of the chassis."""

    centre: Vec3
    velocity: Vec3
    spin: Vec3
    forward: Vec3
    left: Vec3
    gravity: Vec3


@inline
def _index(car: Record, number: int) -> int:
    count = car.waypoint_count
    return number % count if car.closed else min(max(number, 0), count - 1)


@inline
def _waypoint(car: Record, waypoints: np.ndarray, number: int) -> Record:
    return waypoints[car.first_waypoint + _index(car, number)]


@inline
def _distance(place: np.ndarray, point: Vec3) -> float:
    return math.hypot(point.x - place[0], point.y - place[1])


@inline
def _wrapped(angle: float) -> float:
    return (angle + math.pi) % (2 * math.pi) - math.pi


@inline
def _offsets(waypoint: Record, place: np.ndarray, point: Vec3) -> tuple[float, float]:
    """How far the point is beyond a place on the route, and to its left."""
    x, y, cosine, sine = point.x - place[0], point.y - place[1], math.cos(waypoint.heading), math.sin(waypoint.heading)
    return x * cosine + y * sine, y * cosine - x * sine


@routine
def _nearest(car: Record, waypoints: np.ndarray, number: int, point: Vec3) -> int:
    """Walks from a waypoint for as long as that leads nearer, so a route may cross itself."""
    best = _distance(_waypoint(car, waypoints, number).point, point)
    for direction in (1, -1):
        for _ in range(car.waypoint_count):
            distance = _distance(_waypoint(car, waypoints, number + direction).point, point)
            if not distance < best:
                break
            best, number = distance, number + direction
    return _index(car, number)


@routine
def follow_progress(car: Record, waypoints: np.ndarray, centre: Vec3) -> None:
    car.waypoint = _nearest(car, waypoints, car.waypoint, centre)
    here = _waypoint(car, waypoints, car.waypoint)
    beyond, aside = _offsets(here, here.drawn, centre)
    car.stray = math.hypot(max(abs(beyond) - car.spacing, 0.0), aside)


@inline
def _dared(car: Record, motion: Motion) -> float:
    """The lateral acceleration that the driver allows in bends, in m/s²."""
    return car.daring * min(car.grip, car.tipping) * length(motion.gravity)


@routine
def safe_speed(car: Record, waypoints: np.ndarray, motion: Motion, wanted: float) -> tuple[float, float]:
    """The wanted speed or what the route allows, and the deceleration needed to keep to that."""
    sign = 1 if wanted >= 0 else -1
    here, then = _waypoint(car, waypoints, car.waypoint), _waypoint(car, waypoints, car.waypoint + sign)
    safe_radius, next_safe_radius = (
        (here.safe_radius_ahead, then.safe_radius_ahead)
        if sign > 0
        else (here.safe_radius_behind, then.safe_radius_behind)
    )
    dared = _dared(car, motion)
    slope = (next_safe_radius - safe_radius) / car.spacing
    if safe_radius > 0:
        safe_radius += slope * clamp(sign * _offsets(here, here.point, motion.centre)[0], -car.spacing, car.spacing)
        safe_radius /= 1 + min(car.stray / car.wheelbase, 1.0)
        # Facing away from the route, the bend that matters is the one that leads back.
        astray = abs(_wrapped(math.atan2(motion.forward.y, motion.forward.x) - here.heading))
        if astray > 0.7:
            safe_radius = min(safe_radius, 2 * car.wheelbase / math.tan(car.max_steering) / astray)
    safe = math.sqrt(dared * max(safe_radius, 0.0))
    return (wanted, 0.0) if abs(wanted) < safe else (sign * safe, max(-0.5 * dared * slope, 0.0))


@inline
def _slip_angle(car: Record, acceleration: float) -> float:
    """Of the tyres, when the car is pushed sideways by that much."""
    return car.mass * acceleration / (car.cornering * (car.end_wheel - car.first_wheel))


@inline
def _wanted_curvature(car: Record, waypoints: np.ndarray, motion: Motion, sign: float) -> float:
    """The route's own, plus what leads the point between the fixed wheels back onto it."""
    pace, speed, gravity = math.sqrt(car.wheelbase), abs(car.speed), length(motion.gravity)
    pivot = motion.centre + motion.forward * car.pivot
    number = _nearest(car, waypoints, car.waypoint, pivot)
    here = _waypoint(car, waypoints, number)
    beyond, aside = _offsets(here, here.point, pivot)
    coming = _waypoint(car, waypoints, number + round(car.speed * ANTICIPATION * pace / car.spacing))

    # The rear cuts inside by as much as puts the centre of mass on the line, and its tyres slip outwards.
    tightest, most_lateral = math.tan(car.max_steering) / car.wheelbase, car.grip * gravity
    aside -= 0.5 * car.pivot**2 * clamp(here.curvature, -tightest, tightest)
    drift = _slip_angle(car, clamp(speed * speed * here.curvature, -most_lateral, most_lateral))

    reach = 0.8 * car.wheelbase + LOOK_AHEAD * pace * speed
    approach = clamp(math.atan(aside / (2 * reach)), -STEEPEST_APPROACH, STEEPEST_APPROACH)
    heading = here.heading + here.curvature * clamp(beyond, -car.spacing, car.spacing) + sign * (drift - approach)
    error = _wrapped(heading - math.atan2(motion.forward.y, motion.forward.x))
    possible = USABLE_GRIP * min(most_lateral, 0.8 * car.tipping * gravity) / max(speed * speed, 1e-9)
    return clamp(coming.curvature + sign * 2 * error / reach, -possible, possible)


@routine
def steer(car: Record, waypoints: np.ndarray, motion: Motion, backwards: bool, tick: float) -> None:
    """Turns the wheel by the geometry of the wanted curve, and by more for as long as the car turns too little."""
    pace, speed = math.sqrt(car.wheelbase), car.speed
    curvature = _wanted_curvature(car, waypoints, motion, -1.0 if backwards else 1.0)
    yaw_rate = dot(motion.spin, cross(motion.forward, motion.left))
    lacking = car.wheelbase * (curvature * speed - yaw_rate) * speed / (speed * speed + 4 * car.wheelbase)  # rad
    angle = math.atan(car.wheelbase * curvature) + YAW_DAMPING * lacking + car.trim
    car.trim = clamp(car.trim + (3 * lacking - car.trim) * tick / (INTEGRAL_TIME * pace), -MOST_TRIM, MOST_TRIM)

    # A slip angle beyond the tyres' grip gains nothing, so the steering is clamped to it. This also countersteers.
    if speed > 2 * pace:
        travel_angle = math.atan2(dot(motion.velocity, motion.left) + yaw_rate * (car.pivot + car.wheelbase), speed)
        useful = 1.5 * _slip_angle(car, car.grip * length(motion.gravity)) + 2 * car.wheelbase / speed**2
        angle = clamp(angle, travel_angle - useful, travel_angle + useful)
    if abs(speed) > 0.05 * pace or car.throttle > 0:  # parked, the wheel stays as it is
        most = 2 * car.max_steering * tick / (LOCK_TO_LOCK * pace)
        car.steering += clamp(angle - car.steering, -most, most)
