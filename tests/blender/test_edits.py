"""After an edit, playback shows what a fresh start would. Each case sets a scene, and returns its hero and the edit."""

import bpy
import numpy as np
import pytest
from flotsam.addon import playback
from flotsam.addon.blender.curves import curves_of
from flotsam.addon.session import session_of
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.cars import car
from observe import hang, played, shown


def last_key(data):
    return list(curves_of(data))[-1].keyframe_points[-1]


def keyed_car():
    kit.ground()
    chassis = car()
    kit.keyframes(chassis.flotsam.vehicle, "throttle", {1: 1, 3: 1})
    return chassis


def a_key_of_the_throttle(scene):
    chassis = keyed_car()
    return chassis, lambda: setattr(last_key(chassis), "co", (3, 0))


def a_muted_curve(scene):
    cloth = hang()
    kit.keyframes(cloth.flotsam.cloth, "pin_strength", {1: 1, 4: 0, 8: 0, 9: 1})
    return cloth, lambda: setattr(next(curves_of(cloth)), "mute", True)


def all_keys_cleared(scene):
    chassis = keyed_car()
    kit.keyframes(chassis.flotsam.vehicle, "throttle", {1: 0, 6: 0, 8: 1})
    return chassis, lambda: (chassis.animation_data_clear(), chassis.update_tag())  # as docs/scripting.md asks


def a_key_of_the_wind(scene):
    wind = kit.wind(1)
    kit.keyframes(wind.field, "strength", {1: 1, 5: 1})
    return hang(), lambda: setattr(last_key(wind), "co", (5, 12))


def the_controller_of_a_driven_throttle(scene):
    kit.ground()
    chassis, pedal = car(), kit.box("Pedal", 0.1, (0, 0, 9))
    driver = chassis.flotsam.vehicle.driver_add("throttle").driver
    target = driver.variables.new().targets[0]
    driver.type, target.id, target.data_path = "SUM", pedal, "location.x"
    return chassis, lambda: setattr(pedal, "location", (1, 0, 9))


def gravity_in_a_scene_with_other_keys(scene):
    kit.keyframes(scene, "audio_volume", {1: 0, 5: 1})
    return hang(), lambda: setattr(scene, "gravity", (0, 0, 3))


def a_key_of_gravity(scene):
    kit.keyframes(scene, "gravity", {1: (0, 0, -9), 5: (0, 0, -9)})
    return hang(), lambda: setattr(last_key(scene), "co", (5, 9))


def new_trim(scene):
    chassis, ram = keyed_car(), kit.box("Ram", (1, 1, 0.4), (0, -2.25, 0.6))
    kit.make("collider", kit.box("Wall", (9, 1, 3), (0, -3.3, 1)))
    return chassis, lambda: setattr(ram, "parent", chassis)


@pytest.mark.parametrize("by_hand", [True, False], ids=["by hand", "by script"])
@pytest.mark.parametrize(
    "case",
    [
        a_key_of_the_throttle,
        a_muted_curve,
        all_keys_cleared,
        a_key_of_the_wind,
        the_controller_of_a_driven_throttle,
        gravity_in_a_scene_with_other_keys,
        a_key_of_gravity,
        new_trim,
    ],
)
def test_an_edit_is_noticed(scene, case, by_hand):
    hero, edit = case(scene)
    before = shown(hero, 11)
    scene.frame_set(10)
    edit()
    if by_hand:  # the window evaluates the scene after each edit
        bpy.context.view_layer.update()
    after = shown(hero, 11)
    playback.forget_everything()
    assert np.array_equal(after, shown(hero, 11)) and not np.allclose(after, before, atol=1e-4)


def test_selecting_and_moving_the_camera_are_no_edits(scene):
    chassis, camera = keyed_car(), kit.camera((5, 5, 5), (0, 0, 0))
    kit.parent(chassis, camera)
    scene.frame_set(5)
    for obj in (camera, chassis):
        kit.select(obj)
    camera.location.x += 1
    bpy.context.view_layer.update()
    assert not session_of(scene).needs_reading


def test_a_new_light_is_no_edit_to_a_bake_or_a_moving_collider(scene):
    """It makes Blender list every object as updated."""
    kit.timeline(6)
    kit.make("rigid", kit.box("Crate", 1, (5, 0, 0)))
    bpy.ops.flotsam.bake()
    kit.keyframes(kit.make("collider", kit.ball("Ball", 0.2)), "location", {1: (0, 0, 0), 6: (1, 0, 0)})
    hang()
    scene.frame_set(5)
    bpy.ops.object.light_add()
    assert not session_of(scene).needs_reading


def test_keys_set_in_the_panel_at_another_unit_scale_play_without_being_edits(scene):
    """There the panel shows a twin of each setting that has a unit."""
    scene.unit_settings.scale_length = 1.1
    kit.ground()
    chassis, motions = car(control="DRIVER"), []
    for name in ("speed", "speed_si"):
        chassis.animation_data_clear()
        kit.keyframes(chassis.flotsam.vehicle, name, {1: 0, 8: 0.9}, linear=True)
        scene.frame_set(1)
        shot = session_of(scene).shot
        motions.append(played(chassis, range(1, 12)))
        assert session_of(scene).shot is shot
    assert np.array_equal(*motions) and np.ptp(motions[0][:, 0, 1]) > 0.01
    chassis.flotsam.vehicle.mass_si = 900
    assert chassis.flotsam.vehicle.mass == 900 and session_of(scene).needs_reading
