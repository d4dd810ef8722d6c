"""Cloth and rigid bodies push and pull on each other."""

from dataclasses import replace

import numpy as np
import pytest
from cloth_scenes import island_of, stretch
from contact_scenes import sheet
from flotsam.core.cloth.setup import ClothSetup
from flotsam.core.compute import threads
from flotsam.core.geometry.crossings import crossing_pairs
from flotsam.core.rigid.setup import RigidSetup
from flotsam.core.world.setup import Setup
from flotsam.core.world.world import World
from flotsam.testbeds.vehicle import plain_car, road, traffic
from rigid_scenes import WEIGHTLESS, ball, box, floor, turn
from scipy.spatial.transform import Rotation


def world_of(cloths, pieces, colliders=(), inputs=None):
    return World(Setup({"rigid": RigidSetup(tuple(pieces)), "cloth": ClothSetup(tuple(cloths))}, colliders), inputs)


def hammock(**settings):
    return sheet(21, 1.0, pinned=lambda x: np.abs(x[:, :2]).max(axis=1) > 0.49, **settings)


def crossings_with_body(world):
    cloth, piece, pose = (
        world.setup.domains["cloth"].cloths[0],
        world.setup.domains["rigid"].pieces[0],
        world.frame["rigid"],
    )
    surface = Rotation.from_quat(pose["orientation"][0], scalar_first=True).apply(piece.vertices) + pose["position"][0]
    points = np.concatenate([world.frame["cloth"]["positions/0"], surface])
    return len(crossing_pairs(points, np.concatenate([cloth.triangles, piece.triangles + len(cloth.positions)])))


def momenta(world, free=slice(None)):
    """Linear, and angular about the origin."""
    cloth, bodies = island_of(world), world.domains["rigid"].bodies
    rows = cloth.net.particle_of[0][free]
    of_cloth, of_body = (
        cloth.particles.velocity[rows, :3] * cloth.net.mass[rows, None],
        bodies.mass[0] * bodies.velocity[0],
    )
    spinning = np.linalg.solve(bodies.inverse_inertia[0], bodies.spin[0])
    orbiting = np.cross(cloth.particles.rows[rows, :3] + cloth.origin, of_cloth).sum(axis=0)
    return of_cloth.sum(axis=0) + of_body, orbiting + np.cross(bodies.centre[0], of_body) + spinning


@pytest.mark.parametrize("mass", [0.005, 5.0, 60.0])
def test_a_light_sheet_catches_any_ball_and_calms_it(mass):
    world, heights = world_of([hammock()], [ball(0.15, (0, 0, 0.4), mass=mass)]), []
    for frame in range(72):
        heights.append(world.step()["rigid"]["position"][0, 2])
        assert frame % 8 or crossings_with_body(world) == 0
    assert min(heights) > -0.45
    assert np.ptp(heights[-24:]) < 0.7 * np.ptp(heights[:24])


def test_a_heavier_ball_sags_deeper():
    def height(mass):
        world = world_of([hammock()], [ball(0.15, (0, 0, 0.16), mass=mass)])
        return np.mean([world.step()["rigid"]["position"][0, 2] for _ in range(36)][12:])

    assert height(10.0) < height(1.0) - 0.02


@pytest.mark.parametrize("speed", [3.0, 30.0])
def test_a_ball_that_hits_a_loose_sheet_shares_its_momentum(speed):
    shot = ball(0.1, (0.1, 0.05, 0.5), mass=0.3, velocity=(0, 0, -speed), air_drag=0)
    world = world_of([sheet(21, 1.0, air_drag=0.0)], [shot], inputs=WEIGHTLESS)
    linear, angular = momenta(world)
    for _ in range(12):
        world.step()
        assert crossings_with_body(world) == 0
    assert -world.domains["rigid"].bodies.velocity[0, 2] < 0.85 * speed
    assert momenta(world)[0] == pytest.approx(linear, abs=0.002 * np.linalg.norm(linear))
    assert momenta(world)[1] == pytest.approx(angular, abs=(0.01 if speed < 10 else 0.04) * np.linalg.norm(angular))


def test_a_rod_that_glances_off_a_loose_sheet_keeps_the_angular_momentum():
    rod = box((0.5, 0.06, 0.06), (0.1, 0.05, 0.5), orientation=turn(0.1, 0.4, 0.3), mass=0.3, velocity=(0, 3, -10))
    rod = replace(rod, air_drag=0)
    world = world_of([sheet(21, 1.0, air_drag=0.0)], [rod], inputs=WEIGHTLESS)
    angular = momenta(world)[1]
    for _ in range(12):
        world.step()
    assert np.linalg.norm(world.domains["rigid"].bodies.spin[0]) > 1
    assert np.linalg.norm(momenta(world)[1] - angular) < 0.02 * np.linalg.norm(angular)


def flag(**settings):
    cloth = sheet(13, 0.6, (0.3, 0, 0), (np.pi / 2, 0, 0), pinned=lambda x: x[:, 0] < 1e-6, **settings)
    return replace(cloth, carriers=np.zeros((len(cloth.positions), 1), int))


def test_pinned_cloth_pulls_its_body_along():
    cloth = flag(air_drag=0.0, velocity=(2.0, 0.5, 0.0))
    world = world_of([cloth], [box((0.05, 0.05, 0.7), (0, 0, 0), mass=0.2, air_drag=0)], inputs=WEIGHTLESS)
    before = momenta(world, cloth.pin_weights == 0)[0]
    for _ in range(24):
        world.step()
    assert world.domains["rigid"].bodies.velocity[0, 0] > 0.2
    assert momenta(world, cloth.pin_weights == 0)[0] == pytest.approx(before, abs=0.01 * np.linalg.norm(before))


