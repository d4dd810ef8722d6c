"""Model FLOW."""

from dataclasses import replace

import numpy as np
import pytest
from destruction_scenes import block_structure
from flotsam.core.destruction.settings import Material
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.fields import force_fields
from flotsam.core.water.setup import Source
from water_scenes import (
    box,
    flood_of,
    frames,
    heights,
    mover,
    pond_of,
    shaped,
    solid,
    terrain,
    track,
    with_water,
    world_of,
)

FLOOR = terrain(2, 200, lambda x, y: 0)


def reservoir(counts=(81, 21), size=(20, 5), **settings):
    pond = pond_of(counts, size, **{"model": "FLOW", "border": "WALL", **settings})
    return shaped(pond, lambda x, y: np.where(x < -0.1, 1, -0.01))


def beyond(world, seconds, velocity=(0, 0, 0)):
    """The deepest water that then stands well past x = 0."""
    return heights(world, seconds, velocity)[-1, world.setup.domains["water"].ponds[0].positions[:, 0] > 2].max()


@pytest.mark.parametrize(
    "ground",
    [
        lambda x, y: 0.4 * np.sin(2 * x) * np.cos(3 * y) - 0.1 * x,
        lambda x, y: np.where(x > 2, -30, 0),  # a cliff
        lambda x, y: -3 * np.maximum(x, 0),  # over 20 m/s
    ],
)
def test_a_flood_keeps_its_volume_and_no_depth_is_negative(ground):
    world = world_of(reservoir(bed_friction=0), colliders=[terrain(97, 24, ground)])
    before = flood_of(world).volume()
    for _ in frames(world, 6):
        assert flood_of(world).bulk.depth.min() >= 0
    assert flood_of(world).volume() == pytest.approx(before, rel=1e-4)


def test_without_ground_it_lies_on_its_depth_and_a_ceiling_is_no_ground():
    pond, ceiling = (
        pond_of(33, 8, model="FLOW", depth=1.5),
        Collider("Ceiling", box((20, 20, 1))[0] + (0, 0, 2), box(1)[1]),
    )
    world = world_of(pond, colliders=[ceiling])
    assert np.abs(heights(world, 1)).max() < 1e-5
    assert flood_of(world).volume() == pytest.approx(8 * 8 * 1.5)


def test_a_wall_thinner_than_a_cell_holds():
    wall = Collider("Wall", box((0.02, 8, 4))[0] + (0.3, 0, 0), box(1)[1])
    assert beyond(world_of(reservoir(), colliders=[FLOOR, wall]), 4) < 0


@pytest.mark.parametrize("thickness", [0.1, 0.3, 0.6, 1.2])
def test_a_fractured_wall_of_any_thickness_is_a_weir(thickness):
    level, crest = 4, 3.375  # a whole number of layers
    pond = pond_of((129, 9), (32, 2), model="FLOW", border="WALL", spray=0)
    pond = shaped(pond, lambda x, y: np.where(x < -0.1, level, -0.05))
    unbreakable = Material(compression=1e12, tension=1e12, shear=1e12)
    wall = block_structure((thickness, 3, crest), (1, 6, 8), (-0.2, -1.5, 0), 2, unbreakable)
    world = world_of(pond, colliders=[FLOOR], domains=wall)
    flood, before = flood_of(world), flood_of(world).volume()
    shown = heights(world, 2)[-1, np.abs(pond.positions[:, :2] - (2.5, 0)).sum(axis=1).argmin()]
    row, middle = len(flood.bulk.depth) // 2, flood.bulk.columns // 2
    head = flood.bulk.depth[row, middle - 6] - crest
    assert head > 0.4
    assert shown == pytest.approx(flood.bulk.depth[row, middle + 10], rel=0.2)
    assert flood.bulk.flux[0, row, middle + 10] == pytest.approx(9.81**0.5 * (2 / 3 * head) ** 1.5, rel=0.05)
    assert flood.volume() == pytest.approx(before, rel=1e-4)


def test_a_gate_holds_until_it_lifts():
    world = world_of(reservoir(), colliders=[FLOOR, mover(box((0.5, 8, 3)), (0.3, 0, 1.5))])
    assert beyond(world, 3) < 0
    assert beyond(world, 3, (0, 0, 0.3)) > 0.1


