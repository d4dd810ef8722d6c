"""Blender's lengths and the core's."""

from bpy.types import Scene


def metres_in_a_unit(scene: Scene) -> float:
    units = scene.unit_settings
    return units.scale_length if units.system != "NONE" else 1.0
