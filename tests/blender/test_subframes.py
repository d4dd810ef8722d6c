"""Colliders, keyframed bodies and pins are read as Blender shows them, between frames too."""

import math

import bpy
import numpy as np
import pytest
from flotsam.addon.blender.curves import curves_of
from flotsam.addon.blender.nodes import Graph
from flotsam.addon.objects import Cast
from flotsam.addon.read.clock import Clock, working
from flotsam.addon.read.mesh import transformed
from flotsam.addon.read.shot import Shot
from flotsam.core.errors import FlotsamError
from flotsam.core.fingerprint import fingerprint
from flotsam.core.scene.trajectory import screw
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.shapes import link
from observe import hang, played, sheet, shown

LAST = 10
FRACTIONS = (0.13, 0.37, 0.5, 0.71, 0.94, 1.0)


@pytest.fixture(autouse=True)
def crate(scene):
    """Something to simulate. Nothing is, since these tests only read."""
    with working():
        kit.timeline(LAST)
        yield kit.make("rigid", kit.box("Crate", 0.5, (0, 50, 3)))


def read(indices=range(LAST)):
    """The shot, and its inputs at those indices."""
    scene = bpy.context.scene
    with Clock(scene) as clock:
        shot = Shot(scene, clock, Cast(scene))
        return shot, [shot.inputs(clock, index) for index in indices]


def collider_paths():
    """The first collider's vertices at time zero, and its trajectory in each frame."""
    shot, inputs = read()
    return shot.setup.colliders[0].vertices, [each.colliders[0] for each in inputs]


def points_at(rest, paths, index, fraction):
    knots = paths[index].knots(paths[index - 1].end)
    step = min(int(fraction * (len(knots) - 1)), len(knots) - 2)
    t, (first, second) = fraction * (len(knots) - 1) - step, knots[step : step + 2]
    if first.shape == (4, 4):
        return transformed(rest, screw(first[None], second[None], np.array([t]))[0, 0])
    return first + (second - first) * t


def worst_error(obj, rest, paths, rows=slice(None), origin=1):
    return max(
        np.linalg.norm(points_at(rest, paths, index, t) - shown(obj, origin + index - 1 + t)[rows], axis=1).max()
        for index in range(1, len(paths))
        for t in FRACTIONS
    )


def cuts(paths):
    return [index for index, path in enumerate(paths) if path and path.cut]


def bat():
    """It reaches 1 m from its origin."""
    return kit.reshape(kit.box("Bat", (1, 0.06, 0.06)), lambda points: points + (0.5, 0, 0))


def spun(obj, degrees):
    """So many a frame, by a driver."""
    driver = obj.driver_add("rotation_euler", 2).driver
    driver.expression = f"frame * {math.radians(degrees)}"
    return obj


def stepped(owner, name, values):
    kit.keyframes(owner, name, values)
    for curve in (each for each in curves_of(owner.id_data) if each.data_path == owner.path_from_id(name)):
        for key in curve.keyframe_points:
            key.interpolation = "CONSTANT"
    return owner


def looped(obj, repeat=5):
    animation = obj.animation_data
    animation.nla_tracks.new().strips.new("Loop", 1, animation.action).repeat = repeat
    animation.action = None


def rig_with(**parents):
    """Bones at the origin, each with the name of its parent."""
    rig = link("Rig", bpy.data.armatures.new("Rig"))
    kit.select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for name, parent in parents.items():
        bone = rig.data.edit_bones.new(name)
        bone.tail, bone.parent = (0, 1, 0), rig.data.edit_bones.get(parent)
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
    return rig


def skinned(obj, rig, **where):
    for name, choose in where.items():
        kit.group(obj, name, choose)
    obj.modifiers.new("Rig", "ARMATURE").object = rig
    return obj


def everywhere(points):
    return np.ones(len(points), bool)


def swung(obj):
    kit.keyframes(obj, "rotation_euler", {2: (0, 0, 0), 3: (0, 0, math.pi / 2)}, linear=True)


