"""Finds what each wheel stands on.

All that takes the scene is inlined: a call copies its dozens of arrays, which can make a tick four times as slow.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline
from ..compute.rotation import load_mat
from ..compute.vec import Vec3, cross, dot, load3, normalized, perpendicular, vec3
from ..ports.bodies import keep_awake
from ..rigid.queries import cast
from .movers import contact_mobility, contact_velocity, reset
from .records import IMMOVABLE, Record, get, put

LEAST_FACING = 0.35  # steeper ground is a wall, which the chassis meets
EDGE_BITE = 2.0  # a tread wraps round a kerb or a stone: the grip that an upright edge adds, as a multiple
HEADROOM = 0.5  # wheel radii above the top of the travel at which a cast begins
# A stone under a tyre is held by the ground beneath it, so it gives way no faster than this share of the car would.
PINNED_MASS = 0.15


class Pose(NamedTuple):
    centre: Vec3
    forward: Vec3
    left: Vec3
    up: Vec3


@inline
def modelled_hub(pose: Pose, wheel: Record) -> Vec3:
    return pose.centre + pose.forward * wheel.mount[0] + pose.left * wheel.mount[1] + pose.up * wheel.mount[2]


@inline
def ackermann(car: Record, wheel: Record) -> float:
    """Every wheel faces square to one centre of turning: tan δ = wheelbase / (R ∓ track / 2)."""
    curvature = math.tan(car.steering) / car.wheelbase
    return math.atan2(wheel.ahead * curvature, max(1 - wheel.aside * curvature, 0.05))


@inline
def probe(scene: Any, car: Record, wheel: Record, pose: Pose, share: float, top: float) -> tuple[float, Any]:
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
        hit = cast(scene, share, hub + pose.up * start, -pose.up, reach, radius, int64(car.piece))
        if hit.distance == math.inf:
            break
        on_tread = abs(dot(hit.normal, axle)) * radius <= 1.5 * wheel.half_width
        climbable = dot(hit.point - hub, pose.up) < max(wheel.lift, 0.0) - 0.1 * wheel.radius
        if hit.distance > 0 and dot(hit.normal, pose.up) > LEAST_FACING and (attempt or (on_tread and climbable)):
            return start - hit.distance + below, hit
    return -math.inf, hit


@inline
def _mover_of(scene: Any, movers: np.ndarray, car: Record, body: int, piece: int, down: Vec3) -> int:
    """The row of a body in the movers, which gain one if it is new."""
    bodies = scene.bodies
    if body < 0 or bodies.inverse_mass[body] == 0:
        return IMMOVABLE
    row = IMMOVABLE + 1
    while movers[row].body not in (body, -1):
        row += 1
    if movers[row].body < 0:
        centre, share = load3(bodies.centre, body), bodies.mass[body] / (PINNED_MASS * car.mass)
        if share >= 1 or cast(scene, 0.0, centre, down, 1.2 * bodies.radius[body], 0.0, piece).distance == math.inf:
            share = 1.0
        reset(movers[row], body, centre, bodies.inverse_mass[body], load_mat(bodies.inverse_inertia, body), share)
        movers[row + 1].body = -1
        if not bodies.awake[body]:
            keep_awake(bodies, body)
    return row


@inline
def touch(
    scene: Any, movers: np.ndarray, car: Record, wheel: Record, pose: Pose, lowest: float, share: float, elapsed: float
) -> None:
    """Sets the wheel's lift and contact, `elapsed` s into a tick. It can drop as far as `lowest`."""
    lift, hit = probe(scene, car, wheel, pose, share, wheel.highest + HEADROOM * wheel.radius)
    normal, facing = hit.normal, max(dot(hit.normal, pose.up), LEAST_FACING)
    carried = hit.velocity * elapsed if hit.body >= 0 else vec3(0.0, 0.0, 0.0)  # bodies stand as the tick began
    lift += dot(carried, normal) / facing
    wheel.touches = lift >= lowest
    if not wheel.touches:
        wheel.lift, wheel.push, wheel.ground = lowest, 0.0, IMMOVABLE
        wheel.traction[0] = wheel.traction[1] = 0.0
        return
    wheel.lift, wheel.facing = lift, facing
    wheel.grip = math.sqrt(car.friction * hit.friction) * (1 + EDGE_BITE * dot(normal, pose.forward) ** 2)
    wheel.ground = _mover_of(scene, movers, car, hit.body, hit.piece, -pose.up)
    wheel.piece = hit.piece
    wheel.on_collider = hit.body < 0 and dot(hit.velocity, hit.velocity) == 0
    along = cross(pose.left * math.cos(wheel.steer) - pose.forward * math.sin(wheel.steer), normal)
    along = normalized(along) if dot(along, along) > 1e-12 else perpendicular(normal)
    put(wheel.point, hit.point)
    put(wheel.normal, normal)
    put(wheel.along, along)
    put(wheel.across, cross(normal, along))
    put(wheel.ground_velocity, hit.velocity)
    velocity = contact_velocity(movers, wheel)
    wheel.run_in = max(-dot(velocity - pose.up * dot(velocity, pose.up), normal), 0.0)
    wheel.mobility[0] = contact_mobility(movers, wheel, along)
    wheel.mobility[1] = contact_mobility(movers, wheel, get(wheel.across))
    wheel.mobility[2] = contact_mobility(movers, wheel, normal)
