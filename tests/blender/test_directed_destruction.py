"""What a director asks of a structure, and what it hands on."""

import bpy
import numpy as np
import pytest
from flotsam.sample_blends.scenes import kit
from observe import reopened_without_flotsam, shown
from scipy.spatial import cKDTree


def cantilever(**settings):
    kit.timeline(48)
    kit.ground()
    beam = kit.box("Beam", (3, 0.2, 0.2), (1, 0, 5))
    chunks, anchor = kit.fracture(beam, chunks=12, levels=1), kit.add("anchor", (-0.5, 0, 5))
    anchor.scale = (0.5, 1, 1)
    return kit.configure(beam, "destruction", **settings), chunks, anchor


def lowest(chunks, frame):
    bpy.context.scene.frame_set(frame)
    return min(chunk.matrix_world.translation.z for chunk in chunks)


def places(chunks, frame):
    bpy.context.scene.frame_set(frame)
    return np.array([chunk.matrix_world.translation for chunk in chunks])


def blasted_wall(last=36, **settings):
    kit.timeline(last)
    kit.ground()
    wall = kit.box("Wall", (3, 0.3, 2), (0, 0, 1))
    kit.configure(wall, "fracture", **settings)
    chunks = kit.fracture(wall, chunks=80, pin_base=True)
    kit.add("impact", (0.6, -0.3, 1.2), frame=4, radius_min=0.6, radius_max=0.8)
    return wall, chunks


def test_strength_takes_keys():
    beam, chunks, _ = cantilever()
    kit.keyframes(beam.flotsam.destruction, "strength", {19: 1.0, 20: 0.1})
    assert lowest(chunks, 20) > 4.9 and lowest(chunks, 48) < 2


def test_an_anchor_lets_go_by_its_keys():
    _, chunks, anchor = cantilever()
    kit.keyframes(anchor.flotsam.anchor, "holds", {1: True, 20: False})
    assert lowest(chunks, 20) > 4.9 and places(chunks, 48)[:, 2].max() < 1


def test_an_anchor_carries_its_chunks():
    _, chunks, anchor = cantilever(strength=10)
    kit.keyframes(anchor, "rotation_euler", {1: (0, 0, 0), 48: (0, 0, np.pi / 2)})
    start, end = (places(chunks, frame) - (-0.5, 0, 0) for frame in (1, 48))
    assert end == pytest.approx(start[:, [1, 0, 2]] * (-1, 1, 1), abs=1e-4)


def test_an_empty_weakens_what_it_passes_through():
    _, chunks, _ = cantilever()
    saw = kit.add("impact", (1, -3, 5), kind="WEAKEN", frame=1, radius_min=0.2, radius_max=0.2)
    kit.keyframes(saw, "location", {15: (1, -3, 5), 17: (1, 4, 5)}, linear=True)
    start, end = places(chunks, 15), places(chunks, 48)
    assert start[:, 2].min() > 4.9 and end[start[:, 0] > 1.3, 2].max() < 1
    assert (end[start[:, 0] < 0.4] == start[start[:, 0] < 0.4]).all()


@pytest.mark.parametrize("bakes", [False, True])
def test_one_chunk_is_held_back_and_another_taken_out(bakes):
    _, chunks, anchor = cantilever(strength=0)
    bpy.data.objects.remove(anchor)
    held, gone = chunks[:2]
    kit.configure(held, "chunk", use_hold=True, hold_until=24)
    kit.configure(gone, "chunk", use_removal=True, remove_at=10)
    if bakes:
        bpy.ops.flotsam.bake()
    assert lowest([held], 24) > 4.9 and lowest([held], 48) < 1
    for frame, is_there in ((10, True), (11, False), (5, True)):
        bpy.context.scene.frame_set(frame)
        assert (len(points := shown(gone)) > 0 and np.ptp(points, axis=0).max() > 0.01) == is_there
    bpy.ops.flotsam.free_bake() if bakes else None
    assert gone.delta_scale[:] == (1, 1, 1)


