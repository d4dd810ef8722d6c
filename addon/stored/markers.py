"""Empties that Flotsam hangs on an object, for the artist to move: a centre of mass, a load, a ballast."""

from typing import Literal

import bpy
from bpy.types import Object

from ..blender.datablocks import users_of
from ..blender.digests import custom_properties
from . import notices

MARK = "flotsam_marker"


def add_marker(owner: Object, name: str, shape: Literal["SPHERE", "CUBE"], size: float) -> Object:
    """Its location is in world space, as the owner now stands."""
    marker = bpy.data.objects.new(f"{owner.name} {name}", None)
    marker[MARK] = True
    marker.empty_display_type, marker.empty_display_size, marker.show_in_front = shape, size, True
    marker.parent, marker.matrix_parent_inverse = owner, owner.matrix_world.inverted()
    for collection in owner.users_collection:
        if not collection.library:
            collection.objects.link(marker)
    return marker


def delete_marker(owner: Object, marker: Object | None) -> None:
    """Only an empty that Flotsam made for this owner. Moving it is a setting, but what is built on it is kept."""
    if not (marker and marker.get(MARK) and marker.parent == owner):
        return
    is_used = any(each != owner and each.id_type not in ("SCENE", "COLLECTION") for each in users_of([marker])[marker])
    if is_used or marker.animation_data or marker.constraints or custom_properties(marker):
        notices.note(notices.LEFT, f'"{marker.name}"')
    else:
        bpy.data.objects.remove(marker)
