"""The frame in which a mechanism's dampers act. It turns with the whole mechanism, which also takes their reaction.

A damper that held on to the world would brake a spinning mechanism, and change its angular momentum. The frame turns
about the centre of mass, or about the anchors if there are any. A mechanism whose inertia I is small beside its
dampers D has its tension from a load that only touches it, and cannot steady itself: there the frame is the world's.
"""

from ...compute.jit import inline, routine
from ...compute.rotation import apply, inverse, load_mat, product, quat_from_turn, rotate, store_mat
from ...compute.vec import Vec3, add3, cross, dot, load3, store3, vec3
from ...ports.inertia import plus, point_inertia
from .members import damper_of
from .records import DISTANCE, INERTIA, Joints, Record


@inline
def _span(joints: Joints, index: int) -> Vec3:
    """From a tether's first end to its second."""
    return load3(joints.rows[index, 0].axis, ()) * joints.joints[index].distance


@routine
def fit_frame(joints: Joints, mechanism: Record) -> None:
    """Once the dampers are fitted. Its spin is (I + D)⁻¹ L, and the tethers' dampers are at rest in it."""
    zero = vec3(0.0, 0.0, 0.0)
    dampers = inertia = (zero, zero, zero)
    for index in range(mechanism.first_member, mechanism.end_dynamic):
        dampers = plus(dampers, damper_of(joints.members[index]))
    for index in range(mechanism.first_joint, mechanism.end_joint):
        if joints.joints[index].linear == DISTANCE:
            resistance = max(joints.rows[index, 1].resistance, joints.rows[index, 2].resistance)
            dampers = plus(dampers, point_inertia(_span(joints, index), resistance))
    mechanism.is_damped = dampers[0].x + dampers[1].y + dampers[2].z > 0
    if not mechanism.is_damped:
        return
    (pivot, velocity), momentum = _pivot_of(joints, mechanism), zero
    for index in range(mechanism.first_member, mechanism.end_dynamic):
        member = joints.members[index]
        arm, own = load3(member.centre, ()) - pivot, load_mat(member.tensors, INERTIA)
        inertia = plus(inertia, plus(own, point_inertia(arm, member.mass)))
        momentum += apply(own, load3(member.spin, ())) + cross(arm, load3(member.velocity, ()) - velocity) * member.mass
    response = inverse(plus(inertia, dampers))
    spin = apply(response, momentum)
    store3(mechanism.pivot, (), pivot)
    store3(mechanism.spin, (), spin)
    store_mat(mechanism.response, 0, product(product(response, inertia), response))
    for index in range(mechanism.first_joint, mechanism.end_joint):
        for which in range(1, 3 if joints.joints[index].linear == DISTANCE else 0):
            row = joints.rows[index, which]
            row.preload = row.resistance * dot(cross(spin, _span(joints, index)), load3(row.axis, ()))


@inline
def _pivot_of(joints: Joints, mechanism: Record) -> tuple[Vec3, Vec3]:
    """Its place and its velocity."""
    weight, place, velocity = 0.0, vec3(0.0, 0.0, 0.0), vec3(0.0, 0.0, 0.0)
    for index in range(mechanism.first_joint, mechanism.end_joint):
        for side in range(2):
            end, arm = joints.members[joints.joints[index].members[side]], load3(joints.joints[index].arms, side)
            if end.node < 0:
                weight, place = weight + 1, place + load3(end.centre, ()) + arm
                velocity += load3(end.velocity, ()) + cross(load3(end.spin, ()), arm)
    for index in range(mechanism.first_member, mechanism.end_dynamic if weight == 0 else 0):
        member = joints.members[index]
        weight, place = weight + member.mass, place + load3(member.centre, ()) * member.mass
        velocity += load3(member.velocity, ()) * member.mass
    return place / weight, velocity / weight


@routine
def carry_mean_spins(joints: Joints, mechanism: Record, h: float) -> None:
    """Turns them with the frame through a substep. Left behind, they would drive a link that rolls as it swings."""
    rotation = quat_from_turn(load3(mechanism.spin, ()) * h)
    for index in range(mechanism.first_member, mechanism.end_dynamic):
        store3(joints.members[index].mean_spin, (), rotate(rotation, load3(joints.members[index].mean_spin, ())))


@routine
def take_reaction(joints: Joints, mechanism: Record) -> None:
    """Gives the members, as one rigid body, the opposite of the dampers' angular impulse in this substep."""
    impulse = vec3(0.0, 0.0, 0.0)
    for index in range(mechanism.first_member, mechanism.end_dynamic):
        impulse += load3(joints.impulses, joints.members[index].node)
    for index in range(mechanism.first_joint, mechanism.end_joint):
        for which in range(1, 3 if joints.joints[index].linear == DISTANCE else 0):
            across = load3(joints.rows[index, which].axis, ()) * joints.impulses[joints.joints[index].node, which]
            impulse += cross(_span(joints, index), across)
    spin = -apply(load_mat(mechanism.response, 0), impulse)
    for index in range(mechanism.first_member, mechanism.end_dynamic):
        member = joints.members[index]
        add3(member.velocity, (), cross(spin, load3(member.centre, ()) - load3(mechanism.pivot, ())))
        add3(member.spin, (), spin)
