"""Flotsam deletes only what it made and what is unchanged since. All else is in the saved file, and is named."""

import bpy
import numpy as np
import pytest
from flotsam.addon.baking import BakeJob
from flotsam.addon.blender.attributes import read_attribute
from flotsam.sample_blends.scenes import kit
from observe import hang, sheet, shown

pytestmark = pytest.mark.smoke


@pytest.fixture(autouse=True)
def short_shot():
    kit.timeline(8)


@pytest.fixture
def reopen(tmp_path):
    def save_and_open():
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))

    return save_and_open


def remove(obj):
    kit.select(obj)
    assert bpy.ops.flotsam.remove() == {"FINISHED"}


def wall(**settings):
    source = kit.box("Wall", (2, 0.3, 2), (5, 0, 3))
    return source, kit.fracture(source, chunks=6, levels=1, **settings)


def set_origin():
    bpy.ops.object.origin_set(type="ORIGIN_CURSOR")


def apply_transform():
    bpy.ops.object.transform_apply(isolate_users=True)


@pytest.mark.parametrize("edit", [set_origin, apply_transform])
@pytest.mark.parametrize("state", ["live", "baked"])
@pytest.mark.parametrize("role", ["cloth", "rigid"])
def test_set_origin_and_apply_leave_the_modelled_shape(scene, role, state, edit):
    obj = sheet(at=(5, 0, 3)) if role == "cloth" else kit.box("Crate", 1, (5, 0, 3), (0.3, 0, 0.5))
    obj.scale = 2, 0.3, 2
    modelled = shown(kit.make(role, obj), 1)
    if state == "baked":
        bpy.ops.flotsam.bake()
    scene.frame_set(6)
    kit.select(obj)
    edit()
    remove(obj)
    assert shown(obj, 1) == pytest.approx(modelled, abs=1e-4)


def test_an_action_and_a_mesh_given_while_baked_stay(reopen):
    crate, cloth = kit.make("rigid", kit.box("Crate", 1, (0, 0, 3))), kit.make("cloth", sheet(at=(5, 0, 3)))
    bpy.ops.flotsam.bake()
    crate.animation_data.action = bpy.data.actions.new("Mine")
    own, cloth.data = cloth.name, kit.grid("Other", 3, 1).data
    bpy.ops.flotsam.free_bake()
    reopen()
    assert bpy.data.objects["Crate"].animation_data.action.name == "Mine"
    assert len(bpy.data.objects[own].data.vertices) == 9


def sculpt_a_frame(mesh):
    mesh.shape_keys.key_blocks[4].points[3].co.z = 77


def model(mesh):
    mesh.vertices[3].co.z = mesh.shape_keys.key_blocks[0].points[3].co.z = 77


@pytest.mark.parametrize("edit", [sculpt_a_frame, model])
def test_a_baked_mesh_that_was_worked_on_outlives_the_next_bake(scene, reopen, edit):
    cloth = hang(sheet())
    bpy.ops.flotsam.bake()
    edit(cloth.data)
    (warning,) = BakeJob(scene).run().warnings
    reopen()
    kept = [mesh for mesh in bpy.data.meshes if mesh.use_fake_user]
    assert [f'"{mesh.name}"' in warning for mesh in kept] == [True]
    assert any(key.points[3].co.z == 77 for key in kept[0].shape_keys.key_blocks)


def test_normals_properties_and_the_render_map_come_back_from_a_bake(reopen):
    cloth = sheet()
    for name in ("First", "Second"):
        cloth.data.uv_layers.new(name=name)
    hang(cloth)
    bpy.ops.flotsam.bake()
    mesh, leaning = cloth.data, (0.6, 0, 0.8)
    mesh["asset"], mesh.uv_layers["Second"].active_render = "hero", True
    mesh.shade_smooth()
    mesh.normals_split_custom_set([leaning] * len(mesh.loops))
    remove(cloth)
    name = cloth.name
    reopen()
    mesh = bpy.data.objects[name].data
    assert (mesh["asset"], mesh.uv_layers["Second"].active_render, mesh.shape_keys) == ("hero", True, None)
    with_normals = [each for each in bpy.data.meshes if each.has_custom_normals]
    assert with_normals[0].corner_normals[0].vector[:] == pytest.approx(leaning, abs=0.01)


def test_separate_gives_each_object_its_part():
    cloth = kit.make("cloth", sheet(count=5))
    bpy.ops.flotsam.bake()
    kit.select(cloth)
    for elements in (cloth.data.vertices, cloth.data.edges, cloth.data.polygons):
        elements.foreach_set("select", [False] * len(elements))
    for face in cloth.data.polygons[:4]:
        face.select = True
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.separate(type="SELECTED")
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.flotsam.free_bake()
    assert sorted(len(obj.data.polygons) for obj in bpy.context.scene.objects) == [4, 12]