def eased(obj):
    kit.keyframes(obj, "rotation_euler", {2: (0, 0, 0), 5: (1, 0, 3)})
    kit.keyframes(obj, "location", {3: (0, 0, 0), 7: (2, 0, 1)})


def whole_turns_from_a_late_key(obj):
    kit.keyframes(obj, "rotation_euler", {4: (0, 0, 0), 8: (0, 0, 8 * math.pi)}, linear=True)


def jab_between_frames(obj):
    kit.keyframes(obj, "location", {3.5: (0, 0, 0), 3.75: (0, 0.5, 0), 4: (0, 0, 0)}, linear=True)


def on_a_spinning_parent(obj):
    obj.parent = spun(link("Hub", None, (2, 1, 0)), 725)


def grown_from_nothing(obj):
    kit.keyframes(obj, "scale", {1: (1, 1, 1), 3: (0, 0, 0), 5: (0, 0, 0), 8: (2, 1, 1)}, linear=True)


def by_a_bone(obj):
    rig = rig_with(Arm="")
    swung(rig.pose.bones[0])
    skinned(obj, rig, Arm=everywhere)


def by_nodes(obj):
    graph = Graph("Spin")
    angle = graph.math("MULTIPLY", graph.add("GeometryNodeInputSceneTime").outputs["Frame"], 2 * math.pi)
    turn = graph.out("ShaderNodeCombineXYZ", {"Z": angle})
    turned = graph.out("GeometryNodeTransform", {"Geometry": graph.source, "Rotation": turn})
    obj.modifiers.new("Spin", "NODES").node_group = graph.finish(turned)


@pytest.mark.parametrize(
    ("animate", "allowed"),
    [
        pytest.param(swung, 2e-4, marks=pytest.mark.smoke),
        (eased, 0.01),
        (whole_turns_from_a_late_key, 2e-4),
        (jab_between_frames, 2e-4),
        (on_a_spinning_parent, 2e-4),
        (grown_from_nothing, 2e-4),
        (by_a_bone, 0.03 * math.sqrt(2)),
        (by_nodes, 0.01 * 2),
    ],
)
def test_a_collider_is_where_blender_shows_it(animate, allowed):
    """What is allowed follows from the tolerances in `motions`, and from how far the bat's tip goes."""
    animate(obj := kit.make("collider", bat()))
    rest, paths = collider_paths()
    assert not cuts(paths)
    assert worst_error(obj, rest, paths) < allowed


@pytest.mark.parametrize("degrees", [150, 180, 200, 360, 720, 1000, 3600])
def test_no_speed_of_turning_passes_for_another(degrees):
    obj = spun(kit.make("collider", bat()), degrees)
    assert worst_error(obj, *collider_paths()) < 1e-3


@pytest.mark.parametrize(("old", "new"), [(100, 700), (300, 100), (100, 130)])
def test_time_stretching(scene, old, new):
    scene.render.frame_map_old, scene.render.frame_map_new = old, new
    scene.flotsam.start_frame = 0
    obj = kit.make("collider", bat())
    kit.keyframes(obj, "rotation_euler", {0: (0, 0, 0), 30: (0, 0, 60)}, linear=True)
    rest, paths = collider_paths()
    assert not cuts(paths) and worst_error(obj, rest, paths, origin=0) < 1e-3
    stepped(obj, "location", {0: (0, 0, 0), 1: (9, 0, 0)})
    assert cuts(collider_paths()[1]) == [math.ceil(new / old)]


@pytest.mark.parametrize("degrees", [360 * 64, 12345, 1e6])
def test_what_turns_too_fast_is_named(degrees):
    spun(kit.make("collider", bat()), degrees)
    with pytest.raises(FlotsamError, match='"Bat" turns or shakes too fast'):
        read()


