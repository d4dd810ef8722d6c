"""What air and force fields do to solids and cars, against measured drag and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from flotsam.core.domain import Inputs
from flotsam.core.rigid.setup import Piece, RigidSetup
from flotsam.core.scene.air import AIR_DENSITY
from flotsam.core.scene.fields import DRAG, FORCE, HARMONIC, force_fields
from flotsam.core.vehicle.settings import Controls, VehicleSettings
from flotsam.core.water.setup import WaterSetup
from flotsam.core.world.setup import Setup
from flotsam.core.world.world import World
from flotsam.testbeds.vehicle import plain_car, road, traffic
from flotsam.testbeds.water import pond_of
from rigid_scenes import WEIGHTLESS, ball, box, cylinder_mesh, floor, play, start, turn
from scipy.spatial.transform import Rotation


def blowing(speed, gravity=-9.81, **more):
    return Inputs(np.array([0, 0, gravity]), force_fields({"speed": float(speed), **more}))


def velocity_of(world):
    return world.domains["rigid"].bodies.velocity[0]


@pytest.mark.parametrize(
    ("piece", "area", "coefficient"),
    [
        (ball(0.1, (0, 0, 0)), np.pi * 0.01, 0.47),
        (box((0.001, 0.3, 0.3), (0, 0, 0)), 0.09, 1.17),
        (Piece("drum", *cylinder_mesh(0.1, 0.4)), 0.08, 0.68),
    ],
    ids=["sphere", "plate", "cylinder"],
)
def test_drag_coefficients_are_the_measured_ones(piece, area, coefficient):
    world = start([replace(piece, mass=100.0)], (), blowing(10, gravity=0))
    play(world, 24)
    assert 100 * velocity_of(world)[0] / (0.5 * AIR_DENSITY * 100 * area) == pytest.approx(coefficient, rel=0.05)


@pytest.mark.parametrize("factor", [1, 4])
def test_a_table_tennis_ball_reaches_its_terminal_speed(factor):
    world = start([ball(0.02, (0, 0, 0), mass=0.0027, air_drag=factor)])
    play(world, 120)
    expected = np.sqrt(2 * 0.0027 * 9.81 / (factor * AIR_DENSITY * 0.47 * np.pi * 0.02**2))
    assert -velocity_of(world)[2] == pytest.approx(expected, rel=0.03)


def test_a_card_flutters_or_tumbles_down_and_a_steel_one_cuts_through():
    def fall(density):
        world = start([box((0.06, 0.09, 0.0003), (0, 0, 0), orientation=turn(0, 1.2, 0), density=density)])
        turns = play(world, 48, key="orientation")[:, 0]
        return world.frame["rigid"]["position"][0], Rotation.from_quat(turns, scalar_first=True).as_matrix()[:, 0, 2]

    (_, _, card), facing = fall(900)
    assert -6 < card < -2
    assert np.count_nonzero(np.diff(np.sign(facing))) >= 4
    assert fall(7800)[0][2] < 1.7 * card


def test_a_slanted_plate_is_lifted():
    world = start([box((1, 1, 0.01), (0, 0, 0), orientation=turn(0, 0.3, 0), mass=1000.0)], (), blowing(10, gravity=0))
    play(world, 2)
    along, _, across = velocity_of(world)
    assert across / along == pytest.approx(1 / np.tan(0.3), rel=0.15)


def test_a_gale_that_comes_late_wakes_a_carton_and_leaves_a_block_asleep():
    world = start([box(0.5, (0, y, 0.25), density=density) for y, density in ((0, 8), (3, 2400))], [floor()])
    before = play(world, 24)[-1]
    assert world.is_asleep()
    after = play(world, 48, lambda frame: blowing(20, gusts=0.1))[-1]
    assert after[0, 0] > 3 and (after[1] == before[1]).all()


def test_wind_does_not_reach_what_has_sunk():
    def drift(speed):
        pond = pond_of(20, 8, swell=0)
        domains = {"rigid": RigidSetup((box(0.4, (0, 0, -1.5), density=1000),)), "water": WaterSetup((pond,))}
        return play(World(Setup(domains), blowing(speed)), 24)[-1, 0, 0]

    assert abs(drift(10) - drift(0)) < 0.003  # in the open it would go 9 cm


def test_a_body_of_many_pieces_has_the_drag_of_its_outline():
    cells = [box(0.5, at) for at in (np.indices((4, 4, 4)).reshape(3, -1).T - 1.5) * 0.5]
    speeds = []
    for pieces, bodies in (
        ([box((2, 2, 1), (0, 0, 0))], None),
        ([p for p in cells if abs(p.position[2]) < 0.5], [0] * 32),
    ):
        world = start(pieces, (), blowing(10, gravity=0), piece_bodies=bodies and np.array(bodies))
        play(world, 12)
        speeds.append(velocity_of(world)[0])
    assert speeds[1] == pytest.approx(speeds[0], rel=0.01)


def in_vacuum(field, **settings):
    inputs = replace(WEIGHTLESS, fields=force_fields(field))
    return start([box(0.2, (2, 0, 0), air_drag=0, **settings)], (), inputs)


@pytest.mark.parametrize("density", [10, 8000])
def test_a_force_is_an_acceleration(density):
    assert play(in_vacuum({"kind": FORCE, "strength": 4.0}, density=density), 24)[-1, 0, 0] == pytest.approx(
        4, abs=0.02
    )


def test_a_harmonic_field_has_its_period_and_drag_its_rate():
    path = play(in_vacuum({"kind": HARMONIC, "strength": (2 * np.pi) ** 2}), 72)[:, 0, 0]
    assert path[::12] == pytest.approx([2, -2] * 3 + [2], abs=0.02)
    world = in_vacuum({"kind": DRAG, "damping": 1.0}, velocity=(0, 3, 0))
    play(world, 24)
    assert velocity_of(world)[1] == pytest.approx(3 / np.e, rel=0.01)


def test_gravity_scale_and_ignore():
    light, ghost = box(0.2, (3, 0, 9), gravity_scale=0.5, air_drag=0), box(0.2, (0, 0, 1), ignore=(7,), air_drag=0)
    heights = play(start([light, ghost], [floor(uid=7)]), 24)[-1, :, 2]
    assert heights == pytest.approx((9 - 9.81 / 4, 1 - 9.81 / 2), abs=0.02)


def test_a_following_wind_pushes_a_car_by_its_drag_area():
    car = plain_car(VehicleSettings(rolling_resistance=0.0))
    inputs = replace(blowing(30, direction=(0, -1, 0)), domains={"vehicle": (Controls(gear=0),)})
    world = World(traffic([car], [road()]), inputs)
    for _ in range(48):
        speed = world.step()["vehicle"]["speed"][0]
    settings = car[1].settings
    assert speed == pytest.approx(2 * 0.5 * AIR_DENSITY * settings.drag_area * 900 / settings.mass, rel=0.08)
