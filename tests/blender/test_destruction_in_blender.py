import json

import bpy
import numpy as np
import pytest
from flotsam.addon.session import session_of
from flotsam.addon.ui.destruction_overlay import bond_lines, impact_lines
from flotsam.sample_blends.scenes import kit
from observe import inventory, shown


def centres(chunks, frame):
    bpy.context.scene.frame_set(frame)
    return np.array([chunk.matrix_world.translation for chunk in chunks])


def moved(chunks, frame):
    return np.linalg.norm(centres(chunks, 1) - centres(chunks, frame), axis=1) > 0.01


def wall(**settings):
    kit.timeline(24)
    kit.ground()
    source = kit.box("Wall", (3, 0.2, 2), (0, 0, 1))
    return source, kit.fracture(source, **{"chunks": 60, "levels": 1, "pin_base": True, **settings})


def blast(**settings):
    return kit.add("impact", (0, -0.3, 1.2), **{"frame": 4, "radius_min": 0.6, "radius_max": 0.7, **settings})


def assert_a_breach(start, gone):
    """Chunks are about 0.3 m across. Those wholly within the blast's 0.7 m go, and none two chunks beyond it."""
    distance = np.linalg.norm(start - (0, -0.3, 1.2), axis=1)
    assert gone[distance < 0.4].all() and (distance < 0.4).any()
    assert not gone[distance > 1.3].any()


@pytest.mark.smoke
def test_a_breach_bakes_as_it_previews_and_only_what_moves_gets_keys():
    _, chunks = wall()
    blast()
    before, start = inventory(), centres(chunks, 1)
    assert not moved(chunks, 4).any()
    assert moved(chunks, 5).any()
    previewed = centres(chunks, 24)
    bpy.ops.flotsam.bake()
    assert centres(chunks, 24) == pytest.approx(previewed, abs=1e-5)
    keyed = np.array([chunk.animation_data is not None for chunk in chunks])
    assert (keyed == (previewed != start).any(axis=1)).all()
    assert_a_breach(start, keyed)
    bpy.ops.flotsam.free_bake()
    assert inventory() == before
    assert (centres(chunks, 1) == start).all()


def test_an_export_of_the_bake_has_the_chunks_and_not_the_source(tmp_path):
    source, chunks = wall(chunks=8)
    source.modifiers.new("Subdivision", "SUBSURF")
    own = source.data
    bpy.ops.flotsam.bake()
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "shot.gltf"), export_format="GLTF_SEPARATE")
    nodes = json.loads((tmp_path / "shot.gltf").read_text())["nodes"]
    assert {node["name"] for node in nodes if "mesh" in node} == {"Ground", *(chunk.name for chunk in chunks)}
    bpy.ops.flotsam.free_bake()
    assert source.data == own and source.modifiers[0].show_viewport


def test_a_baked_source_can_be_fractured_again():
    source, _ = wall(chunks=8)
    own = source.data
    bpy.ops.flotsam.bake()
    assert len(kit.fracture(source, chunks=20, levels=1)) >= 16
    assert source.data == own


def test_an_unbroken_actor_flies_without_a_crack():
    source = kit.box("Block", 1, (0, 0, 50))
    chunks = kit.fracture(source, chunks=12, levels=1)
    kit.configure(source, "rigid", spin=(1, 2, 3))
    kit.timeline(12)
    for _ in ("preview", "bake"):
        first, last = (np.concatenate([shown(chunk, frame) for chunk in chunks]) for frame in (1, 12))
        gaps = [np.linalg.norm(points - points[0], axis=1) for points in (first, last)]
        assert last[:, 2].mean() < 49.5
        assert gaps[1] == pytest.approx(gaps[0], abs=2e-5)
        bpy.ops.flotsam.bake()


def test_a_keyframed_source_carries_its_chunks_until_its_release():
    source = kit.box("Block", 1)
    kit.keyframes(source, "location", {1: (0, 0, 10), 13: (3, 0, 10)}, linear=True)
    chunks = kit.fracture(source, chunks=8, levels=1)
    kit.configure(source, "rigid", keyframed=True, release_frame=13)
    kit.timeline(25)
    for _ in ("preview", "bake"):
        start = centres(chunks, 1)
        assert centres(chunks, 7) == pytest.approx(start + (1.5, 0, 0), abs=1e-3)
        assert centres(chunks, 25) == pytest.approx(start + (6, 0, -9.81 / 8), abs=0.02)
        bpy.ops.flotsam.bake()


def test_an_untuned_impact_bursts_the_default_cube():
    kit.ground(height=-1)
    chunks = kit.fracture(kit.box("Cube", 2))
    kit.add("impact", (0, 0, 0))
    assert moved(chunks, 30).mean() > 0.8


def test_painted_strength_decides_where_it_breaks():
    source, chunks = wall()
    source.flotsam.fracture.strength_group = kit.group(source, "Strong", lambda points: points[:, 0] > 0)
    blast(damage=0.4, radius_min=5, radius_max=5)
    x = centres(chunks, 1)[:, 0]
    assert moved(chunks, 12)[x < -0.8].mean() > 0.6
    assert not moved(chunks, 12)[x > 0.8].any()


def test_strength_resists_an_impact():
    source, chunks = wall()
    blast(damage=2)
    source.flotsam.destruction.strength = 2.5
    assert not moved(chunks, 8).any()


def test_an_animated_impact_goes_off_where_it_is_at_its_frame():
    _, chunks = wall()
    kit.keyframes(blast(), "location", {1: (-30, -0.3, 1.2), 4: (1, -0.3, 1.2)})
    assert centres(chunks, 1)[moved(chunks, 6), 0].mean() == pytest.approx(1, abs=0.3)


def test_a_material_sets_density_and_strengths_and_a_weak_one_is_reported(scene):
    source = kit.box("Shelf", (2.5, 0.3, 0.2), (1.25, 0, 2))
    kit.fracture(source, chunks=24, levels=1)
    kit.add("anchor", (0, 0, 2)).scale = (0.3, 1, 1)
    scene.frame_set(1)
    assert session_of(scene).warnings() == []
    source.flotsam.destruction.material = "BRICK"
    assert source.flotsam.body.density == 1900
    scene.frame_set(1)
    assert '"Shelf" cannot carry its own weight' in session_of(scene).warnings()[0]


def test_swapped_radii_work_and_are_reported(scene):
    _, chunks = wall()
    blast(radius_min=5.0)
    assert_a_breach(centres(chunks, 1), moved(chunks, 8))
    assert "inner radius outside its outer one" in session_of(scene).warnings()[0]


def test_the_overlay_draws_both_radii_and_the_bonds_that_hold(scene):
    wall()
    blast(damage=1.5, radius_max=1.2)
    scene.frame_set(1)
    radii = np.linalg.norm(impact_lines(scene)[0] - (0, -0.3, 1.2), axis=1)
    assert np.unique(radii.round(4)).tolist() == [0.6, 1.2]
    scene.flotsam.destruction.overlay = "HEALTH"
    sound, sound_colours = bond_lines(scene)
    scene.frame_set(5)
    damaged, damaged_colours = bond_lines(scene)
    assert len(damaged) < len(sound)
    assert len(np.unique(sound_colours, axis=0)) == 1 < len(np.unique(damaged_colours, axis=0))
    scene.flotsam.destruction.overlay = "STRESS"
    assert len(np.unique(bond_lines(scene)[1], axis=0)) > 1
