"""Reads solids as rigid pieces: each with its instances, and a plain body with the meshes parented to it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.errors import FlotsamError
from ...core.rigid.setup import Part, Piece
from ..objects import owner_of, peek
from .checks import check_not_in_rigid_body_world
from .instances import Instance
from .mesh import Shapes, check_in_range, outward, world_positions
from .stage import Stage


def solid_piece(
    obj: Object, stage: Stage, meshes: Sequence[Instance] | None = None, is_wrapped: bool = False, **overrides: Any
) -> Piece:
    """Its frame is at the object's origin, with the world's axes. The overrides are fields of `Piece`.

    `meshes` are all that it is made of; by default its own.
    """
    check_not_in_rigid_body_world(obj)
    evaluated, owner = obj.evaluated_get(stage.depsgraph), owner_of(obj)
    body, rigid = peek(owner, "body"), peek(owner, "rigid")
    matrix = np.array(evaluated.matrix_world)
    meshes = [Instance(Shapes().of_object(evaluated), matrix, None)] if meshes is None else meshes
    meshes = [each for each in meshes if len(each.shape.triangles)]
    if obj.type != "MESH" or not meshes:
        raise FlotsamError(f'"{obj.name}" has no faces, so it has no shape or weight. Fill it, or remove its role.')
    if not abs(evaluated.matrix_world.determinant()) > 0:
        raise FlotsamError(f'"{obj.name}" is scaled to zero along an axis. Give it a scale on all three.')

    position = check_in_range(obj, matrix[:3, 3] * stage.metres)
    parts, vertices, triangles = list[Part](), list[np.ndarray](), list[np.ndarray]()
    first = 0
    for shape, placement, _ in meshes:
        in_frame = placement * stage.metres
        in_frame[:3, 3] -= position
        parts.append(Part(shape.vertices, shape.triangles, in_frame[:3], is_wrapped))
        vertices.append(world_positions(obj, shape.vertices, in_frame))
        triangles.append(outward(shape.triangles, in_frame) + first)
        first += len(shape.vertices)
    fields = {
        "name": obj.name,
        "vertices": np.concatenate(vertices),
        "triangles": np.concatenate(triangles),
        "parts": tuple(parts),
        "position": position,
        "density": body.density,
        "friction": body.friction,
        "restitution": body.restitution,
        "velocity": body.velocity[:],
        "gravity_scale": body.gravity_scale,
        "air_drag": rigid.air_drag,
        "rolling_resistance": rigid.rolling_resistance,
        **stage.identity_of(obj),
    }
    return Piece(**fields | overrides)
