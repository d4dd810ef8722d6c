"""Run by a Blender that has neither numba nor Flotsam: installs the zip, and bakes."""

import importlib
import importlib.util
import sys
from pathlib import Path

import bpy

extension, folder = sys.argv[1], Path(sys.argv[2])
for library in ("numba", "scipy", "manifold3d", "flotsam"):
    assert importlib.util.find_spec(library) is None, f"{library} is here already, so a broken bundle would pass"

bpy.ops.extensions.package_install_files(filepath=extension, repo="user_default", enable_on_install=True)
assert "numba" not in sys.modules, "enabling the extension imported numba"
bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)

scene = bpy.context.scene
scene.frame_end = 13
bpy.ops.mesh.primitive_grid_add(location=(0, 0, 3))
sheet = bpy.context.object
assert bpy.ops.flotsam.make_cloth() == {"FINISHED"}
assert bpy.ops.flotsam.bake() == {"FINISHED"}
scene.frame_set(13)
fallen = sheet.evaluated_get(bpy.context.evaluated_depsgraph_get())
assert sheet.data.shape_keys and (fallen.matrix_world @ fallen.data.vertices[0].co).z < 2.9

# Cutting needs the other two bundled libraries.
bpy.ops.mesh.primitive_monkey_add()
assert bpy.ops.flotsam.fracture(chunks=5, levels=1) == {"FINISHED"}
for library in ("numba", "scipy.spatial", "manifold3d"):
    assert Path(importlib.import_module(library).__file__).is_relative_to(folder)

assert importlib.import_module("bl_ext.user_default.flotsam.addon.ui.command").execute(["--version"]) == 0
(folder / "finished").touch()
