import json
import struct

import bmesh
import bpy
import numpy as np
import pytest
from flotsam.addon.fracture.job import fracture_steps
from flotsam.addon.objects import Cast
from flotsam.addon.read.clock import Clock
from flotsam.addon.read.fracture import read_structure
from flotsam.addon.read.mesh import mesh_faces, read_array
from flotsam.addon.read.stage import Stage
from flotsam.addon.stored.chunks import CRACK, REST
from flotsam.addon.ui.fracture import budget
from flotsam.addon.ui.fracture_overlay import bond_marks
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.shapes import link
from observe import inventory, shown


def cut(obj, chunks=20, **settings):
    """Unlike the kit's, it sets the object up before cutting."""
    kit.configure(obj, "fracture", **settings)
    return kit.fracture(obj, chunks=chunks)


def volume(obj):
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    assert all(edge.is_manifold for edge in mesh.edges)
    return mesh.calc_volume(signed=True) * obj.matrix_world.determinant()


def structure(*sources):
    scene = bpy.context.scene
    with Clock(scene) as clock:
        found = read_structure(Stage(scene, clock, Cast(scene)), sources)
    return found and (found[0], [chunk for cut in found[1] for chunk in cut.objects])


def outer_corners(chunk):
    corners, starts = mesh_faces(chunk.data)
    return corners, np.repeat(read_array(chunk.data.attributes[CRACK].data, "value", np.int32) == 0, np.diff(starts))


@pytest.mark.smoke
@pytest.mark.parametrize("scale", [(1, 1, 1), (-2, 0.5, 1.5), (-1, -1, -2)])
def test_chunks_are_valid_meshes_about_their_centres_of_mass(scale):
    holder = link("Holder", None, (1, 2, 3), (0.3, 0, 0.2))
    holder.scale = (1, 2, 1)
    block = kit.box("Block", 1, (0.5, 0, 0), (0.2, 0.4, 0.6))
    block.parent, block.scale = holder, scale
    block.modifiers.new("Twice", "ARRAY").relative_offset_displace = (0.5, 0.5, 0)
    outline = shown(block)
    chunks = cut(block)
    assert not any(chunk.data.copy().validate() for chunk in chunks)
    assert sum(map(volume, chunks)) == pytest.approx(1.75 * 2 * abs(np.prod(scale)), rel=1e-4)
    points = np.concatenate([shown(chunk) for chunk in chunks])
    assert np.r_[points.min(axis=0), points.max(axis=0)] == pytest.approx(
        np.r_[outline.min(axis=0), outline.max(axis=0)], abs=1e-4
    )
    read, objects = structure(block)
    assert read.centres == pytest.approx(np.array([obj.matrix_world.translation for obj in objects]), abs=1e-4)


@pytest.mark.smoke
def test_outer_faces_keep_materials_maps_colours_and_normals():
    ball = kit.ball("Ball", 1, detail=2)
    mesh, points = ball.data, kit.points(ball)
    mesh.shade_smooth()
    mesh.normals_split_custom_set_from_vertices(points.tolist())
    for name in ("Below", "Above"):
        mesh.materials.append(bpy.data.materials.new(name))
    mesh.polygons.foreach_set("material_index", [face.center.z > 0.3 for face in mesh.polygons])
    for layer in list(mesh.uv_layers):
        mesh.uv_layers.remove(layer)
    for name, axes in (("Front", [0, 2]), ("Top", [0, 1])):
        mesh.uv_layers.new(name=name).uv.foreach_set("vector", points[mesh_faces(mesh)[0]][:, axes].ravel())
    mesh.uv_layers["Top"].active_render = True
    mesh.color_attributes.new("Tint", "FLOAT_COLOR", "POINT").data.foreach_set(
        "color", np.c_[points + 1, points[:, 0]].ravel()
    )

    for chunk in cut(ball, 12):
        own, (corners, outer) = chunk.data, outer_corners(chunk)
        at = shown(chunk)[corners[outer]]
        assert [material.name for material in own.materials] == ["Below", "Above", "Ball Inside"]
        assert own.uv_layers["Top"].active_render
        assert read_array(own.uv_layers["Front"].uv, "vector", np.float32, 2)[outer] == pytest.approx(
            at[:, [0, 2]], abs=1e-5
        )
        tints = read_array(own.color_attributes["Tint"].data, "color", np.float32, 4)
        assert tints[corners[outer], :3] == pytest.approx(at + 1, abs=1e-5)
        normals = read_array(own.corner_normals, "vector", np.float32, 3)[outer]
        assert (
            np.median(np.abs(normals - at / np.linalg.norm(at, axis=1)[:, None]), axis=0).max() < 2e-3
            if len(at)
            else True
        )
        assert read_array(own.attributes[REST].data, "vector", np.float32, 3) == pytest.approx(shown(chunk), abs=1e-5)
        for face in own.polygons:
            height = face.center.z + chunk.location.z
            if own.attributes[CRACK].data[face.index].value:
                u, v = np.array([own.uv_layers["Front"].uv[corner].vector for corner in face.loop_indices]).T
                assert face.material_index == 2
                assert abs(u @ np.roll(v, 1) - v @ np.roll(u, 1)) / 2 == pytest.approx(face.area, abs=1e-5)
            elif not 0 < height < 0.6:
                assert face.material_index == (height > 0.3)


