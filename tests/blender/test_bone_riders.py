"""What is pinned, skinned or parented to simulated bones goes with them."""

import bpy
import numpy as np
import pytest
from flotsam.addon.baking import BakeJob
from flotsam.addon.blender.curves import curves_of
from flotsam.addon.objects import is_baked
from flotsam.addon.session import session_of
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.figure import add_bones, doll, skeleton
from mathutils.bvhtree import BVHTree
from observe import inventory, played, shown

FRAMES = range(1, 25)


def tailed(way=(0, 0, -0.12), places=None, **settings):
    kit.timeline(len(FRAMES))
    rig = skeleton()
    add_bones(rig, "Tail", "Pelvis", (0, 0.3, 1.4) + np.outer(range(6), way))
    kit.keyframes(rig, "location", places or {1: (0, 0, 0), 10: (0.6, 0, 0)})
    kit.select(rig)
    bpy.ops.flotsam.make_bone_chain(root="Tail 0")
    for name, value in settings.items():
        setattr(rig.flotsam.bones.chains[0], name, value)
    return rig


def fix(obj, rig, bone, how):
    """Leaves it where it is."""
    bpy.context.view_layer.update()
    if how == "skin":
        kit.group(obj, bone, lambda p: p[:, 2] < np.inf)
        obj.parent = obj.modifiers.new("Skin", "ARMATURE").object = rig
    elif how == "hook":
        hook = obj.modifiers.new("Hook", "HOOK")
        hook.object, hook.vertex_group, hook.subtarget = rig, "Pin", bone
    elif how == "child of":
        constraint = obj.constraints.new("CHILD_OF")
        constraint.target, constraint.subtarget = rig, bone
    elif how == "empty":
        empty = bpy.data.objects.new("Socket", None)
        bpy.context.scene.collection.objects.link(empty)
        kit.parent(fix(empty, rig, bone, "parent"), obj)
    else:
        place = obj.matrix_world.copy()
        obj.parent, obj.parent_type, obj.parent_bone = rig, "BONE", bone
        obj.matrix_world = place
    bpy.context.view_layer.update()
    return obj


def ribbon(rig, bone, how, at=(0, 0.45, 0.85)):
    """It is pinned by the edge that is nearest to the tail."""
    cloth = kit.grid("Ribbon", 5, 0.2, at)
    pins = kit.group(cloth, "Pin", lambda p: p[:, 1] < -0.09)
    return kit.make("cloth", fix(cloth, rig, bone, how), pin_group=pins)


def in_bone(obj, rig, bone, frames=FRAMES):
    """(frames, n, 3): its vertices in the bone's own space."""
    found = []
    for frame in frames:
        points = shown(obj, frame)
        inverse = np.linalg.inv(rig.matrix_world @ rig.pose.bones[bone].matrix)
        found.append(points @ inverse[:3, :3].T + inverse[:3, 3])
    return np.array(found)


def tips(rig, frames=FRAMES):
    return np.array([bpy.context.scene.frame_set(each) or rig.pose.bones["Tail 4"].tail[:] for each in frames])


def is_pinned(cloth):
    return kit.points(cloth)[:, 1] < -0.09


def warnings():
    return BakeJob(bpy.context.scene).check().warnings


def slip(cloth, rig, bone, frames=FRAMES):
    """How far its pins stray from the bone, in m."""
    path = in_bone(cloth, rig, bone, frames)
    return np.abs(path - path[0])[:, is_pinned(cloth)].max()


@pytest.mark.parametrize("how", ["skin", "parent", "empty", "child of", "hook"])
def test_pins_stay_on_a_swinging_bone_and_bake_as_they_play(how):
    rig = tailed()
    bare = tips(rig)
    bpy.context.scene.frame_set(1)
    cloth = ribbon(rig, "Tail 4", how)
    assert slip(cloth, rig, "Tail 4") < 1e-4 and not session_of(bpy.context.scene).warnings()
    live, before = played(cloth, FRAMES), inventory()
    assert not BakeJob(bpy.context.scene).run().warnings
    assert played(cloth, FRAMES) == pytest.approx(live, abs=1e-5)
    assert slip(cloth, rig, "Tail 4") < 1e-4 and tips(rig) == pytest.approx(bare, abs=1e-4)
    bpy.ops.flotsam.free_bake()
    assert tips(rig) == pytest.approx(bare, abs=1e-4) and inventory() == before


