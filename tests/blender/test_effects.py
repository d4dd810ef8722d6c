import json

import bpy
import numpy as np
import pytest
from flotsam.addon.baking import BakeJob
from flotsam.addon.blender.curves import curves_of
from flotsam.addon.blender.nodes import Graph
from flotsam.addon.effects.surface import baked_surface
from flotsam.addon.read.clock import working
from flotsam.addon.session import session_of
from flotsam.addon.stored.chunks import CRACK
from flotsam.core.effects.sound import wav_bytes
from flotsam.sample_blends.scenes import kit
from observe import inventory, reopened_without_flotsam, shown

BLOW, LAST = 8, 72
needs_sound = pytest.mark.skipif(not bpy.app.build_options.audaspace, reason="this Blender has no sound")


def breached_wall(material=None, **effects):
    """A wall of 6 m, in which a blow opens a gate."""
    kit.timeline(LAST)
    kit.make("collider", kit.grid("Ground", 2, 200))
    wall = kit.box("Wall", (6, 0.2, 2.2), (0, 0, 1.1))
    if material:
        wall.data.materials.append(material)
    kit.fracture(wall, chunks=70, levels=1, pin_base=True)
    kit.add("impact", (0, -0.7, 0.9), frame=BLOW, damage=5, radius_min=1.6, radius_max=1.7, push=14)
    for name, value in effects.items():
        setattr(bpy.context.scene.flotsam.effects, name, value)
    return wall


def strips():
    editor = bpy.context.scene.sequence_editor
    return list(editor.strips if hasattr(editor, "strips") else editor.sequences) if editor else []


def everything():
    return inventory(), len(strips()), len(bpy.data.sounds), bpy.context.scene.timeline_markers.keys()


def particles(name, frame):
    """The places of an object's instances, or points on the outline of its volume."""
    obj = bpy.data.objects[name]
    if "Dust" in name and "Outline" not in obj.modifiers:
        graph = Graph("Outline")
        outline = graph.out("GeometryNodeVolumeToMesh", {"Volume": graph.source})
        obj.modifiers.new("Outline", "NODES").node_group = graph.finish(outline)
    bpy.context.scene.frame_set(frame)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    found = [each.matrix_world.translation[:] for each in instances if each.is_instance and each.parent.name == name]
    return shown(obj) if "Dust" in name else np.reshape(found, (-1, 3))


@pytest.mark.smoke
def test_debris_and_dust_play_without_the_extension(tmp_path):
    breached_wall(use_debris=True, use_dust=True)
    bpy.ops.flotsam.bake()
    with reopened_without_flotsam(tmp_path):
        for name in ("Wall Debris", "Wall Dust"):
            assert not len(particles(name, BLOW - 1))
            early, late = particles(name, BLOW + 1), particles(name, LAST)
            assert len(early) > 100
            assert np.median(np.abs(early[:, 1])) < 0.7
            assert np.median(late[:, 1]) > np.median(early[:, 1])
            assert np.percentile(late[:, 2], 20 if "Dust" in name else 0) > -0.01
        assert np.median(particles("Wall Debris", LAST)[:, 2]) < 0.02


def test_a_route_through_the_wall_exists_only_after_the_breach(scene, tmp_path):
    breached_wall(use_navigation=True, navigation_margin=0).flotsam.body.friction = 0  # the rubble slides clear
    kit.make("rigid", kit.box("Crate", 0.3, (2.5, -3, 0.15)), kit.box("Other crate", 0.3, (2.5, 2, 0.15)))
    bpy.ops.flotsam.bake()
    surface, ends = baked_surface(scene), np.array([(0, -2, 0), (0, 1.2, 0)])
    assert not any(surface.has_route((frame - 1) / 24, *ends) for frame in range(1, BLOW))
    assert surface.has_route((LAST - 1) / 24, *ends)

    for frame, in_gate in ((1, False), (LAST, True)):
        scene.frame_set(frame)
        shown = bpy.data.objects["Navigation"].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        assert any(face.center.length < 0.4 for face in shown.polygons) == in_gate
        bpy.ops.flotsam.export_navigation(filepath=str(tmp_path / "walk"))
        lines = (tmp_path / "walk.obj").read_text().splitlines()
        assert sum(line.startswith("f ") for line in lines) == len(shown.polygons)
        assert sum(line.startswith("v ") for line in lines) < 1.5 * len(shown.polygons)


