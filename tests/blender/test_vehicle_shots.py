import math

import bpy
import numpy as np
import pytest
from flotsam.addon.baking import BakeJob
from flotsam.addon.ui.vehicle_telemetry import readings
from flotsam.core.errors import FlotsamError
from flotsam.sample_blends.scenes import kit
from mathutils import Matrix
from observe import hang, inventory, played, reopened_without_flotsam, sheet, shown


def model(places=(-1.3, 1.3), size=1.0):
    """A body and its wheels, front left first, facing -Y."""
    body = kit.box("Body", np.array([1.3, 4, 0.6]) * size, (0, 0, 0.7 * size))
    hubs = [np.array([x, y, 0.33]) * size for y in places for x in (0.8, -0.8)]
    return body, [kit.cylinder("Wheel", 0.33 * size, 0.22 * size, hub, (0, math.pi / 2, 0)) for hub in hubs]


def vehicle(frames=48, parts=None, **settings):
    kit.timeline(frames)
    body, wheels = parts or model()
    kit.ground()
    return kit.make("vehicle", body, *wheels, **settings), wheels


def centre(obj, frame):
    return shown(obj, frame).mean(axis=0)


def bake():
    return BakeJob(bpy.context.scene).run()


def move_origin(obj, matrix):
    """Gives the object this matrix, and leaves its faces where they are."""
    obj.data.transform(matrix.inverted() @ obj.matrix_world)
    obj.matrix_world = matrix


@pytest.mark.smoke
def test_the_bake_plays_as_the_preview_did_and_free_bake_restores_all(tmp_path):
    body, wheels = vehicle(steering=0.3, velocity=(0, -14, 0))
    kit.keyframes(body.flotsam.vehicle, "handbrake", {10: 0, 12: 1})
    before, rest, frames = inventory(), shown(wheels[0], 1), (1, 7.3, 20, 33.5, 48)
    live = played(wheels[0], frames)
    bake()
    assert played(wheels[0], frames) == pytest.approx(live, abs=0.004)
    name = wheels[0].name
    with reopened_without_flotsam(tmp_path):
        assert played(bpy.data.objects[name], frames) == pytest.approx(live, abs=0.004)
        assert bpy.data.objects["Body"]["flotsam_speed"] < 8
    bpy.ops.flotsam.free_bake()
    assert inventory() == before
    assert "flotsam_speed" not in bpy.data.objects["Body"]
    assert shown(bpy.data.objects[name], 1) == pytest.approx(rest, abs=1e-5)
    assert played(bpy.data.objects[name], frames) == pytest.approx(live, abs=1e-4)


def test_remove_leaves_nothing_behind():
    body, wheels = model()
    kit.ground()
    before, rest = inventory(), shown(wheels[0])
    kit.make("vehicle", body, *wheels, throttle=1)
    bpy.ops.flotsam.add_point_load()
    shown(body, 20)
    kit.select(wheels[2])
    bpy.ops.flotsam.remove()
    assert inventory() == before
    assert {obj.flotsam.role for obj in (body, *wheels)} == {"NONE"}
    assert body.flotsam.body.friction == 0.5
    assert shown(wheels[0], 20) == pytest.approx(rest, abs=1e-6)


@pytest.mark.parametrize("baked", [False, True])
def test_wheels_spin_truly_between_frames_at_high_speed(baked):
    _, wheels = vehicle(8, velocity=(0, -80, 0), gear=0)
    if baked:
        bake()
    points = played(wheels[0], 3 + np.arange(81) / 40)
    hubs = points.mean(axis=1)
    spoke = points[:, 0] - hubs
    angles = np.unwrap(np.arctan2(spoke[:, 2], spoke[:, 1]))
    assert (angles - angles[0]) * 0.33 == pytest.approx(hubs[0, 1] - hubs[:, 1], abs=0.01)