def test_a_speed_limit_holds():
    wall, chunks = blasted_wall()
    wall.flotsam.destruction.speed_limit = 2
    film = np.array([places(chunks, frame) for frame in range(1, 12)])
    assert 1.5 < 24 * np.linalg.norm(np.diff(film[:, :, :2], axis=0), axis=2).max() < 3  # turning adds to it


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_blast_at_the_default_push_clears_its_hole(seed):
    _, chunks = blasted_wall(72, seed=seed)
    start, end = places(chunks, 1), places(chunks, 72)
    is_near = np.linalg.norm(start - (0.6, -0.3, 1.2), axis=1) < 0.5
    assert (np.linalg.norm(end - start, axis=1)[is_near] > 0.3).mean() > 0.8


def test_a_pinned_load_goes_with_the_body_that_it_stands_on():
    kit.timeline(24)
    kit.ground(friction=0)
    cart = kit.make("rigid", kit.box("Cart", (2, 2, 0.4), (0, 0, 0.2)), friction=0, velocity=(2, 0, 0))
    chunks = kit.fracture(load := kit.box("Load", (0.5, 0.5, 1), (0, 0, 0.9)), chunks=8, pin_base=True)
    load.flotsam.body.velocity = (2, 0, 0)
    bpy.ops.flotsam.bake()
    moved = places([cart, *chunks], 24) - places([cart, *chunks], 1)
    assert moved == pytest.approx(np.tile((46 / 24, 0, 0), (len(moved), 1)), abs=0.01)


def test_refining_cuts_finer_where_it_was_hit():
    wall, chunks = blasted_wall(12)

    def near():
        return (np.linalg.norm(places(wall.flotsam.fracture.collection.objects, 1) - (0.6, 0, 1.2), axis=1) < 0.8).sum()

    before, count = near(), len(chunks)
    kit.select(wall)
    bpy.ops.flotsam.refine_at_impacts()
    assert near() - before > 0.6 * (len(wall.flotsam.fracture.collection.objects) - count) > 12
    bpy.ops.flotsam.refine_at_impacts(clear=True)
    assert near() == before


def test_refining_what_nothing_hits_changes_nothing():
    beam, chunks, _ = cantilever()
    kit.select(beam)
    with pytest.raises(RuntimeError, match='Nothing breaks "Beam"'):
        bpy.ops.flotsam.refine_at_impacts()
    assert set(beam.flotsam.fracture.collection.objects) == set(chunks)


def test_objects_that_overlap_are_carved_to_fit_and_bonded():
    kit.timeline(24)
    slab, post = (
        kit.box("Slab", (2, 2, 0.3), (0, 0, 2), (0, 0, 0.4)),
        kit.box("Post", (0.4, 0.4, 2.15), (0.2, 0, 1.075)),
    )
    kit.select(slab, post)
    bpy.ops.flotsam.fracture(chunks=10)
    post.flotsam.fracture.pin_base = True
    for _ in range(2):
        points = np.concatenate([shown(chunk) for chunk in post.flotsam.fracture.collection.objects])
        assert points[:, 2].max() == pytest.approx(1.85, abs=1e-3)
        kit.select(post)
        bpy.ops.flotsam.fracture(seed=2)
    assert lowest(slab.flotsam.fracture.collection.objects, 24) > 1.9


def all_points(source, frame):
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    return np.concatenate([shown(chunk) for chunk in source.flotsam.fracture.collection.objects])


def test_packed_chunks_play_bake_and_unpack_alike(tmp_path):
    wall, (packed,) = blasted_wall(packed=True)
    start, live = all_points(wall, 1), all_points(wall, 8.5)
    assert np.linalg.norm(live - start, axis=1).max() > 0.5
    before = set(bpy.data.meshes) - {each for each in bpy.data.meshes if each.name.startswith(".Flotsam")}
    bpy.ops.flotsam.bake()
    assert all_points(wall, 8.5) == pytest.approx(live, abs=1e-4)
    bpy.ops.flotsam.free_bake()
    assert all_points(wall, 1) == pytest.approx(start, abs=1e-6) and before <= set(bpy.data.meshes)
    kit.select(wall)
    bpy.ops.flotsam.unpack()
    assert len(wall.flotsam.fracture.collection.objects) > 70 and "Wall Chunks" not in bpy.data.objects
    assert not any(chunk.data.validate() for chunk in wall.flotsam.fracture.collection.objects)
    assert all_points(wall, 1) == pytest.approx(start, abs=1e-5)
    assert np.median(np.linalg.norm(all_points(wall, 8.5) - live, axis=1)) < 1e-3
    bpy.ops.flotsam.remove()
    assert {obj.name for obj in bpy.data.objects} == {"Wall", "Ground", "Impact"}


