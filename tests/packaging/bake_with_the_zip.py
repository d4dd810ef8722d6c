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
package, search_path = sys.modules["bl_ext.user_default.flotsam"], list(sys.path)
home = Path(package.__file__).parent

if (home / "kernels").exists():
    compiler = importlib.import_module(f"{package.__name__}.addon.compiler")
    assert compiler.is_ready(compiler.DOMAIN_OF_ROLE) and compiler.seconds_compiling() is None

bpy.ops.wm.open_mainfile(filepath=str(home / "sample_blends" / "harbour.blend"))
bpy.context.scene.frame_end = 3
assert bpy.ops.flotsam.bake() == {"FINISHED"}

bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
bpy.context.scene.frame_end = 12
bpy.ops.mesh.primitive_grid_add(size=4, x_subdivisions=20, y_subdivisions=20)
pond = bpy.context.object
assert bpy.ops.flotsam.make_water() == bpy.ops.flotsam.add_vortex() == bpy.ops.flotsam.bake() == {"FINISHED"}
assert min(point.co.z for point in pond.data.shape_keys.key_blocks[-1].data) < -0.001

bpy.ops.mesh.primitive_cube_add(location=(0, 0, 5))
assert bpy.ops.flotsam.fracture() == {"FINISHED"}  # on Windows, this needs manifold3d's DLLs
for library in ("numba", "scipy.spatial", "manifold3d"):
    assert Path(sys.modules[library].__file__).is_relative_to(folder)

assert importlib.import_module(f"{package.__name__}.addon.ui.command").execute(["--version"]) == 0
assert sys.path == search_path and "flotsam" not in sys.modules
(folder / "finished").touch()
os._exit(0)  # see tests/conftest.py
