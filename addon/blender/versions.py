"""What differs between the supported Blenders. Actions are in `curves`, and nodes in `nodes` and `materials`."""

from typing import Any

import bpy
from bpy.types import Modifier, Scene

HAS_FREE_NORMALS = bpy.app.version >= (4, 5)  # custom normals can be stored as plain vectors
PATH_OPTIONS: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
COPIES_OLD_SETTINGS = bpy.app.version >= (5, 0)  # it also loads an older file's settings as a custom property


def still_image_settings() -> dict[str, str]:
    """What must be set before a render's file format can be an image's."""
    return {"media_type": "IMAGE"} if bpy.app.version >= (5, 0) else {}


def node_input_values(modifier: Modifier) -> list[Any]:
    """Of a Geometry Nodes modifier."""
    if not hasattr(modifier, "properties"):  # before Blender 5.2
        return list(modifier.values())
    inputs = modifier.properties.inputs if modifier.node_group else None
    names = inputs.bl_rna.properties.keys() if inputs else ()
    return [getattr(getattr(inputs, name), "value", None) for name in names]


def strips_of(scene: Scene) -> Any:
    editor = scene.sequence_editor
    return () if editor is None else editor.strips if bpy.app.version >= (4, 4) else editor.sequences


def strip_start(strip: Any) -> Any:
    return strip.left_handle if hasattr(strip, "left_handle") else strip.frame_final_start


def is_selected(pose_bone: Any) -> bool:
    return bool((pose_bone if hasattr(pose_bone, "select") else pose_bone.bone).select)