@pytest.mark.parametrize("rig", ["origins", "parented", "skewing parent", "mirrored", "rig empty", "centimetres"])
def test_origins_parents_and_scale_do_not_change_the_motion(rig, scene):
    def run(arrange):
        parts = model(size=100 if arrange == "centimetres" else 1)
        body, wheels = parts
        if arrange == "centimetres":
            scene.unit_settings.scale_length = 0.01
        if arrange == "origins":
            for obj in (body, *wheels):
                move_origin(obj, Matrix.LocRotScale((2, 1, 0), Matrix.Rotation(0.2, 3, "Z"), (2, 0.5, 3)))
        if arrange in ("parented", "skewing parent"):
            move_origin(body, Matrix.Diagonal((1.3, 4, 0.6, 1)))
            kit.parent(body, *wheels)
        if arrange == "skewing parent":
            for wheel in wheels:
                world = wheel.matrix_world.copy()
                wheel.matrix_parent_inverse, wheel.matrix_basis = Matrix(), body.matrix_world.inverted() @ world
        if arrange == "mirrored":
            for obj in (body, *wheels[::2]):
                move_origin(obj, obj.matrix_world @ Matrix.Diagonal((-1, 1, 1, 1)))
        if arrange == "rig empty":
            kit.parent(kit.shapes.link("Rig", None, (3, 0, 1), (0, 0, 1)), body, *wheels)
        vehicle(24, parts, throttle=0.6, steering=0.3)
        live = played(wheels[0], (1, 18.5, 24))
        assert bake().warnings == []
        baked = played(wheels[0], (1, 18.5, 24))
        kit.select(body)
        bpy.ops.flotsam.remove()
        return np.array([live, baked]) * scene.unit_settings.scale_length

    plain = run(None)
    bpy.data.objects.remove(bpy.data.objects["Ground"])
    assert run(rig) == pytest.approx(plain, abs=0.004)


def test_the_nose_is_found_and_can_be_turned_round():
    body, wheels = parts = model()
    for obj in (body, *wheels):
        obj.matrix_world = Matrix.Rotation(math.pi / 2, 4, "Z") @ obj.matrix_world
    move_origin(body, Matrix())
    vehicle(parts=parts, throttle=1)
    assert body.flotsam.vehicle.nose == "+X"
    assert centre(body, 48)[0] > 3
    body.flotsam.vehicle.nose = "-X"
    assert centre(body, 48)[0] < -3
    body.flotsam.vehicle.nose = "-Y"
    with pytest.raises(FlotsamError, match=r"Set its Nose to \+X"):
        bake()


def test_the_wheels_show_ackermann_and_trim_follows():
    body, wheels = vehicle(steering=math.atan(0.26), throttle=0.5)
    cap, aerial = kit.box("Cap", 0.1, wheels[0].location), kit.box("Aerial", 0.1, (0, 0, 1.1))
    kit.parent(wheels[0], cap)
    kit.parent(body, aerial)
    assert centre(cap, 40) == pytest.approx(centre(wheels[0], 40), abs=1e-4)
    assert centre(aerial, 40) == pytest.approx(centre(body, 40) + np.array([0, 0, 0.4]), abs=0.02)
    axles = [(body.matrix_world.inverted() @ wheel.matrix_world).col[2] for wheel in wheels]
    angles = [math.degrees(math.atan2(axle.y, axle.x)) for axle in axles]
    assert angles == pytest.approx((15.78, 13.54, 0, 0), abs=0.02)


@pytest.mark.parametrize("collides", [True, False])
def test_trim_collides_if_asked(collides):
    body, _ = vehicle(velocity=(0, -4, 0), trim_collides=collides)
    kit.parent(body, kit.box("Roof Box", 1, (0, 0, 1.5)))
    kit.make("collider", kit.box("Beam", (10, 0.3, 0.3), (0, -3, 1.6)))
    assert (centre(body, 48)[1] > -3.5) == collides


def test_a_detailed_body_collides_by_its_shape():
    body, wheels = model()
    bpy.data.objects.remove(body)
    body, _ = vehicle(parts=(kit.ball("Egg", (0.7, 2, 0.4), (0, 0, 0.8), detail=6), wheels), velocity=(0, -4, 0))
    kit.make("collider", kit.box("Wall", (10, 1, 3), (0, -5.5, 1.5)))
    assert played(body, range(16, 26))[..., 1].min() == pytest.approx(-5, abs=0.08)


def test_a_pennant_rides_along_and_is_not_trim():
    body, _ = vehicle(24, velocity=(0, -5, 0))
    pennant = hang(sheet(at=(0, 1, 2.5)))
    kit.parent(body, pennant)
    assert centre(body, 24)[1] < -4.3
    assert np.linalg.norm(centre(pennant, 24) - centre(body, 24)) < 3


def test_it_breaks_through_a_wall_and_loses_speed():
    body, _ = vehicle(60, velocity=(0, -18, 0), mass=2500)
    chunks = kit.fracture(kit.box("Wall", (5, 0.15, 2), (0, -8, 1)), chunks=60, pin_base=True)
    shown(body, 14)  # just after the blow, it is faster than if it had taken all the wall's 3,600 kg along
    assert 18 * 2500 / (2500 + 3600) < readings(bpy.context, body)[0][1]["speed"] < 15
    assert centre(body, 60)[1] < -14
    assert min(centre(chunk, 60)[1] for chunk in chunks) < -14


