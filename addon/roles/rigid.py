"""The roles of a plain rigid body and of an impact."""

from bpy.types import Object

from ...core.errors import FlotsamError
from ..read.checks import check_not_in_rigid_body_world
from ..read.motion import last_keyed_move
from .role import Role, check_mesh


def _check(obj: Object) -> None:
    check_mesh(obj)
    check_not_in_rigid_body_world(obj)
    if not obj.data.polygons and not obj.modifiers:
        raise FlotsamError(f'"{obj.name}" has no faces, so it has no shape or weight. Fill it with faces first.')


def _give(obj: Object) -> None:
    """An object that has been animated plays its keys to their end, and is then let go."""
    if (last := last_keyed_move(obj)) is not None:
        obj.flotsam.rigid.keyframed, obj.flotsam.rigid.release_frame = True, last


ROLES = (Role("RIGID", _check, _give), Role("IMPACT"))