@pytest.mark.parametrize("operator", ["fracture", "remove"])
def test_props_edited_chunks_and_an_edited_inside_outlive_the_cut(reopen, operator):
    source, chunks = wall()
    kit.select(chunks[0])
    bpy.ops.object.duplicate()
    bpy.context.object.name, bpy.context.object.location.x = "Prop", 20
    chunks[1].data.vertices[0].co.z = 77
    source.flotsam.fracture.inner_material.diffuse_color = 1, 0, 1, 1
    kit.select(source)
    assert getattr(bpy.ops.flotsam, operator)() == {"FINISHED"}
    reopen()
    meshes = [obj.data for obj in bpy.data.objects]
    assert "Prop" in bpy.context.scene.objects
    assert any((read_attribute(mesh.attributes["position"])[:, 2] == 77).any() for mesh in meshes)
    assert (1, 0, 1, 1) in [each.diffuse_color[:] for each in bpy.data.materials]
    assert len(meshes) == 3 + 6 * (operator == "fracture")


@pytest.mark.parametrize("kind", ["BYTE_COLOR", "FLOAT_COLOR", "smooth"])
def test_chunks_that_nobody_touched_go_without_a_trace(kind):
    source = kit.box("Wall", (2, 0.3, 2), (5, 0, 3))
    if kind == "smooth":
        source.data.shade_smooth()
    else:
        colours = source.data.color_attributes.new("Paint", kind, "POINT")
        colours.data.foreach_set("color", np.linspace(0, 1, 32))
    kit.fracture(source, chunks=6, levels=1)
    remove(source)
    assert (len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.materials)) == (1, 1, 0)


def test_a_painted_inside_is_kept(reopen):
    source, _ = wall()
    kit.select(source)
    bpy.ops.flotsam.texture_inside(method="IMAGE", size=64)
    (image,) = (each for each in bpy.data.images if each.size[0] == 64)
    image.pixels[:4] = 1, 0, 1, 1
    name = image.name
    remove(source)
    reopen()
    assert bpy.data.images[name].pixels[:4] == (1, 0, 1, 1)


def test_an_edited_water_material_is_kept(reopen):
    pond = kit.make("water", kit.grid("Pond", 16, 4))
    material = pond.data.materials[0]
    material.node_tree.nodes.new("ShaderNodeTexNoise").label = "Mine"
    name = material.name
    remove(pond)
    reopen()
    assert "Mine" in [node.label for node in bpy.data.materials[name].node_tree.nodes]


def test_dust_with_a_modifier_of_the_artists_is_kept(scene, reopen):
    wall()
    kit.add("impact", (5, 0, 3), frame=2, damage=5)
    scene.flotsam.effects.use_dust = True
    bpy.ops.flotsam.bake()
    bpy.data.objects["Wall Dust"].modifiers.new("Mine", "DISPLACE")
    bpy.ops.flotsam.free_bake()
    reopen()
    assert [obj.name for obj in bpy.data.objects if "Mine" in obj.modifiers] == ["Wall Dust"]


@pytest.mark.parametrize("state", ["live", "baked"])
def test_a_prop_on_a_chunk_goes_back_to_where_it_was_modelled(scene, state):
    source, chunks = wall()
    prop = kit.box("Prop", 0.1, (5, -0.3, 3))
    modelled = shown(prop, 1)
    kit.select(chunks[0], prop)
    bpy.context.view_layer.objects.active = chunks[0]
    bpy.ops.object.parent_set()
    if state == "baked":
        bpy.ops.flotsam.bake()
    assert shown(prop, 8)[:, 2].max() < 2.8
    remove(source)
    assert shown(prop, 8) == pytest.approx(modelled, abs=1e-4)


def test_a_file_saved_in_mid_shot_holds_the_modelled_scene(scene, tmp_path):
    crate = kit.make("rigid", kit.box("Crate", 1, (0, 0, 3)))
    crate.constraints.new("LIMIT_SCALE")
    fallen = shown(crate, 8)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"), copy=True)
    assert shown(crate) == pytest.approx(fallen)
    with bpy.data.libraries.load(str(tmp_path / "shot.blend")) as (_, taken):
        taken.objects = ["Crate"]
    assert taken.objects[0].matrix_basis.translation[:] == (0, 0, 3) and not taken.objects[0].constraints[0].mute


@pytest.mark.parametrize("state", ["live", "baked"])
def test_a_constraint_that_is_renamed_while_it_is_muted_is_switched_on_again(scene, state):
    crate = kit.make("rigid", kit.box("Crate", 1, (0, 0, 3)))
    constraint = crate.constraints.new("LIMIT_SCALE")
    if state == "baked":
        bpy.ops.flotsam.bake()
    scene.frame_set(6)
    assert constraint.mute
    constraint.name = "Renamed"
    remove(crate)
    assert not crate.constraints["Renamed"].mute
