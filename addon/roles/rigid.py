"""The roles of a plain rigid body and of an impact."""

from bpy.types import Object

from ...core.errors import FlotsamError
from ..curves import curves_of
from .role import Role, check_mesh


def check_not_in_rigid_body_world(obj: Object) -> None:
    if obj.rigid_body:
        raise FlotsamError(
            f'"{obj.name}" is also in Blender\'s Rigid Body World, and only one of the two can move it. '
            "Take it out of that (Object > Rigid Body > Remove)."
        )


def _check(obj: Object) -> None:
    check_mesh(obj)
    check_not_in_rigid_body_world(obj)
    if not obj.data.polygons and not obj.modifiers:
        raise FlotsamError(f'"{obj.name}" has no faces, so it has no shape or weight. Fill it with faces first.')


def last_keyed_move(obj: Object) -> int | None:
    """The frame of its last location or rotation key, if its keys move it."""
    moves = [each for each in curves_of(obj) if each.data_path.startswith(("location", "rotation_"))]
    return max((round(each.range()[1]) for each in moves if len(each.keyframe_points) > 1), default=None)


def _give(obj: Object) -> None:
    """An object that has been animated plays its keys to their end, and is then let go."""
    if (last := last_keyed_move(obj)) is not None:
        obj.flotsam.rigid.keyframed, obj.flotsam.rigid.release_frame = True, last


ROLES = (Role("RIGID", _check, _give), Role("IMPACT"))