def test_plain_motion_costs_no_subframes():
    kit.keyframes(kit.make("collider", bat()), "location", {1: (0, 0, 0), 20: (9, 0, 0)}, linear=True)
    kit.keyframes(kit.make("collider", bat()), "rotation_euler", {1: (0, 0, 0), 20: (0, 0, 9)}, linear=True)
    visited = []
    bpy.app.handlers.frame_change_post.append(lambda scene, _: visited.append(scene.frame_float))
    try:
        read()
    finally:
        bpy.app.handlers.frame_change_post.pop()
    assert [frame for frame in visited if frame > 2] == list(range(3, LAST + 1))


def test_a_turntable_on_a_bone_goes_along_its_arc():
    rig = rig_with(Axle="")
    kit.keyframes(rig.pose.bones[0], "rotation_euler", {1: (0, 0, 0), 21: (0, 0, 1)}, linear=True)
    table = kit.make("collider", skinned(kit.cylinder("Table", 2, 0.1), rig, Axle=everywhere))
    assert worst_error(table, *collider_paths()) < 2e-4


def test_a_keyframed_body_follows_its_arc_until_it_is_let_go(crate):
    swung(obj := bat())
    kit.make("rigid", obj, release_frame=6)
    inputs = [each.domains["rigid"] for each in read()[1]]
    assert [bool(each.trajectories) for each in inputs] == [index == 2 for index in range(LAST)]
    assert [each.held[0] for each in inputs] == [index < 5 for index in range(LAST)]
    assert inputs[2].orientation[0] == pytest.approx([math.sqrt(0.5), 0, 0, math.sqrt(0.5)])
    assert inputs[3] is inputs[4]


@pytest.mark.parametrize("animate", [swung, by_a_bone])
def test_pins_follow_their_arc(animate):
    animate(obj := sheet())
    hang(obj)
    shot, inputs = read()
    pins, rest = np.flatnonzero(shot.setup.domains["cloth"].cloths[0].pin_weights), inputs[0].domains["cloth"][0]
    own = [each.domains["cloth"][0] for each in inputs]
    assert [bool(each.pin_trajectory) for each in own] == [index == 2 for index in range(LAST)]
    assert (own[2].pin_trajectory.end == own[2].pin_targets).all()
    samples = own[2].pin_trajectory.samples
    seen = [shown(obj, 2 + (step + 1) / len(samples))[pins] for step in range(len(samples))]
    assert len(samples) >= 4 and samples == pytest.approx(np.array(seen), abs=1e-5)
    assert own[1].pin_targets == pytest.approx(rest.pin_targets)


@pytest.mark.smoke
@pytest.mark.parametrize("keys", [{1: 0, 6: 100}, {1: 0, 5.4: 0.01}, {1: 0, 5: 50, 6: 100}])
def test_constant_keys_are_cuts(keys):
    stepped(kit.make("collider", bat()), "location", {frame: (x, 0, 0) for frame, x in keys.items()})
    paths = collider_paths()[1]
    assert cuts(paths) == [math.ceil(frame) - 1 for frame in keys][1:]
    for index in cuts(paths):
        path = paths[index]
        assert (path.samples == path.cut.start).all()
        assert path.cut.jump @ paths[index - 1].end == pytest.approx(path.end)


@pytest.mark.parametrize("length", [4, 3.3])
def test_a_loop_with_root_motion_keeps_its_speed_through_the_cut(length):
    obj = kit.make("collider", bat())
    kit.keyframes(obj, "location", {1: (0, 0, 0), 1 + length: (length, 0, 0)}, linear=True)
    looped(obj)
    paths = collider_paths()[1]
    assert len(cuts(paths)) == 2
    for last, path in zip(paths, paths[1:], strict=False):
        steps = np.diff(path.knots(last.end)[:, 0, 3])
        assert steps == pytest.approx(1 / len(steps), abs=2e-3)


def test_a_turning_collider_that_jumps_goes_on_turning():
    obj = stepped(spun(kit.make("collider", bat()), 100), "location", {1: (0, 0, 0), 6: (0, 7, 0)})
    rest, paths = collider_paths()
    assert cuts(paths) == [5]
    assert points_at(rest, paths, 5, 0.5) == pytest.approx(shown(obj, 5.5) + (0, 7, 0), abs=0.005)


