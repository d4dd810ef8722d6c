"""Plain rigid bodies, and the pose writer that all solids share."""

import bpy
import numpy as np
import pytest
from flotsam.addon.blender.curves import curves_of
from flotsam.addon.session import session_of
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.shapes import link
from observe import inventory, played, reopened_without_flotsam, shown
from scipy.spatial.transform import Rotation

FRAMES = (1, 4, 9, 13)
CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")


def own_values(obj):
    deltas = obj.delta_location[:], obj.delta_rotation_euler[:], obj.delta_rotation_quaternion[:]
    return [getattr(obj, name)[:] for name in CHANNELS], deltas, obj.rotation_mode


def thrown(cube):
    """Makes a cube tumble through the air. Returns where its vertices must be at FRAMES."""
    kit.timeline(13)
    bpy.context.scene.use_gravity = False
    start, metres = shown(cube), bpy.context.scene.unit_settings.scale_length
    kit.make("rigid", cube, keyframed=False, velocity=(1, 2, 3), spin=(0.5, 1.0, -2.0), air_drag=0)
    middle, times = start.mean(axis=0), (np.array(FRAMES) - 1) / 24
    turns = [Rotation.from_rotvec(np.array([0.5, 1.0, -2.0]) * time) for time in times]
    return np.array(
        [r.apply(start - middle) + middle + np.array([1, 2, 3]) * t / metres for r, t in zip(turns, times, strict=True)]
    )


def assert_flies_in_preview_and_bake(cube):
    expected, before = thrown(cube), own_values(cube)
    assert played(cube, FRAMES) == pytest.approx(expected, abs=2e-3)
    bpy.ops.flotsam.bake()
    assert played(cube, FRAMES) == pytest.approx(expected, abs=2e-3)
    bpy.ops.flotsam.free_bake()
    kit.select(cube)
    bpy.ops.flotsam.remove()
    bpy.context.scene.frame_set(1)
    assert own_values(cube) == before


@pytest.mark.smoke
@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "YXZ", "QUATERNION", "AXIS_ANGLE"])
def test_every_rotation_mode_moves_alike(mode):
    cube = kit.box("Cube", 1, (1, 2, 3), (0.3, 7.0, -0.5))
    cube.rotation_mode = mode
    assert_flies_in_preview_and_bake(cube)


def test_mirrored_scale_deltas_and_unit_scale_are_kept(scene):
    scene.unit_settings.scale_length = 0.5
    cube = kit.reshape(kit.box("Cube", (1, 2, 4), (1, 2, 3), (0.3, 0.2, 0.1)), lambda points: points + (0.5, 0, 1))
    cube.scale, cube.delta_location, cube.delta_rotation_euler = (-2, 1, 0.5), (0, 1, 0), (0.4, 0, 0)
    assert_flies_in_preview_and_bake(cube)


def test_a_moving_parent_does_not_drag_a_body_along():
    cube, parent = kit.box("Cube", 1, (1, 0, 0)), link("Parent", None)
    parent.scale, cube.parent = (2, 2, 2), parent
    kit.keyframes(parent, "rotation_euler", {1: (0, 0, 0.5), 13: (1, 0, 2)})
    assert_flies_in_preview_and_bake(cube)


def test_a_simulated_parent_does_not_either():
    cube, between, parent = kit.box("Cube", 1, (5, 0, 0)), link("Link", None, (1, 1, 1)), kit.box("Parent", 1)
    kit.parent(parent, between)
    kit.parent(between, cube)
    kit.make("rigid", parent, velocity=(-3, 0, 0), spin=(0, 2, 0))
    assert_flies_in_preview_and_bake(cube)


def test_constraints_and_drivers_give_way_and_come_back():
    cube = kit.box("Cube", 1)
    constraint = cube.constraints.new("COPY_LOCATION")
    constraint.target = link("Target", None, (0, 0, 4))
    driver = cube.driver_add("rotation_euler", 0)
    driver.driver.expression = "0"
    assert_flies_in_preview_and_bake(cube)
    assert not constraint.mute and not driver.mute


def keyed_cube():
    kit.timeline(25)
    cube = kit.box("Cube", 1)
    kit.keyframes(cube, "location", {1: (0, 0, 10), 13: (3, 0, 10)}, linear=True)
    kit.keyframes(cube, "color", {1: (0, 0, 0, 1), 25: (1, 1, 1, 1)})
    return kit.make("rigid", cube)


def test_a_keyframed_body_is_released_with_its_speed():
    cube = keyed_cube()
    assert cube.flotsam.rigid.release_frame == 13
    for _ in ("preview", "bake"):
        centres = played(cube, [25, 7, 13]).mean(axis=1)
        assert centres == pytest.approx(np.array([(6, 0, 10 - 9.81 / 8), (1.5, 0, 10), (3, 0, 10)]), abs=0.02)
        bpy.ops.flotsam.bake()


def test_keys_that_are_not_followed_are_reported(scene):
    cube = keyed_cube()
    cube.flotsam.rigid.keyframed = False
    assert shown(cube, 13).mean(axis=0) == pytest.approx((0, 0, 10 - 9.81 / 8), abs=0.02)
    assert '"Cube" has keyframes that the simulation ignores' in session_of(scene).warnings()[0]


