import bpy
import flotsam
import numpy as np
import pytest
from flotsam.addon.blender.curves import all_curves
from flotsam.addon.session import session_of
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.cars import car
from flotsam.sample_blends.scenes.kit.figure import add_bones, doll, skeleton
from observe import inventory, played, reopened_without_flotsam, shown


def tips(rig, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append([rig.matrix_world @ bone.tail for bone in rig.pose.bones])
    return np.array(found)


def tailed(frames, way=(0, 0, -0.12), places=None):
    kit.timeline(frames)
    rig = skeleton()
    add_bones(rig, "Tail", "Pelvis", (0, 0.3, 1.4) + np.outer(range(6), way))
    kit.keyframes(rig, "location", places or {1: (0, 0, 0), 10: (0.6, 0, 0)})
    return rig


def chain(rig, **settings):
    kit.select(rig)
    bpy.ops.flotsam.make_bone_chain(root="Tail 0")
    for name, value in settings.items():
        setattr(rig.flotsam.bones.chains[0], name, value)
    return rig


def ragdoll(frames, release=1):
    kit.timeline(frames)
    rig, body = doll()
    kit.select(rig)
    bpy.ops.flotsam.make_bone_chain(root="Ponytail 0")
    bpy.ops.flotsam.make_ragdoll(release_frame=release)
    return rig, body


def test_a_soft_body_bakes_as_it_plays_and_exports_on_bones(tmp_path):
    kit.timeline(16)
    kit.ground(10)
    jelly = kit.make("soft", kit.ball("Jelly", 0.2, (0, 0, 0.5), detail=2), cells=60, stiffness=2e4)
    live = played(jelly, range(1, 17))
    bpy.ops.flotsam.bake()
    assert played(jelly, range(1, 17)) == pytest.approx(live, abs=1e-5)
    bpy.ops.flotsam.export_skinned(filepath=str(tmp_path / "jelly.glb"), bones=8)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "jelly.glb"), disable_bone_shape=True)
    assert len(bpy.data.armatures[0].bones) <= 8
    heights = played(bpy.data.objects["jelly Mesh"], range(1, 17))[..., 2].max(axis=1)
    assert heights == pytest.approx(live[..., 2].max(axis=1), abs=0.02)


def test_a_pinned_soft_body_jiggles_and_paint_stiffens_it():
    kit.timeline(24)
    sways = []
    for y, painted in ((0, ""), (3, "All")):
        belly = kit.box("Belly", 0.4, (0, y, 1))
        kit.keyframes(belly, "location", {1: (0, y, 1), 6: (0.4, y, 1)})
        kit.group(belly, "All", lambda p: p[:, 2] < 9)
        pins = kit.group(belly, "Pin", lambda p: p[:, 2] < 0)
        path = played(kit.make("soft", belly, cells=27, pin_group=pins, stiffness_group=painted), range(1, 13))[..., 0]
        is_top = kit.points(belly)[:, 2] > 0
        assert path[-1, ~is_top].mean() == pytest.approx(0.4, abs=1e-4)
        sways.append(np.abs(path[:, is_top].mean(axis=1) - path[:, ~is_top].mean(axis=1)).max())
    assert sways[0] > 3 * sways[1] > 0


def test_bodywork_crumples_on_a_wall_and_stops_the_car():
    kit.timeline(36)
    kit.ground(60)
    kit.make("collider", kit.box("Wall", (6, 1, 3), (0, -5, 1.5)))
    chassis, nose = car(velocity=(0, -8, 0)), kit.box("Nose", (1.6, 0.8, 0.5), (0, -2.5, 0.6))
    kit.parent(chassis, nose)
    kit.make("soft", nose, cells=80, pin_group=kit.group(nose, "Pin", lambda p: p[:, 1] > 0), velocity=(0, -8, 0))
    bpy.ops.flotsam.soft_preset(preset="SHEET_METAL")
    last = shown(nose, 36)
    assert 0.3 < np.ptp(last[:, 1]) < 0.75 and last[:, 1].min() > -4.51


