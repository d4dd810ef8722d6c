"""Takes the joints into a step and out of it."""

import numpy as np
from numba import int64

from ...compute.bound_tasks import bind
from ...compute.jit import inline, kernel, routine
from ...compute.rotation import load_quat, rotation_between, store_quat
from ...compute.vec import load3, store3, vec3
from ...ports.bodies import Bodies
from ...scene.colliders import ColliderMesh, Interval
from ..constraints.bound import BEGIN, END, REVIEW, Islands, unpack
from ..constraints.scalar import SolverBodies
from ..constraints.solver_body import BODY_ROWS
from .anchors import carried
from .mechanism import begin_substep, break_overloaded, end_substep, solve_pass
from .members import rotate_to
from .records import FIRST, SINCE, Joints, Record

KEPT, TRIAL = range(2)


@inline
def _root_of(joints: Joints, mechanism: Record, root: np.ndarray) -> int:
    """That of its island, or -1 unless all of it takes part in this step."""
    own = int64(root[joints.members[mechanism.first_member].body])
    for index in range(mechanism.first_member, mechanism.end_dynamic):
        own = own if root[joints.members[index].body] == own else -1
    return own


@kernel
def wake_mechanisms(
    mechanisms: np.ndarray,
    members: np.ndarray,
    joints: np.ndarray,
    states: np.ndarray,
    bodies: Bodies,
    mesh: ColliderMesh,
) -> None:
    """A mechanism is awake as a whole, and for as long as a motor or an end of it moves."""
    for mechanism in mechanisms:
        is_driven = is_awake = False
        for index in range(mechanism.first_joint, mechanism.end_joint):
            is_driven |= states[joints[index].number].is_driving != 0
        for index in range(mechanism.first_member, mechanism.end_member):
            member = members[index]
            if member.triangle >= 0:
                track = mesh.tracks[mesh.owner[member.triangle]]
                is_driven |= track.travel > 0 or track.is_cut
            elif member.body >= 0 and member.node < 0:
                is_driven |= bodies.awake[member.body]
            elif member.body >= 0:
                is_awake |= bodies.awake[member.body] or bodies.still_time[member.body] == 0
        for index in range(mechanism.first_member, mechanism.end_dynamic):
            body = members[index].body
            if is_driven or (is_awake and not bodies.awake[body]):
                bodies.still_time[body] = 0.0


@kernel
def bind_joints(
    joints: Joints, islands: Islands, bodies: Bodies, mesh: ColliderMesh, step: Interval, closure: np.ndarray
) -> int:
    """Lists the mechanisms of each dirty island, and gives them the state in which the step begins."""
    root = islands.root
    for body in range(len(root)):
        joints.first_mechanism[body] = -1
    for number in range(len(joints.mechanisms) - 1, -1, -1):
        mechanism = joints.mechanisms[number]
        own = _root_of(joints, mechanism, root)
        if own < 0 or not islands.records[own].is_dirty:
            continue
        mechanism.next, joints.first_mechanism[own] = joints.first_mechanism[own], number
        for index in range(mechanism.first_joint, mechanism.end_joint):
            joints.trial[joints.joints[index].number] = joints.kept[joints.joints[index].number]
        for index in range(mechanism.first_member, mechanism.end_member):
            member = joints.members[index]
            _load_member(member, bodies, mesh, step)
            if member.node >= 0:
                member.row = islands.solver_body[member.body] * BODY_ROWS
                store3(member.mean_spin, (), load3(joints.mean_spins, (KEPT, member.body)))
    return bind(_do_stage, (joints, islands, step.duration / islands.substeps), closure)


@routine
def _do_stage(item: int, joints: Joints, islands: Islands, h: float) -> int:
    root, stage, counter = unpack(item)
    first, work = joints.first_mechanism[root], islands.work
    bodies = SolverBodies(work.motion, work.response)
    if stage == BEGIN:
        begin_substep(joints, bodies, first, counter * h, h)
    elif stage == REVIEW:
        return int64(break_overloaded(joints, first, h))
    elif stage == END:
        end_substep(joints, bodies, first, h)
    else:
        solve_pass(joints, work, first, int64(islands.records[root].row), counter)
    return int64(0)


@inline
def _load_member(member: Record, bodies: Bodies, mesh: ColliderMesh, step: Interval) -> None:
    body, zero = int64(member.body), vec3(0.0, 0.0, 0.0)
    centre, rotation, velocity, spin = load3(member.rest_centre, ()), (1.0, zero), zero, zero
    if body >= 0:
        centre, rotation = load3(bodies.centre, body), load_quat(bodies.orientation, body)
        velocity, spin = load3(bodies.velocity, body), load3(bodies.spin, body)
        store3(member.rest_centre, (), load3(bodies.rest_centre, body))
    elif member.triangle >= 0:
        end, end_rotation = carried(mesh, int64(member.triangle), centre, step.last)
        centre, rotation = carried(mesh, int64(member.triangle), centre, step.first)
        velocity, spin = (end - centre) / step.duration, rotation_between(rotation, end_rotation) / step.duration
    store3(member.first_centre, (), centre)
    store3(member.velocity, (), velocity)
    store3(member.spin, (), spin)
    store3(member.delta_rotation, (), zero)
    store_quat(member.orientations, FIRST, rotation)
    store_quat(member.orientations, SINCE, (1.0, zero))


@kernel
def store_joints(joints: Joints, delta_rotation: np.ndarray, is_turned: np.ndarray) -> None:
    """Replaces the sum of each body's small rotations by their composition."""
    for number in joints.first_mechanism:
        while number >= 0:
            mechanism = joints.mechanisms[number]
            for index in range(mechanism.first_member, mechanism.end_dynamic):
                member = joints.members[index]
                rotate_to(member, load3(delta_rotation, member.body))
                delta = rotation_between((1.0, vec3(0.0, 0.0, 0.0)), load_quat(member.orientations, SINCE))
                store3(delta_rotation, member.body, delta)
                is_turned[member.body] = True
                store3(joints.mean_spins, (TRIAL, member.body), load3(member.mean_spin, ()))
            number = mechanism.next


@kernel
def keep_joints(joints: Joints, root: np.ndarray) -> int:
    """Returns how many have broken."""
    broken = 0
    for mechanism in joints.mechanisms:
        if _root_of(joints, mechanism, root) < 0:
            continue
        for index in range(mechanism.first_joint, mechanism.end_joint):
            number = joints.joints[index].number
            joints.kept[number] = joints.trial[number]
            broken += joints.kept[number].is_broken
        for index in range(mechanism.first_member, mechanism.end_dynamic):
            body = joints.members[index].body
            store3(joints.mean_spins, (KEPT, body), load3(joints.mean_spins, (TRIAL, body)))
    return broken
