"""The state of the bodies, as other domains' kernels see it. The arrays are never replaced, so they may be kept.

Shapes are stored in the *rest frame*: the world as it was at time zero. A body's orientation is its rotation since
then, so the point that began at p is now at `centre + rotate(orientation, p - rest_centre)`, however often the body
split.
"""

from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, kernel
from ..compute.rotation import (
    apply,
    compose,
    inverse,
    load_mat,
    load_quat,
    mat_from_quat,
    product,
    rotate,
    store_mat,
    store_quat,
    transposed,
    unrotate,
)
from ..compute.vec import Vec3, add3, cross, load3, store3
from .inertia import inverse_mass_along, scaled

DYNAMIC, STATIC, KINEMATIC = 0, 1, 2  # moved by forces; bonded to the world; moved by its keyframes


class Bodies(NamedTuple):
    """One row for each piece, as there can never be more bodies than that. Unused rows are STATIC and have no mass."""

    centre: np.ndarray  # (b, 3) m, of mass
    orientation: np.ndarray  # (b, 4) w, x, y, z
    velocity: np.ndarray  # (b, 3) m/s
    spin: np.ndarray  # (b, 3) rad/s: the angular velocity, in world space
    rest_centre: np.ndarray  # (b, 3) m
    mass: np.ndarray  # (b,) kg
    inertia: np.ndarray  # (b, 3, 3) kg m² about the centre, in the rest frame
    inverse_mass: np.ndarray  # (b,) 0 unless DYNAMIC
    inverse_inertia: np.ndarray  # (b, 3, 3) world space; 0 unless DYNAMIC
    radius: np.ndarray  # (b,) m, from the centre to its farthest point
    mode: np.ndarray  # (b,) int8
    awake: np.ndarray  # (b,) bool: DYNAMIC and not asleep, or KINEMATIC and moving; only read it
    still_time: np.ndarray  # (b,) s that it has been at rest; 0 asks to wake it


class Loads(NamedTuple):
    """Add to these. They act evenly over the next tick and are then cleared. They do not wake a body.

    Drag with coefficient c is implicit, and stable at any strength, as the force -c v plus the added mass c dt.
    """

    force: np.ndarray  # (b, 3) N, at the centre
    torque: np.ndarray  # (b, 3) N m
    added_mass: np.ndarray  # (b,) kg: resists acceleration and weighs nothing
    added_inertia: np.ndarray  # (b, 3, 3) kg m², world space, symmetric
    immersed: np.ndarray  # (b,) the fraction of it that is in water, and so out of the air


class Pieces(NamedTuple):
    """In the rest frame. Only `body` changes."""

    body: np.ndarray  # (p,) int32
    position: np.ndarray  # (p, 3) of the piece's own frame
    orientation: np.ndarray  # (p, 4)
    centre: np.ndarray  # (p, 3) of mass
    mass: np.ndarray  # (p,) kg
    inertia: np.ndarray  # (p, 3, 3) kg m² about the centre
    volume: np.ndarray  # (p,) m³
    radius: np.ndarray  # (p,) m, from the centre to its farthest point
    friction: np.ndarray  # (p,)
    restitution: np.ndarray  # (p,)


class Contacts(NamedTuple):
    """One row for each manifold that had a normal impulse during a tick. Sleeping bodies have none.

    Where a collider or a kinematic body drives into a static one, neither can move: that row has no impulse.
    """

    pieces: np.ndarray  # (c, 2) int32; the second is -1 - n for `Colliders.members[n]`
    point: np.ndarray  # (c, 3) m: the centre of pressure, as the bodies stood when the tick began
    normal: np.ndarray  # (c, 3) unit, from the second towards the first
    impulse: np.ndarray  # (c, 3) N s on the first over the whole tick, with friction; the second takes the opposite
    approach: np.ndarray  # (c,) m/s at which they were closing when the tick began


@inline
def to_world(bodies: Bodies, body: int, rest_point: Vec3) -> Vec3:
    arm = rest_point - load3(bodies.rest_centre, body)
    return load3(bodies.centre, body) + rotate(load_quat(bodies.orientation, body), arm)


@inline
def to_rest(bodies: Bodies, body: int, point: Vec3) -> Vec3:
    arm = point - load3(bodies.centre, body)
    return load3(bodies.rest_centre, body) + unrotate(load_quat(bodies.orientation, body), arm)


@inline
def velocity_at(bodies: Bodies, body: int, point: Vec3) -> Vec3:
    return load3(bodies.velocity, body) + cross(load3(bodies.spin, body), point - load3(bodies.centre, body))


@inline
def inverse_effective_mass_at(bodies: Bodies, body: int, point: Vec3, direction: Vec3) -> float:
    arm = point - load3(bodies.centre, body)
    return inverse_mass_along(bodies.inverse_mass[body], load_mat(bodies.inverse_inertia, body), arm, direction)


@inline
def keep_awake(bodies: Bodies, body: int) -> None:
    """Restarts the body's wait for sleep. If it sleeps, it wakes for the next tick with all that it touches."""
    bodies.still_time[body] = 0.0


@inline
def apply_impulse(bodies: Bodies, body: int, impulse: Vec3, point: Vec3) -> None:
    """Changes a dynamic body's motion at once, and wakes it."""
    angular_impulse = cross(point - load3(bodies.centre, body), impulse)
    add3(bodies.velocity, body, impulse * bodies.inverse_mass[body])
    add3(bodies.spin, body, apply(load_mat(bodies.inverse_inertia, body), angular_impulse))
    keep_awake(bodies, body)


@inline
def update_inverses(bodies: Bodies, body: int) -> None:
    rotation, scale = mat_from_quat(load_quat(bodies.orientation, body)), 1.0 if bodies.mode[body] == DYNAMIC else 0.0
    at_rest = scaled(inverse(load_mat(bodies.inertia, body)), scale)
    bodies.inverse_mass[body] = scale / bodies.mass[body]
    store_mat(bodies.inverse_inertia, body, product(product(rotation, at_rest), transposed(rotation)))


@kernel
def set_mode(bodies: Bodies, body: int, mode: int) -> None:
    """Also wakes it."""
    bodies.mode[body], bodies.awake[body], bodies.still_time[body] = mode, True, 0.0
    update_inverses(bodies, body)


@kernel
def rotate_bodies(bodies: Bodies, chosen: np.ndarray, quaternion: np.ndarray) -> None:
    """Rotates them about their centres, with their velocities, by a (1, 4) quaternion, and wakes them."""
    rotation = load_quat(quaternion, 0)
    for body in chosen:
        store_quat(bodies.orientation, body, compose(rotation, load_quat(bodies.orientation, body)))
        store3(bodies.velocity, body, rotate(rotation, load3(bodies.velocity, body)))
        store3(bodies.spin, body, rotate(rotation, load3(bodies.spin, body)))
        update_inverses(bodies, body)
        keep_awake(bodies, body)


def empty_contacts(room: int) -> Contacts:
    return Contacts(np.empty((room, 2), np.int32), *np.empty((3, room, 3)), np.empty(room))  # type: ignore[call-arg]
