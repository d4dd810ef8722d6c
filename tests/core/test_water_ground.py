"""Waves, currents and spray over modelled ground."""

import numpy as np
import pytest
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.fields import force_fields
from flotsam.core.water.arcs import arcs_of
from flotsam.core.water.pyramid import build_pyramid, find_rise
from water_scenes import ball, box, frames, heights, pond_of, raise_waves, solid, terrain, track, world_of


def test_stones_rest_on_the_ground_or_else_at_the_depth():
    shelf = Collider("Shelf", box((10, 30, 1))[0] + (-5, 0, -5.5), box(1)[1])
    stones = [solid(box(0.5), (x, 0, 0), density=3000) for x in (-4, 4)]
    ends = track(world_of(pond_of(41, 16), colliders=[shelf], pieces=stones), 5)[-1, :, 2]
    assert ends == pytest.approx([-4.75, -1.75], abs=0.02)


def test_long_waves_slow_and_grow_in_the_shallows():
    pond = pond_of((801, 9), (200, 2), border="WALL", calming_time=1e4)
    world = world_of(pond, colliders=[terrain((23, 2), (220, 10), lambda x, y: np.interp(x, [-70, 40], [-1, -0.25]))])
    raise_waves(world, lambda x, y: 0.002 * np.exp(-(((x + 100) / 8) ** 2)))
    z = heights(world, 85)
    assert z[:, 600].max() / z[:, 100].max() == pytest.approx(4**0.25, rel=0.08)  # Green's law
    assert 25 / ((z[:, 700].argmax() - z[:, 600].argmax()) / 24) == pytest.approx(np.sqrt(9.81 * 0.25), rel=0.04)


def test_a_breakwater_shelters_from_the_swell():
    pond, wall = pond_of(121, 30, depth=6), Collider("Wall", box((1, 20, 20))[0], box(1)[1])
    z = heights(world_of(pond, colliders=[wall], fields=force_fields({"speed": 8.0})), 15)[-96:].std(axis=0)
    x, y, _ = pond.positions.T
    assert z[(abs(x - 2) < 1) & (abs(y) < 3)].mean() < 0.5 * z[(abs(x + 4) < 2) & (abs(y) < 3)].mean()


@pytest.mark.parametrize(("thickness", "turn"), [(0.3, 0.0), (0.5, 0.6), (2.0, 0.0)])
def test_no_wave_passes_under_a_wall(thickness, turn):
    pond, across = pond_of(121, 30, border="WALL"), np.array([np.cos(turn), np.sin(turn), 0])
    axes = np.array([across, np.cross((0, 0, 1), across), (0, 0, 1)])
    world = world_of(pond, colliders=[Collider("Wall", box((thickness, 60, 20))[0] @ axes, box(1)[1])])
    raise_waves(world, lambda x, y: 0.05 * np.maximum(1 - ((x + 7) ** 2 + y**2) / 16, 0) ** 2)
    z, beyond = np.abs(heights(world, 6)), pond.positions @ across
    assert z[:, beyond > thickness / 2 + 0.5].max() < 1e-6 < 0.005 < z[:, (beyond < -1.5) & (beyond > -2.5)].max()


