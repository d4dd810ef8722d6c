import bpy
import numpy as np
import pytest
from flotsam.addon.baking import BakeJob
from flotsam.addon.objects import is_baked, role_of
from flotsam.addon.session import session_of
from flotsam.sample_blends.scenes import kit
from observe import hang, inventory, played, reopened_without_flotsam, sheet, shown

LAST = 8
FRAMES = range(1, LAST + 1)


@pytest.fixture(autouse=True)
def short_shot(scene):
    kit.timeline(LAST)


def rig(cloth):
    """An armature whose one bone lifts the whole mesh by 0.5 m."""
    armature = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.collection.objects.link(armature)
    kit.select(armature)
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones.new("Bone").tail = 0, 1, 0
    bpy.ops.object.mode_set(mode="OBJECT")
    kit.keyframes(armature.pose.bones["Bone"], "location", {1: (0, 0, 0), LAST: (0, 0, 0.5)})
    kit.group(cloth, "Bone", lambda points: points[:, 0] < 9)
    return armature


def add_modifier(cloth, kind):
    modifier = cloth.modifiers.new(kind, kind)
    if kind == "ARMATURE":
        modifier.object = rig(cloth)
    elif kind == "MIRROR":
        modifier.use_mirror_merge = False
        kit.reshape(cloth, lambda points: points + (0.5, 0, 0))


def stack(obj):
    return [(each.name, each.show_viewport, each.show_render) for each in obj.modifiers]


@pytest.mark.parametrize("place", ["above", "below"])
@pytest.mark.parametrize("kind", ["MIRROR", "SUBSURF", "ARMATURE"])
def test_a_bake_plays_as_the_preview_did_and_frees_without_trace(kind, place):
    cloth = sheet(count=5)
    for step in [lambda: add_modifier(cloth, kind), lambda: hang(cloth)][:: 1 if place == "above" else -1]:
        step()
    live, mesh, modifiers, before = played(cloth, FRAMES), cloth.data, stack(cloth), inventory()
    assert np.ptp(live[-1, :, 2]) > 0.1
    bpy.ops.flotsam.bake()
    assert np.allclose(played(cloth, FRAMES), live, atol=1e-5)
    cloth.modifiers[kind].name = "Renamed"
    bpy.ops.flotsam.free_bake()
    cloth.modifiers["Renamed"].name = kind
    assert (cloth.data, stack(cloth), inventory()) == (mesh, modifiers, before)
    assert np.array_equal(played(cloth, FRAMES), live)


def lift_by_shape_key(cloth):
    cloth.shape_key_add(name="Basis")
    key = cloth.shape_key_add(name="Up")
    key.data.foreach_set("co", (kit.points(cloth) + (0, 0, 0.5)).ravel())
    kit.keyframes(key, "value", {1: 0, LAST: 1})


def lift_by_hook(cloth):
    hook = cloth.modifiers.new("Hook", "HOOK")
    hook.object, hook.falloff_type = kit.box("Handle", 0.1, (0, 0, 2)), "NONE"
    hook.vertex_indices_set(range(len(cloth.data.vertices)))
    kit.keyframes(hook.object, "location", {1: (0, 0, 2), LAST: (0, 0, 2.5)})


def lift_by_parent(cloth):
    kit.parent(kit.box("Handle", 0.1, (0, 0, 1)), cloth)
    kit.keyframes(cloth.parent, "location", {1: (0, 0, 1), LAST: (0, 0, 1.5)})


def lift_by_armature_parent(cloth):
    cloth.parent = rig(cloth)
    cloth.parent_type = "ARMATURE"


