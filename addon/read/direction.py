"""Reads what is animated of one fractured object: its strength, its anchors, and chunks that are held or taken out."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.destruction.setup import Direction
from ...core.scene.motions import nearest_rotation
from ..objects import carrier_of
from .animation import animated_paths
from .motion import may_move
from .stage import Stage

if TYPE_CHECKING:
    from .chunks import Chunks

_ON_FRAME = 1e-3


class Director:
    def __init__(self, stage: Stage, source: Object, chunks: Chunks, pieces: np.ndarray) -> None:
        self._stage, self.source, self.pieces = stage, source, pieces
        objects = [chunks.objects[piece] for piece in pieces]
        settings = {obj: obj.flotsam.chunk for obj in dict.fromkeys(objects)}
        frames = {
            obj: (each.hold_until if each.use_hold else -np.inf, each.remove_at if each.use_removal else np.inf)
            for obj, each in settings.items()
        }
        self._held_until, self._removed_at = np.array([frames[obj] for obj in objects]).T
        inside = chunks.structure.in_anchors[:, pieces]
        self._anchors = [each for each, own in zip(stage.cast.by_role["ANCHOR"], inside, strict=True) if own.any()]
        self._inside = inside[inside.any(axis=1)]
        self._moving = [each for each in self._anchors if may_move(each) and not carrier_of(each)]
        matrices = [stage.matrix(each) for each in self._moving]
        self._starts = [(np.linalg.inv(matrix), matrix[:3, 3]) for matrix in matrices]  # the inverse, and the origin
        self.anchor_of = np.full(len(pieces), -1)  # the moving anchor that each goes with
        for number, anchor in enumerate(self._moving):
            self.anchor_of[self._inside[self._anchors.index(anchor)]] = number
        self.is_animated = bool(
            self._moving
            or np.isfinite([self._held_until, self._removed_at]).any()
            or "flotsam.destruction.strength" in animated_paths(source)
            or any(
                "flotsam.anchor.holds" in animated_paths(each) or not each.flotsam.anchor.holds
                for each in self._anchors
            )
        )

    def read(self, depsgraph: Depsgraph) -> Direction:
        frame = depsgraph.scene_eval.frame_current_final + _ON_FRAME
        holds = np.array([each.evaluated_get(depsgraph).flotsam.anchor.holds for each in self._anchors], bool)
        is_held = self._inside[holds].any(axis=0) | (frame < self._held_until)
        was_held = self._inside.any(axis=0) | np.isfinite(self._held_until)
        motions = np.empty((len(self._moving), 4, 4))
        for motion, anchor, (inverse, origin) in zip(motions, self._moving, self._starts, strict=True):
            matrix = self._stage.matrix(anchor, depsgraph)
            motion[:] = matrix @ inverse
            motion[:3, :3] = nearest_rotation(motion[:3, :3])  # without any animated scale
            motion[:3, 3] = matrix[:3, 3] - motion[:3, :3] @ origin
        released, removed = (
            tuple(np.flatnonzero(each).tolist()) for each in (was_held & ~is_held, frame >= self._removed_at)
        )
        return Direction(self.source.evaluated_get(depsgraph).flotsam.destruction.strength, released, removed, motions)
