"""Structures feel their footing, wind, water, joints and cloth, and blows by their material."""

from dataclasses import replace

import numpy as np
import pytest
from contact_scenes import sheet
from destruction_scenes import FLOOR, health, last_velocity, positions, run, shot, wall, with_breakable, world_of
from flotsam.core.cloth.setup import ClothSetup
from flotsam.core.destruction.actors import first_actors
from flotsam.core.destruction.settings import PRESETS, Material
from flotsam.core.destruction.setup import Impact
from flotsam.core.domain import Inputs
from flotsam.core.events import BREAK
from flotsam.core.rigid.joints.setup import End, Joint
from flotsam.core.rigid.setup import RigidInputs
from flotsam.core.scene.fields import FORCE, PLANE, WIND, force_fields
from flotsam.core.scene.trajectory import Trajectory
from flotsam.core.world.setup import Setup
from flotsam.core.world.world import World
from flotsam.testbeds.destruction import block, block_structure


def peak(world):
    return world.domains["destruction"].stress.pressure.max()


def ground_at(offset):
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return Inputs(colliders=(Trajectory.to(matrix),))


def on_moving_ground(domains):
    return World(Setup(domains, (replace(FLOOR, moves=True, is_rigid=True),)), ground_at(0))


def test_a_wall_goes_with_its_ground_and_feels_its_acceleration():
    """The base bears ρ g H, and 3 ρ a H² / t from bending."""
    world = on_moving_ground(wall())
    start = positions(world)
    for frame in range(1, 25):
        world.step(ground_at((0, (frame / 24) ** 2, 0)))
    assert positions(world) - start == pytest.approx(np.tile((0, 1, 0), (160, 1)), abs=1e-5)
    assert peak(world) == pytest.approx(2400 * (9.81 * 2.5 + 3 * 2 * 2.5**2 / 0.25), rel=0.02)
    assert world.warnings() == []


def test_ground_that_moves_steadily_from_the_start_gives_no_jolt():
    world = on_moving_ground(wall(material=PRESETS["BRICK"]))
    for frame in range(1, 13):
        world.step(ground_at((0, frame, 0)))
    assert (health(world) == 1).all()


def test_chunks_that_are_pinned_to_a_body_ride_on_it_and_break_off_in_a_crash():
    cart = block("Cart", (2, 2, 0.4), (0, 0, 0.2), friction=0, density=8000)
    barrier = replace(FLOOR, vertices=FLOOR.vertices[:, [0, 2, 1]] / 200 * (5, 0, 0.3) + (0, 4, 0))
    domains = block_structure((0.4, 0.1, 2), (2, 1, 10), (-0.2, 0, 0.4), material=PRESETS["BRICK"], others=[cart])
    domains, carriers = with_breakable(domains, carriers=np.full(20, 20)), np.r_[np.full(20, 20), -1]
    bodies, fixed = first_actors(21, domains["destruction"].bonds, carriers)
    pieces = tuple(replace(each, velocity=(0, 6, 0)) for each in domains["rigid"].pieces)
    domains["rigid"] = replace(domains["rigid"], pieces=pieces, piece_bodies=bodies, fixed=fixed)
    world = world_of(domains, colliders=(FLOOR, barrier))
    assert BREAK not in run(world, 10 / 24).kind
    assert positions(world)[:20, 1] == pytest.approx(0.05 + 2.5, abs=0.01)
    run(world, 1)
    assert positions(world)[:, 1].max() > 5 and positions(world)[20, 1] < 3.1


def test_wind_bends_a_wall():
    """1.2 ρ v² / 2 on its face gives 3 p H² / t² at its base."""
    fields = force_fields({"kind": WIND, "speed": 40.0, "direction": (0, 1, 0)})
    world = World(Setup(wall(), (FLOOR,)), Inputs(fields=fields))
    run(world, 0.2)
    assert peak(world) == pytest.approx(2400 * 9.81 * 2.5 + 3 * (0.72 * 40**2) * 2.5**2 / 0.25**2, rel=0.03)


def test_a_force_field_bends_a_pinned_wall():
    """An acceleration a gives 3 ρ a H² / t at its base."""
    field = {"kind": FORCE, "shape": PLANE, "strength": 2.0, "direction": (0, 1, 0), "origin": (0, -5, 0)}
    world = World(Setup(wall(), (FLOOR,)), Inputs(fields=force_fields(field)))
    run(world, 0.2)
    assert peak(world) == pytest.approx(2400 * (9.81 * 2.5 + 3 * 2 * 2.5**2 / 0.25), rel=0.02)


@pytest.mark.parametrize(("ground", "ram", "breaks"), [(-0.1, 0, True), (-0.05, 0.05, True), (0.1, 0.1, False)])
def test_a_keyframed_body_breaks_a_wall_on_moving_ground_by_their_relative_motion(ground, ram, breaks):
    def inputs(frame):
        keys = RigidInputs(np.array([(0, -0.43 + ram * frame, 1.3)]), np.eye(4)[:1], np.ones(1, bool))
        return replace(ground_at((0, ground * frame, 0)), domains={"rigid": keys})

    domains = wall(others=[block("Ram", 0.6, (0, -0.43, 1.3), keyframed=True)])
    world = World(Setup(domains, (replace(FLOOR, moves=True, is_rigid=True),)), inputs(0))
    for frame in range(1, 8):
        world.step(inputs(frame))
    assert (health(world) == 0).any() == breaks


