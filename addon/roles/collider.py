"""The collider role."""

from bpy.types import Object

from ...core.errors import FlotsamError
from .role import Role, check_mesh


def _check(obj: Object) -> None:
    check_mesh(obj)
    if not obj.data.polygons and not obj.modifiers:
        raise FlotsamError(f'"{obj.name}" has no faces to collide with. Fill it with faces first.')


ROLES = (Role("COLLIDER", _check),)
