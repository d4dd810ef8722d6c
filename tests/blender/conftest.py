import bpy
import flotsam
import pytest


@pytest.fixture(autouse=True)
def scene():
    """An empty file, with Flotsam enabled."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    flotsam.register()
    yield bpy.context.scene
    flotsam.unregister()
