"""Solves a mechanism directly (Baraff 1996), as one block among the passes of its island.

    [ M + D   Jᵀ ] [  Δv ]   [ residual of the dampers D ]
    [ J      −C  ] [ −Δλ ] = [ residual of the rows      ]

The functions that the step calls take the first mechanism of an island, and go through all of them.
"""

import math

import numpy as np
from numba import float64, int64

from ...compute import block_ldl
from ...compute.jit import inline, routine
from ...compute.rotation import apply, load_mat
from ...compute.vec import Vec3, add3, dot, length, load3, store3, vec3
from ...ports.inertia import plus
from ..constraints.scalar import SolverBodies, extrapolated
from ..constraints.solver_body import BETA, DELTA_POSITION, DELTA_ROTATION, ENERGY, ERROR, Work
from ..tuning import (
    ACTIVATING_ROUNDS,
    JOINT_CORRECTION_LEVER,
    JOINT_SLOP,
    LARGEST_JOINT_CORRECTION,
    MOST_ACTIVE_SET_ROUNDS,
    MOST_CORRECTION_REFITS,
    MOST_JOINT_RETAKES,
    MOST_STIFFENINGS,
)
from . import dampers, frame, members, rows
from .coordinates import measure
from .records import DRIVEN, INERTIA, TOO_FAST, Joints, Record

_SHORTEST_ROPE = 1e-3  # m


@routine
def begin_substep(joints: Joints, bodies: SolverBodies, first: int, elapsed: float, h: float) -> None:
    """Solves once linearised, and again with the curvature and the gyroscopic torques that the first solve gives.

    If the curvature's tension outgrows the dampers, the links swung too freely in the first solve. Both are retaken.
    """
    while first >= 0:
        mechanism = joints.mechanisms[first]
        dynamic = range(mechanism.first_member, mechanism.end_dynamic)
        for index in dynamic:
            members.place_dynamic(joints.members[index], bodies)
            members.load_velocities(joints.members[index], bodies)
            members.add_gyroscopic(joints.members[index], h)
        for index in range(mechanism.end_dynamic, mechanism.end_member):
            members.place_kinematic(joints.members[index], elapsed)
        _prepare(joints, mechanism, h)
        dampers.sum_stiffness(joints, mechanism)
        for retakes in range(MOST_JOINT_RETAKES + 1):
            _solve_straight(joints, mechanism, retakes > 0, h)
            if retakes == MOST_JOINT_RETAKES:  # the curvature is left to the position correction, which adds no energy
                break
            _add_curvature(joints, mechanism, h)
            for index in dynamic:
                members.centre_gyroscopic(joints.members[index], h)
            _solve(joints, mechanism)
            _note_forces(joints, mechanism, h)
            if not dampers.are_outgrown(joints, mechanism, h):
                break
            _drop_curvature(joints, mechanism, h)
        for index in dynamic:
            members.store_velocities(joints.members[index], bodies)
        _correct_positions(joints, bodies, mechanism, h)
        first = int64(mechanism.next)


@routine
def solve_pass(joints: Joints, work: Work, first: int, island: int, accelerated: int) -> None:
    """Solves again after a pass of the other constraints. `accelerated` counts as it does for contacts."""
    bodies = SolverBodies(work.motion, work.response)
    while first >= 0:
        mechanism = joints.mechanisms[first]
        if accelerated >= 0:
            _extrapolate(joints, mechanism, float64(work.control[island, BETA]), accelerated == 0)
        for index in range(mechanism.first_member, mechanism.end_dynamic):
            members.load_velocities(joints.members[index], bodies)
        _solve(joints, mechanism)
        for index in range(mechanism.first_member, mechanism.end_dynamic):
            member = joints.members[index]
            velocity, spin = load3(member.velocity, ()), load3(member.spin, ())
            members.load_velocities(member, bodies)
            linear, angular = velocity - load3(member.velocity, ()), spin - load3(member.spin, ())
            energy = member.mass * dot(linear, linear) + dot(angular, apply(load_mat(member.tensors, INERTIA), angular))
            work.sums[island, ENERGY] += energy
            work.sums[island, ERROR] += energy / member.mass
            store3(member.velocity, (), velocity)
            store3(member.spin, (), spin)
            members.store_velocities(member, bodies)
        first = int64(mechanism.next)


@routine
def break_overloaded(joints: Joints, first: int, h: float) -> bool:
    """Breaks the joint of each mechanism that is overloaded most.

    It applies the impulse that it can bear, and no more.
    """
    any_broke = False
    while first >= 0:
        mechanism = joints.mechanisms[first]
        _note_forces(joints, mechanism, h)
        worst, overload = int64(-1), 1.0
        for index in range(mechanism.first_joint, mechanism.end_joint):
            joint = joints.joints[index]
            state = joints.trial[joint.number]
            load = max(
                length(load3(state.force, ())) / joint.break_force, length(load3(state.torque, ())) / joint.break_torque
            )
            if load > overload and not state.is_broken:
                worst, overload = index, load
        if worst >= 0:
            _break(joints, worst, 1 / overload)
            _factor(joints, mechanism)
            any_broke = True
        first = int64(mechanism.next)
    return any_broke