@pytest.mark.parametrize("bones", [1, 5])
def test_a_chain_swings_at_its_frequency_however_many_bones_it_has(bones):
    kit.timeline(96)
    bpy.context.scene.use_gravity = False
    rig = skeleton()
    add_bones(rig, "Tail", "Pelvis", (0, 0.3, 1.4) + np.outer(np.linspace(0, 1, bones + 1), (0, 0, -0.6)))
    kit.keyframes(rig, "location", {1: (0, 0, 0), 6: (0.05, 0, 0)})
    swing = tips(chain(rig, frequency=1, damping=0.05), range(12, 97))[:, -1, 0] - 0.05
    assert 12 / np.diff(np.flatnonzero(swing[1:] * swing[:-1] < 0)).mean() == pytest.approx(1, rel=0.15)


@pytest.mark.parametrize("scale", [(1, 1, 1), (-2, 2, 2)])
def test_a_chain_bakes_as_it_plays_needs_no_extension_and_is_given_back(scale, tmp_path):
    rig = tailed(20)
    rig.scale = scale
    animated, before = tips(rig, range(1, 21)), inventory()
    live = tips(chain(rig), range(1, 21))
    assert np.abs(live - animated).max() > 0.05
    bpy.ops.flotsam.bake()
    assert tips(rig, range(1, 21)) == pytest.approx(live, abs=1e-4)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"), copy=True)
    bpy.ops.flotsam.remove()
    assert tips(rig, range(1, 21)) == pytest.approx(animated, abs=1e-6)
    assert inventory() == before and not any(bone.constraints for bone in rig.pose.bones)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    with reopened_without_flotsam(tmp_path):
        assert tips(bpy.data.objects["Walker"], range(1, 21)) == pytest.approx(live, abs=1e-4)


def test_a_chain_follows_its_animated_pose_lies_on_a_collider_and_survives_a_cut():
    rig = tailed(72, places={1: (0, 0, 0), 50: (0, 0, 0), 51: (40, 0, 0)})
    for key in (key for curve in all_curves(rig.animation_data.action) for key in curve.keyframe_points):
        key.interpolation = "CONSTANT"
    kit.keyframes(rig.pose.bones["Tail 2"], "rotation_quaternion", {1: (1, 0, 0, 0), 12: (0.866, 0.5, 0, 0)})
    animated = tips(rig, range(49, 73))
    assert tips(chain(rig, frequency=8), range(49, 73)) == pytest.approx(animated, abs=0.03)

    level = chain(tailed(48, (0, 0.12, 0), {1: (5, 0, 0)}), frequency=0.3)
    kit.make("collider", kit.box("Table", (1, 1, 0.2), (5, 0.8, 1.1)))
    assert 1.2 < tips(level, [48])[0, -1, 2] < 1.24


def test_a_chain_loops():
    rig = chain(tailed(24, places={1: (0, 0, 0), 13: (0.4, 0, 0), 25: (0, 0, 0)}), damping=0.05)
    bpy.context.scene.flotsam.loop = True
    bpy.ops.flotsam.bake()
    path = tips(rig, [*range(1, 25), 1])[:, -1]
    steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
    assert steps[-1] <= steps[:-1].max()


def test_a_chain_works_on_a_library_override(tmp_path):
    flotsam.unregister()  # enabling it again must declare the same
    flotsam.register()
    tailed(12)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "rig.blend"), link=True) as (_, taken):
        taken.objects = ["Walker"]
    rig = taken.objects[0].override_create()
    rig.override_library.is_system_override = False
    bpy.context.scene.collection.objects.link(rig)
    kit.timeline(12)
    animated, live = tips(rig, [6]), tips(chain(rig, frequency=1), [6])
    assert np.abs(live - animated).max() > 0.05
    for step in (bpy.ops.flotsam.update, bpy.ops.flotsam.bake, bpy.ops.flotsam.free_bake):
        step()
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
        assert tips(bpy.context.scene.objects[0], [6]) == pytest.approx(live, abs=1e-4)
    assert len(bpy.context.scene.objects[0].pose.bones["Tail 4"].constraints) == 1


