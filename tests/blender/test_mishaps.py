"""What Blender lets an artist do to a simulated object ends in a working scene, or in an error that says what to do."""

import bpy
import flotsam
import numpy as np
import pytest
from flotsam.addon.baking import BakeJob
from flotsam.addon.objects import is_baked, role_of
from flotsam.addon.session import session_of
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.cars import car
from observe import hang, inventory, played, sheet, shown

LAST = 6
HEROES = {
    "cloth": lambda: hang(sheet("Hero")),
    "water": lambda: kit.make("water", kit.grid("Hero", 16, 4)),
    "rigid": lambda: kit.make("rigid", kit.box("Hero", 1, (0, 0, 2))),
    "vehicle": lambda: car("Hero", (0, 0, 2)),
}
baked_or_not = pytest.mark.parametrize("baked", [False, True], ids=["live", "baked"])


@pytest.fixture(autouse=True)
def short_shot(scene):
    kit.timeline(LAST)


def delete(obj):
    kit.select(obj)
    bpy.ops.object.delete()


@baked_or_not
@pytest.mark.parametrize("role", HEROES)
def test_an_object_converted_to_a_curve_is_named_and_can_be_removed(scene, role, baked):
    hero = HEROES[role]()
    own = hero.data.name
    if baked:
        bpy.ops.flotsam.bake()
    kit.select(hero)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.delete(type="ONLY_FACE")
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.object.convert(target="CURVE")
    with pytest.raises(RuntimeError, match='"Hero" is no longer a mesh'):
        bpy.ops.flotsam.bake()
    bpy.ops.flotsam.remove()
    assert (hero.type, role_of(hero)) == ("CURVE", "NONE")
    if baked and role in ("cloth", "water"):
        assert bpy.data.meshes[own].use_fake_user


@baked_or_not
def test_chunks_go_on_when_their_source_is_deleted_and_remove_brings_it_back(scene, baked):
    source = kit.box("Hero", 1, (0, 0, 2))
    chunk = kit.fracture(source, chunks=3)[0]
    fall = played(chunk, [1, LAST])
    if baked:
        bpy.ops.flotsam.bake()
    delete(source)
    assert "Hero" not in scene.objects and np.allclose(played(chunk, [1, LAST]), fall, atol=1e-5)
    bpy.ops.flotsam.bake()
    assert is_baked(chunk) and np.allclose(played(chunk, [1, LAST]), fall, atol=1e-5)
    kit.select(chunk)
    bpy.ops.flotsam.remove()
    assert scene.objects.keys() == ["Hero"] and len(source.data.polygons) == 6 and not source.hide_render


@baked_or_not
@pytest.mark.parametrize("discard", [delete, lambda obj: bpy.data.objects.remove(obj)], ids=["by hand", "by script"])
def test_remove_restores_the_wheels_of_a_deleted_car(scene, discard, baked):
    chassis = HEROES["vehicle"]()
    wheels = [obj for obj in scene.objects if role_of(obj) == "WHEEL"]
    modelled = shown(wheels[0], 1)
    if baked:
        bpy.ops.flotsam.bake()
    assert not np.allclose(shown(wheels[0], LAST), modelled, atol=0.01)
    discard(chassis)
    kit.select(*wheels)
    bpy.ops.flotsam.remove()
    assert np.allclose(shown(wheels[0], LAST), modelled, atol=1e-5) and wheels[0].animation_data is None


def put_in_the_nla(obj):
    kit.keyframes(obj, "scale", {1: (1, 1, 1), LAST: (1, 1, 1)})
    animation = obj.animation_data
    track = animation.nla_tracks.active = animation.nla_tracks.new()
    track.strips.new("Strip", 1, animation.action).select = True
    animation.action = None
    return animation, track


@pytest.mark.parametrize("mode", ["tweak", "solo"])
def test_the_nla_editor_cannot_hide_a_bake(mode):
    hero = HEROES["rigid"]()
    animation, track = put_in_the_nla(hero)
    track.is_solo, animation.use_tweak_mode = mode == "solo", mode == "tweak"
    with pytest.raises(RuntimeError, match='"Hero" is tweaking or soloing'):
        bpy.ops.flotsam.bake()
    assert not is_baked(hero) and hero.rotation_mode == "XYZ"


def test_a_bake_is_not_freed_under_a_tweaked_strip():
    hero = HEROES["rigid"]()
    animation, _ = put_in_the_nla(hero)
    bpy.ops.flotsam.bake()
    animation.use_tweak_mode = True
    with pytest.raises(RuntimeError, match="Leave Tweak Mode"):
        bpy.ops.flotsam.free_bake()
    animation.use_tweak_mode = False
    assert is_baked(hero) and bpy.ops.flotsam.free_bake() == {"FINISHED"} and animation.action is None


