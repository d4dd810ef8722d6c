"""Tells a character's jump from its change of pose.

A loop that does not quite close, or a stepped pose, would put a limb through the clothes if it were a cut. So only
the jump of the rig's hips is one, alike for the body and for all that it wears, and the limbs take the frame to follow.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.scene.motions import nearest_rotation
from ...core.scene.trajectory import Cut, Trajectory
from ..blender.units import metres_in_a_unit
from .clock import Clock
from .dependencies import upstream
from .mesh import transformed, world_matrix

_MOST_LIMB_TRAVEL = 1.0  # m; what jumps further from its hips is no limb
_MOST_SWAY = 0.2  # m; hips that jump no further belong to the pose
_HIP_RADIUS = 0.2  # m


class Hips(NamedTuple):
    """The first bone at which a skeleton branches."""

    rig: Object
    bone: str

    def matrix(self, depsgraph: Depsgraph) -> np.ndarray:
        bone = self.rig.evaluated_get(depsgraph).pose.bones[self.bone]
        return world_matrix(self.rig, depsgraph, metres_in_a_unit(depsgraph.scene)) @ np.array(bone.matrix)


def deforming_rig(objects: Sequence[Object]) -> Object | None:
    """The armature that deforms an object, directly or through another mesh. Not inside a collection instance."""
    sources = (data for obj in objects for data in upstream(obj) if isinstance(data, Object))
    return next(filter(None, (obj.find_armature() for obj in sources)), None) if len(objects) == 1 else None


def with_pose_swept(
    trajectory: Trajectory, last_end: np.ndarray, rig: Object, clock: Clock, gaps: Sequence[tuple[float, float]]
) -> Trajectory:
    """Of points that the rig deforms. `gaps` are the indices just before and after each jump of the cut, in turn."""
    assert trajectory.cut
    jump = _jump_of(hips, clock, gaps) if (hips := _hips_of(rig)) else None
    start = last_end if jump is None else transformed(last_end, jump)
    pose = trajectory.cut.start - start
    if np.linalg.norm(pose, axis=1).max() > _MOST_LIMB_TRAVEL:
        return trajectory
    steps = len(trajectory.samples)
    samples = trajectory.samples - pose * (np.arange(steps)[::-1] / steps)[:, None, None]
    return Trajectory(samples, None if jump is None else Cut(start, jump))


def _hips_of(rig: Object) -> Hips | None:
    bones = rig.data.bones
    skeleton = Counter(each.name for bone in bones if bone.use_deform for each in (bone, *bone.parent_recursive))
    hips = max((bone for bone in bones if not bone.parent), key=lambda bone: skeleton[bone.name], default=None)
    while hips and len(limbs := [each for each in hips.children if skeleton[each.name]]) == 1:
        hips = limbs[0]
    return hips and Hips(rig, hips.name)


def _jump_of(hips: Hips, clock: Clock, gaps: Sequence[tuple[float, float]]) -> np.ndarray | None:
    jump, way = np.eye(4), 0.0
    for gap in gaps:
        before, after = (hips.matrix(clock.at(index)) for index in gap)
        step = np.eye(4)
        step[:3, :3] = nearest_rotation(after[:3, :3] @ before[:3, :3].T)
        step[:3, 3] = after[:3, 3] - step[:3, :3] @ before[:3, 3]
        way += float(
            np.linalg.norm(after[:3, 3] - before[:3, 3]) + _HIP_RADIUS * np.linalg.norm(step[:3, :3] - np.eye(3), 2)
        )
        jump = step @ jump
    return jump if way > _MOST_SWAY else None