@pytest.mark.parametrize(("mass", "holds"), [(1300, True), (120_000, False)])
def test_a_bridge_carries_a_car_and_breaks_under_a_lorry(mass, holds):
    kit.timeline(48)
    body, wheels = model()
    kit.make("vehicle", body, *wheels, mass=mass, brake=1)
    kit.fracture(kit.box("Bridge", (3, 7, 0.2), (0, 0, -0.1)), chunks=40)
    for end in (-3.5, 3.5):
        kit.add("anchor", (0, end, 0)).scale = (2, 0.7, 1)
    assert (centre(body, 48)[2] > 0.69) == holds


def test_the_centre_of_mass_and_loads_can_be_moved():
    body, _ = vehicle()

    def front_and_all():
        shown(body, 3)
        loads = [own["load"] / 9.81 for _, own in readings(bpy.context, body)[1:]]
        return sum(loads[:2]), sum(loads)

    assert front_and_all() == pytest.approx((0.53 * 1300, 1300), rel=0.002)
    own = body.flotsam.vehicle
    own.centre_of_mass.location.y = -0.65
    assert front_and_all() == pytest.approx((975, 1300), rel=0.002)
    bpy.ops.flotsam.add_point_load()
    own.loads[0].mass, own.loads[0].place.location = 200, (0, 1.3, 1)
    assert front_and_all() == pytest.approx((975, 1500), rel=0.002)
    bpy.ops.flotsam.remove_point_load(index=0)
    bpy.ops.flotsam.reset_centre_of_mass()
    assert front_and_all() == pytest.approx((0.53 * 1300, 1300), rel=0.002)


def test_keyed_gears_and_pedals_show_in_the_baked_telemetry():
    body, wheels = vehicle(96, gearbox="MANUAL")
    kit.keyframes(body.flotsam.vehicle, "gear", {1: -1, 29: -1, 30: 2})
    kit.keyframes(body.flotsam.vehicle, "throttle", {1: 0.5, 96: 1})
    bake()
    shown(body, 25)
    assert (body["flotsam_gear"], body["flotsam_speed"] < -1) == (-1, True)
    travelled = centre(body, 89)[1] - centre(body, 91)[1]
    shown(body, 90)
    assert body["flotsam_gear"] == 2
    assert body["flotsam_speed"] == pytest.approx(travelled * 12, abs=0.1)
    assert sum(wheel["flotsam_load"] for wheel in wheels) == pytest.approx(1300 * 9.81, rel=0.02)
    assert readings(bpy.context, body)[0][1]["rpm"] == body["flotsam_rpm"] > 1000


def test_skid_marks_appear_behind_locked_wheels_only():
    body, _ = vehicle(velocity=(0, -15, 0))
    bake()
    assert "Body Skid Marks" not in bpy.data.objects
    kit.keyframes(body.flotsam.vehicle, "brake", {12: 0, 13: 1})
    bake()
    marks = bpy.data.objects["Body Skid Marks"]
    assert len(shown(marks, 12)) == 0
    points = shown(marks, 30)
    assert points[:, 1].min() == pytest.approx(centre(body, 30)[1] - 1.3, abs=0.2)
    assert abs(points[:, 0]) == pytest.approx(0.8, abs=0.11)
    assert 0 < points[:, 2].min() < points[:, 2].max() < 0.01


@pytest.mark.parametrize("kind", ["bezier", "nurbs"])
def test_it_laps_a_scaled_and_bevelled_circle(kind):
    getattr(bpy.ops.curve, f"primitive_{kind}_circle_add")(location=(14, 0, 0))
    ring = bpy.context.object
    ring.scale, ring.data.bevel_depth = (14, 14, 14), 0.1
    body, _ = vehicle(400, control="DRIVER", path=ring, speed=30)
    assert bake().warnings == []
    track = played(body, range(100, 400, 5)).mean(axis=1) - (14, 0, 0)
    assert np.ptp(np.hypot(track[:, 0], track[:, 1])) < 0.6
    assert np.ptp(np.unwrap(np.arctan2(track[:, 1], track[:, 0]))) > 2 * np.pi


