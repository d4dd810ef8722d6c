"""The roles of a plain rigid body and of an impact."""

import bpy
from bpy.types import Object

from ...core.errors import FlotsamError
from ..properties.boat import is_boat
from ..read.animation import last_move
from ..read.checks import check_not_in_rigid_body_world
from ..stored.preview_modifier import detach_preview
from .boat import unmake_boat
from .role import Role, check_mesh


def _check(obj: Object) -> None:
    check_mesh(obj)
    check_not_in_rigid_body_world(obj)
    if not obj.data.polygons and not obj.modifiers:
        raise FlotsamError(f'"{obj.name}" has no faces, so it has no shape or weight. Fill it with faces first.')


def _give(obj: Object) -> None:
    """An object that has been animated plays its animation to the end, and is then let go."""
    if (last := last_move(obj, bpy.context.scene)) is not None:
        obj.flotsam.rigid.keyframed, obj.flotsam.rigid.release_frame = True, last


def _take(obj: Object) -> None:
    detach_preview(obj)
    if is_boat(obj):
        unmake_boat(obj)


ROLES = (Role("RIGID", _check, _give, _take), Role("IMPACT"))
