"""A long bake skips its idle curves, and plays as it does without Flotsam."""

import bpy
import numpy as np
import pytest
from flotsam.addon.blender import idle_curves
from flotsam.addon.blender.curves import all_curves, curves_of
from flotsam.sample_blends.scenes import kit
from observe import hang, played, reopened_without_flotsam, shown

FRAMES = (7, -3, 1, 1.25, 19.5, 2, 20, 30, 4.75, 5, 6, 14)


@pytest.fixture
def cloth(monkeypatch):
    monkeypatch.setattr(idle_curves, "FEWEST_KEYS", 5)
    kit.timeline(20)
    made = hang()
    bpy.ops.flotsam.bake()
    played(made, (3, 9))
    return made


@pytest.mark.smoke
def test_only_the_curves_around_the_last_and_the_next_frame_are_evaluated(cloth, scene):
    action, live = cloth.data.shape_keys.animation_data.action, []

    def count(*_):
        live.append(sum(not each.mute for each in all_curves(action.evaluated_get(bpy.context.view_layer.depsgraph))))

    bpy.app.handlers.frame_change_pre.append(count)
    played(cloth, FRAMES)
    bpy.app.handlers.frame_change_pre.remove(count)
    assert max(live) <= 5
    count()
    assert live[-1] == 20 and not any(curve.mute for curve in all_curves(action))


def retime(keys):
    for curve in curves_of(keys):
        for point in curve.keyframe_points:
            point.co.x *= 1.5
    keys.animation_data.action.update_tag()


def cycle(keys):
    list(curves_of(keys))[10].modifiers.new("CYCLES")
    keys.animation_data.action.update_tag()


def push_down(keys):
    animation = keys.animation_data
    animation.nla_tracks.new().strips.new("Later", 6, animation.action)
    animation.action = None


EDITS = {
    "none": lambda keys: None,
    "retimed": retime,
    "in the NLA": push_down,
    "cyclic": cycle,
    "muted": lambda keys: setattr(list(curves_of(keys))[13], "mute", True),
    "value": lambda keys: setattr(keys.key_blocks[17], "value", 0.5),
    "key deleted": lambda keys: bpy.data.objects["Sheet"].shape_key_remove(keys.key_blocks[3]),
    "stretched": lambda keys: setattr(bpy.context.scene.render, "frame_map_new", 250),
    "second layer": lambda keys: bpy.context.scene.view_layers.new("Other"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_it_plays_as_blender_alone_plays_it(tmp_path, cloth, edit):
    EDITS[edit](cloth.data.shape_keys)
    motion = played(cloth, FRAMES)
    with reopened_without_flotsam(tmp_path):
        assert np.array_equal(played(bpy.data.objects["Sheet"], FRAMES), motion)


def test_a_frame_that_is_set_with_no_frame_change_is_right(cloth, scene):
    expected = shown(cloth, 17)
    scene.frame_set(4)
    scene.frame_current = 17
    assert np.array_equal(shown(cloth), expected)


def test_a_pc2_folder_may_be_in_the_home_folder(tmp_path, monkeypatch, scene):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    kit.timeline(3)
    hang()
    scene.flotsam.surface_storage, scene.flotsam.pc2_folder = "PC2", "~/caches"
    bpy.ops.flotsam.bake()
    assert len(list((tmp_path / "caches").glob("*.pc2"))) == 1
