"""Fits the dampers of a mechanism's links and tethers to its joints' loads. `members` says what they are for."""

from ...compute.jit import inline, routine
from ...compute.rotation import store_mat
from ...compute.vec import load3, vec3
from . import members, rows
from .records import DISTANCE, STIFFNESS, Joints, Record


@routine
def sum_stiffness(joints: Joints, mechanism: Record) -> None:
    """Gives each member the geometric stiffness of its joints' loads."""
    zero = vec3(0.0, 0.0, 0.0)
    for index in range(mechanism.first_member, mechanism.end_member):
        store_mat(joints.members[index].tensors, STIFFNESS, (zero, zero, zero))
    for index in range(mechanism.first_joint, mechanism.end_joint):
        joint = joints.joints[index]
        for side in range(2):
            members.add_stiffness(joints.members[joint.members[side]], load3(joint.arms, side), load3(joint.load, ()))


@routine
def are_outgrown(joints: Joints, mechanism: Record, h: float) -> bool:
    """Whether a load has risen too far since they were fitted. It sums the stiffness again."""
    sum_stiffness(joints, mechanism)
    any_is = False
    for index in range(mechanism.first_member, mechanism.end_dynamic):
        any_is |= members.is_outgrown(joints.members[index], h)
    for index in range(mechanism.first_joint, mechanism.end_joint):
        joint = joints.joints[index]
        for which in range(1, 3 if _is_tether(joints, joint) else 0):
            any_is |= rows.is_tether_outgrown(joints.rows[index, which], joint, h)
    return any_is


@routine
def fit(joints: Joints, mechanism: Record, h: float) -> None:
    """To the stiffness as it was last summed."""
    for index in range(mechanism.first_member, mechanism.end_dynamic):
        members.fit_damper(joints.members[index], h)
    for index in range(mechanism.first_joint, mechanism.end_joint):
        joint = joints.joints[index]
        for which in range(1, 3 if _is_tether(joints, joint) else 0):
            rows.steady_tether(joints.rows[index, which], joint, h)


@inline
def _is_tether(joints: Joints, joint: Record) -> bool:
    """A rope or a spring that holds. Its rows 1 and 2 go across it."""
    return bool(joint.linear == DISTANCE and not joints.trial[joint.number].is_broken)