def test_a_text_object_is_cut_as_it_is():
    text = link("Title", bpy.data.curves.new("Title", "FONT"))
    text.data.body, text.data.extrude = "B8", 0.1
    assert min(map(volume, cut(text))) > 0
    assert "welded" in text.flotsam.fracture.report
    assert text.type == "FONT"


@pytest.mark.smoke
def test_fracturing_again_replaces_the_chunks_and_remove_leaves_nothing():
    block = kit.box("Block", 1)
    before, points = inventory(), kit.points(block)
    chunks = cut(block, explode=0.5)
    flag = link("Flag", None, (0, 0, 2))
    bpy.context.view_layer.update()
    kit.parent(chunks[0], flag)
    kit.select(chunks[3])
    bpy.ops.flotsam.fracture(chunks=8, seed=3)
    chunks = list(block.flotsam.fracture.collection.objects)
    assert [chunk.name for chunk in chunks] == [f"Block Chunk {number:05}" for number in range(8)]
    assert (len(bpy.data.meshes), len(bpy.data.collections), block.flotsam.fracture.seed) == (9, 1, 3)
    assert flag.matrix_world.translation[:] == pytest.approx((0, 0, 2), abs=1e-6)
    assert block.hide_render
    bpy.data.objects.remove(flag)
    kit.select(chunks[0])
    bpy.ops.flotsam.remove()
    assert inventory() == before
    assert (block.hide_render, block.display_type, block.visible_camera) == (False, "TEXTURED", True)
    assert np.array_equal(kit.points(block), points)


def test_undo_takes_a_fracture_back():
    kit.box("Block", 1)
    before = inventory()
    bpy.ops.ed.undo_push()
    cut(bpy.data.objects["Block"])
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert inventory() == before
    bpy.ops.ed.redo()
    assert len(structure(bpy.data.objects["Block"])[1]) == 20


def test_a_duplicated_source_leaves_the_originals_chunks_alone():
    block = kit.box("Block", 1)
    chunks, copy = cut(block), block.copy()
    bpy.context.collection.objects.link(copy)
    cut(copy, 5)
    assert (len(structure(block)[1]), len(structure(copy)[1])) == (20, 5)
    bpy.ops.flotsam.remove()
    assert list(block.flotsam.fracture.collection.objects) == chunks


def test_bonds_and_hierarchy_survive_renaming_saving_deleting_and_moving(tmp_path):
    block = kit.box("Block", (2, 1, 1))
    chunks = cut(block, 30, levels=3, pin_base=True)
    first = structure(block)[0]
    assert first.ancestors.shape == (30, 3)
    block.name = 'A "wall"'
    for number, chunk in enumerate(chunks):
        chunk.name = f"Piece {99 - number}"
    bpy.data.objects.remove(chunks[-1])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "wall.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "wall.blend"))
    block = bpy.data.objects['A "wall"']
    block.location.x, block.scale.y = 5, -1

    second, kept = structure(block)[0], first.bonds[(first.bonds.chunks != 29).all(axis=1)]
    assert np.array_equal(second.bonds.chunks, kept.chunks)
    assert second.bonds.areas == pytest.approx(kept.areas, abs=1e-5)
    assert second.centres == pytest.approx(first.centres[:-1] * (1, -1, 1) + (5, 0, 0), abs=1e-5)
    assert np.array_equal(second.ancestors, first.ancestors[:-1])


