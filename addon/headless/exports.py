"""Exports a baked scene: its events, or its motion by Blender's own exporters, set so that the motion survives."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import LayerCollection, Object, Scene

from ...core.errors import FlotsamError
from ..effects.files import export_events
from ..objects import SURFACE_ROLES, Cast

_LABELS = {"alembic": "Alembic", "usd": "USD", "gltf": "glTF", "fbx": "FBX"}
_OPERATORS = {
    "alembic": "wm.alembic_export",
    "usd": "wm.usd_export",
    "gltf": "export_scene.gltf",
    "fbx": "export_scene.fbx",
}
# Options that a Blender does not have are left out.
_OPTIONS: dict[str, dict[str, Any]] = {
    "alembic": {"as_background_job": False},
    # Points at each frame, not hundreds of blend shapes; and textures stay where they are.
    "usd": {
        "export_animation": True,
        "export_shapekeys": False,
        "export_textures": False,
        "export_textures_mode": "KEEP",
    },
    "gltf": {
        "export_format": "GLB",
        # The other modes take an action's range for frames of the timeline, which is wrong under Time Stretching.
        "export_animation_mode": "SCENE",
        "export_anim_scene_split_object": False,
        "export_frame_range": True,
        "use_active_scene": True,
        "use_renderable": True,
    },
    "fbx": {
        "bake_anim_use_all_actions": False,
        "bake_anim_use_nla_strips": False,
        "bake_anim_simplify_factor": 0.0,
        "use_mesh_modifiers": False,  # applying them would drop the shape keys
        "use_selection": True,
    },
}


def check(name: str, scene: Scene) -> None:
    """Refuses now what would otherwise fail after the simulation."""
    cast = Cast(scene)
    if name == "events":
        if not cast.solids():
            raise FlotsamError(f'The scene "{scene.name}" has no solids, so there are no events to export.')
        return
    try:
        _operator(name).get_rna_type()
    except KeyError:
        raise FlotsamError(f"Blender {bpy.app.version_string} here has no {_LABELS[name]} exporter.") from None
    has_surfaces = any(cast.by_role[role] for role in SURFACE_ROLES)
    if name in ("gltf", "fbx") and has_surfaces and scene.flotsam.surface_storage == "PC2":
        raise FlotsamError(
            f"{_LABELS[name]} cannot hold a PC2 bake. Export Alembic or USD, or use --storage shape-keys."
        )


def export(name: str, scene: Scene, path: Path) -> None:
    if name == "events":
        export_events(scene, path)
        return
    operator = _operator(name)
    known = operator.get_rna_type().properties.keys()
    options = _OPTIONS[name] | {"start": scene.frame_start, "end": scene.frame_end}
    try:
        # FBX can leave out what does not render, such as the source of a fracture, only by its selection.
        with bpy.context.temp_override(selected_objects=list(_rendered(bpy.context.view_layer.layer_collection))):
            outcome = operator(filepath=str(path), **{key: value for key, value in options.items() if key in known})
    except RuntimeError as error:
        lines = [line for line in str(error).strip().splitlines() if not line.startswith("Location:")]
        raise FlotsamError(f"The {_LABELS[name]} export failed: {lines[-1]}") from error
    if outcome != {"FINISHED"} or not path.exists():
        raise FlotsamError(f"The {_LABELS[name]} export wrote nothing. Is there space in {path.parent}?")


def _rendered(layer: LayerCollection) -> dict[Object, None]:
    """In order, and each once."""
    if layer.exclude or layer.collection.hide_render:
        return {}
    found = dict.fromkeys(obj for obj in layer.collection.objects if not obj.hide_render)
    for child in layer.children:
        found |= _rendered(child)
    return found


def _operator(name: str) -> Any:
    module, function = _OPERATORS[name].split(".")
    return getattr(getattr(bpy.ops, module), function)
