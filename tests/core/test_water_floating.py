"""Bodies, cars and cloth in water."""

from dataclasses import replace

import numpy as np
import pytest
from cloth_scenes import cloth_of, quads
from flotsam.core.cloth.setup import ClothSetup
from flotsam.core.compute.threads import limited_to
from flotsam.core.errors import FlotsamError
from flotsam.core.rigid.setup import RigidSetup
from flotsam.core.scene.fields import force_fields
from flotsam.core.water.setup import Vortex, WaterSetup
from flotsam.core.world.world import World
from flotsam.testbeds.vehicle import plain_car, road, traffic
from water_scenes import ball, box, frames, heights, mover, pond_of, solid, track, tub, world_of


def afloat(*pieces, pond=None, **more):
    return world_of(pond or pond_of(41, 8, depth=3), pieces=pieces, **more)


def rolled(angle):
    return np.cos(angle / 2), np.sin(angle / 2), 0, 0


def tilt(world):
    return np.degrees(2 * np.arcsin(np.hypot(*world.frame["rigid"]["orientation"][0, 1:3])))


@pytest.mark.smoke
@pytest.mark.parametrize("model", ["DISPERSIVE", "NET"])
def test_a_tilted_slab_rights_itself_and_floats_by_its_density(model):
    slab = solid(box((1, 1, 0.2)), (0, 0, 0.3), density=400, orientation=rolled(0.6))
    world = afloat(slab, pond=pond_of(41, 8, model=model))
    assert track(world, 8)[-24:, 0, 2].mean() == pytest.approx(0.1 - 0.08, abs=0.005)
    assert tilt(world) < 2


def test_a_cube_of_half_the_density_tips_onto_an_edge():
    world = afloat(solid(box(0.6), (0, 0, 0), density=500, orientation=rolled(0.05)))
    track(world, 8)
    assert 35 < tilt(world) < 60


@pytest.mark.parametrize("speed", [0, 50])
def test_a_stone_sinks_to_the_set_depth_and_leaves_no_dent(speed):
    world = afloat(solid(box(0.4), (0, 0, 1), density=2400, velocity=(0, 0, -speed)))
    highest = max(np.abs(frame["water"]["positions/0"][:, 2]).max() for frame in frames(world, 12))
    assert 0.1 < highest < 0.4  # of the order of the stone's own size, at any speed
    assert world.frame["rigid"]["position"][0, 2] == pytest.approx(-3 + 0.2, abs=0.01)
    assert np.abs(world.frame["water"]["positions/0"][:, 2]).max() < 0.002


@pytest.mark.parametrize(("shape", "density"), [(ball(0.3), 1), (box(1), 2), (box((1, 1, 0.02)), 15), (box(0.02), 1)])
def test_the_lightest_things_settle_on_the_surface(shape, density):
    path = track(afloat(solid(shape, (0, 0, 1), density=density, orientation=rolled(0.7))), 8)[:, 0]
    assert path[:, 2].min() > -0.2 and path[24:, 2].max() < 0.8
    assert np.abs(np.diff(path[-24:], axis=0)).max() < 0.003


def test_a_ball_let_go_under_water_comes_up():
    assert track(afloat(solid(ball(0.3), (0, 0, -2), density=500)), 8)[-1, 0, 2] == pytest.approx(0, abs=0.01)


def test_cargo_presses_a_raft_down_by_its_weight():
    raft, cargo = (
        solid(box((2, 2, 0.3)), (0, 0, 0), density=300),
        solid(box((0.8, 0.8, 0.2)), (0, 0, 0.3), density=2500),
    )
    assert track(afloat(raft, cargo), 8)[-24:, 0, 2].mean() == pytest.approx(0.15 - (360 + 320) / 4000, abs=0.004)


def thick_tub():
    """Closed, with walls 5 cm thick."""
    (outer, walls), (inner, _) = tub((2, 1, 0.5)), tub((1.9, 0.9, 0.45))
    rim = [(a, b, b + 8) for a, b in ((1, 5), (5, 7), (7, 3), (3, 1))]
    rim += [(a, b + 8, a + 8) for a, b, _ in rim]
    return np.r_[outer, inner + [0, 0, 0.025]], np.r_[walls, walls[:, ::-1] + 8, rim]


@pytest.mark.parametrize("hull", [tub((2, 1, 0.5)), thick_tub()])
def test_an_open_hull_floats_by_what_it_displaces_and_is_dry_inside(hull):
    pond = pond_of(65, 8)
    world = afloat(solid(hull, (0, 0, 0.1), mass=400.0, orientation=rolled(0.1)), pond=pond)
    assert track(world, 8)[-24:, 0, 2].mean() == pytest.approx(0.25 - 0.2, abs=0.005)
    inside = (np.abs(pond.positions[:, :2]) < [0.7, 0.3]).all(axis=1)
    assert world.frame["water"]["positions/0"][inside, 2].max() < -0.19