def banner(rig, **settings):
    """Skinned smoothly along the tail and up to the pelvis, with a twin that shows where Blender has its vertices."""
    twins = []
    for name in ("Banner", "Twin"):
        points = np.array([(0, 0.32 + 0.05 * across, 1.5 - 0.05 * down) for down in range(14) for across in range(5)])
        faces = [(k, k + 1, k + 6, k + 5) for k in range(65) if k % 5 < 4]
        obj = kit.mesh(name, points, faces)
        for number, bone in enumerate(["Pelvis", *(f"Tail {k}" for k in range(5))]):
            group = obj.vertex_groups.new(name=bone)
            for vertex, weight in enumerate(1 - np.abs(points[:, 2] - 1.46 + 0.12 * number) / 0.2):
                if weight > 0:
                    group.add([vertex], weight, "REPLACE")
        obj.parent = obj.modifiers.new("Skin", "ARMATURE").object = rig
        twins.append(obj)
    kit.make("cloth", twins[0], pin_group=kit.group(twins[0], "Pin", lambda p: p[:, 1] < 0.33), **settings)
    return twins


def gaps_to_skin(cloth, twin):
    """(frames, vertices) in m."""
    return np.linalg.norm(played(cloth, FRAMES) - played(twin, FRAMES), axis=2)


def test_pins_with_blended_weights_stay_on_the_skin_of_a_chain_that_is_animated_too():
    rig = tailed()
    bone = rig.pose.bones["Tail 1"]
    bone.rotation_mode = "XYZ"
    kit.keyframes(bone, "rotation_euler", {1: (0, 0, 0), 12: (0.4, 0, 0)})
    kit.keyframes(rig, "rotation_euler", {1: (0, 0, 0), 24: (0, 0, 1)})
    gaps = gaps_to_skin(*banner(rig))
    assert gaps[:, ::5].max() < 1e-4 and gaps.max() > 0.05 and not warnings()


def test_max_distance_is_measured_from_the_swinging_skin():
    assert 0.019 < gaps_to_skin(*banner(tailed(), max_distance=0.02)).max() < 0.021


def test_cloth_on_a_chain_jumps_with_a_cut():
    rig = tailed(places={1: (0, 0, 0), 10: (0.6, 0, 0)})
    cloth, _ = banner(rig)
    uncut = played(cloth, FRAMES)
    kit.keyframes(rig, "delta_location", {1: (0, 0, 0), 16: (0, 5, 0)})
    for curve in (each for each in curves_of(rig) if each.data_path == "delta_location"):
        curve.keyframe_points[0].interpolation = "CONSTANT"
    uncut[15:, :, 1] += 5
    assert played(cloth, FRAMES[:17]) == pytest.approx(uncut[:17], abs=5e-3)


def test_cloth_that_feels_no_inertia_rides_along_with_a_stiff_chain():
    rig = tailed(frequency=50, damping=1)
    cloth, twin = banner(rig, inertia=0, air_drag=0)
    cloth.flotsam.body.gravity_scale = 0
    assert gaps_to_skin(cloth, twin).max() < 0.01


def test_a_bake_keeps_pins_on_a_chain_that_is_stretched_by_its_keys():
    rig = tailed()
    kit.keyframes(rig.pose.bones["Tail 1"], "scale", {1: (1, 1, 1), 12: (1, 2, 1)})
    cloth, twin = banner(rig)
    bpy.ops.flotsam.bake()
    assert gaps_to_skin(cloth, twin)[:, ::5].max() < 1e-4


