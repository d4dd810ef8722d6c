"""A car's wheels, as one constraint between its chassis and the ground. The rigid solver calls it in each substep."""

from typing import Any

import numpy as np
from numba import float64, int64

from ..compute.bound_tasks import bind
from ..compute.jit import inline, kernel, routine
from ..compute.vec import dot, length, load3, store3, vec3
from ..ports.bodies import Bodies, Contacts
from ..rigid.constraints.bound import BEGIN, END, PASS, Islands, unpack
from ..rigid.constraints.scalar import SolverBodies, extrapolated, row_of
from ..rigid.constraints.solver_body import BETA, ENERGY, ERROR
from ..scene.colliders import Interval
from .contact import exchange, ground_velocity, impulse_of
from .controls import take_controls
from .drivetrain import run_engine, solve_drivetrain
from .ground import Pose, Substep, chassis_pose, touch
from .records import MOST_PRESSES, Fleet, Record, get, put
from .steering import Motion
from .suspension import dropped, solve_spring, spring_force
from .tyres import roll, set_tread_response, solve_tyre


@kernel
def bind_wheels(fleet: Fleet, scene: Any, islands: Islands, step: Interval, closure: np.ndarray) -> int:
    """Lists the cars of each dirty island, and puts them back to where the step began."""
    for body in range(len(fleet.first_car)):
        fleet.first_car[body] = -1
    for number in range(len(fleet.cars) - 1, -1, -1):
        root = islands.root[scene.pieces.body[fleet.cars[number].piece]]
        if root >= 0 and islands.records[root].is_dirty:
            fleet.cars[number] = fleet.cars_before[number]
            fleet.next_car[number], fleet.first_car[root] = fleet.first_car[root], number
            for index in range(fleet.cars[number].first_wheel, fleet.cars[number].end_wheel):
                fleet.wheels[index], fleet.press_counts[index] = fleet.wheels_before[index], 0
    return bind(_do_stage, (fleet, scene, islands, step), closure)


@inline
def _do_stage(item: int, fleet: Fleet, scene: Any, islands: Islands, step: Interval) -> int:
    root, stage, counter = unpack(item)
    number, work, h = fleet.first_car[root], islands.work, step.duration / islands.substeps
    bodies, island = SolverBodies(work.motion, work.response), islands.records[root].row
    while number >= 0:
        car = fleet.cars[number]
        if stage == BEGIN:
            _touch_ground(fleet, number, scene, islands, step, counter)
            _warm_start(fleet.wheels, bodies, car, h)
        elif stage == PASS:
            if counter >= 0:
                _extrapolate(fleet.wheels, car, float64(work.control[island, BETA]), counter == 0)
            energy, error = _solve(fleet.wheels, bodies, car, h)
            work.sums[island, ENERGY] += energy
            work.sums[island, ERROR] += error
        elif stage == END:
            _end_substep(fleet.wheels, bodies, car, h)
            for index in range(car.first_wheel, car.end_wheel):
                if fleet.wheels[index].touches and fleet.wheels[index].piece >= 0:
                    _add_press(fleet.presses, fleet.press_counts, fleet.wheels, index)
        number = fleet.next_car[number]
    return int64(stage == BEGIN and fleet.first_car[root] >= 0)


@inline
def _touch_ground(fleet: Fleet, number: int, scene: Any, islands: Islands, step: Interval, substep: int) -> None:
    car, h, width = fleet.cars[number], step.duration / islands.substeps, (step.last - step.first) / islands.substeps
    when = Substep(Interval(step.first + width * substep, step.first + width * (substep + 1), h), substep * h)
    body = int64(scene.pieces.body[car.piece])
    pose = chassis_pose(scene.bodies, islands, car, body)
    if substep == 0:
        _begin_step(fleet, number, scene.bodies, body, pose, step, h)
    for index in range(car.first_wheel, car.end_wheel):
        wheel = fleet.wheels[index]
        wheel.row = row_of(islands, body, islands.root[body])
        touch(scene, islands, car, wheel, pose, dropped(wheel, h), when)
        if wheel.touches:
            car.air_time = 0.0


