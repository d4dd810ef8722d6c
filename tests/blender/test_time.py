"""The time scale, and Blender's Time Stretching."""

import bpy
import numpy as np
import pytest
from flotsam.addon.blender.curves import curves_of
from flotsam.addon.session import session_of
from flotsam.sample_blends.scenes import kit
from observe import hang, inventory, played, shown


def stone():
    return kit.make("rigid", kit.box("Stone", 1, (0, 0, 50)), density=7800)


def drop(obj, frame):
    return 50 - shown(obj, frame)[:, 2].mean()


@pytest.mark.parametrize("is_baked", [False, True], ids=["live", "baked"])
def test_simulated_time_is_the_integral_of_the_time_scale(scene, is_baked):
    kit.timeline(49)
    falling = stone()
    kit.keyframes(scene.flotsam, "time_scale", {1: 0.2, 25: 1.8}, linear=True)
    if is_baked:
        bpy.ops.flotsam.bake()
    for frame, seconds in ((25, 1.0), (49, 2.8)):
        assert drop(falling, frame) == pytest.approx(9.81 * seconds**2 / 2, rel=0.02)


def test_a_driver_sets_the_time_scale(scene):
    falling = stone()
    scene.driver_add("flotsam.time_scale").driver.expression = "0.5 if frame < 25 else 1"
    assert drop(falling, 37) == pytest.approx(9.81 / 2, rel=0.02)


def test_a_time_scale_of_zero_freezes_everything_and_keeps_its_speed(scene):
    falling, cloth = stone(), hang()
    pond = kit.make("water", kit.grid("Pond", 17, 4, (20, 0, 0)))
    kit.make("rigid", kit.box("Crate", 0.5, (20, 0, 0.3)), density=500)
    unpaused = [shown(obj, 15) for obj in (falling, cloth, pond)]
    kit.keyframes(scene.flotsam, "time_scale", {1: 1.0, 10: 0.0, 20: 1.0})
    for key in next(curves_of(scene)).keyframe_points:
        key.interpolation = "CONSTANT"
    for obj, expected in zip((falling, cloth, pond), unpaused, strict=True):
        assert not np.ptp(played(obj, (10, 14.5, 20)), axis=0).any()
        assert np.array_equal(shown(obj, 25), expected)


def test_a_negative_time_scale_is_refused(scene):
    kit.timeline(12)
    stone()
    kit.keyframes(scene.flotsam, "time_scale", {1: 1.0, 10: 1.0}, linear=True)
    next(curves_of(scene)).keyframe_points[1].co.y = -1
    before = inventory()
    with pytest.raises(RuntimeError, match="Time Scale .* is negative before frame 6"):
        bpy.ops.flotsam.bake()
    assert inventory() == before
    scene.frame_set(12)
    assert "cannot run backwards" in session_of(scene).error


@pytest.mark.parametrize("is_baked", [False, True], ids=["live", "baked"])
def test_time_stretching_simulates_each_frame_that_it_shows(scene, is_baked):
    """A ball meets the floor and leaves it again between two animation frames."""
    kit.timeline(30)
    scene.render.frame_map_old, scene.render.frame_map_new = 10, 100
    kit.make("collider", kit.grid("Floor", 2, 10), restitution=1)
    ball = kit.make("rigid", kit.ball("Ball", 0.1, (0, 0, 0.6)), velocity=(0, 0, -24), restitution=1)
    if is_baked:
        bpy.ops.flotsam.bake()
    heights = played(ball, range(10, 21))[:, :, 2].min(axis=1)
    assert heights[:5] == pytest.approx(0.5 - 0.1 * np.arange(5), abs=0.01)
    assert -0.01 < heights.min() < 0.06 and heights[-1] > 0.3
