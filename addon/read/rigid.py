"""Gathers every solid into one rigid setup: first the chunks, then plain bodies, then other domains' pieces."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.rigid.setup import Piece, RigidInputs, RigidSetup
from ..blender.curves import curves_of
from ..discovery import modules_by_part
from ..objects import carrier_of, owner_of, role_of
from ..rotations import quaternions_of
from .animation import last_move
from .chunks import Chunks, read_chunks
from .followers import refuse_if_carried
from .instances import Instance
from .motion import reshapes_as_it_moves
from .parts import body_meshes
from .solid import solid_piece
from .stage import Reading, Stage

_NEVER_HELD = -1


@dataclass(kw_only=True)
class RigidReading(Reading):
    setup: RigidSetup
    piece_objects: list[Object]
    piece_of: dict[Object, int]
    chunks: Chunks | None
    posed_count: int  # of chunks and plain bodies; the rest are posed by their own domains
    reshaped: list[Object]  # plain bodies whose modifiers would give them another shape as they move
    releases: np.ndarray  # (pieces,) the last frame after time zero at which each simply follows its animation


def read(stage: Stage) -> RigidReading | None:
    chunks, plain = read_chunks(stage), stage.cast.live("RIGID")
    objects = [*(chunks.objects if chunks else ()), *plain]
    meshes = body_meshes(stage)
    pieces = [*(chunks.pieces if chunks else ()), *(_plain_piece(obj, meshes[obj], stage) for obj in plain)]
    posed_count = len(objects)
    for module in modules_by_part("read").values():
        for obj, piece in module.pieces(stage) if hasattr(module, "pieces") else ():
            objects.append(obj)
            pieces.append(piece)
    if not pieces:
        return None
    setup = RigidSetup((), quality=stage.scene.flotsam.rigid.quality)
    if chunks:
        from ...core.destruction.actors import first_actors

        piece_bodies, fixed = first_actors(len(pieces), chunks.bonds)
        setup = replace(setup, piece_bodies=piece_bodies, fixed=fixed)

    releases, leaders = np.full(len(pieces), _NEVER_HELD), _Leaders(stage)
    for number in _first_of_each_free_body(setup, posed_count):
        owner = owner_of(objects[number])
        if owner.flotsam.rigid.keyframed:
            release = math.ceil(stage.timeline.index_at(owner.flotsam.rigid.release_frame))
            leaders.add(owner, pieces[number], release)
            pieces[number] = replace(pieces[number], keyframed=True)
            if owner == objects[number]:
                releases[number] = release
    _warn_of_unused_keys(stage, [*plain, *(chunks.sources if chunks else ())], {obj for obj, *_ in leaders.rows})
    return RigidReading(
        setup=replace(setup, pieces=tuple(pieces)),
        objects=plain,
        inputs=leaders.inputs if leaders.rows else None,
        animated=bool(leaders.rows),
        piece_objects=objects,
        piece_of={obj: number for number, obj in enumerate(objects)},
        chunks=chunks,
        posed_count=posed_count,
        reshaped=[obj for obj in plain if reshapes_as_it_moves(obj)],
        releases=releases,
    )


def _plain_piece(obj: Object, meshes: list[Instance], stage: Stage) -> Piece:
    settings = obj.flotsam.rigid
    return solid_piece(obj, stage, meshes, settings.shape == "HULL", spin=settings.spin[:])


def _warn_of_unused_keys(stage: Stage, owners: list[Object], followed: set[Object]) -> None:
    for obj in owners:
        if obj not in followed and last_move(obj, stage.scene) is not None:
            cure = "Take its pins and anchors away" if obj.flotsam.rigid.keyframed else "Turn on Keyframed under Motion"
            what = "keyframes" if any(curves_of(obj)) else "drivers, strips or moving parents and targets"
            stage.warnings.append(f'"{obj.name}" has {what} that the simulation ignores. {cure} to use them.')


def _is_carried_by_keys(obj: Object) -> bool:
    """Whether its simulated parent follows its own animation for at least as long, so that the scene has its pose."""
    carrier = carrier_of(obj)
    if role_of(carrier) != "RIGID":
        return False
    return carrier.flotsam.rigid.keyframed and carrier.flotsam.rigid.release_frame >= obj.flotsam.rigid.release_frame


def _first_of_each_free_body(setup: RigidSetup, count: int) -> list[int]:
    """Among the first `count` pieces."""
    if setup.piece_bodies is None:
        return list(range(count))
    bodies, firsts = np.unique(setup.piece_bodies[:count], return_index=True)
    return sorted(firsts[~setup.fixed[bodies]].tolist())


class _Leaders:
    """The animated objects that keyframed pieces follow: a body itself, or the source of its chunks."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.rows: list[tuple[Object, np.ndarray, Piece, int]] = []

    def add(self, obj: Object, piece: Piece, release: int) -> None:
        if not _is_carried_by_keys(obj):
            refuse_if_carried(obj)
        self.rows.append((obj, np.linalg.inv(self._stage.matrix(obj)), piece, release))

    def inputs(self, depsgraph: Depsgraph) -> RigidInputs:
        scene = depsgraph.scene_eval
        index = math.floor(self._stage.timeline.index_at(scene.frame_current_final) + 0.01)
        position = np.array([piece.position for _, _, piece, _ in self.rows], float)
        orientation = np.tile([1.0, 0.0, 0.0, 0.0], (len(self.rows), 1))
        for row, (obj, inverse, _, release) in enumerate(self.rows):
            if 0 < index <= release:  # later its pose is the preview's, on which no input may depend
                motion = self._stage.matrix(obj, depsgraph) @ inverse
                left, _, right = np.linalg.svd(motion[:3, :3])  # the turn, without any animated scale
                position[row] = motion[:3, :3] @ position[row] + motion[:3, 3]
                orientation[row] = quaternions_of(left @ right)
        return RigidInputs(position, orientation, np.array([index < release for *_, release in self.rows]))