@routine
def end_substep(joints: Joints, bodies: SolverBodies, first: int, h: float) -> None:
    while first >= 0:
        mechanism = joints.mechanisms[first]
        for index in range(mechanism.first_member, mechanism.end_dynamic):
            members.load_velocities(joints.members[index], bodies)
        if mechanism.is_damped:
            frame.take_reaction(joints, mechanism)
            for index in range(mechanism.first_member, mechanism.end_dynamic):
                members.store_velocities(joints.members[index], bodies)
        for index in range(mechanism.first_joint, mechanism.end_joint):
            _run_motor(joints, index, h)
        first = int64(mechanism.next)


@inline
def _run_motor(joints: Joints, index: int, h: float) -> None:
    """Notes whether a motor drives. A winch pays out at its speed, but reels in only as far as the load has moved."""
    joint = joints.joints[index]
    state, speed, strength = joints.trial[joint.number], joints.motors[joint.number, 0], joints.motors[joint.number, 1]
    state.is_driving = 0
    if speed == 0 or strength == 0:
        return
    for which in range(joint.rows):
        row = joints.rows[index, which]
        state.is_driving |= state.modes[which] == DRIVEN and row.least_speed < speed < row.most_speed
    if joint.is_rope:
        first, second = joints.members[joint.members[0]], joints.members[joint.members[1]]
        reached = min(joint.distance + h * rows.speed_of(joints.rows[index, 0], first, second), state.length)
        wanted = max(state.length + h * speed, _SHORTEST_ROPE)
        before, state.length = state.length, max(wanted, reached)
        state.is_driving = abs(state.length - before) > 0.5 * h * abs(speed)


@inline
def _break(joints: Joints, index: int, fraction: float) -> None:
    joint = joints.joints[index]
    state = joints.trial[joint.number]
    state.is_broken = 1
    for which in range(joint.rows):
        row, impulse = joints.rows[index, which], joints.impulses[joint.node, which] * fraction
        state.break_energy += 0.5 * impulse * impulse * row.inverse_mass
        row.preload, row.resistance, row.most_impulse, row.least_impulse = impulse, 0.0, 0.0, 0.0
        row.least_speed, row.most_speed, state.modes[which] = -math.inf, math.inf, TOO_FAST


@routine
def _prepare(joints: Joints, mechanism: Record, h: float) -> None:
    for node in range(mechanism.first_node, mechanism.end_node):
        for which in range(6):
            joints.impulses[node, which] = 0.0
    for index in range(mechanism.first_joint, mechanism.end_joint):
        joint = joints.joints[index]
        first, second = joints.members[joint.members[0]], joints.members[joint.members[1]]
        state, motor = joints.trial[joint.number], (joints.motors[joint.number, 0], joints.motors[joint.number, 1])
        measured = measure(joint, members.pose_of(first), members.pose_of(second), state.twist)
        state.twist, joint.distance = measured.angular.z, measured.linear.x
        store3(joint.load, (), load3(state.force, ()))
        store3(joint.arms, 0, measured.arms[0])
        store3(joint.arms, 1, measured.arms[1])
        for which in range(joint.rows):
            row = joints.rows[index, which]
            row.value = rows.value_of(row, state, joint, measured)
            rows.set_jacobian(row, measured, first, second)
            rows.set_law(row, joint, state, motor, h)
            state.modes[which] = rows.first_mode(row, state.modes[which])


@routine
def _solve_straight(joints: Joints, mechanism: Record, is_retake: bool, h: float) -> None:
    """As if the members went in straight lines. It is repeated while the forces outgrow the dampers."""
    for attempt in range(MOST_STIFFENINGS):
        if attempt and not dampers.are_outgrown(joints, mechanism, h):
            break
        dampers.fit(joints, mechanism, h)
        frame.fit_frame(joints, mechanism)
        if not (attempt or is_retake) and mechanism.is_damped:
            frame.carry_mean_spins(joints, mechanism, h)
        _factor(joints, mechanism)
        _solve(joints, mechanism)
        _note_forces(joints, mechanism, h)