@pytest.mark.parametrize("source", ["keys", "driver"])
def test_what_is_animated_frame_by_frame_moves(source):
    obj = kit.make("collider", bat())
    if source == "keys":
        stepped(obj, "location", {frame: (0.1 * frame, 0, 0) for frame in range(1, LAST + 1)})
    else:
        obj.driver_add("location", 0).driver.expression = "0.1 * floor(frame)"
    paths = collider_paths()[1]
    assert not cuts(paths) and paths[-1].end[0, 3] == pytest.approx(0.1 * (LAST - 1))


@pytest.mark.parametrize("mover", ["object", "bone", "shape key"])
def test_a_row_of_pins_that_jumps_round_keeps_its_cloth_upright(mover):
    obj = sheet(at=(0, 0, 0))
    if mover == "shape key":
        obj.shape_key_add()
        key = obj.shape_key_add()
        key.data.foreach_set("co", (kit.points(obj) * (-1, -1, 1) + (6, 0, 0)).ravel())
        stepped(key, "value", {1: 0, 6: 1})
    else:
        owner = obj if mover == "object" else (rig := rig_with(Back="")).pose.bones[0]
        stepped(
            stepped(owner, "location", {1: (0, 0, 0), 6: (6, 0, 0)}),
            "rotation_euler",
            {1: (0, 0, 0), 6: (0, 0, math.pi)},
        )
    hang(skinned(obj, rig, Back=everywhere) if mover == "bone" else obj)
    paths = [each.domains["cloth"][0].pin_trajectory for each in read()[1]]
    assert cuts(paths) == [5]
    assert paths[5].cut.jump[:3] == pytest.approx(np.column_stack([np.diag([-1, -1, 1]), (6, 0, 0)]), abs=1e-4)


@pytest.mark.parametrize("way", [0, 5])
def test_a_pose_that_pops_is_swept_while_the_hips_jump(way):
    rig = rig_with(Root="", Hips="Root", Leg="Hips", Spine="Hips")
    stepped(rig.pose.bones["Root"], "location", {1: (0, 0, 0), 6: (way, 0, 0)})
    stepped(rig.pose.bones["Leg"], "rotation_euler", {1: (0, 0, 0), 6: (0, 0, 0.5)})
    body = kit.make("collider", skinned(bat(), rig, Leg=lambda p: p[:, 0] > 0.5, Hips=lambda p: p[:, 0] < 0.5))
    rest, paths = collider_paths()
    assert cuts(paths) == ([5] if way else [])
    assert points_at(rest, paths, 5, 0) == pytest.approx(rest + (way, 0, 0), abs=1e-5)
    assert paths[5].end == pytest.approx(shown(body, 6), abs=1e-5)


def test_what_moves_in_a_pause_jumps_when_it_ends(scene):
    stepped(scene.flotsam, "time_scale", {1: 1, 4: 0, 7: 1})
    for obj in (kit.make("collider", bat()), hang()):
        kit.keyframes(obj, "location", {1: (0, 0, 0), 11: (10, 0, 0)}, linear=True)
    inputs = read()[1]
    paths = [each.colliders[0] for each in inputs]
    assert [each.duration == 0 for each in inputs] == [index in (4, 5, 6) for index in range(LAST)]
    assert [path.end[0, 3] for path in paths] == pytest.approx([0, 1, 2, 3, 3, 3, 3, 7, 8, 9])
    assert cuts(paths) == [7] == cuts([each.domains["cloth"][0].pin_trajectory for each in inputs])
    assert paths[7].cut.start[0, 3] == pytest.approx(6) and paths[7].cut.jump[0, 3] == pytest.approx(3)