def test_objects_fractured_together_are_bonded_and_anchors_pin():
    post, slab = kit.box("Post", (0.4, 0.4, 2), (0, 0, 1)), kit.box("Slab", (2, 2, 0.2), (0, 0, 2.1))
    kit.select(post, slab)
    bpy.ops.flotsam.fracture(chunks=15)
    kit.add("anchor", (0, 0, 0)).scale = (1, 1, 0.7)
    cut(slab, 10)
    read = structure(post, slab)[0]
    is_pin = read.bonds.chunks[:, 1] < 0
    assert read.bonds.chunks[is_pin, 0].tolist() == np.flatnonzero(read.centres[:, 2] < 0.7).tolist()
    inner = read.bonds[~is_pin]
    assert inner.areas[np.ptp(read.owners[inner.chunks], axis=1) > 0].sum() == pytest.approx(0.16, rel=1e-3)


def test_patterns_follow_the_artists_objects_and_paint():
    wall = kit.box("Wall", (4, 0.2, 1), (10, 0, 0), (0, 0, np.pi / 2))

    def places(**settings):
        return np.array([chunk.location for chunk in cut(wall, 60, **settings)])

    target = link("Target", None, (10, 1.5, 0))
    assert np.median(places(pattern="FOCUSED", focus_object=target)[:, 1]) == pytest.approx(1.5, abs=0.2)
    assert np.median(places(focus_object=None, focus_offset=(-1, 0, 0))[:, 1]) == pytest.approx(-1, abs=0.2)
    group = kit.group(wall, "End", lambda points: points[:, 0] > 0)
    assert np.median(places(pattern="PAINTED", paint_group=group)[:, 1]) > 0.7
    seeds = kit.mesh("Seeds", [(0, -1, 0), (0, 1, 0)], [], (10, 0, 0))
    assert places(pattern="POINTS", points_object=seeds) == pytest.approx(np.array([(10, -1, 0), (10, 1, 0)]), abs=1e-5)


def test_painted_strength_scales_bonds():
    beam = kit.box("Beam", (4, 0.5, 0.5))
    cut(beam, 40, strength_group=kit.group(beam, "Strong", lambda points: points[:, 0] > 0))
    bonds = structure(beam)[0].bonds
    assert bonds.strengths == pytest.approx(bonds.centroids[:, 0] / 4 + 0.5, abs=0.08)


def test_lengths_are_metres_at_any_unit_scale(scene):
    scene.unit_settings.scale_length = 0.01
    pane = kit.grid("Pane", 2, 100)
    assert sum(map(volume, cut(pane, thickness=0.02))) == pytest.approx(100 * 100 * 2, rel=1e-4)
    assert structure(pane)[0].volumes.sum() == pytest.approx(0.02, rel=1e-4)


def test_the_views_show_the_fracture_and_change_nothing_of_it(scene):
    block = kit.box("Block", 1, (3, 0, 0), (0, 0, 1))
    chunks, settings = cut(block, 27, levels=3, pin_base=True), block.flotsam.fracture
    before, first, places = inventory(), structure(block)[0], np.array([shown(chunk)[0] for chunk in chunks])
    settings.explode = 2
    moves = np.array([shown(chunk)[0] for chunk in chunks]) - places
    assert moves - moves[0] == pytest.approx(2 * (first.centres - first.centres[0]), abs=1e-4)
    assert np.array_equal(structure(block)[0].centres, first.centres)
    settings.explode = 0
    assert inventory() == before
    for level, count in ((1, 3), (2, 9), (3, 27), (4, 27), (0, 1)):
        settings.colour_level = level
        assert len({chunk.color[:] for chunk in chunks}) == count
    settings.show_bonds = True
    lines, pins = bond_marks(scene, Cast(scene), bpy.context.evaluated_depsgraph_get())
    assert len(lines) / 2 + len(pins) == len(first.bonds)
    assert pins[:, 2] == pytest.approx(-0.5)
    assert budget(scene, settings)[0] == 27


