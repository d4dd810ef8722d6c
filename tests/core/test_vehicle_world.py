"""A car among other things: loose bodies, moving ground, other cars, and the cache."""

from dataclasses import replace

import numpy as np
import pytest
from driving import drive
from flotsam.core.compute import threads
from flotsam.core.domain import Inputs
from flotsam.core.geometry.box import box_mesh
from flotsam.core.rigid.setup import Piece
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.trajectory import Trajectory
from flotsam.core.vehicle.assembly import PointLoad, chassis_piece
from flotsam.core.vehicle.settings import Controls, VehicleSettings
from flotsam.core.vehicle.setup import Path
from flotsam.core.world.world import World
from flotsam.testbeds.vehicle import plain_car, road, traffic

NO_AIR = VehicleSettings(drag_area=0.0)


def loose(size, at, **settings):
    return Piece("Block", *box_mesh(size), position=at, **settings)


def rubble(count=60, seed=1):
    random = np.random.default_rng(seed)
    sizes = random.uniform((0.1, 0.1, 0.04), (0.35, 0.35, 0.16), (count, 3))
    places = [(0.4 * (number % 6) - 1, -5 - 0.45 * (number // 6)) for number in range(count)]
    return [loose(size, (*place, size[2] / 2), density=2400) for size, place in zip(sizes, places, strict=True)]


def test_wheels_push_a_raft_back_and_momentum_is_kept():
    raft = loose((4, 40, 0.2), (0, -10, -0.1), mass=2000.0)
    ice = Collider("Ice", *box_mesh((100, 200, 1), (0, 0, -0.7)), friction=0.0)
    bodies = drive(plain_car(NO_AIR), 2, ground=[ice], others=[raft], throttle=0.7).world.domains["rigid"].bodies
    car, under = bodies.mass * bodies.velocity[:, 1]
    assert car < -4000
    assert under == pytest.approx(-car, rel=1e-3)


def test_both_momenta_are_kept_when_it_lands_on_a_slab_in_space():
    piece, vehicle = plain_car(NO_AIR, at=(0.5, 0, 0.2))
    car = replace(piece, velocity=(0.0, -2.0, -1.5)), vehicle
    slab = loose((5, 12, 0.2), (0, 0, -0.1), mass=900.0, air_drag=0)
    run = drive(car, 1, ground=[], others=[slab], gravity=(0, 0, 0), brake=1)
    bodies = run.world.domains["rigid"].bodies
    momenta, start = bodies.mass[:, None] * bodies.velocity, 1300 * np.array(car[0].velocity)
    turning = np.cross(bodies.centre, momenta) + np.linalg.solve(bodies.inverse_inertia, bodies.spin[..., None])[..., 0]
    assert bodies.velocity[1, 2] < -0.5
    assert momenta.sum(axis=0) == pytest.approx(start, abs=0.05)
    assert turning.sum(axis=0) == pytest.approx(np.cross(run.centre[0], start), abs=30)


def test_its_weight_tips_a_seesaw():
    plank = loose((3, 12, 0.1), (0, -3, 0.45), mass=300.0, centre=(0, 0, 0))
    supports = [Collider("Support", *box_mesh((4, 0.3, 0.4), (0, y, 0.2))) for y in (-4, 2.5)]
    run = drive(plain_car(at=(0, 0, 0.5)), 4, ground=[road(), *supports], others=[plank], control="DRIVER", speed=2)
    assert run.frames[-1]["rigid"]["position"][1, 2] > 0.5
    assert run.pitch[-1] < -0.05


def test_it_drives_over_rubble_without_flinging_it():
    run = drive(plain_car(speed=3), 5, others=rubble(), control="DRIVER", speed=3)
    stones = np.array([frame["rigid"]["position"][1:] for frame in run.frames])
    assert run.centre[-1, 1] < -12.5
    assert run.lift.max() > 0.05
    assert abs(run.roll).max() < 0.2
    assert np.linalg.norm(np.diff(stones, axis=0), axis=2).max() * 24 < 6
    assert stones[..., 2].min() > 0


def test_parked_on_loose_slabs_on_a_slope_it_does_not_creep():
    slabs = [loose((0.6, 0.6, 0.1), (x, y, 0.05), density=2400) for x in (-0.8, 0.8) for y in (-1.3, 1.3)]
    run = drive(plain_car(at=(0, 0, 0.1)), 8, others=slabs, gravity=(0, -1.7, -9.66), brake=1)
    assert np.linalg.norm(run.centre[-1] - run.centre[96]) < 0.002


def test_a_moving_deck_carries_it():
    vertices, triangles = box_mesh((10, 20, 1), (0, 0, -0.5))
    setup = traffic([plain_car(NO_AIR)], [Collider("Ferry", vertices, triangles, moves=True)])

    def inputs(frame):
        shift = np.array([1.0, 1.0, 0.3]) * (frame / 24) ** 2 / 2
        return Inputs(colliders=(Trajectory.to(vertices + shift),), domains={"vehicle": (Controls(brake=1),)})

    world = World(setup, inputs(0))
    for frame in range(1, 97):
        output = world.step(inputs(frame))["vehicle"]
    assert output["centre"][0] == pytest.approx((8, 8, 2.9), abs=0.05)
    assert output["skid"].max() == 0


def test_a_wall_stops_it():
    wall = Collider("Wall", *box_mesh((10, 0.2, 3), (0, -10, 1.5)))
    run = drive(plain_car(speed=15), 3, ground=[road(), wall], throttle=0.5)
    assert run.centre[:, 1].min() > -8.0
    assert run.centre[:, 2].max() < 1.0
    assert abs(run.speed[-1]) < 0.05


def test_cars_shunt_each_other_and_keep_their_momentum():
    coasting = replace(NO_AIR, rolling_resistance=0.0)
    world = World(traffic([plain_car(coasting, speed=8), plain_car(coasting, at=(0, -6, 0))], [road()]))
    neutral = Inputs(domains={"vehicle": (Controls(gear=0),) * 2})
    speeds = [world.step(neutral)["vehicle"]["speed"] for _ in range(48)][-1]
    assert speeds.sum() == pytest.approx(8, rel=0.01)
    assert speeds[1] > 3.9


def test_point_loads_move_the_centre_of_mass():
    _, vehicle = plain_car()
    cargo = PointLoad(np.array([0.0, 1.3, 0.9]), 325.0)
    body = Piece("Car", *box_mesh((1.3, 4.0, 0.6), (0, 0, 0.7)))
    piece = chassis_piece(body, vehicle.layout, vehicle.settings, np.array([0, 0, 0.5]), [cargo])
    run = drive((piece, vehicle), 1)
    assert run.centre[-1] == pytest.approx((0, 0.26, 0.58), abs=1e-4)
    assert run.load[-1] == pytest.approx(np.array([325, 325, 487.5, 487.5]) * 9.81, rel=1e-3)


@pytest.mark.parametrize("depth", [0.06, 0.3, 0.9])
def test_a_sunken_car_is_lifted_out_and_reported(depth):
    run = drive(plain_car(at=(0, 0, -depth)), 1)
    assert run.centre[:, 2] == pytest.approx(0.5, abs=1e-3)
    assert run.world.warnings() == [f'"Car" was sunk {depth:.2f} m into the ground, so it starts that much higher.']


@pytest.mark.parametrize("gap", [-0.02, 0.02])
def test_wheels_modelled_a_little_off_the_ground_cause_no_bounce(gap):
    run = drive(plain_car(at=(0, 0, gap)), 1)
    assert run.centre[:, 2] == pytest.approx(0.5 + gap, abs=1e-4)
    assert run.lift == pytest.approx(-gap, abs=1e-4)


def test_missing_ground_is_reported():
    (warning,) = drive(plain_car(), 1, ground=[]).world.warnings()
    assert '"Car"' in warning
    assert "collider" in warning


def test_it_resumes_with_the_same_bits_at_any_thread_count():
    path = Path("Line", np.array([[0, 0, 0], [0, -10, 0], [8, -25, 0.0]]))
    setup = traffic([plain_car(path=path, speed=5)], [road()], rubble(24))
    inputs = Inputs(domains={"vehicle": (Controls(control="DRIVER"),)})
    whole, resumed = World(setup, inputs), World(setup, inputs)
    with threads.limited_to(1):
        for _ in range(20):
            whole.step()
        state = whole.save()
        expected = [whole.step() for _ in range(30)][-1]
    resumed.load(state, 20, inputs)
    with threads.limited_to(2):
        found = [resumed.step() for _ in range(30)][-1]
    for name, values in expected["vehicle"].items():
        assert np.array_equal(values, found["vehicle"][name]), name


def test_a_car_that_starts_on_its_roof_stays_above_the_ground():
    ceiling = Collider("Ground", *box_mesh((40, 40, 1), (0, 0, 1.52)))
    run = drive(plain_car(), 1, ground=[ceiling], gravity=(0, 0, 9.81))
    assert run.centre[:, 2] == pytest.approx(0.5, abs=0.03)