def test_frames_are_the_same_in_any_order_and_whatever_else_moves(scene):
    stepped(scene.flotsam, "time_scale", {1: 1, 7: 0, 9: 1})
    eased(kit.make("collider", bat()))
    by_a_bone(kit.make("collider", bat()))
    stepped(hang(), "location", {1: (0, 0, 0), 4: (3, 0, 0)})
    alone, order = read()[1], np.random.default_rng(1).permutation(2 * LAST) % LAST
    assert [fingerprint(each) for each in read(order.tolist())[1]] == [fingerprint(alone[index]) for index in order]
    stepped(spun(kit.make("collider", bat()), 1000), "location", {1: (0, 0, 0), 3: (9, 0, 0)})
    assert [fingerprint(each.colliders[:2]) for each in read()[1]] == [fingerprint(each.colliders) for each in alone]


def test_what_does_not_change_is_the_same_object():
    _, waving = hang(), hang()
    kit.keyframes(waving, "location", {5: (0, 0, 0), 8: (3, 0, 0)}, linear=True)
    kit.keyframes(kit.make("collider", bat()), "location", {7: (0, 0, 0), 9: (3, 0, 0)}, linear=True)
    kit.keyframes(kit.wind(5).field, "strength", {7: 5, 9: 9})
    inputs = read()[1]
    assert inputs[1] is inputs[4] and inputs[0].domains is inputs[4].domains
    assert inputs[0].colliders is inputs[6].colliders and inputs[0].fields is inputs[6].fields
    assert [len({id(each.domains["cloth"][number]) for each in inputs}) for number in (0, 1)] == [1, 5]


@pytest.mark.parametrize("kind", ["cloth", "rigid body", "simulation zone"])
def test_subframes_do_not_disturb_blenders_own_simulations(scene, kind):
    undisturbed = played(simulated_by_blender(kind), range(1, LAST + 1))[:, 0, 2]
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    kit.make("collider", simulated_by_blender(kind))
    stepped(spun(kit.make("collider", bat()), 400), "location", {1: (0, 0, 0), 4: (9, 0, 0)})
    rest, paths = collider_paths()
    heights = [points_at(rest, paths, index, 1)[0, 2] for index in range(1, LAST)]
    assert not cuts(paths) and heights == pytest.approx(undisturbed[1:], abs=1e-5) and heights[-1] < 1.9


def simulated_by_blender(kind):
    obj = sheet()
    if kind == "cloth":
        obj.modifiers.new("Cloth", "CLOTH")
    elif kind == "rigid body":
        kit.select(obj)
        bpy.ops.rigidbody.object_add()
    else:
        graph = Graph("Sink")
        first, last = graph.add("GeometryNodeSimulationInput"), graph.add("GeometryNodeSimulationOutput")
        first.pair_with_output(last)
        sunk = graph.out("GeometryNodeSetPosition", {"Geometry": first.outputs["Geometry"], "Offset": (0, 0, -0.1)})
        first.id_data.links.new(graph.source, first.inputs["Geometry"])
        first.id_data.links.new(sunk, last.inputs["Geometry"])
        obj.modifiers.new("Sink", "NODES").node_group = graph.finish(last.outputs[0])
    return obj


@pytest.mark.parametrize("carrier", ["itself", "a keyframed body"])
def test_a_cape_arrives_after_a_cut_as_it_hung(carrier):
    kit.timeline(20)
    cape = kit.grid("Cape", 12, 1, (0, 0, 2), (np.pi / 2, 0, 0))
    kit.make("cloth", cape, pin_group=kit.group(cape, "Pins", lambda points: points[:, 1] > 0.49))
    mover = cape if carrier == "itself" else kit.box("Rail", (1, 0.02, 0.02), (0, 0, 2.55))
    start = np.array(mover.location)
    kit.keyframes(mover, "location", {1: start, 12: start, 13: start + (0, 6, 0), 20: start + (0, 6, 0)})
    for key in (key for curve in curves_of(mover) for key in curve.keyframe_points):
        key.interpolation = "CONSTANT"
    if mover != cape:
        kit.make("rigid", mover, keyframed=True, release_frame=20)
        cape.parent, cape.location = mover, np.subtract(cape.location, start)
    before = shown(cape, 12)
    for frame in (13, 14, 20):
        assert np.abs(shown(cape, frame) - before - (0, 6, 0)).max() < 0.02
