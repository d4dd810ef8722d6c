"""Makes settings last on a library override."""

import uuid
from typing import Any

from bpy.types import Object, PropertyGroup


def keep_settings_of(obj: Object) -> None:
    """Blender saves how an override differs from its original, and drops a group of settings that either one lacks."""
    if (override := obj.override_library) and override.reference:
        groups = _made_groups(obj.flotsam, "flotsam") | _made_groups(override.reference.flotsam, "flotsam")
        for each in [each for each in override.properties if each.rna_path in groups]:
            override.properties.remove(each)


def _made_groups(group: Any, path: str) -> set[str]:
    """Asking for a group makes it. The items of a list are told apart by name, so each gets its own."""
    paths = {path}
    for each in (each for each in group.bl_rna.properties if each.is_runtime):
        value = getattr(group, each.identifier) if each.type in ("POINTER", "COLLECTION") else None
        if isinstance(value, PropertyGroup):
            paths |= _made_groups(value, f"{path}.{each.identifier}")
        elif each.type == "COLLECTION" and not group.id_data.library:
            for item in (item for item in value or () if not item.name):
                item.name = uuid.uuid4().hex
                paths.add(f"{path}.{each.identifier}")
    return paths
