"""Blender's own exporters, with the options that docs/baking.md gives."""

import bpy
import numpy as np
import pytest
from flotsam.sample_blends.scenes import kit
from observe import hang, shown, torn_sheet
from scipy.spatial import cKDTree

ops = bpy.ops
FRAMES = (1, 5, 11)
GLTF = {"export_animation_mode": "ACTIVE_ACTIONS", "export_frame_range": True, "use_renderable": True}
FBX = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False, "use_mesh_modifiers": False}
AT_ONCE = {"as_background_job": False}
EXCHANGES = {
    "glb": (ops.export_scene.gltf, GLTF, ops.import_scene.gltf, {}),
    "fbx": (ops.export_scene.fbx, FBX, ops.import_scene.fbx, {"anim_offset": 0}),
    "abc": (ops.wm.alembic_export, AT_ONCE, ops.wm.alembic_import, AT_ONCE),
    "usdc": (ops.wm.usd_export, {"export_animation": True, "export_shapekeys": False}, ops.wm.usd_import, {}),
}


def sheet_with_a_run_up():
    bpy.context.scene.flotsam.start_frame = -4
    return hang()


def whirlpool():
    pond = kit.make("water", kit.grid("Pond", 20, 4))
    kit.keyframes(kit.add("vortex", (0, 0, 0)).flotsam.vortex, "speed", {1: 0, 12: 1.5})
    return pond


@pytest.mark.parametrize("suffix", EXCHANGES)
@pytest.mark.parametrize("stage", [hang, sheet_with_a_run_up, torn_sheet, whirlpool])
def test_a_bake_survives_export(tmp_path, stage, suffix):
    kit.timeline(12)
    surface, path = stage(), str(tmp_path / f"shot.{suffix}")
    ops.flotsam.bake()
    baked = [shown(surface, frame) for frame in FRAMES]
    assert (len(baked[-1]) > len(baked[0])) == (stage is torn_sheet)
    assert np.ptp(baked[-1][:, 2]) > np.ptp(baked[0][:, 2]) + 0.01

    export, export_options, load, load_options = EXCHANGES[suffix]
    export(filepath=path, **export_options)
    ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    load(filepath=path, **load_options)
    [imported] = [obj for obj in bpy.context.scene.objects if obj.type == "MESH"]
    for frame, expected in zip(FRAMES, baked, strict=True):
        points = shown(imported, frame)  # in any order, and split in any way
        assert max(cKDTree(points).query(expected)[0].max(), cKDTree(expected).query(points)[0].max()) < 1e-3
