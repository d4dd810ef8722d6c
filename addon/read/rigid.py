"""Gathers every solid into one rigid setup: first the chunks, then plain bodies, then other domains' pieces."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.rigid.setup import Piece, RigidInputs, RigidSetup
from ..blender.curves import curves_of
from ..discovery import modules_by_part
from ..objects import owner_of, peek
from ..properties.boat import is_boat
from ..stored.chunks import is_packed
from .animation import last_move
from .boat import Fleet, boat_piece
from .instances import Instance
from .joints import JointReader, Link
from .leaders import Leaders
from .motion import reshapes_as_it_moves
from .parts import body_meshes
from .solid import solid_piece
from .stage import Reading, Stage

if TYPE_CHECKING:
    from .bones import Rig
    from .chunks import Chunks

_NEVER_KINEMATIC = -1


@dataclass(kw_only=True)
class RigidReading(Reading):
    setup: RigidSetup
    piece_objects: list[Object]
    piece_of: dict[Object, int]
    chunks: Chunks | None
    packed: dict[Object, list[int]]  # the pieces of each object that holds many
    carriers: np.ndarray  # (pieces,) the piece that each chunk's pins stand on, or -1
    rigs: list[Rig]  # their pieces come last
    links: list[Link]  # for each joint of the setup but the rigs', which come last
    posed_count: int  # of chunks and plain bodies; the rest are posed by their own domains
    reshaped: list[Object]  # plain bodies whose modifiers would give them another shape as they move
    releases: np.ndarray  # (pieces,) the last frame after time zero at which each simply follows its animation


def read(stage: Stage) -> RigidReading | None:
    chunks, plain = None, stage.cast.live("RIGID")
    if stage.cast.live("FRACTURE"):
        from .chunks import read_chunks  # late: it brings in the fracture kernels

        chunks = read_chunks(stage)
    objects = [*(chunks.objects if chunks else ()), *plain]
    meshes = body_meshes(stage)
    pieces = [*(chunks.pieces if chunks else ()), *(_plain_piece(obj, meshes[obj], stage) for obj in plain)]
    posed_count = len(objects)
    for module in modules_by_part("read").values():
        for obj, piece in module.pieces(stage) if hasattr(module, "pieces") else ():
            objects.append(obj)
            pieces.append(piece)
    if not (pieces or stage.cast.live("BONES")):
        return None
    setup = RigidSetup((), quality=stage.scene.flotsam.rigid.quality)
    carriers = np.full(len(pieces), -1)
    if chunks:
        from .carriers import bodies_of, find_carriers

        carriers = find_carriers(stage, chunks, objects, pieces)
        piece_bodies, fixed = bodies_of(chunks, carriers)
        setup = replace(setup, piece_bodies=piece_bodies, fixed=fixed)

    releases, leaders = np.full(len(pieces), _NEVER_KINEMATIC), Leaders(stage)
    for number in _leaders_of_dynamic_bodies(setup, posed_count, carriers):
        owner = owner_of(objects[number])
        if peek(owner, "rigid").keyframed:
            release = math.ceil(stage.timeline.index_at(owner.flotsam.rigid.release_frame))
            leaders.add(owner, pieces[number], release)
            pieces[number] = replace(pieces[number], keyframed=True)
            if owner == objects[number]:
                releases[number] = release
    _warn_of_unused_keys(stage, [*plain, *(chunks.sources if chunks else ())], {obj for obj, *_ in leaders.rows})
    packed = {obj: rows for obj, rows in _rows_by_object(objects).items() if is_packed(obj)}
    joints = JointReader(stage, objects, pieces, packed)
    boats = list(filter(is_boat, plain))
    fleet, piece_of = Fleet(stage, boats), {obj: number for number, obj in enumerate(objects) if obj not in packed}
    rigs = _read_rigs(stage, objects, pieces, leaders)
    spare = (0, len(pieces) - len(releases))
    carriers, releases = (np.pad(each, spare, constant_values=-1) for each in (carriers, releases))
    if setup.piece_bodies is not None and setup.fixed is not None:
        bodies = np.append(setup.piece_bodies, len(setup.fixed) + np.arange(spare[1]))
        setup = replace(setup, piece_bodies=bodies, fixed=np.pad(setup.fixed, spare))
    all_joints = (*(link.setup for link in joints.links), *(joint for rig in rigs for joint in rig.joints))

    def inputs(depsgraph: Depsgraph) -> RigidInputs:
        keys = leaders.inputs(depsgraph) if leaders.rows else RigidInputs()
        keys = replace(keys, orders=fleet.orders(depsgraph)) if boats else keys
        if rigs:
            keys = replace(keys, muscles={uid: row for rig in rigs for uid, row in rig.muscles(depsgraph).items()})
        return replace(keys, motors=joints.motors(depsgraph)) if joints.keyed else keys

    return RigidReading(
        setup=replace(setup, pieces=tuple(pieces), joints=all_joints),
        objects=[*plain, *(rig.obj for rig in rigs)],
        inputs=inputs if leaders.rows or joints.keyed or boats else None,
        animated=bool(leaders.rows or joints.keyed or fleet.is_keyed),
        watched=[*joints.watched, *fleet.watched],
        links=joints.links,
        piece_objects=objects,
        piece_of=piece_of,
        rigs=rigs,
        chunks=chunks,
        carriers=carriers,
        packed=packed,
        posed_count=posed_count,
        reshaped=[obj for obj in plain if reshapes_as_it_moves(obj)],
        releases=releases,
    )


def _read_rigs(stage: Stage, objects: list[Object], pieces: list[Piece], leaders: Leaders) -> list[Rig]:
    """Adds their pieces to the lists."""
    rigs = []
    for obj in stage.cast.live("BONES"):
        from .bones import Rig  # late: it brings in scipy

        rigs.append(rig := Rig(obj, stage, len(pieces), leaders))
        objects += [obj] * len(rig.pieces)
        pieces += rig.pieces
    return rigs


def _plain_piece(obj: Object, meshes: list[Instance], stage: Stage) -> Piece:
    settings = peek(obj, "rigid")
    piece = solid_piece(obj, stage, meshes, settings.shape == "HULL", spin=settings.spin[:])
    return boat_piece(obj, piece, stage) if is_boat(obj) else piece


def _warn_of_unused_keys(stage: Stage, owners: list[Object], followed: set[Object]) -> None:
    for obj in owners:
        if obj not in followed and last_move(obj, stage.scene) is not None:
            cure = "Take its pins and anchors away" if obj.flotsam.rigid.keyframed else "Turn on Keyframed under Motion"
            what = "keyframes" if any(curves_of(obj)) else "drivers, strips or moving parents and targets"
            stage.warnings.append(f'"{obj.name}" has {what} that the simulation ignores. {cure} to use them.')


def _rows_by_object(objects: list[Object]) -> dict[Object, list[int]]:
    rows: dict[Object, list[int]] = {}
    for number, obj in enumerate(objects):
        rows.setdefault(obj, []).append(number)
    return rows


def _leaders_of_dynamic_bodies(setup: RigidSetup, count: int, carriers: np.ndarray) -> list[int]:
    """One piece of each, among the first `count`: what carries its chunks, or else the first."""
    if setup.piece_bodies is None:
        return list(range(count))
    order = np.concatenate([np.unique(carriers[carriers >= 0]), np.arange(count)])
    bodies, firsts = np.unique(setup.piece_bodies[order], return_index=True)
    return sorted(each for each in order[firsts[~setup.fixed[bodies]]].tolist() if each < count)