def test_a_packed_bake_plays_without_the_extension(tmp_path):
    wall, (packed,) = blasted_wall(packed=True)
    bpy.ops.flotsam.bake()
    name, baked = packed.name, all_points(wall, 20)
    with reopened_without_flotsam(tmp_path):
        bpy.context.scene.frame_set(20)
        assert shown(bpy.data.objects[name]) == pytest.approx(baked, abs=1e-6)


def test_packed_chunks_explode_and_take_an_image():
    wall, _ = blasted_wall(packed=True)
    start, wall.flotsam.fracture.explode = all_points(wall, 1), 1
    assert np.ptp(all_points(wall, 1)[:, 0]) > 1.7 * np.ptp(start[:, 0])
    kit.select(wall)
    bpy.ops.flotsam.texture_inside(method="IMAGE", size=256)
    assert wall.flotsam.fracture.image_material


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_a_skinned_export_moves_as_the_bake_does(packed, suffix, tmp_path):
    wall, _ = blasted_wall(packed=packed)
    bpy.ops.flotsam.bake()
    expected, counts = (
        all_points(wall, 20),
        [len(each) for each in (bpy.data.objects, bpy.data.meshes, bpy.data.scenes)],
    )
    bpy.ops.flotsam.export_skinned(filepath=str(path := tmp_path / f"wall{suffix}"))
    assert counts == [len(each) for each in (bpy.data.objects, bpy.data.meshes, bpy.data.scenes)]
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if suffix == ".glb":
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    else:
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    (mesh,) = [obj for obj in bpy.context.scene.objects if obj.type == "MESH"]
    assert 3 < len(mesh.find_armature().data.bones) < 60
    bpy.context.scene.frame_set(20)
    assert cKDTree(shown(mesh)).query(expected)[0].max() < 5e-3


def rods(name, frame):
    bpy.context.scene.frame_set(frame)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return np.array(
        [each.matrix_world.translation for each in instances if each.is_instance and each.parent.name == name]
    )


@pytest.mark.parametrize(("bakes", "name"), [(False, "Beam Bars Preview"), (True, "Beam Bars")])
def test_bars_show_in_the_cracks(bakes, name):
    beam, chunks, _ = cantilever(material="REINFORCED", reinforcement=0.03)
    kit.keyframes(beam.flotsam.destruction, "strength", {9: 1.0, 10: 0.02})
    if bakes:
        bpy.ops.flotsam.bake()
    assert not len(rods(name, 9))
    found = rods(name, 48)
    assert len(found) and cKDTree(places(chunks, 48)).query(found)[0].max() < 0.3


def test_a_building_has_one_cloud_and_one_spray_of_chips_live_and_baked(tmp_path):
    kit.timeline(24)
    kit.ground()
    kit.select(kit.box("Left", (1, 0.3, 2), (-0.5, 0, 1)), kit.box("Right", (1, 0.3, 2), (0.5, 0, 1)))
    bpy.ops.flotsam.fracture(chunks=20)
    kit.add("impact", (0, -0.3, 1), frame=4, radius_min=0.8)
    scene = bpy.context.scene
    scene.flotsam.effects.use_debris = scene.flotsam.effects.use_dust = True

    def effects():
        return sorted(obj.name.partition(" ")[2] for obj in scene.objects if "D" in obj.name)

    scene.frame_set(12)
    assert effects() == ["Debris Preview", "Dust Preview"]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "live.blend"), copy=True)
    with bpy.data.libraries.load(str(tmp_path / "live.blend")) as (saved, _):
        assert not any("Preview" in name for name in saved.objects)
    assert effects() == ["Debris Preview", "Dust Preview"]
    bpy.ops.flotsam.bake()
    assert effects() == ["Debris", "Dust"]
    assert not any("Preview" in each.name for each in (*bpy.data.materials, *bpy.data.meshes))
