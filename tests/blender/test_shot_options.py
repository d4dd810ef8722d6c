"""The parts of the command line that work inside Blender, on each version of it."""

import json

import bpy
import numpy as np
import pytest
from flotsam.addon.headless import contact_sheet, exports
from flotsam.addon.headless.choices import apply_override, chosen_objects
from flotsam.batch.shots import EXPORT_SUFFIXES, Override
from flotsam.core.errors import FlotsamError
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.cars import car
from observe import hang, inventory, sheet, shown, torn_sheet
from shot_files import LAST, stage_sheet


def test_a_setting_reaches_all_that_use_it_or_the_one_named(scene):
    one, other, wind = stage_sheet(), hang(sheet("Other")), kit.wind(1)
    for override in [
        (None, "cloth", "solver", "mass-spring"),
        ("Other", "cloth", "self_collision", "on"),
        ("Other", "body", "velocity", "(1, -2, 3e-1)"),
        (None, "body", "friction", "2"),
        (None, "field", "strength", "7"),
        (None, "scene", "start_frame", "-5"),
        (None, "scene", "fps", "30"),
        (None, "scene", "rigid.quality", "2"),
        (None, "scene", "effects.agent.radius", "0.5"),
    ]:
        apply_override(scene, Override(*override))
    assert one.flotsam.cloth.solver == other.flotsam.cloth.solver == "MASS_SPRING"
    assert (one.flotsam.cloth.self_collision, other.flotsam.cloth.self_collision) == (False, True)
    assert other.flotsam.body.velocity[:] == pytest.approx((1, -2, 0.3))
    assert bpy.data.objects["Ball"].flotsam.body.friction == 2
    assert (wind.field.strength, scene.flotsam.start_frame, scene.render.fps) == (7, -5, 30)
    assert scene.flotsam.rigid.quality == 2 and scene.flotsam.effects.agent.radius == 0.5


@pytest.mark.parametrize(
    ("override", "complaint"),
    [
        (("sheet", "cloth", "quality", "1"), 'Did you mean "Sheet"'),
        (("Ball", "cloth", "quality", "1"), "has no cloth settings"),
        ((None, "clot", "quality", "1"), 'Did you mean "cloth"'),
        ((None, "bake_record", "version", "1"), "no group"),
        ((None, "cloth", "qualty", "1"), 'Did you mean "quality"'),
        ((None, "cloth", "quality", "0,5"), "no comma"),
        ((None, "cloth", "quality", "1e9"), "a number from"),
        ((None, "cloth", "quality", "nan"), "a number from"),
        ((None, "cloth", "solver", "fast"), "XPBD, PBD, MASS_SPRING"),
        ((None, "cloth", "self_collision", "maybe"), "true or false"),
        ((None, "body", "velocity", "1,2"), "3 numbers"),
        ((None, "scene", "start_frame", "1.5"), "whole number"),
        ((None, "field", "strength", "2"), "keyed or driven"),
    ],
)
def test_a_bad_setting_is_refused_and_not_clamped(scene, override, complaint):
    stage_sheet()
    kit.keyframes(kit.wind(1).field, "strength", {1: 1, 5: 3})
    with pytest.raises(FlotsamError, match=complaint):
        apply_override(scene, Override(*override))


def test_solids_take_their_own_settings_but_not_those_of_a_cut(scene):
    wall, chassis, _ = kit.box("Wall", 1, (9, 0, 1)), car(), hang()
    kit.fracture(wall, chunks=2)
    apply_override(scene, Override("Wall", "rigid", "keyframed", "true"))
    apply_override(scene, Override(None, "fracture", "pin_base", "true"))
    assert wall.flotsam.rigid.keyframed and wall.flotsam.fracture.pin_base
    for nose in ("+y", "-x"):
        apply_override(scene, Override(None, "vehicle", "nose", nose))
        assert chassis.flotsam.vehicle.nose == nose.upper()
    for override, complaint in [
        ((None, "fracture", "seed", "2"), "does not cut"),
        (("Sheet", "destruction", "strength", "2"), "has no destruction settings"),
        ((None, "chunk", "lineage", "1,1,1,1"), "no setting"),
    ]:
        with pytest.raises(FlotsamError, match=complaint):
            apply_override(scene, Override(*override))


