import bpy
import numpy as np
import pytest
from flotsam.addon.baking import BakeJob
from flotsam.addon.session import session_of
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.cars import car
from flotsam.sample_blends.scenes.kit.waters import hull, sculpted
from observe import inventory, reopened_without_flotsam, sheet, shown


def boat_on_a_lake(frames, size=80, **settings):
    kit.timeline(frames)
    kit.make("water", kit.grid("Lake", 81, size), depth=10)
    return kit.make("boat", hull("Boat"), **settings)


def course(boat, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append(np.array(boat.matrix_world))
    return np.array(found)


def drops(obj, frame):
    bpy.context.scene.frame_set(frame)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    for each in depsgraph.object_instances:
        if each.is_instance and each.parent.original == obj and each.object.type == "POINTCLOUD":
            attributes = each.object.data.attributes
            return [np.array([row.vector for row in attributes[name].data]) for name in ("position", "velocity")]
    return [np.empty((0, 3))] * 2


def test_an_open_hull_floats_as_modelled_heels_to_its_ballast_and_remove_takes_that_away():
    kit.timeline(96)
    kit.make("water", kit.grid("Lake", 61, 15))
    boat, before = hull("Boat"), inventory()
    kit.make("boat", boat)
    assert np.abs(course(boat, [96])[0] - np.eye(4)).max() < 0.01
    boat.flotsam.boat.ballast.location.y = 0.04
    bpy.context.view_layer.update()
    assert course(boat, [96])[0, 2, 1] < -0.05
    bpy.ops.flotsam.remove()
    assert inventory() == before


def test_a_catamaran_of_two_open_hulls_weighs_two_boats_and_holds_its_course():
    one, other, single = (hull(name) for name in ("Boat", "Other", "Single"))
    one.location.y, other.location.y, single.location.y = -1.2, 1.2, 20
    kit.timeline(72)
    kit.make("water", kit.grid("Lake", 81, 60), depth=10)
    kit.make("boat", single)
    pair = kit.make("boat", kit.join(one, other, kit.box("Deck", (1.5, 2.4, 0.1), (-0.3, 0, 0.3))), speed=2)
    start, end = course(pair, [1, 72])
    masses = {each.name: each.mass for each in session_of(bpy.context.scene).shot.setup.domains["rigid"].pieces}
    assert masses["Boat"] == pytest.approx(2 * masses["Single"], rel=0.02)
    assert end[0, 3] - start[0, 3] > 3 and np.abs(end - start)[1:3].max() < 0.1


def test_a_boat_takes_its_waterline_from_the_flood_where_it_lies():
    kit.timeline(12)
    kit.make("water", sculpted(kit.grid("River", 81, 80), lambda x, y: 2.0 * (x > 30)), model="FLOW", depth=5)
    boat = kit.make("boat", hull("Boat"))
    assert np.abs(course(boat, [12])[0] - np.eye(4)).max() < 0.01
    assert session_of(bpy.context.scene).warnings() == []


def test_a_helmsman_holds_the_speed_round_a_bend_and_stops_at_the_end():
    angles = np.linspace(0, np.pi, 13)
    bend = kit.path("Course", np.c_[12 * np.sin(angles), 12 - 12 * np.cos(angles), 0 * angles])
    places = course(boat_on_a_lake(600, speed=2, path=bend), range(1, 601, 24))[:, :3, 3]
    assert np.abs(np.hypot(places[:, 0], places[:, 1] - 12) - 12).max() < 1
    assert np.linalg.norm(np.diff(places[5:15], axis=0), axis=1) == pytest.approx(2, rel=0.05)
    assert np.linalg.norm(places[-1] - (0, 24, 0)) < 2


def test_a_fast_hull_planes():
    poses = course(boat_on_a_lake(144, 200, speed=10, thrust=8), range(96, 145))
    assert poses[:, 2, 3].mean() > 0.03 and poses[:, 2, 2].min() > 0.95
    assert (poses[-1, 0, 3] - poses[0, 0, 3]) / 2 == pytest.approx(10, rel=0.1)


def test_throttle_and_rudder_take_keys():
    boat = boat_on_a_lake(144, control="MANUAL", throttle=0.3)
    kit.keyframes(boat.flotsam.boat, "rudder", {60: 0, 70: 1})
    straight, turned = course(boat, [60, 144])
    assert straight[0, 3] > 1 and abs(straight[1, 3]) < 0.1 and turned[1, 0] > 0.5


def test_a_boat_out_of_the_water_is_named_and_a_flat_one_refused():
    boat = boat_on_a_lake(96)
    boat.location.z = 1.5
    assert abs(course(boat, [96])[0, 2, 3]) < 0.3
    assert any("does not start in the water" in each for each in BakeJob(bpy.context.scene).check().warnings)
    with pytest.raises(RuntimeError, match='"Raft" is flat'):
        kit.make("boat", kit.grid("Raft", 2, 2))


def test_a_car_floats_for_a_while_and_then_sinks():
    kit.timeline(240)
    kit.make("water", kit.grid("Lake", 41, 20), depth=5)
    chassis = car(flooding_time=5)
    early, late = course(chassis, [48, 240])[:, 2, 3]
    assert early > -1 and late < -2


@pytest.mark.parametrize(("density", "low", "high"), [(600, -0.05, 0.1), (1500, -0.25, -0.08)])
def test_cloth_floats_or_sinks_by_its_density(density, low, high):
    """A sheet of 0.15 kg/m² has 0.5 N/m² of weight left, which drag balances at about 3 cm/s."""
    kit.timeline(96)
    kit.make("water", kit.grid("Lake", 33, 6), depth=1)
    assert low < shown(kit.make("cloth", sheet(at=(0, 0, 0.1)), density=density), 96)[:, 2].mean() < high


def test_spray_bakes_as_it_plays_needs_no_extension_and_is_freed(tmp_path):
    kit.timeline(36)
    pond = kit.make("water", kit.grid("Pond", 49, 8))
    kit.make("rigid", kit.ball("Stone", 0.3, (0, 0, 0.5), detail=2), density=2600, velocity=(0, 0, -6))
    before = inventory()
    places, velocities = drops(pond.flotsam.water.spray_object, 9)
    assert len(places) > 200
    bpy.ops.flotsam.bake()
    baked = drops(pond.flotsam.water.spray_object, 9)
    assert baked[0] == pytest.approx(places, abs=0.06) and baked[1] == pytest.approx(velocities, abs=0.5)
    bpy.context.scene.frame_set(1)
    bpy.ops.flotsam.free_bake()
    assert inventory() == before
    bpy.ops.flotsam.bake()
    with reopened_without_flotsam(tmp_path):
        assert len(drops(bpy.data.objects["Pond Spray"], 9)[0]) == len(places)


def test_a_source_wets_the_ground_for_shaders():
    kit.timeline(24)
    ground = kit.make("collider", kit.grid("Ground", 21, 20))
    water = kit.make("water", kit.grid("Water", 65, 16, (0, 0, -0.01)), model="FLOW")
    kit.add("source", (2, 0, 0), rate=1)
    kit.select(water, ground)
    bpy.ops.flotsam.mark_wet_ground()
    ground.modifiers[0].name = ground.modifiers[0].node_group.name = "Damp"
    assert not BakeJob(bpy.context.scene).run().warnings
    ground.modifiers[0].show_viewport = True
    x, y, _ = shown(ground, 24).T
    marked = ground.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    wet = np.array([each.value for each in marked.attributes["wet"].data])
    assert wet[np.hypot(x - 2, y) < 1.1].min() > 0.9 and wet[np.hypot(x - 2, y) > 5].max() == 0


def test_a_reservoir_bursts_a_weak_wall_and_pours_through_but_not_a_strong_one():
    def downstream(strength):
        bpy.ops.wm.read_homefile(use_empty=True)
        kit.timeline(96)
        kit.ground(60)
        water = kit.grid("Water", (81, 17), (20, 4))
        kit.reshape(water, lambda p: np.c_[p[:, :2], np.where(p[:, 0] < -0.2, 2.5, -0.01)])
        kit.make("water", water, model="FLOW", border="WALL")
        kit.fracture(wall := kit.box("Wall", (0.5, 4.5, 3), (0, 0, 1.5)), chunks=20, pin_base=True)
        wall.flotsam.destruction.strength = strength
        x, _, z = shown(water, 96).T
        return z[x > 4].max()

    assert downstream(1) < 0 < 0.2 < downstream(0.05)  # the water stresses its foot to 0.6 MPa
