"""Files that a release wrote must open and bake in every later version."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from flotsam.addon.objects import Cast, is_baked
from flotsam.core.effects.export import read_events
from flotsam.core.events import KINDS
from flotsam.sample_blends.scenes import kit
from formats.schema import stored_settings
from observe import shown

pytestmark = pytest.mark.smoke
FORMATS = Path(__file__).parents[1] / "formats"
VERSION_1 = FORMATS / "version_1"


@pytest.fixture
def objects():
    bpy.ops.wm.open_mainfile(filepath=str(VERSION_1 / "every_role.blend"))
    return bpy.data.objects


def travel(obj):
    return np.abs(shown(obj, 12) - shown(obj, 1)).max()


@pytest.mark.parametrize("folder", ["version_1", "effects_2", "chunks_2"])
def test_no_stored_setting_has_been_renamed_retyped_or_renumbered(folder):
    now = stored_settings()
    then = json.loads((FORMATS / folder / "settings.json").read_text())
    assert {name: now.get(name) for name in then} == then


def test_every_role_opens_with_its_settings_and_bakes(objects):
    cast = Cast(bpy.context.scene)
    roles = "CLOTH WATER COLLIDER RIGID FRACTURE CHUNK VEHICLE WHEEL IMPACT ANCHOR VORTEX"
    assert set(cast.by_role) == set(roles.split())
    cloth, water = objects["Sheet"].flotsam.cloth, objects["Pond"].flotsam.water
    assert (cloth.solver, cloth.pin_group, water.border, water.depth) == ("PBD", "Pins", "WALL", 1.5)
    assert objects["Crate"].flotsam.body.density == 700

    assert bpy.ops.flotsam.bake() == {"FINISHED"}
    assert all(map(is_baked, cast.simulated()))
    for name, least in {"Sheet": 0.1, "Crate": 0.5, "Car": 0.02, "Pond": 0.005}.items():
        assert travel(objects[name]) > least, name
    chunks = [travel(chunk) for chunk in objects["Wall"].flotsam.fracture.collection.objects]
    assert min(chunks) < 0.001 and max(chunks) > 0.1  # the anchor holds, and the impact throws


def test_its_bakes_play_and_can_be_freed(objects):
    sheet, crate = objects["Baked Sheet"], objects["Baked Crate"]
    assert travel(sheet) > 0.1 and travel(crate) > 0.5
    kit.select(sheet, crate)
    assert bpy.ops.flotsam.free_bake(scope="SELECTED") == {"FINISHED"}
    assert bpy.ops.flotsam.remove() == {"FINISHED"}
    assert len(sheet.data.vertices) == 64 and sheet.data.shape_keys is None
    assert [(modifier.type, modifier.show_viewport) for modifier in sheet.modifiers] == [("SUBSURF", True)]
    assert travel(sheet) == travel(crate) == 0 and crate.location[:] == (-4, 3, 2)


def test_the_event_file_is_read_and_a_new_one_has_all_of_its_keys(objects, tmp_path):
    then = json.loads((VERSION_1 / "events.json").read_text(encoding="utf-8"))
    events, names = read_events(then)
    assert [KINDS[kind] for kind in events.kind] == [event["kind"] for event in then["events"]]
    assert len(set(events.kind)) > 1 and names and set(names) <= set(objects.keys())

    bpy.ops.flotsam.bake()
    bpy.ops.flotsam.export_events(filepath=str(tmp_path / "events.json"))
    now = json.loads((tmp_path / "events.json").read_text(encoding="utf-8"))
    assert then.keys() <= now.keys() and then["events"][0].keys() <= now["events"][0].keys()


@pytest.mark.parametrize("folder", ["effects_1", "effects_2"])
def test_baked_effects_export_as_they_did_and_can_be_freed(folder, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(FORMATS / folder / "wall.blend"))
    bpy.context.scene.frame_set(30)
    bpy.ops.flotsam.export_events(filepath=str(tmp_path / "events.json"))
    bpy.ops.flotsam.export_navigation(filepath=str(tmp_path / "navigation.obj"))
    then, now = (json.loads((each / "events.json").read_text()) for each in (FORMATS / folder, tmp_path))
    frames = [[event.pop("frame") for event in each["events"]] for each in (then, now)]
    assert frames[1] == pytest.approx(frames[0], abs=1e-4)
    assert len(then["events"]) > 10 and then["navigation"]["cells"] and now == then
    assert (tmp_path / "navigation.obj").read_text() == (FORMATS / folder / "navigation.obj").read_text()

    assert bpy.ops.flotsam.free_bake() == {"FINISHED"}
    kit.select(bpy.data.objects["Wall"])
    assert bpy.ops.flotsam.remove() == {"FINISHED"}
    assert {obj.name for obj in bpy.context.scene.objects} == {"Ground", "Wall", "Impact"}
    assert bpy.data.objects["Wall"].dimensions[:] == pytest.approx((2, 0.3, 1.5))


def test_packed_chunks_play_bake_and_unpack():
    bpy.ops.wm.open_mainfile(filepath=str(FORMATS / "chunks_2" / "walls.blend"))
    objects = bpy.data.objects
    assert travel(objects["Wall Chunks"]) > 0.3 and travel(objects["Baked Wall Chunks"]) > 0.3
    assert {"Baked Wall Bars", "Baked Wall Dust"} <= set(objects.keys())
    assert bpy.ops.flotsam.free_bake() == {"FINISHED"}
    kit.select(objects["Wall"], objects["Baked Wall"])
    assert bpy.ops.flotsam.unpack() == {"FINISHED"}
    assert len(objects["Wall"].flotsam.fracture.collection.objects) == 12
    assert bpy.ops.flotsam.remove() == {"FINISHED"}
    assert {obj.name for obj in objects} == {"Ground", "Wall", "Baked Wall", "Impact", "Impact.001"}


def test_packed_chunks_are_removed_with_their_bake():
    bpy.ops.wm.open_mainfile(filepath=str(FORMATS / "chunks_2" / "walls.blend"))
    kit.select(bpy.data.objects["Baked Wall"])
    assert bpy.ops.flotsam.remove() == {"FINISHED"}
    assert [obj.name for obj in bpy.data.objects if "Baked Wall" in obj.name] == ["Baked Wall"]