def test_a_soft_body_hangs_from_a_chain():
    rig, body = tailed(), kit.box("Pompom", 0.1, (0, 0.3, 0.75))
    kit.make("soft", fix(body, rig, "Tail 4", "skin"), pin_group=kit.group(body, "Pin", lambda p: p[:, 2] > 0))
    path = in_bone(body, rig, "Tail 4")
    assert np.abs(path - path[0])[:, kit.points(body)[:, 2] > 0].max() < 1e-3


def test_cloth_that_is_pinned_to_a_chain_lies_on_its_collider_without_pushing_it():
    rig = tailed((0, 0.12, 0), {1: (0, 0, 0), 10: (0.1, 0, 0)}, frequency=3, damping=1)
    box = kit.make("collider", fix(kit.box("Box", (0.3, 0.3, 0.1), (0, 0.8, 1.4)), rig, "Tail 4", "parent"))
    bare = tips(rig)
    bpy.context.scene.frame_set(1)
    cloth = ribbon(rig, "Tail 4", "skin", (0, 0.8, 1.47))
    path = in_bone(cloth, rig, "Tail 4")
    fall = np.abs(path[-1] - path[0])[:, 2].max()  # it began 2 cm above the box
    assert 0.015 < fall < 0.02 and depth(cloth, box, 24) < 0 and tips(rig) == pytest.approx(bare, abs=1e-6)


def test_a_bake_keeps_pins_on_a_bone_that_only_aims_at_a_swinging_one():
    rig = tailed()
    add_bones(rig, "Deform", "Pelvis", np.array([(0, 0.3, 1.4), (0, 0.3, 0.8)]))
    aim = rig.pose.bones["Deform 0"].constraints.new("DAMPED_TRACK")
    aim.target, aim.subtarget = rig, "Tail 4"
    cloth = ribbon(rig, "Deform 0", "skin")
    assert slip(cloth, rig, "Deform 0") > 0.01
    assert 'Until both are baked, "Ribbon"' in session_of(bpy.context.scene).warnings()[0]
    bpy.ops.flotsam.bake()
    assert slip(cloth, rig, "Deform 0") < 1e-4


def afloat():
    """The ribbon's free end lies on a pond. Preserve Volume is no linear blend, so it takes a second pass."""
    rig = tailed(places={1: (0, 0, 0), 10: (0.2, 0, 0)})
    pond = kit.make("water", kit.grid("Pond", 17, 2, (0, 0, 0.78)), depth=1)
    cloth = ribbon(rig, "Tail 4", "skin")
    cloth.flotsam.body.density, cloth.modifiers["Skin"].use_deform_preserve_volume = 300, True
    return rig, pond, cloth


def test_the_second_pass_has_water_that_the_first_has_baked(tmp_path):
    rig, pond, cloth = afloat()
    waves = played(pond, FRAMES)
    progress = [each.fraction for each in BakeJob(bpy.context.scene, None, tmp_path, 0).steps()]
    assert 0.9 < progress[-1] <= 1
    assert is_baked(pond) and played(pond, FRAMES) == pytest.approx(waves, abs=1e-5)
    assert slip(cloth, rig, "Tail 4") < 1e-4 and shown(cloth, 24)[:, 2].min() > 0.74


@pytest.mark.parametrize("was_baked", [False, True])
@pytest.mark.parametrize("stop", [0.6, 0.93])
def test_cancelling_the_second_pass_undoes_the_first(stop, was_baked):
    rig, pond, cloth = afloat()
    if was_baked:
        bpy.ops.flotsam.bake()
    paths, before = [played(each, FRAMES) for each in (pond, cloth)], inventory()
    steps = BakeJob(bpy.context.scene).steps()
    next(each for each in steps if each.fraction > stop)
    assert is_baked(rig)
    steps.close()
    assert [is_baked(each) for each in (rig, pond, cloth)] == [was_baked] * 3
    assert all(np.array_equal(played(each, FRAMES), path) for each, path in zip((pond, cloth), paths, strict=True))
    assert inventory() == before


