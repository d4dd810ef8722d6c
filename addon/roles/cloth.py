"""The cloth role."""

from bpy.types import Object

from ...core.errors import FlotsamError
from ..stored.preview_modifier import attach_preview, detach_preview
from .role import Role, check_mesh


def _check(obj: Object) -> None:
    check_mesh(obj)
    if not obj.data.edges and not obj.modifiers:
        raise FlotsamError(f'"{obj.name}" has no edges to hold it together. Join its vertices with edges or faces.')


def _give(obj: Object) -> None:
    attach_preview(obj, keeps_source=True)


ROLES = (Role("CLOTH", _check, _give, detach_preview),)