def test_a_shape_key_sculpted_over_a_bake_keeps_that_bake_in_the_file():
    hero = HEROES["cloth"]()
    bpy.ops.flotsam.bake()
    hero.shape_key_add(name="Fix", from_mix=False)
    bpy.ops.flotsam.bake()
    [kept] = [mesh for mesh in bpy.data.meshes if mesh.use_fake_user]
    assert kept != hero.data and "Fix" in kept.shape_keys.key_blocks and kept.shape_keys.animation_data.action


def test_an_overridden_bake_is_left_alone_and_collides(scene, tmp_path):
    kit.make("collider", kit.grid("Ground", 2, 9, (0, 0, 1.5)))
    HEROES["rigid"]()
    bpy.ops.flotsam.bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    kit.timeline(24)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.objects = ["Hero"]
    bpy.context.collection.objects.link(wanted.objects[0])
    hero = wanted.objects[0].override_create(remap_local_usages=True)
    own = kit.make("rigid", kit.box("Own", 0.2, (0, 0, 3)))
    bpy.ops.flotsam.bake()
    assert shown(own, 24)[:, 2].min() == pytest.approx(2.5, abs=0.02)
    bpy.ops.flotsam.free_bake()
    assert is_baked(hero) and not is_baked(own)


def test_a_flattened_source_is_named_and_not_its_chunk(scene):
    source = kit.box("Hero", 1)
    kit.fracture(source, chunks=3)
    source.scale.z = 0
    scene.frame_set(2)
    assert '"Hero" is scaled to zero' in session_of(scene).error


def by_constraint(cloth, leader):
    constraint = cloth.constraints.new("CHILD_OF")
    constraint.target, constraint.inverse_matrix = leader, leader.matrix_world.inverted()


def by_driver(cloth, leader):
    driver = cloth.driver_add("location", 2).driver
    driver.type, variable = "SUM", driver.variables.new()
    variable.type = "TRANSFORMS"
    variable.targets[0].id, variable.targets[0].transform_type = leader, "LOC_Z"


@pytest.mark.parametrize("tie", [by_constraint, by_driver])
def test_pins_that_follow_a_live_solid_are_reported_and_the_cure_works(scene, tie):
    leader, cloth = HEROES["rigid"](), sheet(at=(3, 0, 2))
    tie(cloth, leader)
    hang(cloth)
    [warning] = BakeJob(scene).check().warnings
    assert warning.startswith('"Sheet" follows "Hero"')
    for obj in (leader, cloth):
        kit.select(obj)
        bpy.ops.flotsam.bake(scope="SELECTED")
    assert not BakeJob(scene, [cloth]).check().warnings
    assert shown(cloth, LAST)[-1, 2] == pytest.approx(shown(leader, LAST)[:, 2].mean(), abs=1e-3)


def test_what_only_shares_a_cloths_place_or_acts_on_its_result_is_not_reported(scene):
    cloth, solid = hang(), HEROES["rigid"]()
    kit.parent(cloth, kit.make("collider", kit.box("Pole", 0.1)))
    cloth.modifiers.new("Wrap", "SHRINKWRAP").target = solid
    assert not BakeJob(scene).check().warnings


def test_a_vortex_on_a_live_solid_is_refused():
    HEROES["water"]()
    kit.parent(kit.make("rigid", kit.box("Boat", 0.5)), kit.add("vortex", (0, 0, 0)))
    with pytest.raises(RuntimeError, match='"Vortex" is parented to "Boat"'):
        bpy.ops.flotsam.bake()


def test_the_last_of_two_ponds_that_share_a_mesh_restores_it(scene):
    first = kit.grid("Pond", 2, 4)
    second = kit.shapes.link("Twin", first.data, (9, 0, 0))
    kit.make("water", first, second)
    for pond, is_smooth in ((first, True), (second, False)):
        kit.select(pond)
        bpy.ops.flotsam.remove()
        assert pond.data.polygons[0].use_smooth == bool(pond.data.materials) == is_smooth


def test_baking_again_keeps_the_names_and_the_look_of_the_dust(scene):
    hang(sheet(at=(5, 0, 2)))
    kit.fracture(kit.box("Wall", 1), chunks=6)
    kit.add("impact", (0, 0, 0), frame=2)
    scene.flotsam.effects.use_dust = scene.flotsam.effects.use_debris = True
    bpy.ops.flotsam.bake()
    bpy.data.materials["Wall Dust"].roughness, names = 0.25, inventory()
    bpy.ops.flotsam.bake()
    names.pop("shape_keys")  # Blender names those
    assert names.items() <= inventory().items() and bpy.data.materials["Wall Dust"].roughness == 0.25


def test_enabling_again_mends_a_script_that_cleared_the_handlers():
    hero = HEROES["rigid"]()
    bpy.app.handlers.frame_change_post.clear()
    flotsam.unregister()
    flotsam.register()
    assert shown(hero, LAST)[:, 2].mean() < 1.9
