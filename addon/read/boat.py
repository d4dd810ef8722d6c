"""Reads a rigid body as a boat."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.ports.boats import Orders
from ...core.rigid.setup import Piece
from .mesh import local_positions, transformed
from .motion import is_animated
from .paths import read_path
from .stage import Stage, settings_from

if TYPE_CHECKING:
    from ...core.water.boats.lines import Lines


def lines_of(obj: Object, piece: Piece, ponds: list[Object], depsgraph: Depsgraph, metres: float) -> Lines:
    from ...core.water.boats.lines import take_lines  # late: it brings in scipy

    levels, low, high = [], piece.vertices.min(axis=0), piece.vertices.max(axis=0)
    for pond in (each.evaluated_get(depsgraph) for each in ponds):
        corners = transformed(np.array(pond.bound_box), np.array(pond.matrix_world)) * metres - piece.position
        if (corners.min(axis=0) < high).all() and (corners.max(axis=0) > low).all():
            if pond.flotsam.water.model == "FLOW":  # a flood need not start level, so its nearest vertex counts
                corners = transformed(local_positions(pond.data), np.array(pond.matrix_world)) * metres - piece.position
                corners = corners[[np.linalg.norm((corners - (low + high) / 2)[:, :2], axis=1).argmin()]]
            levels.append(float(corners[:, 2].max()))
    return take_lines(obj.name, piece.vertices, piece.triangles, max(levels, default=None), obj.flotsam.boat.draught)


def boat_piece(obj: Object, piece: Piece, stage: Stage) -> Piece:
    own, ponds = obj.flotsam.boat, stage.cast.by_role["WATER"]
    lines = lines_of(obj, piece, ponds, stage.depsgraph, stage.metres)
    if not (lines.is_afloat or own.draught):
        stage.warnings.append(
            f'"{obj.name}" does not start in the water, so its waterline is a guess. Lower it in, or set its Draught.'
        )
    boat = replace(lines.boat, bow=-lines.boat.bow) if own.swap_bow else lines.boat
    if own.path:
        path = read_path(own.path, obj, stage.matrix(own.path), stage.warnings)
        boat = replace(boat, path=path.points, is_circuit=path.closed)
    offset = np.zeros(3)
    if (ballast := own.ballast) and ballast.users_collection:
        if ballast.parent:  # a copy of a boat may still point at the original's
            offset = (stage.matrix(obj) @ np.array(ballast.matrix_parent_inverse))[:3, :3] @ ballast.location
        else:
            offset = stage.matrix(ballast)[:3, 3] - piece.position - lines.centre
    return replace(piece, boat=boat, mass=lines.mass, centre=lines.centre + offset, inertia=lines.inertia())


class Fleet:
    def __init__(self, stage: Stage, boats: list[Object]) -> None:
        self._boats = {stage.identity_of(obj)["uid"]: obj for obj in boats}
        self.is_keyed = any(map(is_animated, boats))
        self.watched = [each for obj in boats for each in (obj.flotsam.boat.path, obj.flotsam.boat.ballast) if each]

    def orders(self, depsgraph: Depsgraph) -> dict[int, Orders]:
        return {
            uid: settings_from(Orders, obj.evaluated_get(depsgraph).flotsam.boat) for uid, obj in self._boats.items()
        }