def test_a_dense_bowl_floats_by_what_it_displaces():
    points, triangles = ball(0.5, 6000)
    used, lower = np.unique(triangles[points[triangles, 2].max(axis=1) < 0], return_inverse=True)
    bowl = points[used], lower.reshape(-1, 3)
    cap = np.pi * 0.3**2 * (0.5 - 0.3 / 3)  # m³ under a draught of 0.3 m
    path = track(afloat(solid(bowl, (0, 0, 0.2), mass=1000 * cap)), 5)
    assert path[-24:, 0, 2].mean() == pytest.approx(0.2, abs=0.01)


def test_a_hull_that_goes_under_fills_and_sinks():
    assert track(afloat(solid(tub((2, 1, 0.5)), (0, 0, -1), mass=700.0)), 8)[-1, 0, 2] < -2.5


def test_joined_chunks_float_as_the_whole_would():
    parts = [solid(box((0.5, 0.5, 0.3)), (x, y, 0.2), density=600) for x in (-0.25, 0.25) for y in (-0.25, 0.25)]
    joined = world_of(pond_of(41, 8), domains={"rigid": RigidSetup(tuple(parts), np.zeros(4, int))})
    whole = afloat(solid(box((1, 1, 0.3)), (0, 0, 0.2), density=600), pond=pond_of(41, 8))
    a, b = (track(world, 6)[:, 0, 2] for world in (joined, whole))
    assert np.abs(a - b).max() < 0.1 and a[-24:].mean() == pytest.approx(-0.03, abs=0.005)


def test_a_current_carries_a_float_until_a_wall_holds_it():
    crate = solid(box((0.5, 0.5, 0.2)), (-1, 0, 0), density=400)
    x = track(afloat(crate, pond=pond_of(41, 8, border="WALL"), current=(1.0, 0.0)), 9)[:, 0, 0]
    assert (x[96] - x[72]) == pytest.approx(1, abs=0.2)
    assert x[-1] > 3.5 and x.max() < 3.9


def test_a_float_circles_a_whirlpool_at_the_speed_of_the_water():
    path = track(
        afloat(solid(box((0.3, 0.3, 0.1)), (1.5, 0, 0), density=400), vortices=[Vortex((0, 0, 0), 1, -1.5)]), 8
    )
    place = path[-48:, 0, :2] @ [1, 1j]
    assert 0.7 < np.abs(place).mean() < 1.6
    assert np.angle(place[1:] / place[:-1]).mean() * 24 * np.abs(place).mean() == pytest.approx(-1.45, abs=0.15)


def test_a_wake_and_a_swell_rock_a_float():
    buoy = solid(box((0.3, 0.3, 0.1)), (0, 1, 0), density=500)
    calm, windy = afloat(buoy), afloat(buoy, fields=force_fields({"speed": 8.0}))
    passed = afloat(buoy, colliders=[mover(ball((0.6, 0.3, 0.2)), (-3, 0, 0))])
    rocked = [frame["rigid"]["position"][0, 2] for frame in frames(passed, 4, (2, 0, 0))]
    assert np.ptp(track(calm, 2)[:, 0, 2]) < 0.001
    assert min(np.ptp(rocked), np.ptp(track(windy, 3)[:, 0, 2])) > 0.03


def test_floats_take_energy_from_the_waves_and_never_feed_them():
    tank = pond_of(41, 3, border="WALL", calming_time=1e4, depth=1)
    heavy, light = (
        solid(box((1, 0.7, 0.3)), (0.3, 0, 0.5), density=300),
        solid(box((1, 0.5, 0.3)), (0, -1, 0.2), density=30),
    )
    z = heights(afloat(heavy, light, pond=tank), 25)
    assert z[-48:].std() < 0.6 * z[48:96].std()


def test_the_water_stops_a_body_that_is_thrown_into_it():
    world = afloat(solid(box((0.6, 0.4, 0.3)), (-2, 0, 0.6), density=700, velocity=(3, 1, -2), orientation=rolled(0.4)))
    track(world, 2)
    assert np.hypot(*world.domains["rigid"].bodies.velocity[0, :2]) < 0.7


def test_a_body_beside_or_below_the_pond_falls_freely_and_is_not_coupled():
    world = afloat(solid(box(0.5), (6, 0, 0)), solid(box(0.5), (0, 0, -4)))
    assert track(world, 1)[-1, :, 2] == pytest.approx([-4.905, -8.905], abs=0.05)
    assert np.abs(world.frame["water"]["positions/0"][:, 2]).max() == 0


def test_a_body_larger_than_the_pond_rests_on_its_bed():
    world = afloat(solid(box((100, 100, 1)), (0, 0, 1), "Deck", density=300))
    assert track(world, 4)[-1, 0, 2] == pytest.approx(-2.5, abs=0.02)
    assert '"Deck" is much larger' in world.warnings()[0]