def test_a_render_with_motion_blur_sees_the_preview_as_it_sees_the_bake(scene, tmp_path):
    cube = kit.box("Cube", 1, (-1.5, 0, 0))
    kit.timeline(6)
    kit.make("rigid", cube, velocity=(24, 0, 0), spin=(0, 10, 0))
    kit.camera((0, -8, 0), (0, 0, 0))
    render, outlines = scene.render, []
    render.engine, render.film_transparent, render.use_motion_blur = "CYCLES", True, True
    render.resolution_x, render.resolution_y, render.filepath = 32, 16, str(tmp_path / "frame.png")
    scene.cycles.samples, scene.cycles.use_denoising = 16, False
    for _ in ("preview", "bake"):
        scene.frame_current = 4
        bpy.ops.render.render(write_still=True)
        outlines.append(np.array(bpy.data.images.load(render.filepath).pixels[:]).reshape(16, 32, 4)[..., 3])
        bpy.ops.flotsam.bake()
    assert outlines[0][:, :16].sum() == 0 < outlines[0].sum()
    assert outlines[0] == pytest.approx(outlines[1], abs=0.1)


@pytest.mark.smoke
def test_free_bake_restores_the_artists_animation_after_reopening(tmp_path):
    cube = keyed_cube()
    before, action = inventory(), cube.animation_data.action.name
    bpy.ops.flotsam.bake()
    baked = shown(cube, 25)
    with reopened_without_flotsam(tmp_path):
        cube = bpy.data.objects["Cube"]
        shown(cube, 1)
        assert shown(cube, 25) == pytest.approx(baked)
        assert cube.color[0] == 1
    bpy.ops.flotsam.free_bake()
    assert inventory() == before
    assert (cube.animation_data.action.name, cube.rotation_mode) == (action, "XYZ")
    assert sorted(len(curve.keyframe_points) for curve in curves_of(cube)) == [2] * 7


def test_a_file_saved_in_mid_shot_starts_from_the_artists_pose(tmp_path):
    cube = kit.box("Cube", 1)
    expected = thrown(cube)
    shown(cube, 9)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert played(bpy.data.objects["Cube"], FRAMES) == pytest.approx(expected, abs=2e-3)


def test_a_body_at_rest_gets_no_more_keys():
    kit.timeline(120)
    kit.ground()
    cube = kit.make("rigid", kit.box("Cube", 1, (0, 0, 1)))
    bpy.ops.flotsam.bake()
    assert max(curve.range()[1] for curve in curves_of(cube)) < 48
    assert shown(cube, 120)[:, 2].min() == pytest.approx(0, abs=0.01)


def test_a_cup_holds_a_ball_unless_it_is_wrapped_in_its_hull():
    kit.timeline(24)
    kit.ground()
    cup = kit.cylinder("Cup", 0.5, 1, (0, 0, 0.5), sides=12)
    lid = max(cup.data.polygons, key=lambda face: face.center.z)
    cup = kit.mesh("Open Cup", kit.points(cup), [f.vertices for f in cup.data.polygons if f != lid], (0, 0, 0.51))
    ball = kit.ball("Ball", 0.15, (0, 0, 1.3), detail=2)
    kit.make("rigid", cup, ball)
    assert shown(ball, 24)[:, 2].mean() < 0.4
    cup.flotsam.rigid.shape = "HULL"
    assert shown(ball, 24)[:, 2].mean() > 1


def test_a_flat_body_falls_and_lies_on_the_ground():
    kit.ground()
    card = kit.make("rigid", kit.grid("Card", 2, 1, (0, 0, 0.5), (0.3, 0, 0)))
    assert shown(card, 48)[:, 2] == pytest.approx(0, abs=0.03)


def test_a_body_without_faces_is_refused():
    wire = kit.mesh("Wire", [(0, 0, 0), (1, 0, 0)], [])
    with pytest.raises(RuntimeError, match='"Wire" has no faces'):
        kit.make("rigid", wire)


def test_blenders_own_rigid_body_world_is_not_shared(scene):
    first, second = kit.box("First", 1), kit.make("rigid", kit.box("Second", 1, (3, 0, 0)))
    kit.select(first, second)
    bpy.ops.rigidbody.objects_add()
    with pytest.raises(RuntimeError, match='"First" is also in Blender\'s Rigid Body World'):
        kit.make("rigid", first)
    scene.frame_set(2)
    assert '"Second" is also in' in session_of(scene).error


@pytest.mark.smoke
@pytest.mark.parametrize("has_action", [False, True])
def test_keys_set_while_baked_outlive_the_bake(has_action):
    cube = keyed_cube() if has_action else kit.make("rigid", kit.box("Cube", 1))
    kit.timeline(25)
    bpy.ops.flotsam.bake()
    kit.keyframes(cube, "pass_index", {1: 0, 25: 24}, linear=True)
    kit.keyframes(cube, "color", {13: (1, 0, 0, 1)})
    next(curve for curve in curves_of(cube) if curve.data_path == "pass_index").modifiers.new("CYCLES")
    bpy.ops.flotsam.bake()
    bpy.ops.flotsam.free_bake()
    shown(cube, 13 + 24)
    assert cube.pass_index == 12
    shown(cube, 13)
    assert cube.color[:] == (1, 0, 0, 1)
    assert ("location" in {curve.data_path for curve in curves_of(cube)}) == has_action