def test_chunks_that_break_off_land_on_the_collider_that_their_object_is_joined_to():
    blast = Impact("Blast", 0.1, (1.0, 0.1, 1.1), radius_min=0.05, radius_max=0.1, push=0.0)
    domains = block_structure((1, 0.2, 0.2), (5, 1, 1), (0, 0, 1), pinned_axis=None, impacts=[blast])
    pieces = tuple(replace(each, uid=1) for each in domains["rigid"].pieces)
    weld = Joint("Weld", "FIXED", End(collider=2), End(0), position=(0, 0.1, 1.1), uid=3)
    domains["rigid"] = replace(domains["rigid"], pieces=pieces, joints=(weld,))
    world = world_of(domains, colliders=(replace(FLOOR, uid=2),))
    run(world, 1.5)
    assert positions(world)[[0, 4], 2] == pytest.approx([1.1, 0.1], abs=0.005)


def test_a_load_on_a_rope_bends_a_beam_even_asleep():
    load = block("Load", 0.3, (1.9, 0, 1), density=2000, uid=2)
    domains = block_structure((2, 0.2, 0.2), (10, 1, 1), (0, -0.1, 2), pinned_axis=0, others=[load])
    rope = Joint("Rope", "ROPE", End(9), End(10), position=(1.9, 0, 2.1), uid=3)
    world = world_of({**domains, "rigid": replace(domains["rigid"], joints=(rope,))})
    run(world, 2)
    assert peak(world) == pytest.approx(1.413e6 + 54 * 9.81 * 1.9 / (0.2**3 / 6), rel=0.02)


def test_cloth_that_hangs_from_a_beam_bends_it():
    banner = sheet(11, 0.2, (1.9, 0, 1.88), (np.pi / 2, 0, 0), pinned=lambda x: x[:, 2] > 1.979, area_density=10)
    banner = replace(banner, carriers=np.full((121, 1), 9))
    light = Material(density=1.0)
    domains = block_structure((2, 0.2, 0.2), (10, 1, 1), (0, -0.1, 2), 0, light)
    world = world_of({**domains, "cloth": ClothSetup((banner,))})
    alone = peak(world)
    run(world, 0.25)
    assert peak(world) - alone == pytest.approx(0.38 * 9.81 * 1.9 / (0.2**3 / 6), rel=0.15)


def test_a_loose_beam_on_three_piers_shares_its_weight_as_an_elastic_one():
    """Over the middle one of three supports, the moment is q L² / 8."""
    piers = [block("Pier", (0.1, 1, 1), (x, 0, 0.5), density=1e5) for x in (0.1, 6.1, 12.1)]
    world = world_of(block_structure((12.2, 0.2, 0.2), (61, 1, 1), (0, -0.1, 1), None, others=piers))
    assert BREAK not in run(world, 0.4).kind
    assert peak(world) == pytest.approx(2400 * 9.81 * 0.04 * 6**2 / 8 / (0.2**3 / 6), rel=0.1)


def speed_after(material, speed=20):
    world = World(Setup(wall(material=material, others=[shot(speed)])), Inputs(gravity=np.zeros(3)))
    run(world, 0.25)
    return last_velocity(world)[1]


def test_a_stronger_or_tougher_wall_takes_more_from_a_shot():
    plain = speed_after(Material())
    assert speed_after(Material(compression=3e8, tension=4e7, shear=6e7)) < plain
    assert speed_after(Material(toughness=200)) < plain < speed_after(Material(toughness=10))


@pytest.mark.parametrize("height", [0.7, 1, 1.5, 4, 12])
def test_a_drop_breaks_no_more_than_its_energy_pays_for(height):
    for x, y, z in np.random.default_rng(0).uniform(0.95, 1.05, (12, 3)) * height:
        world = world_of(block_structure((0.6, 0.6, 1.2), (3, 3, 6), (x, y, z), None))
        events = run(world, np.sqrt(2 * z / 9.81) + 0.1)
        fall = 0.432 * 2400 * 9.81 * (z + 0.6 - positions(world)[:, 2].mean())
        assert 0 < events.energy[events.kind == BREAK].sum() <= fall


def test_a_weight_pays_for_a_block_that_it_crushes_against_the_floor():
    """Were the block free, they would meet with no more than 8 J for each of its 38.4 kg."""
    weight = block("Weight", (1, 1, 0.5), (0.1, 0.1, 0.66), density=7800, velocity=(0, 0, -4))
    world = world_of(block_structure((0.2, 0.2, 0.4), (2, 2, 2), (0, 0, 0), None, others=[weight]))
    events = run(world, 0.1)
    assert 8 * 38.4 < events.energy[events.kind == BREAK].sum() <= 0.5 * 3900 * 4**2
