"""Reads one object as a rigid piece."""

from typing import Any

import numpy as np
from bpy.types import Object

from ...core.errors import FlotsamError
from ...core.rigid.setup import Piece
from ..objects import owner_of
from .checks import check_not_in_rigid_body_world
from .identity import identity_of
from .mesh import local_positions, mesh_triangles, world_positions
from .stage import Stage


def solid_piece(obj: Object, stage: Stage, **overrides: Any) -> Piece:
    """Its frame is at the object's origin, with the world's axes. The overrides are fields of `Piece`."""
    check_not_in_rigid_body_world(obj)
    evaluated, matrix = obj.evaluated_get(stage.depsgraph), stage.matrix(obj)
    mesh = evaluated.data
    if obj.type != "MESH" or not mesh.polygons:
        raise FlotsamError(f'"{obj.name}" has no faces, so it has no shape or weight. Fill it, or remove its role.')
    handedness = evaluated.matrix_world.determinant()
    if not abs(handedness) > 0:
        raise FlotsamError(f'"{obj.name}" is scaled to zero along an axis. Give it a scale on all three.')
    triangles, body = mesh_triangles(mesh), owner_of(obj).flotsam.body
    fields = {
        "name": obj.name,
        "vertices": world_positions(obj, local_positions(mesh), matrix) - matrix[:3, 3],
        "triangles": triangles if handedness > 0 else np.ascontiguousarray(triangles[:, ::-1]),
        "position": matrix[:3, 3].copy(),
        "density": body.density,
        "friction": body.friction,
        "restitution": body.restitution,
        "velocity": body.velocity[:],
        **identity_of(obj, stage.cast),
    }
    return Piece(**fields | overrides)
