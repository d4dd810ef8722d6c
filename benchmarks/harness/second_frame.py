"""A script for a bare Blender: prints the seconds from opening the harbour sample to its second frame.

It installs the zip that it is given. Otherwise Flotsam is an extension in BLENDER_USER_RESOURCES, or on Python's path.
"""

import importlib
import os
import sys
import time
from pathlib import Path

import bpy


def main(extension: str = "") -> None:
    name = "bl_ext.user_default.flotsam" if "BLENDER_USER_RESOURCES" in os.environ else "flotsam"
    if extension:
        bpy.ops.extensions.package_install_files(filepath=extension, repo="user_default", enable_on_install=True)
    elif name == "flotsam":
        importlib.import_module(name).register()
    else:
        bpy.ops.preferences.addon_enable(module=name)
    began = time.perf_counter(), time.process_time()
    bpy.ops.wm.open_mainfile(filepath=str(Path(sys.modules[name].__path__[0], "sample_blends", "harbour.blend")))
    scene = bpy.context.scene
    scene.frame_set(scene.frame_start + 1)
    assert sys.modules[f"{name}.addon.session"].session_of(scene).frames_ready() >= 2
    print("Seconds:", time.perf_counter() - began[0], "CPU:", time.process_time() - began[1], flush=True)
    os._exit(0)  # before 5.0, the bpy module can crash as Python shuts down


if __name__ == "__main__":
    main(*sys.argv[1:])
