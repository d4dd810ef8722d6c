"""The shipped samples open and bake on every Blender, and are what their scripts make."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from flotsam import sample_blends
from flotsam.addon.objects import Cast, is_baked
from flotsam.sample_blends import scenes
from observe import shown

FOLDER = Path(sample_blends.__file__).parent


def roles():
    return {role: len(objects) for role, objects in Cast(bpy.context.scene).by_role.items() if objects}


@pytest.mark.smoke
@pytest.mark.parametrize("name", scenes.names())
def test_a_sample_is_small_and_ready_and_bakes(name):
    file = FOLDER / f"{name}.blend"
    assert file.exists(), "run `python dev.py samples`"
    assert file.stat().st_size < 4e6
    bpy.ops.wm.open_mainfile(filepath=str(file))
    scene = bpy.context.scene
    simulated = Cast(scene).simulated()
    assert scene.camera and any(obj.type == "LIGHT" for obj in scene.objects)
    assert simulated and not any(map(is_baked, simulated))
    assert not bpy.utils.blend_paths(), "it needs another file"

    scene.frame_end = scene.flotsam.start_frame + 2
    assert bpy.ops.flotsam.bake() == {"FINISHED"}
    assert all(map(is_baked, simulated))
    scene.frame_set(scene.frame_end)
    assert all(np.isfinite(shown(obj)).all() for obj in scene.objects if obj.type == "MESH")


def test_the_harbours_car_flies_clear_of_the_quay_and_into_the_water():
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "harbour.blend"))
    bpy.context.scene.frame_end = 65
    bpy.ops.flotsam.bake()
    car = shown(bpy.data.objects["Car"], 65)
    assert car[:, 1].max() < -1 and car[:, 2].min() < 0


@pytest.mark.parametrize("speed", np.linspace(8, 13, 11))
def test_a_heavy_stone_goes_through_the_pane_and_keeps_most_of_its_energy(speed):
    """It has 25 kg, and the shards in its way have 2. All the pane's bonds would take 54 of its 800 J or more."""
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "glass_pane.blend"))
    stone = bpy.data.objects["Stone"]
    stone.flotsam.body.velocity[1] = -speed
    before, after = (shown(stone, frame).mean(axis=0)[1] for frame in (13, 14))
    assert before < 0 and 24 * (before - after) > 0.5**0.5 * speed


@pytest.mark.processes
@pytest.mark.parametrize("name", scenes.names())
def test_a_sample_has_the_roles_that_its_script_gives(name):
    scenes.build(name)
    built = roles()
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / f"{name}.blend"))
    assert roles() == pytest.approx(built, rel=0.05)  # another scipy may cut a sliver more or less