def test_a_pennant_stays_on_a_fast_body_far_from_where_it_began():
    cloth = flag(velocity=(-20.0, 0.0, 0.0))
    mast = box((0.05, 0.05, 0.7), (0, 0, 0), mass=1000.0, velocity=(-20, 0, 0))
    world, pinned = world_of([cloth], [mast], inputs=WEIGHTLESS), cloth.pin_weights > 0
    frames = np.array([world.step()["cloth"]["positions/0"] for _ in range(48)])
    assert world.frame["rigid"]["position"][0, 0] < -39
    assert frames[-1, pinned] == pytest.approx(cloth.positions[pinned] + world.frame["rigid"]["position"][0], abs=2e-3)
    assert np.median([stretch(cloth, frame[None]) for frame in frames]) < 0.03


def test_the_grounds_friction_holds_a_body_that_cloth_hangs_from():
    table = floor(0.2)
    cloth = replace(sheet(13, 0.6, (0.42, 0, 0.02), pinned=lambda x: x[:, 0] < 0.121), carriers=np.zeros((169, 1), int))
    world = world_of([cloth], [box((0.18, 0.18, 0.04), (0, 0, 0.02), mass=1.0)], (table,))
    places = np.array([world.step()["rigid"]["position"][0] for _ in range(96)])
    assert np.linalg.norm(places[-1] - places[48]) < 1e-3


def test_cloth_lies_on_a_sleeping_body_without_stirring_it():
    world = world_of([sheet(21, 1.0, (0, 0, 0.45))], [box(0.4, (0, 0, 0.2))], (floor(),))
    for _ in range(48):
        world.step()
    assert crossings_with_body(world) == 0
    assert world.frame["cloth"]["positions/0"][:, 2].max() > 0.4
    assert not world.domains["rigid"].bodies.awake[0]


def test_cloth_settles_on_a_body_in_its_warm_up():
    world = world_of([sheet(15, 1.0, (0, 0, 0.45), warm_up=1.0)], [box(0.4, (0, 0, 0.2))], (floor(),))
    heights = world.frame["cloth"]["positions/0"][:, 2]
    assert heights.min() < 0.2 and 0.4 < heights.max() < 0.44
    assert crossings_with_body(world) == 0


def test_things_that_never_meet_move_as_if_alone():
    cloth, piece = hammock(), ball(0.1, (5, 0, 0))
    both, alone = world_of([cloth], [piece]), World(Setup({"cloth": ClothSetup((cloth,))}))
    for _ in range(6):
        assert np.array_equal(both.step()["cloth"]["positions/0"], alone.step()["cloth"]["positions/0"])


def test_a_resumed_run_has_the_same_bits_on_other_threads():
    whole, resumed = (world_of([hammock()], [ball(0.15, (0.1, 0, 0.2), mass=2.0)]) for _ in range(2))
    for _ in range(8):
        whole.step()
    resumed.load(whole.save(), 8, whole.inputs)
    for _ in range(6):
        with threads.limited_to(1):
            expected = whole.step()
        with threads.limited_to(3):
            frame = resumed.step()
        assert np.array_equal(frame["cloth"]["positions/0"], expected["cloth"]["positions/0"])
        assert np.array_equal(frame["rigid"]["position"], expected["rigid"]["position"])


def test_a_crate_on_a_rug_sleeps_with_it():
    world = world_of([sheet(15, 2.0, (0, 0, 0.05))], [box(0.5, (0, 0, 0.5))], (floor(),))
    for _ in range(120):
        world.step()
    assert world.is_asleep()


def test_cloth_beside_a_body_takes_a_hard_frame_again_and_does_not_tear_by_the_solver_s_stretch():
    def swing(pieces):
        cloth = sheet(41, 2.0, pinned=lambda x: x[:, 1] > 0.99, velocity=(0, -3, -6), tear_strain=0.05)
        world, frames, was_coupled = world_of([cloth], pieces), [], False
        for _ in range(18):
            frames.append(world.step()["cloth"]["positions/0"])
            was_coupled |= island_of(world).is_coupled
        return stretch(cloth, np.array(frames)), world.frame["cloth"]["torn/0"].any(), was_coupled

    beside, far = (swing([box(0.05, (0, 0.99, z), gravity_scale=0)]) for z in (0.027, 50))
    assert (beside[1:], far[1:]) == ((False, True), (False, False))
    assert beside[0] < 1.5 * far[0] < 0.05


def test_cloth_lies_on_a_wheel_where_its_suspension_has_put_it():
    """A car hangs in the air, so its wheels drop. A napkin falls on one of them."""
    piece, car = plain_car(at=(0, 0, 1))
    napkin = sheet(9, 0.16, (0.82, -1.3, 1.72))
    setup = traffic([(replace(piece, gravity_scale=0), car)], ())
    world = World(replace(setup, domains=setup.domains | {"cloth": ClothSetup((napkin,))}))
    for _ in range(24):
        frame = world.step()
    assert frame["vehicle"]["lift"][0] < -0.05
    assert frame["cloth"]["positions/0"][:, 2].max() == pytest.approx(1.66 + frame["vehicle"]["lift"][0], abs=0.015)


def test_a_car_rolls_over_a_rug_and_leaves_it_lying():
    rug = sheet(21, 1.0, (0.8, -3, 0.01))
    setup = traffic([plain_car(speed=3)], [road()])
    world = World(replace(setup, domains=setup.domains | {"cloth": ClothSetup((rug,))}))
    for _ in range(60):
        points = world.step()["cloth"]["positions/0"]
        assert -0.005 < points[:, 2].min() < points[:, 2].max() < 0.2
    assert np.abs(points - rug.positions).max() < 0.1
