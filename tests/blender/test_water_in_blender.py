import bpy
import flotsam
import numpy as np
import pytest
from flotsam.sample_blends.scenes import kit
from observe import inventory, played, reopened_without_flotsam, shown


def attribute(obj, name, frame):
    bpy.context.scene.frame_set(frame)
    values = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.attributes[name].data
    return np.array([each.value if name == "foam" else each.vector for each in values])


def pond_with_boat(**settings):
    kit.timeline(24)
    pond = kit.make("water", kit.grid("Pond", 33, 6, (1, 2, 3), (0, 0, 0.4)), **settings)
    boat = kit.make("collider", kit.ball("Boat", (0.6, 0.3, 0.2), detail=2))
    kit.keyframes(boat, "location", {1: (-1, 2, 3), 24: (3, 2, 3)}, linear=True)
    return pond


@pytest.mark.smoke
def test_a_bare_plane_shows_waves_after_one_click_and_remove_gives_it_back():
    plane, stone = kit.grid("Plane", 2, 4), kit.make("collider", kit.ball("Stone", 0.2, detail=2))
    kit.keyframes(stone, "location", {1: (0, 0, 0.5), 8: (0, 0, -1)}, linear=True)
    before = inventory()
    kit.make("water", plane)
    waves = shown(plane, 20)
    assert len(waves) > 10_000 and np.abs(waves[:, 2]).max() > 0.01
    assert plane.data.polygons[0].use_smooth
    assert plane.active_material.node_tree.nodes["Attribute"].attribute_name == "foam"

    kit.select(plane)
    bpy.ops.flotsam.remove()
    assert inventory() == before
    assert not (plane.modifiers or plane.material_slots or plane.data.polygons[0].use_smooth)


@pytest.mark.parametrize("foam", [0, 1])
def test_the_one_click_subdivision_rests_while_the_preview_stands_in_for_it(foam, tmp_path):
    kit.timeline(6)
    subdivision = kit.make("water", kit.grid("Plane", 2, 4), foam=foam).modifiers[0]
    kit.add("vortex", (0, 0, 0))
    subdivision.levels = 5
    assert len(shown(subdivision.id_data, 6)) == 33**2 and not subdivision.show_viewport
    subdivision.levels = 4
    live = shown(subdivision.id_data, 6)
    assert len(live) == 17**2 and np.ptp(live[:, 2]) > 0.001

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "pond.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "pond.blend"))
    bpy.ops.flotsam.bake()
    plane = bpy.data.objects["Plane"]
    assert np.allclose(shown(plane, 6), live, atol=1e-6)
    bpy.ops.flotsam.free_bake()
    assert np.allclose(shown(plane, 6), live, atol=1e-6)
    flotsam.unregister()
    assert plane.modifiers[0].show_viewport


def test_the_artists_material_stays_until_they_ask_for_ours():
    own = kit.material("Own", "#123456")
    pond = kit.make("water", kit.paint(kit.grid("Pond", 20, 4), own))
    assert pond.active_material == own
    bpy.ops.flotsam.use_water_material()
    assert pond.active_material.name == "Flotsam Water"


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: kit.box("Odd", 2), "closed"),
        (lambda: kit.ball("Odd", (2, 2, 0.1), detail=5), "closed"),
        (lambda: kit.grid("Odd", 20, 2, rotation=(np.pi / 2, 0, 0)), "not level"),
        (lambda: kit.mesh("Odd", [(0, 0, 0), (1, 0, 0)], []), "no faces"),
    ],
)
def test_a_mesh_that_cannot_be_water_is_refused_and_nothing_changes(build, cause):
    good, odd = kit.grid("Good", 2, 4), build()
    before = inventory()
    with pytest.raises(RuntimeError, match=f'"Odd" cannot be water: .*{cause}'):
        kit.make("water", good, odd)
    assert inventory() == before and not (good.modifiers or odd.modifiers)


def test_zero_depth_is_raised_to_the_least_that_works():
    pond = pond_with_boat(depth=0)
    assert pond.flotsam.water.depth > 0
    assert np.abs(shown(pond, 12)[:, 2] - 3).max() < 0.01


@pytest.mark.smoke
def test_a_bake_keeps_the_waves_and_the_foam_without_the_extension(tmp_path):
    pond, frames = pond_with_boat(flow_attribute=True, current=(0.2, 0)), (1, 9, 24)
    waves, foam = played(pond, frames), [attribute(pond, "foam", frame) for frame in frames]
    assert foam[0].max() == 0 and foam[2].max() > 0.3
    bpy.ops.flotsam.bake()
    with reopened_without_flotsam(tmp_path):
        pond = bpy.data.objects["Pond"]
        assert pond.data.shape_keys and pond.active_material.name == "Flotsam Water"
        assert played(pond, frames) == pytest.approx(waves, abs=1e-5)
        assert np.array([attribute(pond, "foam", frame) for frame in frames]) == pytest.approx(np.array(foam), abs=1e-5)
        assert attribute(pond, "flow", 9).mean(axis=0) == pytest.approx([0.2, 0, 0], abs=1e-4)


def test_a_vortex_and_the_current_take_keyframes():
    kit.timeline(24)
    pond = kit.make("water", kit.grid("Pond", 41, 8), flow_attribute=True)
    vortex = kit.add("vortex", (0, 0, 0), radius=0.5)
    assert vortex.empty_display_size == 0.5
    kit.keyframes(vortex.flotsam.vortex, "speed", {1: 0, 12: 1})
    kit.keyframes(vortex, "location", {12: (0, 0, 0), 24: (2, -1, 0)})
    kit.keyframes(pond.flotsam.water, "current", {1: (0, 0.5), 12: (0, 0)})
    assert attribute(pond, "flow", 1).mean(axis=0) == pytest.approx([0, 0.5, 0], abs=1e-4)
    assert np.ptp(shown(pond, 1)[:, 2]) == 0
    surface = shown(pond, 24)
    assert surface[surface[:, 2].argmin()] == pytest.approx([2, -1, -0.165], abs=0.1)


def test_a_wind_field_raises_a_swell():
    pond = kit.make("water", kit.grid("Pond", 49, 12))
    kit.wind(8)
    assert shown(pond, 5)[:, 2].std() > 0.01
    pond.flotsam.water.swell = 0
    assert shown(pond, 6)[:, 2].std() == 0


def test_ponds_in_centimetres_float_things_at_their_own_levels(scene):
    scene.unit_settings.scale_length = 0.01
    kit.timeline(96)
    crates = []
    for x, level, model in ((0, 0, "DISPERSIVE"), (500, 150, "NET")):
        kit.make("water", kit.grid("Pond", 25, 400, (x, 0, level)), model=model)
        crates.append(kit.make("rigid", kit.box("Crate", (60, 60, 20), (x, 0, level + 10)), density=500))
    bpy.ops.flotsam.bake()
    assert [shown(crate, 96)[:, 2].mean() for crate in crates] == pytest.approx([0, 150], abs=1)