def test_a_basin_behind_a_wall_sloshes_as_it_would_alone():
    pond = pond_of((161, 17), (20, 2), border="WALL", calming_time=1e4)
    world = world_of(pond, colliders=[Collider("Wall", box((0.25, 9, 20))[0] + (0.125, 0, 0), box(1)[1])])
    raise_waves(world, lambda x, y: 0.005 * np.cos(np.pi * x / 10) * (x < 0.1))
    upwards = np.flatnonzero(np.diff(np.sign(heights(world, 30)[:, 8])) > 0)
    k = np.pi / 10
    assert np.diff(upwards).mean() / 24 == pytest.approx(2 * np.pi / np.sqrt(9.81 * k * np.tanh(2 * k)), rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_among_any_islands_waves_gain_no_energy_and_no_volume(seed):
    """That is: G is symmetric, never negative, and nothing for a level potential."""
    grid, random = world_of(pond_of(41, 8, border="WALL")).domains["water"].ponds[0].grid, np.random.default_rng(seed)
    wet = grid.wet * (random.random(grid.wet.shape) > 0.15 * (1 + seed))
    depths = grid.wave_depth * random.uniform(0.2, 1, wet.shape).astype("f")
    pyramid, cells, rows = build_pyramid(grid._replace(wet=wet, wave_depth=depths)), np.nonzero(wet), []
    for cell in zip(*cells, strict=True):
        pyramid.potential[:], pyramid.potential[cell] = 0, 1
        find_rise(pyramid, 0.0)
        rows.append(pyramid.rise[cells])
    matrix = np.array(rows, float) / np.max(rows)
    assert np.abs(matrix - matrix.T).max() < 1e-5 and np.abs(matrix.sum(axis=1)).max() < 1e-5
    assert np.linalg.eigvalsh(matrix).min() > -1e-5


def test_a_current_goes_round_an_island_as_potential_flow_does():
    pond = pond_of(161, 40, keep=lambda x, y: np.hypot(x, y) > 2, flow_attribute=True)
    flow, (x, y, _) = world_of(pond, current=(1, 0)).frame["water"]["flow/0"], pond.positions.T
    assert flow[(x == 0) & (y == 3), 0] == pytest.approx(1 + 4 / 9, rel=0.05)
    assert flow[(x == -3) & (y == 0), 0] == pytest.approx(1 - 4 / 9, rel=0.1)


def splash(speed, colliders=(), inputs=None, **settings):
    stone = solid(ball(0.4), (0, 0, 0.45), density=2700, velocity=(0, 0, -speed))
    world = world_of(pond_of(81, 16, depth=6, **settings), pieces=[stone], colliders=colliders, **inputs or {})
    return [frame["water"] for frame in frames(world, 3)]


def test_spray_grows_with_the_speed_and_all_comes_down():
    gentle, brisk, hard = (splash(speed) for speed in (0, 4, 10))
    counts = [max(len(frame["drops/0"]) for frame in each) for each in (gentle, brisk, hard)]
    assert counts[0] < counts[1] < counts[2] and not len(hard[-1]["drops/0"])
    # A jet leaves at up to twice the speed of entry (Wagner).
    assert 1 < max(frame["spray/0"][:, 0, 2].max(initial=0) for frame in hard) < (2 * 10) ** 2 / (2 * 9.81)


def test_the_cap_thins_the_crown_evenly():
    drops = splash(10, most_drops=400)[8]["spray/0"][:, 0]
    assert 100 < len(drops) <= 400
    assert np.histogram(np.arctan2(drops[:, 1], drops[:, 0]), 4, (-np.pi, np.pi))[0].min() > len(drops) / 10


def test_drops_drift_with_the_wind_and_land_on_a_deck():
    blown = splash(10, inputs={"fields": force_fields({"speed": 10.0})}, swell=0)[16]["spray/0"][:, 0]
    assert blown[:, 0].mean() > 0.5
    deck = Collider("Deck", box((5, 20, 0.1))[0] + (4, 0, 0.4), box(1)[1])
    bare, decked = (np.concatenate([each["spray/0"][:, 0] for each in splash(10, own)[12:]]) for own in ((), [deck]))
    under = [np.count_nonzero((each[:, 0] > 2.5) & (each[:, 2] < 0.3)) for each in (bare, decked)]
    assert under[1] < 0.1 * under[0]


def test_a_baked_arc_stays_by_its_drop():
    shown = splash(6)
    arcs = arcs_of([(each["spray/0"], each["drops/0"]) for each in shown], np.arange(72) / 24, 100_000)
    rows = (arcs.start <= 10 / 24) & (arcs.end > 10 / 24)
    age = (10 / 24 - arcs.start[rows])[:, None]
    way = age * (arcs.launch[rows] + age * (arcs.pull[rows] + age * arcs.ease[rows]))
    assert arcs.position[rows] + way == pytest.approx(shown[10]["spray/0"][:, 0], abs=0.06)