@inline
def _begin_step(fleet: Fleet, number: int, bodies: Bodies, body: int, pose: Pose, step: Interval, h: float) -> None:
    car, velocity, spin = fleet.cars[number], load3(bodies.velocity, body), load3(bodies.spin, body)
    gravity = load3(fleet.gravity, ()) * car.gravity_scale
    take_controls(fleet, number, Motion(pose.centre, velocity, spin, pose.forward, pose.left, gravity), step)
    car.air_time += step.duration
    ratio, car.step = h / car.step, h
    car.clutch_impulse *= ratio
    for index in range(car.first_wheel, car.end_wheel):
        wheel = fleet.wheels[index]
        wheel.normal_impulse, wheel.braking = wheel.normal_impulse * ratio, wheel.braking * ratio
        wheel.traction[0], wheel.traction[1] = wheel.traction[0] * ratio, wheel.traction[1] * ratio
        wheel.balancing *= ratio


@routine
def _warm_start(wheels: np.ndarray, bodies: SolverBodies, car: Record, h: float) -> None:
    for index in range(car.first_wheel, car.end_wheel):
        wheel = wheels[index]
        wheel.spring_force = spring_force(wheel, wheels[wheel.opposite])
        set_tread_response(wheel, h)
        wheel.rim_speed += (wheel.braking - wheel.traction[0]) / car.rim_mass
        if wheel.touches:
            exchange(bodies, wheel, impulse_of(wheel))
    if not car.is_trailer:
        run_engine(car, wheels, h)


@routine
def _extrapolate(wheels: np.ndarray, car: Record, beta: float, is_first: bool) -> None:
    car.revs = extrapolated(car.memory[0], car.revs, beta, is_first)
    car.clutch_impulse = extrapolated(car.memory[1], car.clutch_impulse, beta, is_first)
    for index in range(car.first_wheel, car.end_wheel):
        wheel = wheels[index]
        for axis in range(2):
            wheel.traction[axis] = extrapolated(wheel.memory[axis], wheel.traction[axis], beta, is_first)
        wheel.normal_impulse = extrapolated(wheel.memory[2], wheel.normal_impulse, beta, is_first)
        wheel.braking = extrapolated(wheel.memory[3], wheel.braking, beta, is_first)
        wheel.balancing = extrapolated(wheel.memory[4], wheel.balancing, beta, is_first)
        wheel.rim_speed = extrapolated(wheel.memory[5], wheel.rim_speed, beta, is_first)


@routine
def _solve(wheels: np.ndarray, bodies: SolverBodies, car: Record, h: float) -> tuple[float, float]:
    """One pass over engine, springs, brakes and tyres. Returns the energy of its changes, and their squared speeds."""
    energy = error = 0.0
    if not car.is_trailer:
        solve_drivetrain(car, wheels, h)
    for index in range(car.first_wheel, car.end_wheel):
        wheel = wheels[index]
        before = vec3(wheel.traction[0], wheel.traction[1], wheel.normal_impulse)
        if wheel.touches:
            solve_spring(bodies, wheel, h)
        solve_tyre(bodies, car, wheel, h)
        change = vec3(wheel.traction[0], wheel.traction[1], wheel.normal_impulse) - before
        speeds = change * get(wheel.inverse_mass)
        energy, error = energy + dot(change, speeds), error + dot(speeds, speeds)
    return energy, error


@routine
def _end_substep(wheels: np.ndarray, bodies: SolverBodies, car: Record, h: float) -> None:
    """Speed is measured over the ground, which may be a deck."""
    load, velocity = 0.0, vec3(0.0, 0.0, 0.0)
    for index in range(car.first_wheel, car.end_wheel):
        wheel = wheels[index]
        roll(bodies, car, wheel, h)
        if wheel.touches:
            load, velocity = load + wheel.load, velocity + ground_velocity(bodies, wheel) * wheel.load
    if load > 0:
        put(car.ground_velocity, velocity / load)


@routine
def _add_press(presses: Contacts, counts: np.ndarray, wheels: np.ndarray, index: int) -> None:
    """A wheel has a row for each piece that it rolls over in a step, at the centre of its pressure."""
    wheel, row = wheels[index], index * MOST_PRESSES + counts[index] - 1
    impulse, point = impulse_of(wheel), get(wheel.point)
    if not counts[index] or (presses.pieces[row, 1] != wheel.piece and counts[index] < MOST_PRESSES):
        counts[index], row = counts[index] + 1, row + 1
        presses.pieces[row, 1] = wheel.piece
        store3(presses.normal, row, get(wheel.normal))
    else:
        before = load3(presses.impulse, row)
        point += (load3(presses.point, row) - point) * (length(before) / (length(before) + length(impulse) + 1e-300))
        impulse += before
    store3(presses.point, row, point)
    store3(presses.impulse, row, impulse)