def test_editing_the_path_changes_the_drive():
    line = kit.path("Line", [(0, 0, 0), (0, -20, 0), (0, -40, 0)])
    body, _ = vehicle(96, control="DRIVER", path=line)
    assert centre(body, 96)[0] == pytest.approx(0, abs=0.01)
    line.data.splines[0].bezier_points[1].co.x = 4
    assert centre(body, 96)[0] > 3


@pytest.mark.parametrize(("size", "places"), [(0.1, (-1.3, 1.3)), (5, (-1.3, 1.3)), (1, (-1.6, 0.8, 1.6))])
@pytest.mark.parametrize("preset", ["HATCHBACK", "SPORTS_CAR", "OFF_ROADER", "TRUCK"])
def test_presets_drive_toys_giants_and_six_wheelers(preset, size, places):
    line = kit.path("Line", np.array([(0, 0, 0), (0, -8, 0), (5, -22, 0), (5, -60, 0)]) * size)
    frames = round(140 * size**0.5)
    body, _ = vehicle(frames, model(places, size), control="DRIVER", path=line, speed=7 * size**0.5)
    bpy.ops.flotsam.vehicle_preset(preset=preset)
    end = centre(body, frames) / size
    assert end[1] < -18
    assert end[2] == pytest.approx(0.7, abs=0.01)
    assert readings(bpy.context, body)[0][1]["stray"] < 0.2 * size < end[0] * size


@pytest.mark.parametrize("fault", ["three wheels", "no size", "no faces", "taken", "spare"])
def test_bad_wheels_are_refused_and_nothing_changes(fault):
    body, wheels = model()
    if fault == "three wheels":
        wheels.pop()
    elif fault == "no size":
        kit.reshape(wheels[0], lambda points: 0 * points)
    elif fault == "no faces":
        wheels[0].data.clear_geometry()
    elif fault == "taken":
        kit.make("collider", wheels[0])
    else:
        wheels.append(kit.cylinder("Spare", 0.33, 0.22, (0, 0, 1.4), (0, math.pi / 2, 0)))
    before = inventory()
    with pytest.raises(RuntimeError, match={"three wheels": '"Body" has 3', "spare": '"Spare"'}.get(fault, '"Wheel"')):
        kit.make("vehicle", body, *wheels)
    assert inventory() == before
    assert body.flotsam.role == wheels[1].flotsam.role == "NONE"


def test_an_empty_path_and_a_deleted_wheel_are_named():
    body, wheels = vehicle(control="DRIVER", path=kit.shapes.link("Blank", bpy.data.curves.new("Blank", "CURVE")))
    with pytest.raises(FlotsamError, match='"Blank" of "Body" is empty'):
        bake()
    body.flotsam.vehicle.path = None
    bpy.data.objects.remove(wheels[0])
    with pytest.raises(FlotsamError, match='"Body" has 3 wheels'):
        bake()


def test_a_duplicated_car_drives_on_its_own_wheels():
    body, wheels = vehicle(throttle=1)
    bpy.ops.object.duplicate()
    twins = list(bpy.context.selected_objects)
    for obj in twins:
        obj.location.x += 5
    twin = bpy.data.objects["Body.001"]
    assert centre(twin, 48) - centre(body, 48) == pytest.approx((5, 0, 0), abs=1e-3)
    kit.select(twin)
    bpy.ops.flotsam.remove()
    assert body.flotsam.vehicle.centre_of_mass.name == "Body Centre of Mass"
    assert centre(wheels[0], 48)[1] < -4


@pytest.mark.parametrize("seed", range(12))
def test_any_settings_give_a_finite_result(seed):
    random = np.random.default_rng(seed)
    line = kit.path("Line", random.uniform(-30, 30, (4, 3)), closed=bool(seed % 2))
    body, wheels = vehicle(36, path=line, friction=random.uniform(0, 10), velocity=random.normal(0, 10, 3))
    own = body.flotsam.vehicle
    for setting in own.bl_rna.properties:
        if setting.type == "ENUM" and setting.identifier != "nose":
            setattr(own, setting.identifier, random.choice(setting.enum_items.keys()))
        elif setting.type in ("FLOAT", "INT") and random.random() < 0.6:
            shares = random.choice([0, 1, random.random(), random.random() ** 8], setting.array_length or None)
            value = setting.hard_min + shares * (setting.hard_max - setting.hard_min)
            setattr(own, setting.identifier, int(value) if setting.type == "INT" else value)
    bake()
    assert abs(played(wheels[0], (12, 36))).max() < 1000