@needs_sound
def test_strips_follow_the_events_and_carry_their_own_sounds(tmp_path):
    breached_wall(use_sound=True, volume=0.5)
    bpy.ops.flotsam.bake()
    with reopened_without_flotsam(tmp_path):
        volumes = sorted(strip.volume for strip in strips())
        assert volumes[-1] == 0.5 > 2 * volumes[0]
        assert {strip.name.split(".")[0] for strip in strips()} == {"Concrete Break", "Concrete Impact"}
        assert all(sound.packed_file and sound.users for sound in bpy.data.sounds)
        bpy.ops.sound.mixdown(filepath=str(tmp_path / "mix.wav"), container="WAV", codec="PCM", format="S16")
    mix = np.frombuffer((tmp_path / "mix.wav").read_bytes()[400:], "<i2")
    assert np.flatnonzero(np.abs(mix) > 300)[0] / len(mix) == pytest.approx((BLOW - 1) / LAST, abs=1.5 / LAST)


@needs_sound
def test_the_artists_files_are_used_and_a_missing_one_is_named(scene, tmp_path):
    (tmp_path / "crunch.wav").write_bytes(wav_bytes(np.sin(np.arange(9000) / 9)))
    breached_wall(use_sound=True, break_sound=str(tmp_path), impact_sound=str(tmp_path / "gone.wav"))
    (warning,) = [each for each in BakeJob(scene).run().warnings if "sound" in each]
    assert "gone.wav" in warning
    assert "does not exist" in warning
    assert {(strip.name.split(".")[0], strip.sound.name == "crunch.wav") for strip in strips()} == {
        ("Concrete Break", True),
        ("Concrete Impact", False),
    }
    (tmp_path / "gone.wav").write_text("not a sound")
    assert any("no sound that Blender can play" in each for each in BakeJob(scene).check().warnings)


def test_the_event_file_has_the_bakes_events_also_after_reopening(scene, tmp_path):
    breached_wall()
    with pytest.raises(RuntimeError, match="Bake it first"):
        bpy.ops.flotsam.export_events(filepath=str(tmp_path / "events.json"))
    bpy.ops.flotsam.bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.flotsam.export_events(filepath="//events.json")
    document = json.loads((tmp_path / "events.json").read_text())
    assert (document["format"], document["version"], document["frames_per_second"]) == ("flotsam-events", 1, 24)
    events = document["events"]
    assert {event["kind"] for event in events} >= {"BREAK", "SPLIT", "IMPACT"}
    assert [event["time"] for event in events] == sorted(event["time"] for event in events)
    assert (events[0]["kind"], round(events[0]["frame"]), events[0]["material"]) == ("BREAK", BLOW, "CONCRETE")
    assert all(name in bpy.data.objects for event in events for name in event["objects"])
    with pytest.raises(RuntimeError, match="cannot be written"):
        bpy.ops.flotsam.export_events(filepath=str(tmp_path / "shot.blend" / "events.json"))


@pytest.mark.smoke
def test_baking_again_replaces_the_effects_and_freeing_leaves_the_artists_own(scene):
    wall = breached_wall(use_debris=True, use_dust=True, use_sound=True, use_markers=True, use_navigation=True)
    scene.timeline_markers.new("Mine", frame=3)
    before = everything()
    bpy.ops.flotsam.bake()
    baked = everything()
    assert scene.timeline_markers["Wall breaks"].frame == BLOW

    steps = BakeJob(scene).steps()
    next(step for step in steps if step.label == "Writing effects" and step.fraction > 0.995)
    steps.close()
    assert everything() == baked
    bpy.ops.flotsam.bake()
    assert everything()[1:] == baked[1:]
    assert inventory()["objects"] == baked[0]["objects"]
    bpy.ops.flotsam.free_bake()
    assert everything() == before

    bpy.ops.flotsam.bake()
    kit.select(wall)
    bpy.ops.flotsam.fracture(chunks=5)
    assert everything()[1:] == before[1:]
    assert len(bpy.data.objects) == 3 + 5