def test_sources_and_drains_give_and_take_their_rate_even_from_under_the_ground():
    world = world_of(shaped(pond_of(41, 10, model="FLOW", border="WALL"), lambda x, y: -0.01), colliders=[FLOOR])
    for rate, seconds, volume in ((10, 4, 40), (-0.5, 4, 38)):
        world.inputs = with_water(world, sources=(Source((1, 1, -5), 1.5, rate),))
        list(frames(world, seconds))
        assert flood_of(world).volume() == pytest.approx(volume, rel=1e-3)


@pytest.mark.parametrize("border", ["OPEN", "WALL"])
def test_a_tide_comes_in(border):
    world = world_of(pond_of(41, 10, model="FLOW", border=border), colliders=[terrain(2, 30, lambda x, y: 0.2 * x)])
    world.inputs = with_water(world, level=0.5)
    z = heights(world, 40)[-48:, :10].mean()
    assert z == pytest.approx(
        0.5 if border == "OPEN" else 0.5 * 5 / 5.9, abs=0.03
    )  # between walls it spreads up the beach


def test_a_river_runs_at_mannings_speed():
    pond = shaped(pond_of((401, 5), (800, 8), model="FLOW", border="WALL"), lambda x, y: 0.5 - 0.01 * x)
    world = world_of(pond, colliders=[terrain(2, 900, lambda x, y: -0.01 * x)])
    list(frames(world, 80))
    fields = world.domains["water"].ponds[0].fields
    assert fields.flow[0][tuple(np.array(fields.dip.shape) // 2)] == pytest.approx(
        0.5 ** (2 / 3) * 0.1 / 0.03, rel=0.02
    )


def test_an_open_border_lets_a_surge_out_and_keeps_its_level():
    pond = shaped(pond_of(81, 20, model="FLOW", bed_friction=0), lambda x, y: 0.2 * np.exp(-(x * x + y * y) / 4))
    z = heights(world_of(pond, colliders=[terrain(2, 50, lambda x, y: -1)]), 25)
    assert np.abs(z[-24:]).max() < 0.003


def test_the_momentum_that_a_body_loses_is_in_the_water():
    raft = solid(box((1, 1, 0.4)), (0, 0, 0), density=500, velocity=(2, 0, 0), air_drag=0)
    world = world_of(pond_of(121, 30, model="FLOW", border="WALL", bed_friction=0, depth=1), pieces=[raft])
    list(frames(world, 2))
    lost = 200 * (2 - world.domains["rigid"].bodies.velocity[0, 0])
    assert lost > 100
    assert flood_of(world).momentum()[0] == pytest.approx(lost, rel=0.02)


def test_a_heavy_block_dams_it_and_a_crate_is_carried():
    block, crate = solid(box((2, 8, 2)), (1.1, 0, 1), density=7000), solid(box(0.3), (1, 0, 0.15), density=300)
    assert track(world_of(reservoir(), colliders=[FLOOR], pieces=[crate]), 4)[-1, 0, 0] > 5
    assert beyond(world_of(reservoir(), colliders=[FLOOR], pieces=[block]), 3) < 0


def test_surf_runs_up_a_beach_turns_white_and_leaves_it_wet():
    pond = pond_of((161, 41), (80, 20), model="FLOW", fetch=50_000)
    world = world_of(
        pond, colliders=[terrain(2, 200, lambda x, y: 0.05 * (x - 25))], fields=force_fields({"speed": 12.0})
    )
    *_, last = (frame["water"] for frame in frames(world, 40))
    x = pond.positions[:, 0]
    assert last["wet/0"][x == 26.5].max() > 0.5 and last["wet/0"][x > 38].max() == 0
    assert last["foam/0"][(x > 10) & (x < 25)].max() > 0.1


def test_a_flood_goes_on_from_a_saved_state_with_the_same_bits():
    def fresh():
        crate = solid(box(0.4), (1, 0, 0.2), density=300)
        return world_of(reservoir(border="OPEN"), colliders=[FLOOR, mover(box(1), (3, 1, 0.5))], pieces=[crate])

    world, again = fresh(), fresh()
    list(frames(world, 1))
    again.load(world.save(), world.frames_stepped, replace(world.inputs))
    for first, second in zip(frames(world, 0.5), frames(again, 0.5), strict=True):
        assert all(np.array_equal(first["water"][name], second["water"][name]) for name in first["water"])