def test_a_cloth_that_rides_is_baked_with_its_rig():
    rig = tailed()
    on_tail, on_hips = ribbon(rig, "Tail 4", "parent"), ribbon(rig, "Pelvis", "parent", (2, 0, 1))
    BakeJob(bpy.context.scene, [on_hips]).run()
    assert not is_baked(rig)
    BakeJob(bpy.context.scene, [on_tail]).run()
    assert is_baked(rig)


def sleeve(rig):
    """A square tube round a level tail, five times as thick as the chain, with a ring at each joint."""
    corners = np.array([(-0.1, -0.1), (0.1, -0.1), (0.1, 0.1), (-0.1, 0.1)])
    points = [(x, 0.3 + 0.12 * ring, 1.4 + z) for ring in range(6) for x, z in corners]
    faces = [
        (4 * ring + k, 4 * ring + k + 4, 4 * ring + (k + 1) % 4 + 4, 4 * ring + (k + 1) % 4)
        for ring in range(5)
        for k in range(4)
    ]
    tube = kit.mesh("Sleeve", np.array(points), faces)
    for ring in range(6):
        for bone in {max(ring - 1, 0), min(ring, 4)}:
            group = tube.vertex_groups.get(f"Tail {bone}") or tube.vertex_groups.new(name=f"Tail {bone}")
            group.add(range(4 * ring, 4 * ring + 4), 0.5, "REPLACE")
    tube.modifiers.new("Skin", "ARMATURE").object = rig
    return tube


@pytest.mark.parametrize("how", ["skin", "parent"])
def test_cloth_lies_on_a_collider_where_a_drooping_tail_has_it(how):
    rig = tailed((0, 0.12, 0), {1: (0, 0, 0)}, frequency=2, damping=1)
    body = sleeve(rig) if how == "skin" else fix(kit.box("Box", (0.2, 0.3, 0.2), (0, 0.8, 1.4)), rig, "Tail 4", how)
    kit.make("collider", body, friction=2)
    cloth = kit.make("cloth", kit.grid("Patch", 5, 0.08, (0, 0.83, 1.52)))
    live = shown(cloth, 24)
    assert not BakeJob(bpy.context.scene).run().warnings
    assert tips(rig)[-1, 2] < 1.35 and shown(cloth, 24) == pytest.approx(live, abs=1e-4)
    corner, *_ = on_top = shown(body, 24)[kit.points(body)[:, 2] > kit.points(body)[:, 2].mean()][-4:]
    normal = np.linalg.svd(on_top - on_top.mean(axis=0))[2][-1]
    heights = (shown(cloth) - corner) @ normal * np.sign(normal[2])
    assert 0 < heights.min() <= heights.max() < 0.015


def depth(cloth, body, frame):
    """Of its deepest vertex, in m."""
    tree = BVHTree.FromPolygons(shown(body, frame).tolist(), [each.vertices[:] for each in body.data.polygons])
    found = ((point, *tree.find_nearest(point)) for point in shown(cloth))
    return max(np.dot(np.subtract(near, point), normal) for point, near, normal, *_ in found)


def test_a_heavy_cape_stays_outside_a_tail_that_swings_under_it():
    rig = tailed((0, 0.12, 0), {1: (0, 0, 0), 10: (0, 0, 0), 17: (0.3, 0, 0), 24: (0, 0, 0)}, frequency=2)
    bpy.ops.mesh.primitive_uv_sphere_add(location=(0, 0.6, 1.4), scale=(0.06, 0.32, 0.06))
    body, cape = bpy.context.object, kit.grid("Cape", 19, 0.6, (0, 0.58, 1.48))
    kit.select(rig, body)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.parent_set(type="ARMATURE_AUTO")
    kit.make("collider", body)
    kit.parent(rig, cape)
    kit.make("cloth", cape, pin_group=kit.group(cape, "Pin", lambda p: p[:, 1] < -0.29), area_density=0.7)
    assert max(depth(cape, body, frame) for frame in FRAMES) < 0.003  # a twentieth of the tail's radius