def test_a_car_makes_waves_in_a_ford_and_is_slowed():
    dry = traffic([plain_car(at=(0, 9, 0), speed=6)], [road()])
    ford = WaterSetup((pond_of((49, 73), (8, 12), (0, 0, 0.3), depth=0.3),))
    worlds = World(dry), World(replace(dry, domains={**dry.domains, "water": ford}))
    on_land, in_water = (track(world, 2.5)[-1, 0, 1] for world in worlds)
    assert on_land + 0.2 < in_water < -1
    assert 0.03 < np.abs(worlds[1].frame["water"]["positions/0"][:, 2] - 0.3).max() < 0.5
    assert worlds[1].frame["water"]["foam/0"].max() > 0.15


def test_cloth_lands_on_the_water_ripples_it_and_drifts_with_the_current():
    points, faces = quads(9, 1.0)
    sheet = cloth_of(points - points.mean(axis=0) + [-2, 0, 0.5], faces)
    world = world_of(pond_of(41, 8), current=(0.5, 0.0), domains={"cloth": ClothSetup((sheet,))})
    film = list(frames(world, 3))
    before, after = (film[frame]["cloth"]["positions/0"] for frame in (-25, -1))
    assert after[:, 2].min() > 0 and after[:, 2].max() < 0.03
    assert (after - before).mean(axis=0) == pytest.approx([0.5, 0, 0], abs=0.02)
    assert max(np.abs(frame["water"]["positions/0"][:, 2]).max() for frame in film) > 1e-5


def test_floating_resumes_with_the_same_bits_on_any_number_of_threads():
    def start():
        boat, crate = solid(tub((2, 1, 0.5)), (0, 0, -0.3), mass=400.0), solid(box(0.4), (0, 0, 1), density=500)
        corks = [solid(box(0.3), (2, y, 0.3), density=300) for y in np.arange(-3.5, 3.6, 0.5)]
        return afloat(boat, crate, *corks, pond=pond_of(81, 8), fields=force_fields({"speed": 6.0}))

    world, resumed = start(), start()
    track(world, 0.75)
    resumed.load(world.save(), world.frames_stepped, world.inputs)
    with limited_to(1):
        expected = track(world, 0.75)
    with limited_to(3):
        assert np.array_equal(track(resumed, 0.75), expected)
    assert np.array_equal(*(each.frame["water"]["positions/0"] for each in (world, resumed)))


@pytest.mark.parametrize("seed", range(30))
def test_any_small_scene_stays_finite_or_says_why_not(seed):
    random = np.random.default_rng(seed)

    def between(low, high):
        """Either end of a setting's range, or anything between."""
        return float(random.choice([low, high, *np.exp(random.uniform(np.log(low), np.log(high), 3))]))

    size = between(0.05, 500)
    pond = pond_of(
        random.integers(2, 24, 2),
        size * random.uniform(0.1, 1, 2),
        model=random.choice(["DISPERSIVE", "NET"]),
        border=random.choice(["OPEN", "WALL"]),
        depth=between(0.001, 1e4),
        calming_time=between(0.1, 1e4),
        detail=between(0.1, 4),
        swell=between(0.01, 5),
        fetch=between(1, 1e6),
        choppiness=between(0.01, 2),
        foam=between(0.01, 10),
        foam_life=between(0.05, 1000),
        tension=between(0.001, 1),
        buoyancy=between(1e-4, 1),
        buoyancy_length=between(1e-4, 1),
    )
    shapes = [make(size * random.uniform(0.01, 0.5, 3)) for make in random.choice([box, ball, tub], 2)]
    body = solid(
        shapes[0], (0, 0, 0.1 * size), density=between(0.1, 1e6), velocity=random.normal(0, between(0.1, 50), 3)
    )
    try:
        world = world_of(
            pond,
            pieces=[body],
            colliders=[mover(shapes[1], (0.4 * size, 0, 0))],
            vortices=[Vortex((0.1 * size, 0, 0), between(0.001, 1e4), between(0.01, 50))],
            current=(between(0.01, 50), 0.0),
            fields=force_fields({"speed": between(0.01, 100)}),
            gravity=np.array([0, 0, random.choice([-9.81, -9.81, -100, 0, 5])]),
            fps=random.choice([6, 24, 120]),
        )
        for frame in frames(world, 8 * world.setup.frame_time, random.normal(0, between(0.1, 50), 3)):
            assert np.abs(frame["water"]["positions/0"][:, 2]).max() < 3 * size + pond.settings.depth
            assert 0 <= frame["water"]["foam/0"].min() <= frame["water"]["foam/0"].max() <= 1.0001
            assert np.linalg.norm(world.domains["rigid"].bodies.velocity) < 1000
    except FlotsamError as error:
        assert "too quick to follow" in str(error)


@pytest.mark.parametrize("density", [20, 100, 500])
@pytest.mark.parametrize("size", [(0.3, 0.3, 0.01), (0.3, 0.05, 0.003), (2, 0.2, 0.02)])
def test_a_thin_float_stops_rocking(size, density):
    world = afloat(solid(box(size), (0.03, 0.02, 0.05), density=density, orientation=rolled(0.04)))
    track(world, 5)
    spins = [world.domains["rigid"].bodies.spin[0, :2].copy() for _ in frames(world, 1)]
    assert np.abs(spins).max() < 0.03