@pytest.mark.parametrize("below", [None, "SUBSURF", "MASK"])
@pytest.mark.parametrize("lift", [lift_by_shape_key, lift_by_hook, lift_by_parent, lift_by_armature_parent])
def test_pins_follow_the_artists_animation(scene, lift, below):
    cloth = sheet(count=5)
    lift(cloth)
    hang(cloth)
    if below:
        modifier = cloth.modifiers.new("Below", below)
        if below == "MASK":
            modifier.vertex_group = "Pin"
    bpy.ops.flotsam.bake()
    if below:
        cloth.modifiers.remove(modifier)
    assert np.allclose(shown(cloth, LAST)[-5:, 2], 2.5, atol=1e-5)
    bpy.ops.flotsam.free_bake()
    assert np.allclose(shown(cloth, LAST)[-5:, 2], 2.5, atol=1e-5)


@pytest.mark.smoke
@pytest.mark.parametrize("storage", ["SHAPE_KEYS", "PC2"])
def test_a_bake_plays_without_the_extension_and_frees_after_reopening(scene, tmp_path, storage):
    cloth = sheet('The "flag" \\ 旗/..')
    name = cloth.name
    lift_by_shape_key(cloth)
    live = played(hang(cloth), [-5, 1, 4.5, LAST, LAST])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    scene.flotsam.surface_storage = storage
    bpy.ops.flotsam.bake()
    assert len(list(tmp_path.glob("flotsam_bakes/*.pc2"))) == (storage == "PC2")
    with reopened_without_flotsam(tmp_path):
        assert np.allclose(played(bpy.data.objects[name], [-5, 1, 4.5, LAST, LAST + 9]), live, atol=1e-5)
        bpy.ops.wm.save_mainfile()
        bpy.ops.wm.revert_mainfile()
    bpy.ops.flotsam.free_bake()
    cloth = bpy.data.objects[name]
    assert cloth.data.shape_keys.key_blocks.keys() == ["Basis", "Up"]
    assert len(cloth.modifiers) == 1
    assert np.array_equal(shown(cloth, LAST), live[-1])


@pytest.mark.parametrize("baked_before", [False, True])
@pytest.mark.parametrize("stage", ["Simulating", "Writing"])
def test_a_cancelled_bake_changes_nothing(scene, stage, baked_before):
    cloth = hang()
    if baked_before:
        bpy.ops.flotsam.bake()
        scene.gravity.z = -2
    motion, mesh, modifiers, before = played(cloth, FRAMES), cloth.data, stack(cloth), inventory()
    steps = BakeJob(scene).steps()
    for _ in range(4):
        next(step for step in steps if step.label.startswith(stage))
    steps.close()
    assert (scene.frame_current, is_baked(cloth)) == (LAST, baked_before)
    assert (cloth.data, stack(cloth), inventory()) == (mesh, modifiers, before)
    assert np.array_equal(played(cloth, FRAMES), motion)


def test_baking_again_replaces_the_bake(scene):
    cloth = hang()
    bpy.ops.flotsam.bake()
    first, counts = shown(cloth, LAST), {kind: len(names) for kind, names in inventory().items()}
    scene.gravity.z = -2
    bpy.ops.flotsam.bake()
    assert shown(cloth, LAST)[:, 2].min() > first[:, 2].min() + 0.05
    assert {kind: len(names) for kind, names in inventory().items()} == counts


def test_looks_changed_while_baked_outlive_the_bake():
    cloth = hang()
    bpy.ops.flotsam.bake()
    kit.smooth(kit.paint(cloth, kit.material("Red", "#ff0000")), None)
    cloth.data.uv_layers[0].uv[0].vector = 5, 6
    cloth.vertex_groups["Pin"].add([0], 1, "REPLACE")
    bpy.ops.flotsam.bake()
    assert shown(cloth, LAST)[0, 2] == pytest.approx(2)
    bpy.ops.flotsam.free_bake()
    mesh = cloth.data
    assert (mesh.materials.keys(), mesh.polygons[0].use_smooth) == (["Red"], True)
    assert tuple(mesh.uv_layers[0].uv[0].vector) == (5, 6)
    assert "Sheet Bake" not in bpy.data.meshes


