"""Run by a Blender that has neither numba nor Flotsam: installs the zip, and bakes."""

import importlib
import importlib.util
import os
import sys
from pathlib import Path

import bpy

extension, folder = sys.argv[1], Path(sys.argv[2])
for library in ("numba", "scipy", "manifold3d", "flotsam"):
    assert importlib.util.find_spec(library) is None, f"{library} is here already, so a broken bundle would pass"

bpy.ops.extensions.package_install_files(filepath=extension, repo="user_default", enable_on_install=True)
assert "numba" not in sys.modules, "enabling the extension imported numba"
bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)

# Water, since each extension compiles its own kernels and water's take the least time.
bpy.context.scene.frame_end = 12
bpy.ops.mesh.primitive_grid_add(size=4, x_subdivisions=20, y_subdivisions=20)
pond = bpy.context.object
assert bpy.ops.flotsam.make_water() == bpy.ops.flotsam.add_vortex() == bpy.ops.flotsam.bake() == {"FINISHED"}
assert min(point.co.z for point in pond.data.shape_keys.key_blocks[-1].data) < -0.001

assert importlib.import_module("manifold3d").Manifold.cube((1, 2, 3)).volume() == 6
for library in ("numba", "scipy.spatial", "manifold3d"):
    assert Path(importlib.import_module(library).__file__).is_relative_to(folder)

assert importlib.import_module("bl_ext.user_default.flotsam.addon.ui.command").execute(["--version"]) == 0
(folder / "finished").touch()
os._exit(0)  # see tests/conftest.py