def test_an_object_that_is_not_simulated_cannot_be_chosen(scene):
    stage_sheet()
    with pytest.raises(FlotsamError, match='"Ball" is not simulated'):
        chosen_objects(scene, ["Sheet", "Ball"])


IMPORTERS = {
    "alembic": lambda path: bpy.ops.wm.alembic_import(filepath=path, as_background_job=False),
    "usd": lambda path: bpy.ops.wm.usd_import(filepath=path),
    "gltf": lambda path: bpy.ops.import_scene.gltf(filepath=path),
    "fbx": lambda path: bpy.ops.import_scene.fbx(filepath=path, anim_offset=0),
}


def falling_chunk():
    kit.timeline(LAST)
    return kit.fracture(kit.box("Block", 1, (4, 0, 3), (0.3, 0, 0)), chunks=3, levels=1)[0]


def hidden_crate():
    """It renders, but cannot be seen or selected in the viewport. With the other it is the reverse."""
    kit.timeline(LAST)
    crate, other = kit.make("rigid", kit.box("Crate", 1, (0, 0, 3))), kit.box("Other", 1)
    crate.hide_select, other.hide_render = True, True
    crate.hide_set(True)
    return crate


@pytest.mark.parametrize("name", IMPORTERS)
@pytest.mark.parametrize(
    ("stage", "visible"), [(stage_sheet, 2), (falling_chunk, 3), (torn_sheet, 1), (hidden_crate, 1)]
)
def test_an_export_holds_the_motion_and_shows_only_what_renders(scene, name, stage, visible, tmp_path):
    subject, path = stage(), tmp_path / f"shot{EXPORT_SUFFIXES[name]}"
    subject.name = subject.data.name = "Subject"
    exports.check(name, scene)
    bpy.ops.flotsam.bake()
    expected = shown(subject, LAST - 2)
    exports.export(name, scene, path)

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    IMPORTERS[name](str(path))
    meshes = [obj for obj in bpy.data.objects if obj.type == "MESH" and obj.data.polygons and not obj.hide_render]
    imported = shown(next(obj for obj in meshes if obj.name.startswith("Subject")), LAST - 2)
    assert np.linalg.norm(imported[:, None] - expected, axis=2).min(axis=0).max() < 1e-3  # in any order
    assert len(meshes) == visible


def test_events_are_exported_from_a_scene_with_solids(scene, tmp_path):
    with pytest.raises(FlotsamError, match="no solids"):
        exports.check("events", scene)
    kit.timeline(LAST)
    kit.ground()
    kit.make("rigid", kit.box("Crate", 1, (0, 0, 1)))
    exports.check("events", scene)
    bpy.ops.flotsam.bake()
    exports.export("events", scene, tmp_path / "events.json")
    assert json.loads((tmp_path / "events.json").read_text())["events"][0]["objects"] == ["Crate"]


def test_a_format_that_cannot_hold_a_pc2_bake_is_refused_before_simulating(scene):
    stage_sheet()
    scene.flotsam.surface_storage = "PC2"
    with pytest.raises(FlotsamError, match="cannot hold a PC2 bake"):
        exports.check("gltf", scene)


def test_a_contact_sheet_leaves_the_scene_as_it_was(scene):
    kit.keyframes(kit.box("Box", 1), "location", {1: (0, 0, 0), 9: (3, 0, 0)})
    scene.render.image_settings.file_format, scene.render.image_settings.color_depth = "OPEN_EXR", "32"
    scene.view_settings.look = "AgX - Punchy"
    scene.frame_set(4)

    def settings():
        render, image = scene.render, scene.render.image_settings
        own = render.engine, render.filepath, render.resolution_x, image.file_format, image.color_depth
        return own, scene.view_settings.look, scene.camera, scene.frame_current, inventory()

    before = settings()
    first, last = contact_sheet.render_tiles(scene, [1, 9], width=96)
    assert first.shape == (54, 96, 4) and np.abs(first - last)[:30].max() > 0.1
    assert settings() == before
