"""What a joint measures, and the directions in which each of those coordinates grows."""

import math
from typing import NamedTuple

from ...compute.jit import inline
from ...compute.rotation import Mat3, Quat, apply, compose, conjugate, load_quat, mat_from_quat, rotate, transposed
from ...compute.vec import Vec3, cross, dot, length, load3, normalized, perpendicular, vec3
from .records import CONE, DISTANCE, UNMEASURED, Record

_FOLDED = 0.02  # 1 + the cosine of the swing, below which twist loses its meaning


class Pose(NamedTuple):
    centre: Vec3
    rotation: Quat
    rest_centre: Vec3


class Measure(NamedTuple):
    linear: Vec3  # m
    angular: Vec3  # rad
    linear_axes: Mat3
    angular_axes: Mat3
    arms: tuple[Vec3, Vec3]


@inline
def measure(joint: Record, first: Pose, second: Pose, twist: float) -> Measure:
    """`twist` is a recent one, from which whole turns are counted."""
    frame = load_quat(joint.frame, 0)
    own, other = compose(first.rotation, frame), compose(second.rotation, frame)
    axes = transposed(mat_from_quat(own))
    arm = rotate(first.rotation, load3(joint.points, 0) - first.rest_centre)
    other_arm = rotate(second.rotation, load3(joint.points, 1) - second.rest_centre)
    apart = (second.centre - first.centre) + (other_arm - arm)
    angular, angular_axes = (
        (apart * 0, axes) if joint.angular == UNMEASURED else _angles(joint, own, other, axes, twist)
    )
    if joint.linear != DISTANCE:
        return Measure(apply(axes, apart), angular, axes, angular_axes, (arm + apart, other_arm))
    along = normalized(apart) if length(apart) > 1e-9 else axes[2]
    across = perpendicular(along)
    ways = along, across, cross(along, across)
    return Measure(vec3(length(apart), 0, 0), angular, ways, angular_axes, (arm, other_arm))


@inline
def _angles(joint: Record, own: Quat, other: Quat, axes: Mat3, last_twist: float) -> tuple[Vec3, Mat3]:
    """The swing takes the first Z to the second by the angle α about n, and the twist is what remains.

    With ω relative: α' = ω · n, n' = (z₁ x n) ω · (z₂ x n) / sin α, and twist' = ω · (z₁ + z₂) / (1 + cos α).
    """
    w, relative = compose(conjugate(own), other)
    twist = 2 * math.atan2(relative.z, w)
    twist += math.tau * math.floor((last_twist - twist) / math.tau + 0.5)
    z, other_z = axes[2], rotate(other, vec3(0.0, 0.0, 1.0))
    sine, cosine = length(cross(z, other_z)), dot(z, other_z)
    swing, normal = math.atan2(sine, cosine), cross(z, other_z) / sine if sine > 1e-9 else axes[0]
    twisting = (z + other_z) / max(1 + cosine, _FOLDED)
    if joint.angular == CONE:
        return vec3(swing, 0, twist), (normal, normalized(cross(twisting, normal)), twisting)
    tangent = cross(z, normal)
    turning = cross(other_z, normal) * (swing / max(sine, _FOLDED * swing) if sine > 1e-9 else 1.0)
    x, y = dot(normal, axes[0]), dot(normal, axes[1])
    ways = normal * x + turning * dot(tangent, axes[0]), normal * y + turning * dot(tangent, axes[1]), twisting
    return vec3(swing * x, swing * y, twist), ways