@routine
def _add_curvature(joints: Joints, mechanism: Record, h: float) -> None:
    for index in range(mechanism.first_joint, mechanism.end_joint):
        joint = joints.joints[index]
        first, second = joints.members[joint.members[0]], joints.members[joint.members[1]]
        state = joints.trial[joint.number]
        measured = measure(joint, members.pose_after(first, h), members.pose_after(second, h), state.twist)
        for which in range(joint.rows):
            row = joints.rows[index, which]
            straight = row.value + h * rows.speed_of(row, first, second)
            rows.set_limits(row, state, rows.curvature_of(row, state, joint, measured, straight), h)


@inline
def _drop_curvature(joints: Joints, mechanism: Record, h: float) -> None:
    for index in range(mechanism.first_joint, mechanism.end_joint):
        joint = joints.joints[index]
        for which in range(joint.rows):
            rows.set_limits(joints.rows[index, which], joints.trial[joint.number], 0.0, h)


@routine
def _correct_positions(joints: Joints, bodies: SolverBodies, mechanism: Record, h: float) -> None:
    """A position correction, which adds no velocity and puts no load on the joints.

    It has a tension of its own, which the dampers must match. Else it would rotate light links past the straight,
    where it should move their load, and so make a larger error than it undoes.
    """
    vector, excess, refits = joints.matrix.vector, _find_correction(joints, mechanism), 0
    while excess > 1 and refits < MOST_CORRECTION_REFITS:
        _load_with_correction(joints, mechanism, h)
        if not dampers.are_outgrown(joints, mechanism, h):
            break
        dampers.fit(joints, mechanism, h)
        _factor(joints, mechanism)
        excess, refits = _find_correction(joints, mechanism), refits + 1
    for index in range(mechanism.first_member, mechanism.end_dynamic if excess else 0):
        member = joints.members[index]
        add3(bodies.motion, member.row + DELTA_POSITION, load3(vector, member.node) / excess)
        add3(bodies.motion, member.row + DELTA_ROTATION, load3(vector[member.node, 3:], ()) / excess)
    if refits:  # the passes need the dampers of the real forces
        _note_forces(joints, mechanism, h)
        dampers.sum_stiffness(joints, mechanism)
        dampers.fit(joints, mechanism, h)
        frame.fit_frame(joints, mechanism)
        _factor(joints, mechanism)


@routine
def _find_correction(joints: Joints, mechanism: Record) -> float:
    """Leaves it in the matrix's vector. Returns by what it must be divided to be safe, or 0 if none is needed."""
    vector, worst = joints.matrix.vector, 0.0
    for index in range(mechanism.first_member, mechanism.end_dynamic):
        for which in range(6):
            vector[joints.members[index].node, which] = 0.0
    for index in range(mechanism.first_joint, mechanism.end_joint):
        joint = joints.joints[index]
        for which in range(joint.rows):
            vector[joint.node, which] = rows.error_of(
                joints.rows[index, which], joints.trial[joint.number].modes[which]
            )
            worst = max(worst, abs(vector[joint.node, which]))
    if worst < JOINT_SLOP:
        return 0.0
    block_ldl.solve(joints.matrix, mechanism.first_node, mechanism.end_node)
    excess = 1.0
    for index in range(mechanism.first_member, mechanism.end_dynamic):
        move = vector[joints.members[index].node]
        excess = max(
            excess,
            length(load3(move, ())) / (JOINT_CORRECTION_LEVER * worst),
            length(load3(move[3:], ())) / LARGEST_JOINT_CORRECTION,
        )
    return excess


@inline
def _load_with_correction(joints: Joints, mechanism: Record, h: float) -> None:
    """Raises each joint's load to the force that would make the correction in one substep."""
    for index in range(mechanism.first_joint, mechanism.end_joint):
        joint, force = joints.joints[index], vec3(0.0, 0.0, 0.0)
        for which in range(joint.rows):
            force += load3(joints.rows[index, which].axis, ()) * (joints.matrix.vector[joint.node, which] / (h * h))
        if length(force) > length(load3(joint.load, ())):
            store3(joint.load, (), force)


@routine
def _note_forces(joints: Joints, mechanism: Record, h: float) -> None:
    for index in range(mechanism.first_joint, mechanism.end_joint):
        joint = joints.joints[index]
        force = torque = vec3(0.0, 0.0, 0.0)
        for which in range(joint.rows):
            row, size = joints.rows[index, which], joints.impulses[joint.node, which] / h
            force += load3(row.axis, ()) * size
            torque += load3(row.levers, 1) * (size if row.coordinate >= 3 else 0.0)
        store3(joint.load, (), force)
        store3(joints.trial[joint.number].force, (), force)
        store3(joints.trial[joint.number].torque, (), torque)


