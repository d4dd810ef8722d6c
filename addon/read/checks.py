"""What an object must be to be simulated. It is checked when a role is given, and again at each reading."""

import math

from bpy.types import Object

from ...core.errors import FlotsamError


def check_scale(obj: Object) -> None:
    matrix = obj.matrix_world.to_3x3()
    lengths = math.prod(column.length for column in matrix.col)
    if not (math.isfinite(lengths) and abs(matrix.determinant()) > 1e-6 * lengths > 0):
        raise FlotsamError(f'"{obj.name}" is scaled to zero along an axis. Give it a scale on all three.')


def check_not_in_rigid_body_world(obj: Object) -> None:
    if obj.rigid_body:
        raise FlotsamError(
            f'"{obj.name}" is also in Blender\'s Rigid Body World, and only one of the two can move it. '
            "Take it out of that (Object > Rigid Body > Remove)."
        )