def test_a_ragdoll_gets_hinges_falls_and_rests_but_muscles_hold_its_pose():
    rig, body = ragdoll(96)
    assert {part.bone for part in rig.flotsam.bones.parts if part.is_hinge} == {
        "Shin.L",
        "Shin.R",
        "Arm.L 1",
        "Arm.R 1",
    }
    kit.ground(20)
    rig.rotation_euler.x, rig.location.z = 0.3, 0.05
    first, before, last = played(body, [1, 95, 96])
    assert last[:, 2].min() > -0.03 and last[:, 2].max() < 0.5 and np.abs(last - before).max() < 1e-3
    rig.flotsam.bones.strength = 3

    def change(points):
        return np.abs(
            np.linalg.norm(points[::20, None] - points[::20], axis=2)
            - np.linalg.norm(first[::20, None] - first[::20], axis=2)
        ).max()

    assert change(shown(body, 96)) < 0.5 * change(last)


def test_a_limp_ragdoll_keeps_its_preview_on_unless_something_reads_its_bones():
    rig, body = ragdoll(16, release=4)
    rig.flotsam.bones.chains.clear()
    kit.keyframes(rig, "location", {1: (0, 0, 1), 16: (2, 0, 1)})
    alone = played(body, range(1, 17))
    assert not session_of(bpy.context.scene).shot.stage.suspend_previews(16)
    plate = kit.make("collider", kit.grid("Plate", 2, 0.2, (9, 0, 1)))
    aim = plate.constraints.new("DAMPED_TRACK")
    aim.target, aim.subtarget = rig, "Pelvis"
    assert played(body, range(1, 17)) == pytest.approx(alone, abs=1e-5)
    assert session_of(bpy.context.scene).shot.stage.suspend_previews(16)
    bpy.data.objects.remove(plate)
    bpy.ops.flotsam.bake()
    assert played(body, range(1, 17)) == pytest.approx(alone, abs=1e-4)


def test_a_ragdoll_floats_and_takes_its_cape_along():
    rig, body = ragdoll(144)
    kit.make("water", kit.grid("Pond", 33, 8, (0, 0, -0.2)), depth=4)
    cape = kit.grid("Cape", 7, 0.4, (0, 0.36, 1.3))
    kit.group(cape, "Pelvis", lambda p: p[:, 2] < 9)
    cape.modifiers.new("Rig", "ARMATURE").object = rig
    kit.make("cloth", cape, pin_group=kit.group(cape, "Pin", lambda p: p[:, 1] < -0.19))
    gaps = [np.linalg.norm(shown(cape, frame)[3] - shown(body)[300]) for frame in (1, 144)]
    assert gaps[1] == pytest.approx(gaps[0], abs=0.01)
    assert -0.9 < shown(body)[:, 2].mean() < 0
    # The cape floats up against the ponytail, whose links weigh 10 g. Nothing may outrun a fall of 2 m.
    frames = session_of(bpy.context.scene).simulation.frames
    places = np.array([frames[index]["rigid"]["position"] for index in range(144)])
    assert 24 * np.linalg.norm(np.diff(places, axis=0), axis=2).max() < np.sqrt(2 * 9.81 * 2)


def test_bad_rigs_are_refused_and_left_alone():
    rig = tailed(12)
    with pytest.raises(RuntimeError, match='"Walker" deforms no mesh'):
        bpy.ops.flotsam.make_ragdoll()
    with pytest.raises(RuntimeError, match='no bone "Wing"'):
        bpy.ops.flotsam.make_bone_chain(root="Wing")
    assert rig.flotsam.role == "NONE"
    add_bones(rig, "Speck", "Tail 4", np.array([(0, 0.3, 0.8), (0, 0.3, 0.79999)]))
    chain(rig).pose.bones["Tail 4"].scale = 0, 0, 0
    bpy.ops.flotsam.bake()
    assert np.isfinite(tips(rig, [12])).all()
