"""Finds what each wheel stands on.

All that takes the scene is inlined: a call copies its dozens of arrays, which can make a tick four times as slow.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel, routine
from ..compute.rotation import Quat, compose, load_quat, quat_from_turn, rotate, unrotate
from ..compute.vec import Vec3, cross, dot, load3, normalized, perpendicular
from ..ports.bodies import Bodies
from ..rigid.constraints.bound import Islands
from ..rigid.constraints.scalar import SolverBodies, deltas, row_of
from ..rigid.queries import cast
from ..scene.colliders import Interval
from .contact import contact_inverse_mass, contact_velocity
from .records import Fleet, Record, get, put
from .tuning import HEADROOM, LEAST_FACING


class Pose(NamedTuple):
    centre: Vec3
    rotation: Quat
    forward: Vec3
    left: Vec3
    up: Vec3


class Substep(NamedTuple):
    span: Interval
    elapsed: float  # s since the step began, which is when the hulls were placed


@inline
def _pose(car: Record, centre: Vec3, rotation: Quat) -> Pose:
    forward, left = rotate(rotation, get(car.forward)), rotate(rotation, get(car.left))
    return Pose(centre, rotation, forward, left, cross(forward, left))


@inline
def body_pose(bodies: Bodies, car: Record, body: int) -> Pose:
    """As the step begins."""
    return _pose(car, load3(bodies.centre, body), load_quat(bodies.orientation, body))


@inline
def _place(bodies: Bodies, islands: Islands, body: int, row: int, elapsed: float) -> tuple[Vec3, Quat]:
    """Within a step. A body that the solver does not move goes on at its velocity."""
    delta_position, delta_rotation = load3(bodies.velocity, body) * elapsed, load3(bodies.spin, body) * elapsed
    if row:
        delta_position, delta_rotation = deltas(SolverBodies(islands.work.motion, islands.work.response), row)
    return load3(bodies.centre, body) + delta_position, compose(
        quat_from_turn(delta_rotation), load_quat(bodies.orientation, body)
    )


@inline
def chassis_pose(bodies: Bodies, islands: Islands, car: Record, body: int) -> Pose:
    centre, rotation = _place(bodies, islands, body, row_of(islands, body, islands.root[body]), 0.0)
    return _pose(car, centre, rotation)


@inline
def modelled_hub(pose: Pose, wheel: Record) -> Vec3:
    return pose.centre + pose.forward * wheel.mount[0] + pose.left * wheel.mount[1] + pose.up * wheel.mount[2]


@inline
def ackermann(car: Record, wheel: Record) -> float:
    """Every wheel faces square to one centre of turning: tan δ = wheelbase / (R ∓ track / 2)."""
    curvature = math.tan(car.steering) / car.wheelbase
    return math.atan2(wheel.ahead * curvature, max(1 - wheel.aside * curvature, 0.05))


@inline
def probe(scene: Any, car: Record, wheel: Record, pose: Pose, when: Substep, top: float) -> tuple[float, Any]:
    """Lowers the wheel from the lift `top`. Returns the lift at which it touches, or -inf, and the hit.

    A sphere as large as the wheel is wider than the tyre. When it meets something beside the tread, or a wall, a
    sphere as narrow as the tyre takes its place.
    """
    hub = modelled_hub(pose, wheel)
    axle = pose.left * math.cos(wheel.steer) - pose.forward * math.sin(wheel.steer)
    narrow = min(wheel.half_width, 0.5 * wheel.radius)
    for attempt in range(0 if car.uses_sphere else 2, 3):
        radius = (wheel.radius, narrow, 0.0)[attempt]
        start = top if attempt == 0 else top - HEADROOM * wheel.radius
        below = wheel.radius - radius  # from the hub to the centre of the sphere, when both touch level ground
        reach = start + below - wheel.lowest + 0.1 * wheel.radius
        hit = cast(scene, when.span, when.elapsed, hub + pose.up * start, -pose.up, reach, radius, int64(car.piece))
        if hit.distance == math.inf:
            break
        on_tread = abs(dot(hit.normal, axle)) * radius <= 1.5 * wheel.half_width
        climbable = dot(hit.point - hub, pose.up) < max(wheel.lift, 0.0) - 0.1 * wheel.radius
        if hit.distance > 0 and dot(hit.normal, pose.up) > LEAST_FACING and (attempt or (on_tread and climbable)):
            return start - hit.distance + below, hit
    return -math.inf, hit


@kernel
def probe_wheels(fleet: Fleet, scene: Any, span: Interval, headroom: float, found: np.ndarray) -> None:
    """Fills a PROBE for each wheel, as the bodies stand now, looking from `headroom` radii further up."""
    for number in range(len(fleet.cars)):
        car = fleet.cars[number]
        pose = body_pose(scene.bodies, car, int64(scene.pieces.body[car.piece]))
        for index in range(car.first_wheel, car.end_wheel):
            wheel, own = fleet.wheels[index], found[index]
            top = wheel.highest + (HEADROOM + headroom) * wheel.radius
            own.lift, hit = probe(scene, car, wheel, pose, Substep(span, 0.0), top)
            own.grip = math.sqrt(car.friction * hit.friction)
            put(own.point, hit.point)
            put(own.velocity, hit.velocity)


@inline
def _drag_tread(scene: Any, islands: Islands, root: int, wheel: Record, pose: Pose, elapsed: float) -> None:
    """Replaces the travel that the last substep expected by the travel that happened.

    They differ because of contacts, joints and a rotating deck. Without this a braked car would creep.
    """
    anchor = get(wheel.ground_anchor)
    if wheel.piece >= 0:
        body = int64(scene.pieces.body[wheel.piece])
        centre, rotation = _place(scene.bodies, islands, body, row_of(islands, body, root), elapsed)
        anchor = centre + rotate(rotation, anchor - load3(scene.bodies.rest_centre, body))
    travel = pose.centre + rotate(pose.rotation, get(wheel.chassis_anchor)) - anchor
    wheel.shear[0] += dot(travel, get(wheel.along)) - wheel.travel[0]
    wheel.shear[1] += dot(travel, get(wheel.across)) - wheel.travel[1]


@inline
def touch(
    scene: Any,
    islands: Islands,
    car: Record,
    wheel: Record,
    pose: Pose,
    lowest: float,
    when: Substep,
) -> None:
    """Sets the wheel's lift and contact for a substep. It can drop as far as `lowest`."""
    root = int64(islands.root[scene.pieces.body[car.piece]])
    if wheel.is_anchored:
        _drag_tread(scene, islands, root, wheel, pose, when.elapsed)
    lift, hit = probe(scene, car, wheel, pose, when, wheel.highest + HEADROOM * wheel.radius)
    point, facing = hit.point, max(dot(hit.normal, pose.up), LEAST_FACING)
    wheel.ground_row, anchor = 0, point + hit.velocity * when.span.duration
    if hit.body >= 0:
        bodies, wheel.ground_row = scene.bodies, row_of(islands, hit.body, root)
        centre, rotation = _place(bodies, islands, hit.body, wheel.ground_row, when.elapsed)
        expected, expected_rotation = _place(bodies, islands, hit.body, int64(0), when.elapsed)
        arm = unrotate(expected_rotation, point - expected)
        point, anchor = centre + rotate(rotation, arm), load3(bodies.rest_centre, hit.body) + arm
        lift += dot(point - hit.point, hit.normal) / facing  # the cast assumed its velocity at the step's start
        put(wheel.ground_arm, point - centre)
    wheel.touches = wheel.is_anchored = lift >= lowest
    if not wheel.touches:
        wheel.lift, wheel.normal_impulse = lowest, 0.0
        wheel.traction[0] = wheel.traction[1] = 0.0
        return
    wheel.lift, wheel.facing, wheel.piece = lift, facing, hit.piece
    wheel.grip = math.sqrt(car.friction * hit.friction)
    wheel.on_collider = hit.body < 0 and dot(hit.velocity, hit.velocity) == 0
    put(wheel.ground_velocity, hit.velocity)
    put(wheel.ground_anchor, anchor)
    _set_contact(SolverBodies(islands.work.motion, islands.work.response), wheel, pose, point, hit.normal)


@routine
def _set_contact(solver_bodies: SolverBodies, wheel: Record, pose: Pose, point: Vec3, normal: Vec3) -> None:
    along = cross(pose.left * math.cos(wheel.steer) - pose.forward * math.sin(wheel.steer), normal)
    along = normalized(along) if dot(along, along) > 1e-12 else perpendicular(normal)
    across = cross(normal, along)
    put(wheel.point, point)
    put(wheel.arm, point - pose.centre)
    put(wheel.chassis_anchor, unrotate(pose.rotation, point - pose.centre))
    put(wheel.normal, normal)
    put(wheel.along, along)
    put(wheel.across, across)
    wheel.lean[0], wheel.lean[1] = dot(along, pose.up), dot(across, pose.up)
    velocity = contact_velocity(solver_bodies, wheel)
    wheel.run_in = max(-dot(velocity - pose.up * dot(velocity, pose.up), normal), 0.0)
    wheel.inverse_mass[0] = contact_inverse_mass(solver_bodies, wheel, along)
    wheel.inverse_mass[1] = contact_inverse_mass(solver_bodies, wheel, across)
    wheel.inverse_mass[2] = contact_inverse_mass(solver_bodies, wheel, normal)
