"""Blender's own exporters, with the options that docs/baking.md gives."""

import bpy
import numpy as np
import pytest
from flotsam.addon.blender import idle_curves
from flotsam.addon.headless import exports
from flotsam.sample_blends.scenes import kit
from observe import hang, shown, torn_sheet
from scipy.spatial import cKDTree

ops = bpy.ops
FRAMES = (1, 5, 11)
GLTF = {"export_animation_mode": "SCENE", "export_anim_scene_split_object": False, "use_renderable": True}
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

    export, options, *_ = EXCHANGES[suffix]
    export(filepath=path, **options)
    assert_plays_as(path, suffix, dict(zip(FRAMES, baked, strict=True)))


@pytest.mark.parametrize("suffix", EXCHANGES)
@pytest.mark.parametrize("stage", [sheet_with_a_run_up, whirlpool])
def test_a_long_bake_survives_export(tmp_path, monkeypatch, stage, suffix):
    monkeypatch.setattr(idle_curves, "FEWEST_KEYS", 5)
    test_a_bake_survives_export(tmp_path, stage, suffix)


def falling_box():
    return kit.make("rigid", kit.box("Box", 1))


@pytest.mark.parametrize(("name", "suffix"), [("gltf", "glb"), ("fbx", "fbx"), ("alembic", "abc"), ("usd", "usdc")])
@pytest.mark.parametrize(("stage", "new"), [(hang, 200), (hang, 50), (falling_box, 300)])
def test_the_commands_exports_follow_time_stretching(tmp_path, scene, stage, new, name, suffix):
    kit.timeline(16)
    scene.render.frame_map_new = new
    obj, path = stage(), tmp_path / f"shot.{suffix}"
    ops.flotsam.bake()
    baked = {frame: shown(obj, frame) for frame in (3, 9, 16)}
    exports.export(name, scene, path)
    assert_plays_as(str(path), suffix, baked)


def assert_plays_as(path, suffix, baked):
    *_, load, options = EXCHANGES[suffix]
    ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    load(filepath=path, **options)
    [imported] = [obj for obj in bpy.context.scene.objects if obj.type == "MESH"]
    for frame, expected in baked.items():
        points = shown(imported, frame)  # in any order, and split in any way
        assert max(cKDTree(points).query(expected)[0].max(), cKDTree(expected).query(points)[0].max()) < 1e-3
