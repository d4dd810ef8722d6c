"""What an object must be to be simulated. It is checked when a role is given, and again at each reading."""

import math

from bpy.types import Object

from ...core.errors import FlotsamError
from .dependencies import instanced_collection, may_scatter
from .mesh import TYPES_WITH_FACES


def check_scale(obj: Object) -> None:
    matrix = obj.matrix_world.to_3x3()
    lengths = math.prod(column.length for column in matrix.col)
    if not (math.isfinite(lengths) and abs(matrix.determinant()) > 1e-6 * lengths > 0):
        raise FlotsamError(f'"{obj.name}" is scaled to zero along an axis. Give it a scale on all three.')


def check_not_in_rigid_body_world(obj: Object) -> None:
    if obj.rigid_body and obj.rigid_body.type == "ACTIVE":
        raise FlotsamError(
            f'"{obj.name}" is also in Blender\'s Rigid Body World, and only one of the two can move it. '
            "Click Convert Blender Physics, or take it out of that (Object > Rigid Body > Remove)."
        )


def check_can_collide(obj: Object) -> None:
    if not (obj.type in TYPES_WITH_FACES or instanced_collection(obj) or may_scatter(obj)):
        raise FlotsamError(f'"{obj.name}" is not a mesh, a curve, a text or an instance. Deselect it.')
    check_scale(obj)
    if obj.type == "MESH" and not (obj.data.polygons or obj.modifiers or may_scatter(obj)):
        raise FlotsamError(f'"{obj.name}" has no faces to collide with. Fill it with faces first.')
