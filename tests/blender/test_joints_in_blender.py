"""Joints, from the scene to the bake."""

import json

import bpy
import numpy as np
import pytest
from flotsam.addon.session import session_of
from flotsam.addon.ui import joint_overlay
from flotsam.sample_blends.scenes import kit
from observe import played, shown

ops = bpy.ops.flotsam


def weight(at=(0, 0, 2)):
    """100 kg."""
    return kit.make("rigid", kit.box("Weight", (0.5, 0.5, 0.4), at), density=1000)


def centre(obj, frame):
    return shown(obj, frame).mean(axis=0)


@pytest.mark.smoke
def test_a_keyed_motor_plays_as_it_bakes_and_follows_an_edit_of_its_keys(scene):
    kit.timeline(25)
    lift = weight()
    joint = kit.joint("SLIDER", None, lift, (0, 0, 2), use_motor=True, motor_strength=1e5).flotsam.joint
    kit.keyframes(joint, "motor_speed", {1: 0, 25: 2}, linear=True)
    assert centre(lift, 25)[2] == pytest.approx(3, abs=0.02)
    kit.keyframes(joint, "motor_speed", {25: 4}, linear=True)
    live = played(lift, (10, 25))
    assert live[-1].mean(axis=0)[2] == pytest.approx(4, abs=0.04)
    ops.bake()
    assert np.allclose(played(lift, (10, 25)), live, atol=1e-4)


def test_a_motor_that_is_keyed_off_lets_go():
    lift = weight()
    joint = kit.joint("SLIDER", None, lift, (0, 0, 2), motor_speed=0, motor_strength=1e5).flotsam.joint
    kit.keyframes(joint, "use_motor", {1: True, 12: False})
    assert centre(lift, 11)[2] == pytest.approx(2, abs=0.01) and centre(lift, 24)[2] < 1


@pytest.mark.parametrize("metres", [1, 0.5])
def test_a_spring_sags_by_weight_over_stiffness(scene, metres):
    scene.unit_settings.scale_length, scene.gravity = metres, (0, 0, -10 / metres)
    hung = weight()
    kit.joint("SPRING", None, hung, (0, 0, 4), stiffness=5000, damping=800)
    assert (2 - centre(hung, 60)[2]) * metres == pytest.approx(1000 * metres**3 / 5000, rel=0.02)


def test_a_rope_has_its_slack_and_its_far_end():
    hung = weight()
    bpy.ops.object.empty_add(location=(0, 0, 2.2))
    kit.joint("ROPE", None, hung, (0, 0, 4), far_end=bpy.context.object, slack=0.3)
    assert centre(hung, 48)[2] == pytest.approx(1.7, abs=0.01)


def test_a_joint_follows_an_animated_collider_and_a_baked_body():
    kit.timeline(24)
    hook = kit.make("collider", kit.box("Hook", 0.2, (0, 0, 3)))
    kit.keyframes(hook, "location", {1: (0, 0, 3), 20: (1, 0, 4)})
    upper, lower = weight(), weight((0, 0, 1))
    kit.joint("FIXED", hook, upper, (0, 0, 2.9))
    kit.joint("FIXED", upper, lower, (0, 0, 1.5))
    assert centre(lower, 24) == pytest.approx((1, 0, 2), abs=0.01)
    kit.select(upper)
    ops.bake(scope="SELECTED")
    assert centre(lower, 24) == pytest.approx((1, 0, 2), abs=0.01)


def test_a_break_is_an_event_with_a_marker_and_leaves_the_overlay(scene, tmp_path):
    kit.timeline(24)
    kit.joint("ROPE", None, weight(), (0, 0, 4), slack=0.5, break_force=2000)
    scene.flotsam.effects.use_markers = True
    scene.frame_set(5)
    assert joint_overlay.shapes(bpy.context)
    scene.frame_set(20)
    assert not joint_overlay.shapes(bpy.context)
    ops.bake()
    ops.export_events(filepath=str(tmp_path / "events.json"))
    [event] = [each for each in json.loads((tmp_path / "events.json").read_text())["events"] if each["kind"] == "BREAK"]
    assert event["time"] == pytest.approx((2 * 0.5 / 9.81) ** 0.5, abs=0.03)
    assert [marker.frame for marker in scene.timeline_markers] == [pytest.approx(9, abs=1)]


def test_limits_that_the_start_pose_breaks_are_widened_and_named(scene):
    lift = weight()
    kit.joint("SLIDER", None, lift, (0, 0, 2), use_limits=True, lower=0.5, upper=3)
    heights = played(lift, range(1, 49)).mean(axis=1)[:, 2]
    assert heights == pytest.approx(2, abs=0.001)
    assert any('"Joint"' in warning for warning in session_of(scene).warnings())


def test_contradicting_joints_stay_calm():
    lift = weight()
    for speed in (1, -1):
        kit.joint("SLIDER", None, lift, (0, 0, 2), use_motor=True, motor_speed=speed, motor_strength=1e5)
    kit.joint("FIXED", None, lift, (1, 0, 2))
    assert np.abs(played(lift, range(1, 25)).mean(axis=1) - (0, 0, 2)).max() < 0.01


def test_a_motor_stalls_against_a_wall():
    ram = weight()
    kit.make("collider", kit.box("Wall", (0.2, 4, 4), (0.85, 0, 2)))
    kit.joint("SLIDER", None, ram, (0, 0, 2), (1, 0, 0), use_motor=True, motor_speed=2, motor_strength=2e4)
    places = played(ram, range(20, 37)).mean(axis=1)[:, 0]
    assert places == pytest.approx(0.5, abs=0.01) and np.ptp(places) < 1e-3
