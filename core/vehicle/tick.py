"""One tick of every vehicle: substeps on private copies of the bodies, whose mean force the rigid solver then gets."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel, routine
from ..compute.rotation import Quat, compose, inverse, load_mat, load_quat, quat_from_turn, rotate, unit_quat
from ..compute.vec import Vec3, add3, cross, dot, length, load3
from ..ports.bodies import Bodies, Loads, keep_awake
from ..ports.inertia import plus
from .controls import take_controls
from .drivetrain import run_engine, solve_drivetrain
from .ground import HEADROOM, Pose, probe, touch
from .movers import add_press, exchange, push, reset, wheel_impulse
from .parking import is_busy, sleeps_on, stand
from .records import CHASSIS, IMMOVABLE, Fleet, Record, get, put
from .steering import Motion
from .suspension import dropped, solve_spring, spring_force
from .tyres import reconcile, roll, solve_tyre, tread_response

ITERATIONS = 4
LONGEST_DIVE = 1.5  # s; a longer fall would become a tumble


class Clock(NamedTuple):
    first: float  # the shares of the frame between which the tick lies
    last: float
    tick: float  # s
    substeps: int


@inline
def _pose(car: Record, centre: Vec3, turn: Quat) -> Pose:
    forward, left = rotate(turn, get(car.forward)), rotate(turn, get(car.left))
    return Pose(centre, forward, left, cross(forward, left))


@inline
def _body_pose(bodies: Bodies, body: int, car: Record) -> Pose:
    return _pose(car, load3(bodies.centre, body), load_quat(bodies.orientation, body))


@inline
def _list_presses(fleet: Fleet, car: Record, count: int) -> int:
    for index in range(car.first_wheel, car.end_wheel):
        wheel = fleet.wheels[index]
        if wheel.touches and wheel.piece >= 0:
            share = 1.0 if wheel.ground == IMMOVABLE else fleet.movers[wheel.ground].share
            count = add_press(fleet, car, wheel, wheel_impulse(wheel) * share, count)
    return count


@routine
def _solve_wheels(fleet: Fleet, car: Record, step: float) -> None:
    """Springs, engine, brakes and tyres of one substep, together, starting from the impulses of the last."""
    wheels, movers, responses = fleet.wheels, fleet.movers, fleet.responses
    for index in range(car.first_wheel, car.end_wheel):
        wheel = wheels[index]
        wheel.spring_force = spring_force(wheel, wheels[wheel.opposite])
        responses[index, 0], responses[index, 1] = tread_response(wheel, step)
        wheel.rim_speed += (wheel.braking - wheel.traction[0]) / car.rim_mass
        if wheel.touches:
            exchange(movers, wheel, wheel_impulse(wheel))
    run_engine(car, wheels, step)
    for _ in range(ITERATIONS):
        solve_drivetrain(car, wheels, step)
        for index in range(car.first_wheel, car.end_wheel):
            if wheels[index].touches:
                solve_spring(movers, wheels[index], step)
            solve_tyre(movers, car, wheels[index], (responses[index, 0], responses[index, 1]), step)
    for index in range(car.first_wheel, car.end_wheel):
        roll(movers, car, wheels[index], (responses[index, 0], responses[index, 1]), step)


@routine
def _copy_chassis(movers: np.ndarray, bodies: Bodies, loads: Loads, body: int) -> None:
    inverse_inertia = inverse(
        plus(inverse(load_mat(bodies.inverse_inertia, body)), load_mat(loads.added_inertia, body))
    )
    centre, chassis = load3(bodies.centre, body), movers[CHASSIS]
    reset(chassis, body, centre, 1 / (bodies.mass[body] + loads.added_mass[body]), inverse_inertia, 1.0)
    put(chassis.velocity, load3(bodies.velocity, body))
    put(chassis.spin, load3(bodies.spin, body))
    movers[IMMOVABLE + 1].body = -1


@inline
def _hand_over(movers: np.ndarray, loads: Loads, tick: float) -> None:
    for row in range(len(movers)):
        mover = movers[row]
        if mover.body < 0:
            break
        if row != IMMOVABLE:
            add3(loads.force, mover.body, get(mover.impulse) * (mover.share / tick))
            add3(loads.torque, mover.body, get(mover.turning) * (mover.share / tick))


@inline
def _dive(car: Record, pose: Pose, gravity: Vec3) -> Vec3:
    """Gravity turns nothing that flies freely, but audiences expect the heavy end to drop. This torque obliges."""
    return pose.left * (-car.dive * dot(gravity, pose.up))


@inline
def _touch_ground(fleet: Fleet, scene: Any, car: Record, pose: Pose, clock: Clock, substep: int) -> None:
    share = clock.first + (clock.last - clock.first) * substep / clock.substeps
    step = clock.tick / clock.substeps
    for index in range(car.first_wheel, car.end_wheel):
        wheel = fleet.wheels[index]
        touched = wheel.touches != 0
        touch(scene, fleet.movers, car, wheel, pose, dropped(wheel, step), share, substep * step)
        if substep == 0:
            reconcile(fleet.movers, wheel, touched, clock.tick)
        if wheel.touches:
            car.air_time = 0.0


@inline
def _drag(car: Record, chassis: Record, pose: Pose, step: float) -> None:
    """Implicit, so that it can never turn a light car round."""
    velocity = get(chassis.velocity) - get(car.wind)
    sideways, swept = pose.left * dot(velocity, pose.left), length(velocity) * step
    for part, drag in ((velocity - sideways, car.drag), (sideways, car.side_drag)):
        push(chassis, get(chassis.centre), part * (-drag * swept / (1 + drag * swept * chassis.inverse_mass)))


@kernel
def advance(fleet: Fleet, scene: Any, loads: Loads, gravities: np.ndarray, clock: Clock) -> int:
    """Takes the gravity on each car. Returns the number of presses."""
    bodies, movers, step, pressed = scene.bodies, fleet.movers, clock.tick / clock.substeps, int64(0)
    for number in range(len(fleet.cars)):
        car, chassis = fleet.cars[number], movers[CHASSIS]
        body = int64(scene.pieces.body[car.piece])
        turn, pose, gravity = load_quat(bodies.orientation, body), _body_pose(bodies, body, car), gravities[number]
        if sleeps_on(fleet, scene, number, pose, clock.first):
            pressed = stand(fleet, scene, loads, car, clock.tick, pressed)
            continue
        _copy_chassis(movers, bodies, loads, body)
        motion = Motion(pose.centre, get(chassis.velocity), get(chassis.spin), pose.forward, pose.left, get(gravity))
        take_controls(
            fleet, number, motion, (clock.first + clock.last) / 2, clock.tick, clock.tick / (clock.last - clock.first)
        )
        pull = (get(gravity) * bodies.mass[body] + load3(loads.force, body)) * (chassis.inverse_mass * step)

        car.air_time += clock.tick
        for substep in range(clock.substeps):
            _touch_ground(fleet, scene, car, pose, clock, substep)
            _drag(car, chassis, pose, step)
            put(chassis.velocity, get(chassis.velocity) + pull)
            _solve_wheels(fleet, car, step)
            pressed = _list_presses(fleet, car, pressed)
            put(chassis.centre, pose.centre + get(chassis.velocity) * step)
            turn = unit_quat(compose(quat_from_turn(get(chassis.spin) * step), turn))
            pose = _pose(car, get(chassis.centre), turn)

        _hand_over(movers, loads, clock.tick)
        if is_busy(fleet, number):
            keep_awake(bodies, body)
        if 0 < car.air_time < LONGEST_DIVE:
            add3(loads.torque, body, _dive(car, pose, get(gravity)))
    return pressed


@kernel
def probe_wheels(fleet: Fleet, scene: Any, share: float, headroom: float, lifts: np.ndarray, grips: np.ndarray) -> None:
    """The lift at which each wheel touches, as the bodies stand now, looking from `headroom` radii further up."""
    for number in range(len(fleet.cars)):
        car = fleet.cars[number]
        pose = _body_pose(scene.bodies, int64(scene.pieces.body[car.piece]), car)
        for index in range(car.first_wheel, car.end_wheel):
            wheel = fleet.wheels[index]
            top = wheel.highest + (HEADROOM + headroom) * wheel.radius
            lifts[index], hit = probe(scene, car, wheel, pose, share, top)
            grips[index] = math.sqrt(car.friction * hit.friction)