@pytest.mark.parametrize("has_second_pass", [False, True])
def test_cloth_that_is_pinned_to_a_chain_lies_on_a_ragdoll(has_second_pass):
    kit.timeline(len(FRAMES))
    rig, body = doll()
    kit.select(rig)
    bpy.ops.flotsam.make_bone_chain(root="Ponytail 0")
    bpy.ops.flotsam.make_ragdoll(release_frame=100)
    veil = fix(kit.grid("Veil", 11, 0.2, (0, 0.02, 1.73)), rig, "Ponytail 0", "skin")
    veil.modifiers["Skin"].use_deform_preserve_volume = has_second_pass
    kit.make("cloth", veil, pin_group=kit.group(veil, "Pin", lambda p: p[:, 1] > 0.09))
    assert not BakeJob(bpy.context.scene).run().warnings
    assert shown(veil, 24)[:, 1].min() < -0.02


def test_a_body_hangs_from_a_collider_on_a_chain():
    rig = tailed()
    ring = kit.make("collider", fix(kit.box("Ring", 0.04, (0, 0.3, 0.8)), rig, "Tail 4", "parent"))
    bell = kit.make("rigid", kit.box("Bell", 0.04, (0, 0.3, 0.7)))
    kit.select(ring, bell)
    bpy.ops.flotsam.add_joint()
    joint = bpy.context.object
    joint.flotsam.joint.kind, joint.location = "BALL", (0, 0.3, 0.8)
    gaps = np.linalg.norm(played(ring, FRAMES).mean(axis=1) - played(bell, FRAMES).mean(axis=1), axis=1)
    assert np.ptp(tips(rig)[:, 0]) > 0.1 and gaps == pytest.approx(0.1, abs=2e-3)


def test_a_ragdoll_takes_along_a_hat_and_the_veil_on_it():
    kit.timeline(48)
    rig, _ = doll()
    hat = kit.make("collider", fix(kit.box("Hat", (0.08, 0.08, 0.05), (0, 0, 1.72)), rig, "Head 0", "parent"))
    veil = ribbon(rig, "Head 0", "parent", (0, 0.03, 1.76))
    veil.scale = 0.3, 0.3, 0.3  # so that its pins stay clear of the ground
    kit.ground(20)
    rig.rotation_euler.x, rig.location.z = 0.3, 0.05
    kit.select(rig)
    bpy.ops.flotsam.make_ragdoll(release_frame=3)
    live = played(veil, range(1, 49))
    assert not BakeJob(bpy.context.scene).run().warnings
    assert played(veil, range(1, 49)) == pytest.approx(live, abs=1e-4)
    assert shown(hat)[:, 2].max() < 0.6 and slip(veil, rig, "Head 0", range(1, 49)) < 0.01


@pytest.mark.parametrize(("bone", "swings"), [("Tail 2", True), ("Pelvis", False)])
def test_what_cannot_ride_is_named_until_the_rig_is_baked(bone, swings):
    rig, plate = tailed(), kit.make("collider", kit.grid("Plate", 2, 0.2, (2, 0, 1)))
    ribbon(rig, "Pelvis", "skin")
    aim = plate.constraints.new("DAMPED_TRACK")
    aim.target, aim.subtarget = rig, bone
    assert ['"Plate" follows bones' in each for each in warnings()] == [True] * swings
    BakeJob(bpy.context.scene, [rig]).run()
    assert not BakeJob(bpy.context.scene, [bpy.data.objects["Ribbon"]]).check().warnings


def test_a_ragdolls_mesh_may_be_a_collider():
    kit.timeline(4)
    rig, body = doll()
    kit.make("collider", body)
    kit.select(rig)
    bpy.ops.flotsam.make_ragdoll(release_frame=2)
    assert not BakeJob(bpy.context.scene).run().warnings
