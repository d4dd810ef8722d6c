"""The cloth role."""

from collections.abc import Sequence

from bpy.types import Context, Object

from ...core.errors import FlotsamError
from ..stored.preview_modifier import attach_preview, detach_preview
from .role import Role, check_free_for, check_mesh, existing, give_role
from .rope import check_curve, give_back_curve, rope_along


def _check(obj: Object) -> None:
    if obj.type == "CURVE":
        check_curve(obj)
        return
    check_mesh(obj)
    if not obj.data.edges and not obj.modifiers:
        raise FlotsamError(f'"{obj.name}" has no edges to hold it together. Join its vertices with edges or faces.')


def _give(obj: Object) -> None:
    attach_preview(obj, keeps_source=True)


def _take(obj: Object) -> None:
    detach_preview(obj)
    if obj.flotsam.cloth.curve:
        give_back_curve(obj)


def make_cloths(context: Context, objects: Sequence[Object]) -> list[Object]:
    """All or none. Returns them, with a new rope in place of each curve."""
    for obj in objects:
        check_free_for(obj, "CLOTH")
        _check(obj)
    cloths: list[Object] = []
    try:
        for obj in objects:
            cloths.append(rope_along(context, obj) if obj.type == "CURVE" else obj)
        give_role(context.scene, cloths, "CLOTH")
    except BaseException:
        for rope in existing([each for each in cloths if each not in objects]):
            give_back_curve(rope)
        raise
    return cloths


ROLES = (Role("CLOTH", _check, _give, _take),)