@routine
def _factor(joints: Joints, mechanism: Record) -> None:
    matrix = joints.matrix
    block_ldl.clear(matrix, mechanism.first_node, mechanism.end_node)
    for index in range(mechanism.first_member, mechanism.end_dynamic):
        member = joints.members[index]
        block = matrix.blocks[matrix.first_block[member.node]]
        inertia = plus(load_mat(member.tensors, INERTIA), members.damper_of(member))
        block[0, 0] = block[1, 1] = block[2, 2] = member.mass
        for axis in range(3):
            store3(block[3 + axis, 3:], (), inertia[axis])
    for index in range(mechanism.first_joint, mechanism.end_joint):
        joint = joints.joints[index]
        block, modes = matrix.blocks[matrix.first_block[joint.node]], joints.trial[joint.number].modes
        for which in range(np.uint64(joint.rows)):
            block[which, which] = -rows.equation(joints.rows[index, which], modes[which], joint.compliance)[1]
        for side in range(2):
            node, block = joints.members[joint.members[side]].node, matrix.blocks[joint.blocks[side]]
            if node > joint.node:
                _fill_jacobian(block, joints.rows[index], joint.rows, side, True)
            elif node >= 0:
                _fill_jacobian(block, joints.rows[index], joint.rows, side, False)
    block_ldl.factor(matrix, mechanism.first_node, mechanism.end_node)


@inline
def _fill_jacobian(block: np.ndarray, own_rows: np.ndarray, count: int, side: int, is_transposed: bool) -> None:
    sign = 2.0 * side - 1
    for which in range(np.uint64(count)):
        linear, angular = load3(own_rows[which].axis, ()) * sign, load3(own_rows[which].levers, side) * sign
        for part, entry in enumerate((linear.x, linear.y, linear.z, angular.x, angular.y, angular.z)):
            if is_transposed:
                block[part, which] = entry
            else:
                block[which, part] = entry


@routine
def _solve(joints: Joints, mechanism: Record) -> None:
    for attempt in range(MOST_ACTIVE_SET_ROUNDS):
        _correct(joints, mechanism)
        if attempt == MOST_ACTIVE_SET_ROUNDS - 1 or not _change_modes(joints, mechanism, attempt < ACTIVATING_ROUNDS):
            break
        _factor(joints, mechanism)


@inline
def _correct(joints: Joints, mechanism: Record) -> None:
    """Meets the equations of the present modes."""
    vector, impulses = joints.matrix.vector, joints.impulses
    for index in range(mechanism.first_member, mechanism.end_dynamic):
        member = joints.members[index]
        store3(vector, member.node, vec3(0.0, 0.0, 0.0))
        store3(vector[member.node, 3:], (), _damping(member) - load3(impulses, member.node))
    for index in range(mechanism.first_joint, mechanism.end_joint):
        joint = joints.joints[index]
        first, second = joints.members[joint.members[0]], joints.members[joint.members[1]]
        for which in range(joint.rows):
            row, mode = joints.rows[index, which], joints.trial[joint.number].modes[which]
            speed, compliance, offset = rows.equation(row, mode, joint.compliance)
            excess = impulses[joint.node, which] - offset
            vector[joint.node, which] = speed - rows.speed_of(row, first, second) - compliance * excess
    block_ldl.solve(joints.matrix, mechanism.first_node, mechanism.end_node)
    for index in range(mechanism.first_member, mechanism.end_dynamic):
        member = joints.members[index]
        add3(member.velocity, (), load3(vector, member.node))
        add3(member.spin, (), load3(vector[member.node, 3:], ()))
        store3(impulses, member.node, _damping(member))
    for index in range(mechanism.first_joint, mechanism.end_joint):
        joint = joints.joints[index]
        for which in range(joint.rows):
            impulses[joint.node, which] -= vector[joint.node, which]


@inline
def _damping(member: Record) -> Vec3:
    """The angular impulse that its damper should give."""
    return apply(members.damper_of(member), load3(member.mean_spin, ()) - load3(member.spin, ()))


@inline
def _change_modes(joints: Joints, mechanism: Record, may_activate: bool) -> bool:
    any_changed = False
    for index in range(mechanism.first_joint, mechanism.end_joint):
        joint = joints.joints[index]
        first, second = joints.members[joint.members[0]], joints.members[joint.members[1]]
        modes = joints.trial[joint.number].modes
        for which in range(joint.rows):
            row, impulse = joints.rows[index, which], joints.impulses[joint.node, which]
            if row.least_speed != row.most_speed:
                mode = rows.next_mode(row, modes[which], rows.speed_of(row, first, second), impulse, may_activate)
                any_changed, modes[which] = any_changed or mode != modes[which], mode
    return any_changed


@inline
def _extrapolate(joints: Joints, mechanism: Record, beta: float, is_first: bool) -> None:
    for node in range(mechanism.first_node, mechanism.end_node):
        for which in range(6):
            impulse = joints.impulses[node, which]
            joints.impulses[node, which] = extrapolated(joints.memory[node, which], impulse, beta, is_first)
