"""Previews and bakes plain bodies, chunks and bones."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Object

from ..objects import Cast
from ..read.rigid import RigidReading
from ..read.stage import Stage
from ..stored.bone_preview import hide_bones
from .bones import BoneWriter
from .frozen_shape import FrozenShapes
from .packed import PackedWriter, hide_packed
from .pose import PoseWriter, hide_poses
from .removed import RemovedChunks, hide_removed
from .surface import hide_surfaces
from .writer import Bake, Moment, Writer


class RigidWriter:
    def __init__(self, stage: Stage, reading: RigidReading) -> None:
        self._bones = [BoneWriter(stage, rig) for rig in reading.rigs]
        objects = reading.piece_objects[: len(reading.piece_objects) - sum(len(rig.rows) for rig in reading.rigs)]
        count = reading.posed_count
        self._own = np.flatnonzero([obj not in reading.packed for obj in objects])  # the pieces that are objects
        self._poses = PoseWriter(stage, [obj for obj in objects[:count] if obj not in reading.packed], objects[count:])
        chunks = reading.chunks
        self._packed = [
            PackedWriter(stage, obj, rows, chunks.numbers[rows]) for obj, rows in reading.packed.items() if chunks
        ]
        self._removed = RemovedChunks(stage, dict.fromkeys(chunks.objects if chunks else ()))
        self._shapes = FrozenShapes(stage, reading.reshaped)
        self._releases = reading.releases[self._own]
        self._first: tuple[np.ndarray, np.ndarray] | None = None

    def show(self, moment: Moment) -> None:
        from ...core.rigid.displacement import motions_between  # late: hiding a preview needs no numba

        self._first = self._first or (moment.frames[0]["rigid"]["position"], moment.frames[0]["rigid"]["orientation"])
        motions = motions_between(*self._first, moment.blend("rigid", "position"), moment.blend("rigid", "orientation"))
        for each in self._packed:
            each.show(motions[each.pieces])
        for bones in self._bones:
            bones.show(moment, motions)
        self._removed.show()
        self._poses.show(
            motions[self._own] if self._packed or self._bones else motions,
            moment.depsgraph,
            left_alone=moment.index + moment.fraction <= self._releases,
        )
        self._shapes.show()

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        packed = sum(each.bake_bytes(owners, count) for each in self._packed)
        return (
            self._poses.bake_bytes(owners, count) + packed + sum(each.bake_bytes(owners, count) for each in self._bones)
        )

    def bake(self, bake: Bake) -> Iterator[float]:
        from ...core.rigid.displacement import motions_between

        positions, orientations = (np.empty((bake.count, len(self._releases), width), np.float32) for width in (3, 4))
        for index in range(bake.count):
            output = bake.frames[index]["rigid"]
            positions[index], orientations[index] = output["position"][self._own], output["orientation"][self._own]
            yield 0.0

        def motions_of(numbers: np.ndarray) -> np.ndarray:
            position, orientation = positions[:, numbers], orientations[:, numbers]
            return motions_between(position[0], orientation[0], position, orientation)

        for bones in self._bones:
            yield from (0.0 for _ in bones.bake(bake))
        self._shapes.bake(bake)
        for each in self._packed:
            each.bake(bake)
        yield from self._poses.bake(bake, np.arange(bake.count), motions_of, self._removed.bake(bake))


def writer(stage: Stage, reading: RigidReading) -> Writer:
    return RigidWriter(stage, reading)


def hide(cast: Cast) -> None:
    hide_surfaces(cast.live("RIGID"))
    hide_packed(cast)
    hide_bones(cast.live("BONES"))
    hide_removed(cast.with_members(cast.live("FRACTURE")))
    hide_poses(cast.with_members([*cast.live("RIGID"), *cast.live("FRACTURE")]))
