"""One module for each sample, with `build() -> None`, which fills an empty scene. `kit` has what they share."""

import importlib
import pkgutil

import bpy


def names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg)


def build(name: str) -> bpy.types.Scene:
    """Replaces the open file with the sample, unbaked and at its first frame."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    importlib.import_module(f".{name}", __name__).build()
    scene = bpy.context.scene
    scene.frame_set(scene.frame_start)
    return scene