def test_paint_that_fits_only_the_baked_mesh_keeps_that_mesh_in_the_file():
    cloth = sheet(count=4)
    add_modifier(cloth, "SUBSURF")
    hang(cloth)
    bpy.ops.flotsam.bake()
    cloth.data.color_attributes.new("Dirt", "FLOAT_COLOR", "POINT")
    bpy.ops.flotsam.free_bake()
    assert "Dirt" in bpy.data.meshes["Sheet Bake"].color_attributes


def test_an_object_baked_alone_becomes_a_collider(scene):
    other, chosen = hang(sheet("Other", at=(3, 0, 2))), hang(sheet("Chosen"))
    bpy.ops.flotsam.bake(scope="SELECTED")
    assert (is_baked(chosen), is_baked(other)) == (True, False)
    assert shown(other, 5)[:, 2].min() < 1.99
    colliders = session_of(scene).simulation.scheduler.influences.colliders
    assert [each.name for each in colliders.members] == ["Chosen"]
    assert np.allclose(colliders.mesh.end, shown(chosen), atol=1e-5)


def test_a_killed_bake_resumes_with_the_same_bits(scene, tmp_path):
    cloth = hang()
    kit.keyframes(cloth, "location", {1: (0, 0, 2), LAST: (1, 0, 2)})
    bpy.ops.flotsam.bake()
    unbroken = played(cloth, FRAMES)
    steps = BakeJob(scene, checkpoints=tmp_path, checkpoint_seconds=0).steps()
    for _ in range(4):
        next(steps)
    steps.close()
    assert BakeJob(scene, checkpoints=tmp_path).run().frames_resumed == 4
    assert np.array_equal(played(cloth, FRAMES), unbroken)


def an_empty():
    return kit.shapes.link("Odd", None)


def an_empty_mesh():
    return kit.mesh("Odd", np.empty((0, 3)), [])


def squashed():
    obj = sheet("Odd")
    obj.scale.x = 0
    return obj


def a_collider():
    return kit.make("collider", sheet("Odd"))


def linked_from_a_library():
    path = bpy.app.tempdir + "library.blend"
    source = sheet("Odd")
    bpy.data.libraries.write(path, {source})
    bpy.data.objects.remove(source)
    with bpy.data.libraries.load(path, link=True) as (_, taken):
        taken.objects = ["Odd"]
    bpy.context.collection.objects.link(taken.objects[0])
    return taken.objects[0]


@pytest.mark.parametrize("make_odd", [an_empty, an_empty_mesh, squashed, a_collider, linked_from_a_library])
def test_one_bad_object_is_named_and_nothing_changes(make_odd):
    good, odd = sheet(), make_odd()
    before = inventory()
    with pytest.raises(RuntimeError, match='"Odd"'):
        kit.make("cloth", good, odd)
    assert (role_of(good), inventory()) == ("NONE", before)


def test_edit_mode_is_refused():
    kit.select(sheet())
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(RuntimeError, match='"Sheet" is in Edit Mode'):
        bpy.ops.flotsam.make_cloth()


@pytest.mark.parametrize("role", ["cloth", "collider"])
def test_a_topology_that_changes_stops_the_bake(role):
    changing, cloth = sheet("Changing", at=(4, 0, 2)), hang()
    kit.keyframes(changing.modifiers.new("Array", "ARRAY"), "count", {4: 2, 5: 3})
    hang(changing) if role == "cloth" else kit.make(role, changing)
    with pytest.raises(RuntimeError, match='"Changing" changes its number of vertices at frame 5'):
        bpy.ops.flotsam.bake()
    assert not is_baked(cloth)


def test_a_bake_past_the_limit_is_refused_before_it_is_simulated(scene):
    hang(sheet(count=150))
    scene.frame_end = 19_000
    with pytest.raises(RuntimeError, match=r'"Sheet" would need 4.8 GB.*PC2'):
        bpy.ops.flotsam.bake()
    assert session_of(scene).simulation.scheduler.frames_simulated == 0


def test_a_scene_with_nothing_to_simulate_says_so():
    with pytest.raises(RuntimeError, match="nothing to simulate"):
        bpy.ops.flotsam.bake()