@pytest.mark.smoke
def test_the_baked_image_shows_the_inner_material_and_survives_gltf(tmp_path):
    block = kit.box("Block", 1)
    chunks = cut(block, 6)
    before, nodes = inventory(), block.flotsam.fracture.inner_material.node_tree
    place, shift = nodes.nodes.new("ShaderNodeAttribute"), nodes.nodes.new("ShaderNodeVectorMath")
    place.attribute_name, shift.inputs[1].default_value = REST, (0.5, 0.5, 0.5)
    nodes.links.new(place.outputs["Vector"], shift.inputs[0])
    nodes.links.new(shift.outputs[0], nodes.nodes["Principled BSDF"].inputs["Base Color"])
    bpy.ops.flotsam.texture_inside(method="IMAGE", size=128)

    pixels = np.array(bpy.data.images["Block Inside"].pixels).reshape(128, 128, 4)
    for chunk in chunks:
        face = max((face for face in chunk.data.polygons if face.material_index), key=lambda face: face.area)
        u, v = 128 * np.mean([chunk.data.uv_layers[0].uv[corner].vector for corner in face.loop_indices], axis=0)
        linear = ((pixels[int(v), int(u), :3] + 0.055) / 1.055) ** 2.4
        assert linear == pytest.approx(shown(chunk)[list(face.vertices)].mean(axis=0) + 0.5, abs=0.04)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "block.glb"), use_renderable=True)
    data = (tmp_path / "block.glb").read_bytes()
    exported = json.loads(data[20 : 20 + struct.unpack("<I", data[12:16])[0]])
    assert (len(exported["meshes"]), len(exported["images"])) == (6, 1)

    bpy.ops.flotsam.texture_inside(method="PROCEDURAL")
    assert inventory() == before
    assert "Block Inside" not in bpy.data.images
    assert len(bpy.data.scenes) == 1


def test_cancelling_at_any_step_changes_nothing():
    old, new = kit.box("Old", 1), kit.ball("New", 1, (3, 0, 0))
    cut(old, 5)
    before, seen = inventory(), set()
    for stop in (0.0, 0.36, 0.9):
        steps = fracture_steps(bpy.context, [old, new], {"chunks": 120}, True)
        seen.add(next(share for share, _ in steps if share >= stop))
        steps.close()
        assert inventory() == before
    assert len(seen) == 3
    assert (old.flotsam.fracture.chunks, new.flotsam.role) == (5, "NONE")


def test_a_mirrored_source_that_was_moved_falls_from_its_new_place_in_one_piece():
    kit.timeline(12)
    block = kit.box("Block", 1, (0, 0, 5), (0.3, 0.2, 0.1))
    block.scale = (-2, 0.5, 1)
    chunks = cut(block, 8, roughness=0.5, explode=1)
    block.location.x, block.rotation_euler.z = 7, 1
    bpy.ops.flotsam.bake()
    start, end = (np.concatenate([shown(chunk, frame) for chunk in chunks]) for frame in (1, 12))
    assert start.min(axis=0) == pytest.approx(shown(block, 1).min(axis=0), abs=1e-4)
    assert end - start == pytest.approx(np.tile((0, 0, -9.81 / 2 * (11 / 24) ** 2), (len(start), 1)), abs=0.03)


def flattened():
    obj = kit.box("Bad", 1)
    obj.scale.z = 0
    return obj


@pytest.mark.parametrize(
    ("build", "options", "words"),
    [
        (lambda: kit.mesh("Bad", [(0, 0, 0), (1, 0, 0)], []), {}, "no faces"),
        (lambda: kit.reshape(kit.box("Bad", 1), lambda points: points * np.nan), {}, "not a number"),
        (flattened, {}, "scaled to zero"),
        (lambda: kit.make("collider", kit.box("Bad", 1)), {}, "already has the role"),
        (lambda: kit.box("Bad", 1), {"chunks": 1_000_000}, "up to 25,000"),
        (lambda: kit.box("Bad", 1), {"pattern": "PAINTED"}, "vertex group"),
        (lambda: kit.box("Bad", 1), {"pattern": "POINTS"}, "no points"),
    ],
)
def test_a_refusal_names_the_object_and_changes_nothing(build, options, words):
    bad, good = build(), kit.box("Good", 1, (3, 0, 0))
    before = inventory()
    kit.select(*([bad, good] if options else [good, bad]))
    with pytest.raises(RuntimeError, match=f'"Bad".*{words}'):
        bpy.ops.flotsam.fracture(**options)
    assert inventory() == before
    assert (good.flotsam.role, good.hide_render) == ("NONE", False)
