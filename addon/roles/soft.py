"""The soft body role."""

from bpy.types import Object

from ...core.errors import FlotsamError
from ..stored.preview_modifier import attach_preview, detach_preview
from .role import Role, check_mesh


def _check(obj: Object) -> None:
    check_mesh(obj)
    if not obj.modifiers and not (obj.data.polygons and min(obj.dimensions[:]) > 1e-4 * max(obj.dimensions[:])):
        raise FlotsamError(f'"{obj.name}" is flat, so it cannot be a soft body. Solidify it, or make it cloth.')


ROLES = (Role("SOFT", _check, lambda obj: attach_preview(obj, keeps_source=True), detach_preview),)
