"""A mechanism's bodies within a step, in float64. Unlike the contacts, joints follow their rotation substep by substep.

Under tension T a link with the lever r is a spring of K = T r against rotation (geometric stiffness: Tournier, Nesme,
Gilles and Faure 2015). Where that swings too fast for the substep, the excess is taken implicitly, as a damper between
the link's angular velocity and its recent mean. A steady rotation is not damped.
"""

from ...compute.jit import inline
from ...compute.rotation import (
    Mat3,
    apply,
    compose,
    inverse,
    load_mat,
    load_quat,
    mat_from_quat,
    product,
    quat_from_turn,
    store_mat,
    store_quat,
    transposed,
    unit_quat,
)
from ...compute.vec import Vec3, add3, cross, dot, length, load3, normalized, store3, vec3
from ...ports.inertia import plus, point_inertia, scaled
from ..constraints.scalar import SolverBodies, deltas, inverses, velocities
from ..constraints.solver_body import ANGULAR_VELOCITY, VELOCITY
from ..tuning import MEAN_SPIN_WEIGHT, STABLE_STIFFNESS
from .coordinates import Pose
from .records import DAMPER, FIRST, INERTIA, INVERSE_INERTIA, NOW, SINCE, STIFFNESS, Record


@inline
def rotate_to(member: Record, delta_rotation: Vec3) -> None:
    """To the pose at which its solver body has this delta rotation."""
    since = unit_quat(
        compose(
            quat_from_turn(delta_rotation - load3(member.delta_rotation, ())), load_quat(member.orientations, SINCE)
        )
    )
    store3(member.delta_rotation, (), delta_rotation)
    store_quat(member.orientations, SINCE, since)
    store_quat(member.orientations, NOW, compose(since, load_quat(member.orientations, FIRST)))


@inline
def place_kinematic(member: Record, elapsed: float) -> None:
    store3(member.centre, (), load3(member.first_centre, ()) + load3(member.velocity, ()) * elapsed)
    rotate_to(member, load3(member.spin, ()) * elapsed)


@inline
def place_dynamic(member: Record, bodies: SolverBodies) -> None:
    """Begins a substep. Its `spin` is still that of the last."""
    (translation, delta_rotation), (inverse_mass, first) = deltas(bodies, member.row), inverses(bodies, member.row)
    store3(member.centre, (), load3(member.first_centre, ()) + translation)
    rotate_to(member, delta_rotation)
    rotation, spin = mat_from_quat(load_quat(member.orientations, SINCE)), load3(member.spin, ())
    angular_response = product(product(rotation, first), transposed(rotation))
    store_mat(member.tensors, INVERSE_INERTIA, angular_response)
    store_mat(member.tensors, INERTIA, inverse(angular_response))
    member.mass = 1 / inverse_mass
    store3(member.first_spin, (), spin)
    store3(member.centred_spin, (), spin)
    add3(member.mean_spin, (), (spin - load3(member.mean_spin, ())) * MEAN_SPIN_WEIGHT)


@inline
def load_velocities(member: Record, bodies: SolverBodies) -> None:
    velocity, spin = velocities(bodies, member.row)
    store3(member.velocity, (), velocity)
    store3(member.spin, (), spin)


@inline
def store_velocities(member: Record, bodies: SolverBodies) -> None:
    store3(bodies.motion, member.row + VELOCITY, load3(member.velocity, ()))
    store3(bodies.motion, member.row + ANGULAR_VELOCITY, load3(member.spin, ()))


@inline
def pose_of(member: Record) -> Pose:
    return Pose(load3(member.centre, ()), load_quat(member.orientations, NOW), load3(member.rest_centre, ()))


@inline
def pose_after(member: Record, h: float) -> Pose:
    rotation = compose(quat_from_turn(load3(member.spin, ()) * h), load_quat(member.orientations, NOW))
    return Pose(load3(member.centre, ()) + load3(member.velocity, ()) * h, rotation, load3(member.rest_centre, ()))


@inline
def _momentum(member: Record, h: float) -> Vec3:
    """Angular, times h."""
    return apply(load_mat(member.tensors, INERTIA), load3(member.first_spin, ())) * h


@inline
def add_gyroscopic(member: Record, h: float) -> None:
    """The torque L x ω, with the spin that the substep began with."""
    impulse = cross(_momentum(member, h), load3(member.first_spin, ()))
    add3(member.spin, (), apply(load_mat(member.tensors, INVERSE_INERTIA), impulse))


@inline
def centre_gyroscopic(member: Record, h: float) -> None:
    """Moves ω in that torque to the middle of the substep, so that it does no work: (I − h/2 L x) δ = h/2 L x Δω."""
    half, inertia = _momentum(member, 0.5 * h), load_mat(member.tensors, INERTIA)
    skew = vec3(0, half.z, -half.y), vec3(-half.z, 0, half.x), vec3(half.y, -half.x, 0)
    impulse = cross(half, load3(member.spin, ()) - load3(member.centred_spin, ()))
    add3(member.spin, (), apply(inverse(plus(inertia, skew)), impulse))
    store3(member.centred_spin, (), load3(member.spin, ()))


@inline
def add_stiffness(member: Record, arm: Vec3, force: Vec3) -> None:
    """A force on a lever resists, or helps, rotation about any axis that is across both."""
    size = 0.5 * length(arm) * length(force)
    both = plus(point_inertia(normalized(arm), size), point_inertia(normalized(force), size))
    store_mat(member.tensors, STIFFNESS, plus(load_mat(member.tensors, STIFFNESS), both))


@inline
def stiffness_ratio_of(member: Record, h: float) -> float:
    a, b = load_mat(member.tensors, INVERSE_INERTIA), load_mat(member.tensors, STIFFNESS)
    return float(h * h * (dot(a[0], b[0]) + dot(a[1], b[1]) + dot(a[2], b[2])))


@inline
def damper_weight(stiffness_ratio: float) -> float:
    """The fraction of h² K that must be implicit."""
    return 1 - STABLE_STIFFNESS / max(stiffness_ratio, STABLE_STIFFNESS)


@inline
def has_outgrown(stiffness_ratio: float, fitted: float) -> bool:
    """Whether the tension has risen too far for a damper that was fitted to the other ratio."""
    return stiffness_ratio > 1.8 * max(fitted, STABLE_STIFFNESS)


@inline
def is_outgrown(member: Record, h: float) -> bool:
    return has_outgrown(stiffness_ratio_of(member, h), member.stiffness_ratio)


@inline
def fit_damper(member: Record, h: float) -> None:
    member.stiffness_ratio = stiffness_ratio_of(member, h)
    weight = h * h * damper_weight(member.stiffness_ratio)
    store_mat(member.tensors, DAMPER, scaled(load_mat(member.tensors, STIFFNESS), weight))


@inline
def damper_of(member: Record) -> Mat3:
    return load_mat(member.tensors, DAMPER)
