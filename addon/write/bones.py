"""Previews a rig's chains and ragdoll, and bakes them to keys on its pose bones."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.errors import FlotsamError
from ..read.stage import Stage
from ..rotations import continuous
from ..stored.bone_preview import BonePreview, hide_bones
from ..stored.kept_keys import note_curves
from ..stored.records import Change, Recorder
from .pose_keys import blank_action, copied_action, needed_keys
from .writer import Bake, Moment

if TYPE_CHECKING:
    from ..read.bones import Rig

_CHANNELS = (*(("location", axis) for axis in range(3)), *(("rotation_quaternion", axis) for axis in range(4)))
_SCALES = tuple(("scale", axis) for axis in range(3))
_POSING = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
_BYTES_A_KEY = 72


class BoneWriter:
    def __init__(self, stage: Stage, rig: "Rig") -> None:
        self._stage, self._rig = stage, rig
        self._names = [rig.armature.skeleton.names[bone] for bone in rig.poser.bones]
        self._preview = BonePreview(rig.obj, self._names)
        stage.preview_suspenders.append(lambda index: rig.needs_animation(index) and self._preview.switch_off())

    def show(self, moment: Moment, motions: np.ndarray) -> None:
        """`motions` are those of all pieces."""
        rig, poser = self._rig, self._rig.poser
        pose = self._pose(moment.index, moment.fraction, motions[rig.rows])[poser.bones]
        pose[:, :3] /= self._stage.metres
        time = moment.index + moment.fraction
        self._preview.show(pose, np.where(poser.is_limp, time > rig.release, time > 0))

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        obj, animation = self._rig.obj, self._rig.obj.animation_data
        if obj not in owners:
            return 0
        if animation and (animation.action_blend_type != "REPLACE" or animation.action_influence < 1):
            raise FlotsamError(
                f'The action of "{obj.name}" is blended, as its bake would be. Push it down in the NLA editor.'
            )
        return count * len(self._names) * len(_CHANNELS) * _BYTES_A_KEY

    def bake(self, bake: Bake) -> Iterator[float]:
        obj, loop = self._rig.obj, bake.clock.loop
        if obj not in bake.owners:
            return
        hide_bones([obj])
        values = np.empty((bake.count + (loop.fade if loop else 0), len(self._names), 10))
        for index in range(len(values)):
            values[index] = self._channels(bake, index)
            yield 0.0
        values[..., 3:7] = continuous(values[..., 3:7])
        for index in range(loop.first, loop.first + loop.fade) if loop else ():
            values[index] += (values[index + loop.period] - values[index]) * loop.later_weight(index)  # type: ignore[union-attr]
        values = values[: bake.count].round(6)

        recorder, bones = bake.recorder(obj), [obj.pose.bones[name] for name in self._names]
        replaced = {bone.path_from_id(channel) for bone in bones for channel in _POSING}
        for bone in bones:
            _take_over(recorder, bone)
        for driver in obj.animation_data.drivers if obj.animation_data else ():
            if driver.data_path in replaced and not driver.mute:
                recorder.mute_driver(driver)
        action = copied_action(obj, blank_action(bake), replaced)
        recorder.set_action(action.action, action.slot)
        bake.on_success.callback(note_curves, action.action, replaced)
        frames = bake.stage.timeline.keyed_frame(np.arange(bake.count))
        for number, bone in enumerate(bones):
            for column, (channel, axis) in enumerate(_CHANNELS + _SCALES):
                keys = needed_keys(values[:, number, column, None])
                keys[0] = True
                action.add_curve(bone.path_from_id(channel), axis, frames[keys], values[keys, number, column])
            yield number / len(bones)

    def _pose(self, index: int, fraction: float, motions: np.ndarray) -> np.ndarray:
        rig = self._rig
        animated = (
            rig.poses[index] + (rig.poses[index + 1] - rig.poses[index]) * fraction if fraction else rig.poses[index]
        )
        return rig.poser.pose(animated, rig.poses[rig.release] if index + fraction > rig.release else None, motions)

    def _channels(self, bake: Bake, index: int) -> list[tuple[float, ...]]:
        from ...core.rigid.displacement import motions_between  # late: hiding a preview needs no numba

        rig, (first, now) = self._rig, (bake.frames[each]["rigid"] for each in (0, index))
        poses = (each[name][rig.rows] for each in (first, now) for name in ("position", "orientation"))
        pose = np.linalg.inv(rig.places[index]) @ self._pose(index, 0.0, motions_between(*poses))
        rows, parents = [], rig.armature.skeleton.parents
        for number, name in zip(rig.poser.bones, self._names, strict=True):
            bone, above = rig.obj.data.bones[name], dict[str, Any]()
            if bone.parent:
                above = {
                    "parent_matrix": Matrix(pose[parents[number]]),
                    "parent_matrix_local": bone.parent.matrix_local,
                }
            basis = bone.convert_local_to_pose(Matrix(pose[number]), bone.matrix_local, invert=True, **above)
            rows.append(tuple(value for part in basis.decompose() for value in part))
        return rows


def _take_over(recorder: Recorder, bone: Any) -> None:
    for channel in _POSING:
        recorder.note(Change("VALUE", bone.path_from_id(channel), value=json.dumps(getattr(bone, channel)[:])))
    recorder.set(bone, "rotation_mode", "QUATERNION")
    for constraint in bone.constraints:
        recorder.set(constraint, "mute", True)