@pytest.mark.parametrize("is_baked", [False, True])
def test_glass_renders_only_the_cracks_that_have_broken(scene, is_baked):
    glass = kit.material("Glass", "#ffffff")
    glass.node_tree.nodes["Principled BSDF"].inputs["Transmission Weight"].default_value = 1
    chunks = list(breached_wall(glass).flotsam.fracture.collection.objects)
    names, before = [chunk.data.attributes.keys() for chunk in chunks], inventory()
    scene.frame_set(BLOW + 1)
    session = session_of(scene)
    pairs, after_blow = session.shot.setup.domains["destruction"].bonds.chunks, session.simulation.frames[BLOW]
    shut = {frozenset(pair) for pair in pairs[after_blow["destruction"]["health"] > 0].tolist() if min(pair) >= 0}
    bonded = {frozenset(pair) for pair in pairs.tolist() if min(pair) >= 0}
    if is_baked:
        bpy.ops.flotsam.bake()

    def rendered_cracks(frame):
        """Each as the numbers of its two chunks."""
        scene.frame_set(frame)
        with working():
            for chunk in chunks:
                (modifier,) = chunk.modifiers
                modifier.show_viewport = modifier.show_render
            meshes = [chunk.evaluated_get(bpy.context.evaluated_depsgraph_get()).data for chunk in chunks]
        faces = ((number, face.value) for number, mesh in enumerate(meshes) for face in mesh.attributes[CRACK].data)
        return {frozenset((number, across - 1)) for number, across in faces if across}

    assert len(shut) > 20 and len(bonded - shut) > 100
    assert rendered_cracks(BLOW + 1) == bonded - shut
    assert not rendered_cracks(BLOW - 1)
    scene.flotsam.effects.hide_cracks = False
    bpy.ops.flotsam.free_bake()
    scene.frame_set(1)
    assert [chunk.data.attributes.keys() for chunk in chunks] == names
    assert not any(chunk.modifiers for chunk in chunks)
    assert inventory() == before


def test_effects_keep_pace_with_a_keyed_time_scale(scene, tmp_path):
    """Time stands still from just before the blow for 20 frames, and then runs at half speed."""
    breached_wall(use_debris=True, use_dust=True, use_markers=True, use_navigation=True)
    kit.timeline(60)
    kit.keyframes(scene.flotsam, "time_scale", {1: 1.0, BLOW: 0.0, BLOW + 20: 0.5, 50: 0.0})
    for key in next(curves_of(scene)).keyframe_points:
        key.interpolation = "CONSTANT"
    bpy.ops.flotsam.bake()
    bpy.ops.flotsam.export_events(filepath=str(tmp_path / "events.json"))
    events = json.loads((tmp_path / "events.json").read_text())["events"]
    assert [each["frame"] for each in events] == pytest.approx(
        [BLOW + 20 + 48 * (each["time"] - (BLOW - 1) / 24) for each in events], abs=0.01
    )
    assert min(marker.frame for marker in scene.timeline_markers) == BLOW + 20
    with reopened_without_flotsam(tmp_path):
        for name in ("Wall Debris", "Wall Dust"):
            assert not len(particles(name, BLOW + 19)) and len(particles(name, BLOW + 22))
            assert np.array_equal(particles(name, 50), particles(name, 60))
        heights = []
        for frame in (BLOW + 24, BLOW + 25, BLOW + 26):
            bpy.context.scene.frame_set(frame)
            instances = bpy.context.evaluated_depsgraph_get().object_instances
            chips = (each for each in instances if each.is_instance and each.parent.name == "Wall Debris")
            poses = (each.matrix_world.decompose() for each in chips)
            heights.append({size.to_tuple(5): place.z for place, _, size in poses})  # no two have the same size
        first, second, third = heights
        pulls = [first[chip] - 2 * second[chip] + third[chip] for chip in first.keys() & second.keys() & third.keys()]
        assert np.median(pulls) * 48**2 == pytest.approx(-9.81, rel=0.1)
