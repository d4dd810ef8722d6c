"""Wheels are constraints like any other: they tow, ride decks, and press on what they meet."""

from dataclasses import replace

import numpy as np
import pytest
from flotsam.core.domain import Inputs
from flotsam.core.rigid.joints.setup import End, Joint
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.trajectory import Trajectory
from flotsam.core.vehicle.settings import Controls
from flotsam.core.world.world import World
from flotsam.testbeds.vehicle import plain_car, plain_trailer, road, traffic
from rigid_scenes import box, momenta
from scipy.spatial.transform import Rotation

HITCH = (0.0, 2.3, 0.45)


def towing(speed=0.0, **hitch):
    cars = [plain_car(speed=speed), plain_trailer(HITCH, speed=speed)]
    setup = traffic([(replace(piece, uid=1 + k), car) for k, (piece, car) in enumerate(cars)], [road()])
    rigid = replace(setup.domains["rigid"], joints=(Joint("Hitch", "BALL", End(0), End(1), HITCH, **hitch),))
    return replace(setup, domains=setup.domains | {"rigid": rigid})


def run(setup, seconds, **controls):
    inputs = Inputs(domains={"vehicle": (Controls(**controls), Controls())})
    world = World(setup, inputs)
    frames = [world.step()["vehicle"] for _ in range(round(24 * seconds))]
    return world, {name: np.array([frame[name] for frame in frames]) for name in frames[0]}


def test_a_parked_trailer_shares_its_weight_with_the_hitch_and_sleeps():
    world, seen = run(towing(), 6)
    assert seen["load"][-1, 4:].sum() == pytest.approx(0.9 * 600 * 9.81, rel=0.02)
    assert seen["load"][-1].sum() == pytest.approx(1900 * 9.81, rel=0.005)
    assert world.is_asleep()


def test_a_trailer_cuts_the_corner_as_geometry_says():
    """Its axle runs on a circle of √(R² + overhang² − drawbar²), where R is that of the car's rear axle."""
    _, seen = run(towing(1.5), 40, control="DRIVER", speed=1.5, steering=0.35)

    def radius(wheels):
        x, y = seen["contact"][480:, wheels, :2].mean(axis=1).T
        a, b, c = np.linalg.lstsq(np.c_[2 * x, 2 * y, np.ones_like(x)], x * x + y * y, rcond=None)[0]
        return np.sqrt(c + a * a + b * b)

    assert radius([4, 5]) == pytest.approx(np.sqrt(radius([2, 3]) ** 2 + 1.0**2 - 3.0**2), rel=0.01)


def test_it_follows_straight_at_speed_and_brakes_with_its_car():
    _, seen = run(towing(25), 5, control="DRIVER", speed=25)
    assert np.abs(seen["centre"][:, 1, 0]).max() < 0.02 and seen["speed"][-1] == pytest.approx(25, rel=0.03)
    _, seen = run(towing(25), 2, brake=0.5)
    assert seen["brake"][-1, 1] == 0.5


def test_a_hitch_that_breaks_leaves_it_behind():
    _, seen = run(towing(break_force=1500), 5, throttle=1)
    assert seen["speed"][-1, 0] > 10 and abs(seen["speed"][-1, 1]) < 0.5


def deck_inputs(matrix):
    return Inputs(colliders=(Trajectory(matrix[None]),), domains={"vehicle": (Controls(brake=1, handbrake=1),)})


@pytest.mark.parametrize(("velocity", "spin"), [((3, 8, 0), 0), ((0, 0, 0), 0.4), ((5, 0, 1), 0.2)])
def test_a_braked_car_keeps_its_place_on_a_deck_that_is_under_way(velocity, spin):
    def pose(frame):
        matrix = np.eye(4)
        matrix[:3, :3] = Rotation.from_rotvec((0, 0, spin * frame / 24)).as_matrix()
        matrix[:3, 3] = np.multiply(velocity, frame / 24)
        return matrix

    deck = Collider("Deck", road(30).vertices, road().triangles, moves=True, is_rigid=True)
    world = World(traffic([plain_car(at=(5, 0, 0))], [deck]), deck_inputs(pose(0)))
    for frame in range(1, 241):
        centre = world.step(deck_inputs(pose(frame)))["vehicle"]["centre"][0]
    assert (np.linalg.inv(pose(240)) @ [*centre, 1])[:3] == pytest.approx([5, 0, 0.5], abs=0.03)


def test_driving_off_pushes_a_loose_deck_back():
    deck = box((4, 30, 0.2), (0, 0, -0.1), mass=1300.0, friction=1, air_drag=0)
    ice = replace(road(friction=0), vertices=road().vertices - (0, 0, 0.2))
    piece, car = plain_car()
    setup = traffic([(piece, replace(car, settings=replace(car.settings, drag_area=0)))], [ice], [deck])
    world = World(setup, Inputs(domains={"vehicle": (Controls(throttle=0.5),)}))
    for _ in range(48):
        world.step()
    assert world.domains["rigid"].bodies.velocity[1, 1] > 1
    assert momenta(world)[1] == pytest.approx(0, abs=1)


@pytest.mark.parametrize("mass", [0.1, 3.0])
def test_a_light_plank_under_a_tyre_is_not_shot_away(mass):
    plank = box((0.6, 0.3, 0.04), (0.8, -3, 0.02), mass=mass)
    world = World(traffic([plain_car(speed=3)], [road()], [plank]))
    frames = [world.step() for _ in range(48)]
    assert max(frame["vehicle"]["lift"][0] for frame in frames) > 0.02
    assert frames[-1]["rigid"]["position"][1] == pytest.approx(plank.position, abs=0.1)
